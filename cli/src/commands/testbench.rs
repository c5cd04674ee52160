use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use heddle_testbenches::bench::{Options, Testbench};

use crate::console::{note, print};
use crate::failure::bad_input;
use crate::files::{self, Files, Output};
use crate::waveform;

#[derive(clap::Args)]
pub struct Args {
    /// The testbench to run; without one, they all run
    name: Option<String>,
    /// Lists the testbenches, and runs none
    #[arg(long)]
    list: bool,
    /// Writes DIR/NAME.vcd for each, and a GTKWave save file
    #[arg(long, value_name = "DIR")]
    vcd: Option<PathBuf>,
    /// Checks the Verilog too, in Verilator
    #[arg(long)]
    verilator: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut chosen = heddle_testbenches::all();
    if let Some(name) = &args.name {
        chosen.retain(|testbench| testbench.name == name);
        if chosen.is_empty() {
            return Err(bad_input!(
                "there is no testbench `{name}`; `heddle testbench --list` names them"
            ));
        }
    }
    let width = chosen
        .iter()
        .map(|testbench| testbench.name.len())
        .max()
        .unwrap_or(0);
    if args.list {
        let line =
            |testbench: &Testbench| format!("{:<width$}  {}\n", testbench.name, testbench.summary);
        return print(chosen.iter().map(line).collect::<String>());
    }

    args.vcd
        .as_deref()
        .map(files::create_directory)
        .transpose()?;
    let mut failures = 0;
    for testbench in &chosen {
        let (name, started) = (testbench.name, Instant::now());
        let verdict = match run_one(testbench, args)? {
            Ok(()) => "ok",
            Err(error) => {
                note(format_args!("{name}: {error:#}"));
                failures += 1;
                "FAILED"
            }
        };
        let seconds = started.elapsed().as_secs_f64();
        print(format_args!(
            "{name:<width$}  {verdict:<6} {seconds:6.2} s\n"
        ))?;
    }
    let count = chosen.len();
    ensure!(failures == 0, "{failures} of {count} failed");
    print(format_args!("{count} of {count} passed\n"))
}

/// The inner result is the testbench's own.
fn run_one(testbench: &Testbench, args: &Args) -> Result<Result<()>> {
    let path = (args.vcd.as_ref()).map(|folder| folder.join(format!("{}.vcd", testbench.name)));
    let mut options = Options::default();
    if args.verilator {
        options = options.with_verilator();
    }
    let vcd = Files::reading([]).optional_output(path.as_deref())?;
    recorded(vcd, options, testbench.run)
}

/// Calls `run`, with its waveform going to `vcd` if there is one. The inner result is `run`'s own.
pub(super) fn recorded<T>(
    vcd: Option<Output>,
    mut options: Options,
    run: fn(&Options) -> Result<T>,
) -> Result<Result<T>> {
    if let Some(vcd) = &vcd {
        options = options.with_vcd(vcd.staging_path());
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| run(&options)));
    // A failure's waveform is kept too, if the testbench got as far as starting one.
    if let (Some(vcd), None) = (vcd, options.take_vcd()) {
        waveform::keep(vcd)?;
    }
    Ok(outcome.unwrap_or_else(|_| Err(anyhow!("an assertion failed"))))
}
