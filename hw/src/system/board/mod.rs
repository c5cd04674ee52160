//! The core on a board: SDRAM behind its memory port, and a host at the other end of a UART.
//!
//! Start at [`System`]. It has no vendor's cell, so a board adds only a PLL and I/O
//! buffers. The modules hold its blocks, which are public so that each can be tested alone.

mod description;
mod leds;
pub mod link;
mod options;
mod phase_stepper;
mod pins;
pub mod protocol;
mod registers;
mod reset;
pub mod sdram;
mod shell;
mod synchroniser;
mod system;
pub mod uart;

pub use description::{Description, fingerprint};
pub use leds::{LedEvents, Leds};
pub use options::{Options, OptionsError, SdramOptions};
pub use phase_stepper::PhaseStepper;
pub use pins::{InputRegister, OutputRegister, SdramPins};
pub use registers::{BoardRegisters, ControlAccess};
pub use reset::ResetSequencer;
pub use shell::Shell;
pub use synchroniser::Synchroniser;
pub use system::System;
