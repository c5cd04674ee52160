//! Steps that branch, end threads or fault.

use heddle_sim::Cause;

use super::plan::Registers;
use super::writer::{Writer, emit};
use crate::fuzz::pick;

impl Writer<'_> {
    /// Where a construct ends that starts here and lies within one that ends at `end`.
    fn extent(&mut self, end: usize) -> usize {
        let most = pick(&mut self.rng, &[2, 6, 16, 48]);
        end.min(self.next + self.rng.usize(..=most))
    }

    /// An `if`, with or without an `else`.
    pub fn choice(&mut self, number: usize, end: usize) {
        self.part(|this| {
            let predicate = this.condition();
            if this.rng.bool() {
                this.refresh_predicate(predicate.predicate);
            }
            emit!(this, "@{predicate} bra else{number}");
        });
        let middle = self.extent(end);
        self.steps_until(middle);
        let has_else = self.rng.bool();
        if has_else {
            self.part(|this| emit!(this, "bra endif{number}"));
        }
        emit!(self, "else{number}:");
        if has_else {
            let last = self.extent(end);
            self.steps_until(last);
        }
        emit!(self, "endif{number}:");
    }

    /// Choices that each split one thread off, one inside the other. Conditions on data seldom go
    /// deep, since they soon leave a single thread.
    pub fn nest(&mut self, number: usize, end: usize) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        let (splits, depth) = (self.plan.scratch_predicate, self.rng.usize(2..16));
        for level in 0..depth {
            self.part(|this| {
                emit!(this, "and {scratch}, {thread}, 31");
                emit!(
                    this,
                    "setp.eq.u32 {splits}, {scratch}, {}",
                    this.rng.u8(..32)
                );
                emit!(this, "@{splits} bra aside{number}_{level}");
            });
        }
        let last = self.extent(end);
        self.steps_until(last);
        for level in (0..depth).rev() {
            self.part(|this| emit!(this, "bra joined{number}_{level}"));
            emit!(self, "aside{number}_{level}:");
            self.part(Self::refresh);
            emit!(self, "joined{number}_{level}: nop");
        }
    }

    /// A loop whose count is the same for every thread, or each thread's own. A jump into it finds
    /// the counter no higher than some loop has set it.
    pub fn counted_loop(&mut self, number: usize, end: usize) {
        let Some(&counter) = self.plan.registers.counters.get(self.loops.len()) else {
            return;
        };
        self.part(|this| match this.rng.bool() {
            true => emit!(this, "mov {counter}, {}", this.rng.u8(1..6)),
            false => emit!(
                this,
                "and {counter}, {}, {}",
                this.data(),
                this.rng.u8(1..6)
            ),
        });
        emit!(self, "loop{number}:");
        self.loops.push(number);
        let last = self.extent(end);
        self.steps_until(last);
        self.loops.pop();
        emit!(self, "continue{number}:");
        let again = self.plan.scratch_predicate;
        self.part(|this| {
            emit!(this, "sub {counter}, {counter}, 1");
            emit!(this, "setp.gt.s32 {again}, {counter}, 0");
            emit!(this, "@{again} bra loop{number}");
        });
        emit!(self, "break{number}:");
    }

    pub fn leave_loop(&mut self) {
        if let Some(&number) = self.rng.choice(&self.loops) {
            let way = pick(&mut self.rng, &["break", "continue"]);
            emit!(self, "@{} bra {way}{number}", self.condition());
        }
    }

    /// A jump to any step near by, whatever constructs it leaves or enters.
    pub fn jump_ahead(&mut self) {
        let target = self.length.min(self.next + self.rng.usize(..12));
        emit!(self, "@{} bra step{target}", self.condition());
    }

    pub fn jump_back(&mut self) {
        let target = self.next.saturating_sub(self.rng.usize(1..24));
        let (fuel, go) = (self.plan.registers.fuel, self.plan.scratch_predicate);
        emit!(self, "sub {fuel}, {fuel}, 1");
        emit!(
            self,
            "setp.ge.s32.and {go}, {fuel}, 0, {}",
            self.condition()
        );
        emit!(self, "@{go} bra step{target}");
    }

    /// Sets the scratch predicate in a few threads, or in whole warps.
    pub fn choose_few(&mut self) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        let (from, mask) = match self.rng.u8(..4) {
            0 => (thread, 0x60),
            1 => (self.data(), 0x1c),
            _ => (thread, pick(&mut self.rng, &[0x7, 0xf, 0x1c, 0x1b])),
        };
        let (chosen, wanted) = (self.plan.scratch_predicate, self.rng.u32(..) & mask);
        emit!(self, "and {scratch}, {from}, {mask}");
        emit!(self, "setp.eq.u32 {chosen}, {scratch}, {wanted}");
    }

    pub fn exit(&mut self) {
        self.choose_few();
        emit!(self, "@{} exit", self.plan.scratch_predicate);
    }

    /// A `warp.sync`, whose mask mostly names threads that can come.
    pub fn synchronize(&mut self) {
        let Registers {
            scratch, thread, ..
        } = self.plan.registers;
        match self.rng.u8(..8) {
            0 => emit!(self, "mov {scratch}, -1"),
            1 => emit!(
                self,
                "mov {scratch}, {:#x}",
                self.rng.u32(..) & self.rng.u32(..)
            ),
            // Each half of the warp has its own.
            2 | 3 => {
                let upper = self.plan.scratch_predicate;
                emit!(
                    self,
                    "and {scratch}, {thread}, 16\nsetp.ne.u32 {upper}, {scratch}, 0"
                );
                emit!(
                    self,
                    "mov {scratch}, 0xffff\n@{upper} mov {scratch}, 0xffff0000"
                );
            }
            _ => emit!(self, "vote.ballot {scratch}, pt"),
        }
        match self.rng.u8(..8) {
            0 => emit!(self, "@{} warp.sync {scratch}", self.condition()),
            1 => emit!(self, "warp.sync -1"),
            _ => emit!(self, "warp.sync {scratch}"),
        }
    }

    /// A jump over words that are illegal, which fetch reads and must not run. A long one makes
    /// the code on its two sides evict each other.
    pub fn gap(&mut self, number: usize) {
        emit!(self, "bra past{number}");
        let most = pick(&mut self.rng, &[4, 40, 2500]);
        let words = self.rng.usize(1..most);
        emit!(self, "{}past{number}:", ".word 0\n".repeat(words));
    }

    /// An instruction at which some threads may fault.
    pub fn fault(&mut self, number: usize) -> Cause {
        self.choose_few();
        let (plan, data) = (self.plan, self.data());
        let (chosen, scratch) = (plan.scratch_predicate, plan.registers.scratch);
        let (start, offset, cause) = match self.rng.u8(..9) {
            0 => {
                emit!(self, "@{chosen} trap");
                return Cause::Trap;
            }
            1 => {
                // No opcode, one that is not assigned, or `nop` with a stray bit.
                let stray = 0x381 | 1u64 << self.rng.u8(11..64);
                let word = pick(&mut self.rng, &[0, 0x3ff, stray, stray]);
                emit!(self, "@!{chosen} bra spared{number}");
                emit!(self, ".word {word:#x}\nspared{number}:");
                return Cause::IllegalInstruction;
            }
            2 => ("0", 4 * self.rng.u32(..1024), Cause::OutOfRange),
            3 => ("0", plan.memory_bytes, Cause::OutOfRange),
            4 => ("shared", plan.shared.declared, Cause::OutOfRange),
            5 => ("local", plan.local.declared, Cause::OutOfRange),
            6 => ("shared", self.rng.u32(1..4), Cause::Misaligned),
            _ => ("c[data]", self.rng.u32(1..4), Cause::Misaligned),
        };
        emit!(self, "mov {scratch}, {offset:#x}");
        emit!(self, "add {scratch}, {scratch}, {start}");
        match self.rng.u8(..3) {
            0 => emit!(self, "@{chosen} ld.b32 {data}, [{scratch}]"),
            1 => emit!(self, "@{chosen} st.b32 [{scratch}], {data}"),
            _ => emit!(self, "@{chosen} atom.add {data}, [{scratch}], {data}"),
        }
        cause
    }
}
