mod grid;
mod inputs;
mod kept;
#[cfg(unix)]
mod program;
mod record;
mod runs;
mod subject;
pub mod suite;
mod table;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;

use self::grid::Axis;
use self::runs::Runs;
use self::subject::Subject;
use self::table::Table;
use super::example::SizeArgs;
use crate::cluster::ClusterArgs;
use crate::configuration::ConfigArgs;
use crate::console::{note, print};
use crate::failure::{self, Interrupted, Shown};
use crate::files::Files;
use crate::given::Given;
use crate::interrupt::Deferral;
use crate::launch::LaunchArgs;
use crate::spec;

#[derive(clap::Args)]
#[command(
    mut_arg("file", |it| it.index(1).help("A kernel's file (.cu, .ptx or .s), an example's name, a program, or a suite (.txt). A program's arguments go in the same quotes")),
    after_help = "Examples:
  heddle sweep sgemm_tiled --vary lanes=4,8,16 --vary scheduler=lrr,gto --plot cycles.svg
  heddle sweep './bfs graph.txt' lab.cu reduce --vary dcache_bytes=4096,16384 --plot speedups.svg"
)]
pub struct Args {
    /// A key of the configuration, and the values to try. Several give every combination
    #[arg(long, value_name = "KEY=A,B,...", required = true, value_parser = Axis::parse)]
    vary: Vec<Axis>,
    /// Writes a row for each run, with every counter
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draws the cycles of each run by their cause, or for several programs their speed-ups
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// How many runs to simulate at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = spec::jobs)]
    jobs: Option<NonZero<usize>>,
    /// Does not check the RTL against the model
    #[arg(long)]
    no_check: bool,
    /// Stops each launch with a fault after N cycles [default: 10 million]
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Runs only this many blocks of each launch of a program on the RTL, and estimates its cycles from them
    #[arg(long, value_name = "BLOCKS", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,
    /// Does every run anew, even if an earlier sweep has finished it
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    /// Prints one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    size: SizeArgs,
    #[command(flatten, next_help_heading = "Launch")]
    launch: LaunchArgs,
    /// More examples, programs or suites
    #[arg(value_name = "MORE", index = 2)]
    more: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(mut args: Args, given: &Given) -> Result<()> {
    let points = grid::points(&args.config.load()?, &args.vary)?;
    if args.launch.drop_outputs() {
        note("note: a sweep saves no buffers; --expect checks them in every configuration");
    }
    let (subjects, mut inputs) = Subject::all(&args, given)?;
    let runs = Runs::new(&args, &subjects, &points)?;
    if let Some(part) = args.cluster.part {
        return print(serde_json::to_string(&runs.measure(part as usize))?);
    }
    inputs.extend(args.config.file().map(PathBuf::from));
    let mut files = Files::reading(inputs.iter().map(AsRef::as_ref));
    let csv = files.optional_output(args.csv.as_deref())?;
    let plot = files.optional_output(args.plot.as_deref())?;

    let deferral = Deferral::begin();
    let rows = runs.all()?;
    let interruption = (rows.len() < runs.len()).then(|| {
        let noun = if subjects.len() == 1 {
            "configurations"
        } else {
            "runs"
        };
        anyhow::Error::from(Interrupted(format!(
            "{} of {} {noun} had finished",
            rows.len(),
            runs.len()
        )))
    });
    let table = Table::new(&args.vary, &subjects, &points, rows);
    if table.has_results() {
        if let Some(csv) = &csv {
            csv.write(|writer| table.write_csv(writer))?;
        }
        if let Some(plot) = &plot {
            plot.write(|writer| writer.write_all(table.plot().as_bytes()))?;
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
        print(&table)?;
    }
    for (warning, among) in table.distinct(|record| record.warning_texts.clone()) {
        note(format_args!("warning: {warning}\n  with {among}"));
    }
    (interruption.or(table.failure())).map_or(Ok(()), |error| Err(Shown(error).into()))
}
