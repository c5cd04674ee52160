//! Cuts programs into functions, and decides which values pass through memory.

use std::ops::Range;

use heddle_synth::netlist::NodeId;
use rustc_hash::FxHashMap;

use super::idioms::possible_bits;
use super::layout::{Layout, Location};
use super::schedule::{Step, schedule};
use super::tasks::{Action, Table, Tasks};
use super::words::Words;

/// Register allocation is slower than linear, and smaller functions pass too much through memory.
const STEPS_PER_FUNCTION: usize = 2000;
/// In bytes: a vector register, where one is sure to exist.
const WIDEST_COPY: usize = if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
    16
} else {
    8
};
/// A value that is used more steps later than this is loaded again.
const LONGEST_LIFE: usize = 300;

/// All that is needed to write the code of some programs: one for each phase sets ports, and one
/// then updates the state.
pub(super) struct Plan<'a> {
    pub words: &'a Words,
    pub steps: Vec<Step>,
    /// The steps of each of the programs' functions.
    pub phases: Vec<Vec<Range<usize>>>,
    pub update: Vec<Range<usize>>,
    /// By node: the last step that takes its value from a machine register.
    pub held_until: Vec<usize>,
    /// Where later steps find it.
    pub slots: FxHashMap<NodeId, Location>,
    /// See [`possible_bits`].
    pub possible: Vec<u64>,
    pub tables: FxHashMap<&'a [NodeId], Table>,
}

impl<'a> Plan<'a> {
    pub fn new(tasks: Tasks<'a>, layout: &mut Layout) -> Self {
        let words = tasks.words;
        let programs = schedule(&tasks);
        let mut this = Self {
            steps: Vec::new(),
            words,
            phases: Vec::new(),
            update: Vec::new(),
            held_until: vec![0; words.graph.ids().len()],
            possible: possible_bits(&words.graph),
            slots: tasks.slots,
            tables: tasks.tables,
        };
        this.phases = programs
            .iter()
            .map(|steps| this.cut(&merge_copies(steps)))
            .collect();
        for function in this.phases.concat() {
            this.limit_lives(function);
        }
        this.update = this.phases.pop().unwrap_or_default();
        for (position, step) in this.steps.iter().enumerate() {
            let operands = match *step {
                Step::Do(action) => action.operands(words),
                Step::If(literal) => vec![literal.node],
                Step::End => continue,
            };
            for id in operands {
                let node = &words.graph[id];
                if !node.operands.is_empty() && position > this.held_until[id.index()] {
                    (this.slots.entry(id)).or_insert_with(|| layout.slot(node.width));
                }
            }
        }
        this
    }

    /// Appends a program. A branch that is open where one function ends is made again in the next.
    fn cut(&mut self, steps: &[Step]) -> Vec<Range<usize>> {
        let mut open = Vec::new();
        let mut functions = Vec::new();
        for chunk in steps.chunks(STEPS_PER_FUNCTION) {
            let start = self.steps.len();
            self.steps.extend(&open);
            for &step in chunk {
                match step {
                    Step::If(_) => open.push(step),
                    Step::End => drop(open.pop()),
                    Step::Do(_) => {}
                }
            }
            self.steps.extend(chunk);
            self.steps.extend(open.iter().map(|_| Step::End));
            functions.push(start..self.steps.len());
        }
        functions
    }

    /// A value is held until the end of the branch that computes it, at the latest.
    fn limit_lives(&mut self, function: Range<usize>) {
        let mut ends = vec![function.end - 1];
        for position in function.rev() {
            match self.steps[position] {
                Step::End => ends.push(position),
                Step::If(_) => drop(ends.pop()),
                Step::Do(Action::Compute(id)) => {
                    self.held_until[id.index()] = ends[ends.len() - 1].min(position + LONGEST_LIFE);
                }
                Step::Do(_) => {}
            }
        }
    }
}

/// Makes one copy of neighbouring ones, such as those of a struct's fields in a pipeline. No
/// program changes a register's present value, so they can all go first in their stretch of code.
fn merge_copies(steps: &[Step]) -> Vec<Step> {
    let mut merged = Vec::new();
    for stretch in
        steps.chunk_by(|first, second| matches!((first, second), (Step::Do(_), Step::Do(_))))
    {
        let (mut copies, mut others) = (Vec::new(), Vec::new());
        for &step in stretch {
            match step {
                Step::Do(Action::Copy { from, to }) => copies.push((from, to)),
                _ => others.push(step),
            }
        }
        copies.sort_by_key(|(_, to)| to.offset);
        let follows = |low: Location, high: Location| {
            low.buffer == high.buffer && low.offset + low.bytes == high.offset
        };
        for run in copies.chunk_by(|low, high| follows(low.0, high.0) && follows(low.1, high.1)) {
            let total: usize = run.iter().map(|(from, _)| from.bytes).sum();
            let bytes = WIDEST_COPY.min(1 << total.ilog2());
            // The last may overlap the one before it.
            for offset in (0..total)
                .step_by(bytes)
                .map(|offset| offset.min(total - bytes))
            {
                let [from, to] = [run[0].0, run[0].1].map(|first| Location {
                    bytes,
                    ..first.plus(offset)
                });
                merged.push(Step::Do(Action::Copy { from, to }));
            }
        }
        merged.extend(others);
    }
    merged
}
