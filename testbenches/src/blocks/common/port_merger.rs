use heddle_hw::common::PortMerger;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "port-merger",
    summary: "Keeps each offer until memory takes it, and returns each answer to its client",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(PortMerger::new(3, 4), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut memory, mut reference) = (Memory::default(), Memory::default());
        let mut clients = [0, 1, 2].map(|client| {
            let lines = Vec::from_iter((0..40).map(|_| 3 * random.below(5) + client));
            LineClient::of_data(&mut random, &mut reference, READS_AND_WRITES, &lines)
        });
        let mut server = MemoryServer::new(&mut random);
        while round.goes_on(clients.iter().any(LineClient::is_waiting))? {
            for (client, port) in clients.iter_mut().zip(&mut bench.dut.clients) {
                client.drive(&mut port.request, &mut port.response);
            }
            server.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            server.serve(&bench.memory.request, &bench.memory.response, |it| {
                memory.apply(it)
            })?;
            for (client, port) in clients.iter_mut().zip(&bench.clients) {
                client.check(&port.request, &port.response)?;
            }
            let all_ask = bench.clients.iter().all(|it| it.request.valid.val());
            coverage.note("all ask at once", all_ask);
            coverage.note("it is full", all_ask && !bench.memory.request.valid.val());
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
