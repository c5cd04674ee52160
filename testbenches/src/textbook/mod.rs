//! The worked examples from which people learn GPU architecture, run on the RTL.
//!
//! Each case checks the values that the literature gives, and returns them as a table.

mod bank_conflict;
mod context_switch;
mod convolution;
mod dual_issue;
mod gather;
mod interleave;
mod latency_hiding;
mod nested_branch;
mod occupancy;
mod row_buffer;
mod scoreboard;
mod spinlock;

use anyhow::{Context, Result};
use heddle_isa::Kernel;

use crate::bench::{Options, Testbench};
use crate::kernels::Example;

/// One worked example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Case {
    pub name: &'static str,
    pub summary: &'static str,
    /// Runs and checks the case, and gives what it saw as text.
    pub run: fn(&Options) -> Result<String>,
}

impl Case {
    /// Whether it launches kernels on a whole core, and is not the testbench of one block.
    pub fn has_core(&self) -> bool {
        self.name != "bank-conflict"
    }
}

/// The name and the text of each case's assembly.
pub(crate) const ASSEMBLY: [(&str, &str); 5] = [
    ("gather.s", include_str!("gather.s")),
    ("interleave.s", include_str!("interleave.s")),
    ("nested_branch.s", include_str!("nested_branch.s")),
    ("scoreboard.s", include_str!("scoreboard.s")),
    ("latency_hiding.s", include_str!("latency_hiding.s")),
];

fn assembled(file: &str) -> Result<Kernel> {
    let text = crate::source(file).with_context(|| format!("{file} is not bundled"))?;
    Ok(heddle_isa::assemble(file, text)?)
}

/// A bundled example, and its kernel.
fn example(name: &str) -> Result<(&'static Example, Kernel)> {
    let example = Example::find(name).with_context(|| format!("there is no example `{name}`"))?;
    Ok((example, example.compile(&Default::default())?))
}

macro_rules! cases {
    ($($name:literal $run:path, $summary:literal,)+) => {
        pub const CASES: &[Case] = &[$(Case { name: $name, summary: $summary, run: $run }),+];

        pub(crate) const TESTBENCHES: &[Testbench] = &[$(Testbench {
            name: $name,
            summary: $summary,
            run: |options| $run(options).map(drop),
        }),+, spinlock::TESTBENCH];
    };
}

cases! {
    "nested-branch" nested_branch::run, "The SIMT stack through two nested branches, in each order",
    "bank-conflict" bank_conflict::run, "Three instructions share four single-ported banks",
    "scoreboard" scoreboard::run, "Which instructions wait for a load, with each kind of scoreboard",
    "latency-hiding" latency_hiding::run, "More warps hide memory's latency, until bandwidth limits them",
    "convolution" convolution::run, "Shared memory turns three global loads of each word into one",
    "occupancy" occupancy::run, "Shared memory, not warp slots, limits the blocks that a core holds",
    "interleave" interleave::run, "Independent threads overlap the loads on the two sides of a branch",
    "dual-issue" dual_issue::run, "Two schedulers feed two groups of 16 lanes, as on Fermi",
    "coalescing" gather::coalescing, "Neighbouring threads that load neighbouring words share lines",
    "thrashing" gather::thrashing, "A greedy scheduler keeps few warps' data in the cache, and so hits",
    "row-buffer" row_buffer::run, "A DRAM controller that reorders requests opens fewer rows",
    "context-switch" context_switch::run, "A launch of a higher priority takes the core from another, which then goes on",
}
