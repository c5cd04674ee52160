//! What may move within a block, and what may not.

use crate::harness::{build, per_thread, storing};
use crate::optimization::between;

/// Whether the last load passes `obstacle` and the use of the first load, which comes before that.
fn passes(obstacle: &str, load: &str, optimize: bool) -> bool {
    let body = format!(
        "ld.global.u32 %r3, [%r1]; mul.lo.u32 %r3, %r3, %r3; {obstacle} {load}.u8 %r4, [%r2];
         xor.b32 %r0, %r3, %r4; add.u32 %r0, %r0, %r5;"
    );
    let code = between(&body, optimize);
    code.find("ld.u8").unwrap() < code.find("mul").unwrap()
}

#[test]
fn a_load_passes_only_what_cannot_change_it() {
    for (obstacle, load) in [
        ("", "ld.global"),
        ("ld.u32 %r5, [%r1 + 4];", "ld"),
        ("st.shared.u32 [%r1], %r3;", "ld.global"),
        ("st.global.u32 [%r1], %r3;", "ld.shared"),
        ("st.local.u32 [%r1], %r3;", "ld.global"),
    ] {
        assert!(passes(obstacle, load, true), "{obstacle} {load}");
        assert!(!passes(obstacle, load, false), "{obstacle} {load}");
    }
    for (obstacle, load) in [
        ("", "ld.volatile.global"),
        ("st.global.u32 [%r1], %r3;", "ld.global"),
        ("st.shared.u32 [%r1], %r3;", "ld.shared"),
        ("st.u32 [%r1], %r3;", "ld.shared"),
        ("st.shared.u32 [%r1], %r3;", "ld"),
        ("st.volatile.shared.u32 [%r1], %r3;", "ld.global"),
        ("ld.volatile.u32 %r5, [%r1];", "ld.global"),
        ("atom.shared.add.u32 %r5, [%r1], 1;", "ld.global"),
        ("red.shared.add.u32 [%r1], %r2;", "ld.global"),
        ("membar.gl;", "ld.global"),
        ("bar.sync 0;", "ld.global"),
        ("bar.warp.sync -1;", "ld.shared"),
        ("shfl.sync.idx.b32 %r5, %r1, 0, 31, -1;", "ld.shared"),
        ("mov.u32 %r5, %clock;", "ld.global"),
        ("setp.eq.u32 %p0, %r1, 0; @%p0 exit;", "ld.global"),
    ] {
        assert!(!passes(obstacle, load, true), "{obstacle} {load}");
    }
}

#[test]
fn loads_go_only_so_far_ahead() {
    let step = |n: u32| {
        format!(
            "ld.u32 %r1, [%data + {}]; mad.lo.u32 %r0, %r0, %r0, %r1;",
            4 * n
        )
    };
    let kernel = build(storing(&(0..200).map(step).collect::<String>()), true);
    assert!((6..=14).contains(&kernel.registers()), "{kernel}");
}

#[test]
fn neighbours_share_a_base() {
    let at = |step: i32| {
        format!(
            "add.u32 %r3, %r1, {step}; mad.wide.u32 %d0, %r3, 4, %data; ld.u32 %r4, [%d0]; xor.b32 %r0, %r0, %r4;"
        )
    };
    let body = format!("mov.u32 %r0, %r2; {}{}{}", at(0), at(1), at(-1));
    assert_eq!(between(&body, true), "lea ld.b32 ld.b32 ld.b32 xor xor xor");

    // The index of the first store wraps on its way to the element.
    let body = ".local .b32 s[4]; mov.u32 %r1, s; and.b32 %r2, %t, 1; sub.u32 %r2, %r2, 1;
        add.u32 %r3, %r2, 1; mad.lo.u32 %r3, %r3, 4, %r1; st.local.u32 [%r3], %t;
        add.u32 %r3, %r2, 3; mad.lo.u32 %r3, %r3, 4, %r1; st.local.u32 [%r3], 100;
        mad.lo.u32 %r3, %r2, 4, %r1; ld.local.u32 %r4, [%r3 + 4]; ld.local.u32 %r5, [%r3 + 12];
        sub.u32 %r0, %r5, %r4;";
    per_thread(32, body, "", |t| 100 - t);
}
