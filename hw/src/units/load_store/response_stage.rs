use super::ResultQueue;
use crate::common::Multiplexer;
use crate::prelude::*;

/// Writes each lane's part of an answer to its register. It takes every answer at once.
///
/// In the cycle after an answer each column picks its word, and in the next it cuts out and extends
/// its bytes. Then the row is written, or else it passes through the [`ResultQueue`]. It does that if
/// it is not one row, if the last row still waits for its bank, and so as to stay behind whatever is there.
#[derive(LogicBlock, Default)]
pub struct ResponseStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// These four are as in the [`CachePort`].
    pub has_room: Signal<Out, Bit>,
    pub answers: Signal<In, Bit>,
    pub answered: Signal<In, Reply>,
    pub words: Vec<Signal<In, Word>>,

    pub write: Sender<RowWrite>,
    pub write_data: Vec<Signal<Out, Word>>,
    /// A cycle after an instruction's last write would be.
    pub completion: Signal<Out, Completion>,

    /// These two are by the cycles since the answer came, less one.
    valid: [DFF<Bit>; 2],
    replies: [DFF<Reply>; 2],
    /// These three are by column.
    pickers: Vec<Multiplexer<32>>,
    picked: Vec<DFF<Word>>,
    extended: Vec<Signal<Local, Word>>,
    queue: ResultQueue,
    writing: DFF<Bit>,
    completing: DFF<Bit>,
    held: DFF<RowWrite>,
    values: Vec<DFF<Word>>,
    completed: DFF<Completion>,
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
        Self {
            words: many(columns),
            write_data: many(lanes),
            pickers: each(columns, |_| Multiplexer::new(columns)),
            picked: many(columns),
            extended: many(columns),
            queue: ResultQueue::new(config),
            values: many(lanes),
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
        clock!(self, clock, queue);
        dff_setup!(self, clock, held, completed, writing, completing);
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
        self.advances.next = !self.writing.q.val() | self.write.ready.val();
        self.queue.advance.next = self.advances.val();
        self.is_direct.next =
            !self.is_widened.val() & !self.answer.val().span.any() & self.queue.empty.val();
        self.queue.reset.next = self.reset.val();
        self.queue.push.next =
            self.valid[1].q.val() & !(self.is_direct.val() & self.advances.val());
        self.queue.reply.next = self.answer.val();
        self.has_room.next = self.queue.has_room.val();
        for column in 0..self.words.len() {
            self.queue.words[column].next = self.extended[column].val();
        }
        if self.advances.val() & !self.is_direct.val() {
            self.writing.d.next = self.queue.writes.val();
            self.completing.d.next = self.queue.completes.val();
            self.held.d.next = self.queue.write.val();
        } else if self.advances.val() {
            self.writing.d.next = self.valid[1].q.val() & !self.destination.val().register.all();
            self.completing.d.next = self.valid[1].q.val() & self.answer.val().last;
            self.held.d.next.destination = self.destination.val();
            self.held.d.next.first_thread =
                self.answer.val().first_thread & self.geometry.val().last_beat;
            self.held.d.next.lanes = self.answer.val().lanes & self.geometry.val().all_lanes;
        }
        if self.reset.val() {
            self.writing.d.next = false;
            self.completing.d.next = false;
        }
        for lane in 0..self.values.len() {
            self.values[lane].clock.next = self.clock.val();
            self.value.next = self.queue.row[lane].val();
            if self.is_direct.val() {
                self.value.next = self.extended[lane].val();
            }
            self.values[lane].d.next = self.values[lane].q.val();
            if self.advances.val() {
                self.values[lane].d.next = self.value.val();
            }
            self.write_data[lane].next = self.values[lane].q.val();
        }

        self.write.valid.next = self.writing.q.val();
        self.write.payload.next = self.held.q.val();
        self.completed.d.next.valid =
            self.completing.q.val() & self.advances.val() & !self.reset.val();
        self.completed.d.next.destination = self.held.q.val().destination;
        self.completion.next = self.completed.q.val();
    }
}
