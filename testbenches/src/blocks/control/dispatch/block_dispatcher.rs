use std::ops::Range;

use heddle_hw::control::dispatch::BlockDispatcher;
use heddle_isa::abi::{MAX_BLOCK_THREADS, REGISTER_GROUP, SHARED_GRANULE, WARP_SIZE};

use super::block_placer::setup;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "block-dispatcher",
    summary: "Starts every warp of a grid in slots and registers of its own, as many as fit",
    run: |options| {
        each_config(
            options,
            &["warps=7 registers=2560 shared_bytes=1536"],
            |config, options| check(config, options, SMALL),
        )?;
        each_config(
            options,
            &["warps=64 registers=262144"],
            |config, options| check(config, options, LARGE),
        )
    },
};

pub const STREAMS: Testbench = Testbench {
    name: "stream-dispatcher",
    summary: "Deals each stream's blocks whole and in order, and lets a higher priority take the cores for a while",
    run: |options| each_config(options, &["warps=4 cores=3 streams=2"], streams),
};

/// A grid, a block, the registers for each thread, and the shared bytes for each block.
type Shape = ([u32; 3], [u32; 3], u32, u32);

/// For seven warps, twenty register groups and 1,536 shared bytes.
const SMALL: &[Shape] = &[
    ([3, 2, 2], [5, 3, 3], 5, 0),    // Three dimensions, and a partial warp.
    ([9, 1, 1], [1, 1, 1], 0, 0),    // One thread and no registers.
    ([1, 1, 6], [32, 1, 1], 21, 0),  // Registers allow three blocks, where slots would allow seven.
    ([2, 1, 1], [32, 7, 1], 8, 0),   // Every slot.
    ([1, 3, 1], [64, 1, 1], 40, 0),  // Every register.
    ([1, 1, 1], [225, 1, 1], 1, 0),  // A thread too many.
    ([1, 1, 1], [64, 1, 1], 41, 0),  // A register too many.
    ([5, 1, 1], [64, 1, 1], 1, 520), // Shared memory allows two blocks.
    ([2, 1, 1], [32, 1, 1], 1, 1536), // All of it.
    ([1, 1, 1], [32, 1, 1], 1, 1540), // A word too many.
];

/// For the largest core.
const LARGE: &[Shape] = &[
    ([3, 1, 1], [16, 8, 8], 127, 0),
    ([1, 1, 1], [1025, 1, 1], 1, 0),
];

