use heddle_hw::units::load_store::AccessCounter;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "access-counter",
    summary: "Counts an access's words and its request, by its kind and its space",
    run,
};

fn run(options: &Options) -> Result<()> {
    use AccessKind::*;
    let mut bench = Bench::combinational(AccessCounter::default(), options)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let access = AccessTrace {
            valid: random.chance(80),
            kind: random.pick(&[Load, Store, Atomic]),
            space: random.pick(&[Space::Global, Space::Local, Space::Shared]),
            replay: random.chance(50),
            spread: random.bits(),
            ..AccessTrace::default()
        };
        let is = |shared: bool, kinds: &[AccessKind]| {
            access.valid
                && (access.space == Space::Shared) == shared
                && kinds.contains(&access.kind)
        };
        let (width, threads) = (random.pick(&[1, 2, 4]), random.set(8));
        let columns = set_of((0..8 * width).filter(|it| has(threads, it % 8)));
        (bench.columns.next, bench.span.next) = (bits(columns), (width - 1).to_bits());
        let words = |shared, kind| members(columns).count() * usize::from(is(shared, &[kind]));
        let beats = 1 << access.spread.index().count_ones();
        bench.access.next = access;
        bench.settle()?;
        let expected = Counts {
            thread_loads: (beats * words(false, Load)).to_bits(),
            thread_stores: words(false, Store).to_bits(),
            shared_loads: (beats * words(true, Load)).to_bits(),
            shared_stores: words(true, Store).to_bits(),
            load_requests: is(false, &[Load, Atomic]),
            store_requests: is(false, &[Store, Atomic]),
            shared_replays: is(true, &[Load, Store]) && access.replay,
            thread_atomics: (members(threads).count()
                * usize::from(access.valid && access.kind == Atomic))
            .to_bits(),
            ..bench.counts.val()
        };
        expect_eq!(bench, bench.counts.val(), expected);
    }
    Ok(())
}
