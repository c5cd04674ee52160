//! Where each value must be kept.
//!
//! Positions run through the blocks in dominator order. A block's parameters, each of its
//! instructions and its terminator have one each. A value lives from its definition up to, but not
//! including, its last use, so an instruction may write the register of a source that dies there.
//! A wide load is the exception: it reads its address again for each word.

use std::ops::Range;

use super::{BlockId, Budget, Flow, Function, Operand, Value};
use crate::error::Result;

pub(crate) struct Liveness {
    /// The values, in the order of their definitions.
    pub values: Vec<Value>,
    /// The positions of each block.
    pub extents: Vec<Range<u32>>,
    /// Each value's part of `ranges`.
    parts: Vec<Range<u32>>,
    ranges: Vec<Range<u32>>,
}

#[derive(Clone, Copy, Default)]
struct Point {
    block: u32,
    position: u32,
}

/// The function laid out along the positions.
struct Layout {
    values: Vec<Value>,
    extents: Vec<Range<u32>>,
    /// For each value, its definition, and how far it lives from there within that block.
    homes: Vec<(Point, u32)>,
    /// The uses of values outside the blocks that define them.
    distant_uses: Vec<(Value, Point)>,
}

impl Layout {
    fn new(function: &Function, flow: &Flow) -> Self {
        let mut layout = Self {
            values: Vec::new(),
            extents: vec![0..0; function.blocks.len()],
            homes: vec![Default::default(); function.values.count()],
            distant_uses: Vec::new(),
        };
        let mut position = 0;
        for &id in &flow.order {
            let (block, start) = (&function.blocks[id], position);
            let at = |position| Point {
                block: id as u32,
                position,
            };
            layout.define(block.parameters.iter().copied(), at(position));
            for instruction in &block.instructions {
                position += 1;
                layout.note_uses(instruction.operands(), at(position));
                layout.define(instruction.results(), at(position));
            }
            layout.note_uses(block.terminator.operands(), at(position + 1));
            position += 2;
            layout.extents[id] = start..position;
        }
        layout
    }

    fn define(&mut self, values: impl Iterator<Item = Value>, point: Point) {
        values.for_each(|value| {
            self.values.push(value);
            self.homes[value.index()] = (point, point.position + 1);
        });
    }

    fn note_uses(&mut self, operands: impl Iterator<Item = Operand>, point: Point) {
        operands.filter_map(Operand::value).for_each(|value| {
            match &mut self.homes[value.index()] {
                (home, end) if home.block == point.block => *end = point.position.max(*end),
                _ => self.distant_uses.push((value, point)),
            }
        });
    }
}

impl Liveness {
    /// Walks back from each use to the definition.
    pub fn new(function: &Function, flow: &Flow) -> Result<Self> {
        let Layout {
            values,
            extents,
            homes,
            mut distant_uses,
        } = Layout::new(function, flow);
        let (mut parts, mut ranges) = (vec![0..0; homes.len()], Vec::new());
        for &value in &values {
            let (home, end) = homes[value.index()];
            parts[value.index()] = ranges.len() as u32..ranges.len() as u32 + 1;
            ranges.push(home.position..end);
        }

        let mut budget = Budget::default();
        let mut last_entered = vec![None; extents.len()];
        let (mut pending, mut pieces) = (Vec::new(), Vec::new());
        distant_uses.sort_unstable_by_key(|&(value, _)| value);
        for uses in distant_uses.chunk_by(|a, b| a.0 == b.0) {
            let value = uses[0].0;
            let (home, end) = homes[value.index()];
            pieces.push(home.position..end);
            pending.extend(uses.iter().map(|&(_, point)| point));
            while let Some(Point { block, position }) = pending.pop() {
                if block == home.block {
                    pieces.push(home.position..position);
                    continue;
                }
                let block = block as BlockId;
                extend(&mut pieces, extents[block].start..position);
                if last_entered[block].replace(value) != Some(value) {
                    budget.spend(flow.predecessors[block].len())?;
                    pending.extend(flow.predecessors[block].iter().map(|&block| Point {
                        block: block as u32,
                        position: extents[block].end,
                    }));
                }
            }
            pieces.sort_unstable_by_key(|piece| piece.start);
            pieces.dedup_by(|next, kept| join(kept, next));
            parts[value.index()] = ranges.len() as u32..(ranges.len() + pieces.len()) as u32;
            ranges.append(&mut pieces);
        }
        Ok(Self {
            values,
            extents,
            parts,
            ranges,
        })
    }

    /// In order, and apart from each other.
    pub fn ranges(&self, value: Value) -> &[Range<u32>] {
        let Range { start, end } = self.parts[value.index()];
        &self.ranges[start as usize..end as usize]
    }

    /// At how many positions the value lives.
    pub fn length(&self, value: Value) -> usize {
        self.ranges(value).iter().map(|range| range.len()).sum()
    }

    pub fn positions(&self) -> usize {
        let ends = self.extents.iter().map(|extent| extent.end as usize);
        ends.max().unwrap_or(0)
    }
}

fn extend(pieces: &mut Vec<Range<u32>>, piece: Range<u32>) {
    if !pieces.last_mut().is_some_and(|last| join(last, &piece)) {
        pieces.push(piece);
    }
}

/// Makes `kept` cover `other` too, if the two touch.
fn join(kept: &mut Range<u32>, other: &Range<u32>) -> bool {
    let touches = other.start <= kept.end && kept.start <= other.end;
    if touches {
        *kept = kept.start.min(other.start)..kept.end.max(other.end);
    }
    touches
}
