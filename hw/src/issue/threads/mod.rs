//! Independent thread scheduling: each thread has a PC and a state of its own.
//!
//! One group of a warp's threads, which share a PC, is active at a time. The others are ready,
//! yielded, or blocked: at a block barrier, or at a *gate*, which is a convergence barrier or a
//! `warp.sync`. The rules are in `docs/generations.md`.

mod barriers;
mod member_reader;
mod path_decoder;
mod resume_pcs;

pub use barriers::{ConvergenceBarriers, Membership};
pub use member_reader::{MemberMask, MemberReader};
pub use path_decoder::{PathDecoder, PathEvent, PathRequest};
pub use resume_pcs::{Path, ResumePcs};

use super::simt_stack::{FlowChange, FlowEvent, StackEntry};
use crate::barrier::{BarrierArrival, Member};
use crate::common::{Fifo, PriorityEncoder};
use crate::prelude::*;
use crate::trace::StackTrace;

/// A bit for each gate. That of a `warp.sync` has the number of one of the threads that wait at it,
/// and convergence barrier `n` is gate `32 + n`.
type GateSet = Bits<48>;

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Gate {
    /// The mask of a `warp.sync`. A convergence barrier's members are kept elsewhere.
    members: ThreadMask,
    arrived: ThreadMask,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct ThreadStates {
    live: ThreadMask,
    blocked: ThreadMask,
    yielded: ThreadMask,
    /// Those that are blocked at the block barrier, and those of them that it counts.
    at_barrier: ThreadMask,
    counted: ThreadMask,
    warp_in_block: Bits<5>,
    /// The gates at which a thread waits.
    gates: GateSet,
    /// A thread has yielded since the warp was last whole.
    strayed: Bit,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum ThreadStep {
    Idle,
    /// Parks the active threads, and notes what the event does to them.
    Apply,
    /// Parks the threads that take a divergent branch.
    Diverge,
    /// Waits for the mask of a `warp.sync`.
    Members,
    /// These two look for threads that already wait at the same gate.
    Gather,
    Merge,
    /// These two visit each gate, and open it if it can be.
    Check,
    Open,
    /// Deals with a warp that has no thread ready.
    Conclude,
    /// Tells the block barrier that the warp's last thread is there.
    Arrive,
    Search,
    Run,
    Stuck,
}

/// Chooses which threads of each warp run. It is the [`SimtStack`](super::simt_stack::SimtStack)'s
/// sibling, and the ports that they share mean the same.
///
/// A uniform branch takes three cycles, as it does there. A divergent one takes ten, and each further
/// path, and each gate at which threads wait, two more.
#[derive(LogicBlock, Default)]
pub struct ThreadScheduler {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub event_valid: Signal<In, Bit>,
    pub event: Signal<In, FlowEvent>,
    /// With `event`, whose change is then `Reconverge`.
    pub path: Signal<In, PathEvent>,
    /// It follows the event of each `warp.sync`.
    pub mask: Signal<In, MemberMask>,
    pub redirect: Signal<Out, WarpPc>,
    pub finished: Signal<Out, WarpEvent>,
    /// No thread of a warp can ever run again. This stays until reset.
    pub fault: Signal<Out, Fault>,
    /// A warp's last live thread has come to the block barrier. The redirect follows.
    pub arrival: Sender<BarrierArrival>,

    pub read_warp: Signal<In, WarpId>,
    /// The active threads, with no reconvergence PC.
    pub read_top: Signal<Out, StackEntry>,
    /// As of its last redirect: the warps that have a live thread which is not active.
    pub split: Signal<Out, WarpSet>,
    /// Those that hand over at a load: such a thread is ready, and none has strayed.
    pub interleaving: Signal<Out, WarpSet>,
    pub peek_warp: Signal<In, WarpId>,
    /// Its threads that have not exited, within the cycle.
    pub live: Signal<Out, ThreadMask>,

    pub diverges: Signal<Out, Bit>,
    /// Each redirect, as the top of a stack of one.
    pub trace: Signal<Out, StackTrace>,

    events: Fifo<FlowEvent>,
    paths: Fifo<PathEvent>,
    barriers: ConvergenceBarriers,
    pcs: ResumePcs,
    /// These four are by warp.
    tops: LutRam<ThreadMask, 6>,
    lives: LutRam<ThreadMask, 6>,
    warps: LutRam<ThreadStates, 6>,
    masks: LutRam<ThreadMask, 6>,
    has_mask: DFF<WarpSet>,
    split_warps: DFF<WarpSet>,
    interleaving_warps: DFF<WarpSet>,
    /// By warp and gate.
    gates: BlockRam<Gate, 12>,

    step: DFF<ThreadStep>,
    current: DFF<FlowEvent>,
    request: DFF<PathEvent>,
    threads: DFF<ThreadStates>,
    /// The gate that the event's threads come to, and its number.
    gate: DFF<Gate>,
    key: DFF<Bits<6>>,
    /// The gates still to visit, and the one being visited.
    unseen: DFF<GateSet>,
    next_gate: PriorityEncoder,
    visited: DFF<Bits<6>>,
    first_taken: PriorityEncoder,
    chosen: DFF<Path>,

    issued: Signal<Local, StackEntry>,
    stored: Signal<Local, ThreadStates>,
    ready: Signal<Local, ThreadMask>,
    arriving: Signal<Local, ThreadMask>,
    member: Signal<Local, Member>,
    set: Signal<Local, WarpSet>,
    fresh: Param<ThreadStates>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl ThreadScheduler {
    pub fn new(config: &Config) -> Self {
        let warps = config.warps();
        Self {
            events: Fifo::new(warps),
            paths: Fifo::new(warps),
            barriers: ConvergenceBarriers::new(config),
            pcs: ResumePcs::new(config),
            tops: LutRam::new(warps as usize),
            lives: LutRam::new(warps as usize),
            warps: LutRam::new(warps as usize),
            masks: LutRam::new(warps as usize),
            gates: BlockRam::new(64 * warps as usize),
            next_gate: PriorityEncoder::new(48),
            first_taken: PriorityEncoder::new(32),
            all_warps: Param::new(low_bits(warps)),
            ..Self::default()
        }
    }
}

impl Logic for ThreadScheduler {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, events, paths, barriers, pcs, tops, warps, masks, gates
        );
        dff_setup!(
            self, clock, step, current, request, threads, gate, key, unseen
        );
        dff_setup!(
            self,
            clock,
            visited,
            chosen,
            has_mask,
            split_warps,
            interleaving_warps
        );

        // What comes in. Only an event that stops its warp is queued, so a warp has one at most.
        self.events.reset.next = self.reset.val();
        self.events.push.valid.next = self.event_valid.val()
            & (self.path.val().parks | (self.path.val().request == PathRequest::None));
        self.events.push.payload.next = self.event.val();
        self.events.pop.ready.next = self.step.q.val() == ThreadStep::Idle;
        self.paths.reset.next = self.reset.val();
        self.paths.push.valid.next = self.event_valid.val()
            & (self.path.val().parks | (self.path.val().request == PathRequest::None));
        self.paths.push.payload.next = self.path.val();
        self.paths.pop.ready.next = self.step.q.val() == ThreadStep::Idle;
        self.barriers.start.next.valid =
            self.event_valid.val() & (self.event.val().change == FlowChange::Start);
        self.barriers.start.next.warp = self.event.val().warp;
        self.barriers.change.next.valid = self.event_valid.val()
            & ((self.path.val().request == PathRequest::Join)
                | (self.path.val().request == PathRequest::Leave)
                | (self.path.val().request == PathRequest::Wait));
        self.barriers.change.next.warp = self.event.val().warp;
        self.barriers.change.next.barrier = self.path.val().barrier;
        self.barriers.change.next.threads = self.event.val().taken;
        self.barriers.change.next.joins = self.path.val().request == PathRequest::Join;
        self.masks.write_enable.next = self.mask.val().valid;
        self.masks.write_address.next = self.mask.val().warp;
        self.masks.write_data.next = self.mask.val().members;
        self.set.next = self.has_mask.q.val();
        if self.mask.val().valid {
            self.set.next = (self.set.val()).replace_bit(self.mask.val().warp.index(), true);
        }

        // The current warp's entry in each RAM.
        self.issued.next = self.current.q.val().top;
        self.warps.read_address.next = self.current.q.val().warp;
        self.stored.next = self.warps.read_data.val();
        self.masks.read_address.next = self.current.q.val().warp;
        self.next_gate.requests.next = bit_cast::<64, 48>(self.unseen.q.val());
        self.visited.d.next = self.next_gate.lowest.val();
        self.gates.read_address.next = (bit_cast::<12, 6>(self.current.q.val().warp) << 6)
            | bit_cast::<12, 6>(self.next_gate.lowest.val());
        self.gates.write_enable.next = false;
        self.gates.write_address.next = (bit_cast::<12, 6>(self.current.q.val().warp) << 6)
            | bit_cast::<12, 6>(self.key.q.val());
        self.gates.write_data.next = self.gate.q.val();
        self.barriers.read_warp.next = self.current.q.val().warp;
        self.barriers.read_barrier.next = self.next_gate.lowest.val().get_bits::<4>(0);
        self.first_taken.requests.next = bit_cast::<64, 32>(self.current.q.val().taken);
        self.pcs.reset.next = self.reset.val();
        self.pcs.warp.next = self.current.q.val().warp;
        self.pcs.park.next.threads = 0.into();
        self.pcs.park.next.pc = self.issued.val().next_pc;
        self.pcs.candidates.next = 0.into();

        self.ready.next = self.threads.q.val().live
            & !(self.threads.q.val().blocked | self.threads.q.val().yielded);
        self.arriving.next = (self.current.q.val().taken & self.masks.read_data.val())
            .replace_bit(self.key.q.val().get_bits::<5>(0).index(), true);
        self.diverges.next = self.step.q.val() == ThreadStep::Diverge;
        self.finished.next.valid = false;
        match self.step.q.val() {
            ThreadStep::Idle => {
                self.current.d.next = self.events.pop.payload.val();
                self.request.d.next = self.paths.pop.payload.val();
                if self.events.pop.valid.val() {
                    self.step.d.next = ThreadStep::Apply;
                }
            }
            ThreadStep::Apply => {
                self.pcs.park.next.threads = self.issued.val().mask;
                self.threads.d.next = self.stored.val();
                self.unseen.d.next = self.stored.val().gates;
                self.chosen.d.next.threads = self.issued.val().mask;
                self.chosen.d.next.pc = self.current.q.val().target;
                self.step.d.next = ThreadStep::Check;
                match self.current.q.val().change {
                    FlowChange::Start => {
                        self.threads.d.next = self.fresh.val();
                        self.threads.d.next.live = self.issued.val().mask;
                        self.chosen.d.next.pc = self.issued.val().next_pc;
                        self.step.d.next = ThreadStep::Run;
                    }
                    FlowChange::Branch => {
                        self.step.d.next = ThreadStep::Diverge;
                        if self.current.q.val().taken == self.issued.val().mask {
                            self.step.d.next = ThreadStep::Run;
                        }
                    }
                    FlowChange::Exit => {
                        self.threads.d.next.live =
                            self.stored.val().live & !self.current.q.val().taken;
                    }
                    FlowChange::Reconverge => {}
                }
                match self.request.q.val().request {
                    PathRequest::Wait => {
                        self.key.d.next = bit_cast::<6, 4>(self.request.q.val().barrier) | 32;
                        self.unseen.d.next = self.stored.val().gates
                            & ((bits::<48>(1) << 32) << self.request.q.val().barrier);
                        self.gate.d.next.members = 0.into();
                        self.gate.d.next.arrived = self.current.q.val().taken;
                        self.step.d.next = ThreadStep::Gather;
                    }
                    PathRequest::Synchronize => {
                        self.key.d.next = self.first_taken.lowest.val();
                        self.unseen.d.next = self.stored.val().gates & 0xffff_ffff_u64;
                        self.step.d.next = ThreadStep::Members;
                    }
                    PathRequest::Barrier => {
                        self.threads.d.next.blocked =
                            self.stored.val().blocked | self.current.q.val().taken;
                        self.threads.d.next.at_barrier =
                            self.stored.val().at_barrier | self.current.q.val().taken;
                        self.threads.d.next.counted =
                            self.stored.val().counted | self.request.q.val().counted;
                        self.threads.d.next.warp_in_block = self.request.q.val().warp_in_block;
                    }
                    PathRequest::Yield => {
                        self.threads.d.next.yielded =
                            self.stored.val().yielded | self.current.q.val().taken;
                        self.threads.d.next.strayed = true;
                    }
                    PathRequest::Regroup => {
                        self.threads.d.next.yielded = 0.into();
                        self.step.d.next = ThreadStep::Conclude;
                    }
                    PathRequest::HandOver => {
                        self.pcs.candidates.next = self.stored.val().live
                            & !(self.stored.val().blocked | self.issued.val().mask);
                        self.step.d.next = ThreadStep::Search;
                    }
                    _ => {}
                }
            }
            ThreadStep::Diverge => {
                self.pcs.park.next.threads = self.current.q.val().taken;
                self.pcs.park.next.pc = self.current.q.val().target;
                self.pcs.candidates.next = self.ready.val();
                self.step.d.next = ThreadStep::Search;
            }
            ThreadStep::Members => {
                if self
                    .has_mask
                    .q
                    .val()
                    .get_bit(self.current.q.val().warp.index())
                {
                    self.set.next =
                        (self.set.val()).replace_bit(self.current.q.val().warp.index(), false);
                    // Threads outside the leader's mask have one of their own, and come again.
                    self.pcs.park.next.threads = self.current.q.val().taken & !self.arriving.val();
                    self.pcs.park.next.pc = self.issued.val().next_pc - 1;
                    self.gate.d.next.members = self.masks.read_data.val();
                    self.gate.d.next.arrived = self.arriving.val();
                    self.step.d.next = ThreadStep::Gather;
                }
            }
            ThreadStep::Gather => {
                self.step.d.next = ThreadStep::Merge;
                if !self.next_gate.any.val() {
                    self.gates.write_enable.next = true;
                    self.threads.d.next.blocked =
                        self.threads.q.val().blocked | self.gate.q.val().arrived;
                    self.threads.d.next.gates =
                        self.threads.q.val().gates | (bits::<48>(1) << self.key.q.val());
                    self.unseen.d.next =
                        self.threads.q.val().gates | (bits::<48>(1) << self.key.q.val());
                    self.step.d.next = ThreadStep::Check;
                }
            }
            ThreadStep::Merge => {
                self.unseen.d.next = self.unseen.q.val() & !(bits::<48>(1) << self.visited.q.val());
                if self.gates.read_data.val().members == self.gate.q.val().members {
                    self.gate.d.next.arrived =
                        self.gate.q.val().arrived | self.gates.read_data.val().arrived;
                    self.threads.d.next.gates =
                        self.threads.q.val().gates & !(bits::<48>(1) << self.visited.q.val());
                }
                self.step.d.next = ThreadStep::Gather;
            }
            ThreadStep::Check => {
                self.step.d.next = ThreadStep::Conclude;
                if self.next_gate.any.val() {
                    self.step.d.next = ThreadStep::Open;
                }
            }
            ThreadStep::Open => {
                self.unseen.d.next = self.unseen.q.val() & !(bits::<48>(1) << self.visited.q.val());
                // The threads that the gate still waits for.
                self.arriving.next = self.gates.read_data.val().members
                    & self.threads.q.val().live
                    & !self.gates.read_data.val().arrived;
                if self.visited.q.val().get_bit(5) {
                    self.arriving.next = self.barriers.members.val() & self.ready.val();
                }
                if !self.arriving.val().any() {
                    self.threads.d.next.blocked =
                        self.threads.q.val().blocked & !self.gates.read_data.val().arrived;
                    self.threads.d.next.gates =
                        self.threads.q.val().gates & !(bits::<48>(1) << self.visited.q.val());
                }
                self.step.d.next = ThreadStep::Check;
            }
            ThreadStep::Conclude => {
                self.pcs.candidates.next = self.ready.val();
                if self.ready.val().any() {
                    self.step.d.next = ThreadStep::Search;
                } else if self.threads.q.val().yielded.any() {
                    self.threads.d.next.yielded = 0.into();
                } else if !self.threads.q.val().live.any() {
                    self.finished.next.valid = true;
                    self.step.d.next = ThreadStep::Idle;
                } else if self.threads.q.val().at_barrier == self.threads.q.val().live {
                    self.step.d.next = ThreadStep::Arrive;
                } else {
                    self.step.d.next = ThreadStep::Stuck;
                }
            }
            ThreadStep::Arrive => {
                if self.arrival.ready.val() {
                    self.threads.d.next.blocked = 0.into();
                    self.threads.d.next.at_barrier = 0.into();
                    self.threads.d.next.counted = 0.into();
                    self.step.d.next = ThreadStep::Conclude;
                }
            }
            ThreadStep::Search => {
                // Threads that have yielded at the same PC come along.
                self.arriving.next = self.pcs.lowest.val().threads
                    & self.threads.q.val().live
                    & !self.threads.q.val().blocked;
                self.chosen.d.next.threads = self.arriving.val();
                self.chosen.d.next.pc = self.pcs.lowest.val().pc;
                if self.pcs.found.val() {
                    self.threads.d.next.yielded =
                        self.threads.q.val().yielded & !self.arriving.val();
                    self.threads.d.next.strayed = self.threads.q.val().strayed
                        & (self.arriving.val() != self.threads.q.val().live);
                    self.step.d.next = ThreadStep::Run;
                }
            }
            ThreadStep::Run => {
                self.split_warps.d.next = self.all_warps.val()
                    & self.split_warps.q.val().replace_bit(
                        self.current.q.val().warp.index(),
                        self.chosen.q.val().threads != self.threads.q.val().live,
                    );
                self.interleaving_warps.d.next = self.all_warps.val()
                    & self.interleaving_warps.q.val().replace_bit(
                        self.current.q.val().warp.index(),
                        !self.threads.q.val().strayed
                            & (self.ready.val() & !self.chosen.q.val().threads).any(),
                    );
                self.step.d.next = ThreadStep::Idle;
            }
            ThreadStep::Stuck => {}
        }
        self.has_mask.d.next = self.set.val() & self.all_warps.val();

        // What goes out.
        self.redirect.next.valid = self.step.q.val() == ThreadStep::Run;
        self.redirect.next.warp = self.current.q.val().warp;
        self.redirect.next.pc = self.chosen.q.val().pc;
        self.finished.next.warp = self.current.q.val().warp;
        self.warps.write_enable.next = self.redirect.val().valid;
        self.warps.write_address.next = self.current.q.val().warp;
        self.warps.write_data.next = self.threads.q.val();
        self.tops.write_enable.next = self.redirect.val().valid;
        self.tops.write_address.next = self.current.q.val().warp;
        self.tops.write_data.next = self.chosen.q.val().threads;
        self.tops.read_address.next = self.read_warp.val();
        self.read_top.next.reconvergence_pc = 0xf_ffff.into();
        self.read_top.next.next_pc = 0.into();
        self.read_top.next.mask = self.tops.read_data.val();
        self.lives.clock.next = self.clock.val();
        self.lives.write_enable.next = self.redirect.val().valid;
        self.lives.write_address.next = self.current.q.val().warp;
        self.lives.write_data.next = self.threads.q.val().live;
        self.lives.read_address.next = self.peek_warp.val();
        self.live.next = self.lives.read_data.val();
        self.split.next = self.split_warps.q.val();
        self.interleaving.next = self.interleaving_warps.q.val();

        self.member.next.warp = self.current.q.val().warp;
        self.member.next.warp_in_block = self.threads.q.val().warp_in_block;
        self.arrival.valid.next = self.step.q.val() == ThreadStep::Arrive;
        self.arrival.payload.next.valid = true;
        self.arrival.payload.next.member = self.member.val();
        self.arrival.payload.next.threads = self.threads.q.val().counted;

        self.trace.next.valid = self.redirect.val().valid;
        self.trace.next.warp = self.current.q.val().warp;
        self.trace.next.level = 0.into();
        self.trace.next.top = true;
        self.trace.next.reconvergence_pc = 0xf_ffff.into();
        self.trace.next.next_pc = self.chosen.q.val().pc;
        self.trace.next.mask = self.chosen.q.val().threads;

        self.fault.next.cause = FaultCause::None;
        if self.step.q.val() == ThreadStep::Stuck {
            self.fault.next.cause = FaultCause::Deadlock;
        }
        self.fault.next.warp = self.current.q.val().warp;
        self.fault.next.pc = self.issued.val().next_pc - 1;
        self.fault.next.threads = self.issued.val().mask;
        self.fault.next.address = 0.into();

        if self.reset.val() {
            self.step.d.next = ThreadStep::Idle;
            self.has_mask.d.next = 0.into();
        }
    }
}
