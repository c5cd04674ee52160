use heddle_hw::memory::cache::{MissQueue, Pending, Shape};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "miss-queue",
    summary: "Gives each request its responses, and then its turn, without filling a slot that is yet to be read",
    run: |options| each_shape(options, &[SHAPE], check),
};

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(MissQueue::<Word>::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut turns, mut responses) = (Sink::new(&mut random), Pace::new(&mut random));
        // Each request with its number. Each response has its request's number, and the slot that it fills.
        let (mut requests, mut owed, mut count) =
            (VecDeque::<(Pending, u32)>::new(), VecDeque::new(), 0);
        while round.goes_on(count < 200 || !requests.is_empty())? {
            let [evicts, awaits, fills, modifies] = [(); 4].map(|()| random.chance(55));
            let (slot, fills) = (random.bits::<15>() & 3, fills && awaits);
            let newest = Pending {
                slot,
                evicts,
                awaits,
                fills,
                modifies,
                ..Pending::default()
            };
            (bench.newest.next, bench.newest_passenger.next) = (newest, count.to_bits());
            bench.push.next = count < 200 && requests.len() < shape.depth as usize;
            bench.has_response.next = !owed.is_empty() && responses.go();
            bench.may_fill.next = random.chance(80);
            turns.drive(&mut bench.turn);
            bench.settle()?;

            if let Some(turn) = turns.taken(&bench.turn)? {
                let number = bench.passenger.val().to_u32();
                require!(
                    bench,
                    owed.front().is_none_or(|&(it, _)| it > number),
                    "a turn before its response"
                );
                let filled = bench.fills.val().then(|| bench.fill_slot.val());
                require!(
                    bench,
                    filled != Some(turn.slot),
                    "a slot is filled while it is read"
                );
                expect_eq!(bench, Some((turn, number)), requests.pop_front());
            }
            let taken =
                owed.pop_front_if(|_| bench.has_response.val() && bench.takes_response.val());
            let filled = taken.and_then(|(_, slot)| slot);
            expect_eq!(
                bench,
                bench.fills.val().then(|| bench.fill_slot.val()),
                filled
            );
            if let (Some((number, _)), Some(slot)) = (taken, filled) {
                let ahead = Vec::from_iter(requests.iter().take_while(|it| it.1 != number));
                coverage.note("a fill while a turn waits", !ahead.is_empty());
                require!(
                    bench,
                    bench.may_fill.val() && ahead.iter().all(|it| it.0.slot != slot),
                    "it fills too soon"
                );
            }
            require!(
                bench,
                !bench.is_stuck.val() || requests[0].0.evicts,
                "it is stuck with no write-back"
            );
            coverage.note("stuck", bench.is_stuck.val());
            coverage.note("a full queue", requests.len() == shape.depth as usize);
            if bench.push.val() {
                owed.extend(evicts.then_some((count, None)));
                owed.extend(awaits.then_some((count, fills.then_some(slot))));
                requests.push_back((newest, count));
                count += 1;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
