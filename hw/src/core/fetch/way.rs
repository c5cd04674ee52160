use super::Decoder;
use crate::common::Turns;
use crate::prelude::*;

/// One port of the instruction cache, with its two decoders. It serves a request in each cycle.
#[derive(LogicBlock, Default)]
pub struct FetchWay {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The partitions that take turns here. Every one of them shows all of the answers.
    pub ports: Vec<FetchPort>,
    pub cache: ToLookup,
    /// The pair of words that goes with the cache's `hit`.
    pub words: Signal<In, Bits<128>>,

    turns: Turns,
    asking: Signal<Local, Bits<64>>,
    is_holder: Signal<Local, Bit>,
    decoders: [Decoder; 2],
    position: DFF<WarpPc>,
    decoded: [DFF<Decoded>; 2],
    tag: Tag<Self>,
}

impl FetchWay {
    pub fn new(config: &Config) -> Self {
        let partitions = config.schedulers() / by::FetchPort::count(config);
        Self {
            ports: each(partitions, |_| FetchPort::new(config)),
            turns: Turns::new(partitions),
            decoders: [Decoder::new(config), Decoder::new(config)],
            ..Self::default()
        }
    }
}

impl Logic for FetchWay {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns, position);
        self.asking.next = 0.into();
        for partition in 0..self.ports.len() {
            self.is_holder.next = self.turns.holder.val().index() == partition;
            self.asking.next = (self.asking.val())
                .replace_bit(partition, self.ports[partition].lookup.request.valid.val());
            self.ports[partition].lookup.request.ready.next =
                self.cache.request.ready.val() & self.is_holder.val();
            if (partition == 0) | self.is_holder.val() {
                self.cache.request.valid.next = self.ports[partition].lookup.request.valid.val();
                self.cache.request.payload.next =
                    self.ports[partition].lookup.request.payload.val();
            }
            self.ports[partition].lookup.hit.next = self.cache.hit.val();
            self.ports[partition].lookup.refused.next = self.cache.refused.val();
            self.ports[partition].lookup.busy.next = self.cache.busy.val();
            self.ports[partition].instructions.fetched.next = self.position.q.val();
            for half in 0..2 {
                self.ports[partition].instructions.pair[half].next = self.decoded[half].q.val();
            }
        }
        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next = self.cache.request.ready.val();

        self.position.d.next = self.cache.hit.val();
        if self.reset.val() {
            self.position.d.next.valid = false;
        }
        for half in 0..2 {
            self.decoders[half].word.next = self.words.val().get_bits::<64>(half * 64);
            self.decoded[half].clock.next = self.clock.val();
            self.decoded[half].d.next = self.decoders[half].decoded.val();
        }
    }
}
