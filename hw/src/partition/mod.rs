//! A partition is one warp scheduler and all that it owns: its share of the warps, their registers,
//! and a group of lanes. A core has `schedulers` of them, which share fetch, barriers and memory.

mod junction;

use heddle_isa::abi::{REGISTER_GROUP, WARP_SIZE};
pub use junction::Junction;

use crate::arithmetic::ArithmeticUnit;
use crate::barrier::{BarrierArrival, Member};
use crate::control::Activity;
use crate::issue::threads::{MemberMask, MemberReader};
use crate::issue::{Downstream, IssueStage};
use crate::prelude::*;
use crate::register_file::{BANKS, RegisterFile, UNITS};
use crate::trace::{PartitionTrace, WriteTrace};

/// The configuration of a core with one scheduler that is as large as one of `config`'s partitions.
pub fn share(config: &Config) -> Config {
    let registers = config.scheduler_register_groups() * REGISTER_GROUP * WARP_SIZE;
    let settings = [
        format!("warps={}", config.scheduler_warps()),
        format!("registers={registers}"),
        "schedulers=1".to_owned(),
    ];
    (config.clone().with(settings)).expect("every scheduler has a warp and a group of registers")
}

/// Issues its warps' instructions, reads their operands, and does their arithmetic.
///
/// It numbers its warps from 0, and so is the same block wherever it stands.
#[derive(LogicBlock, Default)]
pub struct Partition {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub numbering: Signal<In, ThreadNumbering>,

    /// These are the [`IssueStage`]'s.
    pub constant_write: Signal<In, ConstantWrite>,
    pub launch: Signal<In, WarpLaunch>,
    pub launch_ready: Signal<Out, Bit>,
    pub resident: Signal<Out, WarpSet>,
    pub redirect: Signal<Out, WarpPc>,
    pub refill: Signal<Out, WarpEvent>,
    pub fetched: Signal<In, WarpPc>,
    pub pair: [Signal<In, Decoded>; 2],
    pub running: Signal<Out, WarpSet>,
    pub accessing: Signal<Out, WarpSet>,
    pub arrival: Signal<Out, BarrierArrival>,
    pub at_barrier: Signal<In, WarpSet>,
    pub tally_reader: Signal<Out, Member>,
    pub tally: Signal<In, Bits<11>>,
    pub fault: Signal<Out, Fault>,

    /// To and from the [`LoadStoreUnit`](crate::load_store::LoadStoreUnit), whose writes never wait.
    pub beat: Sender<Beat>,
    pub operands: [Vec<Signal<Out, Word>>; 3],
    pub writes: Signal<In, Bit>,
    pub write: Signal<In, RowWrite>,
    pub write_data: Vec<Signal<In, Word>>,
    pub completion: Signal<In, Completion>,

    /// Nothing of the caches and of the accesses is filled in.
    pub activity: Signal<Out, Activity>,
    pub trace: Signal<Out, PartitionTrace>,
    /// By bank, and by bank and lane.
    pub trace_write: Vec<Signal<Out, WriteTrace>>,
    pub trace_write_data: Vec<Vec<Signal<Out, Word>>>,

    downstream: DFF<Downstream>,
    // Boxed, because building a block copies it several times over on the stack.
    issue: Box<IssueStage>,
    register_file: Box<RegisterFile>,
    arithmetic: Box<ArithmeticUnit>,
    members: Vec<MemberReader>,
    no_mask: Param<MemberMask>,
    no_activity: Param<Activity>,
    tag: Tag<Self>,
}

impl Partition {
    /// `config` is the whole core's.
    pub fn new(config: &Config) -> Self {
        let (own, lanes) = (share(config), config.lanes());
        Self {
            operands: std::array::from_fn(|_| many(lanes)),
            write_data: many(lanes),
            trace_write: many(BANKS),
            trace_write_data: each(BANKS, |_| many(lanes)),
            issue: Box::new(IssueStage::new(&own, UNITS.len() as u32)),
            register_file: Box::new(RegisterFile::new(&own)),
            // Its table of `%tid` covers a whole block.
            arithmetic: Box::new(ArithmeticUnit::new(config)),
            members: only_if(config.has_independent_threads(), || {
                MemberReader::new(config)
            }),
            ..Self::default()
        }
    }
}

