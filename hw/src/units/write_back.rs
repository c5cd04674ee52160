use crate::common::FifoPointers;
use crate::prelude::*;

/// Beats that can wait for their bank.
const QUEUE_DEPTH: u32 = 16;

/// What is kept of a beat.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Waiting {
    destination: Destination,
    first_thread: ThreadId,
    lanes: LaneMask,
    last: Bit,
    /// It has an active lane, and a register to write.
    writes: Bit,
}

/// Writes a unit's results: each beat to its bank, and after the last the predicate.
///
/// A bank may be busy with another unit's write. The queue absorbs that, so that the lanes
/// themselves never have to stall. A beat comes a cycle ahead of its results, which gives it the
/// time to reach a register of its own before it is offered to the bank.
#[derive(LogicBlock, Default)]
pub struct WriteBack {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The unit may start a beat: there is room for it and for all that can be in the pipeline.
    pub has_room: Signal<Out, Bit>,
    pub valid: Signal<In, Bit>,
    pub beat: Signal<In, Beat>,
    /// Those of the previous cycle's beat.
    pub results: Vec<Signal<In, LaneResult>>,

    /// Beats with no active lane, and results for `rz`, are dropped.
    pub write: Sender<RowWrite>,
    pub write_data: Vec<Signal<Out, Word>>,
    /// Both come a cycle after the last beat's write.
    pub predicate_write: Signal<Out, PredicateWrite>,
    pub completion: Signal<Out, Completion>,

    pointers: FifoPointers,
    beats: LutRam<Waiting, 9>,
    rows: Vec<LutRam<LaneResult, 9>>,
    room: DFF<Bit>,
    operation: Signal<Local, Operation>,
    arriving: Signal<Local, Waiting>,
    /// The previous cycle's `valid`, and that beat's place in the queue.
    fills: DFF<Bit>,
    fill_slot: DFF<Bits<9>>,

    /// The oldest beat has left the queue, but its results are still there.
    head: DFF<Waiting>,
    head_slot: DFF<Bits<9>>,
    has_head: DFF<Bit>,
    offers: DFF<Bit>,
    advances: Signal<Local, Bit>,
    destination: Signal<Local, Destination>,
    result: Signal<Local, LaneResult>,
    leaves: Signal<Local, Bit>,
    flags: Signal<Local, LaneMask>,
    gathered: Signal<Local, PredicateWrite>,
    predicate: DFF<PredicateWrite>,
    completed: DFF<Completion>,
    most_waiting: Param<Bits<10>>,
    /// The beats' first threads.
    starts: Vec<Param<ThreadId>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl WriteBack {
    /// `latency` is the cycles from a beat's start to its `valid`.
    pub fn new(config: &Config, latency: u32) -> Self {
        Self {
            results: many(config.lanes()),
            write_data: many(config.lanes()),
            pointers: FifoPointers::new(QUEUE_DEPTH),
            beats: LutRam::new(QUEUE_DEPTH as usize),
            rows: each(config.lanes(), |_| LutRam::new(QUEUE_DEPTH as usize)),
            // `has_room` is a cycle old. The beat that it lets in needs a place, as the head does.
            most_waiting: Param::number(QUEUE_DEPTH - latency - 3),
            starts: each(config.beats(), |beat| Param::number(beat * config.lanes())),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for WriteBack {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pointers, beats, room, fills, fill_slot);
        dff_setup!(
            self, clock, head, head_slot, has_head, offers, predicate, completed
        );
        self.pointers.reset.next = self.reset.val();
        self.pointers.push.next = self.valid.val();
        self.room.d.next = self.pointers.count.val() <= self.most_waiting.val();
        self.has_room.next = self.room.q.val();

        self.operation.next = self.beat.val().operation;
        self.destination.next = self.operation.val().destination;
        self.arriving.next.destination = self.destination.val();
        self.arriving.next.first_thread = self.beat.val().first_thread;
        self.arriving.next.lanes = self.beat.val().lanes & self.geometry.val().all_lanes;
        self.arriving.next.last = self.beat.val().last;
        self.arriving.next.writes =
            !self.destination.val().register.all() & self.arriving.val().lanes.any();
        self.beats.write_enable.next = self.pointers.has_room.val();
        self.beats.write_address.next = self.pointers.tail.val();
        self.beats.write_data.next = self.arriving.val();
        self.beats.read_address.next = self.pointers.head.val();
        self.fills.d.next = self.valid.val();
        self.fill_slot.d.next = self.pointers.tail.val();

        self.flags.next = 0.into();
        for lane in 0..self.rows.len() {
            self.rows[lane].clock.next = self.clock.val();
            self.rows[lane].write_enable.next = self.fills.q.val();
            self.rows[lane].write_address.next = self.fill_slot.q.val();
            self.rows[lane].write_data.next = self.results[lane].val();
            self.rows[lane].read_address.next = self.head_slot.q.val();
            self.result.next = self.rows[lane].read_data.val();
            self.write_data[lane].next = self.result.val().value;
            self.flags.next = self.flags.val().replace_bit(lane, self.result.val().flag);
        }

        self.destination.next = self.head.q.val().destination;
        self.write.valid.next = self.offers.q.val();
        self.write.payload.next.destination = self.destination.val();
        self.write.payload.next.first_thread = self.head.q.val().first_thread;
        self.write.payload.next.lanes = self.head.q.val().lanes;
        self.advances.next = !self.offers.q.val() | self.write.ready.val();
        self.leaves.next = self.has_head.q.val() & self.advances.val();
        self.pointers.pop.next = self.advances.val();
        if self.advances.val() {
            self.head.d.next = self.beats.read_data.val();
            self.head_slot.d.next = self.pointers.head.val();
            self.has_head.d.next = self.pointers.has_item.val();
            self.offers.d.next = self.pointers.has_item.val() & self.beats.read_data.val().writes;
        }
        if self.reset.val() {
            self.has_head.d.next = false;
            self.offers.d.next = false;
        }

        // Each beat's flags take their place in the predicate. On the scalar path they take every place.
        // A special function's beats may come in between, and have no predicate.
        self.gathered.next = self.predicate.q.val();
        if self.predicate.q.val().valid {
            self.gathered.next.mask = 0.into();
        }
        for start in 0..self.starts.len() {
            if self.leaves.val()
                & !self.destination.val().predicate.all()
                & (self.destination.val().spread.any()
                    | (self.head.q.val().first_thread == self.starts[start].val()))
            {
                self.gathered.next.value = (self.gathered.val().value
                    & !(self.geometry.val().all_lanes << self.starts[start].val()))
                    | (self.flags.val() << self.starts[start].val());
                self.gathered.next.mask = self.gathered.val().mask
                    | ((self.head.q.val().lanes & self.geometry.val().all_lanes)
                        << self.starts[start].val());
            }
        }
        if self.reset.val() {
            self.gathered.next.mask = 0.into();
        }
        self.predicate.d.next = self.gathered.val();
        self.completed.d.next.valid =
            self.leaves.val() & self.head.q.val().last & !self.reset.val();
        self.completed.d.next.destination = self.destination.val();
        self.predicate.d.next.valid = self.leaves.val()
            & self.head.q.val().last
            & !self.destination.val().predicate.all()
            & !self.reset.val();
        self.predicate.d.next.warp = self.destination.val().warp;
        self.predicate.d.next.predicate = self.destination.val().predicate;
        self.predicate_write.next = self.predicate.q.val();
        self.completion.next = self.completed.q.val();
    }
}
