mod arbiter;
mod atomic;
mod cache;
mod dram;
mod interconnect;
mod l1;
mod l2;
mod whole;

use crate::bench::Testbench;

pub fn all() -> Vec<Testbench> {
    let own = [arbiter::TESTBENCH, l2::TESTBENCH, whole::TESTBENCH];
    [
        atomic::ALL,
        cache::ALL,
        l1::ALL,
        interconnect::ALL,
        dram::ALL,
        &own,
    ]
    .concat()
}
