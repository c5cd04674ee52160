use heddle_hw::units::load_store::CompareStage;

use super::reference::Lanes;
use super::stimulus::random_program;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "compare-stage",
    summary: "Finds the lanes that share a line or a word, and those that want the same bank",
    run: |options| {
        each_config(
            options,
            &["lanes=8", "lanes=2", "lanes=16 memory_bytes=68KiB"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CompareStage::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut held: Option<Lanes> = None;
    for instruction in random_program(&mut random, config, 80, 0) {
        for beat in instruction.lanes(config) {
            let (advance, has_beat) = (random.chance(80), random.chance(90));
            let reset = random.chance(3);
            (bench.advance.next, bench.has_beat.next) = (advance, has_beat);
            (bench.reset.next, bench.beat.next) = (reset, beat.access);
            beat.drive(&mut bench.beat_lanes);
            bench.tick()?;

            if advance {
                held = has_beat.then_some(beat);
            }
            held = held.filter(|_| !reset);
            expect_eq!(bench, bench.has_access.val(), held.is_some());
            let Some(held) = &held else { continue };
            held.check(bench.access.val(), &bench.lanes)?;
            for lane in held.active() {
                let mut found = bench.relations[lane].val();
                found.rivals = found.rivals & held.access.lanes;
                found.partners = found.partners & held.access.lanes;
                found.twins = found.twins & held.access.lanes;
                coverage.note("twins", found.twins.any());
                expect_eq!(bench, found, held.relations(lane, config));
                coverage.note("partners", found.partners.any());
                coverage.note("rivals", found.rivals != found.partners);
            }
        }
    }
    coverage.complete()
}
