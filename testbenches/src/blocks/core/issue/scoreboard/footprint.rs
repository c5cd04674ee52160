use heddle_hw::core::issue::scoreboard::{Footprint, FootprintOf, Overlap};

use super::{depends, destination_of, has_result, predicates_of};
use crate::blocks::support::*;

pub const FOOTPRINT_OF: Testbench = Testbench {
    name: "footprint-of",
    summary: "Lists the registers and predicates that an instruction touches",
    run: footprint_of,
};

pub const OVERLAP: Testbench = Testbench {
    name: "footprint-overlap",
    summary: "Finds a result among what an instruction touches, but never `rz` or `pt`",
    run: overlap,
};

pub(super) fn footprint(operands: &Operands) -> Footprint {
    Footprint {
        dest: operands.dest,
        a: operands.a,
        b: operands.b,
        c: operands.c,
        dest_span: operands.dest_span,
        a_span: operands.a_span,
        b_span: operands.b_span,
        c_span: operands.c_span,
        predicates: bits(predicates_of(operands)),
        writes: has_result(&destination_of(0, operands)),
    }
}

fn footprint_of(options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(FootprintOf::default(), options)?;
    let mut random = Random::default();
    for _ in 0..400 {
        let operands = random_decoded(&mut random)?.operands;
        bench.operands.next = operands;
        bench.settle()?;
        expect_eq!(bench, bench.footprint.val(), footprint(&operands));
    }
    Ok(())
}

fn overlap(options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(Overlap::default(), options)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..1000 {
        let mut operands = random_decoded(&mut random)?.operands;
        // Few instructions have a source of several registers.
        let sources = [
            (operands.a, &mut operands.a_span),
            (operands.b, &mut operands.b_span),
            (operands.c, &mut operands.c_span),
        ];
        for (_, span) in sources.into_iter().filter(|it| it.0 != RZ) {
            *span = bits(random.pick(&[0, 0, 1, 3]));
        }
        let earlier = destination_of(0, &random_decoded(&mut random)?.operands);
        bench.footprint.next = footprint(&operands);
        bench.register.next = earlier.register;
        bench.span.next = earlier.span;
        bench.predicate.next = earlier.predicate;
        bench.settle()?;
        let overlaps = depends(&operands, &earlier);
        expect_eq!(bench, bench.overlaps.val(), overlaps);
        coverage.note("a register", overlaps && earlier.predicate == PT);
        coverage.note("a predicate", overlaps && earlier.register == RZ);
    }
    coverage.complete()
}
