//! The L1 data cache and the constant cache, between the load/store unit and the memory port.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 to 2 | [`CacheTags`] decides whether the request hits, and which slot its line has or gets |
//! | 3 | Every request joins the queue for its data, and a miss or a write that for memory |
//! | in its turn | [`CacheLines`] fills the slot if it missed, and then reads it |
//!
//! Tags run ahead of data. A miss takes its tag at once, so a later request for the same line is a
//! hit, and finds the line filled when its turn comes. That merges misses with no table to search,
//! and a line is never replaced before the requests ahead have read it.
//!
//! The two caches share this pipeline and its RAMs, in which each has sets of its own.

mod lines;
mod snooper;
mod tags;
mod write_queue;

use heddle_isa::abi::LINE_BYTES;
pub use lines::CacheLines;
pub use snooper::Snooper;
pub use tags::CacheTags;
pub use write_queue::{WriteData, WriteQueue};

use crate::common::Fifo;
use crate::memory::{Line, MemoryRequest};
use crate::prelude::*;
use crate::shared_cache::{Notice, RemoteAtomic};
use crate::trace::CacheTrace;

pub const WAYS: u32 = 4;

/// The most writes that have not gone on to memory. It takes a write's data as many cycles to
/// cross the [`WriteQueue`], and it must be there when the tags are done.
pub const MAX_WRITES: u32 = 4;

/// The most requests that wait for an answer. LUT RAM comes 16 deep, so few lanes get no more.
pub fn max_in_flight(config: &Config) -> u32 {
    if config.lanes() < 8 { 16 } else { 32 }
}

/// The constant cache's first set. It is a power of two, and above any set number in either cache.
pub fn first_constant_set(config: &Config) -> u32 {
    sets(config.dcache_bytes().max(config.ccache_bytes()))
}

fn sets(bytes: u32) -> u32 {
    bytes / LINE_BYTES / WAYS
}

/// The bits that a line's number can have.
pub(crate) fn line_mask(config: &Config) -> u32 {
    (config.memory_bytes() / LINE_BYTES).next_power_of_two() - 1
}

/// An address without its low five bits.
pub type LineNumber = Bits<26>;

/// A read or write of one line, if it is `valid`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheRequest {
    pub valid: Bit,
    pub write: Bit,
    /// It is a read, for the constant cache.
    pub constant: Bit,
    /// Below `memory_bytes`.
    pub address: Word,
    pub byte_enable: Bits<32>,
    pub data: Line,
}

/// What the cache tells its client, from registers.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheStatus {
    /// It has been emptied since the last reset, and takes a request two cycles from now.
    pub ready: Bit,
    /// The oldest request is answered.
    pub answers: Bit,
    /// It would have been, but for `hold`.
    pub held_up: Bit,
    /// A write has gone on to memory.
    pub wrote: Bit,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum CacheOutcome {
    Hit,
    Miss,
    Write,
}

/// What the tags say of a request.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    pub outcome: CacheOutcome,
    /// The set, and below it the way. It means nothing for a write.
    pub slot: Bits<13>,
}

/// A miss or a write that waits for the memory port.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Errand {
    write: Bit,
    line: LineNumber,
}

/// Answers requests in order, as memory does. It takes one each cycle and cannot refuse it, so its
/// client keeps within [`max_in_flight`] and [`MAX_WRITES`].
///
/// Writes go through to memory and evict their line, as global stores do on Fermi. So the cache
/// holds nothing that memory lacks, and its RAM needs no byte enables. They leave the constant
/// cache alone.
#[derive(LogicBlock, Default)]
pub struct DataCache {
    pub clock: Signal<In, Clock>,
    /// Empties both caches, so that a launch sees what the host wrote. That takes a cycle for each set.
    pub reset: Signal<In, Bit>,
    pub request: Signal<In, CacheRequest>,
    /// Give no answer in the next cycle.
    pub hold: Signal<In, Bit>,
    pub status: Signal<Out, CacheStatus>,
    /// The answer to a read, straight from block RAM.
    pub line: Signal<Out, Line>,
    /// A read's `data` and `byte_enable` mean nothing, and may change while it waits.
    pub memory_request: Sender<MemoryRequest>,
    pub memory_response: Receiver<Line>,
    /// A read is found to hit, or to miss. One that merges with a miss is a hit.
    pub hit: Signal<Out, Bit>,
    pub miss: Signal<Out, Bit>,
    pub constant_hit: Signal<Out, Bit>,
    pub constant_miss: Signal<Out, Bit>,

    /// These four are for a core among several. A write that comes with an atomic is answered with
    /// the line as the L2 found it, and counts as a miss.
    pub atomic: Signal<In, RemoteAtomic>,
    /// It goes with `memory_request`.
    pub memory_atomic: Signal<Out, RemoteAtomic>,
    pub notice: Signal<In, Notice>,
    pub trace: Signal<Out, CacheTrace>,

    snooper: Vec<Snooper>,
    decided: Signal<Local, Bit>,
    is_atomic: Signal<Local, Bit>,
    no_atomic: Param<RemoteAtomic>,
    tags: CacheTags,
    errands: Fifo<Errand>,
    write_data: WriteQueue,
    writes: Signal<Local, Bit>,
    /// The write queue is moving up, so the next write's data is not there yet.
    wrote: DFF<Bit>,
    waiting: Fifo<Verdict>,
    lines: CacheLines,
    hits: Signal<Local, Bit>,
    misses: Signal<Local, Bit>,
    line_mask: Param<LineNumber>,
    tag: Tag<Self>,
}

