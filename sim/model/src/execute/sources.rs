//! An instruction's source values, for a whole warp.

use crate::lanes::{self, Words};

/// An instruction's sources. Predicates are masks, with their negation already applied.
pub(super) struct Sources<'a> {
    pub a: &'a Words,
    pub b: &'a Words,
    pub c: &'a Words,
    pub predicate_a: u32,
    pub predicate_b: u32,
    /// The lanes whose results are used.
    pub execute: u32,
}

impl Sources<'_> {
    /// Applies `f(a, b, c)` in every lane. Each use is compiled to a vector loop of its own.
    #[inline(always)]
    pub fn map(&self, f: impl Fn(u32, u32, u32) -> u32) -> Words {
        let Self { a, b, c, .. } = *self;
        lanes::words(move |lane| f(a[lane], b[lane], c[lane]))
    }

    /// Applies `f(a, b, pb)` in every lane.
    #[inline]
    pub fn map_with_pb(&self, f: impl Fn(u32, u32, bool) -> u32) -> Words {
        let (a, b, pb) = (self.a, self.b, lanes::spread(self.predicate_b));
        lanes::words(move |lane| f(a[lane], b[lane], pb(lane) != 0))
    }

    /// The lanes in which `f(a, b)` holds.
    #[inline(always)]
    pub fn test(&self, f: impl Fn(u32, u32) -> bool) -> u32 {
        let Self { a, b, .. } = *self;
        lanes::mask_of(move |lane| f(a[lane], b[lane]))
    }

    #[inline]
    pub fn pb(&self, lane: usize) -> bool {
        lanes::has(self.predicate_b, lane)
    }
}
