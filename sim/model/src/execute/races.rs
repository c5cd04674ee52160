//! Finds the words whose accesses the kernel leaves in no fixed order.
//!
//! Two accesses are *concurrent* if they come from different blocks, or from different warps of a
//! block with no barrier between them. Atomics and fences order nothing here, so whatever they
//! guard counts as a race too.

use std::collections::HashMap;

use heddle_isa::{Atomic, Dim3, Opcode};

use super::access::{Access, Kind};
use crate::job::{Job, WarpId};
use crate::lanes;
use crate::memory::Space;

/// What some accesses do to a piece of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Load,
    /// All store this value.
    Store(u32),
    /// All are this atomic, and leave the same value in any order. The number is the limit at
    /// which an increment or a decrement wraps.
    Commuting(Atomic, u32),
    /// What is read and what is left both depend on the order.
    Mixed,
}

impl Usage {
    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Mixed }
    }
}

/// The stretch of a block's run between two barriers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Epoch {
    block: Dim3,
    barriers: u64,
}

/// The accesses to one piece of memory so far.
struct History {
    /// Of all the accesses.
    usage: Usage,
    many_blocks: bool,
    /// The epoch of the latest access. The other fields are about the accesses in it.
    epoch: Epoch,
    epoch_usage: Usage,
    first_warp: u32,
    many_warps: bool,
}

pub(super) struct Races {
    /// The size of the kernel's narrowest store. Memory is followed in pieces of this size.
    granule: u32,
    /// By address, and for shared memory by the block's place in the core too.
    histories: HashMap<(u32, u32), History>,
    /// By address, and by the epoch if the race is within a block.
    contended: HashMap<(u32, Option<Epoch>), Usage>,
}

impl Races {
    pub fn new(job: &Job) -> Self {
        let opcodes = job.code.iter().flatten().map(|it| it.opcode);
        let stores = opcodes.filter(|&opcode| Kind::of(opcode) == Kind::Store);
        Self {
            granule: stores.filter_map(Opcode::access_bytes).fold(4, u32::min),
            histories: HashMap::new(),
            contended: HashMap::new(),
        }
    }

    /// Notes an access by a warp whose block has `place` among the resident blocks.
    pub fn record(&mut self, job: &Job, place: u32, id: WarpId, access: &Access, part: u8) {
        let epoch = epoch(id, access);
        for lane in lanes::each(access.mask) {
            let start = access.address(part, lane);
            let place = match Space::of(start) {
                Space::Shared(_) => place,
                // The order of `printf`'s records is free, and no kernel reads them.
                Space::Global if job.holds_results(start) => 0,
                Space::Global | Space::Local(_) => continue,
            };
            for address in self.pieces(start, access) {
                let usage = self.usage(access, part, lane, address);
                self.add((address, place), epoch, id.warp, usage);
            }
        }
    }

    /// How the accesses that are concurrent with one lane's use its memory, if any of them writes.
    pub fn contention(&self, id: WarpId, access: &Access, address: u32) -> Option<Usage> {
        let scopes = [None, Some(epoch(id, access))];
        (self.pieces(address, access))
            .flat_map(|address| scopes.map(|scope| self.contended.get(&(address, scope))))
            .flatten()
            .copied()
            .max_by_key(|&usage| usage == Usage::Mixed)
    }

    fn add(&mut self, key: (u32, u32), epoch: Epoch, warp: u32, usage: Usage) {
        let fresh = History {
            usage,
            many_blocks: false,
            epoch,
            epoch_usage: usage,
            first_warp: warp,
            many_warps: false,
        };
        let history = self.histories.entry(key).or_insert(History { ..fresh });
        if history.epoch != epoch {
            let is_global = Space::of(key.0) == Space::Global;
            *history = History {
                usage: history.usage,
                many_blocks: history.many_blocks || is_global && history.epoch.block != epoch.block,
                ..fresh
            };
        }
        history.usage = history.usage.and(usage);
        history.epoch_usage = history.epoch_usage.and(usage);
        history.many_warps |= history.first_warp != warp;
        let (scope, usage) = match history {
            _ if history.many_blocks => (None, history.usage),
            _ if history.many_warps => (Some(epoch), history.epoch_usage),
            _ => return,
        };
        if usage != Usage::Load {
            self.contended.insert((key.0, scope), usage);
        }
    }

    /// The pieces that one lane touches in one part of an access.
    fn pieces(&self, address: u32, access: &Access) -> impl Iterator<Item = u32> + use<> {
        let first = address - address % self.granule;
        (first..address + access.bytes.min(4)).step_by(self.granule as usize)
    }

    fn usage(&self, access: &Access, part: u8, lane: usize, piece: u32) -> Usage {
        let data = || access.data[usize::from(part)].values[lane];
        match (access.kind, access.atomic) {
            (Kind::Load, _) => Usage::Load,
            (Kind::Store, _) => {
                let shift = 8 * (piece - access.address(part, lane));
                Usage::Store(data() >> shift & u32::MAX >> (32 - 8 * self.granule))
            }
            _ if access.opcode.is_swap() => Usage::Mixed,
            (_, Atomic::Exchange | Atomic::FloatAdd) => Usage::Mixed,
            (_, atomic @ (Atomic::Increment | Atomic::Decrement)) => {
                Usage::Commuting(atomic, data())
            }
            // Atomics of different widths do not commute.
            (_, atomic) => Usage::Commuting(atomic, access.bytes),
        }
    }
}

fn epoch(id: WarpId, access: &Access) -> Epoch {
    Epoch {
        block: id.block,
        barriers: access.barriers,
    }
}
