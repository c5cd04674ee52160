//! `mma` and its kin, in the layouts that the PTX manual gives. Each runs on a tensor core and as a sequence.

use fastrand::Rng;
use heddle_isa::Factors;
use heddle_testbenches::numerics::matrices::{multiply_add, random_fragments};

use crate::floats::cases::{BRAIN, DOUBLE, HALF, SINGLE};
use crate::harness::{expect, kernel, per_thread};

/// The registers that each thread loads from its own row of the buffer, and stores back.
const WORDS: usize = 16;

fn check(code: &str, before: &[Vec<u32>], after: &[Vec<u32>]) {
    let each = |line: fn(usize) -> String| String::from_iter((0..WORDS).map(line));
    let body = format!(
        "mad.wide.u32 %data, %t, {}, %data; {}\n{code};\n{}",
        4 * WORDS,
        each(|n| format!("ld.global.b32 %r{n}, [%data + {}];", 4 * n)),
        each(|n| format!("st.global.b32 [%data + {}], %r{n};", 4 * n)),
    );
    let rows = |threads: &[Vec<u32>]| {
        Vec::from_iter(
            threads
                .iter()
                .flat_map(|it| it.iter().copied().chain([0; WORDS]).take(WORDS)),
        )
    };
    expect(
        kernel(&body),
        before.len() as u32,
        &rows(before),
        &rows(after),
    );
}

fn width(ty: &str) -> usize {
    ty.trim_start_matches(char::is_alphabetic).parse().unwrap()
}

fn pack(ty: &str, values: impl Iterator<Item = i32>) -> Vec<u32> {
    let encode = |value: i32| match ty {
        "f16" => HALF.encode(value.into()),
        "bf16" => BRAIN.encode(value.into()),
        "f32" | "tf32" => SINGLE.encode(value.into()),
        "f64" => DOUBLE.encode(value.into()),
        _ => value as u64,
    };
    let bits = Vec::from_iter(
        values
            .map(encode)
            .flat_map(|it| (0..width(ty)).map(move |bit| (it >> bit & 1) as u32)),
    );
    bits.chunks(32)
        .map(|word| word.iter().rev().fold(0, |sum, bit| sum << 1 | bit))
        .collect()
}

/// With small integers, no sum is rounded.
fn check_shape([m, n, k]: [usize; 3], types @ [sums, of_a, of_b]: [&str; 3]) {
    let mut rng = Rng::with_seed(1);
    let [c, a, b] = types.map(|ty| {
        let least = if ty.starts_with('u') { 0 } else { -7 };
        Vec::from_iter((0..16).map(|_| Vec::from_iter((0..k.max(n)).map(|_| rng.i32(least..8)))))
    });
    let packed = (32 / width(of_a)).max(1);
    let fragments = |thread: usize, c: &dyn Fn(usize, usize) -> i32| {
        let (group, member) = (thread / 4, thread % 4);
        let depth = |index: usize, step: usize| packed * (member + 4 * step) + index % packed;
        [
            pack(
                sums,
                (0..m * n / 32).map(|i| c(group + i / 2 * 8, 2 * member + i % 2)),
            ),
            pack(
                of_a,
                (0..m * k / 32)
                    .map(|i| a[group + i / packed % (m / 8) * 8][depth(i, i / packed / (m / 8))]),
            ),
            pack(
                of_b,
                (0..n * k / 32).map(|i| b[group][depth(i, i / packed)]),
            ),
        ]
    };
    let sum = |row: usize, column: usize| {
        c[row][column] + (0..k).map(|it| a[row][it] * b[column][it]).sum::<i32>()
    };
    let warp = |c: &dyn Fn(usize, usize) -> i32| {
        Vec::from_iter((0..32).map(|thread| fragments(thread, c).concat()))
    };

    let mut registers = 0..;
    let [d, x, y] = fragments(0, &sum).map(|it| {
        Vec::from_iter(registers.by_ref().take(it.len()).map(|n| format!("%r{n}"))).join(", ")
    });
    let name = format!("mma.sync.aligned.m{m}n{n}k{k}.row.col.{sums}.{of_a}.{of_b}.{sums}");
    let code = match sums {
        "f64" => format!(
            "mov.b64 %d0, {{%r0, %r1}}; mov.b64 %d1, {{%r2, %r3}}; mov.b64 %d2, {{{x}}}; mov.b64 %d3, {{{y}}};
            {name} {{%d0, %d1}}, {{%d2}}, {{%d3}}, {{%d0, %d1}}; mov.b64 {{%r0, %r1}}, %d0; mov.b64 {{%r2, %r3}}, %d1"
        ),
        _ => format!("{name} {{{d}}}, {{{x}}}, {{{y}}}, {{{d}}}"),
    };
    check(&code, &warp(&|row, column| c[row][column]), &warp(&sum));
}

