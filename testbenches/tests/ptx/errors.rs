//! Each error's place and text. In these sources, `‸` stands where the error must point.

use heddle_compiler::{CompileError, Options, compile};

use crate::harness::{HEADER, kernel, kernel_with};

#[track_caller]
pub fn refused(marked: &str, message: &str) {
    let (before, after) = marked.split_once('‸').unwrap();
    let place = (
        before.split('\n').count(),
        before.rsplit('\n').next().unwrap().chars().count() + 1,
    );
    for optimize in [true, false] {
        match compile(
            "k.ptx",
            [before, after].concat(),
            &Options::default().optimize(optimize),
        ) {
            Err(CompileError::Source(error)) => assert_eq!(
                ((error.line(), error.column()), error.message()),
                (place, message),
                "{error}"
            ),
            other => panic!("expected \"{message}\", got {other:?}"),
        }
    }
}

/// Each line of `table` is a kernel's body, ` => `, and the message.
#[track_caller]
fn bodies_refused(table: &str) {
    for line in table.trim().lines() {
        let (body, message) = line.trim().split_once(" => ").unwrap();
        refused(&kernel(body), message);
    }
}

fn message(ptx: impl AsRef<[u8]>) -> String {
    compile("k.ptx", ptx, &Options::default())
        .unwrap_err()
        .to_string()
}

#[test]
fn an_error_shows_its_line() {
    let expected = "k.ptx:5:3: `mbarrier.inval` is not supported: Heddle has no barrier objects
  |
5 |   mbarrier.inval [%d0];
  |   ^^^^^^^^^^^^^^";
    assert_eq!(
        message(kernel("  mbarrier.inval [%d0];").replace('\n', "\r\n")),
        expected
    );
}

