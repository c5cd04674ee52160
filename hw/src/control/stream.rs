use crate::prelude::*;

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum LaunchState {
    Idle,
    /// Its blocks are given to cores, until all have finished and those cores are flushed.
    Running,
    /// It waits for its turn to flush the L2, and then for that flush.
    AwaitingFlush,
    Flushing,
    /// The counters have yet to catch up.
    Settling,
}

/// The life of one stream's launch, from its start until the host may read its results.
#[derive(LogicBlock, Default)]
pub struct StreamLife {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Ignored while it is `busy`.
    pub start: Signal<In, Bit>,
    /// These three come from a register.
    pub busy: Signal<Out, Bit>,
    pub running: Signal<Out, Bit>,
    pub counting: Signal<Out, Bit>,
    /// No block is left, and no core has one.
    pub done: Signal<In, Bit>,
    /// The L2 starts a flush whenever this is high and `may_flush` is too.
    pub wants_flush: Signal<Out, Bit>,
    pub may_flush: Signal<In, Bit>,
    pub flushing: Signal<In, Bit>,
    pub settled: Signal<In, Bit>,

    state: DFF<LaunchState>,
    has_l2: Param<Bit>,
    tag: Tag<Self>,
}

impl StreamLife {
    pub fn new(config: &Config) -> Self {
        Self {
            has_l2: Param::new(config.has_l2()),
            ..Self::default()
        }
    }
}

impl Logic for StreamLife {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state);
        self.busy.next = self.state.q.val() != LaunchState::Idle;
        self.running.next = self.state.q.val() == LaunchState::Running;
        self.counting.next = self.busy.val() & (self.state.q.val() != LaunchState::Settling);
        self.wants_flush.next = self.state.q.val() == LaunchState::AwaitingFlush;
        match self.state.q.val() {
            LaunchState::Idle => {
                if self.start.val() {
                    self.state.d.next = LaunchState::Running;
                }
            }
            LaunchState::Running => {
                if self.done.val() & self.has_l2.val() {
                    self.state.d.next = LaunchState::AwaitingFlush;
                } else if self.done.val() {
                    self.state.d.next = LaunchState::Settling;
                }
            }
            LaunchState::AwaitingFlush => {
                if self.may_flush.val() {
                    self.state.d.next = LaunchState::Flushing;
                }
            }
            LaunchState::Flushing => {
                if !self.flushing.val() {
                    self.state.d.next = LaunchState::Settling;
                }
            }
            LaunchState::Settling => {
                if self.settled.val() {
                    self.state.d.next = LaunchState::Idle;
                }
            }
        }
        if self.reset.val() {
            self.state.d.next = LaunchState::Idle;
        }
    }
}
