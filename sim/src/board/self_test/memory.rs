//! Tests of the SDRAM's wires and cells.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;

use heddle_hw::board::protocol::{READ_MEMORY, WRITE_MEMORY};
use heddle_isa::abi::LINE_BYTES;

use crate::Error;
use crate::board::Board;
use crate::board::commands::pieces;
use crate::board::frame::{Request, to_bytes, to_words};
use heddle_model::memory::Memory;

/// Each page of this size is filled with a word of its own.
const PAGE_BYTES: u32 = 4096;

/// The most random data that is sent, since the link is far slower than a fill.
const RANDOM_BYTES: u32 = 64 << 10;

/// One test of the SDRAM. Each takes for granted that those before it have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryTest {
    /// Walks a one and a zero across the 16 data lines.
    DataLines,
    /// Writes each word of a line by itself.
    ByteMasks,
    /// Writes to addresses that differ in one bit, across the whole chip.
    AddressLines,
    /// Gives every bit both values, and then sends random data.
    Patterns,
}

impl MemoryTest {
    pub const ALL: &'static [Self] = &[
        Self::DataLines,
        Self::ByteMasks,
        Self::AddressLines,
        Self::Patterns,
    ];
}

impl fmt::Display for MemoryTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DataLines => "data lines",
            Self::ByteMasks => "byte masks",
            Self::AddressLines => "address lines",
            Self::Patterns => "patterns",
        })
    }
}

impl Board {
    /// Says what is wrong, a line for each thing. The patterns cover the first `bytes` of memory,
    /// or all of it if that is less.
    pub fn test_memory(&mut self, test: MemoryTest, bytes: u32) -> Result<Vec<String>, Error> {
        if test != MemoryTest::Patterns {
            self.expect_native()?;
        }
        match test {
            MemoryTest::DataLines => self.test_data_lines(),
            MemoryTest::ByteMasks => self.test_byte_masks(),
            MemoryTest::AddressLines => self.test_address_lines(),
            MemoryTest::Patterns => {
                let bytes = bytes.clamp(1, self.description.sdram_bytes);
                self.test_patterns(bytes.next_multiple_of(LINE_BYTES))
            }
        }
    }

    fn test_data_lines(&mut self) -> Result<Vec<String>, Error> {
        // All at one address, so that a bad address line cannot be taken for a bad data line.
        let mut trials = Vec::new();
        for pin in 0..16 {
            let one = 1_u32 << pin;
            let found = self.write_and_read(0, &[one | !one << 16])?[0];
            trials.extend([(one, found), (!one, found >> 16)]);
        }
        let describe = |pin: u32| {
            let bits = trials
                .iter()
                .map(|(sent, found)| (sent >> pin & 1, found >> pin & 1));
            let wrong = bits.clone().filter(|(sent, found)| sent != found).count();
            let ones = bits.filter(|&(_, found)| found == 1).count();
            match ones {
                _ if wrong == 0 => None,
                0 => Some(format!("DQ{pin} is stuck at 0")),
                _ if ones == trials.len() => Some(format!("DQ{pin} is stuck at 1")),
                _ => Some(format!(
                    "DQ{pin} is wrong in {wrong} of {} reads",
                    trials.len()
                )),
            }
        };
        let problems: Vec<String> = (0..16).filter_map(describe).collect();
        Ok(match problems.len() {
            16 => vec![
                "all 16 are wrong: suspect the timing, the clock, or a command or address line"
                    .to_owned(),
            ],
            _ => problems,
        })
    }

    fn test_byte_masks(&mut self) -> Result<Vec<String>, Error> {
        let mut wrong = 0;
        let mut line = [0; LINE_BYTES as usize / 4];
        self.write_words(&[(0, &line)])?;
        for index in 0..line.len() {
            line[index] = 0x1111_1111 * (index as u32 + 1);
            self.write_words(&[(4 * index as u32, &line[index..=index])])?;
            let found = self.read_words(&[0], line.len() as u32)?;
            wrong |= (line.iter().zip(found)).fold(0, |all, (a, b)| all | a ^ b);
        }
        let pins = (0..2).filter(|pin| wrong & 0x00ff_00ff << (8 * pin) != 0);
        Ok(pins
            .map(|pin| format!("DQM{pin} does not protect its byte"))
            .collect())
    }

