//! Heddle's testbenches, textbook cases and example kernels.

pub mod bench;
pub mod blocks;
pub mod fuzz;
pub mod kernels;
pub mod numerics;
pub mod suite;
pub mod system;
pub mod textbook;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use heddle_compiler::cuda::{Compiler, Installation};

/// Every testbench: the blocks', then the whole core's.
pub fn all() -> Vec<bench::Testbench> {
    [&blocks::all(), system::TESTBENCHES, textbook::TESTBENCHES].concat()
}

/// The text of a file that a bundled kernel names as its source.
pub fn source(file: &str) -> Option<&'static str> {
    let cuda = kernels::Example::find(file.strip_suffix(".cu").unwrap_or_default());
    let assembly = textbook::ASSEMBLY.iter().find(|(name, _)| *name == file);
    (cuda.map(|it| it.cuda)).or(assembly.map(|&(_, text)| text))
}

/// A panic while it was held is reported where it happened.
fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The two releases of clang that the tests use: 19, which made the bundled PTX, and another.
///
/// # Panics
///
/// If either is missing. `scripts/setup` installs them.
pub fn tested_clangs() -> &'static [Installation; 2] {
    static CLANGS: LazyLock<[Installation; 2]> = LazyLock::new(|| {
        let all = Compiler::Clang.find_all();
        [true, false].map(|wants_19| {
            let found = (all.iter()).find(|it| it.version().starts_with("19.") == wants_19);
            found
                .expect("the tests need clang 19 and another release; run scripts/setup")
                .clone()
        })
    });
    &CLANGS
}

/// The settings that add the optional units.
pub const EVERY_UNIT: [&str; 4] = [
    "fp64_lanes=1",
    "half=true",
    "tensor_cores=1",
    "texture_units=1",
];

/// The default core, with [`EVERY_UNIT`].
pub fn with_every_unit() -> heddle_isa::Config {
    heddle_isa::Config::default()
        .with(EVERY_UNIT)
        .expect("any core can have them")
}
