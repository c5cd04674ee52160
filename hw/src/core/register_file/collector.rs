use heddle_isa::BankPorts;

use super::{OperandStore, RowRequest, StoredRow};
use crate::prelude::*;

/// An instruction, and where its operands are.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Task {
    pub operation: Operation,
    pub unit: UnitSet,
    /// Which of `a`, `b` and `c`, from bit 0, come from the banks. The others are zero, but for `b`.
    pub reads: Bits<3>,
    pub a: Location,
    pub b: Location,
    pub c: Location,
    /// Every thread's `b` if that is not read, and otherwise zero.
    pub scalar: Word,
}

/// One of a collector's two slots, and the unit of the instruction in it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    pub valid: Bit,
    pub index: Bit,
    pub unit: UnitSet,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct SlotState {
    occupied: Bit,
    /// Its rows are assured, and the instruction has not been started.
    complete: Bit,
    unit: UnitSet,
    reads: Bits<3>,
}

/// A collector unit: gathers an instruction's operands from the banks, a row each cycle, and then
/// shows them to a unit a beat at a time.
///
/// With two slots, it collects one instruction while the one before waits for its unit.
/// The rest of the instruction waits in that unit's [`DispatchPort`](super::DispatchPort).
///
/// A dual-ported bank never interrupts an operand, so once the last operand's first row is granted
/// the rest are *assured*. The collector then *streams*: it shows the first beat while it still
/// reads the others, and accepts the next instruction along with the last row. Otherwise the rows
/// are assured only when the last is granted.
#[derive(LogicBlock, Default)]
pub struct Collector {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// `ready` does not depend on `valid`.
    pub accept: Receiver<Task>,
    /// Where the instruction goes that is accepted in this cycle.
    pub filled: Signal<Out, Slot>,
    /// It holds no instruction.
    pub empty: Signal<Out, Bit>,

    /// Reads `a`, `b` and `c` in turn, from the cycle after `accept`.
    pub read: Signal<Out, RowRequest>,
    pub granted: Signal<In, Bit>,
    /// In the next cycle `read` moves on to a new operand.
    pub next_operand: Signal<Out, Bit>,
    /// The row that was granted in the previous cycle.
    pub row: Vec<Signal<In, Word>>,
    /// In the previous cycle an instruction's rows were assured. One that reads nothing is not
    /// announced.
    pub collected: Signal<Out, WarpEvent>,

    /// The oldest instruction that has not been started, from the cycle after its rows are
    /// assured. It is held back while another unit is shown beats.
    pub offer: Signal<Out, Slot>,
    /// Shows the offer's first beat from the next cycle on. It comes no sooner than the previous
    /// instruction's last `taken`.
    pub start: Signal<In, Bit>,
    /// The unit takes the beat that is shown.
    pub taken: Signal<In, Bit>,
    /// That beat of `a`, `b` and `c`. Zeros for one that is not read, and between instructions.
    pub operands: [Vec<Signal<Out, Word>>; 3],

    slots: [DFF<SlotState>; 2],
    state: Signal<Local, SlotState>,
    oldest: Signal<Local, SlotState>,
    next_to_fill: DFF<Bit>,
    next_to_start: DFF<Bit>,

    accepted: Signal<Local, Bit>,
    /// The instruction being collected. `reads` loses a bit as each operand is started.
    collecting: DFF<Task>,
    task: Signal<Local, Task>,
    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    part: Signal<Local, Part>,
    request: DFF<RowRequest>,
    current: DFF<Bits<3>>,
    operand_ends: Signal<Local, Bit>,
    in_last_operand: Signal<Local, Bit>,
    assured: Signal<Local, Bit>,
    /// A stream's last row is granted in this cycle.
    finishing: DFF<Bit>,
    /// No row is left to read after this cycle.
    free: Signal<Local, Bit>,
    arriving: DFF<StoredRow>,
    announced: DFF<WarpEvent>,

