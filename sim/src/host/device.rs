//! What a device holds. The other files of this folder give it its operations.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use heddle_isa::Config;
use heddle_model::memory::Allocator;
use heddle_model::sanitizer::Blanks;

use crate::board::{Remote, Transfers};
use crate::driver::Rtl;
use crate::target::Target;
use crate::{Backend, Printed, Warning};

/// A GPU and its memory. It can be sent to another thread, or shared in a `Mutex`.
pub struct Device {
    pub(super) identity: u64,
    pub(super) config: Config,
    pub(super) backend: Backend,
    pub(super) target: Box<dyn Target>,
    pub(super) allocator: Allocator,
    /// How many the model may use.
    pub(super) threads: usize,
    /// Only a device that sanitizes has these.
    pub(super) blanks: Option<Mutex<Blanks>>,
    /// By module and name.
    pub(super) variables: HashMap<(String, String), Placed>,
    pub(super) heap: super::heap::Heap,
    pub(super) forms: super::forms::Forms,
    pub(super) warnings: Vec<Warning>,
    pub(super) printed: Printed,
}

/// Where a variable is.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub identity: u64,
    pub address: u32,
    pub bytes: u32,
    /// Whether the host has asked for it, and so can have written it.
    pub is_known: bool,
}

/// A number that no other device or buffer has.
pub(super) fn new_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Device {
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// See [`Builder::sanitize`](crate::Builder::sanitize).
    pub fn sanitizes(&self) -> bool {
        self.blanks.is_some()
    }

    /// The bytes that buffers and variables take.
    pub fn used_bytes(&self) -> u64 {
        self.allocator.buffers().map(|it| it.len() as u64).sum()
    }

    /// As [`Builder::memory_stalls`](crate::Builder::memory_stalls), from the next launch on. With
    /// `None` memory does not stall. The model and a board have no simulated DRAM, so this does
    /// nothing to them.
    pub fn set_memory_stalls(&mut self, seed: Option<u64>) {
        if let Some(rtl) = (self.target.as_mut() as &mut dyn Any).downcast_mut::<Rtl>() {
            rtl.stalls = seed.map(fastrand::Rng::with_seed);
        }
    }

    pub(super) fn forget_last_launch(&mut self) {
        self.warnings.clear();
        self.printed = Printed::default();
    }

    /// The last launch's warnings, whether or not it finished. Only the model can tell which values
    /// were never written, so a launch that is not checked reports none of those.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What the last launch wrote with `printf`, whether or not it finished.
    pub fn printed(&self) -> &Printed {
        &self.printed
    }

    /// What has crossed the link, if the device is a board.
    pub fn transfers(&self) -> Option<Transfers> {
        ((self.target.as_ref() as &dyn Any).downcast_ref()).map(Remote::transfers)
    }
}
