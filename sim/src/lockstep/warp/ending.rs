//! How a warp ends: by retiring, with a fault, or not at all.

use super::Shadow;
use crate::lockstep::FaultReport;
use crate::lockstep::place::Place;
use crate::{Cause, Error};
use heddle_model::job::Job;
use heddle_model::lanes::{self, List};

/// How long the core may take to stop after issuing an instruction that faults outright.
const FAULT_CYCLES: u64 = 1024;

impl Shadow {
    pub fn has_faulted(&self) -> bool {
        self.fault.is_some()
    }

    pub fn is_overdue(&self, now: u64) -> bool {
        (self.fault.as_ref()).is_some_and(|&(_, cycle)| now > cycle + FAULT_CYCLES)
    }

    pub(super) fn owes_results(&self) -> bool {
        !(self.writes.is_empty() && self.accesses.is_empty() && self.stack_writes.is_empty())
            || self.requests > 0
    }

    pub(super) fn is_finished(&self) -> bool {
        self.model.paths.is_done() && !self.owes_results()
    }

    /// Lowest for the warp that best explains why a launch went no further.
    pub fn urgency(&self) -> impl Ord {
        (
            !self.has_faulted(),
            !self.owes_results(),
            self.model.is_waiting(),
        )
    }

    /// The mismatch for an RTL that does `rtl` while the model's warp has more to do.
    pub fn unfinished(&self, job: &Job, cycle: u64, rtl: &str) -> Error {
        let at = |pc| Place::new(job, self.id(), pc, cycle);
        let paths = &self.model.paths;
        if let Some((fault, cycle)) = &self.fault {
            let lanes = fault.site.as_ref().map_or(0, |site| site.lanes);
            let at = Place::new(job, self.id(), self.last_pc, *cycle);
            return at.differ("a fault", lanes, "none", fault.headline());
        }
        let (pc, lanes, model) = if let Some(due) = self.accesses.front() {
            let model = match due.access.fault(job, self.id()) {
                Some(fault) => fault.headline(),
                None => "the access has not been served".to_owned(),
            };
            (due.access.pc, due.lanes, model)
        } else if let Some(due) = self.writes.first() {
            let model = format!("{} has not been written", due.target);
            (due.pc, due.lanes, model)
        } else if self.requests > 0 {
            let model = "a store has yet to reach the L2".to_owned();
            (self.last_pc, job.threads(self.id()), model)
        } else if let Some(due) = self.stack_writes.front() {
            let model = format!("a write to the SIMT stack is due: {due}");
            (self.last_pc, due.entry.mask, model)
        } else if paths.is_done() {
            let threads = job.threads(self.id());
            (
                self.last_pc,
                threads,
                "the warp has yet to retire".to_owned(),
            )
        } else {
            let model = "the instruction has yet to issue".to_owned();
            (paths.pc(), paths.active(), model)
        };
        at(pc).differ("what is left to do", lanes, rtl, model)
    }

    /// The model's own fault if `report` is a true part of it, and otherwise a mismatch.
    pub fn explain(&self, job: &Job, cycle: u64, report: &FaultReport) -> Error {
        let at = Place::new(job, self.id(), report.pc, cycle);
        let accessed = matches!(report.cause, Cause::Misaligned | Cause::OutOfRange);
        let mut expected = self.fault.as_ref().map(|(fault, _)| fault.clone());
        let mut rtl = format!("{} in {}", report.cause, List(report.lanes));

        if accessed {
            rtl += &format!(", at {:#x}", report.address);
            let due = self.accesses.iter().map(|due| &due.access);
            for access in due.filter(|access| access.pc == report.pc) {
                // The hardware names only the lanes of one beat.
                let bad = job.lanes_with(report.cause, access.pc, &access.addresses);
                let agrees = report.lanes != 0
                    && report.lanes & !(bad & access.mask) == 0
                    && report.address == access.addresses[lanes::first(report.lanes)];
                match access.fault(job, self.id()) {
                    Some(fault) if agrees => return fault.into(),
                    _ if report.lanes & access.undefined_addresses != 0 => {
                        return report.on_trust(job).into();
                    }
                    fault => expected = fault.or(expected),
                }
            }
        }
        let Some(fault) = expected else {
            return at.differ("a fault", report.lanes, rtl, "none");
        };
        let (pc, lanes) = (fault.site.as_ref()).map_or((0, 0), |site| (site.pc, site.lanes));
        if !accessed && (fault.cause, pc, lanes) == (report.cause, report.pc, report.lanes) {
            return fault.into();
        }
        let model = format!("{}, in {} at PC {pc}", fault.headline(), List(lanes));
        at.differ("a fault", report.lanes, rtl, model)
    }
}
