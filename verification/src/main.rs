//! `scripts/verify`: runs a check at its full length, and prints its figures.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use fastrand::Rng;
use heddle_isa::Config;
use heddle_synth::Fault;
use heddle_verification::formal::PROOFS;
use heddle_verification::mutation::{Fate, Laboratory, Mutant};
use heddle_verification::{functional, lines};

/// The share of lines that must run, and of mutants that must be caught.
const LINES_PERCENT: f64 = 99.0;
const MUTANTS_PERCENT: f64 = 98.0;

/// What `default` lacks of the hardware that a key can add.
const EVERY_OPTION: [&str; 13] = [
    "divergence=its",
    "schedulers=2",
    "issue_width=2",
    "cores=2",
    "clusters=2",
    "memory_partitions=2",
    "dram=banked",
    "dcache_write=back",
    "dcache_replacement=lru",
    "fp64_lanes=1",
    "half=true",
    "tensor_cores=1",
    "texture_units=1",
];

#[derive(Args)]
struct Core {
    /// Takes a GPU that has every option, in place of `default`
    #[arg(long)]
    every_option: bool,
    /// Changes one key of the configuration
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Core {
    fn config(&self) -> Result<Config> {
        let options = EVERY_OPTION.into_iter().filter(|_| self.every_option);
        Ok(Config::default().with(options.chain(self.set.iter().map(String::as_str)))?)
    }
}

/// Checks how well Heddle's hardware is checked. docs/verification.md describes each.
#[derive(Parser)]
#[command(name = "scripts/verify")]
enum Check {
    /// Counts the cycles in which each point of the coverage plan holds
    Functional,
    /// Measures Verilator's line and toggle coverage
    Lines {
        /// How many random programs to run
        #[arg(long, default_value_t = 20)]
        programs: u64,
        #[command(flatten)]
        core: Core,
        /// Also lists the bits that never toggle
        #[arg(long)]
        bits: bool,
    },
    /// Runs the proofs, and each on its broken designs
    Proofs {
        /// The proofs to run; without any, they all run
        names: Vec<String>,
        /// Leaves each proof's Verilog and circuit in DIR/NAME
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
    },
    /// Plants random faults in the core, and counts those that are caught
    Mutants {
        /// How many to judge, besides those that are shown to be equivalent
        #[arg(long, default_value = "200")]
        count: NonZeroUsize,
        #[command(flatten)]
        core: Core,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many random programs each faces
        #[arg(long, default_value_t = 12)]
        programs: u64,
        /// Judges this mutant, in place of random ones
        #[arg(long, value_name = "SIGNAL:BIT[=0|1]", value_parser = Fault::parse)]
        plant_fault: Vec<(String, Fault)>,
    },
}

fn main() -> Result<()> {
    match Check::parse() {
        Check::Functional => measure_points(),
        Check::Lines {
            programs,
            core,
            bits,
        } => measure_lines(&core.config()?, programs, bits),
        Check::Proofs { names, keep } => prove(&names, keep.as_deref()),
        Check::Mutants {
            count,
            core,
            seed,
            programs,
            plant_fault,
        } => mutate(&core.config()?, count.get(), seed, programs, plant_fault),
    }
}

/// Prints a share, and gives it in percent.
fn share(label: &str, part: usize, whole: usize) -> f64 {
    let percent = 100.0 * part as f64 / whole as f64;
    println!("{label:<32} {part:>6} of {whole:<6} {percent:5.1}%");
    percent
}

fn measure_points() -> Result<()> {
    let mut coverage = functional::Coverage::default();
    for (settings, programs) in functional::CORES {
        coverage.measure(settings, programs)?;
    }
    let mut groups: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for ((group, name), &hits) in &coverage.0 {
        println!("{hits:>9}  {group}: {name}");
        let (reached, points) = groups.entry(group).or_default();
        (*reached, *points) = (*reached + usize::from(hits > 0), *points + 1);
    }
    for (name, reason) in functional::EXCLUSIONS {
        println!(" excluded  {name}: {reason}");
    }
    println!();
    groups
        .iter()
        .for_each(|(group, &(reached, points))| _ = share(group, reached, points));
    let missed = coverage.missed();
    share("all", coverage.0.len() - missed.len(), coverage.0.len());
    ensure!(missed.is_empty(), "never reached: {}", missed.join("; "));
    Ok(())
}

fn measure_lines(config: &Config, programs: u64, lists_bits: bool) -> Result<()> {
    let coverage = lines::Coverage::measure(config, programs)?;
    let bits = coverage.toggles.missed().filter(|_| lists_bits);
    bits.chain(coverage.lines.missed())
        .for_each(|point| println!("missed {point}"));
    let [lines, _] =
        [("lines", &coverage.lines), ("toggles", &coverage.toggles)].map(|(label, points)| {
            share(
                label,
                points.0.len() - points.missed().count(),
                points.0.len(),
            )
        });
    println!(
        "{} more bits are constant by construction",
        coverage.constant_bits
    );
    ensure!(
        lines >= LINES_PERCENT,
        "fewer than {LINES_PERCENT}% of the lines ran"
    );
    Ok(())
}

fn prove(names: &[String], keep: Option<&Path>) -> Result<()> {
    let known = Vec::from_iter(PROOFS.iter().map(|proof| proof.name));
    for name in names {
        ensure!(
            known.contains(&name.as_str()),
            "there is no proof `{name}`; the proofs are {}",
            known.join(", ")
        );
    }
    let scratch = tempfile::tempdir()?;
    for proof in PROOFS
        .iter()
        .filter(|it| names.is_empty() || names.iter().any(|name| name == it.name))
    {
        let (started, folder) = (
            Instant::now(),
            keep.unwrap_or(scratch.path()).join(proof.name),
        );
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        proof.verify(&folder).context(proof.name)?;
        let extent = proof
            .bound
            .map_or("unbounded".to_owned(), |cycles| format!("{cycles} cycles"));
        let (name, broken, seconds) = (
            proof.name,
            proof.breakages.len(),
            started.elapsed().as_secs_f64(),
        );
        println!(
            "{name:<20} {extent:<10} fails on {broken} broken {seconds:6.1} s  {}",
            proof.claim
        );
    }
    Ok(())
}

fn mutate(
    config: &Config,
    count: usize,
    seed: u64,
    programs: u64,
    given: Vec<(String, Fault)>,
) -> Result<()> {
    let mut benches = heddle_testbenches::blocks::all();
    benches.retain(|bench| {
        !["axi-", "board-", "sdram-", "link-", "uart-"]
            .iter()
            .any(|it| bench.name.starts_with(it))
    });
    let system = heddle_testbenches::system::TESTBENCHES.iter();
    benches.extend(system.filter(|bench| bench.name == "top"));
    let laboratory = Laboratory::new(config, programs, &benches)?;
    let mut rng = Rng::with_seed(seed);
    let (mut equivalent, mut in_core, mut in_block) = (0, 0, 0);
    let count = if given.is_empty() { count } else { given.len() };
    let mut given = given.into_iter();
    for _ in 0..count {
        let mutant = match given.next() {
            Some((signal, fault)) => Mutant { signal, fault },
            None => loop {
                let mutant = laboratory.draw(&mut rng);
                if !laboratory.is_equivalent(&mutant)? {
                    break mutant;
                }
                equivalent += 1;
            },
        };
        let started = Instant::now();
        let fate = match laboratory.judge(&mutant)? {
            Fate::CaughtInCore(job) => {
                in_core += 1;
                format!("core, {job}")
            }
            Fate::CaughtInBlock(name) => {
                in_block += 1;
                format!("block, {name}")
            }
            Fate::Survived => "SURVIVED".to_owned(),
        };
        println!(
            "{fate:<30} {:5.1} s  {mutant}",
            started.elapsed().as_secs_f64()
        );
    }
    println!("\n{equivalent} more were drawn, and shown to be equivalent");
    share("caught on the whole core", in_core, count);
    share("caught by a block's testbench", in_block, count);
    let caught = share("caught", in_core + in_block, count);
    ensure!(
        caught >= MUTANTS_PERCENT,
        "fewer than {MUTANTS_PERCENT}% were caught"
    );
    Ok(())
}
