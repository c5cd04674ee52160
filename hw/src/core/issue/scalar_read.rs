use heddle_isa::abi::CONSTANT_BANK_BYTES;

use super::PredicateFile;
use super::simt_stack::StackEntry;
use crate::common::RegisteredRam;
use crate::prelude::*;

/// A selected instruction, and all that it needs but its registers.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Prepared {
    pub valid: Bit,
    pub warp: WarpId,
    pub pc: Pc,
    pub instruction: Decoded,
    /// The warp's top stack entry, with the PC that follows the instruction.
    pub top: StackEntry,
    pub context: WarpContext,
    /// The active threads whose guard holds.
    pub execute_mask: ThreadMask,
    /// The source predicate, or for predicate logic the result.
    pub predicate: ThreadMask,
    /// The immediate, the constant, the special register, the clock or the tally.
    pub scalar: Word,
}

/// Reads what an instruction needs once for the whole warp: predicates, a kernel parameter or other
/// constant, the special registers that all of its threads share, the core's number, the clock and a
/// barrier's count. It takes two cycles.
#[derive(LogicBlock, Default)]
pub struct ScalarRead {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub constant_write: Signal<In, ConstantWrite>,
    pub new_warp: Signal<In, WarpLaunch>,
    pub predicate_write: Signal<In, PredicateWrite>,

    /// A warp and the PC of its next instruction.
    pub selected: Signal<In, WarpPc>,
    pub instruction: Signal<In, Decoded>,
    pub top: Signal<In, StackEntry>,
    pub prepared: Signal<Out, Prepared>,
    /// To and from the [`BarrierTally`](crate::core::barrier::BarrierTally).
    pub tally_reader: Signal<Out, WarpId>,
    pub tally: Signal<In, Bits<11>>,

    operands: Signal<Local, Operands>,
    advanced: Signal<Local, StackEntry>,
    predicates: PredicateFile,
    /// A bank for each stream.
    constants: BlockRam<Word, 14>,
    contexts: RegisteredRam<WarpContext>,
    reading: DFF<Prepared>,
    decoded: Signal<Local, Decoded>,
    modifiers: Signal<Local, Modifiers>,
    context: Signal<Local, WarpContext>,
    block: Signal<Local, Coordinates>,
    active: Signal<Local, StackEntry>,
    done: DFF<Prepared>,
    cycles: DFF<Bits<48>>,
    cores: Param<Word>,
    tag: Tag<Self>,
}

impl ScalarRead {
    pub fn new(config: &Config) -> Self {
        Self {
            predicates: PredicateFile::new(config),
            constants: BlockRam::new(
                (config.concurrent_launches() * CONSTANT_BANK_BYTES / 4) as usize,
            ),
            contexts: RegisteredRam::new(config.warps()),
            cores: Param::number(config.cores()),
            ..Self::default()
        }
    }
}

impl Logic for ScalarRead {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, predicates, constants, contexts);
        dff_setup!(self, clock, reading, done, cycles);
        self.cycles.d.next = self.cycles.q.val() + 1;
        self.predicates.write.next = self.predicate_write.val();
        self.constants.write_enable.next = self.constant_write.val().valid;
        self.constants.write_address.next = (bit_cast::<14, 3>(self.constant_write.val().stream)
            << 11)
            | bit_cast::<14, 11>(self.constant_write.val().index);
        self.constants.write_data.next = self.constant_write.val().data;
        self.contexts.write_enable.next = self.new_warp.val().valid;
        self.contexts.write_address.next = bit_cast::<9, 6>(self.new_warp.val().warp);
        self.contexts.write_data.next = self.new_warp.val().context;

        // First cycle: address the RAMs.
        self.operands.next = self.instruction.val().operands;
        self.predicates.read_warp.next = self.selected.val().warp;
        self.predicates.conditions[0].next = self.operands.val().guard;
        self.predicates.conditions[1].next = self.operands.val().predicate_a;
        self.predicates.conditions[2].next = self.operands.val().predicate_b;
        self.constants.read_address.next = (bit_cast::<14, 3>(self.core.val().stream) << 11)
            | (self.instruction.val().immediate.get_bits::<14>(0) & 0x7ff);
        self.contexts.read_address.next = bit_cast::<9, 6>(self.selected.val().warp);
        self.advanced.next = self.top.val();
        self.advanced.next.next_pc = self.selected.val().pc + 1;
        self.reading.d.next.valid = self.selected.val().valid;
        self.reading.d.next.warp = self.selected.val().warp;
        self.reading.d.next.pc = self.selected.val().pc;
        self.reading.d.next.instruction = self.instruction.val();
        self.reading.d.next.top = self.advanced.val();

        // Second cycle: combine what they hold.
        self.decoded.next = self.reading.q.val().instruction;
        self.modifiers.next = self.decoded.val().modifiers;
        self.context.next = self.contexts.read_data.val();
        self.block.next = self.context.val().block;
        self.active.next = self.reading.q.val().top;
        self.done.d.next = self.reading.q.val();
        self.done.d.next.context = self.context.val();
        self.done.d.next.execute_mask = self.active.val().mask & self.predicates.holds[0].val();
        match self.decoded.val().action {
            Action::PredicateOr => {
                self.done.d.next.predicate =
                    self.predicates.holds[1].val() | self.predicates.holds[2].val();
            }
            Action::PredicateXor => {
                self.done.d.next.predicate =
                    self.predicates.holds[1].val() ^ self.predicates.holds[2].val();
            }
            // An instruction that has no `pa` reads `pt` there.
            _ => {
                self.done.d.next.predicate =
                    self.predicates.holds[1].val() & self.predicates.holds[2].val();
            }
        }
        self.done.d.next.scalar = self.decoded.val().immediate;
        if self.decoded.val().action == Action::ReadSpecial {
            match self.modifiers.val().special {
                SpecialRegister::BlockX => {
                    self.done.d.next.scalar = bit_cast::<32, 31>(self.block.val().x)
                }
                SpecialRegister::BlockY => {
                    self.done.d.next.scalar = bit_cast::<32, 16>(self.block.val().y)
                }
                SpecialRegister::BlockZ => {
                    self.done.d.next.scalar = bit_cast::<32, 16>(self.block.val().z)
                }
                // Those that differ between threads are read in the lanes.
                _ => self.done.d.next.scalar = bit_cast::<32, 5>(self.context.val().warp_in_block),
            }
        }
        self.tally_reader.next = self.reading.q.val().warp;
        if self.decoded.val().action == Action::Tally {
            self.done.d.next.scalar = bit_cast::<32, 11>(self.tally.val());
        } else if self.decoded.val().action == Action::ClockLow {
            self.done.d.next.scalar = self.cycles.q.val().get_bits::<32>(0);
        } else if self.decoded.val().action == Action::ClockHigh {
            self.done.d.next.scalar = self.cycles.q.val().get_bits::<32>(32);
        } else if self.decoded.val().action == Action::Core {
            self.done.d.next.scalar = bit_cast::<32, 4>(self.core.val().number);
        } else if self.decoded.val().action == Action::Cores {
            self.done.d.next.scalar = self.cores.val();
        }
        if self.decoded.val().reads_constant {
            self.done.d.next.scalar = self.constants.read_data.val();
        }
        self.prepared.next = self.done.q.val();

        if self.reset.val() {
            self.reading.d.next.valid = false;
            self.done.d.next.valid = false;
            self.cycles.d.next = 0.into();
        }
    }
}
