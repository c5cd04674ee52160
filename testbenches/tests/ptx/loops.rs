//! What the passes make of loops. `random_loops` shows that the results are right.

use heddle_compiler::{Options, compile};
use heddle_isa::{Kernel, Opcode};
use heddle_testbenches::kernels::Example;

use crate::harness::{HEADER, build, kernel, per_thread, storing};
use crate::optimization::{between, outline};

/// The mnemonics of the first loop, in alphabetical order.
fn turn(kernel: &Kernel) -> String {
    let code: Vec<_> = (0..).map_while(|pc| kernel.instruction(pc)).collect();
    let mut branches = (0..)
        .zip(&code)
        .filter(|(_, it)| it.opcode == Opcode::Branch);
    let (end, back) = branches
        .find(|(pc, it)| it.target <= *pc)
        .expect("there is a loop");
    let body = &code[back.target as usize..=end as usize];
    let mut mnemonics: Vec<&str> = body.iter().map(|it| it.opcode.mnemonic()).collect();
    mnemonics.sort_unstable();
    mnemonics.join(" ")
}

/// A loop in which `%r1` and `%r2` are not known, and `%r0` and `%r3` start from 0.
fn turn_of(body: &str) -> String {
    let start = "ld.u32 %r1, [%data]; ld.u32 %r2, [%data + 4]; mov.u32 %r0, 0; mov.u32 %r3, 0;";
    turn(&build(storing(&format!("{start} {body}")), true))
}

