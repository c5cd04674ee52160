//! The issue stage: picks a warp in each cycle, and sends its next instruction on its way.
//!
//! This is the way of an instruction. The parts in brackets are outside the stage.
//!
//! ```text
//!   (fetch) <------------------------------------------ divergence unit <- (dispatcher)
//!      |                                                    ^ |    |
//!      v                                                    | v    '-> (block barriers)
//!   instruction buffer --> warp selector ---------------> pipeline --> unit queues
//!                               ^                             |             |
//!                               |                             v             v
//!                               '-- scoreboard, read guard, warp tracker <- (register file)
//! ```
//!
//! The warp selector contains the warp scheduler. The divergence unit holds the SIMT stacks, or the
//! state of independent threads. The warp tracker counts each warp's instructions in flight, to know
//! when it may retire. The selector picks only a warp that none of these holds back:
//!
//! | Block | Holds a warp from | Until |
//! |---|---|---|
//! | Instruction buffer | Its last instruction, or a branch | Fetch delivers another pair |
//! | Scoreboard | The issue of an instruction that writes a register that it needs | That completes, or with `early_wakeup` is about to |
//! | Read guard | The issue of an instruction for another unit | That has its operands |
//! | Unit queues | The time that its unit's queue fills | A collector takes an instruction |
//! | (Block barriers) | Its arrival at a barrier | The rest of its block has arrived |
//! | Warp tracker | A fence | It has nothing in flight |
//!
//! | Cycle | Work |
//! |---|---|
//! | -1 | The [`WarpSelector`] notes which warps have an instruction and no hazard |
//! | 0 | It picks one of them |
//! | 1 to 3 | The [`IssuePipeline`] finds which threads execute that instruction, and what it does |
//! | 4 | The instruction takes effect: it enters the [`UnitQueues`], or branches, or arrives at a barrier |
//!
//! The pipeline never stalls. A different warp can be picked in every cycle, and the same warp again
//! after six. With [`RunAhead`], the second of an independent pair follows after two.

mod commit;
mod divergence;
mod instruction_buffer;
mod pairing;
mod pipeline;
mod predicate_file;
mod queue;
mod run_ahead;
pub mod scalar_path;
mod scalar_read;
pub mod scheduler;
pub mod scoreboard;
mod second_way;
mod sequencer;
pub mod simt_stack;
mod splitter;
mod stalls;
pub mod threads;
mod unit_queues;
mod warp_selector;
mod warp_tracker;

pub use commit::Commit;
pub use divergence::{DivergencePort, DivergenceUnit, ToDivergence};
pub use instruction_buffer::{
    BufferPort, BufferStatePort, Consume, InstructionBuffer, ToBuffer, ToBufferState,
};
pub use pairing::Pairing;
pub use pipeline::IssuePipeline;
pub use predicate_file::PredicateFile;
pub use queue::IssueQueue;
pub use run_ahead::{Follower, RunAhead};
pub use scalar_read::{Prepared, ScalarRead};
use scoreboard::{ReadGuard, Scoreboard, ToReserve};
pub use second_way::SecondWay;
pub use sequencer::Sequencer;
pub use splitter::Splitter;
pub use stalls::StallClassifier;
pub use unit_queues::{QueuePort, ToQueues, UnitQueues};
pub use warp_selector::WarpSelector;
pub use warp_tracker::WarpTracker;

use super::register_file::ToRegisterFile;
use crate::prelude::*;

