//! Reads and writes a LiteX system's bus, through `litex_server`.
//!
//! Each Etherbone packet has a header, and one record that either writes consecutive words or reads a list of
//! addresses. Only a read is answered. All words are big-endian.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use crate::board::Transfers;

/// The magic number, version 1, and addresses and data of 32 bits.
const HEADER: [u8; 8] = [0x4e, 0x6f, 0x10, 0x44, 0, 0, 0, 0];
const ALL_BYTES: u8 = 0x0f;

/// The server passes a record on whole, and LiteEth's buffer holds 16 words by default.
const MOST_WRITES: usize = 8;
pub(super) const MOST_READS: usize = u8::MAX as usize;

/// Newer servers start with a line of text about themselves.
const MOST_GREETING_BYTES: usize = 512;

pub(super) struct Etherbone {
    stream: BufReader<TcpStream>,
    timeout: Duration,
    /// Writes that go with the next read, whose reply shows that the server has dealt with them.
    unsent: Vec<u8>,
    pub transfers: Transfers,
}

impl Etherbone {
    pub fn connect(server: &str, timeout: Duration) -> io::Result<Self> {
        let mut outcome = Err(ErrorKind::NotFound.into());
        for address in server.to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
        }
        let stream = outcome?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(Self {
            stream: BufReader::new(stream),
            timeout,
            unsent: Vec::new(),
            transfers: Transfers::default(),
        })
    }

    /// It takes effect before the next read.
    pub fn write(&mut self, address: u32, words: &[u32]) {
        for (index, words) in (0..).zip(words.chunks(MOST_WRITES)) {
            let first = address.wrapping_add(index * 4 * MOST_WRITES as u32);
            self.queue([words.len() as u8, 0], first, words);
        }
    }

    /// Reads up to [`MOST_READS`] words, in order.
    pub fn read(&mut self, addresses: &[u32]) -> Result<Vec<u32>, String> {
        self.queue([0, addresses.len() as u8], 0, addresses);
        self.send_and_receive(addresses.len()).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => format!(
                "litex_server has given no reply for {:?}; check that it reaches the board, or raise the timeout",
                self.timeout
            ),
            ErrorKind::InvalidData => "what answers there is not litex_server".to_owned(),
            _ => format!("litex_server has gone ({error})"),
        })
    }

    fn queue(&mut self, [writes, reads]: [u8; 2], base: u32, words: &[u32]) {
        self.unsent.extend(HEADER);
        self.unsent.extend([0, ALL_BYTES, writes, reads]);
        self.unsent
            .extend([base].iter().chain(words).flat_map(|it| it.to_be_bytes()));
    }

    fn send_and_receive(&mut self, count: usize) -> io::Result<Vec<u32>> {
        self.stream.get_mut().write_all(&self.unsent)?;
        self.transfers.sent += self.unsent.drain(..).len() as u64;

        let mut start = self.receive(HEADER.len())?;
        while !start.ends_with(&HEADER) {
            if start.len() > MOST_GREETING_BYTES {
                return Err(ErrorKind::InvalidData.into());
            }
            start.extend(self.receive(1)?);
        }
        // The reply is a record that writes the words to address 0.
        if self.receive(8)?[2..4] != [count as u8, 0] {
            return Err(ErrorKind::InvalidData.into());
        }
        let bytes = self.receive(4 * count)?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|&it| u32::from_be_bytes(it))
            .collect())
    }

    fn receive(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.stream.read_exact(&mut bytes)?;
        self.transfers.received += count as u64;
        Ok(bytes)
    }
}
