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

    /// The same ranges, before any kernel has written to them.
    pub(super) fn draft(&self) -> Self {
        Self {
            ranges: self.ranges.clone(),
            written: FxHashMap::default(),
        }
    }

    /// Takes over what has been written to a [draft](Self::draft).
    pub(super) fn adopt(&mut self, draft: Self) {
        for (group, bits) in draft.written {
            *self.written.entry(group).or_default() |= bits;
        }
    }

    /// The lanes of `mask` of which no kernel has written any byte. A struct's padding is often read along with
    /// its fields, so one byte is enough.
    pub(super) fn unwritten(&self, access: &Access, mask: u32) -> u32 {
        groups(access, mask).fold(0, |all, (group, lanes)| {
            all | match self.written.get(&group) {
                None => lanes,
                Some(&u128::MAX) => 0,
                Some(written) => lanes::filter(lanes, |lane| written & bits(access, lane) == 0),
            }
        })
    }

    /// The lanes of `mask` whose bytes the host has not written.
    pub(super) fn inside(&self, access: &Access, mask: u32) -> u32 {
        lanes::filter(mask, |lane| self.has(access.addresses[lane], access.bytes))
    }

    /// Notes what an access writes, and gives the lanes that may read only blank bytes.
    pub(super) fn follow(&mut self, access: &Access) -> u32 {
        let (mask, end) = (
            access.spaces.global,
            access.bounds.highest.saturating_add(access.bytes),
        );
        let nearest = self.ranges.range(..=end).next_back();
        if nearest.is_none_or(|(_, &end)| end <= access.bounds.lowest) {
            return 0;
        }
        let unwritten = self.unwritten(access, mask & lanes::all_if(access.kind != Kind::Store));
        for (group, lanes) in groups(access, mask & lanes::all_if(access.kind != Kind::Load)) {
            let written = self.written.entry(group).or_default();
            if *written != u128::MAX {
                *written = lanes::each(lanes).fold(*written, |all, lane| all | bits(access, lane));
            }
        }
        unwritten
    }
}

/// The bytes of its group that a lane touches.
fn bits(access: &Access, lane: usize) -> u128 {
    ((1 << access.bytes) - 1) << (access.addresses[lane] % GROUP_BYTES)
}

fn groups(access: &Access, mask: u32) -> impl Iterator<Item = (u32, u32)> {
    lanes::by_piece(&access.addresses, mask, GROUP_BYTES)
}
