//! What a host writes to the control registers and reads from them, however it reaches them.

use heddle_hw::control::{Counter, counters, map};
use heddle_hw::types::FaultCause;
use heddle_isa::Dim3;

use crate::error::mismatch;
use crate::lockstep::FaultReport;
use crate::{Cause, Error, Stats};
use heddle_model::job::{Job, WarpId};

/// What the hardware's `FAULT_CAUSE` register can say of a launch that fits the core.
const CAUSES: [(FaultCause, Cause); 6] = [
    (FaultCause::IllegalInstruction, Cause::IllegalInstruction),
    (FaultCause::Trap, Cause::Trap),
    (FaultCause::StackOverflow, Cause::StackOverflow),
    (FaultCause::Misaligned, Cause::Misaligned),
    (FaultCause::OutOfRange, Cause::OutOfRange),
    (FaultCause::Deadlock, Cause::Deadlock),
];

/// The address and value of each register that is written before a launch starts, in the chosen stream.
pub(crate) fn setup(job: &Job) -> Vec<(u32, u32)> {
    let constants = (map::CONSTANT_BANK..)
        .step_by(4)
        .zip(job.constants.iter().copied());
    let registers = [
        (map::CODE_ADDRESS, job.code_address),
        (map::THREAD_REGISTERS, job.kernel.registers()),
        (map::SHARED_BYTES, job.occupancy.shared_bytes),
        (map::LOCAL_BYTES, job.kernel.local_bytes()),
        (map::LOCAL_ADDRESS, job.local_area.start),
    ];
    constants.chain(registers).collect()
}

/// Reads the fault that stopped the core in `cycle`.
pub(crate) fn fault(
    cycle: u64,
    mut read: impl FnMut(u32) -> Result<u32, Error>,
) -> Result<FaultReport, Error> {
    let code = read(map::FAULT_CAUSE)?;
    let Some(&(_, cause)) = CAUSES.iter().find(|(known, _)| *known as u32 == code) else {
        return Err(mismatch(cycle, "a fault", format!("cause {code}"), "none"));
    };
    let [x, y, z] = [0, 4, 8].map(|offset| read(map::FAULT_BLOCK + offset));
    Ok(FaultReport {
        cause,
        id: WarpId {
            block: Dim3::new(x?, y?, z?),
            warp: read(map::FAULT_WARP)?,
        },
        pc: read(map::FAULT_PC)?,
        lanes: read(map::FAULT_THREADS)?,
        address: read(map::FAULT_ADDRESS)?,
    })
}

/// Reads the counters.
pub(crate) fn stats(
    job: &Job,
    mut read: impl FnMut(u32) -> Result<u32, Error>,
) -> Result<Stats, Error> {
    let mut stats = Stats::new(job.occupancy);
    for Counter { name, address, .. } in counters(job.config) {
        let count = u64::from(read(address)?) | u64::from(read(address + 4)?) << 32;
        stats.counters.push((name, count));
    }
    stats.cycles = stats.counter("cycles");
    stats.warp_instructions = stats.counter("warp_instructions").unwrap_or(0);
    stats.thread_instructions = stats.counter("thread_instructions").unwrap_or(0);
    Ok(stats)
}
