//! The host's side of the serial wires, a bit at a time, and what may go wrong on them.

use std::collections::VecDeque;
use std::mem;

use fastrand::Rng;

/// A start bit, eight of data and a stop bit.
const FRAME_BITS: u64 = 10;

/// The chance of each mishap for each byte on a wire, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Noise {
    /// Some of its bits change.
    pub corrupt: f64,
    pub drop: f64,
    /// A random byte comes before it.
    pub insert: f64,
}

impl Noise {
    pub const fn new(corrupt: f64, drop: f64, insert: f64) -> Self {
        Self {
            corrupt,
            drop,
            insert,
        }
    }

    /// What arrives in place of `byte`.
    pub(super) fn apply(self, byte: u8, rng: &mut Rng) -> impl Iterator<Item = u8> + use<> {
        let extra = (rng.f64() < self.insert).then(|| rng.u8(..));
        let flipped = (rng.f64() < self.corrupt).then(|| rng.u8(1..));
        let kept = (rng.f64() >= self.drop).then_some(byte ^ flipped.unwrap_or(0));
        extra.into_iter().chain(kept)
    }
}

/// Keeps to the exact baud rate, whatever the board makes of it.
pub(super) struct Uart {
    clock_hz: u64,
    baud: u64,
    pub unsent: VecDeque<u8>,
    /// The cycles for which the first of `unsent` has been on the wire.
    sending: u64,
    /// The cycles since a start bit began, and the bits that have been sampled since.
    receiving: Option<(u64, u16)>,
}

impl Uart {
    pub fn new(clock_hz: u32, baud: u32) -> Self {
        Self {
            clock_hz: clock_hz.into(),
            baud: baud.into(),
            unsent: VecDeque::new(),
            sending: 0,
            receiving: None,
        }
    }

    /// The level of the wire to the board, in the next cycle.
    pub fn transmit(&mut self) -> bool {
        let Some(&byte) = self.unsent.front() else {
            return true;
        };
        let bit = |cycles| cycles * self.baud / self.clock_hz;
        let level = (1 << 9 | u16::from(byte) << 1) >> bit(self.sending) & 1 != 0;
        self.sending += 1;
        if bit(self.sending) == FRAME_BITS {
            self.sending = 0;
            self.unsent.pop_front();
        }
        level
    }

    /// Takes the level of the wire from the board in one cycle. A byte with no stop bit is lost.
    pub fn receive(&mut self, level: bool) -> Option<u8> {
        let (cycles, mut bits) = mem::take(&mut self.receiving).or((!level).then_some((0, 0)))?;
        let middles_passed =
            |cycles| (2 * cycles * self.baud + self.clock_hz) / (2 * self.clock_hz);
        let bit = middles_passed(cycles);
        if middles_passed(cycles + 1) > bit {
            bits |= u16::from(level) << bit;
            if bit == FRAME_BITS - 1 {
                return level.then_some((bits >> 1) as u8);
            }
        }
        self.receiving = Some((cycles + 1, bits));
        None
    }
}
