//! One program's view of the GPU. Each file adds the calls of one subject to [`Session`].
//!
//! Work is done in the call that asks for it. That is one of the orders that CUDA allows for any
//! mixture of streams and events, so nothing is ever left to wait for. Only in simulated time do
//! streams overlap.

mod copies;
mod device;
mod graphs;
mod launches;
mod memory;
mod mirror;
mod modules;
mod state;
mod streams;
mod textures;
mod timeline;
mod variables;
mod work;

pub(crate) use launches::Request;
pub(crate) use state::{Direction, Kind, Rows, Session, State, Work};
