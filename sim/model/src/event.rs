//! What a launch does, step by step.

use std::fmt;

use heddle_isa::Dim3;

/// One entry of a warp's SIMT stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackEntry {
    /// Where these threads stop and the entry is popped. The bottom entry has none.
    pub reconvergence_pc: Option<u32>,
    pub pc: u32,
    pub mask: u32,
}

impl fmt::Display for StackEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pc, mask, .. } = self;
        match self.reconvergence_pc {
            Some(point) => write!(f, "(reconverge at {point}, pc {pc}, mask {mask:#010x})"),
            None => write!(f, "(never reconverge, pc {pc}, mask {mask:#010x})"),
        }
    }
}

/// Something that the core's trace port shows. The model alone gives only `Launch`, `Issue` and
/// `Retire`, and `Access` if it is asked to.
///
/// `slot` is the warp's place in its core, plus `warps` for each core before that. Masks and arrays cover the warp's 32 threads, thread 0
/// first, however many lanes the core has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Warp `warp` of `block` takes a slot.
    Launch {
        slot: usize,
        block: Dim3,
        warp: u32,
        mask: u32,
    },
    /// An instruction issues. `execute` is the active threads whose guard holds.
    Issue {
        slot: usize,
        pc: u32,
        active: u32,
        execute: u32,
    },
    /// Some threads' part of a result reaches a register bank.
    RegisterWrite {
        slot: usize,
        bank: usize,
        register: usize,
        mask: u32,
        values: [u32; 32],
    },
    PredicateWrite {
        slot: usize,
        predicate: usize,
        mask: u32,
        values: u32,
    },
    /// Memory serves some threads of a load or store. `data` is a store's operand. A wide access
    /// has an event for each word, and takes effect as a whole with the first.
    ///
    /// An atomic is shown as a load here, and as a store once its result is known. With several cores
    /// a global access goes to the L1 here, and takes effect a little later.
    Access {
        slot: usize,
        pc: u32,
        store: bool,
        atomic: bool,
        /// Which word of a wide access this is. The addresses are that word's.
        part: u8,
        mask: u32,
        addresses: [u32; 32],
        data: [u32; 32],
    },
    /// An entry of the SIMT stack is written, with `depth` entries beneath it. Writing the top
    /// drops any entries above it. A top that just moves on to the next instruction is not shown.
    ///
    /// With independent threads there is only a top, which is written whenever a path is chosen.
    StackWrite {
        slot: usize,
        depth: usize,
        top: bool,
        entry: StackEntry,
    },
    /// A warp has finished, and its slot is free.
    Retire { slot: usize },
}

impl Event {
    /// The slot of the warp that this is about.
    pub fn slot(&self) -> usize {
        match *self {
            Self::Launch { slot, .. }
            | Self::Issue { slot, .. }
            | Self::RegisterWrite { slot, .. }
            | Self::PredicateWrite { slot, .. }
            | Self::Access { slot, .. }
            | Self::StackWrite { slot, .. }
            | Self::Retire { slot } => slot,
        }
    }
}
