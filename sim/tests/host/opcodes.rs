//! Every integer opcode against arithmetic on wide integers, which cannot overflow.

use std::collections::HashSet;

use heddle_isa::{Launch, Opcode};
use heddle_sim::{Backend, Device};

use crate::{config, kernel, model, suite};

const CORNERS: [u32; 13] = [
    0,
    1,
    2,
    31,
    32,
    33,
    0x8000,
    0x1234_5678,
    0x7fff_ffff,
    0x8000_0000,
    0xdead_beef,
    0xffff_fffe,
    0xffff_ffff,
];

/// One thread's sources, as unsigned numbers.
#[derive(Clone, Copy, Debug)]
struct Inputs {
    a: i128,
    b: i128,
    c: i128,
    /// `p1` and `p2`.
    p: bool,
    q: bool,
}

fn signed(word: i128) -> i128 {
    if word >= 1 << 31 {
        word - (1 << 32)
    } else {
        word
    }
}

fn bit(word: i128, index: i128) -> i128 {
    word >> index & 1
}

/// An instruction with `r0` or `p0` as its result, and what that should be.
type Case = (String, Box<dyn Fn(Inputs) -> i128>);

fn case(text: &str, expected: impl Fn(Inputs) -> i128 + 'static) -> Case {
    (text.to_owned(), Box::new(expected))
}

fn arithmetic() -> Vec<Case> {
    vec![
        case("mov r0, r2", |x| x.b),
        case("mov r0, 0xcafef00d", |_| 0xcafe_f00d),
        case("mov r0, c[ntid.x]", |_| 52),
        case(
            "mov r0, r1\n@!p1 mov r0, r2",
            |x| if x.p { x.a } else { x.b },
        ),
        case("mov r0, 5\nmov rz, r1\nnop\nadd r0, r0, rz", |_| 5),
        case("sel r0, r1, r2, p1", |x| if x.p { x.a } else { x.b }),
        case("sel r0, r1, -7, !p1", |x| if x.p { -7 } else { x.a }),
        case("add r0, r1, r2", |x| x.a + x.b),
        case("sub r0, r1, r2", |x| x.a - x.b),
        case("rsub r0, r1, r2", |x| x.b - x.a),
        case("addc r0, pt, r1, r2, p1", |x| x.a + x.b + i128::from(x.p)),
        case("addc rz, p0, r1, r2, p1", |x| {
            (x.a + x.b + i128::from(x.p)) >> 32
        }),
        case("subc r0, pt, r1, r2, p1", |x| x.a - x.b - i128::from(x.p)),
        case("subc rz, p0, r1, r2, p1", |x| {
            (x.a - x.b - i128::from(x.p) < 0).into()
        }),
        case("lea r0, r1, 3, r2", |x| x.a * 8 + x.b),
        case("lea r0, r1, 31, r2", |x| (x.a << 31) + x.b),
        case("mul r0, r1, r2", |x| x.a * x.b),
        case("mul.hi.u32 r0, r1, r2", |x| (x.a * x.b) >> 32),
        case("mul.hi.s32 r0, r1, r2", |x| {
            (signed(x.a) * signed(x.b)) >> 32
        }),
        case("mad r0, r1, r2, r3", |x| x.a * x.b + x.c),
        case("mad r0, r1, -524288, r3", |x| x.a * -524_288 + x.c),
        case("mad.hi.u32 r0, r1, r2, r3", |x| ((x.a * x.b) >> 32) + x.c),
        case("mad.hi.s32 r0, r1, r2, r3", |x| {
            ((signed(x.a) * signed(x.b)) >> 32) + x.c
        }),
        case("min.u32 r0, r1, r2", |x| x.a.min(x.b)),
        case("min.s32 r0, r1, r2", |x| signed(x.a).min(signed(x.b))),
        case("max.u32 r0, r1, r2", |x| x.a.max(x.b)),
        case("max.s32 r0, r1, r2", |x| signed(x.a).max(signed(x.b))),
        case("and r0, r1, r2", |x| x.a & x.b),
        case("or r0, r1, r2", |x| x.a | x.b),
        case("xor r0, r1, r2", |x| x.a ^ x.b),
        case("shl r0, r1, r2", |x| x.a << x.b.min(32)),
        case("shr.u32 r0, r1, r2", |x| x.a >> x.b.min(32)),
        case("shr.s32 r0, r1, r2", |x| signed(x.a) >> x.b.min(32)),
        case("shf.l r0, r1, r3, r2", |x| {
            ((x.c << 32) + x.a) >> (32 - x.b.min(32))
        }),
        case("shf.r r0, r1, r3, r2", |x| {
            ((x.c << 32) + x.a) >> x.b.min(32)
        }),
        case("popc r0, r1", |x| (0..32).map(|i| bit(x.a, i)).sum()),
        case("clz r0, r1", |x| {
            (0..32).filter(|i| x.a >> i == 0).count() as i128
        }),
        case("brev r0, r1", |x| {
            (0..32).map(|i| bit(x.a, i) << (31 - i)).sum()
        }),
        case("and.pred p0, p1, !p2", |x| (x.p && !x.q).into()),
        case("or.pred p0, !p1, p2", |x| (!x.p || x.q).into()),
        case("xor.pred p0, p1, p2", |x| (x.p != x.q).into()),
    ]
}

