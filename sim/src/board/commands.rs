//! The protocol's commands, for any amount of data.

use std::ops::Range;

use heddle_hw::board::Description;
use heddle_hw::board::protocol::*;
use heddle_isa::abi::LINE_BYTES;

use super::frame::{Request, to_bytes, to_words};
use super::link::Link;
use super::{Board, Connection, Progress, Stage};
use crate::Error;
use heddle_model::memory::Memory;

// The most that one request covers. Several writes fit the board's buffer at once, and even a
// simulated board is soon done with each.
pub(super) const WRITE_BYTES: u32 = 512;
const READ_BYTES: u32 = 1024;
const FILL_BYTES: u32 = 16 << 10;
const CHECKSUM_BYTES: u32 = 4096;

impl Board {
    pub(super) fn connect(connection: &Connection) -> Result<Self, Error> {
        let mut link = Link::open(connection)?;
        // The first half holds the whole of most descriptions.
        let mut text = describe(&mut link, Description::WORDS / 2)?;
        if text.last() != Some(&0) {
            text = describe(&mut link, Description::WORDS)?;
        }
        let Some(description) = Description::from_bytes(&text).filter(|it| link.adopt(it)) else {
            return Err(link.give_up(
                "the board's description cannot be read; build its bitstream again with this \
                 version's `heddle synth`",
            ));
        };
        let mut board = Self {
            link,
            description,
            launches: 0,
            progress: Box::new(|_| {}),
        };
        board.restart(RESET, 1)?;
        Ok(board)
    }

    /// Writes a register that resets the core and the SDRAM, and starts a session.
    pub(super) fn restart(&mut self, register: u32, value: u32) -> Result<(), Error> {
        (self.link.in_session, self.launches) = (false, 0);
        self.write_registers(&[(register, &[value])])?;
        self.write_registers(&[(SESSION, &[1])])?;
        self.link.in_session = true;
        Ok(())
    }

    pub(super) fn report(&mut self, stage: Stage, done: u64, total: u64) {
        (self.progress)(Progress { stage, done, total });
    }

    pub(super) fn read_registers(&mut self, first: u32, count: u32) -> Result<Vec<u32>, Error> {
        let mut values = vec![0; count as usize];
        let request = Request::query(READ_REGISTERS, first, count);
        self.link.exchange([request], |request, data| {
            let start = (request.address - first) as usize / 4;
            values[start..][..data.len()].copy_from_slice(data);
        })?;
        Ok(values)
    }

    /// Writes runs of registers, in any order.
    pub(super) fn write_registers(&mut self, runs: &[(u32, &[u32])]) -> Result<(), Error> {
        let requests = runs.iter().flat_map(|&(first, values)| {
            let addresses = (first..).step_by(WRITE_BYTES as usize);
            (addresses.zip(values.chunks(WRITE_BYTES as usize / 4)))
                .map(|(address, values)| Request::write(WRITE_REGISTERS, address, values))
        });
        self.link.exchange(requests, |_, _| {})
    }

    /// Copies `written` from `memory` to the board, and fills each range of `filled`, which is
    /// whole lines, with its word.
    pub(super) fn upload(
        &mut self,
        memory: &Memory,
        written: &[Range<u32>],
        filled: &[(Range<u32>, u32)],
    ) -> Result<(), Error> {
        let writes = pieces(written, WRITE_BYTES).map(|piece| {
            Request::write(WRITE_MEMORY, piece.start, &to_words(&memory.bytes(piece)))
        });
        let fills = filled.iter().flat_map(|(range, word)| {
            (pieces(std::slice::from_ref(range), FILL_BYTES))
                .map(|piece| Request::fill(piece.start, piece.len() as u32 / LINE_BYTES, *word))
        });
        // A fill takes no time beside a write, so it counts only if there is nothing else.
        let (counted, total) = match written {
            [] => (FILL_MEMORY, length(filled.iter().map(|(range, _)| range))),
            _ => (WRITE_MEMORY, length(written)),
        };
        self.transfer(
            Stage::Upload,
            total,
            fills.chain(writes),
            |it, _| match it.command {
                command if command != counted => 0,
                FILL_MEMORY => u32::from(it.count) * LINE_BYTES,
                _ => 4 * it.data.len() as u32,
            },
        )
    }

    /// Shows the bytes of `ranges` to `arrived`, a piece at a time, each with its address.
    pub(super) fn download(
        &mut self,
        ranges: &[Range<u32>],
        mut arrived: impl FnMut(u32, &[u8]),
    ) -> Result<(), Error> {
        let requests = pieces(ranges, READ_BYTES).map(|piece| over(READ_MEMORY, piece));
        self.transfer(Stage::Download, length(ranges), requests, |it, data| {
            arrived(it.address, &to_bytes(data));
            4 * data.len() as u32
        })
    }

    /// The pieces of `ranges` whose CRC on the board is not that of the `expected` bytes, in order.
    pub(super) fn compare(
        &mut self,
        ranges: &[Range<u32>],
        expected: impl Fn(Range<u32>) -> Vec<u8>,
    ) -> Result<Vec<Range<u32>>, Error> {
        let mut different = Vec::new();
        let requests = pieces(ranges, CHECKSUM_BYTES).map(|piece| over(CHECKSUM_MEMORY, piece));
        self.transfer(Stage::Compare, length(ranges), requests, |it, crc| {
            let bytes = 4 * u32::from(it.count);
            let piece = it.address..it.address + bytes;
            if crc != [heddle_isa::checksum(&expected(piece.clone()))] {
                different.push(piece);
            }
            bytes
        })?;
        different.sort_by_key(|piece| piece.start);
        Ok(different)
    }

    /// An exchange whose progress is reported. `answered` says how much of `total` each reply is.
    fn transfer(
        &mut self,
        stage: Stage,
        total: u64,
        requests: impl Iterator<Item = Request>,
        mut answered: impl FnMut(&Request, &[u32]) -> u32,
    ) -> Result<(), Error> {
        let mut done = 0;
        if total > 0 {
            self.report(stage, done, total);
        }
        self.link.exchange(requests, |request, data| {
            let step = answered(request, data);
            if step > 0 {
                done += u64::from(step);
                (self.progress)(Progress { stage, done, total });
            }
        })
    }
}

fn describe(link: &mut Link, words: u32) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    let request = Request::query(DESCRIBE, link.nonce, words);
    link.exchange([request], |_, data| text = to_bytes(data))?;
    Ok(text)
}

/// A query that counts the words of `range`.
fn over(command: u8, range: Range<u32>) -> Request {
    Request::query(command, range.start, range.len() as u32 / 4)
}

fn length<'a>(ranges: impl IntoIterator<Item = &'a Range<u32>>) -> u64 {
    ranges.into_iter().map(|range| range.len() as u64).sum()
}

/// Cuts each range into pieces of at most `bytes`.
pub(super) fn pieces(ranges: &[Range<u32>], bytes: u32) -> impl Iterator<Item = Range<u32>> {
    ranges.iter().flat_map(move |range| {
        let starts = range.clone().step_by(bytes as usize);
        starts.map(move |start| start..range.end.min(start + bytes))
    })
}
