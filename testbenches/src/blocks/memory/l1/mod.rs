mod policy;
mod shared_memory;
mod whole;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[
    policy::TESTBENCH,
    shared_memory::TESTBENCH,
    whole::TESTBENCH,
];
