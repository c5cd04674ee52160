mod arguments;
mod data;
mod printed;

use std::time::Instant;

use anyhow::{Context, Result};
use heddle_isa::{Config, Dim3, Launch};
use heddle_sim::{Device, check_argument_count};

use self::arguments::Given;
use self::data::{Data, Outcome};
use crate::configuration::ConfigArgs;
use crate::console::print;
use crate::failure::{AfterPrinting, bad_input};
use crate::files::Files;
use crate::simulation::SimulationArgs;
use crate::source::SourceArgs;
use crate::spec::{self, Expectation, Holder, Spec};

#[derive(clap::Args)]
#[command(after_help = "Example:
  heddle run add.cu --grid 4 --block 256 --arg in:a.npy --arg iota:i32:1000 \\
      --arg out:i32:1000:sum.npy --arg 1000")]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = spec::dimensions)]
    grid: Dim3,
    /// Threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "32", value_parser = spec::dimensions)]
    block: Dim3,
    /// Dynamic shared memory for each block: the size of an `extern __shared__` array
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// One for each kernel parameter, in order:
    ///   1000, -3, 0xff, 2.5      a scalar, typed by the parameter; f32:2.5 names the type
    ///   bytes:0a0b...            a struct passed by value
    ///   in:[TYPE:]PATH           a buffer from a .npy, .bin, .csv or .txt file
    ///   inout:[TYPE:]PATH[:OUT]  the same, saved to OUT or printed afterwards
    ///   out:TYPE:COUNT[:OUT]     a buffer of zeros, saved to OUT or printed afterwards
    ///   iota:TYPE:COUNT          0, 1, 2, ...
    ///   rand:TYPE:COUNT          random values, the same in every run
    /// The types are u8 i8 u16 i16 u32 i32 u64 i64 f32 f64
    #[arg(long = "arg", value_name = "SPEC", value_parser = spec::argument)]
    #[arg(allow_hyphen_values = true, verbatim_doc_comment)]
    arguments: Vec<Spec>,
    /// Sets or reads the start of a __device__ or __constant__ variable. SPEC is as for --arg, or a
    /// list such as f32:1,2,1. `out` only reads, and keeps the initialiser
    #[arg(long = "variable", value_name = "NAME=SPEC", value_parser = spec::variable)]
    variables: Vec<(String, Spec)>,
    /// Compares argument N (from 0), or the --variable named N, with a file afterwards; a difference exits 1
    #[arg(long, value_name = "N=PATH", value_parser = spec::expectation)]
    expect: Vec<Expectation>,
    /// Lets a value be off by T, or by T times the expected value if that is more
    #[arg(long, value_name = "T", requires = "expect", value_parser = spec::tolerance)]
    tolerance: Option<f64>,
    #[command(flatten)]
    pub simulation: SimulationArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let started = Instant::now();
    let core = args.simulation.core(&args.config)?;
    let config = core.config.clone();
    let kernel = args.source.load(&config, Some(args.block))?;
    let launch = Launch::new(args.grid, args.block).with_shared(args.shared);
    launch.occupancy(&kernel, &config)?;
    check_argument_count(&kernel, args.arguments.len())?;

    let inputs = (args.arguments.iter())
        .chain(args.variables.iter().map(|(_, spec)| spec))
        .filter_map(Spec::input)
        .chain(args.expect.iter().map(|expect| expect.path.as_path()))
        .chain(args.config.file());
    let sources = args.source.files()?;
    let mut files = Files::reading(inputs.chain(sources.iter().map(AsRef::as_ref)));
    let mut room = u64::from(config.memory_bytes());
    let mut given = Vec::new();
    for (index, (spec, parameter)) in args.arguments.iter().zip(kernel.parameters()).enumerate() {
        let argument = Given::new(&kernel, index, spec, &mut room, &mut files);
        given.push(argument.with_context(|| format!("argument {index} ({})", parameter.name))?);
    }
    let mut variables = Vec::new();
    for (name, spec) in &args.variables {
        let variable = Data::variable(name, spec, &kernel, &config, &mut files);
        variables.push(variable.with_context(|| format!("--variable {name}"))?);
    }
    for expectation in &args.expect {
        let data = given
            .iter_mut()
            .filter_map(Given::data)
            .chain(&mut variables);
        expect(data, expectation, &config)?;
    }

    let mut simulation = args.simulation.set_up(core, &mut files, started)?;
    let device = &mut simulation.device;
    let arguments = given.iter_mut().map(|given| given.place(device, &kernel));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;
    for variable in &mut variables {
        variable.place(device, &kernel)?;
    }
    let (device, mut summary) = simulation.run(&kernel, launch, &arguments)?;

    let data = given
        .into_iter()
        .filter_map(Given::into_data)
        .chain(variables);
    let outcome = collect(data, &device, args.tolerance.unwrap_or(0.0))
        .map_err(|error| AfterPrinting::wrap(error, device.printed()))?;
    summary.transfers = device.transfers();
    if args.simulation.json {
        let mut json = summary.json();
        json["buffers"] = outcome.printed.iter().map(|buffer| buffer.json()).collect();
        return print(format_args!("{json}\n"));
    }
    outcome.printed.iter().try_for_each(print)?;
    summary.verdicts = outcome.verdicts;
    let name = heddle_compiler::source_name(kernel.name());
    print(format_args!("{name}\n{summary}"))
}

fn expect<'a>(
    mut data: impl DoubleEndedIterator<Item = &'a mut Data>,
    expectation: &Expectation,
    config: &Config,
) -> Result<()> {
    let (option, missing) = match &expectation.holder {
        Holder::Argument(index) => (
            format!("--expect {index}"),
            "that argument, counting from 0, is not a buffer",
        ),
        Holder::Variable(name) => (
            format!("--expect {name}"),
            "in N=PATH, N is the number of an argument or the name of a --variable",
        ),
    };
    let data = data.rfind(|data| data.holder == expectation.holder);
    let data = data.ok_or_else(|| bad_input!("{option}: {missing}"))?;
    data.expect(expectation, config).context(option)
}

fn collect(data: impl Iterator<Item = Data>, device: &Device, tolerance: f64) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    for data in data {
        data.collect(device, tolerance, &mut outcome)?;
    }
    // No file is replaced until every comparison has passed and every output is written.
    (outcome.saved.drain(..)).try_for_each(|output| output.keep())?;
    Ok(outcome)
}
