//! The points of the later generations' options.

use heddle_hw::core::issue::threads::PathRequest;
use heddle_isa::Config;

use super::plan::Plan;

pub fn add_points(plan: &mut Plan, config: &Config) {
    if config.has_independent_threads() {
        threads(plan);
    }
    if config.issue_width() > 1 {
        pairs(plan);
    }
    if config.schedulers() > 1 {
        partitions(plan);
    }
    if config.cores() > 1 {
        cores(plan);
    }
}

fn threads(plan: &mut Plan) {
    let block = "cores[0].partitions[0].issue.divergence.threads[0]";
    plan.section("independent threads", block);
    plan.each::<PathRequest>("request {}", "path.request", "event_valid");
    plan.when(
        "a path's event waits for another",
        "event_valid queue.oldest.valid",
    );
    plan.when(
        "a split warp comes to the block barrier",
        "arrival.valid arrival.ready",
    );
    plan.when(
        "a path runs while others have yielded",
        "redirect.valid threads.q.yielded",
    );
    plan.when(
        "a path runs while others are blocked",
        "redirect.valid threads.q.blocked",
    );
    plan.when(
        "a warp is whole again after a yield",
        "threads.q.strayed !threads.d.strayed pcs.found",
    );
    plan.when(
        "a search visits several PCs",
        "pcs.comparing.q !pcs.is_first.q pcs.done.d",
    );
    let gates = plan.wire("threads.q.gates");
    plan.point("threads wait at two gates", move |it| {
        it[gates].count_ones() > 1
    });
}

fn pairs(plan: &mut Plan) {
    plan.section("dual issue", "cores[0].partitions[0].issue.pipeline");
    plan.when(
        "both of a pair are sent",
        "commit.sent second_way[0].commit.sent",
    );
    plan.when(
        "the first of a pair is skipped",
        "commit.skipped second_way[0].commit.sent",
    );
    plan.when(
        "the second of a pair is skipped",
        "commit.sent second_way[0].commit.skipped",
    );
    plan.when(
        "both of a pair reserve",
        "commit.reserve.valid second_way[0].commit.reserve.valid",
    );
    plan.when(
        "a pair's second has no room",
        "second_way[0].may_go !second_way[0].goes",
    );
}

fn partitions(plan: &mut Plan) {
    plan.section("schedulers", "cores[0]");
    plan.when(
        "two partitions want memory",
        "load_store.ports[0].beat.valid load_store.ports[1].beat.valid",
    );
    plan.when(
        "two partitions want code",
        "fetch.ports[0].lookup.request.valid fetch.ports[1].lookup.request.valid",
    );
    plan.when(
        "a barrier has accesses to wait for",
        "barriers.unit.waiting barriers.unit.owing",
    );
}

fn cores(plan: &mut Plan) {
    plan.section("cores", "");
    plan.when(
        "two cores ask together",
        "cores[0].memory.data.request.valid cores[1].memory.data.request.valid",
    );
    plan.when(
        "an L1 drops its clean lines",
        "cores[0].l1.cache.tags.invalidate",
    );
    plan.section("cores", "memory.interconnect[0]");
    plan.when(
        "two clusters want one partition",
        "outward.inputs[0].valid outward.inputs[1].valid !outward.inputs[1].ready",
    );
    plan.when(
        "two partitions answer one cluster",
        "homeward.inputs[1].valid !homeward.inputs[1].ready",
    );
    plan.when(
        "an answer comes before an older one",
        "ports[0].answers.fills !ports[0].answers.pop.valid ports[0].answers.filled[0].q",
    );
    plan.when("code is prefetched", "ports[0].prefetches");
    plan.section("cores", "memory.slices[0]");
    plan.when("the L2 does an atomic", "atomics.ends_atomic");
    plan.when(
        "the L2 fetches a line to change it",
        "cache.decided.valid cache.plan.fills cache.plan.modifies",
    );
    plan.when(
        "the L2 writes a victim back",
        "cache.decided.valid !cache.decided.flushes cache.plan.evicts",
    );
    plan.when(
        "the L2 is flushed",
        "cache.decided.valid cache.decided.flushes cache.plan.evicts",
    );
    plan.when("the L2 refuses a request", "request.valid !request.ready");
}
