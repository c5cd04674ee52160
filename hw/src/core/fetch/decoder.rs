use heddle_isa::{Atomic, Opcode, encoding};

use super::format::{self, Format, Layout};
use crate::prelude::*;

/// Decodes one instruction word, with a ROM built from the ISA's table. Combinational.
#[derive(LogicBlock, Default)]
pub struct Decoder {
    pub word: Signal<In, Bits<64>>,
    /// Operands that the instruction lacks are `rz` or `pt`. An illegal word gives
    /// `Action::Illegal` with no unit and no guard; its other fields mean nothing.
    pub decoded: Signal<Out, Decoded>,

    opcode: Signal<Local, Bits<7>>,
    format: Signal<Local, Format>,
    special: Signal<Local, Bits<3>>,
    rounding: Signal<Local, Bits<2>>,
    atomic: Signal<Local, Bits<4>>,
    factor: Signal<Local, Bits<3>>,
    /// For `d`, `a`, `b` and `c`: the first register, and the span.
    firsts: [Signal<Local, RegisterId>; 4],
    spans: [Signal<Local, Span>; 4],
    span: Signal<Local, Span>,
    varying_bits: Signal<Local, RegisterId>,
    b_kind: Signal<Local, Bits<2>>,
    b: Signal<Local, Word>,
    legal: Signal<Local, Bit>,
    operands: Signal<Local, Operands>,
    modifiers: Signal<Local, Modifiers>,
    formats: Vec<Param<Format>>,
    specials: Vec<Param<SpecialRegister>>,
    roundings: Vec<Param<RoundingMode>>,
    atomics: Vec<Param<AtomicOperation>>,
    factors: Vec<Param<FactorTypes>>,
    assigned_atomics: Param<Bits<4>>,
    at: Param<Layout>,
    none: Param<Operands>,
    tag: Tag<Self>,
}

impl Decoder {
    pub fn new(config: &Config) -> Self {
        let format = |code: u32| {
            Opcode::from_code(code.into())
                .filter(|&opcode| config.has(opcode))
                .map(|opcode| Format::of(opcode, config))
                .unwrap_or_default()
        };
        let (rz, pt) = (low_bits(7), low_bits(3));
        Self {
            formats: each(1 << encoding::OPCODE.width, |code| Param::new(format(code))),
            specials: format::specials(),
            roundings: format::roundings(),
            atomics: format::atomics(),
            factors: format::factors(),
            assigned_atomics: Param::number(Atomic::ALL.len() as u32),
            at: Param::new(Layout::new()),
            none: Param::new(Operands {
                dest: rz,
                a: rz,
                b: rz,
                c: rz,
                predicate_dest: low_bits(3),
                guard: pt,
                predicate_a: pt,
                predicate_b: pt,
                ..Operands::default()
            }),
            ..Self::default()
        }
    }
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        self.opcode.next = self.word.val().get_bits::<7>(self.at.val().opcode.index());
        self.format.next = self.formats[self.opcode.val().index()].val();
        self.legal.next = (self.format.val().action != Action::Illegal)
            & !(self.word.val() & !self.format.val().used_bits).any();

        self.operands.next = self.none.val();
        if self.format.val().has_dest {
            self.operands.next.dest = self.word.val().get_bits::<7>(self.at.val().dest.index());
        }
        if self.format.val().has_a {
            self.operands.next.a = self.word.val().get_bits::<7>(self.at.val().a.index());
        }
        if self.format.val().has_c {
            self.operands.next.c = self.word.val().get_bits::<7>(self.at.val().c.index());
        }
        if self.format.val().has_predicate_dest {
            self.operands.next.predicate_dest = self
                .word
                .val()
                .get_bits::<3>(self.at.val().predicate_dest.index());
        }
        if self.format.val().has_predicate_a {
            self.operands.next.predicate_a = self
                .word
                .val()
                .get_bits::<4>(self.at.val().predicate_a.index());
        }
        if self.format.val().has_predicate_b {
            self.operands.next.predicate_b = self
                .word
                .val()
                .get_bits::<4>(self.at.val().predicate_b.index());
        }

        self.b_kind.next = self.word.val().get_bits::<2>(self.at.val().b_kind.index());
        self.b.next = self.word.val().get_bits::<32>(self.at.val().b.index());
        if self.format.val().has_narrow_b {
            self.b.next = self.b.val() & 0xf_ffff;
            if self.b.val().get_bit(19) {
                self.b.next = self.b.val() | 0xfff0_0000_u64;
            }
        }
        self.decoded.next.reads_constant = false;
        self.decoded.next.immediate = 0.into();
        if self.format.val().has_wide_b | self.format.val().has_narrow_b {
            match self.b_kind.val().index() {
                0 => {
                    self.operands.next.b = self.b.val().get_bits::<7>(0);
                    self.legal.next = self.legal.val() & !(self.b.val() >> 7).any();
                }
                1 => self.decoded.next.immediate = self.b.val(),
                2 => {
                    self.decoded.next.reads_constant = true;
                    self.decoded.next.immediate = self.b.val();
                    self.legal.next = self.legal.val() & !(self.b.val() >> 11).any();
                }
                _ => self.legal.next = false,
            }
        }
        if self.format.val().has_float_b & (self.b_kind.val() == 1) {
            self.decoded.next.immediate = self.b.val() << 12;
        }
        if self.format.val().has_target {
            self.legal.next = self.legal.val()
                & !self
                    .word
                    .val()
                    .get_bits::<2>(self.at.val().link.index())
                    .all();
            self.decoded.next.immediate =
                bit_cast::<32, 20>(self.word.val().get_bits::<20>(self.at.val().target.index()));
        }
        self.decoded.next.reconvergence_pc = self
            .word
            .val()
            .get_bits::<20>(self.at.val().reconvergence.index());

