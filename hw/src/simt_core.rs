//! One core: the three loops of a SIMT pipeline, and its units.

use crate::arithmetic::ArithmeticUnit;
use crate::control::Activity;
use crate::data_cache::DataCache;
use crate::fetch::FetchUnit;
use crate::issue::{Downstream, IssueStage};
use crate::load_store::LoadStoreUnit;
use crate::memory::{Line, MemoryRequest};
use crate::prelude::*;
use crate::register_file::{BANKS, RegisterFile, UNITS};
use crate::trace::{Trace, WriteTrace};

/// Runs the warps that it is given until they retire.
///
/// Instructions issue in order within a warp, and finish out of order.
#[derive(LogicBlock, Default)]
pub struct SimtCore {
    pub clock: Signal<In, Clock>,
    /// Drops every warp, and empties the caches. The constant bank is kept.
    pub reset: Signal<In, Bit>,
    pub code_address: Signal<In, Word>,
    pub windows: Signal<In, Windows>,
    pub constant_write: Signal<In, ConstantWrite>,

    /// From and to the [`BlockDispatcher`](crate::dispatch::BlockDispatcher).
    pub numbering: Signal<In, ThreadNumbering>,
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,
    pub resident: Signal<Out, WarpSet>,

    /// To and from the [`MemoryArbiter`](crate::memory::MemoryArbiter).
    pub fetch_request: Sender<Word>,
    pub fetch_response: Receiver<Line>,
    pub data_request: Sender<MemoryRequest>,
    pub data_response: Receiver<Line>,

    pub fault: Signal<Out, Fault>,
    pub activity: Signal<Out, Activity>,
    /// See [`Top`](crate::top::Top).
    pub trace: Signal<Out, Trace>,
    pub trace_write: Vec<Signal<Out, WriteTrace>>,
    pub trace_write_data: Vec<Vec<Signal<Out, Word>>>,
    pub trace_access_address: Vec<Signal<Out, Word>>,
    pub trace_access_data: Vec<Signal<Out, Word>>,

    launched: Signal<Local, WarpLaunch>,
    downstream: DFF<Downstream>,
    // Boxed, because building a block copies it several times over on the stack.
    fetch: Box<FetchUnit>,
    issue: Box<IssueStage>,
    register_file: Box<RegisterFile>,
    load_store: Box<LoadStoreUnit>,
    arithmetic: Box<ArithmeticUnit>,
    data_cache: Box<DataCache>,
    tag: Tag<Self>,
}

