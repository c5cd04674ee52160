//! The pipeline log, in version 4 of the Kanata format that the Konata viewer reads.

use std::io::{self, BufWriter, Write};

use heddle_isa::Kernel;

use crate::pipeline::{Change, Instruction, STAGES, Stage};
use crate::warps::Warp;

pub(crate) struct Konata {
    output: BufWriter<Box<dyn Write + Send>>,
    /// The first error stops the writing.
    status: io::Result<()>,
    /// The launch's cycle that the log has reached.
    cycle: u64,
    /// The numbers of the launch's first instruction and of the next new one, and how many retired.
    first_id: u64,
    next_id: u64,
    retired: u64,
}

impl Konata {
    pub fn new(output: Box<dyn Write + Send>) -> Self {
        let mut output = BufWriter::new(output);
        Self {
            status: output.write_all(b"Kanata\t0004\nC=\t0\n"),
            output,
            cycle: 0,
            first_id: 0,
            next_id: 0,
            retired: 0,
        }
    }

    /// A launch follows the last one in the same log.
    pub fn start(&mut self) {
        (self.cycle, self.first_id) = (0, self.next_id);
    }

    /// `warp` comes with its slot, counted through the cores.
    pub fn note(
        &mut self,
        cycle: u64,
        (instruction, change): (&Instruction, Change),
        kernel: &Kernel,
        warp: (usize, &Warp),
    ) {
        if self.status.is_ok() {
            self.status = self.write(cycle, instruction, change, kernel, warp);
        }
    }

    fn write(
        &mut self,
        cycle: u64,
        instruction: &Instruction,
        change: Change,
        kernel: &Kernel,
        (slot, warp): (usize, &Warp),
    ) -> io::Result<()> {
        let output = &mut self.output;
        if cycle > self.cycle {
            writeln!(output, "C\t{}", cycle - self.cycle)?;
            self.cycle = cycle;
        }
        let &Instruction { pc, stage, .. } = instruction;
        let id = self.first_id + instruction.id;
        if id == self.next_id {
            self.next_id += 1;
            let text = kernel.disassemble(pc).unwrap_or_default();
            let [x, y, z, number] = warp.identity;
            let place = kernel.location(pc).unwrap_or_default();
            let place = place.replace(char::is_control, " ");
            writeln!(
                output,
                "I\t{id}\t{id}\t{slot}\nL\t{id}\t0\tw{slot} {pc}: {text}"
            )?;
            writeln!(
                output,
                "L\t{id}\t1\tblock ({x}, {y}, {z}), warp {number}, {place}"
            )?;
        }
        let is_leaving_issue = match change {
            Change::Moves => stage == Stage::Queue,
            Change::Completes | Change::IsDropped => stage == Stage::Issue,
        };
        if let Some(issue) = instruction.issue.filter(|_| is_leaving_issue) {
            let (active, execute) = (issue.active, issue.execute);
            writeln!(
                output,
                "L\t{id}\t1\t, active {active:08x}, execute {execute:08x}"
            )?;
        }
        let [name, ..] = STAGES[stage as usize];
        if change == Change::Moves {
            return writeln!(output, "S\t{id}\t0\t{name}");
        }
        let is_dropped = u8::from(change == Change::IsDropped);
        writeln!(
            output,
            "E\t{id}\t0\t{name}\nR\t{id}\t{}\t{is_dropped}",
            self.retired
        )?;
        self.retired += u64::from(change == Change::Completes);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.status.and(self.output.flush())
    }
}
