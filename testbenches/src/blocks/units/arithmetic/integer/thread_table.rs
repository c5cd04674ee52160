use heddle_hw::units::arithmetic::integer::ThreadTable;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "thread-table",
    summary: "Gives each lane its thread's position in the block, or its lane number",
    run: |options| {
        each_config(
            options,
            &["lanes=8 warps=3", "lanes=4 warps=3", "lanes=1 warps=3"],
            |config, options| check(config, options, [4, 3, 8]),
        )?;
        each_config(options, &["lanes=32 warps=64"], |config, options| {
            check(config, options, [1, 1024, 1])
        })
    },
};

/// What `s2r` gives the thread that is number `index` in a block of this size.
pub fn special_of(special: SpecialRegister, index: u32, block: [u32; 3]) -> u32 {
    let [x, y, z] = position(index, block);
    match special {
        SpecialRegister::ThreadX => x,
        SpecialRegister::ThreadY => y,
        SpecialRegister::ThreadZ => z,
        _ => index % 32,
    }
}

fn check(config: &Config, options: &Options, block: [u32; 3]) -> Result<()> {
    let mut bench = Bench::clocked(ThreadTable::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    if block[0].is_multiple_of(config.lanes()) {
        for first in (0..block.iter().product()).step_by(config.lanes() as usize) {
            bench.numbering.next = ThreadNumbering {
                valid: true,
                index: first.to_bits(),
                whole_beat: true,
                position: coordinates(position(first, block)),
            };
            bench.tick()?;
        }
        bench.numbering.next.valid = false;
    } else {
        number_threads(&mut bench, |dut| &mut dut.numbering, block)?;
    }
    for first in (0..block.iter().product()).step_by(config.lanes() as usize) {
        for &special in PER_THREAD_SPECIALS {
            bench.numbering.next.index = random.bits();
            bench.warp_in_block.next = (first / 32u32).to_bits();
            bench.first_thread.next = (first % 32).to_bits();
            bench.special.next = special;
            bench.tick()?;
            let threads = first..first + config.lanes();
            let expected: Vec<u32> = threads
                .map(|index| special_of(special, index, block))
                .collect();
            expect_eq!(bench, get_row(&bench.values), expected);
        }
    }
    Ok(())
}
