use super::ResultQueue;
use crate::common::Multiplexer;
use crate::prelude::*;

/// Writes each lane's part of an answer to its register. It takes every answer at once.
///
/// In the cycle after an answer each column picks its word, and in the next it cuts out and extends
/// its bytes. Then the row is written, or else it passes through the [`ResultQueue`]. It does that if
/// it is not one row, if the last row still waits for its bank, and so as to stay behind whatever is there.
/// Each partition has its own queue, so several can be written to at once.
#[derive(LogicBlock, Default)]
pub struct ResponseStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These four are as in the [`CachePort`].
    pub has_room: Signal<Out, Bit>,
    pub answers: Signal<In, Bit>,
    pub answered: Signal<In, Reply>,
    pub words: Vec<Signal<In, Word>>,

    /// These three are by partition.
    pub writes: Vec<Sender<RowWrite>>,
    pub write_data: Vec<Vec<Signal<Out, Word>>>,
    /// A cycle after an instruction's last write would be.
    pub completions: Vec<Signal<Out, Completion>>,

    /// These two are by the cycles since the answer came, less one.
    valid: [DFF<Bit>; 2],
    replies: [DFF<Reply>; 2],
    /// These three are by column.
    pickers: Vec<Multiplexer<32>>,
    picked: Vec<DFF<Word>>,
    extended: Vec<Signal<Local, Word>>,
    /// These six are by partition.
    queues: Vec<ResultQueue>,
    writing: Vec<DFF<Bit>>,
    completing: Vec<DFF<Bit>>,
    held: Vec<DFF<RowWrite>>,
    values: Vec<Vec<DFF<Word>>>,
    completed: Vec<DFF<Completion>>,
    comes: Signal<Local, Bit>,
    write: Signal<Local, RowWrite>,
    completion: Signal<Local, Completion>,
    /// The bits of a warp's number that name its partition.
    partition_bits: Param<WarpId>,
    answer: Signal<Local, Reply>,
    value: Signal<Local, Word>,
    destination: Signal<Local, Destination>,
    advances: Signal<Local, Bit>,
    is_direct: Signal<Local, Bit>,
    is_widened: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
    _threads: usize,
}

impl ResponseStage {
    pub fn new(config: &Config) -> Self {
        let (lanes, columns) = (config.lanes(), by::Column::count(config));
        let partitions = config.schedulers();
        Self {
            words: many(columns),
            writes: many(partitions),
            write_data: each(partitions, |_| many(lanes)),
            completions: many(partitions),
            pickers: each(columns, |_| Multiplexer::new(columns)),
            picked: many(columns),
            extended: many(columns),
            queues: each(partitions, |_| ResultQueue::new(config)),
            writing: many(partitions),
            completing: many(partitions),
            held: many(partitions),
            values: each(partitions, |_| many(lanes)),
            completed: many(partitions),
            partition_bits: Param::number(partitions - 1),
            is_widened: Param::new(config.access_threads() > lanes),
            geometry: Geometry::param(config),
            _threads: config.access_threads() as usize,
            ..Self::default()
        }
    }
}

