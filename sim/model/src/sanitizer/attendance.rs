//! Reports a `__syncthreads`, or an operation of a whole warp, that some of its threads miss.
//!
//! A thread may exit instead of coming, as CUDA allows. It is wrong to skip it and carry on. So each thread
//! counts those that it has come to, and at any access outside a loop all threads must have the same count.

use heddle_isa::{Opcode, Role};
use rustc_hash::FxHashMap;

use super::Findings;
use crate::job::{Job, WarpId};
use crate::lanes::{self, Words};
use crate::{Access, WarningKind};

/// A warp's attendance at one kind of meeting.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// By lane.
    counts: Words,
    /// The warp, the PC and the lanes of the latest.
    latest: Option<(WarpId, u32, u32)>,
}

/// A count, and the latest meeting of the warp that had it.
type Seen = (u32, Option<(WarpId, u32, u32)>);

/// What is kept of a block.
#[derive(Default)]
pub(super) struct Roll {
    /// By warp: for the block's barriers, and for its own operations.
    warps: Vec<[Counts; 2]>,
    /// By PC, and for a warp's own operations by the warp: what the first thread there had.
    seen: FxHashMap<(u32, Option<u32>), Seen>,
    /// The latest `__syncthreads` that a thread came to: its count, and the PC.
    barrier: Option<(u32, u32)>,
}

pub(super) struct Attendance {
    /// By PC: whether a thread comes there at most once, from a known line.
    is_checkpoint: Vec<bool>,
}

fn is_barrier(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Barrier | Opcode::BarrierCount)
}

impl Attendance {
    /// `None` if the kernel has nothing to attend.
    pub fn new(job: &Job) -> Option<Self> {
        let pcs = 0..job.code.len() as u32;
        let is_meeting = |pc| {
            job.instruction(pc).is_some_and(|it| is_barrier(it.opcode))
                || job.kernel.intent(pc).role == Role::WholeWarp
        };
        // A compiler that merges the accesses of two paths gives the result no line of CUDA.
        let files = job
            .kernel
            .source_lines(pcs.clone().find(|&pc| is_meeting(pc))?)
            .count();
        let (mut is_checkpoint, mut loop_start) = (vec![false; pcs.len()], u32::MAX);
        for pc in pcs.rev() {
            if let Some(branch) = job.instruction(pc).filter(|it| it.opcode == Opcode::Branch) {
                loop_start = loop_start.min(branch.target);
            }
            is_checkpoint[pc as usize] =
                pc < loop_start && job.kernel.source_lines(pc).count() >= files;
        }
        Some(Self { is_checkpoint })
    }

    /// Some `threads` have executed the instruction at `pc`, which may have made an `access`.
    pub fn follow(
        &self,
        job: &Job,
        id: WarpId,
        (pc, threads): (u32, u32),
        access: Option<&Access>,
        roll: &mut Roll,
        findings: &mut Findings,
    ) {
        roll.warps
            .resize_with(job.occupancy.warps_per_block as usize, Default::default);
        let role = job.kernel.intent(pc).role;
        let [of_block, of_warp] = &mut roll.warps[id.warp as usize];
        let attend = |it: &mut Counts| {
            it.counts = lanes::words(|lane| it.counts[lane].wrapping_add(threads >> lane & 1));
            it.latest = Some((id, pc, threads));
        };
        if role == Role::WholeWarp {
            attend(of_warp);
        } else if job.instruction(pc).is_some_and(|it| is_barrier(it.opcode)) {
            attend(of_block);
            let count = of_block.counts[lanes::first(threads)];
            let line = |pc| job.kernel.source_lines(pc).next();
            if role != Role::Anywhere
                && let Some((earlier, other)) = roll.barrier.replace((count, pc))
                && earlier == count
                && line(other) != line(pc)
            {
                findings.add(job, WarningKind::Barrier, (id, pc, threads), || {
                    let other = job.site(id, other, 0).line();
                    format!("some threads wait at this barrier, and others of their block at {other}; all must come to the same one")
                });
            }
        } else if let Some(access) = access
            && self.is_checkpoint[pc as usize]
            && access.spaces.local == 0
        {
            for (own, warp) in [(&*of_block, None), (&*of_warp, Some(id.warp))] {
                let first = (own.counts[lanes::first(threads)], own.latest);
                let (count, latest) = *roll.seen.entry((pc, warp)).or_insert(first);
                let unlike = threads & lanes::mask_of(|lane| own.counts[lane] != count);
                if unlike == 0 {
                    continue;
                }
                let is_ahead = own.counts[lanes::first(unlike)] > count;
                let (kind, what) = match warp {
                    None => (
                        WarningKind::Barrier,
                        "only some threads of the block come to this barrier",
                    ),
                    Some(_) => (
                        WarningKind::Mask,
                        "the mask names the whole warp, but only some of its threads come here",
                    ),
                };
                if let Some(missed) = if is_ahead { own.latest } else { latest } {
                    findings.add(job, kind, missed, || {
                        format!(
                            "{what}; the others skip it, and go on to {}",
                            job.site(id, pc, 0).line()
                        )
                    });
                }
            }
        }
    }
}
