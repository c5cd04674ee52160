//! Row-buffer locality: streams that meet in one bank of the DRAM, with each of its schedulers.

use std::fmt::Write;

use anyhow::{Result, ensure};

use crate::bench::Options;
use crate::system::device;

/// Each array then covers all the banks a whole number of times, so the three stay in step.
const ELEMENTS: u32 = 4096;

const DRAMS: [(&str, &[&str]); 3] = [
    ("ideal", &[]),
    ("fifo", &["dram=banked", "dram_scheduler=fifo"]),
    ("fr-fcfs", &["dram=banked", "dram_scheduler=fr-fcfs"]),
];

pub(super) fn run(options: &Options) -> Result<String> {
    let (example, kernel) = super::example("vecadd_float")?;
    let mut table = format!("Adding two vectors of {ELEMENTS} floats:\n\n");
    table += "  DRAM     cycles  row hits  row misses\n";
    let mut times = Vec::new();
    for (name, settings) in DRAMS {
        let stats = example.run(&mut device(settings, options)?, &kernel, ELEMENTS)?;
        let count = |counter| {
            stats
                .counter(counter)
                .map_or("-".to_owned(), |it| it.to_string())
        };
        let (hits, misses) = (count("dram_row_hits"), count("dram_row_misses"));
        let cycles = stats.cycles.unwrap_or(0);
        writeln!(table, "  {name:<7}  {cycles:>6}  {hits:>8}  {misses:>10}")?;
        times.push(cycles);
    }
    ensure!(
        times[0] < times[2] && times[2] * 11 < times[1] * 10,
        "FR-FCFS should lie between the ideal DRAM and FIFO:\n{table}"
    );
    Ok(table)
}
