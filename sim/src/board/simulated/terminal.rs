//! The board's end of a pseudo-terminal.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

use crate::Error;

/// How long an idle board waits for the host before it runs a few more cycles.
const IDLE_WAIT: Duration = Duration::from_millis(20);

/// A terminal that is ready takes this much without blocking.
const WRITE_BYTES: usize = 64;

/// What no host reads is lost beyond this, as it would be in a USB adapter.
const MAX_UNSENT_BYTES: usize = 1 << 16;

pub(super) struct Terminal {
    ours: TTYPort,
    /// The host's end, which is kept open so that hosts can come and go.
    theirs: TTYPort,
    unsent: VecDeque<u8>,
}

impl Terminal {
    pub fn open() -> Result<Self, Error> {
        let (ours, theirs) = TTYPort::pair().map_err(failure)?;
        Ok(Self {
            ours,
            theirs,
            unsent: VecDeque::new(),
        })
    }

    pub fn name(&self) -> String {
        self.theirs.name().unwrap_or_default()
    }

    pub fn receive(&mut self, is_idle: bool) -> Result<Vec<u8>, Error> {
        let wait = if is_idle { IDLE_WAIT } else { Duration::ZERO };
        self.ours.set_timeout(wait).map_err(failure)?;
        let mut bytes = [0; 1024];
        let count = unless_timed_out(self.ours.read(&mut bytes))?;
        if count > 0 || is_idle {
            // A host that is killed leaves the terminal marked as its own for as long as we keep
            // it open. Closing a port takes the mark off. A living host still has its file lock.
            drop(self.theirs.try_clone_native());
        }
        Ok(bytes[..count].to_vec())
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let room = MAX_UNSENT_BYTES - self.unsent.len();
        self.unsent.extend(bytes.iter().take(room));
        self.ours.set_timeout(Duration::ZERO).map_err(failure)?;
        while !self.unsent.is_empty() {
            let (front, _) = self.unsent.as_slices();
            match unless_timed_out(self.ours.write(&front[..front.len().min(WRITE_BYTES)]))? {
                0 => break,
                count => drop(self.unsent.drain(..count)),
            }
        }
        Ok(())
    }
}

fn unless_timed_out(count: io::Result<usize>) -> Result<usize, Error> {
    match count {
        Err(error) if [ErrorKind::TimedOut, ErrorKind::Interrupted].contains(&error.kind()) => {
            Ok(0)
        }
        other => other.map_err(failure),
    }
}

fn failure(error: impl std::error::Error) -> Error {
    Error::Backend(format!("cannot use a pseudo-terminal: {error}"))
}
