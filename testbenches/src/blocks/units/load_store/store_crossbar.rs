use heddle_hw::units::load_store::StoreCrossbar;

use super::reference::{bytes_in, columns_of, repeated};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "store-crossbar",
    summary: "Puts bytes, halves and words in their places, and lets the highest column win",
    run: |options| each_config(options, &["lanes=8", "lanes=1", "lanes=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StoreCrossbar::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, count) =
        (Random::default(), Coverage::default(), columns_of(config));
    for _ in 0..200 {
        let size = random.pick(&[AccessSize::Byte, AccessSize::Half, AccessSize::Word]);
        let (bytes, columns, spread) = (
            bytes_in(size),
            random.set(count),
            random.pick(&[4, 4 * count]),
        );
        let offsets = Vec::from_iter((0..count).map(|_| random.below(spread) / bytes * bytes));
        (bench.columns.next, bench.size.next) = (bits(columns), size);
        set_row(&mut bench.offsets, &offsets);
        bench.tick()?;
        let values = Vec::from_iter((0..count).map(|_| repeated(random.word(), size)));
        set_row(&mut bench.values, &values);
        bench.settle()?;

        let stores = |column: usize| {
            (offsets[column] as usize..)
                .zip(values[column].to_le_bytes())
                .take(bytes as usize)
        };
        let stored = BTreeMap::from_iter(members(columns).flat_map(stores));
        let (words, enables) = (get_row(&bench.words), get_row(&bench.byte_enables));
        let shown = words.iter().flat_map(|word| word.to_le_bytes()).enumerate();
        expect_eq!(
            bench,
            BTreeMap::from_iter(shown.filter(|(at, _)| has(enables[at / 4], at % 4))),
            stored
        );
        coverage.note(
            "a conflict",
            stored.len() < members(columns).count() * bytes as usize,
        );
    }
    coverage.complete()
}
