//! The points of the load/store unit, the caches and the memory port.

use heddle_hw::ports::{AccessKind, Space};
use heddle_hw::types::{Action, AtomicOperation};
use heddle_isa::Config;

use super::plan::Plan;

pub fn add_points(plan: &mut Plan, config: &Config) {
    plan.section("loads and stores", "cores[0].load_store");
    for space in [Space::Global, Space::Local, Space::Shared] {
        let terms = format!("trace.access.valid trace.access.space={}", space as u8);
        for kind in [AccessKind::Load, AccessKind::Store, AccessKind::Atomic] {
            let terms = format!("{terms} trace.access.kind={}", kind as u8);
            plan.when(format!("{space:?} {kind:?}"), &terms);
            for span in [1, 3].into_iter().filter(|_| space != Space::Local) {
                let name = format!("{space:?} {kind:?} of {} words", span + 1);
                plan.when(name, &format!("{terms} cache.request.span={span}"));
            }
        }
        plan.when(
            format!("{space:?} takes several groups"),
            &format!("{terms} trace.access.replay"),
        );
    }
    let [valid, replay, space] = [
        "trace.access.valid",
        "trace.access.replay",
        "trace.access.space",
    ]
    .map(|name| plan.wire(name));
    plan.point("one beat has two spaces", move |it| {
        it.before(valid) != 0
            && it.is_set(valid)
            && it.is_set(replay)
            && it[space] != it.before(space)
    });
    let staged = format!(
        "arbiter.beat.valid arbiter.beat.payload.operation.action={}",
        Action::Stage as u8
    );
    plan.when("a shuffle is staged", &staged);
    plan.when("shared memory holds up the cache", "cache.status.held_up");
    plan.when("the most requests are in flight", "throttle.requests.full");
    plan.when("the most writes wait", "throttle.writes.full");
    plan.when("results have no room", "!cache.has_room");
    plan.when(
        "answers are gathered",
        "responses.queues[0].takes responses.queues[0].joins",
    );
    plan.when(
        "a later word of local memory",
        "coalescer.goes coalescer.group.part",
    );

    plan.section("atomics", "cores[0].l1.atomics");
    plan.each::<AtomicOperation>(
        "atomic {}",
        "access.operation",
        "access.valid access.is_atomic",
    );
    plan.when("a word stays for the next access", "loading.q keeps[0].q");
    plan.when("an access starts as a row changes", "access.valid changes");

    tags(plan);
    misses(plan);
    if !config.has_l2() {
        port(plan);
    }
}

fn tags(plan: &mut Plan) {
    plan.section("caches", "cores[0].l1.cache.tags");
    let is = |kind: AccessKind| {
        format!(
            "lookups[1].q.valid lookups[1].q.request.kind={}",
            kind as u8
        )
    };
    let (read, write) = (is(AccessKind::Load), is(AccessKind::Store));
    for (cache, which) in [("data", "!"), ("constant", "")] {
        for way in 0..4 {
            let (read, mask) = (
                format!("{read} {which}lookups[1].q.request.constant"),
                1 << way,
            );
            let miss = format!("{read} !found chosen={mask}");
            plan.when(
                format!("{cache} hit in way {way}"),
                &format!("{read} found={mask}"),
            );
            plan.when(
                format!("{cache} miss takes empty way {way}"),
                &format!("{miss} empty"),
            );
            plan.when(
                format!("{cache} miss evicts way {way}"),
                &format!("{miss} !empty"),
            );
        }
    }
    plan.when("a write evicts its line", &format!("{write} found passes"));
    plan.when("a write finds no line", &format!("{write} !found"));
    plan.when(
        "a write stays in its line",
        &format!("{write} found !passes"),
    );
    plan.when(
        "a whole line needs no fetch",
        "allocates lookups[1].q.whole",
    );
    plan.when(
        "a quiet victim is written back",
        "decided.valid plan.evicts !plan.victim_is_busy",
    );
    plan.when(
        "a busy victim is written back",
        "decided.valid plan.evicts plan.victim_is_busy",
    );
    for (age, when) in ["two requests ago", "by the last request"]
        .into_iter()
        .enumerate()
    {
        let update = format!("updates[{age}].q");
        let same_set = format!("{read} {update}.way {update}.same_set");
        for (what, terms) in [
            (
                "the line was filled",
                format!("{update}.valid {update}.same_name"),
            ),
            (
                "another line of the set was filled",
                format!("{update}.valid !{update}.same_name"),
            ),
            (
                "the line was evicted",
                format!("!{update}.valid {update}.same_name"),
            ),
        ] {
            plan.when(format!("{what} {when}"), &format!("{same_set} {terms}"));
        }
    }
}

fn misses(plan: &mut Plan) {
    plan.section("caches", "cores[0].l1.cache");
    plan.when("a hit passes a miss", "hit_goes !requester.mshrs.empty");
    plan.when(
        "a miss comes under a miss",
        "decided.valid plan.fills !requester.mshrs.empty",
    );
    plan.when(
        "a read merges with a miss",
        "decided.valid plan.hit !plan.modifies !plan.is_ready",
    );
    plan.when("a ready hit has to queue", "misses.push plan.is_ready");
    plan.when(
        "a fetch waits for an MSHR",
        "requester.queue.pop.valid requester.needs.fills requester.mshrs.full",
    );
    plan.when(
        "a fill waits for a modification",
        "below.response.valid misses.head.fills !misses.may_fill",
    );
    plan.when(
        "a flush writes a line back",
        "decided.valid decided.flushes plan.evicts",
    );
}

fn port(plan: &mut Plan) {
    plan.section("memory port", "");
    plan.when(
        "fetch and data ask together",
        "cores[0].memory.code.request.valid cores[0].memory.data.request.valid",
    );
    plan.when(
        "memory refuses a request",
        "memory_request.valid !memory_request.ready",
    );
    plan.when(
        "the core refuses an answer",
        "memory_response.valid !memory_response.ready",
    );
    let write =
        "memory_request.valid memory_request.payload.write memory_request.payload.byte_enable";
    plan.when(
        "a write covers part of a line",
        &format!("{write}!={}", u32::MAX),
    );
    plan.when(
        "a write covers a whole line",
        &format!("{write}={}", u32::MAX),
    );
}
