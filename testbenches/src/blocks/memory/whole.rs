use heddle_hw::memory::MemorySystem;
use heddle_hw::memory::interconnect::device_address;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "memory-system",
    summary: "Answers each core's requests for code and data in order, with and without an L2",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "cores=1",
    "cores=2 memory_partitions=2 l2_bytes=256 dram=banked",
];

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(MemorySystem::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut memory, mut reference) =
        (Random::default(), Memory::default(), Memory::default());
    let kinds = if config.has_l2() {
        WITH_ATOMICS
    } else {
        READS_AND_WRITES
    };
    let mut cores = Vec::from_iter(
        (0..bench.cores.len()).map(|it| CoreClient::new(&mut random, &mut reference, kinds, it)),
    );
    let mut drams = Vec::from_iter(bench.drams.iter().map(|_| MemoryServer::new(&mut random)));
    let (mut has_flushed, mut round) = (false, Round::whole());
    while round.goes_on(!has_flushed || bench.control.flushing.val())? {
        let is_done = !cores.iter().any(CoreClient::is_waiting)
            && bench.control.quiet.val() == ones(config.cores());
        bench.control.flush.next = is_done && !has_flushed;
        has_flushed |= is_done;
        for (core, port) in cores.iter_mut().zip(bench.cores.iter_mut()) {
            core.drive(port);
        }
        for (dram, port) in drams.iter_mut().zip(bench.drams.iter_mut()) {
            dram.drive(&mut port.request, &mut port.response);
        }
        bench.settle()?;
        for (core, port) in cores.iter_mut().zip(bench.cores.iter()) {
            core.check(port)?;
        }
        for ((partition, dram), port) in (0..).zip(&mut drams).zip(bench.drams.iter()) {
            dram.serve(&port.request, &port.response, |request: MemoryRequest| {
                let address = device_address(config, partition, request.address.to_u32()).to_bits();
                memory.serve(MemoryRequest { address, ..request })
            })?;
        }
        bench.tick()?;
    }
    require!(
        bench,
        memory == reference,
        "the DRAMs have not had every write"
    );
    Ok(())
}
