//! Random programs that always end, for lockstep to check.
//!
//! A few registers and predicates are shared by every instruction, so hazards and bank conflicts
//! are dense. Branches are unstructured, and threads race on a small buffer and on their block's
//! shared memory, and each lane picks its own space.

use anyhow::{Context, Result};
use fastrand::Rng;
use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW};
use heddle_isa::{
    Compare, Condition, Draft, Instruction, Kernel, Launch, Opcode, Operand, ParameterType,
    Predicate, Register, ScalarType, Slot, SourceLine, Special, Unit, Word,
};
use heddle_sim::{Device, Stats};

/// `r0` up to here hold data. The next three hold an address, the thread's remaining jumps back, and
/// the start of the space that its generic accesses use.
const DATA_REGISTERS: usize = 6;
/// `p0` up to here hold data. The next guards a jump back.
const DATA_PREDICATES: usize = 4;
/// The buffer has as many again that are never written, for `.const` loads.
const BUFFER_BYTES: u32 = 512;
const SHARED_BYTES: u32 = 256;
const LOCAL_BYTES: u32 = 16;
const STEPS: usize = 80;

/// `step` makes its own jumps, and the model cannot know the clock.
const LEFT_OUT: [Opcode; 5] = [
    Opcode::Branch,
    Opcode::Exit,
    Opcode::Trap,
    Opcode::ClockLow,
    Opcode::ClockHigh,
];

const CORNERS: [u32; 13] = [
    0,
    1,
    31,
    32,
    33,
    0xffff,
    0x8000,
    0x3f80_0000,
    0x7f80_0000,
    0xc020_0000,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX,
];

/// Runs the program of `seed` on `device`, which should be in lockstep.
pub fn run_random_program(device: &mut Device, seed: u64) -> Result<Stats> {
    let mut rng = Rng::with_seed(seed);
    let words: Vec<u32> = (0..2 * BUFFER_BYTES / 4).map(|_| value(&mut rng)).collect();
    let buffer = device.upload(&words)?;
    let most = device.config().warps().min(3) * 32;
    let block = (rng.u32(1..=most / 4), rng.u32(1..=2), rng.u32(1..=2));
    let launch = Launch::new((rng.u32(1..4), rng.u32(1..3), rng.u32(1..3)), block);
    let kernel = Generator::generate(rng.fork(), launch.block.count() as u32)?;
    let stats = device.launch(&kernel, launch, &[(&buffer).into()])?.wait();
    device.free(buffer)?;
    stats.with_context(|| format!("seed {seed}, {launch:?}:\n{kernel}"))
}

fn value(rng: &mut Rng) -> u32 {
    if rng.bool() {
        rng.u32(..)
    } else {
        CORNERS[rng.usize(..CORNERS.len())]
    }
}

fn register(index: usize) -> Register {
    Register::new(index).unwrap_or(Register::ZERO)
}

fn predicate(index: usize) -> Predicate {
    Predicate::new(index).unwrap_or(Predicate::TRUE)
}

struct Generator {
    rng: Rng,
    code: Vec<Instruction>,
    buffer: Operand,
    /// The highest lane that every warp has.
    last_thread: Operand,
}

impl Generator {
    const ADDRESS: usize = DATA_REGISTERS;
    const FUEL: usize = DATA_REGISTERS + 1;
    const SPACE: usize = DATA_REGISTERS + 2;

    fn generate(rng: Rng, threads: u32) -> Result<Kernel> {
        let mut draft = Draft::new("random", "random.s");
        let offset = draft.add_parameter("buffer", ParameterType::Scalar(ScalarType::U64))?;
        (draft.shared_bytes, draft.local_bytes) = (SHARED_BYTES, LOCAL_BYTES);
        let mut this = Self {
            rng,
            code: Vec::new(),
            buffer: Operand::Constant(offset),
            last_thread: Operand::Immediate((threads - 1) % 32),
        };
        this.define_everything();

        // A branch names a step at first, so that it never lands inside one.
        let mut starts = Vec::new();
        for step in 0..STEPS {
            starts.push(this.code.len() as u32);
            this.step(step);
        }
        starts.push(this.code.len() as u32);
        this.code.push(Instruction::new(Opcode::Exit));
        for (line, mut instruction) in (1..).zip(this.code) {
            if instruction.opcode == Opcode::Branch {
                instruction.target = starts[instruction.target as usize];
            }
            draft.code.push((
                Word::Instruction(instruction),
                SourceLine { line, origin: None },
            ));
        }
        Ok(draft.link()?)
    }

