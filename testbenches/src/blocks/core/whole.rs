//! The testbench plays the dispatcher and memory, and runs a short kernel.

use heddle_hw::core::SimtCore;
use heddle_isa::abi::{PARAMETER_OFFSET, REGISTER_GROUP, WARP_SIZE};
use heddle_isa::assemble;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[Testbench {
    name: "simt-core",
    summary: "Runs a kernel with a load, a divergent loop and a store, also after a reset",
    run: |options| {
        each_config(
            options,
            &["lanes=4 warps=3 registers=384 collectors=2 icache_bytes=64"],
            check,
        )
    },
}];

/// Replaces each word by the sum of the squares up to its two lowest bits.
const KERNEL: &str = "
    .param u64 data
    s2r r0, %tid.x
    s2r r1, %ctaid.x
    and r1, r1, 1
    mad r0, r1, 40, r0
    lea r1, r0, 2, c[data]
    ld.u8 r2, [r1]
    and r2, r2, 3
    mov r3, 0
again:
    setp.eq.u32 p0, r2, 0
    @p0 bra done
    mad r3, r2, r2, r3
    sub r2, r2, 1
    bra again
done:
    st.b32 [r1], r3
    exit
";

/// A whole warp and a partial one.
const BLOCK_THREADS: u32 = 40;
const BLOCKS: u32 = 2;
const CODE: u32 = 0x1000;
const DATA: u32 = 0x2010;

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SimtCore::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let kernel = assemble("squares.s", KERNEL)?;
    bench.controller.setup.next.code_address = CODE.to_bits();
    bench.controller.constant_write.next.index = (PARAMETER_OFFSET / 4).to_bits();
    bench.controller.constant_write.next.data = DATA.to_bits();
    bench.controller.constant_write.next.valid = true;
    bench.tick()?;
    bench.controller.constant_write.next.valid = false;
    number_threads(
        &mut bench,
        |dut| &mut dut.controller.dispatcher.numbering,
        [BLOCK_THREADS, 1, 1],
    )?;

    let mut memory = Memory::with_code(CODE, kernel.words());
    let addresses = (DATA..).step_by(4).take((BLOCKS * BLOCK_THREADS) as usize);
    addresses
        .clone()
        .for_each(|address| memory.write(address, &random.bytes::<4>()));
    let mut expected = memory.clone();
    let mut thread_instructions = 0;
    for address in addresses {
        let limit = u32::from(memory.read::<1>(address)[0] % 4);
        expected.write(
            address,
            &(1..=limit).map(|n| n * n).sum::<u32>().to_le_bytes(),
        );
        // Five for each turn of the loop, and twelve besides.
        thread_instructions += 12 + 5 * limit;
    }

    for mut round in [Round::cut_at(150), Round::whole()] {
        let mut memory = memory.clone();
        bench.controller.stopped.next = false;
        let (mut code, mut data) = (
            MemoryServer::new(&mut random),
            MemoryServer::new(&mut random),
        );
        let mut waiting: VecDeque<(u32, u32)> = (0..BLOCKS)
            .flat_map(|block| [(block, 0), (block, 1)])
            .collect();
        let (mut launch, mut resident) = (WarpLaunch::default(), 0);
        let (mut issued, mut loads, mut stores) = (0, 0, 0);
        while round.goes_on(!waiting.is_empty() || launch.valid || resident != 0)? {
            if let Some(slot) = members(!resident & ones(config.warps())).next()
                && let Some((block, warp)) = waiting.pop_front_if(|_| !launch.valid)
            {
                // The kernel looks at no more of the context than this, so the rest is for the trace.
                let mut context = random.context();
                context.block.x = context.block.x.replace_bit(0, block == 1);
                launch = WarpLaunch {
                    valid: true,
                    warp: slot.to_bits(),
                    context: WarpContext {
                        warp_in_block: warp.to_bits(),
                        register_base: (slot as u32 * kernel.registers().div_ceil(REGISTER_GROUP))
                            .to_bits(),
                        ..context
                    },
                    threads: bits(ones(WARP_SIZE.min(BLOCK_THREADS - WARP_SIZE * warp))),
                };
            }
            bench.controller.dispatcher.new_warp.next = launch;
            code.drive(
                &mut bench.dut.memory.code.request,
                &mut bench.dut.memory.code.response,
            );
            data.drive(
                &mut bench.dut.memory.data.request,
                &mut bench.dut.memory.data.response,
            );
            bench.settle()?;

            let miss = code.serve(
                &bench.memory.code.request,
                &bench.memory.code.response,
                |at| memory.line(at),
            )?;
            data.serve(
                &bench.memory.data.request,
                &bench.memory.data.response,
                |request| memory.apply(request),
            )?;
            let started = bench.trace.new_warp.val();
            let counts =
                bench.controller.core_counts.val() | bench.controller.partition_counts[0].val();
            expect_eq!(bench, bench.controller.fault.val().cause, FaultCause::None);
            expect_eq!(
                bench,
                bench.controller.dispatcher.resident.val().to_u64(),
                resident
            );
            expect_eq!(bench, counts.icache_misses, miss.is_some());
            expect_eq!(
                bench,
                started.valid,
                launch.valid && bench.controller.dispatcher.new_warp_ready.val()
            );
            if started.valid {
                expect_eq!(bench, started, launch);
                resident |= set_of([launch.warp.index()]);
                launch.valid = false;
            }
            resident &= !set_of(warp_of(bench.trace.partitions[0].events.val().retire));
            issued += counts.thread_instructions.to_u32();
            loads += counts.thread_loads.to_u32();
            stores += counts.thread_stores.to_u32();
            coverage.note("a divergent branch", counts.divergent_branches);
            bench.tick()?;
        }
        if resident == 0 {
            require!(
                bench,
                memory == expected,
                "memory does not hold the kernel's results"
            );
            let threads = BLOCKS * BLOCK_THREADS;
            expect_eq!(
                bench,
                (issued, loads, stores),
                (thread_instructions, threads, threads)
            );
        }
        coverage.note("a reset that drops warps", resident != 0);
        bench.controller.stopped.next = true;
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
