//! Progress bars.

use std::time::{Duration, Instant};

use heddle_sim::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

/// A launch that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const PERIOD: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "  running       {bar:20} {percent}% of warps, {wide_msg}";

/// A bar that counts `total` of what `label` names, and is erased when it is dropped.
pub fn counting(label: &str, total: u64) -> ProgressBar {
    let template = format!("  {label:<13} {{bar:20}} {{pos}} of {{len}}, {{elapsed}} {{wide_msg}}");
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    let bar = ProgressBar::new(total).with_style(style);
    bar.enable_steady_tick(PERIOD);
    bar.with_finish(ProgressFinish::AndClear)
}

/// The bar of a simulated launch. It draws on standard error if that is a terminal, and leaves nothing behind.
pub struct LaunchBar {
    started: Instant,
    /// When to draw next, from the start.
    due: Duration,
    bar: Option<ProgressBar>,
}

impl LaunchBar {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            due: DELAY,
            bar: None,
        }
    }

    pub fn show(&mut self, progress: Progress) {
        let elapsed = self.started.elapsed();
        if elapsed < self.due {
            return;
        }
        self.due = elapsed + PERIOD;
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            ProgressBar::new(progress.warps)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear)
        });
        let (count, unit) = match progress.cycles {
            Some(cycles) => (cycles, "cycles"),
            None => (progress.warp_instructions, "instructions"),
        };
        let left =
            (progress.warps - progress.finished_warps) as f64 / progress.finished_warps as f64;
        let left = match left.is_finite() {
            true => format!(", about {:.0} s left", left * elapsed.as_secs_f64()),
            false => String::new(),
        };
        bar.set_message(format!(
            "{} {unit}, {} s{left}",
            HumanCount(count),
            elapsed.as_secs()
        ));
        bar.set_position(progress.finished_warps);
    }
}
