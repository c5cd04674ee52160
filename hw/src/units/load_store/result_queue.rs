use super::widened;
use crate::prelude::*;

/// The answers that can come after `has_room` has fallen, and one more for a batch that is open.
const MARGIN: u32 = 8;

/// Answers for one beat of one instruction, which came one after another.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Batch {
    destination: Destination,
    span: Span,
    first_thread: ThreadId,
    /// None, if it writes no register.
    lanes: LaneMask,
    last: Bit,
}

/// Turns answers into rows of registers, when one answer is not one row.
///
/// An answer to a wide access has every word of a few threads, and an answer for `shared_banks`
/// threads may have several beats. So answers are gathered into a *batch*, turned as in the
/// [`StoreBuffer`](super::StoreBuffer). Each row that the batch touches is then written once.
#[derive(LogicBlock, Default)]
pub struct ResultQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// It comes from a register. Seven more answers may come after it has fallen.
    pub has_room: Signal<Out, Bit>,
    /// Nothing is in it, or on its way out.
    pub empty: Signal<Out, Bit>,
    pub push: Signal<In, Bit>,
    pub reply: Signal<In, Reply>,
    /// By column.
    pub words: Vec<Signal<In, Word>>,

    /// `write` is to be made, with `row` as its data. Its instruction then `completes`, or it does so
    /// with no write.
    pub writes: Signal<Out, Bit>,
    pub completes: Signal<Out, Bit>,
    pub write: Signal<Out, RowWrite>,
    pub row: Vec<Signal<Out, Word>>,
    /// Those four are taken. Otherwise they stay.
    pub advance: Signal<In, Bit>,

    batches: LutRam<Batch, 4>,
    /// By column. One of these two is built, since a short queue is not worth block RAMs.
    long_columns: Vec<BlockRam<Word, 6>>,
    short_columns: Vec<LutRam<Word, 6>>,
    short_words: Vec<DFF<Word>>,
    /// Where `row` came from. A block RAM keeps its output by reading that again.
    long_addresses: Vec<DFF<Bits<6>>>,
    /// The oldest batch, and the one after the last that is complete. Each has a bit to spare.
    head: DFF<Bits<5>>,
    tail: DFF<Bits<5>>,
    /// The batch at `tail` may get more answers.
    is_open: DFF<Bit>,
    newest: DFF<Batch>,
    room: DFF<Bit>,
    /// Of the oldest batch: the next word, and the lanes that have been written.
    part: DFF<Bits<2>>,
    written: DFF<LaneMask>,
    writing: DFF<Bit>,
    completing: DFF<Bit>,
    held: DFF<RowWrite>,
    /// The column that has lane 0's word.
    first_column: DFF<ThreadId>,

    batch: Signal<Local, Batch>,
    destination: Signal<Local, Destination>,
    earlier: Signal<Local, Destination>,
    location: Signal<Local, Location>,
    takes: Signal<Local, Bit>,
    joins: Signal<Local, Bit>,
    place: Signal<Local, Bits<5>>,
    count: Signal<Local, Bits<5>>,
    left: Signal<Local, LaneMask>,
    beat: Signal<Local, ThreadId>,
    turn: Signal<Local, Bits<2>>,
    turn_bits: Signal<Local, Bits<2>>,
    turn_row: Signal<Local, Bits<2>>,
    ends_beat: Signal<Local, Bit>,
    ends: Signal<Local, Bit>,
    write_address: Signal<Local, Bits<6>>,
    /// These three are by column.
    read_addresses: Vec<Signal<Local, Bits<6>>>,
    read_words: Vec<Signal<Local, Word>>,
    quarters: Vec<Param<Bits<2>>>,
    /// The first lane of each beat of a batch, the last first, and the values of `first_column`.
    beats: Vec<Param<ThreadId>>,
    starts: Vec<Param<ThreadId>>,
    quarter_shift: Param<Bits<2>>,
    row_bits: Param<Bits<2>>,
    row_mask: Param<Bits<2>>,
    last_column: Param<ThreadId>,
    pointer_mask: Param<Bits<5>>,
    most_waiting: Param<Bits<5>>,
    all_lanes: Param<LaneMask>,
    wide: Param<Geometry>,
    tag: Tag<Self>,
}

