use heddle_hw::memory::MemoryArbiter;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "memory-arbiter",
    summary: "Puts fetches first, returns each response to its client, and drops a stopped core's fetches",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(MemoryArbiter::new(), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let (mut memory, mut reference) = (Memory::default(), Memory::default());
        let mut core = CoreClient::new(&mut random, &mut reference, READS_AND_WRITES, 0);
        let (mut server, mut fetch_waits) = (MemoryServer::new(&mut random), false);
        while round.goes_on(core.is_waiting())? {
            core.drive(&mut bench.core);
            server.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            require!(
                bench,
                server.is_idle() || !bench.quiet.val(),
                "it is quiet too soon"
            );
            server.serve(&bench.memory.request, &bench.memory.response, |it| {
                memory.apply(it)
            })?;
            let [fetches, accesses] = core.check(&bench.core)?;
            coverage.note(
                "both clients at once",
                fetches && bench.core.data.request.valid.val(),
            );
            require!(
                bench,
                !(accesses && fetch_waits),
                "data went before a fetch"
            );
            fetch_waits = bench.core.code.request.valid.val();
            bench.tick()?;
        }
        let is_right = memory == reference && bench.quiet.val();
        require!(
            bench,
            core.is_waiting() || is_right,
            "memory has not had every write"
        );
        withdraw(&mut bench.core);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    stop(&mut bench, &mut random)?;
    coverage.complete()
}

/// The core stops with a fetch under way. It goes on asking, and takes nothing.
fn stop(bench: &mut Bench<MemoryArbiter>, random: &mut Random) -> Result<()> {
    let (mut server, mut sent) = (MemoryServer::new(random), 0);
    (
        bench.core.code.request.valid.next,
        bench.core.code.response.ready.next,
    ) = (true, false);
    for _ in 0..200 {
        bench.stopped.next |= !bench.quiet.val();
        server.drive(
            &mut bench.dut.memory.request,
            &mut bench.dut.memory.response,
        );
        bench.settle()?;
        let taken = server.serve(&bench.memory.request, &bench.memory.response, |_| {
            Line::default()
        })?;
        sent += u32::from(taken.is_some());
        bench.tick()?;
    }
    expect_eq!(bench, (sent, bench.quiet.val()), (1, true));
    Ok(())
}
