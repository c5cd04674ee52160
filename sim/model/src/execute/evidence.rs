//! Shows the [`Detective`] what the trace port would, when the model runs alone.

use super::{Access, GlobalMemory, Kind, Warp};
use crate::deadlock::Detective;
use crate::job::Job;
use crate::{Event, lanes};

/// Serves an access, and shows it. An atomic goes a thread at a time.
#[cold]
pub(super) fn serve(
    detective: &mut Detective,
    slot: usize,
    access: &Access,
    warp: &mut Warp,
    memory: &mut GlobalMemory,
) {
    let mut show = |mask, part, stored: Option<lanes::Words>| {
        detective.event(&access.event(slot, mask, part, stored));
    };
    let parts = 0..access.opcode.span();
    if access.kind != Kind::Atomic {
        access.serve(access.mask, warp, memory);
        let data = |part| access.data.get(usize::from(part)).map(|it| it.values);
        return parts.for_each(|part| show(access.mask, part, data(part)));
    }
    for mask in lanes::each(access.mask).map(|lane| 1 << lane) {
        let left = access.serve(mask, warp, memory);
        for (part, cell) in parts.clone().zip(left) {
            show(mask, part, None);
            show(mask, part, Some([cell.value; _]));
        }
    }
}

/// Shows the results of the instruction at `pc`, which the threads of `mask` have executed.
#[cold]
pub(super) fn results(
    detective: &mut Detective,
    job: &Job,
    slot: usize,
    (pc, mask): (u32, u32),
    warp: &Warp,
) {
    let Some(instruction) = job.instruction(pc) else {
        return;
    };
    for dest in instruction.writes() {
        detective.event(&Event::RegisterWrite {
            slot,
            bank: 0,
            register: dest.index().unwrap_or_default(),
            mask,
            values: warp.registers.get(dest).values,
        });
    }
    if let Some(predicate) = instruction.predicate_dest.index() {
        detective.event(&Event::PredicateWrite {
            slot,
            predicate,
            mask,
            values: warp.registers.predicate(instruction.predicate_dest).values,
        });
    }
}
