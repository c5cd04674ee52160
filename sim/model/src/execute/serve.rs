//! What an access does to memory and to its destination when it is served.

use heddle_isa::Opcode;
use heddle_isa::abi::{LINE_BYTES, LOCAL_WINDOW, SHARED_WINDOW, WARP_SIZE};

use super::Warp;
use super::access::{Access, Kind};
use super::atomic::Cells;
use super::registers::{Cell, Registers};
use super::storage::{GlobalMemory, LineCopy, Storage};
use crate::lanes::{self, LANES};
use crate::memory::Page;

impl Access {
    /// Carries it out for the lanes of `mask`, in ascending order. None of them may fault. For an
    /// atomic, gives the words of memory as the last of them leaves them.
    #[inline(always)]
    pub fn serve(&self, mask: u32, warp: &mut Warp, global: &mut GlobalMemory) -> Cells {
        let mut serving = Serving {
            access: self,
            registers: &mut warp.registers,
            left: [Cell::ZERO; _],
        };
        let address = |part, lane| self.address(part, lane);
        let is_known = |mask: u32| self.data.iter().all(|it| it.undefined_lanes() & mask == 0);
        let moves_words = self.kind == Kind::Store && self.bytes >= 4;
        if let mask @ 1.. = mask & self.spaces.global {
            let place = |part, lane| address(part, lane) & !3;
            if self.kind == Kind::Load {
                match global.known_page(self.bounds) {
                    Some(page) => {
                        serving.load_known(mask, Page::index, |index| page.word_at(index))
                    }
                    None => serving.load(mask, global, place),
                }
            } else {
                match global
                    .known_page_mut(self.bounds)
                    .filter(|_| is_known(mask))
                {
                    Some(page) if moves_words => {
                        self.store_known(mask, |address, value| page.set_word(address, value))
                    }
                    Some(page) => serving.apply(mask, page, place),
                    None => serving.apply(mask, global, place),
                }
            }
        }
        if let mask @ 1.. = mask & self.spaces.shared {
            let shared = &mut warp.block.borrow_mut().shared;
            let index = |address: u32| address.wrapping_sub(SHARED_WINDOW) / 4;
            let (lowest, highest) = (
                self.bounds.lowest,
                self.bounds.highest.saturating_add(self.bytes - 1),
            );
            match shared.known(index(lowest.max(SHARED_WINDOW)), index(highest)) {
                Some(words) if self.kind == Kind::Load => {
                    serving.load_known(mask, index, |index| words[index as usize])
                }
                Some(words) if moves_words && is_known(mask) => self
                    .store_known(mask, |address, value| {
                        words[index(address) as usize] = value
                    }),
                _ => serving.apply(mask, shared, |part, lane| index(address(part, lane))),
            }
        }
        if let mask @ 1.. = mask & self.spaces.local {
            let place =
                |part, lane| (address(part, lane) - LOCAL_WINDOW) / 4 * WARP_SIZE + lane as u32;
            serving.apply(mask, &mut warp.local, place);
        }
        serving.left
    }

    /// Carries out a load for lanes that all read one line of global memory, from a copy of that line.
    pub fn serve_from(&self, mask: u32, warp: &mut Warp, copy: &LineCopy) {
        let mut serving = Serving {
            access: self,
            registers: &mut warp.registers,
            left: [Cell::ZERO; _],
        };
        serving.load(mask, copy, |part, lane| {
            self.address(part, lane) % LINE_BYTES / 4
        });
    }

    /// Carries out a store of whole words with no unknown bit. `set` takes an address and its word.
    #[inline(always)]
    fn store_known(&self, mask: u32, mut set: impl FnMut(u32, u32)) {
        for (part, data) in (0..).zip(&self.data) {
            lanes::visit(mask, |lane| {
                set(self.address(part, lane % LANES), data.values[lane % LANES])
            });
        }
    }

    /// Where a lane's bytes start in their word, in bits.
    #[inline]
    fn shift(&self, lane: usize) -> u32 {
        self.addresses[lane] % 4 * 8
    }

