use heddle_hw::memory::cache::{CacheRequest, Plan, Requester, Shape};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "requester",
    summary: "Sends each plan's write-back and then its request, and fetches no more lines than it has MSHRs",
    run: |options| each_shape(options, &[SHAPE], check),
};

/// A load's modification means nothing, and nor does more than the enabled data of a store.
fn meaning(request: LineRequest) -> (AccessKind, LineNumber, StreamId, Option<(Bits<32>, Line)>) {
    let Modification {
        byte_enable, data, ..
    } = request.modification;
    let stored = (request.kind != AccessKind::Load).then_some((byte_enable, data));
    (request.kind, request.line, request.stream, stored)
}

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Requester::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, slots) =
        (Random::default(), Coverage::default(), Memory::default());
    for mut round in rounds(1) {
        let (mut below, mut answers, mut left) =
            (Sink::new(&mut random), Pace::new(&mut random), 150);
        // What is to be sent, the operands for that, and whether each unanswered request is a fetch.
        let (mut expected, mut operands, mut fetches) =
            (VecDeque::new(), VecDeque::new(), VecDeque::new());
        let mut busy_victims = VecDeque::new();
        while round.goes_on(left > 0 || !expected.is_empty())? {
            let [evicts, victim_is_busy, forwards, fills] = [(); 4].map(|()| random.chance(45));
            let kind = [
                [AccessKind::Fence, AccessKind::Load],
                [AccessKind::Store, AccessKind::Atomic],
            ];
            let own = line_request(
                &mut random,
                &slots,
                kind[usize::from(forwards)][usize::from(fills)],
                left,
            );
            let (slot, victim) = (random.bits::<15>() & 7, random.bits::<26>() & 0xfff);
            bench.plan.next = Plan {
                evicts,
                victim_is_busy,
                forwards,
                fills,
                slot,
                victim,
                ..Plan::default()
            };
            bench.request.next = CacheRequest {
                line: own.line,
                stream: own.stream,
                ..CacheRequest::default()
            };
            bench.planned.next = left > 0 && expected.len() < shape.depth as usize;
            bench.has_operands.next = !operands.is_empty() && random.chance(80);
            bench.operands.next = operands.front().copied().unwrap_or_default();
            let answered = fetches.pop_front_if(|_| answers.go());
            (bench.answered.next, bench.filled.next) = (answered.is_some(), answered == Some(true));
            (bench.may_read.next, bench.is_stuck.next) = (random.chance(70), random.chance(50));
            below.drive(&mut bench.below);
            bench.settle()?;

            if bench.reads.val() {
                let is_quiet =
                    bench.is_stuck.val() && fetches.is_empty() && !bench.below.valid.val();
                let may_read =
                    bench.may_read.val() && (busy_victims.pop_front() == Some(false) || is_quiet);
                require!(bench, may_read, "it reads a victim too soon");
            }
            operands.pop_front_if(|_| bench.takes_operands.val());
            if let Some(request) = below.taken(&bench.below)? {
                expect_eq!(bench, Some(meaning(request)), expected.pop_front());
                fetches.push_back(request.kind != AccessKind::Store);
            }
            let mshrs = fetches.iter().filter(|&&it| it).count() as u32;
            require!(bench, mshrs <= shape.mshrs, "it waits for {mshrs} lines");
            coverage.note("every MSHR is taken", mshrs == shape.mshrs);
            if bench.planned.val() {
                let stored = Some((bits(ones(32)), slots.line((32 * slot.to_u32()).to_bits())));
                expected.extend(evicts.then_some((AccessKind::Store, victim, own.stream, stored)));
                expected.extend((forwards || fills).then(|| meaning(own)));
                busy_victims.extend(evicts.then_some(victim_is_busy));
                operands.extend(forwards.then_some(own.modification));
                left -= 1;
            }
            let read = slots.line((32 * bench.victim_slot.val().to_u32()).to_bits());
            bench.tick()?;
            bench.victim_line.next = read;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
