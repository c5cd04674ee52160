//! The scoreboard with a bit for each register.

use super::{Footprint, FootprintOf, Release, Reservation, ScoreboardPort};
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
    /// That the next instruction may issue, and that the second of the pair may too.
    pub clear: Bundle<by::Pair, Signal<Out, Bit>>,
    pub reservations: Bundle<by::Way, Signal<In, Reservation>>,
    pub completions: Bundle<Release, Signal<In, Completion>>,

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
    pub fn new(config: &Config) -> Self {
        Self {
            clear: Interface::new(config),
            reservations: Interface::new(config),
            completions: Interface::new(config),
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
        self.is_clear.next = true;
        for way in 0..self.clear.len() {
            self.head.next = self.first.q.val();
            if self.at_second.val() | (way == 1) {
                self.head.next = self.second.q.val();
            }
            self.is_clear.next = self.is_clear.val()
                & !((self
                    .registers
                    .q
                    .val()
                    .get_bits::<4>(self.head.val().dest.index())
                    & self.runs[self.head.val().dest_span.index()].val())
                .any()
                    | (self
                        .registers
                        .q
                        .val()
                        .get_bits::<4>(self.head.val().a.index())
                        & self.runs[self.head.val().a_span.index()].val())
                    .any()
                    | (self
                        .registers
                        .q
                        .val()
                        .get_bits::<4>(self.head.val().b.index())
                        & self.runs[self.head.val().b_span.index()].val())
                    .any()
                    | (self
                        .registers
                        .q
                        .val()
                        .get_bits::<4>(self.head.val().c.index())
                        & self.runs[self.head.val().c_span.index()].val())
                    .any()
                    | (self.predicates.q.val() & self.head.val().predicates).any());
            self.clear[way].next = self.is_clear.val();
        }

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
        for way in 0..self.reservations.len() {
            self.reservation.next = self.reservations[way].val();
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
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: ScoreboardPort,

    footprints: [FootprintOf; 2],
    warps: Vec<PendingBits>,
    instruction: Signal<Local, Decoded>,
    fill: Signal<Local, WarpEvent>,
    tag: Tag<Self>,
}

impl BitScoreboard {
    pub fn new(config: &Config) -> Self {
        Self {
            port: Interface::new(config),
            warps: each(config.warps(), |_| PendingBits::new(config)),
            ..Self::default()
        }
    }
}

impl Logic for BitScoreboard {
    #[hdl_gen]
    fn update(&mut self) {
        self.fill.next.valid = self.port.instructions.fetched.val().valid;
        self.fill.next.warp = self.port.instructions.fetched.val().warp;
        for half in 0..2 {
            self.instruction.next = self.port.instructions.pair[half].val();
            self.footprints[half].operands.next = self.instruction.val().operands;
        }
        self.port.clear.next = 0.into();
        self.port.reserve.both_clear.next = 0.into();
        for warp in 0..self.warps.len() {
            self.warps[warp].clock.next = self.clock.val();
            self.warps[warp].reset.next = self.reset.val();
            self.warps[warp].warp.next = warp.to_bits();
            self.warps[warp].fill.next = self.fill.val();
            for half in 0..2 {
                self.warps[warp].pair[half].next = self.footprints[half].footprint.val();
            }
            self.warps[warp].at_second.next = self.port.at_second.val().get_bit(warp);
            for unit in 0..self.port.completions.len() {
                self.warps[warp].completions[unit].next = self.port.completions[unit].val();
            }
            self.port.clear.next =
                (self.port.clear.val()).replace_bit(warp, self.warps[warp].clear[0].val());
            for way in 0..self.port.reserve.entries.len() {
                self.warps[warp].reservations[way].next = self.port.reserve.reservations[way].val();
                self.port.reserve.entries[way].next = 0.into();
            }
            self.port.reserve.both_clear.next = (self.port.reserve.both_clear.val())
                .replace_bit(warp, self.warps[warp].clear[1].val());
        }
    }
}
