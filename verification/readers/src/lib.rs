//! What must be true of each reader, whatever bytes it is given: it does not panic, an error names
//! the file, and what it accepts survives being written and read again.

mod calls;
mod commands;
mod programs;

use std::path::Path;

use heddle::data::{Array, Format, decode_text};
use heddle_compiler::{CompileError, Options};
use heddle_hw::board::{self, Description};
use heddle_isa::{Config, Diagnostic, Kernel, ScalarType, assemble};
use heddle_synth::board::Board;
use heddle_testbenches::kernels::Example;

/// A kind of input.
#[derive(Debug)]
pub struct Reader {
    pub name: &'static str,
    /// Whether the bytes are accepted. It panics if a property does not hold.
    pub check: fn(&[u8]) -> bool,
    /// Inputs that are accepted, from which to make others.
    pub samples: fn() -> Vec<Vec<u8>>,
}

const ASSEMBLY: &str = r#".heddle 1
.kernel every
.module "m"
.param u64 data
.param bytes pair, 12, 4
.variable table, 16, 8
.bytes table, 0102aabb
.pointer table, 8, table
.shared 128
.local 8
.file 1 "every.cu"
.loc 1 7
top: @!p1 ld.b64.const r2, [r0 + c[&table]]  // a comment
    ffma.rz.ftz.sat r1, -r2, 2.5, -r3
    setp.lt.s32.or p0, r1, -5, !p2
    st.b32 [rz + shared + 16], r1
    @p0 bra top
    .word 0x381
    exit"#;

pub const READERS: &[Reader] = &[
    Reader {
        name: "ptx",
        check: ptx,
        samples: || {
            let ptx = |name| Example::find(name).map(|example| example.ptx.into());
            Vec::from_iter(
                ["vecadd", "reduce", "histogram"]
                    .into_iter()
                    .filter_map(ptx),
            )
        },
    },
    Reader {
        name: "assembly",
        check: |bytes| {
            let text = decode_text(bytes);
            let kernel = assemble("input", &text).map_err(|error| has_place(&error, bytes));
            kernel.map(|kernel| reassembles(&kernel)).is_ok()
        },
        samples: || vec![ASSEMBLY.into()],
    },
    Reader {
        name: "configuration",
        check: configuration,
        samples: || {
            let short = "lanes = 4\nshared_bytes = \"16 KiB\"\nscheduler = 'lrr' # why\n";
            vec![Config::default().to_string().into(), short.into()]
        },
    },
    Reader {
        name: "board",
        check: |bytes| {
            let board = Board::from_toml("input", &decode_text(bytes), |_| Ok(String::new()));
            board.map_err(|error| names_file(&error)).is_ok()
        },
        samples: || vec![heddle_constraints::BOARDS[0].1.into()],
    },
    Reader {
        name: "npy",
        check: |bytes| {
            data("input.npy", bytes, None) | data("input.npy", bytes, Some(ScalarType::I16))
        },
        samples: || {
            let sample = |ty| written(&Array::iota(ty, 6).reshaped(&[2, 3]), Format::Npy);
            [ScalarType::U8, ScalarType::I64, ScalarType::F32]
                .map(sample)
                .into()
        },
    },
    Reader {
        name: "text",
        check: |bytes| {
            data("input.csv", bytes, Some(ScalarType::F32))
                | data("input.txt", bytes, Some(ScalarType::I64))
        },
        samples: || {
            let samples = [
                "x,y\r\n1.5,-2e3\r\nnan,inf\r\n",
                "\"1,5\";2\n",
                "# sizes\n1 0x20  -3\n",
            ];
            samples.map(Vec::from).into()
        },
    },
    Reader {
        name: "link",
        check: link,
        samples: || vec![REPLY.into()],
    },
    Reader {
        name: "description",
        check: |bytes| {
            let Some(description) = Description::from_bytes(bytes) else {
                return false;
            };
            Config::default().with(&description.settings).is_ok()
        },
        samples: || {
            let mut bytes =
                Description::new(&Config::default(), &board::Options::default()).to_bytes();
            bytes.retain(|&byte| byte != 0);
            vec![bytes]
        },
    },
    commands::ARGUMENTS,
    commands::SUITE,
    commands::NVCC,
    commands::PAGE,
    programs::CUDA,
    programs::LINKER,
    programs::PRINTF,
    calls::CALLS,
];

/// A board's reply with one word of data.
const REPLY: [u8; 24] = [
    0x7e, 0x82, 9, 1, 0, 0, 0x10, 0, 0, 0x7d, 0x5e, 0x7d, 0x5d, 0, 0, 2, 0, 0, 0, 0xd2, 0x4b, 0x1,
    0xec, 0x7e,
];

fn names_file(error: &impl ToString) {
    let message = error.to_string();
    assert!(message.contains("input"), "{message}");
}

fn has_place(error: &Diagnostic, bytes: &[u8]) {
    names_file(error);
    let lines = bytes.split(|byte| matches!(byte, b'\n' | b'\r')).count();
    assert!((1..=lines).contains(&error.line()), "{error}");
}

fn reassembles(kernel: &Kernel) {
    let again = assemble("again", &kernel.to_string());
    let again = again.unwrap_or_else(|error| panic!("{error}\n{kernel}"));
    assert_eq!(
        (again.words(), again.parameters(), again.variables()),
        (kernel.words(), kernel.parameters(), kernel.variables())
    );
}

fn ptx(bytes: &[u8]) -> bool {
    let kernel = heddle_compiler::compile("input", bytes, &Options::default());
    match &kernel {
        Ok(kernel) => reassembles(kernel),
        Err(CompileError::Source(error)) => has_place(error, bytes),
        Err(error) => names_file(error),
    }
    kernel.is_ok()
}

fn configuration(bytes: &[u8]) -> bool {
    let config = Config::from_toml("input", &decode_text(bytes));
    match &config {
        Ok(read) => assert_eq!(Config::from_toml("again", &read.to_string()), config),
        Err(error) => names_file(error),
    }
    config.is_ok()
}

/// A file of `array`.
pub fn written(array: &Array, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    array
        .write(format, &mut bytes)
        .expect("memory takes any write");
    bytes
}

fn data(name: &str, bytes: &[u8], ty: Option<ScalarType>) -> bool {
    let read = |bytes: &[u8]| Array::decode(Path::new(name), bytes.to_vec(), ty, 1 << 20);
    let Ok(array) = read(bytes).map_err(|error| names_file(&error)) else {
        return false;
    };
    let format = Format::of(Path::new(name)).expect("the name has a known ending");
    let again = read(&written(&array, format)).unwrap_or_else(|error| panic!("{error}"));
    again
        .compare(&array, 0.0)
        .unwrap_or_else(|error| panic!("{error}"));
    true
}

/// Whatever came before it, the next intact reply is found.
fn link(bytes: &[u8]) -> bool {
    let replies = heddle_sim::board::replies(&[bytes, &REPLY].concat());
    assert_eq!(replies.last(), Some(&vec![0x7d7e]));
    replies.len() > 1
}
