use heddle_hw::memory::L2Slice;
use heddle_hw::memory::cache::Shape;
use heddle_hw::memory::interconnect::{Client, Purpose, RequestPacket};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "shared-cache",
    summary: "A slice of the L2 acts as memory that does atomics, and the DRAM has all of it after a flush",
    run: |options| each_config(options, &["cores=2 l2_bytes=512"], check),
};

const REQUESTS: u32 = 400;

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(L2Slice::new(&Shape::of_l2(config)), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (mut memory, mut dram) = (Memory::default(), MemoryServer::new(&mut random));
    for _ in 0..2 {
        // The host writes to lines that the slice may hold.
        memory.write(0, &random.bytes::<512>());
        pulse(&mut bench, |dut| &mut dut.invalidate)?;
        let (mut requests, mut responses) = (Source::new(&mut random), Sink::new(&mut random));
        // By ticket: the line that each request finds, unless it is a store.
        let (mut owed, mut reference) = (BTreeMap::new(), memory.clone());
        for ticket in 0..REQUESTS {
            let (kind, spread) = (random.pick(WITH_ATOMICS), random.pick(&[2, 28]));
            let line = random.below(spread);
            let request = line_request(&mut random, &reference, kind, line);
            let client = Client {
                core: random.bits(),
                purpose: Purpose::Data,
                ticket: ticket.to_bits(),
            };
            let found = reference.apply(request);
            owed.insert(
                ticket,
                (client, (kind != AccessKind::Store).then_some(found)),
            );
            requests.push(
                RequestPacket {
                    client,
                    partition: bits(0),
                    request,
                },
                (),
            );
        }
        // The requests, and the write-backs.
        let (mut counted, mut written, mut has_flushed, mut round) =
            ([0; 2], 0, false, Round::whole());
        while round.goes_on(!has_flushed || bench.flushing.val())? {
            has_flushed |= owed.is_empty();
            bench.flush.next = owed.is_empty() && !bench.flushing.val();
            requests.drive(&mut bench.request);
            responses.drive(&mut bench.response);
            dram.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            requests.taken(&bench.request);
            let asked = dram.serve(&bench.memory.request, &bench.memory.response, |it| {
                memory.apply(it)
            })?;
            require!(
                bench,
                asked.is_none_or(|it| it.kind != AccessKind::Atomic),
                "the DRAM gets an atomic"
            );
            written += u32::from(asked.is_some_and(|it| it.kind == AccessKind::Store));
            let counts = bench.counts.val().counts;
            counted[0] += u32::from(counts.l2_hits)
                + u32::from(counts.l2_misses)
                + u32::from(counts.l2_writes);
            counted[1] += u32::from(counts.l2_write_backs);
            coverage.note("a hit", counts.l2_hits);
            if let Some(packet) = responses.taken(&bench.response)? {
                let (client, line) = owed
                    .remove(&packet.client.ticket.to_u32())
                    .context("an answer too many")?;
                expect_eq!(
                    bench,
                    (packet.client, packet.line),
                    (client, line.unwrap_or(packet.line))
                );
            }
            bench.tick()?;
        }
        require!(
            bench,
            memory == reference,
            "the DRAM has not had every write"
        );
        expect_eq!(bench, counted, [REQUESTS, written]);
        bench.memory.response.valid.next = false;
    }
    coverage.complete()
}
