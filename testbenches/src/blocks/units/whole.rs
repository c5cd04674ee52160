use heddle_hw::units::{ExecutionUnits, Unit};
use heddle_isa::{Opcode, Slot};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "execution-units",
    summary: "Has a unit for every opcode that needs one, and joins each unit to its own port",
    run: |options| each_config(options, &["lanes=2 warps=2 half=true"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    for &opcode in Opcode::ALL {
        let unit = Unit::executing(opcode, config);
        let is_control = opcode.unit() == heddle_isa::Unit::Control;
        ensure!(
            unit.any() == (!is_control && config.has_unit(opcode.unit())),
            "{opcode:?} goes to the units {unit:b}"
        );
        ensure!(
            unit == arithmetic_unit()
                || !opcode.has(Slot::PredicateDest) && opcode != Opcode::Synchronize,
            "only the arithmetic unit can execute {opcode:?}"
        );
    }

    let mut bench = Bench::clocked(ExecutionUnits::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for port in 0..bench.ports.len() {
        let is_its = |opcode: &&Opcode| has(Unit::executing(**opcode, config), port + 1);
        let opcode = Opcode::ALL
            .iter()
            .find(is_its)
            .context("a unit executes nothing")?;
        let operation = random.operation(&[Action::of(*opcode)], config);
        let (mut source, mut completions) = (Source::new(&mut random), Vec::new());
        beats_of(operation, config).for_each(|beat| source.push(beat, ()));
        bench.ports[port].write.ready.next = true;
        for _ in 0..300 {
            source.drive(&mut bench.ports[port].beat);
            bench.settle()?;
            source.taken(&bench.ports[port].beat);
            for (index, it) in bench.ports.iter().enumerate() {
                completions.extend(completed(it.completion.val()).map(|done| (index, done)));
            }
            bench.tick()?;
        }
        expect_eq!(bench, completions, vec![(port, operation.destination)]);
    }
    Ok(())
}
