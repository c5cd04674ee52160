//! The SIMT stack: which threads of a warp run next, and where.

use std::cmp::Ordering;

use heddle_isa::{BranchOrder, Config, Instruction};

use crate::StackEntry;

/// A branch needs more than `stack_depth` entries.
pub(super) struct Overflow;

/// The entries that one branch stored.
#[derive(Clone, Copy, Default)]
pub struct Pushed {
    /// How many entries lay beneath them.
    depth: usize,
    entries: [Option<StackEntry>; 2],
}

impl Pushed {
    /// Each entry and its depth, bottom first.
    pub fn iter(self) -> impl Iterator<Item = (usize, StackEntry)> {
        (self.depth..).zip(self.entries.into_iter().flatten())
    }
}

pub struct Stack {
    /// Its mask is empty only once the warp is done.
    top: StackEntry,
    stored: Vec<StackEntry>,
    /// The threads that have not exited.
    live: u32,
}

impl Stack {
    pub(super) fn new(threads: u32) -> Self {
        let top = StackEntry {
            reconvergence_pc: None,
            pc: 0,
            mask: threads,
        };
        Self {
            top,
            stored: Vec::new(),
            live: threads,
        }
    }

    pub fn top(&self) -> StackEntry {
        self.top
    }

    /// How many entries lie beneath the top.
    pub fn depth(&self) -> usize {
        self.stored.len()
    }

    /// Those entries, and the threads of theirs that have not exited.
    pub(super) fn stored(&self) -> (&[StackEntry], u32) {
        (&self.stored, self.live)
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.go_to(self.top.pc + 1);
    }

    pub(super) fn exit(&mut self, threads: u32) {
        self.live &= !threads;
        self.top.mask &= self.live;
        self.advance();
    }

    /// Follows a branch that the threads of `taken` take. Returns the entries that it stored.
    #[inline(always)]
    pub(super) fn branch(
        &mut self,
        branch: &Instruction,
        taken: u32,
        config: &Config,
    ) -> Result<Pushed, Overflow> {
        let top = self.top;
        if taken == 0 {
            self.advance();
            return Ok(Pushed::default());
        }
        if taken == top.mask {
            self.go_to(branch.target);
            return Ok(Pushed::default());
        }

        let point = branch.reconvergence.or(top.reconvergence_pc);
        let side = |pc, mask| StackEntry {
            reconvergence_pc: point,
            pc,
            mask,
        };
        let mut sides = [
            side(branch.target, taken),
            side(top.pc + 1, top.mask & !taken),
        ];
        if !taken_goes_first(config.branch_order(), sides[0].mask, sides[1].mask) {
            sides.reverse();
        }

        // With the same point as the top's, an entry further down already gathers the threads.
        let rejoin = point.filter(|_| point != top.reconvergence_pc);
        let rejoin = rejoin.map(|pc| StackEntry { pc, ..top });
        let mut running = sides.into_iter().filter(|side| Some(side.pc) != point);
        let (first, second) = (running.next(), running.next());
        let pushed = Pushed {
            depth: self.stored.len(),
            entries: [rejoin, second],
        };
        if pushed.depth + pushed.iter().count() + 1 > config.stack_depth() as usize {
            return Err(Overflow);
        }
        self.stored.extend(pushed.entries.into_iter().flatten());
        // If both sides are at the point already, either one is popped at once.
        self.top = first.unwrap_or(sides[0]);
        self.go_to(self.top.pc);
        Ok(pushed)
    }

    #[inline]
    fn go_to(&mut self, pc: u32) {
        self.top.pc = pc;
        while self.top.mask == 0 || Some(self.top.pc) == self.top.reconvergence_pc {
            let Some(entry) = self.stored.pop() else {
                self.top.mask = 0;
                return;
            };
            self.top = entry;
            self.top.mask &= self.live;
        }
    }
}

fn taken_goes_first(order: BranchOrder, taken: u32, fallthrough: u32) -> bool {
    let taken_is = taken.count_ones().cmp(&fallthrough.count_ones());
    match order {
        BranchOrder::SmallerFirst => taken_is != Ordering::Greater,
        BranchOrder::LargerFirst => taken_is != Ordering::Less,
        BranchOrder::TakenFirst => true,
        BranchOrder::FallthroughFirst => false,
        other => unreachable!("the model does not know the branch order {other:?}"),
    }
}
