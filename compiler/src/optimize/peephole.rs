//! Runs a rule that rewrites an instruction in view of those that produce its sources.
//!
//! A rule copies what it needs from a producer, and leaves the producer for `dead_code` to remove.

use crate::ir::{Function, Instruction, Operand};

/// How far apart the instructions that a rule joins may have been in the PTX.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    OneInstruction,
    Anywhere,
}

/// A block, and an index into its instructions.
type Site = (u32, u32);

#[derive(Clone, Copy, Default)]
struct Usage {
    definition: Option<Site>,
    uses: u32,
    bare_addresses: u32,
    is_argument: bool,
}

/// The instruction that computes an operand.
#[derive(Clone, Copy)]
pub(super) struct Producer {
    pub instruction: Instruction,
    pub uses: u32,
    /// How many of those are by an access, as its whole address.
    pub bare_addresses: u32,
    /// Whether it is in the same block. Work from another block may be outside a loop.
    pub is_local: bool,
    /// Whether an edge passes the result on, as with the next value of a loop's counter.
    pub is_argument: bool,
    site: Site,
}

/// What a rule sees.
pub(super) struct Window<'f> {
    function: &'f mut Function,
    usage: Vec<Usage>,
    reach: Reach,
    site: Site,
}

impl Window<'_> {
    fn at(&self, (block, index): Site) -> Instruction {
        self.function.blocks[block as usize].instructions[index as usize]
    }

    fn put(&mut self, (block, index): Site, instruction: Instruction) {
        self.function.blocks[block as usize].instructions[index as usize] = instruction;
    }

    pub fn producer(&self, operand: Operand) -> Option<Producer> {
        let Usage {
            definition,
            uses,
            bare_addresses,
            is_argument,
        } = self.usage[operand.value()?.index()];
        let site = definition?;
        let instruction = self.at(site);
        let in_reach =
            self.reach == Reach::Anywhere || instruction.place == self.at(self.site).place;
        (in_reach && instruction.carry.is_none()).then_some(Producer {
            instruction,
            uses,
            bare_addresses,
            is_local: site.0 == self.site.0,
            is_argument,
            site,
        })
    }

    /// Whether an operand of the current instruction is already defined at a local producer.
    pub fn is_ready_at(&self, producer: &Producer, operand: Operand) -> bool {
        let definition = operand
            .value()
            .and_then(|value| self.usage[value.index()].definition);
        definition.is_none_or(|(block, index)| block != producer.site.0 || index < producer.site.1)
    }

    /// Puts `instruction` in a producer's place. It may have another result.
    pub fn replace(&mut self, producer: &Producer, instruction: Instruction) {
        for result in instruction.results() {
            self.usage[result.index()].definition = Some(producer.site);
        }
        self.put(producer.site, instruction);
    }
}

pub(super) type Rule = fn(&mut Window, Instruction) -> Option<Instruction>;

/// Returns whether the rule changed anything.
pub(super) fn run(function: &mut Function, reach: Reach, rule: Rule) -> bool {
    let mut usage = vec![Usage::default(); function.values.count()];
    for (id, block) in (0..).zip(&function.blocks) {
        for (index, instruction) in (0..).zip(&block.instructions) {
            for value in instruction.operands().filter_map(Operand::value) {
                usage[value.index()].uses += 1;
            }
            if let Some((Operand::Value(base), 0)) = instruction.address() {
                usage[base.index()].bare_addresses += 1;
            }
            for result in instruction.results() {
                usage[result.index()].definition = Some((id, index));
            }
        }
        for value in block.terminator.operands().filter_map(Operand::value) {
            usage[value.index()].uses += 1;
            usage[value.index()].is_argument = true;
        }
    }

    let mut window = Window {
        function,
        usage,
        reach,
        site: (0, 0),
    };
    let mut changed = false;
    for id in 0..window.function.blocks.len() {
        for index in 0..window.function.blocks[id].instructions.len() {
            window.site = (id as u32, index as u32);
            let instruction = window.at(window.site);
            if let Some(better) = rule(&mut window, instruction) {
                window.put(window.site, better);
                changed = true;
            }
        }
    }
    changed
}
