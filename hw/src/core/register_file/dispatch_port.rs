use super::allocator::{collector_count, collectors_for, is_shared};
use super::{COLLECTOR_SLOTS, Offer, Slot, Task};
use crate::common::RoundRobin;
use crate::prelude::*;

/// Feeds one unit from the collectors that serve it, an instruction from each in turn.
///
/// It keeps each instruction while its operands are gathered: one RAM here is cheaper than a queue
/// in every collector and a multiplexer behind them.
#[derive(LogicBlock, Default)]
pub struct DispatchPort {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The instruction for this unit that a collector is `filled` with, if one is.
    pub task: Signal<In, Task>,
    /// To and from every [`Collector`](super::Collector). Those of other units are ignored.
    pub filled: Vec<Signal<In, Slot>>,
    pub offers: Vec<Signal<In, Offer>>,
    pub start: Vec<Signal<Out, Bit>>,
    pub taken: Vec<Signal<Out, Bit>>,
    /// By collector, operand and lane.
    pub collected: Vec<[Vec<Signal<In, Word>>; 3]>,

    /// Comes from registers.
    pub beat: Sender<Beat>,
    /// The rows of `a`, `b` and `c`, with `rz` and scalars filled in.
    pub operands: [Vec<Signal<Out, Word>>; 3],

    /// By collector and slot.
    tasks: LutRam<Task, 5>,
    /// By collector: the address of its first slot.
    bases: Vec<Param<Bits<5>>>,
    chosen: Signal<Local, Task>,
    slot: Signal<Local, Slot>,
    offer: Signal<Local, Offer>,
    /// A bit for each collector.
    wanting: Signal<Local, Bits<64>>,
    picker: RoundRobin,
    /// The port is free for another beat in the next cycle.
    free: Signal<Local, Bit>,
    operation: Signal<Local, Operation>,
    /// The instruction of `source` has more beats to start.
    midway: DFF<Bit>,
    valid: DFF<Bit>,
    source: DFF<Bits<4>>,
    held: DFF<Beat>,
    scalar: DFF<Word>,
    merged: Signal<Local, Word>,
    unit: Param<UnitSet>,
    served: Param<Bits<16>>,
    /// Its collectors also hold instructions for other units.
    shared: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl DispatchPort {
    /// `unit` is a position in the table of units.
    pub fn new(config: &Config, unit: u32) -> Self {
        let served = collectors_for(unit, config);
        Self::serving(config, unit, served, is_shared(served.ilog2(), config))
    }

    /// `served` has a bit for each of the unit's collectors, which may be `shared` with other units.
    pub fn serving(config: &Config, unit: u32, served: u32, shared: bool) -> Self {
        let collectors = collector_count(config);
        let slots_below =
            |collector: u32| (served & ((1 << collector) - 1)).count_ones() * COLLECTOR_SLOTS;
        let rows = || std::array::from_fn(|_| many(config.lanes()));
        Self {
            filled: many(collectors),
            offers: many(collectors),
            start: many(collectors),
            taken: many(collectors),
            collected: each(collectors, |_| rows()),
            operands: std::array::from_fn(|_| many(config.lanes())),
            tasks: LutRam::new(slots_below(collectors) as usize),
            bases: each(collectors, |it| Param::number(slots_below(it))),
            picker: RoundRobin::new(collectors),
            unit: Param::number(1 << unit),
            served: Param::number(served),
            shared: Param::new(shared),
            geometry: Geometry::param(config),
            _lanes: config.lanes() as usize,
            ..Self::default()
        }
    }
}

impl Logic for DispatchPort {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tasks, picker);
        dff_setup!(self, clock, valid, source, held, scalar, midway);

        self.tasks.write_enable.next = false;
        self.tasks.write_address.next = 0.into();
        self.tasks.write_data.next = self.task.val();
        self.wanting.next = 0.into();
        for collector in 0..self.offers.len() {
            if self.served.val().get_bit(collector) {
                self.slot.next = self.filled[collector].val();
                if self.slot.val().valid
                    & (!self.shared.val() | (self.slot.val().unit == self.unit.val()))
                {
                    self.tasks.write_enable.next = true;
                    self.tasks.write_address.next =
                        self.bases[collector].val() | bit_cast::<5, 2>(self.slot.val().index);
                }
                self.offer.next = self.offers[collector].val();
                self.slot.next = self.offer.val().slot;
                self.wanting.next = self.wanting.val().replace_bit(
                    collector,
                    self.slot.val().valid
                        & (!self.shared.val() | (self.slot.val().unit == self.unit.val()))
                        & (!self.midway.q.val() | (self.source.q.val().index() == collector)),
                );
            }
        }

        self.free.next = !self.valid.q.val() | self.beat.ready.val();
        self.picker.reset.next = self.reset.val();
        self.picker.requests.next = self.wanting.val();
        self.picker.take.next = self.free.val();
        self.tasks.read_address.next = 0.into();
        self.offer.next = self.offers[0].val();
        for collector in 0..self.offers.len() {
            // The first collector that it serves is the default, so a lone one needs no multiplexer.
            if self.served.val().get_bit(collector)
                & (!self.bases[collector].val().any()
                    | (self.picker.choice.val().index() == collector))
            {
                self.offer.next = self.offers[collector].val();
                self.slot.next = self.offer.val().slot;
                self.tasks.read_address.next =
                    self.bases[collector].val() | bit_cast::<5, 2>(self.slot.val().index);
            }
            self.start[collector].next = self.free.val()
                & self.wanting.val().get_bit(collector)
                & (self.picker.choice.val().index() == collector);
            self.taken[collector].next = self.valid.q.val()
                & self.beat.ready.val()
                & self.served.val().get_bit(collector)
                & (self.source.q.val().index() == collector);
        }

        self.chosen.next = self.tasks.read_data.val();
        self.operation.next = self.chosen.val().operation;
        if self.free.val() {
            self.valid.d.next = self.picker.any.val();
            self.held.d.next.operation = self.operation.val();
            self.held.d.next.first_thread = self.offer.val().first_thread;
            self.held.d.next.last = self.offer.val().last;
            self.held.d.next.lanes = self.geometry.val().all_lanes
                & (self.operation.val().execute_mask >> self.offer.val().first_thread);
            self.scalar.d.next = self.chosen.val().scalar;
            if self.picker.any.val() {
                self.source.d.next = self.picker.choice.val().get_bits::<4>(0);
                self.midway.d.next = !self.offer.val().last;
            }
        }
        if self.reset.val() {
            self.valid.d.next = false;
            self.midway.d.next = false;
        }
        self.beat.valid.next = self.valid.q.val();
        self.beat.payload.next = self.held.q.val();

        // A collector that is not sending shows zeros, so an OR joins them. Only one that may be
        // sending to another unit has to be left out.
        for operand in 0..3 {
            for lane in 0..self._lanes {
                self.merged.next = 0.into();
                if operand == 1 {
                    self.merged.next = self.scalar.q.val();
                }
                for collector in 0..self.offers.len() {
                    if self.served.val().get_bit(collector)
                        & (!self.shared.val() | (self.source.q.val().index() == collector))
                    {
                        self.merged.next =
                            self.merged.val() | self.collected[collector][operand][lane].val();
                    }
                }
                self.operands[operand][lane].next = self.merged.val();
            }
        }
    }
}
