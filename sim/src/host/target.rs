//! What holds a device's memory and runs its kernels.

use std::cell::RefCell;
use std::ops::Range;

use crate::board::Remote;
use crate::driver::{Core, Outcome};
use crate::job::Job;
use crate::memory::Memory;
use crate::model::{self, Notes};
use crate::progress::Watcher;
use crate::{Error, Event};

pub(super) enum Target {
    Model(Memory),
    Rtl(Box<Core>, Memory),
    /// Even a read may have to use the link.
    Board(Box<RefCell<Remote>>),
}

impl Target {
    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        match self {
            Self::Model(memory) | Self::Rtl(_, memory) => memory.write(address, bytes),
            Self::Board(remote) => remote.get_mut().write(address, bytes),
        }
    }

    pub fn clear(&mut self, address: u32, bytes: u32) {
        match self {
            Self::Model(memory) | Self::Rtl(_, memory) => memory.clear(address, bytes),
            Self::Board(remote) => remote.get_mut().clear(address, bytes),
        }
    }

    /// Makes `range` ready for [`read`](Self::read), as a write does too, until the next launch.
    pub fn fetch(&self, range: Range<u32>) -> Result<(), Error> {
        match self {
            Self::Model(_) | Self::Rtl(..) => Ok(()),
            Self::Board(remote) => remote.borrow_mut().fetch(range),
        }
    }

    pub fn read(&self, address: u32, bytes: &mut [u8]) {
        match self {
            Self::Model(memory) | Self::Rtl(_, memory) => memory.read(address, bytes),
            Self::Board(remote) => remote.borrow().read(address, bytes),
        }
    }

    /// Fetches and reads the aligned word that holds `address`.
    pub fn word(&self, address: u32) -> Result<u32, Error> {
        match self {
            Self::Model(memory) | Self::Rtl(_, memory) => Ok(memory.word(address)),
            Self::Board(remote) => remote.borrow_mut().word(address),
        }
    }

    /// Only the RTL takes more than one job.
    pub fn run(
        &mut self,
        jobs: &[Job],
        limit: u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
        notes: &mut [Notes],
    ) -> Outcome {
        let alone = match self {
            Self::Rtl(core, memory) => {
                return core.run(jobs, memory, limit, observer, watcher, notes);
            }
            Self::Model(memory) => {
                model::run(&jobs[0], memory, limit, observer, watcher, &mut notes[0])
                    .map_err(Error::from)
            }
            Self::Board(remote) => remote.get_mut().run(&jobs[0], limit, &mut notes[0]),
        };
        let stats = alone.map_err(|error| (0, error))?;
        let stay = 0..stats.cycles.unwrap_or(0);
        Ok(vec![(stats, stay)])
    }
}
