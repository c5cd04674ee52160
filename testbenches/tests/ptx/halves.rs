//! f16 and bf16, against `rustc_apfloat`. Each runs on the half-precision unit and as a sequence.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::floats::cases::{BRAIN, DOUBLE, Format, HALF, SINGLE, integers};
use crate::floats::{MODES, TO_INTEGRAL, comparisons, unit_interval};
use crate::harness::{check_cases, expect, kernel, saturate};

const NAN: i128 = 0x7fff;

fn bits<F: Float>(value: F) -> i128 {
    if value.is_nan() {
        NAN
    } else {
        value.to_bits() as i128
    }
}

fn encode(format: Format, value: f64) -> i128 {
    if value.is_nan() {
        NAN
    } else {
        format.encode(value).into()
    }
}

/// Checks `opcode` on scalars, and on pairs.
fn check(
    opcode: &str,
    name: &str,
    cases: Vec<[i128; 4]>,
    sources: usize,
    reference: impl Fn([i128; 4]) -> i128,
) {
    let code = |suffix| {
        format!(
            "{opcode}.{name}{suffix} d, {}",
            ["a", "b", "c"][..sources].join(", ")
        )
    };
    let pair =
        |two: &[[i128; 4]]| std::array::from_fn(|source| two[0][source] | two[1][source] << 16);
    let pairs = cases.chunks_exact(2).map(pair).collect();
    check_cases(
        &code("x2"),
        &vec!["b32"; sources + 1].join(" "),
        pairs,
        |case| reference(case.map(|it| it & 0xffff)) | reference(case.map(|it| it >> 16)) << 16,
    );
    let scalars = cases.into_iter().step_by(4).collect();
    check_cases(
        &code(""),
        &vec!["b16"; sources + 1].join(" "),
        scalars,
        reference,
    );
}

fn arithmetic<F: Float>(name: &str, format: Format) {
    let run = |opcode, sources, reference: &dyn Fn([F; 4]) -> F| {
        check(opcode, name, format.cases(sources), sources, |case| {
            bits(reference(case.map(|it| F::from_bits(it as u128))))
        });
    };
    let fused = |[a, b, c, _]: [F; 4]| a.mul_add(b, c).value;
    run("add.rn", 2, &|[a, b, ..]| (a + b).value);
    run("sub", 2, &|[a, b, ..]| (a - b).value);
    run("mul.rn", 2, &|[a, b, ..]| (a * b).value);
    run("fma.rn", 3, &fused);
    run("fma.rn.relu", 3, &|case| fused(case).maximum(F::ZERO));
    run("min.NaN", 2, &|[a, b, ..]| a.minimum(b));
    run("max", 2, &|[a, b, ..]| {
        if a.is_nan() {
            b
        } else if b.is_nan() {
            a
        } else {
            a.maximum(b)
        }
    });
    check("neg", name, format.cases(1), 1, |[a, ..]| a ^ 0x8000);
    check("abs", name, format.cases(1), 1, |[a, ..]| a & 0x7fff);
}

#[test]
fn f16_arithmetic() {
    arithmetic::<Half>("f16", HALF);
    check("mul.ftz.sat", "f16", HALF.pairs(), 2, |case| {
        let flushed = |it: f64| if it.abs() < 2f64.powi(-14) { 0.0 } else { it };
        let [a, b, ..] = case.map(|it| flushed(HALF.decode(it as u64)));
        encode(
            HALF,
            unit_interval(flushed(HALF.decode(HALF.encode(a * b)))),
        )
    });
}

#[test]
fn bf16_arithmetic() {
    arithmetic::<BFloat>("bf16", BRAIN);
}

