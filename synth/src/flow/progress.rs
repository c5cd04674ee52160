//! Reads the tools' logs as they come, for the stage and for how far it has got.

use std::ops::ControlFlow;

use super::Resources;

/// A part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    FindingTools,
    CheckingPins,
    Synthesising,
    Placing,
    Routing,
    Packing,
}

/// News from a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    Started(Stage),
    /// What the stage is doing now.
    Doing(String),
    /// How many of the design's connections have a route. The count can fall.
    Routed {
        done: u64,
        total: u64,
    },
    /// Something worth keeping on the screen.
    Note(String),
}

/// The pass that a line such as `156.46. Executing ABC9 pass.` starts.
pub(super) fn yosys_pass(line: &str) -> Option<&str> {
    let (number, rest) = line.split_once(". Executing ")?;
    let is_step = number.matches('.').count() <= 1;
    let (pass, _) = rest.split_once(" pass").filter(|_| is_step)?;
    Some(pass)
}

/// The router is stuck once it has reported this many times without getting further, which takes
/// minutes. On its way to success it needs about five at worst.
const PATIENCE: u32 = 200;

/// Follows nextpnr.
#[derive(Default)]
pub(super) struct Nextpnr {
    /// What the packed design takes, and what the chip has.
    pub utilisation: Option<(Resources, Resources)>,
    counting: Option<(Resources, Resources)>,
    /// Known once routing has started.
    arcs: Option<u64>,
    is_placed: bool,
    /// The router cannot finish Heddle's placement, because locked wires have walled in a pin.
    pub is_stuck: bool,
    /// When the router last looked for slow connections to try again, it found some.
    pub is_late: bool,
    /// The most connections that have had a route in this round, and the reports since then.
    most_done: u64,
    idle_reports: u32,
}

impl Nextpnr {
    /// For a run in which nextpnr's placer has nothing to do.
    pub fn after_placing() -> Self {
        Self {
            is_placed: true,
            ..Self::default()
        }
    }

    /// Breaks once the design is known not to fit, or the router is stuck: nextpnr can take long to give up by itself.
    pub fn follow(&mut self, line: &str, tell: &mut dyn FnMut(Progress)) -> ControlFlow<()> {
        let line = line.trim_start_matches("Info:").trim();
        if line == "Device utilisation:" {
            self.counting = Some(Default::default());
        } else if let Some((mut used, mut available)) = self.counting.take() {
            match count(line) {
                Some((cell, taken, total)) => {
                    used.set(cell, taken);
                    available.set(cell, total);
                    self.counting = Some((used, available));
                }
                None => {
                    self.utilisation = Some((used, available));
                    if !used.fits(&available) {
                        return ControlFlow::Break(());
                    }
                }
            }
        } else if let Some(progress) = self.progress(line) {
            if let Progress::Routed { done, .. } = progress {
                self.idle_reports = if done > self.most_done {
                    0
                } else {
                    self.idle_reports + 1
                };
                self.most_done = self.most_done.max(done);
            }
            tell(progress);
        } else if let Some((arcs, _)) = line.split_once(" arcs ripped up") {
            self.is_late = arcs != "0";
            self.most_done = 0;
        }
        self.is_stuck = self.is_placed
            && (self.idle_reports >= PATIENCE || line.contains("Failed to find a route"));
        match self.is_stuck {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn progress(&mut self, line: &str) -> Option<Progress> {
        if line.starts_with("Routing globals") {
            self.arcs = Some(0);
            return Some(Progress::Started(Stage::Routing));
        }
        if self.is_placed && self.arcs.is_none() {
            return None;
        }
        if let Some(rest) = line.strip_prefix("at iteration #") {
            let number = rest.split([',', ':']).next()?;
            let kind = if rest.contains("temp =") {
                "refining"
            } else {
                "spreading"
            };
            return Some(Progress::Doing(format!("{kind}, round {number}")));
        }
        let Some(total) = self.arcs else {
            let (_, rest) = line.split_once("Max frequency for clock")?;
            let (_, megahertz) = rest.split_once(" MHz")?.0.rsplit_once(' ')?;
            let (_, wanted) = rest.strip_suffix(" MHz)")?.rsplit_once(' ')?;
            return Some(Progress::Note(format!(
                "Placed. For the clock of {wanted} MHz the estimate is {megahertz}, which routing often betters"
            )));
        };
        if let Some(arcs) = line.strip_prefix("Routing ") {
            self.arcs = Some(arcs.strip_suffix(" arcs.")?.parse().ok()?);
            return None;
        }
        // The second router counts overused wires where the first counts the arcs that are left.
        if let Some((_, rest)) = line.split_once(" overused=") {
            let wires = rest.split(' ').next()?;
            return Some(Progress::Doing(format!("{wires} wires overused")));
        }
        let left: u64 = line.split('|').nth(3)?.trim().parse().ok()?;
        let done = total.saturating_sub(left);
        Some(Progress::Routed { done, total })
    }
}

/// Reads `DP16KD:     111/    208    53%`.
fn count(line: &str) -> Option<(&str, u32, u32)> {
    let (cell, rest) = line.split_once(':')?;
    let (used, rest) = rest.split_once('/')?;
    let available = rest.split_whitespace().next()?;
    Some((cell, used.trim().parse().ok()?, available.parse().ok()?))
}
