use heddle_hw::units::load_store::{BufferRow, RequestStage};

use super::reference::{fresh_memory, repeated, size_of};
use super::stimulus::{LOCAL_ADDRESS, random_program};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "request-stage",
    summary: "Makes of each group a request that does what its threads would do in turn",
    run: |options| {
        each_config(
            options,
            &["lanes=8 shared_bytes=2048", "lanes=1 shared_bytes=2048"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(RequestStage::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    bench.local_address.next = LOCAL_ADDRESS.to_bits();
    let (mut memory, mut reference) = (fresh_memory(), fresh_memory());
    for instruction in random_program(&mut random, config, 30 + 8 * config.lanes(), 0) {
        bench.goes.next = false;
        for (beat, [_, b, c]) in instruction.beats(&mut random, config) {
            let Operation {
                action,
                part,
                modifiers,
                ..
            } = beat.operation;
            bench.data_row.next = BufferRow {
                buffer: instruction.buffer.to_bits(),
                expects: part.expects,
                first_thread: beat.first_thread,
                turn: (4 * part.index.to_u32() / (modifiers.span.to_u32() + 1)).to_bits(),
            };
            let values = if part.expects { b } else { c };
            set_row(
                &mut bench.data,
                &Vec::from_iter(values.iter().map(|&it| repeated(it, size_of(action)))),
            );
            pulse(&mut bench, |dut| &mut dut.has_data)?;
            expect_eq!(bench, bench.request.val().valid, false);
        }
        for group in instruction.groups(config) {
            (bench.goes.next, bench.group.next) = (true, group.access);
            bench.leader_address.next = group.leader_address();
            group.drive(&mut bench.lanes);
            bench.settle()?;
            expect_eq!(
                bench,
                bench.shared_comes.val(),
                group.is_shared() && !group.access.expects
            );
            bench.tick()?;

            let (mut request, mut reply, expected) = (
                bench.request.val(),
                bench.reply.val(),
                group.request(config),
            );
            if group.is_shared() {
                (request.line, request.upper_half) = (expected.line, expected.upper_half);
            }
            for column in members(!reply.columns) {
                reply.offsets.set_bits::<7>(7 * column, bits(0));
            }
            expect_eq!(
                bench,
                (request, reply, bench.trace.access.val()),
                (expected, group.reply(config), group.trace())
            );
            if request.valid {
                let found =
                    RowAccess::seen(request, &bench.rows, &bench.operands).apply(&mut memory);
                let wanted = group.found(&reference, config);
                let is_right = found
                    .iter()
                    .zip(&wanted)
                    .all(|(found, wanted)| *wanted == 0 || found == wanted);
                group.apply(&mut reference, config);
                require!(
                    bench,
                    is_right && memory == reference,
                    "the request is wrong for {}",
                    show(&group)
                );
                coverage.note(
                    "a wide atomic",
                    request.kind == AccessKind::Atomic && request.span != 0,
                );
            }
        }
    }
    coverage.complete()
}
