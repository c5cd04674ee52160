mod progress;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use heddle_synth::board::{Board, Project};
use heddle_synth::flow::{self, Report, Settings, Status};

use crate::configuration::ConfigArgs;
use crate::console::print;
use crate::failure::bad_input;
use crate::target::{TargetArgs, refusal};
use progress::Display;

/// The rate that the host tries unless it is told another.
const DEFAULT_BAUD: u32 = 3_000_000;

#[derive(clap::Args)]
#[command(mut_arg("board", |board| board.required(true)))]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// The folder for heddle.bit, report.json, and the tools' files in work/
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Decides the placement. Another seed gives a clock that differs by a few per cent
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    seed: u32,
    /// Stops after synthesis, with the area and the netlist but no timing and no bitstream
    #[arg(long)]
    no_route: bool,
    /// One more argument for nextpnr, such as --nextpnr-option=--placer=heap
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    nextpnr_option: Vec<String>,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let Some(target) = args.target.load()? else {
        return Err(bad_input!("--board is needed"));
    };
    let board = &target.board;
    // A netlist that is only simulated may have a rate that the board's adapter lacks.
    if !args.no_route {
        board.check_baud().map_err(refusal)?;
    }
    let config = args.config.load_or(board.config())?;
    let project = Project::new(board, &config).map_err(refusal)?;
    let mut settings = Settings::default();
    settings.route = !args.no_route;
    settings.seed = args.seed;
    settings.nextpnr_options = args.nextpnr_option.clone();

    let mut display = Display::new();
    let outcome = flow::run(&project, &args.output, &settings, &mut |progress| {
        display.show(progress)
    });
    drop(display);
    let report = match outcome {
        Err(error) if error.is_bad_input() => return Err(bad_input!("{error}")),
        outcome => outcome?,
    };

    print(summary::area(&report) + &summary::timing(&report))?;
    let report_path = args.output.join("report.json");
    let report_path = report_path.display();
    let problem = match report.status {
        Status::Passed => return print(loading(board, &args.output.join("heddle.bit"), &report)),
        Status::Synthesised => return print(format_args!("Wrote {report_path}.\n")),
        Status::MissedTiming => summary::too_slow(&report, board),
        _ => summary::too_big(&report),
    };
    bail!("{problem}\nThere is no bitstream. The figures are in {report_path}.")
}

fn loading(board: &Board, bitstream: &Path, report: &Report) -> String {
    let path = bitstream.to_string_lossy();
    // openFPGALoader would take a name that starts with a hyphen for an option.
    let argument = if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.to_string()
    };
    // Only a word with a NUL in it cannot be quoted, and no argument has one.
    let argument = shlex::try_quote(&argument).unwrap_or_default();
    let choice = match board.loader() {
        Some(name) => format!("--board {name}"),
        None => "--cable CABLE".to_owned(),
    };
    let baud = match report.baud {
        DEFAULT_BAUD => String::new(),
        baud => format!(" --baud {baud}"),
    };
    format!(
        "Wrote {path} in {}. Load it, and then test the link and the SDRAM:\n  \
         openFPGALoader {choice} {argument}\n  heddle board test --port PORT{baud}\n",
        progress::clock_time(report.seconds as u64)
    )
}
