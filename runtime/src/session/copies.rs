//! Copies and fills, of ranges, rectangles and boxes.

use std::ops::Range;

use heddle_isa::texture::{TILE_BYTES, tiled_offset};

use super::memory::Place;
use super::state::{Direction, Rows, Session, Work};
use crate::Activity;
use crate::code::{Code, Status, require};

/// The most bytes that pass through the socket at once. Any fill's pattern divides it.
const PIECE_BYTES: u64 = 1 << 20;

impl Rows {
    pub fn flat(pointer: u64) -> Self {
        Self {
            pointer,
            pitch: u64::MAX,
            slice_pitch: u64::MAX,
        }
    }

    /// The bytes from the first row's start to the last one's end.
    fn extent(self, [width, height, depth]: [u64; 3]) -> u64 {
        let last_slice = (depth - 1).saturating_mul(self.slice_pitch);
        ((height - 1)
            .saturating_mul(self.pitch)
            .saturating_add(last_slice))
        .saturating_add(width)
    }

    /// The offset and the length of each piece of each row.
    fn pieces(self, [width, height, depth]: [u64; 3]) -> impl Iterator<Item = (u64, usize)> {
        let rows = (0..depth)
            .flat_map(move |z| (0..height).map(move |y| z * self.slice_pitch + y * self.pitch));
        rows.flat_map(move |row| {
            let starts = (0..width).step_by(PIECE_BYTES as usize);
            starts.map(move |x| (row + x, PIECE_BYTES.min(width - x) as usize))
        })
    }
}

/// The pieces of `length` bytes from `offset` in an array's rows: where each is in the array, and which bytes it has.
fn tiles(pitch: u32, offset: u32, length: usize) -> impl Iterator<Item = (u32, Range<usize>)> {
    let end = offset + length as u32;
    let starts = (offset - offset % TILE_BYTES..end).step_by(TILE_BYTES as usize);
    starts.map(move |tile| {
        let (from, to) = (tile.max(offset), end.min(tile + TILE_BYTES));
        (
            tiled_offset(from % pitch, from / pitch, pitch),
            (from - offset) as usize..(to - offset) as usize,
        )
    })
}

impl Direction {
    /// From a `cudaMemcpyKind`.
    pub fn of(kind: u32) -> Status<Self> {
        match kind {
            0 | 4 => Ok(Self(false, false)),
            1 => Ok(Self(true, false)),
            2 => Ok(Self(false, true)),
            3 => Ok(Self(true, true)),
            _ => Err(Code::InvalidMemcpyDirection),
        }
    }
}

impl Session<'_> {
    fn check_rows(&self, rows: Rows, size: [u64; 3], is_on_device: bool) -> Status {
        require(size[0] <= rows.pitch, Code::InvalidPitchValue)?;
        let slice = rows.extent([size[0], size[1], 1]);
        require(
            size[2] == 1 || slice <= rows.slice_pitch,
            Code::InvalidValue,
        )?;
        let is_unknown = matches!(
            self.place(rows.pointer, rows.extent(size))?,
            Place::Host(_, false)
        );
        require(!(is_on_device && is_unknown), Code::InvalidValue)
    }

    pub fn copying(
        &self,
        to: Rows,
        from: Rows,
        size: [u64; 3],
        direction: Direction,
    ) -> Status<Work> {
        if size.contains(&0) {
            return Ok(Work::Nothing);
        }
        self.check_rows(to, size, direction.0)?;
        self.check_rows(from, size, direction.1)?;
        Ok(Work::Copy { to, from, size })
    }

    pub fn filling(&self, to: Rows, pattern: &[u8], size: [u64; 3]) -> Status<Work> {
        if size.contains(&0) {
            return Ok(Work::Nothing);
        }
        self.check_rows(to, size, true)
            .map_err(|_| Code::InvalidValue)?;
        require(
            [to.pointer, size[0]]
                .iter()
                .all(|it| it.is_multiple_of(pattern.len() as u64)),
            Code::InvalidValue,
        )?;
        let pattern = pattern.to_vec();
        Ok(Work::Fill { to, pattern, size })
    }

    pub fn copy(
        &mut self,
        to: u64,
        from: u64,
        bytes: u64,
        direction: Direction,
        stream: u64,
    ) -> Status {
        let work = self.copying(Rows::flat(to), Rows::flat(from), [bytes, 1, 1], direction)?;
        self.submit(stream, work)
    }

    /// Sets `count` elements to `pattern`.
    pub fn fill(&mut self, to: u64, pattern: &[u8], count: u64, stream: u64) -> Status {
        let bytes = count.saturating_mul(pattern.len() as u64);
        self.submit(
            stream,
            self.filling(Rows::flat(to), pattern, [bytes, 1, 1])?,
        )
    }

    fn store(&mut self, place: Place, offset: u64, bytes: &[u8]) -> Status {
        match place {
            Place::Host(pointer, _) => self.client.write(pointer + offset, bytes),
            Place::Device(address) => {
                self.expose_pointers(bytes);
                Ok(self
                    .gpu
                    .device()
                    .write_bytes(address + offset as u32, bytes)?)
            }
            Place::Array {
                start,
                pitch,
                offset: first,
            } => tiles(pitch, first + offset as u32, bytes.len()).try_for_each(|(at, part)| {
                Ok(self.gpu.device().write_bytes(start + at, &bytes[part])?)
            }),
        }
    }

    /// A transfer takes as long as the simulated DRAM needs for its bytes.
    fn take_time(&mut self, name: &'static str, size: [u64; 3]) {
        let rate = self.gpu.device().config().memory_bytes_per_cycle();
        let bytes: u64 = size.iter().product();
        self.spend(Activity::Copy(name, bytes), bytes.div_ceil(rate.into()));
    }

    pub(super) fn do_copy(&mut self, to: Rows, from: Rows, size: [u64; 3]) -> Status {
        let target = self.place(to.pointer, to.extent(size))?;
        let source = self.place(from.pointer, from.extent(size))?;
        let mut bytes = Vec::new();
        for ((there, length), (here, _)) in to.pieces(size).zip(from.pieces(size)) {
            bytes.resize(length, 0);
            match source {
                Place::Host(pointer, _) => self.client.read(pointer + here, &mut bytes)?,
                Place::Device(address) => self
                    .gpu
                    .device()
                    .read_bytes(address + here as u32, &mut bytes)?,
                Place::Array {
                    start,
                    pitch,
                    offset,
                } => tiles(pitch, offset + here as u32, length).try_for_each(|(at, part)| {
                    self.gpu.device().read_bytes(start + at, &mut bytes[part])
                })?,
            }
            match target {
                Place::Host(..) => self.translate_for_host(&mut bytes),
                Place::Device(_) => self.translate_for_device(&mut bytes),
                Place::Array { .. } => {}
            }
            self.store(target, there, &bytes)?;
        }
        let name = match (source, target) {
            (Place::Host(..), Place::Host(..)) => "copy within the host",
            (Place::Host(..), _) => "copy to the device",
            (_, Place::Host(..)) => "copy to the host",
            _ => "copy within the device",
        };
        self.take_time(name, size);
        Ok(())
    }

    pub(super) fn do_fill(&mut self, to: Rows, pattern: &[u8], size: [u64; 3]) -> Status {
        let target = self.place(to.pointer, to.extent(size))?;
        let bytes = pattern.repeat(size[0].min(PIECE_BYTES) as usize / pattern.len());
        for (offset, length) in to.pieces(size) {
            self.store(target, offset, &bytes[..length])?;
        }
        self.take_time("fill", size);
        Ok(())
    }
}
