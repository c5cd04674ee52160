pub mod bits;
pub mod entries;
pub mod footprint;
pub mod read_guard;

use heddle_hw::core::issue::scoreboard::{
    BitScoreboard, EntryScoreboard, Reservation, Scoreboard, ScoreboardPort,
};
use heddle_isa::ScoreboardKind;

use crate::blocks::support::*;

/// Every kind is built in the same way and has the same ports, but each is a type of its own.
macro_rules! run {
    ($block:ident, $settings:expr) => {
        |options| {
            each_config(options, $settings, |config, options| {
                let dut = $block::new(config);
                let bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
                check(bench, |dut| &mut dut.port, |dut| &mut dut.reset, config)
            })
        }
    };
}

pub const BITS: Testbench = Testbench {
    name: "bit-scoreboard",
    summary: "Holds back exactly the instructions that touch a pending result",
    run: run!(BitScoreboard, &["scoreboard=bits warps=3"]),
};

pub const ENTRIES: Testbench = Testbench {
    name: "entry-scoreboard",
    summary: "Holds back those that touch a pending result, or find every entry taken",
    run: run!(
        EntryScoreboard,
        &[
            "scoreboard=entries scoreboard_entries=3 warps=3",
            "scoreboard=entries scoreboard_entries=1 warps=2",
            "scoreboard=entries scoreboard_entries=8 warps=1",
        ]
    ),
};

pub const ANY: Testbench = Testbench {
    name: "scoreboard-choice",
    summary: "Behaves as the kind of scoreboard that the configuration names",
    run: run!(
        Scoreboard,
        &[
            "scoreboard=entries scoreboard_entries=2 warps=2",
            "scoreboard=bits warps=2"
        ]
    ),
};

/// The predicates that an instruction reads or writes, other than `pt`.
fn predicates_of(operands: &Operands) -> u64 {
    let conditions = [operands.guard, operands.predicate_a, operands.predicate_b];
    let read = conditions.map(|condition| condition.index() % 8);
    set_of(read.into_iter().chain([operands.predicate_dest.index()])) & ones(PT as u32)
}

/// Whether an instruction reads or writes what an earlier one writes.
pub fn depends(operands: &Operands, earlier: &Destination) -> bool {
    let run = |register: RegisterId, span: Span| {
        let first = register.to_u64() & !span.to_u64();
        first..=first + span.to_u64()
    };
    let mut touched = run(operands.dest, operands.dest_span)
        .chain(run(operands.b, operands.b_span))
        .chain(run(operands.c, operands.c_span))
        .chain(run(operands.a, operands.a_span));
    touched.any(|it| it != RZ && run(earlier.register, earlier.span).contains(&it))
        || has(predicates_of(operands), earlier.predicate.index())
}

pub fn has_result(destination: &Destination) -> bool {
    destination.register != RZ || destination.predicate != PT
}

pub fn destination_of(warp: usize, operands: &Operands) -> Destination {
    Destination {
        warp: warp.to_bits(),
        register: operands.dest,
        span: operands.dest_span,
        predicate: operands.predicate_dest,
        ..Destination::default()
    }
}

/// Reserves `destination`, if there is one and it has a result.
fn reservation(random: &mut Random, destination: Option<Destination>) -> Reservation {
    let reserved = destination.filter(has_result);
    let named = reserved.unwrap_or(random.destination(4));
    Reservation {
        valid: reserved.is_some(),
        warp: named.warp,
        register: named.register,
        span: named.span,
        predicate: named.predicate,
    }
}

/// Removes any one of the instructions in flight, if `go` and there is one.
fn complete(random: &mut Random, go: bool, in_flight: &mut Vec<Destination>) -> Completion {
    let index = random.maybe(if go { 30 } else { 0 }, 0..in_flight.len());
    // A wide load completes with its last register.
    let last = |it: Destination| Destination {
        register: it.register | it.span.to_u64(),
        ..it
    };
    random.completion(index.map(|index| last(in_flight.remove(index))))
}

