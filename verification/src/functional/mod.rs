//! Functional coverage: a plan of situations, each told by the RTL's own signals, and the cycles in
//! which they come about while lockstep is checking the core.

mod issue;
mod memory;
mod options;
mod plan;
mod registers;
mod shortcuts;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result};
use heddle_isa::Config;
use heddle_sim::Device;
use heddle_sim::rtl::{Port, Ports, Probe, RtlError, Signals};

use self::plan::Plan;
use crate::workload;

/// Between them these have every policy and option. Each has its settings and its number of random programs.
pub const CORES: [(&str, u64); 5] = [
    (
        "lanes=16 shared_banks=32 dcache_bytes=512 ccache_bytes=128 icache_bytes=512",
        30,
    ),
    (
        "lanes=4 warps=8 scheduler=lrr scoreboard=bits bank_ports=single collectors=1 issue_queue=4 skip_empty_beats=false special_queue=false stack_depth=5 dcache_write=back dcache_bytes=256 dcache_mshrs=2",
        12,
    ),
    (
        "lanes=32 scheduler=two-level scoreboard_entries=2 bank_layout=naive memory_latency=2 collectors=4 parallel_reads=false",
        12,
    ),
    (
        "lanes=8 warps=8 memory_latency=150 memory_bytes_per_cycle=32 dcache_write=back fp64_lanes=2 half=true tensor_cores=1 texture_units=1",
        24,
    ),
    (
        "lanes=8 warps=8 divergence=its issue_width=2 issue_queue=4 schedulers=2 cores=2 clusters=2 memory_partitions=2 l2_bytes=512",
        40,
    ),
];

/// What cannot come about in a launch, and why.
pub const EXCLUSIONS: [(&str, &str); 3] = [
    (
        "fault DoesNotFit",
        "the host API refuses such a launch; the block-dispatcher testbench raises the fault",
    ),
    (
        "action Stage",
        "the sequencer makes it after issue: see \"a shuffle is staged\"",
    ),
    ("fault None", "it is the absence of a fault"),
];

/// For each point, by group and name, the cycles in which it held.
#[derive(Clone, Debug, Default)]
pub struct Coverage(pub BTreeMap<(&'static str, String), u64>);

impl Coverage {
    /// Runs the workload on a core, and adds what it reaches.
    pub fn measure(&mut self, settings: &str, programs: u64) -> Result<()> {
        let config = Config::default().with(settings.split_whitespace())?;
        let mut plan = Plan::default();
        issue::add_points(&mut plan, &config);
        registers::add_points(&mut plan, &config);
        shortcuts::add_points(&mut plan, &config);
        memory::add_points(&mut plan, &config);
        options::add_points(&mut plan, &config);
        plan.points
            .retain(|point| EXCLUSIONS.iter().all(|(name, _)| *name != point.name));

        let plan = Arc::new(Mutex::new(plan));
        let sampler = Sampler {
            plan: plan.clone(),
            ports: Vec::new(),
        };
        let mut device = Device::builder(&config).probe(sampler).build()?;
        for job in workload::jobs(100 * u64::from(config.lanes()), programs) {
            job.run(&mut device)
                .with_context(|| format!("{job:?} with {settings}"))?;
        }
        for point in &lock(&plan).points {
            *self.0.entry((point.group, point.name.clone())).or_default() += point.hits;
        }
        Ok(())
    }

    pub fn missed(&self) -> Vec<&str> {
        let missed = self.0.iter().filter(|&(_, &hits)| hits == 0);
        missed.map(|((_, name), _)| name.as_str()).collect()
    }
}

struct Sampler {
    plan: Arc<Mutex<Plan>>,
    ports: Vec<Port>,
}

impl Probe for Sampler {
    fn wants(&self, signal: &str) -> bool {
        lock(&self.plan).names.iter().any(|name| name == signal)
    }

    fn attach(&mut self, signals: &Signals) -> Result<(), RtlError> {
        let plan = lock(&self.plan);
        self.ports =
            (plan.names.iter().map(|name| signals.port(name))).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn sample(&mut self, _: u64, values: &Ports) {
        (lock(&self.plan)).sample(self.ports.iter().map(|&port| values.get(port)));
    }
}

fn lock(plan: &Mutex<Plan>) -> MutexGuard<'_, Plan> {
    plan.lock().expect("one thread uses the plan")
}
