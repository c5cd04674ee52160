use heddle_isa::Replacement;

use super::{SetNumber, Shape, Ways};
use crate::prelude::*;

/// Chooses the way of a full set that is to be replaced, by `dcache_replacement`.
#[derive(LogicBlock, Default)]
pub struct VictimPicker {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub set: Signal<In, SetNumber>,
    /// One way, within the cycle. It means something once every way of the set has been filled.
    pub victim: Signal<Out, Ways>,
    /// The way of `set` that a request uses, if any. It may be giving that way a new line, for which
    /// it may have taken the victim.
    pub used: Signal<In, Ways>,
    pub allocates: Signal<In, Bit>,
    pub replaces: Signal<In, Bit>,

    /// For `lru` and `fifo`, by way and then by set: the ways that are older than that one.
    ages: Vec<LutRam<Ways, 13>>,
    older: Signal<Local, Ways>,
    /// For `round-robin` a counter, and for `random` a linear-feedback shift register.
    state: DFF<Bits<16>>,
    renews_on_hit: Param<Bit>,
    is_random: Param<Bit>,
    all_ways: Param<Ways>,
    last_way: Param<Bits<16>>,
    tag: Tag<Self>,
}

impl VictimPicker {
    pub fn new(shape: &Shape) -> Self {
        let is = |policy| shape.replacement == policy;
        let has_ages = is(Replacement::LeastRecentlyUsed) || is(Replacement::FirstIn);
        let ages = if has_ages { shape.ways } else { 0 };
        Self {
            ages: each(ages, |_| LutRam::new(shape.all_sets() as usize)),
            renews_on_hit: Param::new(is(Replacement::LeastRecentlyUsed)),
            is_random: Param::new(is(Replacement::Random)),
            all_ways: Param::new(low_bits(shape.ways)),
            last_way: Param::number(shape.ways - 1),
            ..Self::default()
        }
    }
}

impl Logic for VictimPicker {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state);
        self.victim.next = bits::<16>(1) << (self.state.q.val() & self.last_way.val());
        if self.is_random.val() {
            self.state.d.next =
                (self.state.q.val() << 1).replace_bit(0, !(self.state.q.val() & 0xd008).xor());
        } else if self.replaces.val() {
            self.state.d.next = (self.state.q.val() + 1) & self.last_way.val();
        }
        if self.reset.val() {
            self.state.d.next = 0.into();
        }

        for way in 0..self.ages.len() {
            self.ages[way].clock.next = self.clock.val();
            self.ages[way].read_address.next = self.set.val();
            self.older.next = self.ages[way].read_data.val() & self.all_ways.val();
            self.victim.next = self.victim.val().replace_bit(way, !self.older.val().any());
            if self.used.val().get_bit(way) {
                self.older.next = self.all_ways.val();
            }
            self.ages[way].write_enable.next = self.allocates.val() | self.renews_on_hit.val();
            self.ages[way].write_address.next = self.set.val();
            self.ages[way].write_data.next = self.older.val() & !self.used.val();
        }
    }
}
