//! One warp of the model, and what the RTL still owes for the instructions that it has issued.

mod accesses;
mod ending;
mod results;
mod targets;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

use heddle_isa::{Opcode, Register, Unit};

use self::accesses::DueAccess;
pub(super) use self::accesses::Piece;
pub(super) use self::targets::Named;
use self::targets::Target;
use super::MemoryCheck;
use super::place::Place;
use crate::{Error, Event, Fault, Site, StackEntry};
use heddle_model::job::{Job, WarpId};
use heddle_model::{Access, Block, Effect, Notes, Program, Vector, Warp, has_side_effects};

/// A result that is due. Until it is `overtaken`, the model's register holds the value to expect.
struct DueWrite {
    target: Target,
    pc: u32,
    lanes: u32,
    /// The lanes that may be written yet: a load's only once memory has served them.
    ready: u32,
    /// If it is a load or an atomic that acquires: the cycle in which the L2 last served it.
    acquired: u64,
    /// With `early_wakeup`, an instruction that names it may issue a cycle before it is written.
    wakes_early: bool,
    overtaken: Option<Box<Overtaken>>,
}

/// An instruction has issued that names a register which is still to be written.
struct Overtaken {
    cycle: u64,
    pc: u32,
    expected: Vector,
}

impl DueWrite {
    /// The mismatch for an instruction that did not wait for it.
    fn not_awaited(&self, at: Place) -> Error {
        let model = format!("it waits for {} from PC {}", self.target, self.pc);
        at.differ("whether it may issue", self.lanes, "it issues", model)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct StackWrite {
    depth: usize,
    top: bool,
    entry: StackEntry,
}

impl fmt::Display for StackWrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.top { "top" } else { "stored" };
        write!(f, "{role} entry {} is {}", self.depth, self.entry)
    }
}

pub(super) struct Shadow {
    model: Warp,
    /// The instruction that issued last.
    last_pc: u32,
    /// These three are in program order.
    writes: Vec<DueWrite>,
    accesses: VecDeque<DueAccess>,
    stack_writes: VecDeque<StackWrite>,
    /// How many of its requests have gone to the L1 and have yet to take effect.
    requests: u32,
    /// The access that made the last of them.
    latest: Option<Rc<Access>>,
    /// With several cores: its next loads must see all that the L2 had taken before this cycle.
    pub horizon: u64,
    /// The fault that stopped the model's warp, and the cycle in which its instruction issued.
    fault: Option<(Box<Fault>, u64)>,
    /// The cycle of the last instruction, if that was a `fence` that some thread executed.
    fenced: Option<u64>,
    /// Where an unknown value sent the RTL one way and the model another.
    pub parted: Option<Box<Site>>,
}

impl Shadow {
    pub fn new(
        job: &Job,
        program: Rc<Program>,
        id: WarpId,
        slot: usize,
        block: Rc<RefCell<Block>>,
    ) -> Self {
        let mut shadow = Self {
            model: Warp::new(job, program, id, slot, block),
            last_pc: 0,
            writes: Vec::new(),
            accesses: VecDeque::new(),
            stack_writes: VecDeque::new(),
            requests: 0,
            fault: None,
            latest: None,
            horizon: 0,
            fenced: None,
            parted: None,
        };
        shadow.expect_top();
        shadow
    }

    pub fn id(&self) -> WarpId {
        self.model.id
    }

    #[inline]
    pub fn event(
        &mut self,
        job: &Job,
        cycle: u64,
        event: &Event,
        named: &[Named],
        (notes, memory): (&mut Notes, &RefCell<MemoryCheck>),
    ) -> Result<(), Error> {
        let id = self.id();
        let at = |pc| Place::new(job, id, pc, cycle);
        match *event {
            Event::RegisterWrite {
                register,
                mask,
                ref values,
                ..
            } => self.register_write(at, cycle, register, mask, values),
            Event::PredicateWrite {
                predicate,
                mask,
                values,
                ..
            } => self.predicate_write(at, predicate, mask, values),
            // The checker takes these to `access`.
            Event::Access { .. } => Ok(()),
            // The core takes a few cycles to stop, in which a faulted warp may do anything.
            _ if self.has_faulted() => Ok(()),
            Event::Issue {
                pc,
                active,
                execute,
                ..
            } => {
                let named = named.get(pc as usize).copied().unwrap_or_default();
                self.check_issue(job, cycle, pc, active, named)?;
                self.step(job, cycle, execute, notes, memory)
            }
            Event::StackWrite {
                depth, top, entry, ..
            } => self.stack_write(at(self.last_pc), StackWrite { depth, top, entry }),
            Event::Retire { .. } if self.is_finished() => Ok(()),
            Event::Retire { .. } | Event::Launch { .. } => {
                Err(self.unfinished(job, cycle, "the warp retires"))
            }
        }
    }

