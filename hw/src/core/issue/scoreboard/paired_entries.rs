use super::{Dependencies, EntrySet, EntryState};
use crate::prelude::*;

/// Pairs with scoreboard entries: which pairs are clear, and which entry the second instruction
/// gets if both issue in one cycle. Combinational.
#[derive(LogicBlock, Default)]
pub struct PairedEntries {
    /// By warp.
    pub states: Vec<Signal<In, EntryState>>,
    /// Neither instruction waits for an entry, and there is a free one for each that writes.
    pub both_clear: Signal<Out, WarpSet>,
    pub warp: Signal<In, WarpId>,
    /// That warp's second free entry, or its only one.
    pub entry: Signal<Out, EntrySet>,

    state: Signal<Local, EntryState>,
    waits: Signal<Local, Dependencies>,
    spare: Signal<Local, EntrySet>,
    tag: Tag<Self>,
}

impl PairedEntries {
    pub fn new(config: &Config) -> Self {
        Self {
            states: many(config.warps()),
            ..Self::default()
        }
    }
}

impl Logic for PairedEntries {
    #[hdl_gen]
    fn update(&mut self) {
        self.both_clear.next = 0.into();
        self.entry.next = 0.into();
        for index in 0..self.states.len() {
            self.state.next = self.states[index].val();
            self.waits.next = self.state.val().waits;
            self.spare.next = self.state.val().free & !self.state.val().next_free;
            self.both_clear.next = (self.both_clear.val()).replace_bit(
                index,
                !(self.waits.val().first | self.waits.val().second).any()
                    & (self.state.val().free.any()
                        | !(self.waits.val().first_writes | self.waits.val().second_writes))
                    & (self.spare.val().any()
                        | !(self.waits.val().first_writes & self.waits.val().second_writes)),
            );
            if self.warp.val().index() == index {
                self.entry.next = self.state.val().next_free;
                if self.spare.val().any() {
                    self.entry.next = self.spare.val() & !(self.spare.val() - 1);
                }
            }
        }
    }
}
