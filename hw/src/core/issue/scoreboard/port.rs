use crate::prelude::*;
use crate::units::Unit;

/// The ways in which an entry comes free: each unit's completions, and then the early wake-up if there is one.
pub struct Release;

impl Dimension for Release {
    fn count(config: &Config) -> u32 {
        Unit::count(config) + u32::from(config.wakes_early())
    }
}

/// An instruction issues that will write a register, a predicate or both.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Reservation {
    pub valid: Bit,
    pub warp: WarpId,
    pub register: RegisterId,
    pub span: Span,
    pub predicate: PredicateId,
}

interface! {
    /// How an instruction that issues takes its place in the scoreboard.
    pub struct ReservePort <-> ToReserve {
        /// For the next instructions of one warp that is clear. The first names that warp even if it
        /// is not valid.
        pub reservations: Bundle<by::Way, Signal<In, Reservation>>,
        /// The entry that each takes, within the cycle.
        pub entries: Bundle<by::Way, Signal<Out, EntryId>>,
        /// On a core that issues pairs: the warps whose pair may both issue, if it is independent.
        pub both_clear: Signal<Out, WarpSet>,
    }
}

interface! {
    /// What either kind of scoreboard is told and what it answers. Every input shows in `clear` from
    /// the next cycle on.
    pub struct ScoreboardPort <-> ToScoreboard {
        /// A pair enters the instruction buffer of a warp that is not issuing.
        pub instructions: ToInstructions,
        /// The warps whose next instruction is the second of its pair.
        pub at_second: Signal<In, WarpSet>,
        /// The warps whose next instruction, if they have one, may issue.
        pub clear: Signal<Out, WarpSet>,
        pub reserve: ReservePort,
        /// One that names no register and no predicate frees nothing.
        pub completions: Bundle<Release, Signal<In, Completion>>,
    }
}
