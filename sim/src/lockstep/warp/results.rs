//! Checks a warp's writes to registers and predicates.

use std::fmt;

use heddle_isa::{Predicate, Register};

use super::{Shadow, Target};
use crate::Error;
use crate::lockstep::place::Place;
use heddle_model::lanes::{self, List, Words};

impl Shadow {
    #[inline]
    pub(super) fn register_write<'a>(
        &mut self,
        at: impl Fn(u32) -> Place<'a>,
        cycle: u64,
        index: usize,
        mask: u32,
        values: &Words,
    ) -> Result<(), Error> {
        let target = Target::Register(index);
        let due = self.find_write(&at, target, mask)?;
        let model = match &self.writes[due].overtaken {
            Some(early) if cycle > early.cycle + 1 => {
                return Err(self.writes[due].not_awaited(at(early.pc)));
            }
            Some(early) => &early.expected,
            None => (self.model.registers).get(Register::new(index).unwrap_or(Register::ZERO)),
        };
        let known = |lane| !model.unknown_bits(lane);
        let what = fmt::from_fn(move |f| write!(f, "the value of {target}"));
        at(self.writes[due].pc).compare_words(what, mask, [values, &model.values], known)?;
        self.cross_off(due, mask);
        Ok(())
    }

    pub(super) fn predicate_write<'a>(
        &mut self,
        at: impl Fn(u32) -> Place<'a>,
        index: usize,
        mask: u32,
        values: u32,
    ) -> Result<(), Error> {
        let target = Target::Predicate(index);
        let due = self.find_write(&at, target, mask)?;
        let pc = self.writes[due].pc;
        self.cross_off(due, mask);
        let predicate = Predicate::new(index).unwrap_or(Predicate::TRUE);
        let model = self.model.registers.predicate(predicate);
        match (values ^ model.values) & mask & !model.unknown {
            0 => Ok(()),
            wrong => {
                let rtl = lanes::has(values, lanes::first(wrong));
                Err(at(pc).differ_in_lane(format!("the value of {target}"), wrong, rtl, !rtl))
            }
        }
    }

    /// The place in `writes` of the one that may write the lanes of `mask` now.
    #[inline(always)]
    fn find_write<'a>(
        &self,
        at: impl Fn(u32) -> Place<'a>,
        target: Target,
        mask: u32,
    ) -> Result<usize, Error> {
        let differ = |pc, lanes, model: &str| {
            let rtl = format!("it writes {}", List(mask));
            Err(at(pc).differ(format!("a write to {target}"), lanes, rtl, model))
        };
        let Some(index) = self.writes.iter().position(|due| due.target == target) else {
            // If some other result is due, this is most likely that one, gone astray.
            return match self.writes.first() {
                Some(due) => differ(due.pc, mask, &format!("it writes {}", due.target)),
                None => differ(self.last_pc, mask, "no write is due"),
            };
        };
        let due = &self.writes[index];
        let pc = due.pc;
        if mask & !due.lanes != 0 {
            let model = format!("what is still due is {}", List(due.lanes));
            return differ(pc, mask & !due.lanes, &model);
        }
        if mask & !due.ready != 0 {
            return differ(pc, mask & !due.ready, "memory has not served them yet");
        }
        Ok(index)
    }

    fn cross_off(&mut self, index: usize, mask: u32) {
        self.writes[index].lanes &= !mask;
        if self.writes[index].lanes == 0 {
            self.horizon = self.horizon.max(self.writes.remove(index).acquired);
        }
    }
}
