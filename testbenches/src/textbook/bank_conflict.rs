//! The operand collector: the register file alone, with a one-cycle unit behind it.

use std::fmt::{self, Write};

use anyhow::{Result, ensure};
use heddle_hw::core::register_file::RegisterFile;
use heddle_hw::prelude::*;

use crate::bench::{Bench, Options};

/// The arithmetic unit's ports.
const UNIT: usize = 1;

/// Each warp has eight registers: two groups.
const GROUPS: usize = 2;
const RZ: usize = 127;

/// The cycle, the warp, and the registers `d`, `a`, `b` and `c`.
const PROGRAM: [(usize, usize, [usize; 4]); 3] = [
    (0, 3, [2, 5, 4, 6]),
    (1, 0, [5, 5, 1, RZ]),
    (4, 1, [5, 5, 1, RZ]),
];

/// One use of a bank.
#[derive(Clone, Copy)]
struct Grant {
    cycle: usize,
    bank: usize,
    warp: usize,
    register: usize,
    write: bool,
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.write { "write" } else { "read" };
        f.pad(&format!("w{} {verb} r{}", self.warp, self.register))
    }
}

struct Run {
    grants: Vec<Grant>,
    /// The cycles in which a read had to wait.
    conflicts: Vec<usize>,
}

impl Run {
    fn of_warp(&self, warp: usize) -> Vec<Grant> {
        self.grants
            .iter()
            .copied()
            .filter(|grant| grant.warp == warp)
            .collect()
    }

    fn table(&self, title: &str) -> Result<String> {
        let mut table =
            format!("{title}\n\n  cycle  bank 0       bank 1       bank 2       bank 3\n");
        for cycle in 1..=self.grants.last().map_or(0, |grant| grant.cycle) {
            let mut line = format!("  {cycle:>5}  ");
            for bank in 0..4 {
                let grant = self
                    .grants
                    .iter()
                    .find(|g| (g.cycle, g.bank) == (cycle, bank));
                write!(
                    line,
                    "{:<13}",
                    grant.map(Grant::to_string).unwrap_or_default()
                )?;
            }
            if self.conflicts.contains(&cycle) {
                line += "a read waits";
            }
            writeln!(table, "{}", line.trim_end())?;
        }
        Ok(table)
    }
}

pub(super) fn run(options: &Options) -> Result<String> {
    let naive = simulate(false, options)?;
    let banks = |grants: &[Grant]| grants.iter().map(|grant| grant.bank).collect::<Vec<_>>();
    let mad = naive.of_warp(3);
    ensure!(
        banks(&mad) == [1, 0, 2, 2],
        "the mad uses banks {:?}",
        banks(&mad)
    );
    ensure!(
        mad[..3].iter().map(|grant| grant.cycle).eq(1..=3),
        "the mad had to wait"
    );
    let adds = [naive.of_warp(0), naive.of_warp(1)].concat();
    let mut cycles: Vec<usize> = adds.iter().map(|grant| grant.cycle).collect();
    cycles.sort_unstable();
    cycles.dedup();
    ensure!(
        banks(&adds) == [1; 6] && cycles.len() == 6,
        "the adds do not take turns at bank 1"
    );
    let (write, delayed_read) = (adds[2], adds[4]);
    ensure!(
        naive.conflicts == [write.cycle] && delayed_read.cycle == write.cycle + 1,
        "warp 0's write does not go before warp 1's waiting read"
    );

    let swizzled = simulate(true, options)?;
    let (first, second) = (swizzled.of_warp(0), swizzled.of_warp(1));
    ensure!(
        banks(&first) == [1; 3] && banks(&second) == [2; 3],
        "the adds use the wrong banks"
    );
    // Warp 1 now reads as soon as it can, and has both operands before warp 0 has written.
    let reads = [second[0].cycle, second[1].cycle];
    ensure!(
        reads == [5, 6] && reads[1] <= first[2].cycle,
        "the adds do not overlap"
    );
    ensure!(
        first[0].cycle < first[1].cycle,
        "an add does not read its operands in turn"
    );
    ensure!(second[2].cycle < adds[5].cycle, "swizzling gains nothing");

    let mut text = String::from("Warp 3 issues `mad r2, r5, r4, r6` in cycle 0.\n");
    text += "Warps 0 and 1 issue `add r5, r5, r1` in cycles 1 and 4.\n\n";
    text += &naive.table("Naive layout: the bank is register mod 4.")?;
    text += "\n";
    text += &swizzled.table("Swizzled layout: the bank is (register + warp) mod 4.")?;
    Ok(text)
}

fn initial_value(warp: usize, register: usize, lane: usize) -> usize {
    if register == RZ {
        0
    } else {
        1000 * warp + 100 * register + lane
    }
}

/// What an instruction with these sources does.
fn action([a, _, c]: [usize; 3]) -> Action {
    match (a, c) {
        (RZ, _) => Action::Move,
        (_, RZ) => Action::Add,
        _ => Action::Multiply,
    }
}

fn compute(action: Action, [a, b, c]: [usize; 3]) -> usize {
    if action == Action::Multiply {
        a * b + c
    } else {
        a + b
    }
}

