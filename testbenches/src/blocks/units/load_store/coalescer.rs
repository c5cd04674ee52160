use heddle_hw::units::load_store::{Coalescer, Permits};

use super::reference::Lanes;
use super::stimulus::random_program;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "coalescer",
    summary: "Sends a group of lanes in each cycle that is permitted, and stops for good at a bad address",
    run: |options| each_config(options, &["lanes=8", "lanes=1", "lanes=32"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Coalescer::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(4) {
        let mut beats: VecDeque<_> = [(12, 0), (1, 20), (4, 100)]
            .into_iter()
            .flat_map(|(count, risk)| random_program(&mut random, config, count, risk))
            .flat_map(|it| it.lanes(config))
            .collect();
        pulse(&mut bench, |dut| &mut dut.reset)?;
        let (mut groups, mut goes) = (VecDeque::<Lanes>::new(), false);
        let (mut fault, mut faulted_cycles) = (None, 0);
        while round.goes_on(faulted_cycles < 6 && !(beats.is_empty() && groups.is_empty()))? {
            let offered = beats.front().filter(|_| random.chance(80)).cloned();
            bench.has_beat.next = offered.is_some();
            if let Some(beat) = &offered {
                bench.beat.next = beat.access;
                beat.drive(&mut bench.beat_lanes);
                for lane in beat.active().filter(|_| beat.fault().is_none()) {
                    bench.relations[lane].next = beat.relations(lane, config);
                }
            }
            let [shared, shared_modification, read, write] = [(); 4].map(|()| random.chance(75));
            let permits = Permits {
                shared,
                shared_modification,
                read,
                write,
            };
            bench.permits.next = permits;
            bench.settle()?;

            let reported = Some(bench.fault.val()).filter(|it| it.cause != FaultCause::None);
            expect_eq!(bench, reported, fault.filter(|_| faulted_cycles >= 3));
            faulted_cycles += u32::from(fault.is_some());
            let cause = bench.fault.val().cause;
            coverage.note("a misaligned address", cause == FaultCause::Misaligned);
            coverage.note("an address out of range", cause == FaultCause::OutOfRange);

            expect_eq!(bench, bench.goes.val(), goes);
            if let Some(group) = groups.pop_front_if(|_| goes) {
                group.check(bench.group.val(), &bench.lanes)?;
                expect_eq!(bench, bench.leader_address.val(), group.leader_address());
                coverage.note("a replay", config.lanes() == 1 || group.access.replay);
                coverage.note("a compare-and-swap", group.access.expects);
                coverage.note("a later word of local memory", group.access.part != 0);
            }
            let advances = groups.is_empty() && fault.is_none();
            expect_eq!(bench, bench.advance.val(), advances);
            if let Some(beat) = beats.pop_front_if(|_| advances && offered.is_some()) {
                fault = beat.fault();
                if fault.is_none() {
                    groups.extend(beat.groups(config));
                }
            }
            goes = groups.front().is_some_and(|it| it.is_permitted(permits));
            bench.tick()?;
        }
    }
    coverage.complete()
}
