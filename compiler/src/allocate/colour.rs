//! Assigns numbers to values, so that no two with the same number live at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::slice::from_ref;

use rustc_hash::FxHashMap;

use super::webs::Webs;
use crate::ir::{Liveness, Value};

/// A set of colours.
type Colours = u128;

/// The colours that are taken at each position.
pub(super) struct Canvas<'l> {
    liveness: &'l Liveness,
    taken: Vec<Colours>,
    available: Colours,
}

impl<'l> Canvas<'l> {
    pub fn new(liveness: &'l Liveness, count: usize) -> Self {
        Self {
            liveness,
            taken: vec![0; liveness.positions()],
            available: (1 << count) - 1,
        }
    }

    /// The colours that are free wherever one of `values` lives.
    fn free(&self, values: &[Value]) -> Colours {
        let mut free = self.available;
        for range in values.iter().flat_map(|&value| self.liveness.ranges(value)) {
            for taken in &self.taken[range.start as usize..range.end as usize] {
                free &= !taken;
                if free == 0 {
                    return 0;
                }
            }
        }
        free
    }

    /// Gives `strands` the lowest aligned run of colours that is free, or the one from `preferred`.
    pub fn paint(&mut self, strands: &[&[Value]], preferred: Option<u32>) -> Option<u32> {
        // Bits 0, n, 2n and so on, for a run of n.
        let mut starts = Colours::MAX / ((1 << strands.len()) - 1);
        for (index, strand) in strands.iter().enumerate() {
            starts &= self.free(strand) >> index;
        }
        let first = preferred
            .filter(|colour| starts >> colour & 1 == 1)
            .or((starts != 0).then(|| starts.trailing_zeros()))?;
        for (colour, strand) in (first..).zip(strands) {
            for range in strand.iter().flat_map(|&value| self.liveness.ranges(value)) {
                for taken in &mut self.taken[range.start as usize..range.end as usize] {
                    *taken |= 1 << colour;
                }
            }
        }
        Some(first)
    }
}

/// What is to be coloured.
pub(super) struct Task<'a> {
    pub liveness: &'a Liveness,
    /// In the order of their definitions.
    pub values: Vec<Value>,
    pub runs: &'a [Vec<Value>],
    pub webs: Webs,
    /// The sums that each multiply-add gives and takes. A sum that stays in one register can be kept
    /// out of its factors' banks.
    pub accumulators: FxHashMap<Value, Value>,
}

const UNCOLOURED: u32 = u32::MAX;

impl Task<'_> {
    /// Fills in `colours` for its values with numbers below `count`, if it can. It always can if
    /// `count` is the most values that live at once outside runs, plus the room for those.
    pub fn assign(&self, count: usize, colours: &mut [u32]) -> Option<()> {
        (self.by_web(count, colours)).or_else(|| self.by_value(count, colours))
    }

    fn clear(&self, colours: &mut [u32]) {
        for value in &self.values {
            colours[value.index()] = UNCOLOURED;
        }
    }

    /// Leaves the fewest copies, but may need a few more colours than `by_value`.
    fn by_web(&self, count: usize, colours: &mut [u32]) -> Option<()> {
        self.clear(colours);
        let mut canvas = Canvas::new(self.liveness, count);
        for value in &self.values {
            match self.webs.place(*value) {
                None => {
                    let earlier = self.accumulators.get(value).map(|it| colours[it.index()]);
                    colours[value.index()] = canvas
                        .paint(&[from_ref(value)], earlier.filter(|&it| it < count as u32))?;
                }
                Some((web, _)) if colours[value.index()] == UNCOLOURED => {
                    let strands = self.webs.strands(web).iter();
                    let strands: Vec<&[Value]> = strands.map(|it| &it.members[..]).collect();
                    for (colour, strand) in (canvas.paint(&strands, None)?..).zip(strands) {
                        strand.iter().for_each(|it| colours[it.index()] = colour);
                    }
                }
                Some(_) => {}
            }
        }
        Some(())
    }

    /// In SSA form, taking single values in dominator order needs no more colours than there are
    /// values alive at once. Runs go first, and all get the lowest colours. Webs are only hints.
    fn by_value(&self, count: usize, colours: &mut [u32]) -> Option<()> {
        self.clear(colours);
        let mut canvas = Canvas::new(self.liveness, count);
        let mut hints = vec![[None; 4]; self.webs.count()];
        let runs = self.runs.iter().map(Vec::as_slice);
        for run in runs.chain(self.values.iter().map(from_ref)) {
            if colours[run[0].index()] != UNCOLOURED {
                continue;
            }
            let first = match run {
                [value] => {
                    let place = self.webs.place(*value);
                    canvas.paint(&[run], place.and_then(|(web, strand)| hints[web][strand]))
                }
                _ => canvas.paint(&run.iter().map(from_ref).collect::<Vec<_>>(), None),
            };
            for (colour, &value) in (first?..).zip(run) {
                colours[value.index()] = colour;
                if let Some((web, strand)) = self.webs.place(value) {
                    hints[web][strand] = Some(colour);
                }
            }
        }
        Some(())
    }

    /// Colours with as many numbers as it takes, and returns how many that is. There may be
    /// thousands, so each web keeps its number from its first position to its last, gaps and all.
    pub fn assign_freely(&self, colours: &mut [u32]) -> u32 {
        self.clear(colours);
        let mut count = 0;
        let mut busy_until = BinaryHeap::new();
        for value in &self.values {
            if colours[value.index()] != UNCOLOURED {
                continue;
            }
            let members = match self.webs.place(*value) {
                Some((web, _)) => &self.webs.strands(web)[0].members,
                None => from_ref(value),
            };
            let start = self.liveness.ranges(*value)[0].start;
            let colour = match busy_until.peek() {
                Some(&Reverse((end, colour))) if end <= start => {
                    busy_until.pop();
                    colour
                }
                _ => {
                    count += 1;
                    count - 1
                }
            };
            let ranges = members.iter().flat_map(|&it| self.liveness.ranges(it));
            let end = ranges.fold(start, |end, range| end.max(range.end));
            busy_until.push(Reverse((end, colour)));
            members.iter().for_each(|it| colours[it.index()] = colour);
        }
        count
    }
}
