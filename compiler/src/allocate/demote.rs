//! Keeps predicates in registers when too many live at once.
//!
//! A demoted predicate is copied to a word, as 0 or 1, right after its definition, and tested again
//! right before each use. Block parameters are always demoted, and then those that live longest.

use heddle_isa::{Compare, Opcode};

use super::colour::Canvas;
use crate::ir::{
    Block, Class, Function, Instruction, Liveness, Operand, Operation, Place, Value, Values,
};

/// An instruction reads at most this many predicates, and all of them may be demoted.
const SCRATCH: usize = 2;

pub(super) fn run(function: &mut Function, liveness: &Liveness) {
    let words = choose(function, liveness);
    let demoted = |block: &Block| -> Vec<bool> {
        block
            .parameters
            .iter()
            .map(|parameter| words[parameter.index()].is_some())
            .collect()
    };
    let demoted_parameters: Vec<Vec<bool>> = function.blocks.iter().map(demoted).collect();
    for block in &mut function.blocks {
        let mut output = Output {
            instructions: Vec::new(),
            values: &mut function.values,
            words: &words,
        };
        for parameter in &mut block.parameters {
            *parameter = words[parameter.index()].unwrap_or(*parameter);
        }
        for mut instruction in block.instructions.iter().copied() {
            let place = instruction.place;
            instruction.map_operands(|operand| output.as_predicate(operand, place));
            output.instructions.push(instruction);
            for result in instruction.results() {
                if let Some(word) = words[result.index()] {
                    output
                        .instructions
                        .push(to_word(word, Operand::Value(result), place));
                }
            }
        }
        for edge in block.terminator.edges_mut() {
            let arguments = edge
                .arguments
                .iter_mut()
                .zip(&demoted_parameters[edge.target]);
            for (argument, _) in arguments.filter(|(_, demoted)| **demoted) {
                *argument = output.as_word(*argument, block.end);
            }
        }
        block
            .terminator
            .map_operands(|operand| output.as_predicate(operand, block.end));
        block.instructions = output.instructions;
    }
}

/// For each predicate to demote, a new word to hold it.
fn choose(function: &mut Function, liveness: &Liveness) -> Vec<Option<Value>> {
    let mut is_parameter = vec![false; function.values.count()];
    for parameter in function.blocks.iter().flat_map(|block| &block.parameters) {
        is_parameter[parameter.index()] = true;
    }
    let mut predicates = liveness.values.clone();
    predicates.retain(|&value| function.values.class(value) == Class::Predicate);
    predicates.sort_by_cached_key(|&value| liveness.length(value));

    let mut kept = Canvas::new(liveness, function.predicate_limit() - SCRATCH);
    let mut words = vec![None; function.values.count()];
    for value in predicates {
        if is_parameter[value.index()] || kept.paint(&[&[value]], None).is_none() {
            words[value.index()] = Some(function.values.create(Class::Word));
        }
    }
    words
}

fn to_word(word: Value, predicate: Operand, place: Place) -> Instruction {
    Instruction::new(
        Opcode::Select,
        Some(word),
        [Operand::ZERO, 1.into(), !predicate],
        place,
    )
}

struct Output<'f> {
    instructions: Vec<Instruction>,
    values: &'f mut Values,
    words: &'f [Option<Value>],
}

impl Output<'_> {
    fn word_of(&self, operand: Operand) -> Option<Value> {
        *self.words.get(operand.value()?.index())?
    }

    /// Any operand but a demoted predicate comes back as it is.
    fn as_predicate(&mut self, operand: Operand, place: Place) -> Operand {
        let Some(word) = self.word_of(operand) else {
            return operand;
        };
        let compare = if let Operand::Not(_) = operand {
            Compare::Equal
        } else {
            Compare::NotEqual
        };
        let result = self.values.create(Class::Predicate);
        let sources = [Operand::Value(word), Operand::ZERO, Operand::TRUE];
        self.instructions.push(Instruction::new(
            Operation::comparison(compare, false),
            Some(result),
            sources,
            place,
        ));
        Operand::Value(result)
    }

    fn as_word(&mut self, predicate: Operand, place: Place) -> Operand {
        match (predicate, self.word_of(predicate)) {
            (Operand::Immediate(_), _) => predicate,
            (Operand::Value(_), Some(word)) => Operand::Value(word),
            _ => {
                let (predicate, word) = (
                    self.as_predicate(predicate, place),
                    self.values.create(Class::Word),
                );
                self.instructions.push(to_word(word, predicate, place));
                Operand::Value(word)
            }
        }
    }
}
