//! Checks what atomics store. The model works that out when an atomic takes effect, and the RTL shows
//! it some cycles later.

use std::collections::VecDeque;
use std::rc::Rc;

use heddle_model::job::{Job, WarpId};
use heddle_model::lanes::{self, Words};
use heddle_model::{Access, Cells};

use super::place::Place;
use super::warp::Piece;
use crate::Error;
use crate::error::mismatch;

/// Some lanes of an atomic that the model has done.
pub(super) struct Done {
    pub slot: usize,
    pub warp: WarpId,
    pub access: Rc<Access>,
    pub mask: u32,
    /// What each of those lanes stored, the lowest first.
    pub stored: Vec<Cells>,
}

/// The oldest first.
#[derive(Default)]
pub(super) struct Atomics(VecDeque<Done>);

impl Atomics {
    pub fn push(&mut self, done: Done) {
        self.0.push_back(done);
    }

    /// Checks one word of each lane's result.
    pub fn check(
        &mut self,
        (job, cycle): (&Job, u64),
        (slot, rtl): (usize, Piece),
        [addresses, data]: [&Words; 2],
    ) -> Result<(), Error> {
        let first = lanes::first(rtl.mask);
        let is_meant = |it: &Done| {
            (it.slot, it.access.pc, it.mask) == (slot, rtl.pc, rtl.mask)
                && it.access.address(rtl.part, first) == addresses[first]
        };
        let Some(index) = self.0.iter().position(is_meant) else {
            return Err(mismatch(cycle, "an atomic's result", rtl, "none is due"));
        };
        let done = &self.0[index];
        let (mut model, mut known) = ([0; _], [0; lanes::LANES]);
        for (lane, cells) in lanes::each(done.mask).zip(&done.stored) {
            let cell = cells[usize::from(rtl.part)];
            (model[lane], known[lane]) = (cell.value, done.access.value_bits() & !cell.unknown);
        }
        let at = Place::new(job, done.warp, rtl.pc, cycle);
        at.compare_words("the stored value", done.mask, [data, &model], |lane| {
            known[lane]
        })?;
        if rtl.part + 1 == done.access.opcode.span() {
            self.0.remove(index);
        }
        Ok(())
    }
}
