use super::scheduler::WarpWaits;
use crate::prelude::*;

/// Gives each cycle to one cause, so that the stall counters add up to the cycles. Combinational.
#[derive(LogicBlock, Default)]
pub struct StallClassifier {
    /// The warps that could issue.
    pub ready: Signal<In, WarpSet>,
    pub waits: Signal<In, WarpWaits>,
    /// A read waits for a register bank.
    pub bank_conflict: Signal<In, Bit>,
    pub slot: Signal<Out, IssueSlot>,
    /// The warps that are the cause.
    pub warps: Signal<Out, WarpSet>,
    pub counts: Signal<Out, Counts>,

    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl Logic for StallClassifier {
    #[hdl_gen]
    fn update(&mut self) {
        self.counts.next = self.no_counts.val();
        self.warps.next = 0.into();
        if self.ready.val().any() {
            self.slot.next = IssueSlot::Issued;
            self.counts.next.issue_slots = true;
        } else if self.waits.val().for_unit.any() {
            self.slot.next = IssueSlot::UnitBusy;
            self.warps.next = self.waits.val().for_unit;
            self.counts.next.stall_unit_busy = true;
        } else if self.waits.val().for_collector.any() & self.bank_conflict.val() {
            self.slot.next = IssueSlot::BankConflict;
            self.warps.next = self.waits.val().for_collector;
            self.counts.next.stall_bank_conflict = true;
        } else if self.waits.val().for_collector.any() {
            self.slot.next = IssueSlot::Collector;
            self.warps.next = self.waits.val().for_collector;
            self.counts.next.stall_collector = true;
        } else if self.waits.val().for_result.any() {
            self.slot.next = IssueSlot::Scoreboard;
            self.warps.next = self.waits.val().for_result;
            self.counts.next.stall_scoreboard = true;
        } else if self.waits.val().for_memory.any() {
            self.slot.next = IssueSlot::Memory;
            self.warps.next = self.waits.val().for_memory;
            self.counts.next.stall_memory = true;
        } else if self.waits.val().at_barrier.any() {
            self.slot.next = IssueSlot::Barrier;
            self.warps.next = self.waits.val().at_barrier;
            self.counts.next.stall_barrier = true;
        } else if self.waits.val().for_instruction.any() {
            self.slot.next = IssueSlot::EmptyBuffer;
            self.warps.next = self.waits.val().for_instruction;
            self.counts.next.stall_empty_buffer = true;
        } else {
            self.slot.next = IssueSlot::Idle;
            self.counts.next.stall_idle = true;
        }
    }
}
