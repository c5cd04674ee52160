use heddle_hw::core::issue::{Follower, WarpSelector};
use heddle_hw::core::register_file::Congestion;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "warp-selector",
    summary: "Selects only warps that can issue, and says why it stalls",
    run: |options| {
        each_config(
            options,
            &["warps=7 scheduler=gto", "warps=6 scheduler=lrr"],
            check,
        )
    },
};

#[derive(Clone, Copy, Default)]
struct Warp {
    running: bool,
    /// The unit of its next instruction, if it has one.
    next: Option<UnitSet>,
    clear: bool,
    reading: bool,
    waiting: bool,
    selected: bool,
}

impl Warp {
    fn can_issue(&self) -> bool {
        let guarded = self.reading && self.next != Some(no_unit());
        self.next.is_some() && self.clear && !guarded && !self.waiting && !self.selected
    }
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WarpSelector::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let mut warps = vec![Warp::default(); config.warps() as usize];
        let mut was_full = no_unit();
        let mut pipeline = VecDeque::from([None, None]);
        let (mut fills_left, mut picked) = (150, false);
        while round.goes_on(fills_left > 0 || warps.iter().any(|warp| warp.next.is_some()))? {
            let those = |test: &dyn Fn(&Warp) -> bool| {
                set_of((0..warps.len()).filter(|&it| test(&warps[it])))
            };
            let (running, occupied) = (those(&|it| it.running), those(&|it| it.next.is_some()));
            let waiting = those(&|it| it.waiting);
            let willing = occupied & !waiting;
            let (clear, eligible) = (those(&|it| it.clear), those(&Warp::can_issue));
            let launch = random.maybe(30, members(those(&|it| !it.running)));
            let issued = pipeline.pop_front().flatten();
            let full: UnitSet = bits(random.set(2) & random.set(2));
            bench.new_warp.next = random.event(launch);
            bench.running.next = bits(running);
            bench.buffer.occupied.next = bits(occupied);
            for (heads, unit) in bench.buffer.heads.iter_mut().zip(base_units()) {
                heads.next = bits(those(&|it| it.next == Some(unit)));
            }
            bench.scoreboard_clear.next = bits(clear);
            for held in bench.held.iter_mut() {
                held.next = bits(those(&|it| it.reading));
            }
            bench.at_barrier.next = bits(waiting);
            bench.issued.next = random.event(issued);
            let (busy_units, bank_conflict) = (bits(random.set(2)), random.chance(30));
            let computing = random.set(config.warps());
            bench.congestion.next = Congestion {
                busy_units,
                bank_conflict,
            };
            (bench.computing.next, bench.full_queues.next) = (bits(computing), full);
            let for_busy_unit =
                those(&|it| it.next.is_some_and(|unit| (unit & full & busy_units).any()));
            bench.settle()?;

            let (selected, counts) = (warp_of(bench.selected.val()), bench.counts.val());
            expect_eq!(bench, selected.is_some(), picked);
            picked = counts.issue_slots;
            let is_held_up = willing & clear != 0;
            for (cause, is_counted, has_reason) in [
                ("an issue", counts.issue_slots, eligible != 0),
                (
                    "a busy unit",
                    counts.stall_unit_busy,
                    eligible & for_busy_unit != 0,
                ),
                (
                    "a bank",
                    counts.stall_bank_conflict,
                    is_held_up && bank_conflict,
                ),
                (
                    "a collector",
                    counts.stall_collector,
                    is_held_up && !bank_conflict,
                ),
                (
                    "the scoreboard",
                    counts.stall_scoreboard,
                    willing & computing != 0 && !is_held_up,
                ),
                (
                    "memory",
                    counts.stall_memory,
                    willing != 0 && willing & (clear | computing) == 0,
                ),
                (
                    "a barrier",
                    counts.stall_barrier,
                    willing == 0 && waiting != 0,
                ),
                (
                    "fetch",
                    counts.stall_empty_buffer,
                    running != 0 && occupied | waiting == 0,
                ),
                ("idleness", counts.stall_idle, running == 0),
            ] {
                require!(
                    bench,
                    !is_counted || has_reason,
                    "the cycle cannot go to {cause}"
                );
                coverage.note(cause, is_counted);
            }
            if let Some(warp) = selected {
                require!(
                    bench,
                    has(eligible, warp),
                    "warp {warp} is selected but cannot issue"
                );
                warps[warp].selected = true;
                let unit = warps[warp].next.unwrap_or_default();
                require!(
                    bench,
                    !(unit & was_full).any(),
                    "warp {warp}'s queue is full"
                );
            }
            was_full = full;
            pipeline.push_back(selected);

            // Hazards only go away, until the warp issues.
            for (number, warp) in warps.iter_mut().enumerate() {
                if issued == Some(number) {
                    *warp = Warp {
                        running: true,
                        reading: random.chance(60),
                        waiting: random.chance(40),
                        ..Warp::default()
                    };
                }
                if warp.running && warp.next.is_none() && fills_left > 0 && random.chance(50) {
                    warp.next = Some(random.pick(&[
                        no_unit(),
                        arithmetic_unit(),
                        arithmetic_unit(),
                        memory_unit(),
                    ]));
                    fills_left -= 1;
                }
                warp.running |= launch == Some(number);
                warp.clear |= random.chance(30);
                warp.waiting &= random.chance(96);
                warp.reading &= random.chance(70);
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    follower(&mut bench, &mut random)?;
    coverage.complete()
}

/// A follower goes before any other warp if its queue has a place, and then its warp issues twice.
fn follower(bench: &mut Bench<WarpSelector>, random: &mut Random) -> Result<()> {
    const WARP: usize = 3;
    (bench.at_barrier.next, bench.scoreboard_clear.next) = (bits(0), bits(set_of([WARP])));
    (bench.buffer.heads[0].next, bench.buffer.heads[1].next) = (bits(0), bits(0));
    (bench.buffer.occupied.next, bench.issued.next) = (bits(set_of([WARP])), random.event(None));
    for full in base_units() {
        let follows = full != memory_unit();
        bench.full_queues.next = full;
        pulse(bench, |dut| &mut dut.reset)?;
        bench.new_warp.next = random.event(Some(WARP));
        bench.tick()?;
        bench.new_warp.next = random.event(None);
        bench.tick()?;
        let mut picks = Vec::new();
        for cycle in 1..=9 {
            bench.follower.next = Follower {
                valid: cycle == 2,
                warp: WARP.to_bits(),
                unit: memory_unit(),
            };
            bench.issued.next =
                random.event((cycle == 4 || (follows && cycle == 6)).then_some(WARP));
            bench.settle()?;
            picks.extend(warp_of(bench.selected.val()).map(|_| (cycle, bench.follows.val())));
            bench.tick()?;
        }
        let expected = match follows {
            true => vec![(1, false), (3, true), (9, false)],
            false => vec![(1, false), (7, false)],
        };
        expect_eq!(bench, picks, expected);
    }
    Ok(())
}
