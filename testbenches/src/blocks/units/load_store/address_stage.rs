use heddle_hw::units::load_store::{AddressStage, BufferRow};

use super::reference::{Lanes, repeated, size_of};
use super::stimulus::{launch_warps, random_program, windows};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "address-stage",
    summary: "Adds base and offset, finds each lane's space and the bad addresses, and drops idle beats",
    run: |options| {
        each_config(
            options,
            &[
                "lanes=8",
                "lanes=1 memory_bytes=68KiB",
                "lanes=32 memory_bytes=2GiB",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(AddressStage::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    bench.windows.next = windows();
    launch_warps(&mut bench, |dut| &mut dut.new_warp, config)?;
    let mut count = 0;
    for mut round in rounds(1) {
        let (mut source, mut pace) = (Source::new(&mut random), Pace::new(&mut random));
        for instruction in random_program(&mut random, config, 35 + config.lanes(), 30) {
            for (beat, rows) in instruction.beats(&mut random, config) {
                source.push(beat, (rows, instruction.clone()));
            }
        }
        let (mut held, mut data) = (None::<Lanes>, None);
        while round.goes_on(!source.is_empty() || held.is_some())? {
            if let Some((rows, _)) = source.drive(&mut bench.beat) {
                set_rows(&mut bench.operands, rows);
            }
            let advance = pace.go();
            bench.advance.next = advance;
            bench.settle()?;

            expect_eq!(bench, bench.has_access.val(), held.is_some());
            if let Some(held) = held.take_if(|_| advance) {
                let access = bench.access.val();
                held.check(access, &bench.lanes)?;
                coverage.note("a shuffle", access.shuffle);
                coverage.note("a misaligned address", access.misaligned.any());
                coverage.note("an address out of range", access.out_of_range.any());
            }
            if let Some(data) = data.take_if(|_| advance) {
                expect_eq!(
                    bench,
                    (
                        bench.has_data.val(),
                        bench.data_row.val(),
                        get_row(&bench.data)
                    ),
                    data
                );
            }
            expect_eq!(bench, bench.beat.ready.val(), advance);
            if let Some((beat, ([_, b, c], mut instruction))) = source.taken(&bench.beat) {
                let Operation {
                    action,
                    part,
                    modifiers,
                    ..
                } = beat.operation;
                let is_early = part.more && action != Action::Stage;
                instruction.buffer = count % 4;
                count += u32::from(beat.last && !is_early);
                held = Lanes::of(&instruction, &beat, config).filter(|_| !is_early);
                coverage.note("an early part", is_early);
                let row = BufferRow {
                    buffer: instruction.buffer.to_bits(),
                    expects: part.expects,
                    first_thread: beat.first_thread,
                    turn: (4 * part.index.to_u32() / (modifiers.span.to_u32() + 1)).to_bits(),
                };
                let values = if part.expects { b } else { c };
                data = Some((
                    true,
                    row,
                    values
                        .iter()
                        .map(|&it| repeated(it, size_of(action)))
                        .collect(),
                ));
            }
            bench.tick()?;
        }
        bench.beat.valid.next = false;
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
