//! Turns launches into warps.

mod block_dispatcher;
mod block_placer;
mod coordinate_counter;
mod core_lease;
mod stream_ranking;

pub use block_dispatcher::BlockDispatcher;
pub use block_placer::BlockPlacer;
pub use coordinate_counter::CoordinateCounter;
pub use core_lease::CoreLease;
pub use stream_ranking::StreamRanking;
