//! What may share a logic tile, and where in it each cell goes.
//!
//! A tile has eight *slots*, each a LUT with a flip-flop behind it, and two slots make a slice. The
//! flip-flops of a tile share a clock and a reset, and those of a slice an enable as well.

use crate::cell::ControlSet;

/// The most [`Needs`] that one tile can meet.
pub(crate) const MOST_MEMBERS: usize = 16;

/// In the order in which they must be seated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    /// A LUT RAM or part of a carry chain, which starts at the first slot.
    Rigid,
    /// A LUT that drives the flip-flop of its own slot.
    Pair,
    Register,
    Lut,
}

/// What some cells that stay together take of a tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub shape: Shape,
    pub taken: Seating,
}

/// Slots that are taken. A control set of 0 leaves the choice open.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seating {
    /// A bit for each slot.
    pub luts: u8,
    pub registers: u8,
    pub control: ControlSet,
    /// By slice.
    pub enables: [ControlSet; 4],
}

impl Seating {
    /// Gives the slot that the cells' own slots count from, or `None` if there is no room.
    pub fn seat(&mut self, needs: &Needs) -> Option<u8> {
        let Needs { shape, taken } = needs;
        if taken.control != 0 {
            if self.control != 0 && self.control != taken.control {
                return None;
            }
            self.control = taken.control;
        }
        let slot = match shape {
            Shape::Rigid => {
                self.enables = taken.enables;
                (self.luts == 0).then_some(0)?
            }
            Shape::Pair => self.enabled_slot(!self.registers & !self.luts, taken.enables[0])?,
            Shape::Register => self.enabled_slot(!self.registers, taken.enables[0])?,
            Shape::Lut => first(!self.luts)?,
        };
        self.luts |= taken.luts << slot;
        self.registers |= taken.registers << slot;
        Some(slot)
    }

    /// Fills a slice that has this enable already, before it starts another.
    fn enabled_slot(&mut self, free: u8, enable: ControlSet) -> Option<u8> {
        let slices_with = |wanted| {
            let slots = |slice: usize| (u8::from(self.enables[slice] == wanted) * 3) << (2 * slice);
            free & (slots(0) | slots(1) | slots(2) | slots(3))
        };
        let slot = first(slices_with(enable)).or_else(|| first(slices_with(0)))?;
        self.enables[usize::from(slot / 2)] = enable;
        Some(slot)
    }
}

fn first(slots: u8) -> Option<u8> {
    (slots != 0).then(|| slots.trailing_zeros() as u8)
}
