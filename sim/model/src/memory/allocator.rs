//! Hands out device memory, and says whether a kernel may touch an address.

use std::collections::VecDeque;
use std::ops::Range;

use heddle_isa::abi::GUARD_PAGE_BYTES;

use crate::Cause;

/// As `cudaMalloc` promises.
const ALIGNMENT: u32 = 256;

/// Left free after every allocation, so that running off its end is caught.
const GAP: u64 = 256;

/// Where stray loads are let through, the gap grows with the allocation up to this. That takes in a
/// row of a large matrix.
const WIDEST_GAP: u64 = 1 << 16;

/// How many of the buffers that were freed last are remembered.
const MOST_FREED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The buffer with this identity.
    Buffer(u64),
    /// A launch's code or local area, which no pointer may reach.
    Launch,
    /// A launch's log or lock.
    Reserved,
    /// A buffer that has been freed, and is kept from use so that a stale pointer faults.
    Freed,
}

impl Owner {
    /// Whether a kernel's pointers may lead to its memory.
    #[inline]
    fn is_reachable(self) -> bool {
        matches!(self, Self::Buffer(_) | Self::Reserved)
    }
}

/// No free range is large enough.
#[derive(Debug)]
pub struct OutOfMemory {
    pub requested: u64,
    pub purpose: String,
    pub largest: u64,
    pub memory_bytes: u32,
}

struct Allocation {
    range: Range<u32>,
    align: u64,
    owner: Owner,
}

pub struct Allocator {
    memory_bytes: u32,
    allows_stray_loads: bool,
    /// In the order of their addresses.
    allocations: Vec<Allocation>,
    /// The oldest first.
    freed: VecDeque<Range<u32>>,
    quarantines: bool,
}

impl Allocator {
    pub fn new(memory_bytes: u32) -> Self {
        Self {
            memory_bytes,
            allows_stray_loads: false,
            allocations: Vec::new(),
            freed: VecDeque::new(),
            quarantines: false,
        }
    }

    /// With `true`, a kernel may load from the gap on either side of a buffer, as on a GPU.
    #[must_use]
    pub fn allowing_stray_loads(self, allows_stray_loads: bool) -> Self {
        Self {
            allows_stray_loads,
            ..self
        }
    }

    /// With `true`, the memory of the buffers that were freed last is used again only if no other is left.
    #[must_use]
    pub fn quarantining(self, quarantines: bool) -> Self {
        Self {
            quarantines,
            ..self
        }
    }

    /// What stays free on each side of an allocation of this size.
    fn gap(&self, bytes: u64) -> u64 {
        match self.allows_stray_loads {
            true => bytes.clamp(GAP, WIDEST_GAP),
            false => GAP,
        }
    }

    /// Whether a load from `address`, which is in no buffer, is let through.
    pub(crate) fn allows_stray_load(&self, address: u32) -> bool {
        let is_near = |buffer: Range<u32>| {
            let gap = self.gap(buffer.len() as u64) as u32;
            (buffer.start.saturating_sub(gap)..buffer.end + gap).contains(&address)
        };
        self.allows_stray_loads && self.buffers().any(is_near)
    }

    /// Takes the lowest free range that is large enough, and returns its address.
    /// `purpose` is for the error, if there is none.
    pub fn allocate(
        &mut self,
        bytes: u64,
        owner: Owner,
        purpose: &str,
    ) -> Result<u32, OutOfMemory> {
        self.allocate_aligned(bytes, ALIGNMENT, owner, purpose)
    }

    /// Nothing else will lie in the pieces of `align` bytes that the range touches.
    pub fn allocate_aligned(
        &mut self,
        bytes: u64,
        align: u32,
        owner: Owner,
        purpose: &str,
    ) -> Result<u32, OutOfMemory> {
        let align = u64::from(align.max(ALIGNMENT));
        let first =
            u64::from(GUARD_PAGE_BYTES) + u64::from(self.allows_stray_loads) * self.gap(bytes);
        let mut start = first.next_multiple_of(align);
        let mut largest = 0;
        for index in 0..=self.allocations.len() {
            let next = self.allocations.get(index).map(|next| next.range.clone());
            let gap = |next: &Range<u32>| self.gap(bytes.max(next.len() as u64));
            let end = match &next {
                Some(next) => (u64::from(next.start).saturating_sub(gap(next)))
                    .min(u64::from(next.start) / align * align),
                None => self.memory_bytes.into(),
            };
            if start < end && bytes <= end - start {
                let range = start as u32..(start + bytes) as u32;
                self.allocations.insert(
                    index,
                    Allocation {
                        range,
                        align,
                        owner,
                    },
                );
                if let Owner::Buffer(_) = owner {
                    self.freed.retain(|it| {
                        u64::from(it.end) <= start || start + bytes <= it.start.into()
                    });
                }
                return Ok(start as u32);
            }
            largest = largest.max(end.saturating_sub(start));
            if let Some(next) = next {
                let own = u64::from(next.end).next_multiple_of(self.allocations[index].align);
                start = (u64::from(next.end) + gap(&next))
                    .max(own)
                    .next_multiple_of(align);
            }
        }
        if self.holds(Owner::Freed) {
            self.allocations.retain(|it| it.owner != Owner::Freed);
            return self.allocate_aligned(bytes, align as u32, owner, purpose);
        }
        Err(OutOfMemory {
            requested: bytes,
            purpose: purpose.to_owned(),
            largest,
            memory_bytes: self.memory_bytes,
        })
    }

