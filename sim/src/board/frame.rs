//! Requests and replies as bytes on the wire. `docs/link.md` defines them.

use std::mem;

use heddle_hw::board::protocol::*;
use heddle_isa::checksum;

/// A request is not split into parts of fewer words.
const FEWEST_WORDS: usize = 8;

/// Longer than any reply that the host asks for.
const MAX_FRAME_BYTES: usize = 4096;

/// A command that has the same effect however often it is carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Request {
    pub command: u8,
    pub address: u32,
    pub count: u16,
    pub data: Vec<u32>,
}

impl Request {
    /// One that only has a count.
    pub fn query(command: u8, address: u32, count: u32) -> Self {
        Self {
            command,
            address,
            count: count as u16,
            data: Vec::new(),
        }
    }

    pub fn write(command: u8, address: u32, data: &[u32]) -> Self {
        Self {
            data: data.to_vec(),
            ..Self::query(command, address, 0)
        }
    }

    pub fn fill(address: u32, lines: u32, word: u32) -> Self {
        Self {
            data: vec![word],
            ..Self::query(FILL_MEMORY, address, lines)
        }
    }

    /// The first two words.
    pub fn header(&self, tag: u8) -> [u32; 2] {
        let [low, high] = self.count.to_le_bytes();
        let first = u32::from_le_bytes([self.command, tag, low, high]);
        [first, self.address]
    }

    /// What it takes of the board's buffer.
    pub fn bytes(&self) -> usize {
        4 * (self.data.len() + 3)
    }

    /// How many words of data its reply has.
    pub fn reply_words(&self) -> usize {
        match self.command {
            DESCRIBE | READ_MEMORY | READ_REGISTERS => self.count.into(),
            CHECKSUM_MEMORY => 1,
            _ => 0,
        }
    }

    /// How long its reply is on the wire, unless that has far more escapes than random data.
    pub fn reply_bytes(&self) -> usize {
        4 * (self.reply_words() + 4) + 8
    }

    /// Cuts a long read or write in two, since shorter frames get through more noise. It keeps
    /// the first part, and gives the second.
    pub fn split(&mut self) -> Option<Self> {
        let (is_read, words) = match self.command {
            READ_MEMORY | READ_REGISTERS => (true, self.count.into()),
            WRITE_MEMORY | WRITE_REGISTERS => (false, self.data.len()),
            _ => return None,
        };
        let kept = (words / 2).next_multiple_of(FEWEST_WORDS);
        if kept == 0 || kept >= words {
            return None;
        }
        let mut rest = Self::query(self.command, self.address + 4 * kept as u32, 0);
        if is_read {
            (self.count, rest.count) = (kept as u16, (words - kept) as u16);
        } else {
            rest.data = self.data.split_off(kept);
        }
        Some(rest)
    }

    pub fn encode(&self, tag: u8) -> Vec<u8> {
        let mut body = to_bytes(&[&self.header(tag), &self.data[..]].concat());
        body.extend(checksum(&body).to_le_bytes());
        let mut wire = vec![FLAG];
        for byte in body {
            match byte {
                FLAG | ESCAPE => wire.extend([ESCAPE, byte ^ ESCAPE_FLIP]),
                _ => wire.push(byte),
            }
        }
        wire.push(FLAG);
        wire
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Reply {
    /// That of the request which it answers.
    pub header: [u32; 2],
    pub data: Vec<u32>,
    pub status: u32,
}

/// Finds the intact replies among the bytes that arrive.
#[derive(Default)]
pub(super) struct Decoder {
    body: Vec<u8>,
    escaped: bool,
}

impl Decoder {
    pub fn push(&mut self, byte: u8) -> Option<Reply> {
        let escaped = mem::replace(&mut self.escaped, byte == ESCAPE);
        match byte {
            FLAG => return parse(&mem::take(&mut self.body)),
            ESCAPE => {}
            // The length that is left is no whole number of words.
            _ if self.body.len() > MAX_FRAME_BYTES => {}
            _ if escaped => self.body.push(byte ^ ESCAPE_FLIP),
            _ => self.body.push(byte),
        }
        None
    }
}

/// The data of each intact reply among `bytes`.
pub fn replies(bytes: &[u8]) -> Vec<Vec<u32>> {
    let mut decoder = Decoder::default();
    let replies = bytes.iter().filter_map(|&byte| decoder.push(byte));
    replies.map(|reply| reply.data).collect()
}

fn parse(body: &[u8]) -> Option<Reply> {
    let &[first, address, ref data @ .., status, crc] = &to_words(body)[..] else {
        return None;
    };
    let is_intact = body.len().is_multiple_of(4) && crc == checksum(&body[..body.len() - 4]);
    (is_intact && first & u32::from(REPLY) != 0).then(|| Reply {
        header: [first ^ u32::from(REPLY), address],
        data: data.to_vec(),
        status,
    })
}

pub(super) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(super) fn to_words(bytes: &[u8]) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_le_bytes(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A reply with the data 0x7d7e and the status 2. Its CRC is from Python's `zlib`.
    const REPLY_BYTES: [u8; 24] = [
        0x7e, 0x82, 9, 1, 0, 0, 0x10, 0, 0, 0x7d, 0x5e, 0x7d, 0x5d, 0, 0, 2, 0, 0, 0, 0xd2, 0x4b,
        0x1, 0xec, 0x7e,
    ];

    fn decode(bytes: &[u8]) -> Vec<Reply> {
        let mut decoder = Decoder::default();
        bytes.iter().filter_map(|&it| decoder.push(it)).collect()
    }

    fn reply() -> Reply {
        Reply {
            header: Request::query(READ_MEMORY, 0x1000, 1).header(9),
            data: vec![0x7d7e],
            status: BUSY,
        }
    }

    #[test]
    fn a_reply_is_found_after_any_amount_of_noise() {
        let bytes = [&[0x55; 3 * MAX_FRAME_BYTES][..], &[ESCAPE], &REPLY_BYTES].concat();
        assert_eq!(decode(&bytes), [reply()]);
    }

    #[test]
    fn no_changed_lost_or_extra_byte_gives_another_reply_or_harms_the_next() {
        for at in 0..REPLY_BYTES.len() {
            let (before, after) = REPLY_BYTES.split_at(at);
            for byte in 0..=u8::MAX {
                let changed = [before, &[byte], &after[1..]].concat();
                let extra = [before, &[byte], after].concat();
                for damaged in [changed, extra, [before, &after[1..]].concat()] {
                    let replies = decode(&[&damaged[..], &REPLY_BYTES].concat());
                    assert!(!replies.is_empty() && replies.iter().all(|it| *it == reply()));
                }
            }
        }
    }

    #[test]
    fn an_echo_of_a_request_is_no_reply() {
        let request = Request::write(WRITE_MEMORY, 0, &[1, 2, 3]);
        assert_eq!(decode(&request.encode(0)), []);
    }
}
