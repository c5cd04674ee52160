//! How long cells and wires take, in nanoseconds at speed grade 6.
//!
//! The cells' figures are nextpnr's. The wires' are fitted to routes that nextpnr made. They only
//! steer the placer, and the clock that a build reports is nextpnr's own.

use crate::cell::Kind;

/// What a signal does after it reaches an input.
pub(crate) enum Onward {
    /// It is stored, and must be steady this long before the clock.
    Setup(f32),
    /// It reaches each of these outputs after so long.
    Outputs(&'static [(&'static str, f32)]),
    /// It reaches every output after so long.
    AllOutputs(f32),
    Untimed,
}

pub(crate) fn onward(kind: Kind, port: &str) -> Onward {
    match (kind, port) {
        (Kind::Carry, "FCI") => Onward::Outputs(&[("F", 0.443), ("FCO", 0.071)]),
        (Kind::Carry, _) => Onward::Outputs(&[("F", 0.236 + SLOW_PIN), ("FCO", 0.447 + SLOW_PIN)]),
        (Kind::RamBit, "A" | "B") => Onward::Outputs(&[("F", 0.236 + SLOW_PIN)]),
        (Kind::Lut | Kind::RamBit, "A" | "B" | "C" | "D") => Onward::Outputs(&[("F", 0.236)]),
        (Kind::RamBit, "WRE") => Onward::Setup(0.1),
        (Kind::Register { .. }, "LSR") => Onward::Setup(0.1),
        (Kind::Register { .. } | Kind::RamWriter, _) => Onward::Setup(0.0),
        (Kind::BlockRam { .. }, _) => Onward::Setup(0.25 + HARD_BLOCK_PIN),
        (
            Kind::Multiplier {
                is_registered: true,
            },
            _,
        ) => Onward::Setup(3.49 + HARD_BLOCK_PIN),
        (Kind::Multiplier { .. }, _) => Onward::AllOutputs(3.93 + 2.0 * HARD_BLOCK_PIN),
        (Kind::Fixed(_), _) if port.starts_with('T') => Onward::Setup(0.1),
        _ => Onward::Untimed,
    }
}

/// From the clock to the outputs, if the cell stores them.
pub(crate) fn launch(kind: Kind) -> Option<f32> {
    match kind {
        Kind::Register { .. } | Kind::Fixed(_) => Some(0.525 + 0.15),
        Kind::BlockRam { is_registered } => {
            Some(HARD_BLOCK_PIN + if is_registered { 0.97 } else { 5.83 })
        }
        Kind::Multiplier { is_registered } => is_registered.then_some(0.74 + 2.0 * HARD_BLOCK_PIN),
        _ => None,
    }
}

/// The pins of a block RAM or a multiplier are spread over several tiles.
const HARD_BLOCK_PIN: f32 = 0.1;

/// Wires reach two of a LUT's inputs last. The router cannot trade those for others in a carry chain or a RAM.
const SLOW_PIN: f32 = 0.25;

/// What any wire takes, however short.
pub(crate) fn wire_base(readers: usize) -> f32 {
    0.35 + 0.025 * (readers.max(1) as f32).log2()
}

/// What each tile adds to a long wire.
pub(crate) const PER_TILE: f32 = 0.051;

/// What a wire takes to cross so many columns and rows. The first few cost most, since the
/// fast wires span six tiles and only slower ones reach the pins.
pub(crate) fn wire_span(across: f32, down: f32) -> f32 {
    PER_TILE * (across + down)
        + 0.05 * (across.min(4.0) + down.min(4.0))
        + 0.08 * across.min(1.0)
        + 0.15 * down.min(1.0)
}
