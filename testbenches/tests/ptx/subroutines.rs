//! Calls that are not inlined, and parameters beyond the constant bank.

use heddle_compiler::Options;
use heddle_isa::{Config, Launch};
use heddle_sim::{Argument, Device};

use crate::harness::{build, build_with, builds, kernel, kernel_with, launch, per_thread, storing};

/// `n + (n - 1) + ...`, with a word of each level kept in its frame.
const SUM: &str = ".func (.reg .b32 total) sum(.reg .b32 n) {
    .reg .pred done; .reg .b32 less; .local .b32 kept; st.volatile.local.b32 [kept], n;
    mov.b32 total, 0; setp.eq.u32 done, n, 0; @done ret;
    sub.u32 less, n, 1; call (total), sum, (less); ld.volatile.local.b32 less, [kept]; add.u32 total, total, less;
}";

#[test]
fn threads_recurse_to_different_depths() {
    per_thread(
        40,
        "call (%r0), sum, (%t); add.u32 %r0, %r0, %t;",
        SUM,
        |t| t * (t + 1) / 2 + t,
    );
}

#[test]
fn the_rtl_follows_the_calls_with_either_kind_of_divergence() {
    let kernel = build(
        storing("rem.u32 %r0, %t, 7; call (%r0), sum, (%r0);") + SUM,
        true,
    );
    for divergence in ["divergence=stack", "divergence=its"] {
        let mut device = Device::builder(&Config::default().with([divergence]).unwrap())
            .build()
            .unwrap();
        let sums = device.alloc::<u32>(40).unwrap();
        let stats = device
            .launch(&kernel, Launch::new(1, 40), &[(&sums).into()])
            .unwrap()
            .wait();
        assert!(stats.unwrap().checked);
        assert_eq!(
            device.read(&sums).unwrap(),
            Vec::from_iter((0..40).map(|t| t % 7 * (t % 7 + 1) / 2))
        );
    }
}

#[test]
fn a_stack_that_overflows_is_a_fault_and_can_be_made_larger() {
    let ptx = storing("call (%r0), sum, (500);") + SUM;
    let error = launch(&build(&ptx, true), Launch::new(1, 1), &[0], &[]).unwrap_err();
    assert!(error.to_string().contains("--stack-bytes"), "{error}");
    let kernel = build_with(&ptx, &Options::default().stack_bytes(16 << 10));
    assert_eq!(
        launch(&kernel, Launch::new(1, 1), &[0], &[]).unwrap(),
        [125_250]
    );
}

#[test]
fn a_large_function_with_many_calls_has_one_copy() {
    let steps = "mad.lo.u32 y, y, y, 1;".repeat(500);
    let function = format!(".func (.reg .b32 y) stir(.reg .b32 x) {{ mov.b32 y, x; {steps} }}");
    let body = format!(
        "mov.b32 %r0, %t; {}",
        "call (%r0), stir, (%r0); xor.b32 %r0, %r0, %t;".repeat(40)
    );
    assert!(build(storing(&body) + &function, true).words().len() < 2000);
    let stir = |x: u32| (0..500).fold(x, |y, _| y.wrapping_mul(y).wrapping_add(1));
    per_thread(33, &body, &function, |t| {
        (0..40).fold(t, |x, _| stir(x) ^ t)
    });
}

#[test]
fn a_function_may_call_itself_through_a_pointer() {
    let function = ".func (.reg .b32 y) twice(.reg .b64 next, .reg .b32 n) {
        .reg .pred done; mov.b32 y, 1; setp.eq.u32 done, n, 0; @done ret; sub.u32 n, n, 1;
        shape: .callprototype (.reg .b32 _) _ (.reg .b64 _, .reg .b32 _); call (y), next, (next, n), shape; add.u32 y, y, y;
    }";
    per_thread(
        20,
        "mov.u64 %d0, twice; call (%r0), twice, (%d0, %t);",
        function,
        |t| 1 << t,
    );
}

#[test]
fn parameters_fill_32764_bytes() {
    let words = Vec::from_iter((0..32756 / 4).map(|index: u32| index * index));
    let bytes = Argument::bytes(Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())));
    let body = "ld.param.u32 %r0, [table + 32752]; ld.param.u32 %r1, [table + 8]; add.u32 %r0, %r0, %r1;
        mov.u64 %d0, table; mad.wide.u32 %d0, %t, 1000, %d0; ld.param.u32 %r1, [%d0]; add.u32 %r0, %r0, %r1;
        mad.wide.u32 %data, %t, 4, %data; st.u32 [%data], %r0;";
    for kernel in builds(kernel_with(", .param .align 4 .b8 table[32756]", body)) {
        let found = launch(
            &kernel,
            Launch::new(1, 32),
            &[0u32; 32],
            std::slice::from_ref(&bytes),
        );
        assert_eq!(
            found.unwrap(),
            Vec::from_iter((0..32).map(|t| words[8188] + words[2] + words[250 * t]))
        );
    }
}

#[test]
fn recursion_through_a_barrier_is_refused() {
    let ptx = kernel("call f;") + ".func f() { bar.sync 0; call f; }";
    let error = heddle_compiler::compile("k.ptx", ptx, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("is recursive"), "{error}");
}
