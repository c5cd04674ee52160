mod commit;
mod divergence;
mod instruction_buffer;
mod pairing;
mod pipeline;
mod predicate_file;
mod queue;
mod run_ahead;
mod scalar_path;
mod scalar_read;
mod scheduler;
mod scoreboard;
mod sequencer;
mod simt_stack;
mod splitter;
mod stage;
mod stalls;
mod threads;
mod warp_selector;
mod warp_tracker;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    sequencer::TESTBENCH,
    instruction_buffer::TESTBENCH,
    commit::TESTBENCH,
    pipeline::TESTBENCH,
    pipeline::SECOND_WAY,
    stalls::TESTBENCH,
    predicate_file::TESTBENCH,
    scalar_read::TESTBENCH,
    scheduler::LRR,
    scheduler::GTO,
    scheduler::TWO_LEVEL,
    scheduler::ANY,
    scoreboard::footprint::FOOTPRINT_OF,
    scoreboard::footprint::OVERLAP,
    scoreboard::bits::TESTBENCH,
    scoreboard::BITS,
    scoreboard::entries::TESTBENCH,
    scoreboard::entries::PAIRED,
    scoreboard::ENTRIES,
    scoreboard::ANY,
    scoreboard::read_guard::TESTBENCH,
    simt_stack::branch_order::TESTBENCH,
    simt_stack::TESTBENCH,
    warp_selector::TESTBENCH,
    warp_tracker::TESTBENCH,
    stage::TESTBENCH,
    queue::TESTBENCH,
    splitter::TESTBENCH,
    pairing::TESTBENCH,
    run_ahead::TESTBENCH,
    scalar_path::LAYOUT_FINDER,
    scalar_path::RULES,
    scalar_path::TRACKER,
    divergence::TESTBENCH,
    queue::UNIT_QUEUES,
    threads::parts::PATH_DECODER,
    threads::tables::PATH_QUEUE,
    threads::tables::MEMBER_MASKS,
    threads::tables::GATES,
    threads::tables::WARPS_TABLE,
    threads::parts::BARRIERS,
    threads::parts::RESUME_PCS,
    threads::TESTBENCH,
];
