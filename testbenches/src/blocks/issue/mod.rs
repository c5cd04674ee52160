mod commit;
mod divergence;
mod pairing;
mod predicate_file;
mod queue;
mod scalar_read;
mod scheduler;
mod scoreboard;
mod sequencer;
mod simt_stack;
mod stage;
mod threads;
mod warp_selector;
mod warp_tracker;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    sequencer::TESTBENCH,
    commit::TESTBENCH,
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
    scoreboard::ENTRIES,
    scoreboard::ANY,
    scoreboard::read_guard::TESTBENCH,
    simt_stack::branch_order::TESTBENCH,
    simt_stack::TESTBENCH,
    warp_selector::TESTBENCH,
    warp_tracker::TESTBENCH,
    stage::TESTBENCH,
    queue::TESTBENCH,
    pairing::TESTBENCH,
    divergence::TESTBENCH,
    queue::OUTLET,
    threads::parts::PATH_DECODER,
    threads::parts::MEMBER_READER,
    threads::parts::BARRIERS,
    threads::parts::RESUME_PCS,
    threads::TESTBENCH,
];
