//! What an access does to memory and to its destination when it is served.

use heddle_isa::Opcode;
use heddle_isa::abi::{LINE_BYTES, LOCAL_WINDOW, SHARED_WINDOW, WARP_SIZE};

use super::Warp;
use super::access::{Access, Kind};
use super::atomic::Cells;
use super::registers::{Cell, Registers, Vector};
use super::storage::{GlobalMemory, LineCopy, Storage};
use crate::lanes;

impl Access {
    /// Carries it out for the lanes of `mask`, in ascending order. None of them may fault. For an
    /// atomic, gives the words of memory as the last of them leaves them.
    pub fn serve(&self, mask: u32, warp: &mut Warp, global: &mut GlobalMemory) -> Cells {
        let mut serving = Serving {
            access: self,
            registers: &mut warp.registers,
            left: [Cell::ZERO; _],
        };
        let address = |part, lane| self.address(part, lane);
        if let mask @ 1.. = mask & self.spaces.global {
            let place = |part, lane| address(part, lane) & !3;
            let is_known = |data: &Vector| data.undefined_lanes() & mask == 0;
            if self.kind == Kind::Load {
                match global.known_page(self.bounds) {
                    Some(page) => serving.load(mask, page, place),
                    None => serving.load(mask, global, place),
                }
            } else {
                let page = global.known_page_mut(self.bounds);
                match page.filter(|_| self.data.iter().all(is_known)) {
                    Some(page) => serving.apply(mask, page, place),
                    None => serving.apply(mask, global, place),
                }
            }
        }
        if let mask @ 1.. = mask & self.spaces.shared {
            let place = |part, lane| (address(part, lane) - SHARED_WINDOW) / 4;
            serving.apply(mask, &mut warp.block.borrow_mut().shared, place);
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
