use heddle_hw::board::ResetSequencer;

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "reset-sequencer",
    summary: "Stretches power-up, a bouncing button and a restart",
    run,
};

/// Runs until the core is out of reset, and returns how many cycles each reset was high.
fn lengths(bench: &mut Bench<ResetSequencer>) -> Result<(u32, u32)> {
    let (mut all, mut core) = (0, 0);
    while bench.core_reset.val() {
        require!(bench, core < 200, "the reset does not end");
        all += u32::from(bench.reset.val());
        core += 1;
        bench.tick()?;
    }
    for _ in 0..200 {
        let outputs = [&bench.reset, &bench.core_reset];
        expect_eq!(bench, outputs.map(|output| output.val()), [false; 2]);
        bench.tick()?;
    }
    Ok((all, core))
}

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ResetSequencer::default(), options, |dut| &mut dut.clock)?;
    let (all, core) = lengths(&mut bench)?;
    require!(bench, all >= 64 && core >= all, "power-up is too short");

    for bounces in [1, 5] {
        for _ in 0..bounces {
            bench.ticks(30)?;
            pulse(&mut bench, |dut| &mut dut.pin)?;
        }
        bench.ticks(2)?;
        let (all, core) = lengths(&mut bench)?;
        require!(bench, all >= 64 && core >= all, "a reset is too short");
    }

    pulse(&mut bench, |dut| &mut dut.restart)?;
    let (all, core) = lengths(&mut bench)?;
    require!(bench, all == 0 && core >= 64, "a restart is wrong");
    Ok(())
}
