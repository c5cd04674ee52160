//! Occupancy: the resource that runs out first decides how many blocks a core holds.

use std::fmt::Write;

use anyhow::{Result, ensure};
use heddle_isa::Limit;
use heddle_sim::Event;

use crate::bench::Options;
use crate::system::device;

const BLOCKS: usize = 5;
const THREADS: usize = 128;
const WARPS: usize = 12;

/// The cycles in which a block's first warp took a slot and its last gave one up, and its core.
type Stay = (u64, u64, usize);

pub(super) fn run(options: &Options) -> Result<String> {
    let tight = observe(1, 1536, Limit::SharedBytes, options)?;
    let roomy = observe(1, 3072, Limit::Warps, options)?;
    let pair = observe(2, 1536, Limit::SharedBytes, options)?;
    let mut table = format!(
        "Blocks of {THREADS} threads and 520 bytes of shared memory, on a core with {WARPS} warps.\n\
         The cycles that each block spends there, by the core's shared memory:\n\n\
         \x20 block      1,536 bytes      3,072 bytes     two cores of 1,536 bytes\n"
    );
    let cell = |(start, end, _): Stay| format!("{start:>9} to {end:>4}");
    for block in 0..BLOCKS {
        writeln!(
            table,
            "  {block:>5}{}{}{} on core {}",
            cell(tight[block]),
            cell(roomy[block]),
            cell(pair[block]),
            pair[block].2
        )?;
    }
    let [few, many, both] = [tight, roomy, pair].map(most_at_once);
    writeln!(table, "  at once{few:>15}{many:>17}{both:>17}")?;

    ensure!(few == 2, "shared memory should allow two blocks:\n{table}");
    ensure!(many == 3, "the warps should allow three blocks:\n{table}");
    ensure!(
        tight.is_sorted() && tight[2].0 > tight[0].1.min(tight[1].1),
        "blocks should start in order, and block 2 when another has finished:\n{table}"
    );
    let first_to_end = pair[..4]
        .iter()
        .min_by_key(|stay| stay.1)
        .unwrap_or(&pair[0]);
    ensure!(
        both == 4
            && pair.map(|stay| stay.2) == [0, 1, 0, 1, first_to_end.2]
            && pair[4].0 > first_to_end.1,
        "blocks should go to cores 0, 1, 0 and 1, and block 4 where the first finishes:\n{table}"
    );
    Ok(table)
}

fn most_at_once(stays: [Stay; BLOCKS]) -> usize {
    let present = |cycle| {
        stays
            .iter()
            .filter(|it| (it.0..=it.1).contains(&cycle))
            .count()
    };
    stays.iter().map(|stay| present(stay.0)).max().unwrap_or(0)
}

fn observe(
    cores: u32,
    shared_bytes: u32,
    limit: Limit,
    options: &Options,
) -> Result<[Stay; BLOCKS]> {
    let settings = [
        format!("cores={cores}"),
        format!("warps={WARPS}"),
        format!("shared_bytes={shared_bytes}"),
    ];
    let mut device = device(&settings.each_ref().map(String::as_str), options)?;
    let (example, kernel) = super::example("blur_shared")?;
    ensure!(kernel.shared_bytes() == 520, "the tile is not 130 floats");
    let prepared = example.prepare(&mut device, (BLOCKS * THREADS) as u32)?;

    let (mut stays, mut block_in) = ([(u64::MAX, 0, 0); BLOCKS], [0; 2 * WARPS]);
    let watch = |cycle: u64, event: &Event| match *event {
        Event::Launch { slot, block, .. } => {
            block_in[slot] = block.x as usize;
            stays[block_in[slot]].0 = cycle.min(stays[block_in[slot]].0);
            stays[block_in[slot]].2 = slot / WARPS;
        }
        Event::Retire { slot, .. } => stays[block_in[slot]].1 = cycle,
        _ => {}
    };
    let launch = device.launch(&kernel, prepared.launch, &prepared.arguments)?;
    let stats = launch.observe(watch).wait()?;
    prepared.verify(&device)?;
    ensure!(
        stats.occupancy.limit == limit,
        "the limit should be {limit}"
    );
    Ok(stays)
}