impl SimtCore {
    pub fn new(config: &Config) -> Self {
        Self {
            trace_write: many(BANKS),
            trace_write_data: each(BANKS, |_| many(config.lanes())),
            trace_access_address: many(config.lanes()),
            trace_access_data: many(config.lanes()),
            fetch: Box::new(FetchUnit::new(config)),
            issue: Box::new(IssueStage::new(config, UNITS.len() as u32)),
            register_file: Box::new(RegisterFile::new(config)),
            load_store: Box::new(LoadStoreUnit::new(config)),
            arithmetic: Box::new(ArithmeticUnit::new(config)),
            data_cache: Box::new(DataCache::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for SimtCore {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            fetch,
            issue,
            register_file,
            load_store,
            arithmetic
        );

        self.fetch.reset.next = self.reset.val();
        self.fetch.code_address.next = self.code_address.val();
        self.fetch.redirect.next = self.issue.redirect.val();
        self.fetch.refill.next = self.issue.refill.val();
        Sender::<Word>::link(&mut self.fetch_request, &mut self.fetch.memory_request);
        Receiver::<Line>::link(&mut self.fetch_response, &mut self.fetch.memory_response);

        self.issue.reset.next = self.reset.val();
        self.issue.constant_write.next = self.constant_write.val();
        self.issue.launch.next = self.launch.val();
        self.launch_ready.next = self.issue.launch_ready.val();
        self.resident.next = self.issue.resident.val();
        self.issue.fetched.next = self.fetch.fetched.val();
        self.issue.pair[0].next = self.fetch.pair[0].val();
        self.issue.pair[1].next = self.fetch.pair[1].val();

        self.register_file.reset.next = self.reset.val();
        Sender::<Issued>::join(
            &mut self.issue.arithmetic,
            &mut self.register_file.arithmetic_issue,
        );
        Sender::<Issued>::join(&mut self.issue.memory, &mut self.register_file.memory_issue);
        for collector in 0..self.issue.collected.len() {
            self.issue.collected[collector].next = self.register_file.collected[collector].val();
        }

        // The units, in the order of `UNITS`.
        self.load_store.reset.next = self.reset.val();
        Sender::<Beat>::join(&mut self.register_file.beats[0], &mut self.load_store.beat);
        self.load_store.windows.next = self.windows.val();
        self.load_store.launch.next = self.launch.val();
        // The first unit's writes never wait.
        self.register_file.writes[0].valid.next = self.load_store.writes.val();
        self.register_file.writes[0].payload.next = self.load_store.write.val();
        self.issue.completions[0].next = self.load_store.completion.val();

        clock!(self, clock, data_cache);
        self.data_cache.reset.next = self.reset.val();
        self.data_cache.request.next = self.load_store.request.val();
        self.data_cache.hold.next = self.load_store.hold.val();
        self.load_store.cache.next = self.data_cache.status.val();
        self.load_store.line.next = self.data_cache.line.val();
        Sender::<MemoryRequest>::link(&mut self.data_request, &mut self.data_cache.memory_request);
        Receiver::<Line>::link(
            &mut self.data_response,
            &mut self.data_cache.memory_response,
        );

        self.arithmetic.reset.next = self.reset.val();
        Sender::<Beat>::join(&mut self.register_file.beats[1], &mut self.arithmetic.beat);
        Sender::<RowWrite>::join(
            &mut self.arithmetic.write,
            &mut self.register_file.writes[1],
        );
        self.issue.completions[1].next = self.arithmetic.completion.val();
        self.issue.predicate_write.next = self.arithmetic.predicate_write.val();
        self.arithmetic.numbering.next = self.numbering.val();

        for lane in 0..self.trace_access_data.len() {
            for operand in 0..3 {
                self.load_store.operands[operand][lane].next =
                    self.register_file.operands[0][operand][lane].val();
                self.arithmetic.operands[operand][lane].next =
                    self.register_file.operands[1][operand][lane].val();
            }
            self.register_file.write_data[0][lane].next = self.load_store.write_data[lane].val();
            self.register_file.write_data[1][lane].next = self.arithmetic.write_data[lane].val();
        }

        self.fault.next = self.issue.fault.val();
        if self.load_store.fault.val().cause != FaultCause::None {
            self.fault.next = self.load_store.fault.val();
        }

        clock!(self, clock, downstream);
        self.downstream.d.next.memory_busy = self.register_file.beats[0].valid.val();
        self.downstream.d.next.arithmetic_busy = self.register_file.beats[1].valid.val();
        self.downstream.d.next.bank_conflict = self.register_file.conflict.val();
        self.issue.downstream.next = self.downstream.q.val();
        self.activity.next.slot = self.issue.slot.val();
        self.activity.next.issued_threads = 0.into();
        if self.issue.issue_trace.val().valid {
            self.activity.next.issued_threads = self.issue.issue_trace.val().active_mask;
        }
        self.activity.next.memory_beat =
            self.register_file.beats[0].valid.val() & self.load_store.beat.ready.val();
        self.activity.next.integer_beat = self.arithmetic.integer_beat.val();
        self.activity.next.float_beat = self.arithmetic.float_beat.val();
        self.activity.next.special_beat = self.arithmetic.special_beat.val();
        self.activity.next.bank_conflict = self.register_file.conflict.val();
        self.activity.next.divergent_branch = self.issue.diverges.val();
        self.activity.next.icache_miss = self.fetch.miss.val();
        self.activity.next.dcache_hit = self.data_cache.hit.val();
        self.activity.next.dcache_miss = self.data_cache.miss.val();
        self.activity.next.ccache_hit = self.data_cache.constant_hit.val();
        self.activity.next.ccache_miss = self.data_cache.constant_miss.val();
        self.activity.next.access = self.load_store.trace.val();

        self.launched.next = self.launch.val();
        self.launched.next.valid = self.launch.val().valid & self.launch_ready.val();
        self.trace.next.launch = self.launched.val();
        self.trace.next.issue = self.issue.issue_trace.val();
        self.trace.next.stack = self.issue.stack_trace.val();
        self.trace.next.predicate = self.arithmetic.predicate_write.val();
        self.trace.next.access = self.load_store.trace.val();
        self.trace.next.retire = self.issue.retire.val();
        for bank in 0..self.trace_write.len() {
            self.trace_write[bank].next = self.register_file.bank_writes[bank].val();
            for lane in 0..self.trace_access_data.len() {
                self.trace_write_data[bank][lane].next =
                    self.register_file.bank_write_data[bank][lane].val();
            }
        }
        for lane in 0..self.trace_access_data.len() {
            self.trace_access_address[lane].next = self.load_store.trace_address[lane].val();
            self.trace_access_data[lane].next = self.load_store.trace_data[lane].val();
        }
    }
}
