//! The long run behind the figures in docs/units.md: `cargo bench -p heddle-testbenches --bench units`.

use anyhow::Result;
use heddle_isa::{Config, Opcode, Unit};
use heddle_sim::{Backend, Device};
use heddle_testbenches::numerics::{matrices, opcodes, units};

/// A quick memory spends fewer cycles on each case.
fn core_with(unit: &str) -> Result<Device> {
    let config = Config::default().with([unit, "memory_latency=4", "memory_bytes_per_cycle=32"])?;
    Ok(Device::new(&config, Backend::Rtl)?)
}

/// The multiply-add gets six threads for each that another opcode gets.
fn check(device: &mut Device, unit: Unit, threads: usize) -> Result<usize> {
    let each = |opcode| {
        let is_fused = matches!(opcode, Opcode::DoubleMultiplyAdd | Opcode::HalfMultiplyAdd);
        units::check(
            device,
            opcode,
            if is_fused { 6 * threads } else { threads },
            opcode as u64,
        )
    };
    opcodes(unit).map(each).sum()
}

fn main() -> Result<()> {
    let mut device = core_with("half=true")?;
    let pairs = check(&mut device, Unit::Half, 400_000)?;
    units::sweep_halves(&mut device)?;
    println!(
        "The RTL, the model and rustc_apfloat agree on {pairs} pairs of halves, and on the sweep."
    );
    const WARPS: usize = 1000;
    matrices::check(&mut core_with("tensor_cores=1")?, WARPS, 0)?;
    println!("The RTL and the model keep the rule of `mma` in {WARPS} products of each type.");
    let doubles = check(&mut core_with("fp64_lanes=1")?, Unit::Double, 770_000)?;
    println!("The RTL, the model and rustc_apfloat agree on {doubles} cases of doubles.");
    Ok(())
}
