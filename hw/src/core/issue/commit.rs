use super::scoreboard::Reservation;
use super::simt_stack::{FlowChange, FlowEvent, StackEntry};
use super::threads::{PathDecoder, PathEvent, PathRequest};
use super::{Consume, Prepared};
use crate::prelude::*;

/// Decides what a prepared instruction does to its warp, and where it goes. The outputs follow
/// a cycle later, because they reach every part of the issue loop.
///
/// An instruction that no thread executes goes nowhere. So a branch that no thread takes, like
/// any other instruction short of the reconvergence PC, leaves the SIMT stack alone. A vote is
/// decided here, where the whole warp's predicates are at hand, and the lanes only write it.
#[derive(LogicBlock, Default)]
pub struct Commit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub prepared: Signal<In, Prepared>,
    pub consume: Signal<Out, Consume>,
    pub reserve: Signal<Out, Reservation>,
    /// The scoreboard's answer to `reserve`. It shows in `issued` within the cycle.
    pub entry: Signal<In, EntryId>,

    /// `issued` goes to the collectors.
    pub sent: Signal<Out, Bit>,
    /// `issued` was meant for them, but no thread executes it.
    pub skipped: Signal<Out, Bit>,
    pub issued: Signal<Out, Issued>,

    pub arrival: Signal<Out, BarrierArrival>,
    pub fence: Signal<Out, WarpEvent>,

    /// `flow` goes to the SIMT stack.
    pub changes_flow: Signal<Out, Bit>,
    pub flow: Signal<Out, FlowEvent>,
    /// These four are to and from the [`ThreadScheduler`](super::threads::ThreadScheduler), if
    /// there is one.
    pub path: Signal<Out, PathEvent>,
    pub split: Signal<In, WarpSet>,
    pub interleaving: Signal<In, WarpSet>,
    pub live: Signal<In, ThreadMask>,
    pub fault: Signal<Out, Fault>,
    pub trace: Signal<Out, IssueTrace>,

    consuming: DFF<Consume>,
    reserving: DFF<Reservation>,
    sending: DFF<Bit>,
    skipping: DFF<Bit>,
    issuing: DFF<Issued>,
    arriving: DFF<BarrierArrival>,
    fencing: DFF<WarpEvent>,
    changing: DFF<Bit>,
    flowing: DFF<FlowEvent>,
    faulting: DFF<Fault>,
    tracing: DFF<IssueTrace>,
    decoder: Vec<PathDecoder>,
    asking: Vec<DFF<PathEvent>>,
    asked: Signal<Local, PathEvent>,
    no_path: Param<PathEvent>,

    instruction: Signal<Local, Decoded>,
    operands: Signal<Local, Operands>,
    top: Signal<Local, StackEntry>,
    context: Signal<Local, WarpContext>,
    valid: Signal<Local, Bit>,
    executes: Signal<Local, Bit>,
    for_unit: Signal<Local, Bit>,
    reconverges: Signal<Local, Bit>,
    destination: Signal<Local, Destination>,
    operation: Signal<Local, Operation>,
    /// Those of the previous cycle's instruction, with its scoreboard entry.
    sent_destination: Signal<Local, Destination>,
    sent_operation: Signal<Local, Operation>,
    member: Signal<Local, Member>,
    ballot: Signal<Local, ThreadMask>,
    unplaced: Param<Location>,
    whole: Param<Part>,
    no_sources: Param<AffineSources>,
    tag: Tag<Self>,
}

impl Commit {
    pub fn new(config: &Config) -> Self {
        Self {
            decoder: only_if(config.has_independent_threads(), PathDecoder::default),
            asking: only_if(config.has_independent_threads(), DFF::default),
            ..Self::default()
        }
    }
}

