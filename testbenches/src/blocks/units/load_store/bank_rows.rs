use heddle_hw::units::load_store::BankRows;
use heddle_isa::abi::SHARED_WINDOW;

use super::reference::columns_of;
use super::stimulus::random_groups;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "bank-rows",
    summary: "Gives each bank of shared memory the row that a lane wants, and the others some row that exists",
    run: |options| each_config(options, &["lanes=8 shared_bytes=1920", "lanes=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BankRows::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, banks) =
        (Random::default(), Coverage::default(), columns_of(config));
    for group in random_groups(&mut random, config, 100) {
        bench.group.next = group.access;
        group.drive(&mut bench.lanes);
        bench.tick()?;

        let (rows, depth) = (
            get_row(&bench.rows),
            shared_rows(config).next_power_of_two(),
        );
        require!(
            bench,
            rows.iter().all(|&row| row < depth),
            "a row has two numbers"
        );
        for word in group
            .columns(config)
            .into_values()
            .filter(|_| group.is_shared())
        {
            let place =
                (group.place(word.lane.index(), word.part.to_u32(), config) - SHARED_WINDOW) / 4;
            expect_eq!(bench, rows[(place % banks) as usize], place / banks);
            coverage.note("a later word", word.part != 0);
        }
    }
    coverage.complete()
}
