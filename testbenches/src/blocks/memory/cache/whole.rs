use heddle_hw::memory::cache::{Cache, CacheAnswer, CacheRequest, Rewrite, Shape};
use heddle_isa::Replacement;

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "cache",
    summary: "Acts as memory does, answers hits under misses, and leaves memory right after a flush",
    run: |options| each_shape(options, &[SHAPE, DIRECT_MAPPED], check),
};

const DIRECT_MAPPED: Shape = Shape {
    ways: 1,
    constant_sets: None,
    replacement: Replacement::RoundRobin,
    writes: 16,
    mshrs: 16,
    ..SHAPE
};

/// Odd lines are written only by the level below, as those that cores share are.
fn random_request(
    random: &mut Random,
    reference: &Memory,
    shape: &Shape,
) -> (CacheRequest, LineRequest) {
    use AccessKind::*;
    let kind = random.pick(&[Load, Load, Load, Load, Load, Store, Store, Atomic, Fence]);
    let constant = kind == Load && shape.constant_sets.is_some() && random.chance(15);
    let spread = random.pick(&[4, 4, 24]);
    let line = random.below(spread) + 64 * u32::from(constant);
    let asked = line_request(random, reference, kind, line);
    let request = CacheRequest {
        kind,
        line: asked.line,
        stream: asked.stream,
        constant,
        passes: match kind {
            Fence => false,
            Load => line % 2 == 1 && random.chance(10),
            _ => line % 2 == 1 || (kind == Store && random.chance(30)),
        },
        acquires: random.chance(2),
        leads: random.chance(30),
    };
    (request, asked)
}

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Cache::<Word>::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut memory, mut reference) = (Memory::default(), Memory::default());
        let (mut requests, mut below) = (Source::new(&mut random), MemoryServer::new(&mut random));
        // By number: each unanswered request, and the line that it finds.
        let mut owed = BTreeMap::new();
        for number in 0..500_u32 {
            let (request, asked) = random_request(&mut random, &reference, shape);
            owed.insert(number, (request, reference.apply(asked)));
            requests.push(request, (number, asked.modification));
        }
        // The previous cycle's answer, and a modified line with the cycle in which it goes back.
        let mut answered: Option<(CacheAnswer, (CacheRequest, Line), Modification)> = None;
        let mut rewrite: Option<(u64, Rewrite)> = None;
        while round.goes_on(
            !owed.is_empty() || !bench.idle.val() || bench.is_dirty.val() || bench.flushing.val(),
        )? {
            if let Some((answer, (request, line), operands)) = answered.take() {
                let found = bench.line.val();
                let reads = matches!(request.kind, AccessKind::Load | AccessKind::Atomic);
                require!(
                    bench,
                    !reads || found == line,
                    "the line is wrong for {}",
                    show(&request)
                );
                if answer.modifies {
                    let line =
                        line_of_words(&RowChange::of(&operands).apply(&words_of(found), true));
                    let due = bench.cycle() + 2 + u64::from(random.below(3));
                    rewrite = Some((
                        due,
                        Rewrite {
                            halves: bits(3),
                            slot: answer.slot,
                            line,
                        },
                    ));
                }
            }
            bench.may_answer.next = rewrite.is_none() && random.chance(90);
            bench.may_modify.next = random.chance(80);
            let cycle = bench.cycle();
            bench.rewrite.next = rewrite.take_if(|it| it.0 == cycle).unwrap_or_default().1;
            bench.flush.next = !bench.flushing.val() && bench.is_dirty.val() && random.chance(1);
            if let Some(&(number, modification)) = requests.drive(&mut bench.request) {
                (bench.passenger.next, bench.modification.next) = (number.to_bits(), modification);
            }
            below.drive(&mut bench.dut.below.request, &mut bench.dut.below.response);
            bench.settle()?;

            let takes = requests.taken(&bench.request).is_some();
            coverage.note("a request during a flush", takes && bench.flushing.val());
            below.serve(&bench.below.request, &bench.below.response, |it| {
                memory.apply(it)
            })?;
            if bench.answer.val().valid {
                let number = bench.answered.val().to_u32();
                let entry = owed
                    .remove(&number)
                    .context("a request is answered twice")?;
                let is_first = owed.range(..number).next().is_none();
                let is_led = (number.checked_sub(1))
                    .and_then(|it| owed.get(&it))
                    .is_some_and(|it| it.0.leads);
                require!(
                    bench,
                    is_first || (entry.0.kind == AccessKind::Load && !is_led),
                    "request {number} passes another"
                );
                coverage.note("a hit under a miss", !is_first);
                answered = Some((bench.answer.val(), entry, bench.operands.val()));
            }
            bench.tick()?;
        }
        require!(
            bench,
            !owed.is_empty() || memory == reference,
            "memory has not had every write"
        );
        (bench.request.valid.next, bench.rewrite.next) = (false, Rewrite::default());
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
