//! The issue loop: picks a warp each cycle, and sends its next instruction on its way.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`WarpSelector`] picks a ready warp |
//! | 1 | The instruction buffer and the top of the [`SimtStack`] are read |
//! | 2 | [`ScalarRead`] gets predicates and constants, and forms the execute mask |
//! | 3 | [`Commit`] decides what it does |
//! | 4 | The scoreboard, the stack and the [`BarrierUnit`] hear of it, and it joins its unit's queue |
//!
//! The stages hold different warps and never stall. One warp can issue every sixth cycle.

mod barrier;
mod commit;
mod predicate_file;
mod scalar_read;
pub mod scheduler;
pub mod scoreboard;
mod sequencer;
pub mod simt_stack;
mod tally;
mod warp_selector;
mod warp_tracker;

pub use barrier::BarrierUnit;
pub use commit::Commit;
pub use predicate_file::PredicateFile;
pub use scalar_read::{Prepared, ScalarRead};
use scoreboard::{ReadGuard, Scoreboard};
pub use sequencer::Sequencer;
use simt_stack::{FlowChange, SimtStack, StackEntry};
pub use tally::{BarrierArrival, BarrierTally, Member};
pub use warp_selector::{Downstream, ISSUE_QUEUE_DEPTH, WarpSelector};
pub use warp_tracker::WarpTracker;

use crate::common::{Fifo, PipelineRegister};
use crate::control::IssueSlot;
use crate::fetch::InstructionBuffer;
use crate::prelude::*;
use crate::trace::{IssueTrace, StackTrace};

/// Everything from the instruction buffer to the collectors' doors.
#[derive(LogicBlock, Default)]
pub struct IssueStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub constant_write: Signal<In, ConstantWrite>,
    /// Taken when `launch_ready` is high.
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,
    pub resident: Signal<Out, WarpSet>,
    pub retire: Signal<Out, WarpEvent>,

    /// To and from the [`FetchUnit`](crate::fetch::FetchUnit).
    pub redirect: Signal<Out, WarpPc>,
    pub refill: Signal<Out, WarpEvent>,
    pub fetched: Signal<In, WarpPc>,
    pub pair: [Signal<In, Decoded>; 2],

    /// Two queues, so that a load that has to wait holds up no arithmetic.
    pub arithmetic: Sender<Issued>,
    pub memory: Sender<Issued>,
    /// By collector: an instruction's reads are assured.
    pub collected: Vec<Signal<In, WarpEvent>>,
    /// By unit, with memory first.
    pub completions: Vec<Signal<In, Completion>>,
    pub predicate_write: Signal<In, PredicateWrite>,

    pub fault: Signal<Out, Fault>,
    pub downstream: Signal<In, Downstream>,
    pub slot: Signal<Out, IssueSlot>,
    pub diverges: Signal<Out, Bit>,
    pub issue_trace: Signal<Out, IssueTrace>,
    pub stack_trace: Signal<Out, StackTrace>,

    started: Signal<Local, WarpEvent>,
    first_entry: Signal<Local, StackEntry>,
    committed: Signal<Local, WarpEvent>,
    is_memory: Signal<Local, Bit>,
    no_places: Param<Bits<3>>,
    buffer: InstructionBuffer,
    scoreboard: Scoreboard,
    read_guard: ReadGuard,
    selector: WarpSelector,
    scalar_read: ScalarRead,
    commit: Commit,
    stack: SimtStack,
    redirected: DFF<WarpPc>,
    tracker: WarpTracker,
    barriers: BarrierUnit,
    tally: BarrierTally,
    arithmetic_queue: Fifo<Issued>,
    memory_queue: Fifo<Issued>,
    sequencer: Sequencer,
    /// The collectors are far away, so what goes to them and what comes back is registered.
    arithmetic_head: PipelineRegister<Issued>,
    memory_head: PipelineRegister<Issued>,
    arithmetic_places: DFF<Bits<3>>,
    memory_places: DFF<Bits<3>>,
    tag: Tag<Self>,
}

