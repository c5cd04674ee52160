//! Finds out whether any block has touched global memory in a way that another could notice.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use heddle_isa::{Atomic, Dim3, Opcode, Register};
use rustc_hash::FxHashMap;

use crate::execute::run::{Referee, Turn};
use crate::execute::{Access, Kind};
use crate::job::{Job, WarpId};
use crate::lanes;

/// A bit stands for a word, so that a mask covers this much.
const LINE_BYTES: u32 = 4 * u32::BITS;

/// Masks of the words of a line that have been read, stored, and added to with no look at the result.
#[derive(Clone, Copy, Default)]
struct Marks([u32; 3]);

const READ: usize = 0;
const STORED: usize = 1;
const ADDED: usize = 2;

impl Marks {
    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|it| self.0[it] | other.0[it]))
    }

    /// Reads go together in any order, and so do additions. Nothing else does.
    fn clashes(self, other: Self) -> bool {
        let ([read, stored, added], [their_read, their_stored, their_added]) = (self.0, other.0);
        read & (their_stored | their_added)
            | stored & (their_read | their_stored | their_added)
            | added & (their_read | their_stored)
            != 0
    }
}

#[derive(Clone, Copy)]
struct Line {
    /// The latest block to touch it, what that has done, and what all before it did.
    block: Dim3,
    own: Marks,
    earlier: Marks,
}

/// What the blocks of one thread have done. They run one after another.
pub(super) struct Ledger<'a> {
    /// The buffers that are known to be written. Only accesses to these are followed word by word.
    pub outputs: Vec<Range<u32>>,
    /// The others that have been read.
    pub inputs: Vec<Range<u32>>,
    lines: FxHashMap<u32, Line>,
    /// Whether the order of the blocks may matter.
    pub has_clash: bool,
    /// Tells every thread that its work is of no use.
    stop: &'a AtomicBool,
}

impl<'a> Ledger<'a> {
    pub fn new(outputs: Vec<Range<u32>>, stop: &'a AtomicBool) -> Self {
        Self {
            outputs,
            inputs: Vec::new(),
            lines: FxHashMap::default(),
            has_clash: false,
            stop,
        }
    }

    pub fn clashes(&self, other: &Self) -> bool {
        let all = |line: &Line| line.own.or(line.earlier);
        (self.lines.iter()).any(|(number, line)| {
            other
                .lines
                .get(number)
                .is_some_and(|it| all(line).clashes(all(it)))
        })
    }

    /// Gives `None` if the access may take part in anything between blocks.
    fn follow(&mut self, job: &Job, block: Dim3, access: &Access) -> Option<()> {
        let instruction = job.instruction(access.pc)?;
        let usage = match access.kind {
            // Any other load may be waiting for a block that has not started.
            Kind::Load => (access.is_weak || access.is_constant).then_some(READ)?,
            Kind::Store => STORED,
            Kind::Atomic => ((access.opcode, access.atomic, instruction.dest)
                == (Opcode::Atomic, Atomic::Add, Register::ZERO))
                .then_some(ADDED)?,
        };
        let (mut left, addresses) = (access.spaces.global, &access.addresses);
        while left != 0 {
            let buffer = job.allocator.buffer_at(addresses[lanes::first(left)])?;
            let inside = match holds_all(buffer, access) {
                true => left,
                false => left & lanes::mask_of(|lane| buffer.contains(&addresses[lane])),
            };
            left &= !inside;
            if self.is_followed(buffer, usage) {
                self.mark(block, access, inside, usage)?;
            }
        }
        Some(())
    }

    fn is_followed(&mut self, buffer: &Range<u32>, usage: usize) -> bool {
        let (is_input, is_output) = (self.inputs.contains(buffer), self.outputs.contains(buffer));
        if usage != READ && !is_output {
            self.outputs.push(buffer.clone());
            // Its earlier reads were not followed, so the launch must start again.
            self.stop.fetch_or(is_input, Ordering::Relaxed);
        } else if !is_input && !is_output {
            self.inputs.push(buffer.clone());
        }
        is_output || usage != READ
    }

    fn mark(&mut self, block: Dim3, access: &Access, mask: u32, usage: usize) -> Option<()> {
        // Being aligned, a wide access stays in its line.
        let (addresses, span) = (&access.addresses, (1u32 << access.opcode.span()) - 1);
        for (number, here) in lanes::by_piece(addresses, mask, LINE_BYTES) {
            let line = self.lines.entry(number).or_insert(Line {
                block,
                own: Marks::default(),
                earlier: Marks::default(),
            });
            if line.block != block {
                *line = Line {
                    block,
                    own: Marks::default(),
                    earlier: line.earlier.or(line.own),
                };
            }
            let on = lanes::spread(here);
            line.own.0[usage] |=
                lanes::union(move |lane| span.wrapping_shl(addresses[lane] / 4) & on(lane));
            if line.own.clashes(line.earlier) {
                return None;
            }
        }
        Some(())
    }
}

impl Referee for Ledger<'_> {
    fn lets_warps_hurry(&self) -> bool {
        true
    }

    #[inline(always)]
    fn reads_input(&self, access: &Access) -> bool {
        access.is_weak && self.inputs.iter().any(|it| holds_all(it, access))
    }

    #[inline(always)]
    fn passed(&mut self, job: &Job, id: WarpId, access: &Access) {
        if access.spaces.global != 0 && self.follow(job, id.block, access).is_none() {
            self.has_clash = true;
            self.stop.store(true, Ordering::Relaxed);
        }
    }

    fn served(&mut self, job: &Job, turn: Turn) {
        if turn.part == 0 {
            self.passed(job, turn.warp.id, turn.access);
        }
    }
}

#[inline]
fn holds_all(buffer: &Range<u32>, access: &Access) -> bool {
    buffer.start <= access.bounds.lowest && access.bounds.highest < buffer.end
}
