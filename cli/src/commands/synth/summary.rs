//! A run's report, as text.

use heddle_synth::board::Board;
use heddle_synth::flow::{BlockArea, Report, Resources};

/// A block's parts are listed if it has this share of the design's LUTs.
const OPENED_SHARE: f64 = 0.12;
/// A block is left out if it has less than this share of every resource.
const LISTED_SHARE: f64 = 0.01;

fn amounts(resources: &Resources) -> [u32; 4] {
    [
        resources.luts,
        resources.ffs,
        resources.brams,
        resources.dsps,
    ]
}

fn row(name: &str, columns: [impl std::fmt::Display; 4]) -> String {
    let [luts, ffs, brams, dsps] = columns;
    format!("{name:32}{luts:>8}{ffs:>12}{brams:>12}{dsps:>13}\n")
}

pub fn area(report: &Report) -> String {
    if report.blocks.is_empty() {
        return String::new();
    }
    let total = amounts(&report.used);
    let share = |block: &BlockArea, kind: usize| {
        f64::from(amounts(&block.used)[kind]) / f64::from(total[kind].max(1))
    };
    let mut text = row("Block", ["LUTs", "Flip-flops", "Block RAMs", "Multipliers"]);
    let (mut opened, mut rest) = (vec![""], total);
    for block in &report.blocks {
        let (parent, name) = block.block.rsplit_once('.').unwrap_or(("", &block.block));
        let is_notable = (0..total.len()).any(|kind| share(block, kind) >= LISTED_SHARE);
        if !is_notable || !opened.contains(&parent) {
            continue;
        }
        let indent = "  ".repeat(block.block.matches('.').count());
        text += &row(&format!("{indent}{name}"), amounts(&block.used));
        if share(block, 0) >= OPENED_SHARE {
            opened.push(&block.block);
        }
        if parent.is_empty() {
            let used = amounts(&block.used);
            rest = std::array::from_fn(|kind| rest[kind].saturating_sub(used[kind]));
        }
    }
    text += &row("the rest", rest);
    text += &row("Total", total);
    text += &row(
        &format!("The {} has", report.device),
        amounts(&report.available),
    );
    text + "Logic that synthesis merged across blocks counts with the block that it feeds.\n\n"
}

pub fn timing(report: &Report) -> String {
    let (Some(fmax), Some(sdram_fmax)) = (report.fmax_mhz, report.sdram_fmax_mhz) else {
        return String::new();
    };
    let path = &report.critical_path;
    let routing: f64 = path.iter().map(|step| step.routing_ns).sum();
    let logic: f64 = path.iter().map(|step| step.logic_ns).sum();
    let mut text =
        format!("Critical path: {logic:.2} ns of logic and {routing:.2} ns of routing\n");
    let mut arrival = 0.0;
    for step in path {
        arrival += step.routing_ns + step.logic_ns;
        text += &format!("{arrival:7.2} ns  {} ({})\n", step.name, step.through);
    }
    let (clock, sdram_clock, seed) = (report.clock_mhz, report.sdram_clock_mhz, report.seed);
    text + &format!(
        "\nWith seed {seed} it reaches {fmax:.2} MHz. Its clock is {clock:.2} MHz.\n\
         The SDRAM's side reaches {sdram_fmax:.2} MHz. Its clock is {sdram_clock:.2} MHz.\n"
    )
}

pub fn too_slow(report: &Report, board: &Board) -> String {
    let (whose, option, fmax, clock) = match report.fmax_mhz < Some(report.clock_mhz) {
        true => ("its", "--clock", report.fmax_mhz, report.clock_mhz),
        false => (
            "the SDRAM's",
            "--sdram-clock",
            report.sdram_fmax_mhz,
            report.sdram_clock_mhz,
        ),
    };
    let fmax = fmax.unwrap_or_default();
    // Another clock is another design and another placement, so this leaves a margin.
    let slower = board.fastest_clock(0.97 * fmax);
    let slower = slower.map_or(String::new(), |clock| format!("{option} {clock}, "));
    format!(
        "the design misses {whose} clock: it reaches {fmax:.2} MHz, and needs {clock:.2}.\n\
         Try {slower}another --seed, or a smaller core."
    )
}

pub fn too_big(report: &Report) -> String {
    let kinds = [
        ("LUTs", "lanes, warps or collectors"),
        ("flip-flops", "lanes or warps"),
        (
            "block RAMs",
            "shared_bytes, registers, dcache_bytes, icache_bytes or lanes",
        ),
        ("multipliers", "lanes"),
    ];
    let bound = if report.counted_by == "nextpnr" {
        ""
    } else {
        "at least "
    };
    let mut text = format!("the design does not fit the {}.", report.device);
    let counts = amounts(&report.used)
        .into_iter()
        .zip(amounts(&report.available));
    for ((kind, keys), (used, available)) in kinds.into_iter().zip(counts) {
        if used > available {
            text += &format!(
                "\nIt needs {bound}{used} {kind}, and there are {available}: lower {keys} with --set."
            );
        }
    }
    text
}
