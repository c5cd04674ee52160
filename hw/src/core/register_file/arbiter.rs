use heddle_isa::BankPorts;

use super::reader_count;
use crate::common::AgeMatrix;
use crate::ports::by::BANKS;
use crate::prelude::*;

/// Asks for one row: the part of a register that passes through the lanes in one beat.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct RowRequest {
    pub valid: Bit,
    pub location: Location,
    pub first_thread: ThreadId,
}

/// Decides who reads each bank. Grants follow requests within the cycle.
///
/// Of the readers that want a bank, the one that started its operand first gets it. A single-ported bank
/// does no read in a cycle in which it writes.
#[derive(LogicBlock, Default)]
pub struct BankArbiter {
    pub clock: Signal<In, Clock>,
    /// By reader.
    pub reads: Vec<Signal<In, RowRequest>>,
    /// In the next cycle this reader's read is for a new operand, and joins the back of a queue.
    pub next_operand: Vec<Signal<In, Bit>>,
    pub read_granted: Vec<Signal<Out, Bit>>,
    /// A bit for each bank.
    pub writing: Signal<In, Bits<4>>,

    /// By bank: what it reads.
    pub bank_read: Vec<Signal<Out, RowRequest>>,
    /// A read has to wait.
    pub conflict: Signal<Out, Bit>,

    queue: AgeMatrix,
    renewed: Signal<Local, Bits<64>>,
    request: Signal<Local, RowRequest>,
    location: Signal<Local, Location>,
    /// By bank: the readers that want it.
    waiting: Vec<Signal<Local, Bits<64>>>,
    first: Signal<Local, Bit>,
    blocked: Signal<Local, Bit>,
    single_ported: Param<Bit>,
    no_read: Param<RowRequest>,
    tag: Tag<Self>,
}

impl BankArbiter {
    pub fn new(config: &Config) -> Self {
        let readers = reader_count(config);
        Self {
            reads: many(readers),
            next_operand: many(readers),
            read_granted: many(readers),
            bank_read: many(BANKS),
            queue: AgeMatrix::new(readers),
            waiting: many(BANKS),
            single_ported: Param::new(config.bank_ports() == BankPorts::Single),
            ..Self::default()
        }
    }
}

impl Logic for BankArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, queue);
        for bank in 0..self.waiting.len() {
            self.bank_read[bank].next = self.no_read.val();
            self.waiting[bank].next = 0.into();
        }

        self.renewed.next = 0.into();
        for reader in 0..self.reads.len() {
            self.renewed.next = self
                .renewed
                .val()
                .replace_bit(reader, self.next_operand[reader].val());
            self.request.next = self.reads[reader].val();
            self.location.next = self.request.val().location;
            for bank in 0..self.waiting.len() {
                self.waiting[bank].next = self.waiting[bank].val().replace_bit(
                    reader,
                    self.request.val().valid & (self.location.val().bank.index() == bank),
                );
            }
        }
        self.queue.renew.next = self.renewed.val();

        self.conflict.next = false;
        for reader in 0..self.reads.len() {
            self.read_granted[reader].next = false;
            self.request.next = self.reads[reader].val();
            for bank in 0..self.waiting.len() {
                self.first.next = self.waiting[bank].val().get_bit(reader)
                    & !(self.waiting[bank].val() & self.queue.older[reader].val()).any();
                self.blocked.next = self.single_ported.val() & self.writing.val().get_bit(bank);
                self.request.next.valid = !self.blocked.val();
                if self.first.val() {
                    self.bank_read[bank].next = self.request.val();
                }
                self.read_granted[reader].next =
                    self.read_granted[reader].val() | (self.first.val() & !self.blocked.val());
            }
            self.request.next = self.reads[reader].val();
            self.conflict.next =
                self.conflict.val() | (self.request.val().valid & !self.read_granted[reader].val());
        }
    }
}
