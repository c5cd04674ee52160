//! The simulated DRAM behind a memory partition's port.

use std::collections::VecDeque;

use heddle_hw::memory::interconnect::device_address;
use heddle_isa::Config;
use heddle_isa::abi::LINE_BYTES;

use super::banks::Banks;
use crate::DramCycle;
use heddle_model::lanes;
use heddle_model::memory::Memory;

pub(super) type Line = [u8; LINE_BYTES as usize];

/// A read or write of one line.
pub(super) struct Request {
    pub address: u32,
    /// A write's byte enables and data.
    pub write: Option<(u32, Line)>,
}

/// Answers every request in order, `memory_latency` cycles after its line starts to cross the
/// bus. A request takes effect when it is taken.
pub(super) struct Dram<'a> {
    config: &'a Config,
    partition: u32,
    latency: u64,
    banks: Banks,
    /// Each with the cycle from which it may be offered.
    responses: VecDeque<(u64, Line)>,
    /// The oldest response is on offer, and must stay so until it is taken.
    offering: bool,
    stalls: Option<fastrand::Rng>,
    /// How many more cycles each handshake stalls for.
    stalled: [u32; 2],
    now: u64,
}

impl<'a> Dram<'a> {
    pub fn new(config: &'a Config, partition: u32, stalls: Option<fastrand::Rng>) -> Self {
        Self {
            config,
            partition,
            latency: config.memory_latency().into(),
            banks: Banks::new(config),
            responses: VecDeque::new(),
            offering: false,
            stalls,
            stalled: [0; 2],
            now: 0,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.banks.has_room(self.now) && self.stalled[0] == 0
    }

    pub fn response(&self) -> Option<&Line> {
        let (_, line) = self.responses.front().filter(|_| self.offering)?;
        Some(line)
    }

    /// Where in device memory this DRAM's line at `address` is, if it has one there.
    pub fn locate(&self, address: u32) -> Option<u32> {
        let bytes = self.config.memory_bytes();
        (address < bytes / self.config.memory_partitions() && address.is_multiple_of(LINE_BYTES))
            .then(|| device_address(self.config, self.partition, address))
    }

    /// Takes a request. One that is not for a line of memory reads zeros and writes nothing.
    pub fn take(&mut self, request: &Request, memory: &mut Memory) {
        let mut line = Line::default();
        if let Some(address) = self.locate(request.address) {
            memory.read(address, &mut line);
            if let Some((enabled, data)) = &request.write {
                lanes::each(*enabled).for_each(|byte| line[byte] = data[byte]);
                memory.write(address, &line);
                line = Line::default();
            }
        }
        let start = self.banks.take(self.now, request.address);
        self.responses.push_back((start + self.latency, line));
    }

    /// How it stands in this cycle, in which it has taken `request`.
    pub fn show(&self, request: Option<&Request>) -> DramCycle {
        DramCycle {
            request: request.map(|it| (it.address, it.write.is_some())),
            is_busy: self.banks.is_busy(self.now) || self.offering,
            unanswered: self.responses.len() as u32,
        }
    }

    /// Ends a cycle, in which the core was or was not ready for a response.
    pub fn tick(&mut self, response_ready: bool) {
        if self.offering && response_ready {
            self.responses.pop_front();
            self.offering = false;
        }
        self.now += 1;
        if let Some(random) = &mut self.stalls {
            // Short stalls try each handshake, and long ones fill the queues behind it.
            self.stalled = self.stalled.map(|left| match (left, random.u32(..64)) {
                (1.., _) => left - 1,
                (0, 0) => random.u32(..40),
                (0, 1..16) => 1,
                _ => 0,
            });
        }
        let is_due = self
            .responses
            .front()
            .is_some_and(|&(due, _)| due <= self.now);
        self.offering |= is_due && self.stalled[1] == 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cycles in which each of `count` reads, offered back to back, is taken and answered.
    fn timing(settings: [&str; 2], count: usize) -> (Vec<u64>, Vec<u64>) {
        let config = Config::default().with(settings).unwrap();
        let mut memory = Memory::new(config.memory_bytes());
        let mut dram = Dram::new(&config, 0, None);
        let (mut taken, mut answered) = (Vec::new(), Vec::new());
        for cycle in 0..1000 {
            if dram.response().is_some() {
                answered.push(cycle);
            }
            if dram.is_ready() && taken.len() < count {
                dram.take(
                    &Request {
                        address: 0,
                        write: None,
                    },
                    &mut memory,
                );
                taken.push(cycle);
            }
            dram.tick(true);
        }
        (taken, answered)
    }

    #[test]
    fn latency_and_bandwidth_are_as_configured() {
        let usual = timing(["memory_latency=20", "memory_bytes_per_cycle=8"], 3);
        assert_eq!(usual, (vec![0, 4, 8], vec![20, 24, 28]));
        let fastest = timing(["memory_latency=1", "memory_bytes_per_cycle=32"], 3);
        assert_eq!(fastest, (vec![0, 1, 2], vec![1, 2, 3]));
        // Three lines take four cycles.
        let (uneven, _) = timing(["memory_latency=1", "memory_bytes_per_cycle=24"], 7);
        assert_eq!(uneven, [0, 1, 2, 4, 5, 6, 8]);
    }

    #[test]
    fn stalls_keep_responses_in_order_and_on_offer() {
        let config = Config::default();
        let mut memory = Memory::new(config.memory_bytes());
        let random = fastrand::Rng::with_seed(1);
        let mut dram = Dram::new(&config, 0, Some(random));
        let (mut sent, mut answers, mut held) = (0u8, Vec::new(), false);
        for cycle in 0..10_000 {
            let ready = cycle % 3 == 0;
            assert!(!held || dram.response().is_some());
            held = dram.response().is_some() && !ready;
            answers.extend(
                dram.response()
                    .filter(|_| ready)
                    .map(|line| [line[0], line[1]]),
            );
            if dram.is_ready() && sent < 200 {
                // A write of byte 1 alone, and then a read.
                let write = sent.is_multiple_of(2).then_some((0b10, [sent; 32]));
                dram.take(&Request { address: 64, write }, &mut memory);
                sent += 1;
            }
            dram.tick(ready);
        }
        let expected: Vec<_> = (0..100).flat_map(|pair| [[0, 0], [0, 2 * pair]]).collect();
        assert_eq!(answers, expected);
    }
}
