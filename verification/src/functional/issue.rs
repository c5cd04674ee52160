//! The points from dispatch to issue.

use heddle_hw::core::issue::simt_stack::FlowChange;
use heddle_hw::ports::IssueSlot;
use heddle_hw::types::{Action, AtomicOperation, FaultCause, RoundingMode, SpecialRegister};
use heddle_hw::units::Unit;
use heddle_isa::{Config, Opcode, Register, SchedulerKind, ScoreboardKind};

use super::plan::{Plan, Values};

const RZ: u64 = Register::COUNT as u64;

pub fn add_points(plan: &mut Plan, config: &Config) {
    opcodes(plan);
    if !config.has_independent_threads() {
        stack(plan);
    }
    match config.scoreboard() {
        ScoreboardKind::Bits => bit_hazards(plan),
        _ => entry_hazards(plan),
    }
    scheduling(plan, config);
    barriers(plan);

    plan.section("faults", "controller.faults[0]");
    plan.each::<FaultCause>("fault {}", "report.cause", "");
    plan.section("faults", "memory.control");
    plan.when(
        "a launch stops while memory owes it answers",
        "stopped !quiet",
    );
    plan.section("dispatch", "controller.dispatcher");
    plan.when(
        "a start waits for the stack",
        "cores[0].new_warp.valid !cores[0].new_warp_ready",
    );
    plan.when(
        "a warp is not full",
        "cores[0].new_warp.valid cores[0].new_warp.threads!=4294967295",
    );
    plan.when("a block waits for a place", "placers[0].place_taken.q");
    plan.when(
        "a grid has three dimensions",
        "cores[0].new_warp.valid cores[0].new_warp.context.block.z cores[0].new_warp.context.block.y",
    );
    plan.when(
        "blocks share the shared memory",
        "cores[0].new_warp.valid cores[0].new_warp.context.shared_base",
    );
}

/// An action with its modifiers tells every opcode apart.
fn opcodes(plan: &mut Plan) {
    plan.section("opcodes", "cores[0].partitions[0].issue.pipeline.commit");
    let is = |action: Action| format!("executes instruction.action={}", action as u8);
    let actions = Opcode::ALL.iter().map(|&opcode| Action::of(opcode));
    for action in actions.chain([Action::Illegal]) {
        plan.when(format!("action {action:?}"), &is(action));
    }
    let modifier = |name| format!("instruction.modifiers.{name}");
    plan.each::<AtomicOperation>("atom {}", &modifier("atomic"), &is(Action::Atomic));
    plan.each::<SpecialRegister>("s2r {}", &modifier("special"), &is(Action::ReadSpecial));
    for action in [
        Action::FloatAdd,
        Action::FloatMultiply,
        Action::FloatMultiplyAdd,
        Action::SignedToFloat,
        Action::FloatToSigned,
        Action::FloatRound,
    ] {
        let name = format!("{action:?} rounds {{}}");
        plan.each::<RoundingMode>(&name, &modifier("rounding"), &is(action));
    }
    for flag in ["flush", "saturate", "negate_a", "negate_c"] {
        let terms = format!("{} {}", is(Action::FloatMultiplyAdd), modifier(flag));
        plan.when(format!("ffma with {flag}"), &terms);
    }
    for action in [Action::SetPredicate, Action::FloatSetPredicate] {
        for compare in 0..8 {
            let terms = format!("{} {}={compare}", is(action), modifier("compare"));
            plan.when(format!("{action:?} passes {compare:03b}"), &terms);
        }
    }
    for (name, action, terms) in [
        ("mul", Action::Multiply, "operands.c=127"),
        ("mad", Action::Multiply, "operands.c!=127"),
        ("mul.hi", Action::MultiplyHigh, "operands.c=127"),
        ("mad.hi", Action::MultiplyHigh, "operands.c!=127"),
        ("ld.b32", Action::Load32, "operands.dest_span=0"),
        ("ld.b64", Action::Load32, "operands.dest_span=1"),
        ("ld.b128", Action::Load32, "operands.dest_span=3"),
        ("st.b32", Action::Store32, "operands.c_span=0"),
        ("st.b64", Action::Store32, "operands.c_span=1"),
        ("st.b128", Action::Store32, "operands.c_span=3"),
    ] {
        plan.when(name, &format!("{} {terms}", is(action)));
    }
    plan.when("no thread passes a guard", "valid !executes for_unit");
    plan.when(
        "an operand is a constant",
        "executes instruction.reads_constant",
    );
    let (active, execute) = (
        plan.wire("trace.active_mask"),
        plan.wire("trace.execute_mask"),
    );
    let valid = plan.wire("trace.valid");
    plan.point("some threads pass a guard", move |it| {
        it.is_set(valid) && it.is_set(execute) && it[execute] != it[active]
    });
}

