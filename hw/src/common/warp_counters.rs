use crate::prelude::*;

type Tally = Bits<10>;

/// Knows which warps have instructions in some part of the core.
///
/// A counter for each warp would be large. So RAMs count the instructions that have entered and those
/// that have left, and a warp has none there when the two are equal.
#[derive(LogicBlock, Default)]
pub struct WarpCounters {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub enter: Signal<In, WarpCount>,
    pub leaves: Signal<In, WarpEvent>,
    /// The warps that have any there. It shows both inputs from the next cycle on.
    pub any: Signal<Out, WarpSet>,

    /// These two have a copy for `enter`, and one for `leaves`.
    entered: Vec<LutRam<Tally, 6>>,
    left: Vec<LutRam<Tally, 6>>,
    busy: DFF<WarpSet>,
    coming: Signal<Local, WarpSet>,
    entries: Signal<Local, Tally>,
    exits: Signal<Local, Tally>,
    mask: Param<Tally>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl WarpCounters {
    /// `most` is the highest count, and at most 1,024.
    pub fn new(warps: u32, most: u32) -> Self {
        Self {
            entered: each(2, |_| LutRam::new(warps as usize)),
            left: each(2, |_| LutRam::new(warps as usize)),
            mask: Param::number(most.next_power_of_two() - 1),
            all_warps: Param::new(low_bits(warps)),
            ..Self::default()
        }
    }
}

impl Logic for WarpCounters {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, busy);
        self.any.next = self.busy.q.val();
        self.entered[0].read_address.next = self.enter.val().warp;
        self.left[0].read_address.next = self.enter.val().warp;
        self.entered[1].read_address.next = self.leaves.val().warp;
        self.left[1].read_address.next = self.leaves.val().warp;

        // A warp that has none starts level, whatever a reset has left in the RAMs.
        self.entries.next = self.left[0].read_data.val();
        if self.busy.q.val().get_bit(self.enter.val().warp.index()) {
            self.entries.next = self.entered[0].read_data.val();
        }
        self.entries.next =
            (self.entries.val() + bit_cast::<10, 2>(self.enter.val().count)) & self.mask.val();
        self.exits.next = (self.left[1].read_data.val() + 1) & self.mask.val();
        for copy in 0..2 {
            self.entered[copy].clock.next = self.clock.val();
            self.entered[copy].write_enable.next = self.enter.val().count.any();
            self.entered[copy].write_address.next = self.enter.val().warp;
            self.entered[copy].write_data.next = self.entries.val();
            self.left[copy].clock.next = self.clock.val();
            self.left[copy].write_enable.next = self.leaves.val().valid;
            self.left[copy].write_address.next = self.leaves.val().warp;
            self.left[copy].write_data.next = self.exits.val();
        }

        self.coming.next = self.busy.q.val();
        if self.leaves.val().valid
            & (self.exits.val() == (self.entered[1].read_data.val() & self.mask.val()))
        {
            self.coming.next =
                (self.coming.val()).replace_bit(self.leaves.val().warp.index(), false);
        }
        if self.enter.val().count.any() {
            self.coming.next = (self.coming.val()).replace_bit(self.enter.val().warp.index(), true);
        }
        self.busy.d.next = self.coming.val() & self.all_warps.val();
        if self.reset.val() {
            self.busy.d.next = 0.into();
        }
    }
}
