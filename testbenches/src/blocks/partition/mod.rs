mod junction;
mod whole;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[junction::TESTBENCH, whole::TESTBENCH];
