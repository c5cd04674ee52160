use heddle_hw::memory::interconnect::Interconnect;

use super::Partitions;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "interconnect",
    summary: "Takes each core's requests to their partitions, and the answers back to that core",
    run: |options| {
        each_config(
            options,
            &["cores=3 clusters=2 memory_partitions=2 dcache_mshrs=16"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Interconnect::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut memory, mut reference) = (Memory::default(), Memory::default());
        let mut cores =
            [0, 1, 2].map(|it| CoreClient::new(&mut random, &mut reference, WITH_ATOMICS, it));
        let mut partitions = [(); 2].map(|()| Partitions::new(&mut random));
        while round
            .goes_on(cores.iter().any(CoreClient::is_waiting) || bench.quiet.val() != 0b111)?
        {
            for (core, port) in cores.iter_mut().zip(bench.cores.iter_mut()) {
                core.drive(port);
            }
            for (index, partition) in partitions.iter_mut().enumerate() {
                partition.drive(
                    &mut bench.dut.requests[index],
                    &mut bench.dut.responses[index],
                );
            }
            bench.settle()?;
            for (core, port) in cores.iter_mut().zip(bench.cores.iter()) {
                core.check(port)?;
            }
            for (index, partition) in partitions.iter_mut().enumerate() {
                let taken = partition.serve(
                    (&bench.requests[index], &bench.responses[index]),
                    &mut memory,
                    config,
                )?;
                require!(
                    bench,
                    taken.is_none_or(|it| it.partition.index() == index),
                    "a packet goes astray"
                );
            }
            bench.tick()?;
        }
        let is_cut = cores.iter().any(CoreClient::is_waiting);
        require!(
            bench,
            is_cut || memory == reference,
            "memory has not had every write"
        );
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
