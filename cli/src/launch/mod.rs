//! A kernel, its launch and its arguments, as `run` and `sweep` take them.

mod arguments;
mod data;
mod printed;
mod types;

use std::path::Path;

use anyhow::{Context, Result};
use heddle_isa::{Config, Dim3, Kernel, Launch};
use heddle_sim::{Argument, Device, check_argument_count};

use self::arguments::Given;
pub use self::arguments::scalar;
use self::data::{Data, Outcome};
use crate::failure::bad_input;
use crate::files::Files;
use crate::source::SourceArgs;
use crate::spec::{self, Expectation, Holder, Sink, Spec};

#[derive(clap::Args, Clone, Debug)]
pub struct LaunchArgs {
    #[command(flatten)]
    pub source: SourceArgs,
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
    ///   raw:SPEC                 any of these, whatever type the kernel declares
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
}

/// A launch with its inputs read, and its outputs begun.
pub struct Workload {
    pub kernel: Kernel,
    pub launch: Launch,
    given: Vec<Given>,
    variables: Vec<Data>,
    tolerance: f64,
}

impl LaunchArgs {
    /// Notes the files that are read, with the configuration's if it has one.
    pub fn files(&self, config: Option<&Path>) -> Result<Files> {
        let sources = self.source.files()?;
        let inputs = (self.arguments.iter())
            .chain(self.variables.iter().map(|(_, spec)| spec))
            .filter_map(Spec::input)
            .chain(self.expect.iter().map(|expect| expect.path.as_path()))
            .chain(config);
        Ok(Files::reading(
            inputs.chain(sources.iter().map(AsRef::as_ref)),
        ))
    }

    /// Has no buffer saved or printed. Gives whether any was to be saved.
    pub fn drop_outputs(&mut self) -> bool {
        let mut was_saved = false;
        let variables = self.variables.iter_mut().map(|(_, spec)| spec);
        for spec in self.arguments.iter_mut().chain(variables) {
            if let Some(sink) = spec.sink() {
                was_saved |= matches!(std::mem::replace(sink, Sink::Dropped), Sink::Saved(_));
            }
        }
        was_saved
    }

    /// Compiles the kernel for a core, and reads its data.
    pub fn load(&self, config: &Config, sanitizes: bool, files: &mut Files) -> Result<Workload> {
        let kernel = self.source.load(config, Some(self.block), sanitizes)?;
        let launch = Launch::new(self.grid, self.block).with_shared(self.shared);
        launch.occupancy(&kernel, config)?;
        check_argument_count(&kernel, self.arguments.len())?;

        let mut room = u64::from(config.memory_bytes());
        let mut given = Vec::new();
        for (index, (spec, parameter)) in self.arguments.iter().zip(kernel.parameters()).enumerate()
        {
            let argument = Given::new(&kernel, index, spec, &mut room, files);
            given.push(argument.with_context(|| format!("argument {index} ({})", parameter.name))?);
        }
        let mut variables = Vec::new();
        for (name, spec) in &self.variables {
            let variable = Data::variable(name, spec, &kernel, config, files);
            variables.push(variable.with_context(|| format!("--variable {name}"))?);
        }
        for expectation in &self.expect {
            let data = given
                .iter_mut()
                .filter_map(Given::data)
                .chain(&mut variables);
            expect(data, expectation, config)?;
        }
        Ok(Workload {
            kernel,
            launch,
            given,
            variables,
            tolerance: self.tolerance.unwrap_or(0.0),
        })
    }
}

impl Workload {
    /// Puts the data on the device, and gives the kernel's arguments.
    pub fn place(&mut self, device: &mut Device) -> Result<Vec<Argument>> {
        let arguments = (self.given.iter_mut()).map(|given| given.place(device, &self.kernel));
        let arguments = arguments.collect::<Result<_>>()?;
        for variable in &mut self.variables {
            variable.place(device, &self.kernel)?;
        }
        Ok(arguments)
    }

    /// Reads the results back, compares them and saves them.
    pub fn collect(self, device: &Device) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for data in self
            .given
            .into_iter()
            .filter_map(Given::into_data)
            .chain(self.variables)
        {
            data.collect(device, self.tolerance, &mut outcome)?;
        }
        // No file is replaced until every comparison has passed and every output is written.
        (outcome.saved.drain(..)).try_for_each(|output| output.keep())?;
        Ok(outcome)
    }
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
