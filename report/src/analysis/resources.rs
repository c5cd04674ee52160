//! How close a launch came to the peak of each part of the GPU.

use heddle_isa::abi::{LINE_BYTES, WARP_SIZE};
use heddle_isa::{Config, Factors, Opcode, Unit};
use heddle_sim::CycleUse;
use serde_json::{Value, json};

use super::Subject;
use super::lines::Site;

/// The dot products of one `mma`, and those that a tensor core does in a cycle.
const SUMS: u64 = 16 * 8;
const DOT_PRODUCTS: u32 = 16;

/// A part of the GPU that can do only so much in a cycle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    pub label: &'static str,
    /// The key of the configuration that gives more of it, if one does.
    pub key: Option<&'static str>,
    /// Of its peak, from 0 to 1.
    pub share: f64,
}

impl Resource {
    pub(super) fn json(&self) -> Value {
        json!({ "label": self.label, "key": self.key, "share": self.share })
    }
}

/// In bytes a cycle. Without an L2, a core's port takes a line in every second cycle.
fn dram_peak(config: &Config) -> f64 {
    let port = if config.has_l2() {
        LINE_BYTES
    } else {
        LINE_BYTES / 2
    };
    (config.memory_bytes_per_cycle().min(port) * config.memory_partitions()).into()
}

/// `key` if it can be doubled, or else the key that gives more of the parts that have it.
fn remedy(config: &Config, key: &'static str) -> Option<&'static str> {
    let doubled = |key: &str| {
        let value: u32 = config.settings().find(|it| it.0 == key)?.1.parse().ok()?;
        config.clone().with([format!("{key}={}", 2 * value)]).ok()
    };
    let keys = match key {
        "" => return None,
        "memory_bytes_per_cycle"
            if doubled(key).is_none_or(|it| dram_peak(&it) == dram_peak(config)) =>
        {
            ["memory_partitions"; 2]
        }
        "memory_bytes_per_cycle" | "memory_partitions" | "clusters" => [key; 2],
        _ => [key, "cores"],
    };
    keys.into_iter().find(|key| doubled(key).is_some())
}

pub(super) fn shares(subject: &Subject) -> Vec<Resource> {
    let Subject { config, stats, .. } = *subject;
    let (Some(timing), Some(cycles)) = (&stats.timing, stats.cycles) else {
        return Vec::new();
    };
    let count =
        |names: &[&str]| names.iter().filter_map(|it| stats.counter(it)).sum::<u64>() as f64;
    let (schedulers, cores) = (subject.schedulers(), f64::from(config.cores()));
    let executions = |unit| {
        let sites = subject
            .sites
            .iter()
            .filter(|it| it.instruction.opcode.unit() == unit);
        sites.map(|it| it.usage.executions as f64).sum::<f64>()
    };
    let l2_requests = count(&["l2_hits", "l2_misses", "l2_writes"]);
    // Each with what it did, and what it could do in a cycle.
    let all = [
        (
            "arithmetic lanes",
            "lanes",
            count(&["integer_beats", "float_beats", "special_beats"]),
            schedulers,
        ),
        (
            "load/store unit",
            "lanes",
            timing.load_store_cycles as f64,
            cores,
        ),
        ("atomic unit", "", timing.atomic_cycles as f64, cores),
        (
            "DRAM bandwidth",
            "memory_bytes_per_cycle",
            timing.dram_bytes as f64,
            dram_peak(config),
        ),
        (
            "issue slots",
            "issue_width",
            stats.warp_instructions as f64,
            schedulers * f64::from(config.issue_width()),
        ),
        (
            "FP64 unit",
            "fp64_lanes",
            executions(Unit::Double) * f64::from(WARP_SIZE),
            schedulers * f64::from(config.fp64_lanes()),
        ),
        ("half unit", "lanes", count(&["half_beats"]), schedulers),
        (
            "tensor cores",
            "tensor_cores",
            executions(Unit::Tensor) * SUMS as f64,
            schedulers * f64::from(DOT_PRODUCTS * config.tensor_cores()),
        ),
        (
            "texture unit",
            "texture_units",
            count(&["texture_hits", "texture_misses"]),
            schedulers * f64::from(config.texture_units()),
        ),
        (
            "interconnect",
            "clusters",
            l2_requests,
            config.clusters().into(),
        ),
        (
            "L2",
            "memory_partitions",
            l2_requests,
            config.memory_partitions().into(),
        ),
    ];
    let resource = |(label, key, done, peak): (_, &'static str, f64, f64)| {
        (done > 0.0).then(|| Resource {
            label,
            key: remedy(config, key),
            share: (done / peak / cycles as f64).min(1.0),
        })
    };
    let mut resources = Vec::from_iter(all.into_iter().filter_map(resource));
    resources.sort_by(|a, b| b.share.total_cmp(&a.share));
    resources
}

/// A launch is limited by latency if no resource has this share of its peak, and this share of its cycles
/// go to waits that more warps could fill.
const SATURATED: f64 = 0.75;
const LATENT: f64 = 1.0 / 3.0;

/// The busiest of `resources`, unless latency matters more.
pub(super) fn limit(subject: &Subject, resources: &[Resource]) -> Option<Resource> {
    let (busiest, cycles) = (resources.first()?, subject.stats.timing.as_ref()?.cycles);
    let waits = cycles
        .iter()
        .filter(|it| it.0.is_latency() || it.0 == CycleUse::Idle);
    let latent = waits.map(|it| it.1 as f64).sum::<f64>() / cycles.total() as f64;
    (busiest.share >= SATURATED || latent < LATENT).then(|| busiest.clone())
}

/// Where a launch stands under the two roofs that arithmetic and the DRAM put on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Roofline {
    /// What is counted: the kind of floating-point operation that is closest to its peak, or else integer
    /// ones. A multiply-add is two.
    pub kind: &'static str,
    /// Operations for each byte that the DRAM moves.
    pub intensity: f64,
    /// These two are in operations a cycle.
    pub achieved: f64,
    pub peak: f64,
    /// In bytes a cycle.
    pub bandwidth: f64,
}

