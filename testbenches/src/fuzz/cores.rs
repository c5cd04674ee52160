//! The configurations that a campaign runs on.

use fastrand::Rng;
use heddle_isa::{Config, ConfigError};

use super::{pick, pick_weighted};

const ATTEMPTS: usize = 64;

/// Which cores to try.
#[derive(Clone, Debug)]
pub enum Cores {
    /// Any, but for these `KEY=VALUE` settings.
    Random(Vec<String>),
    Only(Config),
}

impl Cores {
    /// The core that `seed` gives.
    pub fn draw(&self, seed: u64) -> Result<Config, ConfigError> {
        match self {
            Self::Random(fixed) => {
                // What is fixed may not go with the first that is drawn.
                let rng = &mut Rng::with_seed(seed);
                let mut draw = || Config::default().with(settings(rng).iter().chain(fixed));
                let has_room = |it: &Config| it.scheduler_register_groups() >= 4;
                let found = (0..ATTEMPTS).find_map(|_| draw().ok().filter(has_room));
                found.map_or_else(draw, Ok)
            }
            Self::Only(config) => Ok(config.clone()),
        }
    }
}

/// A value for every key. Caches and queues are mostly small, so that they fill.
fn settings(rng: &mut Rng) -> Vec<String> {
    let cores = pick_weighted(rng, &[(24, 1), (10, 2), (3, 3), (2, 4), (1, 5)]);
    let schedulers = pick_weighted(rng, &[(6, 1), (3, 2), (1, 4)]);
    // A simulation's time goes with all the lanes that there are.
    let mut lanes = vec![(1, 1), (1, 2), (3, 4), (8, 8), (5, 16), (4, 32)];
    lanes.retain(|(_, lanes)| lanes * schedulers * cores <= 32);
    let most_warps = pick_weighted(rng, &[(2, 4), (6, 16), (2, 32), (1, 64)]);
    let warps = rng.u32(most_warps / 4..=most_warps).max(schedulers);
    let groups_a_warp = pick(rng, &[4, 5, 8, 8, 16, 32]);
    let shallow = rng.u32(1..12);
    let (some_shared, some_memory) = (128 * rng.u32(1..=64), 4096 * rng.u32(256..1 << 19));
    let some_collectors = rng.u32(3..=8);
    let slow = rng.u32(40..300);
    let lanes = pick_weighted(rng, &lanes);
    let ways = pick(rng, &[1, 2, 4, 4, 8, 16]);
    let partitions = pick_weighted(rng, &[(12, 1), (4, 2), (2, 4), (1, 8)]);
    let numbers = [
        ("lanes", lanes),
        ("clusters", 1 << rng.u32(..=u32::ilog2(cores))),
        ("memory_partitions", partitions),
        ("dcache_ways", ways),
        ("dcache_mshrs", pick(rng, &[1, 2, 5, 16, 16, 32, 128, 512])),
        ("cores", cores),
        ("schedulers", schedulers),
        ("icache_ports", 1 << rng.u32(..3)),
        ("fp64_lanes", pick(rng, &[0, 0, 0, 1, 2, 8])),
        (
            "tensor_cores",
            pick(rng, &[0, 0, 0, 0, 1, 2]).min(4 / (cores * schedulers)),
        ),
        ("texture_units", pick(rng, &[0, 0, 0, 1, 1, 2, 4])),
        ("texture_cache_bytes", 128 << pick(rng, &[0, 1, 3, 6])),
        ("issue_width", rng.u32(1..=2)),
        (
            "l2_bytes",
            (32 * partitions).max(128) << pick(rng, &[0, 1, 3, 5, 9]),
        ),
        ("dram_banks", 1 << rng.u32(..5)),
        ("dram_row_bytes", 32 << pick(rng, &[0, 2, 6, 9])),
        ("dram_row_cycles", pick(rng, &[1, 3, 8, 24])),
        ("warps", warps),
        ("registers", 128 * groups_a_warp * warps),
        (
            "shared_bytes",
            pick(rng, &[some_shared, some_shared, 48 << 10, 128 << 10]),
        ),
        ("scoreboard_entries", rng.u32(1..=8)),
        (
            "stack_depth",
            pick_weighted(rng, &[(1, shallow), (2, 24), (2, 33), (5, 64)]),
        ),
        (
            "collectors",
            pick_weighted(rng, &[(1, 1), (4, 2), (2, some_collectors)]),
        ),
        ("issue_queue", pick(rng, &[4, 8, 16])),
        ("load_store_queue", pick(rng, &[4, 8, 16])),
        ("icache_bytes", 64 << pick(rng, &[0, 2, 4, 5, 6, 7, 11])),
        (
            "dcache_bytes",
            (128 << pick(rng, &[0, 1, 2, 3, 5, 7, 10])).max(32 * ways),
        ),
        (
            "ccache_bytes",
            (128 << pick(rng, &[0, 1, 2, 4, 9])).max(32 * ways),
        ),
        (
            "memory_bytes",
            pick(rng, &[1 << 20, 32 << 20, 1 << 31, some_memory]),
        ),
        (
            "memory_latency",
            pick_weighted(rng, &[(4, 1), (4, 2), (6, 5), (6, 11), (6, 20), (1, slow)]),
        ),
        (
            "memory_bytes_per_cycle",
            pick_weighted(rng, &[(1, 1), (1, 3), (5, 8), (4, 16), (8, 32)]),
        ),
    ];
    let orders = [
        "smaller-first",
        "larger-first",
        "taken-first",
        "fallthrough-first",
    ];
    let (banks, streams) = (
        (lanes << rng.u32(..3)).min(32).to_string(),
        rng.u32(1..=8).to_string(),
    );
    let switch = |rng: &mut Rng| pick(rng, &["auto", "auto", "true", "false"]);
    let words = [
        ("shared_banks", pick(rng, &["lanes", "lanes", &banks])),
        ("streams", pick(rng, &["auto", "1", &streams])),
        ("parallel_reads", switch(rng)),
        ("issue_ahead", switch(rng)),
        ("early_wakeup", switch(rng)),
        ("skip_empty_beats", switch(rng)),
        ("special_queue", switch(rng)),
        ("scalar_path", pick(rng, &["auto", "auto", "auto", "false"])),
        ("half", pick(rng, &["false", "false", "true"])),
        ("l2", pick(rng, &["auto", "auto", "auto", "always"])),
        ("dcache_write", pick(rng, &["through", "back"])),
        (
            "dcache_replacement",
            pick(rng, &["round-robin", "lru", "fifo", "random"]),
        ),
        ("scheduler", pick(rng, &["lrr", "gto", "two-level"])),
        ("scoreboard", pick(rng, &["bits", "entries"])),
        ("divergence", pick(rng, &["stack", "its"])),
        ("dram", pick(rng, &["ideal", "banked"])),
        ("dram_scheduler", pick(rng, &["fifo", "fr-fcfs", "fr-fcfs"])),
        ("branch_order", pick(rng, &orders)),
        (
            "bank_layout",
            pick(rng, &["naive", "swizzled", "skewed", "skewed", "skewed"]),
        ),
        ("bank_ports", pick(rng, &["single", "dual"])),
    ];
    let numbers = numbers.map(|(key, value)| format!("{key}={value}"));
    let words = words.map(|(key, value)| format!("{key}={value}"));
    numbers.into_iter().chain(words).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_key_varies_unless_it_is_fixed() {
        let cores = Cores::Random(vec!["lanes=4".to_owned()]);
        let files = (0..200).map(|seed| cores.draw(seed).unwrap().to_string());
        let lines: BTreeSet<String> = files
            .flat_map(|file| Vec::from_iter(file.lines().map(str::to_owned)))
            .collect();
        let default = Config::default().to_string();
        let is_setting = |line: &&str| !line.starts_with('#');
        for (key, _) in (default.lines().filter(is_setting)).filter_map(|it| it.split_once('=')) {
            let values = lines.iter().filter(|line| line.starts_with(key)).count();
            assert_eq!(values > 1, key != "lanes ", "{key}has {values} values");
        }
    }
}
