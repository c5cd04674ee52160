//! The loops of a function, and how they nest.
//!
//! A loop is named by its header: a block that dominates some of its own predecessors. A cycle
//! with several ways in has no header, and does not count.

use super::{BlockId, Flow};

/// How many times a loop is taken to run, as a power of two.
const LOOP_WEIGHT: u32 = 3;

/// Loops nested deeper than this count no more.
const DEEPEST_LOOP: u32 = 5;

pub(crate) struct Loops {
    innermost: Vec<Option<BlockId>>,
    /// For a header, the next loop out.
    parent: Vec<Option<BlockId>>,
    depth: Vec<u32>,
}

impl Loops {
    pub fn new(flow: &Flow) -> Self {
        let count = flow.predecessors.len();
        let (mut innermost, mut parent) = (vec![None; count], vec![None; count]);
        // Inner loops are found first. From then on, a loop's header stands for all of it.
        let mut stand_in: Vec<BlockId> = (0..count).collect();
        for &header in flow.order.iter().rev() {
            let mut pending: Vec<BlockId> = flow.latches(header).collect();
            while let Some(mut block) = pending.pop() {
                innermost[header] = Some(header);
                while stand_in[block] != block {
                    stand_in[block] = stand_in[stand_in[block]];
                    block = stand_in[block];
                }
                if block == header {
                    continue;
                }
                stand_in[block] = header;
                match innermost[block] {
                    Some(_) => parent[block] = Some(header),
                    None => innermost[block] = Some(header),
                }
                pending.extend(&flow.predecessors[block]);
            }
        }
        let mut depth = vec![0; count];
        for &block in &flow.order {
            depth[block] = match innermost[block] {
                Some(header) if header == block => 1 + parent[block].map_or(0, |it| depth[it]),
                Some(header) => depth[header],
                None => 0,
            };
        }
        Self {
            innermost,
            parent,
            depth,
        }
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        self.innermost[block]
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.depth[block]
    }

    /// A guess at how many times `block` runs.
    pub fn weight(&self, block: BlockId) -> u64 {
        1 << (LOOP_WEIGHT * self.depth[block].min(DEEPEST_LOOP))
    }

    pub fn holds(&self, header: BlockId, block: BlockId) -> bool {
        let inside = self.depth[block].checked_sub(self.depth[header]);
        inside.and_then(|levels| self.around(block).nth(levels as usize)) == Some(header)
    }
}
