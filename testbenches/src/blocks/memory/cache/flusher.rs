use heddle_hw::memory::cache::{Flusher, Shape};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "flusher",
    summary: "Visits every dirty slot once, and few others",
    run: |options| {
        each_shape(
            options,
            &[Shape {
                ways: 4,
                sets: 16,
                ..SHAPE
            }],
            check,
        )
    },
};

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Flusher::new(shape), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for count in (0..30).map(|it| it % 6) {
        let mut dirty = BTreeSet::new();
        for _ in 0..count {
            let (way, line) = (random.index(shape.ways as usize), random.below(64));
            (bench.dirtied.next, bench.dirtied_set.next) = (bits(1 << way), line.to_bits());
            dirty.insert((way, line % shape.sets));
            bench.tick()?;
        }
        expect_eq!(
            bench,
            (bench.is_dirty.val(), bench.flushing.val()),
            (count > 0, false)
        );
        let stream = random.bits();
        (bench.dirtied.next, bench.stream.next) = (bits(0), stream);
        pulse(&mut bench, |dut| &mut dut.start)?;

        let (mut visits, mut round) = (Vec::new(), Round::whole());
        while round.goes_on(bench.lookup.val().valid)? {
            let lookup = bench.lookup.val();
            let (request, way) = (lookup.request, members(lookup.way).next());
            expect_eq!(
                bench,
                (request.kind, request.stream, request.leads),
                (AccessKind::Fence, stream, way.is_some())
            );
            bench.taken.next = random.chance(70);
            visits.extend(
                bench
                    .taken
                    .next
                    .then_some(way.map(|way| (way, request.line.to_u32()))),
            );
            bench.tick()?;
        }
        expect_eq!(
            bench,
            (visits.pop(), bench.flushing.val()),
            (Some(None), true)
        );
        let visited = BTreeSet::from_iter(visits.iter().flatten().copied());
        require!(
            bench,
            visited.len() == visits.len() && visited.is_superset(&dirty),
            "it visits {visits:?} for {dirty:?}"
        );
        require!(
            bench,
            count > 1 || visited == dirty,
            "it visits {visits:?} for one slot at most"
        );
        bench.taken.next = false;
        pulse(&mut bench, |dut| &mut dut.ends)?;
    }
    Ok(())
}
