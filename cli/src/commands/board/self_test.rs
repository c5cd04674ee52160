use std::fmt::Display;

use anyhow::{Result, bail};
use heddle_sim::board::{Board, MemoryTest, Timing};
use indicatif::HumanBytes;

use crate::console::{plural, print};
use crate::port::PortArgs;

/// The most that the test of the link moves each way.
const LINK_BYTES: u32 = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Limits the patterns to the first N bytes of memory, and the link's test to N bytes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    bytes: Option<u32>,
    #[command(flatten)]
    port: PortArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    print(format_args!("{}\n\n", super::headline(board.description())))?;
    if !board.is_native() {
        // Every word of a pattern crosses the bridge.
        return test_memory(
            &mut board,
            MemoryTest::Patterns,
            args.bytes.unwrap_or(LINK_BYTES),
            "",
        );
    }
    let bytes = args.bytes.unwrap_or(u32::MAX);
    let link_is_clean = test_link(&mut board, bytes.min(LINK_BYTES))?;

    if args.port.sdram_timing.is_none() {
        choose_timing(&mut board)?;
    }
    let timing = board.timing()?;
    for &test in MemoryTest::ALL {
        test_memory(&mut board, test, bytes, &format!(", at {timing}"))?;
    }

    let steps = board.description().phase_steps;
    let (phase, read_delay) = (timing.phase, timing.read_delay);
    print(format_args!("\nThe SDRAM works at {timing}.\n"))?;
    if timing != Timing::new(0, board.description().read_delay) {
        print(format_args!(
            "That is not the bitstream's own timing, and it lasts until the FPGA is programmed \
             again. Then:\n  give --sdram-timing {phase},{read_delay} to the first command,\n  \
             or build it in: under [sdram] in the board's file, add {phase} to `phase` (modulo {steps}) and set \
             `read_delay = {read_delay}`.\n"
        ))?;
    }
    if !link_is_clean {
        bail!(
            "the link damages frames; try another cable or USB port, or a lower baud rate, such as 1000000"
        );
    }
    Ok(())
}

fn test_memory(board: &mut Board, test: MemoryTest, bytes: u32, circumstance: &str) -> Result<()> {
    let problems = board.test_memory(test, bytes)?;
    if !problems.is_empty() {
        row(false, test, problems.join(&format!("\n{:19}", "")))?;
        bail!("the SDRAM has failed the test of its {test}{circumstance}");
    }
    let covered = HumanBytes(bytes.min(board.description().sdram_bytes).into());
    match test {
        MemoryTest::Patterns => row(true, test, format_args!("over {covered}")),
        _ => row(true, test, ""),
    }
}

fn test_link(board: &mut Board, bytes: u32) -> Result<bool> {
    let link = board.test_link(bytes)?;
    let [up, down] = [link.upload_rate, link.download_rate].map(HumanBytes);
    let mut text = format!(
        "{up}/s up, {down}/s down, {:.1?} there and back",
        link.round_trip
    );
    let is_clean = link.retries == 0 && link.damaged_requests == 0;
    if !is_clean {
        let (retries, damaged) = (plural(link.retries, "request"), link.damaged_requests);
        text += &format!("; {retries} sent again, {damaged} damaged on the way to the board");
    }
    row(is_clean, "link", text)?;
    Ok(is_clean)
}

fn choose_timing(board: &mut Board) -> Result<()> {
    let sweep = board.sweep()?;
    let best = sweep.best();
    let steps = board.description().phase_steps;
    match best {
        Some(best) => {
            let width = sweep.width().min(steps);
            let window = format!("the middle of a window of {width} in {steps} phases");
            row(true, "timing", format_args!("{best}: {window}"))?;
            board.set_timing(best)?;
        }
        None => row(false, "timing", "none works")?,
    }
    let chart = sweep.to_string();
    let chart: String = chart
        .lines()
        .map(|line| format!("      {line}\n"))
        .collect();
    print(format_args!(
        "{chart}      (# works, + has a few wrong data lines, . fails)\n"
    ))
}

fn row(has_passed: bool, label: impl Display, text: impl Display) -> Result<()> {
    let line = format!("  {} {label:<15}{text}", if has_passed { '✓' } else { '✗' });
    print(format_args!("{}\n", line.trim_end()))
}
