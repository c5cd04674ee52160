//! Tests for a board that has just been plugged in. None of them needs the core, and all but the
//! first overwrite memory.

mod memory;
mod sweep;

use std::time::{Duration, Instant};

use heddle_hw::board::protocol::{DESCRIBE, DROPPED_FRAMES, WRITE_REGISTERS};

pub use self::memory::MemoryTest;
pub use self::sweep::Sweep;
use super::commands::WRITE_BYTES;
use super::frame::Request;
use super::link::ADAPTER_BYTES;
use super::{Board, Transfers};
use crate::Error;

/// Registers that ignore what is written to them.
const UNUSED_REGISTERS: u32 = 0x7000;

/// What [`Board::test_link`] has measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkTest {
    /// Of a request with no data.
    pub round_trip: Duration,
    /// Data, without the frames around it, in bytes a second.
    pub upload_rate: u64,
    pub download_rate: u64,
    /// The frames that reached the board damaged.
    pub damaged_requests: u64,
    /// The requests that were sent again, for damage in either direction that a pause of the host cannot explain.
    pub retries: u64,
}

impl Board {
    /// Moves about `bytes` each way, without using the SDRAM.
    pub fn test_link(&mut self, bytes: u32) -> Result<LinkTest, Error> {
        self.expect_native()?;
        let damaged = |it: Transfers| it.retries - it.overruns;
        let (started, before) = (Instant::now(), self.transfers());
        let dropped = self.read_registers(DROPPED_FRAMES, 1)?[0];
        let round_trip = started.elapsed();

        let mut rng = fastrand::Rng::with_seed(0);
        let upload_rate = self.rate(bytes, WRITE_BYTES, || {
            let words: Vec<u32> = (0..WRITE_BYTES / 4).map(|_| rng.u32(..)).collect();
            Request::write(WRITE_REGISTERS, UNUSED_REGISTERS, &words)
        })?;
        // An adapter holds two such replies.
        let words = ADAPTER_BYTES as u32 / 8 - 8;
        let download_rate = self.rate(bytes, 4 * words, || Request::query(DESCRIBE, 0, words))?;
        let dropped = self.read_registers(DROPPED_FRAMES, 1)?[0].wrapping_sub(dropped) as u16;
        Ok(LinkTest {
            round_trip,
            upload_rate,
            download_rate,
            damaged_requests: dropped.into(),
            retries: damaged(self.transfers()) - damaged(before),
        })
    }

    /// The bytes a second of enough requests to move `bytes`, at `each` apiece.
    fn rate(&mut self, bytes: u32, each: u32, next: impl FnMut() -> Request) -> Result<u64, Error> {
        let (started, count) = (Instant::now(), bytes.div_ceil(each));
        let requests = std::iter::repeat_with(next).take(count as usize);
        self.link.exchange(requests, |_, _| {})?;
        Ok((f64::from(count) * f64::from(each) / started.elapsed().as_secs_f64()) as u64)
    }
}
