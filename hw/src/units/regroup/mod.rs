//! The shell of a unit whose operands are runs of registers, or whose width is not the core's.
//!
//! ```text
//!  beats, a word at a time --> source buffers --> groups of threads, with all of their words
//!                                                              |
//!                                                          (datapath)
//!                                                              v
//!  writes, a word at a time <-- result buffers <-- the groups' results, in order
//! ```

mod thread_buffer;

use heddle_isa::Spans;
pub use thread_buffer::{ThreadBuffer, ThreadPlace};

use super::WriteBack;
use crate::common::{Fifo, PriorityEncoder};
use crate::prelude::*;

/// What a datapath is like.
#[derive(Clone, Copy)]
pub struct DatapathShape {
    /// The threads that it takes together.
    pub width: u32,
    /// The most words of each operand. It does not see a source that has none.
    pub spans: Spans,
    /// The instructions that can be in the unit: 2, 4 or 8.
    pub slots: u32,
    /// The groups that can be in the datapath.
    pub groups: u32,
}

/// A group that is in the datapath.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Sent {
    first_thread: ThreadId,
    lanes: LaneMask,
    last: Bit,
}

/// What writing an instruction's results needs.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Owed {
    destination: Destination,
    execute_mask: ThreadMask,
}

/// Gathers each instruction whole, feeds a datapath its threads in groups, and writes the results.
///
/// An instruction keeps one slot throughout, so its results always have a place. A group in which no
/// thread executes is left out.
#[derive(LogicBlock, Default)]
pub struct Regrouper {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: UnitPort,

    /// A beat of the datapath's width.
    pub group: Sender<Beat>,
    /// The words of `a`, then of `b`, then of `c`, for each thread of the group.
    pub sources: Vec<Vec<Signal<Out, Word>>>,
    /// The threads that execute in the oldest group of the datapath. None, if it is empty.
    pub awaited: Signal<Out, LaneMask>,
    /// `results` are those of that group, by word and thread.
    pub arrives: Signal<In, Bit>,
    pub results: Vec<Vec<Signal<In, Word>>>,
    /// For a unit that keeps a source in a buffer of its own: where the port's beat goes, and where the group is.
    pub beat_place: Signal<Out, ThreadPlace>,
    pub group_place: Signal<Out, ThreadPlace>,

    source_buffers: Vec<ThreadBuffer>,
    result_buffers: Vec<ThreadBuffer>,
    operations: LutRam<Operation, 4>,
    debts: LutRam<Owed, 4>,
    /// How many instructions have been gathered, sent, computed and written. Each names a slot too.
    gathered: DFF<Bits<4>>,
    sent: DFF<Bits<4>>,
    computed: DFF<Bits<4>>,
    written: DFF<Bits<4>>,
    held: Signal<Local, Bits<4>>,

    /// The threads that have gone, of the instruction that is being sent.
    gone: DFF<ThreadMask>,
    remaining: Signal<Local, ThreadMask>,
    next_thread: PriorityEncoder,
    in_datapath: Fifo<Sent>,
    sending: Signal<Local, Sent>,

    /// The beat and the word that are written next.
    write_thread: DFF<ThreadId>,
    write_word: DFF<Span>,
    row: Vec<DFF<Word>>,
    write_back: WriteBack,

    takes: Signal<Local, Bit>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    destination: Signal<Local, Destination>,
    location: Signal<Local, Location>,
    beat: Signal<Local, Beat>,
    place: Signal<Local, ThreadPlace>,
    result: Signal<Local, LaneResult>,
    no_beat: Param<Beat>,
    /// By source buffer: its operand, and which word of that.
    operands: Vec<Param<Bits<2>>>,
    words: Vec<Param<Bits<2>>>,
    slots: Param<Bits<4>>,
    group_lanes: Param<LaneMask>,
    group_starts: Param<ThreadId>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
    _width: usize,
}

