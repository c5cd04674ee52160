use heddle_hw::common::ShiftQueue;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "shift-queue",
    summary: "Brings each item to the exit in time, and keeps their order",
    run: |options| each_size(options, &[4], check),
};

fn check(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ShiftQueue::<Word>::new(depth), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (mut pushes, mut pops) = (Pace::new(&mut random), Pace::new(&mut random));
    // Each with the cycle from which it must be at the exit, if it is the oldest.
    let (mut items, mut popped) = (VecDeque::new(), false);
    for cycle in 0..400 {
        let oldest = items.front().filter(|(due, _)| *due <= cycle && !popped);
        let shown = bench.pop.valid.val().then(|| bench.pop.payload.val());
        expect_eq!(bench, shown, oldest.map(|&(_, item)| item));
        let (push, newest) = (items.len() < depth as usize && pushes.go(), random.bits());
        let (ready, reset) = (pops.go(), random.chance(2));
        (bench.push.next, bench.newest.next) = (push, newest);
        (bench.pop.ready.next, bench.reset.next) = (ready, reset);
        bench.tick()?;

        items.pop_front_if(|_| popped);
        popped = shown.is_some() && ready && !reset;
        items.extend(push.then_some((cycle + depth, newest)));
        coverage.note("a full queue", items.len() == depth as usize);
        if reset {
            items.clear();
        }
    }
    coverage.complete()
}