    pub fn free(&mut self, owner: Owner) {
        if let Owner::Buffer(_) = owner
            && let Some(buffer) = self.allocations.iter_mut().find(|it| it.owner == owner)
        {
            self.freed.push_back(buffer.range.clone());
            if self.quarantines {
                buffer.owner = Owner::Freed;
            }
        }
        let forgotten = (self.freed.len() > MOST_FREED)
            .then(|| self.freed.pop_front())
            .flatten();
        let is_forgotten =
            |it: &Allocation| it.owner == Owner::Freed && Some(&it.range) == forgotten.as_ref();
        self.allocations
            .retain(|it| it.owner != owner && !is_forgotten(it));
    }

    /// The buffer that held `address` until it was freed.
    pub(crate) fn freed_buffer_at(&self, address: u32) -> Option<Range<u32>> {
        self.freed.iter().find(|it| it.contains(&address)).cloned()
    }

    pub fn holds(&self, owner: Owner) -> bool {
        self.allocations.iter().any(|other| other.owner == owner)
    }

    /// Everything that is allocated, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.allocations.iter().map(|it| it.range.clone())
    }

    /// The user's buffers and variables, in order.
    pub fn buffers(&self) -> impl Iterator<Item = Range<u32>> {
        (self.allocations.iter())
            .filter(|it| matches!(it.owner, Owner::Buffer(_)))
            .map(|it| it.range.clone())
    }

    /// Whether the user's buffers and variables include one that has all of these bytes.
    pub fn has_buffer_with(&self, address: u32, bytes: usize) -> bool {
        (self.buffers()).any(|it| {
            it.start <= address && address <= it.end && bytes <= (it.end - address) as usize
        })
    }

    /// Why an access of `bytes` at `address` faults, if it does.
    pub fn fault(&self, address: u32, bytes: u32) -> Option<Cause> {
        if !address.is_multiple_of(bytes) {
            Some(Cause::Misaligned)
        } else if !(GUARD_PAGE_BYTES..self.memory_bytes).contains(&address) {
            Some(Cause::OutOfRange)
        } else if !self.is_in_one_buffer(address, bytes) {
            Some(Cause::Unallocated)
        } else {
            None
        }
    }

    /// The buffer that is closest to `address`, and then the one on its other side if that is about as close.
    pub(crate) fn nearest_buffers(&self, address: u32) -> Vec<Range<u32>> {
        let distance = |range: &Range<u32>| {
            let past = (u64::from(address) + 1).saturating_sub(range.end.into());
            past.max(range.start.saturating_sub(address).into())
        };
        let reachable = self.allocations.iter().filter(|it| it.owner.is_reachable());
        let mut buffers = Vec::from_iter(reachable.map(|it| it.range.clone()));
        buffers.sort_by_key(distance);
        buffers.truncate(2);
        if let [first, second] = &buffers[..]
            && (distance(second) > 3 * distance(first)
                || (first.start < address) == (second.start < address))
        {
            buffers.pop();
        }
        buffers
    }

    /// The buffer that holds `address`.
    #[inline]
    pub(crate) fn buffer_at(&self, address: u32) -> Option<&Range<u32>> {
        let after = (self.allocations).partition_point(|other| other.range.start <= address);
        let Allocation { range, owner, .. } = self.allocations[..after].last()?;
        (owner.is_reachable() && address < range.end).then_some(range)
    }

    fn is_in_one_buffer(&self, address: u32, bytes: u32) -> bool {
        (self.buffer_at(address)).is_some_and(|buffer| address.saturating_add(bytes) <= buffer.end)
    }
}
