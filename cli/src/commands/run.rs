use std::time::Instant;

use anyhow::Result;

use crate::configuration::ConfigArgs;
use crate::console::{note, print};
use crate::failure::AfterLaunch;
use crate::launch::LaunchArgs;
use crate::simulation::SimulationArgs;

#[derive(clap::Args)]
#[command(after_help = "Example:
  heddle run add.cu --grid 4 --block 256 --arg in:a.npy --arg iota:i32:1000 \\
      --arg out:i32:1000:sum.npy --arg 1000")]
pub struct Args {
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    pub simulation: SimulationArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let started = Instant::now();
    let core = args
        .simulation
        .core(&args.config, &heddle_isa::Config::default())?;
    if args.launch.source.has_main() {
        let file = args.launch.source.file.display();
        note(format_args!(
            "note: `run` launches one kernel, and leaves out `main`; `heddle exec {file}` runs the whole program"
        ));
    }
    let mut files = args.launch.files(args.config.file())?;
    let mut workload = args
        .launch
        .load(&core.config, args.simulation.sanitize, &mut files)?;
    let name = heddle_compiler::source_name(workload.kernel.name());

    let mut simulation = args.simulation.set_up(core, &mut files, started)?;
    let arguments = workload.place(&mut simulation.device)?;
    let source = |name: &str| args.launch.source.text_of(name);
    let (device, mut summary) =
        simulation.run(&workload.kernel, workload.launch, &arguments, source)?;
    let outcome =
        (workload.collect(&device)).map_err(|error| AfterLaunch::wrap(error, &summary.messages))?;
    summary.transfers = device.transfers();
    if args.simulation.json {
        let mut json = summary.json();
        json["buffers"] = outcome.printed.iter().map(|buffer| buffer.json()).collect();
        return print(format_args!("{json}\n"));
    }
    outcome.printed.iter().try_for_each(print)?;
    summary.verdicts = outcome.verdicts;
    print(format_args!("{name}\n{summary}"))
}
