//! The assembler and the disassembler.

use heddle_isa::{Launch, Pointer, assemble};

/// A kernel in format version 1. Every later version must read it to the same code.
const VERSION_1: &str = r#".heddle 1
.kernel scale
.param u8 flag
.param u64 data
.param bytes pair, 12, 4
.file 1 "a \"b\".cu"

    .loc 1 7
    s2r r0, %tid.x                                  // 0
    setp.ge.u32 p0, r0, c[pair + 4]                 // 1
    @p0 bra L6                                      // 2, reconverges at L6
    .loc 0
    lea r1, r0, 2, c[data]                          // 3
    mul r9, r0, c[ntid.x]                           // 4
    st.b32 [r1 - 4], r9                             // 5
L6:
    .word 0x0000000000000381                        // 6
    exit                                            // 7
"#;

#[test]
fn a_listing_is_printed_as_it_was_read() {
    let kernel = assemble("scale.s", VERSION_1).unwrap();
    let nop = VERSION_1.replace(".word 0x0000000000000381", "nop                     ");
    assert_eq!(kernel.to_string(), nop.replace(".heddle 1", ".heddle 2"));
    assert_eq!((kernel.name(), kernel.registers()), ("scale", 10));
    assert_eq!(kernel.location(1).unwrap(), "a \"b\".cu:7 (scale.s:10)");
    assert_eq!(kernel.location(4).unwrap(), "scale.s:14");
    assert_eq!(kernel.location(8), None);
}

/// Another, with every kind of memory.
const MEMORY: &str = r#".heddle 1
.kernel lookup
.param u8 flag
.shared 520
.local 8
.module "tables"
.variable table, 40, 8
.bytes table, 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
.bytes table, ff
.variable cursor, 8, 8
.bytes cursor, 04
.pointer cursor, 0, table

    ld.b128 r4, [rz + c[&table]]                    // 0
    ffma.rz r0, -r4, 0.5, -r5                       // 1
    fmul r0, r0, 0x7f800000                         // 2
    st.b64 [r0 + shared + 8], r6                    // 3
    atom.cas r1, [r0], c[dynamic_shared], r2        // 4
    exit                                            // 5
"#;

#[test]
fn what_version_2_added_is_printed_as_it_was_read() {
    let declarations = ".heddle 2\n.kernel k\n.param u64 x : f32*\n.param u64 any : void*\n.param u8 flag : bool\n\
        .param bytes n, 4, 4 : i32\n.param bytes a, 4, 4 : f32?\n.maxntid 64\n.reqntid 8, 8, 1\n.shared 128\n\
        .barriers 0\n.variable gain, 4, 4 : f32\n.extern gain\n\n";
    let kernel = assemble("k.s", &format!("{declarations}exit")).unwrap();
    assert!(kernel.to_string().starts_with(declarations), "{kernel}");
}

#[test]
fn variables_follow_the_parameters_and_keep_their_contents() {
    let kernel = assemble("lookup.s", MEMORY).unwrap();
    assert_eq!(kernel.to_string(), MEMORY.replace(".heddle 1", ".heddle 2"));
    assert_eq!(
        (
            kernel.registers(),
            kernel.shared_bytes(),
            kernel.local_bytes()
        ),
        (8, 520, 8)
    );
    let [table, cursor] = kernel.variables() else {
        panic!("there should be two variables")
    };
    assert_eq!(
        (table.offset, table.initial.len(), table.initial[32]),
        (0x44, 33, 0xff)
    );
    assert_eq!(
        (cursor.offset, &cursor.pointers[..]),
        (0x48, &[Pointer { at: 0, target: 0 }][..])
    );
    let bank = kernel.constant_bank(&Launch::new(1, 1).with_shared(100));
    assert_eq!((bank.len(), bank[0x18]), (0x4c, 100));
}

#[test]
fn parameters_are_laid_out_as_in_c() {
    let kernel = assemble("scale.s", VERSION_1).unwrap();
    let offsets: Vec<u32> = kernel.parameters().iter().map(|p| p.offset).collect();
    assert_eq!(offsets, [0x40, 0x48, 0x50]);
    let bank = kernel.constant_bank(&Launch::new((4, 5, 6), (1, 2, 3)));
    let dimensions: Vec<u8> = bank[..24].iter().copied().step_by(4).collect();
    assert_eq!((bank.len(), dimensions), (0x5c, vec![1, 2, 3, 4, 5, 6]));
}

