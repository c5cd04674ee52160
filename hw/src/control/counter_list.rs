//! The counters that a GPU has: the rows of their [table](COUNTER_ROWS), and one for each added unit.

use heddle_isa::{Config, DramKind, WritePolicy};

use super::map;
use crate::ports::{COUNTER_ROWS, Scope};
use crate::units::Unit;

/// The load/store and arithmetic units have rows of their own in the table.
const UNITS_WITH_ROWS: usize = 2;

/// One performance counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    pub name: &'static str,
    pub meaning: &'static str,
    /// That of its low word.
    pub address: u32,
    /// How many blocks add to it.
    pub(super) sources: u32,
    /// Where its field lies in the bits of [`Counts`](crate::ports::Counts).
    pub(super) offset: u32,
    pub(super) bits: u32,
}

/// The counters of this GPU, in the order of their registers.
pub fn counters(config: &Config) -> Vec<Counter> {
    let partitions = config.cores() * config.schedulers();
    let rows = COUNTER_ROWS.iter().map(|row| {
        let sources = match row.scope {
            Scope::Gpu => 1,
            Scope::L2 => config.memory_partitions() * u32::from(config.has_l2()),
            Scope::Dram => {
                config.memory_partitions() * u32::from(config.dram() == DramKind::Banked)
            }
            Scope::WriteBack => {
                config.cores() * u32::from(config.dcache_write() == WritePolicy::Back)
            }
            Scope::Core => config.cores(),
            Scope::Partition => partitions,
            Scope::ScalarPath => partitions * u32::from(config.has_scalar_path()),
            Scope::Texture => partitions * u32::from(config.texture_units() > 0),
        };
        (row.name, row.meaning, sources, row.bits as u32)
    });
    let units = Unit::built(config).skip(UNITS_WITH_ROWS);
    let beats = units.map(|row| {
        (
            row.beats_counter,
            "Beats that enter the unit.",
            partitions,
            1,
        )
    });

    let (mut list, mut offset) = (Vec::new(), 0);
    for (number, (name, meaning, sources, bits)) in rows.chain(beats).enumerate() {
        if number == COUNTER_ROWS.len() {
            offset += UNITS_WITH_ROWS as u32;
        }
        let address = map::COUNTERS + 8 * number as u32;
        list.extend((sources > 0).then_some(Counter {
            name,
            meaning,
            address,
            sources,
            offset,
            bits,
        }));
        offset += bits;
    }
    list
}
