use super::{CacheRequest, Lookup, Plan, SetNumber, Shape, VictimPicker, Ways};
use crate::prelude::*;

/// What one way of one set holds. In this order, the bits that the boards use fit one block RAM.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Way {
    valid: Bit,
    dirty: Bit,
    /// The number of the latest change that was planned for the slot.
    change: Bits<16>,
    /// The bits of the line's number above the set, or above the constants' set if that is shorter.
    name: LineNumber,
    /// How many invalidations came before the line. A clean line of an earlier epoch is gone.
    epoch: Bits<48>,
}

/// What is known of each way of a set.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct SetState {
    occupied: Ways,
    dirty: Ways,
    /// It has the request's name.
    named: Ways,
    /// A change to it may be unfinished.
    busy: Ways,
}

/// What an earlier request wrote that the RAMs did not show in time.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Update {
    /// The way that it wrote, if any.
    way: Ways,
    valid: Bit,
    dirty: Bit,
    name: LineNumber,
    /// How it stands to the request that is being decided.
    same_set: Bit,
    same_name: Bit,
}

/// Gives each request's [`Plan`] three cycles after it comes, and updates its set as if the plan had
/// been carried out.
///
/// A set is read before the two requests ahead have changed it. Their tags are not forwarded:
/// it is much cheaper to correct the outcome of the comparisons.
///
/// Fills and modifications are *changes*. They are numbered, and finish in order, so a slot is busy
/// if its latest change has one of the next numbers to finish. An old number comes round again, which
/// only makes a hit wait when it need not.
#[derive(LogicBlock, Default)]
pub struct CacheTags {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Low after a reset, while a set is emptied each cycle.
    pub ready: Signal<Out, Bit>,
    pub lookup: Signal<In, Lookup>,
    /// The lookup of three cycles ago, and its plan.
    pub decided: Signal<Out, Lookup>,
    pub plan: Signal<Out, Plan>,
    /// The oldest unfinished change has reached the data.
    pub change_ends: Signal<In, Bit>,
    /// Drops the clean lines, for the lookups that come from the next cycle on.
    pub invalidate: Signal<In, Bit>,

    /// These two are by way.
    rams: Vec<BlockRam<Way, 13>>,
    names: Vec<DFF<LineNumber>>,
    picker: VictimPicker,
    /// These three are by stage: comparing, deciding and done.
    lookups: [DFF<Lookup>; 3],
    sets: [DFF<SetNumber>; 3],
    requests: [Signal<Local, CacheRequest>; 3],
    /// What the RAMs showed of the set being decided, and what is true of it.
    seen: DFF<SetState>,
    state: Signal<Local, SetState>,
    /// Of the last two requests, the older first.
    updates: [DFF<Update>; 2],
    planned: DFF<Plan>,
    changes_planned: DFF<Bits<16>>,
    changes_ended: DFF<Bits<16>>,
    epoch: DFF<Bits<48>>,
    sweeping: DFF<Bit>,
    sweep: DFF<SetNumber>,

    request: Signal<Local, CacheRequest>,
    set: Signal<Local, SetNumber>,
    entry: Signal<Local, Way>,
    update: Signal<Local, Update>,
    found: Signal<Local, Ways>,
    empty: Signal<Local, Ways>,
    chosen: Signal<Local, Ways>,
    seen_empty: Signal<Local, Bit>,
    is_store: Signal<Local, Bit>,
    passes: Signal<Local, Bit>,
    allocates: Signal<Local, Bit>,
    decision: Signal<Local, Plan>,
    victim_name: Signal<Local, LineNumber>,
    way_number: Signal<Local, Bits<15>>,
    way_bits: Param<Bits<3>>,
    all_ways: Param<Ways>,
    name_shift: Param<Bits<4>>,
    /// The bits that a name, a change and an epoch can have. The RAMs need hold no others.
    name_mask: Param<LineNumber>,
    change_mask: Param<Bits<16>>,
    has_epochs: Param<Bit>,
    /// The bits that are zero in the distance to an unfinished change.
    far_bits: Param<Bits<16>>,
    set_mask: Param<SetNumber>,
    constant_set_mask: Param<SetNumber>,
    first_constant_set: Param<SetNumber>,
    tag: Tag<Self>,
}

impl CacheTags {
    pub fn new(shape: &Shape) -> Self {
        let constant_sets = shape.constant_sets.unwrap_or(shape.sets);
        let fewest_sets = shape.sets.min(constant_sets);
        let change_mask = (shape.depth << 7) - 1;
        Self {
            rams: each(shape.ways, |_| BlockRam::new(shape.all_sets() as usize)),
            names: many(shape.ways),
            picker: VictimPicker::new(shape),
            way_bits: Param::number(shape.ways.ilog2()),
            all_ways: Param::new(low_bits(shape.ways)),
            name_shift: Param::number(fewest_sets.ilog2()),
            name_mask: Param::number(shape.line_mask / fewest_sets),
            change_mask: Param::number(change_mask),
            has_epochs: Param::new(shape.invalidates),
            // A few changes have been answered, and have yet to end.
            far_bits: Param::number(change_mask & !(2 * shape.depth - 1)),
            set_mask: Param::number(shape.sets - 1),
            constant_set_mask: Param::number(constant_sets - 1),
            first_constant_set: Param::number(shape.first_constant_set()),
            ..Self::default()
        }
    }
}

