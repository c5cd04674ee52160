//! The `heddle` command: arguments, files and printing. The work is done by the libraries.

mod commands;
mod configuration;
mod console;
mod failure;
mod files;
mod interrupt;
mod port;
mod progress;
mod simulation;
mod source;
mod spec;
mod summary;
mod target;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{board, compile, doctor, example, fuzz, run, synth, testbench, verilog};
use configuration::ConfigArgs;

/// An open SIMT GPU core that runs CUDA kernels, checked against a golden model.
#[derive(Parser)]
#[command(
    name = "heddle",
    version,
    after_help = "Start with `heddle example vecadd`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Lists the bundled examples, or runs one and verifies its result
    Example(example::Args),
    /// Runs a kernel from a .cu, .ptx or .s file
    Run(run::Args),
    /// Describes, tests or simulates an FPGA board
    #[command(subcommand)]
    Board(board::Command),
    /// Prints a kernel's assembly, registers and occupancy
    Compile(compile::Args),
    /// Runs the hardware's testbenches
    Testbench(testbench::Args),
    /// Cross-checks the RTL and the model on random programs and random cores
    Fuzz(fuzz::Args),
    /// Writes the core as Verilog, by itself or ready for a board
    Verilog(verilog::Args),
    /// Makes a bitstream for an FPGA board
    Synth(synth::Args),
    /// Prints the configuration in effect as commented TOML
    Config(ConfigArgs),
    /// Says which optional tools were found, what they enable, and how to get the others
    Doctor,
}

fn main() -> ExitCode {
    let (json, outcome) = match Cli::parse().command {
        Command::Example(args) => (args.simulation.json, example::run(&args)),
        Command::Run(args) => (args.simulation.json, run::run(&args)),
        Command::Board(command) => (false, board::run(&command)),
        Command::Compile(args) => (false, compile::run(&args)),
        Command::Testbench(args) => (false, testbench::run(&args)),
        Command::Fuzz(args) => (args.json, fuzz::run(&args)),
        Command::Verilog(args) => (false, verilog::run(&args)),
        Command::Synth(args) => (false, synth::run(&args)),
        Command::Doctor => (false, doctor::run()),
        Command::Config(args) => (false, args.load().and_then(console::print)),
    };
    let status = match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => failure::report(&error, json),
    };
    interrupt::conclude();
    status
}
