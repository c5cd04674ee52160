//! Joins accesses to neighbouring words of shared memory into one wide access.
//!
//! clang takes a `float4` in shared memory apart, and does not always put it together again. Only
//! accesses that follow each other directly are joined, so no value lives longer than it did.

use heddle_isa::Opcode;

use super::evaluate::possible_ones;
use crate::ir::{Access, Function, Instruction, Memory, Operand, Operation};

/// log2 of the bytes of the widest access.
const MOST_ZEROS: u32 = 4;

/// The pass gives up if the alignments have not settled after this many sweeps.
const SWEEPS: usize = 8;

pub(super) fn run(function: &mut Function) {
    if !function.instructions().any(is_candidate) {
        return;
    }
    let Some(alignments) = Alignments::find(function) else {
        return;
    };
    for block in &mut function.blocks {
        let (mut rest, mut code) = (&block.instructions[..], Vec::new());
        while let Some(&first) = rest.first() {
            let wide = [4, 2]
                .into_iter()
                .find_map(|words| Some((joined(rest.get(..words)?, &alignments)?, words)));
            let (instruction, count) = wide.unwrap_or((first, 1));
            code.push(instruction);
            rest = &rest[count..];
        }
        block.instructions = code;
    }
}

fn is_candidate(access: &Instruction) -> bool {
    let Operation {
        opcode,
        access: kind,
        memory,
        ..
    } = access.operation;
    matches!(opcode, Opcode::Load32 | Opcode::Store32)
        && (kind, memory) == (Access::Plain, Memory::Shared)
        && access.guard == Operand::TRUE
}

/// One access that does the work of all of `group`, if there is one.
fn joined(group: &[Instruction], alignments: &Alignments) -> Option<Instruction> {
    if !group.iter().all(is_candidate) {
        return None;
    }
    let mut group = group.to_vec();
    group.sort_by_key(|it| it.address().map(|(_, offset)| offset));
    let (first, (base, offset)) = (group[0], group[0].address()?);
    let is_in_place = |(word, access): (u32, &Instruction)| {
        access.opcode() == first.opcode()
            && access.place.origin == first.place.origin
            && access.place.intent == first.place.intent
            && access.address() == Some((base, offset.wrapping_add(4 * word)))
    };
    let zeros = alignments.of(base).min(offset.trailing_zeros());
    if 1 << zeros < 4 * group.len() || !(0..).zip(&group).all(is_in_place) {
        return None;
    }

    let mut wide = first;
    wide.operation.opcode = match (first.opcode(), group.len()) {
        (Opcode::Load32, 2) => Opcode::Load64,
        (Opcode::Load32, _) => Opcode::Load128,
        (_, 2) => Opcode::Store64,
        _ => Opcode::Store128,
    };
    match first.opcode() {
        Opcode::Load32 => wide.set_results(
            &group
                .iter()
                .map(|it| it.result)
                .collect::<Option<Vec<_>>>()?,
        ),
        _ => wide.set_words(2, &Vec::from_iter(group.iter().map(|it| it.sources[2]))),
    }
    Some(wide)
}

/// By value: how many of its low bits are sure to be zero.
struct Alignments(Vec<u32>);

impl Alignments {
    /// Starts from the best case, so that a pointer which a loop steps keeps its alignment.
    fn find(function: &Function) -> Option<Self> {
        let mut found = Self(vec![MOST_ZEROS; function.values.count()]);
        for _ in 0..SWEEPS {
            let before = found.0.clone();
            for block in &function.blocks {
                for instruction in &block.instructions {
                    let zeros = found.of_result(instruction).min(MOST_ZEROS);
                    instruction
                        .results()
                        .for_each(|it| found.0[it.index()] = zeros);
                }
                for edge in block.terminator.edges() {
                    let parameters = &function.blocks[edge.target].parameters;
                    for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                        found.0[parameter.index()] =
                            found.of(Operand::Value(parameter)).min(found.of(argument));
                    }
                }
            }
            if found.0 == before {
                return Some(found);
            }
        }
        None
    }

    fn of(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Value(value) => self.0[value.index()],
            Operand::Immediate(bits) => bits.trailing_zeros().min(MOST_ZEROS),
            _ => 0,
        }
    }

    fn of_result(&self, instruction: &Instruction) -> u32 {
        let [a, b, _] = instruction.sources;
        match instruction.opcode() {
            _ if instruction.guard != Operand::TRUE => 0,
            Opcode::ShiftLeft if b.immediate().is_none() => self.of(a),
            _ => {
                let ones = [a, b].map(|it| u32::MAX << self.of(it));
                possible_ones(instruction.operation, ones, b.immediate()).trailing_zeros()
            }
        }
    }
}