impl Roofline {
    /// The most operations a cycle at its intensity.
    pub fn roof(&self) -> f64 {
        self.peak.min(self.intensity * self.bandwidth)
    }

    pub(super) fn json(&self) -> Value {
        json!({
            "kind": self.kind,
            "intensity": self.intensity,
            "achieved": self.achieved,
            "peak": self.peak,
            "bandwidth": self.bandwidth,
        })
    }
}

/// The operations that one thread does in an instruction.
fn operations(site: &Site) -> u64 {
    use Opcode::*;
    match site.instruction.opcode {
        FloatAdd | FloatMultiply | DoubleAdd | DoubleMultiply => 1,
        FloatMultiplyAdd | DoubleMultiplyAdd | HalfAdd | HalfMultiply | MultiplyAdd => 2,
        HalfMultiplyAdd => 4,
        MatrixMultiplyAdd => 2 * SUMS * depth(site.instruction.factors) / u64::from(WARP_SIZE),
        opcode => (opcode.unit() == Unit::Integer).into(),
    }
}

/// The length of each dot product of an `mma`.
fn depth(factors: Factors) -> u64 {
    match factors {
        Factors::Half | Factors::Brain => 8,
        Factors::TensorFloat => 4,
        _ => 16,
    }
}

pub(super) fn roofline(subject: &Subject) -> Option<Roofline> {
    let (config, stats) = (subject.config, subject.stats);
    let (bytes, cycles) = (
        stats.timing.as_ref()?.dram_bytes as f64,
        stats.cycles? as f64,
    );
    let of = |(kind, unit, multiply_adds): (_, Unit, u32)| {
        let sites = subject
            .sites
            .iter()
            .filter(|it| it.instruction.opcode.unit() == unit);
        let done = sites
            .map(|it| operations(it) * it.usage.threads)
            .sum::<u64>() as f64;
        (done > 0.0).then(|| Roofline {
            kind,
            intensity: done / bytes.max(1.0),
            achieved: done / cycles,
            peak: 2.0 * f64::from(multiply_adds) * subject.schedulers(),
            bandwidth: dram_peak(config),
        })
    };
    let mma = subject
        .sites
        .iter()
        .find(|it| it.instruction.opcode == Opcode::MatrixMultiplyAdd);
    let dot_products = DOT_PRODUCTS
        * config.tensor_cores()
        * mma.map_or(0, |it| depth(it.instruction.factors) as u32);
    let floats = [
        ("FP32", Unit::Float, config.lanes()),
        ("FP64", Unit::Double, config.fp64_lanes()),
        ("half", Unit::Half, 2 * config.lanes()),
        ("tensor", Unit::Tensor, dot_products),
    ];
    (floats.into_iter().filter_map(of))
        .max_by(|a, b| (a.achieved / a.peak).total_cmp(&(b.achieved / b.peak)))
        .or_else(|| of(("integer", Unit::Integer, config.lanes())))
}
