use heddle_hw::memory::l1::SharedMemory;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "shared-memory",
    summary: "Reads a row of its own in each bank, and writes one for a store or for the atomic unit",
    run: |options| each_config(options, &["lanes=2 shared_bytes=128"], check),
};

/// Four banks of the block's 128 bytes, and of the staging buffer's.
const BANKS: usize = 4;
const ROWS: u32 = 16;

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SharedMemory::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut words) = (Random::default(), [[0; BANKS]; ROWS as usize]);
    for _ in 0..400 {
        let (stores, rewrites) = random.pick(&[(false, false), (true, false), (false, true)]);
        let [rows, rewritten_rows] = [(); 2].map(|()| [(); BANKS].map(|()| random.below(ROWS)));
        let (data, enabled) = (random.row(BANKS as u32), random.set(BANKS as u32));
        (bench.stores.next, bench.rewrites.next) = (stores, rewrites);
        set_row(&mut bench.rows, &rows);
        set_row(&mut bench.rewritten_rows, &rewritten_rows);
        set_row(&mut bench.rewritten_words, &data);
        for (bank, port) in bench.operands.iter_mut().enumerate() {
            (port.next.data, port.next.enables) =
                ((!data[bank]).to_bits(), bits(15 * (enabled >> bank & 1)));
        }
        bench.tick()?;
        for (bank, word) in get_row(&bench.read_words).into_iter().enumerate() {
            let row = rows[bank] as usize;
            if stores && has(enabled, bank) {
                words[row][bank] = !data[bank];
            } else if !rewrites || rewritten_rows[bank] != rows[bank] {
                expect_eq!(bench, word, words[row][bank]);
            }
            if rewrites {
                words[rewritten_rows[bank] as usize][bank] = data[bank];
            }
        }
    }
    Ok(())
}
