use heddle_hw::control::dispatch::StreamRanking;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "stream-ranking",
    summary: "Finds the stream of the highest priority, and among equals the one that started first",
    run: |options| each_size(options, &[4], check),
};

fn check(streams: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StreamRanking::new(streams), options, |dut| &mut dut.clock)?;
    // The streams that have ever started, the oldest first.
    let (mut random, mut started) = (Random::default(), Vec::new());
    for _ in 0..300 {
        let stream = random.index(streams as usize);
        bench.starting.next = bits(1 << stream);
        started.retain(|&it| it != stream);
        started.push(stream);
        let priorities = Vec::from_iter((0..streams).map(|_| random.pick(&[0, 0, 3, 7])));
        let wanting = random.set(streams) & set_of(started.iter().copied());
        set_row(&mut bench.priorities, &priorities);
        bench.wanting.next = bits(wanting);
        bench.tick()?;

        let best = started
            .iter()
            .filter(|&&it| has(wanting, it))
            .min_by_key(|&&it| !priorities[it]);
        let outranked = (0..priorities.len())
            .filter(|&it| best.is_some_and(|&best| priorities[it] < priorities[best]));
        expect_eq!(bench, bench.outranked.val(), set_of(outranked));
        expect_eq!(bench, bench.best.val().index(), best.map_or(0, |&it| it));
    }
    Ok(())
}
