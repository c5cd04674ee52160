//! The heap behind a kernel's `malloc` and `new`.

use heddle_isa::heap::{BITMAP, DEFAULT_BYTES, GRANULE_BYTES, GRANULES, START};
use heddle_model::memory::Owner;

use super::Device;
use super::device::new_identity;
use crate::Error;

#[derive(Clone, Copy)]
pub(super) enum Heap {
    /// No kernel has needed it yet. It will have this many bytes.
    Planned(u32),
    Placed {
        identity: u64,
        address: u32,
        bytes: u32,
    },
}

impl Default for Heap {
    fn default() -> Self {
        Self::Planned(DEFAULT_BYTES)
    }
}

impl Device {
    /// Sets how many bytes kernels can take with `malloc`, which is otherwise 8 MiB. As in CUDA, that
    /// cannot change once a kernel that calls it has been launched.
    pub fn set_heap_bytes(&mut self, bytes: u32) -> Result<(), Error> {
        match &mut self.heap {
            Heap::Planned(planned) => *planned = bytes,
            Heap::Placed { .. } => {
                return Err(Error::Buffer(
                    "the heap is in use, so its size is fixed".to_owned(),
                ));
            }
        }
        Ok(())
    }

    /// Frees the heap and all that is in it. The next kernel that needs one gets a new one, of the usual size.
    pub fn free_heap(&mut self) {
        if let Heap::Placed {
            identity,
            address,
            bytes,
        } = std::mem::take(&mut self.heap)
        {
            self.allocator.free(Owner::Buffer(identity));
            self.target.clear(address, bytes);
        }
    }

    /// Its address.
    pub(super) fn heap(&mut self) -> Result<u32, Error> {
        let bytes = match self.heap {
            Heap::Planned(bytes) => bytes,
            Heap::Placed { address, .. } => return Ok(address),
        };
        let granules = bytes.div_ceil(GRANULE_BYTES).max(1).next_multiple_of(32);
        let header = (BITMAP + granules / 8).next_multiple_of(GRANULE_BYTES);
        let total = u64::from(header) + u64::from(granules) * u64::from(GRANULE_BYTES);
        let identity = new_identity();
        let address =
            self.allocator
                .allocate(total, Owner::Buffer(identity), "the heap of `malloc`")?;
        self.target.clear(address, header);
        self.target
            .write(address + GRANULES, &granules.to_le_bytes());
        self.target
            .write(address + START, &(address + header).to_le_bytes());
        self.heap = Heap::Placed {
            identity,
            address,
            bytes: total as u32,
        };
        Ok(address)
    }
}
