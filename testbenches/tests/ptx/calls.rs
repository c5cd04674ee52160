//! Calls, which are inlined.

use heddle_compiler::cuda::Source;
use heddle_compiler::{Options, compile};
use heddle_isa::Launch;
use heddle_sim::Error;
use heddle_testbenches::tested_clangs;

use crate::errors::refused;
use crate::harness::{build, expect, kernel, launch};

/// functions.cu, from clang 14.
pub const COMPILED: &str = include_str!("functions.clang.ptx");

/// `body` leaves each of 40 threads' results in `%r0`. The `functions` are defined after it.
#[track_caller]
fn each_thread(body: &str, functions: &str, reference: impl Fn(i32) -> i32) {
    let ptx = kernel(&format!(
        "{body}\nmad.wide.u32 %d0, %t, 4, %data; st.u32 [%d0], %r0;"
    ));
    let results: Vec<i32> = (0..40).map(reference).collect();
    expect(ptx + functions, 40, &[-1; 40], &results);
}

#[test]
fn as_the_cuda_compilers_write_them() {
    #[derive(Clone, Copy)]
    struct Item {
        kind: u8,
        level: u8,
        depth: i16,
        count: i32,
        weight: f64,
    }
    let initial = |t: i32| Item {
        kind: (7 * t) as u8,
        level: (255 - t) as u8,
        depth: (900 * t - 20_000) as i16,
        count: 2 * t - 31,
        weight: f64::from(t) / 7.0,
    };
    let last = |t: i32| {
        let mut item = initial(t);
        for step in (0..t % 4).map(|turn| turn - t).filter(|_| t % 5 != 0) {
            item.kind = item.kind.wrapping_add(step as u8);
            item.depth = (item.depth - i16::from(item.level)) / 2;
            item.weight = (item.weight + f64::from(step)) / f64::from(item.count);
        }
        if item.weight < 0.5 {
            item.count += (2..t).find(|factor| t % factor == 0).unwrap_or(t);
        }
        item
    };
    let words = |item: Item| {
        let head = u32::from(item.kind) | u32::from(item.level) << 8 | (item.depth as u32) << 16;
        [
            u64::from(head) | (item.count as u64) << 32,
            item.weight.to_bits(),
        ]
    };
    let before: Vec<u64> = (0..50).map(initial).flat_map(words).collect();
    let after: Vec<u64> = (0..50).map(last).flat_map(words).collect();
    let source = Source::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/ptx/functions.cu"
    ));
    let fresh = source
        .installation(tested_clangs()[0].clone())
        .ptx(&Options::default());
    for ptx in [COMPILED, &fresh.unwrap()] {
        expect(ptx, 50, &before, &after);
    }
}

#[test]
fn registers_are_passed_by_value() {
    let functions = ".func (.reg .u32 q, .reg .u32 r) divide(.reg .u32 n, .reg .u32 d) {
        div.u32 q, n, d; rem.u32 r, n, d; mov.u32 n, 0; }";
    // The results overwrite an argument, and the function overwrites a parameter.
    let body = "mov.u32 %r1, 7; call (%r1, %r2), divide, (%t, %r1); call (_, %r3), divide, (%t, 2);
        mad.lo.u32 %r0, %r1, 10, %r2; mad.lo.u32 %r0, %r0, 10, %r3; mad.lo.u32 %r0, %r0, 100, %t;";
    each_thread(body, functions, |t| {
        t / 7 * 10_000 + t % 7 * 1000 + t % 2 * 100 + t
    });
}

#[test]
fn vectors_and_predicates() {
    let functions =
        ".func (.reg .v2 .s64 out, .reg .pred kept) order(.reg .v2 .s64 in, .reg .pred swaps) {
        mov.v2.s64 out, in; @swaps mov.v2.s64 out, {in.y, in.x}; not.pred kept, swaps; }";
    let body = ".reg .v2 .s64 v; cvt.u64.u32 %d1, %t; setp.gt.u32 %p0, %t, 9;
        call (v, %p1), order, ({%d1, -1}, %p0);
        sub.s64 %d1, v.x, v.y; cvt.u32.u64 %r0, %d1; @%p1 add.u32 %r0, %r0, 100;";
    each_thread(body, functions, |t| if t > 9 { -1 - t } else { t + 101 });
}

#[test]
fn registers_and_param_variables_mix() {
    let functions = "
        .func (.param .s16 out) decrement(.param .s16 in) {
            .reg .s16 x; ld.param.s16 x, [in]; sub.s16 x, x, 1; st.param.s16 [out], x; }
        .func (.reg .v2 .b16 out) swap(.reg .v2 .b16 in) { mov.v2.b16 out, {in.y, in.x}; }";
    let body = ".param .v2 .b16 p<2>; cvt.u16.u32 %h0, %t; call (%h0), decrement, (%h0);
        st.param.v2.b16 [p0], {%h0, 5}; call (p1), swap, (p0); ld.param.b32 %r0, [p1];";
    each_thread(body, functions, |t| (t - 1) << 16 | 5);
}

