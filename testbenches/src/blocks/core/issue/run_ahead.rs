use heddle_hw::core::issue::RunAhead;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "run-ahead",
    summary: "Asks for the next pair early only if the warp is sure to go on to it",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RunAhead::default(), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut refills = VecDeque::from([false; 2]);
    for _ in 0..500 {
        let (warp, instruction) = (random.maybe(90, 0..4), random_decoded(&mut random)?);
        let (pc, meeting_pc, interleaving) = (
            random.below(6),
            random.below(8),
            random.set(4) & random.set(4),
        );
        let [may_follow, takes_pair, reset] = [40, 20, 3].map(|it| random.chance(it));
        (bench.selected.next, bench.instruction.next) =
            (random.warp_pc(warp.map(|it| (it, pc))), instruction);
        (bench.reconvergence_pc.next, bench.interleaving.next) =
            (meeting_pc.to_bits(), bits(interleaving));
        (
            bench.may_follow.next,
            bench.takes_pair.next,
            bench.reset.next,
        ) = (may_follow && warp.is_some(), takes_pair, reset);
        bench.second_unit.next = instruction.unit;
        bench.tick()?;

        let (warp, follower) = (warp.filter(|_| !reset), bench.follower.val());
        expect_eq!(
            bench,
            follower
                .valid
                .then(|| (follower.warp.index(), follower.unit)),
            warp.filter(|_| may_follow).map(|it| (it, instruction.unit))
        );
        let goes_on = instruction.unit != no_unit() && pc / 2 * 2 + 2 != meeting_pc;
        let refill =
            warp.filter(|&it| (pc % 2 == 1 || takes_pair) && goes_on && !has(interleaving, it));
        expect_eq!(bench, warp_of(bench.refill.val()), refill);
        refills.push_back(refill.is_some());
        expect_eq!(bench, Some(bench.has_refilled.val()), refills.pop_front());
        coverage.note("a refill", refill.is_some());
    }
    coverage.complete()
}