impl DataCache {
    pub fn new(config: &Config) -> Self {
        Self {
            snooper: only_if(config.cores() > 1, Snooper::new),
            tags: CacheTags::new(config),
            errands: Fifo::new(max_in_flight(config)),
            write_data: WriteQueue::new(MAX_WRITES),
            waiting: Fifo::new(max_in_flight(config)),
            lines: CacheLines::new(config),
            line_mask: Param::number(line_mask(config)),
            ..Self::default()
        }
    }
}

impl Logic for DataCache {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, tags, errands, write_data, waiting, lines);
        dff_setup!(self, clock, wrote);
        self.tags.reset.next = self.reset.val();
        self.errands.reset.next = self.reset.val();
        self.write_data.reset.next = self.reset.val();
        self.waiting.reset.next = self.reset.val();
        self.lines.reset.next = self.reset.val();

        self.tags.look_up.next = self.request.val().valid;
        self.tags.line.next = self.request.val().address.get_bits::<26>(5) & self.line_mask.val();
        self.tags.write.next = self.request.val().write;
        self.tags.constant.next = self.request.val().constant;
        self.write_data.push.next = self.request.val().valid & self.request.val().write;
        self.write_data.newest.next.byte_enable = self.request.val().byte_enable;
        self.write_data.newest.next.data = self.request.val().data;

        self.tags.atomic.next = false;
        self.status.next.ready = self.tags.ready.val();
        self.decided.next = self.tags.decided.val();
        self.is_atomic.next = false;
        self.memory_atomic.next = self.no_atomic.val();
        self.trace.next.ordered = false;
        for only in 0..self.snooper.len() {
            self.snooper[only].clock.next = self.clock.val();
            self.snooper[only].reset.next = self.reset.val();
            self.snooper[only].notice.next = self.notice.val();
            self.snooper[only].writes.next = self.request.val().valid & self.request.val().write;
            self.snooper[only].atomic.next = self.atomic.val();
            self.tags.atomic.next = self.atomic.val().valid;
            self.tags.write.next = self.request.val().write & !self.atomic.val().valid;
            if self.snooper[only].invalidates.val() {
                self.tags.look_up.next = true;
                self.tags.line.next = self.snooper[only].line.val() & self.line_mask.val();
                self.tags.write.next = true;
                self.tags.atomic.next = false;
                self.tags.constant.next = false;
            }
            self.status.next.ready = self.tags.ready.val() & !self.notice.val().invalidate;
            self.decided.next = self.tags.decided.val() & !self.snooper[only].is_silent.val();
            self.is_atomic.next = self.snooper[only].is_atomic.val();
            self.memory_atomic.next = self.snooper[only].oldest.val();
            self.memory_atomic.next.valid =
                self.memory_atomic.val().valid & self.errands.pop.payload.val().write;
            self.trace.next.ordered = self.snooper[only].ordered.val();
        }
        self.trace.next.decided = self.decided.val();
        self.trace.next.verdict = self.tags.verdict.val();

        self.hits.next =
            self.decided.val() & (self.tags.verdict.val().outcome == CacheOutcome::Hit);
        self.misses.next =
            self.decided.val() & (self.tags.verdict.val().outcome == CacheOutcome::Miss);
        self.hit.next = self.hits.val() & !self.tags.decided_constant.val();
        self.miss.next = self.misses.val() & !self.tags.decided_constant.val();
        self.constant_hit.next = self.hits.val() & self.tags.decided_constant.val();
        self.constant_miss.next = self.misses.val() & self.tags.decided_constant.val();
        self.waiting.push.valid.next = self.decided.val();
        self.waiting.push.payload.next = self.tags.verdict.val();
        self.errands.push.valid.next = self.decided.val() & !self.hits.val();
        self.errands.push.payload.next.write = !self.misses.val() | self.is_atomic.val();
        self.errands.push.payload.next.line = self.tags.decided_line.val();

        self.memory_request.valid.next = self.errands.pop.valid.val() & !self.wrote.q.val();
        self.memory_request.payload.next.write = self.errands.pop.payload.val().write;
        self.memory_request.payload.next.address =
            bit_cast::<32, 26>(self.errands.pop.payload.val().line & self.line_mask.val()) << 5;
        self.memory_request.payload.next.byte_enable = self.write_data.oldest.val().byte_enable;
        self.memory_request.payload.next.data = self.write_data.oldest.val().data;
        self.errands.pop.ready.next = self.memory_request.ready.val() & !self.wrote.q.val();
        self.writes.next = self.memory_request.valid.val()
            & self.memory_request.ready.val()
            & self.errands.pop.payload.val().write
            & !self.reset.val();
        self.wrote.d.next = self.writes.val();
        self.write_data.pop.next = self.writes.val();
        for only in 0..self.snooper.len() {
            self.snooper[only].left.next = self.writes.val();
        }

        Sender::<Verdict>::join(&mut self.waiting.pop, &mut self.lines.verdict);
        Receiver::<Line>::link(&mut self.memory_response, &mut self.lines.memory_response);
        self.lines.hold.next = self.hold.val();
        self.line.next = self.lines.line.val();
        self.status.next.answers = self.lines.answers.val();
        self.status.next.held_up = self.lines.held_up.val();
        self.status.next.wrote = self.wrote.q.val();
    }
}
