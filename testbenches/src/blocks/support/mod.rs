//! What the block testbenches share. Each imports all of it.

mod atomics;
mod checks;
mod clients;
mod handshake;
mod instructions;
mod memory;
mod payloads;
mod random;
mod rows;
mod values;

pub use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub use anyhow::{Context, Result, bail, ensure};
pub use atomics::*;
pub use checks::{Coverage, Round, rounds, show};
pub(crate) use checks::{expect_eq, require};
pub use clients::*;
pub use handshake::{Pace, Sink, Source};
pub use heddle_hw::ports::*;
pub use heddle_hw::types::*;
pub use heddle_isa::Config;
pub use instructions::*;
pub use memory::*;
pub use payloads::*;
pub use random::{CORNER_WORDS, Random};
pub use rows::RowAccess;
pub use rust_hdl_core::prelude::{Bit, Bits, Block, In, Out, Signal, Synth, ToBits, bits};
pub use values::*;

pub use crate::bench::{Bench, Options, Testbench};

/// Runs `check` once for each line of settings, such as `"lanes=4 warps=3"`. The other keys keep
/// their defaults.
pub fn each_config(
    options: &Options,
    settings: &[&str],
    check: impl Fn(&Config, &Options) -> Result<()>,
) -> Result<()> {
    settings.iter().try_for_each(|line| {
        let config = Config::default().with(line.split_whitespace())?;
        check(&config, options).with_context(|| format!("with {line}"))
    })
}

/// Runs `check` once for each size of a block.
pub fn each_size(
    options: &Options,
    sizes: &[u32],
    check: impl Fn(u32, &Options) -> Result<()>,
) -> Result<()> {
    sizes
        .iter()
        .try_for_each(|&size| check(size, options).with_context(|| format!("with size {size}")))
}

/// Holds an input, usually the reset, high for one cycle. The other inputs stay as they are.
pub fn pulse<B: Block>(
    bench: &mut Bench<B>,
    input: impl Fn(&mut B) -> &mut Signal<In, Bit>,
) -> Result<()> {
    input(bench).next = true;
    bench.tick()?;
    input(bench).next = false;
    Ok(())
}

/// Tells a block each thread's position in a block of this size, as the dispatcher does.
pub fn number_threads<B: Block>(
    bench: &mut Bench<B>,
    input: impl Fn(&mut B) -> &mut Signal<In, ThreadNumbering>,
    block: [u32; 3],
) -> Result<()> {
    for index in 0..block.iter().product::<u32>() {
        input(bench).next = ThreadNumbering {
            valid: true,
            index: index.to_bits(),
            whole_beat: false,
            position: coordinates(position(index, block)),
        };
        bench.tick()?;
    }
    input(bench).next.valid = false;
    Ok(())
}
