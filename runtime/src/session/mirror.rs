//! Memory that both the program and its kernels use: managed, pinned and registered.
//!
//! The program's copy is the true one between launches. A launch copies it in, and afterwards copies
//! out what has changed. Only what a kernel could reach is copied, since most pinned memory is just a
//! stage for `cudaMemcpy`. An allocation can be reached once a pointer to it has gone to the device.

use super::state::{Kind, Session};
use crate::code::Status;

/// Changes go back in pieces of this size, which `c/client.c` has room for.
const PIECE_BYTES: usize = 1 << 12;

/// An allocation as it was when a launch began: its device address, its host address and its bytes.
pub(super) struct Copied(u32, u64, Vec<u8>);

impl Session<'_> {
    /// A `__managed__` variable has one address in the program and another on the device. So pointers
    /// to it are changed as they cross. `ends` orders those two addresses as old and new.
    fn translate(&self, bytes: &mut [u8], ends: fn(u64, u64) -> (u64, u64)) {
        if self.state.managed_sections.is_empty() {
            return;
        }
        for (&address, variable) in &self.state.allocations {
            let Some(host) = variable.host.filter(|_| variable.kind == Kind::Variable) else {
                continue;
            };
            let (old, new) = ends(host, self.state.pointer(address));
            for word in bytes.as_chunks_mut().0 {
                let offset = u64::from_ne_bytes(*word).wrapping_sub(old);
                if offset < variable.buffer.len() as u64 {
                    *word = (new + offset).to_ne_bytes();
                }
            }
        }
    }

    pub(super) fn translate_for_host(&self, bytes: &mut [u8]) {
        self.translate(bytes, |host, device| (device, host));
    }

    pub(super) fn translate_for_device(&self, bytes: &mut [u8]) {
        self.translate(bytes, |host, device| (host, device));
    }

    /// Notes the pointers among `bytes`, which are going to the device.
    pub(super) fn expose_pointers(&mut self, bytes: &[u8]) {
        let high = ((self.state.base >> 32) as u32).to_ne_bytes();
        for pair in bytes
            .as_chunks::<4>()
            .0
            .windows(2)
            .filter(|pair| pair[1] == high)
        {
            let mut earlier = self
                .state
                .allocations
                .range_mut(..=u32::from_ne_bytes(pair[0]));
            if let Some((_, allocation)) = earlier.next_back() {
                allocation.is_exposed = true;
            }
        }
    }

    pub(super) fn copy_in(&mut self) -> Status<Vec<Copied>> {
        let mut copied: Vec<Copied> = Vec::new();
        // What is copied in may point to more.
        loop {
            let is_new = |address: &u32| copied.binary_search_by_key(address, |it| it.0).is_err();
            let wanted = (self.state.allocations.iter())
                .filter(|(address, it)| it.is_exposed && it.host.is_some() && is_new(address))
                .filter_map(|(&address, it)| Some((address, it.host?, it.buffer.len())));
            let wanted = Vec::from_iter(wanted);
            if wanted.is_empty() {
                return Ok(copied);
            }
            for (address, host, length) in wanted {
                let mut bytes = vec![0; length];
                self.client.read(host, &mut bytes)?;
                self.translate_for_device(&mut bytes);
                self.expose_pointers(&bytes);
                self.gpu.device().write_bytes(address, &bytes)?;
                copied.push(Copied(address, host, bytes));
            }
            copied.sort_by_key(|it| it.0);
        }
    }

    pub(super) fn copy_out(&mut self, copied: Vec<Copied>) -> Status {
        for Copied(address, host, mut before) in copied {
            let mut after = vec![0; before.len()];
            self.gpu.device().read_bytes(address, &mut after)?;
            self.translate_for_host(&mut before);
            self.translate_for_host(&mut after);
            let pieces = before.chunks(PIECE_BYTES).zip(after.chunks(PIECE_BYTES));
            for ((before, after), host) in pieces.zip((host..).step_by(PIECE_BYTES)) {
                if before != after {
                    self.client.merge(host, before, after)?;
                }
            }
        }
        Ok(())
    }
}
