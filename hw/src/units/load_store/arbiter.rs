use crate::common::Turns;
use crate::prelude::*;

/// Lets the partitions take turns at the one load/store unit, an instruction each. It adds no delay.
#[derive(LogicBlock, Default)]
pub struct LoadStoreArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These two are by partition.
    pub beats: Vec<Receiver<Beat>>,
    pub rows: Vec<[Vec<Signal<In, Word>>; 3]>,
    pub beat: Sender<Beat>,
    pub operands: [Vec<Signal<Out, Word>>; 3],

    turns: Turns,
    /// The holder's instruction has begun, and has more to come.
    midway: DFF<Bit>,
    asking: Signal<Local, Bits<64>>,
    is_holder: Signal<Local, Bit>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    is_last: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl LoadStoreArbiter {
    pub fn new(config: &Config) -> Self {
        Self {
            beats: many(config.schedulers()),
            rows: each(config.schedulers(), |_| {
                std::array::from_fn(|_| many(config.lanes()))
            }),
            operands: std::array::from_fn(|_| many(config.lanes())),
            turns: Turns::new(config.schedulers()),
            ..Self::default()
        }
    }
}

impl Logic for LoadStoreArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns);
        dff_setup!(self, clock, midway);
        self.asking.next = 0.into();
        for partition in 0..self.beats.len() {
            self.is_holder.next = self.turns.holder.val().index() == partition;
            self.asking.next = (self.asking.val()).replace_bit(
                partition,
                self.beats[partition].valid.val() | (self.is_holder.val() & self.midway.q.val()),
            );
            self.beats[partition].ready.next = self.beat.ready.val() & self.is_holder.val();
            if (partition == 0) | self.is_holder.val() {
                self.beat.valid.next = self.beats[partition].valid.val();
                self.beat.payload.next = self.beats[partition].payload.val();
                for operand in 0..3 {
                    for lane in 0..self.operands[0].len() {
                        self.operands[operand][lane].next =
                            self.rows[partition][operand][lane].val();
                    }
                }
            }
        }

        self.operation.next = self.beat.payload.val().operation;
        self.part.next = self.operation.val().part;
        self.is_last.next = self.beat.payload.val().last & !self.part.val().more;
        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next =
            self.beat.valid.val() & self.beat.ready.val() & self.is_last.val();
        if self.beat.valid.val() & self.beat.ready.val() {
            self.midway.d.next = !self.is_last.val();
        }
        if self.reset.val() {
            self.midway.d.next = false;
        }
    }
}