    fn test_address_lines(&mut self) -> Result<Vec<String>, Error> {
        let size = self.description.sdram_bytes;
        let mut bad_bits = BTreeSet::new();
        let mut problems = Vec::new();
        // From all zeros and from all ones, since two joined lines may act as an AND or as an OR.
        for base in [0, size - 4] {
            let others = (2..size.ilog2()).map(|bit| base ^ 1 << bit);
            let addresses: Vec<u32> = others.chain([base]).collect();
            // Each word names its own address, so one that is overwritten says by which.
            let marks: Vec<[u32; 1]> = addresses.iter().map(|address| [!address]).collect();
            let writes = addresses
                .iter()
                .zip(&marks)
                .map(|(&at, mark)| (at, &mark[..]));
            self.write_words(&writes.collect::<Vec<_>>())?;
            for (&address, found) in addresses.iter().zip(self.read_words(&addresses, 1)?) {
                if addresses.contains(&!found) {
                    bad_bits.extend((0..32).filter(|bit| (address ^ !found) >> bit & 1 != 0));
                } else {
                    problems.push(wrong_word(address, found, !address));
                }
            }
        }
        let name = |bit| format!("{} has no effect (address bit {bit})", self.pin_of(bit));
        Ok(bad_bits.into_iter().map(name).chain(problems).collect())
    }

    /// The controller puts consecutive lines in different banks.
    fn pin_of(&self, bit: u32) -> String {
        let first_row_bit = self.description.column_bits + 3;
        match bit {
            ..5 => format!("A{} of the column", bit - 1),
            5..7 => format!("BA{}", bit - 5),
            _ if bit < first_row_bit => format!("A{} of the column", bit - 3),
            _ => format!("A{} of the row", bit - first_row_bit),
        }
    }

    fn test_patterns(&mut self, bytes: u32) -> Result<Vec<String>, Error> {
        let (all, unused) = (0..bytes, Memory::new(0));
        let all = std::slice::from_ref(&all);
        for flip in [0, u32::MAX] {
            // The halves are opposites, so every data line changes in every cycle.
            let word = |address: u32| {
                let half = (address / PAGE_BYTES).wrapping_mul(0x9e37) & 0xffff;
                (half | !half << 16) ^ flip
            };
            let pages = pieces(all, PAGE_BYTES).map(|page| (page.clone(), word(page.start)));
            self.upload(&unused, &[], &pages.collect::<Vec<_>>())?;
            let expected = |it: Range<u32>| to_bytes(&it.step_by(4).map(word).collect::<Vec<_>>());
            let problems = self.verify(all, expected)?;
            if !problems.is_empty() {
                return Ok(problems);
            }
        }
        let mut random = vec![0; bytes.min(RANDOM_BYTES) as usize];
        fastrand::Rng::with_seed(0).fill(&mut random);
        let (mut memory, range) = (Memory::new(RANDOM_BYTES), 0..random.len() as u32);
        memory.write(0, &random);
        let range = std::slice::from_ref(&range);
        self.upload(&memory, range, &[])?;
        self.verify(range, |piece| memory.bytes(piece))
    }

    fn verify(
        &mut self,
        ranges: &[Range<u32>],
        expected: impl Fn(Range<u32>) -> Vec<u8>,
    ) -> Result<Vec<String>, Error> {
        let different = self.compare(ranges, &expected)?;
        let Some(page) = different.first() else {
            return Ok(Vec::new());
        };
        let mut first = None;
        self.download(&different[..1], |start, bytes| {
            let expected = to_words(&expected(start..start + bytes.len() as u32));
            let mut words = (start..).step_by(4).zip(to_words(bytes)).zip(expected);
            first = first.or(words.find(|((_, found), expected)| found != expected));
        })?;
        Ok(vec![
            format!("{} of the 4 KiB pages are wrong", different.len()),
            match first {
                Some(((address, found), expected)) => wrong_word(address, found, expected),
                None => format!("the one at {:#x} reads differently each time", page.start),
            },
        ])
    }

    pub(super) fn write_and_read(
        &mut self,
        address: u32,
        words: &[u32],
    ) -> Result<Vec<u32>, Error> {
        self.write_words(&[(address, words)])?;
        self.read_words(&[address], words.len() as u32)
    }

    fn write_words(&mut self, runs: &[(u32, &[u32])]) -> Result<(), Error> {
        let write =
            |&(address, words): &(u32, &[u32])| Request::write(WRITE_MEMORY, address, words);
        self.link.exchange(runs.iter().map(write), |_, _| {})
    }

    /// The `count` words from each of `starts` on, one run after another.
    fn read_words(&mut self, starts: &[u32], count: u32) -> Result<Vec<u32>, Error> {
        let mut words = HashMap::new();
        let requests = starts
            .iter()
            .map(|&it| Request::query(READ_MEMORY, it, count));
        self.link.exchange(requests, |request, data| {
            words.extend((request.address..).step_by(4).zip(data.iter().copied()));
        })?;
        let addresses = starts
            .iter()
            .flat_map(|start| (0..count).map(move |n| start + 4 * n));
        Ok(addresses.map(|address| words[&address]).collect())
    }
}

fn wrong_word(address: u32, found: u32, expected: u32) -> String {
    format!("the word at {address:#x} reads {found:#010x}, not {expected:#010x}")
}
