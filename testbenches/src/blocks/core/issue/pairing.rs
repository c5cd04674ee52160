use heddle_hw::core::issue::Pairing;

use super::scoreboard::{depends, destination_of};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "pairing",
    summary: "Lets a pair issue together exactly if it is independent, clear and not cut in two",
    run: |options| each_config(options, &["warps=5 issue_width=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Pairing::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    // By warp: whether its pair may go together.
    let (mut fits, mut cleared) = (BTreeMap::new(), VecDeque::from([0, 0]));
    for _ in 0..1000 {
        let pair = [random_decoded(&mut random)?, random_decoded(&mut random)?];
        let filled = random.maybe(70, 0..config.warps() as usize);
        bench.fill.next = random.warp_pc(filled.map(|warp| (warp, 0)));
        (bench.pair[0].next, bench.pair[1].next) = pair.into();
        let selected = random.maybe(90, fits.keys().copied());
        let (pc, meeting_pc) = (random.below(6), random.below(8));
        cleared.push_back(random.set(config.warps()) | random.set(config.warps()));
        let interleaving = random.set(config.warps()) & random.set(config.warps());
        (bench.both_clear.next, bench.interleaving.next) = (bits(cleared[2]), bits(interleaving));
        let clear = cleared.pop_front().unwrap_or(0) & !interleaving;
        bench.selected.next = random.warp_pc(selected.map(|warp| (warp, pc)));
        let (unit, held) = (
            random.index(2),
            [(); 2].map(|()| random.set(config.warps()) & random.set(config.warps())),
        );
        bench.second_unit.next = base_units()[unit];
        (bench.held[0].next, bench.held[1].next) = held.map(bits).into();
        bench.reconvergence_pc.next = meeting_pc.to_bits();
        bench.settle()?;

        let goes = selected.is_some_and(|warp| fits[&warp] && has(clear & !held[unit], warp))
            && pc.is_multiple_of(2)
            && pc + 1 != meeting_pc;
        expect_eq!(bench, bench.goes.val(), goes);
        coverage.note("a pair that goes", goes);
        let [reads, overwrites] = [(1, 0), (0, 1)].map(|(user, writer)| {
            depends(
                &pair[user].operands,
                &destination_of(0, &pair[writer].operands),
            )
        });
        coverage.note("a write after a read", overwrites && !reads);
        let is_plain = |it: &Decoded| {
            it.unit != no_unit() && ![Action::Tally, Action::Fence].contains(&it.action)
        };
        let is_safe = !reads && (!overwrites || pair[0].unit == pair[1].unit);
        fits.extend(filled.map(|warp| (warp, is_safe && pair.iter().all(is_plain))));
        bench.tick()?;
    }
    coverage.complete()
}
