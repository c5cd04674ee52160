use heddle_hw::board::Synchroniser;

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "synchroniser",
    summary: "Starts as zeros, and shows its input two cycles late",
    run,
};

fn run(options: &Options) -> Result<()> {
    let dut = Synchroniser::<Bits<6>>::default();
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let (mut random, mut inputs) = (Random::default(), vec![Bits::default(); 2]);
    for cycle in 0..40 {
        expect_eq!(bench, bench.q.val(), inputs[cycle]);
        bench.d.next = random.bits();
        inputs.push(bench.d.next);
        bench.tick()?;
    }
    Ok(())
}
