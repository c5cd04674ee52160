use heddle_hw::common::Multiplexer;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "multiplexer",
    summary: "Shows the input that was chosen in the previous cycle",
    run: |options| {
        each_size(options, &[8, 1, 5, 32], |size, options| {
            check(Multiplexer::new(size), options)
        })?;
        each_size(options, &[8, 4, 32], |size, options| {
            check(Multiplexer::shallow(size), options)
        })
    },
};

fn check(dut: Multiplexer<32>, options: &Options) -> Result<()> {
    let size = dut.inputs.len() as u32;
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for choice in (0..64)
        .map(|step| step * 13 % 32)
        .filter(|it| it % u64::from(size.next_power_of_two()) < u64::from(size))
    {
        bench.choice.next = bits(choice);
        bench.tick()?;
        let inputs = random.row(size);
        set_row(&mut bench.inputs, &inputs);
        bench.choice.next = random.bits();
        bench.settle()?;
        expect_eq!(
            bench,
            bench.picked.val().to_u32(),
            inputs[choice as usize % inputs.len().next_power_of_two()]
        );
    }
    Ok(())
}
