use heddle_hw::core::register_file::{OperandReader, RowRequest};

use super::{random_task, rows_of};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "operand-reader",
    summary: "Asks for every row of its operands in order, with no gap, while there is room for them",
    run: |options| {
        [0b111, 0b010].into_iter().try_for_each(|served| {
            let settings = ["lanes=8", "lanes=2 bank_layout=naive", "lanes=32"];
            each_config(options, &settings, |config, options| {
                check(config, options, served)
            })
        })
    },
};

fn check(config: &Config, options: &Options, served: u32) -> Result<()> {
    let mut bench = Bench::clocked(OperandReader::new(config, served), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for is_eager in [true, false] {
        // Each operand that is not finished, with the rows that are left of it.
        let mut operands: VecDeque<(usize, VecDeque<RowRequest>)> = VecDeque::new();
        for _ in 0..400 {
            let sources = random_task(&mut random, arithmetic_unit(), config).sources;
            let (accept, room) = (
                operands.len() <= 1
                    && (is_eager || operands.iter().all(|it| it.1.len() == 1))
                    && random.chance(60),
                random.set(3) | random.set(3),
            );
            let wanted = operands.front().filter(|(operand, _)| has(room, *operand));
            let wanted = wanted.map(|(operand, rows)| (rows[0], 1 << operand));
            let granted = wanted.is_some() && random.chance(80);
            (bench.accept.next, bench.sources.next) = (accept, sources);
            (bench.room.next, bench.granted.next) = (bits(room), granted);
            bench.settle()?;

            let read = (bench.read.val(), bench.operand.val().to_u32());
            expect_eq!(bench, read.0.valid.then_some(read), wanted);
            expect_eq!(bench, bench.ready.val(), operands.len() <= 1);
            let was_idle = operands.is_empty();
            let ended = operands.pop_front_if(|(_, rows)| {
                rows.pop_front_if(|_| granted).is_some() && rows.is_empty()
            });
            expect_eq!(bench, bench.next_operand.val(), was_idle || ended.is_some());
            coverage.note(
                "an instruction comes with the last row",
                accept && ended.is_some(),
            );
            for operand in members(sources.reads.to_u32() & served).filter(|_| accept) {
                operands.push_back((operand, rows_of(sources, operand, config).into()));
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
