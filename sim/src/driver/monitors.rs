//! The monitors of the launches that are under way, and what concerns them all.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::monitor::{Monitor, patience};
use super::trace::Happenings;
use crate::agenda::Transfer;
use crate::error::mismatch;
use crate::lockstep::{Checker, FaultReport, MemoryCheck};
use crate::target::Ran;
use crate::{CycleUse, Error, Progress, Site, Stats};
use heddle_model::job::Job;
use heddle_model::memory::Memory;
use heddle_model::{Notes, Watcher};

/// A launch that is under way in one of the hardware's streams.
struct Running<'a> {
    /// Its place among the jobs.
    job: usize,
    /// The round's cycle that is its cycle 0.
    start: u64,
    /// Its last cycle that counted.
    latest: u64,
    monitor: Monitor<'a>,
}

/// Cycles here are the round's. Each monitor gets those of its own launch.
pub(super) struct Monitors<'a> {
    jobs: &'a [Job<'a>],
    /// By job, until it starts.
    notes: Vec<Option<&'a mut Notes>>,
    /// The model's, while the launches are checked. They all share it.
    memory: Option<Rc<RefCell<MemoryCheck<'a>>>>,
    /// Where the model lost one of them, and so all.
    parted: Option<Site>,
    /// By the hardware's stream.
    running: Vec<Option<Running<'a>>>,
    /// The cycle of the latest event or write to memory.
    last_activity: u64,
    /// The job that the latest error is about, and that job's cycle.
    pub culprit: (usize, u64),
}

