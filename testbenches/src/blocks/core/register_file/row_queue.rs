use heddle_hw::core::register_file::RowQueue;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "row-queue",
    summary: "Shows an operand's rows in the order in which they came, and zeros in between",
    run: |options| each_config(options, &["lanes=4", "lanes=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RowQueue::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (depth, zeros) = (
        config.beats().max(8) as usize,
        vec![0; config.lanes() as usize],
    );
    for _ in 0..2 {
        let (mut rows, mut pushed, mut pace) = (VecDeque::new(), false, Pace::new(&mut random));
        for _ in 0..400 {
            let (count, arriving) = (rows.len() + usize::from(pushed), random.row(config.lanes()));
            let push = count < depth && random.chance(60);
            let (shown, taken) = (!rows.is_empty() && random.chance(90), pace.go());
            (bench.push.next, bench.shown.next, bench.taken.next) = (push, shown, taken);
            set_row(&mut bench.arriving, &arriving);
            bench.settle()?;

            expect_eq!(
                bench,
                &get_row(&bench.row),
                rows.front().filter(|_| shown).unwrap_or(&zeros)
            );
            expect_eq!(
                bench,
                [bench.has_room.val(), bench.has_next.val()],
                [count < depth, count > usize::from(shown)]
            );
            coverage.note("a full queue", count == depth);
            rows.pop_front_if(|_| shown && taken);
            rows.extend(std::mem::replace(&mut pushed, push).then_some(arriving));
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
