//! The trait that every backend implements, and the simplest one: the model alone.

use std::ops::Range;

use heddle_model::job::Job;
use heddle_model::memory::Memory;
use heddle_model::{Notes, Watcher};

use crate::agenda::Agenda;
use crate::{Error, Event, Stats};

/// A launch that has run to its end.
pub(crate) struct Ran {
    /// Its place among the round's jobs.
    pub job: usize,
    pub stats: Stats,
    /// The cycles of the agenda in which it had a warp on a core, and the cores that it had.
    pub stay: Range<u64>,
    pub cores: Range<u32>,
}

/// The launches that ran, or else which job failed and how.
pub(crate) type Outcome = Result<Vec<Ran>, (usize, Error)>;

/// Launches that have been loaded, and who follows them.
pub(crate) struct Round<'a> {
    /// Only one, unless the target [overlaps launches](Target::overlaps_launches). Their code is in
    /// memory already.
    pub jobs: &'a [Job<'a>],
    /// Such a target takes its work from here, until none is left that it can do. These are the jobs'
    /// numbers there.
    pub agenda: Option<(&'a mut Agenda, &'a [usize])>,
    /// By job: what the model finds out about it.
    pub notes: &'a mut [Notes],
    /// For each launch: in cycles, or on the model in warp instructions.
    pub limit: u64,
    pub observer: &'a mut dyn FnMut(u64, &Event),
    pub watcher: &'a mut Watcher<'a>,
}

/// What holds a device's memory and runs its kernels.
pub(crate) trait Target: std::any::Any + Send {
    /// Makes a range zero, once it has been allocated or freed.
    fn clear(&mut self, address: u32, bytes: u32);

    /// The rest of a line that is written in part may be lost, unless it has been
    /// [prefetched](Self::prefetch) or written since the last launch.
    fn write(&mut self, address: u32, bytes: &[u8]);

    /// Brings `range` to the host, from a target that keeps its memory elsewhere.
    fn prefetch(&self, _range: Range<u32>) -> Result<(), Error> {
        Ok(())
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error>;

    /// The memory, if the model can run on it and it can be put back as it was.
    fn simulated_memory(&mut self) -> Option<&mut Memory> {
        None
    }

    fn overlaps_launches(&self) -> bool {
        false
    }

    /// Runs the launches to their end, and leaves the cores idle.
    fn run(&mut self, round: Round) -> Outcome;

    /// Shows how a launch that ran alone has ended, in the words that its user will see.
    fn conclude(&mut self, _outcome: &Result<Stats, Error>) {}
}

/// The outcome of a round of one launch.
pub(crate) fn alone(job: &Job, outcome: Result<Stats, Error>) -> Outcome {
    let stats = outcome.map_err(|error| (0, error))?;
    Ok(vec![Ran {
        job: 0,
        stay: 0..stats.cycles.unwrap_or(0),
        cores: 0..job.config.cores(),
        stats,
    }])
}

/// The golden model with no RTL beside it.
pub(crate) struct Model(pub Memory);

impl Target for Model {
    fn clear(&mut self, address: u32, bytes: u32) {
        self.0.clear(address, bytes);
    }

    fn write(&mut self, address: u32, bytes: &[u8]) {
        self.0.write(address, bytes);
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.0.read(address, bytes);
        Ok(())
    }

    fn simulated_memory(&mut self) -> Option<&mut Memory> {
        Some(&mut self.0)
    }

    fn run(&mut self, round: Round) -> Outcome {
        run_model(&mut self.0, round)
    }
}

pub(crate) fn run_model(memory: &mut Memory, round: Round) -> Outcome {
    let (job, notes) = (&round.jobs[0], &mut round.notes[0]);
    let ran = heddle_model::run(
        job,
        memory,
        round.limit,
        round.observer,
        round.watcher,
        notes,
    );
    alone(
        job,
        ran.map_err(Error::from).map(|totals| Stats {
            warp_instructions: totals.warp_instructions,
            thread_instructions: totals.thread_instructions,
            ..Stats::new(job.occupancy)
        }),
    )
}