impl Regrouper {
    pub fn new(config: &Config, shape: DatapathShape) -> Self {
        let DatapathShape {
            width,
            spans,
            slots,
            groups,
        } = shape;
        let words = (0..)
            .zip(spans.sources)
            .flat_map(|(operand, span)| (0..span.into()).map(move |word| (operand, word)));
        let (operands, words): (Vec<u32>, Vec<u32>) = words.unzip();
        let (sources, results) = (words.len() as u32, spans.dest.into());
        Self {
            port: UnitPort::new(config),
            sources: each(sources, |_| many(width)),
            results: each(results, |_| many(width)),
            source_buffers: each(sources, |_| ThreadBuffer::new(slots, config.lanes(), width)),
            result_buffers: each(results, |_| ThreadBuffer::new(slots, width, config.lanes())),
            operations: LutRam::new(slots as usize),
            debts: LutRam::new(slots as usize),
            next_thread: PriorityEncoder::new(32),
            in_datapath: Fifo::new(groups),
            row: many(config.lanes()),
            write_back: WriteBack::new(config, 0),
            operands: operands.into_iter().map(Param::number).collect(),
            words: words.into_iter().map(Param::number).collect(),
            slots: Param::number(slots),
            group_lanes: Param::new(low_bits(width)),
            group_starts: Param::number(32 - width),
            geometry: Geometry::param(config),
            _width: width as usize,
            ..Self::default()
        }
    }
}

