//! Follows the trace, with or without the model, and decides how a launch has ended.

use std::ops::Range;

use heddle_isa::{Config, DramKind, Opcode};

use crate::lockstep::{Checker, FaultReport};
use crate::timing::Profiler;
use crate::{Cause, Error, Event, Fault, Progress, Site, StackEntry};
use heddle_model::deadlock::{Detective, Standing};
use heddle_model::groups;
use heddle_model::job::{Job, WarpId};
use heddle_model::lanes::{self, Bounds, Words};

/// How many cycles a core may seem to do nothing: far more than memory takes to answer all that the
/// core can ask at once.
pub(super) fn patience(config: &Config) -> u64 {
    let rows = u32::from(config.dram() == DramKind::Banked) * 256 * config.dram_row_cycles();
    u64::from(10_000 + 16 * config.memory_latency() + rows) * u64::from(config.cores())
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
    /// With independent threads: each one's latest PC, and those that wait at the block barrier.
    pcs: Words,
    at_barrier: u32,
}

pub(super) struct Monitor<'a> {
    pub job: &'a Job<'a>,
    pub checker: Option<Checker<'a>>,
    /// Where the checker had to give up.
    pub parted: Option<Site>,
    slots: Vec<Option<Resident>>,
    /// The cycle of the latest event.
    last_event: u64,
    pub progress: Progress,
    /// From the lowest core that has had one of its warps to the highest.
    pub cores: Option<Range<u32>>,
    /// The cycle in which its first warp started.
    first_event: Option<u64>,
    detective: Detective,
    pub profiler: Profiler<'a>,
}

impl<'a> Monitor<'a> {
    pub fn new(job: &'a Job<'a>, checker: Option<Checker<'a>>) -> Self {
        Self {
            job,
            checker,
            parted: None,
            slots: vec![None; job.slots()],
            last_event: 0,
            progress: Progress::new(job),
            cores: None,
            first_event: None,
            detective: Detective::new(0),
            profiler: Profiler::new(job),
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
        self.profiler.event(cycle, event);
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
                self.first_event.get_or_insert(cycle);
                let core = event.slot() as u32 / self.job.config.warps();
                let cores = self.cores.get_or_insert(core..core);
                *cores = cores.start.min(core)..cores.end.max(core + 1);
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
                    pcs: [0; _],
                    at_barrier: 0,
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
                if opcode == Some(Opcode::Exit) {
                    warp.live &= !execute;
                }
                if self.job.config.has_independent_threads() {
                    lanes::each(active).for_each(|lane| warp.pcs[lane] = pc);
                    warp.at_barrier |= execute & lanes::all_if(warp.has_arrived);
                    warp.has_arrived = warp.live != 0 && warp.at_barrier == warp.live;
                    warp.at_barrier &= lanes::all_if(!warp.has_arrived);
                }
                warp.barriers += u64::from(warp.has_arrived);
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
                let mut bad = self.job.faulting_lanes(*mask, addresses, bounds, bytes);
                if bad != 0 {
                    bad &= !self.job.stray_lanes(*pc, bad, addresses);
                }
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

    pub fn has_warps(&self) -> bool {
        self.slots.iter().any(Option::is_some)
    }

    /// The cycles in which it had a warp on a core.
    pub fn stay(&self) -> Range<u64> {
        self.first_event.unwrap_or(0)..self.last_event + 1
    }

    /// Checks that the launch is still getting somewhere. Unless it `is_alone`, another one may yet
    /// write what its warps wait for. The whole GPU may have long been doing nothing.
    pub fn check_progress(
        &mut self,
        cycle: u64,
        is_alone: bool,
        is_stalled: bool,
    ) -> Result<(), Error> {
        match &self.checker {
            Some(checker) => {
                checker.check_faults_are_prompt(self.last_event)?;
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
        if cycle < FIRST_LOOK || !is_alone {
            return Ok(());
        }
        let starvation = STARVATION * patience(self.job.config);
        let standing = |(slot, warp): (usize, &Option<Resident>)| {
            let warp = warp.as_ref()?;
            Some(Standing {
                slot,
                id: warp.id,
                latest: (warp.pc, warp.active),
                stored: match self.job.config.has_independent_threads() {
                    true => groups(warp.live, &warp.pcs),
                    false => warp.stored.clone(),
                },
                live: warp.live,
                barriers: warp.barriers,
                is_starved: cycle - warp.issued > starvation,
            })
        };
        let standings = || self.slots.iter().enumerate().filter_map(standing).collect();
        Ok((self.detective).check(self.job, self.progress.warp_instructions, standings)?)
    }

    /// The latest instruction of each resident warp.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let site = |warp: &Resident| self.job.site(warp.id, warp.pc, warp.active);
        self.slots.iter().flatten().map(site)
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