fn check(config: &Config, options: &Options, shapes: &[Shape]) -> Result<()> {
    let mut bench = Bench::clocked(BlockDispatcher::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    // The first launch is cut short by the second one's reset.
    for (round, &shape) in rounds(1)
        .zip(&[shapes[0]; 2])
        .chain(shapes[1..].iter().map(|shape| (Round::whole(), shape)))
    {
        launch(&mut bench, config, shape, round, &mut random)
            .with_context(|| format!("launching (grid, block, registers, shared) = {shape:?}"))?;
    }
    Ok(())
}

fn launch(
    bench: &mut Bench<BlockDispatcher>,
    config: &Config,
    (grid, block, registers, shared_bytes): Shape,
    mut round: Round,
    random: &mut Random,
) -> Result<()> {
    bench.setups[0].next = LaunchSetup {
        code_address: random.bits(),
        thread_registers: registers.to_bits(),
        windows: Windows {
            shared_words: (shared_bytes / 4).to_bits(),
            ..Windows::default()
        },
        block: coordinates(block),
        grid: coordinates(grid),
        priority: random.bits(),
    };
    (bench.running.next, bench.flushed.next) = (bits(0), bits(1));
    pulse(bench, |dut| &mut dut.reset)?;
    bench.tick()?;
    bench.running.next = bits(1);

    let threads: u32 = block.iter().product();
    let block_warps = threads.div_ceil(WARP_SIZE);
    let all_warps = block_warps * grid.iter().product::<u32>();
    let warp_groups = registers.div_ceil(REGISTER_GROUP);
    let all_groups = config.registers() / (REGISTER_GROUP * WARP_SIZE);
    let (granules, all_granules) = (
        shared_bytes.div_ceil(SHARED_GRANULE),
        config.shared_bytes() / SHARED_GRANULE,
    );
    let room = config
        .warps()
        .min(all_groups.checked_div(warp_groups).unwrap_or(u32::MAX))
        .min(
            all_granules
                .checked_div(granules)
                .map_or(u32::MAX, |blocks| blocks * block_warps),
        );
    let fits = block_warps <= room && threads <= MAX_BLOCK_THREADS;
    let full = (room / block_warps * block_warps).min(all_warps);

    // By slot: the register groups of the warp in it.
    let mut resident: BTreeMap<usize, Range<u32>> = BTreeMap::new();
    // By slot: the block that was last in it, and where its shared memory starts.
    let mut shared_bases: BTreeMap<usize, (u32, u32)> = BTreeMap::new();
    let (mut numbered, mut started, mut refused, mut ended) = (0, 0, None, false);
    while round.goes_on(!ended)? {
        // No warp retires until the core is full, so a dispatcher that stops short of that hangs.
        if let Some(slot) = random
            .maybe(30, resident.keys().copied())
            .filter(|_| started >= full)
        {
            resident.remove(&slot);
        }
        bench.cores[0].resident.next = bits(set_of(resident.keys().copied()));
        bench.cores[0].new_warp_ready.next = random.chance(70);
        bench.settle()?;

        let numbering = bench.cores[0].numbering.val();
        if numbering.valid && bench.stopped.val() == 0 {
            expect_eq!(bench, numbering.index.to_u32(), numbered);
            expect_eq!(
                bench,
                numbering.position,
                coordinates(position(numbered, block))
            );
            let is_by_beats = config.lanes() >= 4 && block[0].is_multiple_of(config.lanes());
            require!(
                bench,
                is_by_beats || !numbering.whole_beat,
                "a beat leaves its row"
            );
            numbered += if numbering.whole_beat {
                config.lanes()
            } else {
                1
            };
        }
        let launch = bench.cores[0].new_warp.val();
        require!(
            bench,
            refused.is_none_or(|it| it == launch),
            "a launch changed before it was taken"
        );
        refused = (launch.valid && !bench.cores[0].new_warp_ready.val()).then_some(launch);
        if launch.valid && bench.cores[0].new_warp_ready.val() {
            require!(bench, fits && started < all_warps, "a warp too many starts");
            expect_eq!(bench, numbered, threads);
            let warp_in_block = started % block_warps;
            expect_eq!(
                bench,
                launch.context.block,
                coordinates(position(started / block_warps, grid))
            );
            expect_eq!(bench, launch.context.warp_in_block.to_u32(), warp_in_block);
            expect_eq!(
                bench,
                launch.threads,
                ones(WARP_SIZE.min(threads - WARP_SIZE * warp_in_block))
            );

            let (slot, base) = (launch.warp.index(), launch.context.register_base.to_u32());
            let groups = base..base + warp_groups;
            let shared = resident
                .values()
                .any(|other| other.start < groups.end && groups.start < other.end);
            require!(
                bench,
                groups.end <= all_groups && !shared,
                "groups {groups:?} are not free"
            );
            let (number, base) = (started / block_warps, launch.context.shared_base.to_u32());
            let mut others = resident.keys().map(|slot| shared_bases[slot]);
            let agrees = |(other, start): (u32, u32)| match other == number {
                true => start == base,
                false => start.abs_diff(base) >= granules,
            };
            require!(
                bench,
                base + granules <= all_granules && others.all(agrees),
                "the block cannot have shared memory from granule {base}"
            );
            shared_bases.insert(slot, (number, base));
            let was_free = resident.insert(slot, groups).is_none();
            require!(
                bench,
                slot < config.warps() as usize && was_free,
                "slot {slot} is not free"
            );
            started += 1;
        }
        if bench.done.val().any() {
            expect_eq!(bench, (started, resident.len()), (all_warps, 0));
        }
        let cause = bench.faults[0].val().cause;
        if cause != FaultCause::None {
            expect_eq!(bench, (cause, fits), (FaultCause::DoesNotFit, false));
        }
        ended = bench.done.val().any() || cause != FaultCause::None;
        bench.tick()?;
    }
    Ok(())
}

fn streams(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BlockDispatcher::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, shapes) = (Random::default(), [(40, 2), (7, 3)]);
    for priority in [0, 1] {
        for (port, (blocks, warps)) in bench.setups.iter_mut().zip(shapes) {
            port.next = setup(blocks, warps, 4);
        }
        bench.setups[1].next.priority = bits(priority);
        // Each block that has started, as its stream. By stream: how many warps have, and the core of the last.
        let (mut order, mut started, mut last) = (Vec::new(), [0; 2], [0; 2]);
        let (mut resident, mut used, mut round) = ([0; 3], [0; 2], Round::whole());
        let (mut begun, mut ended) = (0, 0);
        while round.goes_on(ended != 0b11)? {
            bench.running.next = bits(begun & !ended);
            bench.starting.next = bits(set_of([usize::from(started[0] > 12)]) & !begun);
            begun |= bench.starting.next.to_u64();
            bench.flushed.next = bench.stopped.val() & random.bits();
            for (core, slots) in resident.iter_mut().enumerate() {
                *slots &= !set_of(random.maybe(5, members(*slots)));
                bench.cores[core].resident.next = bits(*slots);
                bench.cores[core].new_warp_ready.next = random.chance(70);
            }
            bench.settle()?;
            ended |= bench.done.val().to_u64();
            for (core, slots) in resident.iter_mut().enumerate() {
                let (launch, stream) = (
                    bench.cores[core].new_warp.val(),
                    bench.streams[core].val().index(),
                );
                expect_eq!(
                    bench,
                    bench.core_setups[core].val(),
                    bench.setups[stream].val()
                );
                require!(
                    bench,
                    *slots == 0 || !has(bench.stopped.val(), core),
                    "a core is stopped with warps"
                );
                if launch.valid && bench.cores[core].new_warp_ready.val() {
                    let (count, warps) = (started[stream], shapes[stream].1);
                    let named = (
                        launch.context.block.x.to_u32(),
                        launch.context.warp_in_block.to_u32(),
                    );
                    expect_eq!(bench, named, (count / warps, count % warps));
                    require!(
                        bench,
                        named.1 == 0 || last[stream] == core,
                        "a block is on two cores"
                    );
                    order.extend((named.1 == 0).then_some(stream));
                    *slots |= set_of([launch.warp.index()]);
                    (started[stream], last[stream], used[stream]) =
                        (count + 1, core, used[stream] | 1 << core);
                }
            }
            bench.tick()?;
        }
        expect_eq!(
            bench,
            (started, resident, used),
            ([80, 21], [0; 3], [0b111; 2])
        );
        order.dedup();
        expect_eq!(bench, order, &[0, 1, 0][..2 + priority as usize]);
        bench.running.next = bits(0);
        bench.tick()?;
    }
    Ok(())
}
