//! One warp, an instruction at a time.

use std::cell::RefCell;
use std::rc::Rc;

use heddle_isa::{Instruction, Opcode, Predicate, Register, Unit};

use super::access::{Access, Kind};
use super::alu;
use super::block::Block;
use super::collective;
use super::operands::Operands;
use super::paths::Paths;
use super::program::Program;
use super::registers::{Cell, Flags, Registers, Vector};
use super::stack::{Overflow, Pushed};
use super::storage::Scratch;
use super::threads::Outcome;
use super::units::Fetch;
use crate::job::{Job, WarpId};
use crate::lanes;
use crate::{Awaited, Cause, Fault, Notes, Use, Wait};

/// What one instruction did.
pub struct Step {
    pub pc: u32,
    pub active: u32,
    pub execute: u32,
    /// The active lanes whose guard is unknown, which the hardware may or may not execute.
    pub undefined_guard: u32,
    pub effect: Effect,
}

pub enum Effect {
    /// Whatever there was to do is done.
    Done,
    Branched(Pushed),
    /// An access for the caller to serve, unless it faults.
    Access(Box<Access>),
    /// A `tex` for the caller to serve.
    Fetch(Box<Fetch>),
    /// An unknown mask has decided which threads wait, so the hardware may have chosen others.
    Unsure,
    /// The warp cannot go on.
    Fault(Box<Fault>),
}

pub struct Warp {
    pub id: WarpId,
    core: u32,
    /// Nothing has said which core the hardware chose, so `core` is only the model's own choice.
    pub(super) is_anywhere: bool,
    pub(super) program: Rc<Program>,
    pub paths: Paths,
    pub registers: Registers,
    pub block: Rc<RefCell<Block>>,
    /// Each word of local memory for all 32 threads, and then the next.
    pub(super) local: Scratch,
    /// How many barriers it has arrived at.
    pub(super) barriers: u64,
}

/// Whether it matters beyond an instruction's own result which threads execute it.
#[inline]
pub fn has_side_effects(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Branch | Exit | Trap | Barrier | BarrierCount)
        || matches!(opcode, Join | Wait | Yield | Regroup | Synchronize)
        || opcode.access_bytes().is_some()
}

/// Whether it may change which independent threads are active, other than as a load does.
#[inline]
fn steers_threads(opcode: Opcode) -> bool {
    has_side_effects(opcode) && opcode != Opcode::Trap && opcode.access_bytes().is_none()
}

impl Warp {
    pub fn new(
        job: &Job,
        program: Rc<Program>,
        id: WarpId,
        slot: usize,
        block: Rc<RefCell<Block>>,
    ) -> Self {
        Self {
            id,
            core: slot as u32 / job.config.warps(),
            is_anywhere: false,
            program,
            paths: Paths::new(job.config, job.threads(id)),
            registers: Registers::new(job.kernel.registers()),
            block,
            local: Scratch::default(),
            barriers: 0,
        }
    }

