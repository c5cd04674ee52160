use heddle_hw::issue::{ISSUE_QUEUE_DEPTH, IssueQueue, Outlet};

use crate::blocks::support::*;

const SETTINGS: &[&str] = &["issue_width=1", "issue_width=2"];

pub const TESTBENCH: Testbench = Testbench {
    name: "issue-queue",
    summary: "Takes an instruction from each way in a cycle, and gives them out in order",
    run: |options| each_config(options, SETTINGS, queue),
};

pub const OUTLET: Testbench = Testbench {
    name: "outlet",
    summary: "Takes each instruction to its unit in order, and gives back every place",
    run: |options| each_config(options, SETTINGS, outlet),
};

fn random_issued(random: &mut Random, unit: Unit) -> Issued {
    Issued {
        operation: random.operation(&[Action::Load32], &Config::default()),
        unit,
        scalar: random.bits(),
        ..Issued::default()
    }
}

fn queue(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(IssueQueue::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let depth = (ISSUE_QUEUE_DEPTH * config.issue_width()) as usize;
    for mut round in rounds(1) {
        let (mut sink, mut held, mut left) = (Sink::new(&mut random), VecDeque::new(), 300);
        while round.goes_on(left > 0 || !held.is_empty())? {
            for way in 0..bench.pushes.len() {
                let pushes = left > 0 && held.len() < depth && random.chance(50);
                let issued = random_issued(&mut random, Unit::Memory);
                (bench.pushes[way].next, bench.issued[way].next) = (pushes, issued);
                held.extend(pushes.then_some(issued));
                left -= u32::from(pushes);
            }
            coverage.note("a full queue", held.len() == depth);
            sink.drive(&mut bench.pop);
            bench.settle()?;
            if let Some(issued) = sink.taken(&bench.pop)? {
                expect_eq!(bench, Some(issued), held.pop_front());
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn outlet(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Outlet::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, depth) = (Random::default(), ISSUE_QUEUE_DEPTH * config.issue_width());
    for mut round in rounds(1) {
        // These three are by unit, with memory first.
        let mut sinks = [(); 2].map(|()| Sink::new(&mut random));
        let (mut held, mut places) = ([VecDeque::new(), VecDeque::new()], [0; 2]);
        let mut left = 300;
        while round.goes_on(left > 0 || places != [0; 2] || held.iter().any(|it| !it.is_empty()))? {
            for way in 0..bench.sent.len() {
                let unit = random.index(2);
                let issued = random_issued(&mut random, [Unit::Memory, Unit::Arithmetic][unit]);
                let comes = left > 0 && places[unit] < depth && random.chance(60);
                let is_sent = comes && random.chance(80);
                (bench.sent[way].next, bench.skipped[way].next) = (is_sent, comes && !is_sent);
                bench.issued[way].next = issued;
                held[unit].extend(is_sent.then_some(issued));
                places[unit] += u32::from(comes);
                left -= u32::from(comes);
            }
            sinks[0].drive(&mut bench.memory);
            sinks[1].drive(&mut bench.arithmetic);
            bench.settle()?;
            for (unit, port) in [&bench.memory, &bench.arithmetic].into_iter().enumerate() {
                if let Some(issued) = sinks[unit].taken(port)? {
                    expect_eq!(bench, Some(issued), held[unit].pop_front());
                }
                let freed = places[unit].checked_sub(bench.places[unit].val().to_u32());
                places[unit] = freed.context("a place comes free that was not taken")?;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
