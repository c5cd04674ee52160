use heddle_hw::control::{Controller, counters, map};
use heddle_isa::abi::{BLOCK_DIM_OFFSET, GRID_DIM_OFFSET};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "controller",
    summary: "Gives a launch's blocks to the cores, counts what they report, and ends at a fault",
    run: |options| each_config(options, &["cores=2 warps=2 streams=2"], check),
};

const BLOCKS: u32 = 5;

fn write(bench: &mut Bench<Controller>, address: u32, value: u32) -> Result<()> {
    (bench.host.address.next, bench.host.write_data.next) = (address.to_bits(), value.to_bits());
    pulse(bench, |dut| &mut dut.host.write)
}

fn read(bench: &mut Bench<Controller>, address: u32) -> Result<u32> {
    bench.host.address.next = address.to_bits();
    bench.tick()?;
    Ok(bench.host.read_data.val().to_u32())
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Controller::new(config), options, |dut| &mut dut.clock)?;
    bench.memory.quiet.next = bits(0b11);
    (bench.cores.iter_mut()).for_each(|core| core.flushed.next = true);
    for (offset, x) in [(BLOCK_DIM_OFFSET, 1), (GRID_DIM_OFFSET, BLOCKS)] {
        for (axis, size) in [(0, x), (4, 1), (8, 1)] {
            write(&mut bench, map::CONSTANT_BANK + offset + axis, size)?;
        }
    }
    write(&mut bench, map::CONTROL, map::START)?;

    // Each warp is resident for one cycle, in which it issues an instruction and misses once.
    let (mut blocks, mut cycles, mut flushes, mut round) = (Vec::new(), 0, 0, Round::whole());
    while round.goes_on(bench.busy.val())? {
        cycles += u32::from(bench.counting.val().any());
        flushes += u32::from(bench.memory.flush.val());
        let launches = Vec::from_iter(bench.cores.iter().map(|it| it.dispatcher.new_warp.val()));
        (bench.cores.iter_mut()).for_each(|core| core.dispatcher.new_warp_ready.next = true);
        bench.tick()?;
        for (core, launch) in bench.cores.iter_mut().zip(launches) {
            blocks.extend(launch.valid.then(|| launch.context.block.x.to_u32()));
            core.dispatcher.resident.next = bits(set_of(launch.valid.then(|| launch.warp.index())));
            core.partition_counts[0].next.issue_slots = launch.valid;
            core.core_counts.next.icache_misses = launch.valid;
        }
    }
    expect_eq!(bench, (blocks, flushes), (Vec::from_iter(0..BLOCKS), 1));
    for counter in counters(config) {
        let expected = match counter.name {
            "cycles" => cycles,
            "stall_idle" => continue,
            "issue_slots" | "icache_misses" => BLOCKS,
            _ => 0,
        };
        let found = read(&mut bench, counter.address)?;
        expect_eq!(bench, (counter.name, found), (counter.name, expected));
    }

    write(&mut bench, map::CONTROL, map::START)?;
    bench.cores[1].fault.next.cause = FaultCause::Trap;
    bench.ticks(25)?;
    let fault = [
        read(&mut bench, map::FAULT_CORE)?,
        read(&mut bench, map::FAULT_CAUSE)?,
    ];
    expect_eq!(
        bench,
        (bench.memory.stopped.val().to_u32(), fault),
        (0b11, [1, FaultCause::Trap as u32])
    );
    Ok(())
}
