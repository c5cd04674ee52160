//! The bytes of device memory that nothing has written since they were allocated.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Access, Kind, lanes};

const GROUP_BYTES: u32 = u128::BITS;

/// It takes room for what has been written in part, and not for the size of the buffers.
#[derive(Default)]
pub struct Blanks {
    /// From the start to the end of each range that the host has not written.
    ranges: BTreeMap<u32, u32>,
    /// By aligned group of bytes: a bit for each that a kernel has written.
    written: FxHashMap<u32, u128>,
}

impl Blanks {
    /// These bytes now hold nothing that a program may count on.
    pub fn insert(&mut self, range: Range<u32>) {
        self.remove(range.clone());
        // No two buffers share a group.
        let groups = range.start / GROUP_BYTES..range.end.div_ceil(GROUP_BYTES);
        match groups.len() < self.written.len() {
            true => groups.for_each(|group| _ = self.written.remove(&group)),
            false => self.written.retain(|group, _| !groups.contains(group)),
        }
        self.ranges.insert(range.start, range.end);
    }

    /// The host has written these bytes.
    pub fn remove(&mut self, range: Range<u32>) {
        while let Some((&start, &end)) = self.ranges.range(..range.end).next_back()
            && range.start < end
            && !range.is_empty()
        {
            self.ranges.remove(&start);
            let rest = [(start, range.start), (range.end, end)];
            self.ranges
                .extend(rest.into_iter().filter(|(start, end)| start < end));
        }
    }

    fn has(&self, address: u32, bytes: u32) -> bool {
        let before = self.ranges.range(..=address).next_back();
        before.is_some_and(|(_, &end)| address + bytes <= end)
    }

    /// Notes what an access writes, and gives the lanes that read only blank bytes. A struct's padding is
    /// often read along with its fields, so one byte that has been written is enough.
    pub(super) fn follow(&mut self, access: &Access) -> u32 {
        let (mut mask, addresses) = (access.spaces.global, &access.addresses);
        let nearest = self
            .ranges
            .range(..=access.bounds.highest.saturating_add(access.bytes))
            .next_back();
        if nearest.is_none_or(|(_, &end)| end <= access.bounds.lowest) {
            return 0;
        }
        let bits = |lane: usize| ((1 << access.bytes) - 1) << (addresses[lane] % GROUP_BYTES);
        let mut blank = 0;
        while mask != 0 {
            let group = addresses[lanes::first(mask)] / GROUP_BYTES;
            let lanes = mask & lanes::mask_of(|lane| addresses[lane] / GROUP_BYTES == group);
            mask &= !lanes;
            let written = self.written.get(&group).copied().unwrap_or(0);
            if written == u128::MAX {
                continue;
            }
            if access.kind != Kind::Store {
                blank |= lanes::filter(lanes, |lane| {
                    written & bits(lane) == 0 && self.has(addresses[lane], access.bytes)
                });
            }
            if access.kind != Kind::Load {
                self.written.insert(
                    group,
                    lanes::each(lanes).fold(written, |all, lane| all | bits(lane)),
                );
            }
        }
        blank
    }
}
