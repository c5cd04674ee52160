//! Carries out the link's commands on a core in a LiteX system, with plain accesses to its bus.
//!
//! `heddle_litex.py` puts the core there, and docs/litex.md has the addresses.

use std::time::{Duration, Instant};

use heddle_hw::board::Description;
use heddle_hw::board::protocol::*;
use heddle_hw::control::map;
use heddle_isa::abi::LINE_BYTES;

use super::etherbone::{Etherbone, MOST_READS};
use super::{Answered, Carrier};
use crate::Error;
use crate::board::frame::{Request, to_bytes};
use crate::board::{Connection, Transfers};

const DEFAULT_SERVER: (&str, u16) = ("localhost", 1234);
const DEFAULT_ORIGIN: u32 = 0x9000_0000;
const WINDOW_BYTES: u32 = 1 << 16;

/// From the origin, where the core's own registers are. The owner is the host that has the session.
const OWNER: u32 = 0x4000;
const MAGIC: u32 = 0x8000;
const MEMORY_ORIGIN: u32 = 0x8004;
const DESCRIPTION: u32 = 0x8008;

const MAGIC_WORD: u32 = u32::from_le_bytes(*b"HDDL");

/// How many words go to the server before it must answer.
const BATCH_WORDS: usize = 128;

pub(super) struct Litex {
    bus: Etherbone,
    origin: u32,
    memory_origin: u32,
    memory_bytes: u32,
    nonce: u32,
    timeout: Duration,
}

/// Reads `[HOST[:PORT]][@ORIGIN]`.
fn parse(place: &str) -> Option<(String, u32)> {
    let (server, origin) = match place.split_once('@') {
        Some((server, origin)) => (
            server,
            u32::from_str_radix(&origin.strip_prefix("0x")?.replace('_', ""), 16).ok()?,
        ),
        None => (place, DEFAULT_ORIGIN),
    };
    let (host, port) = match server.rsplit_once(':').filter(|_| !server.ends_with(']')) {
        Some((host, port)) => (host, port.parse().ok()?),
        None => (server, DEFAULT_SERVER.1),
    };
    let host = if host.is_empty() {
        DEFAULT_SERVER.0
    } else {
        host
    };
    origin
        .is_multiple_of(WINDOW_BYTES)
        .then(|| (format!("{host}:{port}"), origin))
}

impl Litex {
    pub fn open(connection: &Connection, place: &str, nonce: u32) -> Result<Self, Error> {
        let (port, timeout) = (&connection.port, connection.timeout);
        let (server, origin) = parse(place).ok_or_else(|| {
            Error::Option(format!(
                "`{port}` is not litex:HOST:PORT@ORIGIN, such as litex:localhost:1234@0x90000000, \
                 where the origin is a multiple of 0x10000"
            ))
        })?;
        let mut bus = Etherbone::connect(&server, timeout).map_err(|error| {
            Error::Board(format!(
                "cannot reach {server}: {error}; is litex_server running?"
            ))
        })?;
        let words = bus.read(&[origin + MAGIC, origin + MEMORY_ORIGIN]);
        match words.map_err(|reason| Error::Board(format!("{port}: {reason}")))?[..] {
            [MAGIC_WORD, memory_origin] => Ok(Self {
                bus,
                origin,
                memory_origin,
                memory_bytes: 0,
                nonce,
                timeout,
            }),
            _ => Err(Error::Board(format!(
                "{port}: there is no Heddle core at {origin:#x}; check the bitstream, or give the core's origin after an @"
            ))),
        }
    }

    /// The link's status, after these words have been read.
    fn read(&mut self, address: u32, count: usize) -> Result<(Vec<u32>, u32), String> {
        const { assert!(BATCH_WORDS + 2 <= MOST_READS) };
        let (mut all, state) = (Vec::new(), [self.origin + map::STATUS, self.origin + OWNER]);
        loop {
            let wanted = (all.len()..count)
                .take(BATCH_WORDS)
                .map(|it| address + 4 * it as u32);
            all.extend(self.bus.read(&Vec::from_iter(wanted.chain(state)))?);
            let state = all.split_off(all.len() - 2);
            if all.len() == count {
                let flags = [
                    (state[0] & map::BUSY != 0, BUSY),
                    (state[1] != self.nonce, WAS_RESET),
                ];
                return Ok((
                    all,
                    flags.iter().filter(|it| it.0).fold(0, |all, it| all | it.1),
                ));
            }
        }
    }

