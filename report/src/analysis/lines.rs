//! What happened at each instruction, and at each line of the source.

use std::collections::BTreeMap;

use heddle_isa::{Instruction, Kernel, Role};
use heddle_sim::{Cost, CycleUse, Stats, Traffic, Usage};
use serde_json::{Value, json};

use super::Subject;

/// An instruction that ran.
pub(super) struct Site<'a> {
    pub instruction: Instruction,
    pub role: Role,
    /// The file and the line.
    pub source: (&'a str, u32),
    pub usage: Usage,
    pub cost: Cost,
}

impl<'a> Site<'a> {
    pub fn all(kernel: &'a Kernel, stats: &Stats) -> Vec<Self> {
        let mut latest = None;
        let site = |(pc, usage): (u32, &Usage)| {
            // What a compiler has merged from several lines has none, and goes with the line before.
            let mut lines = kernel.source_lines(pc);
            let (first, second) = (lines.next()?, lines.next());
            latest = second.map(|_| first).or(latest);
            let cost = match &stats.timing {
                _ if usage.issues == 0 => return None,
                Some(timing) => timing.costs.get(&pc).copied().unwrap_or_default(),
                None => nominal_cost(usage),
            };
            Some(Site {
                instruction: kernel.instruction(pc)?,
                role: kernel.intent(pc).role,
                source: latest.unwrap_or(first),
                usage: *usage,
                cost,
            })
        };
        (0..).zip(&stats.usage).filter_map(site).collect()
    }

    /// The cycles that it cost by the causes that `counts` accepts, summed over the schedulers.
    pub fn cycles(&self, counts: impl Fn(CycleUse) -> bool) -> f64 {
        self.cost
            .cycles
            .iter()
            .filter(|it| counts(it.0))
            .map(|it| it.1 as f64)
            .sum()
    }
}

/// Without the RTL, findings are ranked as if each issue, sector and pass of shared memory took a cycle.
fn nominal_cost(usage: &Usage) -> Cost {
    let (mut cost, traffic) = (Cost::default(), usage.traffic);
    cost.cycles.add(CycleUse::Issuing, usage.issues);
    cost.cycles.add(CycleUse::LoadStore, traffic.global_sectors);
    cost.cycles.add(
        CycleUse::Shared,
        traffic.shared_requests + traffic.bank_conflicts,
    );
    cost
}

/// The totals of one line of the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    pub file: String,
    pub line: u32,
    /// Those of the launch that it is to blame for.
    pub cycles: Option<u64>,
    pub warp_instructions: u64,
    /// Branches that split a warp.
    pub splits: u64,
    pub traffic: Traffic,
    /// Of its loads from global memory, in the L1.
    pub hits: u64,
    pub misses: u64,
    /// Warp instructions that move a register to or from local memory.
    pub spills: u64,
    /// Warp instructions that stand in for the FP64 unit.
    pub software_doubles: u64,
}

/// The sites of each line.
pub(super) fn by_line<'s, 'a>(
    sites: impl IntoIterator<Item = &'s Site<'a>>,
) -> BTreeMap<(&'a str, u32), Vec<&'s Site<'a>>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for site in sites {
        lines.entry(site.source).or_default().push(site);
    }
    lines
}

pub(super) fn lines(subject: &Subject) -> Vec<Line> {
    let line = |((file, line), sites): ((&str, u32), Vec<&Site>)| {
        let sum = |part: &dyn Fn(&Site) -> u64| sites.iter().map(|it| part(it)).sum();
        let issues_as = |role| sum(&|it| it.usage.issues * u64::from(it.role == role));
        let cycles: u64 = sum(&|it| it.cost.cycles.total());
        Line {
            file: file.to_owned(),
            line,
            cycles: (subject.stats.timing.as_ref())
                .map(|_| (cycles as f64 / subject.schedulers()).round() as u64),
            warp_instructions: sum(&|it| it.usage.issues),
            splits: sum(&|it| it.usage.splits),
            traffic: sites.iter().map(|it| it.usage.traffic).sum(),
            hits: sum(&|it| it.cost.hits),
            misses: sum(&|it| it.cost.misses),
            spills: issues_as(Role::Spill),
            software_doubles: issues_as(Role::SoftwareDouble),
        }
    };
    by_line(&subject.sites).into_iter().map(line).collect()
}

impl Line {
    pub(super) fn json(&self) -> Value {
        json!({
            "file": self.file,
            "line": self.line,
            "cycles": self.cycles,
            "warp_instructions": self.warp_instructions,
            "divergent_branches": self.splits,
            "global_requests": self.traffic.global_requests,
            "global_sectors": self.traffic.global_sectors,
            "ideal_sectors": self.traffic.ideal_sectors,
            "shared_requests": self.traffic.shared_requests,
            "bank_conflicts": self.traffic.bank_conflicts,
            "hits": self.hits,
            "misses": self.misses,
            "spills": self.spills,
            "software_doubles": self.software_doubles,
        })
    }
}
