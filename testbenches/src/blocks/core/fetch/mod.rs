mod code_store;
mod decoder;
mod fetch_scheduler;
mod instruction_cache;
mod way;

use heddle_hw::core::fetch::FetchUnit;
use heddle_isa::Register;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    code_store::TESTBENCH,
    way::TESTBENCH,
    decoder::TESTBENCH,
    fetch_scheduler::TESTBENCH,
    instruction_cache::TESTBENCH,
    Testbench {
        name: "fetch-unit",
        summary: "Gives each partition the decoded pair that it asked for, through a cache that thrashes",
        run: |options| {
            each_config(
                options,
                &["warps=8 schedulers=4 icache_ports=2 icache_bytes=64 divergence=its"],
                check,
            )
        },
    },
];

const INSTRUCTIONS: u32 = 16;

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FetchUnit::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (warps, partitions) = (config.warps() as usize, config.schedulers() as usize);
    let ways = config.icache_ports() as usize;
    for mut round in rounds(1) {
        let mut words = vec![0];
        while words.len() < INSTRUCTIONS as usize {
            let opcode = common_opcode(&mut random);
            words.push(random_word(&mut random, opcode, Register::COUNT)?);
        }
        let code_address = 32 * random.below(1 << 20);
        let (memory, mut port) = (
            Memory::with_code(code_address, &words),
            MemoryServer::new(&mut random),
        );
        bench.code_address.next = code_address.to_bits();
        // By partition. A warp asks again when it has its pair, or has been refused.
        let mut sources = Vec::from_iter((0..partitions).map(|_| Source::new(&mut random)));
        let (mut wanted, mut fetches_left) = (vec![None; warps], 40);
        while round.goes_on(fetches_left > 0 || wanted.iter().any(Option::is_some))? {
            let idle = (0..warps).filter(|&warp| wanted[warp].is_none() && fetches_left > 0);
            let starts = random.maybe(50, idle);
            if let Some(warp) = starts {
                wanted[warp] = Some(random.below(INSTRUCTIONS));
            }
            let refused = Vec::from_iter(
                (0..ways).filter_map(|way| warp_of(bench.ports[way].lookup.refused.val())),
            );
            coverage.note("a refusal", !refused.is_empty());
            for warp in starts.into_iter().chain(refused) {
                let pc = wanted[warp].context("a warp that did not ask is refused")?;
                sources[warp % partitions].push(
                    FetchRequest {
                        warp: warp.to_bits(),
                        pc: pc.to_bits(),
                    },
                    (),
                );
            }
            for (source, port) in sources.iter_mut().zip(bench.ports.iter_mut()) {
                source.drive(&mut port.lookup.request);
            }
            port.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            let request = port.serve(&bench.memory.request, &bench.memory.response, |at| {
                memory.line(at)
            })?;
            expect_eq!(bench, bench.counts.val().icache_misses, request.is_some());
            for (source, port) in sources.iter_mut().zip(bench.ports.iter()) {
                source.taken(&port.lookup.request);
            }
            for way in 0..ways {
                let partition = way + ways * random.index(partitions / ways);
                let InstructionPort { fetched, pair } = &bench.ports[partition].instructions;
                let Some((warp, pc)) = place_of(fetched.val()) else {
                    continue;
                };
                expect_eq!(bench, Some(pc), wanted[warp].take());
                for (decoded, &word) in pair.iter().zip(&words[pc as usize & !1..]) {
                    expect_eq!(bench, meaningful(decoded.val(), word), decode(word)?);
                }
                fetches_left -= 1;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
