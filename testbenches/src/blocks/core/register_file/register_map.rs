use heddle_hw::core::register_file::RegisterMap;

use super::location;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "register-map",
    summary: "Puts each register in its bank and group, in each layout, and finds the beats",
    run: |options| {
        each_config(
            options,
            &[
                "bank_layout=swizzled warps=64",
                "bank_layout=naive lanes=2",
                "lanes=4",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(RegisterMap::new(config), options)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let sources = [(); 3].map(|()| random.register(RZ as u32));
        let issued = Issued {
            operation: random.operation(&[Action::Add], config),
            unit: random.pick(&[arithmetic_unit(), memory_unit()]),
            register_base: random.below(2048 - 31).to_bits(),
            a: sources[0],
            b: sources[1],
            c: sources[2],
            scalar: random.bits(),
        };
        bench.issued.next = issued;
        bench.settle()?;

        let task = bench.task.val();
        let read: Vec<usize> = (0..3).filter(|&operand| sources[operand] != RZ).collect();
        expect_eq!(bench, task.sources.reads, set_of(read.clone()));
        for operand in read {
            expect_eq!(
                bench,
                [task.sources.a, task.sources.b, task.sources.c][operand],
                location(&issued, sources[operand], config)
            );
        }
        let beats = first_threads(&issued.operation, config).into_iter();
        expect_eq!(
            bench,
            task.sources.beats,
            set_of(beats.map(|it| it as usize))
        );
        let mut operation = issued.operation;
        operation.destination.location = match operation.destination.register {
            register if register == RZ => task.operation.destination.location,
            register => location(&issued, register, config),
        };
        let scalar = if issued.b == RZ {
            issued.scalar
        } else {
            bits(0)
        };
        expect_eq!(
            bench,
            (task.operation, task.unit, task.scalar),
            (operation, issued.unit, scalar)
        );
    }
    Ok(())
}
