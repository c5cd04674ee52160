use heddle_hw::common::{Fifo, FifoPointers, LongFifo, RegisteredFifo, RegisteredRam};

use crate::blocks::support::*;

pub const FIFO: Testbench = Testbench {
    name: "fifo",
    summary: "Keeps its items in order, and holds exactly its depth",
    run: |options| each_size(options, &[3, 2], fifo),
};

pub const LONG_FIFO: Testbench = Testbench {
    name: "long-fifo",
    summary: "Gives each item out in order, from two cycles after it came",
    run: |options| each_size(options, &[1, 4, 32], long_fifo),
};

pub const REGISTERED_FIFO: Testbench = Testbench {
    name: "registered-fifo",
    summary: "Gives each item out in the same cycle as a long queue does",
    run: |options| each_size(options, &[2, 8], registered_fifo),
};

pub const REGISTERED_RAM: Testbench = Testbench {
    name: "registered-ram",
    summary: "Shows a word a cycle after its address, whichever kind of RAM it is built from",
    run: |options| each_size(options, &[16, 32], registered_ram),
};

pub const POINTERS: Testbench = Testbench {
    name: "fifo-pointers",
    summary: "Counts and wraps, and ignores a push when full and a pop when empty",
    run: |options| each_size(options, &[5, 1, 64], pointers),
};

fn fifo(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Fifo::<Word>::new(depth), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let capacity = depth.next_power_of_two() as usize;
    for mut round in rounds(2) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        (0..100).for_each(|_| source.push(random.bits(), ()));
        let mut queue = VecDeque::new();
        while round.goes_on(!source.is_empty() || !queue.is_empty())? {
            source.drive(&mut bench.push);
            sink.drive(&mut bench.pop);
            bench.settle()?;

            expect_eq!(bench, bench.push.ready.val(), queue.len() < capacity);
            expect_eq!(bench, bench.pop.valid.val(), !queue.is_empty());
            coverage.note("a full queue", queue.len() == capacity);
            if let Some(item) = sink.taken(&bench.pop)? {
                expect_eq!(bench, Some(item), queue.pop_front());
            }
            queue.extend(source.taken(&bench.push).map(|(item, ())| item));
            bench.tick()?;
        }
        coverage.note("a reset that drops items", !queue.is_empty());
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn long_fifo(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(LongFifo::<Word>::new(depth), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let capacity = depth.max(2) as usize;
    for mut round in rounds(2) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        (0..200).for_each(|_| source.push(random.bits(), ()));
        let (mut queue, mut newest) = (VecDeque::new(), None);
        while round.goes_on(!source.is_empty() || !queue.is_empty() || newest.is_some())? {
            source.drive(&mut bench.push);
            sink.drive(&mut bench.pop);
            bench.settle()?;

            let is_full = queue.len() + newest.iter().len() == capacity;
            expect_eq!(
                bench,
                [bench.push.ready.val(), bench.pop.valid.val()],
                [!is_full, !queue.is_empty()]
            );
            coverage.note("a full queue", is_full);
            if let Some(item) = sink.taken(&bench.pop)? {
                expect_eq!(bench, Some(item), queue.pop_front());
            }
            queue.extend(newest);
            newest = source.taken(&bench.push).map(|(item, ())| item);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn registered_fifo(depth: u32, options: &Options) -> Result<()> {
    let dut = RegisteredFifo::<Word>::new(depth);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        (0..200).for_each(|_| source.push(random.bits(), ()));
        // Each item with the cycle from which it may leave.
        let (mut items, mut cycle) = (VecDeque::new(), 0);
        while round.goes_on(!source.is_empty() || !items.is_empty())? {
            source.drive(&mut bench.push);
            sink.drive(&mut bench.pop);
            bench.settle()?;

            let is_due = items.front().is_some_and(|&(_, due)| due <= cycle);
            expect_eq!(bench, bench.pop.valid.val(), is_due);
            let has_room = items.len() < depth as usize + usize::from(is_due);
            expect_eq!(bench, bench.push.ready.val(), has_room);
            coverage.note("a full queue", !has_room);
            if let Some(item) = sink.taken(&bench.pop)? {
                expect_eq!(bench, Some(item), items.pop_front().map(|it| it.0));
            }
            items.extend(
                source
                    .taken(&bench.push)
                    .map(|(item, ())| (item, cycle + 2)),
            );
            cycle += 1;
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn registered_ram(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RegisteredRam::<Word>::new(depth), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut words) = (Random::default(), vec![0; depth as usize]);
    for _ in 0..300 {
        let (read, written) = (random.below(depth) as usize, random.below(depth) as usize);
        let (writes, word) = (read != written && random.chance(70), random.word());
        (bench.read_address.next, bench.write_address.next) = (read.to_bits(), written.to_bits());
        (bench.write_enable.next, bench.write_data.next) = (writes, word.to_bits());
        bench.tick()?;
        expect_eq!(bench, bench.read_data.val().to_u32(), words[read]);
        if writes {
            words[written] = word;
        }
    }
    Ok(())
}

fn pointers(depth: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(FifoPointers::new(depth), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let capacity = u64::from(depth.max(2).next_power_of_two());
    for _ in 0..2 {
        let (mut pushed, mut popped) = (0, 0);
        for cycle in 0..500 {
            let filling = cycle / 200 != 1;
            let push = random.chance(if filling { 85 } else { 25 });
            let pop = random.chance(if filling { 25 } else { 85 });
            bench.push.next = push;
            bench.pop.next = pop;
            bench.settle()?;

            let count = pushed - popped;
            expect_eq!(bench, bench.count.val(), count);
            expect_eq!(bench, bench.has_room.val(), count < capacity);
            expect_eq!(bench, bench.has_item.val(), count > 0);
            expect_eq!(bench, bench.tail.val(), pushed % capacity);
            expect_eq!(bench, bench.head.val(), popped % capacity);
            coverage.note("both when full", push && pop && count == capacity);
            coverage.note("both when empty", push && pop && count == 0);
            pushed += u64::from(push && count < capacity);
            popped += u64::from(pop && count > 0);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
