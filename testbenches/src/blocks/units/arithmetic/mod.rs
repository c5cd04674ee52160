pub mod float;
mod front;
mod integer;
mod lane;
mod member_reader;
mod special;
mod strides;
mod wide_multiplier;

use float::Case;
use heddle_hw::units::arithmetic::ArithmeticUnit;
use heddle_isa::Unit;

use super::write_back::Owed;
use crate::blocks::support::*;

pub fn all() -> Vec<Testbench> {
    let own = [
        front::CLASSIFIER,
        front::FACTOR_DECODER,
        front::FACTOR_STAGE,
        wide_multiplier::TESTBENCH,
        lane::TESTBENCH,
        member_reader::TESTBENCH,
        strides::LANE,
        strides::UNIT,
        Testbench {
            name: "arithmetic-unit",
            summary: "Mixes the three pipes' instructions, and announces each result before it writes it",
            run: |options| {
                each_config(
                    options,
                    &["lanes=4 warps=2 special_queue=false", "lanes=4 warps=2"],
                    check,
                )
            },
        },
    ];
    [integer::ALL, float::ALL, special::ALL, &own].concat()
}

/// Each pipe follows each.
const PIPES: [Pipe; 9] = {
    use Pipe::*;
    [
        Integer, Integer, Float, Integer, Special, Special, Float, Float, Special,
    ]
};

/// A beat's operands, and each lane's value and flag.
type Work = (Rows, Vec<(u32, bool)>);

fn float_operation(random: &mut Random, case: &Case, config: &Config) -> Operation {
    let mut operation = random.operation(&[case.action], config);
    (operation.pipe, operation.modifiers) = (Pipe::Float, case.modifiers);
    match case.action {
        Action::FloatSetPredicate => operation.destination.register = bits(RZ),
        _ => operation.destination.predicate = bits(PT),
    }
    operation
}

fn float_work(random: &mut Random, case: &Case, beat: &Beat, config: &Config) -> Work {
    let (mut rows, mut results) = (Rows::default(), Vec::new());
    for thread in (beat.first_thread.index()..).take(config.lanes() as usize) {
        let case = Case {
            predicate: has(beat.operation.predicate, thread),
            ..case.with_new_operands(random)
        };
        rows.iter_mut()
            .zip(case.words)
            .for_each(|(row, word)| row.push(word));
        results.push(case.expected());
    }
    (rows, results)
}

/// Reciprocals of powers of two, which are exact.
fn special_work(random: &mut Random, config: &Config) -> Work {
    let mut rows = random.rows(config);
    rows[0].fill_with(|| (1 + random.below(253)) << 23);
    let reciprocal = |&a: &u32| (f32::from_bits(a).recip().to_bits(), false);
    let results = rows[0].iter().map(reciprocal).collect();
    (rows, results)
}

