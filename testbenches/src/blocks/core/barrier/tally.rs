use heddle_hw::core::barrier::BarrierTally;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "barrier-tally",
    summary: "Gives each warp its last barrier's count, while others arrive at the next",
    run: |options| each_config(options, &["warps=6 schedulers=2"], check),
};

const BLOCK_WARPS: usize = 3;

fn member(warp: usize) -> Member {
    Member {
        warp: warp.to_bits(),
        warp_in_block: (warp % BLOCK_WARPS).to_bits(),
    }
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BarrierTally::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let warps = config.warps() as usize;
    for _ in 0..6 {
        bench.arrival.next.valid = false;
        for warp in (0..warps).map(Some).chain([None]) {
            bench.new_warp.next = random.launch(warp);
            bench.tick()?;
        }
        // By warp: how many threads it brought to each barrier, and in which cycle.
        let mut arrivals: Vec<Vec<(u32, u32)>> = vec![Vec::new(); warps];
        for cycle in 0..100 {
            let block = |warp: usize| &arrivals[warp - warp % BLOCK_WARPS..][..BLOCK_WARPS];
            // The count of the warp's last barrier, once it has been passed.
            let count = |warp: usize| match arrivals[warp].len().checked_sub(1) {
                None => Some(0),
                Some(last) => block(warp)
                    .iter()
                    .map(|other| {
                        let &(threads, when) = other.get(last)?;
                        (when + 2 <= cycle).then_some(threads)
                    })
                    .sum(),
            };
            let free = || (0..warps).filter(|&warp| count(warp).is_some());
            let (reader, arriving) = (random.maybe(100, free()), random.maybe(70, free()));
            let threads = random.set(32);
            let port = random.index(2);
            bench.readers[port].next = reader.unwrap_or(0).to_bits();
            bench.arrival.next = BarrierArrival {
                valid: arriving.is_some(),
                member: member(arriving.unwrap_or(0)),
                threads: bits(threads),
            };
            bench.settle()?;

            if let Some(warp) = reader {
                expect_eq!(bench, Some(bench.answers[port].val().to_u32()), count(warp));
                let behind = block(warp)
                    .iter()
                    .any(|other| other.len() > arrivals[warp].len());
                coverage.note("a reader that is left behind", behind);
            }
            if let Some(warp) = arriving {
                arrivals[warp].push((threads.count_ones(), cycle));
            }
            bench.tick()?;
        }
    }
    coverage.complete()
}
