use heddle_hw::units::load_store::{ResponseStage, ResultQueue, widened};

use super::reference::fresh_memory;
use super::results::Results;
use super::stimulus::random_groups;
use crate::blocks::support::*;

const SETTINGS: &[&str] = &["lanes=8", "lanes=2", "lanes=4 shared_banks=16 schedulers=2"];

pub const QUEUE: Testbench = Testbench {
    name: "result-queue",
    summary: "Turns answers into rows of registers, and completes each instruction after its last row",
    run: |options| each_config(options, SETTINGS, queue),
};

pub const STAGE: Testbench = Testbench {
    name: "response-stage",
    summary: "Gives each lane its words of an answer, extended, in whatever order the answers come",
    run: |options| each_config(options, SETTINGS, stage),
};

struct Answer {
    reply: Reply,
    row: Vec<u32>,
    /// By column: its value, as it goes to the register.
    values: Vec<u32>,
}

/// Now and then two change places, but an instruction's last answer stays its last.
fn random_answers(random: &mut Random, config: &Config, results: &mut Results) -> VecDeque<Answer> {
    let (config, mut memory, mut answers) =
        (&widened(config), fresh_memory(), VecDeque::<Answer>::new());
    for group in random_groups(random, config, 40)
        .iter()
        .filter(|it| !it.access.expects)
    {
        let (reply, row) = (group.reply(config), group.found(&memory, config));
        let (loaded, mut values) = (group.apply(&mut memory.clone(), config), vec![0; row.len()]);
        for (column, word) in group.columns(config) {
            values[column] = loaded[&(word.lane.index(), word.part.to_u32())];
        }
        results.expect(group, &mut memory, config);
        let passes = !reply.last && !answers.is_empty() && random.chance(20);
        answers.insert(
            answers.len() - usize::from(passes),
            Answer { reply, row, values },
        );
    }
    answers
}

fn queue(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ResultQueue::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut results, mut pace) = (Results::default(), Pace::new(&mut random));
        let mut answers = random_answers(&mut random, config, &mut results);
        let mut banks = Pace::new(&mut random);
        // Answers go on coming for some cycles after there is no room.
        let mut had_room = VecDeque::from([true; 6]);
        while round.goes_on(!results.is_empty() || !bench.empty.val())? {
            had_room.push_back(bench.has_room.val());
            coverage.note("no room", !bench.has_room.val());
            let may_push = had_room.pop_front() == Some(true) && pace.go();
            let answer = answers.pop_front_if(|_| may_push);
            bench.push.next = answer.is_some();
            if let Some(answer) = answer {
                bench.reply.next = answer.reply;
                set_row(&mut bench.words, &answer.values);
            }
            bench.advance.next = banks.go();
            if bench.advance.next && bench.writes.val() {
                results.write(bench.write.val(), &get_row(&bench.row))?;
            }
            if bench.advance.next && bench.completes.val() {
                results.complete(bench.write.val().destination)?;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn stage(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ResponseStage::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut results, mut pace) = (Results::default(), Pace::new(&mut random));
        let mut answers = random_answers(&mut random, config, &mut results);
        let mut banks = Vec::from_iter(bench.writes.iter().map(|_| Sink::new(&mut random)));
        while round.goes_on(!results.is_empty())? {
            let answer = answers.pop_front_if(|_| bench.has_room.val() && pace.go());
            bench.answers.next = answer.is_some();
            bench.answered.next = answer.as_ref().map(|it| it.reply).unwrap_or_default();
            bench.tick()?;
            set_row(
                &mut bench.words,
                &answer.map_or(random.row(32), |it| it.row),
            );
            for (index, bank) in banks.iter_mut().enumerate() {
                if let Some(destination) = completed(bench.completions[index].val()) {
                    results.complete(destination)?;
                }
                bank.drive(&mut bench.writes[index]);
            }
            bench.settle()?;
            for (index, bank) in banks.iter_mut().enumerate() {
                if let Some(write) = bank.taken(&bench.writes[index])? {
                    expect_eq!(
                        bench,
                        write.destination.warp.index() % bench.writes.len(),
                        index
                    );
                    results.write(write, &get_row(&bench.write_data[index]))?;
                }
            }
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
