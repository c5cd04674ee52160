use thiserror::Error;

/// Why a block could not be lowered, and where.
#[derive(Debug, Error)]
#[error("in {block}: {problem}")]
#[non_exhaustive]
pub struct LowerError {
    /// The block's type and its path in the hierarchy.
    pub block: String,
    pub problem: Problem,
}

impl LowerError {
    pub(crate) fn new(type_name: &str, path: &str, problem: Problem) -> Self {
        let block = match path {
            "" => format!("`{type_name}`"),
            _ => format!("`{type_name}` at `{path}`"),
        };
        Self { block, problem }
    }
}

/// What is wrong with a block. Signals are named as in its Rust source.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("`{0}` is not assigned on every path, which needs a latch; assign a default first")]
    Latch(String),
    #[error("nothing drives `{0}`")]
    Undriven(String),
    #[error("`{0}` is a child's input and cannot be read back; keep the value in a local")]
    ReadsChildInput(String),
    #[error("`{0}` is read before it is written on every path")]
    ReadBeforeWrite(String),
    #[error("`{0}` is driven elsewhere and cannot be assigned here")]
    NotWritable(String),
    #[error("combinational loop: {}", .0.join(" -> "))]
    CombinationalLoop(Vec<String>),
    #[error(
        "`{0}` is a second clock; clocks are passed on unchanged, and a block with registers has only one"
    )]
    SecondClock(String),
    #[error(
        "`{0}` is not a signal, a loop variable or a variant of an enum that a signal carries; \
         keep constants in a `Param`"
    )]
    UnknownName(String),
    #[error("cannot translate `{place}`: {reason}")]
    Untranslatable { place: String, reason: String },
}

impl Problem {
    pub(crate) fn untranslatable(place: &str, reason: impl Into<String>) -> Self {
        Self::Untranslatable {
            place: place.to_owned(),
            reason: reason.into(),
        }
    }
}
