//! Lists the changes that a loop allows, and keeps those that shorten its turns.
//!
//! A change often pays only together with another, since a counter dies only when all of its uses
//! have gone. So the choice starts from all of them, and drops each that saves nothing.

use heddle_isa::Opcode;
use rustc_hash::FxHashSet;

use super::recurrence::{Count, Recurrence, Recurrences};
use crate::error::Result;
use crate::ir::Operand::{Constant, Immediate};
use crate::ir::{BlockId, Function, Instruction, Loops, Operand, Value};
use crate::optimize::headroom::{self, Room};
use crate::optimize::identities::Facts;
use crate::optimize::loops::{Loop, Nest, defined_in, homes};
use crate::optimize::sums::Sum;

/// The most changes that are tried in one loop. Each takes a few walks through it.
const MOST_CHANGES: usize = 16;

/// A block, and an index into its instructions.
pub(super) type Site = (BlockId, usize);

pub(super) enum Change {
    /// These accesses get a pointer of their own, and these offsets from it.
    Pointer(Recurrence, Vec<(Site, u32)>),
    /// One `addc` counts down, and its carry takes the place of the comparison.
    CountDown,
    /// After the loop the value is this sum, plus this many times the count's distance.
    LastValue(Value, Sum, u32),
}

impl Change {
    fn steps_like(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Pointer(a, _), Self::Pointer(b, _)) if a.step == b.step)
    }
}

/// What is known of the whole function before any loop changes.
pub(super) struct Survey {
    facts: Facts,
    uses: Vec<u32>,
    /// Whether a value is used outside the innermost loop that defines it.
    escapes: Vec<bool>,
    rooms: Vec<Room>,
    /// By header: the loop's blocks, and whether it holds another loop.
    members: Vec<Vec<BlockId>>,
    is_outer: Vec<bool>,
}

impl Survey {
    pub fn new(function: &Function, nest: &Nest) -> Result<Self> {
        let (count, homes) = (function.blocks.len(), homes(function));
        let mut survey = Self {
            facts: Facts::new(function.values.count()),
            uses: function.use_counts(),
            escapes: vec![false; function.values.count()],
            rooms: headroom::measure(function, &nest.flow)?,
            members: vec![Vec::new(); count],
            is_outer: vec![false; count],
        };
        for &id in &nest.flow.order {
            let block = &function.blocks[id];
            let mut note = |user: BlockId, operand: Operand| {
                if let Some(value) = operand.value() {
                    let [here, there] =
                        [user, homes[value.index()]].map(|it| nest.loops.innermost(it));
                    survey.escapes[value.index()] |= here != there;
                }
            };
            for instruction in &block.instructions {
                instruction.operands().for_each(|it| note(id, it));
                if let Some(result) = instruction.result {
                    survey.facts.learn(result, instruction);
                }
            }
            for edge in block.terminator.edges() {
                edge.arguments.iter().for_each(|&it| note(edge.target, it));
            }
            let mut around = nest.loops.around(id);
            if let Some(header) = around.next() {
                survey.members[header].push(id);
            }
            if let Some(outer) = around.next() {
                survey.is_outer[outer] = true;
            }
        }
        Ok(survey)
    }

    pub fn is_innermost(&self, it: &Loop) -> bool {
        !self.is_outer[it.header]
    }
}

pub(super) struct Plan {
    recurrences: Recurrences,
    count: Option<Count>,
    changes: Vec<Change>,
    /// What the loop needs of its sums and variables, each with the change that would end the need.
    needs: Vec<(Operand, Option<usize>)>,
    /// The base of each pointer's first access, and its change.
    pointers: Vec<(Sum, usize)>,
}

impl Plan {
    pub fn new(function: &Function, it: &Loop, loops: &Loops, survey: &Survey) -> Self {
        let members = &survey.members[it.header];
        let recurrences = Recurrences::new(function, it, members);
        let mut plan = Self {
            count: recurrences.count(function, it, &survey.facts),
            recurrences,
            changes: Vec::new(),
            needs: Vec::new(),
            pointers: Vec::new(),
        };
        plan.note_instructions(function, it, survey);

        let mut has_side_exit = false;
        for &id in members {
            for edge in function.blocks[id].terminator.edges() {
                if loops.innermost(edge.target) != Some(it.header) {
                    has_side_exit |= id != it.latch;
                    continue;
                }
                let parameters = &function.blocks[edge.target].parameters;
                for (parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    if !plan.recurrences.variables.contains_key(parameter) {
                        plan.needs.push((argument, None));
                    }
                }
            }
        }
        let values = members
            .iter()
            .flat_map(|&id| defined_in(&function.blocks[id]));
        for value in values.filter(|value| survey.escapes[value.index()]) {
            let change = plan.last_value(value).filter(|_| !has_side_exit);
            let change = change.and_then(|change| plan.add(change));
            plan.needs.push((Operand::Value(value), change));
        }
        plan
    }

    fn note_instructions(&mut self, function: &Function, it: &Loop, survey: &Survey) {
        let members = &survey.members[it.header];
        let room = members.iter().map(|&id| survey.rooms[id].words).min();
        // A pointer may need a register for its step too.
        let most_pointers = room.unwrap_or(0).max(0) as usize / 2;
        let test = self.count.as_ref().and_then(|count| count.test.result);
        let test = test.filter(|test| survey.uses[test.index()] == 1);
        let count_down = test.and_then(|_| self.add(Change::CountDown));
        let spine: FxHashSet<BlockId> = it.spine.iter().copied().collect();
        for &id in members {
            for (index, instruction) in function.blocks[id].instructions.iter().enumerate() {
                let result = instruction.result;
                if result.is_some_and(|sum| self.recurrences.arithmetic.contains_key(&sum)) {
                    continue;
                }
                let mut operands = instruction.operands();
                if let Some((base, offset)) = instruction.address() {
                    let pointer = spine.contains(&id).then_some((id, index));
                    let pointer =
                        pointer.and_then(|site| self.pointer(instruction, site, most_pointers));
                    self.needs.push((self.unfolded(base, offset), pointer));
                    operands.next();
                }
                let change = count_down.filter(|_| result == test);
                self.needs.extend(operands.map(|operand| (operand, change)));
            }
        }
    }

