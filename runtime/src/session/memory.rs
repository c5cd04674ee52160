//! Allocations, and what a pointer points to.

use super::state::{Allocation, Kind, Session};
use crate::code::{Code, Status, require};

/// What a row's pitch is a multiple of.
const PITCH_ALIGNMENT: u64 = 256;

/// What the program can reach has pages to itself, so that it crashes on any other device pointer.
const PAGE_BYTES: u32 = 4096;

/// Where some bytes are to be read and written between launches.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Device(u32),
    /// The start of an array, its pitch, and an offset among its rows.
    Array {
        start: u32,
        pitch: u32,
        offset: u32,
    },
    /// The program's memory, and whether the GPU knows of it.
    Host(u64, bool),
}

/// Whether the program's memory could have these bytes.
fn is_range(pointer: u64, bytes: u64) -> bool {
    pointer != 0 && pointer.checked_add(bytes).is_some()
}

impl Session<'_> {
    /// The device address that a pointer stands for.
    pub(super) fn device_address(&self, pointer: u64) -> Option<u32> {
        let address = pointer as u32;
        let (start, allocation) = self.state.allocations.range(..=address).next_back()?;
        let is_inside = (address - start) as usize <= allocation.buffer.len();
        (is_inside && pointer == self.state.pointer(address)).then_some(address)
    }

    /// The allocation that has the byte at `pointer`, from either side, and the byte's offset in it.
    pub(super) fn allocation_at(&self, pointer: u64) -> Option<(&Allocation, u64)> {
        let allocations = &self.state.allocations;
        if let Some(address) = self.device_address(pointer) {
            let (start, allocation) = allocations.range(..=address).next_back()?;
            return Some((allocation, (address - start).into()));
        }
        allocations.values().find_map(|allocation| {
            let offset = pointer.checked_sub(allocation.host?)?;
            (offset < allocation.buffer.len() as u64).then_some((allocation, offset))
        })
    }

    pub(super) fn place(&self, pointer: u64, bytes: u64) -> Status<Place> {
        let Some((allocation, offset)) = self.allocation_at(pointer) else {
            let is_stale = pointer >> 32 == self.state.base >> 32;
            require(!is_stale && is_range(pointer, bytes), Code::InvalidValue)?;
            return Ok(Place::Host(pointer, false));
        };
        require(
            bytes <= allocation.buffer.len() as u64 - offset,
            Code::InvalidValue,
        )?;
        let start = allocation.buffer.address();
        Ok(match (allocation.host, allocation.kind) {
            (Some(host), _) => Place::Host(host + offset, true),
            (_, Kind::Array { pitch }) => Place::Array {
                start,
                pitch,
                offset: offset as u32,
            },
            _ => Place::Device(start + offset as u32),
        })
    }

    pub(super) fn add_allocation(
        &mut self,
        bytes: u64,
        kind: Kind,
        host: Option<u64>,
    ) -> Status<u64> {
        let is_mapped = matches!(kind, Kind::Pinned | Kind::Managed);
        let align = if is_mapped { PAGE_BYTES } else { 1 };
        let buffer = self.gpu.device().alloc_aligned(bytes as usize, align);
        // Many programs never ask whether they got it.
        let buffer = buffer.inspect_err(|error| {
            self.gpu
                .tell(format!("warning: an allocation fails: {error}"))
        })?;
        if kind == Kind::Device {
            self.gpu.device().discard(&buffer)?;
        }
        let pointer = self.state.pointer(buffer.address());
        if is_mapped {
            self.client.map(pointer, bytes)?;
        }
        let allocation = Allocation {
            buffer,
            kind,
            module: String::new(),
            host: host.or(is_mapped.then_some(pointer)),
            is_exposed: false,
        };
        self.state.allocations.insert(pointer as u32, allocation);
        Ok(pointer)
    }

    pub fn allocate(&mut self, out: u64, bytes: u64, kind: Kind) -> Status {
        require(out != 0, Code::InvalidValue)?;
        let pointer = match bytes {
            0 => 0,
            _ => self.add_allocation(bytes, kind, None)?,
        };
        self.client.put_word(out, pointer)
    }

    pub fn allocate_managed(&mut self, out: u64, bytes: u64, flags: u32) -> Status {
        require(bytes != 0 && matches!(flags, 1 | 2), Code::InvalidValue)?;
        self.allocate(out, bytes, Kind::Managed)
    }

    pub fn allocate_pinned(&mut self, out: u64, bytes: u64, flags: u32) -> Status {
        require(flags < 8, Code::InvalidValue)?;
        self.allocate(out, bytes, Kind::Pinned)
    }

    pub fn allocate_pitched(
        &mut self,
        out: u64,
        pitch_out: u64,
        width: u64,
        height: u64,
    ) -> Status {
        let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT);
        let pitch = pitch.ok_or(Code::MemoryAllocation)?;
        self.client.put_word(pitch_out, pitch)?;
        self.allocate(out, pitch.saturating_mul(height), Kind::Device)
    }

    /// Allocates in the order of a stream, which is now.
    pub fn allocate_in_stream(&mut self, out: u64, bytes: u64, stream: u64) -> Status {
        self.outside_capture(stream)?;
        self.allocate(out, bytes, Kind::Device)
    }

    pub fn free_in_stream(&mut self, pointer: u64, stream: u64) -> Status {
        self.outside_capture(stream)?;
        self.free(pointer)
    }

    pub fn free(&mut self, pointer: u64) -> Status {
        self.free_one_of(pointer, &[Kind::Device, Kind::Managed])
    }

    pub fn free_one_of(&mut self, pointer: u64, kinds: &[Kind]) -> Status {
        match self.allocation_at(pointer) {
            _ if pointer == 0 => Ok(()),
            Some((allocation, 0)) if kinds.contains(&allocation.kind) => {
                self.remove_allocation(allocation.buffer.address())
            }
            _ => Err(Code::InvalidValue),
        }
    }

    /// A variable's memory is freed with its module.
    pub(super) fn remove_allocation(&mut self, address: u32) -> Status {
        let allocation = self.state.allocations.remove(&address);
        let Allocation {
            buffer, kind, host, ..
        } = allocation.ok_or(Code::InvalidValue)?;
        let bytes = buffer.len() as u64;
        if kind != Kind::Variable {
            self.gpu.device().free(buffer)?;
        }
        match host.filter(|_| matches!(kind, Kind::Pinned | Kind::Managed)) {
            Some(host) => self.client.release(host, bytes),
            None => Ok(()),
        }
    }

    pub fn register_host(&mut self, pointer: u64, bytes: u64, flags: u32) -> Status {
        require(
            is_range(pointer, bytes) && bytes != 0 && flags < 16,
            Code::InvalidValue,
        )?;
        let overlaps = |it: &Allocation| {
            it.host.is_some_and(|host| {
                host < pointer + bytes && pointer < host + it.buffer.len() as u64
            })
        };
        let is_new = !self.state.allocations.values().any(overlaps);
        require(is_new, Code::HostMemoryAlreadyRegistered)?;
        self.add_allocation(bytes, Kind::Registered, Some(pointer))
            .map(drop)
    }

    pub fn unregister_host(&mut self, pointer: u64) -> Status {
        require(pointer != 0, Code::InvalidValue)?;
        (self.free_one_of(pointer, &[Kind::Registered])).map_err(|_| Code::HostMemoryNotRegistered)
    }

    /// The pointer by which a kernel reaches the byte at `offset`.
    pub(super) fn kernel_pointer(&self, allocation: &Allocation, offset: u64) -> u64 {
        self.state.pointer(allocation.buffer.address()) + offset
    }

    pub fn host_device_pointer(&mut self, out: u64, pointer: u64, flags: u32) -> Status {
        let found = self
            .allocation_at(pointer)
            .filter(|(it, _)| it.host.is_some() && flags == 0);
        let (allocation, offset) = found.ok_or(Code::InvalidValue)?;
        self.client
            .put_word(out, self.kernel_pointer(allocation, offset))
    }

    /// Writes a `cudaPointerAttributes`.
    pub fn describe_pointer(&mut self, out: u64, pointer: u64) -> Status {
        let (kind, device, host) = match self.allocation_at(pointer) {
            None => (0, 0, 0),
            Some((allocation, offset)) => {
                let kind = match (allocation.kind, allocation.host) {
                    (Kind::Pinned | Kind::Registered, _) => 1,
                    (_, None) => 2,
                    _ => 3,
                };
                let host = allocation.host.map_or(0, |host| host + offset);
                (kind, self.kernel_pointer(allocation, offset), host)
            }
        };
        self.client.put_int(out, kind)?;
        self.client.put_int(out + 4, 0)?;
        self.client.put_word(out + 8, device)?;
        self.client.put_word(out + 16, host)
    }

    /// Accepts advice about managed memory. All of it is where a launch needs it anyway.
    pub fn advise(&mut self, pointer: u64, bytes: u64) -> Status {
        let is_managed = |it: &Allocation| {
            it.host.is_some() && matches!(it.kind, Kind::Managed | Kind::Variable)
        };
        require(
            self.allocation_at(pointer)
                .is_some_and(|(it, _)| is_managed(it)),
            Code::InvalidValue,
        )?;
        self.place(pointer, bytes).map(drop)
    }

    pub fn memory_info(&mut self, free: u64, total: u64) -> Status {
        let device = self.gpu.device();
        let (bytes, used) = (
            u64::from(device.config().memory_bytes()),
            device.used_bytes(),
        );
        self.client.put_word(free, bytes - used)?;
        self.client.put_word(total, bytes)
    }
}
