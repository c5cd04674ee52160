//! Runs a launch on the model alone.

use super::residents::{Resident, Residents};
use super::warp::Step;
use super::{Access, Effect, GlobalMemory, Kind, Warp, evidence, spread};
use crate::deadlock::Detective;
use crate::job::{Job, WarpId};
use crate::memory::Memory;
use crate::progress::Watcher;
use crate::{Cause, Event, Fault, Notes, Progress};

/// How many warp instructions pass between two calls of the watcher.
pub(super) const WATCH_PERIOD: u64 = 1 << 14;

/// After how many warp instructions to look for a deadlock first. Looking is slower than the model,
/// so short launches are spared it.
const FIRST_LOOK: u64 = 1 << 17;

/// How much a launch executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub warp_instructions: u64,
    pub thread_instructions: u64,
}

/// One part of an access, which has just been served.
pub(super) struct Turn<'a, 'm> {
    /// The place of the warp's block among the resident blocks.
    pub place: u32,
    pub warp: &'a mut Warp,
    pub access: &'a Access,
    pub part: u8,
    pub memory: &'a mut GlobalMemory<'m>,
}

/// Follows a run of the model, and may change what it knows.
pub(super) trait Referee {
    /// Whether a fault ends only its own warp, so that what the others would have done is seen.
    fn sees_past_faults(&self) -> bool {
        false
    }

    /// Whether warps may [hurry](Warp::hurry). Nothing then sees most of their instructions, and the time is rough.
    fn lets_warps_hurry(&self) -> bool {
        false
    }

    /// Whether this is a load of memory that nothing writes, which gives the same at any time.
    fn reads_input(&self, _: &Access) -> bool {
        false
    }

    /// A warp that hurries has made any other access.
    fn passed(&mut self, _: &Job, _: WarpId, _: &Access) {}

    fn stepped(&mut self, _: &Job, _: WarpId, _: &Step) {}

    fn served(&mut self, _: &Job, _: Turn) {}
}

impl Referee for () {}

/// Runs a launch with as many blocks resident as the cores would hold. Their warps take turns, an
/// instruction each. Time, for `limit`, the clocks and the observer, is counted in warp
/// instructions.
///
/// If the `notes` allow it, this first tries a faster way that gives the same result.
pub fn run(
    job: &Job,
    memory: &mut Memory,
    limit: u64,
    observer: &mut dyn FnMut(u64, &Event),
    watcher: &mut Watcher,
    notes: &mut Notes,
) -> Result<Totals, Box<Fault>> {
    if let Some(outcome) = spread::run(job, memory, limit, watcher, notes) {
        return outcome;
    }
    let memory = &mut GlobalMemory::new(memory);
    run_with(
        (job, Residents::new(job)),
        memory,
        limit,
        observer,
        watcher,
        notes,
        &mut (),
    )
}

pub(super) fn run_with(
    (job, mut residents): (&Job, Residents),
    memory: &mut GlobalMemory,
    limit: u64,
    observer: &mut (impl FnMut(u64, &Event) + ?Sized),
    watcher: &mut Watcher,
    notes: &mut Notes,
    referee: &mut (impl Referee + ?Sized),
) -> Result<Totals, Box<Fault>> {
    let mut progress = Progress::new(job);
    let mut thread_instructions = 0;
    let mut detective = Detective::new(FIRST_LOOK);

    let (mut round, mut next_watch) = (0, WATCH_PERIOD);

    while residents.admit(job, progress.warp_instructions, observer) {
        let mut next_round = u64::MAX;
        for slot in 0..residents.slots.len() {
            if progress.warp_instructions >= next_watch {
                next_watch += WATCH_PERIOD;
                if watcher(progress).is_break() {
                    return Err(progress.interruption(residents.sites(job)));
                }
            }
            let resident = residents.slots[slot].as_mut();
            let Some(Resident { warp, latest, due }) = resident.filter(|it| !it.warp.is_waiting())
            else {
                continue;
            };
            if *due > round {
                next_round = next_round.min(*due);
                continue;
            }
            let now = progress.warp_instructions;
            *latest = (warp.paths.pc(), warp.paths.active());
            if now >= limit {
                let site = job.site(warp.id, warp.paths.pc(), warp.paths.active());
                let detail = format!("the kernel is still running after {limit} warp instructions");
                return Err(Fault::new(Cause::CycleLimit, detail, Some(site)));
            }
            if referee.lets_warps_hurry() && !detective.is_recording() {
                let done = warp.hurry(job, memory, notes, referee);
                if done.warp_instructions > 0 {
                    progress.warp_instructions += done.warp_instructions;
                    thread_instructions += done.thread_instructions;
                    *due = round + done.warp_instructions;
                    next_round = next_round.min(*due);
                    continue;
                }
            }
            next_round = round + 1;
            let step = warp.step(job, now, notes);
            let issue = Event::Issue {
                slot,
                pc: step.pc,
                active: step.active,
                execute: step.execute,
            };
            observer(now, &issue);
            detective.event(&issue);
            progress.warp_instructions += 1;
            thread_instructions += u64::from(step.active.count_ones());
            referee.stepped(job, warp.id, &step);
            let fault = match step.effect {
                Effect::Done | Effect::Branched(_) | Effect::Unsure => None,
                Effect::Fault(fault) => Some(fault),
                Effect::Fetch(ref fetch) => fetch.serve(job, warp, memory).err(),
                Effect::Access(ref access) if access.faulting != 0 => access.fault(job, warp.id),
                Effect::Access(ref access) => {
                    if detective.is_recording() {
                        evidence::serve(&mut detective, slot, access, warp, memory);
                    } else {
                        access.serve(access.mask, warp, memory);
                    }
                    if notes.shows_accesses && access.mask != 0 {
                        for part in 0..access.opcode.span() {
                            let data = access
                                .data
                                .get(usize::from(part))
                                .filter(|_| access.kind == Kind::Store);
                            observer(
                                now,
                                &access.event(slot, access.mask, part, data.map(|it| it.values)),
                            );
                        }
                    }
                    notes.served(job, warp.id, access, access.mask);
                    for part in 0..access.opcode.span() {
                        let turn = Turn {
                            place: job.place(slot) as u32,
                            warp,
                            access,
                            part,
                            memory,
                        };
                        referee.served(job, turn);
                    }
                    None
                }
            };
            if detective.is_recording() {
                evidence::results(&mut detective, job, slot, (step.pc, step.execute), warp);
            }
            if let Some(fault) = fault {
                if !referee.sees_past_faults() {
                    return Err(fault);
                }
                warp.block.borrow_mut().end_warp();
                detective.event(&Event::Retire { slot });
                residents.remove(slot);
            } else if warp.paths.is_done() {
                observer(now, &Event::Retire { slot });
                detective.event(&Event::Retire { slot });
                progress.finished_warps += 1;
                residents.remove(slot);
            }
        }
        round = if next_round == u64::MAX {
            round + 1
        } else {
            next_round
        };
        detective.check(job, progress.warp_instructions, || residents.standings())?;
    }
    Ok(Totals {
        warp_instructions: progress.warp_instructions,
        thread_instructions,
    })
}
