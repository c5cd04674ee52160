use crate::common::RoundRobin;
use crate::prelude::*;

/// Keeps each warp's fetch PC, and sends the warps that need instructions to the cache in turn.
#[derive(LogicBlock, Default)]
pub struct FetchScheduler {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A warp needs the instructions at this PC.
    pub redirect: Signal<In, WarpPc>,
    /// A warp needs the pair after the one it was last given.
    pub refill: Signal<In, WarpEvent>,
    /// The same, but if no other warp has been picked, it is asked for within the cycle.
    pub early_refill: Signal<In, WarpEvent>,
    /// Any other request comes at the earliest two cycles after the need.
    pub cache: ToLookup,

    needy: DFF<WarpSet>,
    waiting: DFF<WarpSet>,
    set: Signal<Local, WarpSet>,
    picker: RoundRobin,
    picked: DFF<WarpEvent>,
    advance: Signal<Local, Bit>,
    /// `picked`, or else `early_refill`.
    asking: Signal<Local, WarpEvent>,
    /// A redirect and a hit may come in one cycle, and a RAM has one write port. So each writes
    /// its own, and `redirected` says which of the two is newer.
    redirect_pc: LutRam<Pc, 6>,
    sequential_pc: LutRam<Pc, 6>,
    redirected: DFF<WarpSet>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl FetchScheduler {
    pub fn new(config: &Config) -> Self {
        let warps = config.warps();
        Self {
            picker: RoundRobin::new(warps),
            redirect_pc: LutRam::new(warps as usize),
            sequential_pc: LutRam::new(warps as usize),
            all_warps: Param::new(low_bits(warps)),
            ..Self::default()
        }
    }
}

impl Logic for FetchScheduler {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, picker, redirect_pc, sequential_pc);
        dff_setup!(self, clock, needy, waiting, picked, redirected);

        // A picked warp leaves `needy` a cycle late, which keeps that off the picker's path.
        self.set.next = self.needy.q.val();
        if self.picked.q.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.picked.q.val().warp.index(), false);
        }
        self.asking.next = self.picked.q.val();
        if !self.picked.q.val().valid & self.early_refill.val().valid {
            self.asking.next = self.early_refill.val();
        }
        self.advance.next = !self.asking.val().valid | self.cache.request.ready.val();
        self.picked.d.next = self.asking.val();
        self.picker.reset.next = self.reset.val();
        self.picker.requests.next = self.set.val();
        self.picker.take.next = self.advance.val();
        if self.advance.val() {
            self.picked.d.next.valid = self.picker.any.val();
            self.picked.d.next.warp = self.picker.choice.val();
        }

        if self.redirect.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.redirect.val().warp.index(), true);
        }
        if self.refill.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.refill.val().warp.index(), true);
        }
        if self.early_refill.val().valid & self.picked.q.val().valid {
            self.set.next =
                (self.set.val()).replace_bit(self.early_refill.val().warp.index(), true);
        }
        if !self.cache.busy.val() {
            self.set.next = self.set.val() | self.waiting.q.val();
        }
        self.needy.d.next = self.set.val() & self.all_warps.val();

        self.set.next = 0.into();
        if self.cache.busy.val() {
            self.set.next = self.waiting.q.val();
        }
        if self.cache.refused.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.cache.refused.val().warp.index(), true);
        }
        self.waiting.d.next = self.set.val() & self.all_warps.val();

        self.redirect_pc.write_enable.next = self.redirect.val().valid;
        self.redirect_pc.write_address.next = self.redirect.val().warp;
        self.redirect_pc.write_data.next = self.redirect.val().pc;
        self.sequential_pc.write_enable.next = self.cache.hit.val().valid;
        self.sequential_pc.write_address.next = self.cache.hit.val().warp;
        self.sequential_pc.write_data.next = (self.cache.hit.val().pc | 1) + 1;
        self.set.next = self.redirected.q.val();
        if self.cache.hit.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.cache.hit.val().warp.index(), false);
        }
        if self.redirect.val().valid {
            self.set.next = self
                .set
                .val()
                .replace_bit(self.redirect.val().warp.index(), true);
        }
        self.redirected.d.next = self.set.val() & self.all_warps.val();

        self.redirect_pc.read_address.next = self.asking.val().warp;
        self.sequential_pc.read_address.next = self.asking.val().warp;
        self.cache.request.valid.next = self.asking.val().valid;
        self.cache.request.payload.next.warp = self.asking.val().warp;
        self.cache.request.payload.next.pc = self.sequential_pc.read_data.val();
        if self
            .redirected
            .q
            .val()
            .get_bit(self.asking.val().warp.index())
        {
            self.cache.request.payload.next.pc = self.redirect_pc.read_data.val();
        }

        if self.reset.val() {
            self.needy.d.next = 0.into();
            self.waiting.d.next = 0.into();
            self.picked.d.next.valid = false;
        }
    }
}
