//! libFuzzer's target for the reader that `HEDDLE_READER` names. `scripts/fuzz-readers` builds and runs it.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use heddle_readers::{READERS, Reader};

static READER: LazyLock<&Reader> = LazyLock::new(|| {
    let name = env::var("HEDDLE_READER").unwrap_or_default();
    READERS
        .iter()
        .find(|reader| reader.name == name)
        .unwrap_or_else(|| {
            let names = Vec::from_iter(READERS.iter().map(|reader| reader.name));
            eprintln!(
                "there is no reader `{name}`; the readers are {}",
                names.join(", ")
            );
            std::process::exit(2)
        })
});

/// Puts the samples in the folder that the fuzzer starts from.
fn sow() {
    for (index, sample) in (READER.samples)().into_iter().enumerate() {
        let folder = Path::new(READER.name);
        let written = fs::create_dir_all(folder)
            .and_then(|()| fs::write(folder.join(index.to_string()), sample));
        written.expect("the working folder can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| {
    (READER.check)(bytes);
});
