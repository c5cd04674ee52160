use fastrand::Rng;
use heddle_isa::Config;
use heddle_synth::Fault;
use heddle_verification::mutation::{Fate, Laboratory, Mutant};

fn stuck(signal: &str, bit: usize, value: bool) -> Mutant {
    Mutant {
        signal: signal.to_owned(),
        fault: Fault::Stuck { bit, value },
    }
}

#[test]
fn mutants_meet_the_fates_that_they_should() {
    let config = Config::default()
        .with(["lanes=2", "warps=4", "scheduler=lrr"])
        .unwrap();
    let mut benches = heddle_testbenches::blocks::all();
    benches.retain(|bench| bench.name == "round-robin");
    let laboratory = Laboratory::new(&config, 1, &benches).unwrap();

    // There is no ninth warp, and nothing reads where a read of the banks is to be written.
    let absent_warp = stuck("cores[0].barriers.unit.at_barrier.q", 8, false);
    let unread = stuck(
        "cores[0].partitions[0].register_file.banks[0].read.location.bank",
        0,
        true,
    );
    let lost_arrival = stuck("cores[0].barriers.unit.at_barrier.q", 1, false);
    let equivalent =
        [&absent_warp, &unread, &lost_arrival].map(|it| laboratory.is_equivalent(it).unwrap());
    assert_eq!(equivalent, [true, true, false]);

    // Any order of warps gives the right results, so only the block's own bench minds this one.
    let unfair = stuck(
        "cores[0].partitions[0].issue.selector.scheduler.lrr[0].picker.started.q",
        0,
        false,
    );
    let fates = [&lost_arrival, &unfair, &absent_warp].map(|it| laboratory.judge(it).unwrap());
    assert!(
        matches!(
            fates,
            [
                Fate::CaughtInCore(_),
                Fate::CaughtInBlock("round-robin"),
                Fate::Survived
            ]
        ),
        "{fates:?}"
    );

    // Whatever is called equivalent must survive.
    let mut rng = Rng::with_seed(1);
    let drawn = std::iter::repeat_with(|| laboratory.draw(&mut rng));
    for mutant in drawn
        .filter(|it| laboratory.is_equivalent(it).unwrap())
        .take(2)
    {
        assert_eq!(
            laboratory.judge(&mutant).unwrap(),
            Fate::Survived,
            "{mutant}"
        );
    }
}
