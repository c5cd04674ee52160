mod counter_bank;
mod counters;
mod fault_recorder;
mod registers;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    counter_bank::TESTBENCH,
    counters::DECODER,
    counters::TESTBENCH,
    fault_recorder::TESTBENCH,
    registers::TESTBENCH,
];
