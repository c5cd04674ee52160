//! The SIMT stack: which of a warp's threads run, and where the others wait.

mod branch_order;

pub use branch_order::SideChooser;

use crate::common::LongFifo;
use crate::prelude::*;

/// Some threads that run together.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct StackEntry {
    /// Where they stop to wait for the entry beneath; all ones for nowhere.
    pub reconvergence_pc: Pc,
    pub next_pc: Pc,
    pub mask: ThreadMask,
}

/// Why a warp cannot simply go on to its next instruction.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
pub enum FlowChange {
    /// The warp is new. `top` is its only entry.
    Start,
    /// The threads in `taken` go to `target`.
    Branch,
    /// The threads in `taken` end.
    Exit,
    /// The next instruction is at the reconvergence PC.
    Reconverge,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct FlowEvent {
    pub change: FlowChange,
    pub warp: WarpId,
    /// The warp's top entry, with the PC that follows the instruction.
    pub top: StackEntry,
    /// Some of the top's threads, and at least one.
    pub taken: ThreadMask,
    pub target: Pc,
    /// Where a branch's two sides meet; all ones to keep the top's.
    pub reconvergence_pc: Pc,
}

#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct WarpStack {
    /// How many entries lie beneath the top.
    depth: Bits<6>,
    /// The threads that have not exited. Masking each popped entry with it takes an exited thread
    /// out of all of them at once.
    live: ThreadMask,
}

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum StackState {
    Idle,
    /// Applies the event to the top entry.
    Apply,
    /// Pushes the entry with which both sides go on once they have met.
    PushJoin,
    /// Pushes the side that runs second.
    PushSide,
    /// Lets the warp run if its top entry has work to do.
    Settle,
    Pop,
    Overflow,
}

/// Every warp's stack. The top entries are in LUT RAM for the issue stage to read, and the rest in
/// block RAM.
///
/// A warp stands still from its event until its `redirect`, so it has one event at a time and the
/// queue of them never fills. A uniform branch takes four cycles here, a divergent one six, and
/// each pop two more.
#[derive(LogicBlock, Default)]
pub struct SimtStack {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub event_valid: Signal<In, Bit>,
    pub event: Signal<In, FlowEvent>,
    /// The event's warp goes on from this PC.
    pub redirect: Signal<Out, WarpPc>,
    /// Or else it has no thread left.
    pub finished: Signal<Out, WarpEvent>,
    /// Or else its stack is full. This stays until reset.
    pub fault: Signal<Out, Fault>,

    pub read_warp: Signal<In, WarpId>,
    /// The top entry of `read_warp` as of its last redirect, within the cycle.
    pub read_top: Signal<Out, StackEntry>,

    /// A branch splits a warp.
    pub diverges: Signal<Out, Bit>,
    pub trace: Signal<Out, StackTrace>,

    events: LongFifo<FlowEvent>,
    state: DFF<StackState>,
    current: DFF<FlowEvent>,
    top: DFF<StackEntry>,
    stack: DFF<WarpStack>,
    /// Where the sides of the current branch meet.
    meeting_pc: DFF<Pc>,
    taken_side: Signal<Local, StackEntry>,
    fallthrough_side: Signal<Local, StackEntry>,
    chooser: SideChooser,
    /// The branch's sides meet before the top's reconvergence PC.
    needs_join: DFF<Bit>,
    /// These two are ready in `PushSide`.
    taken_first: DFF<Bit>,
    both_run: DFF<Bit>,
    push: Signal<Local, Bit>,
    written: Signal<Local, StackEntry>,
    issued: Signal<Local, StackEntry>,
    base: Signal<Local, Bits<12>>,
    tops: LutRam<StackEntry, 6>,
    stacks: LutRam<WarpStack, 6>,
    entries: BlockRam<StackEntry, 12>,
    max_depth: Param<Bits<6>>,
    depth_bits: Param<Bits<3>>,
    tag: Tag<Self>,
}

