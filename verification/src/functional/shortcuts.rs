//! The points of the mechanisms that shorten an instruction's way.

use heddle_hw::types::ValueClass;
use heddle_isa::Config;

use super::plan::Plan;

const GROUP: &str = "shortcuts";

pub fn add_points(plan: &mut Plan, config: &Config) {
    plan.section(GROUP, "cores[0].partitions[0].issue");
    plan.when(
        "a second instruction follows the first",
        "selector.takes_follower",
    );
    plan.when(
        "a second instruction finds its queue full",
        "selector.follower.valid !selector.takes_follower",
    );
    plan.when("a pair is fetched ahead", "early_refill.valid");
    plan.when("a warp wakes early", "wakeup.valid");

    plan.section(GROUP, "cores[0].partitions[0].register_file");
    let beat = "units[1].beat";
    plan.when(
        "the last beats are left out",
        &format!("{beat}.valid {beat}.payload.last !{beat}.payload.first_thread !{beat}.payload.operation.destination.spread {beat}.payload.operation.execute_mask=1"),
    );
    if config.has_scalar_path() {
        scalar_path(plan);
    }
}

fn scalar_path(plan: &mut Plan) {
    plan.section(GROUP, "cores[0].partitions[0].issue.pipeline.values[0]");
    plan.each::<ValueClass>("a result is {}", "rules[0].result", "sent[0]");
    for spread in 1..4 {
        let terms =
            format!("sent[0] rules[0].is_load marked[0].operation.destination.spread={spread}");
        plan.when(format!("a load is spread over beats {spread:02b}"), &terms);
    }
    plan.when(
        "an affine value is multiplied, and another added",
        "sent[0] marked[0].operation.affine.has_factor marked[0].operation.affine.has_addend",
    );
    plan.section(GROUP, "cores[0].partitions[0].register_file");
    plan.when("a bank adds a stride", "offsets[0]");
    plan.when(
        "a spread load is written in two goes",
        "write_arbiter.ports[0].payload.destination.spread write_arbiter.done[0].q",
    );
}
