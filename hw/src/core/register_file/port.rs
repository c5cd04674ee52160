//! Between the issue stage and the register file.

use crate::prelude::*;
use crate::units::Unit;

/// What the register file and the units did in the previous cycle. It only explains stalls.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Congestion {
    /// The units that had a beat to work on.
    pub busy_units: UnitSet,
    /// A read waited for a bank.
    pub bank_conflict: Bit,
}

interface! {
    /// Takes issued instructions, and tells the issue stage how far they have come.
    pub struct RegisterFilePort <-> ToRegisterFile {
        pub issued: Bundle<Unit, Receiver<Issued>>,
        /// The unit takes an instruction's last beat, so all of its operands have been read.
        pub collected: Bundle<Unit, Signal<Out, WarpEvent>>,
        pub completions: Bundle<Unit, Signal<Out, Completion>>,
        pub congestion: Signal<Out, Congestion>,
    }
}
