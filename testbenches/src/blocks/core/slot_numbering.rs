use heddle_hw::core::SlotNumbering;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "slot-numbering",
    summary: "Turns each partition's warp numbers into slots and back, on every connection",
    run: |options| {
        each_config(
            options,
            &["lanes=2 warps=10 schedulers=4", "lanes=2 warps=3"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(SlotNumbering::new(config), options)?;
    let (mut random, partitions) = (Random::default(), config.schedulers() as usize);
    for _ in 0..60 {
        // One warp speaks on every connection, and is spoken of on every connection.
        let slot = random.index(config.warps() as usize);
        let (owner, number) = (slot % partitions, slot / partitions);
        bench.dispatcher.new_warp.next = random.launch(Some(slot));
        (bench.cache_event.next.valid, bench.cache_event.next.warp) = (true, slot.to_bits());
        let destination = Destination {
            warp: slot.to_bits(),
            ..random.destination(1)
        };
        for index in 0..partitions {
            let fetch = &mut bench.fetch[index];
            fetch.lookup.hit.next = random.warp_pc(Some((slot, 4)));
            fetch.lookup.refused.next = random.event(Some(slot));
            fetch.instructions.fetched.next = random.warp_pc(Some((slot, 6)));
            bench.barriers[index].waiting.next = bits(set_of([slot]));
            let unit = &mut bench.load_store[index];
            (unit.write.valid.next, unit.write.payload.next.destination) =
                (index == owner, destination);
            unit.completion.next = random.completion((index == owner).then_some(destination));

            let (port, own) = (
                &mut bench.partitions[index],
                (index == owner).then_some(number),
            );
            port.dispatcher.new_warp_ready.next = own.is_some();
            port.dispatcher.resident.next = bits(set_of(own));
            (port.barriers.running.next, port.barriers.accessing.next) =
                (bits(set_of(own)), bits(set_of(own)));
            port.fault.next.cause = own.map_or(FaultCause::None, |_| FaultCause::Trap);
            port.fault.next.warp = number.to_bits();
            port.fetch.lookup.request.payload.next.warp = number.to_bits();
            port.barriers.arrival.next.member.warp = number.to_bits();
            port.barriers.tally_reader.next = number.to_bits();
            port.load_store.beat.payload.next.operation.destination.warp = number.to_bits();
        }
        bench.settle()?;

        let barriers = &bench.barriers[owner];
        let slots = [
            bench.fault.val().warp,
            bench.fetch[owner].lookup.request.payload.val().warp,
            barriers.arrival.val().member.warp,
            barriers.tally_reader.val(),
            bench.load_store[owner]
                .beat
                .payload
                .val()
                .operation
                .destination
                .warp,
        ];
        expect_eq!(bench, slots.map(|it| it.index()), [slot; 5]);
        let sets = [
            &bench.dispatcher.resident,
            &barriers.running,
            &barriers.accessing,
        ];
        expect_eq!(bench, sets.map(|it| it.val().to_u64()), [set_of([slot]); 3]);
        expect_eq!(bench, bench.started.val(), bench.dispatcher.new_warp.next);
        for (index, port) in bench.partitions.iter().enumerate() {
            let (launch, event, write) = (
                port.dispatcher.new_warp.val(),
                port.cache_event.val(),
                &port.load_store.write,
            );
            let heard = [
                launch.valid.then(|| launch.warp.index()),
                event.valid.then(|| event.warp.index()),
                place_of(port.fetch.lookup.hit.val()).map(|it| it.0),
                warp_of(port.fetch.lookup.refused.val()),
                place_of(port.fetch.instructions.fetched.val()).map(|it| it.0),
                members(port.barriers.waiting.val()).next(),
                write
                    .valid
                    .val()
                    .then(|| write.payload.val().destination.warp.index()),
                completed(port.load_store.completion.val()).map(|it| it.warp.index()),
            ];
            expect_eq!(bench, heard, [(index == owner).then_some(number); 8]);
        }
    }
    Ok(())
}
