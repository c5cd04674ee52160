//! The checker is given traces written out here: a right one, and then one wrong in each way.

mod faults;
mod ordering;
mod results;

use std::cell::RefCell;
use std::rc::Rc;

use heddle_isa::{Config, Dim3, Instruction, Launch, assemble};

use super::{Checker, FaultReport, MemoryCheck};
use crate::{Cause, Error, Event, StackEntry, Stats};
use heddle_model::Notes;
use heddle_model::job::{Job, WarpId};
use heddle_model::lanes::Words;
use heddle_model::memory::{Allocator, Memory, Owner};

/// Where the kernel's one buffer is. It holds 10, 20, 30 and 40.
const DATA: u32 = 4096;
const FIRST_WARP: WarpId = WarpId {
    block: Dim3::new(0, 0, 0),
    warp: 0,
};
const SLOT: usize = 3;

/// What the RTL does in one cycle.
#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "a trace is a few dozen of these")]
enum Cycle {
    Trace(Event),
    /// A word reaches the DRAM.
    Port(u32, u32),
    Fault(FaultReport),
    /// The thread instruction counter is off by one.
    Miscount,
    Hang,
    /// The trace stops before the launch does.
    Enough,
    /// The checker must have given up, at this PC and for these lanes.
    Parted(u32, u32),
    /// A long time passes.
    Wait,
}

fn words(values: &[u32]) -> Words {
    std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0xdead))
}

fn launch(block: u32, mask: u32) -> Cycle {
    Cycle::Trace(Event::Launch {
        slot: SLOT,
        block: Dim3::new(block, 0, 0),
        warp: 0,
        mask,
    })
}

fn issue(pc: u32, active: u32, execute: u32) -> Cycle {
    Cycle::Trace(Event::Issue {
        slot: SLOT,
        pc,
        active,
        execute,
    })
}

fn write(register: usize, mask: u32, values: &[u32]) -> Cycle {
    Cycle::Trace(Event::RegisterWrite {
        slot: SLOT,
        bank: 0,
        register,
        mask,
        values: words(values),
    })
}

fn predicate(predicate: usize, mask: u32, values: u32) -> Cycle {
    Cycle::Trace(Event::PredicateWrite {
        slot: SLOT,
        predicate,
        mask,
        values,
    })
}

/// A store if it has data.
fn access(pc: u32, mask: u32, addresses: &[u32], data: &[u32]) -> Cycle {
    let store = !data.is_empty();
    Cycle::Trace(Event::Access {
        slot: SLOT,
        pc,
        store,
        atomic: false,
        part: 0,
        mask,
        addresses: words(addresses),
        data: words(data),
    })
}

fn stack(top: bool, depth: usize, reconvergence_pc: Option<u32>, pc: u32, mask: u32) -> Cycle {
    let entry = StackEntry {
        reconvergence_pc,
        pc,
        mask,
    };
    Cycle::Trace(Event::StackWrite {
        slot: SLOT,
        depth,
        top,
        entry,
    })
}

fn retire() -> Cycle {
    Cycle::Trace(Event::Retire { slot: SLOT })
}

fn fault(cause: Cause, pc: u32, lanes: u32, address: u32) -> Cycle {
    Cycle::Fault(FaultReport {
        cause,
        id: FIRST_WARP,
        pc,
        lanes,
        address,
    })
}

/// Checks a trace of `blocks` blocks of four threads. An entry's index is its cycle.
fn check(source: &str, blocks: u32, trace: &[Cycle]) -> Result<(), Error> {
    check_launch(source, Launch::new(blocks, 4), trace)
}

fn check_launch(source: &str, launch: Launch, trace: &[Cycle]) -> Result<(), Error> {
    let config = Config::default();
    let kernel = assemble("k.s", source).unwrap();
    let mut allocator = Allocator::new(config.memory_bytes());
    assert_eq!(
        allocator.allocate(16, Owner::Buffer(0), "data").unwrap(),
        DATA
    );
    let job = Job {
        blanks: None,
        config: &config,
        allocator: &allocator,
        kernel: &kernel,
        code: kernel
            .words()
            .iter()
            .copied()
            .map(Instruction::decode)
            .collect(),
        code_address: 0,
        local_area: 0..0,
        log: 0..0,
        launch,
        occupancy: launch.occupancy(&kernel, &config).unwrap(),
        constants: Vec::new(),
    };
    let mut dram = Memory::new(config.memory_bytes());
    dram.write(
        DATA,
        [10u32, 20, 30, 40].map(u32::to_le_bytes).as_flattened(),
    );
    let (mut memory, mut notes) = (
        dram.clone(),
        Notes::new(&job, heddle_model::sanitizer::Checks::None),
    );
    let memory = Rc::new(RefCell::new(MemoryCheck::new(&mut memory)));
    let mut checker = Checker::new(&job, memory.clone(), &mut notes);
    let mut stats = Stats::new(job.occupancy);
    for (cycle, entry) in (0..).zip(trace) {
        match *entry {
            Cycle::Trace(event) => {
                checker.event(cycle, &event)?;
                if let Event::Issue { active, .. } = event {
                    stats.warp_instructions += 1;
                    stats.thread_instructions += u64::from(active.count_ones());
                }
            }
            Cycle::Port(address, value) => {
                dram.set_word(address, value);
                (memory.borrow_mut()).port_write(
                    cycle,
                    address & !31,
                    0xf << (address % 32),
                    &dram,
                );
            }
            Cycle::Fault(report) => return Err(checker.fault(cycle, &report)),
            Cycle::Miscount => stats.thread_instructions += 1,
            Cycle::Parted(pc, lanes) => {
                let site = checker.parted(SLOT).unwrap();
                assert_eq!((site.pc, site.lanes), (pc, lanes));
                return Ok(());
            }
            Cycle::Enough => return Ok(()),
            Cycle::Hang => return Err(checker.stalled(cycle)),
            Cycle::Wait => checker.check_faults_are_prompt(cycle + 5000)?,
        }
    }
    checker.finish(trace.len() as u64, true, &dram, &stats)
}

/// Asserts a mismatch at the instruction `pc`, whose report has each of `parts`.
#[track_caller]
fn assert_mismatch(outcome: Result<(), Error>, pc: Option<u32>, parts: &[&str]) {
    let Err(Error::Mismatch(mismatch)) = outcome else {
        panic!("expected a mismatch, and got {outcome:?}");
    };
    let report = mismatch.to_string();
    assert_eq!(mismatch.site.map(|site| site.pc), pc, "{report}");
    for part in parts {
        assert!(report.contains(part), "`{part}` is not in:\n{report}");
    }
}