    /// Appends `opcode` with `dest = a OP b`.
    fn emit(&mut self, opcode: Opcode, dest: usize, a: usize, b: Operand) -> &mut Instruction {
        let mut instruction = Instruction::new(opcode);
        (instruction.dest, instruction.a, instruction.b) = (register(dest), register(a), b);
        self.code.push_mut(instruction)
    }

    fn define_everything(&mut self) {
        let none = Operand::Immediate(0);
        self.emit(Opcode::ReadSpecial, Self::ADDRESS, 0, none)
            .special = Special::Lane;
        self.emit(
            Opcode::And,
            Self::FUEL,
            Self::ADDRESS,
            Operand::Immediate(3),
        );
        for index in 0..DATA_REGISTERS {
            let factor = Operand::Immediate(self.rng.u32(..));
            self.emit(Opcode::Multiply, index, Self::ADDRESS, factor);
        }
        for index in 0..DATA_PREDICATES {
            let test = self.emit(Opcode::SetPredicate, 0, index, none);
            (test.predicate_dest, test.compare, test.signed) =
                (predicate(index), Compare::Less, true);
        }
        for offset in (0..LOCAL_BYTES).step_by(4) {
            self.store(LOCAL_WINDOW + offset);
        }
        // However few threads the block has, each word is written.
        for offset in (0..SHARED_BYTES).step_by(4) {
            self.store(SHARED_WINDOW + offset);
        }
        let starts = [
            self.buffer,
            Operand::Immediate(SHARED_WINDOW),
            Operand::Immediate(LOCAL_WINDOW),
        ];
        for (index, start) in starts.into_iter().enumerate() {
            let choice = self.emit(Opcode::Move, Self::SPACE, 0, start);
            if index > 0 {
                choice.guard.predicate = predicate(index);
            }
        }
        self.code.push(Instruction::new(Opcode::Barrier));
    }

    fn store(&mut self, address: u32) {
        let value = self.register();
        self.emit(
            Opcode::Store32,
            0,
            Register::COUNT,
            Operand::Immediate(address),
        )
        .c = value;
    }

    fn step(&mut self, step: usize) {
        match self.rng.u8(..40) {
            0 => {
                // Two conditions, so that most threads go on.
                let exit = self.condition();
                let rare = self.emit(Opcode::SetPredicate, 0, 0, Operand::Immediate(0x7_ffff));
                (rare.predicate_dest, rare.compare) = (predicate(DATA_PREDICATES), Compare::Less);
                rare.predicate_b = exit;
                self.jump(Opcode::Exit, 0, Self::jump_guard());
            }
            1..=5 => {
                let (target, guard) = (STEPS.min(step + self.rng.usize(1..12)), self.condition());
                self.jump(Opcode::Branch, target, guard);
            }
            6 => {
                let (wanted, target) =
                    (self.condition(), step.saturating_sub(self.rng.usize(..12)));
                self.emit(
                    Opcode::Subtract,
                    Self::FUEL,
                    Self::FUEL,
                    Operand::Immediate(1),
                );
                let test = self.emit(Opcode::SetPredicate, 0, Self::FUEL, Operand::Immediate(0));
                (test.compare, test.signed) = (Compare::GreaterOrEqual, true);
                (test.predicate_dest, test.predicate_b) = (predicate(DATA_PREDICATES), wanted);
                self.jump(Opcode::Branch, target, Self::jump_guard());
            }
            7..=16 => self.operation(Unit::Memory),
            17..=21 => self.operation(Unit::Float),
            22 => self.operation(Unit::Special),
            23 | 24 => self.operation(Unit::Control),
            _ => self.operation(Unit::Integer),
        }
    }

    fn jump_guard() -> Condition {
        Condition {
            predicate: predicate(DATA_PREDICATES),
            negated: false,
        }
    }

    fn jump(&mut self, opcode: Opcode, target: usize, guard: Condition) {
        let jump = self.code.push_mut(Instruction::new(opcode));
        (jump.target, jump.guard) = (target as u32, guard);
    }