#[test]
fn malformed_statements() {
    bodies_refused(
        r#"
        /* é */ mov.u32 %r0, ‸`; => unexpected character ```
        add.u32 %r0, %r0, ‸−1; => unexpected character `−` (U+2212)
        ‸#define N 4 => unexpected character `#`; PTX with `#include` or `#define` must go through a C preprocessor first
        ‸/* open => this comment is never closed
        .pragma ‸"open; => this string is never closed
        mov.u32 %r0, ‸12ab; => `12ab` is not a number, or does not fit in 64 bits
        mov.u32 %r0, ‸089; => `089` is not a number, or does not fit in 64 bits
        mov.u64 %d0, ‸0x10000000000000000; => `0x10000000000000000` is not a number, or does not fit in 64 bits
        mov.u32 %r0, ‸1 / 0; => division by zero in a constant expression
        mov.u32 %r0, ‸%r1 * 2; => `*` cannot be applied to these operands
        mov.u32 %r0, ‸~%r1; => `~` cannot be applied to this operand
        mov.u32 %r0, ‸%r1 ? 1 : 2; => the condition of `?` must be an integer constant
        mov.u32 %r0, (.u64)‸%r1; => only an integer constant can be cast
        mov.u32 %r0, ‸; => expected an operand, found `;`
        mov.u32 %r0 ‸%r1; => expected `;`, found `%r1`
        mov.u32 %r0, ‸%r1 => expected `;`, found `}`
        ld.u32 %r0, [%data‸; => expected `]`, found `;`
        ‸5; => expected an instruction, found `5`
        ‸.regs .u32 x; => unknown directive `.regs`
        .reg ‸x; => expected a type such as `.u32`, found `x`
        .reg .u32 ‸.u64 x; => unexpected `.u64` in a declaration
        .reg .u32 x ‸= 1; => a `.reg` variable cannot have an initialiser
        .reg .u32 x<‸5000000000>; => 5000000000 is too large for a number of registers
        .local .align ‸3 .b8 x[4]; => the alignment 3 is not a power of two
        .local .b8 x[‸n]; => an array's length must be an integer constant
        ‸.entry next() {} => `.entry` cannot stand inside a function; a `}` may be missing before it
        "#,
    );
    refused(&kernel("ret; ‸\x01"), "unexpected character U+0001");
    let mut bytes = kernel("ret; ?").into_bytes();
    *bytes.iter_mut().find(|byte| **byte == b'?').unwrap() = 0xe9;
    assert!(message(bytes).starts_with("k.ptx:5:6: unexpected byte that is not UTF-8"));
}

#[test]
fn malformed_files() {
    assert_eq!(message("// nothing\n"), "k.ptx: the file holds no PTX");
    refused(
        "‸__global__ void k() {}",
        "expected `.version`, found `__global__`; a PTX file starts with a line like `.version 6.4`",
    );
    refused(
        ".version ‸six",
        "expected a version such as `6.4`, found `six`",
    );
    refused(
        ".version 6.4 .address_size ‸48",
        "the address size must be 32 or 64, not 48",
    );
    refused(
        &format!("{HEADER}‸ret;"),
        "expected a directive such as `.entry`, found `ret`",
    );
    refused(
        &format!("{HEADER}.entry k() ‸{{\nret;\n"),
        "the file ends before this `{` is closed",
    );
    refused(
        &format!("{HEADER}.entry k(.param .u32 ‸n"),
        "expected `)`, but the file ends here",
    );
}

#[test]
fn wrong_operands() {
    bodies_refused(
        "
        ‸add.u32 %r0, %r1; => `add.u32` takes 3 operands, not 2
        ‸bra; => `bra` takes 1 operand, not 0
        add.u32 %r0, ‸%r300, 1; => `%r300` is not declared
        { .reg .u32 x; } mov.u32 ‸x, 1; => `x` is not declared
        .reg .u32 x, ‸x; => `x` is declared twice
        A: ‸A: ret; => `A` is declared twice
        add.u32 %r0, ‸%d0, 1; => `add.u32` needs a 32-bit register here, and this is a 64-bit register
        ld.u64 ‸%r0, [%data]; => `ld.u64` needs a 64-bit register here, and this is a 32-bit register
        @‸%r0 ret; => `ret` needs a predicate here, and this is a 32-bit register
        add.u32 ‸5, %r0, 1; => a result must go to a register
        mov.u32 ‸%tid.x, 1; => a result must go to a register
        add.u32 %r0, ‸_, 1; => `_` cannot be read
        add.u32 %r0, %r0, ‸1.5; => `add.u32` cannot take a value of this type
        add.u32 %r0, ‸[%data], 1; => expected a register or a constant
        mov.u32 ‸%r0 + 4, %r1; => a result must go to a register
        mov.f32 %r0, ‸%r1 + 4; => `mov.f32` cannot take a value of this type
        .reg .pred q; mov.pred q, ‸q + 1; => only an integer register or an address can have an offset
        mov.u32 %r0, ‸%tid + 4; => `%tid` needs one of the components `.x`, `.y` and `.z`
        mov.u32 %r0, ‸%tid; => `%tid` needs one of the components `.x`, `.y` and `.z`
        mov.u32 %r0, ‸%r1.x; => `%r1` has no component `.x`
        .reg .v2 .u32 v; add.u32 %r0, ‸v, 1; => `v` is a vector, and a scalar is needed here
        ld.v4.u32 ‸{%r0, %r1}, [%data]; => expected a vector of 4 elements
        ‸mov.b64 %d0, {%r0, %r1, %r2}; => `mov.b64` cannot be split into 3 parts
        ld.u32 %r0, ‸%data; => expected an address in brackets
        lop3.b32 %r0, %r0, %r0, %r0, ‸256; => the truth table must be a constant from 0 to 255
        bra ‸NOWHERE; => there is no label `NOWHERE`
        bra ‸4; => expected a label
        A: brx.idx %r0, ‸A; => expected the label of a `.branchtargets` list
        A: mov.u32 %r0, ‸A; => `A` is not a register
        ",
    );
}

#[test]
fn unsupported_features_are_refused_by_name() {
    bodies_refused(
        "
        ‸addd.u32 %r0, %r0, 1; => `addd.u32` is not a known PTX instruction
        ‸sin.approx.f64 %d0, %d0; => `sin.approx.f64` is not supported: its type must be one of .f32
        add‸.ftz.f64 %d0, %d0, %d0; => `add.ftz.f64` is not supported with `.ftz`
        ‸cvt.s32.f64 %r0, %d0; => `cvt.s32.f64` needs one of .rni, .rzi, .rmi, .rpi
        ‸cvt.rni.f32.f64 %r0, %d0; => `cvt.rni.f32.f64` needs one of .rn, .rz, .rm, .rp
        cvt‸.rn.f64.f32 %d0, %r0; => `cvt.rn.f64.f32` is not supported with `.rn`
        setp.eq‸.ltu.u32 %p0, %r0, %r0; => `setp.eq.ltu.u32` is not supported with `.ltu`
        ‸fma.rn.f64 %d0, %d0, %d0; => `fma.rn.f64` takes 4 operands, not 3
        ‸abs.u32 %r0, %r0; => `abs.u32` is not supported: its type must be one of .s16, .s32, .s64
        ‸mul.u32 %r0, %r0, 2; => `mul.u32` needs one of .lo, .hi, .wide
        add‸.rn.s32 %r0, %r0, 2; => `add.rn.s32` is not supported with `.rn`
        ‸mbarrier.init.b64 [%d0], 1; => `mbarrier.init.b64` is not supported: Heddle has no barrier objects
        ‸cvta.u64 %d0, %d0; => `cvta.u64` needs a state space such as `.global`
        st‸.const.u32 [%d0], 1; => `st.const.u32` is not supported with `.const`
        .shared .b32 tile[8]; ld.local.u32 %r0, [‸tile]; => `ld.local.u32` cannot reach `tile`, which is a `.shared` variable
        .reg .b128 x; mov.b64 %d0, ‸x; => `mov.b64` needs a 64-bit register here, and this is a 128-bit register
        vadd.u32.u32.u32 %r0, ‸%r0.b4, 1; => `vadd.u32.u32.u32` cannot take this selector
        ",
    );
}

#[test]
fn wrong_parameters() {
    bodies_refused(
        "
        ld.param.u64 %d0, ‸[data + 4]; => parameter `data` has 8 bytes, and this takes 8 from offset 4
        ld.param.u8 %r0, ‸[data - 1]; => parameter `data` has 8 bytes, and this takes 1 from offset -1
        ld.param.u16 %r0, ‸[data + 1]; => parameter `data` is used at offset 1, which is misaligned
        ld.global.u32 %r0, [‸data]; => `ld.global.u32` cannot reach `data`, which is a `.param` variable
        st.param.u32 ‸[data], 1; => parameter `data` can only be read
        st.param.u32 [‸%d0], 1; => expected the name of a `.param` variable
        .param .b32 x; st.param.u64 ‸[x], 1; => parameter `x` has 4 bytes, and this takes 8 from offset 0
        .param .b64 x; st.param.u32 ‸[x + 2], 1; => parameter `x` is used at offset 2, which is misaligned
        .param .b32 x; ld.u32 %r0, [‸x]; => `ld.u32` cannot reach `x`, which is a `.param` variable
        .param .b8 x[4097]; st.param.u8 [‸x], 1; => parameter `x` is larger than the limit of 4096 bytes
        ld.param.u32 %r0, ‸%d0[1]; => only a variable in memory can be indexed
        ‸ld.param.u32 %r0, [%t]; st.u32 [%data], %r0; => a parameter can only be read at an aligned offset that is constant
        ",
    );
    refused(
        &kernel_with(", .param .u32 ‸data", ""),
        "parameter `data` is declared twice",
    );
    refused(
        &kernel_with(", ‸.reg .u32 n", ""),
        "each parameter of a kernel must be one `.param` variable",
    );
    refused(
        &kernel_with(", .param .b8 ‸s[1 << 40]", ""),
        "parameter `s` takes the parameters past the limit of 32764 bytes",
    );
}

#[test]
fn limits() {
    assert_eq!(
        message(vec![b' '; (16 << 20) + 1]),
        "k.ptx: the PTX is 16777217 bytes long; the limit is 16 MiB"
    );
    refused(
        &kernel(&format!("‸{};", "a".repeat(20_000))),
        "this word is longer than the limit of 16384 bytes",
    );
    for opening in ["{", "(", "[", "-", "x[", "1 ? ", "(.u64)"] {
        let start = if opening == "{" { "" } else { "mov.u32 %r0, " };
        let error = message(kernel(&format!("{start}{}", opening.repeat(100_000))));
        assert!(
            error.contains("nesting is deeper than the limit of 64 levels"),
            "{error}"
        );
    }
    refused(
        &kernel(&format!("ld{}‸.nc;", ".nc".repeat(32))),
        "an instruction has at most 32 modifiers",
    );
    let heads: String = (0..10_000).map(|n| format!("L{n}:\n")).collect();
    let tails: String = (0..10_000)
        .rev()
        .map(|n| format!("@%p0 bra L{n};\n"))
        .collect();
    assert!(
        message(kernel(&(heads + &tails))).ends_with("takes more than the limit of 20000000 steps")
    );
    let error = message(kernel(&"div.s64 %d0, %d0, %d1;\n".repeat(20_000)));
    assert!(
        error.contains("the kernel expands past the limit of 2000000 operations"),
        "{error}"
    );
}
