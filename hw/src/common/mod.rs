//! Small blocks that several parts of the core use.

mod age_matrix;
mod counter_bank;
mod crossbar;
mod delay;
mod fifo;
mod gated_register;
mod multiplexer;
mod occupancy;
mod pipeline_register;
mod population_count;
mod priority_encoder;
mod registered_ram;
mod reorder_buffer;
mod round_robin;
mod shift_queue;
mod turns;
mod warp_counters;

pub use age_matrix::AgeMatrix;
pub use counter_bank::{Count, CounterBank, CounterId};
pub use crossbar::Crossbar;
pub use delay::Delay;
pub use fifo::{Fifo, FifoPointers, LongFifo};
pub use gated_register::GatedRegister;
pub use multiplexer::Multiplexer;
pub use occupancy::Occupancy;
pub use pipeline_register::PipelineRegister;
pub use population_count::PopulationCount;
pub use priority_encoder::PriorityEncoder;
pub use registered_ram::RegisteredRam;
pub use reorder_buffer::{ReorderBuffer, Ticket};
pub use round_robin::RoundRobin;
pub use shift_queue::ShiftQueue;
pub use turns::Turns;
pub use warp_counters::WarpCounters;
