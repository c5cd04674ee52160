use heddle_hw::core::fetch::FetchScheduler;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "fetch-scheduler",
    summary: "Asks for each warp's next PC in turn, and again after a refusal",
    run: |options| each_config(options, &["warps=5", "warps=1", "warps=64"], check),
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Warp {
    New,
    /// It was last given this PC.
    Served(u32),
    Needs {
        pc: u32,
        since: u64,
        /// How many other warps' requests have gone first.
        overtaken: usize,
    },
    InCache,
    Refused(u32),
}

/// The first PC of the pair after the one that holds `pc`.
fn next_pair(pc: u32) -> u32 {
    (pc / 2 + 1) * 2
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FetchScheduler::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let count = config.warps() as usize;
    for mut round in rounds(2) {
        let mut warps = vec![Warp::New; count];
        let mut sink = Sink::new(&mut random);
        let mut cache: VecDeque<Option<(usize, u32)>> = VecDeque::from([None, None]);
        let (mut busy, mut hits_left) = (false, 80);
        let idle = |warp: &Warp| matches!(warp, Warp::New | Warp::Served(_));
        while round.goes_on(hits_left > 0 || !warps.iter().all(idle))? {
            let since = bench.cycle();
            let needs = |pc| Warp::Needs {
                pc,
                since,
                overtaken: 0,
            };
            let served = (0..count).filter_map(|warp| match warps[warp] {
                Warp::Served(pc) if hits_left > 0 => Some((warp, pc)),
                _ => None,
            });
            let refill = random.maybe(50, served);
            let is_early = random.chance(50);
            if let Some((warp, pc)) = refill {
                let since = since.saturating_sub(2 * u64::from(is_early));
                warps[warp] = Warp::Needs {
                    pc: next_pair(pc),
                    since,
                    overtaken: 0,
                };
            }
            let redirected = random.maybe(
                40,
                (0..count).filter(|&warp| hits_left > 0 && idle(&warps[warp])),
            );
            let redirect = redirected.map(|warp| (warp, random.below(1_000_000)));
            if let Some((warp, pc)) = redirect {
                warps[warp] = needs(pc);
            }
            busy ^= random.chance(15);
            for warp in &mut warps {
                if let (Warp::Refused(pc), false) = (*warp, busy) {
                    *warp = needs(pc);
                }
            }
            let answer = cache.pop_front().flatten();
            let refusal = answer.filter(|_| busy && random.chance(50));
            let hit = answer.filter(|_| refusal.is_none());
            let refilled = refill.map(|(warp, _)| warp);
            bench.refill.next = random.event(refilled.filter(|_| !is_early));
            bench.early_refill.next = random.event(refilled.filter(|_| is_early));
            bench.redirect.next = random.warp_pc(redirect);
            bench.cache.hit.next = random.warp_pc(hit);
            bench.cache.refused.next = random.event(refusal.map(|(warp, _)| warp));
            bench.cache.busy.next = busy;
            sink.drive(&mut bench.cache.request);
            bench.settle()?;

            let request = sink
                .taken(&bench.cache.request)?
                .map(|it| (it.warp.index(), it.pc.to_u32()));
            if let Some((warp, requested)) = request {
                let Warp::Needs {
                    pc,
                    since,
                    overtaken,
                } = warps[warp]
                else {
                    bail!("a request for warp {warp}, which is {:?}", warps[warp]);
                };
                expect_eq!(bench, requested, pc);
                require!(
                    bench,
                    bench.cycle() >= since + 2,
                    "warp {warp}'s request is early"
                );
                require!(bench, overtaken <= count, "warp {warp} missed its turn");
                warps[warp] = Warp::InCache;
                for other in &mut warps {
                    if let Warp::Needs { overtaken, .. } = other {
                        *overtaken += 1;
                    }
                }
            }
            cache.push_back(request);
            if let Some((warp, pc)) = answer {
                warps[warp] = if hit.is_some() {
                    Warp::Served(pc)
                } else {
                    Warp::Refused(pc)
                };
                hits_left -= i32::from(hit.is_some());
            }
            coverage.note("a refusal", refusal.is_some());
            coverage.note(
                "a redirect beside a hit",
                count == 1 || redirect.and(hit).is_some(),
            );
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
