use heddle_hw::units::load_store::Translator;

use super::stimulus::{LOCAL_ADDRESS, random_groups};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "translator",
    summary: "Finds a group's line, with local memory interleaved",
    run: |options| each_config(options, &["lanes=4 warps=5", "lanes=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(Translator::new(config), options)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    bench.local_address.next = LOCAL_ADDRESS.to_bits();
    for group in random_groups(&mut random, config, 40) {
        bench.group.next = group.access;
        bench.leader_address.next = group.leader_address();
        bench.settle()?;

        if !group.is_shared() {
            let L1Request {
                line, upper_half, ..
            } = group.request(config);
            expect_eq!(
                bench,
                (bench.line.val(), bench.upper_half.val()),
                (line, upper_half)
            );
        }
        coverage.note("local memory", group.access.space == Space::Local);
    }
    coverage.complete()
}
