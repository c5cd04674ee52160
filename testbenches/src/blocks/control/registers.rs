use heddle_hw::control::{ControlRegisters, FaultReport, map};
use heddle_isa::abi::{BLOCK_DIM_OFFSET, GRID_DIM_OFFSET};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "control-registers",
    summary: "Reads and writes the register map, for each stream, and ignores writes to one that is busy",
    run,
};

type Host = Bench<ControlRegisters>;

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ControlRegisters::new(&Config::default()), options, |dut| {
        &mut dut.clock
    })?;
    let mut random = Random::default();
    for _ in 0..3 {
        let setup = set_up(&mut bench, &mut random)?;
        launch(&mut bench, setup)?;
        read_everything(&mut bench, setup, &mut random)?;
    }
    each_config(options, &["streams=3"], streams)
}

/// Each stream keeps its own setup, and can be set up while another is busy.
fn streams(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ControlRegisters::new(config), options, |dut| &mut dut.clock)?;
    bench.busy.next = bits(0b010);
    for stream in [2, 1, 0] {
        write(&mut bench, map::STREAM, stream)?;
        // There is no stream 3.
        write(&mut bench, map::STREAM, 3)?;
        write(&mut bench, map::CODE_ADDRESS, 0x1000 << stream)?;
        let (_, constant) = write(&mut bench, map::CONSTANT_BANK + GRID_DIM_OFFSET, 5 + stream)?;
        expect_eq!(bench, bench.constant_write.val().stream.to_u32(), stream);
        let (starts, _) = write(&mut bench, map::CONTROL, map::START)?;
        expect_eq!(bench, [constant.is_some(), starts], [stream != 1; 2]);
        let found = [
            read(&mut bench, map::STREAM)?,
            read(&mut bench, map::CODE_ADDRESS)?,
        ];
        expect_eq!(bench, found, [stream, u32::from(starts) << (12 + stream)]);
    }
    let setups = [0, 1, 2].map(|stream| bench.setups[stream].val());
    let setups = setups.map(|it| (it.code_address.to_u32(), it.grid.x.to_u32()));
    expect_eq!(bench, setups, [(0x1000, 5), (0, 0), (0x4000, 7)]);
    expect_eq!(bench, read(&mut bench, map::STATUS)?, map::BUSY);
    expect_eq!(bench, read(&mut bench, map::BUSY_STREAMS)?, 0b10);

    bench.faulting.next = CoreIdentity {
        number: bits(9),
        stream: bits(2),
    };
    let culprit = [
        read(&mut bench, map::FAULT_CORE)?,
        read(&mut bench, map::FAULT_STREAM)?,
    ];
    expect_eq!(bench, culprit, [9, 2]);
    write(&mut bench, map::STREAM, 2)?;
    pulse(&mut bench, |dut| &mut dut.reset)?;
    expect_eq!(bench, bench.stream.val(), 0);
    Ok(())
}

/// Returns whether the write starts a launch, and the word of the constant bank that it writes.
fn write(bench: &mut Host, address: u32, data: u32) -> Result<(bool, Option<(u32, u32)>)> {
    bench.port.address.next = address.to_bits();
    bench.port.write_data.next = data.to_bits();
    bench.port.write.next = true;
    bench.settle()?;
    let (start, constant) = (bench.start.val(), bench.constant_write.val());
    bench.tick()?;
    bench.port.write.next = false;
    let word = (constant.index.to_u32(), constant.data.to_u32());
    Ok((start, constant.valid.then_some(word)))
}

fn read(bench: &mut Host, address: u32) -> Result<u32> {
    bench.port.address.next = address.to_bits();
    bench.settle()?;
    bench.counter.next = bits(counter(bench.counter_number.val().to_u32()));
    bench.tick()?;
    Ok(bench.port.read_data.val().to_u32())
}

/// A different 48-bit value for each counter.
fn counter(index: u32) -> u64 {
    (0x8123_4567_89ab + 0x0101_0101_0101 * u64::from(index)) % (1 << 48)
}

/// The registers that can be written and read back.
fn settings(setup: LaunchSetup) -> [(u32, u32); 6] {
    [
        (map::PRIORITY, setup.priority.to_u32()),
        (map::CODE_ADDRESS, setup.code_address.to_u32()),
        (map::THREAD_REGISTERS, setup.thread_registers.to_u32()),
        (map::SHARED_BYTES, 4 * setup.windows.shared_words.to_u32()),
        (map::LOCAL_BYTES, 4 * setup.windows.local_words.to_u32()),
        (map::LOCAL_ADDRESS, setup.windows.local_address.to_u32()),
    ]
}

