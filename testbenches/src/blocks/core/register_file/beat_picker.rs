use heddle_hw::core::register_file::BeatPicker;

use super::random_task;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "beat-picker",
    summary: "Steps through an instruction's beats, and says which is the last",
    run: |options| {
        each_config(
            options,
            &[
                "lanes=8",
                "lanes=2",
                "lanes=1 skip_empty_beats=true",
                "lanes=32",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(BeatPicker::new(config), options)?;
    let mut random = Random::default();
    for _ in 0..40 {
        let task = random_task(&mut random, arithmetic_unit(), config);
        (bench.beats.next, bench.from.next) = (task.sources.beats, bits(0));
        for beat in beats_of(task.operation, config) {
            bench.settle()?;
            expect_eq!(
                bench,
                (bench.first_thread.val(), bench.last.val()),
                (beat.first_thread, beat.last)
            );
            bench.from.next = ((beat.first_thread.to_u32() + config.lanes()) % 32).to_bits();
        }
    }
    Ok(())
}
