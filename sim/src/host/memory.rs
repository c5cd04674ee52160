//! Allocating and copying device memory.

use std::sync::Mutex;

use std::marker::PhantomData;

use heddle_isa::abi::LINE_BYTES;
use heddle_model::memory::Owner;
use num_traits::FromBytes;

use super::device::new_identity;
use super::{Buffer, Device, Element};
use crate::Error;

/// Copies go through a staging area of this size, so that a large one needs no second array.
const COPY_BYTES: usize = 1 << 16;

impl Device {
    /// A buffer of `len` zeros.
    pub fn alloc<T: Element>(&mut self, len: usize) -> Result<Buffer<T>, Error> {
        self.alloc_aligned(len, 1)
    }

    /// The same, in pieces of `align` bytes that hold nothing else. That is a power of two.
    pub fn alloc_aligned<T: Element>(
        &mut self,
        len: usize,
        align: u32,
    ) -> Result<Buffer<T>, Error> {
        let identity = new_identity();
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        let address =
            self.allocator
                .allocate_aligned(bytes, align, Owner::Buffer(identity), "a buffer")?;
        self.target.clear(address, bytes as u32);
        Ok(Buffer {
            identity,
            address,
            len,
            element: PhantomData,
        })
    }

    /// Says that a kernel must not count on what a buffer holds, as with `cudaMalloc`. The sanitizer
    /// then reports a load from any part of it that nothing has written since.
    pub fn discard<T>(&mut self, buffer: &Buffer<T>) -> Result<(), Error> {
        self.check_owned(buffer)?;
        if let Some(Ok(blanks)) = self.blanks.as_mut().map(Mutex::get_mut) {
            blanks.insert(buffer.address..buffer.address + (buffer.len * size_of::<T>()) as u32);
        }
        Ok(())
    }

    /// Tells the sanitizer that these bytes have been written, or freed.
    pub(super) fn define(&mut self, address: u32, len: usize) {
        if let Some(Ok(blanks)) = self.blanks.as_mut().map(Mutex::get_mut) {
            blanks.remove(address..address.saturating_add(len as u32));
        }
    }

    /// A buffer that holds a copy of `data`.
    pub fn upload<T: Element>(&mut self, data: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = self.alloc(data.len())?;
        self.write(&buffer, data)?;
        Ok(buffer)
    }

    /// Copies `data` into a buffer of the same length.
    pub fn write<T: Element>(&mut self, buffer: &Buffer<T>, data: &[T]) -> Result<(), Error> {
        self.check_owned(buffer)?;
        if data.len() != buffer.len {
            return Err(Error::Buffer(format!(
                "cannot copy {} elements into a buffer of {}",
                data.len(),
                buffer.len
            )));
        }
        self.define(buffer.address, size_of_val(data));
        let mut bytes = Vec::new();
        let addresses = (buffer.address..).step_by(COPY_BYTES);
        for (chunk, address) in data.chunks(COPY_BYTES / size_of::<T>()).zip(addresses) {
            bytes.clear();
            (chunk.iter()).for_each(|value| bytes.extend_from_slice(value.to_le_bytes().as_ref()));
            self.target.write(address, &bytes);
        }
        Ok(())
    }

    /// Copies a buffer out.
    pub fn read<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        self.check_owned(buffer)?;
        let end = buffer.address + (buffer.len * size_of::<T>()) as u32;
        self.target.prefetch(buffer.address..end)?;
        let mut data = Vec::with_capacity(buffer.len);
        let mut bytes = Vec::new();
        while data.len() < buffer.len {
            let done = size_of_val(data.as_slice());
            bytes.resize((buffer.len * size_of::<T>() - done).min(COPY_BYTES), 0);
            self.target.read(buffer.address + done as u32, &mut bytes)?;
            data.extend(bytes.chunks_exact(size_of::<T>()).map(|piece| {
                let mut value = <T as FromBytes>::Bytes::default();
                value.as_mut().copy_from_slice(piece);
                T::from_le_bytes(&value)
            }));
        }
        Ok(data)
    }

    /// Copies `bytes` to `address`. As in the next three, they may be any part of one buffer or
    /// variable.
    pub fn write_bytes(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.open(address, bytes.len())?;
        self.target.write(address, bytes);
        Ok(())
    }

    /// Fills `bytes` from `address`.
    pub fn read_bytes(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.check_range(address, bytes.len())?;
        self.target.read(address, bytes)
    }

    /// Sets `len` bytes to `value`.
    pub fn fill_bytes(&mut self, address: u32, len: usize, value: u8) -> Result<(), Error> {
        self.open(address, len)?;
        let values = vec![value; len.min(COPY_BYTES)];
        for done in (0..len).step_by(COPY_BYTES) {
            (self.target).write(address + done as u32, &values[..COPY_BYTES.min(len - done)]);
        }
        Ok(())
    }

    /// Copies `len` bytes within the device. The two ranges may overlap.
    pub fn copy_bytes(&mut self, to: u32, from: u32, len: usize) -> Result<(), Error> {
        self.check_range(from, len)?;
        let mut bytes = vec![0; len];
        self.target.read(from, &mut bytes)?;
        self.write_bytes(to, &bytes)
    }

    /// Gives a buffer's memory back.
    pub fn free<T>(&mut self, buffer: Buffer<T>) -> Result<(), Error> {
        self.check_owned(&buffer)?;
        if self
            .variables
            .values()
            .any(|it| it.identity == buffer.identity)
        {
            return Err(Error::Buffer("a variable cannot be freed".to_owned()));
        }
        self.define(buffer.address, buffer.len * size_of::<T>());
        self.allocator.free(Owner::Buffer(buffer.identity));
        (self.target).clear(buffer.address, (buffer.len * size_of::<T>()) as u32);
        Ok(())
    }

    /// Makes a range ready to be written, so that the bytes on either side of it are kept.
    fn open(&mut self, address: u32, len: usize) -> Result<(), Error> {
        self.check_range(address, len)?;
        self.define(address, len);
        let mut ends = [address, address + len as u32].into_iter();
        ends.try_for_each(|end| self.target.prefetch(end - end % LINE_BYTES..end))
    }

    fn check_range(&self, address: u32, len: usize) -> Result<(), Error> {
        if self.allocator.has_buffer_with(address, len) {
            Ok(())
        } else {
            Err(Error::Buffer(format!(
                "the {len} bytes at {address:#x} are not inside one buffer"
            )))
        }
    }

    fn check_owned<T>(&self, buffer: &Buffer<T>) -> Result<(), Error> {
        if self.allocator.holds(Owner::Buffer(buffer.identity)) {
            Ok(())
        } else {
            Err(Error::Buffer("the buffer is another device's".to_owned()))
        }
    }
}
