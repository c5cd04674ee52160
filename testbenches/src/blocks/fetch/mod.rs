mod decoder;
mod fetch_scheduler;
mod instruction_buffer;
mod instruction_cache;

use heddle_hw::fetch::FetchUnit;
use heddle_isa::{Opcode, Register};

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    decoder::TESTBENCH,
    fetch_scheduler::TESTBENCH,
    instruction_buffer::TESTBENCH,
    instruction_cache::TESTBENCH,
    Testbench {
        name: "fetch-unit",
        summary: "Gives each warp the decoded pair that it asked for, through a cache that thrashes",
        run: |options| {
            each_config(
                options,
                &["warps=4 schedulers=2 icache_bytes=64 divergence=its"],
                check,
            )
        },
    },
];

const INSTRUCTIONS: u32 = 16;

/// The first PC of the pair after the one that holds `pc`.
fn next_pair(pc: u32) -> u32 {
    (pc / 2 + 1) * 2
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FetchUnit::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (warps, partitions) = (config.warps() as usize, config.schedulers() as usize);
    for mut round in rounds(1) {
        let mut words = vec![0];
        while words.len() < INSTRUCTIONS as usize {
            let opcode = random.pick(Opcode::ALL);
            words.push(random_word(&mut random, opcode, Register::COUNT)?);
        }
        let code_address = 32 * random.below(1 << 20);
        let (memory, mut port) = (
            Memory::with_code(code_address, &words),
            MemoryPort::new(&mut random),
        );
        bench.code_address.next = code_address.to_bits();
        // By warp: the PC that it waits for, and the one that it was last given.
        let (mut wanted, mut given) = (vec![None; warps], vec![None; warps]);
        let mut fetches_left = 40;
        while round.goes_on(fetches_left > 0 || wanted.iter().any(Option::is_some))? {
            let idle = |wanted: &[Option<u32>]| -> Vec<usize> {
                (0..warps)
                    .filter(|&warp| wanted[warp].is_none() && fetches_left > 0)
                    .collect()
            };
            let goes_on =
                |&warp: &usize| given[warp].is_some_and(|pc| next_pair(pc) < INSTRUCTIONS);
            let refill = random.maybe(50, idle(&wanted).into_iter().filter(goes_on));
            if let Some(warp) = refill {
                wanted[warp] = given[warp].map(next_pair);
            }
            let redirect = random
                .maybe(30, idle(&wanted))
                .map(|warp| (warp, random.below(INSTRUCTIONS)));
            if let Some((warp, pc)) = redirect {
                wanted[warp] = Some(pc);
            }
            for partition in 0..partitions {
                let own =
                    |warp: usize| (warp % partitions == partition).then_some(warp / partitions);
                bench.refill[partition].next = random.event(refill.and_then(own));
                bench.redirect[partition].next =
                    random.warp_pc(redirect.and_then(|(warp, pc)| Some((own(warp)?, pc))));
            }
            port.drive(
                &mut bench.dut.memory_request,
                &mut bench.dut.memory_response,
            );
            bench.settle()?;

            let request = port.serve(&bench.memory_request, &bench.memory_response, |at| {
                memory.line(at)
            })?;
            expect_eq!(bench, bench.miss.val(), request.is_some());
            coverage.note("a refill", refill.is_some());
            for (partition, fetched) in bench.fetched.iter().enumerate() {
                let Some((number, pc)) = place_of(fetched.val()) else {
                    continue;
                };
                let warp = number * partitions + partition;
                expect_eq!(bench, Some(pc), wanted[warp].take());
                for (decoded, &word) in bench.pair.iter().zip(&words[pc as usize & !1..]) {
                    expect_eq!(bench, meaningful(decoded.val(), word), decode(word)?);
                }
                given[warp] = Some(pc);
                fetches_left -= 1;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