impl ResultQueue {
    pub fn new(config: &Config) -> Self {
        let (lanes, threads) = (config.lanes(), config.access_threads());
        let columns = by::Column::count(config);
        let (rows, step) = (4 * threads / columns, lanes.min(columns / 4));
        let is_short = rows < 4;
        let batches = if is_short { MARGIN } else { 2 * MARGIN };
        let (short, depth) = (columns * u32::from(is_short), (batches * rows) as usize);
        Self {
            words: many(columns),
            row: many(lanes),
            batches: LutRam::new(batches as usize),
            long_columns: each(columns - short, |_| BlockRam::new(depth)),
            short_columns: each(short, |_| LutRam::new(depth)),
            short_words: many(short),
            long_addresses: many(columns - short),
            read_addresses: many(columns),
            read_words: many(columns),
            quarters: each(columns, |column| Param::number(4 * column / columns)),
            beats: each(threads / lanes, |beat| {
                Param::number(threads - lanes * (beat + 1))
            }),
            starts: each(columns / step, |index| Param::number(index * step)),
            quarter_shift: Param::number(columns.ilog2() - 2),
            row_bits: Param::number(rows.ilog2()),
            row_mask: Param::number(rows - 1),
            last_column: Param::number(columns - 1),
            pointer_mask: Param::number(2 * batches - 1),
            most_waiting: Param::number(batches - MARGIN - u32::from(!is_short)),
            all_lanes: Param::new(low_bits(lanes)),
            wide: Geometry::param(&widened(config)),
            ..Self::default()
        }
    }
}

