mod grid;
mod table;

use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use heddle_compiler::cuda::Compiler;
use heddle_isa::{Config, Kernel, Launch};
use heddle_report::Analysis;
use heddle_sim::{Argument, Device, Error, Stats};
use heddle_testbenches::kernels::Example;

use self::grid::{Axis, Point};
use self::table::{Row, Table};
use super::example::{self, SizeArgs};
use crate::configuration::ConfigArgs;
use crate::console::{note, print};
use crate::failure::{self, Interrupted, Shown, bad_input, needs_larger_core};
use crate::files::Files;
use crate::given::Given;
use crate::interrupt::{self, Deferral};
use crate::launch::LaunchArgs;
use crate::messages::Messages;
use crate::{progress, spec};

#[derive(clap::Args)]
#[command(
    mut_arg("file", |it| it.help("CUDA (.cu), PTX (.ptx) or assembly (.s), or the name of an example")),
    after_help = "Example:
  heddle sweep sgemm_tiled --vary lanes=4,8,16 --vary scheduler=lrr,gto --plot cycles.svg"
)]
pub struct Args {
    /// A key of the configuration, and the values to try. Several give every combination
    #[arg(long, value_name = "KEY=A,B,...", required = true, value_parser = Axis::parse)]
    vary: Vec<Axis>,
    /// Writes a row for each configuration, with every counter
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draws each configuration's cycles, split by what the issue stage did in them
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// How many configurations to simulate at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = spec::jobs)]
    jobs: Option<NonZero<usize>>,
    /// Does not check the RTL against the model
    #[arg(long)]
    no_check: bool,
    /// Stops each launch with a fault after N cycles [default: 10 million]
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Prints one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    size: SizeArgs,
    #[command(flatten, next_help_heading = "Launch")]
    launch: LaunchArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

/// The options that only a file takes.
const FILE_OPTIONS: [&str; 12] = [
    "kernel",
    "compiler",
    "macros",
    "include_folders",
    "max_registers",
    "grid",
    "block",
    "shared",
    "arguments",
    "variables",
    "expect",
    "tolerance",
];

pub fn run(mut args: Args, given: &Given) -> Result<()> {
    let points = grid::points(&args.config.load()?, &args.vary)?;
    let name = args.launch.source.file.to_string_lossy().into_owned();
    let example = Example::find(&name);
    let misplaced = |id: &str| match example {
        Some(_) => FILE_OPTIONS.contains(&id),
        None => id == "size",
    };
    if let Some(flag) = given.find(misplaced) {
        let kind = example.map_or("an example", |_| "a file");
        return Err(bad_input!("{flag} is for {kind}, which {name} is not"));
    }
    if args.launch.drop_outputs() {
        note("note: a sweep saves no buffers; --expect checks them in every configuration");
    }
    let mut files = args.launch.files(args.config.file())?;
    let csv = files.optional_output(args.csv.as_deref())?;
    let plot = files.optional_output(args.plot.as_deref())?;

    let deferral = Deferral::begin();
    let rows = measure_all(&args, example, &points)?;
    let interruption = (rows.len() < points.len()).then(|| {
        let (done, all) = (rows.len(), points.len());
        anyhow::Error::from(Interrupted(format!(
            "{done} of {all} configurations had finished"
        )))
    });
    let table = Table::new(&args.vary, rows);
    if table.has_results() {
        if let Some(csv) = &csv {
            csv.write(|writer| table.write_csv(writer))?;
        }
        if let Some(plot) = &plot {
            plot.write(|writer| writer.write_all(table.plot(&name).as_bytes()))?;
        }
        csv.into_iter().chain(plot).try_for_each(|it| it.keep())?;
    }
    drop(deferral);
    if args.json {
        let mut json = table.json();
        if let Some(error) = &interruption {
            json["error"] = failure::brief(error);
        }
        print(format_args!("{json}\n"))?;
    } else {
        print(format_args!("{name}\n\n{table}"))?;
    }
    for (warning, among) in
        table.distinct(|messages| messages.warnings.iter().map(ToString::to_string).collect())
    {
        note(format_args!("warning: {warning}\n  with {among}"));
    }
    (interruption.or(table.into_failure())).map_or(Ok(()), |error| Err(Shown(error).into()))
}

/// The row of each point that finished before any signal came. An error of the whole is one that no
/// other core would mend.
fn measure_all(args: &Args, example: Option<&Example>, points: &[Point]) -> Result<Vec<Row>> {
    let bar = progress::counting("cores", points.len() as u64);
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<(usize, Row)>> {
        let mut rows = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(point) = points
                .get(index)
                .filter(|_| interrupt::received().is_none())
            else {
                return Ok(rows);
            };
            let mut messages = Messages::default();
            let outcome = match example {
                Some(example) => measure_example(args, example, &point.config, &mut messages),
                None => measure_file(args, &point.config, &mut messages),
            };
            let outcome = match outcome {
                // The signal may have reached a CUDA compiler too.
                Err(_) if interrupt::received().is_some() => return Ok(rows),
                Err(error) if is_about_the_core(&error) => Err(error),
                Err(error) => {
                    next.store(points.len(), Ordering::Relaxed);
                    return Err(error).with_context(|| format!("with {}", point.label));
                }
                Ok(outcome) => outcome,
            };
            let point = point.clone();
            rows.push((
                index,
                Row {
                    point,
                    outcome,
                    messages,
                },
            ));
            bar.inc(1);
        }
    };
    let jobs = args.jobs.or(thread::available_parallelism().ok());
    let jobs = jobs.map_or(1, usize::from).min(points.len());
    let mut outcomes = Vec::new();
    thread::scope(|scope| -> Result<()> {
        for worker in Vec::from_iter((0..jobs).map(|_| scope.spawn(work))) {
            outcomes.extend(worker.join().unwrap_or_else(|it| resume_unwind(it))?);
        }
        Ok(())
    })?;
    outcomes.sort_by_key(|&(index, _)| index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn is_about_the_core(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(Error::Fault(_) | Error::Mismatch(_)) => true,
        Some(Error::Launch(launch)) => needs_larger_core(launch),
        _ => error.downcast_ref().is_some_and(needs_larger_core),
    }
}

/// The inner error is a wrong result.
fn measure_file(args: &Args, config: &Config, messages: &mut Messages) -> Result<Result<Stats>> {
    let mut workload = args.launch.load(config, false, &mut Files::reading([]))?;
    let mut device = Device::builder(config).check(!args.no_check).build()?;
    let arguments = workload.place(&mut device)?;
    let stats = launch(
        args,
        &mut device,
        &workload.kernel,
        workload.launch,
        &arguments,
    );
    *messages = Messages::of(&device);
    let stats = stats?;
    messages.advise(&Analysis::new(
        &workload.kernel,
        config,
        workload.launch,
        &stats,
    ));
    Ok(workload.collect(&device).map(|_| stats))
}

fn measure_example(
    args: &Args,
    example: &Example,
    config: &Config,
    messages: &mut Messages,
) -> Result<Result<Stats>> {
    let mut device = Device::builder(config).check(!args.no_check).build()?;
    let prepared = example.prepare(&mut device, args.size.size)?;
    let optimize = &args.launch.source.optimize;
    let kernel = example::compile(example, Compiler::Clang, optimize, &device, &prepared)?;
    let stats = launch(
        args,
        &mut device,
        &kernel,
        prepared.launch,
        &prepared.arguments,
    );
    *messages = Messages::of(&device);
    let stats = stats?;
    messages.advise(&Analysis::new(&kernel, config, prepared.launch, &stats));
    Ok(example::verify(&prepared, &device).map(|()| stats))
}

fn launch(
    args: &Args,
    device: &mut Device,
    kernel: &Kernel,
    launch: Launch,
    arguments: &[Argument],
) -> Result<Stats> {
    let pending = device
        .launch(kernel, launch, arguments)?
        .watch(|_| interrupt::flow());
    Ok((args.max_cycles.into_iter())
        .fold(pending, |it, cycles| it.max_cycles(cycles))
        .wait()?)
}
