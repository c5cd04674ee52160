mod arbiter;
mod dram;
mod interconnect;
mod l1;
mod l2;
mod snooper;
mod whole;

use heddle_hw::memory::{Client, SharedRequest};

use crate::blocks::support::*;

pub fn all() -> Vec<Testbench> {
    let shared = [
        snooper::TESTBENCH,
        interconnect::TESTBENCH,
        l2::LINES,
        l2::WHOLE,
        dram::SCHEDULER,
        dram::CONTROLLER,
        whole::TESTBENCH,
    ];
    [arbiter::ALL, l1::ALL, &shared].concat()
}

/// A read, a write or an atomic, of one of the first few lines.
fn random_request(random: &mut Random, lines: u32) -> SharedRequest {
    let kind = random.below(5);
    let word = bits(0xf << (4 * random.below(8)));
    SharedRequest {
        client: Client {
            core: random.bits(),
            is_fetch: kind == 4,
        },
        access: MemoryRequest {
            write: kind < 2,
            address: (32 * random.below(lines)).to_bits(),
            byte_enable: if kind == 0 { word } else { random.bits() },
            data: line_of(random.bytes()),
        },
        atomic: RemoteAtomic {
            valid: kind == 0,
            operation: random.pick(&ATOMICS),
            expected: random.bits(),
        },
    }
}
