//! What the warps of a block have in common: shared memory and the barrier.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

use super::registers::Cell;
use super::storage::Scratch;
use crate::job::Job;

pub struct Block {
    pub(super) shared: Scratch,
    /// The warps that have not ended, with those that have yet to start.
    pub(crate) live: u32,
    arrived: u32,
    /// What the warps that have arrived have counted.
    count: Cell,
    /// How many barriers have released their warps.
    pub(crate) passed: u64,
    /// The count of the last of them.
    pub(super) tally: Cell,
}

impl Block {
    pub fn new(job: &Job) -> Rc<RefCell<Self>> {
        Rc::new(RefCell::new(Self {
            shared: Scratch::default(),
            live: job.occupancy.warps_per_block,
            arrived: 0,
            count: Cell::ZERO,
            passed: 0,
            tally: Cell::ZERO,
        }))
    }

    /// How many warps the barrier is waiting for.
    pub fn awaited(&self) -> u32 {
        self.live - self.arrived
    }

    /// A warp arrives at the barrier, with a bit in `counted` for each thread to count.
    pub(super) fn arrive(&mut self, counted: Cell) {
        let sum = self.count.value + counted.value.count_ones();
        self.count = Cell::from_all_of(sum, &[self.count, counted]);
        self.arrived += 1;
        self.release();
    }

    pub(super) fn end_warp(&mut self) {
        self.live -= 1;
        self.release();
    }

    fn release(&mut self) {
        if self.arrived > 0 && self.awaited() == 0 {
            self.arrived = 0;
            self.passed += 1;
            self.tally = mem::replace(&mut self.count, Cell::ZERO);
        }
    }
}
