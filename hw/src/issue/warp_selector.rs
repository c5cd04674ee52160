use super::scheduler::WarpScheduler;
use crate::control::IssueSlot;
use crate::fetch::BufferState;
use crate::prelude::*;

/// The most instructions for one unit that have been selected and have not left its queue.
/// With `issue_width=2` it is twice as many.
pub const ISSUE_QUEUE_DEPTH: u32 = 4;

/// What the register file and the units are doing. It only explains stalls.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Downstream {
    /// The unit has a beat to work on.
    pub arithmetic_busy: Bit,
    pub memory_busy: Bit,
    /// A read waits for a bank.
    pub bank_conflict: Bit,
}

/// Works out which warps could issue, and lets the scheduler pick one each cycle.
///
/// A selected instruction never has to be replayed: its hazards are gone, and a place in its
/// unit's queue is kept for it.
#[derive(LogicBlock, Default)]
pub struct WarpSelector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub launch: Signal<In, WarpEvent>,
    /// The warps that have a thread left.
    pub running: Signal<In, WarpSet>,
    pub buffer: Signal<In, BufferState>,
    /// From the scoreboard.
    pub clear: Signal<In, WarpSet>,
    /// From the write-after-read guard.
    pub reading: Signal<In, WarpSet>,
    /// The warps that are held at a barrier or a fence.
    pub waiting: Signal<In, WarpSet>,

    /// The previous cycle's choice. The warp is not chosen again until it has `issued`.
    pub selected: Signal<Out, WarpEvent>,
    /// The unit of an instruction that issues along with `selected`'s; `Control` for none.
    pub partner: Signal<In, Unit>,
    /// With `issue_width=2`, by unit with memory first: its queue has a place for a `partner`.
    pub has_room: Vec<Signal<Out, Bit>>,
    /// The other inputs show this instruction's effects from the next cycle on.
    pub issued: Signal<In, WarpEvent>,
    /// How many places in each queue come free in this cycle.
    pub arithmetic_places: Signal<In, Bits<3>>,
    pub memory_places: Signal<In, Bits<3>>,

    pub downstream: Signal<In, Downstream>,
    /// The warps that have an instruction in flight for the arithmetic unit.
    pub computing: Signal<In, WarpSet>,
    pub slot: Signal<Out, IssueSlot>,

    scheduler: WarpScheduler,
    chosen: DFF<WarpEvent>,
    issuing: DFF<WarpSet>,
    in_pipeline: Signal<Local, WarpSet>,
    /// The instruction buffer's ready bits.
    ready: DFF<WarpSet>,
    /// The warps that have an instruction, and are not held.
    willing: Signal<Local, WarpSet>,
    /// The warps that are ready, whether or not their queue has a place.
    unblocked: Signal<Local, WarpSet>,
    candidates: Signal<Local, WarpSet>,
    arithmetic_backlog: DFF<Bits<3>>,
    memory_backlog: DFF<Bits<3>>,
    backlog_limit: Param<Bits<3>>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl WarpSelector {
    pub fn new(config: &Config) -> Self {
        Self {
            has_room: many(2 * (config.issue_width() - 1)),
            scheduler: WarpScheduler::new(config),
            // The counts do not yet include the previous cycle's choice.
            backlog_limit: Param::number(match config.issue_width() {
                1 => ISSUE_QUEUE_DEPTH - 1,
                _ => 2 * ISSUE_QUEUE_DEPTH - 4,
            }),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for WarpSelector {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            chosen,
            issuing,
            ready,
            arithmetic_backlog,
            memory_backlog
        );
        self.selected.next = self.chosen.q.val();
        self.in_pipeline.next = self.issuing.q.val();
        if self.chosen.q.val().valid {
            self.in_pipeline.next = self.all_warps.val()
                & self
                    .issuing
                    .q
                    .val()
                    .replace_bit(self.chosen.q.val().warp.index(), true);
        }
        self.issuing.d.next = self.in_pipeline.val();
        if self.issued.val().valid {
            self.issuing.d.next = self.all_warps.val()
                & self
                    .in_pipeline
                    .val()
                    .replace_bit(self.issued.val().warp.index(), false);
        }

        // A control instruction touches no register, so it need not wait for the guard.
        self.willing.next = self.buffer.val().occupied & !self.waiting.val();
        self.ready.d.next = self.willing.val()
            & self.clear.val()
            & !(self.reading.val() & (self.buffer.val().arithmetic | self.buffer.val().memory))
            & !self.in_pipeline.val();

        self.unblocked.next = self.ready.q.val() & !self.in_pipeline.val();
        self.candidates.next = self.unblocked.val();
        if self.arithmetic_backlog.q.val() >= self.backlog_limit.val() {
            self.candidates.next = self.candidates.val() & !self.buffer.val().arithmetic;
        }
        if self.memory_backlog.q.val() >= self.backlog_limit.val() {
            self.candidates.next = self.candidates.val() & !self.buffer.val().memory;
        }
        self.scheduler.port.clock.next = self.clock.val();
        self.scheduler.port.reset.next = self.reset.val();
        self.scheduler.port.launch.next = self.launch.val();
        self.scheduler.port.ready.next = self.candidates.val();
        self.chosen.d.next = self.scheduler.port.choice.val();

        self.arithmetic_backlog.d.next = self.arithmetic_backlog.q.val()
            - self.arithmetic_places.val()
            + (self.partner.val() == Unit::Arithmetic)
            + (self.chosen.q.val().valid
                & self
                    .buffer
                    .val()
                    .arithmetic
                    .get_bit(self.chosen.q.val().warp.index()));
        self.memory_backlog.d.next = self.memory_backlog.q.val() - self.memory_places.val()
            + (self.partner.val() == Unit::Memory)
            + (self.chosen.q.val().valid
                & self
                    .buffer
                    .val()
                    .memory
                    .get_bit(self.chosen.q.val().warp.index()));

        // A warp is picked for the queue of its first instruction, so its second may find none.
        for unit in 0..self.has_room.len() {
            self.has_room[unit].next = self.memory_backlog.q.val() <= self.backlog_limit.val() + 1;
            if unit == 1 {
                self.has_room[unit].next =
                    self.arithmetic_backlog.q.val() <= self.backlog_limit.val() + 1;
            }
        }

        if self.candidates.val().any() {
            self.slot.next = IssueSlot::Issued;
        } else if (self.downstream.val().arithmetic_busy
            & (self.unblocked.val() & self.buffer.val().arithmetic).any())
            | (self.downstream.val().memory_busy
                & (self.unblocked.val() & self.buffer.val().memory).any())
        {
            self.slot.next = IssueSlot::UnitBusy;
        } else if (self.willing.val() & (self.clear.val() | self.in_pipeline.val())).any() {
            self.slot.next = IssueSlot::Collector;
            if self.downstream.val().bank_conflict {
                self.slot.next = IssueSlot::BankConflict;
            }
        } else if (self.willing.val() & self.computing.val()).any() {
            self.slot.next = IssueSlot::Scoreboard;
        } else if self.willing.val().any() {
            self.slot.next = IssueSlot::Memory;
        } else if self.waiting.val().any() {
            self.slot.next = IssueSlot::Barrier;
        } else if self.running.val().any() {
            self.slot.next = IssueSlot::EmptyBuffer;
        } else {
            self.slot.next = IssueSlot::Idle;
        }

        if self.reset.val() {
            self.chosen.d.next.valid = false;
            self.issuing.d.next = 0.into();
            self.ready.d.next = 0.into();
            self.arithmetic_backlog.d.next = 0.into();
            self.memory_backlog.d.next = 0.into();
        }
    }
}
