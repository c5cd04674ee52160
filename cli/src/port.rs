//! The options that reach a board, and the progress bars of its link.

use std::time::Duration;

use anyhow::Result;
use heddle_sim::board::{Board, Connection, Progress, Stage, Timing};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::failure::bad_input;

#[derive(clap::Args)]
#[command(next_help_heading = "Board")]
pub struct PortArgs {
    /// The board's serial port, such as /dev/ttyUSB0 or COM3, or litex:HOST:PORT for a litex_server
    #[arg(long, value_name = "DEV")]
    port: Option<String>,
    /// The rate that the bitstream was built for [default: 3000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// How long the board may take over one reply [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Sets the SDRAM's clock phase and read delay, as `heddle board test` names them
    #[arg(long, value_name = "PHASE,DELAY", value_parser = timing)]
    pub sdram_timing: Option<Timing>,
}

impl PortArgs {
    /// One of these options that was given, if any was.
    pub fn given(&self) -> Option<&'static str> {
        first_given([
            ("--port", self.port.is_some()),
            ("--baud", self.baud.is_some()),
            ("--timeout", self.timeout.is_some()),
            ("--sdram-timing", self.sdram_timing.is_some()),
        ])
    }

    /// A port is never guessed, since what is on it would get bytes that it does not expect.
    pub fn name(&self) -> Result<&str> {
        self.port.as_deref().ok_or_else(|| {
            let ports = match Connection::usb_ports() {
                ports if ports.is_empty() => "there is no USB serial port".to_owned(),
                ports => format!("the USB serial ports are {}", ports.join(", ")),
            };
            bad_input!("name the board's serial port with --port; {ports}")
        })
    }

    pub fn open(&self) -> Result<Board> {
        let mut connection = Connection::new(self.name()?);
        connection = self.baud.into_iter().fold(connection, Connection::baud);
        connection = (self.timeout.into_iter()).fold(connection, Connection::timeout);
        let mut board = connection.open()?;
        if let Some(timing) = self.sdram_timing {
            board.set_timing(timing)?;
        }
        let mut bar = None;
        board.on_progress(move |progress| show(&mut bar, progress));
        Ok(board)
    }
}

pub fn first_given<const N: usize>(options: [(&'static str, bool); N]) -> Option<&'static str> {
    (options.into_iter()).find_map(|(name, is_given)| is_given.then_some(name))
}

/// Draws on standard error if that is a terminal, and leaves nothing behind.
fn show(bar: &mut Option<ProgressBar>, progress: Progress) {
    if progress.done == progress.total {
        *bar = None;
        return;
    }
    let bar = bar.get_or_insert_with(|| {
        let bytes = "{bar:30} {bytes} of {total_bytes}, {eta} left";
        let (label, template) = match progress.stage {
            Stage::Upload => ("uploading", bytes),
            Stage::Download => ("downloading", bytes),
            Stage::Compare => ("comparing", bytes),
            Stage::Run => ("running", "{human_pos} cycles, of at most {human_len}"),
            Stage::Model => ("modelling", "{bar:30} {eta} left"),
            Stage::Sweep => ("sweeping", "{bar:30} {pos} of {len} timings"),
            _ => ("working", "{bar:30}"),
        };
        let style = ProgressStyle::with_template(&format!("  {label:<14}{template}"));
        ProgressBar::new(progress.total)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear)
    });
    bar.set_position(progress.done);
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or("it takes a number of seconds")
}

pub fn timing(text: &str) -> Result<Timing, &'static str> {
    let parse = |(phase, delay): (&str, &str)| {
        Some(Timing::new(
            phase.trim().parse().ok()?,
            delay.trim().parse().ok()?,
        ))
    };
    (text.split_once(',').and_then(parse)).ok_or("it takes a phase and a read delay, such as 12,1")
}
