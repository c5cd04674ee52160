//! Gives each operand that is a run of registers values of its own.
//!
//! The words are copied in just before the instruction, and out just after it. So no value is wanted
//! in two runs, and only the runs of one instruction live at once. Most of the copies vanish when `webs` joins their ends.

use crate::ir::{Class, Function, Instruction, Operand, Value};

/// The runs, each with its lowest word first.
pub(super) fn isolate(function: &mut Function) -> Vec<Vec<Value>> {
    let is_wide = |instruction: &Instruction| instruction.opcode().spans().widest() > 1;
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
            let (spans, place) = (access.opcode().spans(), access.place);
            let mut new_run = |span| {
                runs.push(Vec::from_iter(
                    (0..span).map(|_| function.values.create(Class::Word)),
                ));
                runs[runs.len() - 1].clone()
            };
            for &source in access.wide_sources() {
                let run = new_run(spans.sources[source]);
                let copies = (run.iter().zip(access.words(source)))
                    .map(|(&to, from)| Instruction::copy(to, from, place));
                block.instructions.extend(copies);
                access.set_words(source, &Vec::from_iter(run.into_iter().map(Operand::Value)));
            }
            if access.result.is_none() || spans.dest == 1 {
                block.instructions.push(access);
                continue;
            }
            let results = access.results();
            access.set_results(&new_run(spans.dest));
            block.instructions.push(access);
            let copies = (results.zip(access.results()))
                .filter(|(to, _)| used[to.index()])
                .map(|(to, from)| Instruction::copy(to, Operand::Value(from), place));
            block.instructions.extend(copies);
        }
    }
    runs
}

/// The registers that always do for the runs of any one instruction.
pub(super) fn room(function: &Function) -> usize {
    let room = |instruction: &Instruction| {
        let spans = instruction.opcode().spans();
        let sources = instruction
            .wide_sources()
            .iter()
            .map(|&it| spans.sources[it]);
        let together = sources.fold(0, |end: u8, span| end.next_multiple_of(span) + span);
        together.max(if spans.dest > 1 { spans.dest } else { 0 })
    };
    function.instructions().map(room).max().unwrap_or(0).into()
}