impl Logic for ResultQueue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, batches, room);
        dff_setup!(self, clock, writing, completing, first_column);
        dff_setup!(
            self, clock, head, tail, is_open, newest, part, written, held
        );
        self.count.next = (self.tail.q.val() - self.head.q.val()) & self.pointer_mask.val();
        self.room.d.next = self.count.val() <= self.most_waiting.val();
        self.has_room.next = self.room.q.val();
        self.writes.next = self.writing.q.val();
        self.completes.next = self.completing.q.val();
        self.write.next = self.held.q.val();
        self.empty.next = !(self.count.val().any()
            | self.is_open.q.val()
            | self.writing.q.val()
            | self.completing.q.val());

        // An answer joins the open batch, or else closes it and starts another.
        self.destination.next = self.reply.val().destination;
        self.earlier.next = self.newest.q.val().destination;
        self.takes.next =
            self.push.val() & (self.reply.val().last | !self.destination.val().register.all());
        self.joins.next = self.is_open.q.val()
            & (self.earlier.val().warp == self.destination.val().warp)
            & (self.earlier.val().register == self.destination.val().register)
            & (self.newest.q.val().span == self.reply.val().span)
            & (self.newest.q.val().first_thread
                == (self.reply.val().first_thread & self.wide.val().last_beat));
        self.batch.next.destination = self.destination.val();
        self.batch.next.span = self.reply.val().span;
        self.batch.next.first_thread = self.reply.val().first_thread & self.wide.val().last_beat;
        self.batch.next.last = self.reply.val().last;
        self.batch.next.lanes = self.reply.val().lanes & self.wide.val().all_lanes;
        if self.destination.val().register.all() {
            self.batch.next.lanes = 0.into();
        } else if self.joins.val() {
            self.batch.next.lanes = self.batch.val().lanes | self.newest.q.val().lanes;
        }
        self.place.next = self.tail.q.val() + (self.is_open.q.val() & !self.joins.val());
        self.batches.write_enable.next = self.takes.val();
        self.batches.write_address.next = self.place.val().get_bits::<4>(0);
        self.batches.write_data.next = self.batch.val();
        self.write_address.next = (bit_cast::<6, 5>(self.place.val()) << self.row_bits.val())
            | bit_cast::<6, 2>(self.reply.val().quarter & self.row_mask.val());
        if self.takes.val() {
            self.newest.d.next = self.batch.val();
            self.is_open.d.next = !self.reply.val().ends_beat;
            self.tail.d.next =
                (self.place.val() + self.reply.val().ends_beat) & self.pointer_mask.val();
        }

        // The oldest batch gives a row: each word in turn, of each beat that has any of its lanes.
        self.batches.read_address.next = self.head.q.val().get_bits::<4>(0);
        self.batch.next = self.batches.read_data.val();
        self.left.next = self.batch.val().lanes & self.wide.val().all_lanes & !self.written.q.val();
        self.beat.next = 0.into();
        for index in 0..self.beats.len() {
            if ((self.left.val() >> self.beats[index].val()) & self.all_lanes.val()).any() {
                self.beat.next = self.beats[index].val();
            }
        }
        self.turn.next = self.part.q.val();
        self.turn_bits.next = self.batch.val().span;
        if self.batch.val().span == 1 {
            self.turn.next = self.part.q.val() << 1;
            self.turn_bits.next = 0b10.into();
        }
        self.ends_beat.next = (self.part.q.val() == self.batch.val().span) | !self.left.val().any();
        self.ends.next = self.ends_beat.val()
            & !((self.left.val() >> self.beat.val()) & !self.all_lanes.val()).any();
        if self.count.val().any() & self.advance.val() {
            self.part.d.next = self.part.q.val() + 1;
            if self.ends_beat.val() {
                self.part.d.next = 0.into();
                self.written.d.next =
                    self.written.q.val() | (self.all_lanes.val() << self.beat.val());
            }
            if self.ends.val() {
                self.written.d.next = 0.into();
                self.head.d.next = (self.head.q.val() + 1) & self.pointer_mask.val();
            }
        }
        self.destination.next = self.batch.val().destination;
        self.location.next = self.destination.val().location;
        self.location.next.bank = self.location.val().bank + self.part.q.val();
        self.destination.next.location = self.location.val();
        self.destination.next.register =
            self.destination.val().register | bit_cast::<7, 2>(self.part.q.val());
        if self.advance.val() {
            self.writing.d.next = self.count.val().any() & self.left.val().any();
            self.completing.d.next =
                self.count.val().any() & self.ends.val() & self.batch.val().last;
            self.held.d.next.destination = self.destination.val();
            self.held.d.next.first_thread =
                (self.batch.val().first_thread & self.wide.val().last_beat) | self.beat.val();
            self.held.d.next.lanes = (self.left.val() >> self.beat.val()) & self.all_lanes.val();
            self.first_column.d.next = self.last_column.val()
                & (self.beat.val()
                    + (bit_cast::<5, 2>(self.turn.val()) << self.quarter_shift.val()));
        }

        for column in 0..self.words.len() {
            self.turn_row.next = (self.quarters[column].val() - self.turn.val())
                & self.turn_bits.val()
                & self.row_mask.val();
            self.read_addresses[column].next = (bit_cast::<6, 5>(self.head.q.val())
                << self.row_bits.val())
                | bit_cast::<6, 2>(self.turn_row.val());
        }
        for column in 0..self.long_columns.len() {
            self.long_columns[column].clock.next = self.clock.val();
            self.long_columns[column].write_enable.next =
                self.takes.val() & self.reply.val().columns.get_bit(column);
            self.long_columns[column].write_address.next = self.write_address.val();
            self.long_columns[column].write_data.next = self.words[column].val();
            if !self.advance.val() {
                self.read_addresses[column].next = self.long_addresses[column].q.val();
            }
            self.long_addresses[column].clock.next = self.clock.val();
            self.long_addresses[column].d.next = self.read_addresses[column].val();
            self.long_columns[column].read_address.next = self.read_addresses[column].val();
            self.read_words[column].next = self.long_columns[column].read_data.val();
        }
        for column in 0..self.short_columns.len() {
            self.short_columns[column].clock.next = self.clock.val();
            self.short_columns[column].write_enable.next =
                self.takes.val() & self.reply.val().columns.get_bit(column);
            self.short_columns[column].write_address.next = self.write_address.val();
            self.short_columns[column].write_data.next = self.words[column].val();
            self.short_columns[column].read_address.next = self.read_addresses[column].val();
            self.short_words[column].clock.next = self.clock.val();
            self.short_words[column].d.next = self.short_words[column].q.val();
            if self.advance.val() {
                self.short_words[column].d.next = self.short_columns[column].read_data.val();
            }
            self.read_words[column].next = self.short_words[column].q.val();
        }
        for lane in 0..self.row.len() {
            self.row[lane].next = self.read_words[lane].val();
            for start in 1..self.starts.len() {
                if self.first_column.q.val() == self.starts[start].val() {
                    self.row[lane].next = self.read_words
                        [(lane + start * self.words.len() / self.starts.len()) % self.words.len()]
                    .val();
                }
            }
        }

        if self.reset.val() {
            self.writing.d.next = false;
            self.completing.d.next = false;
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.is_open.d.next = false;
            self.part.d.next = 0.into();
            self.written.d.next = 0.into();
        }
    }
}
