//! The scoreboard: one warp, three loads, and instructions that do and do not need them.

use std::fmt::Write;
use std::ops::Range;

use anyhow::{Result, ensure};
use heddle_isa::{Kernel, Launch};
use heddle_sim::Event;

use crate::bench::Options;
use crate::system::device;

const FIRST_LOAD: usize = 3;
const INDEPENDENT_ADD: usize = 4;
const THIRD_LOAD: usize = 6;
const DEPENDENT_ADD: usize = 7;
const SHOWN: Range<usize> = FIRST_LOAD..DEPENDENT_ADD + 1;

/// Cycles of the last time round the loop, counted from the first load's issue.
struct Run {
    /// By PC.
    issues: Vec<u64>,
    /// When the first load wrote the last of its lanes.
    write_back: u64,
}

pub(super) fn run(options: &Options) -> Result<String> {
    let kernel = super::assembled("scoreboard.s")?;
    let bits = observe(&kernel, &["scoreboard=bits"], options)?;
    let six = observe(
        &kernel,
        &["scoreboard=entries", "scoreboard_entries=6"],
        options,
    )?;
    let two = observe(
        &kernel,
        &["scoreboard=entries", "scoreboard_entries=2"],
        options,
    )?;
    for run in [&bits, &six, &two] {
        ensure!(
            run.issues[INDEPENDENT_ADD] < run.write_back,
            "an independent add waits for the load"
        );
        ensure!(
            run.issues[DEPENDENT_ADD] > run.write_back,
            "an add does not wait for its operand"
        );
    }
    for run in [&bits, &six] {
        ensure!(
            run.issues[THIRD_LOAD] < run.write_back,
            "the third load waits for the first"
        );
        ensure!(
            run.issues[DEPENDENT_ADD] <= run.write_back + 8,
            "the add is slow to wake"
        );
    }
    ensure!(
        two.issues[THIRD_LOAD] > two.write_back,
        "a warp with no free entry does not stall"
    );

    let mut table = String::from(
        "The cycle in which each instruction issues, with memory 100 cycles away:\n\n",
    );
    writeln!(
        table,
        "  {:<26}{:>6}{:>11}{:>11}",
        "", "bits", "6 entries", "2 entries"
    )?;
    let mut row = |label: &str, cycle: &dyn Fn(&Run) -> u64| {
        writeln!(
            table,
            "  {label:<26}{:>6}{:>11}{:>11}",
            cycle(&bits),
            cycle(&six),
            cycle(&two)
        )
    };
    for pc in SHOWN {
        row(&kernel.disassemble(pc as u32).unwrap_or_default(), &|run| {
            run.issues[pc]
        })?;
    }
    row("(r2 is written back)", &|run| run.write_back)?;
    Ok(table)
}

fn observe(kernel: &Kernel, settings: &[&str], options: &Options) -> Result<Run> {
    let mut device = device(
        &[&["warps=1", "memory_latency=100"], settings].concat(),
        options,
    )?;
    let data = device.upload(&Vec::from_iter(0..192u32))?;
    let (mut issues, mut write_back) = (vec![0; kernel.words().len()], 0);
    let launch = device.launch(kernel, Launch::new(1, 32), &[(&data).into()])?;
    let watch = |cycle, event: &Event| match *event {
        Event::Issue { pc, .. } => issues[pc as usize] = cycle,
        Event::RegisterWrite { register: 2, .. } => write_back = cycle,
        _ => {}
    };
    launch.observe(watch).wait()?;
    let expected = (96..128).map(|at| at - 96 + 1 + at + (at + 32) * (at + 64));
    ensure!(
        device
            .read(&data)?
            .into_iter()
            .skip(96)
            .take(32)
            .eq(expected),
        "the result is wrong"
    );

    let start = issues[FIRST_LOAD];
    let issues = issues
        .into_iter()
        .map(|cycle| cycle.saturating_sub(start))
        .collect();
    Ok(Run {
        issues,
        write_back: write_back - start,
    })
}
