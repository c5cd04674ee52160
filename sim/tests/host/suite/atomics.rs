use std::collections::HashMap;

use heddle_isa::Launch;

use super::Rig;

/// An operation's assembly, and what it stores given the old word and its operand.
type Operation = (&'static str, fn(u32, u32) -> u32);

const OPERATIONS: [Operation; 13] = [
    ("atom.add r3, [r4], r5", u32::wrapping_add),
    ("atom.fadd r3, [r4], r5", |old, c| {
        (f32::from_bits(old) + f32::from_bits(c)).to_bits()
    }),
    ("atom.umin r3, [r4], r5", u32::min),
    ("atom.smin r3, [r4], r5", |old, c| {
        (old as i32).min(c as i32) as u32
    }),
    ("atom.umax r3, [r4], r5", u32::max),
    ("atom.smax r3, [r4], r5", |old, c| {
        (old as i32).max(c as i32) as u32
    }),
    ("atom.and r3, [r4], r5", |old, c| old & c),
    ("atom.or r3, [r4], r5", |old, c| old | c),
    ("atom.xor r3, [r4], r5", |old, c| old ^ c),
    ("atom.exch r3, [r4], r5", |_, c| c),
    (
        "atom.inc r3, [r4], r5",
        |old, c| if old >= c { 0 } else { old + 1 },
    ),
    ("atom.dec r3, [r4], r5", |old, c| {
        if old == 0 || old > c { c } else { old - 1 }
    }),
    (
        "atom.cas r3, [r4], 2, r5",
        |old, c| if old == 2 { c } else { old },
    ),
];

pub fn check(rig: &mut Rig) {
    for operation in OPERATIONS {
        racing_threads_each_take_one_turn(rig, operation);
    }
    other_widths_change_all_of_their_bytes_and_no_more(rig);
    only_shared_memory_adds_subnormals(rig);
    a_lock_guards_a_plain_update(rig);
}

/// Forty threads race for a word of global memory and one of shared memory, half of each warp for
/// each. Whatever the order, the words that they find must chain from the first value to the last.
fn racing_threads_each_take_one_turn(rig: &mut Rig, (text, operation): Operation) {
    const FIRST: u32 = 2;
    let operand = |t: u32| match &text[5..8] {
        "fad" => (t as f32 * 1.37 - 20.0).to_bits(),
        "inc" | "dec" | "cas" => 2 + t % 3,
        _ => (t + 1).wrapping_mul(0x9e37_79b9),
    };
    let body = format!(
        ".shared 4
        mov r6, c[data]
        mov r5, {FIRST}
        st.b32 [rz + shared], r5
        and r4, r0, 1
        setp.eq.u32 p0, r4, 1
        add r4, r6, 160
        @p0 mov r4, shared
        ld.b32 r5, [r2]
        bar
        {text}
        st.b32 [r2], r3
        bar
        ld.b32 r3, [rz + shared]
        st.b32 [r6 + 164], r3"
    );
    let input: Vec<u32> = (0..40).map(operand).chain([FIRST, 0]).collect();
    let (data, stats) = rig.measure(&body, Launch::new(1, 40), &input);
    assert_eq!(stats.counter("thread_atomics"), rig.is_rtl.then_some(40));
    for space in 0..2 {
        // Every value that is written is found once, by a thread or at the end.
        let mut balance = HashMap::from([(FIRST, 1)]);
        *balance.entry(data[40 + space]).or_default() -= 1;
        for t in (space..40).step_by(2) {
            *balance.entry(data[t]).or_default() -= 1;
            *balance.entry(operation(data[t], input[t])).or_default() += 1;
        }
        assert!(
            balance.values().all(|&count| count == 0),
            "{text}: {data:x?}"
        );
    }
}

fn other_widths_change_all_of_their_bytes_and_no_more(rig: &mut Rig) {
    const OLD: [u32; 4] = [0xffff_0001, 2, 3, 4];
    // `r8` to `r11` hold the old words, and `r12` to `r15` hold 0x10005, 6, 7 and 8.
    for (text, expected) in [
        ("atom.b64.add rz, [r2], r12", [6, 9, 3, 4]),
        ("atom.b64.umax rz, [r2], r12", [0x1_0005, 6, 3, 4]),
        ("atom.cas.b16 rz, [r2], 1, r12", [0xffff_0005, 2, 3, 4]),
        ("atom.cas.b16 rz, [r2], 2, r12", OLD),
        ("atom.cas.b64 rz, [r2], r8, r12", [0x1_0005, 6, 3, 4]),
        ("atom.cas.b128 rz, [r2], r8, r12", [0x1_0005, 6, 7, 8]),
        ("mov r11, 0\natom.cas.b128 rz, [r2], r8, r12", OLD),
    ] {
        let body = format!(
            "ld.b128 r8, [r2]\nmov r12, 0x10005\nmov r13, 6\nmov r14, 7\nmov r15, 8\n{text}"
        );
        let (data, _) = rig.measure(&body, Launch::new(1, 1), &OLD);
        assert_eq!(data, expected, "{text}");
    }
}

fn only_shared_memory_adds_subnormals(rig: &mut Rig) {
    for (address, sum) in [("r2", 0), ("local", 0), ("shared", 6)] {
        let body = format!(
            ".shared 4\n.local 4\nmov r4, {address}\nmov r5, 3\nst.b32 [r4], r5
            atom.fadd rz, [r4], r5\nld.b32 r3, [r4]"
        );
        rig.gives(&body, Launch::new(1, 1), |_| sum);
    }
}

fn a_lock_guards_a_plain_update(rig: &mut Rig) {
    let body = "mov r4, c[data]
        mov r5, 1
        TRY: atom.cas r3, [r4], rz, r5
        setp.eq.u32 p0, r3, 0
        @p0 ld.b32 r6, [r4 + 4]
        @p0 add r6, r6, r1
        @p0 st.b32 [r4 + 4], r6
        @p0 fence
        @p0 atom.exch rz, [r4], rz
        @!p0 bra TRY";
    let (data, _) = rig.measure(body, Launch::new(4, 3), &[0, 0]);
    assert_eq!(data, [0, (0..12).sum()]);
}
