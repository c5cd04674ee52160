//! What Heddle reads of a CUDA program, apart from its PTX and its calls.

use std::fs;

use heddle::data::decode_text;
use heddle_compiler::cuda::Source;
use heddle_model::log::printf::{self, Budget};
use heddle_runtime::ptx_linker;
use heddle_testbenches::kernels::Example;

use crate::{Reader, names_file};

/// All that Heddle does with a source before clang sees it.
pub const CUDA: Reader = Reader {
    name: "cuda",
    check: |bytes| {
        let folder = tempfile::tempdir().expect("there is a folder for temporary files");
        let path = folder.path().join("input.cu");
        // Without a slash, an include can name only a file in the folder.
        let text = Vec::from_iter(bytes.iter().map(|&it| if it == b'/' { b'@' } else { it }));
        let text = match bytes.windows(7).any(|it| it == b"include") {
            true => &text,
            false => bytes,
        };
        fs::write(&path, text).expect("the folder can be written");
        Source::new(path)
            .files()
            .map_err(|error| names_file(&error))
            .is_ok()
    },
    samples: || {
        let samples = [
            "#include <cuda_runtime.h>\n# include \"input.cu\"\n#define A \\ \r\n 1\n",
            "/* a */ __global__ void k(int *p) { // b\n *p = R\"x(\")x\"[0] + '\\'' + 1'000; }\n",
        ];
        samples.map(Vec::from).into()
    },
};

/// The files are parted by a zero byte.
pub const LINKER: Reader = Reader {
    name: "linker",
    check: |bytes| {
        let text = decode_text(bytes);
        let files = Vec::from_iter(text.split('\0'));
        let (whole, renamed) = ptx_linker::link(&files);
        assert_eq!(renamed.len(), files.len());
        !whole.is_empty()
    },
    samples: || {
        let kernel = Example::find("vecadd").map_or("", |example| example.ptx);
        let other = ".version 8.0\n.extern .func (.param .b32 r) f(.param .b32 a);\n\
                     .global .u32 x;\n.func g()\n{\n.loc 1 2 3\n}\n.file 1 \"a.cu\"\n";
        vec![[kernel, other, other].join("\0").into()]
    },
};

/// A format, a zero byte and the arguments. The same bytes are the memory that `%s` reads.
pub const PRINTF: Reader = Reader {
    name: "printf",
    check: |bytes| {
        const BUDGET: usize = 1 << 12;
        let string = |address: u64, most: usize| {
            let rest = bytes.get(usize::try_from(address).ok()?..)?;
            Some(Vec::from_iter(
                rest.iter().copied().take_while(|&it| it != 0).take(most),
            ))
        };
        let arguments = bytes.splitn(2, |&it| it == 0).nth(1).unwrap_or_default();
        [32, 64].into_iter().all(|pointer_bits| {
            let text = printf::format(
                0,
                arguments,
                pointer_bits,
                &string,
                &mut Budget::new(BUDGET),
            );
            // A number's own digits are not charged, and the longest has 309.
            let most = BUDGET + 320 * bytes.len();
            text.inspect(|text| assert!(text.len() <= most)).is_some()
        })
    },
    samples: || {
        vec![
            [
                &b"%-8.3s %+05d %*lx %#.10g %a %p %hhu %c%%\0"[..],
                &[0; 16],
                &[9, 0, 0, 0],
                &[0x41; 48],
            ]
            .concat(),
        ]
    },
};
