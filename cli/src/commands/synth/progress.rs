//! Shows a run's progress: on a terminal as a live line, and elsewhere as a line a minute.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use heddle_synth::flow::{Progress, Stage};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::note;

const LOG_INTERVAL: Duration = Duration::from_secs(60);
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

pub struct Display {
    start: Instant,
    last_line: Instant,
    stage: &'static str,
    live: Option<ProgressBar>,
}

impl Display {
    pub fn new() -> Self {
        let live = io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{elapsed_precise} {spinner} {wide_msg}");
            let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
            bar.enable_steady_tick(REDRAW_INTERVAL);
            bar
        });
        Self {
            start: Instant::now(),
            last_line: Instant::now(),
            stage: "",
            live,
        }
    }

    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Started(stage) => {
                self.stage = name(stage);
                self.line(self.stage);
                if let Some(bar) = &self.live {
                    bar.set_message(self.stage);
                }
            }
            Progress::Doing(detail) => self.update(&detail),
            Progress::Routed { done, total } => {
                let percent = 100 * done / total.max(1);
                self.update(&format!("{percent}% of {total} connections"));
            }
            Progress::Note(text) => self.line(&format!("  {text}")),
            _ => {}
        }
    }

    fn update(&mut self, detail: &str) {
        let text = format!("{}: {detail}", self.stage);
        match &self.live {
            Some(bar) => bar.set_message(text),
            None if self.last_line.elapsed() >= LOG_INTERVAL => self.line(&text),
            None => {}
        }
    }

    fn line(&mut self, text: &str) {
        self.last_line = Instant::now();
        let line = format!("{} {text}", clock_time(self.start.elapsed().as_secs()));
        match &self.live {
            Some(bar) => bar.suspend(|| note(line)),
            None => note(line),
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(bar) = &self.live {
            bar.finish_and_clear();
        }
    }
}

fn name(stage: Stage) -> &'static str {
    match stage {
        Stage::FindingTools => "Finding the tools (YoWASP's take minutes to start the first time)",
        Stage::CheckingPins => "Checking the pins",
        Stage::Synthesising => "Synthesising",
        Stage::Placing => "Placing",
        Stage::Routing => "Routing",
        _ => "Packing the bitstream",
    }
}

/// `01:02:03`.
pub fn clock_time(seconds: u64) -> String {
    format!(
        "{:02}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}
