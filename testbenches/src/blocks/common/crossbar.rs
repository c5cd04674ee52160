use heddle_hw::common::Crossbar;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "crossbar",
    summary: "Shows on each output the input row that it selects",
    run: |options| each_size(options, &[4, 3, 1], check),
};

const LANES: u32 = 2;

fn check(inputs: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(Crossbar::new(inputs, 3, LANES), options)?;
    let mut random = Random::default();
    for _ in 0..60 {
        let rows: Vec<Vec<u32>> = (0..inputs).map(|_| random.row(LANES)).collect();
        let selects = [(); 3].map(|()| random.below(inputs));
        for (input, row) in bench.inputs.iter_mut().zip(&rows) {
            set_row(input, row);
        }
        set_row(&mut bench.select, &selects);
        bench.settle()?;
        for (output, select) in bench.outputs.iter().zip(selects) {
            expect_eq!(bench, get_row(output), rows[select as usize]);
        }
    }
    Ok(())
}
