//! The parts of a summary that say where the cycles went, and what to try.

use std::fmt;

use heddle_sim::CycleUse;

use super::{Summary, percent};

const BAR_WIDTH: usize = 30;

/// A cause or a resource with less than this percentage is left out.
const LEAST_PERCENT: f64 = 0.5;

const MOST_FINDINGS: usize = 3;

/// A board has only the hardware's counters, which name symptoms.
const COUNTERS: [(&str, &str); 9] = [
    ("issue_slots", "issuing"),
    ("stall_scoreboard", "a result or a load"),
    ("stall_memory", "a load"),
    ("stall_barrier", "barriers"),
    ("stall_unit_busy", "a unit or memory"),
    ("stall_collector", "reading operands"),
    ("stall_bank_conflict", "register banks"),
    ("stall_empty_buffer", "fetch and branches"),
    ("stall_idle", "starting or draining"),
];

fn bar(f: &mut fmt::Formatter<'_>, label: &str, percentage: f64) -> fmt::Result {
    if percentage < LEAST_PERCENT {
        return Ok(());
    }
    let filled = (percentage / 100.0 * BAR_WIDTH as f64).round() as usize;
    let bar = "█".repeat(filled) + &"·".repeat(BAR_WIDTH.saturating_sub(filled));
    writeln!(f, "    {label:<22} {bar} {percentage:5.1}%")
}

impl Summary {
    pub(super) fn write_cycles(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stats = &self.stats;
        let parts = match &stats.timing {
            Some(timing) => Vec::from_iter(
                timing
                    .cycles
                    .iter()
                    .map(|(kind, cycles)| (CycleUse::label(kind), cycles)),
            ),
            None if stats.counters.is_empty() => return Ok(()),
            None => COUNTERS
                .map(|(name, label)| (label, stats.counter(name).unwrap_or(0)))
                .into(),
        };
        let whole = parts.iter().map(|it| it.1).sum();
        writeln!(
            f,
            "\n  Where the cycles went: to issuing, or to waiting for something"
        )?;
        (parts.into_iter()).try_for_each(|(label, cycles)| bar(f, label, percent(cycles, whole)))
    }

    pub(super) fn write_resources(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resources = &self.analysis.resources;
        let Some(verdict) = self.analysis.verdict() else {
            return Ok(());
        };
        writeln!(f, "\n  How close each part came to its peak")?;
        resources
            .iter()
            .try_for_each(|it| bar(f, it.label, 100.0 * it.share))?;
        writeln!(f, "    {verdict}")?;
        let Some(it) = &self.analysis.roofline else {
            return Ok(());
        };
        let (kind, achieved, intensity, roof) = (it.kind, it.achieved, it.intensity, it.roof());
        writeln!(
            f,
            "    Roofline: {achieved:.2} {kind} operations a cycle, under a roof of {roof:.2} at {intensity:.2} a byte."
        )
    }

    pub(super) fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.analysis.findings.is_empty() {
            writeln!(f, "\n  What costs most")?;
        }
        for (number, it) in (1..).zip(self.analysis.findings.iter().take(MOST_FINDINGS)) {
            write!(f, "    {number}. {}:{}", it.file, it.line)?;
            if let Some((cycles, whole)) = it.cycles.zip(self.stats.cycles) {
                write!(
                    f,
                    ", about {cycles} cycles ({:.0}%)",
                    percent(cycles, whole)
                )?;
            }
            writeln!(f, ": {}.\n       {}", it.message, it.kind.advice())?;
        }
        Ok(())
    }
}
