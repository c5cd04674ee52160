mod barrier;
mod fetch;
mod issue;
mod partition;
mod register_file;
mod slot_numbering;
mod whole;

use crate::bench::Testbench;

pub fn all() -> Vec<Testbench> {
    let own = [slot_numbering::TESTBENCH, partition::TESTBENCH];
    [
        fetch::ALL,
        issue::ALL,
        barrier::ALL,
        register_file::ALL,
        &own,
        whole::ALL,
    ]
    .concat()
}
