//! Device memory: its bytes, and which of them are allocated.

mod allocator;
mod space;

use std::ops::Range;

pub(crate) use allocator::{Allocator, Owner};
pub(crate) use space::Space;

const PAGE_BYTES: usize = 1 << 16;

type Page = Box<[u8; PAGE_BYTES]>;

/// Bytes that start as zero, and take host memory only once they are written.
#[derive(Clone)]
pub(crate) struct Memory {
    pages: Vec<Option<Page>>,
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
                Some(page) => piece.copy_from_slice(&page[offset..offset + length]),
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
                self.page_mut(page)[offset..offset + length].copy_from_slice(piece);
            }
            bytes = rest;
        }
    }

    pub fn clear(&mut self, address: u32, bytes: u32) {
        for (page, offset, length) in pieces(address, bytes as usize) {
            if length == PAGE_BYTES {
                self.pages[page] = None;
            } else if let Some(page) = &mut self.pages[page] {
                page[offset..offset + length].fill(0);
            }
        }
    }

    /// The aligned word that holds `address`.
    pub fn word(&self, address: u32) -> u32 {
        let (page, word) = word_position(address);
        let page = self.pages[page].as_ref();
        page.map_or(0, |page| u32::from_le_bytes(page.as_chunks().0[word]))
    }

    /// Sets the `bits` of the aligned word that holds `address` to those of `value`.
    pub fn update_word(&mut self, address: u32, bits: u32, value: u32) {
        let (page, word) = word_position(address);
        let word = &mut self.page_mut(page).as_chunks_mut().0[word];
        *word = (u32::from_le_bytes(*word) & !bits | value & bits).to_le_bytes();
    }

    fn page_mut(&mut self, page: usize) -> &mut Page {
        self.pages[page].get_or_insert_with(blank_page)
    }
}

#[cold]
fn blank_page() -> Page {
    Box::new([0; PAGE_BYTES])
}

fn word_position(address: u32) -> (usize, usize) {
    let address = address as usize;
    (address / PAGE_BYTES, address % PAGE_BYTES / 4)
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
