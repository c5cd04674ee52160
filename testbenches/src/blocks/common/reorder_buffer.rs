use heddle_hw::common::ReorderBuffer;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "reorder-buffer",
    summary: "Takes answers in any order, and gives them out in the order of their bookings",
    run: |options| each_size(options, &[4, 128], check),
};

fn check(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ReorderBuffer::<Word>::new(depth), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let (mut sink, mut left) = (Sink::new(&mut random), 100 + 2 * depth);
        // Each place's ticket, and its answer once that has come.
        let mut places = VecDeque::<(_, Option<Word>)>::new();
        while round.goes_on(left > 0 || !places.is_empty())? {
            let unfilled = (0..places.len()).filter(|&it| places[it].1.is_none());
            let (filled, answer) = (random.maybe(70, unfilled), random.bits());
            (bench.fills.next, bench.answer.next) = (filled.is_some(), answer);
            bench.ticket.next = filled.map_or(random.bits(), |it| places[it].0);
            bench.books.next = left > 0 && random.chance(90);
            sink.drive(&mut bench.pop);
            bench.settle()?;

            let (has_room, oldest) = (
                places.len() < depth as usize,
                places.front().and_then(|it| it.1),
            );
            expect_eq!(
                bench,
                (bench.has_room.val(), bench.empty.val()),
                (has_room, places.is_empty())
            );
            expect_eq!(
                bench,
                bench.pop.valid.val().then(|| bench.pop.payload.val()),
                oldest
            );
            coverage.note("no room", !has_room);
            if let Some(index) = filled {
                places[index].1 = Some(answer);
            }
            if sink.taken(&bench.pop)?.is_some() {
                places.pop_front();
            }
            if bench.books.val() && has_room {
                places.push_back((bench.next_ticket.val(), None));
                left -= 1;
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
