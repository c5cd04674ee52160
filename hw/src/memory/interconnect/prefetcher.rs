use crate::common::Occupancy;
use crate::prelude::*;

/// How many lines it keeps ahead of a fetch: 64 instructions.
const DISTANCE: u32 = 16;

/// Asks the L2 for the code that follows each line that a core fetches. The instruction cache waits
/// for one line at a time, so without this every fourth instruction would wait for the DRAM.
#[derive(LogicBlock, Default)]
pub struct CodePrefetcher {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It asks for nothing more, and forgets where it was.
    pub stopped: Signal<In, Bit>,
    /// The core asks for `fetched`.
    pub fetches: Signal<In, Bit>,
    pub fetched: Signal<In, LineNumber>,
    /// It would like to ask for `line`, and does.
    pub asks: Signal<Out, Bit>,
    pub line: Signal<Out, LineNumber>,
    pub taken: Signal<In, Bit>,
    pub answered: Signal<In, Bit>,
    /// Every one has been answered.
    pub quiet: Signal<Out, Bit>,

    /// The next line to ask for, and the one at which to stop.
    next: DFF<LineNumber>,
    end: DFF<LineNumber>,
    unanswered: Occupancy,
    distance: Param<LineNumber>,
    tag: Tag<Self>,
}

impl CodePrefetcher {
    pub fn new() -> Self {
        Self {
            unanswered: Occupancy::new(2 * DISTANCE),
            distance: Param::number(DISTANCE),
            ..Self::default()
        }
    }
}

impl Logic for CodePrefetcher {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, unanswered);
        dff_setup!(self, clock, next, end);
        self.unanswered.reset.next = self.reset.val();
        self.unanswered.enters.next = self.taken.val();
        self.unanswered.leaves.next = self.answered.val();
        self.quiet.next = self.unanswered.empty.val();
        self.line.next = self.next.q.val();
        self.asks.next = (self.next.q.val() != self.end.q.val())
            & !self.unanswered.full.val()
            & !self.stopped.val();

        if self.taken.val() {
            self.next.d.next = self.next.q.val() + 1;
        }
        if self.fetches.val() {
            self.end.d.next = self.fetched.val() + self.distance.val() + 1;
            // After a jump it starts afresh.
            if (self.next.q.val() - self.fetched.val() - 1) > self.distance.val() {
                self.next.d.next = self.fetched.val() + 1;
            }
        }
        if self.reset.val() | self.stopped.val() {
            self.next.d.next = 0.into();
            self.end.d.next = 0.into();
        }
    }
}
