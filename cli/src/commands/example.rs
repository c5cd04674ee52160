use std::time::Instant;

use anyhow::Result;
use heddle_compiler::cuda::Compiler;
use heddle_isa::Kernel;
use heddle_sim::{Device, Error};
use heddle_testbenches::bench::Options;
use heddle_testbenches::kernels::{Example, Prepared};
use heddle_testbenches::textbook::{CASES, Case};
use serde_json::json;

use super::testbench::recorded;
use crate::configuration::ConfigArgs;
use crate::console::print;
use crate::failure::{AfterLaunch, bad_input};
use crate::files::Files;
use crate::given::Given;
use crate::simulation::SimulationArgs;
use crate::source::{OptimizeArgs, compiler_parser};

#[derive(clap::Args)]
pub struct Args {
    /// The example to run; without one, they are listed
    name: Option<String>,
    #[command(flatten)]
    size: SizeArgs,
    /// Whose PTX to run: clang's is bundled, and the others must be installed [default: clang]
    #[arg(long, value_parser = compiler_parser())]
    compiler: Option<Compiler>,
    #[command(flatten)]
    optimize: OptimizeArgs,
    #[command(flatten)]
    pub simulation: SimulationArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(clap::Args)]
pub struct SizeArgs {
    /// About how many elements an example's problem has
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=Example::MAX_SIZE.into()))]
    pub size: u32,
}

pub fn run(args: &Args, given: &Given) -> Result<()> {
    let started = Instant::now();
    args.config.load()?;
    let Some(name) = &args.name else {
        return list(args.simulation.json);
    };
    if let Some(case) = CASES.iter().find(|case| case.name == name) {
        return run_case(case, args, given);
    }
    let example = Example::find(name).ok_or_else(|| {
        let names: Vec<&str> = catalogue().map(|(name, _)| name).collect();
        bad_input!(
            "there is no example `{name}`; the examples are {}",
            names.join(", ")
        )
    })?;
    let compiler = args.compiler.unwrap_or(Compiler::Clang);
    let mut files = Files::reading(args.config.file());
    let core = args
        .simulation
        .core(&args.config, &heddle_isa::Config::default())?;
    let mut simulation = args.simulation.set_up(core, &mut files, started)?;
    let prepared = example.prepare(&mut simulation.device, args.size.size)?;
    let kernel = compile(
        example,
        compiler,
        &args.optimize,
        &simulation.device,
        &prepared,
    )?;
    let (device, mut summary) = simulation.run(
        &kernel,
        prepared.launch,
        &prepared.arguments,
        bundled_source,
    )?;
    verify(&prepared, &device).map_err(|error| AfterLaunch::wrap(error, &summary.messages))?;
    summary.transfers = device.transfers();

    if args.simulation.json {
        let mut json = summary.json();
        json["verified"] = true.into();
        return print(format_args!("{json}\n"));
    }
    summary
        .verdicts
        .push("result verified against plain Rust".to_owned());
    let (about, compiler, size) = (example.summary, compiler.name(), args.size.size);
    print(format_args!(
        "{name}: {about}\n\n  kernel        {name}.cu, compiled by {compiler}, at size {size}\n{summary}"
    ))
}

/// Compiles an example with no more registers than let one of its blocks fit the core.
pub(super) fn compile(
    example: &Example,
    compiler: Compiler,
    optimize: &OptimizeArgs,
    device: &Device,
    prepared: &Prepared,
) -> Result<Kernel> {
    let config = device.config();
    let limit = config.registers_that_fit(prepared.launch.block).into_iter();
    let options = limit.fold(
        optimize
            .options()
            .for_core(config)
            .sanitize(device.sanitizes()),
        heddle_compiler::Options::max_registers,
    );
    match compiler {
        Compiler::Clang => example.compile(&options),
        other => example.compile_source(other, &options),
    }
}

pub(super) fn verify(prepared: &Prepared, device: &Device) -> Result<()> {
    prepared
        .verify(device)
        .map_err(|error| match error.is::<Error>() {
            true => error,
            false => error.context("the result is wrong"),
        })
}

fn bundled_source(file: &str) -> Option<String> {
    heddle_testbenches::source(file).map(str::to_owned)
}

/// A textbook case brings its own cores and launches, so most options cannot apply to it.
fn run_case(case: &Case, args: &Args, given: &Given) -> Result<()> {
    let name = case.name;
    let applies = ["name", "vcd", "json", "report", "report_cycles", "konata"];
    if let Some(flag) = given.find(|id| !applies.contains(&id)) {
        return Err(bad_input!(
            "`{name}` sets up its own core, so it takes --vcd, --report, --konata and --json but not {flag}"
        ));
    }
    if let Some(flag) = args
        .simulation
        .inspection
        .given()
        .filter(|_| !case.has_core())
    {
        return Err(bad_input!(
            "`{name}` runs the register file by itself, and {flag} needs a whole core; try --vcd"
        ));
    }

    let mut files = Files::reading([]);
    let vcd = files.optional_output(args.simulation.vcd.as_deref())?;
    let inspection = args.simulation.inspection.begin(&mut files)?;
    let mut options = Options::default();
    if let Some(probe) = inspection.as_ref().map(|it| it.recording.probe()) {
        options = options.with_fitting(|builder| builder.probe(probe));
    }
    let table = recorded(vcd, options, case.run)??;
    inspection.map(|it| it.keep(bundled_source)).transpose()?;
    if args.simulation.json {
        return print(format_args!(
            "{}\n",
            json!({ "verified": true, "table": table })
        ));
    }
    print(format_args!("{}: {}\n\n{table}", case.name, case.summary))
}

/// The name and summary of each kernel, and then of each textbook case.
fn catalogue() -> impl Iterator<Item = (&'static str, &'static str)> {
    let kernels = Example::every().map(|example| (example.name, example.summary));
    let cases = CASES.iter().map(|case| (case.name, case.summary));
    kernels.chain(cases)
}

fn list(json: bool) -> Result<()> {
    if json {
        let entry = |(name, summary)| json!({ "name": name, "summary": summary });
        let examples: Vec<_> = catalogue().map(entry).collect();
        return print(format_args!("{}\n", json!({ "examples": examples })));
    }
    let width = catalogue().map(|(name, _)| name.len()).max().unwrap_or(0);
    let line = |(name, summary)| format!("{name:<width$}  {summary}\n");
    print(catalogue().map(line).collect::<String>() + "\nRun one with `heddle example NAME`.\n")
}
