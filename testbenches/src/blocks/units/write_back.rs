use heddle_hw::units::WriteBack;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "write-back",
    summary: "Loses no beat while the banks stall, and completes a cycle after the last write",
    run: |options| each_config(options, &["lanes=8", "lanes=1", "lanes=32"], check),
};

/// Cycles from a beat's start to its `valid`.
const LATENCY: usize = 9;

/// What the arithmetic unit still owes for the beats that it has taken.
#[derive(Default)]
pub struct Owed {
    writes: VecDeque<(RowWrite, Vec<u32>, bool)>,
    /// Each with the threads that execute, their flags, and how many writes come before it.
    completions: VecDeque<(Destination, u32, u32, usize)>,
    flags: u32,
    written: usize,
    /// The previous cycle wrote an instruction's last beat.
    completes_now: bool,
}

impl Owed {
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.completions.is_empty()
    }

    /// Adds a beat, with each lane's value and flag.
    pub fn add(&mut self, beat: Beat, results: &[(u32, bool)]) {
        let Beat {
            operation,
            first_thread,
            lanes,
            last,
        } = beat;
        let destination = operation.destination;
        if destination.register != RZ && lanes != 0 {
            let values = members(lanes).map(|lane| results[lane].0).collect();
            self.writes.push_back((
                RowWrite {
                    destination,
                    first_thread,
                    lanes,
                },
                values,
                last,
            ));
        }
        let sets_predicate = destination.predicate != PT;
        let flags = set_of(members(lanes).filter(|&lane| sets_predicate && results[lane].1));
        self.flags |= (flags as u32) << first_thread.index();
        if last {
            let (threads, flags) = (
                operation.execute_mask.to_u32(),
                if sets_predicate {
                    std::mem::take(&mut self.flags)
                } else {
                    0
                },
            );
            self.completions.push_back((
                destination,
                threads,
                flags,
                self.written + self.writes.len(),
            ));
        }
    }

    /// Checks one cycle's outputs.
    pub fn check<B: Block>(
        &mut self,
        bench: &Bench<B>,
        write: Option<(RowWrite, Vec<u32>)>,
        predicate: PredicateWrite,
        completion: Completion,
    ) -> Result<()> {
        require!(
            bench,
            completion.valid || !self.completes_now,
            "a completion is late"
        );
        if let Some(actual) = completed(completion) {
            let (destination, threads, flags, writes) = self
                .completions
                .pop_front()
                .context("a completion too many")?;
            expect_eq!(bench, (actual, self.written), (destination, writes));
            expect_eq!(bench, predicate.valid, destination.predicate != PT);
            if predicate.valid {
                expect_eq!(
                    bench,
                    (predicate.warp, predicate.predicate),
                    (destination.warp, destination.predicate)
                );
                expect_eq!(
                    bench,
                    (predicate.mask.to_u32(), predicate.value.to_u32() & threads),
                    (threads, flags)
                );
            }
        } else {
            expect_eq!(bench, predicate.valid, false);
        }
        self.completes_now = false;
        if let Some((actual, row)) = write {
            let (expected, values, last) = self.writes.pop_front().context("a write too many")?;
            expect_eq!(
                bench,
                (actual, active(&row, actual.lanes)),
                (expected, values)
            );
            (self.written, self.completes_now) = (self.written + 1, last);
        }
        Ok(())
    }
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WriteBack::new(config, LATENCY as u32), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let operations = (0..8 * config.lanes()).map(|_| random.operation(&[Action::Add], config));
        let mut beats: VecDeque<Beat> = operations.flat_map(|it| beats_of(it, config)).collect();
        let (mut sink, mut owed) = (Sink::new(&mut random), Owed::default());
        let mut pipeline: VecDeque<Option<Beat>> = vec![None; LATENCY].into();
        let mut announced = None;
        while round.goes_on(
            !beats.is_empty()
                || announced.is_some()
                || !owed.is_empty()
                || pipeline.iter().any(Option::is_some),
        )? {
            let arriving = pipeline.pop_front().flatten();
            let results: Vec<(u32, bool)> = (0..config.lanes())
                .map(|_| (random.word(), random.chance(50)))
                .collect();
            bench.valid.next = arriving.is_some();
            bench.beat.next = arriving.unwrap_or_default();
            for (lane, &(value, flag)) in bench.results.iter_mut().zip(&results) {
                lane.next = LaneResult {
                    value: value.to_bits(),
                    flag,
                };
            }
            sink.drive(&mut bench.write);
            bench.settle()?;

            let write = sink
                .taken(&bench.write)?
                .map(|write| (write, get_row(&bench.write_data)));
            owed.check(
                &bench,
                write,
                bench.predicate_write.val(),
                bench.completion.val(),
            )?;
            if let Some(beat) = std::mem::replace(&mut announced, arriving) {
                owed.add(beat, &results);
            }
            // A beat starts whenever it may, which tests the promise of `has_room` to its limit.
            coverage.note("no room", !bench.has_room.val() && owed.writes.len() > 4);
            pipeline.push_back(beats.pop_front_if(|_| bench.has_room.val()));
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
