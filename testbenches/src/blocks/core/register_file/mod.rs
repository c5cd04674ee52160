mod allocator;
mod arbiter;
mod bank;
mod collector;
mod dispatch_port;
mod operand_store;
mod read_crossbar;
mod register_map;
mod whole;

use heddle_hw::core::register_file::{RowRequest, Task};
use heddle_isa::BankLayout;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    read_crossbar::TESTBENCH,
    register_map::TESTBENCH,
    allocator::TESTBENCH,
    operand_store::TESTBENCH,
    collector::TESTBENCH,
    arbiter::TESTBENCH,
    bank::TESTBENCH,
    dispatch_port::TESTBENCH,
    whole::TESTBENCH,
];

/// Where a register of the instruction's warp lives.
fn location(issued: &Issued, register: RegisterId, config: &Config) -> Location {
    let swizzled = config.bank_layout() == BankLayout::Swizzled;
    let rotation = if swizzled {
        issued.operation.destination.warp.index()
    } else {
        0
    };
    Location {
        bank: ((register.index() + rotation) % 4).to_bits(),
        group: (issued.register_base.index() + register.index() / 4).to_bits(),
    }
}

/// The last collector is the load/store unit's, and the arithmetic unit shares it only if it must.
fn serves(collector: usize, unit: UnitSet, config: &Config) -> bool {
    let last = config.collectors() as usize - 1;
    last == 0 || (collector == last) == (unit == memory_unit())
}

fn random_task(random: &mut Random, unit: UnitSet, config: &Config) -> Task {
    Task {
        operation: random.operation(&[Action::Add], config),
        unit,
        reads: random.bits(),
        a: random.location(),
        b: random.location(),
        c: random.location(),
        scalar: random.bits(),
    }
}

fn row_request(valid: bool, location: Location, first_thread: u32) -> RowRequest {
    RowRequest {
        valid,
        location,
        first_thread: first_thread.to_bits(),
    }
}

/// The first thread of any one beat.
fn random_beat(random: &mut Random, config: &Config) -> u32 {
    random.below(config.beats()) * config.lanes()
}
