use std::sync::Mutex;

use heddle_isa::Launch;
use heddle_isa::abi::SHARED_WINDOW;

use super::*;
use crate::job::testing::with_job;
use crate::sanitizer::{Blanks, Checks};

const BLOCKS: u32 = 160;
const THREADS: u32 = 128;
/// More than a page, with room for one more block.
const BYTES: u32 = 4 * (BLOCKS + 1) * THREADS;
const LIMIT: u64 = 1 << 20;

const FIRST: u32 = 4096;
const SECOND: u32 = (FIRST + BYTES).next_multiple_of(256) + 256;

/// In `body`, r0 is the thread, r1 the block, r2 and r3 point to the thread's word in two buffers, and r4 to the second
/// buffer. p0 holds in the first block, and p1 in the last.
fn with_body<T>(body: &str, test: impl FnOnce(&Job, Memory) -> T) -> T {
    let source = format!(
        ".shared 512
        s2r r0, %tid.x
        s2r r1, %ctaid.x
        lea r3, r1, 7, r0
        lea r2, r3, 2, {FIRST}
        lea r3, r3, 2, {SECOND}
        mov r4, {SECOND}
        setp.eq.u32 p0, r1, 0
        setp.eq.u32 p1, r1, {}
        {}
        exit",
        BLOCKS - 1,
        body.replace(';', "\n")
            .replace("SHARED", &SHARED_WINDOW.to_string())
    );
    with_job(
        &source,
        Launch::new(BLOCKS, THREADS),
        &[BYTES.into(); 2],
        |job, buffers| {
            assert_eq!(buffers, [FIRST, SECOND]);
            let (mut memory, mut random) = (
                Memory::new(job.config.memory_bytes()),
                fastrand::Rng::with_seed(1),
            );
            (FIRST..SECOND + BYTES)
                .step_by(4)
                .for_each(|it| memory.set_word(it, random.u32(..)));
            test(job, memory)
        },
    )
}

/// Whether `body` is spread. If it is, all must be as when the warps take their turns one by one.
fn is_spread(body: &str, checks: Checks) -> bool {
    with_body(body, |job, start| {
        let all = FIRST..SECOND + BYTES;
        let watcher = &mut |_| ControlFlow::Continue(());
        let (mut expected, mut usual) = (start.clone(), Notes::new(job, checks));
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
            let (mut memory, mut notes) = (start.clone(), Notes::new(job, checks));
            notes.threads = Some(threads);
            let outcome = run(job, &mut memory, LIMIT, watcher, &mut notes).map(Result::unwrap);
            let wanted = if outcome.is_some() { &expected } else { &start };
            assert!(
                memory.bytes(all.clone()) == wanted.bytes(all.clone()),
                "{body}"
            );
            let is_as_usual =
                (outcome, &notes.usage) == (totals, &usual.usage) && !usual.has_warnings();
            assert!(outcome.is_none() || is_as_usual, "{body}");
            outcome.is_some()
        });
        assert_eq!(verdicts[0], verdicts[1], "{body}");
        verdicts[0]
    })
}

#[test]
fn blocks_that_keep_to_themselves_are_spread() {
    for body in [
        "ld.b32.weak r5, [r2]; add r5, r5, r1; st.b32 [r3], r5",
        "ld.b32.weak r5, [r2]; ld.u8.weak r6, [r3 + 1]; xor r5, r5, r6; st.b32 [r2], r5; st.b16 [r3 + 2], r5",
        "ld.b32.weak r5, [r2]; @p1 st.b32 [r2], r0",
        "ld.b32.weak r5, [r2]; and r6, r5, 60; add r6, r6, r4; atom.add rz, [r6], r5",
        "lea r6, r0, 2, SHARED; st.b32 [r6], r1; bar; xor r6, r6, 256; ld.b32.weak r5, [r6]; st.b32 [r3], r5",
    ] {
        assert!(
            is_spread(body, Checks::None) && is_spread(body, Checks::All),
            "{body}"
        );
    }
}

#[test]
fn a_race_within_a_block_is_spread_only_if_nothing_looks_for_it() {
    for body in [
        // The warps race after loops of different lengths.
        "ld.b32.weak r5, [r2]; and r5, r5, 3; shr.u32 r6, r0, 5; xor r6, r6, r1; and r6, r6, 3; add r5, r5, r6
        again: setp.ne.u32 p2, r5, 0; sub r5, r5, 1; @p2 bra again
        mov r6, SHARED; st.b32 [r6], r0; ld.b32.weak r7, [r2]; ld.b32 r5, [r6]; st.b32 [r3], r5; bar
        ld.b32 r5, [r6]; shl r7, r0, 2; sub r7, r3, r7; st.b32 [r7], r5",
        "xor r6, r2, 256; @p1 ld.b32.weak r5, [r6]; st.b32 [r2], r0",
    ] {
        assert!(is_spread(body, Checks::None) && !is_spread(body, Checks::All), "{body}");
    }
}

#[test]
fn the_writes_of_a_spread_launch_count_as_written_and_no_others_do() {
    let blanks = Mutex::new(Blanks::default());
    blanks.lock().unwrap().insert(SECOND..SECOND + BYTES);
    let warnings = |body| {
        with_body(body, |job, mut memory| {
            let (code, constants) = (job.code.clone(), Vec::new());
            let (local_area, log) = (0..0, 0..0);
            let job = &Job {
                blanks: Some(&blanks),
                code,
                constants,
                local_area,
                log,
                ..*job
            };
            let (mut notes, watcher) = (Notes::new(job, Checks::All), &mut |_| {
                ControlFlow::Continue(())
            });
            notes.threads = Some(3);
            crate::run(job, &mut memory, LIMIT, &mut |_, _| {}, watcher, &mut notes).unwrap();
            notes.take_warnings().len()
        })
    };
    assert_eq!(
        warnings("@p1 ld.b32.weak r5, [r3]; @!p0 st.b32 [r3], r0"),
        1
    );
    assert_eq!(warnings("@!p0 ld.b32.weak r5, [r3]"), 0);
    assert_eq!(warnings("ld.b32.weak r5, [r3]"), 1);
    assert_eq!(warnings("@p0 st.b32 [r3], r0"), 0);
    assert_eq!(warnings("ld.b32.weak r5, [r3]"), 0);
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
        assert!(!is_spread(body, Checks::None), "{body}");
    }
}
