//! Random CUDA kernels, which test the compiler. Lockstep cannot, since the RTL and the model run
//! the same image, so the judge is the same source compiled for the host.
//!
//! A kernel has no race and no undefined behaviour, whichever of its statements are removed. The
//! host's build checks the second with its sanitiser.

mod expression;
mod host;
mod meeting;
mod statement;

use std::fs;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use heddle_compiler::Options;
use heddle_compiler::cuda::{self, Compiler};
use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Config, Launch};
use heddle_sim::{Cause, Device};

use self::statement::Writer;
use super::{FailureKind, Listing, Replay, Trial, Verdict};
use super::{judge, launch_options, pick, value};
use crate::little_endian;

const FILE: &str = "kernel.cu";
/// These match `prelude.h`.
const INPUT_WORDS: usize = 1024;
const COUNTER_WORDS: usize = 16;
const WORDS_A_THREAD: usize = 32;
const MAX_WARPS: u32 = 3;
const MIN_REGISTERS: u32 = 8;
const MIN_SHARED_BYTES: u32 = 1024;
const MIN_MEMORY_BYTES: u32 = 16 << 20;
/// More entries than a warp's 32 threads can ever need.
const DEEP_STACK: u32 = 64;
const MAX_CYCLES: u64 = 200_000_000;

static COMPILER: LazyLock<Option<Compiler>> =
    LazyLock::new(|| Compiler::ALL.iter().copied().find(|it| it.find().is_ok()));

/// A random CUDA kernel, with its inputs and the options to compile it with.
///
/// In half of them, or with `ALWAYS_MEETS` in all, threads synchronise at different places.
#[derive(Clone, Debug)]
pub struct CudaKernel<const ALWAYS_MEETS: bool = false> {
    listing: Listing,
    launch: Launch,
    input: Vec<u32>,
    scalar: u32,
    compiler: Compiler,
    optimize: bool,
    max_registers: u32,
}

impl CudaKernel {
    /// The settings that every random core needs, to hold these kernels.
    pub const NEEDS: [&str; 3] = ["shared_bytes=4KiB", "memory_bytes=256MiB", "stack_depth=64"];
}

impl<const ALWAYS_MEETS: bool> CudaKernel<ALWAYS_MEETS> {
    fn output_words(&self) -> usize {
        let threads = self.launch.grid.count() * self.launch.block.count();
        COUNTER_WORDS + WORDS_A_THREAD * threads as usize
    }

    fn expected(&self) -> Result<Vec<u32>> {
        host::run(self)
    }
}

impl<const ALWAYS_MEETS: bool> Trial for CudaKernel<ALWAYS_MEETS> {
    const OPTIONS: &[&str] = if ALWAYS_MEETS {
        &["--cuda", "--divergent-sync"]
    } else {
        &["--cuda"]
    };

    fn check_core(config: &Config) -> Result<()> {
        ensure!(
            config.registers() >= WARP_SIZE * MIN_REGISTERS
                && config.shared_bytes() >= MIN_SHARED_BYTES
                && config.memory_bytes() >= MIN_MEMORY_BYTES,
            "random kernels need {} `registers`, {MIN_SHARED_BYTES} `shared_bytes` and \
             {MIN_MEMORY_BYTES} `memory_bytes`",
            WARP_SIZE * MIN_REGISTERS
        );
        Ok(())
    }

    fn generate(seed: u64, config: &Config) -> Result<Self> {
        Self::check_core(config)?;
        let rng = &mut Rng::with_seed(seed);
        let room = config.registers() / (WARP_SIZE * MIN_REGISTERS);
        let listing = Writer::write(rng.fork(), rng.bool() || ALWAYS_MEETS);
        let warps = rng.u32(1..=MAX_WARPS.min(room).min(config.warps()));
        let fitting = config.registers_that_fit((warps * WARP_SIZE).into());
        let compiler =
            COMPILER.context("random kernels need clang; `heddle doctor` says how to get it")?;
        Ok(Self {
            listing,
            launch: Launch::new(rng.u32(1..=4 - warps), warps * WARP_SIZE),
            input: (0..INPUT_WORDS).map(|_| value(rng)).collect(),
            scalar: rng.u32(..),
            optimize: rng.u8(..8) > 0,
            max_registers: pick(rng, &[8, 16, 24, 32, 127, 127, 127, 127])
                .min(fitting.unwrap_or(MIN_REGISTERS)),
            compiler,
        })
    }

    fn run(&self, device: &mut Device) -> Result<Verdict> {
        let expected = self.expected()?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(FILE);
        fs::write(&path, self.listing.to_string())?;
        let options =
            (Options::default().optimize(self.optimize)).max_registers(self.max_registers);
        let options = options
            .for_core(device.config())
            .sanitize(device.sanitizes());
        let source = cuda::Source::new(path).compiler(self.compiler);
        let kernel = match source.compile(&options) {
            Ok(kernel) => kernel,
            Err(error) if error.is_bad_input() => return Ok(FailureKind::Refused.because(error)),
            Err(error) => return Err(error.into()),
        };

        let (input, output) = (device.upload(&self.input)?, device.alloc(expected.len())?);
        let arguments = [(&input).into(), (&output).into(), self.scalar.into()];
        let pending = device.launch(&kernel, self.launch, &arguments)?;
        let outcome = pending.max_cycles(MAX_CYCLES).wait();
        let found: Vec<u32> = device.read(&output)?;
        device.free(input)?;
        device.free(output)?;

        // A shallow stack may overflow, but then there is no output to compare.
        let is_shallow = device.config().stack_depth() < DEEP_STACK;
        let allowed = Vec::from_iter(is_shallow.then_some(Cause::StackOverflow));
        let verdict = judge(outcome, device, &allowed, false)?;
        let wrong = (0..expected.len()).find(|&index| found[index] != expected[index]);
        Ok(match (verdict, wrong) {
            (Verdict::Finished(_), Some(index)) => FailureKind::WrongResult.because(format!(
                "word {index} of the output is {:#010x} on the core, and {:#010x} on the host",
                found[index], expected[index]
            )),
            (verdict, _) => verdict,
        })
    }

    fn listing(&mut self) -> &mut Listing {
        &mut self.listing
    }

    fn simpler(&self) -> Vec<Self> {
        let one_warp = Self {
            launch: Launch::new(1, WARP_SIZE),
            ..self.clone()
        };
        Vec::from_iter((one_warp.launch != self.launch).then_some(one_warp))
    }

    fn is_sound(&self, _: &Config) -> bool {
        true
    }

    fn replay(&self) -> Result<Replay> {
        let options = format!(
            "--compiler {} -O{} --max-registers {} --arg in:input.bin \
             --arg out:u32:{}:output.bin --arg {:#x} --expect 1=expected.bin --max-cycles {MAX_CYCLES}",
            self.compiler.name(),
            u8::from(self.optimize),
            self.max_registers,
            self.output_words(),
            self.scalar,
        );
        let mut arguments = vec![FILE.to_owned()];
        arguments.extend(launch_options(self.launch));
        arguments.extend(options.split(' ').map(str::to_owned));
        Ok(Replay {
            files: vec![
                (FILE, self.listing.to_string().into()),
                ("input.bin", little_endian(&self.input)),
                ("expected.bin", little_endian(&self.expected()?)),
                (host::FILE, host::SOURCE.into()),
            ],
            arguments,
        })
    }
}
