//! A context switch: an urgent launch arrives while a long one has the core.

use std::fmt::Write;

use anyhow::{Result, ensure};

use crate::bench::Options;
use crate::system::device;

/// When the urgent launch arrives.
const ARRIVAL: u64 = 5000;

pub(super) fn run(options: &Options) -> Result<String> {
    let (example, kernel) = super::example("vecadd")?;
    let mut table =
        format!("128 blocks start in cycle 0, and 4 urgent ones arrive in cycle {ARRIVAL}:\n\n");
    table += "  priority  urgent starts  urgent ends  long ends\n";
    let mut device = device(&["streams=2"], options)?;
    let mut runs = Vec::new();
    for (name, priority) in [("equal", 0), ("higher", 1)] {
        let problems = [
            example.prepare(&mut device, 16384)?,
            example.prepare(&mut device, 512)?,
        ];
        let mut streams = device.streams();
        streams.set_priority(1, priority);
        streams.delay(1, ARRIVAL);
        for (stream, problem) in (0..).zip(&problems) {
            streams.launch(stream, &kernel, problem.launch, &problem.arguments)?;
        }
        let finished = streams.wait()?;
        problems.iter().try_for_each(|it| it.verify(&device))?;
        let [long, urgent] = [0, 1].map(|it| finished[it].cycles.clone());
        writeln!(
            table,
            "  {name:<8}  {:>13}  {:>11}  {:>9}",
            urgent.start, urgent.end, long.end
        )?;
        runs.push((long, urgent));
    }
    ensure!(
        runs[0].0.end < runs[0].1.start,
        "an equal should wait for its turn:\n{table}"
    );
    ensure!(
        runs[1].1.start < ARRIVAL + 2000 && runs[1].1.end < runs[1].0.end,
        "a higher priority should take the core:\n{table}"
    );
    Ok(table)
}
