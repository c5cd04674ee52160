//! Random programs on random cores.
//!
//! | Module | Does |
//! |---|---|
//! | `program` | Writes assembly over the whole instruction set, which lockstep judges |
//! | `cuda` | Writes race-free CUDA, which the same source compiled for the host judges |
//! | `cores` | Draws configurations |
//! | `campaign` | Runs many trials of either kind, on every processor |
//! | `listing`, `finding` | Shrink a trial that failed, and make the files that replay it |

mod campaign;
mod cores;
mod cuda;
mod finding;
mod listing;
mod program;

use anyhow::Result;
pub use campaign::{Campaign, Totals};
pub use cores::Cores;
pub use cuda::CudaKernel;
use fastrand::Rng;
pub use finding::{Finding, Replay};
use heddle_isa::{Config, Launch};
use heddle_sim::{Cause, Device, Error, Stats, WarningKind};
pub use listing::Listing;
pub use program::Program;

/// One random test: a source text, its inputs and its launch.
pub trait Trial: Clone + Send {
    /// The options of `heddle fuzz` that choose this kind.
    const OPTIONS: &[&str];

    /// An error says why the core is too small.
    fn check_core(config: &Config) -> Result<()>;

    /// The trial that `seed` gives on a core.
    fn generate(seed: u64, config: &Config) -> Result<Self>;

    /// An error means that the trial could not be run, as when a compiler is missing.
    fn run(&self, device: &mut Device) -> Result<Verdict>;

    /// The source, of which shrinking removes parts.
    fn listing(&mut self) -> &mut Listing;

    /// The same source with a smaller launch or plainer options, boldest first.
    fn simpler(&self) -> Vec<Self>;

    /// Whether what shrinking has left still has a defined result.
    fn is_sound(&self, config: &Config) -> bool;

    fn replay(&self) -> Result<Replay>;
}

/// How a trial ended.
#[derive(Clone, Debug)]
pub enum Verdict {
    Finished(Box<Stats>),
    /// The core stopped with a fault that the program asked for, as the model did.
    Faulted(Cause),
    Failed(Failure),
}

/// Something that should never happen.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The cycle in which it showed, if it showed in one.
    pub cycle: Option<u64>,
}

/// Shrinking keeps to one kind, so that it does not wander off to another failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The RTL and the model disagree.
    Mismatch,
    /// They agree, and the host does not.
    WrongResult,
    /// A fault that the program did not ask for.
    Fault,
    /// Lockstep ended early, or the model warned of a bug that the trial cannot have.
    Unchecked,
    /// The counters contradict each other.
    Counters,
    /// Heddle's compiler refused the kernel.
    Refused,
    Panic,
}

impl FailureKind {
    fn because(self, message: impl ToString) -> Verdict {
        Verdict::Failed(Failure {
            kind: self,
            message: message.to_string(),
            cycle: None,
        })
    }
}

/// Judges a launch in lockstep, which may end in one of the `allowed` faults. Unless the trial `races`, a
/// report of a race is a failure.
fn judge(
    outcome: Result<Stats, Error>,
    device: &Device,
    allowed: &[Cause],
    races: bool,
) -> Result<Verdict> {
    let warning = device
        .warnings()
        .iter()
        .find(|it| !(races && it.kind == WarningKind::Race));
    let failed = |kind, message: String, cycle| {
        Verdict::Failed(Failure {
            kind,
            message,
            cycle,
        })
    };
    Ok(match (outcome, warning) {
        (Err(Error::Mismatch(it)), _) => {
            failed(FailureKind::Mismatch, it.to_string(), Some(it.cycle))
        }
        (_, Some(warning)) => FailureKind::Unchecked.because(warning),
        (Err(Error::Fault(it)), _) if allowed.contains(&it.cause) => Verdict::Faulted(it.cause),
        (Err(Error::Fault(it)), _) => failed(FailureKind::Fault, it.to_string(), it.cycle),
        (Err(error), _) => return Err(error.into()),
        (Ok(stats), _) if !stats.checked => {
            FailureKind::Unchecked.because("lockstep did not last to the end of the launch")
        }
        (Ok(stats), _) => match contradiction(&stats, device.config()) {
            Some(message) => FailureKind::Counters.because(message),
            None => Verdict::Finished(Box::new(stats)),
        },
    })
}

/// Every cycle of every scheduler has one cause, and every load request one answer.
fn contradiction(stats: &Stats, config: &Config) -> Option<String> {
    let sum = |is_part: fn(&str) -> bool| -> u64 {
        let parts = stats.counters.iter().filter(|(name, _)| is_part(name));
        parts.map(|&(_, count)| count).sum()
    };
    let sums = [
        (
            "cycles",
            config.cores() * config.schedulers(),
            "the issue slots and stalls",
            sum(|name| name.starts_with("stall_") || name == "issue_slots"),
        ),
        (
            "load_requests",
            1,
            "the caches' hits and misses",
            sum(|name| {
                name.ends_with("cache_hits") || ["dcache_misses", "ccache_misses"].contains(&name)
            }),
        ),
    ];
    sums.into_iter().find_map(|(whole, times, parts, sum)| {
        let count = stats.counter(whole).or(stats.cycles)?;
        let expected = count * u64::from(times);
        (sum != expected).then(|| {
            format!("`{whole}` is {count}, and {parts} add up to {sum} and not {expected}")
        })
    })
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// One of `choices`, each as likely as its weight.
fn pick_weighted<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> T {
    let mut ticket = rng.u32(..choices.iter().map(|&(weight, _)| weight).sum::<u32>());
    let found = choices.iter().find(|&&(weight, _)| {
        let wins = ticket < weight;
        ticket = ticket.saturating_sub(weight);
        wins
    });
    found.expect("the ticket is below the sum").1
}

/// Leaves some choices out and favours others. Programs that differ in what they are made of reach
/// states that an even mixture never does.
fn skew<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> Vec<(u32, T)> {
    let mut skewed = choices.to_vec();
    // The first stays, so that there is always one.
    for (weight, _) in &mut skewed[1..] {
        *weight *= pick(rng, &[0, 1, 1, 1, 1, 3]);
    }
    skewed
}

/// A word that is often a corner case, as an integer or as a float.
fn value(rng: &mut Rng) -> u32 {
    let sign = u32::from(rng.bool()) << 31;
    let fractions = [0, 1, 0x40_0000, 0x7f_ffff, rng.u32(..1 << 23)];
    let fraction = pick(rng, &fractions);
    match rng.u8(..8) {
        0 => pick(rng, &[0, 1, 2, 31, 32, 33, u32::MAX]),
        // A power of two, or a neighbour of one.
        1 => (1u32 << rng.u8(..32)).wrapping_add_signed(rng.i32(-1..=1)),
        // Subnormals, infinities, NaNs, the edges of the range and the edges of the integers.
        2 | 3 => sign | pick(rng, &[0, 1, 24, 126, 150, 157, 158, 254, 255]) << 23 | fraction,
        // Near enough to each other for sums to cancel, and short enough to tie.
        4 | 5 => sign | rng.u32(120..135) << 23 | rng.u32(..1 << 23) & u32::MAX << rng.u8(..24),
        _ => rng.u32(..),
    }
}

/// The options of `heddle run` that give `launch`.
fn launch_options(launch: Launch) -> Vec<String> {
    let [grid, block] = [launch.grid, launch.block].map(|it| format!("{},{},{}", it.x, it.y, it.z));
    let shared = launch.shared_bytes.to_string();
    let words = ["--grid", &grid, "--block", &block, "--shared", &shared];
    words.map(str::to_owned).into()
}
