//! Drives `heddle_top` through its ports, as a host and a memory would, with every output compared
//! between the simulators in every cycle.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use heddle_hw::control::map;
use heddle_hw::prelude::*;
use heddle_hw::top::Top;
use heddle_hw::types::Line;
use heddle_isa::abi::{PARAMETER_OFFSET, SHARED_GRANULE};
use heddle_isa::{Launch, assemble};

use crate::bench::{Bench, Options};

const CODE: u32 = 0x1000;
const DATA: u32 = 0x1100;
const THREADS: u32 = 40;
/// In the constant bank, after the block's three dimensions.
const GRID_OFFSET: u32 = 12;

const KERNEL: &str = "
    .param u32 data
    s2r r0, %tid.x
    lea r1, r0, 2, c[data]
    ld.b32 r2, [r1]
    setp.lt.u32 p0, r0, 5
    @p0 bra small
    mad r2, r2, r2, r0
small:
    st.b32 [r1], r2
    exit
";

struct System {
    top: Bench<Top>,
    /// Words, from address 0.
    memory: Vec<u32>,
    responses: VecDeque<Line>,
    /// Where the shared memory of each warp that was launched starts, in granules.
    shared_bases: Vec<usize>,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let config = Config::default().with(["warps=2", "registers=256", "icache_bytes=128"])?;
    let top = Bench::clocked(Top::with_trace(&config), options, |top| &mut top.clock)?;
    let mut system = System {
        top,
        memory: vec![0; 0x800],
        responses: VecDeque::new(),
        shared_bases: Vec::new(),
    };
    let kernel = assemble("short.s", KERNEL)?;
    let code = kernel
        .words()
        .iter()
        .flat_map(|&word| [word as u32, (word >> 32) as u32]);
    system.fill(CODE, code);
    system.fill(DATA, (0..THREADS).map(|thread| 100 + thread));

    let bank = kernel.constant_bank(&Launch::new(1, THREADS));
    for (offset, word) in (0..).step_by(4).zip(bank.as_chunks().0.iter().take(6)) {
        system.write(map::CONSTANT_BANK + offset, u32::from_le_bytes(*word))?;
    }
    system.write(map::CODE_ADDRESS, CODE)?;
    system.write(map::THREAD_REGISTERS, kernel.registers())?;

    // A misaligned pointer faults, and is reported.
    system.start(DATA + 2)?;
    system.wait()?;
    ensure!(
        system.read(map::STATUS)? == map::FAULTED,
        "the fault is not flagged"
    );
    let report = [
        map::FAULT_CAUSE,
        map::FAULT_WARP,
        map::FAULT_PC,
        map::FAULT_THREADS,
        map::FAULT_ADDRESS,
    ];
    let expected = [FaultCause::Misaligned as u32, 0, 2, 0xff, DATA + 2];
    for (register, expected) in report.into_iter().zip(expected) {
        let value = system.read(register)?;
        ensure!(
            value == expected,
            "register {register:#x} is {value:#x}, not {expected:#x}"
        );
    }

    // A launch that is aborted leaves no trace.
    system.start(DATA)?;
    (0..THREADS + 12).try_for_each(|_| system.tick())?;
    system.write(map::CONTROL, map::ABORT)?;
    system.wait()?;

    system.start(DATA)?;
    system.wait()?;
    ensure!(
        system.read(map::STATUS)? == 0,
        "the launch did not end cleanly"
    );
    let results = &system.memory[DATA as usize / 4..][..THREADS as usize];
    let expected = (0..THREADS).map(|t| {
        if t < 5 {
            100 + t
        } else {
            (100 + t) * (100 + t) + t
        }
    });
    ensure!(
        results.iter().copied().eq(expected),
        "the result is {results:?}"
    );
    let instructions = system.read(map::COUNTERS + 8)?;
    ensure!(
        instructions == 16,
        "the counter has {instructions} warp instructions, not 16"
    );

    // The trace shows where each block is placed. Between them, these sizes set every bit.
    system.write(map::CONSTANT_BANK, 1)?;
    system.write(map::CONSTANT_BANK + GRID_OFFSET, 2)?;
    for granules in [0x80, 0x7f] {
        system.write(map::SHARED_BYTES, granules * SHARED_GRANULE)?;
        system.shared_bases.clear();
        system.start(DATA)?;
        system.wait()?;
        let bases = &system.shared_bases;
        ensure!(
            *bases == [0, granules as usize],
            "blocks of {granules} granules start at {bases:?}"
        );
    }
    Ok(())
}

impl System {
    fn fill(&mut self, address: u32, words: impl Iterator<Item = u32>) {
        self.memory[address as usize / 4..]
            .iter_mut()
            .zip(words)
            .for_each(|(to, word)| *to = word);
    }

    /// One cycle, with a memory that takes a request in two cycles out of three.
    fn tick(&mut self) -> Result<()> {
        let top = &mut self.top;
        top.memory_request.ready.next = !top.cycle().is_multiple_of(3);
        top.memory_response.valid.next = !self.responses.is_empty();
        top.memory_response.payload.next = self.responses.front().copied().unwrap_or_default();
        if top.memory_response.ready.val() {
            self.responses.pop_front();
        }
        if top.memory_request.valid.val() && top.memory_request.ready.next {
            let request = top.memory_request.payload.val();
            let mut line = Line::default();
            for (index, word) in self.memory[request.address.index() / 4..][..8]
                .iter_mut()
                .enumerate()
            {
                if request.write && request.byte_enable.get_bit(4 * index) {
                    *word = request.data.get_bits::<32>(32 * index).index() as u32;
                }
                line.set_bits::<32>(32 * index, word.to_bits());
            }
            self.responses.push_back(line);
        }
        let launch = top.trace[0].cores[0].new_warp.val();
        if launch.valid && top.trace[0].running.val().any() {
            self.shared_bases.push(launch.context.shared_base.index());
        }
        top.tick()
    }

    fn write(&mut self, address: u32, value: u32) -> Result<()> {
        self.top.control.write.next = true;
        self.top.control.write_data.next = value.to_bits();
        self.read(address)?;
        self.top.control.write.next = false;
        Ok(())
    }

    fn read(&mut self, address: u32) -> Result<u32> {
        self.top.control.address.next = address.to_bits();
        self.tick()?;
        Ok(self.top.control.read_data.val().index() as u32)
    }

    fn start(&mut self, pointer: u32) -> Result<()> {
        self.write(map::CONSTANT_BANK + PARAMETER_OFFSET, pointer)?;
        self.write(map::CONTROL, map::START)
    }

    fn wait(&mut self) -> Result<()> {
        let start = self.top.cycle();
        while self.top.busy.val() {
            ensure!(self.top.cycle() < start + 500, "the launch does not end");
            self.tick()?;
        }
        ensure!(
            self.responses.is_empty(),
            "`busy` fell before memory had answered"
        );
        Ok(())
    }
}
