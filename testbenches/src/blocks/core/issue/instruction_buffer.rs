use heddle_hw::core::issue::{Consume, InstructionBuffer};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "instruction-buffer",
    summary: "Hands out each warp's pair in order, and asks for more unless it was flushed",
    run: |options| each_config(options, &["warps=5", "warps=1"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(InstructionBuffer::new(config), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let warps = 0..config.warps() as usize;
    for _ in 0..3 {
        // By warp: its instructions, each with its PC.
        let mut queues: Vec<VecDeque<(u32, Decoded)>> = vec![VecDeque::new(); warps.len()];
        for _ in 0..150 {
            let next_is = |test: &dyn Fn(&(u32, Decoded)) -> bool| {
                set_of(
                    warps
                        .clone()
                        .filter(|&warp| queues[warp].front().is_some_and(test)),
                )
            };
            let occupied = next_is(&|_| true);
            let filled = random.maybe(50, warps.clone().filter(|&warp| !has(occupied, warp)));
            let fill = filled.map(|warp| (warp, random.below(1 << 20)));
            let pair = [random_decoded(&mut random)?, random_decoded(&mut random)?];
            let (consumed, flush) = (random.maybe(60, members(occupied)), random.chance(25));
            let WarpEvent { valid, warp } = random.event(consumed);
            let whole_pair = random.chance(20);
            let read = random.index(warps.len());
            bench.instructions.fetched.next = random.warp_pc(fill);
            (
                bench.instructions.pair[0].next,
                bench.instructions.pair[1].next,
            ) = pair.into();
            bench.port.consume.next = Consume {
                valid,
                warp,
                flush,
                whole_pair,
            };
            let second = random.chance(30);
            (bench.port.read_warp.next, bench.port.read_second.next) = (read.to_bits(), second);
            bench.settle()?;

            let state = &bench.state;
            let of_occupied = |set: WarpSet| set.to_u64() & occupied;
            expect_eq!(bench, state.occupied.val().to_u64(), occupied);
            expect_eq!(
                bench,
                of_occupied(state.at_second.val()),
                next_is(&|(pc, _)| pc % 2 == 1)
            );
            expect_eq!(
                bench,
                of_occupied(state.heads[1].val()),
                next_is(&|(_, it)| it.unit == arithmetic_unit())
            );
            expect_eq!(
                bench,
                of_occupied(state.heads[0].val()),
                next_is(&|(_, it)| it.unit == memory_unit())
            );
            if let Some(&head) = queues[read].get(usize::from(second)) {
                expect_eq!(
                    bench,
                    (bench.port.head_pc.val().to_u32(), bench.port.head.val()),
                    head
                );
            }
            let runs_out =
                consumed.filter(|&warp| (whole_pair || queues[warp].len() == 1) && !flush);
            expect_eq!(bench, bench.port.runs_out.val(), runs_out.is_some());
            coverage.note("a refill", runs_out.is_some());

            if let Some(warp) = consumed {
                coverage.note("a flush that drops one", flush && queues[warp].len() == 2);
                queues[warp].pop_front();
                queues[warp].retain(|_| !flush && !whole_pair);
            }
            if let Some((warp, pc)) = fill {
                queues[warp].extend((pc..=pc | 1).map(|pc| (pc, pair[pc as usize % 2])));
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
