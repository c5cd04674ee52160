//! The benchmark suite: launches that stand for real workloads, each with a target in cycles.
//!
//! Their arguments are written as for `heddle run`, and hold the same data. A kernel that
//! `workloads.cu` lacks is the example of that name.

mod expected;

use anyhow::{Context, Result, bail, ensure};
use heddle_compiler::Options;
use heddle_compiler::cuda::Source;
use heddle_isa::{Config, Dim3, Kernel, Launch};
use heddle_report::Analysis;
use heddle_sim::{Argument, Device, Element, Stats};

use crate::kernels::Example;

const LAUNCHES: &str = include_str!("launches.csv");
const WORKLOADS: &str = include_str!("workloads.cu");

/// How far a float may be from the exact result: relatively above 1, and absolutely below.
const TOLERANCE: f64 = 1e-3;

/// The outcome of a launch whose result was right.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Measurement {
    pub kernel: &'static str,
    /// What it is there to measure: `core`, `atomics` or `doubles`.
    pub area: &'static str,
    pub cycles: u64,
    /// The cycles of version 0.1.
    pub released: u64,
    pub target: u64,
    /// The key that the profiler says gives more of what limits it, if one does.
    pub limit: Option<&'static str>,
}

/// Runs every launch in lockstep, and checks its result against plain Rust. It needs clang.
///
/// The core gets an FP64 unit for the area `doubles`.
pub fn run(config: &Config) -> Result<Vec<Measurement>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("workloads.cu");
    std::fs::write(&path, WORKLOADS)?;
    let ptx = Source::new(path).ptx(&Options::default())?;
    let with_fp64 = config
        .clone()
        .with([format!("fp64_lanes={}", config.fp64_lanes().max(1))])?;
    let mut devices = [
        Device::builder(config).build()?,
        Device::builder(&with_fp64).build()?,
    ];
    let measure = |row: &'static str| {
        let [kernel, area, grid, block, arguments, released, target] =
            Vec::from_iter(row.split(','))[..]
        else {
            bail!("`{row}` is not a launch");
        };
        let device = &mut devices[usize::from(area == "doubles")];
        let options = Options::default().for_core(device.config());
        let code = match Example::find(kernel) {
            Some(example) if !WORKLOADS.contains(&format!("K {kernel}(")) => {
                example.compile(&options)?
            }
            _ => heddle_compiler::compile("workloads.ptx", &ptx, &options.clone().kernel(kernel))?,
        };
        let launch = Launch::new(extent(grid)?, extent(block)?);
        let stats = run_one(device, kernel, &code, launch, arguments).context(kernel)?;
        Ok(Measurement {
            kernel,
            area,
            cycles: stats.cycles.context("the backend counts no cycles")?,
            limit: Analysis::new(&code, device.config(), launch, &stats)
                .limit
                .and_then(|it| it.key),
            released: released.parse()?,
            target: target.parse()?,
        })
    };
    LAUNCHES.lines().skip(1).map(measure).collect()
}

fn extent(text: &str) -> Result<Dim3> {
    let (x, y) = text.split_once('x').context("an extent has two sides")?;
    Ok(Dim3::new(x.parse()?, y.parse()?, 1))
}

/// Reads a buffer back.
type Reader = Box<dyn Fn(&Device) -> Result<Vec<f64>>>;

fn upload<T: Element + 'static>(
    device: &mut Device,
    values: impl Iterator<Item = T>,
    widen: fn(T) -> f64,
) -> Result<(Argument, Reader)> {
    let buffer = device.upload(&Vec::from_iter(values))?;
    let argument = (&buffer).into();
    let read = move |device: &Device| Ok(device.read(&buffer)?.into_iter().map(widen).collect());
    Ok((argument, Box::new(read)))
}

/// A buffer of `ty` that is made from `bits`.
fn buffer(
    device: &mut Device,
    ty: &str,
    bits: impl Iterator<Item = u64>,
) -> Result<(Argument, Reader)> {
    let fraction =
        |bits: u64, digits: u32| (bits >> (64 - digits)) as f64 / (1u64 << digits) as f64;
    match ty {
        "f32" => upload(device, bits.map(|it| fraction(it, 24) as f32), f64::from),
        "f64" => upload(device, bits.map(|it| fraction(it, 53)), |it| it),
        "i32" => upload(device, bits.map(|it| it as i32), f64::from),
        "u32" => upload(device, bits.map(|it| it as u32), f64::from),
        _ => upload(device, bits, |it| it as f64),
    }
}

fn run_one(
    device: &mut Device,
    name: &str,
    kernel: &Kernel,
    launch: Launch,
    arguments: &str,
) -> Result<Stats> {
    let (mut passed, mut inputs, mut output) = (Vec::new(), Vec::new(), None);
    for (position, argument) in (0..).zip(arguments.split(' ')) {
        let mut random = fastrand::Rng::with_seed(position);
        passed.push(match Vec::from_iter(argument.split(':'))[..] {
            ["rand", ty, count] => {
                let (argument, read) =
                    buffer(device, ty, (0..count.parse()?).map(|_: u32| random.u64(..)))?;
                inputs.push(read(device)?);
                argument
            }
            ["out", ty, count] => {
                let (argument, read) = buffer(device, ty, std::iter::repeat_n(0, count.parse()?))?;
                output = Some((read, if ty.starts_with('f') { TOLERANCE } else { 0.0 }));
                argument
            }
            ["i32", number] => number.parse::<i32>()?.into(),
            ["f32", number] => number.parse::<f32>()?.into(),
            ["f64", number] => number.parse::<f64>()?.into(),
            _ => bail!("`{argument}` is not an argument"),
        });
    }
    let stats = device.launch(kernel, launch, &passed)?.wait()?;
    let (read, tolerance) = output.context("it has no output")?;
    for (index, found) in read(device)?.into_iter().enumerate() {
        let expected = expected::element(name, &inputs, index).context("it has no reference")?;
        ensure!(
            (found - expected).abs() <= tolerance * expected.abs().max(1.0),
            "element {index} is {found}, and should be {expected}"
        );
    }
    Ok(stats)
}
