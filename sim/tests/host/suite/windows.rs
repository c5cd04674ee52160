use heddle_isa::Launch;
use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW};
use heddle_sim::Cause;

use super::Rig;
use crate::fault;

pub fn check(rig: &mut Rig) {
    each_block_and_thread_has_its_own(rig);
    strides_conflict_and_one_word_is_broadcast(rig);
    each_lane_may_use_another_space(rig);
    every_size_works_in_every_space(rig);
    bad_addresses_are_explained(rig);
}

fn each_block_and_thread_has_its_own(rig: &mut Rig) {
    // The static part holds one word, and the dynamic part the rest.
    let reverse = ".shared 4
        shl r4, r0, 2
        st.b32 [r4 + shared], r1
        bar
        rsub r4, r4, 156
        ld.b32 r3, [r4 + shared]";
    let launch = Launch::new(9, 40).with_shared(156);
    rig.gives(reverse, launch, |t| t / 40 * 40 + 39 - t % 40);

    let indexed = ".local 16
        mul r5, r1, 3
        st.b32 [rz + local], r0
        st.b32 [rz + local + 4], r1
        st.b32 [rz + local + 8], r5
        st.b32 [rz + local + 12], rz
        and r4, r0, 3
        shl r4, r4, 2
        bar
        ld.b32 r3, [r4 + local]";
    rig.gives(indexed, Launch::new(9, 40), |t| {
        [t % 40, t, 3 * t, 0][t as usize % 4]
    });
}

fn strides_conflict_and_one_word_is_broadcast(rig: &mut Rig) {
    let lanes = u64::from(rig.device.config().lanes());
    for stride in [0, 1, 2, 8, 32, 33] {
        let body = format!(
            ".shared 4096
            mul r4, r0, {}
            st.b32 [r4 + shared], r0 !volatile
            ld.b32 r3, [r4 + shared] !volatile",
            4 * stride
        );
        let last_wins = |t| if stride == 0 { 31 } else { t };
        let stats = rig.gives(&body, Launch::new(1, 32), last_wins);
        // How many threads meet in one of so many banks.
        let ways = |banks: u64| match stride {
            0 => 1,
            _ => banks.min(1 << u32::trailing_zeros(stride)),
        };
        let traffic = stats.traffic.unwrap();
        assert_eq!(
            (traffic.shared_requests, traffic.bank_conflicts),
            (2, 2 * (ways(32) - 1))
        );
        assert_eq!((traffic.global_requests, traffic.global_sectors), (1, 4));
        if rig.is_rtl && stride > 0 {
            let replays = 2 * (32 / lanes) * (ways(lanes) - 1);
            assert_eq!(
                stats.counter("shared_replays"),
                Some(replays),
                "stride {stride}"
            );
        }
    }

    let broadcast = ".shared 4
        setp.eq.u32 p0, r0, 7
        @p0 st.b32 [rz + shared], r0
        ld.b32 r3, [rz + shared]";
    let stats = rig.gives(broadcast, Launch::new(1, 32), |_| 7);
    assert_eq!(stats.counter("shared_replays"), rig.is_rtl.then_some(0));

    // A quarter warp covers the banks once with a stride of 16 bytes, and half of them twice with 32.
    for (shift, conflicts) in [(4, 0), (5, 4)] {
        let body =
            format!(".shared 1024\nshl r4, r0, {shift}\nld.b128 r8, [r4 + shared]\nmov r3, 1");
        let stats = rig.gives(&body, Launch::new(1, 32), |_| 1);
        assert_eq!(stats.traffic.unwrap().bank_conflicts, conflicts);
    }
}

fn each_lane_may_use_another_space(rig: &mut Rig) {
    let body = ".shared 256
        .local 4
        shl r4, r0, 2
        st.b32 [r4 + shared], rz
        st.b32 [rz + local], rz
        add r5, r4, shared
        and r6, r0, 3
        setp.eq.u32 p0, r6, 1
        @p0 mov r5, local
        setp.ge.u32 p0, r6, 2
        @p0 mov r5, r2
        st.b32 [r5], r0
        atom.add r7, [r5], r0
        ld.b32 r3, [r5]
        add r3, r3, r7
        ld.b32 r7, [r4 + shared]
        lea r3, r7, 8, r3
        ld.b32 r7, [rz + local]
        lea r3, r7, 16, r3
        ld.b32 r7, [r2]
        lea r3, r7, 24, r3";
    rig.gives(body, Launch::new(1, 45), |t| {
        3 * t + ((2 * t) << [8, 16, 24, 24][t as usize % 4])
    });
}