#[test]
fn files_are_read_as_editors_save_them() {
    let expected = assemble("k.s", VERSION_1).unwrap();
    let variants = [
        VERSION_1.replace('\n', "\r\n"),
        VERSION_1.replace('\n', "\r"),
        format!("\u{feff}{}", VERSION_1.trim_end()),
        VERSION_1.replace("    ", "\t").replace("//", "; größe"),
    ];
    for text in variants {
        assert_eq!(assemble("k.s", &text).unwrap().words(), expected.words());
    }
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let cases = [
        ("", (1, 1), "no instructions"),
        ("ld.b64 r1, [r0]\nexit", (1, 1), "start at a multiple of 2"),
        ("st.b128 [r0], r124\nexit", (1, 1), "end before `rz`"),
        (
            "ffma r0, r0, 0.1, r0\nexit",
            (1, 1),
            "put 0.1 in a register",
        ),
        ("fadd.sat.rz r0, r0, r0", (1, 1), "takes no `.rz`"),
        ("atom r0, [r0], r0", (1, 1), "OP is one of add, fadd,"),
        ("mov r0, c[&x]", (1, 12), "expected a variable"),
        (".shared 131073", (1, 9), "at most 131072 bytes"),
        (".variable x, 1, 1\n.bytes x, 0102", (2, 8), "only 1 bytes"),
        (
            ".variable x, 4, 1\n.bytes x, 012",
            (2, 11),
            "two hexadecimal digits",
        ),
        (
            ".variable x, 4, 4\n.pointer x, 1, x",
            (2, 10),
            "only 4 bytes",
        ),
        (
            ".variable x, 4, 4\n.param u8 n",
            (2, 11),
            "before the variables",
        ),
        ("nop", (1, 1), "end with `exit`"),
        ("exit\n@p0 exit", (2, 1), "end with `exit`"),
        ("  ad r1, r2, r3", (1, 3), "did you mean `add`?"),
        (
            "add r1, r2",
            (1, 11),
            "expected `,`, found the end of the line; the form is `add d, a, b32`",
        ),
        ("add r127, r2, 1", (1, 5), "r0 to r126"),
        ("add r1, r2, r3, r4", (1, 15), "the end of the instruction"),
        ("mov r1, 0x100000000", (1, 9), "a 32-bit number"),
        ("mov r1, -2147483649", (1, 10), "a 32-bit number"),
        ("mov r1, é", (1, 9), "found `é`"),
        (
            "mad r1, r2, 524288, r3\nexit",
            (1, 1),
            "put 524288 in a register",
        ),
        ("lea r1, r2, 32, r3\nexit", (1, 1), "shift 32"),
        ("shr r1, r2, 1", (1, 1), "TYPE is one of u32, s32"),
        ("add.s32 r1, r2, 1", (1, 1), "takes no `.s32`"),
        ("@p7 exit", (1, 2), "p0 to p6"),
        ("bra nowhere", (1, 5), "no label `nowhere`"),
        ("bra end\nend:", (1, 1), "past the last instruction"),
        ("a: nop\na: exit", (2, 1), "defined twice"),
        ("mov r0, c[n]", (1, 11), "expected a parameter"),
        ("mov r0, c[2]\nexit", (1, 1), "not a multiple of 4"),
        (
            ".param u32 n\nmov r0, c[n + 4]\nexit",
            (2, 1),
            "past the last parameter",
        ),
        (".param u32 n\n.param u64 n", (2, 12), "declared twice"),
        (".param bytes s, 32765, 1", (1, 14), "limit of 32764 bytes"),
        (".param bytes s, 4, 3", (1, 14), "power of two"),
        (".heddle 3", (1, 9), "the newest assembly format here is 2"),
        (".param u32 n : f64", (1, 16), "another size"),
        (".kernel a\n.kernel b", (2, 1), "one kernel"),
        (".loc 1 5", (1, 6), "no `.file 1`"),
        (".file 1 \"a", (1, 9), "closing"),
        (".text", (1, 1), "no directive `.text`"),
    ];
    for (source, place, cause) in cases {
        let error = assemble("bad.s", source).unwrap_err();
        assert_eq!((error.line(), error.column()), place, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_error_shows_its_line_and_nothing_that_a_terminal_obeys() {
    let error = assemble("bad.s", "nop\nadd r1, r2, p0 // \x1b[2J")
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("bad.s:2:13: expected a register"),
        "{error}"
    );
    assert!(
        error.contains("2 | add r1, r2, p0") && error.contains("^^"),
        "{error}"
    );
    assert!(!error.contains('\x1b'));
}

#[test]
fn a_kernel_past_the_limit_is_refused() {
    let error = assemble("long.s", &"nop\n".repeat(1_000_001)).unwrap_err();
    assert_eq!(error.line(), 1_000_001);
    assert!(error.message().contains("at most 1000000 instructions"));
}

#[test]
fn damaged_files_give_an_error_or_a_kernel_that_reads_back() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut text: Vec<char> = VERSION_1.chars().collect();
        let at = rng.usize(..text.len());
        match rng.u8(..3) {
            0 => text.truncate(at),
            1 => drop(text.drain(at..text.len().min(at + rng.usize(1..6)))),
            _ => text.insert(
                at,
                rng.choice(['\n', '"', '9', '[', '.', '-', '\0', '語'])
                    .unwrap(),
            ),
        }
        match assemble("k.s", &String::from_iter(text)) {
            Ok(kernel) => {
                assert_eq!(
                    assemble("k.s", &kernel.to_string()).unwrap().words(),
                    kernel.words()
                );
                accepted += 1;
            }
            Err(error) => assert!(error.to_string().starts_with("k.s:")),
        }
    }
    assert!((100..4900).contains(&accepted));
}
