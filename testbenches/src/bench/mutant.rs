//! A bench whose netlist has a fault in it.
//!
//! The testbench holds the block's Rust to a reference, and the mutant is held to the Rust. A value
//! beside a `valid` that is low means nothing, so a difference there does not count.

use anyhow::{Result, ensure};
use heddle_sim::rtl::{Port, Ports};
use heddle_synth::{Design, Direction, Fault};

/// A fault in one type of block.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// Spelled as by [`Design::root_type`].
    pub block_type: String,
    /// The path from that block.
    pub signal: String,
    pub fault: Fault,
}

/// Each output's name, its port, and the `valid` that gives it a meaning if it has one.
pub(super) struct Outputs(Vec<(String, Port, Option<Port>)>);

impl Mutant {
    /// Does nothing to another block, or to one that is too small to have the signal.
    pub(super) fn plant(&self, design: &mut Design) -> Option<Outputs> {
        if design.root_type() != Some(&self.block_type) {
            return None;
        }
        design.plant_fault(&self.signal, self.fault).ok()?;
        let ports = Ports::new(design);
        let pins = design.pins().into_iter();
        let outputs = pins
            .filter(|pin| pin.direction == Direction::Output)
            .map(|pin| {
                let groups = pin
                    .name
                    .rmatch_indices('.')
                    .map(|(end, _)| &pin.name[..end]);
                let valid = groups
                    .map(|group| format!("{group}.valid"))
                    .filter(|valid| *valid != pin.name && !pin.name.ends_with(".ready"))
                    .find_map(|valid| ports.port(&valid).ok());
                Some((pin.name.clone(), ports.port(&pin.name).ok()?, valid))
            });
        outputs.collect::<Option<_>>().map(Outputs)
    }
}

impl Outputs {
    pub(super) fn compare(&self, good: &Ports, mutant: &Ports) -> Result<()> {
        for (name, port, valid) in &self.0 {
            let matters = valid.is_none_or(|valid| good.get(valid) != 0);
            ensure!(
                !matters || good.get_words(*port) == mutant.get_words(*port),
                "the mutant's `{name}` is wrong"
            );
        }
        Ok(())
    }
}
