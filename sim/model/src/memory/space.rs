use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW};

use crate::lanes::{self, Bounds, Words};

/// The memory that an address is in, and for a window the offset within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local(u32),
    Shared(u32),
}

impl Space {
    #[inline]
    pub fn of(address: u32) -> Self {
        match address {
            SHARED_WINDOW.. => Self::Shared(address - SHARED_WINDOW),
            LOCAL_WINDOW.. => Self::Local(address - LOCAL_WINDOW),
            _ => Self::Global,
        }
    }
}

/// The lanes of an access that go to each memory.
#[derive(Clone, Copy)]
pub struct Spaces {
    pub global: u32,
    pub local: u32,
    pub shared: u32,
}

impl Spaces {
    /// `bounds` are those of the `addresses` in `mask`.
    #[inline(always)]
    pub fn of(mask: u32, addresses: &Words, bounds: Bounds) -> Self {
        let from = |start| match bounds {
            _ if bounds.highest < start => 0,
            _ if bounds.lowest >= start => mask,
            _ => mask & lanes::mask_of(|lane| addresses[lane] >= start),
        };
        let (windows, shared) = (from(LOCAL_WINDOW), from(SHARED_WINDOW));
        Self {
            global: mask & !windows,
            local: windows & !shared,
            shared,
        }
    }
}
