//! Puts a program together: its start, which defines everything, and then steps drawn at random.

use fastrand::Rng;
use heddle_isa::{Condition, Predicate, Register, Unit};
use heddle_sim::Cause;

use super::SCALARS;
use super::plan::{Plan, Registers};
use crate::fuzz::{Listing, pick, pick_weighted, skew};

#[derive(Clone, Copy)]
enum Step {
    Compute(Unit),
    Load,
    Store,
    Atomic,
    Shuffle,
    Addressing,
    /// Gives a register or a predicate a new value, since long chains end in 0 or NaN.
    Refresh,
    Choice,
    /// Choices within choices.
    Nest,
    Loop,
    /// A break or a continue.
    LeaveLoop,
    JumpAhead,
    JumpBack,
    Exit,
    Synchronize,
}

const STEPS: [(u32, Step); 22] = [
    (120, Step::Compute(Unit::Integer)),
    (70, Step::Compute(Unit::Float)),
    (12, Step::Compute(Unit::Special)),
    (8, Step::Compute(Unit::Control)),
    (24, Step::Compute(Unit::Double)),
    (24, Step::Compute(Unit::Half)),
    (8, Step::Compute(Unit::Tensor)),
    (10, Step::Compute(Unit::Texture)),
    (24, Step::Load),
    (14, Step::Store),
    (9, Step::Atomic),
    (4, Step::Shuffle),
    (4, Step::Addressing),
    (30, Step::Refresh),
    (14, Step::Choice),
    (1, Step::Nest),
    (8, Step::Loop),
    (6, Step::LeaveLoop),
    (8, Step::JumpAhead),
    (3, Step::JumpBack),
    (2, Step::Exit),
    (4, Step::Synchronize),
];

pub struct Writer<'a> {
    pub rng: Rng,
    pub plan: &'a Plan,
    listing: Listing,
    weights: Vec<(u32, Step)>,
    /// How many steps the program has. Step `n` starts at the label `step{n}`.
    pub length: usize,
    /// The step that comes next.
    pub next: usize,
    /// The number of each loop around the step, outermost first.
    pub loops: Vec<usize>,
    /// The step that may fault, if there is one.
    faulty_step: Option<usize>,
    faults: Vec<Cause>,
}

/// Appends a line to a writer, with the arguments of `format!`.
macro_rules! emit {
    ($writer:expr, $($arguments:tt)+) => {{
        let line = format!($($arguments)+);
        $writer.line(line)
    }};
}
pub(super) use emit;

impl<'a> Writer<'a> {
    /// The program, and the faults that it may end in.
    pub fn write(mut rng: Rng, plan: &'a Plan) -> (Listing, Vec<Cause>) {
        let length = rng.usize(30..250);
        let mut this = Self {
            weights: skew(&mut rng, &STEPS),
            faulty_step: (rng.u8(..16) == 0).then(|| rng.usize(..length)),
            rng,
            plan,
            listing: Listing::default(),
            length,
            next: 0,
            loops: Vec::new(),
            faults: Vec::new(),
        };
        this.declare();
        this.define_registers();
        this.define_memory();
        this.steps_until(length);
        emit!(this, "step{length}: exit");
        (this.listing, this.faults)
    }

    pub fn line(&mut self, line: String) {
        self.listing.push(line);
    }

    /// Writes lines that shrinking may remove together.
    pub fn part(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.listing.position();
        write(self);
        self.listing.end_part(start);
    }

    fn declare(&mut self) {
        let plan = self.plan;
        emit!(self, ".kernel fuzz\n.param u64 data\n.param u64 table");
        (0..SCALARS).for_each(|index| emit!(self, ".param u32 k{index}"));
        let shared = plan.shared.declared - plan.launch.shared_bytes;
        emit!(self, ".shared {shared}\n.local {}", plan.local.declared);
        if plan.units.contains(&Unit::Texture) {
            self.declare_textures();
        }
    }

    fn define_registers(&mut self) {
        let plan = self.plan;
        let Registers {
            scratch,
            thread,
            fuel,
            ..
        } = plan.registers;
        self.part(|this| {
            emit!(this, "s2r {thread}, %warpid\ns2r {scratch}, %laneid");
            emit!(this, "lea {thread}, {thread}, 5, {scratch}");
        });
        self.part(|this| emit!(this, "and {fuel}, {thread}, {}", this.rng.u8(1..4)));
        for counter in plan.registers.counters {
            self.part(|this| emit!(this, "mov {counter}, 0"));
        }
        for &register in plan.registers.groups.as_flattened() {
            self.part(|this| this.refresh_register(register, thread));
        }
        for &predicate in &plan.predicates {
            self.part(|this| this.refresh_predicate(predicate));
        }
    }

    /// Writes the steps before step `end`.
    pub fn steps_until(&mut self, end: usize) {
        while self.next < end {
            let number = self.next;
            self.next += 1;
            emit!(self, "step{number}:");
            if self.faulty_step == Some(number) {
                self.part(|this| {
                    let cause = this.fault(number);
                    this.faults.push(cause);
                });
            }
            if self.rng.u16(..400) == 0 {
                self.part(|this| this.gap(number));
            }
            match pick_weighted(&mut self.rng, &self.weights) {
                Step::Choice => self.choice(number, end),
                Step::Nest => self.nest(number, end),
                Step::Loop => self.counted_loop(number, end),
                Step::LeaveLoop => self.part(Self::leave_loop),
                Step::JumpAhead => self.part(Self::jump_ahead),
                Step::JumpBack => self.part(Self::jump_back),
                Step::Exit => self.part(Self::exit),
                Step::Synchronize if self.plan.has_independent_threads => {
                    self.part(Self::synchronize)
                }
                Step::Synchronize => {}
                Step::Compute(unit) if unit.is_optional() && !self.plan.units.contains(&unit) => {}
                Step::Compute(Unit::Texture) => self.part(Self::sample),
                Step::Compute(unit) => self.part(|this| this.compute(unit)),
                Step::Load => self.part(Self::load),
                Step::Store => self.part(Self::store),
                Step::Atomic => self.part(Self::atomic),
                Step::Shuffle => self.part(Self::shuffle),
                Step::Addressing => self.part(Self::addressing),
                Step::Refresh => self.part(Self::refresh),
            }
        }
    }

    /// A data register.
    pub fn data(&mut self) -> Register {
        let registers = &self.plan.registers;
        match self.rng.u8(..4) {
            0 => pick(&mut self.rng, registers.groups.as_flattened()),
            _ => pick(&mut self.rng, &registers.favourites),
        }
    }

    /// A data register, or now and then `rz`.
    pub fn register(&mut self) -> Register {
        match self.rng.u8(..24) {
            0 => Register::ZERO,
            _ => self.data(),
        }
    }

    /// A data predicate, or now and then `pt`.
    pub fn condition(&mut self) -> Condition {
        Condition {
            predicate: match self.rng.u8(..24) {
                0 => Predicate::TRUE,
                _ => pick(&mut self.rng, &self.plan.predicates),
            },
            negated: self.rng.bool(),
        }
    }
}
