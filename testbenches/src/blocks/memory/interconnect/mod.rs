mod core_port;
mod crossbar;
mod prefetcher;
mod whole;

use heddle_hw::memory::interconnect::{RequestPacket, ResponsePacket, device_address};
use heddle_isa::abi::LINE_BYTES;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    crossbar::TESTBENCH,
    prefetcher::TESTBENCH,
    core_port::TESTBENCH,
    whole::TESTBENCH,
];

/// Stands for one or more memory partitions. It answers in any order.
struct Partitions {
    requests: Sink<RequestPacket>,
    responses: Source<ResponsePacket>,
    served: Vec<ResponsePacket>,
    random: Random,
}

impl Partitions {
    fn new(random: &mut Random) -> Self {
        Self {
            requests: Sink::new(random),
            responses: Source::new(random),
            served: Vec::new(),
            random: random.fork(),
        }
    }

    fn is_idle(&self) -> bool {
        self.served.is_empty() && self.responses.is_empty()
    }

    fn drive(
        &mut self,
        request: &mut Sender<RequestPacket>,
        response: &mut Receiver<ResponsePacket>,
    ) {
        if let Some(index) = self.random.maybe(60, 0..self.served.len()) {
            self.responses.push(self.served.swap_remove(index), ());
        }
        self.requests.drive(request);
        self.responses.drive(response);
    }

    /// Returns the packet that is taken in this cycle.
    fn serve(
        &mut self,
        (request, response): (&Sender<RequestPacket>, &Receiver<ResponsePacket>),
        memory: &mut Memory,
        config: &Config,
    ) -> Result<Option<RequestPacket>> {
        self.responses.taken(response);
        let taken = self.requests.taken(request)?;
        if let Some(RequestPacket {
            client,
            partition,
            mut request,
        }) = taken
        {
            let address = device_address(
                config,
                partition.to_u32(),
                request.line.to_u32() * LINE_BYTES,
            );
            request.line = (address / LINE_BYTES).to_bits();
            self.served.push(ResponsePacket {
                client,
                line: memory.apply(request),
            });
        }
        Ok(taken)
    }
}
