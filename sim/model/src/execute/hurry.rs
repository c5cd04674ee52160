//! Runs several of a warp's instructions in a row, with none of the bookkeeping of a [`Step`](super::Step).
//!
//! What each one does is defined elsewhere. Anything out of the ordinary is left for [`Warp::step`].

use heddle_isa::{Instruction, Opcode, Unit};

use super::paths::Paths;
use super::registers::Flags;
use super::run::Referee;
use super::warp::unwritten_data;
use super::{Access, GlobalMemory, Totals, Warp};
use crate::job::Job;
use crate::{Notes, lanes};

/// A warp in an endless loop must come back.
const MOST_INSTRUCTIONS: u64 = 256;

/// What [`Warp::hurry`] makes of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    /// These two touch nothing that another warp can see, so they need not wait for their turn.
    Arithmetic,
    Branch,
    Access,
    Slow,
}

impl Pace {
    pub fn of(instruction: &Instruction) -> Self {
        use Opcode::*;
        match instruction.opcode {
            Branch => Self::Branch,
            opcode if opcode.access_bytes().is_some() => Self::Access,
            ReadSpecial => Self::Arithmetic,
            ClockLow | ClockHigh | Core | Cores | Tally | Synchronize | Ballot | Peek | VoteAny
            | VoteAll => Self::Slow,
            opcode
                if matches!(
                    opcode.unit(),
                    Unit::Integer | Unit::Float | Unit::Special | Unit::Half
                ) =>
            {
                Self::Arithmetic
            }
            _ => Self::Slow,
        }
    }
}

impl Warp {
    /// Takes this turn, and as many later ones as no other warp could notice.
    pub(super) fn hurry(
        &mut self,
        job: &Job,
        memory: &mut GlobalMemory,
        notes: &mut Notes,
        referee: &mut (impl Referee + ?Sized),
    ) -> Totals {
        lanes::vectorized(
            #[inline(always)]
            move || {
                let (mut done, code) = (Totals::default(), &job.code[..]);
                let (usages, sanitizer) = (&mut notes.usage[..], &mut notes.sanitizer);
                while done.warp_instructions < MOST_INSTRUCTIONS {
                    let (pc, active) = (self.paths.pc(), self.paths.active());
                    let Some(Some(instruction)) = code.get(pc as usize) else {
                        break;
                    };
                    let guard = self.registers.condition(instruction.guard);
                    let (execute, usage) = (guard.values & active, &mut usages[pc as usize]);
                    let is_due = done.warp_instructions == 0;
                    match (self.program.pace(pc), &mut self.paths) {
                        _ if guard.unknown & active != 0 => break,
                        (Pace::Arithmetic, _) => {
                            self.compute(instruction, Flags::known(execute));
                            self.paths.advance();
                        }
                        (Pace::Branch, Paths::Stack(stack)) => {
                            match stack.branch(instruction, execute, job.config) {
                                Ok(_) => {
                                    usage.splits += u64::from(execute != active && execute != 0)
                                }
                                Err(_) => break,
                            }
                        }
                        (Pace::Access, _) if is_due || instruction.weak => {
                            let access = Access::new(job, self, instruction, execute);
                            let is_odd = access.faulting
                                | access.undefined_addresses
                                | unwritten_data(job, &access)
                                != 0;
                            let reads_input = referee.reads_input(&access);
                            if is_odd || !(is_due || reads_input) {
                                break;
                            } else if !reads_input {
                                referee.passed(job, self.id, &access);
                            }
                            if let Some(sanitizer) = sanitizer.as_mut().filter(|_| execute != 0) {
                                sanitizer.accessed(
                                    job,
                                    self,
                                    &access,
                                    (active, execute),
                                    !reads_input,
                                );
                                sanitizer.served(job, self.id, &access, access.mask);
                            }
                            self.move_past(&access);
                            usage.traffic.add(&access);
                            access.serve(access.mask, self, memory);
                        }
                        _ => break,
                    }
                    usage.count(execute);
                    done.warp_instructions += 1;
                    done.thread_instructions += u64::from(active.count_ones());
                }
                done
            },
        )
    }
}
