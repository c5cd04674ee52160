//! The load/store unit. It makes its requests in order, and many can be in flight.
//!
//! | Cycle | Work |
//! |---|---|
//! | 0 | The [`LoadStoreArbiter`] picks a partition, and the [`AddressStage`] adds base and offset |
//! | 1 | It checks the addresses, and the [`CompareStage`] compares them |
//! | 2 | The [`Coalescer`] picks the first group of lanes, and asks the [`Throttle`] if it may go |
//! | 3 on | A group goes each cycle, and the [`RequestStage`] works out where its bytes belong |
//! | a cycle later | It makes a request of the L1 |
//! | with the answer | The [`ResponseStage`] takes three cycles to write each lane's value |
//!
//! The stages up to the coalescer all move together, or all wait. Those after it never wait, but
//! a row that finds its bank busy does, in the response stage.
//!
//! Between the [`BeatWidener`] and the response stage, a beat has `shared_banks` lanes. From the
//! request stage on, data moves in *columns* of one word each. There are as many as those lanes, and at
//! least four.

mod access;
mod access_counter;
mod address_stage;
mod arbiter;
mod bank_rows;
mod coalescer;
mod column_map;
mod compare_stage;
mod group_picker;
mod request_stage;
mod response_stage;
mod result_queue;
mod store_buffer;
mod store_crossbar;
mod throttle;
mod translator;
mod widener;

pub use access::{Access, ByteOffset, LaneAccess, Permits, widened};
pub use access_counter::AccessCounter;
pub use address_stage::AddressStage;
pub use arbiter::LoadStoreArbiter;
pub use bank_rows::BankRows;
pub use coalescer::Coalescer;
pub use column_map::{ColumnMap, ColumnWord};
pub use compare_stage::CompareStage;
pub use group_picker::{GroupPicker, Relations};
use heddle_isa::Opcode;
pub use request_stage::RequestStage;
pub use response_stage::ResponseStage;
pub use result_queue::ResultQueue;
pub use store_buffer::{BufferRow, StoreBuffer};
pub use store_crossbar::StoreCrossbar;
pub use throttle::Throttle;
pub use translator::Translator;
pub use widener::BeatWidener;

use crate::prelude::*;

/// With several cores a `fence` comes here too, to wait in the L1 behind the core's stores.
pub(super) fn executes(opcode: Opcode, config: &Config) -> bool {
    opcode.unit() == heddle_isa::Unit::Memory || (opcode == Opcode::Fence && config.cores() > 1)
}

/// Takes a beat each cycle while each beat is one group and memory keeps up.
#[derive(LogicBlock, Default)]
pub struct LoadStoreUnit {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in, for local memory.
    pub core: Signal<In, CoreId>,
    pub windows: Signal<In, Windows>,
    /// Says where a warp's shared memory is.
    pub new_warp: Signal<In, WarpLaunch>,
    pub ports: Bundle<by::Partition, UnitPort>,
    pub cache: ToCache,
    /// Stays until reset.
    pub fault: Signal<Out, Fault>,
    pub counts: Signal<Out, Counts>,
    pub trace: AccessTracePort,

    arbiter: LoadStoreArbiter,
    widener: BeatWidener,
    addressing: AddressStage,
    comparing: CompareStage,
    coalescer: Coalescer,
    throttle: Throttle,
    requests: Box<RequestStage>,
    responses: Box<ResponseStage>,
    counter: AccessCounter,
    tag: Tag<Self>,
}

