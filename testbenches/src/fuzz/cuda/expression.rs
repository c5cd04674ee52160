//! Random expressions with no side effect. Integers wrap, because their arithmetic is unsigned.

use super::statement::Writer;
use crate::fuzz::{pick, pick_weighted, value};

/// The types that expressions have.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    U32,
    U64,
    F32,
    F64,
    Bool,
}

pub const TYPES: [(u32, Type); 4] = [
    (12, Type::U32),
    (4, Type::U64),
    (5, Type::F32),
    (1, Type::F64),
];

/// The variables that can be assigned: the type of their arithmetic, their own, and their name.
pub const VARIABLES: [(Type, &str, &str); 14] = [
    (Type::U32, "u32", "a"),
    (Type::U32, "u32", "b"),
    (Type::U32, "u32", "c"),
    (Type::U32, "i32", "d"),
    (Type::U32, "u8", "e"),
    (Type::U32, "i8", "f"),
    (Type::U32, "u16", "g"),
    (Type::U32, "i16", "h"),
    (Type::U64, "u64", "p"),
    (Type::U64, "i64", "q"),
    (Type::F32, "f32", "x"),
    (Type::F32, "f32", "y"),
    (Type::F64, "f64", "z"),
    (Type::Bool, "bool", "flag"),
];

/// In a form, `$` and a letter stand for something random:
///
/// | Letter | Is |
/// |---|---|
/// | `i`, `l`, `f`, `d`, `b` | An expression of type `u32`, `u64`, `f32`, `f64` or `bool` |
/// | `e` | An expression of the form's own type |
/// | `k`, `s`, `n` | A word, a shift from 1 to 31, or a number from 1 to 7 |
/// | `o`, `c` | An operator that wraps, or a comparison |
/// | `x` | A loop's index, which is from 0 to 15 |
const INTEGER_FORMS: &[&str] = &[
    "($e $o $e)",
    "($e $o $e)",
    "($e $o $e)",
    "($e $o $k)",
    "($e * $e + $e)",
    "(~$e)",
    "(-$e)",
    "($e << $s)",
    "($e >> $s)",
    "($e / $s)",
    "($e % $s)",
    "quotient($e, $e)",
    "modulo($e, $e)",
    "least($e, $e)",
    "most($e, $e)",
    "($b ? $e : $e)",
];

const U32_FORMS: &[&str] = &[
    "($i << ($i & 31))",
    "($i >> ($i & 31))",
    "(u32)((i32)$i >> ($i & 31))",
    "(u32)((i32)$i / $s)",
    "(u32)((i32)$i % $s)",
    "(u32)quotient<i32>($i, $i)",
    "(u32)modulo<i32>($i, $i)",
    "(u32)least<i32>($i, $i)",
    "($i >> $s & 0x$nf)",
    "(a << $s | b >> $s)",
    "(u32)(i8)$i",
    "(u32)(i16)$i",
    "(u32)(u8)$i",
    "(u32)((i16)$i * (i8)$i)",
    "(u32)$b",
    "(u32)$l",
    "(u32)($l >> 32)",
    "(u32)__popc($i)",
    "(u32)__popcll($l)",
    "(u32)__clz($i)",
    "(u32)__clzll($l)",
    "(u32)__ffs($i)",
    "__brev($i)",
    "__umulhi($i, $i)",
    "(u32)__mulhi($i, $i)",
    "bits($f)",
    "descend($i, $i & 3)",
    "through_heap($i, $i & 31)",
    "(u32)whole($f)",
    "in[$i & 1023]",
    "in[t + $x * $s]",
    "in[$x * $n + $x + $s]",
    "in[1000 - $x * $s - t]",
    "(u32)((const i8*)in)[$i & 4095]",
    "(u32)((const u16*)in)[t * $n + $x]",
    "table[$i & 7]",
    "array[$i & 7]",
    "array[$x & 7]",
    "own[$i & 3]",
    "(u32)mixed.pair[$i & 1]",
];

const U64_FORMS: &[&str] = &[
    "(u64)$i",
    "(u64)(i32)$i",
    "((u64)$i << 32 | $i)",
    "((u64)$i * $i)",
    "(u64)((i64)(i32)$i * (i32)$i)",
    "($l << ($i & 63))",
    "($l >> ($i & 63))",
    "(u64)((i64)$l >> ($i & 63))",
    "(u64)quotient<i64>($l, $l)",
    "(u64)most<i64>($l, $l)",
    "__umul64hi($l, $l)",
    "long_whole($f)",
    "((const u64*)in)[$i & 511]",
    "mixed.wide",
];