#[test]
fn a_struct_is_bytes_whatever_the_widths_that_reach_it() {
    let functions = ".func (.param .align 8 .b8 out[11]) f(.param .align 8 .b8 in[11]) {
        .reg .b64 x; .reg .b32 y; ld.param.b64 x, [in]; st.param.b64 [out], x;
        ld.param.s8 y, [in + 10]; st.param.b16 [out + 8], y; st.param.b8 [in + 3], 0; }";
    let body = ".param .align 8 .b8 s[11], r[11]; setp.lt.u32 %p0, %t, 20; neg.s32 %r1, %t;
        st.param.b32 [s], 0x11223344; @%p0 st.param.b8 [s + 1], %r1; st.param.b8 [s + 10], %r1;
        call (r), f, (s);
        ld.param.b32 %r0, [r]; ld.param.s16 %r1, [r + 8]; ld.param.u8 %r2, [s + 3];
        add.s32 %r0, %r0, %r1; add.s32 %r0, %r0, %r2;";
    each_thread(body, functions, |t| {
        i32::from_le_bytes([0x44, if t < 20 { -t as u8 } else { 0x33 }, 0x22, 0x11]) - t + 0x11
    });
}

#[test]
fn guards_early_returns_and_exits() {
    // Each copy of `root` has its own label, and the kernel has a third of that name.
    let functions = "
        .func (.reg .u32 r) root(.reg .u32 n);
        .func (.reg .u32 r) twice(.reg .u32 n) {
            .reg .pred %p0; setp.eq.u32 %p0, n, 17; @%p0 exit;
            call (r), root, (n); setp.lt.u32 %p0, r, 3; @%p0 ret; call.uni (r), root, (r); ret; }
        .func (.reg .u32 r) root(.reg .u32 n) {
            .reg .pred p; .reg .u32 s; mov.u32 r, 0;
            TOP: mad.lo.u32 s, r, r, r; add.u32 s, s, r; setp.ge.u32 p, s, n; @p ret; add.u32 r, r, 1; bra TOP; }
        .func (.reg .u32 r) root(.reg .u32 n);
        .func nothing { }";
    let body =
        "TOP: call nothing; mov.u32 %r0, 99; setp.lt.u32 %p0, %t, 2; @!%p0 call (%r0), twice, (%t);
        @%p0 add.u32 %r0, %r0, %t;";
    each_thread(body, functions, |t| match t {
        17 => -1,
        ..2 => 99 + t,
        2..9 => t.isqrt(),
        _ => t.isqrt().isqrt(),
    });
}

#[test]
fn a_call_costs_no_instruction() {
    let functions = ".func (.param .b32 out) f(.param .b32 in) {
        .reg .b32 x; ld.param.b32 x, [in]; mul.lo.u32 x, x, x; st.param.b32 [out], x; ret; }";
    let called =
        "{ .param .b32 a, b; st.param.b32 [a], %t; call (b), f, (a); ld.param.b32 %r0, [b]; }";
    let [called, direct] = [called, "mul.lo.u32 %r0, %t, %t;"].map(|body| {
        build(
            kernel(&format!("{body} st.u32 [%data], %r0;")) + functions,
            true,
        )
    });
    assert_eq!(called.words(), direct.words());
}

#[test]
fn a_fault_names_the_line_in_the_function_or_after_it() {
    let ptx = kernel(".loc 1 10 0\ncall f, (%t);\ntrap;")
        + ".func f(.reg .u32 t) { .reg .pred p; .loc 1 20 0\nsetp.eq.u32 p, t, 1; @p trap; }\n.file 1 \"k.cu\"";
    for (threads, line) in [(2, "k.cu:20"), (1, "k.cu:10")] {
        let error: Error =
            launch(&build(&ptx, true), Launch::new(1, threads), &[0u32], &[]).unwrap_err();
        assert!(error.to_string().contains(line), "{error}");
    }
}

const TARGETS: &str = "
    .func (.reg .u32 y) twice(.reg .u32 x) { add.u32 y, x, x; }
    .func (.reg .u32 y) square(.reg .u32 x) { mul.lo.u32 y, x, x; }
    .func (.reg .u32 y) negate(.reg .u32 x) { neg.s32 y, x; }
    .func (.reg .u32 y) never_pointed_to(.reg .u32 x) { call (y), never_pointed_to, (x); }
    .func other_shape() { call other_shape; }
    .global .u64 choices[3] = {twice, square, other_shape};";

