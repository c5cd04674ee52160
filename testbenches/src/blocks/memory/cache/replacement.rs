use heddle_hw::memory::cache::{Shape, VictimPicker};
use heddle_isa::Replacement::{self, FirstIn, LeastRecentlyUsed, RoundRobin};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "victim-picker",
    summary: "Picks the way that was used or filled longest ago, the next in turn, or any",
    run: |options| {
        each_shape(
            options,
            &[LeastRecentlyUsed, FirstIn, RoundRobin, Replacement::Random].map(shape),
            check,
        )
    },
};

fn shape(replacement: Replacement) -> Shape {
    Shape {
        ways: 4,
        replacement,
        ..SHAPE
    }
}

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(VictimPicker::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, ways) = (Random::default(), shape.ways as usize);
    // By set: its filled ways, the oldest first. By way: how often it was replaced.
    let (mut ages, mut victims) = (vec![Vec::new(); shape.sets as usize], vec![0; ways]);
    for _ in 0..600 {
        let (set, allocates) = (random.index(ages.len()), random.chance(50));
        let (order, replaced) = (&mut ages[set], victims.iter().sum::<usize>());
        bench.set.next = set.to_bits();
        bench.settle()?;
        let (victim, replaces) = (
            Vec::from_iter(members(bench.victim.val())),
            allocates && order.len() == ways,
        );
        let used = match allocates {
            false => random.maybe(80, order.iter().copied()),
            true if replaces => victim.first().copied(),
            true => Some(order.len()),
        };
        if replaces {
            let expected = match shape.replacement {
                RoundRobin => replaced % ways,
                Replacement::Random => used.unwrap_or(0) % ways,
                _ => order[0],
            };
            expect_eq!(bench, victim, [expected]);
            victims[expected] += 1;
        }
        if let Some(way) = used.filter(|_| allocates || shape.replacement == LeastRecentlyUsed) {
            order.retain(|&it| it != way);
            order.push(way);
        }
        (bench.allocates.next, bench.replaces.next) = (allocates, replaces);
        bench.used.next = bits(set_of(used));
        bench.tick()?;
    }
    require!(
        bench,
        victims.iter().all(|&it| it > 40),
        "the victims are uneven: {victims:?}"
    );
    Ok(())
}