fn simulate(swizzled: bool, options: &Options) -> Result<Run> {
    let layout = format!(
        "bank_layout={}",
        if swizzled { "swizzled" } else { "naive" }
    );
    let settings = [
        "lanes=32",
        "warps=4",
        "registers=1024",
        "bank_ports=single",
        "collectors=5",
        "parallel_reads=false",
        &layout,
    ];
    let dut = RegisterFile::new(&Config::default().with(settings)?);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let rotation = |warp: usize| if swizzled { warp } else { 0 };
    bench.units[UNIT].beat.ready.next = true;
    // Moves give the registers their values. Warp 3's come last, so when the mad and the
    // first add complete in the same cycle, it is the add's turn at the unit.
    for (_, warp, [_, sources @ ..]) in PROGRAM.into_iter().rev() {
        for register in sources.into_iter().filter(|&register| register != RZ) {
            bench.port.issued[UNIT].payload.next = issued(warp, [register, RZ, RZ, RZ]);
            for cycle in 0..4 {
                bench.port.issued[UNIT].valid.next = cycle == 0;
                tick(&mut bench)?;
            }
        }
    }

    let mut run = Run {
        grants: Vec::new(),
        conflicts: Vec::new(),
    };
    for cycle in 0..12 {
        let instruction = PROGRAM.iter().find(|instruction| instruction.0 == cycle);
        bench.port.issued[UNIT].valid.next = instruction.is_some();
        if let Some(&(_, warp, registers)) = instruction {
            bench.port.issued[UNIT].payload.next = issued(warp, registers);
        }
        bench.settle()?;
        ensure!(
            instruction.is_none() || bench.port.issued[UNIT].ready.val(),
            "no collector is free"
        );

        run.conflicts
            .extend(bench.counts.val().bank_conflict_cycles.then_some(cycle));
        for bank in 0..4 {
            let (read, write) = (bench.bank_reads[bank].val(), bench.trace[bank].write.val());
            ensure!(
                !(read.valid && write.valid),
                "bank {bank} has one port, and does two things"
            );
            if read.valid {
                let group = read.location.group.index();
                let warp = group / GROUPS;
                let register = group % GROUPS * 4 + (bank + 4 - rotation(warp)) % 4;
                run.grants.push(Grant {
                    cycle,
                    bank,
                    warp,
                    register,
                    write: false,
                });
            } else if write.valid {
                let (warp, register) = (write.warp.index(), write.register.index());
                check_result(warp, |lane| bench.trace[bank].data[lane].val().index())?;
                run.grants.push(Grant {
                    cycle,
                    bank,
                    warp,
                    register,
                    write: true,
                });
            }
        }
        tick(&mut bench)?;
    }
    ensure!(
        run.grants.len() == 10,
        "there are {} grants, not 7 reads and 3 writes",
        run.grants.len()
    );
    Ok(run)
}

fn issued(warp: usize, [dest, a, b, c]: [usize; 4]) -> Issued {
    let destination = Destination {
        warp: warp.to_bits(),
        register: dest.to_bits(),
        ..Destination::default()
    };
    Issued {
        operation: Operation {
            action: action([a, b, c]),
            destination,
            execute_mask: low_bits(32),
            ..Operation::default()
        },
        unit: bits(1 << UNIT),
        register_base: (warp * GROUPS).to_bits(),
        a: a.to_bits(),
        b: b.to_bits(),
        c: c.to_bits(),
        scalar: 0.into(),
    }
}

/// Ends a cycle. The unit takes a beat in one cycle, and offers its result in the next.
fn tick(bench: &mut Bench<RegisterFile>) -> Result<()> {
    let valid = bench.units[UNIT].beat.valid.val();
    let Operation {
        action,
        destination,
        ..
    } = bench.units[UNIT].beat.payload.val().operation;
    let result = |lane: usize| match action {
        Action::Move => initial_value(destination.warp.index(), destination.register.index(), lane),
        _ => compute(
            action,
            [0, 1, 2].map(|operand| bench.units[UNIT].operands[operand][lane].val().index()),
        ),
    };
    let results: Vec<usize> = (0..32).map(result).collect();
    bench.tick()?;
    bench.units[UNIT].write.valid.next = valid;
    bench.units[UNIT].write.payload.next = RowWrite {
        destination,
        first_thread: 0.into(),
        lanes: low_bits(32),
    };
    for (word, result) in bench.units[UNIT].write_data.iter_mut().zip(results) {
        word.next = result.to_bits();
    }
    Ok(())
}

/// Checks that `warp`'s instruction was given the right operands.
fn check_result(warp: usize, written: impl Fn(usize) -> usize) -> Result<()> {
    for (_, _, [_, a, b, c]) in PROGRAM
        .into_iter()
        .filter(|instruction| instruction.1 == warp)
    {
        let expected = |lane| {
            compute(
                action([a, b, c]),
                [a, b, c].map(|r| initial_value(warp, r, lane)),
            )
        };
        ensure!(
            (0..32).all(|lane| written(lane) == expected(lane)),
            "warp {warp}'s result is wrong"
        );
    }
    Ok(())
}
