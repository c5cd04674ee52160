//! What every simulator can do.

use crate::{Input, Port, Ports, RtlError};

/// A design, driven through its ports. If it has several clocks, they tick together.
///
/// A cycle is: set inputs, [`settle`](Self::settle), read outputs, [`tick`](Self::tick). That
/// evaluates the logic once. Outputs change only in `settle`, so after a `tick` they still show the
/// cycle that has just ended. Inputs start as zeros and keep their values.
pub trait Simulator {
    fn ports(&self) -> &Ports;

    fn ports_mut(&mut self) -> &mut Ports;

    /// Computes the outputs from the inputs and the state. It is free if neither has changed.
    fn settle(&mut self) -> Result<(), RtlError>;

    /// Settles, and then gives the clock a rising edge.
    fn tick(&mut self) -> Result<(), RtlError>;

    /// Finds a port, or a field of one, by its Rust path, such as `request.payload.address`.
    fn port(&self, name: &str) -> Result<Port, RtlError> {
        self.ports().port(name)
    }

    /// As [`Simulator::port`], for a port that is to be set.
    fn input(&self, name: &str) -> Result<Input, RtlError> {
        self.ports().input(name)
    }

    /// See [`Ports::get`].
    #[inline]
    fn get(&self, port: Port) -> u64 {
        self.ports().get(port)
    }

    /// See [`Ports::set`].
    #[inline]
    fn set(&mut self, input: Input, value: u64) {
        self.ports_mut().set(input, value);
    }
}
