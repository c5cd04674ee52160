use heddle_hw::core::register_file::{COLLECTOR_SLOTS, DispatchPort, Offer, Slot};

use super::{random_task, serves};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "dispatch-port",
    summary: "Sends its unit whole instructions from its collectors in turn, each beat as soon as it is offered",
    run: |options| {
        let arithmetic = [
            "collectors=4 lanes=8",
            "collectors=3 lanes=32",
            "collectors=1 lanes=2",
        ];
        each_config(options, &arithmetic, |config, options| {
            check(config, options, arithmetic_unit())
        })?;
        each_config(options, &["collectors=2 lanes=1"], |config, options| {
            check(config, options, memory_unit())
        })?;
        sharing(options)
    },
};

/// A collector, as the port sees it.
#[derive(Default)]
struct Held {
    /// Each beat, with its slot and the scalar for `b`.
    beats: VecDeque<(Beat, Slot, u32)>,
    /// The first of them is on offer.
    offers: bool,
    accepted: u32,
}

impl Held {
    fn offer(&self) -> Offer {
        let next = self.beats.front().filter(|_| self.offers);
        next.map_or_else(
            Offer::default,
            |&(
                Beat {
                    first_thread, last, ..
                },
                slot,
                _,
            )| Offer {
                slot,
                first_thread,
                last,
            },
        )
    }

    fn has_room(&self) -> bool {
        self.beats.iter().filter(|it| it.0.last).count() < COLLECTOR_SLOTS as usize
    }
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
        // The collector that was started last, whether its instruction has more beats, and the one that is shown.
        let (mut source, mut midway, mut shown) = (None, false, None::<(Beat, u32)>);
        while round.goes_on(
            tasks_left > 0 || shown.is_some() || collectors.iter().any(|it| !it.beats.is_empty()),
        )? {
            let filled = random.maybe(
                50,
                (0..count).filter(|&it| collectors[it].has_room() && tasks_left > 0),
            );
            let owners = base_units()
                .into_iter()
                .filter(|&it| serves(filled.unwrap_or(0), it, config));
            let owner = random.maybe(100, owners).unwrap_or(unit);
            let task = random_task(&mut random, owner, config);
            let mut rows = random.rows(config);
            bench.task.next = task;
            for (index, held) in collectors.iter().enumerate() {
                bench.filled[index].next = Slot {
                    valid: filled == Some(index),
                    index: (held.accepted % COLLECTOR_SLOTS).to_bits(),
                    unit: owner,
                };
                bench.offers[index].next = held.offer();
                let shows = source == Some(index) || !serves(index, unit, config);
                set_rows(
                    &mut bench.collected[index],
                    if shows { &rows } else { &zeros },
                );
            }
            sink.drive(&mut bench.beat);
            bench.settle()?;

            expect_eq!(bench, bench.beat.valid.val(), shown.is_some());
            let sent = sink.taken(&bench.beat)?;
            if let Some((expected, scalar)) = shown.take_if(|_| sent.is_some()) {
                rows[1].iter_mut().for_each(|word| *word |= scalar);
                expect_eq!(
                    bench,
                    (sent, get_rows(&bench.operands)),
                    (Some(expected), rows)
                );
            }
            let taken = set_of((0..count).filter(|&it| bench.taken[it].val()));
            expect_eq!(bench, taken, set_of(source.filter(|_| sent.is_some())));

            let offers = |&it: &usize| {
                collectors[it].offer().slot.unit == unit && (!midway || source == Some(it))
            };
            let next =
                next_in_turn(set_of((0..count).filter(offers)), source).filter(|_| shown.is_none());
            expect_eq!(
                bench,
                set_of((0..count).filter(|&it| bench.start[it].val())),
                set_of(next)
            );
            coverage.note("back to back", sent.is_some() && next.is_some());
            source = next.or(source);
            for (index, held) in collectors.iter_mut().enumerate() {
                // The other unit's port takes its own instructions.
                let leaves = next == Some(index) || (held.offers && held.beats[0].1.unit != unit);
                if let Some((beat, slot, scalar)) = held.beats.pop_front_if(|_| leaves) {
                    held.offers = false;
                    if slot.unit == unit {
                        (shown, midway) = (Some((beat, scalar)), !beat.last);
                    }
                }
                if filled == Some(index) {
                    let (slot, scalar) = (bench.filled[index].val(), task.scalar.to_u32());
                    held.beats
                        .extend(beats_of(task.operation, config).map(|it| (it, slot, scalar)));
                    (held.accepted, tasks_left) = (held.accepted + 1, tasks_left - 1);
                }
                held.offers |= !held.beats.is_empty() && random.chance(70);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

/// With a third unit, another of the port's collectors may be sending to that one.
fn sharing(options: &Options) -> Result<()> {
    let dut = DispatchPort::serving(&Config::default().with(["collectors=4"])?, 1, 0b111, true);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    bench.offers[1].next.slot = Slot {
        valid: true,
        index: bits(0),
        unit: arithmetic_unit(),
    };
    bench.collected[0][0][0].next = bits(0b0011);
    bench.collected[1][0][0].next = bits(0b0110);
    bench.tick()?;
    expect_eq!(bench, bench.beat.valid.val(), true);
    expect_eq!(bench, bench.operands[0][0].val().to_u32(), 0b0110);
    Ok(())
}
