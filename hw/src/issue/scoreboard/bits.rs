//! The scoreboard with a bit for each register.

use super::{Footprint, FootprintOf, Reservation, ScoreboardPort};
use crate::prelude::*;

/// One warp's part of a [`BitScoreboard`], with the same signals. It acts on those that name its
/// warp.
#[derive(LogicBlock, Default)]
pub struct PendingBits {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub warp: Signal<In, WarpId>,
    pub fill: Signal<In, WarpEvent>,
    pub pair: [Signal<In, Footprint>; 2],
    pub at_second: Signal<In, Bit>,
    pub clear: Signal<Out, Bit>,
    pub reserve: Signal<In, Reservation>,
    pub completions: Vec<Signal<In, Completion>>,
    pub both_clear: Signal<Out, Bit>,
    pub second_reserve: Signal<In, Reservation>,

    is_clear: Signal<Local, Bit>,
    reservation: Signal<Local, Reservation>,
    first: DFF<Footprint>,
    second: DFF<Footprint>,
    head: Signal<Local, Footprint>,
    completion: Signal<Local, Completion>,
    written: Signal<Local, Destination>,
    /// The first register of a span.
    start: Signal<Local, RegisterId>,
    /// By span: a bit for each of its registers.
    runs: Vec<Param<Bits<4>>>,
    registers: DFF<Bits<128>>,
    predicates: DFF<Bits<8>>,
    next_registers: Signal<Local, Bits<128>>,
    next_predicates: Signal<Local, Bits<8>>,
    tag: Tag<Self>,
}

impl PendingBits {
    pub fn new(units: u32) -> Self {
        Self {
            completions: many(units),
            runs: each(4, |span| Param::new(low_bits(span + 1))),
            ..Self::default()
        }
    }
}

impl Logic for PendingBits {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, first, second, registers, predicates);
        if self.fill.val().valid & (self.fill.val().warp == self.warp.val()) {
            self.first.d.next = self.pair[0].val();
            self.second.d.next = self.pair[1].val();
        }
        self.head.next = self.first.q.val();
        if self.at_second.val() {
            self.head.next = self.second.q.val();
        }
        for way in 0..2 {
            if way == 1 {
                self.head.next = self.second.q.val();
            }
            self.is_clear.next = !((self
                .registers
                .q
                .val()
                .get_bits::<4>(self.head.val().dest.index())
                & self.runs[self.head.val().dest_span.index()].val())
            .any()
                | self.registers.q.val().get_bit(self.head.val().a.index())
                | self.registers.q.val().get_bit(self.head.val().b.index())
                | (self
                    .registers
                    .q
                    .val()
                    .get_bits::<4>(self.head.val().c.index())
                    & self.runs[self.head.val().c_span.index()].val())
                .any()
                | (self.predicates.q.val() & self.head.val().predicates).any());
            if way == 0 {
                self.clear.next = self.is_clear.val();
            }
        }
        self.both_clear.next = self.clear.val() & self.is_clear.val();

        self.next_registers.next = self.registers.q.val();
        self.next_predicates.next = self.predicates.q.val();
        for unit in 0..self.completions.len() {
            self.completion.next = self.completions[unit].val();
            self.written.next = self.completion.val().destination;
            if self.completion.val().valid & (self.written.val().warp == self.warp.val()) {
                self.start.next =
                    self.written.val().register & !bit_cast::<7, 2>(self.written.val().span);
                self.next_registers.next = self.next_registers.val()
                    & !(bit_cast::<128, 4>(self.runs[self.written.val().span.index()].val())
                        << self.start.val());
                self.next_predicates.next = self
                    .next_predicates
                    .val()
                    .replace_bit(self.written.val().predicate.index(), false);
            }
        }
        self.reservation.next = self.reserve.val();
        for way in 0..2 {
            if way == 1 {
                self.reservation.next = self.second_reserve.val();
            }
            if self.reservation.val().valid & (self.reservation.val().warp == self.warp.val()) {
                self.next_registers.next = self.next_registers.val()
                    | (bit_cast::<128, 4>(self.runs[self.reservation.val().span.index()].val())
                        << self.reservation.val().register);
                self.next_predicates.next = self
                    .next_predicates
                    .val()
                    .replace_bit(self.reservation.val().predicate.index(), true);
            }
        }
        // `rz` and `pt` are never pending.
        self.registers.d.next = self.next_registers.val().replace_bit(127, false);
        self.predicates.d.next = self.next_predicates.val().replace_bit(7, false);

        if self.reset.val() {
            self.registers.d.next = 0.into();
            self.predicates.d.next = 0.into();
        }
    }
}

/// A pending bit for every register and predicate of every warp, looked up in every cycle.
///
/// A warp can have any number of writes in flight, at the price of four wide multiplexers a warp.
#[derive(LogicBlock, Default)]
pub struct BitScoreboard {
    pub port: ScoreboardPort,
    pub completions: Vec<Signal<In, Completion>>,

    first: FootprintOf,
    second: FootprintOf,
    warps: Vec<PendingBits>,
    second_reserve: Signal<Local, Reservation>,
    is_dual: Param<Bit>,
    tag: Tag<Self>,
}

impl BitScoreboard {
    pub fn new(config: &Config, units: u32) -> Self {
        Self {
            completions: many(units),
            warps: each(config.warps(), |_| PendingBits::new(units)),
            is_dual: Param::new(config.issue_width() > 1),
            ..Self::default()
        }
    }
}

impl Logic for BitScoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        self.first.operands.next = self.port.first.val();
        self.second.operands.next = self.port.second.val();
        self.port.entry.next = 0.into();
        self.port.second_entry.next = 0.into();
        self.port.clear.next = 0.into();
        self.port.both_clear.next = 0.into();
        self.second_reserve.next = self.port.second_reserve.val();
        self.second_reserve.next.valid = self.second_reserve.val().valid & self.is_dual.val();
        for warp in 0..self.warps.len() {
            self.warps[warp].clock.next = self.port.clock.val();
            self.warps[warp].reset.next = self.port.reset.val();
            self.warps[warp].warp.next = warp.to_bits();
            self.warps[warp].fill.next = self.port.fill.val();
            self.warps[warp].pair[0].next = self.first.footprint.val();
            self.warps[warp].pair[1].next = self.second.footprint.val();
            self.warps[warp].at_second.next = self.port.at_second.val().get_bit(warp);
            self.warps[warp].reserve.next = self.port.reserve.val();
            self.warps[warp].second_reserve.next = self.second_reserve.val();
            self.port.both_clear.next =
                (self.port.both_clear.val()).replace_bit(warp, self.warps[warp].both_clear.val());
            for unit in 0..self.completions.len() {
                self.warps[warp].completions[unit].next = self.completions[unit].val();
            }
            self.port.clear.next = self
                .port
                .clear
                .val()
                .replace_bit(warp, self.warps[warp].clear.val());
        }
    }
}