/// A product is an intrinsic, which no compiler may fuse with a sum.
const F32_FORMS: &[&str] = &[
    "($f + $f)",
    "($f - $f)",
    "(-$f)",
    "__fmul_rn($f, $f)",
    "__fmaf_rn($f, $f, $f)",
    "__fmaf_rn(-$f, $f, -$f)",
    "__fdiv_rn($f, $f)",
    "__fsqrt_rn($f)",
    "half_sum($f, $f)",
    "half_product($f, $f)",
    "brain_sum($f, $f)",
    "fabsf($f)",
    "floorf($f)",
    "truncf($f)",
    "rintf($f)",
    "least($f, $f)",
    "($b ? $f : $f)",
    "(f32)$i",
    "(f32)(i32)$i",
    "(f32)(i64)$l",
    "__uint_as_float(in[$i & 1023])",
];

const F64_FORMS: &[&str] = &[
    "($d + $d)",
    "($d - $d)",
    "__dmul_rn($d, $d)",
    "__fma_rn($d, $d, $d)",
    "__ddiv_rn($d, $d)",
    "($b ? $d : $d)",
    "(f64)$f",
    "(f64)(f32)$d",
    "(f64)(i32)$i",
    "(f64)$l",
    "(f64)whole($d)",
];

const BOOL_FORMS: &[&str] = &[
    "($i $c $i)",
    "((i32)$i $c (i32)$i)",
    "(($i & $n) $c $n)",
    "(($i & $s) == 0)",
    "(t $c $s)",
    "(t % $s $c $n)",
    "($l $c $l)",
    "((i64)$l $c (i64)$l)",
    "($f $c $f)",
    "(!$b)",
    "($b && $b)",
    "($b || $b)",
    "($b != $b)",
];

impl Writer {
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            return self.leaf(ty);
        }
        let forms = match ty {
            Type::U32 | Type::U64 if self.rng.bool() => INTEGER_FORMS,
            Type::U32 => U32_FORMS,
            Type::U64 => U64_FORMS,
            Type::F32 => F32_FORMS,
            Type::F64 => F64_FORMS,
            Type::Bool => BOOL_FORMS,
        };
        let form = pick(&mut self.rng, forms);
        self.expand(form, ty, depth - 1)
    }

    /// Fills in a form of type `ty`, with expressions that are at most `depth` deep.
    pub fn expand(&mut self, form: &str, ty: Type, depth: u32) -> String {
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            let rng = &mut self.rng;
            text += &match letter {
                "e" => self.expression(ty, depth),
                "i" => self.expression(Type::U32, depth),
                "l" => self.expression(Type::U64, depth),
                "f" => self.expression(Type::F32, depth),
                "d" => self.expression(Type::F64, depth),
                "b" => self.expression(Type::Bool, depth.max(1)),
                "k" => format!("{:#x}u", value(rng)),
                "s" => rng.u8(1..32).to_string(),
                "n" => rng.u8(1..8).to_string(),
                "o" => pick(rng, &["+", "+", "-", "*", "&", "|", "^"]).to_owned(),
                "c" => pick(rng, &["<", "<=", "==", "!=", ">=", ">"]).to_owned(),
                "x" => (rng.choice(&self.indices).cloned()).unwrap_or_else(|| "3".to_owned()),
                _ => unreachable!("`{form}` has an unknown letter"),
            };
            text += rest;
        }
        text
    }

    /// The name of a variable whose arithmetic is of type `ty`.
    pub fn variable(&mut self, ty: Type) -> &'static str {
        let names = VARIABLES.iter().filter(|it| it.0 == ty).map(|it| it.2);
        pick(&mut self.rng, &Vec::from_iter(names))
    }

    pub fn some_type(&mut self) -> Type {
        pick_weighted(&mut self.rng, &self.types)
    }

    fn leaf(&mut self, ty: Type) -> String {
        let (name, number) = (self.variable(ty), value(&mut self.rng));
        match (ty, self.rng.u8(..8)) {
            (Type::U32, 0) => format!("{number:#x}u"),
            (Type::U32, 1) => {
                let form = pick(&mut self.rng, &["t", "n", "blockIdx.x", "(u32)$x", "$su"]);
                self.expand(form, ty, 0)
            }
            (Type::U32, _) => format!("(u32){name}"),
            (Type::U64, 0) => format!("{number:#x}{:08x}ull", value(&mut self.rng)),
            (Type::U64, _) => format!("(u64){name}"),
            (Type::F32, 0) => format!("__uint_as_float({number:#x}u)"),
            (Type::F32, 1) => pick(&mut self.rng, &["0.0f", "1.0f", "0.5f", "3.1f"]).to_owned(),
            (Type::F64, 0) => pick(&mut self.rng, &["0.0", "0.1", "1e300", "3e-310"]).to_owned(),
            _ => name.to_owned(),
        }
    }
}