fn comparisons() -> Vec<Case> {
    type Test = fn(&i128, &i128) -> bool;
    let tests: [(&str, Test); 8] = [
        ("never", |_, _| false),
        ("lt", i128::lt),
        ("eq", i128::eq),
        ("le", i128::le),
        ("gt", i128::gt),
        ("ne", i128::ne),
        ("ge", i128::ge),
        ("always", |_, _| true),
    ];
    let both = |(name, test): (&str, Test)| {
        [
            case(&format!("setp.{name}.u32.and p0, r1, r2, p1"), move |x| {
                (test(&x.a, &x.b) && x.p).into()
            }),
            case(&format!("setp.{name}.s32.or p0, r1, r2, !p1"), move |x| {
                (test(&signed(x.a), &signed(x.b)) || !x.p).into()
            }),
        ]
    };
    tests.into_iter().flat_map(both).collect()
}

/// `r4` points at the thread's own `a`, which `b` follows.
fn accesses() -> Vec<Case> {
    let extend = |value: i128, bits: i128| value - (bit(value, bits - 1) << bits);
    vec![
        case("ld.u8 r0, [r4 + 3]", |x| x.a >> 24),
        case("ld.s8 r0, [r4 + 1]", move |x| extend(x.a >> 8 & 0xff, 8)),
        case("ld.u16 r0, [r4 + 2]", |x| x.a >> 16),
        case("ld.s16 r0, [r4]", move |x| extend(x.a & 0xffff, 16)),
        case("mov r6, -4\nadd r7, r4, 8\nld.b32 r0, [r7 + r6]", |x| x.b),
        case("st.b8 [r4 + 2], r2\nld.b32 r0, [r4]", |x| {
            x.a & !0xff_0000 | (x.b & 0xff) << 16
        }),
        case("st.b16 [r4 + 2], r2\nld.b32 r0, [r4]", |x| {
            x.a & 0xffff | x.b << 16
        }),
        case("st.b32 [r4], r3\nld.b32 r0, [r4]", |x| x.c),
    ]
}

/// Runs each case on every pair of corners with each pair of predicates. Returns the opcodes used.
fn check_cases(device: &mut Device) -> HashSet<Opcode> {
    let rows: Vec<[u32; 4]> = (0..13 * 13 * 4)
        .map(|i| {
            [
                CORNERS[i / 52],
                CORNERS[i / 4 % 13],
                CORNERS[(i / 4 * 5 + i) % 13],
                i as u32 % 4,
            ]
        })
        .collect();
    let mut used = HashSet::new();
    for (text, expected) in [arithmetic(), comparisons(), accesses()]
        .into_iter()
        .flatten()
    {
        let result = if text.contains(" p0,") {
            "sel r0, rz, 1, !p0"
        } else {
            ""
        };
        let kernel = kernel(&format!(
            ".param u64 rows
            .param u64 out
            s2r r5, %ctaid.x
            s2r r6, %tid.x
            mad r5, r5, 52, r6
            lea r4, r5, 4, c[rows]
            ld.b32 r1, [r4]
            ld.b32 r2, [r4 + 4]
            ld.b32 r3, [r4 + 8]
            ld.b32 r6, [r4 + 12]
            setp.ge.u32 p2, r6, 2
            and r6, r6, 1
            setp.ne.u32 p1, r6, 0
            {text}
            {result}
            lea r5, r5, 2, c[out]
            st.b32 [r5], r0
            exit"
        ));
        used.extend(
            (0..)
                .map_while(|pc| kernel.instruction(pc))
                .map(|i| i.opcode),
        );
        let input = device.upload(rows.as_flattened()).unwrap();
        let out = device.alloc::<u32>(rows.len()).unwrap();
        let arguments = [(&input).into(), (&out).into()];
        let outcome = device
            .launch(&kernel, Launch::new(13, 52), &arguments)
            .unwrap()
            .wait();
        outcome.unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(device.warnings(), []);
        for (&[a, b, c, flags], result) in rows.iter().zip(device.read(&out).unwrap()) {
            let [a, b, c] = [a, b, c].map(i128::from);
            let inputs = Inputs {
                a,
                b,
                c,
                p: flags % 2 == 1,
                q: flags >= 2,
            };
            assert_eq!(result, expected(inputs) as u32, "{text} on {inputs:x?}");
        }
    }
    used
}