impl IssueStage {
    pub fn new(config: &Config, units: u32) -> Self {
        Self {
            collected: many(config.collectors()),
            completions: many(units),
            buffer: InstructionBuffer::new(config),
            scoreboard: Scoreboard::new(config, units),
            read_guard: ReadGuard::new(config),
            selector: WarpSelector::new(config),
            scalar_read: ScalarRead::new(config),
            stack: SimtStack::new(config),
            tracker: WarpTracker::new(config, units),
            barriers: BarrierUnit::new(config),
            tally: BarrierTally::new(config),
            arithmetic_queue: Fifo::new(ISSUE_QUEUE_DEPTH),
            memory_queue: Fifo::new(ISSUE_QUEUE_DEPTH),
            ..Self::default()
        }
    }
}

impl Logic for IssueStage {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            buffer,
            read_guard,
            selector,
            scalar_read,
            stack,
            tracker
        );
        clock!(
            self,
            clock,
            barriers,
            tally,
            arithmetic_queue,
            memory_queue,
            sequencer
        );
        clock!(
            self,
            clock,
            commit,
            redirected,
            arithmetic_head,
            memory_head,
            arithmetic_places,
            memory_places
        );
        self.committed.next.warp = self.commit.consume.val().warp;

        // A new warp starts by way of the stack, in a cycle in which no instruction needs it.
        self.launch_ready.next = !self.commit.changes_flow.val();
        self.started.next.valid = self.launch.val().valid & self.launch_ready.val();
        self.started.next.warp = self.launch.val().warp;
        self.first_entry.next.reconvergence_pc = 0xf_ffff.into();
        self.first_entry.next.next_pc = 0.into();
        self.first_entry.next.mask = self.launch.val().threads;
        self.stack.reset.next = self.reset.val();
        self.stack.event_valid.next = self.commit.changes_flow.val() | self.launch.val().valid;
        self.stack.event.next = self.commit.flow.val();
        if self.launch_ready.val() {
            self.stack.event.next.change = FlowChange::Start;
            self.stack.event.next.warp = self.launch.val().warp;
            self.stack.event.next.top = self.first_entry.val();
        }
        self.stack.read_warp.next = self.selector.selected.val().warp;
        self.redirected.d.next = self.stack.redirect.val();
        self.redirected.d.next.valid = self.stack.redirect.val().valid & !self.reset.val();
        self.redirect.next = self.redirected.q.val();

        self.buffer.reset.next = self.reset.val();
        self.buffer.fill.next = self.fetched.val();
        self.buffer.pair[0].next = self.pair[0].val();
        self.buffer.pair[1].next = self.pair[1].val();
        self.buffer.read_warp.next = self.selector.selected.val().warp;
        self.buffer.consume.next = self.commit.consume.val();
        self.refill.next = self.buffer.refill.val();

        self.scoreboard.port.clock.next = self.clock.val();
        self.scoreboard.port.reset.next = self.reset.val();
        self.scoreboard.port.fill.next.valid = self.fetched.val().valid;
        self.scoreboard.port.fill.next.warp = self.fetched.val().warp;
        self.scoreboard.port.first.next = self.pair[0].val().operands;
        self.scoreboard.port.second.next = self.pair[1].val().operands;
        self.scoreboard.port.at_second.next = self.buffer.state.val().at_second;
        self.scoreboard.port.reserve.next = self.commit.reserve.val();

        self.committed.next.valid = self.commit.reads.val();
        self.read_guard.reset.next = self.reset.val();
        self.read_guard.issued.next = self.committed.val();
        for collector in 0..self.collected.len() {
            self.read_guard.collected[collector].next = self.collected[collector].val();
        }

        self.is_memory.next = self.commit.issued.val().unit == Unit::Memory;
        self.tracker.reset.next = self.reset.val();
        self.tracker.launch.next = self.started.val();
        self.committed.next.valid = self.commit.sent.val() & self.is_memory.val();
        self.tracker.sent[0].next = self.committed.val();
        self.committed.next.valid = self.commit.sent.val() & !self.is_memory.val();
        self.tracker.sent[1].next = self.committed.val();
        self.tracker.finished.next = self.stack.finished.val();
        for unit in 0..self.completions.len() {
            self.scoreboard.completions[unit].next = self.completions[unit].val();
            self.tracker.completions[unit].next = self.completions[unit].val();
        }
        self.resident.next = self.tracker.resident.val();
        self.retire.next = self.tracker.retire.val();

        self.committed.next.valid = self.commit.arrival.val().valid;
        self.barriers.reset.next = self.reset.val();
        self.barriers.launch.next = self.launch.val();
        self.barriers.running.next = self.tracker.running.val();
        self.barriers.drained.next = self.tracker.idle.val();
        self.barriers.arrive.next = self.committed.val();
        self.barriers.fence.next = self.commit.fence.val();
        self.tally.launch.next = self.launch.val();
        self.tally.arrival.next = self.commit.arrival.val();
        self.tally.reader.next = self.scalar_read.tally_reader.val();
        self.scalar_read.tally.next = self.tally.count.val();

        self.arithmetic_queue.reset.next = self.reset.val();
        self.arithmetic_queue.push.valid.next = self.commit.sent.val() & !self.is_memory.val();
        self.arithmetic_queue.push.payload.next = self.commit.issued.val();
        self.arithmetic_head.reset.next = self.reset.val();
        Sender::<Issued>::join(
            &mut self.arithmetic_queue.pop,
            &mut self.arithmetic_head.push,
        );
        Sender::<Issued>::link(&mut self.arithmetic, &mut self.arithmetic_head.pop);
        self.memory_queue.reset.next = self.reset.val();
        self.memory_queue.push.valid.next = self.commit.sent.val() & self.is_memory.val();
        self.memory_queue.push.payload.next = self.commit.issued.val();
        self.sequencer.reset.next = self.reset.val();
        Sender::<Issued>::join(&mut self.memory_queue.pop, &mut self.sequencer.instruction);
        self.memory_head.reset.next = self.reset.val();
        Sender::<Issued>::join(&mut self.sequencer.parts, &mut self.memory_head.push);
        Sender::<Issued>::link(&mut self.memory, &mut self.memory_head.pop);

        self.committed.next.valid = self.commit.consume.val().valid;
        self.selector.reset.next = self.reset.val();
        self.selector.launch.next = self.started.val();
        self.selector.running.next = self.tracker.running.val();
        self.selector.buffer.next = self.buffer.state.val();
        self.selector.clear.next = self.scoreboard.port.clear.val();
        self.selector.reading.next = self.read_guard.reading.val();
        self.selector.waiting.next = self.barriers.waiting.val();
        self.selector.downstream.next = self.downstream.val();
        self.selector.computing.next = self.tracker.using[1].val();
        self.selector.issued.next = self.committed.val();
        self.selector.arithmetic_places.next = self.arithmetic_places.q.val();
        self.selector.memory_places.next = self.memory_places.q.val();
        self.arithmetic_places.d.next = self.no_places.val()
            + (self.arithmetic_queue.pop.valid.val() & self.arithmetic_head.push.ready.val())
            + (self.commit.skipped.val() & !self.is_memory.val());
        self.memory_places.d.next = self.no_places.val()
            + (self.memory_queue.pop.valid.val() & self.sequencer.instruction.ready.val())
            + (self.commit.skipped.val() & self.is_memory.val());
        if self.reset.val() {
            self.arithmetic_places.d.next = 0.into();
            self.memory_places.d.next = 0.into();
        }

        self.scalar_read.reset.next = self.reset.val();
        self.scalar_read.constant_write.next = self.constant_write.val();
        self.scalar_read.launch.next = self.launch.val();
        self.scalar_read.predicate_write.next = self.predicate_write.val();
        self.scalar_read.selected.next.valid = self.selector.selected.val().valid;
        self.scalar_read.selected.next.warp = self.selector.selected.val().warp;
        self.scalar_read.selected.next.pc = self.buffer.head_pc.val();
        self.scalar_read.instruction.next = self.buffer.head.val();
        self.scalar_read.top.next = self.stack.read_top.val();

        self.commit.reset.next = self.reset.val();
        self.commit.prepared.next = self.scalar_read.prepared.val();
        self.commit.entry.next = self.scoreboard.port.entry.val();

        self.fault.next = self.commit.fault.val();
        if self.stack.fault.val().cause != FaultCause::None {
            self.fault.next = self.stack.fault.val();
        }
        self.slot.next = self.selector.slot.val();
        self.diverges.next = self.stack.diverges.val();
        self.issue_trace.next = self.commit.trace.val();
        self.stack_trace.next = self.stack.trace.val();
    }
}
