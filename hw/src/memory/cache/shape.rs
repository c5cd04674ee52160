use heddle_isa::abi::LINE_BYTES;
use heddle_isa::{Config, Replacement};

use crate::ports::{max_in_flight, max_writes};

/// The sizes and policies of a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub ways: u32,
    pub sets: u32,
    /// Further sets that only constants use, if it has any.
    pub constant_sets: Option<u32>,
    pub replacement: Replacement,
    /// The most requests that it has taken and not answered, and how many of them may bring operands.
    pub depth: u32,
    pub writes: u32,
    /// The most lines that it can be waiting for.
    pub mshrs: u32,
    /// Whether its clean lines can be dropped all at once.
    pub invalidates: bool,
    /// The bits that a line's number can have.
    pub line_mask: u32,
}

impl Shape {
    pub fn of_l1(config: &Config) -> Self {
        let ways = config.dcache_ways();
        Self {
            ways,
            sets: config.dcache_bytes() / LINE_BYTES / ways,
            constant_sets: Some(config.ccache_bytes() / LINE_BYTES / ways),
            replacement: config.dcache_replacement(),
            depth: max_in_flight(config),
            writes: max_writes(config),
            mshrs: config.dcache_mshrs(),
            invalidates: config.cores() > 1,
            line_mask: (config.memory_bytes() / LINE_BYTES).next_power_of_two() - 1,
        }
    }

    /// That of one slice. Together the slices have room for all that the L1s can ask at once.
    pub fn of_l2(config: &Config) -> Self {
        let lines = config.l2_bytes() / config.memory_partitions() / LINE_BYTES;
        let ways = lines.min(8);
        let asked = config.cores() * max_in_flight(config) / config.memory_partitions();
        let depth = asked.next_power_of_two().clamp(64, 512);
        Self {
            ways,
            sets: lines / ways,
            constant_sets: None,
            replacement: Replacement::LeastRecentlyUsed,
            depth,
            writes: depth,
            mshrs: depth,
            invalidates: true,
            ..Self::of_l1(config)
        }
    }

    /// The constants' first set. It is a power of two, and above the number of any set of either kind.
    pub fn first_constant_set(&self) -> u32 {
        self.constant_sets.map_or(0, |sets| sets.max(self.sets))
    }

    /// One more than the highest number that a set has.
    pub fn all_sets(&self) -> u32 {
        self.first_constant_set() + self.constant_sets.unwrap_or(self.sets)
    }
}
