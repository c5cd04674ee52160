use crate::common::Fifo;
use crate::prelude::*;

/// The instructions that wait for one unit's collectors. It takes `issue_width` of them in a cycle.
///
/// A RAM has one write port, so with a width of two there are two queues of `depth` each, filled and emptied in turn.
#[derive(LogicBlock, Default)]
pub struct IssueQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// By way, the older first. The queue must have room.
    pub pushes: Vec<Signal<In, Bit>>,
    pub issued: Vec<Signal<In, Issued>>,
    pub pop: Sender<Issued>,

    banks: Vec<Fifo<Issued>>,
    /// Which bank gets the next instruction, and which has the oldest.
    tail: DFF<Bit>,
    head: DFF<Bit>,
    place: Signal<Local, Bit>,
    is_dual: Param<Bit>,
    tag: Tag<Self>,
}

impl IssueQueue {
    pub fn new(config: &Config, depth: u32) -> Self {
        let ways = config.issue_width();
        Self {
            pushes: many(ways),
            issued: many(ways),
            banks: each(ways, |_| Fifo::new(depth)),
            is_dual: Param::new(ways > 1),
            ..Self::default()
        }
    }
}

impl Logic for IssueQueue {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, tail, head);
        self.place.next = self.head.q.val() & self.is_dual.val();
        for bank in 0..self.banks.len() {
            self.banks[bank].clock.next = self.clock.val();
            self.banks[bank].reset.next = self.reset.val();
            self.banks[bank].push.valid.next = false;
            self.banks[bank].push.payload.next = self.issued[0].val();
            self.banks[bank].pop.ready.next =
                self.pop.ready.val() & (self.place.val() == (bank == 1));
            if (bank == 0) | self.place.val() {
                self.pop.valid.next = self.banks[bank].pop.valid.val();
                self.pop.payload.next = self.banks[bank].pop.payload.val();
            }
        }
        self.head.d.next = self.place.val() ^ (self.pop.valid.val() & self.pop.ready.val());

        self.place.next = self.tail.q.val() & self.is_dual.val();
        for way in 0..self.pushes.len() {
            for bank in 0..self.banks.len() {
                if self.pushes[way].val() & (self.place.val() == (bank == 1)) {
                    self.banks[bank].push.valid.next = true;
                    self.banks[bank].push.payload.next = self.issued[way].val();
                }
            }
            self.place.next = self.place.val() ^ self.pushes[way].val();
        }
        self.tail.d.next = self.place.val();
        if self.reset.val() {
            self.tail.d.next = false;
            self.head.d.next = false;
        }
    }
}
