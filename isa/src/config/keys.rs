//! The table of configuration keys: each one's values, default and meaning.

use super::domains::{Choices, Domain, Flag, Numbers, Or, Switch, ZeroOr};

/// A key, for code that treats all keys alike.
pub(crate) struct Key {
    pub name: &'static str,
    pub summary: &'static str,
    /// The values that it takes, in words.
    pub allowed: fn() -> String,
    /// Its value, as TOML.
    pub get: fn(&Config) -> String,
    /// Sets it from text; `None` if it cannot take that value.
    pub set: fn(&mut Config, &str) -> Option<()>,
}

macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant),+
        }

        impl $name {
            const CHOICES: Choices<Self> = Choices(&[$(($text, Self::$variant)),+]);
        }
    };
}

choices! {
    /// How the warp scheduler picks among the ready warps.
    SchedulerKind {
        /// The next one after the warp that issued last.
        LooseRoundRobin = "lrr",
        /// The warp that issued last, or else the oldest.
        GreedyThenOldest = "gto",
        /// Round robin within a group of four warps, moving on when the whole group stalls.
        TwoLevel = "two-level",
    }
}

choices! {
    /// How the scoreboard remembers pending writes.
    ScoreboardKind {
        /// A bit for each register.
        Bits = "bits",
        /// A few entries a warp, each naming one instruction's destinations.
        Entries = "entries",
    }
}

choices! {
    /// Which side of a divergent branch runs first. Between equal sides it is the taken one.
    BranchOrder {
        SmallerFirst = "smaller-first",
        LargerFirst = "larger-first",
        TakenFirst = "taken-first",
        FallthroughFirst = "fallthrough-first",
    }
}

choices! {
    /// Which bank holds a register.
    BankLayout {
        /// `register mod 4`
        Naive = "naive",
        /// `(register + warp) mod 4`
        Swizzled = "swizzled",
        /// `(register + warp + beat) mod 4`
        Skewed = "skewed",
    }
}

choices! {
    /// What a register bank can do in one cycle.
    BankPorts {
        /// A read or a write. The write goes first.
        Single = "single",
        /// A read and a write.
        Dual = "dual",
    }
}

choices! {
    /// How a warp follows threads that take different paths.
    Divergence {
        /// A SIMT stack runs one path to its reconvergence PC, and then the next.
        Stack = "stack",
        /// Each thread has its own PC, and paths meet at convergence barriers, as from Volta on.
        IndependentThreads = "its",
    }
}

choices! {
    /// What the simulated DRAM is like.
    DramKind {
        /// Every access takes the same time.
        Ideal = "ideal",
        /// Each bank has one row open, and takes time to open another.
        Banked = "banked",
    }
}

choices! {
    /// Which waiting request the DRAM controller serves next.
    DramScheduler {
        /// The oldest.
        Fifo = "fifo",
        /// The oldest whose row is open, or else the oldest: first ready, first come first served.
        FirstReady = "fr-fcfs",
    }
}

choices! {
    /// What a store does in the L1.
    WritePolicy {
        /// It goes on to the next level, and its line leaves the cache.
        Through = "through",
        /// It changes its line, which goes to the next level when it is replaced.
        Back = "back",
    }
}

choices! {
    /// Which line of a full set makes way for a new one.
    Replacement {
        /// That of the next way, in one rotation that all the sets share.
        RoundRobin = "round-robin",
        /// The one that was used longest ago.
        LeastRecentlyUsed = "lru",
        /// The one that came longest ago.
        FirstIn = "fifo",
        Random = "random",
    }
}

choices! {
    /// When the GPU has an L2.
    L2Presence {
        /// When it has several cores or several memory partitions.
        Auto = "auto",
        Always = "always",
    }
}

macro_rules! keys {
    ($($name:ident: $ty:ty = $default:expr, $domain:expr, $summary:literal;)+) => {
        /// A core's configuration. Every value of this type is valid.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct Config {
            $($name: $ty),+
        }

        impl Default for Config {
            /// The `default` preset.
            fn default() -> Self {
                Self { $($name: $default),+ }
            }
        }

        impl Config {
            $(
                #[doc = $summary]
                pub fn $name(&self) -> $ty {
                    self.$name
                }
            )+
        }

        pub(crate) const KEYS: &[Key] = &[$(Key {
            name: stringify!($name),
            summary: $summary,
            allowed: || $domain.describe(),
            get: |config| $domain.toml(config.$name),
            set: |config, text| $domain.parse(text).map(|value| config.$name = value),
        }),+];
    };
}

