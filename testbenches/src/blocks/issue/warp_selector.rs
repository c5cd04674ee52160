use heddle_hw::control::IssueSlot;
use heddle_hw::fetch::BufferState;
use heddle_hw::issue::{Downstream, ISSUE_QUEUE_DEPTH, WarpSelector};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "warp-selector",
    summary: "Selects only warps that can issue, keeps their places, and says why it stalls",
    run: |options| {
        each_config(
            options,
            &[
                "warps=7 scheduler=gto",
                "warps=6 scheduler=lrr",
                "warps=9 issue_width=2",
            ],
            check,
        )
    },
};

#[derive(Clone, Copy, Default)]
struct Warp {
    running: bool,
    /// The unit of its next instruction, if it has one.
    next: Option<Unit>,
    clear: bool,
    reading: bool,
    waiting: bool,
    selected: bool,
}

impl Warp {
    fn can_issue(&self) -> bool {
        let guarded = self.reading && self.next != Some(Unit::Control);
        self.next.is_some() && self.clear && !guarded && !self.waiting && !self.selected
    }
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WarpSelector::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let is_dual = config.issue_width() > 1;
    // With dual issue the count of places has a bit too few for the last one.
    let (depth, limit) = if is_dual {
        (2 * ISSUE_QUEUE_DEPTH - 1, 4)
    } else {
        (ISSUE_QUEUE_DEPTH, 3)
    };
    for mut round in rounds(2) {
        let mut warps = vec![Warp::default(); config.warps() as usize];
        // By queue, with memory's second: the places that are taken.
        let (mut queued, mut paces) = ([0, 0], [(); 2].map(|()| Pace::new(&mut random)));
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
            let freed = [0, 1].map(|queue| {
                u32::from(queued[queue] > 0 && paces[queue].go() && random.chance(50))
            });
            bench.launch.next = random.event(launch);
            bench.running.next = bits(running);
            bench.buffer.next = BufferState {
                occupied: bits(occupied),
                at_second: random.bits(),
                arithmetic: bits(those(&|it| it.next == Some(Unit::Arithmetic))),
                memory: bits(those(&|it| it.next == Some(Unit::Memory))),
            };
            bench.clear.next = bits(clear);
            bench.reading.next = bits(those(&|it| it.reading));
            bench.waiting.next = bits(waiting);
            bench.issued.next = random.event(issued);
            bench.arithmetic_places.next = freed[0].to_bits();
            bench.memory_places.next = freed[1].to_bits();
            let [arithmetic_busy, memory_busy, bank_conflict] =
                [50, 50, 30].map(|percent| random.chance(percent));
            let computing = random.set(config.warps());
            bench.downstream.next = Downstream {
                arithmetic_busy,
                memory_busy,
                bank_conflict,
            };
            bench.computing.next = bits(computing);
            let waits_for = |unit, queued: u32| {
                queued >= limit && eligible & those(&|it| it.next == Some(unit)) != 0
            };
            let unit_busy = (arithmetic_busy && waits_for(Unit::Arithmetic, queued[0]))
                || (memory_busy && waits_for(Unit::Memory, queued[1]));
            let has_room = |queue: usize| is_dual && bench.has_room[1 - queue].val();
            let partner = random.maybe(70, (0..2).filter(|&queue| picked && has_room(queue)));
            bench.partner.next =
                partner.map_or(Unit::Control, |it| [Unit::Arithmetic, Unit::Memory][it]);
            bench.settle()?;

            let (selected, slot) = (warp_of(bench.selected.val()), bench.slot.val());
            expect_eq!(bench, selected.is_some(), picked);
            picked = slot == IssueSlot::Issued;
            let has_reason = match slot {
                IssueSlot::Issued => eligible != 0,
                IssueSlot::UnitBusy => unit_busy,
                IssueSlot::BankConflict => willing & clear != 0 && bank_conflict,
                IssueSlot::Collector => willing & clear != 0 && !bank_conflict,
                IssueSlot::Scoreboard => willing & computing != 0 && willing & clear == 0,
                IssueSlot::Memory => willing != 0 && willing & (clear | computing) == 0,
                IssueSlot::Barrier => willing == 0 && waiting != 0,
                IssueSlot::EmptyBuffer => running != 0 && occupied | waiting == 0,
                IssueSlot::Idle => running == 0,
            };
            require!(bench, has_reason, "the slot cannot be {slot:?}");
            coverage.note("a busy unit", slot == IssueSlot::UnitBusy);
            coverage.note("a wait for a bank", slot == IssueSlot::BankConflict);
            coverage.note("a wait for memory", slot == IssueSlot::Memory);
            coverage.note("a wait for the scoreboard", slot == IssueSlot::Scoreboard);
            coverage.note("a wait at a barrier", slot == IssueSlot::Barrier);
            if let Some(warp) = selected {
                require!(
                    bench,
                    has(eligible, warp),
                    "warp {warp} is selected but cannot issue"
                );
                warps[warp].selected = true;
                partner.into_iter().for_each(|queue| queued[queue] += 1);
                queued[0] += u32::from(warps[warp].next == Some(Unit::Arithmetic));
                queued[1] += u32::from(warps[warp].next == Some(Unit::Memory));
            }
            require!(
                bench,
                queued.iter().all(|&it| it <= depth),
                "a queue overflows"
            );
            coverage.note("a full queue", queued.contains(&depth));
            queued = [queued[0] - freed[0], queued[1] - freed[1]];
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
                        Unit::Control,
                        Unit::Arithmetic,
                        Unit::Arithmetic,
                        Unit::Memory,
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
    coverage.complete()
}
