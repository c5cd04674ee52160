//! The lockstep checker: it runs the model beside the RTL and compares everything that they do.
//!
//! The model takes two things from the trace: the order of events, and which slot holds which
//! warp. It takes no value, mask or PC, so a kernel with races is checked as strictly as any other.

mod memory;
mod place;
#[cfg(test)]
mod tests;
mod warp;

use std::cell::RefCell;
use std::rc::Rc;

use self::memory::MemoryCheck;
use self::place::Place;
use self::warp::{Named, Piece, Shadow};
use crate::job::{Job, WarpId};
use crate::lanes::List;
use crate::memory::Memory;
use crate::model::{Block, Notes, Program};
use crate::{Cause, Error, Event, Fault, Mismatch, Site, Stats};

/// The contents of the hardware's fault registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FaultReport {
    pub cause: Cause,
    pub id: WarpId,
    pub pc: u32,
    pub lanes: u32,
    pub address: u32,
}

impl FaultReport {
    /// The fault in words, with nothing to check it against.
    pub fn on_trust(&self, job: &Job) -> Box<Fault> {
        let site = job.site(self.id, self.pc, self.lanes);
        let bytes = job.access_bytes(self.pc);
        match self.cause {
            Cause::Misaligned => job.address_fault(self.cause, site, self.address, bytes),
            // It may be a later word of a wide access.
            Cause::OutOfRange => {
                job.address_fault(self.cause, site, self.address & !(bytes - 1), bytes)
            }
            cause => job.fault(cause, site),
        }
    }
}

pub(crate) struct Checker<'a> {
    job: &'a Job<'a>,
    memory: MemoryCheck<'a>,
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
    pub fn new(job: &'a Job<'a>, memory: &'a mut Memory, notes: &'a mut Notes) -> Self {
        Self {
            job,
            memory: MemoryCheck::new(memory),
            notes,
            program: Program::new(job),
            named: (job.code.iter())
                .map(|it| it.as_ref().map(Named::by).unwrap_or_default())
                .collect(),
            precedences: vec![u64::MAX; job.config.warps() as usize],
            slots: (0..job.config.warps()).map(|_| None).collect(),
            block: Block::new(job),
            launched: 0,
            warp_instructions: 0,
            thread_instructions: 0,
        }
    }

    /// Checks one event. Within a cycle, results come before the issue that may depend on them.
    pub fn event(&mut self, cycle: u64, event: &Event) -> Result<(), Error> {
        let (job, slot) = (self.job, event.slot());
        if let Some(piece) = Piece::of(event) {
            self.check_order(cycle, slot, piece)?;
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
        shadow.event(job, cycle, event, &self.named, &mut self.memory, self.notes)?;
        if matches!(event, Event::Issue { .. } | Event::Access { .. }) {
            self.precedences[slot] = shadow.precedence();
        }
        if matches!(event, Event::Retire { .. }) && !shadow.has_faulted() {
            *resident = None;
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
        for (other, &precedence) in self.precedences.iter().enumerate() {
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
            self.block.clone(),
        ));
        Ok(())
    }

    /// The memory port has written the bytes `enabled` of the line at `address` in `dram`.
    pub fn port_write(&mut self, cycle: u64, address: u32, enabled: u32, dram: &Memory) {
        // The model keeps local memory by itself, and checks it when it is loaded.
        if !self.job.local_area.contains(&address) {
            self.memory.port_write(cycle, address, enabled, dram);
        }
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

    /// The RTL has finished without a fault, and left `dram` and the counts in `stats`.
    pub fn finish(&self, cycle: u64, dram: &Memory, stats: &Stats) -> Result<(), Error> {
        if let Some(error) = self.work_left(cycle, "the launch ends") {
            return Err(error);
        }
        self.memory.finish(self.job, dram)?;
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

/// A mismatch for which no instruction is to blame.
#[cold]
pub(crate) fn mismatch(
    cycle: u64,
    what: impl ToString,
    rtl: impl ToString,
    model: impl ToString,
) -> Error {
    Error::Mismatch(Box::new(Mismatch {
        cycle,
        site: None,
        lane: None,
        what: what.to_string(),
        rtl: rtl.to_string(),
        model: model.to_string(),
        on_board: false,
    }))
}
