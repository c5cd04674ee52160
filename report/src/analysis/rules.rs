//! The habits of a kernel that cost it most. Each rule estimates the cycles that mending one would save,
//! as a part of those that the profiler blames on its instructions.

use heddle_isa::{Opcode, Role, Unit};
use heddle_sim::{CycleUse, Traffic};

use super::lines::{Site, by_line};
use super::{Finding, FindingKind, Subject};

/// A finding must cost this share of the launch.
const LEAST_SHARE: f64 = 0.02;

/// A word must be loaded this often before it is worth keeping closer.
const REUSE: f64 = 4.0;

struct Finder<'s, 'a> {
    subject: &'s Subject<'a>,
    /// Each with its cycles, summed over the schedulers.
    found: Vec<(f64, Finding)>,
}

type Sites<'s, 'a> = [&'s Site<'a>];

impl<'s, 'a> Finder<'s, 'a> {
    /// One finding for all the instructions that have a `cost`.
    fn overall(
        &mut self,
        kind: FindingKind,
        cost: impl Fn(&Site) -> f64,
        message: impl Fn(&Sites) -> String,
    ) {
        let sites = Vec::from_iter(self.subject.sites.iter().filter(|it| cost(it) > 0.0));
        self.add(kind, &sites, &cost, &message);
    }

    /// One for each line.
    fn by_line(
        &mut self,
        kind: FindingKind,
        cost: impl Fn(&Site) -> f64,
        message: impl Fn(&Sites) -> String,
    ) {
        for sites in by_line(self.subject.sites.iter().filter(|it| cost(it) > 0.0)).values() {
            self.add(kind, sites, &cost, &message);
        }
    }

    fn add(
        &mut self,
        kind: FindingKind,
        sites: &Sites,
        cost: &dyn Fn(&Site) -> f64,
        message: &dyn Fn(&Sites) -> String,
    ) {
        let total = |sites: &Sites| sites.iter().map(|it| cost(it)).sum::<f64>();
        let lines = by_line(sites.iter().copied()).into_iter();
        if let Some(((file, line), _)) = lines.max_by(|a, b| total(&a.1).total_cmp(&total(&b.1))) {
            let cycles = total(sites);
            let each = (self.subject.stats.timing.as_ref())
                .map(|_| (cycles / self.subject.schedulers()).round() as u64);
            self.found.push((
                cycles,
                Finding {
                    kind,
                    message: message(sites),
                    file: file.to_owned(),
                    line,
                    cycles: each,
                },
            ));
        }
    }
}

fn sum(sites: &Sites, part: impl Fn(&Site) -> u64) -> f64 {
    sites.iter().map(|it| part(it) as f64).sum()
}

fn traffic(sites: &Sites) -> Traffic {
    sites.iter().map(|it| it.usage.traffic).sum()
}

fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn is_load(site: &Site) -> bool {
    let opcode = site.instruction.opcode;
    opcode.access_bytes().is_some()
        && !opcode.is_atomic()
        && site.instruction.writes().next().is_some()
}

fn any(_: CycleUse) -> bool {
    true
}

/// Whether the cycles are in proportion to the work, and not to how long one piece of it takes.
fn is_work(kind: CycleUse) -> bool {
    !kind.is_latency() && kind != CycleUse::DramBandwidth
}

/// The share of an access's sectors that a perfect one would not need. A few more are normal, and so are
/// the four that a warp's words take.
fn scattered(site: &Site) -> f64 {
    let traffic = site.usage.traffic;
    match traffic.global_sectors >= 2 * traffic.ideal_sectors
        && traffic.global_sectors > 4 * traffic.global_requests
    {
        true => ratio(
            traffic.global_sectors - traffic.ideal_sectors,
            traffic.global_sectors,
        ),
        false => 0.0,
    }
}

/// The share of an access's passes over shared memory that are for bank conflicts.
fn conflicting(site: &Site) -> f64 {
    let traffic = site.usage.traffic;
    let passes = traffic.shared_requests * u64::from(site.instruction.opcode.span());
    ratio(traffic.bank_conflicts, traffic.bank_conflicts + passes)
}

