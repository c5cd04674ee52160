use heddle_hw::core::issue::simt_stack::StackEntry;
use heddle_hw::core::issue::{IssuePipeline, SecondWay};
use heddle_isa::assemble;

use super::pairing::{is_independent, random_pair};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "issue-pipeline",
    summary: "Books a place at once, and three cycles later sends the instruction, or with dual issue the pair",
    run: |options| each_config(options, &["warps=3", "warps=3 issue_width=2"], pipeline),
};

pub const SECOND_WAY: Testbench = Testbench {
    name: "second-way",
    summary: "Issues the second of an independent pair, unless its queue has no spare place",
    run: |options| each_config(options, &["warps=3 issue_width=2"], second_way),
};

const WARP: usize = 2;
const PC: u32 = 6;

/// An independent pair, for the two units.
fn pair() -> Result<[Decoded; 2]> {
    let kernel = assemble("pair.s", "add r1, r2, 5\nld.b32 r3, [r4]\nexit")?;
    Ok([decode(kernel.words()[0])?, decode(kernel.words()[1])?])
}

fn five_threads() -> StackEntry {
    StackEntry {
        reconvergence_pc: NO_PC.to_bits(),
        next_pc: bits(0),
        mask: bits(0x1f),
    }
}

fn pipeline(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(IssuePipeline::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, ways) = (Random::default(), config.issue_width());
    let pair = pair()?;
    bench.instructions.fetched.next = random.warp_pc(Some((WARP, PC)));
    (
        bench.instructions.pair[0].next,
        bench.instructions.pair[1].next,
    ) = pair.into();
    (bench.buffer.head.next, bench.buffer.second.next) = pair.into();
    (bench.buffer.head_pc.next, bench.divergence.read_top.next) = (PC.to_bits(), five_threads());
    (bench.scoreboard.both_clear.next, bench.queues.spare.next) =
        (bits(set_of([WARP])), memory_unit());
    bench.ticks(3)?;

    for cycle in 1..=6 {
        bench.selected.next = random.event((cycle == 1).then_some(WARP));
        bench.settle()?;
        let count = ways * u32::from(cycle == 4);
        expect_eq!(
            bench,
            warp_of(bench.issued.val()),
            (cycle == 4).then_some(WARP)
        );
        expect_eq!(bench, bench.counts.val().warp_instructions.to_u32(), count);
        expect_eq!(
            bench,
            bench.counts.val().thread_instructions.to_u32(),
            5 * count
        );
        for (way, (queue, instruction)) in bench.queues.ways.iter().zip(pair).enumerate() {
            expect_eq!(
                bench,
                queue.booked.val(),
                if cycle == 1 {
                    instruction.unit
                } else {
                    no_unit()
                }
            );
            let sent = queue
                .sent
                .val()
                .then(|| queue.issued.val().operation.action);
            expect_eq!(bench, sent, (cycle == 4).then_some(instruction.action));
            let reservation = bench.scoreboard.reservations[way].val();
            let reserved = reservation.valid.then_some(reservation.register);
            expect_eq!(
                bench,
                reserved,
                (cycle == 4).then_some(instruction.operands.dest)
            );
        }
        let consume = bench.buffer.consume.val();
        expect_eq!(
            bench,
            consume.valid.then_some(consume.whole_pair),
            (cycle == 4).then_some(ways == 2)
        );
        bench.tick()?;
    }
    only_independent_pairs_go(&mut bench, &mut random)
}

/// The second instruction takes the second way, or follows in the next cycle.
fn only_independent_pairs_go(bench: &mut Bench<IssuePipeline>, random: &mut Random) -> Result<()> {
    let mut coverage = Coverage::default();
    bench.queues.spare.next = arithmetic_unit() | memory_unit();
    for _ in 0..600 {
        let pair = random_pair(random)?;
        (
            bench.instructions.pair[0].next,
            bench.instructions.pair[1].next,
        ) = pair.into();
        (bench.buffer.head.next, bench.buffer.second.next) = pair.into();
        bench.selected.next = random.event(None);
        bench.tick()?;
        bench.selected.next = random.event(Some(WARP));
        bench.tick()?;
        let goes = match bench.queues.ways.get(1) {
            Some(second_way) => second_way.booked.val().any(),
            None => bench.follower.val().valid,
        };
        expect_eq!(bench, goes, is_independent(&pair));
        coverage.note("a pair that goes", goes);
        coverage.note("a pair that does not", !goes);
    }
    coverage.complete()
}

fn second_way(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SecondWay::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    let [_, load] = pair()?;
    (bench.instruction.next, bench.top.next) = (load, five_threads());

    for spare in base_units() {
        let goes = spare == load.unit;
        bench.may_go.next = true;
        (bench.first.next, bench.spare_queues.next) = (random.warp_pc(Some((WARP, PC))), spare);
        bench.settle()?;
        expect_eq!(bench, bench.queue.booked.val(), spare & load.unit);
        bench.tick()?;
        bench.may_go.next = false;
        bench.ticks(2)?;
        let trace = bench.trace.val();
        expect_eq!(
            bench,
            trace.valid.then(|| trace.pc.to_u32()),
            goes.then_some(PC + 1)
        );
        expect_eq!(
            bench,
            [bench.queue.sent.val(), bench.consume.val().valid],
            [goes; 2]
        );
    }
    Ok(())
}
