use heddle_hw::core::fetch::{CodeStore, CodeWrite};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "code-store",
    summary: "Finds the line that was last written to a slot, until its row is cleared",
    run: |options| each_config(options, &["icache_bytes=1024"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CodeStore::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, slots) = (Random::default(), config.icache_bytes() / 32);
    // By slot: its line, and that line's two pairs.
    let mut lines = BTreeMap::<u32, (u32, [u128; 2])>::new();
    for _ in 0..300 {
        let line = random.below(2 * slots);
        let pairs = [(); 2].map(|()| u128::from_le_bytes(random.bytes()));
        for (half, words) in pairs.into_iter().enumerate() {
            bench.write.next = CodeWrite {
                first_pair: half == 0,
                second_pair: half == 1,
                line: line.to_bits(),
                words: words.to_bits(),
                ..CodeWrite::default()
            };
            bench.tick()?;
        }
        lines.insert(line % slots, (line, pairs));
        let (clears, row) = (random.chance(3), random.below(slots / 16));
        bench.write.next = CodeWrite {
            clears,
            row: row.to_bits(),
            ..CodeWrite::default()
        };
        bench.tick()?;
        lines.retain(|slot, _| !clears || slot / 16 != row);

        let place = (random.index(64), random.below(8 * slots));
        bench.write.next = CodeWrite::default();
        bench.lookup.next = random.warp_pc(Some(place));
        bench.tick()?;
        bench.lookup.next.valid = false;
        bench.tick()?;
        let held = lines
            .get(&(place.1 / 4 % slots))
            .filter(|it| it.0 == place.1 / 4);
        expect_eq!(bench, place_of(bench.answered.val()), Some(place));
        expect_eq!(
            bench,
            bench.found.val().then(|| bench.words.val().to_u128()),
            held.map(|it| it.1[place.1 as usize / 2 % 2])
        );
    }
    Ok(())
}
