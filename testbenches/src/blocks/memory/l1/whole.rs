use heddle_hw::memory::l1::L1;
use heddle_isa::abi::SHARED_WINDOW;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "core-memories",
    summary: "The L1 serves the cache's lines and shared memory's rows, and has written all back once it is stopped",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "lanes=2 dcache_bytes=256 ccache_bytes=128 shared_bytes=128 dcache_write=back",
    "lanes=16 dcache_bytes=256 ccache_bytes=128 shared_bytes=128 cores=2",
];

fn random_request(random: &mut Random, reference: &Memory, config: &Config) -> RowAccess {
    let kind = random.pick(WITH_ATOMICS);
    let space = random.pick(&[
        Space::Global,
        Space::Global,
        Space::Local,
        Space::Shared,
        Space::Shared,
    ]);
    let columns = config.lanes().max(4);
    let rows = Vec::from_iter((0..columns / 4).flat_map(|_| [random.below(2); 4]));
    let request = L1Request {
        valid: true,
        kind,
        space,
        line: (random.below(12) + 64 * u32::from(space == Space::Local)).to_bits(),
        upper_half: random.chance(50),
        weak: random.chance(70),
        ..L1Request::default()
    };
    let mut asked = RowAccess {
        request,
        rows,
        operands: vec![WordOperands::default(); columns as usize],
    };
    let mut change = RowChange::random(random, kind == AccessKind::Atomic, &asked.read(reference));
    (asked.request.operation, asked.request.span) = (change.operation, change.span);
    change
        .words
        .resize(columns as usize, WordOperands::default());
    asked.operands = change.words;
    asked
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(L1::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut memory = Memory::default();
    memory.write(SHARED_WINDOW, &[0; 256]);
    let (mut reference, mut below) = (memory.clone(), MemoryServer::new(&mut random));
    for _ in 0..2 {
        // By the number in its reply: what each unanswered request finds, unless it is a store.
        let (mut owed, mut count, mut due) = (BTreeMap::new(), 0_u32, None::<Option<Vec<u32>>>);
        let (mut writes, mut shared_from, mut reads) = (0, 0, 0);
        let (mut next, mut round) = (None::<RowAccess>, Round::whole());
        bench.stopped.next = false;
        bench.tick()?;
        while round.goes_on(!bench.flushed.val())? {
            if let Some(Some(row)) = due.take() {
                expect_eq!(bench, row, &get_row(&bench.port.words)[..row.len()]);
            }
            if bench.port.answers.val() {
                due = Some(
                    owed.remove(&bench.port.answered.val().lanes.to_u32())
                        .context("an answer too many")?,
                );
            }
            let (status, cycle) = (bench.port.status.val(), bench.cycle());
            writes -= u32::from(status.wrote);
            reads -= u32::from(bench.event.val().valid);

            bench.port.request.next.valid = false;
            if let Some(asked) = next.take() {
                let (kind, is_shared) = (asked.request.kind, asked.request.space == Space::Shared);
                let is_whole = asked
                    .operands
                    .iter()
                    .all(|it| it.enables == 0 || it.enables == 15);
                asked.drive(&mut bench.port);
                bench.port.reply.next.size = if is_whole {
                    AccessSize::Word
                } else {
                    AccessSize::Byte
                };
                bench.port.reply.next.lanes = count.to_bits();
                bench.port.reply.next.last = true;
                let found = asked.apply(&mut reference);
                owed.insert(count, (kind != AccessKind::Store).then_some(found));
                count += 1;
                writes += u32::from(!is_shared && kind != AccessKind::Load);
                reads += u32::from(!is_shared && kind != AccessKind::Store);
                if is_shared && kind != AccessKind::Load {
                    shared_from = cycle + u64::from(atomic_cycles(asked.request.operation)) + 1;
                }
            }
            let asked = random_request(&mut random, &reference, config);
            let may_go = match asked.request.space {
                Space::Shared => cycle >= shared_from && !status.modifying,
                _ => status.ready && owed.len() < 16 && writes < max_writes(config),
            };
            next = (may_go && count < 250).then_some(asked);
            bench.port.shared_comes.next = next
                .as_ref()
                .is_some_and(|it| it.request.space == Space::Shared);
            coverage.note(
                "shared memory beside the cache",
                bench.port.shared_comes.next && writes > 0,
            );
            bench.port.has_room.next = random.chance(90);
            bench.stopped.next = count == 250 && owed.is_empty();
            below.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;
            below.serve(&bench.memory.request, &bench.memory.response, |it| {
                memory.apply(it)
            })?;
            bench.tick()?;
        }
        expect_eq!(
            bench,
            (reads, memory.words(0, 1024)),
            (0, reference.words(0, 1024))
        );
        // The next launch must see what the host writes.
        let bytes = random.bytes::<128>();
        memory.write(0, &bytes);
        reference.write(0, &bytes);
    }
    coverage.complete()
}