    /// Gives the status.
    fn write(&mut self, address: u32, words: &[u32]) -> Result<u32, String> {
        let mut status = 0;
        for (index, words) in (0..).zip(words.chunks(BATCH_WORDS)) {
            self.bus
                .write(address + index * 4 * BATCH_WORDS as u32, words);
            status = self.read(0, 0)?.1;
        }
        Ok(status)
    }

    /// A reset in the middle of a burst would hang the DRAM's port, so this aborts the launch instead.
    fn stop(&mut self) -> Result<u32, String> {
        let started = Instant::now();
        loop {
            match self.write(self.origin + map::CONTROL, &[map::ABORT])? {
                status if status & BUSY == 0 => return Ok(status),
                _ if started.elapsed() > self.timeout => {
                    return Err("the core does not stop; reset the board".to_owned());
                }
                _ => {}
            }
        }
    }

    /// Gives the reply's data and status.
    fn carry_out(&mut self, request: &Request) -> Result<(Vec<u32>, u32), String> {
        let (address, count, data) = (
            request.address,
            usize::from(request.count),
            &request.data[..],
        );
        let words = if request.command == FILL_MEMORY {
            count * LINE_BYTES as usize / 4
        } else {
            count.max(data.len())
        };
        let fits = |end: u32| u64::from(address) + 4 * words as u64 <= u64::from(end);
        let (in_memory, in_core) = (fits(self.memory_bytes), fits(BOARD_REGISTERS));
        let (memory, register) = (
            self.memory_origin.wrapping_add(address),
            self.origin.wrapping_add(address),
        );
        let status = match request.command {
            DESCRIBE => return self.read(self.origin + DESCRIPTION, count),
            READ_MEMORY if in_memory => return self.read(memory, count),
            READ_REGISTERS if in_core => return self.read(register, count),
            CHECKSUM_MEMORY if in_memory => {
                let (words, status) = self.read(memory, count)?;
                return Ok((vec![heddle_isa::checksum(&to_bytes(&words))], status));
            }
            WRITE_MEMORY if in_memory => self.write(memory, data)?,
            FILL_MEMORY if in_memory => self.write(memory, &data.repeat(words))?,
            WRITE_REGISTERS if in_core => self.write(register, data)?,
            // Nothing is sent twice, so a launch needs no number.
            WRITE_REGISTERS if address == LAUNCH => {
                self.write(self.origin + map::CONTROL, &[map::START])?
            }
            WRITE_REGISTERS if address == SESSION => {
                self.write(self.origin + OWNER, &[self.nonce])?
            }
            WRITE_REGISTERS if address == RESET => self.stop()?,
            _ => REFUSED,
        };
        Ok((Vec::new(), status))
    }
}

impl Carrier for Litex {
    fn adopt(&mut self, description: &Description) -> bool {
        self.memory_bytes = description.sdram_bytes;
        u64::from(self.memory_origin) + u64::from(self.memory_bytes) <= 1 << 32
    }

    fn exchange(
        &mut self,
        requests: &mut dyn Iterator<Item = Request>,
        answered: &mut Answered,
    ) -> Result<(), String> {
        for request in requests {
            let (data, status) = self.carry_out(&request)?;
            answered(&request, &data, status)?;
        }
        Ok(())
    }

    fn transfers(&self) -> Transfers {
        self.bus.transfers
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn each_part_of_a_place_may_be_left_out() {
        for (place, server, origin) in [
            ("", "localhost:1234", 0x9000_0000),
            ("lab", "lab:1234", 0x9000_0000),
            (":7@0xa000_0000", "localhost:7", 0xa000_0000),
            ("[::1]", "[::1]:1234", 0x9000_0000),
            ("[::1]:99@0x10000", "[::1]:99", 0x1_0000),
        ] {
            assert_eq!(parse(place), Some((server.to_owned(), origin)));
        }
        for place in [
            "lab:port",
            "lab:70000",
            "@90000000",
            "@0x90000004",
            "@0x100000000",
        ] {
            assert_eq!(parse(place), None, "{place}");
        }
    }
}
