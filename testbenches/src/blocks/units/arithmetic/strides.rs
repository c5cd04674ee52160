use heddle_hw::units::arithmetic::strides::{StrideLane, StrideUnit};

use crate::blocks::support::*;

pub const LANE: Testbench = Testbench {
    name: "stride-lane",
    summary: "Multiplies one stored stride, and adds or subtracts another",
    run: lane,
};

pub const UNIT: Testbench = Testbench {
    name: "stride-unit",
    summary: "Gives each bank the distance from an affine result's first row to its own",
    run: |options| each_config(options, &["lanes=8 warps=2", "lanes=16 warps=2"], unit),
};

fn lane(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StrideLane::new(4), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, mut strides) =
        (Random::default(), Coverage::default(), [0_u32; 4]);
    for _ in 0..150 {
        let [factor, addend, result] = [(); 3].map(|()| random.index(4));
        let [has_factor, has_addend, subtracts] = [70, 70, 30].map(|it| random.chance(it));
        let (seed, multiplier) = (
            random.below(32) * u32::from(!has_addend && !subtracts),
            random.word(),
        );
        (bench.factor.next, bench.addend.next) = (factor.to_bits(), addend.to_bits());
        bench.tick()?;
        (bench.has_factor.next, bench.has_addend.next) = (has_factor, has_addend);
        (bench.subtracts.next, bench.seed.next) = (subtracts, seed.to_bits());
        bench.tick()?;
        bench.multiplier.next = multiplier.to_bits();
        bench.ticks(2)?;

        let product = strides[factor].wrapping_mul(multiplier) * u32::from(has_factor);
        let term = if has_addend { strides[addend] } else { seed };
        strides[result] = product.wrapping_add(if subtracts { term.wrapping_neg() } else { term });
        expect_eq!(bench, bench.result.val().to_u32(), strides[result]);
        coverage.note(
            "a large factor and multiplier",
            has_factor && strides[factor].min(multiplier) > 0xffff,
        );
        bench.store_address.next = result.to_bits();
        pulse(&mut bench, |dut| &mut dut.stores)?;
    }
    coverage.complete()
}

/// Keeps whole registers in plain Rust, and compares the offsets with the differences between their rows.
fn unit(config: &Config, options: &Options) -> Result<()> {
    use SpecialRegister::{Lane, ThreadX, ThreadY};
    let mut bench = Bench::clocked(StrideUnit::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for width_bits in 0..=5_u32 {
        bench.layout.next = ThreadLayout {
            is_regular: true,
            is_narrow: width_bits < 5,
            width_bits: (width_bits % 5).to_bits(),
            along_x: bits(set_of(
                (0..2).filter(|bit| config.lanes() << bit < 1 << width_bits),
            )),
        };
        // By warp, register and thread.
        let mut registers = [[[0_u32; 32]; 3]; 2];
        for step in 0..24 {
            let (warp, [factor, addend]) = (step % 2, [(); 2].map(|()| random.index(3)));
            let (result, multiplier, is_seed) = (step / 2 % 3, random.word(), step < 6);
            let mut operation = random.operation(&[Action::Multiply, Action::Subtract], config);
            let destination = &mut operation.destination;
            (destination.warp, destination.register, destination.spread) = (
                warp.to_bits(),
                result.to_bits(),
                (config.beats() - 1).to_bits(),
            );
            operation.affine = AffineSources {
                has_factor: !is_seed,
                factor: factor.to_bits(),
                has_addend: !is_seed,
                addend: addend.to_bits(),
            };
            if is_seed {
                (operation.action, operation.modifiers.special) =
                    (Action::ReadSpecial, [ThreadX, ThreadY, Lane][result]);
            }
            let values: [u32; 32] = std::array::from_fn(|thread| {
                let product = registers[warp][factor][thread].wrapping_mul(multiplier);
                match operation.action {
                    Action::Multiply => product.wrapping_add(registers[warp][addend][thread]),
                    Action::Subtract => product.wrapping_sub(registers[warp][addend][thread]),
                    _ => [thread % (1 << width_bits), thread >> width_bits, thread][result] as u32,
                }
            });
            registers[warp][result] = values;

            let (is_early, first_bank) = (random.chance(50), random.index(4));
            (bench.operation.next, bench.multiplier.next) = (operation, multiplier.to_bits());
            bench.first_bank.next = first_bank.to_bits();
            let due = if is_early { 3 } else { 9 };
            for cycle in 0..13 {
                bench.taken.next = cycle == 0;
                (bench.early.next, bench.late.next) =
                    (cycle == due && is_early, cycle == due && !is_early);
                bench.settle()?;
                let offset = |bank: usize| {
                    let first = values.get((bank + 4 - first_bank) % 4 * config.lanes() as usize);
                    first
                        .filter(|_| cycle == due + 2)
                        .map_or(0, |it| it.wrapping_sub(values[0]))
                };
                expect_eq!(
                    bench,
                    get_row(&bench.offsets),
                    Vec::from_iter((0..4).map(offset))
                );
                bench.tick()?;
            }
        }
    }
    Ok(())
}
