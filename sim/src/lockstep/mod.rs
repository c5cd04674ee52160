//! The lockstep checker: it runs the model beside the RTL and compares everything that they do.
//!
//! The model takes two things from the trace: the order of events, and which slot holds which
//! warp. It takes no value, mask or PC, so a kernel with races is checked as strictly as any other.

mod atomics;
mod fault_report;
mod memory;
mod order;
mod place;
#[cfg(test)]
mod tests;
mod warp;

use std::cell::RefCell;
use std::rc::Rc;

use self::atomics::Atomics;
pub(crate) use self::fault_report::FaultReport;
pub(crate) use self::memory::MemoryCheck;
pub(crate) use self::order::CacheEvent;
use self::order::{Disorder, Request, Requests};
use self::place::Place;
use self::warp::{Named, Piece, Shadow};
use crate::error::mismatch;
use crate::{Error, Event, Site, Stats};
use heddle_model::job::{Job, WarpId};
use heddle_model::lanes::List;
use heddle_model::memory::Memory;
use heddle_model::{Block, LineCopy, Notes, Program};

pub(crate) struct Checker<'a> {
    job: &'a Job<'a>,
    /// Launches that run at once share it.
    memory: Rc<RefCell<MemoryCheck<'a>>>,
    /// By core.
    requests: Vec<Requests>,
    due: Vec<(Request, Option<LineCopy>)>,
    atomics: Atomics,
    notes: &'a mut Notes,
    program: Rc<Program>,
    /// By PC.
    named: Vec<Named>,
    slots: Vec<Option<Shadow>>,
    /// Each slot's [`Shadow::precedence`], side by side for a quick search.
    precedences: Vec<u64>,
    /// The block whose warps are starting.
    block: Rc<RefCell<Block>>,
    /// How many warps have been launched.
    launched: u64,
    warp_instructions: u64,
    thread_instructions: u64,
}

impl<'a> Checker<'a> {
    /// `memory` is the model's own, and starts as a copy of the DRAM.
    pub fn new(
        job: &'a Job<'a>,
        memory: Rc<RefCell<MemoryCheck<'a>>>,
        notes: &'a mut Notes,
    ) -> Self {
        Self {
            job,
            memory,
            requests: (0..job.config.cores())
                .map(|_| Requests::default())
                .collect(),
            due: Vec::new(),
            atomics: Atomics::default(),
            notes,
            program: Program::new(job),
            named: (job.code.iter())
                .map(|it| it.as_ref().map(Named::by).unwrap_or_default())
                .collect(),
            precedences: vec![u64::MAX; job.slots()],
            slots: (0..job.slots()).map(|_| None).collect(),
            block: Block::new(job),
            launched: 0,
            warp_instructions: 0,
            thread_instructions: 0,
        }
    }

    /// Checks one event. Within a cycle, results come before the issue that may depend on them.
    pub fn event(&mut self, cycle: u64, event: &Event) -> Result<(), Error> {
        let (job, slot) = (self.job, event.slot());
        let core = || slot / job.config.warps() as usize;
        let piece = Piece::of(event);
        if let (
            Some(piece),
            Event::Access {
                addresses, data, ..
            },
        ) = (piece, event)
        {
            if piece.atomic && piece.store {
                return self
                    .atomics
                    .check((job, cycle), (slot, piece), [addresses, data]);
            } else if piece.part == 0 {
                self.check_order(cycle, slot, piece)?;
            }
        }
        let Some(resident) = self.slots.get_mut(slot) else {
            let slots = format!("the core has {} slots", self.slots.len());
            return Err(mismatch(cycle, "a warp's slot", slot, slots));
        };
        if let Event::Launch {
            block, warp, mask, ..
        } = *event
        {
            return self.launch(cycle, slot, WarpId { block, warp }, mask);
        }
        let Some(shadow) = resident else {
            let what = format!("whether slot {slot} holds a warp");
            return Err(mismatch(cycle, what, "it acts", "it is empty"));
        };
        if let Event::Issue { active, .. } = event {
            self.warp_instructions += 1;
            self.thread_instructions += u64::from(active.count_ones());
        }
        if let (
            Some(piece),
            Event::Access {
                addresses, data, ..
            },
        ) = (piece, event)
        {
            if let Some(request) = shadow.access(job, cycle, (slot, piece), [addresses, data])? {
                if job.config.cores() > 1 && request.mask & request.access.spaces.global != 0 {
                    self.requests[core()].push(request);
                } else {
                    let memory = &mut self.memory.borrow_mut();
                    self.notes
                        .served(job, request.warp, &request.access, request.mask);
                    shadow.serve((job, cycle), request, None, memory, &mut self.atomics);
                }
            }
        } else if job.config.cores() > 1 {
            // What one warp acquires, its core has.
            let horizon = &mut self.requests[core()].horizon;
            shadow.horizon = *horizon;
            shadow.event(job, cycle, event, &self.named, (self.notes, &self.memory))?;
            *horizon = shadow.horizon;
        } else {
            shadow.event(job, cycle, event, &self.named, (self.notes, &self.memory))?;
        }
        if matches!(event, Event::Issue { .. } | Event::Access { .. }) {
            self.precedences[slot] = shadow.precedence();
        }
        if matches!(event, Event::Retire { .. }) && !shadow.has_faulted() {
            *resident = None;
        }
        Ok(())
    }

