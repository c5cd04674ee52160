use super::allocator::{collector_count, is_shared};
use super::{BeatPicker, OperandReader, RowQueue, RowRequest};
use crate::common::FifoPointers;
use crate::prelude::*;

/// The instructions that a collector holds, apart from one whose last beat it is showing.
pub const COLLECTOR_SLOTS: u32 = 4;

/// Which of a collector's `ports` reads each of `a`, `b` and `c`.
pub fn readers_of(ports: u32) -> [u32; 3] {
    [0, 1, 2].map(|operand: u32| operand.min(ports - 1))
}

/// A collector's ports to the banks. Few accesses have registers for both `b` and `c`, so the last of
/// several collectors, which takes the loads and stores, reads both through one port.
fn ports_of(collector: u32, config: &Config) -> u32 {
    let is_last = collector > 0 && collector + 1 == collector_count(config);
    config.collector_ports().min(if is_last { 2 } else { 3 })
}

/// How many readers all the collectors have. They are numbered collector by collector.
pub fn reader_count(config: &Config) -> u32 {
    (0..collector_count(config))
        .map(|it| ports_of(it, config))
        .sum()
}

/// The rows that an instruction reads.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Sources {
    /// Which of `a`, `b` and `c`, from bit 0, come from the banks. The others are zero, but for `b`.
    pub reads: Bits<3>,
    pub a: Location,
    pub b: Location,
    pub c: Location,
    /// The first thread of each beat that it has.
    pub beats: ThreadMask,
}

/// An instruction, and where its operands are.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Task {
    pub operation: Operation,
    pub unit: UnitSet,
    pub sources: Sources,
    /// Every thread's `b` if that is not read, and otherwise zero.
    pub scalar: Word,
}

/// One of a collector's slots, and the unit of the instruction in it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    pub valid: Bit,
    pub index: Bits<2>,
    pub unit: UnitSet,
}

/// A beat whose rows a collector has.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Offer {
    pub slot: Slot,
    pub first_thread: ThreadId,
    pub last: Bit,
}

/// What a slot holds. The rest of the instruction waits in its unit's [`DispatchPort`](super::DispatchPort).
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Held {
    unit: UnitSet,
    reads: Bits<3>,
    beats: ThreadMask,
}

