use heddle_hw::core::issue::Prepared;
use heddle_hw::core::issue::scalar_path::{LayoutFinder, Premises, ScalarRules, ValueTracker};
use heddle_isa::assemble;

use super::commit::issued;
use crate::blocks::support::*;

pub const LAYOUT_FINDER: Testbench = Testbench {
    name: "layout-finder",
    summary: "Calls a block's shape regular only if `%tid` is affine in every whole warp",
    run: layout_finder,
};

pub const RULES: Testbench = Testbench {
    name: "scalar-rules",
    summary: "Keeps a value affine through sums and through products with a uniform one, and nothing else",
    run: |options| each_config(options, &["lanes=8"], rules),
};

pub const TRACKER: Testbench = Testbench {
    name: "value-tracker",
    summary: "Follows each warp's registers, and marks the instructions that can take the scalar path",
    run: |options| each_config(options, &["warps=2", "warps=2 issue_width=2"], tracker),
};

fn layout_finder(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(LayoutFinder::new(&Config::default()), options, |dut| {
        &mut dut.clock
    })?;
    for x in (1..=33).chain([48, 64, 96]) {
        for block in [[x, 1, 1], [x, 3, 1], [x, 32, 1], [x, 2, 16]] {
            bench.block.next = coordinates(block);
            bench.tick()?;
            let layout = bench.layout.val();
            let is_common =
                x.is_multiple_of(32) || (block[2] == 1 && (block[1] == 1 || x.is_power_of_two()));
            expect_eq!(bench, layout.is_regular, is_common);

            // Each thread is as far from its lane's first as the layout says.
            let width = if layout.is_narrow {
                1 << layout.width_bits.index()
            } else {
                32
            };
            let along_x = set_of((0..2).filter(|bit| 8 << bit < width));
            expect_eq!(bench, layout.along_x, along_x);
            let threads = block.iter().product::<u32>() / 32 * 32;
            for index in (0..threads).filter(|_| layout.is_regular) {
                let (distance, [x, y, z]) = (
                    index % 32 / 8 * 8,
                    position(index - index % 32 / 8 * 8, block),
                );
                expect_eq!(
                    bench,
                    position(index, block),
                    [x + distance % width, y + distance / width, z]
                );
            }
        }
    }
    Ok(())
}

fn prepared(line: &str, warp: usize, execute_mask: u32) -> Result<Prepared> {
    let kernel = assemble("line.s", &format!("{line}\nexit"))?;
    Ok(Prepared {
        valid: true,
        warp: warp.to_bits(),
        instruction: decode(kernel.words()[0])?,
        execute_mask: execute_mask.to_bits(),
        predicate: bits(ones(32)),
        ..Prepared::default()
    })
}