#[test]
fn comparing() {
    for (index, (test, passes)) in comparisons().enumerate() {
        let (name, format) = [("f16", HALF), ("bf16", BRAIN)][index % 2];
        let reference = |[a, b, ..]: [i128; 4]| {
            i128::from(passes(format.decode(a as u64), format.decode(b as u64)))
        };
        let cases = || format.pairs().into_iter().step_by(3).collect();
        check_cases(
            &format!("setp.{test}.{name} d, a, b"),
            "pred b16 b16",
            cases(),
            reference,
        );
        let pairs = format!(
            "mov.b32 %r1, {{a, b}}; mov.b32 %r2, {{b, a}}; set.{test}.u32.{name}x2 d, %r1, %r2"
        );
        check_cases(&pairs, "b32 b16 b16", cases(), |[a, b, ..]| {
            0xffff * reference([a, b, 0, 0]) + 0xffff_0000 * reference([b, a, 0, 0])
        });
    }
}

fn conversions<F: Float>(name: &str, format: Format)
where
    Single: FloatConvert<F>,
    Double: FloatConvert<F>,
{
    let single = |a: i128, mode: Round| {
        bits::<F>(
            Single::from_bits(a as u128)
                .convert_r(mode, &mut false)
                .value,
        )
    };
    for (rounding, mode) in MODES {
        check_cases(
            &format!("cvt.{rounding}.{name}.f32 d, a"),
            "b16 b32",
            SINGLE.operands(),
            |[a, ..]| single(a, mode),
        );
        check_cases(
            &format!("cvt.{rounding}.{name}.f64 d, a"),
            "b16 b64",
            DOUBLE.operands(),
            |[a, ..]| {
                bits::<F>(
                    Double::from_bits(a as u128)
                        .convert_r(mode, &mut false)
                        .value,
                )
            },
        );
        check_cases(
            &format!("cvt.{rounding}.{name}.s64 d, a"),
            "b16 s64",
            integers("s64"),
            |[a, ..]| bits(F::from_i128_r(a, mode).value),
        );
    }
    check_cases(
        &format!("cvt.rn.{name}x2.f32 d, a, b"),
        "b32 b32 b32",
        SINGLE.pairs(),
        |[a, b, ..]| {
            single(a, Round::NearestTiesToEven) << 16 | single(b, Round::NearestTiesToEven)
        },
    );

    let numbers = |step| {
        (0..1 << 16)
            .step_by(step)
            .filter(|&a| !format.decode(a).is_nan())
            .map(|a| [a.into(), 0, 0, 0])
            .collect()
    };
    check_cases(
        &format!("cvt.f32.{name} d, a"),
        "b32 b16",
        numbers(1),
        |[a, ..]| SINGLE.encode(format.decode(a as u64)).into(),
    );
    for (rounding, whole) in TO_INTEGRAL {
        let value = |a: i128| whole(format.decode(a as u64));
        check_cases(
            &format!("cvt.{rounding}.s16.{name} d, a"),
            "s16 b16",
            numbers(13),
            |[a, ..]| saturate(value(a) as i128, "s16"),
        );
        check_cases(
            &format!("cvt.{rounding}.{name}.{name} d, a"),
            "b16 b16",
            numbers(13),
            |[a, ..]| encode(format, value(a)),
        );
    }
}

#[test]
fn f16_conversions() {
    conversions::<Half>("f16", HALF);
}

#[test]
fn bf16_conversions() {
    conversions::<BFloat>("bf16", BRAIN);
}

#[test]
fn atomics_leave_their_neighbours_alone() {
    for (name, format) in [("f16", HALF), ("bf16", BRAIN)] {
        let halves = |values: [f64; 4]| values.map(|it| format.encode(it) as u16);
        let [one, two, ..] = halves([1.0, 2.0, 0.0, 0.0]);
        let body = format!(
            "mov.b16 %h0, {one}; mov.b16 %h1, {two}; mov.b32 %r0, {{%h0, %h1}};
            atom.add.noftz.{name} %h0, [%data + 2], %h0; red.global.add.noftz.{name}x2 [%data + 4], %r0;"
        );
        expect(
            kernel(&body),
            40,
            &halves([7.0, 1.0, 2.0, 3.0]),
            &halves([7.0, 41.0, 42.0, 83.0]),
        );
    }
}
