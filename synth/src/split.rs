//! Takes a block that the root repeats out of a design, so that it need be flattened only once.

use crate::design::{Design, Direction, Pin};
use crate::error::LowerError;
use crate::flatten::{Collisions, Signals};
use crate::netlist::Netlist;

/// A smaller block is cheaper to flatten many times than to wire up.
const FEWEST_REGISTERS: usize = 256;
const MOST_PHASES: u8 = 8;

/// A design as some copies of one block, and the rest.
///
/// A cycle has *phases*. In each the rest sets some inputs of the copies, and they then set some of their
/// outputs. After the last the rest sets the remaining inputs, and the design's outputs.
#[non_exhaustive]
pub struct Split {
    /// Its pins are the design's, and then those of each copy.
    pub rest: Netlist,
    pub block: Netlist,
    pub copies: usize,
    /// The block's pins, each with the phase in which it is set.
    pub pins: Vec<(Pin, u8)>,
}

impl Design {
    /// There is none unless the root repeats a large block, and no chain of logic passes through many copies.
    pub fn split(&self, collisions: Collisions) -> Option<Split> {
        self.try_split(collisions, Signals::Dropped)
    }

    pub(crate) fn check_for_loops(&self) -> Result<(), LowerError> {
        match self.try_split(Collisions::OldWord, Signals::Checked) {
            Some(_) => Ok(()),
            None => self
                .try_flatten(self.root(), None, Collisions::OldWord, Signals::Checked)
                .map(drop),
        }
    }

    fn try_split(&self, collisions: Collisions, signals: Signals) -> Option<Split> {
        let mut registers = Vec::new();
        for module in &self.modules {
            registers.push(
                module.registers.len()
                    + module
                        .instances
                        .iter()
                        .map(|it| registers[it.module])
                        .sum::<usize>(),
            );
        }
        let modules = self.root().instances.iter().map(|it| it.module);
        let copies = |module| modules.clone().filter(|&it| it == module).count();
        let cut = modules
            .clone()
            .filter(|&it| copies(it) > 1 && registers[it] >= FEWEST_REGISTERS)
            .max_by_key(|&it| registers[it])?;
        let mut split = Split {
            rest: self
                .try_flatten(self.root(), Some(cut), collisions, signals)
                .ok()?,
            block: self
                .try_flatten(&self.modules[cut], None, collisions, signals)
                .ok()?,
            copies: copies(cut),
            pins: self.modules[cut].named_pins().map(|pin| (pin, 0)).collect(),
        };
        // A loop through the block's pins would put them off for ever.
        (0..MOST_PHASES)
            .any(|_| !split.put_off_pins())
            .then_some(split)
    }
}

impl Split {
    /// Moves each pin to the first phase in which all that it depends on is known. Gives whether any moved.
    fn put_off_pins(&mut self) -> bool {
        let (count, mut has_moved) = (self.pins.len(), false);
        let own = self.rest.pins.len() - self.copies * count;
        for direction in [Direction::Output, Direction::Input] {
            let (phases, nodes) = match direction {
                Direction::Output => (
                    self.block.graph.phases(|pin| self.pins[pin].1),
                    &self.block.pins[..],
                ),
                Direction::Input => {
                    let phase = |pin: usize| {
                        pin.checked_sub(own)
                            .map_or(0, |it| self.pins[it % count].1 + 1)
                    };
                    (self.rest.graph.phases(phase), &self.rest.pins[own..])
                }
            };
            for (index, node) in nodes.iter().enumerate() {
                let (pin, phase) = &mut self.pins[index % count];
                if pin.direction == direction && phases[node.index()] > *phase {
                    (*phase, has_moved) = (phases[node.index()], true);
                }
            }
        }
        has_moved
    }
}
