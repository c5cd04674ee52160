//! The socket to a program. `c/client.c` is the other end.
//!
//! The program sends a call: the lengths of its name and of its arguments, and then both. It then
//! obeys orders until one is [`Order::Return`]. An order is five words, and may have bytes after it.
//! Words have 64 bits, in the machine's own order.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use crate::code::{Code, Status};

/// More than any call's name or arguments.
const MAX_CALL_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
enum Order {
    /// With the error code.
    Return,
    /// With an address and a length. The program sends those bytes.
    Read,
    /// With an address. The program sends the string's length, and the string.
    ReadString,
    /// With an address and a length. The bytes follow.
    Write,
    /// With a function and three arguments. The program sends a word once it has returned.
    Call,
    /// With an address and a length: makes the pages there usable.
    Map,
    /// The same, to give back the pages that lie wholly within.
    Release,
    /// With a length. Text for standard output follows.
    Print,
    /// With an address and a length. The old bytes follow, and then the new.
    Merge,
}

/// Once the program has gone, every call fails.
impl From<io::Error> for Code {
    fn from(_: io::Error) -> Self {
        Self::CudartUnloading
    }
}

pub(crate) struct Client {
    input: BufReader<UnixStream>,
    output: BufWriter<UnixStream>,
}

impl Client {
    pub fn new(socket: UnixStream) -> io::Result<Self> {
        Ok(Self {
            input: BufReader::new(socket.try_clone()?),
            output: BufWriter::new(socket),
        })
    }

    pub fn word(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.receive(&mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    fn receive(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.output.flush()?;
        self.input.read_exact(bytes)
    }

    fn bytes(&mut self, length: u64) -> io::Result<Vec<u8>> {
        self.output.flush()?;
        let mut bytes = Vec::new();
        match (&mut self.input).take(length).read_to_end(&mut bytes)? as u64 == length {
            true => Ok(bytes),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// The name and the arguments of the program's next call.
    pub fn next_call(&mut self) -> io::Result<(String, Vec<u64>)> {
        let (name, arguments) = (self.word()?, self.word()?);
        if name.max(arguments) > MAX_CALL_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let name = String::from_utf8_lossy(&self.bytes(name)?).into_owned();
        let arguments = (0..arguments / 8).map(|_| self.word());
        Ok((name, arguments.collect::<io::Result<_>>()?))
    }

    fn order(&mut self, order: Order, operands: &[u64]) -> io::Result<()> {
        let words = [order as u64].into_iter().chain(operands.iter().copied());
        (words.chain([0; 4]).take(5))
            .try_for_each(|word| self.output.write_all(&word.to_ne_bytes()))
    }

    pub fn finish_call(&mut self, status: Status) -> io::Result<()> {
        self.order(Order::Return, &[status.err().map_or(0, |code| code as u64)])?;
        self.output.flush()
    }

    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> Status {
        self.order(Order::Read, &[plausible(address)?, bytes.len() as u64])?;
        Ok(self.receive(bytes)?)
    }

    /// Reads a few short ranges, each an address and a length, in one exchange.
    pub fn read_each(&mut self, ranges: &[(u64, u64)]) -> Status<Vec<Vec<u8>>> {
        ranges
            .iter()
            .try_for_each(|&(address, _)| plausible(address).map(drop))?;
        let mut values = Vec::new();
        // Few enough that neither end fills the socket while the other is writing too.
        for batch in ranges.chunks(64) {
            for &(address, length) in batch {
                self.order(Order::Read, &[address, length])?;
            }
            for &(_, length) in batch {
                values.push(self.bytes(length)?);
            }
        }
        Ok(values)
    }

    pub fn read_words(&mut self, address: u64, count: u64) -> Status<Vec<u64>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        self.order(Order::Read, &[plausible(address)?, count.saturating_mul(8)])?;
        Ok((0..count).map(|_| self.word()).collect::<io::Result<_>>()?)
    }

    pub fn read_string(&mut self, address: u64) -> Status<String> {
        self.order(Order::ReadString, &[plausible(address)?])?;
        let length = self.word()?;
        Ok(String::from_utf8_lossy(&self.bytes(length)?).into_owned())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Status {
        self.order(Order::Write, &[plausible(address)?, bytes.len() as u64])?;
        Ok(self.output.write_all(bytes)?)
    }

    /// Stores only the bytes that have changed. Another thread of the program may be using the rest.
    pub fn merge(&mut self, address: u64, old: &[u8], new: &[u8]) -> Status {
        self.order(Order::Merge, &[address, old.len() as u64])?;
        Ok([old, new]
            .iter()
            .try_for_each(|bytes| self.output.write_all(bytes))?)
    }

    /// Stores a pointer, a handle or a size.
    pub fn put_word(&mut self, address: u64, value: u64) -> Status {
        self.write(address, &value.to_ne_bytes())
    }

    /// Stores an `int`.
    pub fn put_int(&mut self, address: u64, value: u32) -> Status {
        self.write(address, &value.to_ne_bytes())
    }

    pub fn call(&mut self, function: u64, [a, b, c]: [u64; 3]) -> Status {
        self.order(Order::Call, &[function, a, b, c])?;
        Ok(self.word().map(drop)?)
    }

    pub fn map(&mut self, address: u64, length: u64) -> Status {
        Ok(self.order(Order::Map, &[address, length])?)
    }

    pub fn release(&mut self, address: u64, length: u64) -> Status {
        Ok(self.order(Order::Release, &[address, length])?)
    }

    pub fn print(&mut self, text: &str) -> Status {
        self.order(Order::Print, &[text.len() as u64])?;
        Ok(self.output.write_all(text.as_bytes())?)
    }

    pub fn has_gone(&self) -> bool {
        let mut socket = libc::pollfd {
            fd: self.input.get_ref().as_raw_fd(),
            events: 0,
            revents: 0,
        };
        // SAFETY: the call is given one valid `pollfd`, and does not wait.
        unsafe { libc::poll(&mut socket, 1, 0) > 0 }
    }
}

/// Refuses null, and the upper half of the addresses, which is the operating system's.
fn plausible(address: u64) -> Status<u64> {
    (address as i64 > 0)
        .then_some(address)
        .ok_or(Code::InvalidValue)
}