    /// Checks that this is the instruction that comes next, and that it need not wait.
    fn check_issue(
        &mut self,
        job: &Job,
        cycle: u64,
        pc: u32,
        active: u32,
        named: Named,
    ) -> Result<(), Error> {
        let id = self.id();
        let at = |pc| Place::new(job, id, pc, cycle);
        let paths = &self.model.paths;
        if paths.is_done() || pc != paths.pc() {
            let model = match paths.is_done() {
                true => "every thread has exited".to_owned(),
                false => format!("PC {}", paths.pc()),
            };
            let what = "the instruction that follows";
            return Err(at(self.last_pc).differ(what, active, format!("PC {pc}"), model));
        }
        at(pc).compare_masks("the active mask", active, paths.active())?;
        if let Some(due) = self.stack_writes.front() {
            let rtl = "the next instruction issues without it";
            return Err(at(self.last_pc).differ("a write to the SIMT stack", active, rtl, due));
        }
        if self.model.is_waiting() {
            let awaited = self.model.block.borrow().awaited();
            let model = format!("the barrier still waits for {awaited} of the block's warps");
            return Err(at(self.last_pc).differ("whether it may go on", active, "it does", model));
        }
        if self.fenced.is_some() && self.owes_results() {
            return Err(self.unfinished(job, cycle, "the warp goes on past a `fence`"));
        }
        for due in self
            .writes
            .iter_mut()
            .filter(|due| named.contains(due.target))
        {
            match due.target {
                Target::Register(index) if due.wakes_early => {
                    let register = Register::new(index).unwrap_or(Register::ZERO);
                    let expected = self.model.registers.get(register).clone();
                    due.overtaken.get_or_insert(Box::new(Overtaken {
                        cycle,
                        pc,
                        expected,
                    }));
                }
                _ => return Err(due.not_awaited(at(pc))),
            }
        }
        Ok(())
    }

    /// Executes the next instruction on the model, and notes what the RTL now has to do.
    fn step(
        &mut self,
        job: &Job,
        cycle: u64,
        execute: u32,
        notes: &mut Notes,
        memory: &RefCell<MemoryCheck>,
    ) -> Result<(), Error> {
        let mark = self.model.paths.mark();
        let step = self.model.step(job, cycle, notes);
        let (pc, unsure) = (step.pc, step.undefined_guard);
        self.last_pc = pc;
        let at = Place::new(job, self.id(), pc, cycle);
        let model = step.execute & !unsure | execute & unsure;
        at.compare_masks("the execute mask", execute, model)?;

        let instruction = job.instruction(pc);
        let opcode = instruction.map_or(Opcode::Nop, |instruction| instruction.opcode);
        // An unknown guard on arithmetic only makes the result unknown.
        if execute != step.execute && has_side_effects(opcode) {
            self.parted = Some(job.site(self.id(), pc, execute ^ step.execute).into());
            return Ok(());
        }
        self.horizon = self.horizon.max(self.fenced.unwrap_or(0));
        self.fenced = (opcode == Opcode::Fence && execute != 0).then_some(cycle);
        match step.effect {
            Effect::Fault(fault) => {
                self.fault = Some((fault, cycle));
                return Ok(());
            }
            Effect::Branched(pushed) => {
                let top = false;
                let writes = (pushed.iter()).map(|(depth, entry)| StackWrite { depth, top, entry });
                self.stack_writes.extend(writes);
            }
            Effect::Access(access) if execute != 0 => {
                self.accesses
                    .push_back(DueAccess::new(*access, self.horizon));
            }
            // No launch may write what it reads as a texture, so it does not matter when the RTL reads.
            Effect::Fetch(fetch) => fetch.serve(job, &mut self.model, memory.borrow().model())?,
            Effect::Unsure => self.parted = Some(job.site(self.id(), pc, execute).into()),
            Effect::Access(_) | Effect::Done => {}
        }
        let redirected = matches!(opcode, Opcode::Branch | Opcode::Exit) && execute != 0;
        if redirected || self.model.paths.mark() != mark {
            self.expect_top();
        }
        if let Some(instruction) = instruction.filter(|_| execute != 0) {
            let ready = opcode.access_bytes().map_or(execute, |_| 0);
            let due = |target| DueWrite {
                target,
                pc,
                lanes: execute,
                ready,
                acquired: 0,
                wakes_early: job.config.wakes_early()
                    && matches!(opcode.unit(), Unit::Integer | Unit::Float | Unit::Special),
                overtaken: None,
            };
            for index in instruction.writes().filter_map(Register::index) {
                self.writes.push(due(Target::Register(index)));
            }
            if let Some(index) = instruction.predicate_dest.index() {
                self.writes.push(due(Target::Predicate(index)));
            }
        }
        Ok(())
    }

    fn expect_top(&mut self) {
        let paths = &self.model.paths;
        if !paths.is_done() {
            self.stack_writes.push_back(StackWrite {
                depth: paths.depth(),
                top: true,
                entry: paths.top(),
            });
        }
    }

    fn stack_write(&mut self, at: Place, rtl: StackWrite) -> Result<(), Error> {
        let what = "a write to the SIMT stack";
        match self.stack_writes.pop_front() {
            Some(due) if due == rtl => Ok(()),
            Some(due) => Err(at.differ(what, due.entry.mask, rtl, due)),
            // An empty top is one way to say that the warp is done.
            None if self.model.paths.is_done() && rtl.top && rtl.entry.mask == 0 => Ok(()),
            None => Err(at.differ(what, rtl.entry.mask, rtl, "none is due")),
        }
    }
}
