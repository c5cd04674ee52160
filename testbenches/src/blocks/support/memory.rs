//! Memory, for the blocks that talk to it.

use super::*;

pub fn line_of(bytes: [u8; 32]) -> Line {
    let mut line = Line::default();
    for (index, byte) in bytes.into_iter().enumerate() {
        line.set_bits::<8>(8 * index, byte.to_bits());
    }
    line
}

pub fn bytes_of(line: Line) -> [u8; 32] {
    std::array::from_fn(|index| line.get_bits::<8>(8 * index).to_u8())
}

pub fn words_of(line: Line) -> Vec<u32> {
    (0..8)
        .map(|index| line.get_bits::<32>(32 * index).to_u32())
        .collect()
}

pub fn line_of_words(words: &[u32]) -> Line {
    line_of(std::array::from_fn(|byte| {
        words[byte / 4].to_le_bytes()[byte % 4]
    }))
}

/// By place in the line: the bytes that are enabled.
pub fn enabled_bytes(enable: Bits<32>, line: Line) -> BTreeMap<usize, u8> {
    let bytes = bytes_of(line);
    members(enable).map(|byte| (byte, bytes[byte])).collect()
}

fn noise(address: u32) -> u8 {
    (address.wrapping_mul(0x9e37_79b9) >> 24) as u8
}

/// Bytes by address. Those that were never written hold noise, and only the others are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory(BTreeMap<u32, u8>);

impl Memory {
    /// Holds these instruction words, from `address` on.
    pub fn with_code(address: u32, words: &[u64]) -> Self {
        let mut memory = Self::default();
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        memory.write(address, &bytes);
        memory
    }

    pub fn read<const N: usize>(&self, address: u32) -> [u8; N] {
        std::array::from_fn(|offset| {
            let address = address + offset as u32;
            self.0.get(&address).copied().unwrap_or(noise(address))
        })
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        for (address, &byte) in (address..).zip(bytes) {
            match byte == noise(address) {
                true => self.0.remove(&address),
                false => self.0.insert(address, byte),
            };
        }
    }

    pub fn line(&self, address: Word) -> Line {
        line_of(self.read(address.to_u32()))
    }

    pub fn words(&self, address: u32, count: u32) -> Vec<u32> {
        (0..count)
            .map(|word| u32::from_le_bytes(self.read(address + 4 * word)))
            .collect()
    }

    /// Carries out a cache's request, and gives the line as it was found.
    pub fn apply(&mut self, request: LineRequest) -> Line {
        let address = 32 * request.line.to_u32();
        let old = self.words(address, 8);
        if matches!(request.kind, AccessKind::Store | AccessKind::Atomic) {
            let new = RowChange::of(&request.modification).apply(&old, true);
            self.write(address, &bytes_of(line_of_words(&new)));
        }
        line_of_words(&old)
    }

    /// Carries out a request, and gives its response.
    pub fn serve(&mut self, request: MemoryRequest) -> Line {
        if request.write {
            for (place, byte) in enabled_bytes(request.byte_enable, request.data) {
                self.write(request.address.to_u32() + place as u32, &[byte]);
            }
        }
        self.line(request.address)
    }
}

/// Memory's end of a port: it takes requests and answers them in order, each after a random wait.
pub struct MemoryServer<T> {
    requests: Sink<T>,
    responses: Source<Line>,
}

impl<T: Synth> MemoryServer<T> {
    pub fn new(random: &mut Random) -> Self {
        Self {
            requests: Sink::new(random),
            responses: Source::new(random),
        }
    }

    /// It owes no response.
    pub fn is_idle(&self) -> bool {
        self.responses.is_empty()
    }

    pub fn drive(&mut self, request: &mut Sender<T>, response: &mut Receiver<Line>) {
        self.requests.drive(request);
        self.responses.drive(response);
    }

    /// Returns the request that is taken in this cycle. `answer` gives its response.
    pub fn serve(
        &mut self,
        request: &Sender<T>,
        response: &Receiver<Line>,
        answer: impl FnOnce(T) -> Line,
    ) -> Result<Option<T>> {
        self.responses.taken(response);
        let taken = self.requests.taken(request)?;
        if let Some(request) = taken {
            self.responses.push(answer(request), ());
        }
        Ok(taken)
    }
}
