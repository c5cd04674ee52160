//! The lowering pass, from rust-hdl's syntax tree to a [`Design`].
//!
//! `elaborate` walks the block and finds the distinct blocks in it. For each, `declare` makes its
//! nets, and `statement` and `expression` run its kernel symbolically: loops unroll, and branches
//! become multiplexers.

mod declare;
mod elaborate;
mod expression;
mod place;
mod primitive;
mod statement;
mod syntax;
mod text;
mod types;

use num_bigint::BigUint;
use rust_hdl_core::prelude::{Block, VerilogLiteral};

use crate::design::{Design, short_type_name};
use crate::error::LowerError;

/// Translates a block, which has not been simulated yet, with exactly the meaning of its Rust.
///
/// Whatever has no such translation is an error.
pub fn lower(block: &dyn Block) -> Result<Design, LowerError> {
    let blueprints = elaborate::elaborate(block)?;
    let enums = types::Enums::of(
        blueprints
            .iter()
            .flat_map(|(blueprint, _)| blueprint.types()),
    );
    let mut modules = Vec::new();
    for (blueprint, source) in &blueprints {
        let module = declare::Builder::new(blueprint, &blueprints, &modules, &enums)
            .and_then(|builder| builder.build(blueprint, &source.kernel))
            .map_err(|problem| {
                LowerError::new(
                    short_type_name(blueprint.type_name.as_deref()),
                    &source.path,
                    problem,
                )
            })?;
        modules.push(module);
    }
    let design = Design { modules };
    design.check_for_loops()?;
    Ok(design)
}

/// The bits of a rust-hdl literal, such as the value of a signal. `None` if it is negative.
pub fn literal_value(literal: &VerilogLiteral) -> Option<BigUint> {
    parse_literal(&format!("{literal:x}"))
}

/// Reads `8'h2a`. Printing is the only way to get a wide value out of rust-hdl.
fn parse_literal(text: &str) -> Option<BigUint> {
    BigUint::parse_bytes(text.split_once("'h")?.1.as_bytes(), 16)
}
