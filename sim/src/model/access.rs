//! Loads, stores and atomics. They are worked out when they issue, and take effect when they are
//! served.

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Atomic, Instruction, Opcode, Register, Slot};

use super::registers::{Cell, Vector};
use super::storage::{GlobalMemory, Storage};
use super::{Warp, float, undefined};
use crate::Fault;
use crate::job::{Job, WarpId};
use crate::lanes::{self, Words};
use crate::memory::Space;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Load,
    Store,
    Atomic,
}

impl Kind {
    /// Of an opcode that accesses memory.
    pub(super) fn of(opcode: Opcode) -> Self {
        match (opcode.has(Slot::Dest), opcode.has(Slot::C)) {
            (true, true) => Self::Atomic,
            (true, false) => Self::Load,
            (false, _) => Self::Store,
        }
    }
}

/// One warp's access. A wide one has a *part* for each of its registers.
pub(crate) struct Access {
    pub pc: u32,
    pub opcode: Opcode,
    pub kind: Kind,
    pub(super) atomic: Atomic,
    dest: Register,
    pub bytes: u32,
    pub mask: u32,
    pub addresses: Words,
    /// The lanes whose address has unknown bits.
    pub undefined_addresses: u32,
    /// `c` of each part of a store. An atomic has `c`, and then `b`.
    pub data: Vec<Vector>,
    /// The lanes that fault.
    pub faulting: u32,
    /// How many barriers the warp had passed.
    pub barriers: u64,
}

impl Access {
    pub(super) fn new(job: &Job, warp: &Warp, instruction: &Instruction, mask: u32) -> Self {
        let opcode = instruction.opcode;
        let bytes = opcode.access_bytes().unwrap_or(4);
        let (base, b) = (warp.registers.get(instruction.a), warp.b(job, instruction));
        let (mut addresses, mut undefined) = (base.values, base.undefined_lanes());
        if opcode != Opcode::CompareAndSwap {
            for (address, offset) in addresses.iter_mut().zip(&b.values) {
                *address = address.wrapping_add(*offset);
            }
            undefined |= b.undefined_lanes();
        }
        let kind = Kind::of(opcode);
        let c = |part| warp.registers.get(nth(instruction.c, part)).clone();
        Self {
            pc: warp.stack.pc(),
            opcode,
            kind,
            atomic: instruction.atomic,
            dest: instruction.dest,
            bytes,
            mask,
            faulting: job.faulting_lanes(mask, &addresses, bytes),
            addresses,
            undefined_addresses: undefined & mask,
            data: match kind {
                Kind::Load => Vec::new(),
                Kind::Store => (0..opcode.span()).map(c).collect(),
                Kind::Atomic => vec![c(0), b.into_owned()],
            },
            barriers: warp.barriers,
        }
    }

    /// The bits of a register that the access moves.
    pub fn value_bits(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes.min(4))
    }

    /// The register that `part` loads.
    pub fn dest(&self, part: u8) -> Register {
        nth(self.dest, part)
    }

    pub fn address(&self, part: u8, lane: usize) -> u32 {
        self.addresses[lane].wrapping_add(4 * u32::from(part))
    }

    pub fn fault(&self, job: &Job, id: WarpId) -> Option<Box<Fault>> {
        match self.faulting {
            0 => None,
            mask => job.access_fault(id, self.pc, mask, &self.addresses, self.bytes),
        }
    }

    /// Carries out one part for the lanes of `mask`, in ascending order. None of them may fault.
    /// Gives the word of memory as the last of them leaves it.
    pub fn serve(&self, part: u8, mask: u32, warp: &mut Warp, global: &mut GlobalMemory) -> Cell {
        let mut left = Cell::ZERO;
        let shared = &mut warp.block.borrow_mut().shared;
        let mut dest = warp.registers.get_mut(self.dest(part));
        for lane in lanes::each(mask) {
            let address = self.address(part, lane);
            let found;
            (found, left) = match Space::of(address) {
                Space::Global => self.apply(part, lane, global, address & !3),
                Space::Shared(offset) => self.apply(part, lane, shared, offset / 4),
                Space::Local(offset) => {
                    let index = offset / 4 * WARP_SIZE + lane as u32;
                    self.apply(part, lane, &mut warp.local, index)
                }
            };
            if let Some(dest) = &mut dest {
                dest.set(
                    lane,
                    found.map(|word| self.extend(word >> (address % 4 * 8))),
                );
            }
        }
        left
    }

    /// Does one thread's access to the word at `place`, and gives that word before and after.
    fn apply(&self, part: u8, lane: usize, storage: &mut impl Storage, place: u32) -> (Cell, Cell) {
        let old = storage.get(place);
        let new = match self.kind {
            Kind::Load => return (old, old),
            Kind::Store => {
                let shift = self.addresses[lane] % 4 * 8;
                let new = self.data[usize::from(part)].cell(lane);
                old.blend(self.value_bits() << shift, new.map(|word| word << shift))
            }
            Kind::Atomic => self.modify(lane, old),
        };
        storage.set(place, new);
        (old, new)
    }

    fn extend(&self, value: u32) -> u32 {
        match self.opcode {
            Opcode::LoadS8 => value as i8 as u32,
            Opcode::LoadS16 => value as i16 as u32,
            _ => value & self.value_bits(),
        }
    }

    /// What an atomic stores.
    fn modify(&self, lane: usize, found: Cell) -> Cell {
        let [operand, expected] = [0, 1].map(|index| self.data[index].cell(lane));
        let (old, c) = (found.value, operand.value);
        if self.opcode == Opcode::CompareAndSwap {
            let new = if old == expected.value {
                operand
            } else {
                found
            };
            return match found.unknown | expected.unknown {
                0 => new,
                _ => Cell::from_all_of(new.value, &[found, expected]),
            };
        }
        let is_shared = matches!(Space::of(self.addresses[lane]), Space::Shared(_));
        let value = match self.atomic {
            Atomic::Exchange => return operand,
            Atomic::Add => old.wrapping_add(c),
            Atomic::FloatAdd => float::atomic_add(old, c, !is_shared),
            Atomic::UnsignedMinimum => old.min(c),
            Atomic::SignedMinimum => (old as i32).min(c as i32) as u32,
            Atomic::UnsignedMaximum => old.max(c),
            Atomic::SignedMaximum => (old as i32).max(c as i32) as u32,
            Atomic::And => old & c,
            Atomic::Or => old | c,
            Atomic::Xor => old ^ c,
            Atomic::Increment if old >= c => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > c => c,
            Atomic::Decrement => old - 1,
        };
        Cell {
            unknown: undefined::atomic_result(self.atomic, found, operand),
            ..Cell::from_all_of(value, &[found, operand])
        }
    }
}

/// The register `part` places after `first`. After `rz` there is only `rz`.
fn nth(first: Register, part: u8) -> Register {
    let index = first.index().map(|index| index + usize::from(part));
    index.and_then(Register::new).unwrap_or(Register::ZERO)
}
