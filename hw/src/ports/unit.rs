//! Between the register file and an execution unit.

use rust_hdl_core::prelude::*;

use super::by;
use super::handshake::{Receiver, Sender};
use crate::primitives::{Bundle, Interface, interface};
use crate::types::*;

/// A word for each lane.
pub type Row<Direction> = Bundle<by::Lane, Signal<Direction, Word>>;

interface! {
    /// The port that every execution unit has.
    pub struct UnitPort <-> ToUnit {
        /// An instruction's parts and beats come in order, with no other's between them, but perhaps with gaps.
        pub beat: Receiver<Beat>,
        /// The beat's rows of `a`, `b` and `c`.
        pub operands: Bundle<by::Operand, Row<In>>,
        /// It waits while a unit that goes first writes to the same bank.
        pub write: Sender<RowWrite>,
        pub write_data: Row<Out>,
        /// Every instruction gets one, whether or not it writes a register.
        pub completion: Signal<Out, Completion>,
    }
}
