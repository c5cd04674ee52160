use crate::prelude::*;

/// Splits the instructions that the load/store unit cannot do in one pass. It adds no delay.
///
/// The collectors only ever read single registers. So a wide store or atomic has a part for each word
/// of `c`, and before those a compare-and-swap has one for each word of `b`. Only the last part reads
/// the address. A shuffle crosses beats, so it first stages all 32 threads' values and then reads them.
#[derive(LogicBlock, Default)]
pub struct Sequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It is taken along with its last part.
    pub instruction: Receiver<Issued>,
    pub parts: Sender<Issued>,

    index: DFF<Bits<2>>,
    /// A compare-and-swap's parts for `b` have gone.
    has_expected: DFF<Bit>,
    modifiers: Signal<Local, Modifiers>,
    is_atomic: Signal<Local, Bit>,
    is_swap: Signal<Local, Bit>,
    /// `index` is that of the operand's last word.
    ends_run: Signal<Local, Bit>,
    issued: Signal<Local, Issued>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    tag: Tag<Self>,
}

impl Logic for Sequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, index, has_expected);
        self.issued.next = self.instruction.payload.val();
        self.operation.next = self.issued.val().operation;
        self.modifiers.next = self.operation.val().modifiers;
        self.is_atomic.next = (self.operation.val().action == Action::Atomic)
            | (self.operation.val().action == Action::CompareAndSwap16);
        self.is_swap.next =
            self.is_atomic.val() & (self.modifiers.val().atomic == AtomicOperation::CompareAndSwap);
        self.ends_run.next = (self.index.q.val() == self.modifiers.val().span)
            | !(self.is_atomic.val() | (self.operation.val().action == Action::Store32));

        self.part.next.index = self.index.q.val() & self.modifiers.val().span;
        self.part.next.expects = self.is_swap.val() & !self.has_expected.q.val();
        self.part.next.more = self.part.val().expects | !self.ends_run.val();

        // `rz` is all ones, and so stays what it is.
        self.issued.next.c = self.issued.val().c | bit_cast::<7, 2>(self.part.val().index);
        if self.part.val().more {
            self.issued.next.a = 127.into();
        }
        if self.part.val().expects {
            self.issued.next.b = self.issued.val().b | bit_cast::<7, 2>(self.part.val().index);
            self.issued.next.c = 127.into();
        } else if self.part.val().more | self.is_swap.val() {
            self.issued.next.b = 127.into();
        }
        if self.is_swap.val() & !self.part.val().expects {
            self.issued.next.scalar = 0.into();
        }

        if self.operation.val().action == Action::Shuffle {
            if !self.index.q.val().any() {
                self.operation.next.action = Action::Stage;
                self.operation.next.execute_mask = 0xffff_ffff_u64.into();
                self.part.next.more = true;
                self.issued.next.c = self.issued.val().a;
                self.issued.next.b = 127.into();
            }
            self.issued.next.a = 127.into();
        }

        self.operation.next.part = self.part.val();
        self.issued.next.operation = self.operation.val();
        self.parts.valid.next = self.instruction.valid.val();
        self.parts.payload.next = self.issued.val();
        self.instruction.ready.next = self.parts.ready.val() & !self.part.val().more;
        if self.parts.valid.val() & self.parts.ready.val() {
            self.index.d.next = self.index.q.val() + 1;
            if self.part.val().expects & self.ends_run.val() {
                self.index.d.next = 0.into();
                self.has_expected.d.next = true;
            }
        }
        if self.reset.val() | self.instruction.ready.val() {
            self.index.d.next = 0.into();
            self.has_expected.d.next = false;
        }
    }
}
