//! The accesses of one manner to one chunk of memory.

use std::ops::Range;

use super::order::Stamp;
use crate::{Access, Kind, lanes};

pub(super) const CHUNK_BYTES: u32 = 256;

/// After this many runs it is quicker to look a granule up.
const MOST_RUNS: usize = 8;

/// The latest access, and of those that it does not come after, the one that is furthest from it.
/// Barriers nest, so whoever comes after both of these comes after them all.
pub(super) type Pair = [Stamp; 2];

/// Neighbouring lanes have used neighbouring elements, which nobody had used before.
pub(super) struct Run {
    /// Within the chunk.
    bytes: Range<u32>,
    element_bytes: u32,
    first: Stamp,
}

pub(super) enum Witnesses {
    /// Most of a large buffer is used just once, by coalesced accesses. This form takes little room for that.
    /// For stores it has the chunk's words too.
    Runs(Vec<Run>, Vec<u32>),
    /// By granule.
    Pairs(Vec<Pair>),
}

impl Default for Witnesses {
    fn default() -> Self {
        Self::Runs(Vec::new(), Vec::new())
    }
}

impl Witnesses {
    /// Those of the granule at `offset`, whose size is `1 << shift`.
    #[inline(always)]
    pub fn at(&self, offset: u32, shift: u32) -> Pair {
        match self {
            Self::Pairs(pairs) => pairs[(offset >> shift) as usize],
            Self::Runs(runs, words) => {
                let stamp = |run: &Run| {
                    let mut stamp = run.first.of_neighbour(
                        (offset - run.bytes.start) >> run.element_bytes.trailing_zeros(),
                    );
                    stamp.value = words.get(offset as usize / 4).copied().unwrap_or(0);
                    stamp
                };
                let run = runs.iter().find(|it| it.bytes.contains(&offset));
                [run.map(stamp).unwrap_or_default(), Stamp::default()]
            }
        }
    }

    /// Notes some `lanes` of an access as a run, if they are one. `first` is the stamp of the lowest.
    #[inline]
    pub fn add_run(&mut self, access: &Access, lanes: u32, first: Stamp) -> bool {
        let Self::Runs(runs, words) = self else {
            return false;
        };
        let (lowest, size) = (lanes::first(lanes), access.bytes);
        let start = access.addresses[lowest];
        let origin = start.wrapping_sub(lowest as u32 * size);
        let in_line = lanes::mask_of(|lane| {
            access.addresses[lane] == origin.wrapping_add(lane as u32 * size)
        });
        let bytes = start % CHUNK_BYTES..start % CHUNK_BYTES + lanes.count_ones() * size;
        let is_run =
            lanes & !in_line == 0 && (lanes >> lowest).trailing_ones() == lanes.count_ones();
        let overlaps = |run: &Run| run.bytes.start < bytes.end && bytes.start < run.bytes.end;
        if !is_run || runs.len() == MOST_RUNS || runs.iter().any(overlaps) {
            return false;
        }
        runs.push(Run {
            bytes,
            element_bytes: size,
            first,
        });
        if access.kind == Kind::Store {
            words.resize(CHUNK_BYTES as usize / 4, 0);
            for (part, data) in (0..).zip(&access.data) {
                for lane in lanes::each(lanes) {
                    let offset = access.address(part, lane) % CHUNK_BYTES;
                    words[offset as usize / 4] |=
                        (data.values[lane] & access.value_bits()) << (offset % 4 * 8);
                }
            }
        }
        true
    }

    /// A pair for each granule of `1 << shift` bytes.
    #[inline]
    pub fn pairs(&mut self, shift: u32) -> &mut [Pair] {
        if let Self::Runs(..) = self {
            *self = Self::Pairs(
                (0..CHUNK_BYTES >> shift)
                    .map(|granule| self.at(granule << shift, shift))
                    .collect(),
            );
        }
        match self {
            Self::Pairs(pairs) => pairs,
            Self::Runs(..) => &mut [],
        }
    }

    /// The granules become half as large.
    pub fn split(&mut self) {
        if let Self::Pairs(pairs) = self {
            *pairs = pairs.iter().flat_map(|&it| [it; 2]).collect();
        }
    }
}
