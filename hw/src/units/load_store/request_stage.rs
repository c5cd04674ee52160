use super::{
    Access, BankRows, BufferRow, ColumnMap, ColumnWord, LaneAccess, StoreBuffer, StoreCrossbar,
    Translator,
};
use crate::prelude::*;

/// Makes a group's request to the L1, a cycle after the group goes. It never stalls. This is where
/// accesses take their place in memory order.
#[derive(LogicBlock, Default)]
pub struct RequestStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub local_address: Signal<In, Word>,
    pub core: Signal<In, CoreId>,
    /// From the [`AddressStage`](super::AddressStage), for the store buffer.
    pub has_data: Signal<In, Bit>,
    pub data_row: Signal<In, BufferRow>,
    pub data: Vec<Signal<In, Word>>,
    /// From the [`Coalescer`](super::Coalescer).
    pub goes: Signal<In, Bit>,
    pub group: Signal<In, Access>,
    pub lanes: Vec<Signal<In, LaneAccess>>,
    pub leader_address: Signal<In, Word>,

    /// These five are as in the [`CachePort`].
    pub shared_comes: Signal<Out, Bit>,
    pub request: Signal<Out, L1Request>,
    pub reply: Signal<Out, Reply>,
    pub operands: Vec<Signal<Out, WordOperands>>,
    pub rows: Vec<Signal<Out, Bits<15>>>,
    pub trace: AccessTracePort,

    translator: Translator,
    map: ColumnMap,
    buffer: StoreBuffer,
    crossbar: StoreCrossbar,
    bank_rows: BankRows,
    held_request: DFF<L1Request>,
    held_reply: DFF<Reply>,
    /// The crossbar shows what a compare-and-swap expects, which is kept for its next pass.
    expects: DFF<Bit>,
    expected: Vec<DFF<Word>>,
    /// These three are for the trace.
    held_trace: DFF<AccessTrace>,
    held_addresses: Vec<DFF<Word>>,
    held_words: Vec<DFF<ColumnWord>>,
    is_request: Signal<Local, Bit>,
    destination: Signal<Local, Destination>,
    location: Signal<Local, Location>,
    word: Signal<Local, ColumnWord>,
    row: Signal<Local, BufferRow>,
    own: Signal<Local, LaneAccess>,
    operand: Signal<Local, WordOperands>,
    column_trace: Signal<Local, ColumnTrace>,
    columns: Signal<Local, LaneMask>,
    offsets: Signal<Local, Bits<224>>,
    /// By column: where its offset is in `offsets`.
    shifts: Vec<Param<Bits<8>>>,
    tag: Tag<Self>,
}

impl RequestStage {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let (lanes, columns) = (config.lanes(), by::Column::count(config));
        Self {
            data: many(lanes),
            lanes: many(lanes),
            operands: many(columns),
            rows: many(columns),
            trace: AccessTracePort::new(config),
            translator: Translator::new(config),
            map: ColumnMap::new(config),
            buffer: StoreBuffer::new(config),
            crossbar: StoreCrossbar::new(config),
            bank_rows: BankRows::new(config),
            expected: many(columns),
            held_addresses: many(lanes),
            held_words: many(columns),
            shifts: each(columns, |column| Param::number(7 * column)),
            ..Self::default()
        }
    }
}

