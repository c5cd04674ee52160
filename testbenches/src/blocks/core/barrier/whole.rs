use heddle_hw::core::barrier::BlockBarriers;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "block-barriers",
    summary: "Holds and counts a block's warps, and with several schedulers awaits their accesses",
    run: |options| each_config(options, &["warps=5", "warps=5 schedulers=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BlockBarriers::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, partitions) = (Random::default(), config.schedulers() as usize);
    let (warps, all) = (config.warps() as usize, ones(config.warps()));
    let member = |warp: usize| Member {
        warp: warp.to_bits(),
        warp_in_block: warp.to_bits(),
    };
    for warp in 0..warps {
        bench.new_warp.next = random.launch(Some(warp));
        bench.new_warp.next.context.warp_in_block = warp.to_bits();
        bench.tick()?;
        bench.ports[0].running.next = bits(ones(warp as u32 + 1));
    }
    bench.new_warp.next.valid = false;
    bench.ticks(3)?;

    for _ in 0..12 {
        let (mut arrived, mut count, mut round) = (0, 0, Round::whole());
        bench.ports[partitions - 1].accessing.next = bits(set_of([random.index(warps)]));
        while round.goes_on(arrived != all)? {
            for partition in 0..partitions {
                let own = members(all & !arrived).filter(|warp| warp % partitions == partition);
                let (warp, threads) = (random.maybe(60, own), random.set(32));
                bench.ports[partition].arrival.next = BarrierArrival {
                    valid: warp.is_some(),
                    member: member(warp.unwrap_or(0)),
                    threads: bits(threads),
                };
                arrived |= set_of(warp);
                count += warp.map_or(0, |_| threads.count_ones());
            }
            bench.tick()?;
            expect_eq!(bench, bench.ports[0].waiting.val().to_u64(), arrived);
        }
        bench
            .ports
            .iter_mut()
            .for_each(|it| it.arrival.next.valid = false);
        bench.ticks(10)?;
        expect_eq!(
            bench,
            bench.ports[0].waiting.val().to_u64(),
            all * u64::from(partitions > 1)
        );
        bench.ports[partitions - 1].accessing.next = bits(0);
        bench.ticks(4)?;
        expect_eq!(bench, bench.ports[0].waiting.val().to_u64(), 0);
        for warp in 0..warps {
            bench.ports[warp % partitions].tally_reader.next = warp.to_bits();
            bench.settle()?;
            expect_eq!(
                bench,
                bench.ports[warp % partitions].tally.val().to_u32(),
                count
            );
        }
    }
    Ok(())
}