keys! {
    lanes: u32 = 8, Numbers::PowersOfTwo(1, 32),
        "Physical lanes in each unit. A warp of 32 threads passes through them in 32 / lanes beats.";
    warps: u32 = 32, Numbers::All(1, 64),
        "Warps that the core holds at once.";
    registers: u32 = 32768, Numbers::MultiplesOf(128, 128, 262_144),
        "32-bit registers in the core, shared out among the resident threads.";
    shared_bytes: u32 = 48 << 10, Numbers::MultiplesOf(128, 128, 1 << 17),
        "Shared memory in the core, shared out among the resident blocks.";
    scheduler: SchedulerKind = SchedulerKind::GreedyThenOldest, SchedulerKind::CHOICES,
        "The warp scheduler: loose round robin, greedy-then-oldest, or round robin in groups of four.";
    scoreboard: ScoreboardKind = ScoreboardKind::Entries, ScoreboardKind::CHOICES,
        "Pending writes are tracked with a bit per register, or with a few entries a warp.";
    scoreboard_entries: u32 = 5, Numbers::All(1, 8),
        "Instructions with a result that a warp can have in flight, with the `entries` scoreboard.";
    branch_order: BranchOrder = BranchOrder::SmallerFirst, BranchOrder::CHOICES,
        "Which side of a divergent branch runs first.";
    stack_depth: u32 = 64, Numbers::All(1, 64),
        "Entries in a warp's SIMT stack, the top one included. No kernel needs more than 63.";
    bank_layout: BankLayout = BankLayout::Skewed, BankLayout::CHOICES,
        "A row's bank is its register's number mod 4. `swizzled` first adds the warp's number, and `skewed` also the beat's.";
    bank_ports: BankPorts = BankPorts::Dual, BankPorts::CHOICES,
        "In one cycle a register bank does a read or a write, or both.";
    collectors: u32 = 2, Numbers::All(1, 8),
        "Operand collectors. With two or more, one is kept for the load/store unit, and the warps are shared out among the rest. The optional units share one more.";
    icache_bytes: u32 = 8192, Numbers::PowersOfTwo(64, 1 << 17),
        "The size of the instruction cache. An instruction takes 8 bytes.";
    dcache_bytes: u32 = 16384, Numbers::PowersOfTwo(128, 1 << 17),
        "The size of the L1 data cache. Its lines have 32 bytes.";
    ccache_bytes: u32 = 2048, Numbers::PowersOfTwo(128, 1 << 16),
        "The size of the constant cache, which has the same lines and ways.";
    memory_bytes: u32 = 32 << 20, Numbers::MultiplesOf(4096, 1 << 16, 1 << 31),
        "The size of device memory.";
    memory_latency: u32 = 20, Numbers::All(1, 10_000),
        "Cycles from a request to the simulated DRAM's answer.";
    memory_bytes_per_cycle: u32 = 8, Numbers::All(1, 32),
        "The simulated DRAM's bandwidth, for each memory partition. Without an L2, at most 16 are used.";
    divergence: Divergence = Divergence::Stack, Divergence::CHOICES,
        "A SIMT stack, or independent thread scheduling, which ignores `branch_order` and `stack_depth`.";
    schedulers: u32 = 1, Numbers::PowersOfTwo(1, 4),
        "Warp schedulers. Each has its share of the warps and registers, and its own collectors and lanes.";
    issue_width: u32 = 1, Numbers::All(1, 2),
        "Instructions of one warp that a scheduler can issue in a cycle, if they are independent.";
    cores: u32 = 1, Numbers::All(1, 16),
        "Cores. Every key above but those of memory is for each of them.";
    l2_bytes: u32 = 64 << 10, Numbers::PowersOfTwo(128, 1 << 20),
        "The size of the L2 cache, if there is one. The memory partitions have equal slices of it.";
    dram: DramKind = DramKind::Ideal, DramKind::CHOICES,
        "A DRAM whose accesses all take the same time, or one with banks, rows and a controller. The next four keys are for that.";
    dram_scheduler: DramScheduler = DramScheduler::FirstReady, DramScheduler::CHOICES,
        "The DRAM controller serves the oldest request, or first those whose row is open.";
    dram_banks: u32 = 8, Numbers::PowersOfTwo(1, 16),
        "Banks in the DRAM. Each has one row open, and consecutive rows are in consecutive banks.";
    dram_row_bytes: u32 = 2048, Numbers::PowersOfTwo(32, 1 << 14),
        "The size of a row of the DRAM.";
    dram_row_cycles: u32 = 24, Numbers::All(1, 200),
        "Cycles that a bank takes to close its row and open another.";
    dcache_ways: u32 = 4, Numbers::PowersOfTwo(1, 16),
        "Lines in each set of the L1.";
    dcache_replacement: Replacement = Replacement::RoundRobin, Replacement::CHOICES,
        "Which line of a full set of the L1 makes way for a new one.";
    dcache_write: WritePolicy = WritePolicy::Through, WritePolicy::CHOICES,
        "A store passes through the L1, or stays there. With several cores, only stores to local memory can stay.";
    dcache_mshrs: u32 = 64, Numbers::All(1, 512),
        "Lines that the L1 can be waiting for at once.";
    shared_banks: Option<u32> = None, Or("lanes", Numbers::PowersOfTwo(1, 32)),
        "Banks of shared memory, and threads that the load/store unit takes together. It cannot be below `lanes`.";
    clusters: u32 = 1, Numbers::PowersOfTwo(1, 16),
        "Ports from the cores to the crossbar. Core n uses port n mod clusters.";
    memory_partitions: u32 = 1, Numbers::PowersOfTwo(1, 16),
        "Memory partitions. Each has a slice of the L2, and a DRAM of its own.";
    l2: L2Presence = L2Presence::Auto, L2Presence::CHOICES,
        "With `auto`, there is an L2 only if there are several cores or memory partitions.";
    streams: Option<u32> = None, Or("auto", Numbers::All(1, 8)),
        "Launches that can be under way at once. With `auto` it is 1 for one core, and 4 for several.";
    issue_queue: u32 = 16, Numbers::PowersOfTwo(4, 16),
        "Arithmetic instructions that can have been picked, and have yet to enter a collector.";
    load_store_queue: u32 = 4, Numbers::PowersOfTwo(4, 16),
        "The same for the load/store unit. A short queue lets fewer warps compete for the data cache.";
    parallel_reads: Option<bool> = None, Switch,
        "A collector reads all of an instruction's operands at once, and not one after another.";
    issue_ahead: Option<bool> = None, Switch,
        "A warp issues its second buffered instruction, and fetches more, before the first has taken effect.";
    early_wakeup: Option<bool> = None, Switch,
        "The scoreboard lets a warp go just in time for an arithmetic result, and not after it is written.";
    skip_empty_beats: Option<bool> = None, Switch,
        "A beat in which no thread executes takes no cycle.";
    special_queue: Option<bool> = None, Switch,
        "Special functions wait in a queue of their own, while other arithmetic goes on.";
    scalar_path: Option<bool> = None, Switch,
        "An instruction on uniform or affine values takes one beat. It needs 8 or 16 lanes, and `bank_layout=skewed`.";
    icache_ports: u32 = 1, Numbers::PowersOfTwo(1, 4),
        "Pairs of instructions that the core can fetch in a cycle. A scheduler uses one port, so at most `schedulers` are built.";
    fp64_lanes: u32 = 0, ZeroOr(Numbers::PowersOfTwo(1, 32)),
        "Lanes in each scheduler's FP64 unit. Without this unit, or one of the next three, the compiler uses instruction sequences.";
    half: bool = false, Flag,
        "Each scheduler has a unit for f16 and bf16, which does two operations in each of `lanes` lanes.";
    tensor_cores: u32 = 0, ZeroOr(Numbers::PowersOfTwo(1, 8)),
        "Tensor cores for each scheduler. One does 128 multiply-adds of f16 in a cycle.";
    texture_units: u32 = 0, ZeroOr(Numbers::PowersOfTwo(1, 4)),
        "Texture units for each scheduler. One reads a texel in a cycle.";
    texture_cache_bytes: u32 = 4096, Numbers::PowersOfTwo(128, 8192),
        "The size of each texture unit's cache.";
}
