use heddle_hw::memory::MemorySystem;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "memory-system",
    summary: "Answers each core's requests for code and data in order, with and without an L2",
    run: |options| {
        each_config(
            options,
            &["cores=1", "cores=2 l2_bytes=128 dram=banked"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(MemorySystem::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, memory) = (Random::default(), Memory::default());
    let mut server = MemoryServer::of_cache(&mut random);
    let mut clients = Vec::new();
    for core in bench.cores.iter_mut() {
        (core.code.response.ready.next, core.data.response.ready.next) = (true, true);
        let (mut code, mut data) = (Source::new(&mut random), Source::new(&mut random));
        // For code and for data: the lines that it is owed.
        let mut owed = [VecDeque::new(), VecDeque::new()];
        for _ in 0..12 {
            let [pc, address] = [(); 2].map(|()| (32 * random.below(9)).to_bits());
            code.push(pc, ());
            data.push(
                MemoryRequest {
                    address,
                    ..MemoryRequest::default()
                },
                (),
            );
            owed[0].push_back(memory.line(pc));
            owed[1].push_back(memory.line(address));
        }
        clients.push((code, data, owed));
    }

    let mut round = Round::whole();
    while round.goes_on(
        clients
            .iter()
            .any(|it| it.2.iter().any(|lines| !lines.is_empty())),
    )? {
        for (port, (code, data, _)) in bench.cores.iter_mut().zip(&mut clients) {
            code.drive(&mut port.code.request);
            data.drive(&mut port.data.request);
        }
        server.drive(&mut bench.dut.request, &mut bench.dut.response);
        bench.settle()?;
        server.serve(&bench.request, &bench.response, |it| {
            memory.line(it.address)
        })?;
        for (port, (code, data, owed)) in bench.cores.iter().zip(&mut clients) {
            code.taken(&port.code.request);
            data.taken(&port.data.request);
            for (response, lines) in [&port.code.response, &port.data.response]
                .into_iter()
                .zip(owed)
            {
                if response.valid.val() {
                    expect_eq!(bench, Some(response.payload.val()), lines.pop_front());
                }
            }
        }
        bench.tick()?;
    }
    expect_eq!(bench, (bench.idle.val(), bench.written.val()), (true, true));
    Ok(())
}
