//! What is proved, of which block, and the faults that show that each proof can fail.

use heddle_hw::common::{Fifo, PipelineRegister};
use heddle_hw::core::barrier::BarrierUnit;
use heddle_hw::core::fetch::InstructionCache;
use heddle_hw::core::issue::scheduler::WarpScheduler;
use heddle_hw::core::issue::scoreboard::{ReadGuard, Scoreboard};
use heddle_hw::core::issue::simt_stack::SimtStack;
use heddle_hw::core::issue::threads::ThreadScheduler;
use heddle_hw::core::issue::{Pairing, Sequencer, WarpSelector};
use heddle_hw::core::register_file::{BankArbiter, RegisterFile, WriteArbiter};
use heddle_hw::memory::cache::{Cache, MissQueue, Shape};
use heddle_hw::memory::interconnect::PacketCrossbar;
use heddle_hw::memory::{L2Slice, MemoryArbiter};
use heddle_isa::Replacement;
use heddle_synth::{Fault, lower};
use rust_hdl_core::prelude::{Bit, Bits};

use super::Proof;

const fn low(bit: usize) -> Fault {
    Fault::Stuck { bit, value: false }
}

const fn high(bit: usize) -> Fault {
    Fault::Stuck { bit, value: true }
}

const SIMT_STACK: Proof = Proof {
    name: "simt-stack",
    claim: "No thread is lost or duplicated, and each resumes at its own PC",
    settings: "warps=1 stack_depth=4",
    block: |config| lower(&SimtStack::new(config)),
    properties: include_str!("properties/simt_stack.sv"),
    handshakes: false,
    bound: Some(22),
    breakages: &[("both_run.q", low(0)), ("stack.q.live", high(1))],
};

const SCOREBOARD: Proof = Proof {
    name: "scoreboard-entries",
    claim: "No instruction is clear that reads or writes what is still to be written, and none waits for nothing",
    settings: "warps=2 scoreboard_entries=2",
    block: |config| lower(&Scoreboard::new(config)),
    properties: concat!(
        include_str!("properties/instructions.sv"),
        include_str!("properties/scoreboard.sv")
    ),
    handshakes: false,
    bound: None,
    breakages: &[
        ("entries[0].chained.overlaps", low(0)),
        ("entries[0].overlaps[1][1].span", low(1)),
    ],
};

const BANK_ARBITER: Proof = Proof {
    name: "arbiter-dual",
    claim: "A bank is granted to one reader a cycle, reads the row asked for, and never idles",
    settings: "collectors=1",
    block: |config| lower(&BankArbiter::new(config)),
    properties: include_str!("properties/bank_arbiter.sv"),
    handshakes: false,
    bound: None,
    breakages: &[("queue.older[2]", low(0)), ("read_granted[1]", high(0))],
};

const OPERANDS: Proof = Proof {
    name: "operands-dual",
    claim: "Through the arbiter, the crossbar and the collectors, every beat gets its own operands",
    settings: "lanes=16 registers=128",
    block: |config| lower(&RegisterFile::new(config)),
    properties: include_str!("properties/register_file.sv"),
    handshakes: false,
    bound: Some(9),
    breakages: &[
        ("read_crossbar.select[1]", low(1)),
        ("arbiter.read_granted[0]", high(0)),
    ],
};

const FIFO: Proof = Proof {
    name: "fifo",
    claim: "Valid and ready hold, and items leave once each and in order",
    settings: "",
    block: |_| lower(&Fifo::<Bits<4>>::new(4)),
    properties: include_str!("properties/queue.sv"),
    handshakes: true,
    bound: None,
    breakages: &[("pointers.full.q", low(0))],
};

const SEQUENCER: Proof = Proof {
    name: "sequencer",
    claim: "Valid and ready hold",
    block: |_| lower(&Sequencer::default()),
    properties: "wire interrupted = reset;\n",
    breakages: &[("instruction.ready", high(0))],
    ..FIFO
};

const CACHE: Shape = Shape {
    ways: 2,
    sets: 2,
    constant_sets: None,
    replacement: Replacement::RoundRobin,
    depth: 4,
    writes: 2,
    mshrs: 2,
    invalidates: false,
    line_mask: 7,
};