#[test]
fn a_turn_takes_the_fewest_instructions() {
    let load = "ld.u32 %r5, [%r4]; xor.b32 %r0, %r0, %r5;";
    let cases = [
        // The index becomes a pointer, and the test a carry.
        (
            format!("A: mad.lo.u32 %r4, %r3, 12, %r1; {load} add.u32 %r3, %r3, 1; setp.lt.s32 %p0, %r3, %r2; @%p0 bra A;"),
            "add addc bra ld.b32 xor",
        ),
        // The index is needed anyway, so nothing would be gained.
        (
            "A: xor.b32 %r0, %r0, %r3; add.u32 %r3, %r3, 1; setp.lt.s32 %p0, %r3, %r2; @%p0 bra A;".to_owned(),
            "add bra setp xor",
        ),
        // Only the last value of `%r3` is used.
        (
            "and.b32 %r1, %r1, 60; A: mad.lo.u32 %r0, %r0, %r0, %r2; add.u32 %r3, %r3, 8; sub.u32 %r1, %r1, 4;
             setp.ne.u32 %p0, %r1, 0; @%p0 bra A; xor.b32 %r0, %r0, %r3;".to_owned(),
            "addc bra mad",
        ),
        // This counter may step over its limit.
        (
            "A: mad.lo.u32 %r0, %r0, %r0, %r2; sub.u32 %r1, %r1, 4; setp.ne.u32 %p0, %r1, 0; @%p0 bra A;".to_owned(),
            "add bra mad setp",
        ),
        // The constant needs a register, which is filled once.
        (
            "A: fma.rn.f32 %r0, %r0, 0f3DCCCCCD, %r1; setp.lt.f32 %p0, %r0, %r2; @%p0 bra A;".to_owned(),
            "bra ffma fsetp",
        ),
        // The next value of `%r1` waits for the last use of the present one, and needs no copy.
        (
            "A: mul.lo.u32 %r4, %r1, %r1; xor.b32 %r0, %r0, %r1; mov.u32 %r1, %r4; setp.ne.u32 %p0, %r0, %r2; @%p0 bra A;".to_owned(),
            "bra mul setp xor",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(turn_of(&body), expected, "{body}");
    }
}

#[test]
fn a_division_finds_its_reciprocal_once() {
    let body = "mad.lo.u32 %r1, %t, 7, 3; mov.u32 %r0, 0; mov.u32 %r2, 4000000000;
        A: rem.u32 %r3, %r2, %r1; add.u32 %r0, %r0, %r3; div.u32 %r2, %r2, %r1; setp.ne.u32 %p0, %r2, 0; @%p0 bra A;";
    per_thread(32, body, "", |t| {
        let base = 7 * t + 3;
        let rests = std::iter::successors(Some(4_000_000_000), |rest| Some(rest / base));
        rests
            .take_while(|&rest| rest != 0)
            .map(|rest| rest % base)
            .sum()
    });
    assert!(turn(&build(storing(body), false)).contains("rcp"));
    assert!(!turn(&build(storing(body), true)).contains("rcp"));
}

#[test]
fn sgemm_steps_its_pointers_and_counts_once() {
    let kernel = Example::find("sgemm").unwrap().compile(&Options::default());
    let expected = format!(
        "{}addc bra{}{}",
        "add ".repeat(3),
        " ffma".repeat(2),
        " ld.b32".repeat(4)
    );
    assert_eq!(turn(&kernel.unwrap()), expected);
}

fn counted(pragma: &str, turns: u32) -> String {
    format!(
        "mov.u32 %r0, %r1; mov.u32 %r3, 0; A: {pragma} ld.u32 %r4, [%r2]; xor.b32 %r0, %r0, %r4;
         add.u32 %r2, %r2, 4; add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, {turns}; @%p0 bra A;"
    )
}

#[test]
fn only_a_short_loop_is_unrolled_and_only_if_that_is_allowed() {
    assert_eq!(
        between(&counted("", 3), true),
        "ld.b32 ld.b32 ld.b32 xor xor xor"
    );
    let pragma = r#".pragma "nounroll";"#;
    for (body, optimize) in [
        (counted("", 3), false),
        (counted("", 100), true),
        (counted(pragma, 3), true),
    ] {
        assert!(between(&body, optimize).ends_with("@bra"), "{body}");
    }
    let allowed = storing(&counted("", 3));
    for forbidden in [
        allowed.replace(HEADER, &format!("{HEADER}{pragma}")),
        allowed.replacen('{', &format!("{pragma} {{"), 1),
    ] {
        assert!(
            outline(&build(&forbidden, true)).contains("@bra"),
            "{forbidden}"
        );
    }
    assert!(!outline(&build(&allowed, true)).contains("@bra"));
}

#[test]
fn unrolled_turns_keep_their_lines() {
    let body = "mov.u32 %r3, 0; A:\nst.u32 [%data], %r3;\nadd.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 3; @%p0 bra A;";
    let kernel = build(kernel(body), true);
    let is_store = |&pc: &u32| {
        kernel
            .instruction(pc)
            .is_some_and(|it| it.opcode == Opcode::Store32)
    };
    let lines: Vec<_> = (0..20)
        .filter(is_store)
        .map(|pc| kernel.location(pc).unwrap())
        .collect();
    assert_eq!(lines, ["k.ptx:6"; 3]);
}

#[test]
fn hoisting_costs_no_warp_and_no_spill() {
    // Sixty constants, none of which fits an instruction's field.
    let step = |n: u32| format!("mad.lo.u32 %r0, %r0, {}, %r1;", 0x0100_0001 + 2 * n);
    let body = format!(
        "mov.u32 %r0, %t; mov.u32 %r1, %t; A: {} shr.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra A;",
        (0..60).map(step).collect::<String>()
    );
    per_thread(32, &body, "", |t| {
        let turn = |x, addend| {
            (0..60).fold(x, |x: u32, n| {
                x.wrapping_mul(0x0100_0001 + 2 * n).wrapping_add(addend)
            })
        };
        std::iter::successors(Some(t), |&rest| (rest > 1).then_some(rest / 2)).fold(t, turn)
    });
    for (limit, allowed) in [(127, 24..=32), (16, 8..=16)] {
        let kernel = compile(
            "k.ptx",
            storing(&body),
            &Options::default().max_registers(limit),
        )
        .unwrap();
        assert!(allowed.contains(&kernel.registers()), "{kernel}");
        assert_eq!(kernel.local_bytes(), 0);
    }
}
