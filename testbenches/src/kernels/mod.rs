//! The example kernels: CUDA source, its PTX from clang, and a check in plain Rust.
//!
//! To add one, write `kernels/NAME.cu`, run `scripts/kernels`, write `NAME.rs` beside this file
//! and name it in the list below.
//!
//! ```
//! use heddle_isa::Config;
//! use heddle_sim::{Backend, Device};
//! use heddle_testbenches::kernels::Example;
//!
//! let example = Example::find("vecadd").unwrap();
//! let kernel = example.compile(&Default::default())?;
//! let mut device = Device::new(&Config::default(), Backend::Model)?;
//! let stats = example.run(&mut device, &kernel, 1000)?;
//! assert!(stats.warp_instructions > 0);
//! # anyhow::Ok(())
//! ```

mod prepared;
mod spinlock;

use std::ops::Range;

use anyhow::{Result, ensure};
use fastrand::Rng;
use heddle_compiler::Options;
use heddle_compiler::cuda::{Compiler, Source};
use heddle_isa::Kernel;
use heddle_sim::{Device, Stats};
pub use ladders::Ladder;
pub use prepared::Prepared;
use prepared::Setup;

macro_rules! example {
    ($name:ident) => {
        example!($name, $name::SUMMARY, $name::prepare)
    };
    ($name:ident, $summary:expr, $prepare:expr) => {
        Example {
            name: stringify!($name),
            summary: $summary,
            cuda: include_str!(concat!("../../kernels/", stringify!($name), ".cu")),
            ptx: include_str!(concat!(
                "../../kernels/ptx/",
                stringify!($name),
                ".clang.ptx"
            )),
            prepare: $prepare,
        }
    };
}

mod ladders;
mod units;

macro_rules! examples {
    ($($name:ident),+ $(,)?) => {
        $(mod $name;)+

        impl Example {
            /// The basic examples, simplest first.
            pub const ALL: &'static [Self] = &[$(example!($name)),+];
        }
    };
}

examples! {
    // Integers.
    vecadd, branches, collatz, search, matmul, stencil, pixels, bits, gcd, hash64, rank_sort,
    // Floats.
    vecadd_float, fma_peak, sgemm, conv3, blur, spmv, mandelbrot,
    black_scholes, wave,
    // Constant, local and shared memory.
    fir, median, blur_shared, transpose, sgemm_tiled, bitonic, nbody,
    // Atomics, votes and shuffles.
    reduce, histogram, bfs, compact, scan, dot, softmax,
}

/// A kernel, and a way to check it at any size.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Example {
    pub name: &'static str,
    /// One line on what it computes and shows.
    pub summary: &'static str,
    /// The CUDA source.
    pub cuda: &'static str,
    /// What clang made of the source.
    pub ptx: &'static str,
    prepare: fn(Setup, &mut Rng, usize) -> Result<Prepared>,
}

impl Example {
    /// The largest size that an example takes.
    pub const MAX_SIZE: u32 = 1 << 24;

    /// The one that is there to deadlock on a SIMT stack.
    pub const SPINLOCK: &'static Self = &example!(spinlock);

    /// [`Self::ALL`], the other steps of each [`Ladder`], [`Self::OF_UNITS`] and [`Self::SPINLOCK`].
    pub fn every() -> impl Iterator<Item = &'static Self> {
        let steps = Ladder::ALL.iter().flat_map(|ladder| ladder.steps);
        let others = steps.filter(|step| Self::ALL.iter().all(|it| it.name != step.name));
        Self::ALL
            .iter()
            .chain(others)
            .chain(Self::OF_UNITS)
            .chain([Self::SPINLOCK])
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        Self::every().find(|example| example.name == name)
    }

    /// The name of the file that holds [`Self::ptx`].
    pub fn ptx_file(&self) -> String {
        format!("{}.clang.ptx", self.name)
    }

    /// Compiles the bundled PTX, which needs no CUDA compiler.
    pub fn compile(&self, options: &Options) -> Result<Kernel> {
        Ok(heddle_compiler::compile(
            &self.ptx_file(),
            self.ptx,
            options,
        )?)
    }

    /// Compiles the CUDA source with an installed compiler.
    pub fn compile_source(&self, compiler: Compiler, options: &Options) -> Result<Kernel> {
        let folder = tempfile::tempdir()?;
        let name = format!("{}.cu", self.name);
        std::fs::write(folder.path().join(&name), self.cuda)?;
        let source = Source::new(folder.path().join(&name)).compiler(compiler);
        // The lines are to name the bundled source, which outlasts the folder.
        let ptx = source.ptx(options)?;
        let ptx = ptx.replace(&folder.path().join(&name).display().to_string(), &name);
        Ok(heddle_compiler::compile("PTX", ptx, options)?)
    }

    /// Puts a problem of about `size` elements on the device. Its data depend on the size alone.
    pub fn prepare(&self, device: &mut Device, size: u32) -> Result<Prepared> {
        ensure!(
            (1..=Self::MAX_SIZE).contains(&size),
            "an example's size must be from 1 to {}, not {size}",
            Self::MAX_SIZE
        );
        (self.prepare)(
            Setup::new(device),
            &mut Rng::with_seed(size.into()),
            size as usize,
        )
    }

    /// Prepares a problem, runs `kernel` on it and verifies the result.
    pub fn run(&self, device: &mut Device, kernel: &Kernel, size: u32) -> Result<Stats> {
        let prepared = self.prepare(device, size)?;
        let stats = device
            .launch(kernel, prepared.launch, &prepared.arguments)?
            .wait()?;
        prepared.verify(device)?;
        Ok(stats)
    }
}

fn random<T>(count: usize, element: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(element).take(count).collect()
}

fn floats(rng: &mut Rng, count: usize, range: Range<f32>) -> Vec<f32> {
    random(count, || {
        range.start + rng.f32() * (range.end - range.start)
    })
}

/// In double precision, so that its own error does not count.
fn sum_of_products(pairs: impl Iterator<Item = (f32, f32)>) -> f64 {
    pairs.map(|(a, b)| f64::from(a) * f64::from(b)).sum()
}

/// A square pattern with from 1 to `most` entries a row: where each row starts, and the columns.
fn sparse_rows(rng: &mut Rng, rows: usize, most: usize) -> (Vec<i32>, Vec<i32>) {
    let (mut first, mut columns) = (vec![0], Vec::new());
    for _ in 0..rows {
        columns.extend(random(rng.usize(1..=most), || rng.i32(0..rows as i32)));
        first.push(columns.len() as i32);
    }
    (first, columns)
}
