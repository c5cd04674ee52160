use std::time::Instant;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory};
use heddle_sim::Error;
use heddle_testbenches::bench::Options;
use heddle_testbenches::kernels::{Example, Frontend};
use heddle_testbenches::textbook::{CASES, Case};
use serde_json::json;

use super::testbench::recorded;
use crate::Cli;
use crate::configuration::ConfigArgs;
use crate::console::print;
use crate::failure::bad_input;
use crate::files::Files;
use crate::simulation::SimulationArgs;
use crate::source::{OptimizeArgs, registers_that_fit};

#[derive(clap::Args)]
pub struct Args {
    /// The example to run; without one, they are listed
    name: Option<String>,
    /// About how many elements the problem has
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=Example::MAX_SIZE.into()))]
    size: u32,
    /// Whose PTX of the CUDA source to run [default: nvrtc, where it is bundled]
    #[arg(long, value_parser = frontend())]
    compiler: Option<Frontend>,
    #[command(flatten)]
    optimize: OptimizeArgs,
    #[command(flatten)]
    pub simulation: SimulationArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

fn frontend() -> impl TypedValueParser<Value = Frontend> {
    let all = || Frontend::ALL.iter().copied();
    PossibleValuesParser::new(all().map(Frontend::name)).try_map(move |name| {
        all()
            .find(|frontend| frontend.name() == name)
            .ok_or("unknown")
    })
}

pub fn run(args: &Args) -> Result<()> {
    let started = Instant::now();
    args.config.load()?;
    let Some(name) = &args.name else {
        return list(args.simulation.json);
    };
    if let Some(case) = CASES.iter().find(|case| case.name == name) {
        return run_case(case, args);
    }
    let example = Example::find(name).ok_or_else(|| {
        let names: Vec<&str> = catalogue().map(|(name, _)| name).collect();
        bad_input!(
            "there is no example `{name}`; the examples are {}",
            names.join(", ")
        )
    })?;
    let mut bundled = example.frontends();
    let compiler = bundled.find(|&it| args.compiler.is_none_or(|wanted| wanted == it));
    let compiler = compiler.ok_or_else(|| {
        bad_input!(
            "NVRTC's PTX of `{name}` would hold NVIDIA's maths library, so it is not bundled; \
             use --compiler clang"
        )
    })?;
    let mut files = Files::reading(args.config.file());
    let core = args.simulation.core(&args.config)?;
    let mut simulation = args.simulation.set_up(core, &mut files, started)?;
    let prepared = example.prepare(&mut simulation.device, args.size)?;
    let limit = registers_that_fit(simulation.device.config(), prepared.launch.block);
    let options = (limit.into_iter()).fold(
        args.optimize.options(),
        heddle_compiler::Options::max_registers,
    );
    let kernel = example.compile(compiler, &options)?;
    let (device, mut summary) = simulation.run(&kernel, prepared.launch, &prepared.arguments)?;
    prepared
        .verify(&device)
        .map_err(|error| match error.is::<Error>() {
            true => error,
            false => error.context("the result is wrong"),
        })?;
    summary.transfers = device.transfers();

    if args.simulation.json {
        let mut json = summary.json();
        json["verified"] = true.into();
        return print(format_args!("{json}\n"));
    }
    summary
        .verdicts
        .push("result verified against plain Rust".to_owned());
    let (about, compiler, size) = (example.summary, compiler.name(), args.size);
    print(format_args!(
        "{name}: {about}\n\n  kernel        {name}.cu, compiled by {compiler}, at size {size}\n{summary}"
    ))
}

/// A textbook case brings its own cores and launches, so most options cannot apply to it.
fn run_case(case: &Case, args: &Args) -> Result<()> {
    let command = Cli::command();
    let matches = command.clone().get_matches();
    let given = |option: &&Arg| {
        let source = |matches: &ArgMatches| matches.value_source(option.get_id().as_str());
        matches.subcommand_matches("example").and_then(source) == Some(ValueSource::CommandLine)
    };
    let options = command
        .find_subcommand("example")
        .into_iter()
        .flat_map(Command::get_arguments);
    let applies = |option: &Arg| ["name", "vcd", "json"].contains(&option.get_id().as_str());
    if let Some(option) = options.filter(given).find(|option| !applies(option)) {
        let (name, flag) = (
            case.name,
            option
                .get_long()
                .map_or("-O".to_owned(), |long| format!("--{long}")),
        );
        return Err(bad_input!(
            "`{name}` sets up its own core, so it takes --vcd and --json but not {flag}"
        ));
    }

    let table = recorded(args.simulation.vcd.as_deref(), Options::default(), case.run)??;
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
    let kernels = Example::ALL
        .iter()
        .map(|example| (example.name, example.summary));
    kernels.chain(CASES.iter().map(|case| (case.name, case.summary)))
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
