use crate::common::AgeMatrix;
use crate::prelude::*;

/// Finds the stream whose blocks a free core should take: that of the highest priority, and among
/// equals the one that started first.
#[derive(LogicBlock, Default)]
pub struct StreamRanking {
    pub clock: Signal<In, Clock>,
    /// These start at this clock edge.
    pub starting: Signal<In, StreamSet>,
    /// The streams that have a block left.
    pub wanting: Signal<In, StreamSet>,
    pub priorities: Vec<Signal<In, Bits<3>>>,
    /// These two follow within the cycle. The second are the streams that should give up their cores,
    /// since one of a higher priority has a block left.
    pub best: Signal<Out, StreamId>,
    pub outranked: Signal<Out, StreamSet>,

    ages: AgeMatrix,
    is_best: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl StreamRanking {
    pub fn new(streams: u32) -> Self {
        Self {
            priorities: many(streams),
            ages: AgeMatrix::new(streams),
            ..Self::default()
        }
    }
}

impl Logic for StreamRanking {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, ages);
        self.ages.renew.next = bit_cast::<64, 8>(self.starting.val());
        self.best.next = 0.into();
        self.outranked.next = 0.into();
        for stream in 0..self.priorities.len() {
            self.is_best.next = self.wanting.val().get_bit(stream);
            for other in 0..self.priorities.len() {
                if (other != stream) & self.wanting.val().get_bit(other) {
                    if self.priorities[other].val() > self.priorities[stream].val() {
                        self.outranked.next = self.outranked.val().replace_bit(stream, true);
                        self.is_best.next = false;
                    } else if (self.priorities[other].val() == self.priorities[stream].val())
                        & self.ages.older[stream].val().get_bit(other)
                    {
                        self.is_best.next = false;
                    }
                }
            }
            if self.is_best.val() {
                self.best.next = stream.to_bits();
            }
        }
    }
}