    showing: DFF<Bit>,
    shown: DFF<StoredRow>,
    leaves: Signal<Local, Bit>,
    store: OperandStore,
    streams: Param<Bit>,
    has_two_slots: Param<Bit>,
    /// It serves several units.
    shared: Param<Bit>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl Collector {
    /// `is_shared` says that it serves several units.
    pub fn new(config: &Config, is_shared: bool) -> Self {
        Self {
            row: many(config.lanes()),
            operands: std::array::from_fn(|_| many(config.lanes())),
            store: OperandStore::new(config),
            streams: Param::new(config.bank_ports() == BankPorts::Dual && config.beats() > 1),
            has_two_slots: Param::new(config.slots_in_collector() == 2),
            shared: Param::new(is_shared),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for Collector {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, store, arriving, announced, finishing);
        dff_setup!(self, clock, next_to_fill, next_to_start);
        dff_setup!(self, clock, collecting, request, current, showing, shown);

        // Accept. The slots are filled in turn.
        self.empty.next = !self.slots[0].q.val().occupied & !self.slots[1].q.val().occupied;
        self.free.next = !self.request.q.val().valid | self.finishing.q.val();
        self.accept.ready.next = self.free.val()
            & !(self.slots[0].q.val().occupied & self.slots[1].q.val().occupied)
            & (self.has_two_slots.val() | self.empty.val());
        self.accepted.next = self.accept.valid.val() & self.accept.ready.val();
        self.filled.next.valid = self.accepted.val();
        self.filled.next.index = self.next_to_fill.q.val();
        self.filled.next.unit = self.accept.payload.val().unit;
        self.next_to_fill.d.next = self.next_to_fill.q.val() ^ self.accepted.val();
        self.task.next = self.collecting.q.val();
        if self.free.val() {
            self.task.next = self.accept.payload.val();
            self.collecting.d.next = self.accept.payload.val();
        }

        // Read.
        self.read.next = self.request.q.val();
        self.operand_ends.next = self.granted.val()
            & (self.request.q.val().first_thread == self.geometry.val().last_beat);
        self.in_last_operand.next = self.granted.val() & !self.collecting.q.val().reads.any();
        self.assured.next = self.in_last_operand.val() & self.operand_ends.val();
        self.finishing.d.next = false;
        if self.streams.val() {
            self.assured.next =
                self.in_last_operand.val() & !self.request.q.val().first_thread.any();
            self.finishing.d.next = self.in_last_operand.val()
                & (self.request.q.val().first_thread
                    == self.geometry.val().last_beat - self.geometry.val().step);
        }
        if self.granted.val() {
            self.request.d.next.first_thread = (self.request.q.val().first_thread
                + self.geometry.val().step)
                & self.geometry.val().last_beat;
        }
        self.next_operand.next = self.accepted.val() | self.operand_ends.val();
        if self.next_operand.val() {
            self.request.d.next.valid =
                self.task.val().reads.any() & (self.accepted.val() | !self.free.val());
            if self.task.val().reads.get_bit(0) {
                self.current.d.next = 0b001.into();
                self.request.d.next.location = self.task.val().a;
                self.collecting.d.next.reads = self.task.val().reads & 0b110;
            } else if self.task.val().reads.get_bit(1) {
                self.current.d.next = 0b010.into();
                self.request.d.next.location = self.task.val().b;
                self.collecting.d.next.reads = self.task.val().reads & 0b100;
            } else {
                self.current.d.next = 0b100.into();
                self.request.d.next.location = self.task.val().c;
                self.collecting.d.next.reads = 0.into();
            }
        }
        self.arriving.d.next.operands = 0.into();
        if self.granted.val() {
            self.arriving.d.next.operands = self.current.q.val();
        }
        self.arriving.d.next.slot = !self.next_to_fill.q.val();
        self.arriving.d.next.first_thread = self.request.q.val().first_thread;
        self.operation.next = self.collecting.q.val().operation;
        self.destination.next = self.operation.val().destination;
        self.part.next = self.operation.val().part;
        self.announced.d.next.valid = self.assured.val() & !self.part.val().more_reads;
        self.announced.d.next.warp = self.destination.val().warp;
        self.collected.next = self.announced.q.val();

        // Show.
        self.oldest.next = self.slots[0].q.val();
        if self.next_to_start.q.val() {
            self.oldest.next = self.slots[1].q.val();
        }
        self.offer.next.index = self.next_to_start.q.val();
        self.offer.next.unit = self.oldest.val().unit;
        self.offer.next.valid = self.oldest.val().complete
            & !(self.shared.val()
                & self.showing.q.val()
                & (self.slots[0].q.val().unit != self.slots[1].q.val().unit));
        self.leaves.next = false;
        if self.taken.val() {
            self.shown.d.next.first_thread = (self.shown.q.val().first_thread
                + self.geometry.val().step)
                & self.geometry.val().last_beat;
            self.leaves.next = self.shown.q.val().first_thread == self.geometry.val().last_beat;
        }
        if self.start.val() {
            self.showing.d.next = true;
            self.shown.d.next.operands = self.oldest.val().reads;
            self.shown.d.next.slot = self.next_to_start.q.val();
            self.next_to_start.d.next = !self.next_to_start.q.val();
        } else if self.leaves.val() {
            self.showing.d.next = false;
            self.shown.d.next.operands = 0.into();
        }

        for slot in 0..2 {
            self.state.next = self.slots[slot].q.val();
            if self.next_to_fill.q.val() == (slot == 1) {
                if self.accepted.val() {
                    self.state.next.occupied = true;
                    self.state.next.complete = !self.accept.payload.val().reads.any();
                    self.state.next.unit = self.accept.payload.val().unit;
                    self.state.next.reads = self.accept.payload.val().reads;
                }
            } else if self.assured.val() {
                self.state.next.complete = true;
            }
            if self.reset.val() | (self.start.val() & (self.next_to_start.q.val() == (slot == 1))) {
                self.state.next.complete = false;
            }
            if self.reset.val() | (self.leaves.val() & (self.shown.q.val().slot == (slot == 1))) {
                self.state.next.occupied = false;
            }
            self.slots[slot].clock.next = self.clock.val();
            self.slots[slot].d.next = self.state.val();
        }

        self.store.write.next = self.arriving.q.val();
        self.store.read.next = self.shown.q.val();
        for lane in 0..self.row.len() {
            self.store.write_data[lane].next = self.row[lane].val();
            for operand in 0..3 {
                self.operands[operand][lane].next = self.store.read_data[operand][lane].val();
            }
        }

        if self.reset.val() {
            self.next_to_fill.d.next = false;
            self.next_to_start.d.next = false;
            self.request.d.next.valid = false;
            self.request.d.next.first_thread = 0.into();
            self.finishing.d.next = false;
            self.announced.d.next.valid = false;
            self.showing.d.next = false;
            self.shown.d.next.operands = 0.into();
            self.shown.d.next.first_thread = 0.into();
        }
    }
}