impl SimtStack {
    pub fn new(config: &Config) -> Self {
        let (warps, depth) = (config.warps(), config.stack_depth().next_power_of_two());
        Self {
            events: LongFifo::new(warps),
            chooser: SideChooser::new(config),
            tops: LutRam::new(warps as usize),
            stacks: LutRam::new(warps as usize),
            entries: BlockRam::new((warps * depth) as usize),
            max_depth: Param::number(config.stack_depth() - 1),
            depth_bits: Param::number(depth.ilog2()),
            ..Self::default()
        }
    }
}

impl Logic for SimtStack {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, events, chooser, tops, stacks, entries);
        clock!(self, clock, needs_join, taken_first, both_run);
        dff_setup!(self, clock, state, current, top, stack, meeting_pc);
        self.events.reset.next = self.reset.val();
        self.events.push.valid.next = self.event_valid.val();
        self.events.push.payload.next = self.event.val();
        self.events.pop.ready.next = self.state.q.val() == StackState::Idle;

        self.taken_side.next.reconvergence_pc = self.meeting_pc.q.val();
        self.taken_side.next.next_pc = self.current.q.val().target;
        self.taken_side.next.mask = self.current.q.val().taken;
        self.fallthrough_side.next.reconvergence_pc = self.meeting_pc.q.val();
        self.fallthrough_side.next.next_pc = self.top.q.val().next_pc;
        self.fallthrough_side.next.mask = self.top.q.val().mask & !self.current.q.val().taken;
        self.chooser.taken.next = self.taken_side.val().mask;
        self.chooser.fallthrough.next = self.fallthrough_side.val().mask;
        // A side that is already where the two meet has nothing to run, and so goes second.
        self.taken_first.d.next = (self.fallthrough_side.val().next_pc == self.meeting_pc.q.val())
            | (self.chooser.taken_first.val()
                & (self.taken_side.val().next_pc != self.meeting_pc.q.val()));

        self.both_run.d.next = (self.taken_side.val().next_pc != self.meeting_pc.q.val())
            & (self.fallthrough_side.val().next_pc != self.meeting_pc.q.val());
        // If the top stops there anyway, the entry beneath it already is the join. This is why a
        // loop does not grow the stack.
        self.needs_join.d.next = !self.current.q.val().reconvergence_pc.all()
            & (self.current.q.val().reconvergence_pc != self.top.q.val().reconvergence_pc);

        self.push.next = false;
        self.written.next = self.top.q.val();
        self.diverges.next = false;
        self.redirect.next.valid = false;
        self.finished.next.valid = false;
        self.fault.next.cause = FaultCause::None;
        match self.state.q.val() {
            StackState::Idle => {
                self.current.d.next = self.events.pop.payload.val();
                self.top.d.next = self.events.pop.payload.val().top;
                if self.events.pop.valid.val() {
                    self.state.d.next = StackState::Apply;
                }
            }
            StackState::Apply => {
                self.state.d.next = StackState::Settle;
                self.stack.d.next = self.stacks.read_data.val();
                self.meeting_pc.d.next = self.current.q.val().reconvergence_pc;
                if self.current.q.val().reconvergence_pc.all() {
                    self.meeting_pc.d.next = self.top.q.val().reconvergence_pc;
                }
                match self.current.q.val().change {
                    FlowChange::Start => {
                        self.stack.d.next.depth = 0.into();
                        self.stack.d.next.live = self.top.q.val().mask;
                    }
                    FlowChange::Branch => {
                        self.diverges.next = self.fallthrough_side.val().mask.any();
                        if self.diverges.val() {
                            self.state.d.next = StackState::PushJoin;
                        } else {
                            self.top.d.next.next_pc = self.current.q.val().target;
                        }
                    }
                    FlowChange::Exit => {
                        self.top.d.next.mask = self.fallthrough_side.val().mask;
                        self.stack.d.next.live =
                            self.stacks.read_data.val().live & !self.current.q.val().taken;
                    }
                    FlowChange::Reconverge => self.state.d.next = StackState::Settle,
                }
            }
            StackState::PushJoin => {
                self.push.next = self.needs_join.q.val();
                self.written.next.next_pc = self.meeting_pc.q.val();
                self.state.d.next = StackState::PushSide;
            }
            StackState::PushSide => {
                self.top.d.next = self.fallthrough_side.val();
                self.written.next = self.taken_side.val();
                if self.taken_first.q.val() {
                    self.top.d.next = self.taken_side.val();
                    self.written.next = self.fallthrough_side.val();
                }
                self.push.next = self.both_run.q.val();
                self.state.d.next = StackState::Settle;
            }
            StackState::Settle => {
                self.state.d.next = StackState::Idle;
                if self.top.q.val().mask.any()
                    & (self.top.q.val().next_pc != self.top.q.val().reconvergence_pc)
                {
                    self.redirect.next.valid = true;
                } else if self.stack.q.val().depth.any() {
                    self.state.d.next = StackState::Pop;
                } else {
                    self.finished.next.valid = true;
                }
            }
            StackState::Pop => {
                self.top.d.next = self.entries.read_data.val();
                self.top.d.next.mask = self.entries.read_data.val().mask & self.stack.q.val().live;
                self.stack.d.next.depth = self.stack.q.val().depth - 1;
                self.state.d.next = StackState::Settle;
            }
            StackState::Overflow => self.fault.next.cause = FaultCause::StackOverflow,
        }
        if self.push.val() & (self.stack.q.val().depth == self.max_depth.val()) {
            self.push.next = false;
            self.state.d.next = StackState::Overflow;
        }
        if self.push.val() {
            self.stack.d.next.depth = self.stack.q.val().depth + 1;
        }

        self.base.next = bit_cast::<12, 6>(self.current.q.val().warp) << self.depth_bits.val();
        self.entries.write_enable.next = self.push.val();
        self.entries.write_address.next =
            self.base.val() | bit_cast::<12, 6>(self.stack.q.val().depth);
        self.entries.write_data.next = self.written.val();
        self.entries.read_address.next =
            self.base.val() | bit_cast::<12, 6>(self.stack.q.val().depth - 1);
        self.stacks.write_enable.next = self.state.q.val() == StackState::Settle;
        self.stacks.write_address.next = self.current.q.val().warp;
        self.stacks.write_data.next = self.stack.q.val();
        self.stacks.read_address.next = self.current.q.val().warp;
        self.tops.write_enable.next = self.state.q.val() == StackState::Settle;
        self.tops.write_address.next = self.current.q.val().warp;
        self.tops.write_data.next = self.top.q.val();
        self.tops.read_address.next = self.read_warp.val();
        self.read_top.next = self.tops.read_data.val();

        self.redirect.next.warp = self.current.q.val().warp;
        self.redirect.next.pc = self.top.q.val().next_pc;
        self.finished.next.warp = self.current.q.val().warp;
        self.trace.next.valid = self.push.val() | self.redirect.val().valid;
        self.trace.next.warp = self.current.q.val().warp;
        self.trace.next.level = self.stack.q.val().depth;
        self.trace.next.top = self.redirect.val().valid;
        self.trace.next.reconvergence_pc = self.written.val().reconvergence_pc;
        self.trace.next.next_pc = self.written.val().next_pc;
        self.trace.next.mask = self.written.val().mask;

        // The branch as it issued, since `top` may already hold one of its sides.
        self.issued.next = self.current.q.val().top;
        self.fault.next.warp = self.current.q.val().warp;
        self.fault.next.pc = self.issued.val().next_pc - 1;
        self.fault.next.threads = self.issued.val().mask;
        self.fault.next.address = 0.into();

        if self.reset.val() {
            self.state.d.next = StackState::Idle;
        }
    }
}