impl Logic for ResponseStage {
    #[hdl_gen]
    fn update(&mut self) {
        for age in 0..2 {
            self.valid[age].clock.next = self.clock.val();
            self.replies[age].clock.next = self.clock.val();
        }
        self.valid[0].d.next = self.answers.val() & !self.reset.val();
        self.replies[0].d.next = self.answered.val();
        self.valid[1].d.next = self.valid[0].q.val() & !self.reset.val();
        self.replies[1].d.next = self.replies[0].q.val();

        self.answer.next = self.replies[1].q.val();
        for column in 0..self.words.len() {
            self.pickers[column].clock.next = self.clock.val();
            self.pickers[column].choice.next =
                self.answered.val().offsets.get_bits::<5>(7 * column + 2);
            for word in 0..self.words.len() {
                self.pickers[column].inputs[word].next = self.words[word].val();
            }
            self.picked[column].clock.next = self.clock.val();
            self.picked[column].d.next = self.pickers[column].picked.val();
            self.extended[column].next = self.picked[column].q.val();
        }
        for lane in 0..self._threads {
            self.value.next = self.extended[lane].val();
            if self.answer.val().offsets.get_bit(7 * lane + 1) {
                self.value.next = (self.value.val() & 0xffff_0000_u64) | (self.value.val() >> 16);
            }
            if self.answer.val().offsets.get_bit(7 * lane) {
                self.value.next =
                    (self.value.val() & 0xffff_ff00_u64) | ((self.value.val() >> 8) & 0xff);
            }
            if self.answer.val().size == AccessSize::Byte {
                self.value.next = self.value.val() & 0xff;
                if self.answer.val().signed & self.value.val().get_bit(7) {
                    self.value.next = self.value.val() | 0xffff_ff00_u64;
                }
            } else if self.answer.val().size == AccessSize::Half {
                self.value.next = self.value.val() & 0xffff;
                if self.answer.val().signed & self.value.val().get_bit(15) {
                    self.value.next = self.value.val() | 0xffff_0000_u64;
                }
            }
            self.extended[lane].next = self.value.val();
        }

        self.destination.next = self.answer.val().destination;
        self.has_room.next = true;
        for index in 0..self.queues.len() {
            self.comes.next = self.valid[1].q.val()
                & ((self.destination.val().warp & self.partition_bits.val()).index() == index);
            self.advances.next = !self.writing[index].q.val() | self.writes[index].ready.val();
            self.is_direct.next = !self.is_widened.val()
                & !self.answer.val().span.any()
                & self.queues[index].empty.val();
            self.queues[index].clock.next = self.clock.val();
            self.queues[index].reset.next = self.reset.val();
            self.queues[index].advance.next = self.advances.val();
            self.queues[index].push.next =
                self.comes.val() & !(self.is_direct.val() & self.advances.val());
            self.queues[index].reply.next = self.answer.val();
            self.has_room.next = self.has_room.val() & self.queues[index].has_room.val();
            for column in 0..self.words.len() {
                self.queues[index].words[column].next = self.extended[column].val();
            }

            self.write.next = self.held[index].q.val();
            self.writes[index].valid.next = self.writing[index].q.val();
            self.writes[index].payload.next = self.write.val();
            self.completion.next.valid =
                self.completing[index].q.val() & self.advances.val() & !self.reset.val();
            self.completion.next.destination = self.write.val().destination;
            self.completed[index].clock.next = self.clock.val();
            self.completed[index].d.next = self.completion.val();
            self.completions[index].next = self.completed[index].q.val();

            self.writing[index].clock.next = self.clock.val();
            self.completing[index].clock.next = self.clock.val();
            self.writing[index].d.next = self.writing[index].q.val();
            self.completing[index].d.next = self.completing[index].q.val();
            if self.advances.val() & !self.is_direct.val() {
                self.writing[index].d.next = self.queues[index].writes.val();
                self.completing[index].d.next = self.queues[index].completes.val();
                self.write.next = self.queues[index].write.val();
            } else if self.advances.val() {
                self.writing[index].d.next =
                    self.comes.val() & !self.destination.val().register.all();
                self.completing[index].d.next = self.comes.val() & self.answer.val().last;
                self.write.next.destination = self.destination.val();
                self.write.next.first_thread =
                    self.answer.val().first_thread & self.geometry.val().last_beat;
                self.write.next.lanes = self.answer.val().lanes & self.geometry.val().all_lanes;
            }
            self.held[index].clock.next = self.clock.val();
            self.held[index].d.next = self.write.val();
            if self.reset.val() {
                self.writing[index].d.next = false;
                self.completing[index].d.next = false;
            }

            for lane in 0..self.values[0].len() {
                self.value.next = self.queues[index].row[lane].val();
                if self.is_direct.val() {
                    self.value.next = self.extended[lane].val();
                }
                self.values[index][lane].clock.next = self.clock.val();
                self.values[index][lane].d.next = self.values[index][lane].q.val();
                if self.advances.val() {
                    self.values[index][lane].d.next = self.value.val();
                }
                self.write_data[index][lane].next = self.values[index][lane].q.val();
            }
        }
    }
}
