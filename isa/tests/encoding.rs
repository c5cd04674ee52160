//! The instruction word. Stored kernels depend on every value here.

use heddle_isa::encoding::{GUARD, OPCODE};
use heddle_isa::{Instruction, Opcode, assemble};

/// The word of the first instruction of `text`.
fn word(text: &str) -> u64 {
    let source = format!(".param u32 n\n{text}\nend: exit");
    assemble("test.s", &source).unwrap().words()[0]
}

/// Fields as the manual gives them: each value at its lowest bit.
fn fields(values: &[(u32, u64)]) -> u64 {
    values.iter().map(|(offset, value)| value << offset).sum()
}

#[test]
fn words_are_laid_out_as_the_manual_says() {
    let always = (7, 7);
    let cases = [
        ("exit", fields(&[(0, 0x03), always])),
        ("@!p2 trap", fields(&[(0, 0x04), (7, 0b1010)])),
        (
            "add r1, r2, r3",
            fields(&[(0, 0x13), always, (11, 1), (18, 2), (32, 3)]),
        ),
        (
            "mov r126, -2",
            fields(&[(0, 0x10), always, (11, 126), (25, 1), (32, 0xffff_fffe)]),
        ),
        (
            "mad r0, rz, -1, r5",
            fields(&[
                (0, 0x1b),
                always,
                (18, 127),
                (25, 1),
                (32, 0xf_ffff),
                (52, 5),
            ]),
        ),
        (
            "lea r1, r2, 31, c[n]",
            fields(&[
                (0, 0x18),
                always,
                (11, 1),
                (18, 2),
                (25, 2),
                (27, 31),
                (32, 16),
            ]),
        ),
        (
            "s2r r1, %ctaid.y",
            fields(&[(0, 0x11), always, (11, 1), (27, 5)]),
        ),
        (
            "setp.ge.s32.or p1, r2, r3, !p4",
            fields(&[
                (0, 0x29),
                always,
                (18, 2),
                (27, 0b110),
                (30, 1),
                (31, 1),
                (32, 3),
                (52, 1),
                (55, 0b1100),
            ]),
        ),
        (
            "st.b16 [r1 - 2], r4",
            fields(&[(0, 0x49), always, (18, 1), (25, 1), (32, 0xf_fffe), (52, 4)]),
        ),
        (
            "fadd.rm.ftz r1, -r2, 1.5",
            fields(&[
                (0, 0x50),
                always,
                (11, 1),
                (18, 2),
                (25, 1),
                (27, 2),
                (30, 1),
                (31, 1),
                (32, 0x3fc0_0000),
            ]),
        ),
        (
            "ffma.sat r1, r2, -2, -r3",
            fields(&[
                (0, 0x53),
                always,
                (11, 1),
                (18, 2),
                (25, 1),
                (29, 1),
                (32, 0xc_0000),
                (52, 3),
                (59, 1),
            ]),
        ),
        (
            "fsetp.lt.nan p1, r2, r3",
            fields(&[
                (0, 0x56),
                always,
                (18, 2),
                (27, 1),
                (32, 3),
                (52, 1),
                (55, 7),
                (59, 1),
            ]),
        ),
        (
            "atom.dec r1, [r2 + shared + 8], r3",
            fields(&[
                (0, 0x4d),
                always,
                (11, 1),
                (18, 2),
                (25, 1),
                (27, 11),
                (32, 0xc_0008),
                (52, 3),
            ]),
        ),
        (
            "ld.b128 r4, [rz + local]",
            fields(&[
                (0, 0x46),
                always,
                (11, 4),
                (18, 127),
                (25, 1),
                (32, 0x8_0000),
            ]),
        ),
        ("bar.count !p3", fields(&[(0, 0x06), always, (18, 0b1011)])),
        ("@p0 bra end", fields(&[(0, 0x02), (11, 1), (32, 1)])),
        (
            "bra end",
            fields(&[(0, 0x02), always, (11, 0xf_ffff), (32, 1)]),
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(word(text), expected, "{text}");
    }
}

#[test]
fn no_two_fields_of_an_instruction_overlap() {
    for opcode in Opcode::ALL {
        let mut used = OPCODE.mask() | GUARD.mask();
        for field in opcode.slots().iter().flat_map(|slot| slot.fields()) {
            assert_eq!(used & field.mask(), 0, "{opcode:?}");
            used |= field.mask();
        }
    }
}

#[test]
fn blank_words_stray_bits_and_bad_operands_are_illegal() {
    let add = word("add r1, r2, r3");
    let constant = word("add r1, r2, c[n]");
    for illegal in [
        0,
        u64::MAX,
        word("exit") | 1 << 63,
        add | 3 << 25,
        add | 1 << 39,
        constant | 1 << 43,
        word("atom.add r1, [r2], r3") | 12 << 27,
        word("ld.b64 r2, [r0]") | 1 << 11,
        word("atom.b64.add r2, [r0], r4") | 1 << 27,
    ] {
        assert_eq!(Instruction::decode(illegal), None, "{illegal:#x}");
    }
}

#[test]
fn every_legal_word_reads_back_from_its_assembly() {
    let mut rng = fastrand::Rng::with_seed(1);
    for &opcode in Opcode::ALL
        .iter()
        .filter(|&&opcode| opcode != Opcode::Branch)
    {
        let fields = opcode.slots().iter().flat_map(|slot| slot.fields());
        let used = fields.fold(GUARD.mask(), |used, field| used | field.mask());
        let mut legal = 0;
        for _ in 0..1200 {
            // A register or a constant uses only the low bits of `b`.
            let unused_b = [0, 0xf_ff80 << 32, 0xffff_ff80 << 32][rng.usize(..3)];
            let bits = opcode as u64 | rng.u64(..) & used & !unused_b;
            let Some(instruction) = Instruction::decode(bits) else {
                continue;
            };
            let source = format!(".param bytes all, 4096, 4\n{instruction}\nexit");
            match assemble("test.s", &source) {
                Ok(kernel) => assert_eq!(kernel.words()[0], bits, "{instruction}"),
                Err(error) => assert!(
                    error.message().contains("past the last parameter"),
                    "{error}"
                ),
            }
            legal += 1;
        }
        assert!(legal > 50, "{opcode:?}: {legal}");
    }
}