impl LoadStoreUnit {
    pub fn new(config: &Config) -> Self {
        let wide = &widened(config);
        Self {
            ports: Interface::new(config),
            arbiter: LoadStoreArbiter::new(config),
            cache: ToCache::new(config),
            trace: AccessTracePort::new(config),
            widener: BeatWidener::new(config),
            addressing: AddressStage::new(wide),
            comparing: CompareStage::new(wide),
            coalescer: Coalescer::new(wide),
            throttle: Throttle::new(wide),
            requests: Box::new(RequestStage::new(wide)),
            responses: Box::new(ResponseStage::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for LoadStoreUnit {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, arbiter, widener, addressing, comparing, coalescer, throttle, requests, responses);
        self.arbiter.reset.next = self.reset.val();
        self.addressing.reset.next = self.reset.val();
        self.comparing.reset.next = self.reset.val();
        self.coalescer.reset.next = self.reset.val();
        self.throttle.reset.next = self.reset.val();
        self.requests.reset.next = self.reset.val();
        self.responses.reset.next = self.reset.val();

        Sender::<Beat>::join(&mut self.arbiter.beat, &mut self.widener.narrow);
        Sender::<Beat>::join(&mut self.widener.wide, &mut self.addressing.beat);
        self.addressing.windows.next = self.windows.val();
        self.addressing.new_warp.next = self.new_warp.val();
        self.addressing.advance.next = self.coalescer.advance.val();

        self.comparing.advance.next = self.coalescer.advance.val();
        self.comparing.has_beat.next = self.addressing.has_access.val();
        self.comparing.beat.next = self.addressing.access.val();

        self.coalescer.has_beat.next = self.comparing.has_access.val();
        self.coalescer.beat.next = self.comparing.access.val();
        self.coalescer.permits.next = self.throttle.permits.val();
        self.fault.next = self.coalescer.fault.val();

        self.throttle.goes.next = self.coalescer.goes.val();
        self.throttle.group.next = self.coalescer.group.val();
        self.throttle.cache.next = self.cache.status.val();
        self.throttle.has_room.next = self.responses.has_room.val();

        self.requests.local_address.next = self.windows.val().local_address;
        self.requests.core.next = self.core.val();
        self.requests.has_data.next = self.addressing.has_data.val();
        self.requests.data_row.next = self.addressing.data_row.val();
        self.requests.goes.next = self.coalescer.goes.val();
        self.requests.group.next = self.coalescer.group.val();
        self.requests.leader_address.next = self.coalescer.leader_address.val();
        self.cache.shared_comes.next = self.requests.shared_comes.val();
        self.cache.request.next = self.requests.request.val();
        self.cache.reply.next = self.requests.reply.val();
        AccessTracePort::link(&mut self.trace, &mut self.requests.trace);
        self.counter.access.next = self.requests.trace.access.val();
        self.counter.columns.next = self.requests.reply.val().columns;
        self.counter.span.next = self.requests.reply.val().span;
        self.counts.next = self.counter.counts.val();

        self.cache.has_room.next = self.responses.has_room.val();
        self.responses.answers.next = self.cache.answers.val();
        self.responses.answered.next = self.cache.answered.val();
        for index in 0..self.ports.len() {
            Receiver::<Beat>::link(&mut self.ports[index].beat, &mut self.arbiter.beats[index]);
            Sender::<RowWrite>::link(&mut self.ports[index].write, &mut self.responses.writes[index]);
            self.ports[index].completion.next = self.responses.completions[index].val();
        }

        // The rows that go with all of that.
        for lane in 0..self.arbiter.operands[0].len() {
            for index in 0..self.ports.len() {
                for operand in 0..3 {
                    self.arbiter.rows[index][operand][lane].next = self.ports[index].operands[operand][lane].val();
                }
                self.ports[index].write_data[lane].next = self.responses.write_data[index][lane].val();
            }
            for operand in 0..3 {
                self.widener.narrow_operands[operand][lane].next = self.arbiter.operands[operand][lane].val();
            }
        }
        for thread in 0..self.addressing.lanes.len() {
            for operand in 0..3 {
                self.addressing.operands[operand][thread].next = self.widener.wide_operands[operand][thread].val();
            }
            self.comparing.beat_lanes[thread].next = self.addressing.lanes[thread].val();
            self.coalescer.beat_lanes[thread].next = self.comparing.lanes[thread].val();
            self.coalescer.relations[thread].next = self.comparing.relations[thread].val();
            self.requests.data[thread].next = self.addressing.data[thread].val();
            self.requests.lanes[thread].next = self.coalescer.lanes[thread].val();
        }
        for column in 0..self.cache.words.len() {
            self.cache.operands[column].next = self.requests.operands[column].val();
            self.cache.rows[column].next = self.requests.rows[column].val();
            self.responses.words[column].next = self.cache.words[column].val();
        }
    }
}