/// Everything from the instruction buffer up to, but not including, the register file.
#[derive(LogicBlock, Default)]
pub struct IssueStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub setup: Signal<In, LaunchSetup>,
    /// With a scalar path.
    pub layout: Signal<Out, ThreadLayout>,
    pub constant_write: Signal<In, ConstantWrite>,
    pub dispatcher: ToDispatcher,

    /// A warp is about to run out of instructions, or has done so, and goes on where it left off.
    pub early_refill: Signal<Out, WarpEvent>,
    pub refill: Signal<Out, WarpEvent>,
    /// A warp starts or has branched, and goes on from this PC.
    pub redirect: Signal<Out, WarpPc>,
    /// Decoded instructions arrive from fetch.
    pub instructions: ToInstructions,

    pub barriers: ToBarriers,
    pub register_file: ToRegisterFile,
    pub predicate_write: Signal<In, PredicateWrite>,
    /// From the arithmetic unit. With `early_wakeup` it frees a scoreboard entry in place of the completion.
    pub wakeup: Signal<In, Completion>,
    /// With independent threads only: the threads that a `__syncwarp` waits for.
    pub member_mask: Signal<In, MemberMask>,
    /// For the scheduling policy.
    pub cache_event: Signal<In, CacheEvent>,

    pub fault: Signal<Out, Fault>,
    pub counts: Signal<Out, Counts>,
    pub trace: Signal<Out, PartitionTrace>,
    pub slot: Signal<Out, IssueSlot>,
    pub stall: Signal<Out, StallTrace>,

    buffer: InstructionBuffer,
    scoreboard: Scoreboard,
    read_guard: ReadGuard,
    selector: WarpSelector,
    pipeline: IssuePipeline,
    divergence: DivergenceUnit,
    queues: UnitQueues,
    tracker: WarpTracker,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    wakes_early: Param<Bit>,
    tag: Tag<Self>,
}

impl IssueStage {
    pub fn new(config: &Config) -> Self {
        Self {
            instructions: Interface::new(config),
            register_file: Interface::new(config),
            buffer: InstructionBuffer::new(config),
            scoreboard: Scoreboard::new(config),
            read_guard: ReadGuard::new(config),
            selector: WarpSelector::new(config),
            pipeline: IssuePipeline::new(config),
            divergence: DivergenceUnit::new(config),
            queues: UnitQueues::new(config),
            tracker: WarpTracker::new(config),
            wakes_early: Param::new(config.wakes_early()),
            ..Self::default()
        }
    }
}