pub const PROOFS: &[Proof] = &[
    SIMT_STACK,
    Proof {
        name: "simt-stacks",
        settings: "warps=2 stack_depth=4",
        bound: Some(15),
        breakages: &[("stacks.write_address", low(0))],
        ..SIMT_STACK
    },
    Proof {
        name: "threads",
        claim: "No thread is lost or duplicated, each resumes at its own PC, and none passes the block barrier early",
        settings: "warps=1 divergence=its",
        block: |config| lower(&ThreadScheduler::new(config)),
        properties: include_str!("properties/threads.sv"),
        bound: Some(30),
        breakages: &[
            ("pcs.best.q.threads", high(1)),
            ("threads.q.blocked", low(0)),
        ],
        ..SIMT_STACK
    },
    SCOREBOARD,
    Proof {
        name: "scoreboard-dual",
        claim: "The same when both instructions of a pair issue at once",
        settings: "warps=2 scoreboard_entries=2 issue_width=2",
        properties: concat!(
            "`define DUAL\n",
            include_str!("properties/instructions.sv"),
            include_str!("properties/scoreboard.sv")
        ),
        breakages: &[
            ("port.reserve.both_clear", high(0)),
            ("port.reserve.entries[1]", low(0)),
        ],
        ..SCOREBOARD
    },
    Proof {
        name: "pairing",
        claim: "Two instructions issue together only if neither need wait for the other, or for anything else",
        settings: "warps=2 issue_width=2",
        block: |config| lower(&Pairing::new(config)),
        properties: concat!(
            include_str!("properties/instructions.sv"),
            include_str!("properties/pairing.sv")
        ),
        breakages: &[
            ("overlaps[0].overlaps", low(0)),
            ("overlaps[1].overlaps", low(0)),
        ],
        ..SCOREBOARD
    },
    Proof {
        name: "scoreboard-bits",
        settings: "warps=2 scoreboard=bits",
        breakages: &[
            ("bits[0].warps[0].predicates.q", low(1)),
            ("bits[0].warps[0].second.q.c_span", low(0)),
        ],
        ..SCOREBOARD
    },
    Proof {
        name: "read-guard",
        claim: "A warp is held from a unit exactly while it has operands to read for another",
        settings: "warps=2 issue_queue=4 load_store_queue=4",
        block: |config| lower(&ReadGuard::new(config)),
        properties: include_str!("properties/read_guard.sv"),
        breakages: &[("collected[1].valid", high(0))],
        ..SCOREBOARD
    },
    Proof {
        name: "warp-selector",
        claim: "No warp is picked that the scoreboard, the read guard or a barrier holds, or that is already issuing",
        settings: "warps=4 scheduler=lrr",
        block: |config| lower(&WarpSelector::new(config)),
        properties: include_str!("properties/warp_selector.sv"),
        breakages: &[("held[0]", low(2)), ("issuing.q", low(1))],
        ..SCOREBOARD
    },
    BANK_ARBITER,
    Proof {
        name: "arbiter-single",
        settings: "collectors=1 bank_ports=single",
        ..BANK_ARBITER
    },
    Proof {
        name: "write-arbiter",
        claim: "Each row of a result is written once, and the arithmetic unit never waits",
        block: |config| lower(&WriteArbiter::new(config, 2)),
        properties: include_str!("properties/write_arbiter.sv"),
        breakages: &[("done[0].q", low(0)), ("ports[0].ready", high(0))],
        ..FIFO
    },
    OPERANDS,
    Proof {
        name: "operands-single",
        settings: "lanes=16 registers=128 bank_ports=single parallel_reads=false",
        ..OPERANDS
    },
    Proof {
        name: "lrr",
        claim: "A warp that stays ready is picked before any other is picked twice",
        settings: "warps=7 scheduler=lrr",
        block: |config| lower(&WarpScheduler::new(config)),
        properties: include_str!("properties/loose_round_robin.sv"),
        breakages: &[("lrr[0].picker.last.q", low(2))],
        ..SCOREBOARD
    },
    Proof {
        name: "barrier",
        claim: "A block's warps are let go exactly when all of its live ones have arrived",
        settings: "warps=6",
        block: |config| lower(&BarrierUnit::new(config)),
        properties: include_str!("properties/barrier.sv"),
        breakages: &[
            ("new_warp.valid", low(0)),
            ("firsts.q", high(4)),
            ("running", high(1)),
        ],
        ..SCOREBOARD
    },
    FIFO,
    Proof {
        name: "pipeline-register",
        block: |_| lower(&PipelineRegister::<Bits<4>>::default()),
        breakages: &[("push.ready", high(0))],
        ..FIFO
    },
    SEQUENCER,
    Proof {
        name: "memory-port",
        block: |_| lower(&MemoryArbiter::new()),
        properties: include_str!("properties/memory_port.sv"),
        breakages: &[
            ("memory.request.ready", high(0)),
            ("core.data.response.ready", high(0)),
        ],
        ..SEQUENCER
    },
    Proof {
        name: "packet-crossbar",
        claim: "Every packet reaches its own output once and in order, and the inputs take turns",
        block: |_| lower(&PacketCrossbar::<Bits<5>>::new(3, 2)),
        properties: include_str!("properties/crossbar.sv"),
        breakages: &[("inputs[1].ready", high(0)), ("pickers[0].take", low(0))],
        ..FIFO
    },
    Proof {
        name: "miss-queue",
        claim: "Each request that waits for memory takes its own responses, and is then answered once",
        block: |_| lower(&MissQueue::<Bits<3>>::new(&CACHE)),
        properties: include_str!("properties/miss_queue.sv"),
        handshakes: false,
        breakages: &[
            ("evicted.q", low(0)),
            ("answered.q", low(0)),
            ("has_turn.q", high(0)),
        ],
        ..FIFO
    },
    Proof {
        name: "cache",
        claim: "Hit or miss, no request is lost or answered twice, the MSHRs are never exceeded, and nothing sticks",
        block: |_| lower(&Cache::<Bit>::new(&CACHE)),
        properties: include_str!("properties/cache.sv"),
        bound: Some(20),
        breakages: &[
            ("below.request.valid", low(0)),
            ("misses.has_turn.q", high(0)),
            ("requester.mshrs.full", low(0)),
        ],
        ..FIFO
    },
    Proof {
        name: "l2",
        claim: "A load gets what the stores before it left, even through a write-back and a new fetch",
        block: |_| {
            lower(&L2Slice::new(&Shape {
                ways: 1,
                writes: 4,
                mshrs: 4,
                ..CACHE
            }))
        },
        properties: include_str!("properties/l2.sv"),
        handshakes: false,
        bound: Some(30),
        breakages: &[
            ("cache.rewrite.halves", low(0)),
            ("memory.request.payload.modification.data", low(0)),
        ],
        ..FIFO
    },
    Proof {
        name: "instruction-cache",
        settings: "icache_bytes=64",
        block: |config| lower(&InstructionCache::new(config)),
        properties: "wire interrupted = reset;\nassign code_address = 32'h1fe0;\n",
        breakages: &[("memory_request.valid", high(0))],
        ..SEQUENCER
    },
];