impl<'a> Monitors<'a> {
    /// With the model's `memory`, the launches are checked.
    pub fn new(
        jobs: &'a [Job<'a>],
        memory: Option<&'a mut Memory>,
        notes: &'a mut [Notes],
    ) -> Self {
        Self {
            jobs,
            notes: notes.iter_mut().map(Some).collect(),
            memory: memory.map(|it| Rc::new(RefCell::new(MemoryCheck::new(it)))),
            parted: None,
            running: (0..jobs[0].config.concurrent_launches())
                .map(|_| None)
                .collect(),
            last_activity: 0,
            culprit: (0, 0),
        }
    }

    /// A job has started in a stream, and this is its cycle 0.
    pub fn start(&mut self, stream: usize, job: usize, cycle: u64) {
        let parts = self.memory.clone().zip(self.notes[job].take());
        let checker = parts.map(|(memory, notes)| Checker::new(&self.jobs[job], memory, notes));
        let mut monitor = Monitor::new(&self.jobs[job], checker);
        monitor.parted = self.parted.clone();
        self.running[stream] = Some(Running {
            job,
            start: cycle,
            latest: 0,
            monitor,
        });
        self.last_activity = cycle;
    }

    pub fn transfer(&mut self, transfer: &Transfer) {
        if let Some(memory) = &self.memory {
            memory
                .borrow_mut()
                .host_write(transfer.written(), |it| transfer.make(it));
        }
    }

    /// The launch in a stream, which the next error is about, and its latest cycle.
    #[inline]
    fn blame(&mut self, stream: Option<usize>) -> Option<(&mut Monitor<'a>, u64)> {
        let running = self.running.get_mut(stream?)?.as_mut()?;
        self.culprit = (running.job, running.latest);
        Some((&mut running.monitor, running.latest))
    }

    /// The streams with a bit in `counting` are in `cycle`. None may have run for `limit` cycles.
    #[inline]
    pub fn advance(&mut self, cycle: u64, counting: u64, limit: u64) -> Result<(), Error> {
        for (stream, running) in self.running.iter_mut().enumerate() {
            if let Some(running) = running.as_mut().filter(|_| counting >> stream & 1 != 0) {
                running.latest = cycle - running.start;
                self.culprit = (running.job, running.latest);
                if running.latest >= limit {
                    return Err(running.monitor.cycle_limit(limit));
                }
            }
        }
        Ok(())
    }

    pub fn follow(&mut self, cycle: u64, seen: &Happenings) -> Result<(), Error> {
        let warps = self.jobs[0].config.warps() as usize;
        for event in &seen.events {
            self.last_activity = cycle;
            let core = if seen.streams.len() == 1 {
                0
            } else {
                event.slot() / warps
            };
            let Some((monitor, cycle)) = self.blame(seen.streams.get(core).copied().flatten())
            else {
                continue;
            };
            let was_checked = monitor.checker.is_some();
            monitor.event(cycle, event)?;
            if was_checked && monitor.checker.is_none() {
                (self.parted, self.memory) = (monitor.parted.clone(), None);
                for other in self.running.iter_mut().flatten() {
                    (other.monitor.checker, other.monitor.parted) = (None, self.parted.clone());
                }
            }
        }
        for &(core, event) in &seen.cache_events {
            if let Some((monitor, cycle)) = self.blame(seen.streams.get(core).copied().flatten())
                && let Some(checker) = &mut monitor.checker
            {
                checker.cache_event(cycle, core, event)?;
            }
        }
        Ok(())
    }

    /// Gives the cycle to the launches' profilers, and puts what each scheduler did with it in `uses`.
    pub fn profile(&mut self, seen: &Happenings, uses: &mut [CycleUse]) {
        uses.fill(CycleUse::Idle);
        let each = uses.chunks_mut(uses.len() / seen.cores.len());
        for ((core, stream), uses) in seen.cores.iter().enumerate().zip(&seen.streams).zip(each) {
            if let Some(Some(running)) = stream.and_then(|it| self.running.get_mut(it)) {
                (running.monitor.profiler).core(running.latest, core, &seen.drams, uses);
            }
        }
        for running in self.running.iter_mut().flatten() {
            running.monitor.profiler.drams(&seen.drams, uses);
        }
    }

    /// A DRAM has written the bytes `enabled` of the line at this address of device memory. It has none
    /// if the DRAM has no such line.
    pub fn port_write(
        &mut self,
        cycle: u64,
        (address, enabled): (Option<u32>, u32),
        dram: &Memory,
    ) -> Result<(), Error> {
        self.last_activity = cycle;
        let Some(memory) = &self.memory else {
            return Ok(());
        };
        let Some(address) = address else {
            let model = "there is no such line";
            return Err(mismatch(
                self.culprit.1,
                "a write to memory",
                "it makes one",
                model,
            ));
        };
        if !self.jobs.iter().any(|it| it.local_area.contains(&address)) {
            memory
                .borrow_mut()
                .port_write(self.culprit.1, address, enabled, dram);
        }
        Ok(())
    }

    /// `more_may_start` says that some other launch could yet start beside these.
    pub fn check_progress(&mut self, cycle: u64, more_may_start: bool) -> Result<(), Error> {
        let is_stalled = cycle - self.last_activity > patience(self.jobs[0].config);
        let is_alone = self.running.iter().flatten().count() == 1 && !more_may_start;
        let has_warps = |it: &Option<Running>| it.as_ref().is_some_and(|it| it.monitor.has_warps());
        // A launch that only waits for a core is not to blame.
        let suspect = self.running.iter().position(has_warps);
        for stream in 0..self.running.len() {
            if let Some((monitor, cycle)) = self.blame(Some(stream)) {
                let is_stalled = is_stalled && suspect.is_none_or(|it| it == stream);
                monitor.check_progress(cycle, is_alone, is_stalled)?;
            }
        }
        Ok(())
    }

    /// Asks `watcher` whether to go on after so many `cycles`.
    pub fn ask(&self, watcher: &mut Watcher, cycles: u64) -> Result<(), Error> {
        let monitors = || self.running.iter().flatten().map(|it| &it.monitor);
        let sum = |part: fn(&Progress) -> u64| {
            monitors().fold(0, |sum: u64, it| sum.saturating_add(part(&it.progress)))
        };
        let mut progress = Progress::new(&self.jobs[0]);
        progress.cycles = Some(cycles);
        progress.warp_instructions = sum(|it| it.warp_instructions);
        progress.finished_warps = sum(|it| it.finished_warps);
        progress.warps = sum(|it| it.warps);
        match watcher(progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => {
                Err((progress.interruption(monitors().flat_map(Monitor::sites))).into())
            }
        }
    }

    /// The error for the fault that the hardware reports of a stream.
    pub fn fault(&mut self, stream: usize, report: &FaultReport) -> Error {
        let cycle = self.culprit.1;
        match self.blame(Some(stream)) {
            Some((monitor, cycle)) => monitor.fault(cycle, report),
            None => mismatch(
                cycle,
                "a fault",
                format!("in stream {stream}"),
                "that has no launch",
            ),
        }
    }

    /// The launch in a stream has ended, with these figures in its counters. Its cycles in the result
    /// are the round's.
    pub fn finish(
        &mut self,
        stream: usize,
        mut stats: Stats,
        dram: &Memory,
    ) -> Result<Option<Ran>, Error> {
        let Some(Running {
            job,
            start,
            latest,
            monitor,
        }) = self.running[stream].take()
        else {
            return Ok(None);
        };
        self.culprit = (job, latest);
        stats.checked_until = monitor.parted.clone();
        if let Some(checker) = &monitor.checker {
            let is_last = self.running.iter().all(Option::is_none);
            checker.finish(latest, is_last, dram, &stats)?;
            stats.checked = true;
        }
        let stay = monitor.stay();
        stats.timing = stats.cycles.map(|cycles| monitor.profiler.finish(cycles));
        Ok(Some(Ran {
            job,
            stats,
            stay: start + stay.start..start + stay.end,
            cores: monitor.cores.unwrap_or_default(),
        }))
    }
}
