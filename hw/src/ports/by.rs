//! What a [`Bundle`](crate::primitives::Bundle) can have a member for.

use heddle_isa::Config;

use crate::primitives::Dimension;

/// The banks of a register file.
pub const BANKS: u32 = 4;

macro_rules! dimensions {
    ($($(#[$about:meta])* $name:ident: $count:expr;)+) => {$(
        $(#[$about])*
        pub struct $name;

        impl Dimension for $name {
            fn count(config: &Config) -> u32 {
                let count: fn(&Config) -> u32 = $count;
                count(config)
            }
        }
    )+};
}

dimensions! {
    Core: Config::cores;
    Partition: Config::schedulers;
    /// The requests that the instruction cache takes in a cycle.
    FetchPort: |config| config.icache_ports().min(config.schedulers());
    MemoryPartition: Config::memory_partitions;
    /// The threads that the load/store unit takes together.
    Thread: Config::access_threads;
    /// The words that it moves in a cycle. There are always enough for one thread's 128 bits.
    Column: |config| config.access_threads().max(4);
    /// The instructions that a warp can issue in one cycle, the older first.
    Way: Config::issue_width;
    Bank: |_| BANKS;
    Lane: Config::lanes;
    /// `a`, `b` and `c`.
    Operand: |_| 3;
    /// The two instructions that are fetched together.
    Pair: |_| 2;
}
