mod distributed;
mod saving;

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use heddle_synth::Fault;
use heddle_testbenches::fuzz::{Campaign, Cores, CudaKernel, Program, Totals, Trial};
use indicatif::HumanCount;
use serde_json::json;

use crate::cluster::ClusterArgs;
use crate::configuration::ConfigArgs;
use crate::console::{plural, print};
use crate::failure::bad_input;
use crate::{progress, spec};

/// More programs than a lifetime's campaign, and few enough that their numbers cannot overflow.
const MAX_PROGRAMS: u64 = 1 << 48;

#[derive(clap::Args)]
#[command(
    after_help = "Each core is random, except for the keys that --set fixes. \
With --config there is only that one."
)]
pub struct Args {
    /// Decides the programs and the cores
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How many programs to run
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_PROGRAMS))]
    programs: u64,
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=MAX_PROGRAMS))]
    first: u64,
    /// How many programs each core runs
    #[arg(long, value_name = "N", default_value = "25")]
    per_core: NonZero<u64>,
    /// Tests the compiler too: writes CUDA kernels, and compares with the same source on the host
    #[arg(long)]
    cuda: bool,
    /// Makes threads synchronise at different places in every kernel, and not only in half of them
    #[arg(long, requires = "cuda")]
    divergent_sync: bool,
    /// How many cores to simulate at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = spec::jobs)]
    jobs: Option<NonZero<usize>>,
    /// Where to make a folder for a failure
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Breaks the hardware, to see the fuzzer catch it: inverts a bit of a port or register, or holds it
    #[arg(long, value_name = "SIGNAL:BIT[=0|1]", value_parser = Fault::parse)]
    plant_fault: Vec<(String, Fault)>,
    /// Prints one JSON object, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(args: &Args) -> Result<()> {
    match args.cuda {
        true if args.divergent_sync => fuzz::<CudaKernel<true>>(args, &CudaKernel::NEEDS),
        true => fuzz::<CudaKernel>(args, &CudaKernel::NEEDS),
        false => fuzz::<Program>(args, &[]),
    }
}

/// `needs` are settings that a random core must have.
fn fuzz<T: Trial>(args: &Args, needs: &[&str]) -> Result<()> {
    let started = Instant::now();
    let config = args.config.load()?;
    T::check_core(&config).map_err(|error| bad_input!("{error}"))?;
    if args.output.exists() && !args.output.is_dir() {
        return Err(bad_input!("{} is not a folder", args.output.display()));
    }
    let usual = Campaign::new(args.seed, args.programs);
    let mut campaign = Campaign {
        trials: args.first..args.first + args.programs,
        cores: match args.config.bare_settings() {
            Some(fixed) => {
                let needs = needs.iter().map(|&it| it.to_owned());
                Cores::Random(needs.chain(fixed.iter().cloned()).collect())
            }
            None => Cores::Only(config),
        },
        per_core: args.per_core,
        jobs: args.jobs.unwrap_or(usual.jobs),
        planted: args.plant_fault.clone(),
        ..usual
    };

    if let Some(part) = args.cluster.part {
        campaign.trials = campaign.trials_of(part);
    }
    let bar = progress::counting("programs", args.programs);
    if let Some(address) = args.cluster.address() {
        let totals = distributed::run(&campaign, address, &bar)?;
        drop(bar);
        return summarise(args, &totals, started.elapsed().as_secs_f64());
    }
    let (totals, finding) = campaign.run::<T>(|totals| {
        let instructions = HumanCount(totals.warp_instructions);
        bar.set_message(format!("{instructions} warp instructions"));
        bar.set_position(totals.trials);
    })?;
    drop(bar);
    match finding {
        Some(finding) => Err(saving::save(&finding, &campaign, &args.output)?.into()),
        None => summarise(args, &totals, started.elapsed().as_secs_f64()),
    }
}

fn summarise(args: &Args, totals: &Totals, seconds: f64) -> Result<()> {
    let configurations = totals.configurations.len() as u64;
    if args.json || args.cluster.part.is_some() {
        let summary = json!({
            "seed": args.seed,
            "programs": totals.trials,
            "faulted": totals.faulted,
            "configurations": configurations,
            "warp_instructions": totals.warp_instructions,
            "cycles": totals.cycles,
            "seconds": seconds,
        });
        return print(format_args!("{summary}\n"));
    }
    let (noun, judges) = match args.cuda {
        true => ("CUDA kernel", "the RTL, the model and the host"),
        false => ("program", "the RTL and the model"),
    };
    print(format_args!(
        "{} of seed {}, on {}

  finished      {}, with {} warp instructions in {} cycles
  faulted       {}, where the model did
  time          {seconds:.1} s

  ✓ {judges} agree
",
        plural(totals.trials, noun),
        args.seed,
        plural(configurations, "configuration"),
        totals.trials - totals.faulted,
        HumanCount(totals.warp_instructions),
        HumanCount(totals.cycles),
        totals.faulted,
    ))
}
