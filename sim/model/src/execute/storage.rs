//! The model's memories, which remember which of their bits are unknown.

use std::ops::Range;

use heddle_isa::abi::LINE_BYTES;
use rustc_hash::FxHashMap;

use super::registers::Cell;
use crate::lanes::Bounds;
use crate::memory::{Memory, Page};

/// Words, each named by a number that suits the memory.
pub(super) trait Storage {
    fn get(&self, place: u32) -> Cell;
    fn set(&mut self, place: u32, cell: Cell);
}

/// A block's shared memory or a warp's local memory, by the index of the word. It starts undefined.
#[derive(Default)]
pub(super) struct Scratch {
    values: Vec<u32>,
    /// By word: its unknown bits, and whether they are timed.
    doubts: Vec<(u32, bool)>,
    /// A bit for each word that has unknown bits.
    undefined: Vec<u64>,
}

impl Scratch {
    /// A faster way to the words from `lowest` to `highest`, if none has unknown bits.
    #[inline]
    pub fn known(&mut self, lowest: u32, highest: u32) -> Option<&mut [u32]> {
        let masks = self
            .undefined
            .get(lowest as usize / 64..=highest as usize / 64)?;
        let (first, last) = (u64::MAX << (lowest % 64), u64::MAX >> (63 - highest % 64));
        let any = match masks {
            [only] => only & first & last,
            [low, between @ .., high] => between
                .iter()
                .fold(low & first | high & last, |any, it| any | it),
            [] => 0,
        };
        (any == 0).then_some(&mut self.values)
    }
}

impl Storage for Scratch {
    #[inline]
    fn get(&self, index: u32) -> Cell {
        let word = self
            .values
            .get(index as usize)
            .zip(self.doubts.get(index as usize));
        word.map_or(Cell::UNDEFINED, |(&value, &(unknown, timed))| Cell {
            value,
            unknown,
            timed,
        })
    }

    #[inline]
    fn set(&mut self, index: u32, cell: Cell) {
        let (index, bit) = (index as usize, index % 64);
        if index >= self.values.len() {
            let words = (index + 1).next_power_of_two().max(256);
            self.values.resize(words, 0);
            self.doubts.resize(words, (u32::MAX, false));
            self.undefined.resize(words / 64, u64::MAX);
        }
        (self.values[index], self.doubts[index]) = (cell.value, (cell.unknown, cell.timed));
        self.undefined[index / 64] =
            self.undefined[index / 64] & !(1 << bit) | u64::from(cell.unknown != 0) << bit;
    }
}

/// A line of device memory as it once was, by the index of the word.
#[derive(Clone, Copy)]
pub struct LineCopy([Cell; LINE_BYTES as usize / 4]);

impl Storage for LineCopy {
    fn get(&self, index: u32) -> Cell {
        self.0[index as usize]
    }

    fn set(&mut self, index: u32, cell: Cell) {
        self.0[index as usize] = cell;
    }
}

/// Device memory, by the address of the word.
pub struct GlobalMemory<'a> {
    pub bytes: &'a mut Memory,
    /// The words that have unknown bits.
    unknown: FxHashMap<u32, Cell>,
}

impl<'a> GlobalMemory<'a> {
    pub fn new(bytes: &'a mut Memory) -> Self {
        let unknown = FxHashMap::default();
        Self { bytes, unknown }
    }

    pub fn unknown_bits(&self, address: u32) -> u32 {
        self.get(address).unknown
    }

    /// The host has written these bytes.
    pub fn make_known(&mut self, range: Range<u32>) {
        let bytes = &self.bytes;
        self.unknown.retain(|&word, cell| {
            let written = (0..4).filter(|byte| range.contains(&(word + byte)));
            cell.unknown &= !written.fold(0, |bits, byte| bits | 0xff << (8 * byte));
            cell.value = bytes.word(word);
            cell.unknown != 0
        });
    }

    /// The line that starts at `address`.
    pub fn copy_line(&self, address: u32) -> LineCopy {
        LineCopy(std::array::from_fn(|word| {
            self.get(address + 4 * word as u32)
        }))
    }

    /// A faster way to the words at `addresses`, if they share a page and no word is unknown.
    #[inline]
    pub(super) fn known_page(&self, addresses: Bounds) -> Option<&Page> {
        (self.bytes.page_around(addresses)).filter(|_| self.unknown.is_empty())
    }

    /// As [`Self::known_page`], to store words that are known.
    #[inline]
    pub(super) fn known_page_mut(&mut self, addresses: Bounds) -> Option<&mut Page> {
        (self.bytes.page_around_mut(addresses)).filter(|_| self.unknown.is_empty())
    }
}

impl Storage for GlobalMemory<'_> {
    #[inline]
    fn get(&self, address: u32) -> Cell {
        let unknown = self.unknown.get(&address).copied();
        unknown.unwrap_or_else(|| Cell::known(self.bytes.word(address)))
    }

    fn set(&mut self, address: u32, cell: Cell) {
        self.bytes.set_word(address, cell.value);
        if cell.unknown != 0 {
            self.unknown.insert(address, cell);
        } else if !self.unknown.is_empty() {
            self.unknown.remove(&address);
        }
    }
}

/// By the address of the word. It is never given an unknown bit.
impl Storage for Page {
    #[inline]
    fn get(&self, address: u32) -> Cell {
        Cell::known(self.word(address))
    }

    #[inline]
    fn set(&mut self, address: u32, cell: Cell) {
        debug_assert_eq!(cell.unknown, 0);
        self.set_word(address, cell.value);
    }
}
