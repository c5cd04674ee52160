use super::scoreboard::{FootprintOf, Overlap};
use crate::common::Delay;
use crate::prelude::*;
use crate::units::Unit;

/// Decides whether the second instruction of a warp's pair may issue without waiting for the first.
///
/// A pair is examined once, as it enters the buffer. Both must be for a unit, and the second may not touch
/// what the first writes. It may overwrite a source of the first only if they are for the same unit, and so read in order.
#[derive(LogicBlock, Default)]
pub struct Pairing {
    pub clock: Signal<In, Clock>,
    /// As for the [`InstructionBuffer`](super::InstructionBuffer).
    pub fill: Signal<In, WarpPc>,
    pub pair: [Signal<In, Decoded>; 2],

    /// A warp, and the PC of its next instruction.
    pub selected: Signal<In, WarpPc>,
    /// Where its active threads must stop.
    pub reconvergence_pc: Signal<In, Pc>,
    /// From the scoreboard. It counts two cycles later, as it does for the first instruction, since
    /// a unit announces a result before it has written it.
    pub both_clear: Signal<In, WarpSet>,
    /// The unit of the second instruction, and the warps that the read guard keeps from each unit.
    pub second_unit: Signal<In, UnitSet>,
    pub held: Bundle<Unit, Signal<In, WarpSet>>,
    /// The warps that may leave their path after the first.
    pub interleaving: Signal<In, WarpSet>,
    /// Within the cycle.
    pub goes: Signal<Out, Bit>,

    clear: Delay<WarpSet, 2>,
    footprints: [FootprintOf; 2],
    overlaps: [Overlap; 2],
    instruction: Signal<Local, Decoded>,
    operands: Signal<Local, Operands>,
    fits: Signal<Local, Bit>,
    /// By warp.
    independent: LutRam<Bit, 6>,
    tag: Tag<Self>,
}

impl Pairing {
    pub fn new(config: &Config) -> Self {
        Self {
            held: Interface::new(config),
            independent: LutRam::new(config.warps() as usize),
            ..Self::default()
        }
    }
}

impl Logic for Pairing {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, clear, independent);
        self.clear.early.next = self.both_clear.val();
        self.fits.next = true;
        for way in 0..2 {
            self.instruction.next = self.pair[way].val();
            self.operands.next = self.instruction.val().operands;
            self.footprints[way].operands.next = self.operands.val();
            self.overlaps[way].footprint.next = self.footprints[1 - way].footprint.val();
            self.overlaps[way].register.next = self.operands.val().dest;
            self.overlaps[way].span.next = self.operands.val().dest_span;
            self.overlaps[way].predicate.next = self.operands.val().predicate_dest;
            // A barrier's count and the live threads have one port each, and a `warp.sync` or a
            // `fence` may stop the warp.
            self.fits.next = self.fits.val()
                & self.instruction.val().unit.any()
                & (self.instruction.val().action != Action::Tally)
                & (self.instruction.val().action != Action::Peek)
                & (self.instruction.val().action != Action::Fence)
                & (self.instruction.val().action != Action::Synchronize);
        }
        self.fits.next = self.fits.val()
            & !self.overlaps[0].overlaps.val()
            & (!self.overlaps[1].overlaps.val()
                | (self.pair[0].val().unit == self.pair[1].val().unit));
        self.independent.write_enable.next = self.fill.val().valid;
        self.independent.write_address.next = self.fill.val().warp;
        self.independent.write_data.next = self.fits.val();

        self.independent.read_address.next = self.selected.val().warp;
        self.goes.next = self.selected.val().valid
            & self.independent.read_data.val()
            & !self.selected.val().pc.get_bit(0)
            & ((self.selected.val().pc | 1) != self.reconvergence_pc.val())
            & (self.clear.late.val() & !self.interleaving.val())
                .get_bit(self.selected.val().warp.index());
        for unit in 0..self.held.len() {
            if self.second_unit.val().get_bit(unit)
                & self.held[unit]
                    .val()
                    .get_bit(self.selected.val().warp.index())
            {
                self.goes.next = false;
            }
        }
    }
}