impl Logic for IssueStage {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, buffer, scoreboard, read_guard, selector, pipeline, divergence, queues, tracker);
        self.buffer.reset.next = self.reset.val();
        self.scoreboard.reset.next = self.reset.val();
        self.read_guard.reset.next = self.reset.val();
        self.selector.reset.next = self.reset.val();
        self.pipeline.reset.next = self.reset.val();
        self.divergence.reset.next = self.reset.val();
        self.queues.reset.next = self.reset.val();
        self.tracker.reset.next = self.reset.val();

        // A warp starts.
        self.pipeline.new_warp.next = self.dispatcher.new_warp.val();
        self.divergence.new_warp.next = self.dispatcher.new_warp.val();
        self.dispatcher.new_warp_ready.next = self.divergence.new_warp_ready.val();
        self.selector.new_warp.next = self.divergence.started.val();
        self.tracker.new_warp.next = self.divergence.started.val();

        // It asks for instructions, and they arrive.
        self.redirect.next = self.divergence.redirect.val();
        self.early_refill.next = self.pipeline.early_refill.val();
        self.refill.next = self.pipeline.refill.val();
        ToInstructions::link(&mut self.instructions, &mut self.buffer.instructions);
        ToInstructions::link(&mut self.instructions, &mut self.scoreboard.port.instructions);
        ToInstructions::link(&mut self.instructions, &mut self.pipeline.instructions);
        // Which of its two buffered instructions each warp is at.
        self.scoreboard.port.at_second.next = self.buffer.state.at_second.val();

        // Cycle 0: the selector hears of all that can hold a warp back.
        ToBufferState::join(&mut self.selector.buffer, &mut self.buffer.state);
        self.selector.scoreboard_clear.next = self.scoreboard.port.clear.val();
        for unit in 0..self.read_guard.held.len() {
            self.selector.held[unit].next = self.read_guard.held[unit].val();
            self.pipeline.held[unit].next = self.read_guard.held[unit].val();
        }
        self.selector.follower.next = self.pipeline.follower.val();
        self.selector.at_barrier.next = self.barriers.waiting.val() | self.tracker.fenced.val();
        self.selector.full_queues.next = self.queues.full.val();
        self.selector.issued.next = self.pipeline.issued.val();
        // These four hold no warp back. They explain stalls, and inform the policy.
        self.selector.running.next = self.tracker.running.val();
        self.selector.computing.next = self.tracker.computing.val();
        self.selector.congestion.next = self.register_file.congestion.val();
        self.selector.cache_event.next = self.cache_event.val();

        // Cycles 1 to 3: the pipeline reads all that the instruction needs, but for its registers.
        self.pipeline.selected.next = self.selector.selected.val();
        self.pipeline.follows.next = self.selector.follows.val();
        ToBuffer::join(&mut self.pipeline.buffer, &mut self.buffer.port);
        ToDivergence::join(&mut self.pipeline.divergence, &mut self.divergence.port);
        self.pipeline.constant_write.next = self.constant_write.val();
        self.pipeline.core.next = self.core.val();
        self.pipeline.setup.next = self.setup.val();
        self.layout.next = self.pipeline.layout.val();
        // The tally is the result of `__syncthreads_count`.
        self.barriers.tally_reader.next = self.pipeline.tally_reader.val();
        self.pipeline.tally.next = self.barriers.tally.val();

        // Cycle 4: the instruction takes effect.
        ToReserve::join(&mut self.pipeline.scoreboard, &mut self.scoreboard.port.reserve);
        ToQueues::join(&mut self.pipeline.queues, &mut self.queues.port);
        self.tracker.fence.next = self.pipeline.fence.val();
        self.barriers.arrival.next = self.divergence.arrival.val();
        for unit in 0..self.queues.entered.len() {
            self.tracker.entered[unit].next = self.queues.entered[unit].val();
            self.read_guard.entered[unit].next = self.queues.entered[unit].val();
        }

        // It leaves for its unit, reads its operands, and completes.
        for unit in 0..self.queues.leaving.len() {
            Sender::<Issued>::link(&mut self.register_file.issued[unit], &mut self.queues.leaving[unit]);
            self.read_guard.collected[unit].next = self.register_file.collected[unit].val();
            self.completion.next = self.register_file.completions[unit].val();
            self.tracker.completions[unit].next = self.completion.val();
            self.written.next = self.completion.val().destination;
            if (unit == 1) & self.wakes_early.val() & self.written.val().predicate.all() {
                self.completion.next.valid = false;
            }
            self.scoreboard.port.completions[unit].next = self.completion.val();
        }
        for early in self.queues.leaving.len()..self.scoreboard.port.completions.len() {
            self.scoreboard.port.completions[early].next = self.wakeup.val();
        }
        // Two kinds of result come back here, rather than to the register file.
        self.pipeline.predicate_write.next = self.predicate_write.val();
        self.divergence.member_mask.next = self.member_mask.val();

        // A barrier waits for the warps that still run, and with several schedulers for their accesses.
        self.barriers.running.next = self.tracker.running.val();
        self.barriers.accessing.next = self.tracker.accessing.val();

        // The warp's last thread exits, and its slot comes free.
        self.tracker.finished.next = self.divergence.finished.val();
        self.dispatcher.resident.next = self.tracker.resident.val();

        // What the stage reports: a fault, its counts and its trace.
        self.fault.next = self.pipeline.fault.val();
        if self.divergence.fault.val().cause != FaultCause::None {
            self.fault.next = self.divergence.fault.val();
        }
        self.counts.next = self.selector.counts.val() | self.pipeline.counts.val();
        self.counts.next.divergent_branches = self.divergence.diverges.val();
        self.trace.next.issue = self.pipeline.trace.val();
        self.trace.next.second_issue = self.pipeline.second_trace.val();
        self.trace.next.stack = self.divergence.trace.val();
        self.trace.next.predicate = self.predicate_write.val();
        self.trace.next.retire = self.tracker.retire.val();
        self.slot.next = self.selector.slot.val();
        self.stall.next = self.selector.stall.val();
    }
}