#[test]
fn each_thread_calls_where_its_pointer_leads() {
    let body = "{ .reg .pred last, calls;
        and.b32 %r1, %t, 1; mov.u64 %d0, choices; mad.wide.u32 %d0, %r1, 8, %d0; ld.global.u64 %d0, [%d0];
        setp.ge.u32 last, %t, 30; @last mov.u64 %d0, negate;
        setp.ne.u32 calls, %t, 7; mov.u32 %r0, 1000;
        shape: .callprototype (.reg .u32 _) _ (.reg .u32 _);
        @calls call (%r0), %d0, (%t), shape; }";
    each_thread(body, TARGETS, |t| match t {
        7 => 1000,
        30.. => -t,
        _ if t % 2 == 0 => 2 * t,
        _ => t * t,
    });
}

#[test]
fn a_pointer_to_no_function_traps() {
    let ptx = kernel("mov.u64 %d0, 0; call (%r0), %d0, (%t), choices;") + TARGETS;
    let error = launch(&build(&ptx, true), Launch::new(1, 1), &[0u32], &[]).unwrap_err();
    assert!(error.to_string().contains("trap"), "{error}");
}

const FUNCTIONS: &str = "
    .extern .func missing();
    .func one(.reg .u32 n) { }
    .func pair(.param .b8 s[8]) { }
    .func twin() { } .func twin() { }
    .func again() { call again; }
    .func single() { .reg .f32 x; add.f32 x, x, x; }";

#[test]
fn only_what_the_kernel_reaches_is_judged() {
    each_thread("call one, (1); mov.u32 %r0, %t;", FUNCTIONS, |t| t);
}

#[test]
fn wrong_calls() {
    let table = "
        call ‸missing; => `missing` is not defined in this file, and Heddle links no libraries
        call ‸unknown; => `unknown` is not declared
        call ‸twin; => `twin` is defined twice
        call ‸k, (%data); => `k` is a kernel, and cannot be called
        shape: .callprototype _ (); call ‸%d0, (), shape; => this call through a function pointer fits no function whose address the file takes
        call ‸data; => `data` is not a function
        call ‸5; => expected the name of a function
        ‸call (%r0); => `call` needs the name of a function
        call‸.far one, (1); => `call.far` is not supported with `.far`
        call one, ‸1; => expected the arguments in one pair of parentheses
        call ‸one; => `one` has 1 parameter, not 0
        call (%r0), ‸one, (1); => `one` has 0 results, not 1
        call one, (‸%d0); => `call` needs a 32-bit register here, and this is a 64-bit register
        call one, (‸data); => parameter `data` can only be read, with `ld.param`
        call pair, (‸%d0); => `s` is an array, and needs a call's `.param` variable here
        .param .b32 x; call pair, (‸x); => `s` has 8 bytes, and this has 4";
    for line in table.trim().lines() {
        let (body, message) = line.trim().split_once(" => ").unwrap();
        refused(&(kernel(body) + FUNCTIONS), message);
    }
    let table = "
        .func f() { mov.u32 ‸%r0, 1; } => `%r0` is not declared
        .func f() { bra ‸BACK; } => there is no label `BACK`
        .func f() { call g, (1); } .func g(.shared .u32 ‸x) { } => `x` must be one `.param` variable or one register";
    for line in table.trim().lines() {
        let (functions, message) = line.trim().split_once(" => ").unwrap();
        refused(&(kernel("BACK: call f;") + functions), message);
    }
}

#[test]
fn limits() {
    // Each function calls the next in `body`, where `NEXT` stands for it.
    let chain = |length: usize, body: &str| {
        let function = |n: usize| {
            format!(
                ".func f{n}() {{ {} }}\n",
                body.replace("NEXT", &format!("f{}", n + 1))
            )
        };
        let functions: String = (0..length).map(function).collect();
        let ptx = format!("{}{functions}.func f{length}() {{ }}", kernel("call f0;"));
        compile("k.ptx", ptx, &Options::default()).map_err(|error| error.to_string())
    };
    chain(255, "call NEXT;").unwrap();
    let nested = format!("{}call NEXT;{}", "{".repeat(60), "}".repeat(60));
    for (length, body, limit) in [
        (
            256,
            "call NEXT;",
            "nests calls and scopes deeper than the limit of 256 levels",
        ),
        (
            100,
            &nested,
            "nests calls and scopes deeper than the limit of 256 levels",
        ),
        (
            100,
            "bar.sync 0; call NEXT; call NEXT;",
            "takes the inlined functions past the limit of 16 MiB of PTX",
        ),
    ] {
        let error = chain(length, body).unwrap_err();
        assert!(error.contains(limit), "{error}");
    }
}
