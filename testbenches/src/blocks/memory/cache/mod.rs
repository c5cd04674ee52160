mod flusher;
mod miss_queue;
mod operands;
mod replacement;
mod requester;
mod tags;
mod whole;

use heddle_hw::memory::cache::Shape;
use heddle_isa::Replacement;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    replacement::TESTBENCH,
    tags::TESTBENCH,
    flusher::TESTBENCH,
    operands::TESTBENCH,
    requester::TESTBENCH,
    miss_queue::TESTBENCH,
    whole::TESTBENCH,
];

/// Small enough for everything to fill.
const SHAPE: Shape = Shape {
    ways: 2,
    sets: 4,
    constant_sets: Some(2),
    replacement: Replacement::LeastRecentlyUsed,
    depth: 16,
    writes: 4,
    mshrs: 3,
    invalidates: true,
    line_mask: 0xfff,
};

fn each_shape(
    options: &Options,
    shapes: &[Shape],
    check: fn(&Shape, &Options) -> Result<()>,
) -> Result<()> {
    (shapes.iter())
        .try_for_each(|shape| check(shape, options).with_context(|| format!("with {shape:?}")))
}
