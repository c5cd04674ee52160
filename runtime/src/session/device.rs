//! The one device: its attributes, and resetting it.

use super::state::{Session, State};
use crate::attributes::ATTRIBUTES;
use crate::code::{Code, Status, require};

/// The values of `cudaLimit`.
const STACK: u32 = 0;
const PRINTF_BUFFER: u32 = 1;
const HEAP: u32 = 2;

/// The most that CUDA allows.
const MAX_STACK_BYTES: u64 = 512 << 10;

impl Session<'_> {
    pub fn check_device(&mut self, device: u32) -> Status {
        require(device == 0, Code::InvalidDevice)
    }

    pub fn attribute(&mut self, out: u64, attribute: u32, device: u32) -> Status {
        self.check_device(device)?;
        let found = ATTRIBUTES.iter().find(|it| it.number == attribute);
        let value = (found.ok_or(Code::InvalidValue)?.value)(self.gpu.device().config());
        self.client.put_int(out, value)
    }

    pub fn total_memory(&mut self, out: u64, device: u32) -> Status {
        self.check_device(device)?;
        self.client
            .put_word(out, self.gpu.device().config().memory_bytes().into())
    }

    /// Writes as much of the name as fits in `room` bytes with its final zero.
    pub fn device_name(&mut self, out: u64, room: u32, device: u32) -> Status {
        self.check_device(device)?;
        require(room as i32 > 0, Code::InvalidValue)?;
        let name = b"Heddle";
        self.client.write(
            out,
            &[&name[..name.len().min(room as usize - 1)], b"\0"].concat(),
        )
    }

    pub fn set_device_flags(&mut self, flags: u32) -> Status {
        require(flags < 0x100, Code::InvalidValue)?;
        self.state.device_flags = flags;
        Ok(())
    }

    pub fn device_flags(&mut self, out: u64) -> Status {
        self.client.put_int(out, self.state.device_flags)
    }

    /// A device may round or clamp a limit. Here the buffer of `printf` has one size.
    pub fn set_limit(&mut self, limit: u32, value: u64) -> Status {
        match limit {
            STACK => {
                require(value <= MAX_STACK_BYTES, Code::InvalidValue)?;
                self.state.stack_bytes = value;
                self.state
                    .functions
                    .values_mut()
                    .for_each(|it| it.kernels.clear());
            }
            HEAP => {
                let bytes = u32::try_from(value).map_err(|_| Code::MemoryAllocation)?;
                self.gpu.device().set_heap_bytes(bytes)?;
                self.state.heap_bytes = bytes;
            }
            _ => require(limit == PRINTF_BUFFER, Code::UnsupportedLimit)?,
        }
        Ok(())
    }

    pub fn limit(&mut self, out: u64, limit: u32) -> Status {
        let value = match limit {
            STACK => self.state.stack_bytes,
            PRINTF_BUFFER => 1 << 20,
            HEAP => self.state.heap_bytes.into(),
            _ => return Err(Code::UnsupportedLimit),
        };
        self.client.put_word(out, value)
    }

    pub fn synchronize(&mut self) -> Status {
        self.state.time.hold_host_until_idle();
        let streams = Vec::from_iter(self.state.streams.keys().copied());
        streams
            .into_iter()
            .try_for_each(|stream| self.outside_capture(stream))
    }

    /// Gives the device back all of the program's memory.
    pub fn free_everything(&mut self) {
        // Only telling the program can fail, and it may have gone.
        while let Some(&address) = self.state.allocations.keys().next() {
            _ = self.remove_allocation(address);
        }
        self.gpu.device().free_heap();
        self.state.heap_bytes = heddle_isa::heap::DEFAULT_BYTES;
        for ptx in self.state.modules.values().filter_map(|it| it.ptx.as_ref()) {
            self.gpu.device().unload(&heddle_compiler::module_name(ptx));
        }
    }

    /// Forgets all but the program's kernels, and starts its variables afresh.
    pub fn reset(&mut self) -> Status {
        self.free_everything();
        let State {
            sticky,
            streams,
            events,
            graphs,
            executables,
            symbols,
            ..
        } = self.state;
        *sticky = None;
        streams.clear();
        events.clear();
        graphs.clear();
        executables.clear();
        symbols.values_mut().for_each(|symbol| symbol.place = None);
        self.place_managed_variables()
    }
}
