use super::{IssueQueue, Sequencer};
use crate::common::PipelineRegister;
use crate::prelude::*;

/// Takes committed instructions to the collectors. Each unit has a queue, so that a load that has to
/// wait holds up no arithmetic.
#[derive(LogicBlock, Default)]
pub struct Outlet {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// By way, from each [`Commit`](super::Commit).
    pub sent: Vec<Signal<In, Bit>>,
    pub skipped: Vec<Signal<In, Bit>>,
    pub issued: Vec<Signal<In, Issued>>,
    pub arithmetic: Sender<Issued>,
    pub memory: Sender<Issued>,
    /// By unit, with memory first: how many places in its queue came free in the previous cycle.
    /// An instruction that is skipped gives up its place at once.
    pub places: [Signal<Out, Bits<3>>; 2],

    /// By unit, as are the next two.
    queues: [IssueQueue; 2],
    /// The collectors are far away, so what goes to them and what comes back is registered.
    heads: [PipelineRegister<Issued>; 2],
    freed: [DFF<Bits<3>>; 2],
    sequencer: Sequencer,
    instruction: Signal<Local, Issued>,
    is_its_unit: Signal<Local, Bit>,
    count: Signal<Local, Bits<3>>,
    tag: Tag<Self>,
}

impl Outlet {
    pub fn new(config: &Config) -> Self {
        let ways = config.issue_width();
        Self {
            sent: many(ways),
            skipped: many(ways),
            issued: many(ways),
            queues: std::array::from_fn(|_| IssueQueue::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for Outlet {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, sequencer);
        self.sequencer.reset.next = self.reset.val();
        Sender::<Issued>::join(&mut self.queues[0].pop, &mut self.sequencer.instruction);
        Sender::<Issued>::join(&mut self.sequencer.parts, &mut self.heads[0].push);
        Sender::<Issued>::link(&mut self.memory, &mut self.heads[0].pop);
        Sender::<Issued>::join(&mut self.queues[1].pop, &mut self.heads[1].push);
        Sender::<Issued>::link(&mut self.arithmetic, &mut self.heads[1].pop);

        for unit in 0..2 {
            self.queues[unit].clock.next = self.clock.val();
            self.queues[unit].reset.next = self.reset.val();
            self.heads[unit].clock.next = self.clock.val();
            self.heads[unit].reset.next = self.reset.val();
            self.count.next = 0.into();
            if unit == 0 {
                self.count.next = self.count.val()
                    + (self.queues[0].pop.valid.val() & self.sequencer.instruction.ready.val());
            } else {
                self.count.next = self.count.val()
                    + (self.queues[1].pop.valid.val() & self.heads[1].push.ready.val());
            }
            for way in 0..self.sent.len() {
                self.instruction.next = self.issued[way].val();
                self.is_its_unit.next =
                    (self.instruction.val().unit == Unit::Memory) == (unit == 0);
                self.queues[unit].pushes[way].next = self.sent[way].val() & self.is_its_unit.val();
                self.queues[unit].issued[way].next = self.instruction.val();
                self.count.next =
                    self.count.val() + (self.skipped[way].val() & self.is_its_unit.val());
            }
            self.freed[unit].clock.next = self.clock.val();
            self.freed[unit].d.next = self.count.val();
            if self.reset.val() {
                self.freed[unit].d.next = 0.into();
            }
            self.places[unit].next = self.freed[unit].q.val();
        }
    }
}
