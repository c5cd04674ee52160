//! What an instruction touches, and whether that includes what another one writes.

use crate::prelude::*;

/// Everything that an instruction reads or writes.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Footprint {
    pub dest: RegisterId,
    pub a: RegisterId,
    pub b: RegisterId,
    pub c: RegisterId,
    pub dest_span: Span,
    pub a_span: Span,
    pub b_span: Span,
    pub c_span: Span,
    /// A bit for each predicate. `pt`'s is clear.
    pub predicates: Bits<8>,
    /// It writes a register or a predicate.
    pub writes: Bit,
}

/// An instruction's [`Footprint`]. Combinational.
#[derive(LogicBlock, Default)]
pub struct FootprintOf {
    pub operands: Signal<In, Operands>,
    pub footprint: Signal<Out, Footprint>,

    used: Signal<Local, Bits<8>>,
    tag: Tag<Self>,
}

impl Logic for FootprintOf {
    #[hdl_gen]
    fn update(&mut self) {
        self.used.next = 0.into();
        self.used.next = (self.used.val())
            .replace_bit(self.operands.val().predicate_dest.index(), true)
            .replace_bit(self.operands.val().guard.get_bits::<3>(0).index(), true)
            .replace_bit(
                self.operands.val().predicate_a.get_bits::<3>(0).index(),
                true,
            )
            .replace_bit(
                self.operands.val().predicate_b.get_bits::<3>(0).index(),
                true,
            );
        self.footprint.next.predicates = self.used.val() & 0x7f;
        self.footprint.next.dest = self.operands.val().dest;
        self.footprint.next.a = self.operands.val().a;
        self.footprint.next.b = self.operands.val().b;
        self.footprint.next.c = self.operands.val().c;
        self.footprint.next.dest_span = self.operands.val().dest_span;
        self.footprint.next.a_span = self.operands.val().a_span;
        self.footprint.next.b_span = self.operands.val().b_span;
        self.footprint.next.c_span = self.operands.val().c_span;
        self.footprint.next.writes =
            !self.operands.val().dest.all() | !self.operands.val().predicate_dest.all();
    }
}

/// Whether a footprint includes a predicate or any of a span of registers. Combinational.
#[derive(LogicBlock, Default)]
pub struct Overlap {
    pub footprint: Signal<In, Footprint>,
    /// `rz` overlaps nothing.
    pub register: Signal<In, RegisterId>,
    pub span: Signal<In, Span>,
    /// `pt` overlaps nothing.
    pub predicate: Signal<In, PredicateId>,
    pub overlaps: Signal<Out, Bit>,

    /// The bits that tell the span's registers from all others.
    fixed: Signal<Local, RegisterId>,
    tag: Tag<Self>,
}

impl Logic for Overlap {
    #[hdl_gen]
    fn update(&mut self) {
        self.fixed.next = !bit_cast::<7, 2>(self.span.val());
        self.overlaps.next = self
            .footprint
            .val()
            .predicates
            .get_bit(self.predicate.val().index())
            | (!self.register.val().all()
                & !(((self.register.val() ^ self.footprint.val().dest)
                    & self.fixed.val()
                    & !bit_cast::<7, 2>(self.footprint.val().dest_span))
                .any()
                    & ((self.register.val() ^ self.footprint.val().a)
                        & self.fixed.val()
                        & !bit_cast::<7, 2>(self.footprint.val().a_span))
                    .any()
                    & ((self.register.val() ^ self.footprint.val().b)
                        & self.fixed.val()
                        & !bit_cast::<7, 2>(self.footprint.val().b_span))
                    .any()
                    & ((self.register.val() ^ self.footprint.val().c)
                        & self.fixed.val()
                        & !bit_cast::<7, 2>(self.footprint.val().c_span))
                    .any()));
    }
}