impl Logic for RequestStage {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, buffer, crossbar, bank_rows, expects);
        dff_setup!(self, clock, held_request, held_reply, held_trace);
        self.buffer.writes.next = self.has_data.val();
        self.buffer.write_row.next = self.data_row.val();

        // Before the registers: where everything goes.
        self.translator.local_address.next = self.local_address.val();
        self.translator.core.next = self.core.val();
        self.translator.group.next = self.group.val();
        self.translator.leader_address.next = self.leader_address.val();
        self.map.group.next = self.group.val();
        self.bank_rows.group.next = self.group.val();
        for lane in 0..self.lanes.len() {
            self.own.next = self.lanes[lane].val();
            self.buffer.write_words[lane].next = self.data[lane].val();
            self.map.lanes[lane].next = self.own.val();
            self.bank_rows.lanes[lane].next = self.own.val();
            self.held_addresses[lane].clock.next = self.clock.val();
            self.held_addresses[lane].d.next = self.own.val().address;
            self.trace.addresses[lane].next = self.held_addresses[lane].q.val();
        }
        self.row.next.buffer = self.group.val().buffer;
        self.row.next.expects = self.group.val().expects;
        self.row.next.first_thread = self.group.val().first_thread;
        self.columns.next = 0.into();
        self.offsets.next = 0.into();
        for column in 0..self.operands.len() {
            self.word.next = self.map.columns[column].val();
            self.row.next.turn = self.word.val().turn;
            self.buffer.read_rows[column].next = self.row.val();
            self.crossbar.offsets[column].next = self.word.val().offset;
            self.columns.next = self
                .columns
                .val()
                .replace_bit(column, self.word.val().valid);
            self.offsets.next = self.offsets.val()
                | (bit_cast::<224, 7>(self.word.val().offset) << self.shifts[column].val());
            self.held_words[column].clock.next = self.clock.val();
            self.held_words[column].d.next = self.word.val();
        }
        self.crossbar.columns.next = self.columns.val();
        self.crossbar.size.next = self.group.val().size;

        self.is_request.next = self.goes.val() & !self.group.val().expects & !self.reset.val();
        self.shared_comes.next = self.is_request.val() & (self.group.val().space == Space::Shared);
        self.expects.d.next = self.group.val().expects;
        self.held_request.d.next.valid = self.is_request.val();
        self.held_request.d.next.kind = self.group.val().kind;
        self.held_request.d.next.space = self.group.val().space;
        self.held_request.d.next.line = self.translator.line.val();
        self.held_request.d.next.upper_half = self.translator.upper_half.val();
        self.held_request.d.next.constant = self.group.val().constant;
        self.held_request.d.next.weak = self.group.val().weak;
        self.held_request.d.next.operation = self.group.val().operation;
        self.held_request.d.next.span = self.map.span.val();

        // The registers of a run are in neighbouring banks. The first half of a shuffle writes none.
        self.destination.next = self.group.val().destination;
        self.location.next = self.destination.val().location;
        self.location.next.bank = self.location.val().bank + self.group.val().part;
        self.destination.next.location = self.location.val();
        self.destination.next.register =
            self.destination.val().register | bit_cast::<7, 2>(self.group.val().part);
        if self.group.val().kind == AccessKind::Store {
            self.destination.next.register = 127.into();
        }
        self.held_reply.d.next.destination = self.destination.val();
        self.held_reply.d.next.size = self.group.val().size;
        self.held_reply.d.next.signed = self.group.val().signed;
        self.held_reply.d.next.span = self.map.span.val();
        self.held_reply.d.next.first_thread = self.group.val().first_thread;
        self.held_reply.d.next.lanes = self.group.val().lanes;
        self.held_reply.d.next.columns = self.columns.val();
        self.held_reply.d.next.quarter = self.map.quarter.val();
        self.held_reply.d.next.offsets = self.offsets.val();
        self.held_reply.d.next.ends_beat = self.group.val().ends_beat;
        self.held_reply.d.next.last = self.group.val().last;

        self.held_trace.d.next.valid = self.is_request.val()
            & !self.group.val().shuffle
            & (self.group.val().kind != AccessKind::Fence);
        self.held_trace.d.next.warp = self.destination.val().warp;
        self.held_trace.d.next.pc = self.group.val().pc;
        self.held_trace.d.next.kind = self.group.val().kind;
        self.held_trace.d.next.space = self.group.val().space;
        self.held_trace.d.next.replay = self.group.val().replay;
        self.held_trace.d.next.spread = self.destination.val().spread;
        self.held_trace.d.next.first_thread = self.group.val().first_thread;
        self.held_trace.d.next.lanes = self.group.val().lanes;

        // After them: the data crosses over.
        self.request.next = self.held_request.q.val();
        self.reply.next = self.held_reply.q.val();
        self.trace.access.next = self.held_trace.q.val();
        for column in 0..self.operands.len() {
            self.crossbar.values[column].next = self.buffer.read_words[column].val();
            self.expected[column].clock.next = self.clock.val();
            self.expected[column].d.next = self.expected[column].q.val();
            if self.expects.q.val() {
                self.expected[column].d.next = self.crossbar.words[column].val();
            }
            self.operand.next.enables = self.crossbar.byte_enables[column].val();
            self.operand.next.data = self.crossbar.words[column].val();
            self.operand.next.expected = self.expected[column].q.val();
            self.operands[column].next = self.operand.val();
            self.rows[column].next = self.bank_rows.rows[column].val();

            self.word.next = self.held_words[column].q.val();
            self.column_trace.next.valid = self.word.val().valid;
            self.column_trace.next.lane = self.word.val().lane;
            self.column_trace.next.part = self.word.val().part;
            self.column_trace.next.data = self.buffer.read_words[column].val();
            self.trace.columns[column].next = self.column_trace.val();
        }
    }
}
