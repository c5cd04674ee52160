use crate::common::WarpCounters;
use crate::core::register_file::COLLECTOR_SLOTS;
use crate::prelude::*;
use crate::units::Unit;

/// The write-after-read guard: keeps an instruction from overwriting a register that an earlier one has
/// yet to read.
///
/// A warp's instructions for one unit pass through one collector in order, so it may follow them there.
/// For any other unit, it waits until its instructions' operands have all been read.
/// Predicates are read at issue, and need no guard.
#[derive(LogicBlock, Default)]
pub struct ReadGuard {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The instructions that enter each unit's queue.
    pub entered: Bundle<Unit, Signal<In, WarpCount>>,
    pub collected: Bundle<Unit, Signal<In, WarpEvent>>,
    /// The warps that may send nothing to each unit. It shows the inputs from the next cycle on.
    pub held: Bundle<Unit, Signal<Out, WarpSet>>,

    /// By unit.
    unread: Vec<WarpCounters>,
    tag: Tag<Self>,
}

impl ReadGuard {
    pub fn new(config: &Config) -> Self {
        let most =
            |unit| Unit::queue_depth(unit, config) * config.issue_width() + COLLECTOR_SLOTS + 1;
        let units = Unit::count(config);
        Self {
            entered: Interface::new(config),
            collected: Interface::new(config),
            held: Interface::new(config),
            unread: each(units, |unit| WarpCounters::new(config.warps(), most(unit))),
            ..Self::default()
        }
    }
}

impl Logic for ReadGuard {
    #[hdl_gen]
    fn update(&mut self) {
        for unit in 0..self.unread.len() {
            self.unread[unit].clock.next = self.clock.val();
            self.unread[unit].reset.next = self.reset.val();
            self.unread[unit].enter.next = self.entered[unit].val();
            self.unread[unit].leaves.next = self.collected[unit].val();
            self.held[unit].next = 0.into();
            for other in 0..self.unread.len() {
                if other != unit {
                    self.held[unit].next = self.held[unit].val() | self.unread[other].any.val();
                }
            }
        }
    }
}
