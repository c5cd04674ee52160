//! When the simulated DRAM's lines cross its bus.

use heddle_isa::abi::LINE_BYTES;
use heddle_isa::{Config, DramKind};

#[derive(Clone, Copy, Default)]
struct Bank {
    open_row: Option<u32>,
    /// When its last line has crossed the bus, so that it can open another row.
    free: u64,
}

/// Lines cross in the order in which they were asked for, each once its row is open. A bank opens a
/// row while the bus is busy with other banks. An ideal DRAM takes no time for that.
///
/// Times here count the bytes that could have crossed, so that a line need not take whole cycles.
pub(super) struct Banks {
    banks: Vec<Bank>,
    row_bytes: u32,
    opening: u64,
    cycle: u64,
    bus_free: u64,
}

impl Banks {
    pub fn new(config: &Config) -> Self {
        let cycle = u64::from(config.memory_bytes_per_cycle());
        let is_banked = config.dram() == DramKind::Banked;
        Self {
            banks: vec![Bank::default(); config.dram_banks() as usize],
            row_bytes: config.dram_row_bytes(),
            opening: u64::from(is_banked) * u64::from(config.dram_row_cycles()) * cycle,
            cycle,
            bus_free: 0,
        }
    }

    /// It takes a request as early as is of use for opening its row.
    pub fn has_room(&self, now: u64) -> bool {
        self.bus_free < (now + 1) * self.cycle + self.opening
    }

    pub fn is_busy(&self, now: u64) -> bool {
        self.bus_free > now * self.cycle
    }

    /// Gives the cycle in which the line at `address` starts to cross.
    pub fn take(&mut self, now: u64, address: u32) -> u64 {
        let (row, count) = (address / self.row_bytes, self.banks.len());
        let bank = &mut self.banks[row as usize % count];
        let mut ready = now * self.cycle;
        if bank.open_row.replace(row) != Some(row) {
            ready = ready.max(bank.free) + self.opening;
        }
        let start = ready.max(self.bus_free);
        self.bus_free = start + u64::from(LINE_BYTES);
        bank.free = self.bus_free;
        start / self.cycle
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When each line crosses, if each is offered as soon as the last is taken.
    fn starts<const N: usize>(addresses: [u32; N]) -> [u64; N] {
        let settings = [
            "dram=banked",
            "dram_banks=2",
            "dram_row_bytes=128",
            "dram_row_cycles=10",
        ];
        let (mut banks, mut now) = (Banks::new(&Config::default().with(settings).unwrap()), 0);
        addresses.map(|address| {
            now = (now..).find(|&it| banks.has_room(it)).unwrap() + 1;
            banks.take(now - 1, address)
        })
    }

    /// A line takes 4 cycles, and opening a row 10.
    #[test]
    fn only_another_row_of_the_same_bank_holds_up_the_bus() {
        assert_eq!(starts([0, 32, 64, 0]), [10, 14, 18, 22]);
        assert_eq!(starts([0, 128, 32, 160]), [10, 14, 18, 22]);
        assert_eq!(starts([0, 256, 32, 288]), [10, 24, 38, 52]);
    }
}
