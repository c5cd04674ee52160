use heddle_hw::core::issue::simt_stack::{FlowChange, StackEntry};
use heddle_hw::core::issue::{Commit, Prepared};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "commit",
    summary: "Sends each instruction to its unit, to the SIMT stack, to a fault or nowhere",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Commit::default(), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..2000 {
        let (prepared, entry) = (random_prepared(&mut random)?, random.bits());
        bench.prepared.next = prepared;
        bench.reset.next = random.chance(5);
        bench.tick()?;
        bench.entry.next = entry;
        bench.settle()?;

        let Prepared {
            valid,
            warp,
            pc,
            instruction,
            top,
            execute_mask,
            ..
        } = prepared;
        let valid = valid && !bench.reset.val();
        let Operands {
            dest,
            predicate_dest,
            ..
        } = instruction.operands;
        let executed = (valid && execute_mask != 0).then_some(instruction.action);
        let for_a_unit = valid && instruction.unit != no_unit();
        let sent = for_a_unit && executed.is_some();
        expect_eq!(bench, bench.sent.val(), sent);
        expect_eq!(bench, bench.skipped.val(), for_a_unit && !sent);
        let reserve = bench.reserve.val();
        expect_eq!(
            bench,
            reserve.valid,
            sent && (dest != RZ || predicate_dest != PT)
        );
        if sent {
            expect_eq!(bench, bench.issued.val(), issued(&prepared, entry));
            expect_eq!(
                bench,
                (
                    reserve.warp,
                    reserve.register,
                    reserve.span,
                    reserve.predicate
                ),
                (warp, dest, instruction.operands.dest_span, predicate_dest)
            );
        }

        let arrival = bench.arrival.val();
        let member = Member {
            warp,
            warp_in_block: prepared.context.warp_in_block,
        };
        let counted = match executed {
            Some(Action::Barrier) => Some((member, bits(0))),
            Some(Action::BarrierCount) => Some((member, execute_mask & prepared.predicate)),
            _ => None,
        };
        expect_eq!(
            bench,
            arrival.valid.then_some((arrival.member, arrival.threads)),
            counted
        );
        expect_eq!(
            bench,
            warp_of(bench.fence.val()),
            (executed == Some(Action::Fence)).then(|| warp.index())
        );
        coverage.note(
            "a barrier that counts",
            executed == Some(Action::BarrierCount),
        );
        coverage.note(
            "a unanimous vote",
            executed == Some(Action::VoteAll) && bench.issued.val().operation.predicate.any(),
        );

        let (change, cause) = match executed {
            Some(Action::Branch) => (Some(FlowChange::Branch), FaultCause::None),
            Some(Action::Exit) => (Some(FlowChange::Exit), FaultCause::None),
            Some(Action::Trap) => (None, FaultCause::Trap),
            Some(Action::Illegal) => (None, FaultCause::IllegalInstruction),
            _ if valid && top.next_pc == top.reconvergence_pc => {
                (Some(FlowChange::Reconverge), FaultCause::None)
            }
            _ => (None, FaultCause::None),
        };
        let (flow, fault) = (bench.flow.val(), bench.fault.val());
        expect_eq!(
            bench,
            bench.changes_flow.val().then_some(flow.change),
            change
        );
        if change.is_some() {
            expect_eq!(
                bench,
                (flow.warp, flow.top, flow.taken),
                (warp, top, execute_mask)
            );
        }
        if change == Some(FlowChange::Branch) {
            expect_eq!(bench, flow.target.to_u32(), instruction.immediate.to_u32());
            expect_eq!(bench, flow.reconvergence_pc, instruction.reconvergence_pc);
        }
        expect_eq!(bench, fault.cause, cause);
        if cause != FaultCause::None {
            expect_eq!(
                bench,
                (fault.warp, fault.pc, fault.threads),
                (warp, pc, execute_mask)
            );
        }

        let (consume, trace) = (bench.consume.val(), bench.trace.val());
        expect_eq!(bench, (consume.valid, trace.valid), (valid, valid));
        if valid {
            expect_eq!(
                bench,
                (consume.warp, consume.flush),
                (warp, change.is_some() || cause != FaultCause::None)
            );
            expect_eq!(bench, (trace.warp, trace.pc), (warp, pc));
            expect_eq!(
                bench,
                (trace.active_mask, trace.execute_mask),
                (top.mask, execute_mask)
            );
        }
        coverage.note("a trap", cause == FaultCause::Trap);
        coverage.note("an illegal word", cause == FaultCause::IllegalInstruction);
        coverage.note("a taken branch", change == Some(FlowChange::Branch));
        coverage.note("an exit", change == Some(FlowChange::Exit));
        coverage.note(
            "a skipped instruction that reconverges",
            for_a_unit && !sent && change.is_some(),
        );
    }
    coverage.complete()
}

/// What the collectors should get.
pub fn issued(prepared: &Prepared, entry: EntryId) -> Issued {
    let Decoded {
        action,
        unit,
        operands,
        modifiers,
        ..
    } = prepared.instruction;
    let mut votes = members(prepared.execute_mask).map(|thread| has(prepared.predicate, thread));
    let to_all = |holds: bool| bits(ones(32) * u64::from(holds));
    Issued {
        operation: Operation {
            action,
            pipe: prepared.instruction.pipe,
            part: Part::default(),
            modifiers,
            destination: Destination {
                warp: prepared.warp,
                register: operands.dest,
                span: operands.dest_span,
                predicate: operands.predicate_dest,
                entry,
                spread: bits(0),
                location: Location::default(),
            },
            affine: AffineSources::default(),
            execute_mask: prepared.execute_mask,
            predicate: match action {
                Action::VoteAny => to_all(votes.any(|holds| holds)),
                Action::VoteAll => to_all(votes.all(|holds| holds)),
                _ => prepared.predicate,
            },
            warp_in_block: prepared.context.warp_in_block,
            pc: prepared.pc,
        },
        unit,
        register_base: prepared.context.register_base,
        a: operands.a,
        b: operands.b,
        c: operands.c,
        scalar: match action {
            Action::Ballot => prepared.execute_mask & prepared.predicate,
            _ => prepared.scalar,
        },
    }
}

fn random_prepared(random: &mut Random) -> Result<Prepared> {
    let instruction = if random.chance(5) {
        decode(0)?
    } else {
        random_decoded(random)?
    };
    let (pc, mask): (Pc, _) = (random.bits(), random.some_of(u32::MAX));
    Ok(Prepared {
        valid: random.chance(90),
        warp: random.bits(),
        pc,
        instruction,
        top: StackEntry {
            reconvergence_pc: pc + random.pick(&[1, 2, 1000]),
            next_pc: pc + 1,
            mask: mask.to_bits(),
        },
        context: random.context(),
        execute_mask: bits(random.set(32) & u64::from(mask)),
        predicate: bits(random.set(32)),
        scalar: instruction.immediate,
    })
}