    fn operation(&mut self, unit: Unit) {
        let opcodes: Vec<Opcode> = Opcode::ALL
            .iter()
            .copied()
            .filter(|o| o.unit() == unit && !LEFT_OUT.contains(o))
            .collect();
        let mut instruction = Instruction::new(self.pick(&opcodes));
        if self.rng.u8(..3) == 0 {
            instruction.guard = self.condition();
        }
        for slot in instruction.opcode.slots() {
            self.fill(*slot, &mut instruction);
        }
        if instruction.opcode == Opcode::Shuffle {
            // Only the threads of the block have defined values.
            let wanted = self.rng.usize(..DATA_REGISTERS);
            self.emit(Opcode::And, Self::ADDRESS, wanted, Operand::Immediate(31));
            self.emit(
                Opcode::Minimum,
                Self::ADDRESS,
                Self::ADDRESS,
                self.last_thread,
            );
            instruction.b = Operand::Register(register(Self::ADDRESS));
        }
        self.code.push(instruction);
    }

    /// Puts an aligned offset in the address register, and gives what to add to it.
    fn address(&mut self, opcode: Opcode) -> Operand {
        let (start, bytes) = self.pick(&[
            (self.buffer, BUFFER_BYTES),
            (Operand::Immediate(SHARED_WINDOW), SHARED_BYTES),
            (Operand::Immediate(LOCAL_WINDOW), LOCAL_BYTES),
            (Operand::Register(register(Self::SPACE)), LOCAL_BYTES),
        ]);
        // A narrow mask makes many lanes share a line, or a byte.
        let aligned = !(opcode.access_bytes().unwrap_or(1) - 1);
        let mask = self.pick(&[u32::MAX, 0x3f, 7]) & (bytes - 1) & aligned;
        let from = self.rng.usize(..DATA_REGISTERS);
        self.emit(Opcode::And, Self::ADDRESS, from, Operand::Immediate(mask));
        start
    }

    /// The first of as many data registers as `opcode` loads or stores.
    fn span(&mut self, opcode: Opcode) -> Register {
        match usize::from(opcode.span()) {
            1 => self.register(),
            span => register(span * self.rng.usize(..DATA_REGISTERS / span)),
        }
    }

    fn fill(&mut self, slot: Slot, instruction: &mut Instruction) {
        match slot {
            Slot::Dest => instruction.dest = self.span(instruction.opcode),
            Slot::A => instruction.a = self.register(),
            Slot::C => instruction.c = self.span(instruction.opcode),
            Slot::WideB | Slot::NarrowB | Slot::FloatB => {
                let number = value(&mut self.rng);
                instruction.b = match self.rng.u8(..4) {
                    0 if instruction.opcode.takes_immediate(number) => Operand::Immediate(number),
                    1 => Operand::Constant(4 * self.rng.u32(..6)),
                    _ => Operand::Register(self.register()),
                };
            }
            Slot::Constant => instruction.constant = self.rng.u8(..4) == 0,
            Slot::Address if instruction.constant => {
                self.address(instruction.opcode);
                let unwritten = Operand::Immediate(BUFFER_BYTES);
                self.emit(Opcode::Add, Self::ADDRESS, Self::ADDRESS, unwritten);
                (instruction.a, instruction.b) = (register(Self::ADDRESS), self.buffer);
            }
            Slot::Address => {
                (instruction.a, instruction.b) =
                    (register(Self::ADDRESS), self.address(instruction.opcode));
            }
            Slot::Base => {
                let start = self.address(instruction.opcode);
                instruction.a = self
                    .emit(Opcode::Add, Self::ADDRESS, Self::ADDRESS, start)
                    .dest;
            }
            Slot::PredicateDest => instruction.predicate_dest = self.condition().predicate,
            Slot::PredicateA => instruction.predicate_a = self.condition(),
            Slot::PredicateB => instruction.predicate_b = self.condition(),
            Slot::Shift => instruction.shift = self.rng.u8(..32),
            Slot::Special => instruction.special = self.pick(Special::ALL),
            modifier => {
                while instruction
                    .set_modifier(modifier, self.rng.usize(..16))
                    .is_none()
                {}
            }
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn register(&mut self) -> Register {
        if self.rng.u8(..16) == 0 {
            Register::ZERO
        } else {
            register(self.rng.usize(..DATA_REGISTERS))
        }
    }

    fn condition(&mut self) -> Condition {
        let constant = self.rng.u8(..16) == 0;
        let index = if constant {
            Predicate::COUNT
        } else {
            self.rng.usize(..DATA_PREDICATES)
        };
        Condition {
            predicate: predicate(index),
            negated: self.rng.bool(),
        }
    }
}
