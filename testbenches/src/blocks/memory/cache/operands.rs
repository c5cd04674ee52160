use heddle_hw::memory::cache::{OperandQueue, Shape};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "operand-queue",
    summary: "Gives operands in order, each to the user that its plan names",
    run: |options| {
        each_shape(
            options,
            &[
                SHAPE,
                Shape {
                    writes: 16,
                    ..SHAPE
                },
            ],
            check,
        )
    },
};

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(OperandQueue::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut items, mut plans, mut left) = (VecDeque::new(), VecDeque::new(), 120);
        let (mut pace, mut popped) = (Pace::new(&mut random), false);
        while round.goes_on(left > 0 || !items.is_empty())? {
            let has_room = items.len() + usize::from(popped) < shape.writes as usize;
            expect_eq!(
                bench,
                (bench.has_room.val(), bench.freed.val()),
                (has_room, popped)
            );
            coverage.note("no room", !has_room);
            let users = [bench.to_forward.val(), bench.to_modify.val()];
            popped = users.contains(&true) && pace.go();
            if popped {
                let user = plans
                    .pop_front()
                    .map(|forwards: bool| [forwards, !forwards]);
                expect_eq!(
                    bench,
                    (Some(users), Some(bench.oldest.val())),
                    (user, items.pop_front())
                );
            }
            let (planned, forwards) = (
                plans.len() < items.len() && random.chance(70),
                random.chance(50),
            );
            let (push, newest) = (
                has_room && left > 0,
                RowChange::random(&mut random, true, &[0; 8]).modification(),
            );
            (bench.planned.next, bench.forwards.next, bench.pop.next) = (planned, forwards, popped);
            (bench.push.next, bench.newest.next) = (push, newest);
            plans.extend(planned.then_some(forwards));
            items.extend(push.then_some(newest));
            left -= u32::from(push);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
