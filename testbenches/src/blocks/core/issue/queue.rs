use heddle_hw::core::issue::{IssueQueue, UnitQueues};

use crate::blocks::support::*;

const SETTINGS: &[&str] = &[
    "issue_queue=4 load_store_queue=16",
    "issue_queue=16 load_store_queue=4",
    "issue_width=2 issue_queue=4",
];

pub const TESTBENCH: Testbench = Testbench {
    name: "issue-queue",
    summary: "Takes an instruction from each way in a cycle, and gives them out in order",
    run: |options| each_config(options, SETTINGS, queue),
};

pub const UNIT_QUEUES: Testbench = Testbench {
    name: "unit-queues",
    summary: "Takes each instruction to its unit in order, and never lets more be booked than fit",
    run: |options| each_config(options, SETTINGS, unit_queues),
};

fn random_issued(random: &mut Random, unit: UnitSet) -> Issued {
    Issued {
        operation: random.operation(&[Action::Load32], &Config::default()),
        unit,
        scalar: random.bits(),
        ..Issued::default()
    }
}

fn queue(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(
        IssueQueue::new(config, config.issue_queue()),
        options,
        |dut| &mut dut.clock,
    )?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let depth = (config.issue_queue() * config.issue_width()) as usize;
    for mut round in rounds(1) {
        let (mut sink, mut held, mut left) = (Sink::new(&mut random), VecDeque::new(), 300);
        while round.goes_on(left > 0 || !held.is_empty())? {
            for way in 0..bench.pushes.len() {
                let pushes = left > 0 && held.len() < depth && random.chance(50);
                let issued = random_issued(&mut random, memory_unit());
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

fn unit_queues(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(UnitQueues::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let ways = config.issue_width() as usize;
    let depths = [config.load_store_queue(), config.issue_queue()].map(|it| it as usize * ways);
    let units = bench.leaving.len();
    for mut round in rounds(1) {
        // These two are by unit.
        let mut sinks = Vec::from_iter((0..units).map(|_| Sink::new(&mut random)));
        let mut held = vec![VecDeque::new(); units];
        // By cycle and way: the unit of each instruction in the issue pipeline.
        let mut pipeline = VecDeque::from([[None; 2]; 3]);
        let (mut left, mut was_full) = (300, no_unit());
        while round.goes_on(
            left > 0
                || pipeline.iter().any(|it| it[0].is_some())
                || held.iter().any(|it| !it.is_empty()),
        )? {
            // The selector chooses a cycle before the instruction books its place.
            let first = random.maybe(
                80,
                (0..units).filter(|&unit| left > 0 && !has(was_full, unit)),
            );
            let second = random
                .maybe(60, members(bench.port.spare.val()))
                .filter(|_| first.is_some() && ways == 2);
            was_full = bench.full.val();
            left -= u32::from(first.is_some());
            pipeline.push_back([first, second]);
            let (arriving, mut entering) =
                (pipeline.pop_front().unwrap_or_default(), vec![0; units]);
            for (way, port) in bench.port.ways.iter_mut().enumerate() {
                port.booked.next = bits(set_of([first, second][way]));
                let unit = arriving[way].unwrap_or(0);
                let is_sent = arriving[way].is_some() && random.chance(80);
                (port.sent.next, port.skipped.next) =
                    (is_sent, arriving[way].is_some() && !is_sent);
                port.issued.next = random_issued(&mut random, bits(1 << unit));
                held[unit].extend(is_sent.then_some(port.issued.next));
                entering[unit] += u32::from(is_sent);
            }
            (sinks.iter_mut().zip(bench.leaving.iter_mut()))
                .for_each(|(sink, port)| sink.drive(port));
            bench.settle()?;
            for unit in 0..units {
                expect_eq!(
                    bench,
                    bench.entered[unit].val().count.to_u32(),
                    entering[unit]
                );
                if let Some(issued) = sinks[unit].taken(&bench.leaving[unit])? {
                    expect_eq!(bench, Some(issued), held[unit].pop_front());
                }
                coverage.note(
                    "a queue that is nearly full",
                    held[unit].len() + ways >= depths[unit],
                );
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
