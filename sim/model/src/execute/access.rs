//! Loads, stores and atomics. They are worked out when they issue, and take effect when they are
//! served.

use heddle_isa::{Atomic, Instruction, Opcode, Operand, Register};

use super::Warp;
use super::registers::Vector;
use crate::job::{Job, WarpId};
use crate::lanes::{self, Bounds, Words};
use crate::memory::Spaces;
use crate::{Event, Fault};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    Atomic,
}

impl Kind {
    /// Of an opcode that accesses memory.
    #[inline]
    pub(crate) fn of(opcode: Opcode) -> Self {
        use Opcode::*;
        match opcode {
            Store8 | Store16 | Store32 | Store64 | Store128 => Self::Store,
            Atomic | Atomic64 | CompareAndSwap => Self::Atomic,
            CompareAndSwap16 | CompareAndSwap64 | CompareAndSwap128 => Self::Atomic,
            _ => Self::Load,
        }
    }
}

/// One warp's access. A wide one has a *part* for each of its registers.
pub struct Access {
    pub pc: u32,
    pub opcode: Opcode,
    pub kind: Kind,
    pub(super) atomic: Atomic,
    dest: Register,
    pub bytes: u32,
    /// A load's suffixes.
    pub is_weak: bool,
    pub is_constant: bool,
    pub mask: u32,
    pub addresses: Words,
    /// Of the addresses in `mask`.
    pub bounds: Bounds,
    pub spaces: Spaces,
    /// The lanes whose address has unknown bits.
    pub undefined_addresses: u32,
    /// `c` of each part of a store or an atomic. A compare-and-swap then has `b` of each.
    pub data: Vec<Vector>,
    /// The lanes that fault.
    pub faulting: u32,
    /// How many barriers the warp had passed.
    pub barriers: u64,
}

impl Access {
    #[inline(always)]
    pub(super) fn new(job: &Job, warp: &Warp, instruction: &Instruction, mask: u32) -> Self {
        let opcode = instruction.opcode;
        let bytes = opcode.access_bytes().unwrap_or(4);
        let (base, b) = (warp.registers.get(instruction.a), warp.b());
        let kind = Kind::of(opcode);
        let swaps = kind == Kind::Atomic && opcode.is_swap();
        let offset = match swaps {
            true => warp.registers.get(Register::ZERO),
            false => b,
        };
        let addresses =
            lanes::words(move |lane| base.values[lane].wrapping_add(offset.values[lane]));
        let undefined = base.undefined_lanes() | offset.undefined_lanes();
        let bounds = Bounds::of(mask, &addresses);
        let spaces = Spaces::of(mask, &addresses, bounds);
        let c = |part| warp.registers.get(instruction.c.nth(part)).clone();
        let expected = |part| match instruction.b {
            Operand::Register(first) => warp.registers.get(first.nth(part)).clone(),
            _ => b.clone(),
        };
        let parts = 0..opcode.span();
        Self {
            pc: warp.paths.pc(),
            opcode,
            kind,
            atomic: instruction.atomic,
            dest: instruction.dest,
            bytes,
            mask,
            faulting: job.faulting_lanes(mask, &addresses, bounds, bytes)
                | spaces.local & lanes::all_if(kind == Kind::Atomic && bytes > 4),
            spaces,
            is_weak: instruction.weak,
            is_constant: instruction.constant,
            addresses,
            bounds,
            undefined_addresses: undefined & mask,
            data: match kind {
                Kind::Load => Vec::new(),
                _ if swaps => parts.clone().map(c).chain(parts.map(expected)).collect(),
                _ => parts.map(c).collect(),
            },
            barriers: warp.barriers,
        }
    }

    /// The bits of a register that the access moves.
    #[inline]
    pub fn value_bits(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes.min(4))
    }

    /// The register that `part` loads.
    #[inline]
    pub fn dest(&self, part: u8) -> Register {
        self.dest.nth(part)
    }

    #[inline]
    pub fn address(&self, part: u8, lane: usize) -> u32 {
        self.addresses[lane].wrapping_add(4 * u32::from(part))
    }

    /// What the trace port would show of one part, for the lanes of `mask`.
    pub(super) fn event(&self, slot: usize, mask: u32, part: u8, stored: Option<Words>) -> Event {
        Event::Access {
            slot,
            pc: self.pc,
            store: stored.is_some(),
            atomic: self.kind == Kind::Atomic,
            part,
            mask,
            addresses: lanes::words(|lane| self.address(part, lane)),
            data: stored.unwrap_or_default(),
        }
    }

    pub fn fault(&self, job: &Job, id: WarpId) -> Option<Box<Fault>> {
        match self.faulting {
            0 => None,
            mask => job.access_fault(id, self.pc, mask, &self.addresses, self.bytes),
        }
    }
}
