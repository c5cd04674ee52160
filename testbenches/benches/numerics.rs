//! The long run behind the figures in docs/arithmetic.md: `cargo bench -p heddle-testbenches --bench numerics`.

use anyhow::Result;
use heddle_isa::{Config, Opcode, Unit};
use heddle_sim::{Backend, Device};
use heddle_testbenches::numerics::{check_atomic_add, check_float, opcodes, special};

fn main() -> Result<()> {
    // A quick memory spends fewer cycles on each case.
    let config = Config::default().with(["memory_latency=4", "memory_bytes_per_cycle=32"])?;
    let mut rtl = Device::new(&config, Backend::Rtl)?;
    let mut total = 0;
    for opcode in opcodes(Unit::Float) {
        let count = match opcode {
            Opcode::FloatMultiplyAdd => 5_000_000,
            Opcode::FloatAdd | Opcode::FloatSubtract | Opcode::FloatMultiply => 1_000_000,
            _ => 250_000,
        };
        let checked = check_float(&mut rtl, opcode, count, opcode as u64)?;
        println!("{:8} {checked:>8} cases match", opcode.mnemonic());
        total += checked;
    }
    println!("The RTL, the model and rustc_apfloat agree on {total} cases.");
    const ATOMICS: usize = 50_000;
    check_atomic_add(&mut rtl, ATOMICS, 0)?;
    println!("So they do for atom.fadd, on {ATOMICS} each in global and shared memory.\n");

    const SAMPLE: usize = 250_000;
    let mut model = Device::new(&config, Backend::Model)?;
    for opcode in opcodes(Unit::Special) {
        let swept = special::sweep(&mut model, opcode, 1)?;
        let sampled = special::sample(&mut rtl, opcode, SAMPLE, opcode as u64)?;
        println!(
            "{:8} errs by at most {swept:.3} in the model's sweep, and {sampled:.3} in {SAMPLE} \
             cases in which the RTL equals the model",
            opcode.mnemonic()
        );
    }
    Ok(())
}
