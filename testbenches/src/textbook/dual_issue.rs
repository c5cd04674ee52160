//! Fermi: two schedulers, for the even and the odd warps, each feed a group of 16 lanes.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, ensure};
use heddle_isa::{Launch, assemble};
use heddle_sim::{Device, Event};

use crate::bench::Options;
use crate::system::device;

const WARPS: u32 = 16;
/// Of the instruction that is timed, in each turn of a warp's loop.
const COPIES: u32 = 16;
const TURNS: u32 = 4;

/// An instruction, but for its destination, and the cycles for which it holds its unit.
const INSTRUCTIONS: [(&str, &str, u64); 2] = [("fadd", "r0, 1.0", 2), ("rcp", "r0", 8)];

struct Seen {
    /// By scheduler: the least and usual time from one instruction's first result to the next one's.
    intervals: Vec<u64>,
    /// The cycles in which two warps issued.
    double_issues: usize,
    cycles: u64,
}

pub(super) fn run(options: &Options) -> Result<String> {
    let mut table = format!(
        "{WARPS} warps repeat one instruction. A scheduler has 16 lanes, and 4 for special functions.\n\n\
         \x20 schedulers  instruction  cycles each, by scheduler  cycles with two issues  cycles\n"
    );
    let mut totals = Vec::new();
    for schedulers in [2, 1] {
        let settings = ["lanes=16", &format!("schedulers={schedulers}")];
        let mut device = device(&settings, options)?;
        for (mnemonic, operands, expected) in INSTRUCTIONS {
            let Seen {
                intervals,
                double_issues,
                cycles,
            } = observe(&mut device, mnemonic, operands)?;
            let each = Vec::from_iter(intervals.iter().map(u64::to_string)).join(" and ");
            writeln!(
                table,
                "  {schedulers:>10}  {mnemonic:<11}  {each:>25}  {double_issues:>22}  {cycles:>6}"
            )?;
            ensure!(
                intervals == vec![expected; schedulers],
                "`{mnemonic}` should take {expected} cycles:\n{table}"
            );
            ensure!(
                (double_issues > 0) == (schedulers == 2),
                "it takes two schedulers to issue two warps at once:\n{table}"
            );
            totals.push(cycles);
        }
    }
    ensure!(
        totals[0] < totals[2] && totals[1] < totals[3],
        "two schedulers should be faster than one:\n{table}"
    );
    Ok(table)
}

fn observe(device: &mut Device, mnemonic: &str, operands: &str) -> Result<Seen> {
    let line = |copy| format!("{mnemonic} r{}, {operands}\n", 4 + copy % 4);
    let body = String::from_iter((0..COPIES).map(line));
    // The threads have different operands, which keeps the instruction off the scalar path.
    let text = format!(
        "s2r r0, %laneid\ni2f.u32 r0, r0\nmov r1, {TURNS}\nagain:\n{body}sub r1, r1, 1\nsetp.ne.u32 p0, r1, 0\n@p0 bra again\nexit"
    );
    let kernel = assemble("dual_issue.s", &text)?;

    let schedulers = device.config().schedulers() as usize;
    let mut issuers = BTreeMap::<u64, Vec<usize>>::new();
    let mut results = vec![Vec::new(); schedulers];
    let watch = |cycle: u64, event: &Event| match *event {
        Event::Issue { slot, .. } => issuers.entry(cycle).or_default().push(slot),
        Event::RegisterWrite {
            slot,
            register: 4..,
            mask,
            ..
        } if mask & 1 == 1 => results[slot % schedulers].push(cycle),
        _ => {}
    };
    let launch = device.launch(&kernel, Launch::new(1, 32 * WARPS), &[])?;
    let stats = launch.observe(watch).wait()?;

    issuers.retain(|_, slots| slots.len() > 1);
    ensure!(
        (issuers.values()).all(|slots| matches!(slots[..], [a, b] if a % 2 != b % 2)),
        "warps that issue together should be an even one and an odd one"
    );
    let mut intervals = Vec::new();
    for cycles in results {
        let mut gaps = Vec::from_iter(cycles.windows(2).map(|pair| pair[1] - pair[0]));
        gaps.sort_unstable();
        let median = gaps[gaps.len() / 2];
        ensure!(gaps[0] == median, "a unit is faster than its usual rate");
        intervals.push(median);
    }
    Ok(Seen {
        intervals,
        double_issues: issuers.len(),
        cycles: stats.cycles.unwrap_or(0),
    })
}
