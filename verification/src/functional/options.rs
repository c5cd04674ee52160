//! The points of the later generations' options.

use heddle_hw::issue::threads::PathRequest;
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
        "event_valid events.pop.valid",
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
    plan.section("dual issue", "cores[0].partitions[0].issue");
    plan.when("both of a pair are sent", "commits[0].sent commits[1].sent");
    plan.when(
        "the first of a pair is skipped",
        "commits[0].skipped commits[1].sent",
    );
    plan.when(
        "the second of a pair is skipped",
        "commits[0].sent commits[1].skipped",
    );
    plan.when(
        "both of a pair reserve",
        "commits[0].reserve.valid commits[1].reserve.valid",
    );
    plan.when("both of a pair read", "read_guard.twice");
    plan.when(
        "a pair's second has no room",
        "pairing[0].goes !scalar_reads[1].selected.valid",
    );
}

fn partitions(plan: &mut Plan) {
    plan.section("schedulers", "cores[0]");
    plan.when(
        "two partitions want memory",
        "junction.beats[0].valid junction.beats[1].valid",
    );
    plan.when(
        "two partitions want code",
        "fetch.schedulers[0].request.valid fetch.schedulers[1].request.valid",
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
        "cores[0].data_request.valid cores[1].data_request.valid",
    );
    plan.when(
        "an L1 hears of a write as it is asked",
        "cores[0].notice.invalidate cores[0].data_cache.request.valid",
    );
    plan.when(
        "a request waits for an atomic",
        "l2[0].has_atomic.q l2[0].request.valid",
    );
    plan.when(
        "an atomic misses",
        "l2[0].lines.fill.ready l2[0].lines.turn.payload.is_atomic",
    );
    plan.when(
        "a core refuses the L2's answer",
        "l2[0].response.valid !l2[0].response.ready",
    );
}