    /// Whether a barrier holds it.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.barriers > self.block.borrow().passed
    }

    /// Executes the next instruction of a warp that is neither done nor waiting. `now` is the
    /// guess at what a clock would show.
    #[inline(always)]
    pub fn step(&mut self, job: &Job, now: u64, notes: &mut Notes) -> Step {
        let step = self.take_step(job, now, notes);
        notes.stepped(job, self, &step);
        step
    }

    #[inline(always)]
    fn take_step(&mut self, job: &Job, now: u64, notes: &mut Notes) -> Step {
        let (id, pc, active) = (self.id, self.paths.pc(), self.paths.active());
        let fault = |cause, lanes| Effect::Fault(job.fault(cause, job.site(id, pc, lanes)));
        let mut warn = |usage, lanes| {
            if lanes != 0 {
                notes.warn(job, id, pc, usage, lanes);
            }
        };
        let Some(instruction) = job.instruction(pc) else {
            return Step {
                pc,
                active,
                execute: active,
                undefined_guard: 0,
                effect: fault(Cause::IllegalInstruction, active),
            };
        };
        let executes = Flags::known(active).and(self.registers.condition(instruction.guard));
        let execute = executes.values;
        if executes.unknown != 0 && has_side_effects(instruction.opcode) {
            warn(Use::Guard, executes.unknown & !executes.timed);
        }
        let step = |effect| Step {
            pc,
            active,
            execute,
            undefined_guard: executes.unknown,
            effect,
        };

        match (instruction.opcode, &mut self.paths) {
            (Opcode::Branch, Paths::Stack(stack)) => {
                match stack.branch(instruction, execute, job.config) {
                    Ok(pushed) => step(Effect::Branched(pushed)),
                    Err(Overflow) => step(fault(Cause::StackOverflow, active)),
                }
            }
            (Opcode::Exit, Paths::Stack(stack)) => {
                stack.exit(execute);
                if self.paths.is_done() {
                    self.block.borrow_mut().end_warp();
                }
                step(Effect::Done)
            }
            (opcode, Paths::Threads(_)) if steers_threads(opcode) => {
                step(self.steer(job, instruction, executes, notes))
            }
            (Opcode::Trap, _) if execute != 0 => step(fault(Cause::Trap, execute)),
            (Opcode::Texture, _) => {
                let fetch = Fetch::new(self, instruction, executes);
                self.paths.advance();
                step(Effect::Fetch(fetch))
            }
            (opcode, _) if opcode.access_bytes().is_some() => {
                let mut access = Box::new(Access::new(job, self, instruction, execute));
                let unwritten = self.registers.get(instruction.a).unwritten_lanes()
                    | self.b().unwritten_lanes();
                warn(Use::Address, access.undefined_addresses & unwritten);
                warn(Use::Stored, unwritten_data(job, &access));
                if access.faulting != 0 {
                    notes.excuse_strays(job, self.id, &mut access);
                }
                self.move_past(&access);
                step(Effect::Access(access))
            }
            _ => {
                self.execute(instruction, executes, now);
                self.paths.advance();
                step(Effect::Done)
            }
        }
    }

    #[inline(always)]
    pub(super) fn move_past(&mut self, access: &Access) {
        match &mut self.paths {
            Paths::Threads(threads) if access.kind == Kind::Load => threads.hand_over(access.mask),
            paths => paths.advance(),
        }
    }

    /// Executes an instruction that may change which of a warp's independent threads are active.
    fn steer(
        &mut self,
        job: &Job,
        instruction: &Instruction,
        executes: Flags,
        notes: &mut Notes,
    ) -> Effect {
        let (top, execute) = (self.paths.top(), executes.values);
        let mask = self.b().cell(lanes::first(execute) % lanes::LANES);
        let Paths::Threads(threads) = &mut self.paths else {
            return Effect::Done;
        };
        threads.met = 0;
        let (mut outcome, mut effect) = (Outcome::Runs, Effect::Done);
        match instruction.opcode {
            Opcode::Branch => threads.branch(execute, instruction.target),
            Opcode::Exit => outcome = threads.exit(execute),
            Opcode::Wait => outcome = threads.wait(execute, instruction.barrier),
            Opcode::Yield => outcome = threads.stand_back(execute),
            Opcode::Regroup => threads.regroup(execute),
            Opcode::Join => {
                threads.join(execute, instruction.barrier);
                self.paths.advance();
            }
            Opcode::Synchronize => {
                if mask.unknown != 0 && execute != 0 && !threads.are_all(execute) {
                    effect = Effect::Unsure;
                    if !mask.timed {
                        notes.warn(job, self.id, top.pc, Use::Guard, execute);
                    }
                }
                outcome = threads.synchronize(execute, mask.value);
            }
            opcode => {
                let counts = match opcode {
                    Opcode::BarrierCount => self.registers.condition(instruction.predicate_a),
                    _ => Flags::known(0),
                };
                outcome = threads.arrive(execute, collective::ballot(executes, counts));
            }
        }
        match (outcome, &self.paths) {
            (Outcome::Arrives(counted), _) => {
                self.barriers += 1;
                self.block.borrow_mut().arrive(counted);
            }
            (Outcome::Stuck, Paths::Threads(threads)) => {
                let mut fault = job.fault(Cause::Deadlock, job.site(self.id, top.pc, top.mask));
                fault.waits.extend(threads.parked().iter().map(|it| Wait {
                    site: job.site(self.id, it.pc, it.mask),
                    awaited: Awaited::Lanes {
                        lanes: threads.awaited_by(lanes::first(it.mask)),
                    },
                }));
                return Effect::Fault(fault);
            }
            (_, paths) if paths.is_done() => self.block.borrow_mut().end_warp(),
            _ => {}
        }
        effect
    }

    /// Executes an instruction that neither accesses memory nor leaves the straight path.
    fn execute(&mut self, instruction: &Instruction, executes: Flags, now: u64) {
        let pa = || self.registers.condition(instruction.predicate_a);
        let clock = |value| Cell {
            value,
            unknown: u32::MAX,
            timed: true,
        };
        let vector = match instruction.opcode {
            Opcode::Nop | Opcode::Trap | Opcode::Fence => return,
            Opcode::Barrier => return self.arrive(executes, Flags::known(0)),
            Opcode::BarrierCount => return self.arrive(executes, pa()),
            opcode @ (Opcode::VoteAny | Opcode::VoteAll) => {
                let votes = collective::vote(opcode, executes, pa());
                return (self.registers).write_predicate(
                    instruction.predicate_dest,
                    executes,
                    votes,
                );
            }
            Opcode::Tally => Vector::filled(self.block.borrow().tally),
            Opcode::ClockLow => Vector::filled(clock(now as u32)),
            Opcode::ClockHigh => Vector::filled(clock((now >> 32) as u32)),
            Opcode::Core if self.is_anywhere => Vector::filled(clock(self.core)),
            Opcode::Core => Vector::filled(Cell::known(self.core)),
            Opcode::Cores => Vector::filled(Cell::known(self.program.cores)),
            Opcode::Ballot => Vector::filled(collective::ballot(executes, pa())),
            Opcode::Peek => {
                let live = Flags::known(self.paths.live());
                Vector::filled(collective::ballot(live, pa()))
            }
            Opcode::Shuffle => collective::shuffle(
                instruction.shuffle,
                self.registers.get(instruction.a),
                self.b(),
            ),
            Opcode::MatrixMultiplyAdd => return self.multiply_matrices(instruction, executes),
            opcode if opcode.unit() == Unit::Double => {
                return self.compute_doubles(instruction, executes);
            }
            _ => return self.compute(instruction, executes),
        };
        self.registers.write(instruction.dest, executes, &vector);
    }

    fn arrive(&mut self, executes: Flags, counts: Flags) {
        if executes.values != 0 {
            self.barriers += 1;
            (self.block.borrow_mut()).arrive(collective::ballot(executes, counts));
        }
    }

    /// Executes an instruction that each thread works out by itself.
    #[inline(always)]
    pub(super) fn compute(&mut self, instruction: &Instruction, executes: Flags) {
        let (dest, predicate_dest) = (instruction.dest, instruction.predicate_dest);
        if instruction.opcode == Opcode::ReadSpecial {
            let special = self.program.special(self.id, instruction.special);
            return self.registers.write(dest, executes, &special);
        }
        let operands = Operands {
            a: self.registers.get(instruction.a),
            b: self.b(),
            c: self.registers.get(instruction.c),
            pa: self.registers.condition(instruction.predicate_a),
            pb: self.registers.condition(instruction.predicate_b),
            execute: executes.values,
        };
        let flags = (predicate_dest != Predicate::TRUE).then(|| operands.predicate(instruction));
        match dest {
            Register::ZERO => {}
            _ if operands.tainted() | executes.unknown == 0 => {
                let values = alu::register_result(instruction, &operands.values());
                self.registers.write_known(dest, executes.values, &values);
            }
            _ => {
                let vector = operands.register(instruction);
                self.registers.write(dest, executes, &vector);
            }
        }
        if let Some(flags) = flags {
            self.registers
                .write_predicate(predicate_dest, executes, flags);
        }
    }

    /// Source `b` of the next instruction.
    #[inline(always)]
    pub(super) fn b(&self) -> &Vector {
        self.program.b(self.paths.pc(), &self.registers)
    }
}

/// The lanes that put bits which were never written where the host reads its results. Elsewhere
/// it is normal: a spill, the edge of a tile, or the padding between `printf`'s arguments.
#[inline]
pub(super) fn unwritten_data(job: &Job, access: &Access) -> u32 {
    let stored = match access.kind {
        Kind::Atomic => &access.data[..access.opcode.span().into()],
        Kind::Load | Kind::Store => &access.data[..],
    };
    let mut found = 0;
    for data in stored {
        for lane in lanes::each(data.unwritten_lanes() & access.mask) {
            let is_unknown = data.unknown_bits(lane) & access.value_bits() != 0;
            found |= u32::from(is_unknown && job.holds_results(access.addresses[lane])) << lane;
        }
    }
    found
}