    fn add(&mut self, change: Change) -> Option<usize> {
        let index = self.changes.len();
        (index < MOST_CHANGES).then(|| self.changes.push(change))?;
        Some(index)
    }

    /// The change that gives an access a pointer, which it shares with those a constant away.
    fn pointer(&mut self, access: &Instruction, site: Site, most: usize) -> Option<usize> {
        let (base, offset) = access.address()?;
        let (address, sum) = (self.recurrences.of(base)?, self.recurrences.sums.of(base));
        let near = self.pointers.iter().find(|(it, _)| it.terms == sum.terms);
        let Some((first, index)) = near else {
            (self.pointers.len() < most && address.step.immediate() != Some(0)).then_some(())?;
            let index = self.add(Change::Pointer(address, vec![(site, offset)]))?;
            self.pointers.push((sum, index));
            return Some(index);
        };
        let offset = offset.wrapping_add(sum.constant.wrapping_sub(first.constant));
        let Change::Pointer(_, accesses) = &mut self.changes[*index] else {
            unreachable!("`pointers` lists pointers");
        };
        (access.opcode().takes_immediate(offset)).then(|| accesses.push((site, offset)))?;
        Some(*index)
    }

    fn last_value(&self, value: Value) -> Option<Change> {
        let stride = i64::from(self.count.as_ref()?.stride);
        let Recurrence { start, step } = self.recurrences.of(Operand::Value(value))?;
        let step = i64::from(step.immediate()? as i32);
        (step % stride == 0).then(|| Change::LastValue(value, start, (step / stride) as u32))
    }

    fn arithmetic(&self, operand: Operand) -> Option<(Opcode, [Operand; 3])> {
        let instruction = self.recurrences.arithmetic.get(&operand.value()?)?;
        Some((instruction.opcode(), instruction.sources))
    }

    /// What is left of an address once `fuse` has moved additions into the access.
    fn unfolded(&self, base: Operand, offset: u32) -> Operand {
        let (base, offset) = match self.arithmetic(base) {
            Some((Opcode::Add, [inner, Immediate(step), _])) => (inner, offset.wrapping_add(step)),
            _ => (base, offset),
        };
        match self.arithmetic(base) {
            Some((Opcode::Add, [inner, Constant(_), _])) if offset == 0 => inner,
            _ => base,
        }
    }

    /// How many instructions of a turn would count and add, with the `chosen` changes.
    fn cost(&self, chosen: &[bool]) -> usize {
        let steps = (self.changes.iter().zip(chosen))
            .filter(|&(change, &chosen)| chosen && matches!(change, Change::Pointer(..)));
        let mut cost = steps.count();
        let remaining = (self.needs.iter()).filter(|(_, it)| !it.is_some_and(|it| chosen[it]));
        let mut pending: Vec<Operand> = remaining.map(|&(operand, _)| operand).collect();
        let mut seen = FxHashSet::default();
        while let Some(operand) = pending.pop() {
            let Some(value) = operand.value().filter(|&value| seen.insert(value)) else {
                continue;
            };
            pending.extend(
                self.recurrences
                    .variables
                    .get(&value)
                    .map(|&(_, next)| next),
            );
            let Some((opcode, [a, b, _])) = self.arithmetic(operand) else {
                continue;
            };
            // `hoist` takes an invariant away.
            cost += usize::from(
                !self
                    .recurrences
                    .is_invariant(&self.recurrences.sums.of(operand)),
            );
            // `lea` and `mad` take in one shift or product.
            let scaled = |term| match self.arithmetic(term) {
                Some((Opcode::ShiftLeft | Opcode::Multiply, [inner, ..])) => Some(inner),
                _ => None,
            };
            pending.extend(match (opcode, scaled(a), scaled(b)) {
                (Opcode::Add, _, Some(inner)) => [a, inner],
                (Opcode::Add, Some(inner), _) => [inner, b],
                _ => [a, b],
            });
        }
        cost
    }

    /// The changes to make, and the count that some of them need.
    pub fn choose(self) -> (Vec<Change>, Option<Count>) {
        let mut chosen = vec![true; self.changes.len()];
        let mut least = self.cost(&chosen);
        // Pointers with one step may stand for a chain of additions, which costs the same only if
        // all of them go. And dropping one change can make an earlier one useless.
        for together in [true, false, false] {
            for (index, change) in self.changes.iter().enumerate() {
                let mut trial = chosen.clone();
                for (other, kept) in self.changes.iter().zip(&mut trial) {
                    *kept &= !(together && change.steps_like(other));
                }
                trial[index] = false;
                if trial != chosen
                    && let cost = self.cost(&trial)
                    && cost <= least
                {
                    (chosen, least) = (trial, cost);
                }
            }
        }
        let pays = least < self.cost(&vec![false; chosen.len()]);
        let kept = (self.changes.into_iter().zip(chosen)).filter(|&(_, chosen)| pays && chosen);
        (
            kept.map(|(change, _)| change).collect(),
            self.count.filter(|_| pays),
        )
    }
}
