use crate::prelude::*;

/// Splits an instruction whose sources are runs of registers, for an optional unit. It adds no delay.
///
/// The collectors only ever read single registers. So part `n` reads word `n` of each source that has one.
#[derive(LogicBlock, Default)]
pub struct Splitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It is taken along with its last part.
    pub instruction: Receiver<Issued>,
    pub parts: Sender<Issued>,

    index: DFF<Bits<2>>,
    issued: Signal<Local, Issued>,
    operation: Signal<Local, Operation>,
    modifiers: Signal<Local, Modifiers>,
    part: Signal<Local, Part>,
    /// By source.
    registers: [Signal<Local, RegisterId>; 3],
    spans: [Signal<Local, Span>; 3],
    tag: Tag<Self>,
}

impl Logic for Splitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, index);
        self.issued.next = self.instruction.payload.val();
        self.operation.next = self.issued.val().operation;
        self.modifiers.next = self.operation.val().modifiers;
        self.registers[0].next = self.issued.val().a;
        self.registers[1].next = self.issued.val().b;
        self.registers[2].next = self.issued.val().c;
        self.spans[0].next = self.modifiers.val().a_span;
        self.spans[1].next = self.modifiers.val().b_span;
        self.spans[2].next = self.modifiers.val().span;

        self.part.next.index = self.index.q.val();
        self.part.next.expects = false;
        self.part.next.more = false;
        for source in 0..3 {
            // `rz` is all ones, and so stays what it is.
            self.registers[source].next =
                self.registers[source].val() | bit_cast::<7, 2>(self.index.q.val());
            if self.index.q.val() > self.spans[source].val() {
                self.registers[source].next = 127.into();
            }
            self.part.next.more =
                self.part.val().more | (self.index.q.val() < self.spans[source].val());
        }

        self.issued.next.a = self.registers[0].val();
        self.issued.next.b = self.registers[1].val();
        self.issued.next.c = self.registers[2].val();
        self.operation.next.part = self.part.val();
        self.issued.next.operation = self.operation.val();
        self.parts.valid.next = self.instruction.valid.val();
        self.parts.payload.next = self.issued.val();
        self.instruction.ready.next = self.parts.ready.val() & !self.part.val().more;
        if self.parts.valid.val() & self.parts.ready.val() {
            self.index.d.next = self.index.q.val() + 1;
        }
        if self.reset.val() | self.instruction.ready.val() {
            self.index.d.next = 0.into();
        }
    }
}
