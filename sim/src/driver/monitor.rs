//! Follows the trace, with or without the model, and decides how a launch has ended.

use std::ops::ControlFlow;

use heddle_isa::{Config, Opcode};

use crate::deadlock::{Detective, Standing};
use crate::job::{Job, WarpId};
use crate::lanes::{self, Bounds};
use crate::lockstep::{Checker, FaultReport};
use crate::progress::Watcher;
use crate::{Cause, Error, Event, Fault, Progress, Site, StackEntry};

/// How many cycles a core may seem to do nothing: far more than memory takes to answer all that the
/// core can ask at once.
pub(super) fn patience(config: &Config) -> u64 {
    10_000 + 16 * u64::from(config.memory_latency())
}

/// The cycle in which to look for a deadlock first.
const FIRST_LOOK: u64 = 1 << 13;

/// How many times its [`patience`] a warp must go without a turn to count as starved.
const STARVATION: u64 = 10;

#[derive(Clone)]
struct Resident {
    id: WarpId,
    /// The cycle in which it started.
    since: u64,
    /// The PC and the active mask of its latest instruction.
    pc: u32,
    active: u32,
    /// That instruction's cycle, and whether it made the warp arrive at a barrier.
    issued: u64,
    has_arrived: bool,
    /// How many barriers it has arrived at.
    barriers: u64,
    /// The threads that have not exited.
    live: u32,
    /// The SIMT stack beneath its top.
    stored: Vec<StackEntry>,
}

pub(super) struct Monitor<'a> {
    job: &'a Job<'a>,
    pub checker: Option<Checker<'a>>,
    /// Where the checker had to give up.
    pub parted: Option<Site>,
    slots: Vec<Option<Resident>>,
    /// The cycle of the latest event.
    last_event: u64,
    progress: Progress,
    detective: Detective,
}

impl<'a> Monitor<'a> {
    pub fn new(job: &'a Job<'a>, checker: Option<Checker<'a>>) -> Self {
        Self {
            job,
            checker,
            parted: None,
            slots: vec![None; job.config.warps() as usize],
            last_event: 0,
            progress: Progress::new(job),
            detective: Detective::new(0),
        }
    }

    pub fn event(&mut self, cycle: u64, event: &Event) -> Result<(), Error> {
        self.last_event = cycle;
        if let Some(checker) = &mut self.checker {
            checker.event(cycle, event)?;
            if let Some(site) = checker.parted(event.slot()) {
                (self.parted, self.checker) = (Some(*site), None);
            }
        }
        self.detective.event(event);
        let Some(slot) = self.slots.get_mut(event.slot()) else {
            return Ok(());
        };
        match (event, slot.as_mut()) {
            (
                &Event::Launch {
                    block, warp, mask, ..
                },
                _,
            ) => {
                *slot = Some(Resident {
                    id: WarpId { block, warp },
                    since: cycle,
                    pc: 0,
                    active: mask,
                    issued: cycle,
                    has_arrived: false,
                    barriers: 0,
                    live: mask,
                    stored: Vec::new(),
                });
            }
            (
                &Event::Issue {
                    pc,
                    active,
                    execute,
                    ..
                },
                Some(warp),
            ) => {
                let opcode = self.job.instruction(pc).map(|it| it.opcode);
                (warp.pc, warp.active, warp.issued) = (pc, active, cycle);
                warp.has_arrived = self.job.arrives(pc, execute);
                warp.barriers += u64::from(warp.has_arrived);
                if opcode == Some(Opcode::Exit) {
                    warp.live &= !execute;
                }
                self.progress.warp_instructions += 1;
            }
            (
                &Event::StackWrite {
                    depth, top, entry, ..
                },
                Some(warp),
            ) => {
                warp.stored.truncate(depth);
                warp.stored.extend((!top).then_some(entry));
            }
            (Event::Retire { .. }, _) => {
                *slot = None;
                self.progress.finished_warps += 1;
            }
            // Under lockstep the model has looked at the addresses already.
            (
                Event::Access {
                    pc,
                    part,
                    mask,
                    addresses,
                    ..
                },
                Some(warp),
            ) if self.checker.is_none() => {
                let bytes = self.job.access_bytes(*pc);
                let offset = 4 * u32::from(*part);
                let addresses = &lanes::words(|lane| addresses[lane].wrapping_sub(offset));
                let bounds = Bounds::of(*mask, addresses);
                let bad = self.job.faulting_lanes(*mask, addresses, bounds, bytes);
                if bad != 0
                    && let Some(fault) = self.job.access_fault(warp.id, *pc, bad, addresses, bytes)
                {
                    return Err(fault.into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks that the core is still getting somewhere.
    pub fn check_progress(&mut self, cycle: u64) -> Result<(), Error> {
        let is_stalled = cycle - self.last_event > patience(self.job.config);
        match &self.checker {
            Some(checker) => {
                checker.check_faults_are_prompt(cycle)?;
                if is_stalled {
                    return Err(checker.stalled(self.last_event));
                }
            }
            None if is_stalled => {
                let detail = format!("the core has done nothing since cycle {}", self.last_event);
                return Err(Fault::new(Cause::Deadlock, detail, self.oldest()).into());
            }
            None => {}
        }
        if cycle < FIRST_LOOK {
            return Ok(());
        }
        let starvation = STARVATION * patience(self.job.config);
        let standing = |(slot, warp): (usize, &Option<Resident>)| {
            let warp = warp.as_ref()?;
            Some(Standing {
                slot,
                id: warp.id,
                latest: (warp.pc, warp.active),
                stored: warp.stored.clone(),
                live: warp.live,
                barriers: warp.barriers,
                is_starved: cycle - warp.issued > starvation,
            })
        };
        let standings = || self.slots.iter().enumerate().filter_map(standing).collect();
        Ok((self.detective).check(self.job, self.progress.warp_instructions, standings)?)
    }

    /// Asks `watcher` whether to go on after so many `cycles`.
    pub fn ask(&self, watcher: &mut Watcher, cycles: u64) -> Result<(), Error> {
        let progress = Progress {
            cycles: Some(cycles),
            ..self.progress
        };
        if let ControlFlow::Continue(()) = watcher(progress) {
            return Ok(());
        }
        let site = |warp: &Resident| self.job.site(warp.id, warp.pc, warp.active);
        Err(progress
            .interruption(self.slots.iter().flatten().map(site))
            .into())
    }

    pub fn cycle_limit(&self, limit: u64) -> Error {
        let detail = format!("the kernel is still running after {limit} cycles");
        Fault::new(Cause::CycleLimit, detail, self.oldest()).into()
    }

    /// The error for the fault that the hardware reports.
    pub fn fault(&self, cycle: u64, report: &FaultReport) -> Error {
        match &self.checker {
            Some(checker) => checker.fault(cycle, report),
            None => report.on_trust(self.job).into(),
        }
    }

    /// Where the warp is that has been running longest. One at a barrier only waits for others.
    fn oldest(&self) -> Option<Site> {
        let warps = self.slots.iter().flatten();
        let warp = warps.min_by_key(|warp| (warp.has_arrived, warp.since))?;
        Some(self.job.site(warp.id, warp.pc, warp.active))
    }
}
