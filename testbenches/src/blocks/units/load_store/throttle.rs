use heddle_hw::units::load_store::{Permits, Throttle};

use super::cache::Cache;
use super::stimulus::random_groups;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "throttle",
    summary: "Permits what the L1 has room for, spaces atomics, and keeps an instruction's last answer last",
    run: |options| each_config(options, &["lanes=8", "lanes=2 dcache_mshrs=16"], check),
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Throttle::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let mut groups = VecDeque::from(random_groups(&mut random, config, 100));
        // A run of loads, to fill the cache's queue.
        let load = groups
            .iter()
            .find(|it| !it.is_shared() && it.access.kind == AccessKind::Load);
        groups.extend(vec![load.context("no load")?.clone(); 400]);
        let (mut cache, mut permits, mut request) =
            (Cache::new(&mut random, config), Permits::default(), None);
        while round.goes_on(!groups.is_empty())? {
            let group = groups.pop_front_if(|it| it.is_permitted(permits));
            (bench.goes.next, bench.has_room.next) = (group.is_some(), random.chance(95));
            bench.group.next = group.as_ref().map(|it| it.access).unwrap_or_default();
            bench.cache.next = cache.status;
            bench.settle()?;

            permits = bench.permits.val();
            coverage.note(
                "no room for a read",
                cache.status.ready && !cache.status.held_up && !permits.read,
            );
            cache.tick(request, bench.has_room.val())?;
            let group = group.filter(|it| !it.access.expects);
            request = group.map(|it| (it.request(config), it.reply(config), Vec::new()));
            bench.tick()?;
        }
        if groups.is_empty() {
            cache.coverage.complete()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
