//! Decides where everything lives.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_synth::netlist::{BigUint, NodeId};
use rustc_hash::FxHashMap;

use super::gating::LiveState;
use super::words::Words;
use crate::RtlError;

const WORD_BYTES: usize = size_of::<u64>();
const CACHE_LINE: usize = 64;
/// Generated code addresses the data with 32-bit offsets, and needs some room for itself.
const MEMORY_WORDS_LIMIT: usize = 1 << 27;

/// The buffers that generated code is given, in the order of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Buffer {
    Ports,
    Data,
}

/// `bytes` bytes at byte `offset` of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub buffer: Buffer,
    pub offset: usize,
    pub bytes: usize,
}

impl Location {
    pub fn port(word: usize) -> Self {
        Self {
            buffer: Buffer::Ports,
            offset: word * WORD_BYTES,
            bytes: WORD_BYTES,
        }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }
}

/// Values that are `stride` bytes apart.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pub first: Location,
    pub stride: usize,
}

/// The data starts with the registers, and then their next values in the same order. Memories,
/// tables and values that cross from one block of code to another follow.
#[derive(Default)]
pub(super) struct Layout {
    /// Its contents at power-up.
    pub data: Vec<u8>,
    pub register_bytes: usize,
    pub registers: FxHashMap<usize, Location>,
    pub memories: FxHashMap<usize, Array>,
    /// If there is one, a write that changes a memory sets this.
    pub written: Option<Location>,
}

pub(super) fn low_word(value: &BigUint) -> u64 {
    value.iter_u64_digits().next().unwrap_or(0)
}

pub(super) fn low_vector(value: &BigUint) -> u128 {
    u128::try_from(value).unwrap_or(0)
}

/// The word with its low `width` bits set.
pub(super) fn ones(width: usize) -> u64 {
    u64::MAX >> (u64::BITS as usize).saturating_sub(width)
}

fn bytes_for(width: usize) -> usize {
    match width {
        0..=8 => 1,
        9..=32 => 4,
        33..=64 => 8,
        _ => 16,
    }
}

impl Layout {
    pub fn new(words: &Words, live: &LiveState) -> Result<Self, RtlError> {
        let mut this = Self::default();
        // The largest go first, which leaves no gaps.
        let mut registers: Vec<_> = live.registers.iter().map(|(index, _)| *index).collect();
        registers.sort_by_key(|&index| Reverse(bytes_for(words.registers[index].width)));
        for index in registers {
            let register = &words.registers[index];
            let array = this.append(register.width, [low_vector(&register.initial)]);
            this.registers.insert(index, array.first);
        }
        this.register_bytes = this.align(CACHE_LINE);
        this.data.extend_from_within(..);

        // Memories that are read at one address are interleaved, so that a row is read from few
        // cache lines and with one computation of its place.
        let mut rows = BTreeMap::<(NodeId, usize, usize), Vec<usize>>::new();
        let mut total = 0usize;
        for &(index, address) in &live.memories {
            let memory = &words.memories[index];
            total = total.saturating_add(1 << memory.address_bits);
            let key = (address, memory.address_bits, bytes_for(memory.width));
            rows.entry(key).or_default().push(index);
        }
        if total > MEMORY_WORDS_LIMIT {
            return Err(RtlError::Compile(format!(
                "its memories have more than {MEMORY_WORDS_LIMIT} words"
            )));
        }
        for ((_, address_bits, bytes), memories) in rows {
            let stride = bytes * memories.len();
            let row = this.reserve(bytes, memories.len() << address_bits);
            for (column, index) in memories.into_iter().enumerate() {
                let first = row.plus(column * bytes);
                this.memories.insert(index, Array { first, stride });
            }
        }
        Ok(this)
    }

    /// Where a register's next value goes. It holds the present one until it is written.
    pub fn next(&self, register: usize) -> Location {
        self.registers[&register].plus(self.register_bytes)
    }

    /// Adds values of `width` bits to the data.
    pub fn append(&mut self, width: usize, values: impl IntoIterator<Item = u128>) -> Array {
        let stride = bytes_for(width);
        let first = self.reserve(stride, 0);
        for value in values {
            self.data.extend(&value.to_le_bytes()[..stride]);
        }
        Array { first, stride }
    }

    /// Room for one value of `width` bits.
    pub fn slot(&mut self, width: usize) -> Location {
        self.reserve(bytes_for(width), 1)
    }

    /// Adds `count` zeros of `bytes` bytes each, and returns the place of the first.
    fn reserve(&mut self, bytes: usize, count: usize) -> Location {
        let offset = self.align(bytes);
        self.data.resize(offset + bytes * count, 0);
        Location {
            buffer: Buffer::Data,
            offset,
            bytes,
        }
    }

    fn align(&mut self, bytes: usize) -> usize {
        self.data.resize(self.data.len().next_multiple_of(bytes), 0);
        self.data.len()
    }
}
