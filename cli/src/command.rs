//! The command line, and which command it chooses.

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use crate::commands::{
    board, compare, compile, doctor, example, fuzz, run, sweep, synth, testbench, verilog,
};
use crate::configuration::ConfigArgs;
use crate::given::Given;
use crate::{commands, console, failure, interrupt, process};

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
    /// Runs a whole CUDA program with Heddle as its GPU, and prints each kernel's cycles
    #[cfg(unix)]
    Exec(commands::exec::Args),
    /// Compiles and links a CUDA program, as nvcc does
    #[cfg(unix)]
    Cc(commands::cc::Args),
    /// What such a program starts when it runs by itself
    #[cfg(unix)]
    #[command(hide = true)]
    Serve,
    /// Runs one launch on several configurations, and compares their cycles
    Sweep(sweep::Args),
    /// Puts the reports of two runs side by side
    Compare(compare::Args),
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
    /// Prints a script that lets a shell complete these commands
    Completions { shell: Shell },
}

fn completions(shell: Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "heddle", &mut script);
    console::print(String::from_utf8_lossy(&script))
}

/// Does what the command line says, and gives the exit status.
pub fn run() -> u8 {
    let matches = Cli::command().get_matches_from(&process::current().arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let given = || Given::of(&Cli::command(), &matches);
    let (json, outcome) = match cli.command {
        Command::Example(args) => (args.simulation.json, example::run(&args, &given())),
        Command::Run(args) => (args.simulation.json, run::run(&args)),
        #[cfg(unix)]
        Command::Exec(args) => (false, commands::exec::run(&args, &given())),
        #[cfg(unix)]
        Command::Cc(args) => (false, commands::cc::run(&args)),
        #[cfg(unix)]
        Command::Serve => (false, commands::exec::serve()),
        Command::Sweep(args) => (args.json, sweep::run(args, &given())),
        Command::Compare(args) => (false, compare::run(&args)),
        Command::Completions { shell } => (false, completions(shell)),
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
        Ok(()) => 0,
        Err(error) => failure::report(&error, json),
    };
    interrupt::conclude();
    status
}
