//! Heddle's testbenches, textbook cases and example kernels.

pub mod bench;
pub mod blocks;
pub mod fuzz;
pub mod kernels;
pub mod numerics;
pub mod system;
pub mod textbook;

use std::sync::{Mutex, MutexGuard, PoisonError};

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
