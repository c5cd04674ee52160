use heddle_isa::Launch;

use super::*;
use crate::job::testing::with_job;

const BLOCKS: u32 = 160;
const THREADS: u32 = 128;
/// More than a page, with room for one more block.
const BYTES: u32 = 4 * (BLOCKS + 1) * THREADS;
const LIMIT: u64 = 1 << 20;

/// Whether `body` is spread. If it is, all must be as when the warps take their turns one by one.
///
/// In `body`, r0 is the thread, r1 the block, r2 and r3 point to the thread's word in two buffers, and r4 to the second
/// buffer. p0 holds in the first block, and p1 in the last.
fn is_spread(body: &str) -> bool {
    let second = (4096 + BYTES).next_multiple_of(256) + 256;
    let source = format!(
        ".shared 512
        s2r r0, %tid.x
        s2r r1, %ctaid.x
        lea r3, r1, 7, r0
        lea r2, r3, 2, 4096
        lea r3, r3, 2, {second}
        mov r4, {second}
        setp.eq.u32 p0, r1, 0
        setp.eq.u32 p1, r1, {}
        {}
        exit",
        BLOCKS - 1,
        body.replace(';', "\n")
    );
    with_job(
        &source,
        Launch::new(BLOCKS, THREADS),
        &[BYTES.into(); 2],
        |job, buffers| {
            assert_eq!(buffers, [4096, second]);
            let (mut start, mut random) = (
                Memory::new(job.config.memory_bytes()),
                fastrand::Rng::with_seed(1),
            );
            let all = 4096..second + BYTES;
            all.clone()
                .step_by(4)
                .for_each(|it| start.set_word(it, random.u32(..)));
            let watcher = &mut |_| ControlFlow::Continue(());

            let (mut expected, mut usual) = (start.clone(), Notes::new(job, Checks::None));
            let totals = crate::run(
                job,
                &mut expected,
                LIMIT,
                &mut |_, _| {},
                watcher,
                &mut usual,
            )
            .ok();
            let verdicts = [1, 3].map(|threads| {
                let (mut memory, mut notes) = (start.clone(), Notes::new(job, Checks::None));
                notes.threads = Some(threads);
                let outcome = run(job, &mut memory, LIMIT, watcher, &mut notes).map(Result::unwrap);
                let wanted = if outcome.is_some() { &expected } else { &start };
                assert!(
                    memory.bytes(all.clone()) == wanted.bytes(all.clone()),
                    "{body}"
                );
                assert!(
                    outcome.is_none() || (outcome, &notes.usage) == (totals, &usual.usage),
                    "{body}"
                );
                outcome.is_some()
            });
            assert_eq!(verdicts[0], verdicts[1], "{body}");
            verdicts[0]
        },
    )
}

#[test]
fn blocks_that_keep_to_themselves_are_spread() {
    for body in [
        "ld.b32.weak r5, [r2]; add r5, r5, r1; st.b32 [r3], r5",
        "ld.b32.weak r5, [r2]; ld.u8.weak r6, [r3 + 1]; xor r5, r5, r6; st.b32 [r2], r5; st.b16 [r3 + 2], r5",
        "ld.b32.weak r5, [r2]; @p1 st.b32 [r2], r0",
        "ld.b32.weak r5, [r2]; and r6, r5, 60; add r6, r6, r4; atom.add rz, [r6], r5",
        // The warps of a block race, after loops of different lengths.
        "ld.b32.weak r5, [r2]; and r5, r5, 3; shr.u32 r6, r0, 5; xor r6, r6, r1; and r6, r6, 3; add r5, r5, r6
        again: setp.ne.u32 p2, r5, 0; sub r5, r5, 1; @p2 bra again
        mov r6, 0xc0000000; st.b32 [r6], r0; ld.b32.weak r7, [r2]; ld.b32 r5, [r6]; st.b32 [r3], r5; bar
        ld.b32 r5, [r6]; shl r7, r0, 2; sub r7, r3, r7; st.b32 [r7], r5",
    ] {
        assert!(is_spread(&body.replace("0xc0000000", &heddle_isa::abi::SHARED_WINDOW.to_string())), "{body}");
    }
}

#[test]
fn any_other_launch_is_left_as_it_was() {
    for body in [
        "st.b32 [r4], r1",
        "@p0 st.b8 [r4], r1; @p1 st.b8 [r4 + 1], r1",
        "ld.b32.weak r5, [r2 + 512]; st.b32 [r2], r5",
        "@p0 ld.b32.weak r5, [r4]; @p1 st.b32 [r4], r1",
        "@p0 st.b32 [r4 + 12], r1; @p1 ld.b128.weak r8, [r4]",
        "atom.add rz, [r4], r1; @p1 ld.b32.weak r5, [r4]",
        "atom.add r5, [r4], r1; st.b32 [r2], r5",
        "atom.fadd rz, [r4], r1",
        "@p1 st.b32 [r4], rz; wait: ld.b32 r5, [r4]; setp.ne.u32.and p2, r5, 0, p0; @p2 bra wait",
        "clock.lo r5; st.b32 [r2], r5",
        "@p1 st.b32 [r2 + 1], r0",
        "@p1 st.b32 [r2], r9",
        "spin: add r0, r0, 1; @p1 bra spin",
    ] {
        assert!(!is_spread(body), "{body}");
    }
}
