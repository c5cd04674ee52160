use heddle_hw::memory::dram::{DramChannel, DramController, ENTRIES, RowScheduler};
use heddle_isa::DramScheduler;

use crate::blocks::support::*;

const SETTINGS: &[&str] = &[
    "dram=banked dram_banks=2 dram_row_bytes=64",
    "dram=banked dram_banks=4 dram_row_bytes=32 dram_scheduler=fifo",
];

pub const ALL: &[Testbench] = &[SCHEDULER, CONTROLLER, CHANNEL];

const SCHEDULER: Testbench = Testbench {
    name: "dram-scheduler",
    summary: "Chooses the oldest request, or with FR-FCFS the oldest whose row is open",
    run: |options| each_config(options, SETTINGS, check_scheduler),
};

const CONTROLLER: Testbench = Testbench {
    name: "dram-controller",
    summary: "Reorders requests, answers as if it had not, and counts the hits in open rows",
    run: |options| each_config(options, SETTINGS, check_controller),
};

const CHANNEL: Testbench = Testbench {
    name: "dram-channel",
    summary: "Turns loads and stores into a DRAM's requests, with or without a controller",
    run: |options| each_config(options, &["dram=ideal", SETTINGS[0]], check_channel),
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

fn random_client(random: &mut Random, reference: &mut Memory) -> LineClient<LineRequest> {
    let lines = Vec::from_iter((0..150).map(|_| random.below(12)));
    LineClient::of_data(random, reference, READS_AND_WRITES, &lines)
}

fn check_controller(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DramController::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        // One memory gets the requests in the client's order, and one in the controller's.
        let (mut in_order, mut dram) = (Memory::default(), Memory::default());
        let (mut client, mut server) = (
            random_client(&mut random, &mut in_order),
            MemoryServer::new(&mut random),
        );
        let (mut rows, mut counted, mut found) = (OpenRows::default(), [0; 2], [0; 2]);
        let mut is_held_up = true;
        while round.goes_on(client.is_waiting())? {
            client.drive(&mut bench.dut.port.request, &mut bench.dut.port.response);
            // Nothing is taken until it has filled.
            is_held_up &= bench.port.request.ready.val() || counted == [0; 2];
            bench.port.response.ready.next &= !is_held_up;
            server.drive(&mut bench.dut.dram.request, &mut bench.dut.dram.response);
            bench.settle()?;

            coverage.note("no room", !bench.port.request.ready.val());
            client.check(&bench.port.request, &bench.port.response)?;
            if let Some(request) =
                server.serve(&bench.dram.request, &bench.dram.response, |it| {
                    dram.apply(it)
                })?
            {
                let row = 32 * request.line.to_u32() / config.dram_row_bytes();
                found[usize::from(rows.open(config, row))] += 1;
            }
            counted[0] += u32::from(bench.counts.val().counts.dram_row_misses);
            counted[1] += u32::from(bench.counts.val().counts.dram_row_hits);
            bench.tick()?;
        }
        if !client.is_waiting() {
            expect_eq!(bench, (counted, &dram), (found, &in_order));
        }
        (
            bench.port.request.valid.next,
            bench.dram.response.valid.next,
        ) = (false, false);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn check_channel(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DramChannel::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut memory, mut reference) =
        (Random::default(), Memory::default(), Memory::default());
    let (mut client, mut dram) = (
        random_client(&mut random, &mut reference),
        MemoryServer::new(&mut random),
    );
    let mut round = Round::whole();
    while round.goes_on(client.is_waiting())? {
        client.drive(&mut bench.dut.port.request, &mut bench.dut.port.response);
        dram.drive(&mut bench.dut.dram.request, &mut bench.dut.dram.response);
        bench.settle()?;
        client.check(&bench.port.request, &bench.port.response)?;
        dram.serve(&bench.dram.request, &bench.dram.response, |it| {
            memory.serve(it)
        })?;
        bench.tick()?;
    }
    require!(
        bench,
        memory == reference,
        "the DRAM has not had every write"
    );
    Ok(())
}
