use heddle_hw::control::{FaultRecorder, FaultReport};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "fault-recorder",
    summary: "Keeps the first fault, with the block that its warp belonged to at the time",
    run: |options| each_config(options, &["warps=5"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FaultRecorder::new(config, 2), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..30 {
        let mut contexts: BTreeMap<usize, WarpContext> = BTreeMap::new();
        let mut first = None;
        for _ in 0..15 {
            let starting = random.maybe(60, 0..config.warps() as usize);
            let (launch, stopped) = (random.launch(starting), random.chance(20));
            bench.new_warp.next = launch;
            bench.stopped.next = stopped;
            contexts.remove(&starting.unwrap_or(usize::MAX));
            let faults = [(); 2].map(|()| {
                let warp = random.maybe(20, contexts.keys().copied());
                random_fault(&mut random, warp)
            });
            (bench.faults[0].next, bench.faults[1].next) = faults.into();
            bench.tick()?;

            let raised: Vec<_> = faults
                .iter()
                .filter(|it| it.cause != FaultCause::None)
                .collect();
            coverage.note(
                "two at once",
                first.is_none() && !stopped && raised.len() == 2,
            );
            coverage.note(
                "one while stopped",
                first.is_none() && stopped && !raised.is_empty(),
            );
            coverage.note("a later one", first.is_some() && !raised.is_empty());
            let is_settled = first.is_some();
            if let (None, false, Some(fault)) = (first, stopped, raised.last()) {
                let context = contexts[&fault.warp.index()];
                first = Some(FaultReport {
                    cause: fault.cause,
                    block: context.block,
                    warp_in_block: context.warp_in_block,
                    pc: fault.pc,
                    threads: fault.threads,
                    address: fault.address,
                });
            }
            contexts.extend(starting.map(|warp| (warp, launch.context)));
            let report = Some(bench.report.val()).filter(|it| it.cause != FaultCause::None);
            expect_eq!(bench, report.map(|it| it.cause), first.map(|it| it.cause));
            if is_settled {
                expect_eq!(bench, report, first);
            }
        }
        pulse(&mut bench, |dut| &mut dut.clear)?;
    }
    coverage.complete()
}

fn random_fault(random: &mut Random, warp: Option<usize>) -> Fault {
    use FaultCause::{IllegalInstruction, Misaligned, OutOfRange, StackOverflow, Trap};
    let cause = random.pick(&[
        IllegalInstruction,
        Trap,
        StackOverflow,
        Misaligned,
        OutOfRange,
    ]);
    Fault {
        cause: warp.map_or(FaultCause::None, |_| cause),
        warp: random.event(warp).warp,
        pc: random.bits(),
        threads: random.bits(),
        address: random.bits(),
    }
}
