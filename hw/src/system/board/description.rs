//! What a board says about itself.

use heddle_isa::{Config, Opcode, abi, encoding};

use super::{Options, protocol};
use crate::control::map::REGISTERS;
use crate::ports::COUNTER_ROWS;

/// How many words of requests the board can hold, and one more.
pub(super) const BUFFER_WORDS: u32 = 1024;

/// The answer to [`protocol::DESCRIBE`]: lines of `key=value`, with those of the core's
/// configuration after an empty one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The board's [`protocol::VERSION`].
    pub protocol: u32,
    /// The board's [`fingerprint`].
    pub fingerprint: u32,
    pub name: String,
    pub clock_hz: u32,
    /// The most bytes of requests that may be unanswered, without flags and escapes.
    pub buffer_bytes: u32,
    pub sdram_bytes: u32,
    /// Of the SDRAM's address.
    pub column_bits: u32,
    pub phase_steps: u32,
    /// At power-up, when the phase is 0.
    pub read_delay: u32,
    /// Every key of the core's configuration, for [`Config::with`].
    pub settings: Vec<String>,
}

impl Description {
    /// The length of the text in words, with the zeros that follow it.
    pub const WORDS: u32 = 512;

    pub fn new(config: &Config, options: &Options) -> Self {
        let config = config.to_string();
        let is_setting = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let settings = config.lines().filter(is_setting);
        Self {
            protocol: protocol::VERSION,
            fingerprint: fingerprint(),
            name: options.name.clone(),
            clock_hz: options.clock_hz,
            buffer_bytes: 4 * (BUFFER_WORDS - 1),
            sdram_bytes: options.sdram.bytes() as u32,
            column_bits: options.sdram.column_bits,
            phase_steps: options.phase_steps,
            read_delay: options.read_delay,
            settings: settings.map(|line| line.replace([' ', '"'], "")).collect(),
        }
    }

    /// The contents of the board's ROM.
    pub fn to_bytes(&self) -> Vec<u8> {
        let lines = [
            format!("protocol={}", self.protocol),
            format!("fingerprint={}", self.fingerprint),
            format!("name={}", self.name),
            format!("clock_hz={}", self.clock_hz),
            format!("buffer_bytes={}", self.buffer_bytes),
            format!("sdram_bytes={}", self.sdram_bytes),
            format!("column_bits={}", self.column_bits),
            format!("phase_steps={}", self.phase_steps),
            format!("read_delay={}", self.read_delay),
        ];
        let text = format!("{}\n\n{}\n", lines.join("\n"), self.settings.join("\n"));
        let mut bytes = text.into_bytes();
        bytes.resize(bytes.len().max(4 * Self::WORDS as usize), 0);
        bytes
    }

    /// Reads what a board has sent, if it is a description. Unknown keys of the board are ignored.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?.trim_end_matches('\0');
        let (board, core) = text.split_once("\n\n")?;
        let value = |key: &str| {
            let mut lines = board.lines();
            lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
        };
        let number = |key| value(key)?.parse().ok();
        Some(Self {
            protocol: number("protocol")?,
            fingerprint: number("fingerprint")?,
            name: value("name")?.to_owned(),
            clock_hz: number("clock_hz")?,
            buffer_bytes: number("buffer_bytes")?,
            sdram_bytes: number("sdram_bytes")?,
            column_bits: number("column_bits")?,
            phase_steps: number("phase_steps")?,
            read_delay: number("read_delay")?,
            settings: core.lines().map(str::to_owned).collect(),
        })
    }
}

/// A hash of the instruction set, the ABI and the register map. A host whose own differs from a
/// board's must not launch kernels there.
pub fn fingerprint() -> u32 {
    use {abi::*, encoding::*};
    let fields = [
        [OPCODE, GUARD, DEST, A, PREDICATE_A, B_KIND, SHIFT].as_slice(),
        &[SPECIAL, COMPARE, COMBINE, SIGNED, ROUNDING, SATURATE],
        &[NEGATE_A, FLUSH, ATOMIC, B_REGISTER, B_CONSTANT, NARROW_B],
        &[WIDE_B, C, PREDICATE_DEST, PREDICATE_B, NEGATE_C],
        &[UNORDERED, TARGET, RECONVERGENCE, CONSTANT, BARRIER],
    ];
    let numbers = [
        [BLOCK_DIM_OFFSET, GRID_DIM_OFFSET, DYNAMIC_SHARED_OFFSET].as_slice(),
        &[PARAMETER_OFFSET, LOCAL_WINDOW, SHARED_WINDOW],
    ];
    let form = |&opcode: &Opcode| format!("{} {opcode:?} {:?}", opcode as u8, opcode.slots());
    let facts = (Opcode::ALL.iter().map(form))
        .chain(fields.concat().into_iter().map(|f| f.mask().to_string()))
        .chain(numbers.concat().into_iter().map(|n| n.to_string()))
        .chain(
            REGISTERS
                .iter()
                .map(|it| format!("{} {}", it.name, it.address)),
        )
        .chain(COUNTER_ROWS.iter().map(|it| it.name.to_owned()));
    heddle_isa::checksum(facts.collect::<Vec<_>>().join("\n").as_bytes())
}
