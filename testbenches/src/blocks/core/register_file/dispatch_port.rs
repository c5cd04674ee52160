use heddle_hw::core::register_file::{DispatchPort, Slot, Task};

use super::{random_task, serves};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "dispatch-port",
    summary: "Sends its unit whole instructions from its collectors in turn, with no gap",
    run: |options| {
        let arithmetic = [
            "collectors=4 lanes=8",
            "collectors=3 lanes=32",
            "collectors=1 lanes=2 collector_slots=2",
        ];
        each_config(options, &arithmetic, |config, options| {
            check(config, options, arithmetic_unit())
        })?;
        each_config(
            options,
            &["collectors=2 lanes=1 collector_slots=2"],
            |config, options| check(config, options, memory_unit()),
        )?;
        sharing(options)
    },
};

/// A collector, as the port sees it.
#[derive(Default)]
struct Held {
    waiting: VecDeque<(Slot, Task)>,
    /// The first of them is on offer.
    complete: bool,
    next_slot: bool,
}

fn check(config: &Config, options: &Options, unit: UnitSet) -> Result<()> {
    let dut = DispatchPort::new(config, unit.to_u32().ilog2());
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let count = config.collectors() as usize;
    let zeros = [(); 3].map(|()| vec![0; config.lanes() as usize]);
    for mut round in rounds(1) {
        let mut collectors: Vec<Held> = (0..count).map(|_| Held::default()).collect();
        let (mut sink, mut tasks_left) = (Sink::new(&mut random), 20 + 3 * config.lanes());
        // The collector that was started last, and its beats with the scalar for `b`.
        let (mut source, mut beats) = (None, VecDeque::<(Beat, u32)>::new());
        let is_busy = |collectors: &[Held]| collectors.iter().any(|it| !it.waiting.is_empty());
        while round.goes_on(tasks_left > 0 || !beats.is_empty() || is_busy(&collectors))? {
            let has_room = |&it: &usize| collectors[it].waiting.len() < 2 && tasks_left > 0;
            let filled = random.maybe(50, (0..count).filter(has_room));
            let units = [arithmetic_unit(), memory_unit()].into_iter();
            let owners = units.filter(|&it| serves(filled.unwrap_or(0), it, config));
            let owner = random.maybe(100, owners).unwrap_or(unit);
            let task = random_task(&mut random, owner, config);
            let mut rows = random.rows(config);
            bench.task.next = task;
            for (index, held) in collectors.iter().enumerate() {
                bench.filled[index].next = Slot {
                    valid: filled == Some(index),
                    index: held.next_slot,
                    unit: owner,
                };
                let offer = held.waiting.front().filter(|_| held.complete);
                bench.offers[index].next = offer.map_or_else(Slot::default, |(slot, _)| *slot);
                let shows = source == Some(index) || !serves(index, unit, config);
                set_rows(
                    &mut bench.collected[index],
                    if shows { &rows } else { &zeros },
                );
            }
            sink.drive(&mut bench.beat);
            bench.settle()?;

            expect_eq!(bench, bench.beat.valid.val(), !beats.is_empty());
            let sent = sink.taken(&bench.beat)?;
            if let Some((expected, scalar)) = beats.pop_front_if(|_| sent.is_some()) {
                rows[1].iter_mut().for_each(|word| *word |= scalar);
                expect_eq!(
                    bench,
                    (sent, get_rows(&bench.operands)),
                    (Some(expected), rows)
                );
            }
            let taken = set_of((0..count).filter(|&it| bench.taken[it].val()));
            expect_eq!(bench, taken, set_of(source.filter(|_| sent.is_some())));

            let offers =
                |&it: &usize| collectors[it].complete && collectors[it].waiting[0].1.unit == unit;
            let next = next_in_turn(set_of((0..count).filter(offers)), source)
                .filter(|_| beats.is_empty());
            expect_eq!(
                bench,
                set_of((0..count).filter(|&it| bench.start[it].val())),
                set_of(next)
            );
            coverage.note("back to back", sent.is_some() && next.is_some());
            source = next.or(source);
            for (index, held) in collectors.iter_mut().enumerate() {
                // The other unit's port takes its own instructions.
                let leaves = |(_, task): &mut (Slot, Task)| {
                    next == Some(index) || (held.complete && task.unit != unit)
                };
                if let Some((_, task)) = held.waiting.pop_front_if(leaves) {
                    held.complete = false;
                    let own = beats_of(task.operation, config).filter(|_| task.unit == unit);
                    beats.extend(own.map(|beat| (beat, task.scalar.to_u32())));
                }
                if filled == Some(index) {
                    held.waiting.push_back((bench.filled[index].val(), task));
                    (held.next_slot, tasks_left) = (!held.next_slot, tasks_left - 1);
                }
                held.complete |= !held.waiting.is_empty() && random.chance(40);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

/// With a third unit, another of the port's collectors may be sending to that one.
fn sharing(options: &Options) -> Result<()> {
    let dut = DispatchPort::serving(&Config::default(), 1, 0b111, true);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    bench.offers[1].next = Slot {
        valid: true,
        index: false,
        unit: arithmetic_unit(),
    };
    bench.collected[0][0][0].next = bits(0b0011);
    bench.collected[1][0][0].next = bits(0b0110);
    bench.tick()?;
    expect_eq!(bench, bench.beat.valid.val(), true);
    expect_eq!(bench, bench.operands[0][0].val().to_u32(), 0b0110);
    Ok(())
}
