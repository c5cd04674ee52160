use heddle_hw::memory::interconnect::{CorePort, Purpose};

use super::Partitions;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "interconnect-port",
    summary: "Addresses a core's packets to their partitions, and puts the answers back in order",
    run: |options| each_config(options, &["memory_partitions=4 dcache_mshrs=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CorePort::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    bench.identity.next = CoreIdentity {
        number: bits(5),
        stream: bits(2),
    };
    for mut round in rounds(2) {
        let (mut memory, mut reference) = (Memory::default(), Memory::default());
        let mut core = CoreClient::new(&mut random, &mut reference, WITH_ATOMICS, 0);
        let mut partitions = Partitions::new(&mut random);
        while round.goes_on(core.is_waiting() || !bench.quiet.val())? {
            core.drive(&mut bench.core);
            partitions.drive(&mut bench.dut.request, &mut bench.dut.response);
            bench.settle()?;
            require!(
                bench,
                partitions.is_idle() || !bench.quiet.val(),
                "it is quiet too soon"
            );
            core.check(&bench.core)?;
            if let Some(packet) =
                partitions.serve((&bench.request, &bench.response), &mut memory, config)?
            {
                expect_eq!(bench, packet.client.core, 5);
                let is_code = packet.client.purpose != Purpose::Data;
                require!(
                    bench,
                    !is_code || packet.request.stream == 2,
                    "code is fetched for another stream"
                );
                coverage.note("a prefetch", packet.client.purpose == Purpose::Prefetch);
                coverage.note("the last partition", packet.partition == 3);
            }
            bench.tick()?;
        }
        require!(
            bench,
            core.is_waiting() || memory == reference,
            "memory has not had every write"
        );
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
