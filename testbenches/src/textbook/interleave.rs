//! Volta's independent thread scheduling: the two sides of a branch take turns.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use heddle_isa::{Launch, assemble};
use heddle_sim::Event;

use crate::bench::Options;
use crate::system::device;

const FILE: &str = "interleave.s";
const LATENCY: u64 = 200;

/// A name, the core's `divergence`, what stands for the two `nop`s, and the order of the statements.
/// A launch adds no barrier to code that has one, so a `cb.add` that nobody waits for leaves the
/// sides to themselves.
const VARIANTS: [(&str, &str, [&str; 2], &str); 4] = [
    ("SIMT stack", "stack", ["nop", "nop"], "ABXYZ"),
    (
        "independent, no barrier",
        "its",
        ["cb.add 0", "nop"],
        "AXBZYZ",
    ),
    (
        "independent, __syncwarp",
        "its",
        ["cb.add 0", "warp.sync -1"],
        "AXBYZ",
    ),
    ("independent, as compiled", "its", ["nop", "nop"], "AXBYZ"),
];

pub(super) fn run(options: &Options) -> Result<String> {
    let source = crate::source(FILE).context("it is not bundled")?;
    let mut table = format!(
        "if (t < 4) {{ A; B; }} else {{ X; Y; }} Z;\n\
         A and X load from memory that is {LATENCY} cycles away, and B and Y use what they load.\n\n\
         \x20 {:<26}{:<13}cycles from A to the last Z\n",
        "", "order"
    );
    let mut spans = Vec::new();
    // The last comes first, since a waveform or a report is of the first core.
    let mut rows = Vec::new();
    for (name, divergence, [start, meet], expected) in VARIANTS.into_iter().rev() {
        let text = source.replacen("nop", "NOP", 1).replacen("nop", meet, 1);
        let issued = observe(&text.replace("NOP", start), divergence, options)?;
        let order = String::from_iter(issued.iter().map(|&(statement, _)| statement));
        ensure!(order == expected, "{name}: {order} should be {expected}");
        let span = issued[issued.len() - 1].1 - issued[0].1;
        let order = Vec::from_iter(order.chars().map(String::from)).join(" ");
        rows.insert(0, format!("  {name:<26}{order:<13}{span}"));
        spans.insert(0, span);
    }
    rows.iter().try_for_each(|row| writeln!(table, "{row}"))?;
    ensure!(
        spans[0] > 2 * LATENCY && spans[1..].iter().all(|&span| span < 2 * LATENCY),
        "only independent threads should overlap the loads:\n{table}"
    );
    Ok(table)
}

/// Each statement that the last block issues, and its cycle.
fn observe(text: &str, divergence: &str, options: &Options) -> Result<Vec<(char, u64)>> {
    let settings = [
        &format!("divergence={divergence}"),
        &format!("memory_latency={LATENCY}"),
        "branch_order=smaller-first",
        "warps=1",
    ];
    let mut device = device(&settings, options)?;
    let kernel = assemble(FILE, text)?
        .for_core(device.config())?
        .into_owned();
    let statement = |pc: u32| {
        let (_, line) = kernel.source_lines(pc).next()?;
        let (label, _) = text.lines().nth(line as usize - 1)?.split_once(": ")?;
        label.parse::<char>().ok()
    };

    let data = device.upload(&Vec::from_iter(0..128_u32))?;
    let mut issued = Vec::new();
    let watch = |cycle: u64, event: &Event| match *event {
        Event::Launch { .. } => issued.clear(),
        Event::Issue { pc, .. } => issued.extend(statement(pc).map(|it| (it, cycle))),
        _ => {}
    };
    let launch = device.launch(&kernel, Launch::new(2, 32), &[(&data).into()])?;
    launch.observe(watch).wait()?;
    let expected = Vec::from_iter((0..32).map(|t| if t < 4 { t + 65 } else { t + 98 }));
    ensure!(
        device.read(&data)?[64..96] == expected,
        "the result is wrong"
    );
    Ok(issued)
}
