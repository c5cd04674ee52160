//! Steps that access memory. Every address is masked into its space, whatever the data.

use heddle_isa::abi::{LOCAL_WINDOW, PARAMETER_OFFSET, SHARED_WINDOW};
use heddle_isa::{Atomic, Condition, Instruction, Opcode, Operand, Slot};

use super::plan::{Registers, Window};
use super::writer::{Writer, emit};
use crate::fuzz::{pick, pick_weighted};

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Data,
    Table,
    Shared,
    Local,
    /// One of the three that can be written, which differs from thread to thread.
    Generic,
}

const WRITABLE: [(u32, Space); 4] = [
    (4, Space::Data),
    (4, Space::Shared),
    (1, Space::Local),
    (1, Space::Generic),
];

impl Window {
    /// The address of the first byte that is used, in the window at `base`.
    fn start(self, base: u32) -> u32 {
        base + self.declared - self.used
    }
}

impl Writer<'_> {
    /// Writes all the local and shared memory that is used, and gives each thread its space.
    pub fn define_memory(&mut self) {
        let plan = self.plan;
        let Registers {
            scratch,
            thread,
            space,
            ..
        } = plan.registers;
        let (local, shared) = (
            plan.local.start(LOCAL_WINDOW),
            plan.shared.start(SHARED_WINDOW),
        );
        let group = plan.registers.groups[0][0];
        for address in (local..local + plan.local.used).step_by(16) {
            self.part(|this| emit!(this, "st.b128 [rz + {}], {group}", address as i32));
        }
        self.part(|this| {
            let (more, bytes) = (plan.scratch_predicate, plan.shared.used);
            emit!(this, "shl {scratch}, {thread}, 4\nfill:");
            emit!(this, "setp.lt.u32 {more}, {scratch}, {bytes}");
            emit!(
                this,
                "@{more} st.b128 [{scratch} + {}], {group}",
                shared as i32
            );
            emit!(
                this,
                "add {scratch}, {scratch}, {}",
                16 * plan.threads().min(32)
            );
            emit!(this, "setp.lt.u32 {more}, {scratch}, {bytes}");
            emit!(this, "@{more} bra fill\nbar");
        });
        self.part(|this| emit!(this, "mov {space}, c[data]"));
        for start in [shared, local]
            .into_iter()
            .take(1 + usize::from(plan.local.used > 0))
        {
            self.part(|this| emit!(this, "@{} mov {space}, {start:#x}", this.condition()));
        }
    }

    pub fn load(&mut self) {
        let mut load = self.draw(|it| it.has(Slot::Constant));
        let space = match self.rng.u8(..4) {
            0 => Space::Table,
            _ => pick_weighted(&mut self.rng, &WRITABLE),
        };
        // The suffix has no effect in a window, and is not allowed on what the launch writes.
        load.constant = !matches!(space, Space::Data | Space::Generic) && self.rng.bool();
        self.access(load, space);
    }

    pub fn store(&mut self) {
        let store = self.draw(|it| it.has(Slot::Address) && !it.has(Slot::Dest));
        let space = pick_weighted(&mut self.rng, &WRITABLE);
        self.access(store, space);
    }

    pub fn atomic(&mut self) {
        let mut atomic = self.draw(Opcode::is_atomic);
        let is_wide = atomic.opcode.span() > 1;
        let is_serial = matches!(
            atomic.atomic,
            Atomic::FloatAdd | Atomic::Increment | Atomic::Decrement
        );
        if is_serial && is_wide {
            atomic.atomic = Atomic::Add;
        }
        if is_wide && atomic.opcode.is_swap() && matches!(atomic.b, Operand::Register(_)) {
            atomic.b = Operand::Register(self.run(atomic.opcode.span()));
        }
        // Threads that meet go one at a time, so whole warps would take most of the cycles.
        if self.rng.u8(..8) > 3 - 3 * u8::from(is_serial) {
            self.choose_few();
            atomic.guard = Condition {
                predicate: self.plan.scratch_predicate,
                negated: false,
            };
        }
        // Local memory has no wide atomics.
        let spaces = if is_wide { &WRITABLE[..2] } else { &WRITABLE };
        let space = pick_weighted(&mut self.rng, spaces);
        self.access(atomic, space);
    }

    fn access(&mut self, mut instruction: Instruction, space: Space) {
        let plan = self.plan;
        let scratch = plan.registers.scratch;
        let (start, bytes) = match space {
            Space::Data => (Operand::Constant(PARAMETER_OFFSET), plan.data_bytes),
            Space::Table => (Operand::Constant(PARAMETER_OFFSET + 8), plan.table_bytes),
            Space::Shared => (
                Operand::Immediate(plan.shared.start(SHARED_WINDOW)),
                plan.shared.used,
            ),
            Space::Local if plan.local.used == 0 => return self.access(instruction, Space::Shared),
            Space::Local => (
                Operand::Immediate(plan.local.start(LOCAL_WINDOW)),
                plan.local.used,
            ),
            Space::Generic => (
                Operand::Register(plan.registers.space),
                plan.local.used.max(16),
            ),
        };
        self.offset(bytes, instruction.opcode.access_bytes().unwrap_or(1));
        instruction.a = scratch;
        let has_offset = instruction.opcode.has(Slot::Address);
        if has_offset && self.rng.bool() {
            instruction.b = start;
        } else {
            let mut add = Instruction::new(Opcode::Add);
            (add.dest, add.a, add.b) = (scratch, scratch, start);
            emit!(self, "{add}");
            if has_offset {
                let displacement = self.rng.i32(-(1 << 19)..1 << 19) >> self.rng.u8(..20);
                emit!(self, "sub {scratch}, {scratch}, {displacement}");
                instruction.b = Operand::Immediate(displacement as u32);
            }
        }
        emit!(self, "{instruction}");
    }

    /// Puts an offset below `bytes`, and a multiple of `size`, in the scratch register.
    fn offset(&mut self, bytes: u32, size: u32) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        let mask = (bytes - 1) & !(size - 1);
        let first = self.rng.u32(..bytes);
        let block = self.plan.launch.block;
        let (axis, extent) = pick(&mut self.rng, &[("x", block.x), ("y", block.y)]);
        match self.rng.u8(..11) {
            0 => emit!(self, "mov {scratch}, {}", first & mask),
            // An affine address, which some beats may repeat.
            8.. if extent * size <= bytes => {
                emit!(
                    self,
                    "s2r {scratch}, %tid.{axis}\nmul {scratch}, {scratch}, {size}"
                );
            }
            // A narrow mask makes many lanes share a line, or a byte.
            1..4 => {
                let spread = pick(&mut self.rng, &[u32::MAX, 0x7f, 0x3f, 0x1f, 7]);
                emit!(self, "and {scratch}, {}, {}", self.data(), mask & spread);
            }
            // Neighbours are side by side, or a stride apart that meets in one bank or one set.
            pattern => {
                let stride = if pattern == 4 {
                    self.rng.u32(..10)
                } else {
                    size.ilog2()
                };
                emit!(self, "lea {scratch}, {thread}, {stride}, {first}");
                emit!(self, "and {scratch}, {scratch}, {mask}");
            }
        }
    }
}
