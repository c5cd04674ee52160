use crate::prelude::*;

/// The cycles for which a core is held in reset between two launches, so that its pipelines drain.
const REST: u32 = 15;

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum LeaseState {
    Free,
    Running,
    /// Its last block has finished, and its caches have yet to.
    Stopping,
}

/// Lends a core to one stream after another. A core runs the blocks of one launch at a time.
///
/// | State | It ends when |
/// |---|---|
/// | `Free` | Some stream has a block left. The core goes to the best of them |
/// | `Running` | The core is empty, and its stream has no block left or is outranked. Or every launch is stopped |
/// | `Stopping` | The core is flushed |
#[derive(LogicBlock, Default)]
pub struct CoreLease {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub halt: Signal<In, Bit>,
    /// The streams that have a block left, the best of them, and those that it outranks.
    pub wanting: Signal<In, StreamSet>,
    pub best: Signal<In, StreamId>,
    pub outranked: Signal<In, StreamSet>,
    /// The core has no warp.
    pub empty: Signal<In, Bit>,
    /// It is being offered a warp.
    pub starting: Signal<In, Bit>,
    pub flushed: Signal<In, Bit>,

    /// These three come from registers. `stream` stays as it is while the core is free.
    pub stream: Signal<Out, StreamId>,
    pub stopped: Signal<Out, Bit>,
    pub leased: Signal<Out, Bit>,
    /// The core may start a block of `stream`, or go on starting one.
    pub takes_blocks: Signal<Out, Bit>,

    state: DFF<LeaseState>,
    /// It says no more than `state`. But it resets the whole core, so it is too far from here for logic to read in time.
    awake: DFF<Bit>,
    running: Signal<Local, Bit>,
    holder: DFF<StreamId>,
    yields: DFF<Bit>,
    rest: DFF<Bits<4>>,
    full_rest: Param<Bits<4>>,
    tag: Tag<Self>,
}

impl CoreLease {
    pub fn new() -> Self {
        Self {
            full_rest: Param::number(REST),
            ..Self::default()
        }
    }
}

impl Logic for CoreLease {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, awake, holder, yields, rest);
        self.stream.next = self.holder.q.val();
        self.stopped.next = !self.awake.q.val();
        self.running.next = self.state.q.val() == LeaseState::Running;
        self.leased.next = self.state.q.val() != LeaseState::Free;
        self.takes_blocks.next = self.running.val()
            & self.wanting.val().get_bit(self.stream.val().index())
            & !self.yields.q.val();
        if !self.starting.val() {
            self.yields.d.next =
                self.running.val() & self.outranked.val().get_bit(self.stream.val().index());
        }
        if self.running.val() {
            self.rest.d.next = self.full_rest.val();
        } else if self.rest.q.val().any() {
            self.rest.d.next = self.rest.q.val() - 1;
        }

        match self.state.q.val() {
            LeaseState::Free => {
                if self.wanting.val().any() & !self.rest.q.val().any() & !self.halt.val() {
                    self.state.d.next = LeaseState::Running;
                    self.awake.d.next = true;
                    self.holder.d.next = self.best.val();
                }
            }
            LeaseState::Running => {
                if self.halt.val() | (self.empty.val() & !self.takes_blocks.val()) {
                    self.state.d.next = LeaseState::Stopping;
                    self.awake.d.next = false;
                }
            }
            LeaseState::Stopping => {
                if self.flushed.val() {
                    self.state.d.next = LeaseState::Free;
                }
            }
        }
        if self.reset.val() {
            self.state.d.next = LeaseState::Free;
            self.awake.d.next = false;
        }
    }
}