pub(super) fn find(subject: &Subject) -> Vec<Finding> {
    let mut finder = Finder {
        subject,
        found: Vec::new(),
    };
    access_patterns(&mut finder);
    reuse(&mut finder);
    extra_instructions(&mut finder);
    waits(&mut finder);
    let whole = match &subject.stats.timing {
        Some(timing) => timing.cycles.total() as f64,
        None => subject.sites.iter().map(|it| it.cycles(any)).sum(),
    };
    finder.found.retain(|it| it.0 >= LEAST_SHARE * whole);
    finder.found.sort_by(|a, b| b.0.total_cmp(&a.0));
    finder.found.into_iter().map(|it| it.1).collect()
}

fn access_patterns(finder: &mut Finder) {
    finder.by_line(FindingKind::Uncoalesced, |it| it.cycles(any) * scattered(it), |sites| {
        let it = traffic(sites);
        let [each, ideal] = [it.global_sectors, it.ideal_sectors].map(|sectors| ratio(sectors, it.global_requests));
        format!("a warp's access is not coalesced: it touches {each:.1} sectors of 32 bytes, where {ideal:.1} would do")
    });
    finder.by_line(
        FindingKind::BankConflict,
        |it| it.cycles(any) * conflicting(it),
        |sites| {
            let it = traffic(sites);
            let each = ratio(it.bank_conflicts, it.shared_requests);
            format!("bank conflicts add {each:.1} passes to a warp's access of shared memory")
        },
    );
    let atomics = |it: &Site| {
        if it.instruction.opcode.is_atomic() {
            it.cycles(any)
        } else {
            0.0
        }
    };
    finder.by_line(FindingKind::Atomics, atomics, |sites| {
        format!(
            "atomics take their turns in memory, {} in all",
            sum(sites, |it| it.usage.threads)
        )
    });
}

/// Loads that could be fewer.
fn reuse(finder: &mut Finder) {
    let sites = &finder.subject.sites;
    let words = |test: &dyn Fn(&Site) -> bool| {
        let words = |it: &Site| it.usage.threads * u64::from(it.instruction.opcode.span());
        sites.iter().filter(|it| test(it)).map(words).sum::<u64>()
    };
    let is_global = |it: &Site| it.usage.traffic.global_requests > 0;
    let is_shared = |it: &Site| it.usage.traffic.shared_requests > 0;

    let fetched = (finder.subject.stats.timing.as_ref()).map_or(u64::MAX, |it| it.dram_bytes / 4);
    let times = ratio(words(&|it| is_global(it) && is_load(it)), fetched);
    let cost = |it: &Site| match times >= REUSE && is_global(it) && is_load(it) {
        true => {
            it.cycles(|kind| kind != CycleUse::DramBandwidth && kind != CycleUse::DramLatency)
                * (1.0 - scattered(it))
        }
        false => 0.0,
    };
    finder.overall(FindingKind::GlobalReuse, cost, |_| {
        format!("threads load {times:.0} words from global memory for each that the DRAM moves")
    });

    let loaded = words(&|it| is_shared(it) && is_load(it));
    let is_arithmetic = |it: &Site| {
        matches!(
            it.instruction.opcode.unit(),
            Unit::Float | Unit::Half | Unit::Double
        )
    };
    let each = ratio(loaded, words(&is_arithmetic));
    let is_reused =
        ratio(loaded, words(&|it| is_shared(it) && !is_load(it))) >= REUSE && each >= 0.5;
    let cost = |it: &Site| match is_reused && is_shared(it) && is_load(it) {
        true => it.cycles(any) * (1.0 - conflicting(it)),
        false => 0.0,
    };
    finder.overall(FindingKind::SharedReuse, cost, |_| {
        format!("threads load {loaded} words from shared memory, and use few of them twice")
    });

    // A wide access saves three of four instructions, but moves as many bytes.
    let cost = |it: &Site| match it.instruction.opcode.access_bytes() {
        Some(..=4) if is_global(it) && scattered(it) == 0.0 && times < REUSE => {
            0.75 * it.cycles(|kind| kind != CycleUse::DramBandwidth)
        }
        Some(..=4)
            if is_shared(it)
                && is_load(it)
                && !is_reused
                && conflicting(it) == 0.0
                && each < 0.5 =>
        {
            0.75 * it.cycles(is_work)
        }
        _ => 0.0,
    };
    finder.overall(FindingKind::NarrowAccess, cost, |sites| {
        format!(
            "accesses by warps move at most a word for each thread, {} in all",
            sum(sites, |it| it.usage.executions)
        )
    });
}