impl Logic for Commit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, consuming, reserving, sending, skipping, issuing
        );
        clock!(
            self, clock, arriving, fencing, changing, flowing, faulting, tracing
        );
        self.instruction.next = self.prepared.val().instruction;
        self.operands.next = self.instruction.val().operands;
        self.top.next = self.prepared.val().top;
        self.context.next = self.prepared.val().context;
        self.valid.next = self.prepared.val().valid & !self.reset.val();
        self.executes.next = self.valid.val() & self.prepared.val().execute_mask.any();
        self.for_unit.next = self.instruction.val().unit.any();

        self.sending.d.next = self.for_unit.val() & self.executes.val();
        self.skipping.d.next = self.for_unit.val() & self.valid.val() & !self.executes.val();
        self.reserving.d.next.valid = self.for_unit.val()
            & self.executes.val()
            & !(self.operands.val().dest.all() & self.operands.val().predicate_dest.all());
        self.reserving.d.next.warp = self.prepared.val().warp;
        self.reserving.d.next.register = self.operands.val().dest;
        self.reserving.d.next.span = self.operands.val().dest_span;
        self.reserving.d.next.predicate = self.operands.val().predicate_dest;

        self.ballot.next = self.prepared.val().execute_mask & self.prepared.val().predicate;
        self.member.next.warp = self.prepared.val().warp;
        self.member.next.warp_in_block = self.context.val().warp_in_block;
        self.arriving.d.next.valid = self.executes.val()
            & ((self.instruction.val().action == Action::Barrier)
                | (self.instruction.val().action == Action::BarrierCount));
        self.arriving.d.next.member = self.member.val();
        self.arriving.d.next.threads = 0.into();
        if self.instruction.val().action == Action::BarrierCount {
            self.arriving.d.next.threads = self.ballot.val();
        }
        self.fencing.d.next.valid =
            self.executes.val() & (self.instruction.val().action == Action::Fence);
        self.fencing.d.next.warp = self.prepared.val().warp;

        self.destination.next.span = self.operands.val().dest_span;
        self.destination.next.warp = self.prepared.val().warp;
        self.destination.next.register = self.operands.val().dest;
        self.destination.next.predicate = self.operands.val().predicate_dest;
        self.destination.next.entry = 0.into();
        self.destination.next.spread = 0.into();
        self.destination.next.location = self.unplaced.val();
        self.operation.next.action = self.instruction.val().action;
        self.operation.next.pipe = self.instruction.val().pipe;
        self.operation.next.part = self.whole.val();
        self.operation.next.affine = self.no_sources.val();
        self.operation.next.modifiers = self.instruction.val().modifiers;
        self.operation.next.destination = self.destination.val();
        self.operation.next.execute_mask = self.prepared.val().execute_mask;
        self.operation.next.predicate = self.prepared.val().predicate;
        if (self.instruction.val().action == Action::VoteAny)
            | (self.instruction.val().action == Action::VoteAll)
        {
            self.operation.next.predicate = 0.into();
            if (self.ballot.val() == self.prepared.val().execute_mask)
                | ((self.instruction.val().action == Action::VoteAny) & self.ballot.val().any())
            {
                self.operation.next.predicate = 0xffff_ffff_u64.into();
            }
        }
        self.operation.next.warp_in_block = self.context.val().warp_in_block;
        self.operation.next.pc = self.prepared.val().pc;
        self.issuing.d.next.operation = self.operation.val();
        self.issuing.d.next.unit = self.instruction.val().unit;
        self.issuing.d.next.register_base = self.context.val().register_base;
        self.issuing.d.next.a = self.operands.val().a;
        self.issuing.d.next.b = self.operands.val().b;
        self.issuing.d.next.c = self.operands.val().c;
        self.issuing.d.next.scalar = self.prepared.val().scalar;
        if self.instruction.val().action == Action::Ballot {
            self.issuing.d.next.scalar = self.ballot.val();
        }

        self.reconverges.next =
            self.valid.val() & (self.top.val().next_pc == self.top.val().reconvergence_pc);
        self.changing.d.next = self.reconverges.val();
        // A warp that faults is flushed and never redirected, so it stands still.
        self.consuming.d.next.flush = true;
        self.flowing.d.next.change = FlowChange::Reconverge;
        self.flowing.d.next.warp = self.prepared.val().warp;
        self.flowing.d.next.top = self.top.val();
        self.flowing.d.next.taken = self.prepared.val().execute_mask;
        self.flowing.d.next.target = self.prepared.val().scalar.get_bits::<20>(0);
        self.flowing.d.next.reconvergence_pc = self.instruction.val().reconvergence_pc;
        self.faulting.d.next.cause = FaultCause::None;
        self.faulting.d.next.warp = self.prepared.val().warp;
        self.faulting.d.next.pc = self.prepared.val().pc;
        self.faulting.d.next.threads = self.prepared.val().execute_mask;
        self.faulting.d.next.address = 0.into();
        if self.executes.val() {
            match self.instruction.val().action {
                Action::Branch => {
                    self.changing.d.next = true;
                    self.flowing.d.next.change = FlowChange::Branch;
                }
                Action::Exit => {
                    self.changing.d.next = true;
                    self.flowing.d.next.change = FlowChange::Exit;
                }
                Action::Trap => {
                    self.changing.d.next = false;
                    self.faulting.d.next.cause = FaultCause::Trap;
                }
                Action::Illegal => {
                    self.changing.d.next = false;
                    self.faulting.d.next.cause = FaultCause::IllegalInstruction;
                }
                _ => self.consuming.d.next.flush = self.reconverges.val(),
            }
        } else {
            self.consuming.d.next.flush = self.reconverges.val();
        }

        self.path.next = self.no_path.val();
        for built in 0..self.decoder.len() {
            self.decoder[built].prepared.next = self.prepared.val();
            self.decoder[built].split.next = self.split.val();
            self.decoder[built].interleaving.next = self.interleaving.val();
            self.asked.next = self.decoder[built].event.val();
            if self.reset.val() {
                self.asked.next = self.no_path.val();
            }
            self.asking[built].clock.next = self.clock.val();
            self.asking[built].d.next = self.asked.val();
            self.path.next = self.asking[built].q.val();
            if self.asked.val().request != PathRequest::None {
                self.changing.d.next = true;
                self.consuming.d.next.flush = self.asked.val().parks;
                self.arriving.d.next.valid = false;
            } else if self.instruction.val().action == Action::Synchronize {
                // Nobody needs its mask.
                self.sending.d.next = false;
                self.skipping.d.next = self.valid.val();
            }
            if self.instruction.val().action == Action::Peek {
                self.operation.next.action = Action::Ballot;
                self.issuing.d.next.operation = self.operation.val();
                self.issuing.d.next.scalar = self.prepared.val().predicate & self.live.val();
            }
        }

        self.consuming.d.next.valid = self.valid.val();
        self.consuming.d.next.whole_pair = false;
        self.consuming.d.next.warp = self.prepared.val().warp;

        self.tracing.d.next.valid = self.valid.val();
        self.tracing.d.next.warp = self.prepared.val().warp;
        self.tracing.d.next.pc = self.prepared.val().pc;
        self.tracing.d.next.active_mask = self.top.val().mask;
        self.tracing.d.next.execute_mask = self.prepared.val().execute_mask;

        self.consume.next = self.consuming.q.val();
        self.reserve.next = self.reserving.q.val();
        self.sent.next = self.sending.q.val();
        self.skipped.next = self.skipping.q.val();
        self.arrival.next = self.arriving.q.val();
        self.fence.next = self.fencing.q.val();
        self.changes_flow.next = self.changing.q.val();
        self.flow.next = self.flowing.q.val();
        self.fault.next = self.faulting.q.val();
        self.trace.next = self.tracing.q.val();
        self.sent_operation.next = self.issuing.q.val().operation;
        self.sent_destination.next = self.sent_operation.val().destination;
        self.sent_destination.next.entry = self.entry.val();
        self.sent_operation.next.destination = self.sent_destination.val();
        self.issued.next = self.issuing.q.val();
        self.issued.next.operation = self.sent_operation.val();
    }
}
