//! Follows the instructions in each collector. The hardware keeps their names in the dispatch ports.

use std::collections::VecDeque;

use heddle_hw::core::register_file::{COLLECTOR_SLOTS, readers_of};

use crate::signals::{Accept, Cycle};

/// The most that a collector holds: its slots, and an instruction that is sending its last beat.
pub(crate) const PLACES: usize = COLLECTOR_SLOTS as usize + 1;

#[derive(Clone, Default)]
pub(crate) struct Contents {
    /// The oldest first.
    pub held: VecDeque<Accept>,
    /// The oldest has left its slot, and is sending its last beat.
    is_leaving: bool,
    /// How many have gone.
    gone: usize,
    /// By reader: the number of the instruction, and the operand, of all that it has yet to read.
    unread: Vec<VecDeque<(usize, u32)>>,
}

impl Contents {
    /// The instruction whose beat is the next to start.
    pub fn next(&self) -> Option<&Accept> {
        self.held.get(self.is_leaving.into())
    }

    /// The place in `held` of the instruction that a reader is at, and the operand.
    pub fn reading(&self, reader: usize) -> Option<[u32; 2]> {
        let &(number, operand) = self.unread.get(reader)?.front()?;
        Some([number.checked_sub(self.gone)? as u32, operand])
    }
}

/// Makes the changes that take effect at the end of `cycle`.
pub(crate) fn advance(collectors: &mut Vec<Contents>, cycle: &Cycle) {
    collectors.resize_with(cycle.collectors.len(), Contents::default);
    for (index, it) in collectors.iter_mut().enumerate() {
        let (signals, accept) = (cycle.collectors[index], cycle.accepts[index]);
        it.unread
            .resize_with(cycle.readers(index).len(), VecDeque::new);
        for (reader, unread) in cycle.readers(index).zip(&mut it.unread) {
            unread.pop_front_if(|_| cycle.grants[reader].is_set && cycle.turns[reader].is_set);
        }
        if signals.taken && std::mem::take(&mut it.is_leaving) {
            it.held.pop_front();
            it.gone += 1;
        }
        it.is_leaving |= signals.starts_last;
        if accept.valid {
            let ports = readers_of(it.unread.len() as u32);
            for operand in (0..3).filter(|operand| accept.reads >> operand & 1 == 1) {
                it.unread[ports[operand as usize] as usize]
                    .push_back((it.gone + it.held.len(), operand));
            }
            it.held.push_back(accept);
        }
    }
}
