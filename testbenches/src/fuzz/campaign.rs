//! Many trials, shared out among the processors.

use std::collections::HashSet;
use std::num::NonZero;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use fastrand::Rng;
use heddle_isa::Config;
use heddle_sim::{Builder, Device};
use heddle_synth::Fault;

use super::{Cores, FailureKind, Finding, Trial, Verdict};
use crate::lock;

/// What to run. Trial `n` and its core depend only on the seed, `n` and `per_core`.
#[derive(Clone, Debug)]
pub struct Campaign {
    pub seed: u64,
    pub trials: Range<u64>,
    pub cores: Cores,
    /// How many trials in a row share a core, which takes a second or two to build. Each finds the
    /// registers and memories as the last left them.
    pub per_core: NonZero<u64>,
    pub jobs: NonZero<usize>,
    /// Faults for every core, to see the campaign find them.
    pub planted: Vec<(String, Fault)>,
}

/// What a campaign's trials that passed add up to.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub trials: u64,
    /// Those that ended in a fault, as the model did. The counts below leave them out.
    pub faulted: u64,
    pub warp_instructions: u64,
    pub cycles: u64,
    pub configurations: HashSet<Config>,
}

/// What the workers share.
struct Board<T> {
    totals: Totals,
    /// The first trial not to run: the end, or the earliest that has failed.
    end: u64,
    finding: Option<Finding<T>>,
}

impl Campaign {
    /// The first `trials` of `seed`, on any cores and with every processor.
    pub fn new(seed: u64, trials: u64) -> Self {
        Self {
            seed,
            trials: 0..trials,
            cores: Cores::Random(Vec::new()),
            per_core: NonZero::new(25).expect("it is not zero"),
            jobs: thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            planted: Vec::new(),
        }
    }

    /// Runs the trials up to the first that fails, and shows `progress` the totals after each.
    pub fn run<T: Trial>(
        &self,
        progress: impl Fn(&Totals) + Sync,
    ) -> Result<(Totals, Option<Finding<T>>)> {
        let next_core = AtomicU64::new(self.trials.start / self.per_core);
        let board = Mutex::new(Board {
            totals: Totals::default(),
            end: self.trials.end,
            finding: None,
        });
        let work = || loop {
            let trials = self.trials_of(next_core.fetch_add(1, Ordering::Relaxed));
            if trials.start >= lock(&board).end {
                return Ok(());
            }
            (self.run_core(trials, &board, &progress)).inspect_err(|_| lock(&board).end = 0)?;
        };
        thread::scope(|scope| -> Result<()> {
            let workers = Vec::from_iter((0..self.jobs.get()).map(|_| scope.spawn(work)));
            (workers.into_iter())
                .try_for_each(|worker| worker.join().unwrap_or_else(|it| resume_unwind(it)))
        })?;
        let board = board.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok((board.totals, board.finding))
    }

    /// Those that share the core with this number.
    pub fn trials_of(&self, core: u64) -> Range<u64> {
        let start = core.saturating_mul(self.per_core.get());
        start.max(self.trials.start)
            ..start
                .saturating_add(self.per_core.get())
                .min(self.trials.end)
    }

    pub fn config_of(&self, core: u64) -> Result<Config> {
        Ok(self.cores.draw(self.seed_of(!core))?)
    }

    fn run_core<T: Trial>(
        &self,
        trials: Range<u64>,
        board: &Mutex<Board<T>>,
        progress: &impl Fn(&Totals),
    ) -> Result<()> {
        let first = trials.start;
        let config = self.config_of(first / self.per_core)?;
        let mut device = self.builder(&config).build()?;
        for number in trials.take_while(|&number| number < lock(board).end) {
            let trial = T::generate(self.seed_of(number), &config)?;
            let verdict =
                guarded(&trial, &mut device).with_context(|| format!("trial {number}"))?;
            let board = &mut *lock(board);
            match verdict {
                Verdict::Finished(stats) => {
                    board.totals.warp_instructions += stats.warp_instructions;
                    board.totals.cycles += stats.cycles.unwrap_or(0);
                }
                Verdict::Faulted(_) => board.totals.faulted += 1,
                Verdict::Failed(_) if number >= board.end => break,
                Verdict::Failed(failure) => {
                    board.end = number;
                    board.finding = Some(Finding {
                        history: first..number + 1,
                        config,
                        trial,
                        failure,
                    });
                    break;
                }
            }
            board.totals.trials += 1;
            board.totals.configurations.insert(config.clone());
            progress(&board.totals);
        }
        Ok(())
    }

    /// Neighbouring seeds share no trials.
    fn seed_of(&self, number: u64) -> u64 {
        Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ number).u64(..)
    }

    pub(super) fn builder(&self, config: &Config) -> Builder {
        let builder = Device::builder(config)
            .scramble_collisions()
            .threads(NonZero::<usize>::MIN);
        (self.planted.iter()).fold(builder, |it, (signal, fault)| {
            it.plant_fault(signal, *fault)
        })
    }
}

/// Runs a trial. A panic in the compiler or the simulator is a failure like any other.
pub(super) fn guarded(trial: &impl Trial, device: &mut Device) -> Result<Verdict> {
    catch_unwind(AssertUnwindSafe(|| trial.run(device)))
        .unwrap_or_else(|_| Ok(FailureKind::Panic.because("Heddle panicked")))
}
