use heddle_hw::board::Description;
use heddle_hw::board::link::Executor;

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "link-executor",
    summary: "Carries out every command, and refuses bad ones at the right word",
    run,
};

const MEMORY_END: u32 = 32 << 20;
const REGISTERS_END: u32 = 0x8000;

/// An access, with whether it is to a register. A read's data is 0.
type Access = (bool, HostAccess);

/// What a read finds.
fn contents((register, access): Access) -> u32 {
    (access.address.to_u32() ^ u32::from(register)).wrapping_mul(0x9e37_79b9)
}

/// The accesses that a request makes, its reply's data, and whether it is refused.
fn reference(request: &[u32], description: &[u32]) -> (Vec<Access>, Vec<u32>, bool) {
    let (command, count, data) = (request[0] & 0xff, request[0] >> 16, &request[2..]);
    let values: Vec<Option<u32>> = match command {
        DESCRIBE => {
            let words = description.iter().take(count as usize).copied();
            return (vec![], words.collect(), count > Description::WORDS);
        }
        READ_MEMORY | READ_REGISTERS | CHECKSUM_MEMORY => vec![None; count as usize],
        WRITE_MEMORY | WRITE_REGISTERS => data.iter().copied().map(Some).collect(),
        FILL_MEMORY if !data.is_empty() => vec![Some(data[0]); count as usize],
        _ => return (vec![], vec![], true),
    };
    let (register, whole_line) = (command >= READ_REGISTERS, command == FILL_MEMORY);
    let end = if register { REGISTERS_END } else { MEMORY_END };
    let stride = if whole_line { 32 } else { 4 };
    let addresses = (request[1]..end).step_by(stride as usize);
    let accesses: Vec<Access> = (addresses
        .filter(|address| address % stride == 0)
        .zip(&values))
    .map(|(address, &value)| host_access(address, value))
    .map(|access| {
        (
            register,
            HostAccess {
                whole_line,
                ..access
            },
        )
    })
    .collect();
    let refused = accesses.len() < values.len();
    let reads = accesses.iter().filter(|(_, access)| !access.write);
    let mut found: Vec<u32> = reads.copied().map(contents).collect();
    if command == CHECKSUM_MEMORY {
        found = Vec::from_iter((!refused).then(|| crc32(&to_bytes(&found))));
    }
    (accesses, found, refused)
}

fn random_request(random: &mut Random) -> Vec<u32> {
    let command = random
        .maybe(10, [0, 8, 0x12, 0x82])
        .unwrap_or(1 + random.below(7));
    let address = match random.below(8) {
        0 => random.word(),
        1 => MEMORY_END - random.pick(&[0, 8, 64]),
        2 => REGISTERS_END - 8,
        3 => 4 * random.below(0x2000),
        _ => 32 * random.below(0x400),
    };
    let (tag, count, length) = (random.below(256), random.below(5), random.below(4));
    [
        vec![command | tag << 8 | count << 16, address],
        random.row(length),
    ]
    .concat()
}

fn run(options: &Options) -> Result<()> {
    let (config, board) = (Config::default(), quick_board());
    let description = to_words(&Description::new(&config, &board).to_bytes());
    let dut = Executor::new(&config, &board);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for (index, mut round) in (0..).zip(rounds(2)) {
        let state = [0, BUSY, 0, WAS_RESET][index];
        bench.busy.next = state == BUSY;
        bench.was_reset.next = state == WAS_RESET;
        let mut requests: Vec<_> = (0..100).map(|_| random_request(&mut random)).collect();
        requests
            .extend((state == BUSY).then(|| vec![DESCRIBE | (Description::WORDS + 1) << 16, 3]));

        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        let (mut memory, mut registers) = (Sink::new(&mut random), Sink::new(&mut random));
        let (mut owed_accesses, mut owed_words) = (VecDeque::new(), VecDeque::new());
        for request in requests {
            let (accesses, data, refused) = reference(&request, &description);
            let header = vec![request[0] | 0x80, request[1]];
            owed_accesses.extend(accesses);
            owed_words.extend(frame_words(
                &[header, data, vec![state | u32::from(refused)]].concat(),
            ));
            frame_words(&[request, random.row(1)].concat()).for_each(|word| source.push(word, ()));
        }
        while round.goes_on(!owed_words.is_empty())? {
            source.drive(&mut bench.request);
            sink.drive(&mut bench.reply);
            memory.drive(&mut bench.memory);
            registers.drive(&mut bench.registers);
            let offers = [(false, &bench.memory), (true, &bench.registers)];
            [bench.memory_data.next, bench.register_data.next] = offers.map(|(register, port)| {
                let noise = u32::from(!port.ready.next);
                (contents((register, port.payload.val())) ^ noise).to_bits()
            });
            bench.settle()?;
            source.taken(&bench.request);
            if let Some(word) = sink.taken(&bench.reply)? {
                expect_eq!(bench, Some(word), owed_words.pop_front());
            }
            let taken = [
                memory.taken(&bench.memory)?,
                registers.taken(&bench.registers)?,
            ];
            for (register, access) in [false, true].into_iter().zip(taken) {
                let Some(mut access) = access else { continue };
                if !access.write {
                    access.data = bits(0);
                }
                expect_eq!(bench, Some((register, access)), owed_accesses.pop_front());
            }
            bench.tick()?;
        }
        require!(
            bench,
            owed_accesses.is_empty() || !owed_words.is_empty(),
            "an access is missing"
        );
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