impl Logic for CacheTags {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, picker, seen, planned);
        dff_setup!(
            self,
            clock,
            changes_planned,
            changes_ended,
            epoch,
            sweeping,
            sweep
        );
        self.ready.next = !self.sweeping.q.val();
        self.decided.next = self.lookups[2].q.val();
        self.plan.next = self.planned.q.val();
        self.requests[0].next = self.lookups[0].q.val().request;
        self.requests[1].next = self.lookups[1].q.val().request;
        self.requests[2].next = self.lookups[2].q.val().request;

        // Address the set.
        self.request.next = self.lookup.val().request;
        self.set.next = self.request.val().line.get_bits::<13>(0) & self.set_mask.val();
        if self.request.val().constant {
            self.set.next = self.first_constant_set.val()
                | (self.request.val().line.get_bits::<13>(0) & self.constant_set_mask.val());
        }
        for stage in 0..3 {
            self.lookups[stage].clock.next = self.clock.val();
            self.lookups[stage].d.next = self.lookup.val();
            self.sets[stage].clock.next = self.clock.val();
            self.sets[stage].d.next = self.set.val();
            if stage > 0 {
                self.lookups[stage].d.next = self.lookups[stage - 1].q.val();
                self.sets[stage].d.next = self.sets[stage - 1].q.val();
            }
        }

        // Compare.
        self.state.next.occupied = 0.into();
        self.state.next.dirty = 0.into();
        self.state.next.named = 0.into();
        self.state.next.busy = 0.into();
        for way in 0..self.rams.len() {
            self.rams[way].clock.next = self.clock.val();
            self.rams[way].read_address.next = self.set.val();
            self.entry.next = self.rams[way].read_data.val();
            self.entry.next.name = self.entry.val().name & self.name_mask.val();
            self.names[way].clock.next = self.clock.val();
            self.names[way].d.next = self.entry.val().name;
            self.state.next.occupied = self.state.val().occupied.replace_bit(
                way,
                self.entry.val().valid
                    & (self.entry.val().dirty
                        | !self.has_epochs.val()
                        | (self.entry.val().epoch == self.epoch.q.val())),
            );
            self.state.next.dirty =
                (self.state.val().dirty).replace_bit(way, self.entry.val().dirty);
            self.state.next.named = self.state.val().named.replace_bit(
                way,
                self.entry.val().name == (self.requests[0].val().line >> self.name_shift.val()),
            );
            self.state.next.busy = self.state.val().busy.replace_bit(
                way,
                !((self.entry.val().change - self.changes_ended.q.val()) & self.far_bits.val())
                    .any(),
            );
        }
        self.seen.d.next = self.state.val();

        // Correct.
        self.state.next = self.seen.q.val();
        for age in 0..2 {
            self.updates[age].clock.next = self.clock.val();
            self.update.next = self.updates[age].q.val();
            if self.update.val().same_set {
                self.state.next.busy = self.state.val().busy | self.update.val().way;
                self.state.next.occupied = self.state.val().occupied & !self.update.val().way;
                self.state.next.dirty = self.state.val().dirty & !self.update.val().way;
                self.state.next.named = self.state.val().named & !self.update.val().way;
                if self.update.val().valid {
                    self.state.next.occupied = self.state.val().occupied | self.update.val().way;
                }
                if self.update.val().dirty {
                    self.state.next.dirty = self.state.val().dirty | self.update.val().way;
                }
                if self.update.val().same_name {
                    self.state.next.named = self.state.val().named | self.update.val().way;
                }
            }
        }

        // Choose a way. A miss takes the lowest that is empty, if there is one.
        self.request.next = self.requests[1].val();
        self.found.next = self.state.val().occupied & self.state.val().named;
        self.empty.next = self.all_ways.val() & !self.state.val().occupied;
        self.is_store.next = self.request.val().kind == AccessKind::Store;
        self.passes.next =
            self.request.val().passes & !(self.found.val() & self.state.val().dirty).any();
        self.allocates.next = false;
        self.seen_empty.next = false;
        if self.request.val().kind == AccessKind::Fence {
            self.chosen.next = self.lookups[1].q.val().way & self.state.val().dirty;
            self.found.next = 0.into();
        } else if self.found.val().any() | (self.is_store.val() & self.request.val().passes) {
            self.chosen.next = self.found.val();
        } else {
            self.allocates.next = self.lookups[1].q.val().valid;
            self.chosen.next = self.picker.victim.val();
            for way in 0..self.rams.len() {
                if self.empty.val().any() {
                    self.chosen.next = self
                        .chosen
                        .val()
                        .replace_bit(way, self.empty.val().get_bit(way) & !self.seen_empty.val());
                }
                self.seen_empty.next = self.seen_empty.val() | self.empty.val().get_bit(way);
            }
        }
        if !self.lookups[1].q.val().valid {
            self.chosen.next = 0.into();
        }
        self.picker.reset.next = self.reset.val() | self.sweeping.q.val();
        self.picker.set.next = self.sets[1].q.val();
        self.picker.used.next = self.chosen.val();
        self.picker.allocates.next = self.allocates.val();
        self.picker.replaces.next = self.allocates.val() & !self.empty.val().any();

        // Plan.
        self.victim_name.next = 0.into();
        self.way_number.next = 0.into();
        for way in 0..self.rams.len() {
            if self.chosen.val().get_bit(way) {
                self.victim_name.next = self.victim_name.val() | self.names[way].q.val();
                self.way_number.next = self.way_number.val() | way.to_bits();
            }
        }
        for age in 0..2 {
            self.update.next = self.updates[age].q.val();
            if self.update.val().same_set & (self.update.val().way & self.chosen.val()).any() {
                self.victim_name.next = self.update.val().name;
            }
        }
        self.decision.next.slot = (bit_cast::<15, 13>(self.sets[1].q.val()) << self.way_bits.val())
            | self.way_number.val();
        self.decision.next.hit = self.found.val().any() & !self.passes.val();
        self.decision.next.victim_is_busy = (self.chosen.val() & self.state.val().busy).any();
        self.decision.next.is_ready = self.decision.val().hit
            & (self.request.val().kind == AccessKind::Load)
            & !(self.found.val() & self.state.val().busy).any();
        self.decision.next.evicts =
            !self.found.val().any() & (self.chosen.val() & self.state.val().dirty).any();
        self.decision.next.victim = (self.victim_name.val() << self.name_shift.val())
            | bit_cast::<26, 13>(self.sets[1].q.val() & self.set_mask.val());
        self.decision.next.modifies =
            self.is_store.val() | (self.request.val().kind == AccessKind::Atomic);
        self.decision.next.forwards = self.decision.val().modifies & self.passes.val();
        self.decision.next.modifies = self.decision.val().modifies & !self.passes.val();
        self.decision.next.fills = self.allocates.val() & !self.lookups[1].q.val().whole;
        if self.passes.val() {
            self.decision.next.fills = !self.is_store.val();
        }
        self.planned.d.next = self.decision.val();

        // Update. A line that passes through is left in an empty way.
        self.update.next = self.updates[1].q.val();
        self.update.next.same_set = self.sets[2].q.val() == self.sets[0].q.val();
        self.update.next.same_name = !((self.requests[2].val().line ^ self.requests[0].val().line)
            >> self.name_shift.val())
        .any();
        self.updates[0].d.next = self.update.val();
        self.update.next.same_set = self.sets[1].q.val() == self.sets[0].q.val();
        self.update.next.same_name = !((self.request.val().line ^ self.requests[0].val().line)
            >> self.name_shift.val())
        .any();
        self.update.next.valid =
            !self.passes.val() & (self.request.val().kind != AccessKind::Fence);
        self.update.next.dirty = self.decision.val().modifies;
        self.update.next.name = self.request.val().line >> self.name_shift.val();
        self.update.next.way = self.chosen.val();
        if self.decision.val().hit & !self.decision.val().modifies {
            self.update.next.way = 0.into();
        }
        self.updates[1].d.next = self.update.val();
        self.entry.next.valid = self.update.val().valid & self.ready.val();
        self.entry.next.dirty = self.update.val().dirty & self.ready.val();
        self.entry.next.name = self.update.val().name;
        self.entry.next.change = self.changes_planned.q.val();
        self.entry.next.epoch = self.epoch.q.val();
        for way in 0..self.rams.len() {
            self.rams[way].write_enable.next =
                self.update.val().way.get_bit(way) | self.sweeping.q.val();
            self.rams[way].write_address.next = self.sets[1].q.val();
            if self.sweeping.q.val() {
                self.rams[way].write_address.next = self.sweep.q.val();
            }
            self.rams[way].write_data.next = self.entry.val();
        }

        if self.lookups[1].q.val().valid
            & (self.decision.val().fills | self.decision.val().modifies)
        {
            self.changes_planned.d.next =
                (self.changes_planned.q.val() + 1) & self.change_mask.val();
        }
        if self.change_ends.val() {
            self.changes_ended.d.next = (self.changes_ended.q.val() + 1) & self.change_mask.val();
        }
        if self.invalidate.val() & self.has_epochs.val() {
            self.epoch.d.next = self.epoch.q.val() + 1;
        }
        if self.sweeping.q.val() {
            self.sweep.d.next = self.sweep.q.val() + 1;
            self.sweeping.d.next = self.sweep.q.val()
                != (self.first_constant_set.val() | self.constant_set_mask.val());
        }
        if self.reset.val() {
            self.lookups[0].d.next.valid = false;
            self.lookups[1].d.next.valid = false;
            self.lookups[2].d.next.valid = false;
            self.changes_planned.d.next = 0.into();
            self.changes_ended.d.next = 0.into();
            self.sweeping.d.next = true;
            self.sweep.d.next = 0.into();
        }
    }
}
