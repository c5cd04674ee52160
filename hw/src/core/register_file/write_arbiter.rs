use super::operand_reader::skew;
use crate::ports::by::BANKS;
use crate::prelude::*;

/// Decides who writes each bank: port 1 if it has a row for it, and otherwise the lowest that has.
///
/// Port 1 is the arithmetic unit's. Early wake-up relies on its writes never waiting.
///
/// A write on the scalar path is for a row in each of several banks. It takes those that it can get,
/// and waits for the rest. Only ports 0 and 1 have such writes.
#[derive(LogicBlock, Default)]
pub struct WriteArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// `ready` follows within the cycle, and does not depend on that port's own `valid`.
    pub ports: Vec<Receiver<RowWrite>>,
    /// A bit for each bank.
    pub writing: Signal<Out, Bits<4>>,
    /// These two are by bank: its port, and the row.
    pub writers: Vec<Signal<Out, Bits<3>>>,
    pub rows: Vec<Signal<Out, RowWrite>>,

    /// By port: the banks that have taken its present write.
    done: Vec<DFF<Bits<4>>>,
    write: Signal<Local, RowWrite>,
    destination: Signal<Local, Destination>,
    location: Signal<Local, Location>,
    /// The beat whose row of the register is in this bank, modulo 4.
    beat: Signal<Local, Bits<2>>,
    /// The bits in which that differs from the beat that is written.
    difference: Signal<Local, BeatBits>,
    is_wanted: Signal<Local, Bit>,
    served: Signal<Local, Bits<4>>,
    /// The ports, from the one that goes first.
    order: Vec<Param<Bits<3>>>,
    numbers: Vec<Param<Bits<2>>>,
    has_scalar_path: Param<Bit>,
    skew: Param<Bits<2>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl WriteArbiter {
    /// `ports` is from 2 to 8.
    pub fn new(config: &Config, ports: u32) -> Self {
        Self {
            ports: many(ports),
            writers: many(BANKS),
            rows: many(BANKS),
            done: many(ports),
            order: each(ports, |turn| {
                Param::number(if turn < 2 { 1 - turn } else { turn })
            }),
            numbers: each(BANKS, Param::number),
            has_scalar_path: Param::new(config.has_scalar_path()),
            skew: skew(config),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for WriteArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        self.writing.next = 0.into();
        for turn in 0..self.ports.len() {
            for port in 0..self.ports.len() {
                if self.order[turn].val().index() == port {
                    self.write.next = self.ports[port].payload.val();
                    self.destination.next = self.write.val().destination;
                    self.location.next = self.destination.val().location;
                    self.ports[port].ready.next = true;
                    self.served.next = self.done[port].q.val();
                    for bank in 0..self.rows.len() {
                        self.write.next = self.ports[port].payload.val();
                        self.beat.next = self.numbers[bank].val() - self.location.val().bank;
                        self.difference.next = self.beat.val()
                            ^ (self.skew.val()
                                & (self.write.val().first_thread >> self.geometry.val().lane_bits)
                                    .get_bits::<2>(0));
                        self.is_wanted.next = !self.difference.val().any();
                        if self.has_scalar_path.val()
                            & (port < 2)
                            & self.destination.val().spread.any()
                        {
                            self.is_wanted.next =
                                !(self.difference.val() & !self.destination.val().spread).any()
                                    & !self.done[port].q.val().get_bit(bank);
                            self.write.next.first_thread =
                                bit_cast::<5, 2>(self.beat.val()) << self.geometry.val().lane_bits;
                        }
                        // An unclaimed bank listens to the last port, so no `valid` selects that one's data.
                        if (turn == 0) | !self.writing.val().get_bit(bank) {
                            self.writers[bank].next = port.to_bits();
                            self.rows[bank].next = self.write.val();
                            self.writing.next = (self.writing.val()).replace_bit(
                                bank,
                                self.ports[port].valid.val() & self.is_wanted.val(),
                            );
                            self.served.next = self.served.val().replace_bit(bank, true);
                        } else if self.is_wanted.val() {
                            self.ports[port].ready.next = false;
                        }
                    }
                    self.done[port].clock.next = self.clock.val();
                    self.done[port].d.next = 0.into();
                    if self.ports[port].valid.val()
                        & !self.ports[port].ready.val()
                        & !self.reset.val()
                    {
                        self.done[port].d.next = self.served.val();
                    }
                }
            }
        }
    }
}
