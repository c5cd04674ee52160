//! The SIMT stack. Masks are written with thread 0 on the left.

use std::fmt::Write;

use anyhow::{Result, ensure};
use heddle_isa::{Kernel, Launch, Opcode, Operand};
use heddle_sim::{Event, StackEntry};

use crate::bench::Options;
use crate::system::device;

/// What one run showed: the blocks with their masks, and the stack before each.
struct Run {
    blocks: Vec<String>,
    stacks: Vec<String>,
}

pub(super) fn run(options: &Options) -> Result<String> {
    let kernel = super::assembled("nested_branch.s")?;
    let taken_first = observe(&kernel, "taken-first", options)?;
    let once = "A/1111 B/1110 C/1000 D/0110 E/1110 F/0001 G/1111";
    let blocks = taken_first.blocks.join(" ");
    ensure!(
        blocks == format!("{once} {once}"),
        "taken-first ran {blocks}"
    );
    let expected = [
        (1, "(-, G, 1111) (G, F, 0001) (G, B, 1110)"),
        (
            2,
            "(-, G, 1111) (G, F, 0001) (G, E, 1110) (E, D, 0110) (E, C, 1000)",
        ),
        (4, "(-, G, 1111) (G, F, 0001) (G, E, 1110)"),
    ];
    // The second time round is the same: the loop leaves nothing on the stack.
    for (before, stack) in expected {
        for seen in [&taken_first.stacks[before], &taken_first.stacks[before + 7]] {
            ensure!(seen == stack, "the stack is {seen}, and should be {stack}");
        }
    }

    let mut table =
        String::from("With taken-first, each block and the stack under which it runs\n");
    table += "(reconvergence PC, next PC, mask; bottom first):\n\n";
    for (block, stack) in taken_first.blocks.iter().zip(&taken_first.stacks).take(7) {
        writeln!(table, "  {block}  {stack}")?;
    }
    table += "\nThe order of the blocks:\n\n";
    let orders = [
        ("taken-first", "A B C D E F G"),
        ("fallthrough-first", "A F B D C E G"),
        ("smaller-first", "A F B C D E G"),
        ("larger-first", "A B D C E F G"),
    ];
    for (order, expected) in orders {
        let run = observe(&kernel, order, options)?;
        let names: Vec<&str> = run.blocks.iter().take(7).map(|block| &block[..1]).collect();
        let names = names.join(" ");
        ensure!(
            names == expected,
            "{order} ran {names}, and should run {expected}"
        );
        writeln!(table, "  {order:<18} {names}")?;
    }
    Ok(table)
}

fn observe(kernel: &Kernel, order: &str, options: &Options) -> Result<Run> {
    let mut device = device(&["warps=1", &format!("branch_order={order}")], options)?;
    let paths = device.alloc::<u32>(4)?;
    let mut run = Run {
        blocks: Vec::new(),
        stacks: Vec::new(),
    };
    let mut stack: Vec<StackEntry> = Vec::new();
    let launch = device.launch(kernel, Launch::new(1, 4), &[(&paths).into()])?;
    let watch = |_, event: &Event| match *event {
        Event::StackWrite { depth, entry, .. } => {
            stack.truncate(depth);
            stack.push(entry);
        }
        Event::Issue { pc, active, .. } => {
            // The top's PC moves on with each instruction.
            stack.last_mut().into_iter().for_each(|top| top.pc = pc);
            if let Some(name) = block_at(kernel, pc) {
                run.blocks.push(format!("{name}/{}", mask(active)));
                let entries: Vec<String> = stack.iter().map(|e| describe(kernel, e)).collect();
                run.stacks.push(entries.join(" "));
            }
        }
        _ => {}
    };
    launch.observe(watch).wait()?;
    let expected = [0o12357_12357, 0o12457_12457, 0o12457_12457, 0o167_167];
    ensure!(
        device.read(&paths)? == expected,
        "the threads took the wrong paths"
    );
    Ok(run)
}

/// The name of the block that starts at `pc`.
fn block_at(kernel: &Kernel, pc: u32) -> Option<char> {
    let instruction = kernel
        .instruction(pc)
        .filter(|i| i.opcode == Opcode::ShiftAdd)?;
    let Operand::Immediate(number) = instruction.b else {
        return None;
    };
    "ABCDEFG".chars().nth(number as usize - 1)
}

fn mask(threads: u32) -> String {
    format!("{threads:04b}").chars().rev().collect()
}

fn describe(kernel: &Kernel, entry: &StackEntry) -> String {
    let name = |pc: Option<u32>| pc.and_then(|pc| block_at(kernel, pc)).unwrap_or('-');
    format!(
        "({}, {}, {})",
        name(entry.reconvergence_pc),
        name(Some(entry.pc)),
        mask(entry.mask)
    )
}
