use heddle_hw::control::dispatch::BlockPlacer;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "block-placer",
    summary: "Fills a core with blocks, and gives each warp registers of its own scheduler",
    run: |options| {
        each_config(
            options,
            &[
                "warps=11 registers=3072 schedulers=2",
                "warps=11 registers=3072 schedulers=4",
            ],
            placer,
        )
    },
};

pub fn setup(blocks: u32, warps: u32, registers: u32) -> LaunchSetup {
    LaunchSetup {
        thread_registers: registers.to_bits(),
        block: coordinates([32 * warps, 1, 1]),
        grid: coordinates([blocks, 1, 1]),
        ..LaunchSetup::default()
    }
}

fn placer(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BlockPlacer::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, schedulers) = (Random::default(), config.schedulers());
    let share = config.registers() / (128 * schedulers);
    for (warps, groups) in [(1, 1), (3, 2), (3, 3), (5, 2), (2, 5), (7, 3), (5, 6)] {
        (bench.setup.next, bench.resident.next) = (setup(0, warps, 4 * groups), bits(0));
        pulse(&mut bench, |dut| &mut dut.reset)?;
        let full = config.warps().min(share / groups * schedulers) / warps * warps;
        // By slot: its first register group.
        let (mut resident, mut started, mut round) = (BTreeMap::new(), 0, Round::whole());
        while round.goes_on(started <= 4 * full && bench.fault.val().cause == FaultCause::None)? {
            // No warp retires until the core is full, so a placer that stops short of that hangs.
            if let Some(slot) = random
                .maybe(30, resident.keys().copied())
                .filter(|_| started >= full)
            {
                resident.remove(&slot);
            }
            bench.resident.next = bits(set_of(resident.keys().map(|&slot| slot as usize)));
            let launch = bench.new_warp.val();
            bench.taken.next = launch.valid && random.chance(70);
            if bench.taken.next {
                let (slot, base) = (launch.warp.to_u32(), launch.context.register_base.to_u32());
                let clashes = |(&other, &start): (&u32, &u32)| {
                    other == slot
                        || (other % schedulers == slot % schedulers
                            && base.abs_diff(start) < groups)
                };
                require!(
                    bench,
                    slot < config.warps()
                        && base + groups <= share
                        && !resident.iter().any(clashes),
                    "slot {slot} or group {base} is not free, with {warps} warps of {groups} groups"
                );
                expect_eq!(bench, bench.last_warp.val(), started % warps == warps - 1);
                resident.insert(slot, base);
                started += 1;
            }
            bench.tick()?;
        }
        expect_eq!(
            bench,
            bench.fault.val().cause == FaultCause::DoesNotFit,
            full == 0
        );
        bench.taken.next = false;
    }
    Ok(())
}
