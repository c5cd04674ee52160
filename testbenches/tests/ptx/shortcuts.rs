//! The passes that fit code to the core's shortcuts: that they act, and that results stay right.

use crate::harness::{build, expect, kernel, per_thread, storing};
use crate::optimization::{between, outline};

/// Thread `t` stores four words from byte `stride * t + offset` on, and adds them up again.
fn four_words(stride: u32, offset: u32) -> String {
    let each = |line: &dyn Fn(u32) -> String| String::from_iter((0..4).map(line));
    format!(
        ".shared .align 16 .b32 s[256]; mov.u32 %r3, s; mad.lo.u32 %r3, %t, {stride}, %r3; {} {} bar.sync 0; {}
         mad.lo.u32 %r0, %r21, 10, %r20; mad.lo.u32 %r0, %r22, 100, %r0; mad.lo.u32 %r0, %r23, 1000, %r0;",
        each(&|word| format!("add.u32 %r1{word}, %t, {word};")),
        each(&|word| format!("st.shared.u32 [%r3 + {}], %r1{};", offset + 12 - 4 * word, 3 - word)),
        each(&|word| format!("ld.shared.u32 %r2{word}, [%r3 + {}];", offset + 4 * word)),
    )
}

#[test]
fn neighbouring_words_of_shared_memory_are_joined_as_far_as_they_are_aligned() {
    for (stride, offset, loads) in [
        (16, 0, "ld.b128"),
        (24, 0, "ld.b64 ld.b64"),
        (16, 4, "ld.b32 ld.b64 ld.b32"),
        (20, 0, "ld.b32 ld.b32 ld.b32 ld.b32"),
    ] {
        let body = four_words(stride, offset);
        per_thread(32, &body, "", |t| 1111 * t + 3210);
        let code = outline(&build(storing(&body), true)).replace("st.b32 exit", "");
        let only =
            |kind| Vec::from_iter(code.split(' ').filter(|it| it.starts_with(kind))).join(" ");
        assert_eq!(
            [only("ld"), only("st")],
            [loads.into(), loads.replace("ld", "st")]
        );
    }
}

#[test]
fn addresses_are_computed_before_threads_exit() {
    let ptx = kernel(
        "setp.ge.u32 %p0, %t, 3; @%p0 ret; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mad.lo.u32 %r0, %r0, %r1, %t;
         mad.wide.u32 %d0, %r0, 8, %data; ld.u32 %r2, [%d0]; add.u32 %r2, %r2, %t; st.u32 [%d0 + 4], %r2;",
    );
    expect(
        &ptx,
        4,
        &[5, 0, 6, 0, 7, 0, 8, 0],
        &[5, 5, 6, 7, 7, 9, 8, 0],
    );
    let code = outline(&build(&ptx, true));
    assert!(code.ends_with("@exit ld.b32 add st.b32 exit"), "{code}");
}

#[test]
fn a_test_that_cannot_pass_is_left_out() {
    let root =
        |constant| format!("fma.rn.f32 %r3, %r1, %r1, {constant}; rsqrt.approx.f32 %r0, %r3;");
    for (constant, is_tested) in [
        ("0f3F800000", false),
        ("0f00000001", true),
        ("0fBF800000", true),
    ] {
        assert_eq!(
            between(&root(constant), true).contains("fsetp"),
            is_tested,
            "{constant}"
        );
    }
    let length = |divisor| {
        between(
            &format!("{divisor} %r3, %r2, 1; div.u32 %r0, %r1, %r3;"),
            true,
        )
        .len()
    };
    assert!(length("or.b32") < length("xor.b32") - "setp".len());
}

#[test]
fn division_is_exact_where_its_estimate_is_worst() {
    let ptx = kernel(
        "mad.wide.u32 %d0, %t, 8, %data; ld.v2.u32 {%r0, %r1}, [%d0];
         div.u32 %r2, %r0, %r1; rem.u32 %r3, %r0, %r1; st.v2.u32 [%d0], {%r2, %r3};",
    );
    let mut random = fastrand::Rng::with_seed(1);
    for bits in 1..=32 {
        let top = u32::MAX >> (32 - bits);
        let divisors = [top, top / 2 + 1]
            .into_iter()
            .chain((0..126).map(|_| random.u32(top / 2 + 1..=top)));
        let pairs = divisors.flat_map(|b| {
            [u32::MAX, u32::MAX / b * b, u32::MAX / b * b - 1, b - 1].map(|a| [a, b])
        });
        let pairs = Vec::from_iter(pairs);
        let results = Vec::from_iter(pairs.iter().flat_map(|[a, b]| [a / b, a % b]));
        expect(&ptx, 512, pairs.as_flattened(), &results);
    }
}

#[test]
fn only_two_instructions_lie_between_a_load_and_the_next_index() {
    let ptx = kernel(
        "mad.wide.u32 %d0, %t, 4, %data; ld.u32 %r0, [%d0 + 16]; add.u32 %r0, %r0, %t; and.b32 %r0, %r0, 3;
         mad.wide.u32 %d1, %r0, 4, %data; ld.u32 %r1, [%d1]; st.u32 [%d0 + 16], %r1;",
    );
    expect(
        &ptx,
        3,
        &[10, 11, 12, 13, 6, -1, 0x7fff_fffd],
        &[10, 11, 12, 13, 12, 10, 13],
    );
    let code = outline(&build(&ptx, true));
    assert!(code.ends_with("lea and ld.b32 st.b32 exit"), "{code}");
}
