use heddle_hw::core::fetch::Decoder;
use heddle_isa::encoding::{A, B_REGISTER, C, DEST, OPCODE};
use heddle_isa::{Instruction, Opcode, Register, Slot};

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "decoder",
    summary: "Agrees with the ISA's decoder on every opcode, and on which words are illegal",
    run: |options| {
        each_config(
            options,
            &[
                "divergence=stack",
                "divergence=its fp64_lanes=1 half=true tensor_cores=1 texture_units=1",
            ],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(Decoder::new(config), options)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut words: Vec<u64> = (0..1 << OPCODE.width).chain([u64::MAX]).collect();
    for &opcode in Opcode::ALL {
        // Each bit in turn is flipped in a legal word. If the opcode does not use it, it is stray.
        for bit in OPCODE.width..64 {
            let word = random_word(&mut random, opcode, Register::COUNT)?;
            words.extend([word, word ^ 1 << bit]);
        }
    }
    for opcode in [
        Opcode::Load64,
        Opcode::Load128,
        Opcode::Store64,
        Opcode::Store128,
    ] {
        // Every way in which the registers can be misaligned, overlap, or reach `rz`.
        let some = || [4, 5, 6, 7, 8, 124, 126, 127].into_iter();
        let first = if opcode.has(Slot::Dest) { DEST } else { C };
        for (first, other) in
            some().flat_map(|it| some().map(move |other| (it << first.offset, other)))
        {
            words
                .extend([A, B_REGISTER].map(|field| opcode as u64 | first | other << field.offset));
        }
    }
    for word in words {
        bench.word.next = bits(word);
        bench.settle()?;
        // An opcode that the core lacks is as illegal as a word of zeros.
        let lacks = Opcode::from_code(word & OPCODE.mask()).is_some_and(|it| !config.has(it));
        let meant = if lacks { 0 } else { word };
        let decoded = meaningful(bench.decoded.val(), meant);
        expect_eq!(bench, (word, decoded), (word, decode(meant)?));

        let assigned = Opcode::from_code(word & OPCODE.mask()).is_some();
        coverage.note("an unassigned opcode", !assigned);
        coverage.note(
            "a stray bit",
            assigned && Instruction::decode(word).is_none(),
        );
        coverage.note("a constant", decoded.reads_constant);
    }
    coverage.complete()
}