fn stack(plan: &mut Plan) {
    plan.section(
        "SIMT stack",
        "cores[0].partitions[0].issue.divergence.stack[0]",
    );
    plan.each::<FlowChange>("event {}", "event.change", "event_valid");
    plan.when("a branch splits a warp", "diverges");
    plan.when("an event waits for another", "event_valid events.pop.valid");
    plan.when("a warp ends", "finished.valid");
    plan.when("eight entries deep", "trace.valid trace.level=8");
    let [diverges, joins, taken_first, push, depth, live] = [
        "diverges",
        "needs_join.q",
        "taken_first.q",
        "push",
        "stack.q.depth",
        "stack.q.live",
    ]
    .map(|name| plan.wire(name));
    let both = plan.wire("both_run.d");
    for (name, wanted) in [
        ("a join is pushed", true),
        ("a join is shared with the top", false),
    ] {
        plan.point(name, move |it| {
            it.before(diverges) != 0 && it.is_set(joins) == wanted
        });
    }
    plan.point("a side is already at the join", move |it| {
        it.before(diverges) != 0 && !it.is_set(both)
    });
    for (name, wanted) in [
        ("the taken side runs first", 1),
        ("the other side runs first", 0),
    ] {
        plan.point(name, move |it| {
            it.before(push) != 0 && it.is_set(push) && it[taken_first] == wanted
        });
    }
    let (stored, top) = (plan.wire("entries.read_data.mask"), plan.wire("top.q.mask"));
    let (next_depth, state) = (plan.wire("stack.d.depth"), plan.wire("state.q"));
    // Only a pop follows the state that writes the top back, and is not the idle one.
    let settles = plan.wire("tops.write_enable");
    let pops = move |it: &Values| {
        it.before(settles) != 0 && it.is_set(state) && it[next_depth] + 1 == it[depth]
    };
    plan.point("a pop at the reconvergence PC", move |it| {
        pops(it) && it.is_set(top)
    });
    plan.point("a pop after the top's threads exit", move |it| {
        pops(it) && !it.is_set(top)
    });
    plan.point("a popped entry has lost some threads", move |it| {
        pops(it) && it[stored] & it[live] != 0 && it[stored] & !it[live] != 0
    });
    plan.point("a popped entry has lost all its threads", move |it| {
        pops(it) && it[stored] & it[live] == 0
    });
}

/// The first warp's next instruction waits for just one of its operands.
fn bit_hazards(plan: &mut Plan) {
    plan.section("hazards", "cores[0].partitions[0].issue");
    let occupied = plan.wire("buffer.state.occupied");
    plan.section(
        "hazards",
        "cores[0].partitions[0].issue.scoreboard.bits[0].warps[0]",
    );
    let pending = plan.wire("registers.q");
    let operands = ["a", "b", "c", "dest"].map(|name| plan.wire(&format!("head.{name}")));
    let kinds = [
        "read after write of a",
        "read after write of b",
        "read after write of c",
        "write after write",
    ];
    for (index, kind) in kinds.into_iter().enumerate() {
        plan.point(format!("bits: {kind}"), move |it| {
            let waits =
                operands.map(|operand| it[operand] < 64 && it[pending] >> it[operand] & 1 != 0);
            it[occupied] & 1 != 0 && waits == std::array::from_fn(|other| other == index)
        });
    }
    let (predicates, used) = (plan.wire("predicates.q"), plan.wire("head.predicates"));
    plan.point("bits: a predicate", move |it| {
        it[occupied] & 1 != 0 && it[predicates] & it[used] != 0
    });
    plan.when(
        "bits: both units complete",
        "completions[0].valid completions[1].valid",
    );
}

/// A pair enters the first warp's buffer while its first entry is taken.
fn entry_hazards(plan: &mut Plan) {
    plan.section(
        "hazards",
        "cores[0].partitions[0].issue.scoreboard.entries[0]",
    );
    let (fills, taken) = (plan.wire("warps[0].fill"), plan.wire("warps[0].taken.q"));
    for (half, slot) in ["first", "second"].into_iter().enumerate() {
        let mut wire = |name: &str| plan.wire(&format!("overlaps[{half}][0].{name}"));
        let (register, span, overlaps) = (wire("register"), wire("span"), wire("overlaps"));
        let operands =
            ["a", "b", "c", "dest"].map(|name| (name, wire(&format!("footprint.{name}"))));
        let depends =
            move |it: &Values| it.is_set(fills) && it[taken] & 1 != 0 && it.is_set(overlaps);
        for (name, operand) in operands {
            plan.point(
                format!("entries: the {slot} instruction's {name} is pending"),
                move |it| depends(it) && it[operand] == it[register] && it[register] != RZ,
            );
        }
        plan.point(
            format!("entries: the {slot} waits for a predicate"),
            move |it| depends(it) && it[register] == RZ,
        );
        plan.point(
            format!("entries: the {slot} waits for a later word of a wide load"),
            move |it| {
                depends(it)
                    && it.is_set(span)
                    && operands
                        .iter()
                        .all(|&(_, operand)| it[operand] != it[register])
            },
        );
    }
    plan.when(
        "entries: the second waits for the first",
        "port.instructions.fetched.valid chained.overlaps",
    );
    plan.when(
        "entries: none is free",
        "!warps[0].state.next_free !warps[0].clear",
    );
    plan.when(
        "entries: one is freed as another is taken",
        "warps[0].reserve warps[0].release",
    );
    plan.when(
        "entries: one is freed as a pair enters",
        "warps[0].fill warps[0].release",
    );
}