    #[inline]
    fn extend(&self, value: u32) -> u32 {
        match self.opcode {
            Opcode::LoadS8 => value as i8 as u32,
            Opcode::LoadS16 => value as i16 as u32,
            _ => value & self.value_bits(),
        }
    }

    /// What a lane loads from this word of memory.
    #[inline]
    fn cut_out(&self, lane: usize, word: Cell) -> Cell {
        word.map(|word| self.extend(word >> self.shift(lane)))
    }

    /// This word of memory, once a lane has stored `value`.
    #[inline]
    fn put_in(&self, lane: usize, word: Cell, value: Cell) -> Cell {
        let shift = self.shift(lane);
        word.blend(self.value_bits() << shift, value.map(|it| it << shift))
    }
}

/// An access, while it is served.
struct Serving<'a> {
    access: &'a Access,
    registers: &'a mut Registers,
    /// What the latest lane of an atomic stored.
    left: Cells,
}

impl Serving<'_> {
    /// Serves the lanes of `mask`. `place` says where in `storage` a part of a lane's is.
    #[inline]
    fn apply(&mut self, mask: u32, storage: &mut impl Storage, place: impl Fn(u8, usize) -> u32) {
        match self.access.kind {
            Kind::Load => self.load(mask, storage, place),
            Kind::Store => self.store(mask, storage, place),
            Kind::Atomic => self.atomic(mask, storage, place),
        }
    }

    fn load(&mut self, mask: u32, storage: &impl Storage, place: impl Fn(u8, usize) -> u32) {
        let access = self.access;
        for part in 0..access.opcode.span() {
            let Some(dest) = self.registers.get_mut(access.dest(part)) else {
                return;
            };
            let found = |lane| storage.get(place(part, lane));
            match access.bytes {
                4.. => dest.set_each(mask, found),
                _ => dest.set_each(mask, |lane| access.cut_out(lane, found(lane))),
            }
        }
    }

    /// As [`Self::load`], where no bit is unknown. `word` gives the one with an address's `index`.
    #[inline(always)]
    fn load_known(&mut self, mask: u32, index: impl Fn(u32) -> u32, word: impl Fn(u32) -> u32) {
        let access = self.access;
        for part in 0..access.opcode.span() {
            // Seen through, these would stay in vectors, and picking each out of those is slow.
            let indices = lanes::words(|lane| index(access.address(part, lane)));
            let indices = std::hint::black_box(&indices);
            let found = |lane: usize| word(indices[lane]);
            match (self.registers.get_mut(access.dest(part)), access.bytes) {
                (None, _) => {}
                (Some(dest), 4..) => dest.load_known(mask, found),
                (Some(dest), _) => dest.load_known(mask, |lane| {
                    access.extend(found(lane) >> access.shift(lane))
                }),
            }
        }
    }

    fn store(&self, mask: u32, storage: &mut impl Storage, place: impl Fn(u8, usize) -> u32) {
        let access = self.access;
        for (part, data) in (0..).zip(&access.data) {
            let place = |lane| place(part, lane);
            match access.bytes {
                4.. => lanes::visit(mask, |lane| storage.set(place(lane), data.cell(lane))),
                _ => lanes::visit(mask, |lane| {
                    let old = storage.get(place(lane));
                    storage.set(place(lane), access.put_in(lane, old, data.cell(lane)));
                }),
            }
        }
    }

    fn atomic(&mut self, mask: u32, storage: &mut impl Storage, place: impl Fn(u8, usize) -> u32) {
        let (access, span) = (self.access, self.access.opcode.span());
        for lane in lanes::each(mask) {
            let mut found = [Cell::ZERO; _];
            for (part, cell) in (0..span).zip(&mut found) {
                *cell = access.cut_out(lane, storage.get(place(part, lane)));
            }
            self.left = access.modify(lane, found);
            for (part, (found, left)) in (0..span).zip(found.into_iter().zip(self.left)) {
                let old = storage.get(place(part, lane));
                storage.set(place(part, lane), access.put_in(lane, old, left));
                if let Some(dest) = self.registers.get_mut(access.dest(part)) {
                    dest.set(lane, found);
                }
            }
        }
    }
}