fn check<B: Block>(
    mut bench: Bench<B>,
    port: fn(&mut B) -> &mut ScoreboardPort,
    reset: fn(&mut B) -> &mut Signal<In, Bit>,
    config: &Config,
) -> Result<()> {
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let warps = 0..config.warps() as usize;
    let has_entries = config.scoreboard() == ScoreboardKind::Entries;
    let entries = config.scoreboard_entries() as usize;
    for _ in 0..3 {
        let mut buffers: Vec<VecDeque<Operands>> = vec![VecDeque::new(); warps.len()];
        let mut in_flight: Vec<Destination> = Vec::new();
        for cycle in 0..300 {
            let results = |warp: usize| {
                in_flight
                    .iter()
                    .filter(move |it| it.warp.index() == warp && has_result(it))
            };
            let mut clear = 0;
            for warp in warps.clone() {
                let Some(head) = buffers[warp].front() else {
                    continue;
                };
                let hazard = results(warp).any(|earlier| depends(head, earlier));
                let needs_entry = has_entries && has_result(&destination_of(warp, head));
                let no_entry = needs_entry && results(warp).count() == entries;
                clear |= u64::from(!hazard && !no_entry) << warp;
                coverage.note("a hazard", hazard);
                coverage.note(
                    "a stall for an entry",
                    !has_entries || (no_entry && !hazard),
                );
            }
            let holding =
                |count| set_of(warps.clone().filter(|&warp| buffers[warp].len() == count));
            let (empty, at_second) = (holding(0), holding(1));

            // For a while the instructions are independent, and then none completes either.
            let piling_up = (100..200).contains(&cycle);
            let mut operands = || match piling_up {
                true => Ok(independent(&mut random)),
                false => random_decoded(&mut random).map(|decoded| decoded.operands),
            };
            let pair = [operands()?, operands()?];
            let fill = random.maybe(70, members(empty));
            let issuing = random.maybe(70, members(clear));
            // An instruction that no thread executes reserves nothing.
            let sent = issuing.filter(|_| random.chance(90));
            let sent = sent.map(|warp| destination_of(warp, &buffers[warp][0]));
            let taken = sent.map_or(0, |it| {
                set_of(results(it.warp.index()).map(|it| it.entry.index()))
            });
            let inputs = port(&mut bench);
            inputs.instructions.fetched.next = random.warp_pc(fill.map(|warp| (warp, 0)));
            for (half, operands) in inputs.instructions.pair.iter_mut().zip(pair) {
                half.next.operands = operands;
            }
            inputs.at_second.next = bits(at_second);
            inputs.reserve.reservations[0].next = reservation(&mut random, sent);
            for completion in inputs.completions.iter_mut() {
                completion.next = complete(&mut random, !piling_up || cycle < 150, &mut in_flight);
            }
            bench.settle()?;

            let shown = port(&mut bench).clear.val().to_u64() & ones(config.warps()) & !empty;
            expect_eq!(bench, shown, clear);
            if let Some(mut destination) = sent {
                destination.entry = port(&mut bench).reserve.entries[0].val();
                let entry = destination.entry.index();
                if has_entries && has_result(&destination) {
                    require!(
                        bench,
                        entry < entries && !has(taken, entry),
                        "entry {entry} is not free"
                    );
                }
                in_flight.push(destination);
            }
            if let Some(warp) = issuing {
                buffers[warp].pop_front();
            }
            if let Some(warp) = fill {
                // A branch to an odd PC starts at the second of the pair.
                buffers[warp].extend(&pair[usize::from(random.chance(20))..]);
            }
            bench.tick()?;
        }
        pulse(&mut bench, reset)?;
    }
    coverage.complete()
}

/// Writes a register that is seldom in use, and reads nothing.
fn independent(random: &mut Random) -> Operands {
    Operands {
        dest: random.below(RZ as u32).to_bits(),
        a: bits(RZ),
        b: bits(RZ),
        c: bits(RZ),
        predicate_dest: bits(PT),
        guard: bits(PT),
        predicate_a: bits(PT),
        predicate_b: bits(PT),
        ..Operands::default()
    }
}
