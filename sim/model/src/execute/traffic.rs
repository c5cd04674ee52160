//! Coalescing and bank conflicts as CUDA's profilers count them, whatever the core's width.

use heddle_isa::abi::WARP_SIZE;

use super::access::{Access, Kind};
use crate::lanes::{self, LANES, Words};
use crate::memory::Spaces;

const SECTOR_BYTES: u32 = 32;
const BANKS: u32 = 32;

/// A launch's loads and stores in CUDA's terms. A *request* is one warp's instruction. Atomics and
/// local memory are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    pub global_requests: u64,
    /// The aligned 32-byte pieces that each request touches. Coalesced words take 4 a request.
    pub global_sectors: u64,
    /// The fewest that could hold what those requests move.
    pub ideal_sectors: u64,
    pub shared_requests: u64,
    /// The extra passes that 32 banks of a word would need. Threads that share a word do not
    /// conflict. A 64-bit request is taken by half warps, and a 128-bit one by quarters.
    pub bank_conflicts: u64,
}

impl Traffic {
    #[inline(always)]
    pub(crate) fn add(&mut self, access: &Access) {
        let Spaces { global, shared, .. } = access.spaces;
        if access.kind == Kind::Atomic {
            return;
        }
        if global != 0 {
            self.global_requests += 1;
            let sectors = sectors(access);
            let dense = (global.count_ones() * access.bytes).div_ceil(SECTOR_BYTES);
            self.global_sectors += u64::from(sectors);
            self.ideal_sectors += u64::from(match sectors {
                1 => 1,
                _ if access.bounds.highest - access.bounds.lowest < dense * SECTOR_BYTES => {
                    dense.min(sectors)
                }
                // Threads that share an address need it only once.
                _ => (distinct(global, &access.addresses).count_ones() * access.bytes)
                    .div_ceil(SECTOR_BYTES),
            });
        }
        if shared != 0 {
            self.shared_requests += 1;
            self.bank_conflicts += u64::from(bank_conflicts(access));
        }
    }
}

impl std::iter::Sum for Traffic {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, it| Self {
            global_requests: sum.global_requests + it.global_requests,
            global_sectors: sum.global_sectors + it.global_sectors,
            ideal_sectors: sum.ideal_sectors + it.ideal_sectors,
            shared_requests: sum.shared_requests + it.shared_requests,
            bank_conflicts: sum.bank_conflicts + it.bank_conflicts,
        })
    }
}

#[inline(always)]
fn sectors(access: &Access) -> u32 {
    let (mask, addresses) = (access.spaces.global, &access.addresses);
    let first = access.bounds.lowest / SECTOR_BYTES;
    if access.bounds.highest / SECTOR_BYTES - first >= u32::BITS {
        return distinct(mask, &lanes::words(|lane| addresses[lane] / SECTOR_BYTES)).count_ones();
    }
    // The sectors are close enough together to have a bit each.
    let sector = move |lane: usize| (addresses[lane] / SECTOR_BYTES).wrapping_sub(first);
    let on = lanes::spread(mask);
    lanes::union(move |lane| 1u32.wrapping_shl(sector(lane)) & on(lane)).count_ones()
}

#[inline(always)]
fn bank_conflicts(access: &Access) -> u32 {
    // Words this close together have a bank each.
    if access.bounds.highest / 4 - access.bounds.lowest / 4 < BANKS {
        return 0;
    }
    let words = lanes::words(|lane| access.addresses[lane] / 4);
    // So, most often, have words that are further apart.
    let (mask, banks) = (access.spaces.shared, &words);
    let on = lanes::spread(mask);
    let bank = move |lane| 1u32.wrapping_shl(banks[lane]) & on(lane);
    if lanes::union(bank).count_ones() == mask.count_ones() {
        return 0;
    }
    let group = WARP_SIZE / u32::from(access.opcode.span());
    let conflicts = |first| {
        let mask = access.spaces.shared & (u32::MAX >> (WARP_SIZE - group) << first);
        // Being aligned, wide accesses meet in all of their banks or in none.
        let mut passes = [0u8; BANKS as usize];
        for lane in lanes::each(distinct(mask, &words)) {
            passes[(words[lane] % BANKS) as usize] += 1;
        }
        u32::from(passes.into_iter().max().unwrap_or(0).saturating_sub(1))
    };
    (0..WARP_SIZE).step_by(group as usize).map(conflicts).sum()
}

/// One lane of `mask` for each different word that its lanes have.
#[inline(always)]
fn distinct(mask: u32, words: &Words) -> u32 {
    // Mostly there are one or two words, or else they ascend. Then only a lane's neighbour can be its equal.
    let (mut left, mut found) = (mask, 0);
    for pass in 0.. {
        if left == 0 {
            break;
        } else if pass == 2
            && let Some(firsts) = ascending(mask, words)
        {
            return firsts;
        }
        let first = lanes::first(left);
        let word = words[first];
        found |= 1 << first;
        left &= !lanes::mask_of(move |lane| words[lane] == word);
    }
    found
}

/// As [`distinct`], if the lanes of `mask` are side by side and their words never fall.
fn ascending(mask: u32, words: &Words) -> Option<u32> {
    let mut before = [0; LANES];
    before[1..].copy_from_slice(&words[..LANES - 1]);
    let follows = mask & mask << 1;
    let starts = mask & !follows;
    let rises = starts.count_ones() <= 1
        && follows & lanes::mask_of(|lane| words[lane] < before[lane]) == 0;
    rises.then(|| starts | follows & lanes::unequal(words, &before))
}
