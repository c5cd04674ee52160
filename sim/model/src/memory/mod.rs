//! Device memory: its bytes, and which of them are allocated.

mod allocator;
mod space;

use std::ops::Range;
use std::sync::Arc;

pub use allocator::{Allocator, OutOfMemory, Owner};
pub use space::{Space, Spaces};

use crate::lanes::Bounds;

const PAGE_BYTES: usize = 1 << 16;

/// An aligned piece of memory. Its methods take whole addresses, and ignore their upper bits.
#[derive(Clone, PartialEq)]
pub struct Page([u8; PAGE_BYTES]);

impl Page {
    /// The aligned word that holds `address`.
    #[inline]
    pub fn word(&self, address: u32) -> u32 {
        self.word_at(Self::index(address))
    }

    /// The number of that word in its page.
    #[inline]
    pub fn index(address: u32) -> u32 {
        address % PAGE_BYTES as u32 / 4
    }

    #[inline]
    pub fn word_at(&self, index: u32) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[index as usize % (PAGE_BYTES / 4)])
    }

    #[inline]
    pub fn set_word(&mut self, address: u32, value: u32) {
        self.0.as_chunks_mut().0[address as usize % PAGE_BYTES / 4] = value.to_le_bytes();
    }
}

/// Bytes that start as zero, and take host memory only once they are written. A clone shares each
/// page until either of the two writes to it.
#[derive(Clone)]
pub struct Memory {
    pages: Vec<Option<Arc<Page>>>,
}

impl Memory {
    pub fn new(bytes: u32) -> Self {
        let pages = vec![None; (bytes as usize).div_ceil(PAGE_BYTES)];
        Self { pages }
    }

    pub fn read(&self, address: u32, mut bytes: &mut [u8]) {
        for (page, offset, length) in pieces(address, bytes.len()) {
            let (piece, rest) = bytes.split_at_mut(length);
            match &self.pages[page] {
                Some(page) => piece.copy_from_slice(&page.0[offset..offset + length]),
                None => piece.fill(0),
            }
            bytes = rest;
        }
    }

    pub fn bytes(&self, range: Range<u32>) -> Vec<u8> {
        let mut bytes = vec![0; range.len()];
        self.read(range.start, &mut bytes);
        bytes
    }

    pub fn write(&mut self, address: u32, mut bytes: &[u8]) {
        for (page, offset, length) in pieces(address, bytes.len()) {
            let (piece, rest) = bytes.split_at(length);
            if self.pages[page].is_some() || piece.iter().any(|&byte| byte != 0) {
                self.page_mut(page).0[offset..offset + length].copy_from_slice(piece);
            }
            bytes = rest;
        }
    }

    pub fn clear(&mut self, address: u32, bytes: u32) {
        for (page, offset, length) in pieces(address, bytes as usize) {
            if length == PAGE_BYTES {
                self.pages[page] = None;
            } else if self.pages[page].is_some() {
                self.page_mut(page).0[offset..offset + length].fill(0);
            }
        }
    }

    /// The aligned word that holds `address`.
    #[inline]
    pub fn word(&self, address: u32) -> u32 {
        let page = self.pages[page_of(address)].as_ref();
        page.map_or(0, |page| page.word(address))
    }

    #[inline]
    pub fn set_word(&mut self, address: u32, value: u32) {
        self.page_mut(page_of(address)).set_word(address, value);
    }

    /// The page that holds all of `addresses`, if one does and it has been written.
    #[inline]
    pub(crate) fn page_around(&self, addresses: Bounds) -> Option<&Page> {
        self.pages[only_page(addresses)?].as_deref()
    }

    /// The page that holds all of `addresses`, if one does.
    #[inline]
    pub(crate) fn page_around_mut(&mut self, addresses: Bounds) -> Option<&mut Page> {
        Some(self.page_mut(only_page(addresses)?))
    }

    /// Adds to each word what `changed` has added to it. Both began as clones of `original`.
    pub(crate) fn add_changes(&mut self, original: &Self, changed: Self) {
        let address = |page: &Option<Arc<Page>>| page.as_ref().map(Arc::as_ptr);
        for (number, (before, after)) in original.pages.iter().zip(changed.pages).enumerate() {
            if address(&self.pages[number]) == address(before) {
                self.pages[number] = after;
            } else if let Some(after) = after.filter(|it| Some(Arc::as_ptr(it)) != address(before))
            {
                let (page, before) = (
                    self.page_mut(number),
                    before.clone().unwrap_or_else(blank_page),
                );
                for at in (0..PAGE_BYTES as u32).step_by(4) {
                    page.set_word(
                        at,
                        page.word(at)
                            .wrapping_add(after.word(at))
                            .wrapping_sub(before.word(at)),
                    );
                }
            }
        }
    }

    /// Shares again each page that holds the same bytes as `other`'s. No byte changes.
    pub fn share_equal_pages(&mut self, other: &Self) {
        for pair in self.pages.iter_mut().zip(&other.pages) {
            if let (Some(ours), Some(theirs)) = pair
                && !Arc::ptr_eq(ours, theirs)
                && ours == theirs
            {
                *ours = Arc::clone(theirs);
            }
        }
    }

    #[inline]
    fn page_mut(&mut self, page: usize) -> &mut Page {
        Arc::make_mut(self.pages[page].get_or_insert_with(blank_page))
    }
}

#[cold]
fn blank_page() -> Arc<Page> {
    Arc::new(Page([0; PAGE_BYTES]))
}

#[inline]
fn page_of(address: u32) -> usize {
    address as usize / PAGE_BYTES
}

#[inline]
fn only_page(addresses: Bounds) -> Option<usize> {
    let page = page_of(addresses.lowest);
    (page == page_of(addresses.highest)).then_some(page)
}

/// Cuts a range at page boundaries into (page, offset, length).
fn pieces(address: u32, length: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let mut address = address as usize;
    let end = address + length;
    std::iter::from_fn(move || {
        let (page, offset) = (address / PAGE_BYTES, address % PAGE_BYTES);
        let length = (PAGE_BYTES - offset).min(end - address);
        address += length;
        (length > 0).then_some((page, offset, length))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared_pages(left: &Memory, right: &Memory) -> Vec<usize> {
        let is_shared = |&page: &usize| match (&left.pages[page], &right.pages[page]) {
            (Some(left), Some(right)) => Arc::ptr_eq(left, right),
            _ => false,
        };
        (0..left.pages.len()).filter(is_shared).collect()
    }

    #[test]
    fn a_clone_shares_pages_while_they_are_equal_and_never_sees_the_others_writes() {
        let page = |number| number * PAGE_BYTES as u32;
        let mut dram = Memory::new(page(4));
        (0..4).for_each(|number| dram.set_word(page(number), 7));
        let mut model = dram.clone();
        assert_eq!(shared_pages(&dram, &model), [0, 1, 2, 3]);

        model.set_word(page(1), 8);
        dram.write(page(2), &[9]);
        dram.clear(page(3), 4);
        assert_eq!(shared_pages(&dram, &model), [0]);
        dram.set_word(page(1), 8);
        model.share_equal_pages(&dram);
        assert_eq!(shared_pages(&dram, &model), [0, 1]);

        dram.set_word(page(1), 10);
        let words = |memory: &Memory| [0, 1, 2, 3].map(|number| memory.word(page(number)));
        assert_eq!((words(&model), words(&dram)), ([7, 8, 7, 7], [7, 10, 9, 0]));
    }
}
