use heddle_hw::core::register_file::ReadCrossbar;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "read-crossbar",
    summary: "Shows each collector the row of the bank that it chose in the previous cycle",
    run: |options| each_config(options, &["lanes=2 collectors=3"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ReadCrossbar::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..60 {
        let banks = [(); 3].map(|()| random.below(4));
        set_row(&mut bench.select, &banks);
        bench.tick()?;
        let rows = [(); 4].map(|()| random.row(config.lanes()));
        for (input, row) in bench.inputs.iter_mut().zip(&rows) {
            set_row(input, row);
        }
        set_row(&mut bench.select, &banks.map(|it| 3 - it));
        bench.settle()?;
        for (output, bank) in bench.outputs.iter().zip(banks) {
            expect_eq!(bench, get_row(output), rows[bank as usize]);
        }
    }
    Ok(())
}
