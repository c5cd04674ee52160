mod self_test;
#[cfg(unix)]
mod simulate;

use anyhow::Result;
use heddle_sim::board::Description;

use crate::console::print;
use crate::port::PortArgs;
use crate::summary::name_and_clock;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Says what is on a board, as a file that --config takes
    Info(PortArgs),
    /// Tests the link and the SDRAM, and finds the SDRAM's best timing
    Test(self_test::Args),
    /// Serves a simulated board on a pseudo-terminal, until it is interrupted
    #[cfg(unix)]
    Simulate(simulate::Args),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Info(port) => info(port),
        Command::Test(args) => self_test::run(args),
        #[cfg(unix)]
        Command::Simulate(args) => simulate::run(args),
    }
}

fn info(port: &PortArgs) -> Result<()> {
    let mut board = port.open()?;
    print(format_args!("# {}\n", headline(board.description())))?;
    if board.is_native() {
        let (timing, steps) = (board.timing()?, board.description().phase_steps);
        print(format_args!(
            "# SDRAM timing: {timing}, with {steps} phases to a period\n"
        ))?;
    }
    let Description {
        protocol,
        fingerprint,
        ..
    } = board.description();
    print(format_args!(
        "# Protocol {protocol}, fingerprint {fingerprint:08x}\n"
    ))?;
    let config = board.config()?.to_string();
    let is_setting = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let settings: Vec<&str> = config.lines().filter(is_setting).collect();
    print(format_args!("\n{}\n", settings.join("\n")))
}

fn headline(description: &Description) -> String {
    let size = description.sdram_bytes >> 20;
    format!("{}, with {size} MiB of SDRAM", name_and_clock(description))
}
