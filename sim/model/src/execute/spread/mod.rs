//! Runs a launch's blocks on several threads, if that gives just what running them in turns would.
//!
//! Each thread has a copy of memory, and runs one block at a time. The warps of a block take the same turns as they
//! would beside other blocks, so a block can tell no difference unless it reads a clock or meets another in memory.
//! If one does, or faults, or gives a warning, all is thrown away and the launch runs in the usual way.

mod ledger;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::{iter, panic, thread};

use heddle_isa::Opcode;

use self::ledger::Ledger;
use super::residents::Residents;
use super::run::{WATCH_PERIOD, run_with};
use super::{GlobalMemory, Totals};
use crate::job::Job;
use crate::memory::Memory;
use crate::{Fault, Notes, Progress, Watcher};

/// A launch whose warps have fewer instructions of code among them is likely to end before the threads start.
const LEAST_WORK: u64 = 1 << 11;
/// Every thread may come to hold a copy of all the buffers. Together those stay within this.
const MOST_COPIED_BYTES: usize = u32::MAX as usize;
/// How many times each thread comes for more blocks, if all are equally fast.
const HELPINGS: u64 = 32;
/// A launch starts again when it turns out to write a buffer that it has read.
const MOST_ATTEMPTS: usize = 5;

type Outcome = Result<Totals, Box<Fault>>;

/// What one thread has done.
struct Share<'a> {
    outcome: Outcome,
    memory: Memory,
    notes: Notes,
    ledger: Ledger<'a>,
}

/// What the threads of one attempt have in common.
struct Attempt<'a> {
    job: &'a Job<'a>,
    memory: &'a Memory,
    notes: &'a Notes,
    limit: u64,
    outputs: &'a [Range<u32>],
    threads: u64,
    next_block: AtomicU64,
}

/// Gives `None`, and changes nothing, if the launch must run in the usual way.
pub(super) fn run(
    job: &Job,
    memory: &mut Memory,
    limit: u64,
    watcher: &mut Watcher,
    notes: &mut Notes,
) -> Option<Outcome> {
    let threads = threads_for(job, notes)?;
    let mut outputs = Vec::new();
    for _ in 0..MOST_ATTEMPTS {
        let stop = &AtomicBool::new(false);
        let attempt = Attempt {
            job,
            memory,
            notes,
            limit,
            outputs: &outputs,
            threads,
            next_block: AtomicU64::new(0),
        };
        let (shares, interruption) = attempt.run(watcher, stop)?;
        if let Some(progress) = interruption {
            let faults = shares.into_iter().filter_map(|it| it.outcome.err());
            return Some(Err(progress.interruption(faults.flat_map(|it| it.warps))));
        } else if shares
            .iter()
            .any(|it| it.ledger.has_clash || it.notes.has_warnings())
        {
            return None;
        }
        outputs = shares
            .iter()
            .flat_map(|it| it.ledger.outputs.clone())
            .collect();
        if !shares
            .iter()
            .flat_map(|it| &it.ledger.inputs)
            .any(|it| outputs.contains(it))
        {
            return merge(job, shares, memory, limit, notes).map(Ok);
        }
    }
    None
}

fn threads_for(job: &Job, notes: &Notes) -> Option<u64> {
    use Opcode::{ClockHigh, ClockLow, Core, Texture};
    let work = Progress::new(job)
        .warps
        .saturating_mul(job.code.len() as u64);
    // The ledger does not see a texture's reads.
    let sees_more = || {
        (job.code.iter().flatten())
            .any(|it| matches!(it.opcode, ClockLow | ClockHigh | Core | Texture))
    };
    if work < LEAST_WORK || sees_more() {
        return None;
    }
    let bytes: usize = job.allocator.buffers().map(|it| it.len()).sum();
    let threads = notes.threads?.min(MOST_COPIED_BYTES / bytes.max(1));
    Some(job.launch.grid.count().min(threads as u64))
}

fn merge(
    job: &Job,
    shares: Vec<Share>,
    memory: &mut Memory,
    limit: u64,
    notes: &mut Notes,
) -> Option<Totals> {
    let mut totals = Totals::default();
    for (index, share) in shares.iter().enumerate() {
        let own = share.outcome.as_ref().ok()?;
        totals.warp_instructions += own.warp_instructions;
        totals.thread_instructions += own.thread_instructions;
        if totals.warp_instructions > limit
            || shares[..index]
                .iter()
                .any(|it| it.ledger.clashes(&share.ledger))
        {
            return None;
        }
    }
    let original = memory.clone();
    for share in shares {
        memory.add_changes(&original, share.memory);
        notes.add(job, share.notes);
    }
    Some(totals)
}

impl Attempt<'_> {
    /// This thread only tells the `watcher` of the others' progress. If that stops them, the progress comes too.
    fn run<'s>(
        &self,
        watcher: &mut Watcher,
        stop: &'s AtomicBool,
    ) -> Option<(Vec<Share<'s>>, Option<Progress>)> {
        thread::scope(|scope| {
            let (sender, reports) = mpsc::channel();
            let start = |sender| {
                thread::Builder::new()
                    .spawn_scoped(scope, move || self.work(&sender, stop))
                    .ok()
            };
            let workers =
                Vec::from_iter(iter::repeat_n(sender, self.threads as usize).filter_map(start));
            let (mut progress, mut interruption) = (Progress::new(self.job), None);
            for finished_warps in reports {
                progress.warp_instructions += WATCH_PERIOD;
                progress.finished_warps += finished_warps;
                if interruption.is_none() && watcher(progress).is_break() {
                    interruption = Some(progress);
                }
                stop.fetch_or(
                    interruption.is_some() || progress.warp_instructions > self.limit,
                    Ordering::Relaxed,
                );
            }
            let shares = Vec::from_iter(
                workers
                    .into_iter()
                    .map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it))),
            );
            (!shares.is_empty()).then_some((shares, interruption))
        })
    }

    /// `reports` gets the warps that have finished in each period of the watcher.
    fn work<'s>(&self, reports: &Sender<u64>, stop: &'s AtomicBool) -> Share<'s> {
        let Self { job, limit, .. } = *self;
        let count = job.launch.grid.count();
        let helping = count.div_ceil(self.threads * HELPINGS);
        let firsts = iter::repeat_with(|| self.next_block.fetch_add(helping, Ordering::Relaxed))
            .take_while(|&it| it < count);
        let blocks = firsts.flat_map(|first| first..count.min(first + helping));

        let mut reported = 0;
        let mut watcher = |progress: Progress| {
            _ = reports.send(
                progress.finished_warps - std::mem::replace(&mut reported, progress.finished_warps),
            );
            match stop.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        let (mut memory, mut notes) = (self.memory.clone(), self.notes.apart(job));
        let mut ledger = Ledger::new(self.outputs.to_vec(), stop);
        let (launch, global) = (
            (job, Residents::one_by_one(job, blocks)),
            &mut GlobalMemory::new(&mut memory),
        );
        let outcome = run_with(
            launch,
            global,
            limit,
            &mut |_, _: &_| {},
            &mut watcher,
            &mut notes,
            &mut ledger,
        );
        stop.fetch_or(outcome.is_err(), Ordering::Relaxed);
        Share {
            outcome,
            memory,
            notes,
            ledger,
        }
    }
}
