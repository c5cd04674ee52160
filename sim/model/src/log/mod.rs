//! Reads what a launch left in its log: `printf` output and failed assertions.

mod number;
pub mod printf;

use std::ops::Range;

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Dim3, log};

use crate::job::{Job, position};
use crate::{Cause, Fault, lanes};

/// The most output that a launch may print.
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// The most of a string that is read.
const MAX_STRING_BYTES: u32 = 1 << 16;

/// What a launch wrote with `printf`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// Each call's text is in one piece. Bytes that are not UTF-8 become U+FFFD.
    pub text: String,
    /// Whether the later calls were dropped, because the device's 1 MiB of arguments or the
    /// host's 16 MiB of text had filled up.
    pub truncated: bool,
}

pub struct Log<'a> {
    job: &'a Job<'a>,
    /// Gives the aligned word of memory that holds an address.
    word: &'a dyn Fn(u32) -> u32,
}

impl<'a> Log<'a> {
    pub fn new(job: &'a Job<'a>, word: &'a dyn Fn(u32) -> u32) -> Self {
        Self { job, word }
    }

    pub fn printed(&self) -> Printed {
        let (mut text, mut arguments) = (Vec::new(), Vec::new());
        let mut truncated = self.claimed() > self.room();
        // Strings that are read count too, or a log of calls that print nothing could take hours.
        let mut budget = printf::Budget::new(MAX_OUTPUT_BYTES);
        for record in self.records(&[log::PRINTF, log::PRINTF_32], log::ARGUMENTS) {
            let field = |offset| (self.word)(record.start + offset);
            let end = record.end.saturating_sub(field(log::PADDING));
            let words = (record.start + log::ARGUMENTS..end).step_by(4);
            arguments.clear();
            arguments.extend(words.flat_map(|address| (self.word)(address).to_le_bytes()));
            let format = field(log::TEXT).into();
            let pointer_bits = if field(log::KIND) == log::PRINTF {
                64
            } else {
                32
            };
            let strings = |address, most| self.string(address, most);
            match printf::format(format, &arguments, pointer_bits, &strings, &mut budget) {
                Some(piece) => text.extend(piece),
                None => {
                    truncated = true;
                    break;
                }
            }
        }
        let text = String::from_utf8_lossy(&text).into_owned();
        Printed { text, truncated }
    }

    /// Turns the trap that follows a failed assertion or `alloca` into a report of it.
    pub fn explain(&self, fault: &mut Fault) {
        let Some(site) = fault.site.as_ref().filter(|_| fault.cause == Cause::Trap) else {
            return;
        };
        let index = site.warp * WARP_SIZE + lanes::first(site.lanes) as u32;
        let thread = position(index.into(), self.job.launch.block);
        let word = self.word;
        let dim = |address| Dim3::new(word(address), word(address + 4), word(address + 8));
        let mut records = (self.records(
            &[log::ASSERT, log::ALLOCA, log::CALL, log::SURFACE],
            log::ASSERT_BYTES,
        ))
        .map(|record| record.start);
        let is_theirs =
            |at: &u32| (dim(at + log::BLOCK), dim(at + log::THREAD)) == (site.block, thread);
        let Some(record) = records.find(is_theirs) else {
            return;
        };
        let bytes = word(record + log::TEXT);
        let detail = match word(record + log::KIND) {
            log::ALLOCA => Some(format!(
                "`alloca` has run out of its {bytes} bytes in thread {thread}"
            )),
            log::CALL => Some(format!(
                "the calls of thread {thread} have filled its stack of {bytes} bytes\n\
                 If the recursion ends, raise `--stack-bytes` or `cudaLimitStackSize`."
            )),
            log::SURFACE => Some(format!("thread {thread} reaches outside a surface")),
            _ => None,
        };
        if let Some(detail) = detail {
            fault.detail = detail;
            return;
        }
        let [expression, file, function] = [log::TEXT, log::FILE, log::FUNCTION].map(|field| {
            let text = self.string(word(record + field).into(), MAX_STRING_BYTES as usize);
            text.map_or("?".to_owned(), |text| {
                String::from_utf8_lossy(&text).into_owned()
            })
        });
        let line = word(record + log::LINE);
        fault.cause = Cause::Assertion;
        fault.detail = format!(
            "`{expression}` is false in thread {thread}\n  at {file}:{line}, in {function}"
        );
    }

    /// The bytes that the log has for records.
    fn room(&self) -> u32 {
        (self.job.log.len() as u32).saturating_sub(log::FIRST_RECORD)
    }

    fn claimed(&self) -> u32 {
        match self.room() {
            0 => 0,
            _ => (self.word)(self.job.log.start),
        }
    }

    /// The complete records of these kinds that have at least `least` bytes.
    fn records(&self, kinds: &'static [u32], least: u32) -> impl Iterator<Item = Range<u32>> {
        let mut next = self.job.log.start + log::FIRST_RECORD;
        let end = next + self.claimed().min(self.room());
        let word = self.word;
        std::iter::from_fn(move || {
            while next + log::ALIGN <= end {
                let (start, size) = (next, word(next + log::SIZE));
                if size > end - start || !size.is_multiple_of(log::ALIGN) {
                    break;
                }
                next += size.max(log::ALIGN);
                if size >= least
                    && kinds.contains(&word(start + log::KIND))
                    && word(start + log::TEXT) != 0
                {
                    return Some(start..next);
                }
            }
            None
        })
    }

    /// At most `most` bytes of the string at `address`, if that is in a buffer or a variable.
    fn string(&self, address: u64, most: usize) -> Option<Vec<u8>> {
        // As for the core, only a pointer's low word counts.
        let address = address as u32;
        let buffer = self.job.allocator.buffer_at(address)?;
        let bytes = (address..buffer.end).map(|at| ((self.word)(at) >> (at % 4 * 8)) as u8);
        Some(bytes.take(most).take_while(|&byte| byte != 0).collect())
    }
}
