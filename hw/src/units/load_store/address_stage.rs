use heddle_isa::abi::{GUARD_PAGE_BYTES, LOCAL_WINDOW, SHARED_GRANULE, SHARED_WINDOW};

use super::{Access, BufferRow, ByteOffset, LaneAccess};
use crate::prelude::*;

/// Forms a beat's addresses, finds the space of each, and checks them. It takes one cycle.
///
/// Every beat's operands go to the [`StoreBuffer`](super::StoreBuffer). A beat goes no further if it
/// has no active lane, or if a later part has its address. A shuffle becomes a store and a load of the
/// staging buffer, which lies past the end of shared memory.
#[derive(LogicBlock, Default)]
pub struct AddressStage {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub windows: Signal<In, Windows>,
    pub new_warp: Signal<In, WarpLaunch>,
    /// `access` is taken, and so is `beat`.
    pub advance: Signal<In, Bit>,
    pub beat: Receiver<Beat>,
    /// The rows of `a`, `b` and `c`.
    pub operands: [Vec<Signal<In, Word>>; 3],

    pub has_access: Signal<Out, Bit>,
    pub access: Signal<Out, Access>,
    pub lanes: Vec<Signal<Out, LaneAccess>>,
    /// To the store buffer. A narrow store's value is repeated to fill the word.
    pub has_data: Signal<Out, Bit>,
    pub data_row: Signal<Out, BufferRow>,
    pub data: Vec<Signal<Out, Word>>,

