//! Turns a call's words into the typed arguments of the function that answers it.

use heddle_isa::Dim3;

use crate::code::{Code, Status};
use crate::session::Session;

/// A parameter's value. The program sends its bytes, padded to whole words.
pub(super) trait Parameter: Sized {
    fn take(words: &mut &[u64]) -> Status<Self>;
}

/// A pointer, a handle or a size.
impl Parameter for u64 {
    fn take(words: &mut &[u64]) -> Status<Self> {
        words.split_off_first().copied().ok_or(Code::InvalidValue)
    }
}

/// An `int` or an enum.
impl Parameter for u32 {
    fn take(words: &mut &[u64]) -> Status<Self> {
        Ok(u64::take(words)? as u32)
    }
}

impl Parameter for Dim3 {
    fn take(words: &mut &[u64]) -> Status<Self> {
        let (both, z) = (u64::take(words)?, u32::take(words)?);
        Ok(Self::new(both as u32, (both >> 32) as u32, z))
    }
}

/// A struct of words.
impl<const N: usize> Parameter for [u64; N] {
    fn take(words: &mut &[u64]) -> Status<Self> {
        let (&taken, rest) = words.split_first_chunk().ok_or(Code::InvalidValue)?;
        *words = rest;
        Ok(taken)
    }
}

/// A function of a session and of parameters of the types `A`.
pub(super) trait Handler<A>: 'static {
    fn parameters(&self) -> usize;

    fn answer(&self, session: &mut Session, words: &[u64]) -> Status;
}

macro_rules! handlers {
    () => {
        impl<F: Fn(&mut Session) -> Status + 'static> Handler<()> for F {
            fn parameters(&self) -> usize {
                0
            }

            fn answer(&self, session: &mut Session, _: &[u64]) -> Status {
                self(session)
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<F, $first: Parameter, $($rest: Parameter),*> Handler<($first, $($rest),*)> for F
        where
            F: Fn(&mut Session, $first, $($rest),*) -> Status + 'static,
        {
            fn parameters(&self) -> usize {
                [stringify!($first), $(stringify!($rest)),*].len()
            }

            fn answer(&self, session: &mut Session, mut words: &[u64]) -> Status {
                self(session, $first::take(&mut words)?, $($rest::take(&mut words)?),*)
            }
        }

        handlers!($($rest)*);
    };
}

handlers!(A B C D E G H I);