fn operation_for(random: &mut Random, pipe: Pipe, case: &Case, config: &Config) -> Operation {
    let action = random.pick(&integer::lane_actions());
    let mut operation = match pipe {
        Pipe::Integer => return integer::random_operation(random, action, config),
        Pipe::Float => return float_operation(random, case, config),
        Pipe::Special => random.operation(&[Action::Reciprocal], config),
    };
    (operation.pipe, operation.destination.predicate) = (pipe, bits(PT));
    operation
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ArithmeticUnit::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    number_threads(&mut bench, |dut| &mut dut.numbering, integer::BLOCK)?;
    let cases = Case::many(Unit::Float, 1)?;
    bench.port.write.ready.next = true;
    for mut round in rounds(1) {
        let mut source = Source::new(&mut random);
        let mut floats = cases.iter().cycle().step_by(5);
        for &pipe in PIPES.iter().cycle().take(PIPES.len() + 1) {
            let case = floats.next().context("there is no float case")?;
            for beat in beats_of(operation_for(&mut random, pipe, case, config), config) {
                let work = match pipe {
                    Pipe::Integer => integer::random_beat(&mut random, &beat, config)?,
                    Pipe::Float => float_work(&mut random, case, &beat, config),
                    Pipe::Special => special_work(&mut random, config),
                };
                source.push(beat, work);
            }
        }
        // These take what the unit itself holds: its thread table, and its bit counters.
        for action in [Action::ReadSpecial; 4].into_iter().chain(COUNTING_ACTIONS) {
            for beat in beats_of(
                integer::random_operation(&mut random, action, config),
                config,
            ) {
                source.push(beat, integer::random_beat(&mut random, &beat, config)?);
            }
        }
        // The special functions' beats that have been taken, and the cycles of the wake-ups.
        let (mut owed, mut queued, mut woken) = (Owed::default(), VecDeque::new(), VecDeque::new());
        while round.goes_on(!source.is_empty() || !owed.is_empty() || !queued.is_empty())? {
            if let Some((rows, _)) = source.drive(&mut bench.port.beat) {
                set_rows(&mut bench.port.operands, rows);
            }
            bench.settle()?;

            woken.extend(completed(bench.wakeup.val()).map(|it| (bench.cycle(), it)));
            if let Some(done) =
                completed(bench.port.completion.val()).filter(|it| it.predicate == PT)
            {
                let (cycle, announced) = woken.pop_front().context("a result has no wake-up")?;
                require!(
                    bench,
                    announced == done && bench.cycle() <= cycle + 8,
                    "a wake-up is too early"
                );
            }
            let write = &bench.port.write;
            let write = write
                .valid
                .val()
                .then(|| (write.payload.val(), get_row(&bench.port.write_data)));
            owed.check(
                &bench,
                write,
                bench.predicate_write.val(),
                bench.port.completion.val(),
            )?;
            let (mut taken, counted) = (source.taken(&bench.port.beat), bench.counts.val());
            queued.extend(taken.take_if(|(beat, _)| beat.operation.pipe == Pipe::Special));
            coverage.note(
                "a beat passes a special function",
                !config.has_special_queue() || taken.is_some() && !queued.is_empty(),
            );
            let pipe = queued
                .pop_front_if(|_| counted.special_beats)
                .or(taken)
                .map(|(beat, (_, results))| {
                    owed.add(beat, &results);
                    beat.operation.pipe
                });
            let pipes = [Pipe::Integer, Pipe::Float, Pipe::Special];
            expect_eq!(
                bench,
                [
                    counted.integer_beats,
                    counted.float_beats,
                    counted.special_beats
                ],
                pipes.map(|it| Some(it) == pipe)
            );
            coverage.note(
                "a stall",
                bench.port.beat.valid.val() && !bench.port.beat.ready.val(),
            );
            coverage.note("a predicate result", bench.predicate_write.val().valid);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }

    // Beats offered at these cycles are offered to the banks at those.
    let special = u64::from(config.lanes().min(4)) - u64::from(!config.has_special_queue());
    let timings: [(&[_], &[u64]); 6] = [
        (&[(0, Pipe::Integer)], &[5]),
        (&[(0, Pipe::Float)], &[11]),
        (&[(0, Pipe::Special)], &[11 + special]),
        (&[(0, Pipe::Float), (1, Pipe::Integer)], &[11, 12]),
        (&[(0, Pipe::Float), (6, Pipe::Integer)], &[11, 17]),
        (&[(0, Pipe::Float), (7, Pipe::Integer)], &[11, 12]),
    ];
    for (beats, expected) in timings {
        let mut writes = Vec::new();
        for cycle in 0..20 {
            if let Some(&(_, pipe)) = beats.iter().find(|(start, _)| *start == cycle) {
                let mut operation = operation_for(&mut random, pipe, &cases[0], config);
                (operation.destination.register, operation.execute_mask) = (0.into(), 1.into());
                bench.port.beat.payload.next =
                    beats_of(operation, config).next().unwrap_or_default();
                bench.port.beat.valid.next = true;
            }
            bench.settle()?;
            writes.extend(bench.port.write.valid.val().then_some(cycle));
            let waits = bench.port.beat.valid.val() && !bench.port.beat.ready.val();
            bench.tick()?;
            bench.port.beat.valid.next = waits;
        }
        expect_eq!(bench, writes, expected.to_vec());
    }
    coverage.complete()
}
