//! Which addresses a launch may touch, and the wording of the faults for the others.

use std::ops::Range;

use heddle_isa::abi::{GUARD_PAGE_BYTES, LOCAL_WINDOW, SHARED_WINDOW, WINDOW_BYTES};
use heddle_isa::{Array, Instruction};

use super::{Job, WarpId};
use crate::lanes::{self, Bounds, Words};
use crate::memory::Space;
use crate::{Cause, Fault, Kind, Site};

/// An address this far before a window is taken for a negative index into it.
const UNDERRUN_BYTES: u32 = WINDOW_BYTES / 4;

impl Job<'_> {
    /// Whether `address` is in a buffer or a variable of the user's.
    pub(crate) fn holds_results(&self, address: u32) -> bool {
        Space::of(address) == Space::Global && !self.log.contains(&address)
    }

    /// Why an access of `bytes` at `address` faults, if it does.
    pub fn cause_at(&self, address: u32, bytes: u32) -> Option<Cause> {
        let (offset, size) = match Space::of(address) {
            Space::Global => return self.allocator.fault(address, bytes),
            _ if !address.is_multiple_of(bytes) => return Some(Cause::Misaligned),
            Space::Local(offset) => (offset, self.kernel.local_bytes()),
            Space::Shared(offset) => (offset, self.occupancy.shared_bytes),
        };
        (offset + bytes > size).then_some(Cause::OutOfRange)
    }

    /// Which of the lanes in `mask` fault on an access of `bytes`. `bounds` are those of their
    /// `addresses`.
    #[inline(always)]
    pub fn faulting_lanes(&self, mask: u32, addresses: &Words, bounds: Bounds, bytes: u32) -> u32 {
        // Most warps stay within one buffer or window, which the bounds alone show.
        let end = match Space::of(bounds.lowest) {
            Space::Global => (self.allocator.buffer_at(bounds.lowest)).map_or(0, |it| it.end),
            Space::Local(_) => LOCAL_WINDOW + self.kernel.local_bytes(),
            Space::Shared(_) => SHARED_WINDOW + self.occupancy.shared_bytes,
        };
        if bounds.bits & (bytes - 1) == 0 && bounds.highest.saturating_add(bytes) <= end {
            return 0;
        }
        lanes::filter(mask, |lane| self.cause_at(addresses[lane], bytes).is_some())
    }

    /// Those of the `faulting` lanes that are let through, because the instruction at `pc` only loads
    /// from just outside a buffer.
    #[cold]
    pub fn stray_lanes(&self, pc: u32, faulting: u32, addresses: &Words) -> u32 {
        let is_load = (self.instruction(pc)).is_some_and(|it| Kind::of(it.opcode) == Kind::Load);
        lanes::filter(faulting, |lane| {
            let cause = self.cause_at(addresses[lane], self.access_bytes(pc));
            is_load
                && cause == Some(Cause::Unallocated)
                && self.allocator.allows_stray_load(addresses[lane])
        })
    }

    /// The lanes for which the access at `pc` faults with `cause`.
    pub fn lanes_with(&self, cause: Cause, pc: u32, addresses: &Words) -> u32 {
        let has_cause = |lane: usize| {
            let is_refused = self.is_wide_local_atomic(pc, addresses[lane]);
            let found = self.cause_at(addresses[lane], self.access_bytes(pc));
            found.or(is_refused.then_some(Cause::OutOfRange)) == Some(cause)
        };
        lanes::filter(u32::MAX, has_cause)
    }

    /// A thread's words of local memory are not side by side, so no atomic can span two.
    fn is_wide_local_atomic(&self, pc: u32, address: u32) -> bool {
        let is_wide = |it: &Instruction| it.opcode.is_atomic() && it.opcode.span() > 1;
        matches!(Space::of(address), Space::Local(_)) && self.instruction(pc).is_some_and(is_wide)
    }

    /// The fault of an access of `bytes` in which the lanes of `mask` are bad. If they are bad in
    /// different ways, it is about those with the first of the causes.
    pub fn access_fault(
        &self,
        id: WarpId,
        pc: u32,
        mask: u32,
        addresses: &Words,
        bytes: u32,
    ) -> Option<Box<Fault>> {
        let causes = [Cause::Misaligned, Cause::OutOfRange, Cause::Unallocated];
        let (cause, mask) = (causes.into_iter())
            .map(|cause| (cause, mask & self.lanes_with(cause, pc, addresses)))
            .find(|&(_, mask)| mask != 0)?;
        let address = addresses[lanes::first(mask)];
        Some(self.address_fault(cause, self.site(id, pc, mask), address, bytes))
    }

    /// The fault of an access of `bytes` whose first bad lane has `address`.
    pub fn address_fault(&self, cause: Cause, site: Site, address: u32, bytes: u32) -> Box<Fault> {
        let offset = |window| i64::from(address) - i64::from(window);
        let (place, why) = if address >= SHARED_WINDOW - UNDERRUN_BYTES {
            let offset = offset(SHARED_WINDOW);
            let place = format!("offset {offset} of shared memory");
            (place, self.outside_shared(offset))
        } else if address >= LOCAL_WINDOW - UNDERRUN_BYTES {
            let place = format!("offset {} of local memory", offset(LOCAL_WINDOW));
            let size = self.kernel.local_bytes();
            (place, format!("is outside the thread's {size} bytes"))
        } else {
            (format!("{address:#x}"), self.outside_global(cause, address))
        };
        let why = match cause {
            Cause::Misaligned => format!("is not on a multiple of {bytes}"),
            _ if self.is_wide_local_atomic(site.pc, address) => {
                "is an atomic, which needs global or shared memory".to_owned()
            }
            _ => why,
        };
        let mut detail = format!("the {bytes}-byte access at {place} {why}");
        let array = self
            .kernel
            .intent(site.pc)
            .array
            .filter(|_| cause != Cause::Misaligned);
        let array = array.map(|index| &self.kernel.arrays()[usize::from(index)]);
        if let Some(array) =
            array.filter(|it| it.bytes > 0 && address >= LOCAL_WINDOW - UNDERRUN_BYTES)
        {
            detail += &format!("\nIt is at {}.", self.describe_overrun(array, address));
        }
        let mut fault = Fault::new(cause, detail, Some(site));
        fault.address = Some(address);
        fault
    }

    /// The fault of a `tex` that reads `bytes` at `address`, for the texture with this `handle`.
    pub(crate) fn texture_fault(
        &self,
        site: Site,
        handle: u32,
        address: u32,
        bytes: u32,
    ) -> Box<Fault> {
        let cause = self.allocator.fault(address, bytes);
        let mut fault =
            self.address_fault(cause.unwrap_or(Cause::Misaligned), site, address, bytes);
        fault.detail = match address == handle {
            true => format!("{handle:#x} is no texture: {}", fault.detail),
            false => format!(
                "the texture's memory is gone, or was never bound: {}",
                fault.detail
            ),
        };
        fault
    }

    /// An address that does not fault, in the user's terms.
    pub(crate) fn describe_address(&self, address: u32) -> String {
        let holds = |array: &&Array| self.extent(array).contains(&address);
        if let Some(array) = self.kernel.arrays().iter().find(holds) {
            let offset = address - self.extent(array).start;
            return format!("offset {offset} of {}", array_name(array));
        }
        let start = match Space::of(address) {
            Space::Shared(offset) => return format!("offset {offset} of shared memory"),
            Space::Local(offset) => return format!("offset {offset} of local memory"),
            Space::Global => self.allocator.buffer_at(address).map_or(0, |it| it.start),
        };
        match self.holder(start) {
            Some(holder) => format!("offset {} of {holder}", address - start),
            None => format!("{address:#x}"),
        }
    }

    /// The addresses of an array.
    #[inline]
    pub(crate) fn extent(&self, array: &Array) -> Range<u32> {
        let (offset, bytes) = match array.bytes {
            0 => (self.kernel.shared_bytes(), self.launch.shared_bytes),
            bytes => (array.offset, bytes),
        };
        let window = if array.is_shared {
            SHARED_WINDOW
        } else {
            LOCAL_WINDOW
        };
        window + offset..window + offset + bytes
    }

    /// Where `address` is, as seen from the array that it should be in.
    pub(crate) fn describe_overrun(&self, array: &Array, address: u32) -> String {
        let extent = self.extent(array);
        let offset = i64::from(address) - i64::from(extent.start);
        format!(
            "offset {offset} of {}, which has {} bytes",
            array_name(array),
            extent.len()
        )
    }

    /// The variable or the argument that points to `start`.
    fn holder(&self, start: u32) -> Option<String> {
        self.variable_at(start).or_else(|| {
            let mut parameters = self.kernel.parameters().iter().enumerate();
            let (index, it) =
                parameters.find(|(_, it)| !it.is_far() && self.constant(it.offset) == start)?;
            // A CUDA compiler names parameters only by their number.
            Some(match it.name.ends_with(&format!("_param_{index}")) {
                true => format!("argument {index}"),
                false => format!("argument {index} ({})", it.name),
            })
        })
    }

    fn constant(&self, offset: u32) -> u32 {
        self.constants[offset as usize / 4]
    }

    fn variable_at(&self, start: u32) -> Option<String> {
        let mut variables = self.kernel.variables().iter();
        let variable = variables.find(|it| self.constant(it.offset) == start)?;
        Some(format!("variable `{}`", variable.name))
    }

    fn outside_shared(&self, offset: i64) -> String {
        let (fixed, dynamic) = (self.kernel.shared_bytes(), self.launch.shared_bytes);
        let why = format!("is outside the block's {} bytes", fixed + dynamic);
        match dynamic {
            _ if offset < 0 => why,
            0 if fixed == 0 => {
                format!("{why}; give the size of an `extern __shared__` array with `--shared`")
            }
            0 => format!("{why}; if the array is `extern`, give its size with `--shared`"),
            _ => format!("{why}, of which {dynamic} are dynamic; check `--shared`"),
        }
    }

    fn outside_global(&self, cause: Cause, address: u32) -> String {
        let from = |buffer: Range<u32>| {
            let offset = i64::from(address) - i64::from(buffer.start);
            let what = self.variable_at(buffer.start);
            let holder = self.holder(buffer.start).filter(|_| what.is_none());
            format!(
                "offset {offset} from the {}-byte {} at {:#x}{}",
                buffer.len(),
                what.as_deref().unwrap_or("buffer"),
                buffer.start,
                holder
                    .map(|it| format!(", which is {it}"))
                    .unwrap_or_default()
            )
        };
        if let Some(freed) = self.allocator.freed_buffer_at(address) {
            return format!("is in memory that has been freed: at {}", from(freed));
        }
        let nearest = self.allocator.nearest_buffers(address);
        let place = match nearest.first() {
            // The first buffer starts right after this page, so a negative index leads here too.
            Some(it) if address < GUARD_PAGE_BYTES && it.start - address < address => {
                "is outside every buffer".to_owned()
            }
            _ if address < GUARD_PAGE_BYTES => {
                return "is in the first page, as a null pointer's would be".to_owned();
            }
            _ if cause == Cause::OutOfRange => {
                format!(
                    "is past the end of the {} bytes of memory",
                    self.config.memory_bytes()
                )
            }
            _ => "is outside every buffer".to_owned(),
        };
        match Vec::from_iter(nearest.into_iter().map(from)).join(", and at ") {
            offsets if offsets.is_empty() => place,
            offsets => format!("{place}: at {offsets}"),
        }
    }
}

fn array_name(array: &Array) -> String {
    match &*array.name {
        "" if array.is_shared => "a shared array".to_owned(),
        "" => "a local array".to_owned(),
        name => format!("`{}`", name.escape_debug()),
    }
}
