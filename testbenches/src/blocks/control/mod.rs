mod counters;
mod dispatch;
mod fault_recorder;
mod registers;
mod stream;
mod stream_counters;
mod whole;

use crate::bench::Testbench;

pub fn all() -> Vec<Testbench> {
    let own = [
        counters::TESTBENCH,
        fault_recorder::TESTBENCH,
        registers::TESTBENCH,
        stream::TESTBENCH,
        stream_counters::TESTBENCH,
        whole::TESTBENCH,
    ];
    [dispatch::ALL, &own].concat()
}
