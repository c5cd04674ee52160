mod block_dispatcher;
mod block_placer;
mod coordinate_counter;
mod core_lease;
mod stream_ranking;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    block_dispatcher::TESTBENCH,
    coordinate_counter::TESTBENCH,
    block_placer::TESTBENCH,
    block_dispatcher::STREAMS,
    core_lease::TESTBENCH,
    stream_ranking::TESTBENCH,
];
