use heddle_hw::control::StreamLife;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "stream-life",
    summary: "Takes a launch from its start, through the L2's flush if there is one, until its counters are final",
    run: |options| each_config(options, &["l2=auto", "l2=always"], check),
};

/// Checks that it stays busy, running, counting and wanting a flush as in `state` while `input` is `level`.
fn stays(
    bench: &mut Bench<StreamLife>,
    state: [bool; 4],
    input: fn(&mut StreamLife) -> &mut Signal<In, Bit>,
    level: bool,
) -> Result<()> {
    for level in [level, level, !level] {
        let outputs = [
            &bench.busy,
            &bench.running,
            &bench.counting,
            &bench.wants_flush,
        ];
        expect_eq!(bench, outputs.map(|it| it.val()), state);
        input(bench).next = level;
        bench.tick()?;
    }
    Ok(())
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StreamLife::new(config), options, |dut| &mut dut.clock)?;
    for is_reset in [false, true, false] {
        stays(&mut bench, [false; 4], |dut| &mut dut.start, false)?;
        stays(
            &mut bench,
            [true, true, true, false],
            |dut| &mut dut.done,
            false,
        )?;
        if is_reset {
            pulse(&mut bench, |dut| &mut dut.reset)?;
            continue;
        }
        if config.has_l2() {
            stays(
                &mut bench,
                [true, false, true, true],
                |dut| &mut dut.may_flush,
                false,
            )?;
            stays(
                &mut bench,
                [true, false, true, false],
                |dut| &mut dut.flushing,
                true,
            )?;
        }
        stays(
            &mut bench,
            [true, false, false, false],
            |dut| &mut dut.settled,
            false,
        )?;
    }
    Ok(())
}
