use heddle_hw::core::fetch::InstructionCache;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "instruction-cache",
    summary: "Hits, misses and evicts as a direct-mapped cache does, and answers under a miss",
    run: |options| {
        let cores = [
            "icache_bytes=256",
            "icache_bytes=64 schedulers=4 icache_ports=2",
        ];
        each_config(options, &cores, check)
    },
};

/// Instructions in a line.
const LINE: u32 = 4;

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(InstructionCache::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (memory, slots) = (Memory::default(), config.icache_bytes() / 32);
    for mut round in rounds(2) {
        // Each round has other code at the same PCs, so a line that outlives a reset is noticed.
        let code_address = 32 * random.below(1 << 20);
        bench.code_address.next = code_address.to_bits();
        let mut port = MemoryServer::new(&mut random);
        let mut sources = Vec::from_iter(bench.ports.iter().map(|_| Source::new(&mut random)));
        for index in 0..150 * sources.len() {
            let pc = random.below(slots * LINE) + random.pick(&[0, 0, 0, 0, slots * LINE, 1 << 19]);
            let (warp, pc) = (random.bits(), pc.to_bits());
            sources[index / 150].push(FetchRequest { warp, pc }, ());
        }
        // By slot: the line in it.
        let mut lines: BTreeMap<u32, u32> = BTreeMap::new();
        // By port: the last two cycles' requests, and whether each found its line.
        let mut lookups =
            vec![VecDeque::<Option<((usize, u32), bool)>>::from([None, None]); sources.len()];
        // The miss that memory is to answer, and then the one that the cache is to answer, with its port.
        let (mut filling, mut filled) = (None, None);
        while round.goes_on(
            !sources.iter().all(Source::is_empty)
                || lookups.iter().flatten().any(Option::is_some)
                || filling.or(filled).is_some(),
        )? {
            for (index, source) in sources.iter_mut().enumerate() {
                source.drive(&mut bench.ports[index].request);
            }
            port.drive(
                &mut bench.dut.memory_request,
                &mut bench.dut.memory_response,
            );
            bench.settle()?;

            let mut is_busy = bench.ports[0].busy.val();
            require!(
                bench,
                filling.is_none() || is_busy,
                "it fills a line but is not busy"
            );
            for (index, source) in sources.iter_mut().enumerate() {
                let own = &bench.ports[index];
                let (hit, refused) = (place_of(own.hit.val()), warp_of(own.refused.val()));
                match lookups[index].pop_front().flatten() {
                    Some((request, true)) => {
                        expect_eq!(bench, (hit, refused), (Some(request), None));
                        coverage.note("a hit under a miss", filling.is_some());
                    }
                    Some(((warp, _), false)) if is_busy => {
                        expect_eq!(bench, (hit, refused), (None, Some(warp)));
                        require!(
                            bench,
                            filling.or(filled).is_some(),
                            "it refuses the only miss"
                        );
                    }
                    Some((request, false)) => {
                        expect_eq!(bench, (hit, refused), (None, None));
                        (filling, is_busy) = (Some((request, index)), true);
                    }
                    None if hit.is_some() => {
                        expect_eq!(
                            bench,
                            (hit.zip(Some(index)), refused),
                            (filled.take(), None)
                        );
                    }
                    None => expect_eq!(bench, refused, None),
                }
                coverage.note("a refusal", refused.is_some());
                if let Some((_, pc)) = hit {
                    let pair = u128::from_le_bytes(memory.read(code_address + 8 * (pc & !1)));
                    expect_eq!(bench, bench.words[index].val().to_u128(), pair);
                }
                lookups[index].push_back(source.taken(&own.request).map(|(request, ())| {
                    let (warp, pc) = (request.warp.index(), request.pc.to_u32());
                    let is_there = lines.get(&(pc / LINE % slots)) == Some(&(pc / LINE));
                    ((warp, pc), is_there)
                }));
            }
            let line = filling.map(|((_, pc), _)| pc / LINE);
            if let Some(address) =
                port.serve(&bench.memory_request, &bench.memory_response, |at| {
                    memory.line(at)
                })?
            {
                expect_eq!(
                    bench,
                    Some(address.to_u32()),
                    line.map(|line| code_address + 32 * line)
                );
            }
            if bench.memory_response.valid.val() && bench.memory_response.ready.val() {
                let line = line.context("a line was requested twice")?;
                coverage.note("an eviction", lines.insert(line % slots, line).is_some());
                expect_eq!(bench, std::mem::replace(&mut filled, filling.take()), None);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
