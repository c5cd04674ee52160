//! Remembers who has used each piece of one memory. It takes room only for what is used.

use heddle_isa::Register;
use rustc_hash::FxHashMap;

use super::order::{Clock, Distance, Stamp, View};
use super::witnesses::{CHUNK_BYTES, Witnesses};
use crate::{Access, Kind, lanes};

/// The kinds of access, as far as races go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Load,
    Store,
    /// A volatile load.
    Poll,
    /// A volatile store, or an atomic other than the next.
    Update,
    /// A compare-and-swap. A plain load may race with it, since that is how its loop gets a first guess.
    Swap,
}

impl Manner {
    const COUNT: usize = 5;

    /// Those that it must be ordered with.
    #[inline]
    fn rivals(self) -> &'static [Self] {
        use Manner::*;
        match self {
            Load => &[Store, Update],
            Store => &[Load, Store, Poll, Update, Swap],
            Update => &[Load, Store],
            Poll | Swap => &[Store],
        }
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Update | Self::Swap)
    }
}

/// A lane's access to `address` is not ordered after an `earlier` one.
pub(super) struct Clash {
    pub lane: usize,
    pub address: u32,
    pub earlier: Stamp,
    pub distance: Distance,
}

struct Chunk {
    /// log2 of the bytes of a granule: a word, or the narrowest access so far.
    shift: u32,
    /// By manner.
    witnesses: [Option<Box<Witnesses>>; Manner::COUNT],
}

impl Chunk {
    /// Makes it ready for an access of this size.
    #[inline]
    fn prepare(&mut self, bytes: u32) {
        while 1 << self.shift > bytes {
            self.shift -= 1;
            self.witnesses
                .iter_mut()
                .flatten()
                .for_each(|it| it.split());
        }
    }

    /// Checks some `lanes` of an access against the earlier accesses of a `rival` manner.
    #[inline]
    fn check(
        &self,
        access: &Access,
        lanes: u32,
        rival: Manner,
        view: &View,
        report: &mut impl FnMut(Clash),
    ) {
        let Some(witnesses) = &self.witnesses[rival as usize] else {
            return;
        };
        for_granules(access, lanes, self.shift, |lane, address, _| {
            for earlier in witnesses.at(address % CHUNK_BYTES, self.shift) {
                let distance = view.distance(lane, earlier);
                if distance != Distance::Ordered {
                    report(Clash {
                        lane,
                        address,
                        earlier,
                        distance,
                    });
                }
            }
        });
    }

    /// Makes those lanes the latest witnesses. Plain stores are rivals of each other, even within one
    /// instruction, unless they write the same value.
    #[inline]
    fn note(
        &mut self,
        access: &Access,
        lanes: u32,
        manner: Manner,
        view: &View,
        report: &mut impl FnMut(Clash),
    ) {
        let bits = u32::MAX >> (32 - (8 << self.shift));
        let witnesses = self.witnesses[manner as usize].get_or_insert_default();
        if witnesses.add_run(access, lanes, view.stamp(access.pc, lanes::first(lanes))) {
            return;
        }
        // An atomic whose result is used has seen those before it, as the last block to count itself has.
        let sees_all = access.kind == Kind::Atomic && access.dest(0) != Register::ZERO;
        let all = witnesses.pairs(self.shift);
        for_granules(access, lanes, self.shift, |lane, address, granule| {
            let (old, mut stamp) = (all[granule], view.stamp(access.pc, lane));
            let distances = [view.distance(lane, old[0]), view.distance(lane, old[1])];
            if manner == Manner::Store {
                let start = access.addresses[lane];
                stamp.value =
                    access.data[(address - start) as usize / 4].values[lane] << (start % 4 * 8);
                for (earlier, distance) in old.into_iter().zip(distances) {
                    let differs = (earlier.value ^ stamp.value) >> (address % 4 * 8) & bits != 0;
                    if distance != Distance::Ordered && differs {
                        report(Clash {
                            lane,
                            address,
                            earlier,
                            distance,
                        });
                    }
                }
            }
            let furthest = old[usize::from(distances[1] > distances[0])];
            all[granule] = [stamp, if sees_all { Stamp::default() } else { furthest }];
        });
    }
}

/// Visits each granule that each lane touches, with its address and its number in the chunk.
#[inline(always)]
fn for_granules(access: &Access, lanes: u32, shift: u32, mut visit: impl FnMut(usize, u32, usize)) {
    for lane in lanes::each(lanes) {
        for index in 0..access.bytes >> shift {
            let address = access.addresses[lane] + (index << shift);
            visit(lane, address, ((address % CHUNK_BYTES) >> shift) as usize);
        }
    }
}

#[derive(Default)]
pub(super) struct Shadow {
    chunks: FxHashMap<u32, Chunk>,
    /// What has been released at each word.
    released: FxHashMap<u32, Clock>,
}

impl Shadow {
    /// Notes the lanes `mask` of an access, and reports each earlier access that they race with.
    #[inline(always)]
    pub fn record(
        &mut self,
        access: &Access,
        mut mask: u32,
        manner: Manner,
        view: &View,
        mut report: impl FnMut(Clash),
    ) {
        if access.kind == Kind::Load {
            // Of a run of lanes that read the same address, the two at its ends speak for all.
            let repeats = repeats(access, mask);
            mask &= !(repeats & repeats >> 1);
        }
        for (number, lanes) in lanes::by_piece(&access.addresses, mask, CHUNK_BYTES) {
            let chunk = self.chunks.entry(number).or_insert_with(|| Chunk {
                shift: 2,
                witnesses: Default::default(),
            });
            chunk.prepare(access.bytes);
            for &rival in manner.rivals() {
                if rival != manner {
                    chunk.check(access, lanes, rival, view, &mut report);
                }
            }
            chunk.note(access, lanes, manner, view, &mut report);
        }
    }

    /// Every later access will be ordered after all those so far.
    pub fn forget(&mut self) {
        self.chunks.clear();
    }

    pub fn release(&mut self, access: &Access, mask: u32, clock: &Clock) {
        if !clock.is_empty() {
            words(access, mask).for_each(|word| self.released.entry(word).or_default().join(clock));
        }
    }

    pub fn acquire(&self, access: &Access, mask: u32, known: &mut Clock) {
        if mask != 0 && !self.released.is_empty() {
            words(access, mask)
                .filter_map(|word| self.released.get(&word))
                .for_each(|clock| known.join(clock));
        }
    }
}

/// The lanes of `mask` that have the same address as the lane before, which is in `mask` too.
#[inline]
fn repeats(access: &Access, mask: u32) -> u32 {
    let mut before = access.addresses;
    before[1..].copy_from_slice(&access.addresses[..lanes::LANES - 1]);
    mask & mask << 1 & !lanes::unequal(&access.addresses, &before)
}

/// The words that the lanes of `mask` touch.
fn words(access: &Access, mask: u32) -> impl Iterator<Item = u32> {
    lanes::each(mask & !repeats(access, mask)).flat_map(move |lane| {
        (0..access.opcode.span()).map(move |part| access.address(part, lane) / 4)
    })
}
