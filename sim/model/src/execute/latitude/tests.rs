use heddle_isa::Launch;

use super::*;
use crate::job::testing::with_job;

const ALL: u32 = u32::MAX;
const ONE_WARP: (u32, u32) = (1, 32);
const TWO_WARPS: (u32, u32) = (1, 64);
const TWO_BLOCKS: (u32, u32) = (2, 32);

/// The open bits of the first two words of a buffer, or `None` if anything may differ. In `body`,
/// r0 is 0 in one warp and 1 in the other, which has p1. The buffer is at r1, and r2 is 1.
fn open((blocks, threads): (u32, u32), body: &str) -> Option<[u32; 2]> {
    let source = format!(
        ".shared 8
        s2r r0, %warpid
        s2r r1, %ctaid.x
        add r0, r0, r1
        setp.eq.u32 p1, r0, 1
        mov r1, 4096
        mov r2, 1
        {}
        exit",
        body.replace(';', "\n")
    );
    with_job(
        &source,
        Launch::new(blocks, threads),
        &[16],
        |job, buffers| {
            let (memory, words) = (
                Memory::new(job.config.memory_bytes()),
                [buffers[0], buffers[0] + 4],
            );
            let found = Latitude::of(job, &memory, 1000, words.into_iter());
            (found.steered.is_none()).then(|| words.map(|address| found.words[&address].open))
        },
    )
}

#[test]
fn between_warps_or_blocks_only_what_commutes_is_fixed() {
    for (body, expected) in [
        ("ld.b32 r3, [r1]; @p1 st.b32 [r1 + 4], r3", Some([0, 0])),
        ("st.b32 [r1], r2", Some([0, 0])),
        ("st.b32 [r1], r0", Some([ALL, 0])),
        ("add r3, r1, r0; st.b8 [r3], r0", Some([0, 0])),
        ("st.b8 [r1 + 1], r0", Some([0xff00, 0])),
        ("mov r4, 0; add r5, r0, 0; st.b64 [r1], r4", Some([0, ALL])),
        (
            "@p1 st.b32 [r1], r2; @!p1 ld.u8 r3, [r1 + 3]; @!p1 st.b32 [r1 + 4], r3",
            Some([ALL, ALL]),
        ),
        (
            "atom.add r3, [r1], r0; atom.smax r3, [r1 + 4], r0",
            Some([0, 0]),
        ),
        (
            "atom.add r3, [r1], r0; atom.xor r3, [r1], r2",
            Some([ALL, 0]),
        ),
        (
            "atom.inc r3, [r1], r2; atom.inc r3, [r1 + 4], r0",
            Some([0, ALL]),
        ),
        (
            "atom.fadd r3, [r1], r2; atom.exch r3, [r1 + 4], r0",
            Some([ALL, ALL]),
        ),
        ("atom.cas r3, [r1], 0, r0", Some([ALL, 0])),
        (
            "atom.add r3, [r1], r2; and r3, r3, 6; @p1 st.b32 [r1 + 4], r3",
            Some([0, 6]),
        ),
        // The two warps store the same value on the model, but need not on a core.
        (
            "@!p1 clock.hi r3; @p1 mov r3, 0; st.b32 [r1], r3",
            Some([ALL, 0]),
        ),
        (
            "atom.add r3, [r1], r2; and r3, r3, 4; st.b32 [r1 + r3], r2",
            None,
        ),
        (
            "@p1 st.b32 [r1], r2; ld.b32 r3, [r1]; setp.eq.u32 p0, r3, 0; @p0 exit",
            None,
        ),
        // The store that would prevent the trap comes after it on the model.
        (
            "@!p1 ld.b32 r3, [r1]; @p1 mov r3, 1; setp.eq.u32 p0, r3, 0; @p0 trap; st.b32 [r1], r2",
            None,
        ),
    ] {
        assert_eq!(open(TWO_WARPS, body), expected, "{body}");
        assert_eq!(open(TWO_BLOCKS, body), expected, "{body}");
    }
}

#[test]
fn a_warp_is_ordered_with_itself() {
    let body = "s2r r3, %laneid; st.b32 [r1], r3; atom.fadd r3, [r1], r2; st.b32 [r1 + 4], r3";
    assert_eq!(open(ONE_WARP, body), Some([0, 0]));
}

#[test]
fn a_barrier_orders_the_warps_of_one_block() {
    let body = "@p1 st.b32 [r1], r2; bar; ld.b32 r3, [r1]; @!p1 st.b32 [r1 + 4], r3";
    assert_eq!(open(TWO_WARPS, body), Some([0, 0]));
    assert_eq!(open(TWO_BLOCKS, body), Some([ALL, ALL]));
    let overwritten = "st.b32 [r1], r0; st.b32 [r1 + 4], r0; bar; @p1 st.b32 [r1], r2";
    assert_eq!(open(TWO_WARPS, overwritten), Some([0, ALL]));
}

#[test]
fn shared_memory_races_only_within_a_block() {
    let body = "mov r4, 0xfffc0000; st.b32 [r4], r0; bar; ld.b32 r3, [r4]; @p1 st.b32 [r1], r3";
    assert_eq!(open(TWO_WARPS, body), Some([ALL, 0]));
    assert_eq!(open(TWO_BLOCKS, body), Some([0, 0]));
}

#[test]
fn clocks_and_unwritten_values_are_open_too() {
    let body = "clock.lo r3; st.b16 [r1], r3; st.b32 [r1 + 4], r9";
    assert_eq!(open(ONE_WARP, body), Some([0xffff, ALL]));
}
