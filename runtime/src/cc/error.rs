//! Why `heddle cc` stopped.

use std::io;

use thiserror::Error;

#[derive(Debug, Error)]
#[non_exhaustive]
pub enum CcError {
    #[error("{0}")]
    Usage(String),
    /// A tool has said why already. This is its exit status.
    #[error("the compiler failed")]
    Failed(u8),
    #[error("cannot run the compiler: {0}")]
    Io(#[from] io::Error),
}
