use heddle_hw::memory::dram::{DramController, ENTRIES, RowScheduler};
use heddle_isa::DramScheduler;

use crate::blocks::support::*;

const SETTINGS: &[&str] = &[
    "dram=banked dram_banks=2 dram_row_bytes=64",
    "dram=banked dram_banks=4 dram_row_bytes=32 dram_scheduler=fifo",
];

pub const SCHEDULER: Testbench = Testbench {
    name: "dram-scheduler",
    summary: "Chooses the oldest request, or with FR-FCFS the oldest whose row is open",
    run: |options| each_config(options, SETTINGS, check_scheduler),
};

pub const CONTROLLER: Testbench = Testbench {
    name: "dram-controller",
    summary: "Reorders requests, answers as if it had not, and counts the hits in open rows",
    run: |options| each_config(options, SETTINGS, check_controller),
};

/// By bank.
#[derive(Default)]
struct OpenRows(BTreeMap<u32, u32>);

impl OpenRows {
    fn has(&self, config: &Config, row: u32) -> bool {
        self.0.get(&(row % config.dram_banks())) == Some(&row)
    }

    /// Gives whether it was open already.
    fn open(&mut self, config: &Config, row: u32) -> bool {
        self.0.insert(row % config.dram_banks(), row) == Some(row)
    }
}

fn check_scheduler(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RowScheduler::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let may_reorder = config.dram_scheduler() == DramScheduler::FirstReady;
    for round in 0..3 {
        // Each request's number and row, the oldest first.
        let (mut waiting, mut count) = (Vec::<(u32, u32)>::new(), 0);
        let mut rows = OpenRows::default();
        for cycle in 0.. {
            let is_filling = cycle < 150;
            if !is_filling && (waiting.is_empty() || round == 0) {
                break;
            }
            let ready = waiting
                .iter()
                .position(|it| may_reorder && rows.has(config, it.1));
            let (place, oldest) = (ready.unwrap_or(0), waiting.first().map_or(count, |it| it.0));
            let enters = is_filling && count - oldest < ENTRIES && random.chance(70);
            let (sends, row) = (!waiting.is_empty() && random.chance(55), random.below(7));
            (bench.enters.next, bench.sends.next) = (enters, sends);
            bench.newest.next = (count % ENTRIES).to_bits();
            bench.newest_row.next = row.to_bits();
            bench.oldest.next = (oldest % ENTRIES).to_bits();
            bench.settle()?;

            expect_eq!(bench, bench.has_choice.val(), !waiting.is_empty());
            if sends {
                let (number, row) = waiting.remove(place);
                expect_eq!(bench, bench.choice.val().to_u32(), number % ENTRIES);
                expect_eq!(bench, bench.is_open.val(), rows.open(config, row));
                coverage.note("an older request is passed", place > 0 || !may_reorder);
                coverage.note("the ring has wrapped", count % ENTRIES < oldest % ENTRIES);
            }
            if enters {
                waiting.push((count, row));
                count += 1;
            }
            bench.tick()?;
        }
        (bench.enters.next, bench.sends.next) = (false, false);
        match waiting.is_empty() {
            true => pulse(&mut bench, |dut| &mut dut.forget)?,
            false => pulse(&mut bench, |dut| &mut dut.reset)?,
        }
    }
    coverage.complete()
}

fn check_controller(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DramController::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let (mut requests, mut responses) = (Source::new(&mut random), Sink::new(&mut random));
        let mut server = MemoryServer::new(&mut random);
        // One memory gets the requests in the client's order, and one in the controller's.
        let (mut in_order, mut dram) = (Memory::default(), Memory::default());
        let mut owed = VecDeque::new();
        for _ in 0..150 {
            let request = super::random_request(&mut random, 12).access;
            requests.push(request, ());
            owed.push_back(in_order.serve(request));
        }
        let (mut rows, mut counted, mut found) = (OpenRows::default(), [0; 2], [0; 2]);
        let mut is_held_up = true;
        while round.goes_on(!owed.is_empty())? {
            requests.drive(&mut bench.request);
            // Nothing is taken until the ring has filled.
            is_held_up &= bench.request.ready.val() || counted == [0; 2];
            responses.drive(&mut bench.response);
            bench.response.ready.next &= !is_held_up;
            server.drive(&mut bench.dut.dram_request, &mut bench.dut.dram_response);
            bench.settle()?;

            coverage.note("a full ring", !bench.request.ready.val());
            requests.taken(&bench.request);
            let sent = server.serve(&bench.dram_request, &bench.dram_response, |it| {
                dram.serve(it)
            })?;
            if let Some(request) = sent {
                let row = request.address.to_u32() / config.dram_row_bytes();
                found[usize::from(rows.open(config, row))] += 1;
            }
            counted[0] += u32::from(bench.counts.val().dram_row_misses);
            counted[1] += u32::from(bench.counts.val().dram_row_hits);
            if let Some(line) = responses.taken(&bench.response)? {
                expect_eq!(bench, Some(line), owed.pop_front());
            }
            bench.tick()?;
        }
        if owed.is_empty() {
            expect_eq!(bench, (counted, &dram), (found, &in_order));
        }
        (bench.request.valid.next, bench.dram_response.valid.next) = (false, false);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
