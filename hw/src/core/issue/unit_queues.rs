use super::{IssueQueue, Sequencer, Splitter};
use crate::prelude::*;
use crate::units::Unit;

interface! {
    /// One instruction a cycle on its way into the queues.
    pub struct QueueWayPort <-> ToQueueWay {
        /// In cycle 1: the unit in whose queue an instruction books a place, if any.
        pub booked: Signal<In, UnitSet>,
        /// In cycle 4: `issued` takes its place.
        pub sent: Signal<In, Bit>,
        /// Or it gives the place up, because no thread executes it.
        pub skipped: Signal<In, Bit>,
        pub issued: Signal<In, Issued>,
    }
}

interface! {
    pub struct QueuePort <-> ToQueues {
        pub ways: Bundle<by::Way, QueueWayPort>,
        /// The queues that have a place for the second instruction of a pair.
        pub spare: Signal<Out, UnitSet>,
    }
}

/// A queue of issued instructions for each unit, so that a load that has to wait holds up no arithmetic.
///
/// An instruction books its place as soon as it is selected, so the issue pipeline never stalls.
#[derive(LogicBlock, Default)]
pub struct UnitQueues {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: QueuePort,
    /// No warp may be selected for these units.
    pub full: Signal<Out, UnitSet>,
    /// What enters each queue in this cycle.
    pub entered: Bundle<Unit, Signal<Out, WarpCount>>,
    pub leaving: Bundle<Unit, Sender<Issued>>,

    /// These three are by unit.
    queues: Vec<IssueQueue>,
    /// The collectors are far away, so what comes back from them is registered.
    freed: Vec<DFF<Bits<3>>>,
    /// How many places are booked or taken.
    backlogs: Vec<DFF<Bits<6>>>,
    /// The backlog has reached its limit. Selecting a warp takes the whole cycle, so this is worked out before.
    fills: Vec<DFF<Bit>>,
    sequencer: Sequencer,
    /// By added unit.
    splitters: Vec<Splitter>,

    instruction: Signal<Local, Issued>,
    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    entering: Signal<Local, WarpCount>,
    released: Signal<Local, Bits<3>>,
    freeing: Signal<Local, Bits<3>>,
    backlog: Signal<Local, Bits<6>>,
    /// Bit n says that n more bookings would reach the limit.
    reached: Signal<Local, Bits<3>>,
    /// These two are by unit.
    limits: Vec<Param<Bits<6>>>,
    masks: Vec<Param<Bits<6>>>,
    tag: Tag<Self>,
}

impl UnitQueues {
    pub fn new(config: &Config) -> Self {
        let units = Unit::count(config);
        let depth = |unit| Unit::queue_depth(unit, config);
        Self {
            port: Interface::new(config),
            entered: Interface::new(config),
            leaving: Interface::new(config),
            queues: each(units, |unit| IssueQueue::new(config, depth(unit))),
            masks: each(units, |unit| {
                Param::number(2 * depth(unit) * config.issue_width() - 1)
            }),
            splitters: many(Unit::added(config)),
            freed: many(units),
            backlogs: many(units),
            fills: many(units),
            // A backlog does not yet include the instructions that were selected in the last cycle.
            limits: each(units, |unit| {
                Param::number(match config.issue_width() {
                    1 => depth(unit) - 1,
                    _ => 2 * depth(unit) - 4,
                })
            }),
            ..Self::default()
        }
    }
}

impl Logic for UnitQueues {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, sequencer);
        self.sequencer.reset.next = self.reset.val();
        self.operation.next = self.port.ways[0].issued.val().operation;
        self.destination.next = self.operation.val().destination;
        self.entering.next.warp = self.destination.val().warp;
        self.full.next = 0.into();
        self.port.spare.next = 0.into();

        for unit in 0..self.queues.len() {
            self.queues[unit].clock.next = self.clock.val();
            self.queues[unit].reset.next = self.reset.val();
            // Only the arithmetic unit takes every instruction whole.
            if unit == 0 {
                Sender::<Issued>::join(&mut self.queues[unit].pop, &mut self.sequencer.instruction);
                Sender::<Issued>::link(&mut self.leaving[unit], &mut self.sequencer.parts);
                self.freeing.next = bits::<3>(0)
                    + (self.queues[unit].pop.valid.val() & self.sequencer.instruction.ready.val());
            } else if unit > 1 {
                self.splitters[unit - 2].clock.next = self.clock.val();
                self.splitters[unit - 2].reset.next = self.reset.val();
                Sender::<Issued>::join(
                    &mut self.queues[unit].pop,
                    &mut self.splitters[unit - 2].instruction,
                );
                Sender::<Issued>::link(
                    &mut self.leaving[unit],
                    &mut self.splitters[unit - 2].parts,
                );
                self.freeing.next = bits::<3>(0)
                    + (self.queues[unit].pop.valid.val()
                        & self.splitters[unit - 2].instruction.ready.val());
            } else {
                Sender::<Issued>::link(&mut self.leaving[unit], &mut self.queues[unit].pop);
                self.freeing.next = bits::<3>(0)
                    + (self.queues[unit].pop.valid.val() & self.leaving[unit].ready.val());
            }

            self.entering.next.count = 0.into();
            self.released.next = self.freed[unit].q.val();
            self.backlog.next = self.backlogs[unit].q.val() - bit_cast::<6, 3>(self.released.val());
            self.reached.next = 0.into();
            for bookings in 0..3 {
                self.reached.next = self.reached.val().replace_bit(
                    bookings,
                    self.backlog.val() + bookings.to_bits() >= self.limits[unit].val(),
                );
            }
            for way in 0..self.port.ways.len() {
                if self.port.ways[way].booked.val().get_bit(unit) {
                    self.reached.next = self.reached.val() >> 1;
                }
                self.backlog.next =
                    self.backlog.val() + self.port.ways[way].booked.val().get_bit(unit);
                self.instruction.next = self.port.ways[way].issued.val();
                self.queues[unit].issued[way].next = self.instruction.val();
                self.queues[unit].pushes[way].next = false;
                if self.instruction.val().unit.get_bit(unit) {
                    self.queues[unit].pushes[way].next = self.port.ways[way].sent.val();
                    self.entering.next.count =
                        self.entering.val().count + self.port.ways[way].sent.val();
                    self.freeing.next = self.freeing.val() + self.port.ways[way].skipped.val();
                }
            }
            self.entered[unit].next = self.entering.val();
            self.freed[unit].clock.next = self.clock.val();
            self.freed[unit].d.next = self.freeing.val();
            self.backlogs[unit].clock.next = self.clock.val();
            self.backlogs[unit].d.next = self.backlog.val() & self.masks[unit].val();
            self.fills[unit].clock.next = self.clock.val();
            self.fills[unit].d.next = self.reached.val().get_bit(0) & !self.reset.val();
            if self.reset.val() {
                self.freed[unit].d.next = 0.into();
                self.backlogs[unit].d.next = 0.into();
            }

            self.full.next = (self.full.val()).replace_bit(unit, self.fills[unit].q.val());
            self.port.spare.next = (self.port.spare.val()).replace_bit(
                unit,
                self.backlogs[unit].q.val() <= self.limits[unit].val() + 1,
            );
        }
    }
}
