mod tally;
mod unit;

use crate::bench::Testbench;

pub const ALL: &[Testbench] = &[unit::TESTBENCH, tally::TESTBENCH];