    /// Lets the model serve the requests of `core` that take effect with this event.
    pub fn cache_event(&mut self, cycle: u64, core: usize, event: CacheEvent) -> Result<(), Error> {
        let memory = &mut self.memory.borrow_mut();
        let copy = |line| memory.copy_line(line);
        match self.requests[core].follow((cycle, event), copy, &mut self.due) {
            Ok(()) => {}
            Err(Disorder::Unasked) => {
                let what = format!("whether the L1 of core {core} has a request");
                return Err(mismatch(cycle, what, "it acts on one", "it has none"));
            }
            Err(Disorder::Stale(request, why)) => {
                let at = Place::new(self.job, request.warp, request.access.pc, cycle);
                return Err(at.differ("whether the L1 may serve it", request.mask, "it does", why));
            }
        }
        for (request, copy) in self.due.drain(..) {
            // A warp cannot retire while it has a request.
            if let Some(shadow) = &mut self.slots[request.slot] {
                self.notes
                    .served(self.job, request.warp, &request.access, request.mask);
                shadow.serve((self.job, cycle), request, copy, memory, &mut self.atomics);
            }
        }
        Ok(())
    }

    /// Where the model lost the warp in `slot`, if it has. From then on it can check nothing.
    #[inline]
    pub fn parted(&mut self, slot: usize) -> Option<Box<Site>> {
        self.slots.get_mut(slot)?.as_mut()?.parted.take()
    }

    /// Checks that an access does not come before one of another warp that it must follow.
    fn check_order(&self, cycle: u64, slot: usize, piece: Piece) -> Result<(), Error> {
        let Some(Some(served)) = self.slots.get(slot) else {
            return Ok(());
        };
        let barriers = served.barriers_before_access().unwrap_or(0);
        let beside = self.job.slots_beside(slot);
        for (other, &precedence) in beside.clone().zip(&self.precedences[beside]) {
            if precedence <= barriers
                && other != slot
                && let Some(other) = &self.slots[other]
            {
                other.check_overtaking(self.job, cycle, served, piece)?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, cycle: u64, slot: usize, id: WarpId, mask: u32) -> Result<(), Error> {
        let job = self.job;
        if let Some(resident) = &self.slots[slot] {
            let rtl = "another warp takes its slot";
            return Err(resident.unfinished(job, cycle, rtl));
        }
        let expected = job.warp(self.launched);
        if expected != Some(id) {
            let expected = expected.map_or("none is left".to_owned(), |id| id.to_string());
            return Err(mismatch(cycle, "the next warp to start", id, expected));
        }
        let place = Place::new(job, id, 0, cycle);
        place.compare_masks(
            "the threads that the warp starts with",
            mask,
            job.threads(id),
        )?;
        self.launched += 1;
        if id.warp == 0 {
            self.block = Block::new(job);
        }
        self.slots[slot] = Some(Shadow::new(
            job,
            self.program.clone(),
            id,
            slot,
            self.block.clone(),
        ));
        Ok(())
    }

    /// Checks that the RTL has not run on long after an instruction that should have stopped it.
    pub fn check_faults_are_prompt(&self, cycle: u64) -> Result<(), Error> {
        match self.residents().find(|shadow| shadow.is_overdue(cycle)) {
            Some(shadow) => Err(shadow.unfinished(self.job, cycle, "it runs on")),
            None => Ok(()),
        }
    }

    /// The RTL has stopped with a fault. Gives the model's account of it, if the model has one.
    pub fn fault(&self, cycle: u64, report: &FaultReport) -> Error {
        match self.residents().find(|shadow| shadow.id() == report.id) {
            Some(shadow) => shadow.explain(self.job, cycle, report),
            None => {
                let rtl = format!("{} in {}", report.cause, List(report.lanes));
                let place = Place::new(self.job, report.id, report.pc, cycle);
                place.differ("a fault", report.lanes, rtl, "the warp is not running")
            }
        }
    }

    /// The RTL has done nothing since `cycle`.
    pub fn stalled(&self, cycle: u64) -> Error {
        let rtl = "it makes no more progress";
        let model = "every warp has finished";
        (self.work_left(cycle, rtl))
            .unwrap_or_else(|| mismatch(cycle, "the launch's end", rtl, model))
    }

    /// The RTL has finished without a fault, and left `dram` and the counts in `stats`. It may be the
    /// last of the launches that ran at once.
    pub fn finish(
        &self,
        cycle: u64,
        is_last: bool,
        dram: &Memory,
        stats: &Stats,
    ) -> Result<(), Error> {
        if let Some(error) = self.work_left(cycle, "the launch ends") {
            return Err(error);
        }
        self.memory.borrow().finish(self.job, is_last, dram)?;
        let counts = [
            ("warp", stats.warp_instructions, self.warp_instructions),
            (
                "thread",
                stats.thread_instructions,
                self.thread_instructions,
            ),
        ];
        match counts.into_iter().find(|(_, rtl, model)| rtl != model) {
            Some((name, rtl, model)) => {
                let what = format!("the counter `{name}_instructions`");
                Err(mismatch(cycle, what, rtl, model))
            }
            None => Ok(()),
        }
    }

    /// A mismatch that names the work which has waited longest, if any is left.
    fn work_left(&self, cycle: u64, rtl: &str) -> Option<Error> {
        if let Some(shadow) = self.residents().min_by_key(|shadow| shadow.urgency()) {
            return Some(shadow.unfinished(self.job, cycle, rtl));
        }
        let model = format!("{} has yet to start", self.job.warp(self.launched)?);
        Some(mismatch(cycle, "whether every block ran", rtl, model))
    }

    fn residents(&self) -> impl Iterator<Item = &Shadow> {
        self.slots.iter().flatten()
    }
}
