//! Plants one fault at a time in the core's netlist, and sees whether a testbench fails.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use heddle_hw::top::Top;
use heddle_isa::Config;
use heddle_sim::Device;
use heddle_synth::netlist::Netlist;
use heddle_synth::{Collisions, Design, Fault};
use heddle_testbenches::bench::{self, Options, Testbench};

use crate::gates::Analysis;
use crate::workload::{self, Job};

/// A failure that comes later than this does not count.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);

/// How many random programs come before the testbenches. The rest, which seldom catch a mutant, come
/// after them, so that a long one cannot use up their time.
const EARLY_PROGRAMS: u64 = 4;

/// One bit of a port or a register of one instance goes wrong.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// The path from `heddle_top`.
    pub signal: String,
    pub fault: Fault,
}

impl fmt::Display for Mutant {
    /// As `--plant-fault` takes it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.signal, self.fault)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// A launch on the whole core fails: lockstep, a result or a counter is wrong.
    CaughtInCore(String),
    /// The testbench of a block around the fault fails.
    CaughtInBlock(&'static str),
    Survived,
}

/// A core, and the testbenches that its mutants face.
pub struct Laboratory {
    config: Config,
    design: Design,
    netlist: Netlist,
    analysis: Analysis,
    programs: u64,
    /// Each with the types of block that it runs.
    benches: Vec<(Testbench, BTreeSet<String>)>,
}

impl Laboratory {
    /// Checks that the unbroken core passes `programs` random programs, and the `benches`.
    pub fn new(config: &Config, programs: u64, benches: &[Testbench]) -> Result<Self> {
        let design = heddle_synth::lower(&Top::with_trace(config))?;
        let netlist = design.flatten(Collisions::Scrambled);
        let mut device = Device::builder(config).scramble_collisions().build()?;
        for job in workload::jobs(0, programs) {
            job.run(&mut device).with_context(|| format!("{job:?}"))?;
        }
        let with_types = |&bench: &Testbench| {
            let options = Options::default();
            (bench.run)(&options).context(bench.name)?;
            Ok((bench, options.tested_types()))
        };
        Ok(Self {
            config: config.clone(),
            analysis: Analysis::new(&netlist),
            design,
            netlist,
            programs,
            benches: benches.iter().map(with_types).collect::<Result<_>>()?,
        })
    }

    /// Every signal is as likely as any other, so a control bit is drawn as often as a whole bus.
    pub fn draw(&self, rng: &mut Rng) -> Mutant {
        let scopes = self.netlist.scopes.iter();
        let signals = scopes.flat_map(|scope| scope.signals.iter().map(move |it| (scope, it)));
        let signals = Vec::from_iter(signals);
        loop {
            let (scope, signal) = signals[rng.usize(..signals.len())];
            let bit = rng.usize(..self.netlist.graph[signal.node].width);
            let mutant = Mutant {
                signal: [&scope.path[..], &signal.name]
                    .join(".")
                    .trim_start_matches('.')
                    .to_owned(),
                fault: match rng.u8(..3) {
                    0 => Fault::Invert { bit },
                    value => Fault::Stuck {
                        bit,
                        value: value == 1,
                    },
                },
            };
            // A local is no wire of its own.
            if self.mutated(&mutant).is_ok() {
                return mutant;
            }
        }
    }

    fn mutated(&self, mutant: &Mutant) -> Result<Design> {
        let mut design = self.design.clone();
        design.plant_fault(&mutant.signal, mutant.fault)?;
        Ok(design)
    }

    /// Whether the fault is shown to reach no output: nothing uses the bit, or it has that value anyway.
    pub fn is_equivalent(&self, mutant: &Mutant) -> Result<bool> {
        let netlist = self.mutated(mutant)?.flatten(Collisions::Scrambled);
        Ok(self.analysis.is_equivalent(&self.netlist, &netlist))
    }

    pub fn judge(&self, mutant: &Mutant) -> Result<Fate> {
        let started = Instant::now();
        let builder = Device::builder(&self.config).scramble_collisions();
        let mut device = builder.plant_fault(&mutant.signal, mutant.fault).build()?;
        let in_time = || started.elapsed() < TIME_LIMIT;
        let mut in_core = |jobs: Vec<Job>| {
            let mut jobs = jobs.into_iter().take_while(|_| in_time());
            let found = jobs.find(|job| fails(|| job.run(&mut device)));
            found.map(|job| Fate::CaughtInCore(format!("{job:?}")))
        };
        let in_block = || {
            let mut benches = self.benches_around(mutant).take_while(|_| in_time());
            let found = benches.find(|(bench, options)| fails(|| (bench.run)(options)));
            found.map(|(bench, _)| Fate::CaughtInBlock(bench.name))
        };

        let (late, early) = workload::jobs(0, self.programs)
            .partition(|job| matches!(job, Job::Random(EARLY_PROGRAMS..)));
        let fate = in_core(early).or_else(in_block).or_else(|| in_core(late));
        Ok(fate.filter(|_| in_time()).unwrap_or(Fate::Survived))
    }

    /// The testbenches of the blocks that hold the fault, innermost first, with it planted in them.
    fn benches_around(&self, mutant: &Mutant) -> impl Iterator<Item = (Testbench, Options)> {
        let blocks = self.netlist.scopes.iter().rev().filter_map(|scope| {
            Some(bench::Mutant {
                signal: match mutant.signal.strip_prefix(&scope.path)? {
                    whole if scope.path.is_empty() => whole.to_owned(),
                    rest => rest.strip_prefix('.')?.to_owned(),
                },
                block_type: scope.block_type.clone()?,
                fault: mutant.fault,
            })
        });
        blocks.flat_map(|block| {
            let options = Options::default().with_mutant(block.clone());
            (self.benches.iter())
                .filter(move |(_, types)| types.contains(&block.block_type))
                .map(move |(bench, _)| (*bench, options.clone()))
        })
    }
}

fn fails(test: impl FnOnce() -> Result<()>) -> bool {
    !matches!(catch_unwind(AssertUnwindSafe(test)), Ok(Ok(())))
}
