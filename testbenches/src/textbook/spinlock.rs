//! SIMT deadlock: the thread that has the lock waits for those that want it. Independent
//! threads get through.

use anyhow::{Result, bail, ensure};
use heddle_isa::Opcode;
use heddle_sim::{Awaited, Cause, Error};

use crate::bench::{Options, Testbench};
use crate::system::device;

pub(super) const TESTBENCH: Testbench = Testbench {
    name: "spinlock",
    summary: "One thread of a warp wins a lock, and waits on the SIMT stack while 31 spin",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut device = device(&["warps=1", "memory_latency=1"], options)?;
    let (example, kernel) = super::example("spinlock")?;
    let prepared = example.prepare(&mut device, 32)?;
    let pending = device.launch(&kernel, prepared.launch, &prepared.arguments)?;
    let fault = match pending.wait() {
        Err(Error::Fault(fault)) if fault.cause == Cause::Deadlock => fault,
        Err(error) => return Err(error.into()),
        Ok(_) => bail!("every thread got through"),
    };

    // Memory serves a warp's atomics from thread 0 up.
    let [losers, winner] = &fault.waits[..] else {
        bail!("there should be two groups of threads:\n{fault}");
    };
    let branch = kernel.instruction(losers.site.pc);
    ensure!(
        matches!(losers.awaited, Awaited::Write { other_words: 0, .. })
            && (losers.site.lanes, winner.site.lanes) == (!1, 1)
            && winner.awaited == Awaited::OwnWarp
            && branch.is_some_and(
                |it| it.opcode == Opcode::Branch && it.reconvergence == Some(winner.site.pc)
            ),
        "thread 0 should wait at the reconvergence point of the loop in which the others spin:\n{fault}"
    );
    ensure!(
        fault.to_string().contains("divergence=its"),
        "the diagnosis should name the cure:\n{fault}"
    );

    let mut device = self::device(&["warps=1", "memory_latency=1", "divergence=its"], options)?;
    example.run(&mut device, &kernel, 32).map(drop)
}