#[test]
fn every_shape_has_its_layout() {
    for k in [8, 16] {
        for types in [["f32", "f16", "f16"], ["f16"; 3], ["f32", "bf16", "bf16"]] {
            check_shape([16, 8, k], types);
        }
        check_shape([16, 8, k / 2], ["f32", "tf32", "tf32"]);
    }
    for [m, k] in [[8, 16], [16, 16], [16, 32]] {
        check_shape([m, 8, k], ["s32", "s8", "u8"]);
        check_shape([m, 8, 2 * k], ["s32", "u4", "s4"]);
    }
    check_shape([8, 8, 4], ["f64"; 3]);
}

#[test]
fn the_sequences_round_as_the_tensor_core_does() {
    let mut rng = Rng::with_seed(1);
    for (factors, name) in [
        (Factors::Half, "m16n8k8.row.col.f32.f16.f16.f32"),
        (Factors::Brain, "m16n8k8.row.col.f32.bf16.bf16.f32"),
        (Factors::TensorFloat, "m16n8k4.row.col.f32.tf32.tf32.f32"),
    ] {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for warp in (0..16).map(|_| random_fragments(&mut rng, factors)) {
            before.extend(warp.map(Vec::from));
            after.extend(
                warp.iter()
                    .zip(multiply_add(factors, &warp))
                    .map(|(own, sums)| [&sums, &own[4..]].concat()),
            );
        }
        let sums = "{%r0, %r1, %r2, %r3}";
        check(
            &format!("mma.sync.aligned.{name} {sums}, {{%r4, %r5}}, {{%r6}}, {sums}"),
            &before,
            &after,
        );
    }
}

/// Each half of the tile holds its own index. Thread `t` gives the address of row `31 - t`.
const TILE: &str = ".shared .align 16 .b16 tile[256]; mov.u32 %r1, tile; xor.b32 %r2, %t, 31; mad.lo.u32 %r2, %r2, 16, %r1;
    mad.lo.u32 %r1, %t, 16, %r1; mad.lo.u32 %r3, %t, 0x80008, 0x10000; add.u32 %r4, %r3, 0x20002; add.u32 %r5, %r4, 0x20002;
    add.u32 %r6, %r5, 0x20002; st.shared.v4.b32 [%r1], {%r3, %r4, %r5, %r6}; bar.sync 0;";

#[test]
fn matrices_are_loaded_stored_and_turned() {
    let element = |matrix: u32, row: u32, column: u32| 8 * (31 - 8 * matrix - row) + column;
    let straight = |matrix, t: u32| {
        element(matrix, t / 4, t % 4 * 2) | element(matrix, t / 4, t % 4 * 2 + 1) << 16
    };
    let turned = |matrix, t: u32| {
        element(matrix, t % 4 * 2, t / 4) | element(matrix, t % 4 * 2 + 1, t / 4) << 16
    };
    let load = |rest| format!("{TILE} ldmatrix.sync.aligned.m8n8.{rest}, [%r2];");
    per_thread(32, &load("x4.shared.b16 {%r7, %r8, %r0, %r9}"), "", |t| {
        straight(2, t)
    });
    per_thread(32, &load("x2.trans.shared.b16 {%r7, %r0}"), "", |t| {
        turned(1, t)
    });
    let moved = load("x1.shared.b16 {%r7}") + "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r7;";
    per_thread(32, &moved, "", |t| turned(0, t));
    let stored = load("x1.shared.b16 {%r7}")
        + "bar.sync 0; stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r2], {%r7}; bar.sync 0;
        ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r2];";
    per_thread(32, &stored, "", |t| turned(0, t));
}
