use crate::common::Turns;
use crate::prelude::*;

/// Joins the partitions to the one load/store unit. They take turns, an instruction each, and what
/// comes back goes to the partition of its warp. It adds no delay.
#[derive(LogicBlock, Default)]
pub struct Junction {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// By partition, where a warp has its number in the partition.
    pub beats: Vec<Receiver<Beat>>,
    pub rows: Vec<[Vec<Signal<In, Word>>; 3]>,
    pub partition_writes: Vec<Signal<Out, Bit>>,
    pub partition_write: Signal<Out, RowWrite>,
    pub completions: Vec<Signal<Out, Completion>>,

    /// The unit's side, where a warp has its number in the core.
    pub beat: Sender<Beat>,
    pub operands: [Vec<Signal<Out, Word>>; 3],
    pub writes: Signal<In, Bit>,
    pub write: Signal<In, RowWrite>,
    pub completion: Signal<In, Completion>,

    turns: Turns,
    /// The holder's instruction has begun, and has more to come.
    midway: DFF<Bit>,
    asking: Signal<Local, Bits<64>>,
    is_holder: Signal<Local, Bit>,
    chosen: Signal<Local, Beat>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    destination: Signal<Local, Destination>,
    completed: Signal<Local, Completion>,
    is_last: Signal<Local, Bit>,
    dealing: Param<Dealing>,
    tag: Tag<Self>,
    _lanes: usize,
}

impl Junction {
    pub fn new(config: &Config) -> Self {
        let partitions = config.schedulers();
        Self {
            beats: many(partitions),
            rows: each(partitions, |_| {
                std::array::from_fn(|_| many(config.lanes()))
            }),
            partition_writes: many(partitions),
            completions: many(partitions),
            operands: std::array::from_fn(|_| many(config.lanes())),
            turns: Turns::new(partitions),
            dealing: Dealing::param(config),
            _lanes: config.lanes() as usize,
            ..Self::default()
        }
    }
}

impl Logic for Junction {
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
                self.chosen.next = self.beats[partition].payload.val();
                for operand in 0..3 {
                    for lane in 0..self._lanes {
                        self.operands[operand][lane].next =
                            self.rows[partition][operand][lane].val();
                    }
                }
            }
        }
        self.operation.next = self.chosen.val().operation;
        self.destination.next = self.operation.val().destination;
        self.destination.next.warp =
            (self.destination.val().warp << self.dealing.val().bits) | self.turns.holder.val();
        self.operation.next.destination = self.destination.val();
        self.chosen.next.operation = self.operation.val();
        self.beat.payload.next = self.chosen.val();

        self.part.next = self.operation.val().part;
        self.is_last.next = self.chosen.val().last & !self.part.val().more;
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

        for partition in 0..self.beats.len() {
            self.destination.next = self.write.val().destination;
            self.partition_writes[partition].next = self.writes.val()
                & ((self.destination.val().warp & self.dealing.val().mask).index() == partition);
            self.destination.next = self.completion.val().destination;
            self.completed.next.valid = self.completion.val().valid
                & ((self.destination.val().warp & self.dealing.val().mask).index() == partition);
            self.destination.next.warp = self.destination.val().warp >> self.dealing.val().bits;
            self.completed.next.destination = self.destination.val();
            self.completions[partition].next = self.completed.val();
        }
        self.destination.next = self.write.val().destination;
        self.destination.next.warp = self.destination.val().warp >> self.dealing.val().bits;
        self.partition_write.next = self.write.val();
        self.partition_write.next.destination = self.destination.val();
    }
}
