//! Litmus tests of PTX's memory model: two threads race, and some outcomes are forbidden.
//!
//! Each test is run many times in one launch, on fresh words `x` and `y`, with the second thread
//! starting earlier or later. Both threads have just read both words, so their L1s have them.

use std::collections::BTreeSet;

use heddle_compiler::{Options, compile};
use heddle_isa::Launch;
use heddle_sim::{Builder, Device};
use heddle_synth::Fault;

use crate::config;

const ROUNDS: usize = 24;

/// A thread's code may load into `a` and `b`. An outcome is the first thread's two, and then the second's.
struct Litmus {
    name: &'static str,
    threads: [&'static str; 2],
    forbidden: [u32; 4],
}

/// `FENCE` is any fence, `TOTAL` a sequentially consistent one, and `.S` the scope.
const TESTS: [Litmus; 8] = [
    Litmus {
        name: "message passing with fences",
        threads: [
            "st.relaxed.S.u32 [x], 1; FENCE; st.relaxed.S.u32 [y], 1;",
            "ld.relaxed.S.u32 a, [y]; FENCE; ld.relaxed.S.u32 b, [x];",
        ],
        forbidden: [0, 0, 1, 0],
    },
    Litmus {
        name: "message passing with release and acquire",
        threads: [
            "st.relaxed.S.u32 [x], 1; st.release.S.u32 [y], 1;",
            "ld.acquire.S.u32 a, [y]; ld.u32 b, [x];",
        ],
        forbidden: [0, 0, 1, 0],
    },
    Litmus {
        name: "message passing through atomics",
        threads: [
            "st.relaxed.S.u32 [x], 1; red.release.S.add.u32 [y], 1;",
            "atom.acquire.S.or.b32 a, [y], 0; ld.u32 b, [x];",
        ],
        forbidden: [0, 0, 1, 0],
    },
    Litmus {
        name: "message passing with plain data",
        threads: [
            "st.u32 [x], 1; FENCE; st.relaxed.S.u32 [y], 1;",
            "ld.relaxed.S.u32 a, [y]; FENCE; ld.u32 b, [x];",
        ],
        forbidden: [0, 0, 1, 0],
    },
    Litmus {
        name: "store buffering",
        threads: [
            "st.relaxed.S.u32 [x], 1; TOTAL; ld.relaxed.S.u32 a, [y];",
            "st.relaxed.S.u32 [y], 1; TOTAL; ld.relaxed.S.u32 a, [x];",
        ],
        forbidden: [0, 0, 0, 0],
    },
    Litmus {
        name: "load buffering",
        threads: [
            "ld.relaxed.S.u32 a, [y]; FENCE; st.relaxed.S.u32 [x], 1;",
            "ld.relaxed.S.u32 a, [x]; FENCE; st.relaxed.S.u32 [y], 1;",
        ],
        forbidden: [1, 0, 1, 0],
    },
    Litmus {
        name: "coherence of two reads",
        threads: [
            "st.relaxed.S.u32 [x], 1;",
            "ld.relaxed.S.u32 a, [x]; ld.relaxed.S.u32 b, [x];",
        ],
        forbidden: [0, 0, 1, 0],
    },
    // The load is of `x`, once an atomic has given the other thread time to come between.
    Litmus {
        name: "coherence of two writes",
        threads: [
            "st.relaxed.S.u32 [x], 1; atom.or.b32 b, [y], 0; mad.wide.u32 y, b, 4, x; ld.relaxed.S.u32 a, [y];",
            "st.relaxed.S.u32 [x], 2; atom.or.b32 b, [y], 0; mad.wide.u32 y, b, 4, x; ld.relaxed.S.u32 a, [y];",
        ],
        forbidden: [2, 0, 1, 0],
    },
];

/// The threads are the first of two warps, in one block or in two. `x` and `y` are in different rows
/// of the DRAM, and in different memory partitions if there are several.
fn kernel([first, second]: &[String; 2]) -> String {
    format!(
        ".version 7.0\n.target sm_75\n.address_size 64
        .entry litmus(.param .u64 cells, .param .u64 arrivals, .param .u64 outcomes) {{
            .reg .b32 a, b, n, who, round, goal; .reg .b64 x, y, gate, out; .reg .pred p, is_second;
            mov.u32 n, %laneid; setp.ne.u32 p, n, 0; @p ret;
            mov.u32 who, %ctaid.x; mov.u32 n, %warpid; add.u32 who, who, n; setp.ne.u32 is_second, who, 0;
            ld.param.u64 x, [cells]; ld.param.u64 gate, [arrivals]; ld.param.u64 out, [outcomes];
            mad.wide.u32 out, who, 8, out; mov.u32 round, 0;
        again:
            add.u64 y, x, 2304;
                        add.u32 round, round, 1; add.u32 goal, round, round; red.add.u32 [gate], 1;
        meet:
            atom.add.u32 n, [gate], 0; setp.lt.u32 p, n, goal; @p bra meet;
            ld.u32 a, [x]; ld.u32 b, [y]; shr.u32 a, a, 8; shr.u32 b, b, 8; add.u32 n, a, b; mad.wide.u32 x, n, 4, x;
            selp.u32 n, round, {half}, is_second;
        linger:
            mov.u32 goal, %clock; sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra linger;
            @is_second bra other;
            {first} bra done;
        other:
            {second}
        done:
            st.v2.u32 [out], {{a, b}}; add.u64 out, out, 16; add.u64 x, x, 32;
            setp.lt.u32 p, round, {ROUNDS}; @p bra again;
        }}",
        half = ROUNDS / 2
    )
}

fn builder(settings: &str) -> Builder {
    Device::builder(&config(settings)).memory_stalls(7)
}

/// What goes wrong in the tests. `level` is the scope as `membar` names it.
fn failures(builder: Builder, launch: Launch, scope: &str, level: &str) -> Vec<String> {
    let (mut device, mut failures) = (builder.build().unwrap(), Vec::new());
    let fences = [
        format!("membar.{level}"),
        format!("fence.sc.{scope}"),
        format!("fence.acq_rel.{scope}"),
    ];
    for Litmus {
        name,
        threads,
        forbidden,
    } in TESTS
    {
        let kinds = if threads[0].contains("FENCE") {
            3
        } else {
            1 + usize::from(threads[0].contains("TOTAL"))
        };
        for fence in &fences[..kinds] {
            let spell = |code: &str| {
                code.replace(".S.", &format!(".{scope}."))
                    .replace("FENCE", fence)
                    .replace("TOTAL", fence)
            };
            let kernel = compile(
                "litmus.ptx",
                kernel(&threads.map(spell)),
                &Options::default(),
            );
            let kernel = kernel.unwrap_or_else(|error| panic!("{error}"));
            let buffers = [1024, 1, 4 * ROUNDS].map(|words| device.alloc::<u32>(words).unwrap());
            let arguments = buffers.each_ref().map(Into::into);
            device
                .launch(&kernel, launch, &arguments)
                .unwrap()
                .wait()
                .unwrap();
            let outcomes = device.read(&buffers[2]).unwrap();
            let seen = BTreeSet::from_iter(outcomes.as_chunks::<4>().0);
            if seen.contains(&forbidden) {
                failures.push(format!("{name}, with {fence}, gives {forbidden:?}"));
            } else if seen.len() < 2 {
                failures.push(format!("the threads never race in {name}, with {fence}"));
            }
        }
    }
    failures
}

const TWO_CORES: &str = "cores=2 lanes=8 warps=1 l2_bytes=1024";
const NONE: [&str; 0] = [];

#[test]
fn warps_of_one_block_see_no_forbidden_outcome() {
    let builder = builder("schedulers=2 warps=2 divergence=its");
    assert_eq!(failures(builder, Launch::new(1, 64), "cta", "cta"), NONE);
}

#[test]
fn cores_see_no_forbidden_outcome() {
    assert_eq!(
        failures(builder(TWO_CORES), Launch::new(2, 1), "gpu", "gl"),
        NONE
    );
}

#[test]
fn cores_see_no_forbidden_outcome_when_the_dram_reorders() {
    let builder = builder(&format!("{TWO_CORES} dram=banked dram_banks=1"));
    assert_eq!(failures(builder, Launch::new(2, 1), "sys", "sys"), NONE);
}

#[test]
fn cores_see_no_forbidden_outcome_across_partitions() {
    for clusters in [1, 2] {
        let builder = builder(&format!(
            "{TWO_CORES} memory_partitions=4 clusters={clusters}"
        ));
        assert_eq!(failures(builder, Launch::new(2, 1), "gpu", "gl"), NONE);
    }
}

#[test]
fn caches_that_keep_stale_lines_fail() {
    let deaf = Fault::Stuck {
        bit: 0,
        value: false,
    };
    let builder = builder(TWO_CORES)
        .check(false)
        .plant_fault("cores[1].l1.cache.tags.invalidate", deaf);
    let failures = failures(builder, Launch::new(2, 1), "gpu", "gl");
    let stale = "message passing with plain data, with membar.gl, gives [0, 0, 1, 0]";
    assert!(failures.iter().any(|it| it == stale), "{failures:?}");
}
