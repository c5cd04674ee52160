//! The testbench plays the issue stage and both units, which answer each beat with random results.

use heddle_hw::core::register_file::RegisterFile;

use super::{location, row_location};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "register-file",
    summary: "Gives each instruction the values last written to its registers, despite conflicts",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "warps=5 registers=1280 lanes=8 collectors=4 bank_layout=swizzled bank_ports=dual",
    "warps=5 registers=1280 lanes=8",
    "warps=4 registers=1024 lanes=4 parallel_reads=false skip_empty_beats=false bank_layout=naive bank_ports=single",
    "warps=3 registers=768 lanes=16 collectors=1 bank_layout=swizzled bank_ports=single",
];

/// For each thread. That is two groups a warp.
const REGISTERS: u32 = 6;

/// By warp, register and thread. Those that were never written are zero.
type Values = BTreeMap<(usize, usize, usize), u32>;

/// A warp has one instruction at a time, which keeps hazards away.
struct InFlight {
    issued: Issued,
    beats: VecDeque<Beat>,
    writes_left: usize,
}

fn random_instruction(random: &mut Random, warp: usize, config: &Config) -> InFlight {
    let mut issued = Issued {
        operation: random.operation(&[Action::Add], config),
        unit: random.pick(&[arithmetic_unit(), arithmetic_unit(), memory_unit()]),
        register_base: (2 * warp).to_bits(),
        a: random.register(REGISTERS),
        b: random.register(REGISTERS),
        c: random.register(REGISTERS),
        scalar: random.bits(),
    };
    let dest = random.below(REGISTERS).to_bits();
    (
        issued.operation.destination.warp,
        issued.operation.destination.register,
    ) = (warp.to_bits(), dest);
    let mut placed = issued.operation;
    placed.destination.location = location(&issued, dest, config);
    InFlight {
        issued,
        beats: beats_of(placed, config).collect(),
        writes_left: first_threads(&placed, config).len(),
    }
}

fn operands(issued: &Issued, beat: &Beat, values: &Values, config: &Config) -> Rows {
    let warp = issued.operation.destination.warp.index();
    let row = |register: RegisterId, otherwise: u32| {
        let threads = (beat.first_thread.index()..).take(config.lanes() as usize);
        let value = |thread| values.get(&(warp, register.index(), thread)).copied();
        threads
            .map(|thread| {
                if register == RZ {
                    otherwise
                } else {
                    value(thread).unwrap_or(0)
                }
            })
            .collect()
    };
    [
        row(issued.a, 0),
        row(issued.b, issued.scalar.to_u32()),
        row(issued.c, 0),
    ]
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RegisterFile::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut values = Values::new();
    for mut round in rounds(1) {
        // These four are by unit.
        let mut issues = base_units().map(|_| Source::new(&mut random));
        let mut units = base_units().map(|_| Sink::new(&mut random));
        let mut results = base_units().map(|_| Source::<RowWrite, Vec<u32>>::new(&mut random));
        let mut unfinished = base_units().map(|_| None);
        let mut in_flight: BTreeMap<usize, InFlight> = BTreeMap::new();
        let (mut memory_order, mut instructions_left) = (VecDeque::new(), 50);
        while round.goes_on(instructions_left > 0 || !in_flight.is_empty())? {
            let idle = (0..config.warps() as usize).filter(|warp| !in_flight.contains_key(warp));
            if let Some(warp) = random.maybe(80, idle).filter(|_| instructions_left > 0) {
                let instruction = random_instruction(&mut random, warp, config);
                let unit = usize::from(instruction.issued.unit == base_units()[1]);
                issues[unit].push(instruction.issued, ());
                memory_order.extend((base_units()[unit] == memory_unit()).then_some(warp));
                in_flight.insert(warp, instruction);
                instructions_left -= 1;
            }
            issues[0].drive(&mut bench.port.issued[0]);
            issues[1].drive(&mut bench.port.issued[1]);
            for unit in 0..2 {
                units[unit].drive(&mut bench.units[unit].beat);
                if let Some(data) = results[unit].drive(&mut bench.units[unit].write) {
                    set_row(&mut bench.units[unit].write_data, data);
                }
            }
            bench.settle()?;

            issues[0].taken(&bench.port.issued[0]);
            issues[1].taken(&bench.port.issued[1]);
            coverage.note("a bank conflict", bench.counts.val().bank_conflict_cycles);
            let mut written = 0;
            for unit in 0..2 {
                if let Some((write, data)) = results[unit].taken(&bench.units[unit].write) {
                    let Destination {
                        warp,
                        register,
                        location,
                        ..
                    } = write.destination;
                    let first = write.first_thread.index();
                    let bank = row_location(location, first as u32, config).bank.index();
                    let trace = bench.trace[bank].write.val();
                    expect_eq!(
                        bench,
                        (trace.valid, trace.warp, trace.register),
                        (true, warp, register)
                    );
                    expect_eq!(
                        bench,
                        (trace.first_thread, trace.lanes),
                        (write.first_thread, write.lanes)
                    );
                    expect_eq!(bench, get_row(&bench.trace[bank].data), data);
                    let warp = warp.index();
                    values.extend(
                        members(write.lanes)
                            .map(|lane| ((warp, register.index(), first + lane), data[lane])),
                    );
                    in_flight.entry(warp).and_modify(|it| it.writes_left -= 1);
                    written += 1;
                }
                let beat = units[unit].taken(&bench.units[unit].beat)?;
                let collected = beat
                    .filter(|it| it.last)
                    .map(|it| it.operation.destination.warp.index());
                expect_eq!(bench, warp_of(bench.port.collected[unit].val()), collected);
                let Some(beat) = beat else {
                    continue;
                };
                let Beat {
                    operation: Operation { destination, .. },
                    first_thread,
                    lanes,
                    last,
                } = beat;
                let warp = destination.warp.index();
                let instruction = in_flight
                    .get_mut(&warp)
                    .context("a beat of no instruction")?;
                expect_eq!(
                    bench,
                    (Some(beat), base_units()[unit]),
                    (instruction.beats.pop_front(), instruction.issued.unit)
                );
                expect_eq!(
                    bench,
                    get_rows(&bench.units[unit].operands),
                    operands(&instruction.issued, &beat, &values, config)
                );
                require!(
                    bench,
                    unfinished[unit].is_none_or(|it| it == warp),
                    "two instructions' beats are mixed"
                );
                unfinished[unit] = (!last).then_some(warp);
                if last && base_units()[unit] == memory_unit() {
                    expect_eq!(bench, Some(warp), memory_order.pop_front());
                }
                results[unit].push(
                    RowWrite {
                        destination,
                        first_thread,
                        lanes,
                    },
                    random.row(config.lanes()),
                );
            }
            expect_eq!(
                bench,
                bench.trace.iter().filter(|it| it.write.val().valid).count(),
                written
            );
            in_flight.retain(|_, instruction| instruction.writes_left > 0);
            bench.tick()?;
        }
        // A reset keeps the registers, and does not stop a write.
        bench
            .units
            .iter_mut()
            .for_each(|unit| unit.write.valid.next = false);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
