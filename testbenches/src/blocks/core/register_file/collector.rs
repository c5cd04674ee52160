use heddle_hw::core::register_file::{Collector, RowRequest, Slot, Task};
use heddle_isa::BankPorts;

use super::{random_task, row_request};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "collector",
    summary: "Reads an instruction's rows in order, while it shows the one before",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "lanes=8",
    "lanes=16 collectors=1",
    "lanes=2 collectors=2 bank_ports=single collector_slots=2",
    "lanes=32",
    "lanes=2",
];

/// The operands that come from the banks, and where.
fn reads(task: &Task) -> Vec<(usize, Location)> {
    members(task.reads)
        .map(|operand| (operand, [task.a, task.b, task.c][operand]))
        .collect()
}

/// What the banks hold: a different word for every place and thread.
fn row(location: Location, first_thread: u32, config: &Config) -> Vec<u32> {
    let place = location.group.to_u32() * 4 + location.bank.to_u32();
    let word = |lane: u32| (place * 32 + first_thread + lane).wrapping_mul(0x9e37_79b9);
    (0..config.lanes()).map(word).collect()
}

/// An accepted instruction that has not been started.
struct Waiting {
    task: Task,
    slot: Slot,
    rows_left: usize,
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(
        Collector::new(config, config.collectors() == 1),
        options,
        |dut| &mut dut.clock,
    )?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let first_threads = || (0..32).step_by(config.lanes() as usize);
    let shared = config.collectors() == 1;
    let streams = config.bank_ports() == BankPorts::Dual && config.beats() > 1;
    // How many rows may be left to read of an instruction that is offered.
    let lead = if streams {
        config.beats() as usize - 1
    } else {
        0
    };
    for mut round in rounds(1) {
        let (mut source, mut unit) = (Source::new(&mut random), Pace::new(&mut random));
        for number in 0..12 + 2 * config.lanes() {
            let unit = if shared && random.chance(50) {
                memory_unit()
            } else {
                arithmetic_unit()
            };
            let mut task = random_task(&mut random, unit, config);
            task.reads = (number % 8).to_bits();
            task.operation.part.more_reads = random.chance(25);
            source.push(task, ());
        }
        // The rows to be read, each with the warp that it completes, if it does.
        let mut to_read: VecDeque<(RowRequest, Option<usize>)> = VecDeque::new();
        let mut waiting: VecDeque<Waiting> = VecDeque::new();
        let mut to_show: VecDeque<(Task, u32)> = VecDeque::new();
        let (mut arriving, mut next_slot) = (None::<(RowRequest, Option<usize>)>, false);
        while round.goes_on(!(source.is_empty() && waiting.is_empty() && to_show.is_empty()))? {
            let granted = to_read
                .front()
                .is_some_and(|(read, _)| (streams && read.first_thread != 0) || random.chance(75));
            let data = match arriving {
                Some((read, _)) => row(read.location, read.first_thread.to_u32(), config),
                None => random.row(config.lanes()),
            };
            let shown = to_show.front().copied();
            let offer = waiting.front().filter(|it| {
                it.rows_left <= lead && shown.is_none_or(|(task, _)| task.unit == it.task.unit)
            });
            let offer = offer.map(|it| it.slot);
            let taken = shown.is_some() && unit.go();
            let start = offer.is_some() && to_show.len() == usize::from(taken) && random.chance(80);
            (bench.granted.next, bench.taken.next, bench.start.next) = (granted, taken, start);
            set_row(&mut bench.row, &data);
            source.drive(&mut bench.accept);
            bench.settle()?;

            let read = Some(bench.read.val()).filter(|it| it.valid);
            expect_eq!(bench, read, to_read.front().map(|(read, _)| *read));
            expect_eq!(
                bench,
                warp_of(bench.collected.val()),
                arriving.and_then(|(_, warp)| warp)
            );
            let held = waiting.len() + usize::from(shown.is_some());
            expect_eq!(bench, bench.empty.val(), held == 0);
            expect_eq!(
                bench,
                bench.accept.ready.val(),
                held < config.slots_in_collector() as usize
                    && to_read.len() <= usize::from(streams)
            );
            expect_eq!(bench, Some(bench.offer.val()).filter(|it| it.valid), offer);
            let mut operands = [(); 3].map(|()| vec![0; config.lanes() as usize]);
            if let Some((task, first_thread)) = shown {
                for (operand, location) in reads(&task) {
                    operands[operand] = row(location, first_thread, config);
                }
            }
            expect_eq!(bench, get_rows(&bench.operands), operands);
            coverage.note("collecting while it shows", shown.is_some() && granted);
            coverage.note(
                "back to back",
                start && taken || config.slots_in_collector() == 1,
            );

            to_show.pop_front_if(|_| taken);
            if let Some(Waiting { task, .. }) = waiting.pop_front_if(|_| start) {
                to_show.extend(first_threads().map(|first| (task, first)));
            }
            arriving = to_read.pop_front_if(|_| granted);
            if let Some(newest) = waiting.back_mut() {
                newest.rows_left = to_read.len();
            }
            let accepted = source.taken(&bench.accept);
            expect_eq!(bench, bench.filled.val().valid, accepted.is_some());
            if let Some((task, ())) = accepted {
                for (_, location) in reads(&task) {
                    to_read.extend(
                        first_threads().map(|first| (row_request(true, location, first), None)),
                    );
                }
                if let Some((_, completes)) = to_read
                    .iter_mut()
                    .nth_back(lead)
                    .filter(|_| !task.operation.part.more_reads)
                {
                    *completes = Some(task.operation.destination.warp.index());
                }
                let slot = Slot {
                    valid: true,
                    index: next_slot,
                    unit: task.unit,
                };
                expect_eq!(bench, bench.filled.val(), slot);
                next_slot = !next_slot;
                waiting.push_back(Waiting {
                    task,
                    slot,
                    rows_left: to_read.len(),
                });
                coverage.note("an instruction that reads nothing", task.reads == 0);
            }
            if let Some((next, _)) = to_read.front() {
                let starts = next.first_thread == 0 && (granted || accepted.is_some());
                expect_eq!(bench, bench.next_operand.val(), starts);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
