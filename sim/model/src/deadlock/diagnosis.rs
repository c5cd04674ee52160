//! Says what each warp of a deadlock waits for, and what to do about it.

use std::collections::BTreeMap;

use heddle_isa::abi::{NAMED_BARRIERS, SHARED_WINDOW};

use super::Standing;
use super::spin::Spin;
use crate::job::Job;
use crate::{Awaited, Cause, Fault, Wait};

/// The fault, unless a warp that did not run in the stretch may still do so.
pub(super) fn explain(
    job: &Job,
    spins: &BTreeMap<usize, Spin>,
    mut standings: Vec<Standing>,
) -> Option<Box<Fault>> {
    standings.sort_by_key(|Standing { id, .. }| (id.block.z, id.block.y, id.block.x, id.warp));
    let mut waits = Vec::new();
    for warp in &standings {
        let mut wait = |(pc, lanes), awaited| {
            let site = job.site(warp.id, pc, lanes);
            waits.push(Wait { site, awaited });
        };
        let Some(spin) = spins.get(&warp.slot) else {
            let is_late = |other: &&Standing| {
                other.id.block == warp.id.block && other.live != 0 && other.barriers < warp.barriers
            };
            let late = Vec::from_iter(standings.iter().filter(is_late).map(|it| it.id.warp));
            match late[..] {
                [] if warp.is_starved => wait(warp.latest, Awaited::Turn),
                [] => return None,
                _ => wait(warp.latest, Awaited::Barrier { warps: late }),
            }
            continue;
        };

        let mut accounted = spin.turn.iter().fold(0, |all, issue| all | issue.active);
        // The branch that closes the loop comes last in the code.
        let last = spin.turn.iter().map(|issue| issue.pc).max()?;
        let awaited = match spin.watched.first() {
            Some(&address) if let Some(number) = barrier_at(job, address) => {
                Awaited::CountedBarrier { number }
            }
            Some(&address) => Awaited::Write {
                address,
                place: job.describe_address(address),
                other_words: spin.watched.len() - 1,
            },
            None => Awaited::Nothing,
        };
        wait((last, accounted), awaited);
        let held = match job.config.has_independent_threads() {
            true => Awaited::Lanes { lanes: accounted },
            false => Awaited::OwnWarp,
        };
        for entry in warp.stored.iter().rev() {
            if let lanes @ 1.. = entry.mask & warp.live & !accounted {
                wait((entry.pc, lanes), held.clone());
            }
            accounted |= entry.mask;
        }
    }

    let any = |test: fn(&Awaited) -> bool| waits.iter().any(|wait| test(&wait.awaited));
    let last = standings.last()?.id.block;
    let grid = job.launch.grid;
    let blocks = standings.chunk_by(|first, next| first.id.block == next.id.block);
    let has_more_blocks = blocks.count() == job.resident_blocks() as usize
        && [last.x + 1, last.y + 1, last.z + 1] != [grid.x, grid.y, grid.z];
    let counting = waits
        .iter()
        .find(|it| matches!(it.awaited, Awaited::CountedBarrier { .. }));
    let mut detail = if let Some(wait) =
        counting.filter(|_| !any(|it| matches!(it, Awaited::Write { .. })))
    {
        let running = standings
            .iter()
            .filter(|it| it.id.block == wait.site.block && it.live != 0);
        let warps = job.occupancy.warps_per_block as usize;
        let exited = match warps - running.count() {
            0 => String::new(),
            exited => format!(
                "\nOf the block's {warps} warps, {exited} had exited. A barrier with a thread count still waits for those."
            ),
        };
        format!("a barrier counts more threads than can ever come to it{exited}")
    } else if !any(|it| matches!(it, Awaited::Write { .. })) {
        "a loop can never end, since nothing that decides it changes".to_owned()
    } else if any(|it| *it == Awaited::OwnWarp) {
        "threads spin on memory, while the SIMT stack holds back others of their warp\n\
         A warp runs one side of a branch at a time, as before Volta, so its threads cannot wait for \
         each other.\nTry `--set divergence=its`, or let one thread of each warp take the lock, or \
         release it inside the loop."
            .to_owned()
    } else if any(|it| matches!(it, Awaited::Lanes { .. })) {
        "threads spin on memory, while others of their warp wait for them".to_owned()
    } else if any(|it| *it == Awaited::Turn) {
        "warps spin on memory, and leave others no turn\nTry `--set scheduler=lrr`.".to_owned()
    } else if any(|it| matches!(it, Awaited::Barrier { .. })) {
        "warps spin on memory, while others wait for them at a barrier".to_owned()
    } else {
        "every warp spins on memory that none of them changes".to_owned()
    };
    if has_more_blocks && any(|it| matches!(it, Awaited::Write { .. })) {
        let holder = if job.config.cores() == 1 {
            "core holds"
        } else {
            "cores hold"
        };
        let (held, all) = (job.resident_blocks(), grid.count());
        detail += &format!(
            "\nThe {holder} {held} of the {all} blocks at once, and no other starts until one of \
             these ends."
        );
    }
    let spins = |wait: &&Wait| {
        matches!(
            wait.awaited,
            Awaited::Write { .. } | Awaited::Nothing | Awaited::CountedBarrier { .. }
        )
    };
    let mut fault = Fault::new(
        Cause::Deadlock,
        detail,
        Some(waits.iter().find(spins)?.site.clone()),
    );
    fault.waits = waits;
    Some(fault)
}

/// The number of the barrier whose word is at `address`.
fn barrier_at(job: &Job, address: u32) -> Option<u32> {
    let offset = address.checked_sub(SHARED_WINDOW + job.kernel.barrier_offset()?)?;
    Some(offset / 4).filter(|&number| number < NAMED_BARRIERS)
}
