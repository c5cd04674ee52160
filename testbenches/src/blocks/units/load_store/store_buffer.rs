use heddle_hw::units::load_store::{BufferRow, StoreBuffer};

use super::reference::columns_of;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "store-buffer",
    summary: "Keeps each row turned, and reads a row of its own in each column",
    run: |options| each_config(options, &["lanes=8", "lanes=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(StoreBuffer::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, columns) = (Random::default(), columns_of(config) as usize);
    let mut rows = Vec::<(BufferRow, Vec<u32>)>::new();
    for _ in 0..400 {
        let row = BufferRow {
            buffer: random.bits(),
            expects: random.chance(50),
            first_thread: (random.below(config.beats()) * config.lanes()).to_bits(),
            turn: random.bits(),
        };
        let (writes, words) = (random.chance(70), random.row(config.lanes()));
        rows.retain(|it| !writes || it.0 != row);
        let reads = Vec::from_iter((0..columns).filter_map(|_| random.maybe(100, 0..rows.len())));
        for (port, &index) in bench.read_rows.iter_mut().zip(&reads) {
            port.next = rows[index].0;
        }
        (bench.writes.next, bench.write_row.next) = (writes, row);
        set_row(&mut bench.write_words, &words);
        bench.tick()?;
        for (column, (row, words)) in reads.into_iter().map(|it| &rows[it]).enumerate() {
            let thread = (column + columns - row.turn.index() * columns / 4) % words.len();
            expect_eq!(bench, get_row(&bench.read_words)[column], words[thread]);
        }
        rows.extend(writes.then_some((row, words)));
    }
    Ok(())
}