/// A collector unit: gathers instructions' operands from the banks, and shows them to a unit a beat at
/// a time, in order.
///
/// It has one [`OperandReader`], or with `parallel_reads` two or three. A beat can go as soon
/// as its own rows have come, and meanwhile the readers go on to later beats and instructions.
#[derive(LogicBlock, Default)]
pub struct Collector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// `ready` does not depend on `valid`.
    pub accept: Receiver<Task>,
    /// Where the instruction goes that is accepted in this cycle.
    pub filled: Signal<Out, Slot>,

    /// These four are by reader, and as for an [`OperandReader`].
    pub reads: Vec<Signal<Out, RowRequest>>,
    pub granted: Vec<Signal<In, Bit>>,
    pub next_operand: Vec<Signal<Out, Bit>>,
    /// The row that was granted in the previous cycle.
    pub rows: Vec<Vec<Signal<In, Word>>>,

    /// The next beat, from the cycle after its last row is granted. It is held back while another unit
    /// is shown a beat.
    pub offer: Signal<Out, Offer>,
    /// Shows the offer from the next cycle on. It comes no sooner than the previous beat's `taken`.
    pub start: Signal<In, Bit>,
    /// The unit takes the beat that is shown.
    pub taken: Signal<In, Bit>,
    /// That beat of `a`, `b` and `c`. Zeros for one that is not read, and between beats.
    pub operands: [Vec<Signal<Out, Word>>; 3],

    readers: Vec<OperandReader>,
    /// By operand.
    queues: Vec<RowQueue>,
    order: FifoPointers,
    slots: LutRam<Held, 9>,
    picker: BeatPicker,
    /// The oldest instruction's beats before this thread have started.
    from: DFF<ThreadId>,
    /// Whose beat is shown, if any, and which operands it has.
    shown_unit: DFF<UnitSet>,
    shown: DFF<Bits<3>>,

    accepted: Signal<Local, Bit>,
    sources: Signal<Local, Sources>,
    oldest: Signal<Local, Held>,
    slot: Signal<Local, Slot>,
    /// These three have a bit for each operand.
    room: Signal<Local, Bits<3>>,
    pushed: Signal<Local, Bits<3>>,
    present: Signal<Local, Bits<3>>,
    /// By operand: its reader.
    sources_of: Vec<Param<Bits<2>>>,
    /// It serves several units.
    shared: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl Collector {
    /// `index` is its place among the core's collectors.
    pub fn new(config: &Config, index: u32) -> Self {
        let ports = ports_of(index, config);
        let readers = readers_of(ports);
        let served = |port| (0..3).map(|it| u32::from(readers[it] == port) << it).sum();
        Self {
            reads: many(ports),
            granted: many(ports),
            next_operand: many(ports),
            rows: each(ports, |_| many(config.lanes())),
            operands: std::array::from_fn(|_| many(config.lanes())),
            readers: each(ports, |port| OperandReader::new(config, served(port))),
            queues: each(3, |_| RowQueue::new(config)),
            order: FifoPointers::new(COLLECTOR_SLOTS),
            slots: LutRam::new(COLLECTOR_SLOTS as usize),
            picker: BeatPicker::new(config),
            shared: Param::new(is_shared(index, config)),
            sources_of: each(3, |operand| Param::number(readers[operand as usize])),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for Collector {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, order, slots);
        dff_setup!(self, clock, from, shown_unit, shown);

        // Accept.
        self.accept.ready.next = self.order.has_room.val();
        for port in 0..self.readers.len() {
            self.accept.ready.next = self.accept.ready.val() & self.readers[port].ready.val();
        }
        self.accepted.next = self.accept.valid.val() & self.accept.ready.val();
        self.sources.next = self.accept.payload.val().sources;
        self.filled.next.valid = self.accepted.val();
        self.filled.next.index = self.order.tail.val().get_bits::<2>(0);
        self.filled.next.unit = self.accept.payload.val().unit;
        self.order.reset.next = self.reset.val();
        self.order.push.next = self.accepted.val();
        self.slots.write_enable.next = self.order.has_room.val();
        self.slots.write_address.next = self.order.tail.val();
        self.slots.write_data.next.unit = self.accept.payload.val().unit;
        self.slots.write_data.next.reads = self.sources.val().reads;
        self.slots.write_data.next.beats = self.sources.val().beats;

        // Read.
        self.room.next = 0.into();
        self.present.next = 0.into();
        for operand in 0..3 {
            self.room.next =
                (self.room.val()).replace_bit(operand, self.queues[operand].has_room.val());
            self.present.next =
                (self.present.val()).replace_bit(operand, self.queues[operand].has_next.val());
        }
        self.pushed.next = 0.into();
        for port in 0..self.readers.len() {
            self.readers[port].clock.next = self.clock.val();
            self.readers[port].reset.next = self.reset.val();
            self.readers[port].accept.next = self.accepted.val();
            self.readers[port].sources.next = self.sources.val();
            self.readers[port].room.next = self.room.val();
            self.readers[port].granted.next = self.granted[port].val();
            self.reads[port].next = self.readers[port].read.val();
            self.next_operand[port].next = self.readers[port].next_operand.val();
            if self.granted[port].val() {
                self.pushed.next = self.pushed.val() | self.readers[port].operand.val();
            }
        }
        for operand in 0..3 {
            self.queues[operand].clock.next = self.clock.val();
            self.queues[operand].reset.next = self.reset.val();
            self.queues[operand].push.next = self.pushed.val().get_bit(operand);
            self.queues[operand].shown.next = self.shown.q.val().get_bit(operand);
            self.queues[operand].taken.next = self.taken.val();
            for lane in 0..self.operands[0].len() {
                self.queues[operand].arriving[lane].next = self.rows[0][lane].val();
                for port in 1..self.readers.len() {
                    if self.sources_of[operand].val().index() == port {
                        self.queues[operand].arriving[lane].next = self.rows[port][lane].val();
                    }
                }
                self.operands[operand][lane].next = self.queues[operand].row[lane].val();
            }
        }

        // Offer, and show.
        self.slots.read_address.next = self.order.head.val();
        self.oldest.next = self.slots.read_data.val();
        self.picker.beats.next = self.oldest.val().beats;
        self.picker.from.next = self.from.q.val();
        self.slot.next.valid = self.order.has_item.val()
            & !(self.oldest.val().reads & !self.present.val()).any()
            & !(self.shared.val() & (self.shown_unit.q.val() & !self.oldest.val().unit).any());
        self.slot.next.index = self.order.head.val().get_bits::<2>(0);
        self.slot.next.unit = self.oldest.val().unit;
        self.offer.next.slot = self.slot.val();
        self.offer.next.first_thread = self.picker.first_thread.val();
        self.offer.next.last = self.picker.last.val();
        self.order.pop.next = self.start.val() & self.picker.last.val();
        if self.start.val() {
            self.shown_unit.d.next = self.oldest.val().unit;
            self.shown.d.next = self.oldest.val().reads;
            self.from.d.next = self.picker.first_thread.val() + self.geometry.val().step;
        }
        if self.reset.val() | (self.start.val() & self.picker.last.val()) {
            self.from.d.next = 0.into();
        }
        if self.reset.val() | (self.taken.val() & !self.start.val()) {
            self.shown_unit.d.next = 0.into();
            self.shown.d.next = 0.into();
        }
    }
}