fn rules(config: &Config, options: &Options) -> Result<()> {
    use ValueClass::{Affine as A, Uniform as U, Varying as V};
    let mut bench = Bench::combinational(ScalarRules::new(config), options)?;
    // The classes of the sources and the result, and the registers that are the affine factor and addend.
    let cases = [
        ("add r0, r1, r2", [A, A, U], A, [Some(1), Some(2)]),
        ("sub r0, r1, r2", [U, A, U], A, [None, Some(2)]),
        ("add r0, r1, r2", [A, V, U], V, [None; 2]),
        ("mad r0, r1, r2, r3", [U, A, A], A, [Some(2), Some(3)]),
        ("mul r0, r1, r2", [A, A, U], V, [None; 2]),
        ("shl r0, r1, r2", [A, U, U], A, [Some(1), None]),
        ("shl r0, r1, r2", [U, A, U], V, [None; 2]),
        ("and r0, r1, r2", [A, U, U], V, [None; 2]),
        ("fadd r0, r1, r2", [U, U, U], U, [None; 2]),
        ("ld.b32 r0, [r1]", [U, U, U], U, [None; 2]),
        ("ld.b32 r0, [r1]", [A, U, U], V, [None; 2]),
        ("st.b32 [r1], r2", [U, U, U], V, [None; 2]),
        ("s2r r0, %laneid", [U, U, U], A, [None; 2]),
        ("s2r r0, %ctaid.x", [U, U, U], U, [None; 2]),
        ("s2r r0, %tid.x", [U, U, U], V, [None; 2]),
    ];
    for (line, [a, b, c], class, sources) in cases {
        // A split warp, a divergent predicate and local memory each make threads differ.
        for [is_whole, has_uniform_predicate, has_local] in [
            [true, true, false],
            [false, true, false],
            [true, false, false],
            [true; 3],
        ] {
            bench.premises.next = Premises {
                a,
                b,
                c,
                strides: bits(3),
                is_whole,
                has_uniform_predicate,
            };
            bench.has_local_memory.next = has_local;
            bench.issued.next = issued(&prepared(line, 0, u32::MAX)?, bits(0));
            bench.settle()?;

            let differs = !is_whole
                || !(has_uniform_predicate || line.starts_with("s2r"))
                || (has_local && line.starts_with("ld"));
            let (class, operation) = (
                if differs { V } else { class },
                bench.marked.val().operation,
            );
            let threads = ones(if class == V { 32 } else { config.lanes() });
            expect_eq!(
                bench,
                (
                    line,
                    bench.result.val(),
                    operation.destination.spread.all(),
                    operation.execute_mask.to_u64()
                ),
                (line, class, class != V, threads)
            );
            let AffineSources {
                has_factor,
                factor,
                has_addend,
                addend,
            } = operation.affine;
            expect_eq!(
                bench,
                [
                    has_factor.then(|| factor.index()),
                    has_addend.then(|| addend.index())
                ],
                if differs { [None; 2] } else { sources }
            );
        }
    }
    Ok(())
}

fn tracker(config: &Config, options: &Options) -> Result<()> {
    const WHOLE: u32 = u32::MAX;
    let mut bench = Bench::clocked(ValueTracker::new(config), options, |dut| &mut dut.clock)?;
    bench.block.next = coordinates([16, 4, 1]);
    // The warp, its threads, an instruction, and the bits of a beat's number that it is spread over.
    let program = [
        (0, WHOLE, "s2r r1, %tid.y", 3),
        (1, WHOLE, "mov r1, 7", 3),
        (0, WHOLE, "lea r2, r1, 2, 64", 3),
        (0, WHOLE, "ld.b32 r5, [r2]", 1),
        (0, WHOLE, "s2r r6, %tid.x", 3),
        (0, WHOLE, "ld.b32 r5, [r6]", 2),
        (0, WHOLE, "add r6, r6, r2", 3),
        (0, WHOLE, "ld.b32 r5, [r6]", 0),
        (0, WHOLE, "and r3, r2, 5", 0),
        (1, WHOLE, "and r3, r1, 5", 3),
        (0, WHOLE, "add r2, r2, r3", 0),
        (0, WHOLE, "add r4, r2, 1", 0),
        (1, 0xffff, "mov r1, 8", 0),
        (1, WHOLE, "add r4, r1, 1", 0),
        (1, WHOLE, "mov r40, 1", 3),
        (1, WHOLE, "add r4, r40, 1", 0),
        (1, WHOLE, "mov r2, 1", 3),
        (1, WHOLE, "ld.b64 r2, [r2]", 3),
        (1, WHOLE, "add r4, r3, 1", 0),
    ];
    for (step, (warp, threads, line, expected)) in program.into_iter().enumerate() {
        let (instruction, way) = (prepared(line, warp, threads)?, step % bench.sent.len());
        bench
            .prepared
            .iter_mut()
            .for_each(|it| it.next = instruction);
        bench.tick()?;
        (bench.sent[way].next, bench.issued[way].next) = (true, issued(&instruction, bits(0)));
        bench.settle()?;
        let spread = bench.marked[way].val().operation.destination.spread;
        expect_eq!(
            bench,
            (line, spread, bench.counts.val().scalar_instructions.any()),
            (line, bits(expected), expected != 0)
        );
        bench.tick()?;
        bench.sent[way].next = false;
    }
    Ok(())
}
