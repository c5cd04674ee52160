use crate::common::{PriorityEncoder, WarpCounters};
use crate::prelude::*;
use crate::units::Unit;

/// Follows each warp slot from launch to retirement.
///
/// A warp whose threads have all exited may still have loads, writes and stores in flight. Its slot
/// and registers are freed only once those have completed.
#[derive(LogicBlock, Default)]
pub struct WarpTracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub new_warp: Signal<In, WarpEvent>,
    /// The instructions that enter each unit's queue.
    pub entered: Bundle<Unit, Signal<In, WarpCount>>,
    pub completions: Bundle<Unit, Signal<In, Completion>>,
    /// A warp's last thread has exited. This comes after its last `entered`.
    pub finished: Signal<In, WarpEvent>,
    /// A warp executes a `fence`.
    pub fence: Signal<In, WarpEvent>,

    /// The slots in use, from the cycle after `new_warp` to that of `retire`.
    pub resident: Signal<Out, WarpSet>,
    /// Those that have not `finished`.
    pub running: Signal<Out, WarpSet>,
    /// Those that have an instruction in flight for the load/store unit, and for any other.
    pub accessing: Signal<Out, WarpSet>,
    pub computing: Signal<Out, WarpSet>,
    /// Those that wait at a fence: from the next cycle, until the one after they have nothing in flight.
    pub fenced: Signal<Out, WarpSet>,
    pub retire: Signal<Out, WarpEvent>,

    slots: DFF<WarpSet>,
    exited: DFF<WarpSet>,
    at_fence: DFF<WarpSet>,
    held: Signal<Local, WarpSet>,
    /// By unit.
    in_flight: Vec<WarpCounters>,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    leaves: Signal<Local, WarpEvent>,
    /// The warps with nothing in flight, and all but the one that retires.
    quiet: Signal<Local, WarpSet>,
    staying: Signal<Local, WarpSet>,
    drained: PriorityEncoder,
    retiring: DFF<WarpEvent>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl WarpTracker {
    pub fn new(config: &Config) -> Self {
        // More than all the queues of a unit can hold.
        let most = 2 * max_in_flight(config).max(64);
        Self {
            completions: Interface::new(config),
            entered: Interface::new(config),
            in_flight: each(Unit::count(config), |_| {
                WarpCounters::new(config.warps(), most)
            }),
            drained: PriorityEncoder::new(config.warps()),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for WarpTracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, slots, exited, at_fence, retiring);
        self.resident.next = self.slots.q.val();
        self.running.next = self.slots.q.val() & !self.exited.q.val();
        self.retire.next = self.retiring.q.val();

        self.computing.next = 0.into();
        for unit in 0..self.completions.len() {
            self.completion.next = self.completions[unit].val();
            self.written.next = self.completion.val().destination;
            self.in_flight[unit].clock.next = self.clock.val();
            self.in_flight[unit].reset.next = self.reset.val();
            self.in_flight[unit].enter.next = self.entered[unit].val();
            self.leaves.next.valid = self.completion.val().valid;
            self.leaves.next.warp = self.written.val().warp;
            self.in_flight[unit].leaves.next = self.leaves.val();
            if unit == 0 {
                self.accessing.next = self.in_flight[unit].any.val();
            } else {
                self.computing.next = self.computing.val() | self.in_flight[unit].any.val();
            }
        }
        self.quiet.next = self.all_warps.val() & !(self.accessing.val() | self.computing.val());
        self.fenced.next = self.at_fence.q.val();
        self.held.next = self.at_fence.q.val() & !self.quiet.val();
        if self.fence.val().valid {
            self.held.next = (self.held.val()).replace_bit(self.fence.val().warp.index(), true);
        }
        self.at_fence.d.next = self.held.val() & self.all_warps.val();
        // One warp retires every second cycle, so that none is found twice.
        self.drained.requests.next = self.quiet.val() & self.exited.q.val();
        self.retiring.d.next.valid = self.drained.any.val() & !self.retiring.q.val().valid;
        self.retiring.d.next.warp = self.drained.lowest.val();

        self.staying.next = self.all_warps.val();
        if self.retiring.q.val().valid {
            self.staying.next = self
                .staying
                .val()
                .replace_bit(self.retiring.q.val().warp.index(), false);
        }
        self.slots.d.next = self.slots.q.val() & self.staying.val();
        if self.new_warp.val().valid {
            self.slots.d.next = self
                .slots
                .q
                .val()
                .replace_bit(self.new_warp.val().warp.index(), true)
                & self.staying.val();
        }
        self.exited.d.next = self.exited.q.val() & self.staying.val();
        if self.finished.val().valid {
            self.exited.d.next = self
                .exited
                .q
                .val()
                .replace_bit(self.finished.val().warp.index(), true)
                & self.staying.val();
        }

        if self.reset.val() {
            self.slots.d.next = 0.into();
            self.exited.d.next = 0.into();
            self.at_fence.d.next = 0.into();
            self.retiring.d.next.valid = false;
        }
    }
}
