use crate::prelude::*;

/// Finds a launch's [`ThreadLayout`]. It takes a cycle.
///
/// `%tid` is regular if a warp never leaves a row of the block, or if the block is flat and its rows
/// divide a warp evenly.
#[derive(LogicBlock, Default)]
pub struct LayoutFinder {
    pub clock: Signal<In, Clock>,
    pub block: Signal<In, Coordinates>,
    pub layout: Signal<Out, ThreadLayout>,

    found: Signal<Local, ThreadLayout>,
    held: DFF<ThreadLayout>,
    /// The powers of two below 32.
    widths: Vec<Param<Bits<11>>>,
    /// By power: the bits of a beat's number that stay within a row of that width.
    within: Vec<Param<BeatBits>>,
    tag: Tag<Self>,
}

impl LayoutFinder {
    pub fn new(config: &Config) -> Self {
        Self {
            widths: each(5, |power| Param::number(1 << power)),
            within: each(5, |power| {
                Param::new(low_bits(power.saturating_sub(config.lanes().ilog2())))
            }),
            ..Self::default()
        }
    }
}

impl Logic for LayoutFinder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, held);
        self.found.next.is_narrow = false;
        self.found.next.width_bits = 0.into();
        self.found.next.along_x = 3.into();
        for power in 0..self.widths.len() {
            if self.block.val().x.get_bits::<11>(0) == self.widths[power].val() {
                self.found.next.is_narrow = true;
                self.found.next.width_bits = power.to_bits();
                self.found.next.along_x = self.within[power].val();
            }
        }
        self.found.next.is_regular = !self.block.val().x.get_bits::<5>(0).any()
            | (!self.block.val().z.get_bits::<10>(1).any()
                & (self.found.val().is_narrow | !self.block.val().y.get_bits::<10>(1).any()));
        self.held.d.next = self.found.val();
        self.layout.next = self.held.q.val();
    }
}
