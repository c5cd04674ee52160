//! Latency hiding: a kernel that does little but wait for loads, with more and more warps.

use std::fmt::Write;

use anyhow::{Result, ensure};
use heddle_isa::Launch;

use crate::bench::Options;
use crate::system::device;

const ROUNDS: u32 = 16;
const LOADS_PER_ROUND: u32 = 4;

/// A warp's load moves 128 bytes, and memory 8 bytes a cycle.
const BANDWIDTH_LIMIT: f64 = 16.0;

pub(super) fn run(options: &Options) -> Result<String> {
    let kernel = super::assembled("latency_hiding.s")?;
    // Greedy-then-oldest would leave the youngest warps to finish alone, with nothing to hide behind.
    let settings = [
        "scheduler=lrr",
        "memory_latency=60",
        "memory_bytes_per_cycle=8",
    ];
    let mut device = device(&settings, options)?;
    let mut table =
        String::from("Memory is 60 cycles away, and can serve a warp's load every 16 cycles.\n\n");
    table += "  warps  cycles  per instruction  per load\n";
    let mut per_load = Vec::new();
    for warps in [1, 2, 4, 8, 16] {
        // Each link leads to the next row, so no load hits in the cache.
        let (threads, rows) = (warps * 32, ROUNDS * LOADS_PER_ROUND);
        let chain = Vec::from_iter((threads..threads * (rows + 1)).map(|link| link * 4));
        let links = device.upload(&chain)?;
        let arguments = [(&links).into(), ROUNDS.into()];
        let stats = device
            .launch(&kernel, Launch::new(1, threads), &arguments)?
            .wait()?;
        let ends = &chain[chain.len() - threads as usize..];
        ensure!(
            device.read(&links)?.starts_with(ends),
            "the result is wrong"
        );

        let cycles = stats.cycles.unwrap_or(0) as f64;
        let each_instruction = cycles / stats.warp_instructions as f64;
        let each_load = cycles / f64::from(warps * rows);
        writeln!(
            table,
            "  {warps:>5}  {cycles:>6}  {each_instruction:>15.1}  {each_load:>8.1}"
        )?;
        per_load.push(each_load);
    }
    ensure!(
        per_load.is_sorted_by(|more, fewer| more > fewer),
        "more warps do not help:\n{table}"
    );
    ensure!(
        per_load[2] < per_load[0] / 3.5,
        "four warps do not overlap their loads:\n{table}"
    );
    ensure!(
        (BANDWIDTH_LIMIT..BANDWIDTH_LIMIT * 1.1).contains(&per_load[4]),
        "bandwidth is not the limit with 16 warps:\n{table}"
    );
    Ok(table)
}
