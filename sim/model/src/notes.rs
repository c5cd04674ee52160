//! What the model notices about a launch, besides its results.

use std::collections::HashSet;

use heddle_isa::Opcode;

use crate::execute::Step;
use crate::job::{Job, WarpId};
use crate::sanitizer::{Checks, Sanitizer};
use crate::{Access, Effect, Traffic, Use, Warning, WarningKind, Warp};

/// How the instruction at one PC was used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How often a warp came to it.
    pub issues: u64,
    /// How often some thread's guard held, and how many threads' did in all.
    pub executions: u64,
    pub threads: u64,
    /// How often it split a warp.
    pub splits: u64,
    pub traffic: Traffic,
}

impl Usage {
    /// A warp has come to it, and the guard holds in the threads of `execute`.
    #[inline(always)]
    pub(crate) fn count(&mut self, execute: u32) {
        self.issues += 1;
        self.executions += u64::from(execute != 0);
        self.threads += u64::from(execute.count_ones());
    }
}

pub struct Notes {
    /// By PC.
    pub usage: Vec<Usage>,
    /// Whether the model, when it runs alone, shows each access to its observer.
    pub shows_accesses: bool,
    /// If it has no observer: how many threads it may use.
    pub threads: Option<usize>,
    /// The uses of undefined values, and stray loads: the first of each kind at each PC.
    warnings: Vec<Warning>,
    seen: HashSet<(u32, Use)>,
    /// The PCs of the stray loads that have had their warning.
    strays: HashSet<u32>,
    pub(crate) sanitizer: Option<Box<Sanitizer>>,
}

impl Notes {
    pub fn new(job: &Job, checks: Checks) -> Self {
        Self {
            usage: vec![Usage::default(); job.code.len()],
            shows_accesses: false,
            threads: None,
            warnings: Vec::new(),
            seen: HashSet::new(),
            strays: HashSet::new(),
            sanitizer: Sanitizer::new(job, checks),
        }
    }

    /// New notes for some blocks that run one after another, and meet no other in memory.
    pub(crate) fn apart(&self, job: &Job) -> Self {
        Self {
            sanitizer: self.sanitizer.as_ref().map(|it| it.apart(job)),
            ..Self::new(job, Checks::None)
        }
    }

    pub(crate) fn has_warnings(&self) -> bool {
        !self.warnings.is_empty() || self.sanitizer.as_ref().is_some_and(|it| it.has_findings())
    }

    /// Adds the notes of blocks that have run [apart](Self::apart), and that gave no warning.
    pub(crate) fn add(&mut self, job: &Job, other: Self) {
        other
            .sanitizer
            .into_iter()
            .for_each(|it| it.adopt_writes(job));
        for (usage, more) in self.usage.iter_mut().zip(&other.usage) {
            *usage = Usage {
                issues: usage.issues + more.issues,
                executions: usage.executions + more.executions,
                threads: usage.threads + more.threads,
                splits: usage.splits + more.splits,
                traffic: [usage.traffic, more.traffic].into_iter().sum(),
            };
        }
    }

    /// Takes the warnings of a launch that has ended.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let found = self.sanitizer.take().map(|it| it.finish());
        found
            .into_iter()
            .flatten()
            .chain(self.warnings.drain(..))
            .collect()
    }

    #[inline(always)]
    pub(crate) fn stepped(&mut self, job: &Job, warp: &Warp, step: &Step) {
        if let Some(usage) = self.usage.get_mut(step.pc as usize) {
            usage.count(step.execute);
            if let Effect::Access(access) = &step.effect {
                usage.traffic.add(access);
            } else if step.execute != step.active && step.execute != 0 {
                let opcode = job.instruction(step.pc).map(|it| it.opcode);
                usage.splits += u64::from(opcode == Some(Opcode::Branch));
            }
        }
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.stepped(job, warp, step);
        }
    }

    /// Memory has served the lanes `mask` of an access of warp `id`.
    #[inline]
    pub fn served(&mut self, job: &Job, id: WarpId, access: &Access, mask: u32) {
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.served(job, id, access, mask);
        }
    }

    /// Turns the fault of a load from just outside a buffer into a warning, if the device allows it.
    #[cold]
    pub(crate) fn excuse_strays(&mut self, job: &Job, id: WarpId, access: &mut Access) {
        let strays = job.stray_lanes(access.pc, access.faulting, &access.addresses);
        access.faulting &= !strays;
        if strays != 0
            && self.strays.insert(access.pc)
            && let Some(fault) =
                job.access_fault(id, access.pc, strays, &access.addresses, access.bytes)
        {
            let message = format!("a load is out of bounds: {}", fault.detail);
            let warning = Warning::new(WarningKind::OutOfBounds, message);
            self.warnings
                .push(warning.at(job.site(id, access.pc, strays)));
        }
    }

    #[cold]
    pub(crate) fn warn(&mut self, job: &Job, id: WarpId, pc: u32, usage: Use, lanes: u32) {
        if self.seen.insert((pc, usage)) {
            let message = format!("a value that was never written {usage}");
            let warning = Warning::new(WarningKind::NeverWritten(usage), message);
            self.warnings.push(warning.at(job.site(id, pc, lanes)));
        }
    }
}