        self.special.next = self.word.val().get_bits::<3>(self.at.val().special.index());
        self.modifiers.next.special = self.specials[self.special.val().index()].val();
        self.modifiers.next.shift = self.word.val().get_bits::<5>(self.at.val().shift.index());
        self.modifiers.next.compare = self.word.val().get_bits::<3>(self.at.val().compare.index());
        self.modifiers.next.combine_or = self.word.val().get_bit(self.at.val().combine.index());
        self.modifiers.next.signed = self.word.val().get_bit(self.at.val().signed.index());
        self.modifiers.next.flush = self.word.val().get_bit(self.at.val().flush.index());
        self.modifiers.next.saturate = self.word.val().get_bit(self.at.val().saturate.index());
        self.modifiers.next.negate_a = self.word.val().get_bit(self.at.val().negate_a.index());
        self.modifiers.next.negate_c = self.word.val().get_bit(self.at.val().negate_c.index());
        self.modifiers.next.unordered = self.word.val().get_bit(self.at.val().unordered.index());
        self.modifiers.next.constant = self.word.val().get_bit(self.at.val().constant.index());
        self.modifiers.next.weak = self.word.val().get_bit(self.at.val().weak.index());
        self.modifiers.next.span = self.format.val().span;
        self.rounding.next = self
            .word
            .val()
            .get_bits::<2>(self.at.val().rounding.index());
        self.modifiers.next.rounding = self.roundings[self.rounding.val().index()].val();
        self.atomic.next = self.word.val().get_bits::<4>(self.at.val().atomic.index());
        self.modifiers.next.atomic = AtomicOperation::CompareAndSwap;
        if self.format.val().has_atomic {
            self.modifiers.next.atomic = self.atomics[self.atomic.val().index()].val();
            self.legal.next = self.legal.val() & (self.atomic.val() < self.assigned_atomics.val());
        }

        // On a core with no optional unit these stay zero, so synthesis removes their wires.
        self.modifiers.next.a_span = self.format.val().a_span;
        self.modifiers.next.b_span = 0.into();
        self.modifiers.next.brain = false;
        self.modifiers.next.shape = 0.into();
        self.modifiers.next.integral = false;
        self.factor.next = 0.into();
        if self.format.val().is_optional {
            self.modifiers.next.b_span = self.format.val().b_span;
            self.modifiers.next.brain = self.word.val().get_bit(self.at.val().brain.index());
            self.modifiers.next.shape = self.word.val().get_bits::<2>(self.at.val().shape.index());
            self.modifiers.next.integral = self.word.val().get_bit(self.at.val().integral.index());
            self.factor.next = self.word.val().get_bits::<3>(self.at.val().factors.index());
        }
        self.modifiers.next.factors = self.factors[self.factor.val().index()].val();
        if (self.format.val().has_factors & self.factor.val().all())
            | (self.format.val().has_shape & self.modifiers.val().shape.all())
        {
            self.legal.next = false;
        }
        self.decoded.next.modifiers = self.modifiers.val();

        // Each run of registers is `rz`, or else is aligned and stops short of `rz`.
        self.firsts[0].next = self.operands.val().dest;
        self.firsts[1].next = self.operands.val().a;
        self.firsts[2].next = self.operands.val().b;
        self.firsts[3].next = self.operands.val().c;
        self.spans[0].next = self.format.val().dest_span;
        self.spans[1].next = self.format.val().a_span;
        self.spans[2].next = self.format.val().b_span;
        self.spans[3].next = self.format.val().c_span;
        for run in 0..4 {
            self.span.next = self.spans[run].val();
            self.varying_bits.next = bit_cast::<7, 2>(self.span.val());
            if self.firsts[run].val().all() {
                self.spans[run].next = 0.into();
            } else {
                self.legal.next = self.legal.val()
                    & !(self.firsts[run].val() & self.varying_bits.val()).any()
                    & !(self.firsts[run].val() | self.varying_bits.val()).all();
            }
        }
        self.operands.next.dest_span = self.spans[0].val();
        self.operands.next.a_span = self.spans[1].val();
        self.operands.next.b_span = self.spans[2].val();
        self.operands.next.c_span = self.spans[3].val();
        if self.format.val().span.any()
            & ((self.modifiers.val().atomic == AtomicOperation::FloatAdd)
                | (self.modifiers.val().atomic == AtomicOperation::Increment)
                | (self.modifiers.val().atomic == AtomicOperation::Decrement))
        {
            self.legal.next = false;
        }

        self.decoded.next.action = Action::Illegal;
        self.decoded.next.unit = 0.into();
        self.decoded.next.pipe = self.format.val().pipe;
        if self.legal.val() {
            self.decoded.next.action = self.format.val().action;
            self.decoded.next.unit = self.format.val().unit;
            self.operands.next.guard = self.word.val().get_bits::<4>(self.at.val().guard.index());
        }
        self.decoded.next.operands = self.operands.val();
    }
}
