use super::simt_stack::{FlowChange, FlowEvent, SimtStack, StackEntry};
use super::threads::{MemberMask, PathEvent, ThreadScheduler};
use crate::barrier::BarrierArrival;
use crate::prelude::*;
use crate::trace::StackTrace;

/// The [`SimtStack`] or the [`ThreadScheduler`], as `divergence` says. The other is not built.
#[derive(LogicBlock, Default)]
pub struct DivergenceUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A warp starts, in a cycle in which no instruction has an event.
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,

    /// These are the ports that both have, but that `redirect` comes a cycle later.
    pub event_valid: Signal<In, Bit>,
    pub event: Signal<In, FlowEvent>,
    pub redirect: Signal<Out, WarpPc>,
    pub finished: Signal<Out, WarpEvent>,
    pub fault: Signal<Out, Fault>,
    pub read_warp: Signal<In, WarpId>,
    pub read_top: Signal<Out, StackEntry>,
    pub diverges: Signal<Out, Bit>,
    pub trace: Signal<Out, StackTrace>,

    /// These are the thread scheduler's. With a stack no warp is split.
    pub path: Signal<In, PathEvent>,
    pub mask: Signal<In, MemberMask>,
    pub split: Signal<Out, WarpSet>,
    pub interleaving: Signal<Out, WarpSet>,
    pub peek_warp: Signal<In, WarpId>,
    pub live: Signal<Out, ThreadMask>,
    /// A whole warp executes a block barrier.
    pub whole_arrival: Signal<In, BarrierArrival>,
    /// That, within the cycle, or else a warp whose last thread has now come.
    pub arrival: Signal<Out, BarrierArrival>,

    stack: Vec<SimtStack>,
    threads: Vec<ThreadScheduler>,
    first_entry: Signal<Local, StackEntry>,
    flow: Signal<Local, FlowEvent>,
    target: Signal<Local, WarpPc>,
    redirected: DFF<WarpPc>,
    tag: Tag<Self>,
}

impl DivergenceUnit {
    pub fn new(config: &Config) -> Self {
        let is_independent = config.has_independent_threads();
        Self {
            stack: only_if(!is_independent, || SimtStack::new(config)),
            threads: only_if(is_independent, || ThreadScheduler::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for DivergenceUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, redirected);
        self.launch_ready.next = !self.event_valid.val();
        self.first_entry.next.reconvergence_pc = 0xf_ffff.into();
        self.first_entry.next.next_pc = 0.into();
        self.first_entry.next.mask = self.launch.val().threads;
        self.flow.next = self.event.val();
        if self.launch_ready.val() {
            self.flow.next.change = FlowChange::Start;
            self.flow.next.warp = self.launch.val().warp;
            self.flow.next.top = self.first_entry.val();
        }

        self.split.next = 0.into();
        self.live.next = 0.into();
        self.interleaving.next = 0.into();
        self.arrival.next = self.whole_arrival.val();
        for only in 0..self.stack.len() {
            self.stack[only].clock.next = self.clock.val();
            self.stack[only].reset.next = self.reset.val();
            self.stack[only].event_valid.next = self.event_valid.val() | self.launch.val().valid;
            self.stack[only].event.next = self.flow.val();
            self.stack[only].read_warp.next = self.read_warp.val();
            self.target.next = self.stack[only].redirect.val();
            self.finished.next = self.stack[only].finished.val();
            self.fault.next = self.stack[only].fault.val();
            self.read_top.next = self.stack[only].read_top.val();
            self.diverges.next = self.stack[only].diverges.val();
            self.trace.next = self.stack[only].trace.val();
        }
        for only in 0..self.threads.len() {
            self.threads[only].clock.next = self.clock.val();
            self.threads[only].reset.next = self.reset.val();
            self.threads[only].event_valid.next = self.event_valid.val() | self.launch.val().valid;
            self.threads[only].event.next = self.flow.val();
            self.threads[only].read_warp.next = self.read_warp.val();
            self.target.next = self.threads[only].redirect.val();
            self.finished.next = self.threads[only].finished.val();
            self.fault.next = self.threads[only].fault.val();
            self.read_top.next = self.threads[only].read_top.val();
            self.diverges.next = self.threads[only].diverges.val();
            self.trace.next = self.threads[only].trace.val();

            self.threads[only].path.next = self.path.val();
            self.threads[only].peek_warp.next = self.peek_warp.val();
            self.live.next = self.threads[only].live.val();
            self.threads[only].mask.next = self.mask.val();
            self.split.next = self.threads[only].split.val();
            self.interleaving.next = self.threads[only].interleaving.val();
            self.threads[only].arrival.ready.next = !self.whole_arrival.val().valid;
            if self.threads[only].arrival.valid.val() & !self.whole_arrival.val().valid {
                self.arrival.next = self.threads[only].arrival.payload.val();
            }
        }

        self.redirected.d.next = self.target.val();
        self.redirected.d.next.valid = self.target.val().valid & !self.reset.val();
        self.redirect.next = self.redirected.q.val();
    }
}
