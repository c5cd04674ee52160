use std::path::PathBuf;

use anyhow::Result;
use heddle_sim::board::{Noise, SimulatedBoard, StuckLine, Timing};
use heddle_synth::Fault;

use crate::configuration::ConfigArgs;
use crate::console::{note, print};
use crate::port;

#[derive(clap::Args)]
pub struct Args {
    /// The system's clock [default: 12000000]
    #[arg(long, value_name = "HZ")]
    clock_hz: Option<u32>,
    /// The SDRAM's clock, which sets its timings in cycles [default: the system's]
    #[arg(long, value_name = "HZ")]
    sdram_clock_hz: Option<u32>,
    /// The UART's rate in simulated time [default: 3000000]
    #[arg(long, value_name = "N")]
    baud: Option<u32>,
    /// The steps of the SDRAM clock's phase in a period [default: 16]
    #[arg(long, value_name = "N")]
    phase_steps: Option<u32>,
    /// Runs Verilog in Verilator in place of the system; give it once for each file
    #[arg(long, value_name = "FILE.v")]
    netlist: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    faults: FaultArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Faults")]
struct FaultArgs {
    /// The chance that a byte on the link is changed, in either direction
    #[arg(long, value_name = "CHANCE", default_value = "0", value_parser = chance)]
    corrupt: f64,
    /// The chance that it is lost
    #[arg(long, value_name = "CHANCE", default_value = "0", value_parser = chance)]
    drop: f64,
    /// The chance that a random byte comes before it
    #[arg(long, value_name = "CHANCE", default_value = "0", value_parser = chance)]
    insert: f64,
    /// Seeds those chances
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The middle of the window in which the SDRAM works
    #[arg(long, value_name = "PHASE,DELAY", default_value = "0,1", value_parser = port::timing)]
    best_timing: Timing,
    /// Holds a pin of the SDRAM at one level: dq0 to dq15, dqm0, dqm1, a0 to a12, ba0 or ba1
    #[arg(long, value_name = "PIN=0|1")]
    stuck: Vec<StuckLine>,
    /// Inverts or holds a bit of a port or register. The core's signals start with gpu.core
    #[arg(long, value_name = "SIGNAL:BIT[=0|1]", value_parser = Fault::parse)]
    plant_fault: Vec<(String, Fault)>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut options = SimulatedBoard::quick_options();
    options.clock_hz = args.clock_hz.unwrap_or(options.clock_hz);
    options.sdram_clock_hz = args.sdram_clock_hz;
    options.baud = args.baud.unwrap_or(options.baud);
    options.phase_steps = args.phase_steps.unwrap_or(options.phase_steps);
    let faults = &args.faults;
    let mut board = SimulatedBoard::new(&args.config.load()?)
        .options(options)
        .netlist(args.netlist.clone())
        .best_timing(faults.best_timing)
        .seed(faults.seed);
    board = (faults.stuck.iter().copied()).fold(board, SimulatedBoard::stuck);
    for (signal, fault) in &faults.plant_fault {
        board = board.plant_fault(signal, *fault);
    }
    if !args.netlist.is_empty() {
        note("Verilator builds each new netlist once, which can take many minutes.");
    }

    let server = board.start()?;
    let noise = Noise::new(faults.corrupt, faults.drop, faults.insert);
    server.set_noise(noise, noise);
    let port = server.port();
    print(format_args!("{port}\n"))?;
    note(format_args!(
        "Serving until interrupted. In another terminal, try:\n  \
         heddle example vecadd --backend board --port {port}"
    ));
    Ok(server.wait()?)
}

fn chance(text: &str) -> Result<f64, &'static str> {
    let chance = text.parse().ok().filter(|it| (0.0..=1.0).contains(it));
    chance.ok_or("it takes a number from 0 to 1")
}
