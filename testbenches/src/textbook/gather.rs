//! Two lessons from one kernel that only loads: coalescing, and thrashing of the cache.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use heddle_isa::Launch;
use heddle_sim::{Device, Stats};

use crate::bench::Options;
use crate::system::device;

const THREADS: u32 = 512;

/// Runs `gather.s`, whose parameters these are, and checks its sums.
fn gather(device: &mut Device, [stride, step, span, rounds]: [u32; 4]) -> Result<Stats> {
    let kernel = super::assembled("gather.s")?;
    // Each word holds its own place.
    let words = device.upload(&Vec::from_iter(0..(THREADS * stride + span) / 4))?;
    let sums = device.alloc::<u32>(THREADS as usize)?;
    let mut arguments = vec![(&words).into(), (&sums).into()];
    arguments.extend([stride, step, span, rounds].map(heddle_sim::Argument::from));
    let stats = device
        .launch(&kernel, Launch::new(1, THREADS), &arguments)?
        .wait()?;
    let sum = |thread| {
        (0..rounds)
            .map(|round| (thread * stride + round * step % span) / 4)
            .sum::<u32>()
    };
    ensure!(
        device.read(&sums)?.into_iter().eq((0..THREADS).map(sum)),
        "the result is wrong"
    );
    Ok(stats)
}

fn count(stats: &Stats, counter: &str) -> Result<u64> {
    stats.counter(counter).context("a counter is missing")
}

pub(super) fn coalescing(options: &Options) -> Result<String> {
    const ROUNDS: u32 = 8;
    let mut device = device(&[], options)?;
    let mut table = format!("{THREADS} threads load {ROUNDS} words each:\n\n");
    table += "  stride  lines a load  cycles\n";
    let mut times = Vec::new();
    for stride in [1, 2, 4, 8, 16] {
        let step = THREADS * 4 * stride;
        let stats = gather(&mut device, [4 * stride, step, step * ROUNDS, ROUNDS])?;
        let lines = count(&stats, "dcache_misses")? / u64::from(THREADS / 32 * ROUNDS);
        let cycles = count(&stats, "cycles")?;
        writeln!(table, "  {stride:>6}  {lines:>12}  {cycles:>6}")?;
        ensure!(
            lines == u64::from(4 * stride).min(32),
            "a line holds eight words:\n{table}"
        );
        times.push(cycles);
    }
    ensure!(
        times[3] > 3 * times[0],
        "scattered loads should be slow:\n{table}"
    );
    Ok(table)
}

pub(super) fn thrashing(options: &Options) -> Result<String> {
    let mut table =
        "Each warp reads its own 2 KiB again and again, and the L1 holds 16 KiB:\n\n".to_owned();
    table += "  scheduler    hits  misses  cycles\n";
    let mut times = Vec::new();
    for scheduler in ["lrr", "gto"] {
        let mut device = device(
            &["dcache_mshrs=32", &format!("scheduler={scheduler}")],
            options,
        )?;
        let stats = gather(&mut device, [64, 32, 64, 32])?;
        let (hits, misses) = (
            count(&stats, "dcache_hits")?,
            count(&stats, "dcache_misses")?,
        );
        let cycles = count(&stats, "cycles")?;
        writeln!(
            table,
            "  {scheduler:<9}  {hits:>6}  {misses:>6}  {cycles:>6}"
        )?;
        times.push(cycles);
    }
    ensure!(
        4 * times[0] > 5 * times[1],
        "the greedy scheduler should be faster:\n{table}"
    );
    Ok(table)
}
