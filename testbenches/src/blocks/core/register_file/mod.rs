mod allocator;
mod arbiter;
mod bank;
mod beat_picker;
mod collector;
mod dispatch_port;
mod operand_reader;
mod read_crossbar;
mod register_map;
mod row_queue;
mod whole;
mod write_arbiter;

use heddle_hw::core::register_file::{RowRequest, Sources, Task};
use heddle_isa::BankLayout;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    read_crossbar::TESTBENCH,
    register_map::TESTBENCH,
    allocator::TESTBENCH,
    beat_picker::TESTBENCH,
    operand_reader::TESTBENCH,
    row_queue::TESTBENCH,
    collector::TESTBENCH,
    arbiter::TESTBENCH,
    write_arbiter::TESTBENCH,
    bank::TESTBENCH,
    dispatch_port::TESTBENCH,
    whole::TESTBENCH,
];

/// Where a register of the instruction's warp lives.
fn location(issued: &Issued, register: RegisterId, config: &Config) -> Location {
    let swizzled = config.bank_layout() != BankLayout::Naive;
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

/// Where one row of a register lives, given where its first does.
fn row_location(register: Location, first_thread: u32, config: &Config) -> Location {
    let skew =
        first_thread / config.lanes() * u32::from(config.bank_layout() == BankLayout::Skewed);
    Location {
        bank: ((register.bank.to_u32() + skew) % 4).to_bits(),
        ..register
    }
}

fn random_task(random: &mut Random, unit: UnitSet, config: &Config) -> Task {
    let operation = random.operation(&[Action::Add], config);
    let beats = first_threads(&operation, config).into_iter();
    Task {
        operation,
        unit,
        sources: Sources {
            reads: random.bits(),
            a: random.location(),
            b: random.location(),
            c: random.location(),
            beats: bits(set_of(beats.map(|it| it as usize))),
        },
        scalar: random.bits(),
    }
}

/// The rows that an instruction reads of one operand, in order.
fn rows_of(sources: Sources, operand: usize, config: &Config) -> Vec<RowRequest> {
    let register = [sources.a, sources.b, sources.c][operand];
    let beats = members(sources.beats).filter(|_| has(sources.reads, operand));
    let request = |first| row_request(true, row_location(register, first, config), first);
    beats.map(|first| request(first as u32)).collect()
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