impl Logic for Regrouper {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, operations, debts, in_datapath, write_back);
        dff_setup!(self, clock, gathered, sent, computed, written, gone, write_thread, write_word);
        self.in_datapath.reset.next = self.reset.val();
        self.write_back.reset.next = self.reset.val();

        // Gather.
        self.held.next = self.gathered.q.val() - self.written.q.val();
        self.port.beat.ready.next = self.held.val() != self.slots.val();
        self.takes.next = self.port.beat.valid.val() & self.port.beat.ready.val();
        self.operation.next = self.port.beat.payload.val().operation;
        self.part.next = self.operation.val().part;
        self.beat_place.next.slot = self.gathered.q.val().get_bits::<3>(0);
        self.beat_place.next.thread = self.port.beat.payload.val().first_thread;
        self.operations.write_enable.next = self.takes.val();
        self.operations.write_address.next = self.gathered.q.val();
        self.operations.write_data.next = self.operation.val();
        self.debts.write_enable.next = self.takes.val();
        self.debts.write_address.next = self.gathered.q.val();
        self.debts.write_data.next.destination = self.operation.val().destination;
        self.debts.write_data.next.execute_mask = self.operation.val().execute_mask;
        if self.takes.val() & self.port.beat.payload.val().last & !self.part.val().more {
            self.gathered.d.next = self.gathered.q.val() + 1;
        }

        // Send.
        self.operations.read_address.next = self.sent.q.val();
        self.operation.next = self.operations.read_data.val();
        self.remaining.next = self.operation.val().execute_mask & !self.gone.q.val();
        self.next_thread.requests.next = bit_cast::<64, 32>(self.remaining.val());
        self.sending.next.first_thread = self.next_thread.lowest.val().get_bits::<5>(0) & self.group_starts.val();
        self.sending.next.lanes = (self.remaining.val() >> self.sending.val().first_thread) & self.group_lanes.val();
        self.remaining.next = self.remaining.val() & !(self.group_lanes.val() << self.sending.val().first_thread);
        self.sending.next.last = !self.remaining.val().any();
        self.group.valid.next = (self.sent.q.val() != self.gathered.q.val()) & self.in_datapath.push.ready.val();
        self.group.payload.next.operation = self.operation.val();
        self.group.payload.next.first_thread = self.sending.val().first_thread;
        self.group.payload.next.lanes = self.sending.val().lanes;
        self.group.payload.next.last = self.sending.val().last;
        self.group_place.next.slot = self.sent.q.val().get_bits::<3>(0);
        self.group_place.next.thread = self.sending.val().first_thread;
        self.in_datapath.push.valid.next = self.group.valid.val() & self.group.ready.val();
        self.in_datapath.push.payload.next = self.sending.val();
        if self.group.valid.val() & self.group.ready.val() {
            self.gone.d.next = !self.remaining.val();
            if self.sending.val().last {
                self.gone.d.next = 0.into();
                self.sent.d.next = self.sent.q.val() + 1;
            }
        }
        for source in 0..self.sources.len() {
            self.source_buffers[source].clock.next = self.clock.val();
            self.source_buffers[source].write_enable.next = self.takes.val() & (self.part.val().index == self.words[source].val());
            self.source_buffers[source].write_place.next = self.beat_place.val();
            self.source_buffers[source].read_place.next = self.group_place.val();
            for lane in 0..self.row.len() {
                for operand in 0..3 {
                    if self.operands[source].val().index() == operand {
                        self.source_buffers[source].write_data[lane].next = self.port.operands[operand][lane].val();
                    }
                }
            }
            for thread in 0..self._width {
                self.sources[source][thread].next = self.source_buffers[source].read_data[thread].val();
            }
        }

        // Take the results.
        self.sending.next = self.in_datapath.pop.payload.val();
        self.in_datapath.pop.ready.next = self.arrives.val();
        self.awaited.next = 0.into();
        if self.in_datapath.pop.valid.val() {
            self.awaited.next = self.sending.val().lanes;
        }
        if self.arrives.val() & self.sending.val().last {
            self.computed.d.next = self.computed.q.val() + 1;
        }
        for word in 0..self.results.len() {
            self.place.next.slot = self.computed.q.val().get_bits::<3>(0);
            self.place.next.thread = self.sending.val().first_thread;
            self.result_buffers[word].clock.next = self.clock.val();
            self.result_buffers[word].write_enable.next = self.arrives.val();
            self.result_buffers[word].write_place.next = self.place.val();
            for thread in 0..self._width {
                self.result_buffers[word].write_data[thread].next = self.results[word][thread].val();
            }
            self.place.next.slot = self.written.q.val().get_bits::<3>(0);
            self.place.next.thread = self.write_thread.q.val();
            self.result_buffers[word].read_place.next = self.place.val();
        }

        // Write. The registers of a run are in one group, and in consecutive banks.
        self.debts.read_address.next = self.written.q.val();
        self.destination.next = self.debts.read_data.val().destination;
        self.destination.next.register = self.destination.val().register | bit_cast::<7, 2>(self.write_word.q.val());
        self.location.next = self.destination.val().location;
        self.location.next.bank = self.location.val().bank + self.write_word.q.val();
        self.destination.next.location = self.location.val();
        self.beat.next = self.no_beat.val();
        self.operation.next = self.beat.val().operation;
        self.operation.next.destination = self.destination.val();
        self.beat.next.operation = self.operation.val();
        self.beat.next.first_thread = self.write_thread.q.val();
        self.beat.next.lanes = self.debts.read_data.val().execute_mask >> self.write_thread.q.val();
        self.beat.next.last = (self.write_thread.q.val() == self.geometry.val().last_beat)
            & (self.write_word.q.val() == self.destination.val().span);
        self.takes.next = (self.written.q.val() != self.computed.q.val()) & self.write_back.has_room.val();
        self.write_back.valid.next = self.takes.val();
        self.write_back.beat.next = self.beat.val();
        if self.takes.val() {
            self.write_thread.d.next = self.write_thread.q.val() + self.geometry.val().step;
            if self.write_thread.q.val() == self.geometry.val().last_beat {
                self.write_word.d.next = self.write_word.q.val() + 1;
            }
            if self.beat.val().last {
                self.write_word.d.next = 0.into();
                self.written.d.next = self.written.q.val() + 1;
            }
        }
        self.result.next.flag = false;
        for lane in 0..self.row.len() {
            self.row[lane].clock.next = self.clock.val();
            self.row[lane].d.next = self.row[lane].q.val();
            for word in 0..self.results.len() {
                if self.takes.val() & (self.write_word.q.val().index() == word) {
                    self.row[lane].d.next = self.result_buffers[word].read_data[lane].val();
                }
            }
            self.result.next.value = self.row[lane].q.val();
            self.write_back.results[lane].next = self.result.val();
            self.port.write_data[lane].next = self.write_back.write_data[lane].val();
        }
        Sender::<RowWrite>::link(&mut self.port.write, &mut self.write_back.write);
        self.port.completion.next = self.write_back.completion.val();

        if self.reset.val() {
            self.gathered.d.next = 0.into();
            self.sent.d.next = 0.into();
            self.computed.d.next = 0.into();
            self.written.d.next = 0.into();
            self.gone.d.next = 0.into();
            self.write_thread.d.next = 0.into();
            self.write_word.d.next = 0.into();
        }
    }
}
