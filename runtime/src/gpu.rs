//! What the runtime needs from the command that serves it.

use std::ops::Range;

use heddle_isa::{Kernel, Launch};
use heddle_sim::{Argument, Device, Error};

/// The clock that turns simulated cycles into a program's milliseconds.
pub const CLOCK_HZ: u64 = 1_000_000_000;

/// How long a launch took.
#[derive(Clone, Copy, Debug)]
pub enum Timed {
    /// On the RTL or a board, whole or estimated from a sample.
    Cycles(u64),
    /// The model ran it, so these cycles are only a guess from its instructions.
    Guess(u64),
}

/// What has taken some of the GPU's time.
#[derive(Clone, Copy, Debug)]
pub enum Activity {
    /// The one that [`Gpu::launch`] ran last.
    Launch,
    /// Such as `copy to the device`, and its bytes.
    Copy(&'static str, u64),
}

/// A device, and the policy of what runs each launch.
pub trait Gpu {
    fn device(&mut self) -> &mut Device;

    /// Runs a launch to its end, or until the program `has_gone`.
    fn launch(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
        has_gone: &dyn Fn() -> bool,
    ) -> Result<Timed, Error>;

    /// Work in the stream with this handle has taken these `cycles` of the program's time.
    fn spent(&mut self, _activity: Activity, _stream: u64, _cycles: Range<u64>) {}

    /// Shows a message to the user, unless the same one has been shown.
    fn tell(&mut self, message: String);
}
