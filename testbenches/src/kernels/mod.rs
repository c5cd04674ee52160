//! The example kernels: CUDA source, PTX from two compilers, and a check in plain Rust.
//!
//! To add one, write `kernels/NAME.cu`, run `scripts/kernels`, write `NAME.rs` beside this file
//! and name it in the list below.
//!
//! ```
//! use heddle_isa::Config;
//! use heddle_sim::{Backend, Device};
//! use heddle_testbenches::kernels::{Example, Frontend};
//!
//! let example = Example::find("vecadd").unwrap();
//! let kernel = example.compile(Frontend::Nvrtc, &Default::default())?;
//! let mut device = Device::new(&Config::default(), Backend::Model)?;
//! let stats = example.run(&mut device, &kernel, 1000)?;
//! assert!(stats.warp_instructions > 0);
//! # anyhow::Ok(())
//! ```

mod prepared;
mod spinlock;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use heddle_compiler::Options;
use heddle_isa::Kernel;
use heddle_sim::{Device, Stats};
pub use prepared::Prepared;
use prepared::Setup;

macro_rules! bundled {
    ($name:ident, $frontend:literal) => {
        include_str!(concat!(
            "../../kernels/ptx/",
            stringify!($name),
            ".",
            $frontend,
            ".ptx"
        ))
    };
}

/// NVRTC's PTX of a kernel marked `libdevice` holds NVIDIA's maths library, so it is not bundled.
macro_rules! example {
    ($name:ident $($mark:ident)?) => {
        Example {
            name: stringify!($name),
            summary: $name::SUMMARY,
            cuda: include_str!(concat!("../../kernels/", stringify!($name), ".cu")),
            nvrtc: example!(@nvrtc $name $($mark)?),
            clang: bundled!($name, "clang"),
            prepare: $name::prepare,
        }
    };
    (@nvrtc $name:ident) => { Some(bundled!($name, "nvrtc")) };
    (@nvrtc $name:ident libdevice) => { None };
}

macro_rules! examples {
    ($($name:ident $($mark:ident)?),+ $(,)?) => {
        $(mod $name;)+

        impl Example {
            /// Every example that finishes, simplest first.
            pub const ALL: &'static [Self] = &[$(example!($name $($mark)?)),+];
        }
    };
}

examples! {
    // Integers.
    vecadd, branches, collatz, search, matmul, stencil, pixels, bits, gcd, hash64, rank_sort,
    // Floats.
    vecadd_float, fma_peak, sgemm, conv3, blur, spmv, mandelbrot,
    black_scholes libdevice, wave libdevice,
    // Constant, local and shared memory.
    fir, median, blur_shared, transpose, sgemm_tiled, bitonic, nbody,
    // Atomics, votes and shuffles.
    reduce, histogram, bfs, compact, scan, dot, softmax libdevice,
}

/// A compiler from CUDA to PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frontend {
    Nvrtc,
    Clang,
}

impl Frontend {
    pub const ALL: &'static [Self] = &[Self::Nvrtc, Self::Clang];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nvrtc => "nvrtc",
            Self::Clang => "clang",
        }
    }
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
    nvrtc: Option<&'static str>,
    clang: &'static str,
    prepare: fn(Setup, &mut Rng, usize) -> Result<Prepared>,
}

impl Example {
    /// The largest size that an example takes.
    pub const MAX_SIZE: u32 = 1 << 24;

    /// The one that is there to deadlock on a SIMT stack.
    pub const SPINLOCK: &'static Self = &example!(spinlock);

    pub fn find(name: &str) -> Option<&'static Self> {
        let mut all = Self::ALL.iter().chain([Self::SPINLOCK]);
        all.find(|example| example.name == name)
    }

    /// The bundled PTX. NVRTC's is left out where it would hold NVIDIA's maths library.
    pub fn ptx(&self, frontend: Frontend) -> Option<&'static str> {
        match frontend {
            Frontend::Nvrtc => self.nvrtc,
            Frontend::Clang => Some(self.clang),
        }
    }

    /// The compilers whose PTX is bundled. There is at least one.
    pub fn frontends(&self) -> impl Iterator<Item = Frontend> {
        let all = Frontend::ALL.iter().copied();
        all.filter(|&frontend| self.ptx(frontend).is_some())
    }

    /// The name of the file that holds [`Self::ptx`].
    pub fn ptx_file(&self, frontend: Frontend) -> String {
        format!("{}.{}.ptx", self.name, frontend.name())
    }

    pub fn compile(&self, frontend: Frontend, options: &Options) -> Result<Kernel> {
        let file = self.ptx_file(frontend);
        let ptx = self
            .ptx(frontend)
            .with_context(|| format!("{file} is not bundled"))?;
        Ok(heddle_compiler::compile(&file, ptx, options)?)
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
