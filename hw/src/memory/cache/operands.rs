use super::Shape;
use crate::common::{Fifo, Occupancy, ShiftQueue};
use crate::prelude::*;

/// A queue this short is a row of registers, which takes no logic.
const SHORT: u32 = 6;

/// The operands of stores and atomics, from the request until they are used. They are used in order,
/// each by the level below or by the atomic unit.
#[derive(LogicBlock, Default)]
pub struct OperandQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Only with `has_room`.
    pub push: Signal<In, Bit>,
    pub newest: Signal<In, Modification>,
    pub has_room: Signal<Out, Bit>,
    /// The tags have planned for the oldest operands that had no plan, and they may go to the level below.
    pub planned: Signal<In, Bit>,
    pub forwards: Signal<In, Bit>,

    /// Who may take `oldest`.
    pub to_forward: Signal<Out, Bit>,
    pub to_modify: Signal<Out, Bit>,
    pub oldest: Signal<Out, Modification>,
    pub pop: Signal<In, Bit>,
    /// A place comes free, a cycle after `pop`.
    pub freed: Signal<Out, Bit>,

    /// One of these two is built.
    registers: Vec<ShiftQueue<Modification>>,
    ram: Vec<Fifo<Modification>>,
    users: Fifo<Bit>,
    held: Occupancy,
    popped: DFF<Bit>,
    has_oldest: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl OperandQueue {
    pub fn new(shape: &Shape) -> Self {
        Self {
            registers: only_if(shape.writes <= SHORT, || ShiftQueue::new(shape.writes)),
            ram: only_if(shape.writes > SHORT, || Fifo::new(shape.writes)),
            users: Fifo::new(shape.writes),
            held: Occupancy::new(shape.writes),
            ..Self::default()
        }
    }
}

impl Logic for OperandQueue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, users, held, popped);
        for built in 0..self.registers.len() {
            self.registers[built].clock.next = self.clock.val();
            self.registers[built].reset.next = self.reset.val();
            self.registers[built].push.next = self.push.val();
            self.registers[built].newest.next = self.newest.val();
            self.registers[built].pop.ready.next = self.pop.val();
            self.has_oldest.next = self.registers[built].pop.valid.val();
            self.oldest.next = self.registers[built].pop.payload.val();
        }
        for built in 0..self.ram.len() {
            self.ram[built].clock.next = self.clock.val();
            self.ram[built].reset.next = self.reset.val();
            self.ram[built].push.valid.next = self.push.val();
            self.ram[built].push.payload.next = self.newest.val();
            self.ram[built].pop.ready.next = self.pop.val();
            self.has_oldest.next = self.ram[built].pop.valid.val();
            self.oldest.next = self.ram[built].pop.payload.val();
        }

        self.users.reset.next = self.reset.val();
        self.users.push.valid.next = self.planned.val();
        self.users.push.payload.next = self.forwards.val();
        self.users.pop.ready.next = self.pop.val();
        self.has_oldest.next = self.has_oldest.val() & self.users.pop.valid.val();
        self.to_forward.next = self.has_oldest.val() & self.users.pop.payload.val();
        self.to_modify.next = self.has_oldest.val() & !self.users.pop.payload.val();

        self.popped.d.next = self.pop.val() & !self.reset.val();
        self.freed.next = self.popped.q.val();
        self.held.reset.next = self.reset.val();
        self.held.enters.next = self.push.val();
        self.held.leaves.next = self.popped.q.val();
        self.has_room.next = !self.held.full.val();
    }
}
