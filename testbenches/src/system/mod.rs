//! Testbenches of the whole core.

mod overlap;
mod three_simulators;

use anyhow::{Result, bail};
use heddle_isa::Config;
use heddle_sim::Device;
use heddle_sim::rtl::WaveformOptions;

use crate::bench::{Options, Testbench};
use crate::fuzz::{Program, Trial, Verdict};

pub const TESTBENCHES: &[Testbench] = &[
    Testbench {
        name: "top",
        summary: "The whole design runs a kernel, faults and is aborted, alike in every simulator",
        run: three_simulators::run,
    },
    Testbench {
        name: "overlap",
        summary: "Loads and adds pass through their units at the same time",
        run: overlap::run,
    },
    Testbench {
        name: "random-program",
        summary: "A random program runs in lockstep with the model",
        run: |options| run_random_program(&mut device(&["warps=4"], options)?, 0),
    },
];

/// The `default` core with `settings`, in the built-in engine and in lockstep with the model.
pub(crate) fn device(settings: &[&str], options: &Options) -> Result<Device> {
    let mut builder = Device::builder(&Config::default().with(settings)?);
    if let Some(file) = options.create_vcd()? {
        builder = builder.vcd(file, WaveformOptions::default());
    }
    Ok(options.fit(builder).build()?)
}

/// Runs the random program of `seed` on `device`, which must be in lockstep.
pub fn run_random_program(device: &mut Device, seed: u64) -> Result<()> {
    let program = Program::generate(seed, device.config())?;
    if let Verdict::Failed(failure) = program.run(device)? {
        bail!("seed {seed}: {}\n{}", failure.message, program.kernel()?);
    }
    Ok(())
}
