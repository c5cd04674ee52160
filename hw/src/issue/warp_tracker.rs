use crate::common::PriorityEncoder;
use crate::prelude::*;

/// Follows each warp slot from launch to retirement.
///
/// A warp whose threads have all exited may still have loads, writes and stores in flight. Its slot
/// and registers are freed only once those have completed.
#[derive(LogicBlock, Default)]
pub struct WarpTracker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub launch: Signal<In, WarpEvent>,
    /// An instruction leaves for a unit.
    pub sent: Signal<In, WarpEvent>,
    /// One for each unit.
    pub completions: Vec<Signal<In, Completion>>,
    /// A warp's last thread has exited. This comes after its last `sent`.
    pub finished: Signal<In, WarpEvent>,

    /// The slots in use, from the cycle after `launch` to that of `retire`.
    pub resident: Signal<Out, WarpSet>,
    /// Those that have not `finished`.
    pub running: Signal<Out, WarpSet>,
    /// Those that have no instruction in flight.
    pub idle: Signal<Out, WarpSet>,
    pub retire: Signal<Out, WarpEvent>,

    slots: DFF<WarpSet>,
    exited: DFF<WarpSet>,
    /// The queues between issue and completion hold fewer than 128 instructions in all.
    in_flight: Vec<DFF<Bits<7>>>,
    /// Two's complement. Summing in few bits first leaves one carry chain a warp.
    change: Signal<Local, Bits<3>>,
    step: Signal<Local, Bits<7>>,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    set: Signal<Local, WarpSet>,
    drained: PriorityEncoder,
    retiring: DFF<WarpEvent>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl WarpTracker {
    pub fn new(config: &Config, units: u32) -> Self {
        Self {
            completions: many(units),
            in_flight: many(config.warps()),
            drained: PriorityEncoder::new(config.warps()),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for WarpTracker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, slots, exited, retiring);
        self.resident.next = self.slots.q.val();
        self.running.next = self.slots.q.val() & !self.exited.q.val();
        self.retire.next = self.retiring.q.val();

        self.set.next = self.all_warps.val();
        for warp in 0..self.in_flight.len() {
            self.change.next = 0.into();
            if self.sent.val().valid & (self.sent.val().warp.index() == warp) {
                self.change.next = 1.into();
            }
            for unit in 0..self.completions.len() {
                self.completion.next = self.completions[unit].val();
                self.written.next = self.completion.val().destination;
                if self.completion.val().valid & (self.written.val().warp.index() == warp) {
                    self.change.next = self.change.val() - 1;
                }
            }
            self.step.next = bit_cast::<7, 3>(self.change.val());
            if self.change.val().get_bit(2) {
                self.step.next = self.step.val() | 0b111_1000;
            }
            self.in_flight[warp].clock.next = self.clock.val();
            self.in_flight[warp].d.next = self.in_flight[warp].q.val() + self.step.val();
            if self.reset.val() {
                self.in_flight[warp].d.next = 0.into();
            }
            if self.in_flight[warp].q.val().any() {
                self.set.next = self.set.val().replace_bit(warp, false);
            }
        }
        self.idle.next = self.set.val() & self.slots.q.val();
        // One warp retires every second cycle, so that none is found twice.
        self.drained.requests.next = self.set.val() & self.exited.q.val();
        self.retiring.d.next.valid = self.drained.any.val() & !self.retiring.q.val().valid;
        self.retiring.d.next.warp = self.drained.lowest.val();

        self.set.next = self.all_warps.val();
        if self.retiring.q.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.retiring.q.val().warp.index(), false);
        }
        self.slots.d.next = self.slots.q.val() & self.set.val();
        if self.launch.val().valid {
            self.slots.d.next = self
                .slots
                .q
                .val()
                .replace_bit(self.launch.val().warp.index(), true)
                & self.set.val();
        }
        self.exited.d.next = self.exited.q.val() & self.set.val();
        if self.finished.val().valid {
            self.exited.d.next = self
                .exited
                .q
                .val()
                .replace_bit(self.finished.val().warp.index(), true)
                & self.set.val();
        }

        if self.reset.val() {
            self.slots.d.next = 0.into();
            self.exited.d.next = 0.into();
            self.retiring.d.next.valid = false;
        }
    }
}
