//! The caches' ends of the memory system's ports.

use heddle_isa::abi::LINE_BYTES;

use super::*;

pub const READS_AND_WRITES: &[AccessKind] = &[AccessKind::Load, AccessKind::Store];
pub const WITH_ATOMICS: &[AccessKind] = &[AccessKind::Load, AccessKind::Store, AccessKind::Atomic];

/// A request for `line`, whose operands suit what `memory` holds.
pub fn line_request(
    random: &mut Random,
    memory: &Memory,
    kind: AccessKind,
    line: u32,
) -> LineRequest {
    let old = memory.words(line * LINE_BYTES, 8);
    LineRequest {
        kind,
        line: line.to_bits(),
        stream: random.bits(),
        is_texture: false,
        modification: RowChange::random(random, kind == AccessKind::Atomic, &old).modification(),
    }
}

/// Makes requests, and checks that they are answered in order with the right lines.
pub struct LineClient<T> {
    requests: Source<T>,
    responses: Sink<Line>,
    /// A store's answer may hold anything.
    owed: VecDeque<Option<Line>>,
}

impl LineClient<Word> {
    /// Fetches `lines` in turn.
    pub fn of_code(random: &mut Random, memory: &Memory, lines: &[u32]) -> Self {
        let mut client = Self::new(random);
        for address in lines.iter().map(|line| (line * LINE_BYTES).to_bits()) {
            client.requests.push(address, ());
            client.owed.push_back(Some(memory.line(address)));
        }
        client
    }
}

impl LineClient<LineRequest> {
    /// Makes a request of one of the `kinds` for each of `lines`. They all take effect at once in `reference`.
    pub fn of_data(
        random: &mut Random,
        reference: &mut Memory,
        kinds: &[AccessKind],
        lines: &[u32],
    ) -> Self {
        let mut client = Self::new(random);
        for &line in lines {
            let kind = random.pick(kinds);
            let request = line_request(random, reference, kind, line);
            let found = reference.apply(request);
            client.requests.push(request, ());
            client
                .owed
                .push_back((kind != AccessKind::Store).then_some(found));
        }
        client
    }
}

impl<T: Synth> LineClient<T> {
    fn new(random: &mut Random) -> Self {
        Self {
            requests: Source::new(random),
            responses: Sink::new(random),
            owed: VecDeque::new(),
        }
    }

    pub fn is_waiting(&self) -> bool {
        !self.owed.is_empty()
    }

    pub fn drive(&mut self, request: &mut Receiver<T>, response: &mut Sender<Line>) {
        self.requests.drive(request);
        self.responses.drive(response);
    }

    /// Returns the request that is taken in this cycle.
    pub fn check(&mut self, request: &Receiver<T>, response: &Sender<Line>) -> Result<Option<T>> {
        if let Some(line) = self.responses.taken(response)? {
            let owed = self.owed.pop_front().context("an answer to no request")?;
            ensure!(
                owed.is_none_or(|it| it == line),
                "an answer is {} but should be {}",
                show(&line),
                show(&owed)
            );
        }
        Ok(self.requests.taken(request).map(|(request, ())| request))
    }
}

/// A core's two caches.
pub struct CoreClient {
    code: LineClient<Word>,
    data: LineClient<LineRequest>,
}

impl CoreClient {
    /// Each `core` writes lines of its own, so the order between cores does not matter.
    pub fn new(
        random: &mut Random,
        reference: &mut Memory,
        kinds: &[AccessKind],
        core: usize,
    ) -> Self {
        let code = Vec::from_iter((0..8).map(|_| 1024 + random.below(40)));
        let data = Vec::from_iter((0..60).map(|_| 4 * random.below(12) + core as u32));
        Self {
            code: LineClient::of_code(random, reference, &code),
            data: LineClient::of_data(random, reference, kinds, &data),
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.code.is_waiting() || self.data.is_waiting()
    }

    pub fn drive(&mut self, port: &mut MemoryPort) {
        (self.code).drive(&mut port.code.request, &mut port.code.response);
        (self.data).drive(&mut port.data.request, &mut port.data.response);
    }

    /// Returns whether a request for code is taken in this cycle, and whether one for data is.
    pub fn check(&mut self, port: &MemoryPort) -> Result<[bool; 2]> {
        let code = self.code.check(&port.code.request, &port.code.response)?;
        let data = self.data.check(&port.data.request, &port.data.response)?;
        Ok([code.is_some(), data.is_some()])
    }
}

/// Withdraws a core's requests, as a reset does.
pub fn withdraw(port: &mut MemoryPort) {
    (port.code.request.valid.next, port.data.request.valid.next) = (false, false);
}