impl Logic for Partition {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, issue, register_file, arithmetic, downstream);
        self.issue.reset.next = self.reset.val();
        self.issue.constant_write.next = self.constant_write.val();
        self.issue.launch.next = self.launch.val();
        self.launch_ready.next = self.issue.launch_ready.val();
        self.resident.next = self.issue.resident.val();
        self.redirect.next = self.issue.redirect.val();
        self.refill.next = self.issue.refill.val();
        self.issue.fetched.next = self.fetched.val();
        self.issue.pair[0].next = self.pair[0].val();
        self.issue.pair[1].next = self.pair[1].val();
        self.running.next = self.issue.running.val();
        self.accessing.next = self.issue.accessing.val();
        self.arrival.next = self.issue.arrival.val();
        self.issue.at_barrier.next = self.at_barrier.val();
        self.tally_reader.next = self.issue.tally_reader.val();
        self.issue.tally.next = self.tally.val();
        self.fault.next = self.issue.fault.val();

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
        Sender::<Beat>::link(&mut self.beat, &mut self.register_file.beats[0]);
        self.register_file.writes[0].valid.next = self.writes.val();
        self.register_file.writes[0].payload.next = self.write.val();
        self.issue.completions[0].next = self.completion.val();

        self.arithmetic.reset.next = self.reset.val();
        Sender::<Beat>::join(&mut self.register_file.beats[1], &mut self.arithmetic.beat);
        Sender::<RowWrite>::join(
            &mut self.arithmetic.write,
            &mut self.register_file.writes[1],
        );
        self.issue.completions[1].next = self.arithmetic.completion.val();
        self.issue.predicate_write.next = self.arithmetic.predicate_write.val();
        self.arithmetic.numbering.next = self.numbering.val();

        for lane in 0..self.write_data.len() {
            for operand in 0..3 {
                self.operands[operand][lane].next =
                    self.register_file.operands[0][operand][lane].val();
                self.arithmetic.operands[operand][lane].next =
                    self.register_file.operands[1][operand][lane].val();
            }
            self.register_file.write_data[0][lane].next = self.write_data[lane].val();
            self.register_file.write_data[1][lane].next = self.arithmetic.write_data[lane].val();
        }

        self.issue.member_mask.next = self.no_mask.val();
        for only in 0..self.members.len() {
            self.members[only].clock.next = self.clock.val();
            self.members[only].reset.next = self.reset.val();
            self.members[only].taken.next = self.arithmetic.integer_beat.val();
            self.members[only].beat.next = self.register_file.beats[1].payload.val();
            for lane in 0..self.write_data.len() {
                self.members[only].row[lane].next = self.register_file.operands[1][1][lane].val();
            }
            self.issue.member_mask.next = self.members[only].mask.val();
        }

        self.downstream.d.next.memory_busy = self.register_file.beats[0].valid.val();
        self.downstream.d.next.arithmetic_busy = self.register_file.beats[1].valid.val();
        self.downstream.d.next.bank_conflict = self.register_file.conflict.val();
        self.issue.downstream.next = self.downstream.q.val();
        self.activity.next = self.no_activity.val();
        self.activity.next.slot = self.issue.slot.val();
        if self.issue.issue_trace.val().valid {
            self.activity.next.issued_threads = self.issue.issue_trace.val().active_mask;
        }
        self.activity.next.issued_pair = self.issue.second_trace.val().valid;
        self.activity.next.memory_beat =
            self.register_file.beats[0].valid.val() & self.beat.ready.val();
        self.activity.next.integer_beat = self.arithmetic.integer_beat.val();
        self.activity.next.float_beat = self.arithmetic.float_beat.val();
        self.activity.next.special_beat = self.arithmetic.special_beat.val();
        self.activity.next.bank_conflict = self.register_file.conflict.val();
        self.activity.next.divergent_branch = self.issue.diverges.val();

        self.trace.next.issue = self.issue.issue_trace.val();
        self.trace.next.second_issue = self.issue.second_trace.val();
        self.trace.next.stack = self.issue.stack_trace.val();
        self.trace.next.predicate = self.arithmetic.predicate_write.val();
        self.trace.next.retire = self.issue.retire.val();
        for bank in 0..self.trace_write.len() {
            self.trace_write[bank].next = self.register_file.bank_writes[bank].val();
            for lane in 0..self.write_data.len() {
                self.trace_write_data[bank][lane].next =
                    self.register_file.bank_write_data[bank][lane].val();
            }
        }
    }
}