/// Instructions that do little of what the source asks for.
fn extra_instructions(finder: &mut Finder) {
    let of_role = |role| move |it: &Site| if it.role == role { it.cycles(any) } else { 0.0 };
    finder.overall(
        FindingKind::DoublePrecision,
        of_role(Role::SoftwareDouble),
        |sites| {
            format!(
                "arithmetic on doubles takes {} warp instructions, since the core has no FP64 unit",
                sum(sites, |it| it.usage.issues)
            )
        },
    );
    finder.overall(FindingKind::Spill, of_role(Role::Spill), |sites| {
        format!(
            "registers are spilled to local memory, in {} warp instructions",
            sum(sites, |it| it.usage.issues)
        )
    });

    let Subject { launch, stats, .. } = *finder.subject;
    let width = ratio(launch.block.count(), stats.occupancy.warps_per_block.into());
    let cost = |it: &Site| match it.instruction.opcode.unit() {
        Unit::Control => 0.0,
        _ => {
            it.cycles(is_work) * (it.usage.executions as f64 - it.usage.threads as f64 / width)
                / it.usage.issues as f64
        }
    };
    finder.overall(FindingKind::Divergence, cost, |sites| {
        let each = sum(sites, |it| it.usage.threads) / sum(sites, |it| it.usage.executions);
        format!(
            "warps diverge, and run these instructions with {each:.1} of their {width:.0} threads"
        )
    });
}

/// Cycles in which every unit could have done more.
fn waits(finder: &mut Finder) {
    let Subject { config, stats, .. } = *finder.subject;
    let Some(timing) = &stats.timing else {
        return;
    };
    let warps = ratio(
        timing.warp_cycles,
        stats.cycles.unwrap_or(0) * u64::from(config.cores()),
    );
    let resident = format!("with {warps:.1} of {} warps resident", config.warps());
    let is_barrier = |it: &Site| {
        matches!(
            it.instruction.opcode,
            Opcode::Barrier | Opcode::BarrierCount
        )
    };
    finder.overall(FindingKind::Barrier, |it| if is_barrier(it) { it.cost.idle_cycles as f64 + it.cycles(is_work) } else { 0.0 }, |sites| {
        let passed = sum(sites, |it| it.usage.executions);
        let between = stats.warp_instructions as f64 / passed;
        format!("warps stand idle at barriers, of which they meet one in every {between:.0} instructions")
    });
    let is_far = |kind| {
        matches!(
            kind,
            CycleUse::DramLatency | CycleUse::Interconnect | CycleUse::Cache
        )
    };
    finder.overall(
        FindingKind::MemoryLatency,
        |it| it.cycles(is_far),
        |_| format!("warps wait for loads while memory could deliver more, {resident}"),
    );
    // With several warps to a scheduler, waits for operands are those of a crowded register file.
    let is_alone = warps <= 1.5 * f64::from(config.schedulers());
    let is_own = |kind| kind == CycleUse::Result || is_alone && kind == CycleUse::Operands;
    finder.overall(
        FindingKind::Dependence,
        |it| it.cycles(is_own),
        |_| format!("warps wait for their own earlier instructions, {resident}"),
    );
}
