use heddle_hw::core::issue::simt_stack::StackEntry;
use heddle_hw::core::issue::{Prepared, ScalarRead};

use super::predicate_file::{Predicates, fresh_predicates};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "scalar-read",
    summary: "Forms the execute mask, the source predicate and the scalar in two cycles",
    run: |options| each_config(options, &["warps=3 cores=5"], check),
};

/// All that an instruction can read but its registers.
#[derive(Default)]
pub struct Scalars {
    pub predicates: Predicates,
    pub contexts: BTreeMap<usize, WarpContext>,
    /// By index. The others are zero.
    pub constants: BTreeMap<u32, u32>,
    /// The number of this core, which is the GPU's last.
    pub core: u32,
}

impl Scalars {
    /// Prepares the instruction at the PC of `top`.
    pub fn prepare(&self, warp: usize, top: StackEntry, instruction: Decoded) -> Prepared {
        let Operands {
            guard,
            predicate_a,
            predicate_b,
            ..
        } = instruction.operands;
        let [guard, a, b] =
            [guard, predicate_a, predicate_b].map(|it| self.predicates.holds(warp, it));
        let predicate = match instruction.action {
            Action::PredicateAnd => a & b,
            Action::BarrierCount | Action::Ballot | Action::VoteAny | Action::VoteAll => a,
            Action::PredicateOr => a | b,
            Action::PredicateXor => a ^ b,
            _ => b,
        };
        let (context, immediate) = (self.contexts[&warp], instruction.immediate.to_u32());
        let scalar = match (instruction.action, instruction.modifiers.special) {
            (Action::ReadSpecial, SpecialRegister::BlockX) => context.block.x.to_u32(),
            (Action::ReadSpecial, SpecialRegister::BlockY) => context.block.y.to_u32(),
            (Action::ReadSpecial, SpecialRegister::BlockZ) => context.block.z.to_u32(),
            (Action::ReadSpecial, SpecialRegister::Warp) => context.warp_in_block.to_u32(),
            (Action::Core, _) => self.core,
            (Action::Cores, _) => self.core + 1,
            _ if instruction.reads_constant => self.constants.get(&immediate).copied().unwrap_or(0),
            _ => immediate,
        };
        Prepared {
            valid: true,
            warp: warp.to_bits(),
            pc: top.next_pc,
            instruction,
            top: StackEntry {
                next_pc: top.next_pc + 1,
                ..top
            },
            context,
            execute_mask: top.mask & u64::from(guard),
            predicate: predicate.to_bits(),
            scalar: scalar.to_bits(),
        }
    }
}

/// Whether [`Scalars`] knows the scalar. The lanes read a special register that differs between
/// threads, and the clock and the tally depend on timing.
pub fn has_scalar(action: Action, modifiers: Modifiers) -> bool {
    match action {
        Action::ReadSpecial => !PER_THREAD_SPECIALS.contains(&modifiers.special),
        other => !matches!(other, Action::ClockLow | Action::Tally),
    }
}

/// A different count for each warp.
fn tally_of(warp: WarpId) -> u32 {
    warp.to_u32() * 31 + 7
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ScalarRead::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut scalars = Scalars {
        core: config.cores() - 1,
        ..Scalars::default()
    };
    let stream = (config.concurrent_launches() - 1).to_bits();
    bench.core.next = CoreIdentity {
        number: scalars.core.to_bits(),
        stream,
    };
    for write in fresh_predicates(&mut random, config) {
        let (launch, data) = (random.launch(Some(write.warp.index())), random.bits());
        let index = if scalars.constants.is_empty() {
            bits(2047)
        } else {
            random.bits()
        };
        bench.predicate_write.next = write;
        bench.new_warp.next = launch;
        bench.constant_write.next = ConstantWrite {
            valid: true,
            stream,
            index,
            data,
        };
        bench.tick()?;
        scalars.predicates.write(write);
        scalars.contexts.insert(launch.warp.index(), launch.context);
        scalars.constants.insert(index.to_u32(), data.to_u32());
    }
    bench.predicate_write.next.valid = false;
    bench.new_warp.next = random.launch(None);
    bench.constant_write.next.valid = false;
    bench.tick()?;

    for _ in 0..3 {
        pulse(&mut bench, |dut| &mut dut.reset)?;
        let mut pipeline = VecDeque::from([None, None]);
        for cycle in 0..200 {
            let mut instruction = match random.chance(15) {
                true => decode(random_word(
                    &mut random,
                    heddle_isa::Opcode::ReadSpecial,
                    8,
                )?)?,
                false => random_decoded(&mut random)?,
            };
            if let Some(index) = random
                .maybe(90, scalars.constants.keys())
                .filter(|_| instruction.reads_constant)
            {
                instruction.immediate = index.to_bits();
            }
            let (warp, pc) = (
                random.maybe(85, 0..config.warps() as usize),
                random.below(1_000_000),
            );
            // The stack's own PC is that of the last redirect, and may be long out of date.
            let top = StackEntry {
                reconvergence_pc: random.bits(),
                next_pc: random.bits(),
                mask: random.bits(),
            };
            bench.selected.next = random.warp_pc(warp.map(|warp| (warp, pc)));
            bench.instruction.next = instruction;
            bench.top.next = top;
            bench.settle()?;
            bench.tally.next = tally_of(bench.tally_reader.val()).to_bits();

            let top = StackEntry {
                next_pc: pc.to_bits(),
                ..top
            };
            pipeline.push_back(warp.map(|warp| scalars.prepare(warp, top, instruction)));
            let mut prepared = bench.prepared.val();
            if prepared.valid && prepared.instruction.action == Action::ClockLow {
                expect_eq!(bench, prepared.scalar.to_u32() + 1, cycle);
            }
            if prepared.valid && prepared.instruction.action == Action::Tally {
                expect_eq!(bench, prepared.scalar.to_u32(), tally_of(prepared.warp));
            }
            coverage.note(
                "the clock",
                prepared.valid && prepared.instruction.action == Action::ClockLow,
            );
            coverage.note(
                "a tally",
                prepared.valid && prepared.instruction.action == Action::Tally,
            );
            if !has_scalar(prepared.instruction.action, prepared.instruction.modifiers) {
                prepared.scalar = 0.into();
            }
            expect_eq!(
                bench,
                prepared.valid.then_some(prepared),
                pipeline.pop_front().flatten()
            );
            coverage.note(
                "a constant",
                prepared.valid && prepared.instruction.reads_constant,
            );
            coverage.note(
                "predicate logic",
                prepared.valid && prepared.instruction.action == Action::PredicateXor,
            );
            bench.tick()?;
        }
    }
    coverage.complete()
}