fn scheduling(plan: &mut Plan, config: &Config) {
    plan.section("hazards", "cores[0].partitions[0].issue.selector");
    let [willing, clear, reading, issuing, held, ready] = [
        "willing",
        "scoreboard_clear",
        "reading",
        "in_pipeline",
        "held[0]",
        "ready",
    ]
    .map(|name| plan.wire(name));
    plan.point("write after read: a warp waits for its reads", move |it| {
        it[willing] & it[clear] & it[reading] & !it[issuing] != 0
    });
    plan.point(
        "write after read: a warp is held from another unit only",
        move |it| it[ready] & it[held] != 0,
    );

    plan.section("scheduling", "cores[0].partitions[0].issue.queues");
    let full = plan.wire("full");
    for (index, row) in Unit::built(config).enumerate() {
        plan.point(format!("the {} queue is full", row.name), move |it| {
            it[full] >> index & 1 != 0
        });
    }
    plan.section("scheduling", "cores[0].partitions[0].issue.selector");
    plan.each::<IssueSlot>("slot {}", "stalls.slot", "");
    let (ready, choice) = (
        plan.wire("scheduler.port.ready"),
        plan.wire("scheduler.port.choice.warp"),
    );
    let policy = match config.scheduler() {
        SchedulerKind::LooseRoundRobin => "lrr",
        SchedulerKind::GreedyThenOldest => "gto",
        _ => "two-level",
    };
    for (which, is_lowest) in [("the lowest", true), ("a higher one", false)] {
        plan.point(format!("{policy} picks {which} of several"), move |it| {
            it[ready].count_ones() > 1
                && (it[choice] == u64::from(it[ready].trailing_zeros())) == is_lowest
        });
    }

    plan.section("fetch", "cores[0].partitions[0].issue.buffer");
    plan.when(
        "a flush drops the second instruction",
        "port.consume.valid port.consume.flush",
    );
    plan.when(
        "one warp is filled as another issues",
        "instructions.fetched.valid port.consume.valid",
    );
    let (fills, pc) = (
        plan.wire("instructions.fetched.valid"),
        plan.wire("instructions.fetched.pc"),
    );
    plan.point("a pair is entered at its second", move |it| {
        it.is_set(fills) && it[pc] % 2 == 1
    });
    plan.section("fetch", "cores[0].fetch.cache");
    plan.when("a hit", "ports[0].hit.valid !ports[0].busy");
    plan.when("a hit under a miss", "ports[0].hit.valid ports[0].busy");
    plan.when("a miss", "is_taken !ports[0].busy");
    plan.when("a miss under a miss", "ports[0].refused.valid");
    plan.when(
        "a line's request waits",
        "memory_request.valid !memory_request.ready",
    );
}

fn barriers(plan: &mut Plan) {
    plan.section("barriers", "cores[0].barriers.unit");
    let [waiting, next, running, offered, in_block] = [
        "at_barrier.q",
        "at_barrier.d",
        "running",
        "new_warp.valid",
        "new_warp.context.warp_in_block",
    ]
    .map(|name| plan.wire(name));
    let released = move |it: &Values| (it[waiting] & !it[next]).count_ones();
    plan.point("one warp is let go", move |it| released(it) == 1);
    plan.point("several are let go", move |it| released(it) > 1);
    plan.point("one block is let go while another waits", move |it| {
        released(it) > 0 && it[waiting] & it[next] != 0
    });
    plan.point("a warp ends while others wait", move |it| {
        it.is_set(waiting) && it.before(running) & !it[running] != 0
    });
    plan.point("a block is starting while others wait", move |it| {
        it.is_set(waiting) && it.is_set(offered) && it.is_set(in_block)
    });
    plan.section("barriers", "cores[0].partitions[0].issue.tracker");
    let (fenced, next) = (plan.wire("at_fence.q"), plan.wire("at_fence.d"));
    plan.point("a fence waits", move |it| it[fenced] & it[next] != 0);
}
