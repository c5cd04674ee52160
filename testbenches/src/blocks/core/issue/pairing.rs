use heddle_hw::core::issue::Pairing;

use super::scoreboard::{depends, destination_of};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "pairing",
    summary: "Lets a pair issue together exactly if it is independent, clear and not cut in two",
    run: |options| each_config(options, &["warps=5 issue_width=2"], check),
};

/// In some, the second writes the predicate that guards the first. Chance alone would seldom do that.
pub fn random_pair(random: &mut Random) -> Result<[Decoded; 2]> {
    let [first, mut second] = [random_decoded(random)?, random_decoded(random)?];
    if random.chance(30) {
        second.operands.predicate_dest = first.operands.guard.get_bits(0);
    }
    Ok([first, second])
}

/// Whether one instruction touches what another writes.
fn touches(user: &Decoded, writer: &Decoded) -> bool {
    depends(&user.operands, &destination_of(0, &writer.operands))
}

/// Whether the second need not wait for the first.
pub fn is_independent([first, second]: &[Decoded; 2]) -> bool {
    let is_plain =
        |it: &Decoded| it.unit != no_unit() && ![Action::Tally, Action::Fence].contains(&it.action);
    let is_safe = !touches(second, first) && (!touches(first, second) || first.unit == second.unit);
    is_safe && is_plain(first) && is_plain(second)
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Pairing::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    // By warp: whether its pair may go together.
    let (mut fits, mut cleared) = (BTreeMap::new(), VecDeque::from([0, 0]));
    for _ in 0..1000 {
        let pair = random_pair(&mut random)?;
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
        coverage.note(
            "a write after a read",
            touches(&pair[0], &pair[1]) && !touches(&pair[1], &pair[0]),
        );
        fits.extend(filled.map(|warp| (warp, is_independent(&pair))));
        bench.tick()?;
    }
    coverage.complete()
}
