mod age_matrix;
mod counter_bank;
mod crossbar;
mod delay;
mod fifo;
mod gated_register;
mod multiplexer;
mod occupancy;
mod pipeline_register;
mod population_count;
mod port_merger;
mod priority_encoder;
mod reorder_buffer;
mod round_robin;
mod shift_queue;
mod turns;
mod valid_line;
mod warp_counters;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    age_matrix::TESTBENCH,
    counter_bank::TESTBENCH,
    crossbar::TESTBENCH,
    delay::TESTBENCH,
    gated_register::TESTBENCH,
    fifo::FIFO,
    fifo::LONG_FIFO,
    fifo::REGISTERED_FIFO,
    fifo::REGISTERED_RAM,
    fifo::POINTERS,
    multiplexer::TESTBENCH,
    pipeline_register::TESTBENCH,
    population_count::TESTBENCH,
    priority_encoder::TESTBENCH,
    occupancy::TESTBENCH,
    reorder_buffer::TESTBENCH,
    shift_queue::TESTBENCH,
    round_robin::TESTBENCH,
    turns::TESTBENCH,
    valid_line::TESTBENCH,
    port_merger::TESTBENCH,
    warp_counters::TESTBENCH,
];