    operation: Signal<Local, Operation>,
    action: Signal<Local, Action>,
    modifiers: Signal<Local, Modifiers>,
    part: Signal<Local, Part>,
    destination: Signal<Local, Destination>,
    context: Signal<Local, WarpContext>,
    /// By warp.
    shared_bases: LutRam<Granules, 6>,
    incoming: Signal<Local, Access>,
    /// The part has no address, and only brings operands.
    is_early: Signal<Local, Bit>,
    buffer: DFF<Bits<2>>,
    has_beat: DFF<Bit>,
    row: DFF<BufferRow>,
    valid: DFF<Bit>,
    held: DFF<Access>,
    /// The bits that are zero in an aligned address.
    alignment: DFF<Bits<4>>,
    addresses: Vec<DFF<Word>>,
    values: Vec<DFF<Word>>,
    value: Signal<Local, Word>,
    own: Signal<Local, LaneAccess>,
    thread: Signal<Local, ThreadId>,
    /// A shuffle's `b`, and the thread that far up or down. Its top bit says that there is none.
    distance: Signal<Local, ThreadId>,
    neighbour: Signal<Local, Bits<6>>,
    page: Signal<Local, Bits<20>>,
    limit: Signal<Local, Bits<16>>,
    outside: Signal<Local, Bit>,
    below_end: Signal<Local, Bit>,
    low_bits: Signal<Local, ByteOffset>,
    checked: Signal<Local, Access>,
    end_page: Param<Bits<20>>,
    local_window: Param<Word>,
    shared_window: Param<Word>,
    staging_base: Param<Granules>,
    row_mask: Param<ByteOffset>,
    sector_mask: Param<ByteOffset>,
    blank: Param<Access>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl AddressStage {
    /// `config` is [`widened`](super::widened).
    pub fn new(config: &Config) -> Self {
        let lanes = config.lanes();
        Self {
            operands: std::array::from_fn(|_| many(lanes)),
            lanes: many(lanes),
            data: many(lanes),
            addresses: many(lanes),
            values: many(lanes),
            shared_bases: LutRam::new(config.warps() as usize),
            end_page: Param::number(config.memory_bytes() / GUARD_PAGE_BYTES),
            local_window: Param::number(LOCAL_WINDOW),
            shared_window: Param::number(SHARED_WINDOW),
            staging_base: Param::number(config.shared_bytes() / SHARED_GRANULE),
            row_mask: Param::number(4 * by::Column::count(config) - 1),
            sector_mask: Param::number(4 * sector_words(config) - 1),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for AddressStage {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, shared_bases);
        dff_setup!(self, clock, valid, held, alignment, buffer, has_beat, row);
        self.operation.next = self.beat.payload.val().operation;
        self.action.next = self.operation.val().action;
        self.modifiers.next = self.operation.val().modifiers;
        self.part.next = self.operation.val().part;
        self.destination.next = self.operation.val().destination;
        self.context.next = self.new_warp.val().context;
        self.shared_bases.write_enable.next = self.new_warp.val().valid;
        self.shared_bases.write_address.next = self.new_warp.val().warp;
        self.shared_bases.write_data.next = self.context.val().shared_base;
        self.shared_bases.read_address.next = self.destination.val().warp;

        // Before the register: what kind of access it is, and each lane's sum.
        self.incoming.next = self.blank.val();
        self.incoming.next.operation = AtomicOperation::Exchange;
        match self.action.val() {
            Action::Store8 => self.incoming.next.kind = AccessKind::Store,
            Action::Store16 => self.incoming.next.kind = AccessKind::Store,
            Action::Store32 => self.incoming.next.kind = AccessKind::Store,
            Action::Stage => self.incoming.next.kind = AccessKind::Store,
            Action::Atomic => self.incoming.next.kind = AccessKind::Atomic,
            Action::CompareAndSwap16 => self.incoming.next.kind = AccessKind::Atomic,
            Action::Fence => self.incoming.next.kind = AccessKind::Fence,
            _ => self.incoming.next.kind = AccessKind::Load,
        }
        match self.action.val() {
            Action::LoadU8 => self.incoming.next.size = AccessSize::Byte,
            Action::LoadS8 => self.incoming.next.size = AccessSize::Byte,
            Action::Store8 => self.incoming.next.size = AccessSize::Byte,
            Action::LoadU16 => self.incoming.next.size = AccessSize::Half,
            Action::LoadS16 => self.incoming.next.size = AccessSize::Half,
            Action::Store16 => self.incoming.next.size = AccessSize::Half,
            Action::CompareAndSwap16 => self.incoming.next.size = AccessSize::Half,
            _ => self.incoming.next.size = AccessSize::Word,
        }
        if self.incoming.val().kind == AccessKind::Atomic {
            self.incoming.next.operation = self.modifiers.val().atomic;
        }
        self.incoming.next.destination = self.destination.val();
        self.incoming.next.pc = self.operation.val().pc;
        self.incoming.next.span = self.modifiers.val().span;
        self.incoming.next.signed =
            (self.action.val() == Action::LoadS8) | (self.action.val() == Action::LoadS16);
        self.incoming.next.constant = self.modifiers.val().constant;
        self.incoming.next.weak = self.modifiers.val().weak;
        self.incoming.next.shuffle =
            (self.action.val() == Action::Stage) | (self.action.val() == Action::Shuffle);
        self.incoming.next.shared_base = self.shared_bases.read_data.val();
        if self.incoming.val().shuffle {
            self.incoming.next.shared_base = self.staging_base.val();
        }
        self.incoming.next.buffer = self.buffer.q.val();
        self.incoming.next.first_thread =
            self.beat.payload.val().first_thread & self.geometry.val().last_beat;
        self.incoming.next.lanes = self.beat.payload.val().lanes & self.geometry.val().all_lanes;
        self.incoming.next.last = !self.part.val().more
            & !((self.operation.val().execute_mask >> self.incoming.val().first_thread)
                & !self.geometry.val().all_lanes)
                .any();
        self.is_early.next = self.part.val().more & !self.incoming.val().shuffle;

        self.beat.ready.next = self.advance.val();
        if self.advance.val() {
            // One beat of a fence is enough.
            self.valid.d.next = self.beat.valid.val()
                & self.incoming.val().lanes.any()
                & !self.is_early.val()
                & (self.incoming.val().last | (self.action.val() != Action::Fence));
            self.held.d.next = self.incoming.val();
            match self.incoming.val().size {
                AccessSize::Byte => self.alignment.d.next = 0.into(),
                AccessSize::Half => self.alignment.d.next = 1.into(),
                AccessSize::Word => {
                    self.alignment.d.next = (bit_cast::<4, 2>(self.modifiers.val().span) << 2) | 3
                }
            }
            self.has_beat.d.next = self.beat.valid.val();
            self.row.d.next.buffer = self.buffer.q.val();
            self.row.d.next.expects = self.part.val().expects;
            self.row.d.next.first_thread = self.incoming.val().first_thread;
            self.row.d.next.turn = self.part.val().index;
            if self.modifiers.val().span == 1 {
                self.row.d.next.turn = self.part.val().index << 1;
            }
            if self.beat.valid.val() & self.beat.payload.val().last & !self.is_early.val() {
                self.buffer.d.next = self.buffer.q.val() + 1;
            }
        }
        if self.reset.val() {
            self.valid.d.next = false;
        }
        for lane in 0..self.lanes.len() {
            self.value.next = self.operands[0][lane].val() + self.operands[1][lane].val();
            self.thread.next = self.incoming.val().first_thread | lane.to_bits();
            self.distance.next = self.operands[1][lane].val().get_bits::<5>(0);
            self.neighbour.next =
                bit_cast::<6, 5>(self.thread.val()) + bit_cast::<6, 5>(self.distance.val());
            if self.modifiers.val().shift.get_bit(0) {
                self.neighbour.next =
                    bit_cast::<6, 5>(self.thread.val()) - bit_cast::<6, 5>(self.distance.val());
            }
            if self.action.val() != Action::Stage {
                if self.modifiers.val().shift.get_bits::<2>(0).all() {
                    self.thread.next = self.thread.val() ^ self.distance.val();
                } else if !self.modifiers.val().shift.get_bits::<2>(0).any() {
                    self.thread.next = self.distance.val();
                } else if !self.neighbour.val().get_bit(5) {
                    self.thread.next = self.neighbour.val().get_bits::<5>(0);
                }
            }
            if self.incoming.val().shuffle {
                self.value.next =
                    self.shared_window.val() | (bit_cast::<32, 5>(self.thread.val()) << 2);
            }
            self.addresses[lane].clock.next = self.clock.val();
            self.addresses[lane].d.next = self.addresses[lane].q.val();
            self.values[lane].clock.next = self.clock.val();
            self.values[lane].d.next = self.values[lane].q.val();
            if self.advance.val() {
                self.addresses[lane].d.next = self.value.val();
                self.values[lane].d.next = self.operands[2][lane].val();
            }
        }

        // After the register: the checks. An early part has no `a`, so its sum is its `b`.
        self.checked.next = self.held.q.val();
        self.has_data.next = self.has_beat.q.val();
        self.data_row.next = self.row.q.val();
        for lane in 0..self.lanes.len() {
            self.own.next.address = self.addresses[lane].q.val();
            self.own.next.space = Space::Global;
            self.own.next.offset = 0.into();
            self.checked.next.misaligned = self.checked.val().misaligned.replace_bit(
                lane,
                (self.own.val().address.get_bits::<4>(0) & self.alignment.q.val()).any(),
            );

            // Spelt out bit by bit, a comparison with a constant shrinks to a few gates. With `<`
            // it would be a carry chain.
            self.page.next = self.own.val().address.get_bits::<20>(12);
            self.below_end.next = false;
            for place in 0..20 {
                if self.page.val().get_bit(place) != self.end_page.val().get_bit(place) {
                    self.below_end.next = self.end_page.val().get_bit(place);
                }
            }
            self.outside.next = !self.page.val().any() | !self.below_end.val();

            // Two bits tell the spaces of good addresses apart. What counts is a wide access's last word.
            self.limit.next = self.windows.val().local_words;
            if self.own.val().address.get_bit(18) {
                self.limit.next = self.windows.val().shared_words;
            }
            if self.own.val().address.get_bit(31) {
                self.own.next.space = Space::Local;
                if self.own.val().address.get_bit(18) {
                    self.own.next.space = Space::Shared;
                }
                self.outside.next = ((self.own.val().address >> 19)
                    != (self.local_window.val() >> 19))
                    | ((self.own.val().address.get_bits::<16>(2)
                        | bit_cast::<16, 2>(self.held.q.val().span))
                        >= self.limit.val());
            }
            // A thread's words of local memory are not side by side, so no atomic can span two.
            self.outside.next = self.outside.val()
                | ((self.own.val().space == Space::Local)
                    & (self.held.q.val().kind == AccessKind::Atomic)
                    & self.held.q.val().span.any());
            self.checked.next.out_of_range = self
                .checked
                .val()
                .out_of_range
                .replace_bit(lane, self.outside.val());

            // A line of local memory holds the same word of eight threads.
            self.low_bits.next = self.own.val().address.get_bits::<7>(0);
            self.thread.next = self.held.q.val().first_thread | lane.to_bits();
            match self.own.val().space {
                Space::Global => {
                    self.own.next.offset = self.low_bits.val() & self.sector_mask.val()
                }
                Space::Local => {
                    self.own.next.offset = self.sector_mask.val()
                        & ((bit_cast::<7, 5>(self.thread.val()) << 2) | (self.low_bits.val() & 3))
                }
                Space::Shared => self.own.next.offset = self.low_bits.val() & self.row_mask.val(),
            }
            self.lanes[lane].next = self.own.val();

            self.value.next = self.values[lane].q.val();
            if self.row.q.val().expects {
                self.value.next = self.own.val().address;
            }
            if self.held.q.val().size == AccessSize::Byte {
                self.value.next = (self.value.val() & 0xff) | ((self.value.val() & 0xff) << 8);
            }
            if self.held.q.val().size != AccessSize::Word {
                self.value.next = (self.value.val() & 0xffff) | (self.value.val() << 16);
            }
            self.data[lane].next = self.value.val();
        }
        self.checked.next.misaligned = self.checked.val().misaligned & self.held.q.val().lanes;
        self.checked.next.out_of_range = self.checked.val().out_of_range & self.held.q.val().lanes;
        if self.held.q.val().shuffle | (self.held.q.val().kind == AccessKind::Fence) {
            self.checked.next.out_of_range = 0.into();
        }
        self.has_access.next = self.valid.q.val();
        self.access.next = self.checked.val();
    }
}