/// Threads 8 to 31 yield, and so are not waited for unless the others regroup. Gives the opcodes used.
fn check_independent_threads() -> HashSet<Opcode> {
    let source = ".param u64 out
        s2r r0, %laneid
        setp.lt.u32 p0, r0, 8
        setp.ge.u32 p1, r0, 4
        cb.add 3
        @p0 bra few
        yield
        vote.ballot r4, pt
        bra meet
        few: vote.peek r4, p1
        regroup
        meet: cb.wait 3
        vote.ballot r5, pt
        warp.sync -1
        vote.ballot r6, pt
        mov r7, 0
        lea r0, r0, 4, c[out]
        st.b128 [r0], r4
        exit";
    let mut device = model(&["divergence=its"]);
    for (regroup, after_wait) in [("regroup", [!0, !0]), ("nop", [0xff, !0xff])] {
        let (out, kernel) = (
            device.alloc::<u32>(128).unwrap(),
            kernel(&source.replace("regroup", regroup)),
        );
        let pending = device.launch(&kernel, Launch::new(1, 32), &[(&out).into()]);
        pending.unwrap().wait().unwrap();
        let row = |thread| match thread {
            0..8 => [!0xf, after_wait[0], !0, 0],
            _ => [!0xff, after_wait[1], !0, 0],
        };
        assert_eq!(
            device.read(&out).unwrap(),
            Vec::from_iter((0..32).flat_map(row)),
            "{regroup}"
        );
    }
    opcodes_of(&kernel(source))
}

fn opcodes_of(kernel: &heddle_isa::Kernel) -> HashSet<Opcode> {
    let instructions = (0..).map_while(|pc| kernel.instruction(pc));
    instructions.map(|it| it.opcode).collect()
}

/// Three cores hold a block each. Gives the opcodes used.
fn check_cores() -> HashSet<Opcode> {
    let kernel = kernel(
        ".param u64 out
        core r0
        cores r1
        lea r0, r0, 2, c[out]
        st.b32 [r0], r1
        exit",
    );
    let mut device = model(&["cores=3", "warps=1"]);
    let out = device.alloc::<u32>(4).unwrap();
    let pending = device.launch(&kernel, Launch::new(3, 1), &[(&out).into()]);
    pending.unwrap().wait().unwrap();
    assert_eq!(device.read(&out).unwrap(), [3, 3, 3, 0]);
    opcodes_of(&kernel)
}

#[test]
fn the_model_computes_every_opcode() {
    let mut used = &check_cases(&mut model(&[])) | &suite::check(model(&[]), false);
    used.extend(check_independent_threads());
    used.extend(check_cores());
    let untested: Vec<_> = Opcode::ALL
        .iter()
        .filter(|opcode| !used.contains(opcode) && !opcode.unit().is_optional())
        .collect();
    // The tests of faults have this one, and `heddle_testbenches` those of the optional units.
    assert_eq!(untested, [&Opcode::Trap]);
}

#[test]
fn the_rtl_computes_every_opcode_in_lockstep() {
    check_cases(&mut Device::new(&config(&[]), Backend::Rtl).unwrap());
}

#[test]
fn threads_and_blocks_are_numbered_x_first() {
    let names = [
        "tid.x", "tid.y", "tid.z", "laneid", "warpid", "ctaid.x", "ctaid.y", "ctaid.z",
    ];
    let reads = (0..)
        .zip(names)
        .map(|(r, name)| format!("s2r r{r}, %{name}\n"));
    let stores = (0..8).map(|r| format!("st.b8 [r8 + {r}], r{r}\n"));
    let kernel = kernel(&format!(
        ".param u32 out
        {}
        mad r8, r7, c[nctaid.y], r6
        mad r8, r8, c[nctaid.x], r5
        lea r9, r4, 5, r3
        mad r8, r8, 45, r9
        lea r8, r8, 3, c[out]
        {}
        exit",
        reads.collect::<String>(),
        stores.collect::<String>()
    ));
    let mut device = model(&[]);
    let out = device.alloc::<u8>(12 * 45 * 8).unwrap();
    let launch = Launch::new((2, 3, 2), (5, 3, 3));
    device
        .launch(&kernel, launch, &[(&out).into()])
        .unwrap()
        .wait()
        .unwrap();

    let thread = |b: u8, t: u8| {
        [
            t % 5,
            t / 5 % 3,
            t / 15,
            t % 32,
            t / 32,
            b % 2,
            b / 2 % 3,
            b / 6,
        ]
    };
    let expected: Vec<u8> = (0..12)
        .flat_map(|b| (0..45).flat_map(move |t| thread(b, t)))
        .collect();
    assert_eq!(device.read(&out).unwrap(), expected);
}

#[test]
fn the_highest_lane_wins_a_store_to_one_address() {
    let kernel = kernel(".param u32 out\ns2r r0, %tid.x\nst.b32 [rz + c[out]], r0\nexit");
    let mut device = model(&[]);
    let out = device.alloc::<u32>(1).unwrap();
    device
        .launch(&kernel, Launch::new(1, 27), &[(&out).into()])
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(device.read(&out).unwrap(), [26]);
}
