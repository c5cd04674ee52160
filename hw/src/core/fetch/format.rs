//! The decoder's ROMs, built from the ISA's table.

use heddle_isa::encoding::{self, Field};
use heddle_isa::{Opcode, Slot, Spans};

use crate::prelude::*;
use crate::units::{Unit, arithmetic};

/// One opcode's row of the decoder's ROM. The default is an illegal opcode's.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Format {
    pub action: Action,
    pub unit: UnitSet,
    pub pipe: Pipe,
    /// The bits of the word that may be set.
    pub used_bits: Bits<64>,
    pub has_dest: Bit,
    pub has_a: Bit,
    pub has_wide_b: Bit,
    pub has_narrow_b: Bit,
    pub has_float_b: Bit,
    pub has_c: Bit,
    pub has_predicate_dest: Bit,
    pub has_predicate_a: Bit,
    pub has_predicate_b: Bit,
    pub has_target: Bit,
    pub has_atomic: Bit,
    pub has_factors: Bit,
    pub has_shape: Bit,
    pub is_optional: Bit,
    /// As in [`Modifiers`].
    pub span: Span,
    pub dest_span: Span,
    pub a_span: Span,
    pub b_span: Span,
    pub c_span: Span,
}

impl Format {
    pub fn of(opcode: Opcode, config: &Config) -> Self {
        let fields = opcode.slots().iter().flat_map(|slot| slot.fields());
        let fields = fields.chain([&encoding::OPCODE, &encoding::GUARD]);
        let has_any = |slots: &[Slot]| slots.iter().any(|&slot| opcode.has(slot));
        let Spans {
            dest,
            sources: [a, b, c],
        } = opcode.spans();
        let span = |registers: u8| (registers - 1).to_bits();
        Self {
            action: Action::of(opcode),
            unit: Unit::executing(opcode, config),
            pipe: arithmetic::pipe(opcode),
            used_bits: bits(fields.fold(0, |used, field| used | field.mask())),
            has_dest: opcode.has(Slot::Dest),
            has_a: has_any(&[Slot::A, Slot::Address, Slot::Base]),
            has_wide_b: opcode.has(Slot::WideB),
            has_narrow_b: has_any(&[Slot::NarrowB, Slot::Address, Slot::FloatB, Slot::RegisterB]),
            has_float_b: opcode.has(Slot::FloatB),
            has_c: opcode.has(Slot::C),
            has_predicate_dest: opcode.has(Slot::PredicateDest),
            has_predicate_a: opcode.has(Slot::PredicateA),
            has_predicate_b: opcode.has(Slot::PredicateB),
            has_target: opcode.has(Slot::Target),
            has_atomic: opcode.has(Slot::Atomic),
            has_factors: opcode.has(Slot::Factors),
            has_shape: opcode.has(Slot::Shape),
            is_optional: opcode.unit().is_optional(),
            span: span(opcode.span().max(c)),
            dest_span: span(dest),
            a_span: span(a),
            b_span: span(b),
            c_span: span(c),
        }
    }
}

/// What each value of a field of the word stands for, as a ROM of `1 << field.width` rows.
macro_rules! field_rom {
    ($function:ident, $field:ident, $from:ident => $to:ident: $($name:ident)+) => {
        pub(super) fn $function() -> Vec<Param<$to>> {
            each(1 << encoding::$field.width, |code| {
                Param::new(match heddle_isa::$from::ALL.get(code as usize) {
                    $(Some(heddle_isa::$from::$name) => $to::$name,)+
                    None => $to::default(),
                })
            })
        }
    };
}

field_rom!(specials, SPECIAL, Special => SpecialRegister:
    ThreadX ThreadY ThreadZ Lane BlockX BlockY BlockZ Warp);
field_rom!(roundings, ROUNDING, Rounding => RoundingMode: Nearest Zero Down Up);
field_rom!(atomics, ATOMIC, Atomic => AtomicOperation:
    Add FloatAdd UnsignedMinimum SignedMinimum UnsignedMaximum SignedMaximum And Or Xor Exchange
    Increment Decrement);
field_rom!(factors, FACTORS, Factors => FactorTypes:
    Half Brain TensorFloat Unsigned SignedByUnsigned UnsignedBySigned Signed);

type Offset = Bits<6>;

/// Where [`encoding`] puts each field.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Layout {
    pub opcode: Offset,
    pub guard: Offset,
    pub dest: Offset,
    pub a: Offset,
    pub b_kind: Offset,
    pub b: Offset,
    pub c: Offset,
    pub predicate_dest: Offset,
    pub predicate_a: Offset,
    pub predicate_b: Offset,
    pub shift: Offset,
    pub special: Offset,
    pub compare: Offset,
    pub combine: Offset,
    pub signed: Offset,
    pub rounding: Offset,
    pub flush: Offset,
    pub saturate: Offset,
    pub negate_a: Offset,
    pub negate_c: Offset,
    pub unordered: Offset,
    pub atomic: Offset,
    pub constant: Offset,
    pub weak: Offset,
    pub brain: Offset,
    pub factors: Offset,
    pub shape: Offset,
    pub integral: Offset,
    pub target: Offset,
    pub link: Offset,
    pub reconvergence: Offset,
}

impl Layout {
    pub fn new() -> Self {
        let at = |field: Field| field.offset.to_bits();
        Self {
            opcode: at(encoding::OPCODE),
            guard: at(encoding::GUARD),
            dest: at(encoding::DEST),
            a: at(encoding::A),
            b_kind: at(encoding::B_KIND),
            b: at(encoding::WIDE_B),
            c: at(encoding::C),
            predicate_dest: at(encoding::PREDICATE_DEST),
            predicate_a: at(encoding::PREDICATE_A),
            predicate_b: at(encoding::PREDICATE_B),
            shift: at(encoding::SHIFT),
            special: at(encoding::SPECIAL),
            compare: at(encoding::COMPARE),
            combine: at(encoding::COMBINE),
            signed: at(encoding::SIGNED),
            rounding: at(encoding::ROUNDING),
            flush: at(encoding::FLUSH),
            saturate: at(encoding::SATURATE),
            negate_a: at(encoding::NEGATE_A),
            negate_c: at(encoding::NEGATE_C),
            unordered: at(encoding::UNORDERED),
            atomic: at(encoding::ATOMIC),
            constant: at(encoding::CONSTANT),
            weak: at(encoding::WEAK),
            brain: at(encoding::BRAIN),
            factors: at(encoding::FACTORS),
            shape: at(encoding::SHAPE),
            integral: at(encoding::INTEGRAL),
            target: at(encoding::TARGET),
            link: at(encoding::LINK),
            reconvergence: at(encoding::RECONVERGENCE),
        }
    }
}
