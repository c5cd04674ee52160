use heddle_hw::units::load_store::ColumnMap;

use super::stimulus::random_groups;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "column-map",
    summary: "Gives every word of a group a column of its own, turned by its place in its thread's run",
    run: |options| each_config(options, &["lanes=8", "lanes=2"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(ColumnMap::new(config), options)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for group in random_groups(&mut random, config, 200) {
        bench.group.next = group.access;
        group.drive(&mut bench.lanes);
        bench.settle()?;

        let used = bench
            .columns
            .iter()
            .map(|it| it.val())
            .enumerate()
            .filter(|(_, it)| it.valid);
        expect_eq!(bench, BTreeMap::from_iter(used), group.columns(config));
        let Reply { span, quarter, .. } = group.reply(config);
        expect_eq!(
            bench,
            (bench.span.val(), bench.quarter.val()),
            (span, quarter)
        );
        coverage.note("a later quarter", quarter != 0);
        coverage.note(
            "a wide store to local memory",
            group.access.part != 0 && group.access.kind == AccessKind::Store,
        );
    }
    coverage.complete()
}
