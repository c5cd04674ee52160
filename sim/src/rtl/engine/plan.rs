//! Cuts programs into functions, and decides which values pass through memory.

use std::ops::Range;

use heddle_synth::netlist::NodeId;
use rustc_hash::FxHashMap;

use super::layout::{Layout, Location};
use super::schedule::{Step, schedule};
use super::tasks::{Action, Table, Tasks};

/// Register allocation is slower than linear, and smaller functions pass too much through memory.
const STEPS_PER_FUNCTION: usize = 2000;
/// A value that is used more steps later than this is loaded again.
const LONGEST_LIFE: usize = 100;

/// All that is needed to write the code of two programs: one sets the ports, and one then updates
/// the state.
pub(super) struct Plan<'a> {
    pub steps: Vec<Step>,
    /// By program and function.
    pub programs: [Vec<Range<usize>>; 2],
    /// By node: the last step that takes its value from a machine register.
    pub held_until: Vec<usize>,
    /// Where later steps find it.
    pub slots: FxHashMap<NodeId, Location>,
    pub tables: FxHashMap<&'a [NodeId], Table>,
}

impl<'a> Plan<'a> {
    pub fn new(tasks: Tasks<'a>, layout: &mut Layout) -> Self {
        let words = tasks.words;
        let programs = schedule(&tasks);
        let mut this = Self {
            steps: Vec::new(),
            programs: Default::default(),
            held_until: vec![0; words.graph.ids().len()],
            slots: tasks.slots,
            tables: tasks.tables,
        };
        this.programs = programs.map(|steps| this.cut(&steps));
        for function in this.programs.concat() {
            this.limit_lives(function);
        }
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
