//! Gives each wide access values of its own, to be put in an aligned run of registers.
//!
//! The words are copied in just before the access, and out just after it. So no value is wanted
//! in two runs, and only the runs of one access live at once. Most of the copies vanish when `webs` joins their ends.

use crate::ir::{Class, Function, Instruction, Operand, Value};

/// The runs, each with its lowest word first.
pub(super) fn isolate(function: &mut Function) -> Vec<Vec<Value>> {
    let is_wide = |instruction: &Instruction| instruction.opcode().span() > 1;
    let mut runs = Vec::new();
    if !function.instructions().any(is_wide) {
        return runs;
    }
    let mut used = vec![false; function.values.count()];
    for value in function.operands().filter_map(Operand::value) {
        used[value.index()] = true;
    }
    for block in &mut function.blocks {
        for mut access in std::mem::take(&mut block.instructions) {
            if !is_wide(&access) {
                block.instructions.push(access);
                continue;
            }
            let (span, place) = (access.opcode().span(), access.place);
            let mut new_run = || {
                runs.push(Vec::from_iter(
                    (0..span).map(|_| function.values.create(Class::Word)),
                ));
                runs[runs.len() - 1].clone()
            };
            for &source in access.wide_sources() {
                let run = new_run();
                let copies = (run.iter().zip(access.words(source)))
                    .map(|(&to, from)| Instruction::copy(to, from, place));
                block.instructions.extend(copies);
                access.set_words(source, &Vec::from_iter(run.into_iter().map(Operand::Value)));
            }
            let results = access.results();
            if access.result.is_some() {
                access.set_results(&new_run());
            }
            block.instructions.push(access);
            let copies = (results.zip(access.results()))
                .filter(|(to, _)| used[to.index()])
                .map(|(to, from)| Instruction::copy(to, Operand::Value(from), place));
            block.instructions.extend(copies);
        }
    }
    runs
}