/// Each thread copies its 16 bytes in with one size of store, and out with each kind of load.
fn every_size_works_in_every_space(rig: &mut Rig) {
    const THREADS: u32 = 35;
    let input: Vec<u32> = (1..=THREADS * 16)
        .map(|i| i.wrapping_mul(0x9e37_79b9))
        .collect();
    let mut expected = input.clone();
    for row in expected.as_chunks_mut::<16>().0 {
        let [a, b, c, d] = [row[0], row[1], row[2], row[3]];
        // The 16 bytes are overwritten in part by ever narrower stores.
        let b = b & 0xff | (d & 0xff) << 8 | c << 16;
        let extended = [
            (b >> 8 & 0xff),
            (b >> 8) as i8 as u32,
            b >> 16,
            (b >> 16) as i16 as u32,
        ];
        let stored = [a, b, d, row[1]];
        row[4..].copy_from_slice([stored, extended, stored].as_flattened());
    }
    for pointer in [
        "add r5, r4, 16",
        "lea r5, r0, 4, shared",
        "mov r5, local + 16",
    ] {
        let body = format!(
            ".shared 560
            .local 32
            lea r4, r0, 6, c[data]
            {pointer}
            ld.b128 r8, [r4]
            st.b128 [r5], r8
            st.b64 [r5 + 8], r8
            st.b32 [r5 + 8], r11
            st.b16 [r5 + 6], r10
            st.b8 [r5 + 5], r11
            ld.b128 r12, [r5]
            ld.u8 r16, [r5 + 5]
            ld.s8 r17, [r5 + 5]
            ld.u16 r18, [r5 + 6]
            ld.s16 r19, [r5 + 6]
            ld.b64 r8, [r5]
            ld.b64 r10, [r5 + 8]
            st.b128 [r4 + 16], r12
            st.b128 [r4 + 32], r16
            st.b64 [r4 + 48], r8
            st.b64 [r4 + 56], r10"
        );
        let (data, _) = rig.measure(&body, Launch::new(1, THREADS), &input);
        assert_eq!(data, expected, "{pointer}");
    }
}

pub fn bad_addresses_are_explained(rig: &mut Rig) {
    use Cause::{Misaligned, OutOfRange, Unallocated};
    let shared = |offset| Some(SHARED_WINDOW.wrapping_add_signed(offset));
    for (body, dynamic, cause, address, message) in [
        (
            "ld.b32 r3, [rz + shared]",
            0,
            OutOfRange,
            shared(0),
            "at offset 0 of shared memory is outside the block's 0 bytes; give the size",
        ),
        (
            ".shared 8\nst.b8 [rz + shared + 20], r0",
            12,
            OutOfRange,
            shared(20),
            "20 bytes, of which 12 are dynamic; check `--shared`",
        ),
        (
            ".shared 8\nmov r4, -4\natom.or r3, [r4 + shared], r0",
            0,
            OutOfRange,
            shared(-4),
            "offset -4 of shared memory",
        ),
        (
            ".shared 28\nld.b128 r4, [rz + shared + 16]",
            0,
            OutOfRange,
            shared(16),
            "16-byte access at offset 16",
        ),
        (
            ".shared 32\nst.b64 [rz + shared + 4], r0",
            0,
            Misaligned,
            shared(4),
            "offset 4 of shared memory is not on a multiple of 8",
        ),
        (
            ".local 8\nld.u16 r3, [rz + local + 8]",
            0,
            OutOfRange,
            Some(LOCAL_WINDOW + 8),
            "offset 8 of local memory is outside the thread's 8 bytes",
        ),
        (
            "ld.b128 r4, [r2 + 8]",
            0,
            Misaligned,
            None,
            "not on a multiple of 16",
        ),
        (
            "ld.b128 r4, [r2]",
            0,
            Unallocated,
            None,
            "offset 0 from the 12-byte buffer",
        ),
        (
            "atom.cas r3, [rz], 1, r0",
            0,
            OutOfRange,
            Some(0),
            "null pointer",
        ),
    ] {
        let outcome = rig.attempt(body, Launch::new(1, 1).with_shared(dynamic), &[0; 3]);
        let fault = fault(outcome.map(|(_, stats)| stats), cause);
        assert!(fault.to_string().contains(message), "{fault}");
        assert_eq!(fault.address, address.or(fault.address), "{fault}");
    }
}
