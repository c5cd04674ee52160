//! The example kernels, bundled and from two releases of clang, on the golden model.

use std::path::Path;

use heddle_compiler::{Options, compile, cuda};
use heddle_isa::{Config, assemble};
use heddle_sim::{Backend, Device};
use heddle_testbenches::kernels::Example;
use heddle_testbenches::tested_clangs;

fn device() -> Device {
    Device::new(&Config::default(), Backend::Model).unwrap()
}

fn check(example: &Example, file: &str, ptx: &str, options: &Options, sizes: &[u32]) {
    let kernel = compile(file, ptx, options).unwrap_or_else(|error| panic!("{error}"));
    for &size in sizes {
        let mut device = device();
        if let Err(error) = example.run(&mut device, &kernel, size) {
            panic!("{file}, size {size}, {options:?}: {error}\n{kernel}");
        }
        let warnings = device.warnings();
        assert!(warnings.is_empty(), "{file}: {warnings:?}\n{kernel}");
    }
}

#[test]
fn committed_ptx_matches_plain_rust() {
    for example in Example::ALL {
        let (file, ptx) = (example.ptx_file(), example.ptx);
        let options = Options::default;
        check(example, &file, ptx, &options(), &[1, 31, 33, 1000]);
        check(example, &file, ptx, &options().optimize(false), &[1, 150]);
        check(example, &file, ptx, &options().max_registers(8), &[150]);
    }
}

#[test]
fn ptx_from_the_installed_compilers_matches_plain_rust() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "cu"));
    assert_eq!(
        sources.count(),
        Example::every().count(),
        "a kernel has no example"
    );
    let with_each = |example| tested_clangs().each_ref().map(|clang| (example, clang));
    for (example, clang) in Example::ALL.iter().flat_map(with_each) {
        let ptx = cuda::Source::new(folder.join(format!("{}.cu", example.name)))
            .installation(clang.clone())
            .ptx(&Options::default())
            .unwrap_or_else(|error| panic!("{error}"));
        check(
            example,
            &example.ptx_file(),
            &ptx,
            &Options::default(),
            &[150],
        );
    }
}

#[test]
fn committed_ptx_names_no_folder() {
    for example in Example::every() {
        let files: Vec<&str> = example
            .ptx
            .lines()
            .filter(|line| line.contains(".file"))
            .collect();
        assert!(
            !files.is_empty() && files.iter().all(|line| !line.contains(['/', '\\'])),
            "{files:?}"
        );
    }
}

#[test]
fn compiled_kernels_read_back_from_their_assembly() {
    for example in Example::ALL {
        let kernel = example.compile(&Options::default()).unwrap();
        let again = assemble("k.s", &kernel.to_string()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(again.words(), kernel.words());
    }
}

#[test]
fn a_wrong_result_is_reported() {
    let example = Example::find("vecadd").unwrap();
    let ptx = example.ptx.replace("add.s32", "sub.s32");
    let kernel = compile("wrong.ptx", ptx, &Options::default()).unwrap();
    let message = example
        .run(&mut device(), &kernel, 33)
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("sum[0] is ") && message.ends_with("(33 of 33 differ)"),
        "{message}"
    );
}

#[test]
fn a_float_that_is_slightly_wrong_or_missing_is_reported() {
    let example = Example::find("blur").unwrap();
    let ptx = example.ptx;
    for (right, wrong) in [("0f3F000000", "0f3F000100"), ("st.global", "// st.global")] {
        let kernel = compile("wrong.ptx", ptx.replace(right, wrong), &Options::default()).unwrap();
        let error = example.run(&mut device(), &kernel, 128).unwrap_err();
        assert!(error.to_string().starts_with("out["), "{error}");
    }
}

#[test]
fn sizes_out_of_range_are_refused() {
    for size in [0, u32::MAX] {
        let error = Example::ALL[0].prepare(&mut device(), size).err().unwrap();
        assert_eq!(
            error.to_string(),
            format!("an example's size must be from 1 to 16777216, not {size}")
        );
    }
}
