use super::Task;
use crate::common::RoundRobin;
use crate::prelude::*;
use crate::units::Unit;

/// How many collectors a partition has: those of the key, and one more if it has added units.
pub fn collector_count(config: &Config) -> u32 {
    config.collectors() + Unit::added(config).min(1)
}

/// A bit for each collector that takes instructions for the unit at this position in the table.
pub fn collectors_for(unit: u32, config: &Config) -> u32 {
    let arithmetic = (config.collectors() - 1).max(1);
    match unit {
        0 if config.collectors() == 1 => 1,
        0 => 1 << (collector_count(config) - 1),
        1 => (1 << arithmetic) - 1,
        _ => 1 << arithmetic,
    }
}

/// Whether a collector serves several units.
pub(super) fn is_shared(collector: u32, config: &Config) -> bool {
    let served =
        (0..Unit::count(config)).filter(|&unit| collectors_for(unit, config) >> collector & 1 == 1);
    served.count() > 1
}

/// Gives issued instructions to their collectors. Combinational but for whose turn it is, when units
/// that share their collectors have an instruction in the same cycle.
///
/// The last collector takes every load and store, which keeps them in order, and keeps a stalled
/// load/store unit from tying up the others. The added units share one for the same reason.
/// Each warp uses one of the rest for arithmetic, so its instructions for a unit never overtake each other.
/// With `collectors=1`, loads, stores and arithmetic all share the first.
#[derive(LogicBlock, Default)]
pub struct CollectorAllocator {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub tasks: Bundle<Unit, Receiver<Task>>,
    /// `valid` is high only with `ready`.
    pub collectors: Vec<Sender<Task>>,

    free: Signal<Local, Bits<64>>,
    task: Signal<Local, Task>,
    operation: Signal<Local, Operation>,
    destination: Signal<Local, Destination>,
    /// By warp: its collector for arithmetic.
    own_collectors: Vec<Param<Bits<6>>>,
    /// These six are by unit.
    last_collectors: Vec<Param<Bits<6>>>,
    choices: Vec<Signal<Local, Bits<6>>>,
    goes: Vec<Signal<Local, Bit>>,
    usable: Vec<Param<Bits<64>>>,
    shares: Vec<Param<Bit>>,
    ranks: Vec<Param<Bits<6>>>,
    /// By rank: the units that share collectors and have an instruction. After a reset the last unit
    /// in the table has the first turn.
    rivals: Signal<Local, Bits<64>>,
    is_contended: Signal<Local, Bit>,
    turn: RoundRobin,
    takes_turn: Signal<Local, Bit>,
    has_payload: Signal<Local, Bit>,
    is_chosen: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl CollectorAllocator {
    pub fn new(config: &Config) -> Self {
        let (collectors, units) = (collector_count(config), Unit::count(config));
        let usable = |unit| collectors_for(unit, config);
        Self {
            tasks: Interface::new(config),
            collectors: many(collectors),
            own_collectors: each(config.warps(), |warp| {
                Param::number(warp % usable(1).count_ones())
            }),
            last_collectors: each(units, |unit| Param::number(usable(unit).ilog2())),
            choices: many(units),
            goes: many(units),
            usable: each(units, |unit| Param::number(usable(unit))),
            shares: each(units, |unit| {
                Param::new(is_shared(usable(unit).ilog2(), config))
            }),
            ranks: each(units, |unit| Param::number(units - 1 - unit)),
            turn: RoundRobin::new(units),
            ..Self::default()
        }
    }
}

impl Logic for CollectorAllocator {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turn);
        self.free.next = 0.into();
        for collector in 0..self.collectors.len() {
            self.free.next =
                (self.free.val()).replace_bit(collector, self.collectors[collector].ready.val());
        }

        self.rivals.next = 0.into();
        self.is_contended.next = false;
        for unit in 0..self.tasks.len() {
            if self.shares[unit].val() & self.tasks[unit].valid.val() {
                self.is_contended.next = self.rivals.val().any();
                self.rivals.next =
                    (self.rivals.val()).replace_bit(self.ranks[unit].val().index(), true);
            }
        }
        self.turn.reset.next = self.reset.val();
        self.turn.requests.next = self.rivals.val();
        self.takes_turn.next = false;

        for unit in 0..self.tasks.len() {
            self.task.next = self.tasks[unit].payload.val();
            self.operation.next = self.task.val().operation;
            self.destination.next = self.operation.val().destination;
            self.choices[unit].next = 0.into();
            for slot in 0..self.own_collectors.len() {
                if self.destination.val().warp.index() == slot {
                    self.choices[unit].next = self.own_collectors[slot].val();
                }
            }
            if unit != 1 {
                self.choices[unit].next = self.last_collectors[unit].val();
            }
            self.tasks[unit].ready.next = self.free.val().get_bit(self.choices[unit].val().index());
            if self.shares[unit].val() & self.is_contended.val() {
                self.tasks[unit].ready.next = self.tasks[unit].ready.val()
                    & (self.turn.choice.val() == self.ranks[unit].val());
                self.takes_turn.next = self.takes_turn.val() | self.tasks[unit].ready.val();
            }
            self.goes[unit].next = self.tasks[unit].valid.val() & self.tasks[unit].ready.val();
        }
        self.turn.take.next = self.takes_turn.val();

        for collector in 0..self.collectors.len() {
            self.collectors[collector].valid.next = false;
            self.has_payload.next = false;
            for unit in 0..self.tasks.len() {
                if self.usable[unit].val().get_bit(collector) {
                    self.is_chosen.next =
                        self.goes[unit].val() & (self.choices[unit].val().index() == collector);
                    if self.is_chosen.val() {
                        self.collectors[collector].valid.next = true;
                    }
                    // A collector that serves one unit needs no multiplexer.
                    if !self.has_payload.val() | self.goes[unit].val() {
                        self.collectors[collector].payload.next = self.tasks[unit].payload.val();
                    }
                    self.has_payload.next = true;
                }
            }
        }
    }
}