fn set_up(bench: &mut Host, random: &mut Random) -> Result<LaunchSetup> {
    let setup = LaunchSetup {
        code_address: random.bits() & 0xffff_ffe0,
        thread_registers: random.bits(),
        priority: random.bits(),
        windows: Windows {
            shared_words: random.bits(),
            local_words: random.bits(),
            local_address: random.bits() & 0xffff_ff80,
        },
        block: random.coordinates(),
        grid: random.coordinates(),
    };
    let ignored = [(map::STATUS, u32::MAX), (map::CONTROL, map::ABORT)];
    for (address, data) in settings(setup).into_iter().chain(ignored) {
        expect_eq!(bench, write(bench, address, data)?, (false, None));
    }
    let mut constants = vec![(0x40, random.word()), (0x1ffc, random.word())];
    for (offset, size) in [
        (BLOCK_DIM_OFFSET, setup.block),
        (GRID_DIM_OFFSET, setup.grid),
    ] {
        let words = [size.x.to_u32(), size.y.to_u32(), size.z.to_u32()];
        constants.extend((offset..).step_by(4).zip(words));
    }
    for (offset, data) in constants {
        let effect = write(bench, map::CONSTANT_BANK + offset, data)?;
        expect_eq!(bench, effect, (false, Some((offset / 4, data))));
    }
    expect_eq!(bench, bench.setups[0].val(), setup);
    Ok(setup)
}

fn launch(bench: &mut Host, setup: LaunchSetup) -> Result<()> {
    bench.fault.next = FaultReport::default();
    expect_eq!(bench, write(bench, map::CONTROL, map::START)?, (true, None));
    bench.busy.next = bits(1);

    // While it is busy, writes do nothing but abort.
    let addresses = settings(setup).map(|(address, _)| address);
    for address in addresses
        .into_iter()
        .chain([map::CONTROL, map::CONSTANT_BANK])
    {
        expect_eq!(bench, write(bench, address, !map::ABORT)?, (false, None));
        expect_eq!(bench, bench.abort.val(), false);
    }
    expect_eq!(bench, bench.setups[0].val(), setup);
    expect_eq!(bench, read(bench, map::STATUS)?, map::BUSY);
    write(bench, map::CONTROL, map::ABORT)?;
    expect_eq!(bench, bench.abort.val(), true);
    bench.busy.next = bits(0);
    Ok(())
}

fn read_everything(bench: &mut Host, setup: LaunchSetup, random: &mut Random) -> Result<()> {
    let fault = FaultReport {
        cause: random.pick(&[FaultCause::IllegalInstruction, FaultCause::DoesNotFit]),
        block: random.coordinates(),
        warp_in_block: random.bits(),
        pc: random.bits(),
        threads: random.bits(),
        address: random.bits(),
    };
    bench.fault.next = fault;
    let mut registers = BTreeMap::from([
        (map::STATUS, map::FAULTED),
        (map::FAULT_CAUSE, fault.cause as u32),
        (map::FAULT_WARP, fault.warp_in_block.to_u32()),
        (map::FAULT_PC, fault.pc.to_u32()),
        (map::FAULT_THREADS, fault.threads.to_u32()),
        (map::FAULT_ADDRESS, fault.address.to_u32()),
        (map::FAULT_BLOCK, fault.block.x.to_u32()),
        (map::FAULT_BLOCK + 4, fault.block.y.to_u32()),
        (map::FAULT_BLOCK + 8, fault.block.z.to_u32()),
    ]);
    registers.extend(settings(setup));
    for index in 0..(map::CONSTANT_BANK - map::COUNTERS) / 8 {
        registers.insert(map::COUNTERS + 8 * index, counter(index) as u32);
        registers.insert(map::COUNTERS + 8 * index + 4, (counter(index) >> 32) as u32);
    }
    let far = [
        0x1004,
        0x1100,
        map::CONSTANT_BANK,
        map::CONSTANT_BANK + 0x100,
    ];
    for address in (0..0x310).step_by(4).chain(far) {
        let expected = registers.get(&address).copied().unwrap_or(0);
        expect_eq!(bench, (address, read(bench, address)?), (address, expected));
    }
    Ok(())
}
