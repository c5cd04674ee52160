use crate::common::PopulationCount;
use crate::prelude::*;

/// Says what an access adds to the counters. Combinational.
#[derive(LogicBlock, Default)]
pub struct AccessCounter {
    pub access: Signal<In, AccessTrace>,
    /// Those that carry its words.
    pub columns: Signal<In, LaneMask>,
    pub span: Signal<In, Span>,
    pub counts: Signal<Out, Counts>,

    words: PopulationCount,
    loaded: Signal<Local, Bits<8>>,
    atomic: Signal<Local, Bit>,
    loads: Signal<Local, Bit>,
    stores: Signal<Local, Bit>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl Logic for AccessCounter {
    #[hdl_gen]
    fn update(&mut self) {
        self.words.word.next = self.columns.val();
        self.loaded.next = bit_cast::<8, 6>(self.words.ones.val());
        for bit in 0..2 {
            if self.access.val().spread.get_bit(bit) {
                self.loaded.next = self.loaded.val() << 1;
            }
        }
        self.atomic.next = self.access.val().kind == AccessKind::Atomic;
        self.loads.next = self.access.val().kind == AccessKind::Load;
        self.stores.next = self.access.val().kind == AccessKind::Store;
        self.counts.next = self.no_counts.val();
        if self.access.val().valid {
            if self.atomic.val() {
                self.counts.next.thread_atomics = self.words.ones.val();
                if self.span.val().get_bit(1) {
                    self.counts.next.thread_atomics = self.words.ones.val() >> 2;
                } else if self.span.val().any() {
                    self.counts.next.thread_atomics = self.words.ones.val() >> 1;
                }
            }
            if self.access.val().space == Space::Shared {
                self.counts.next.shared_replays = self.access.val().replay & !self.atomic.val();
                if self.loads.val() {
                    self.counts.next.shared_loads = self.loaded.val();
                } else if self.stores.val() {
                    self.counts.next.shared_stores = self.words.ones.val();
                }
            } else {
                self.counts.next.load_requests = self.loads.val() | self.atomic.val();
                self.counts.next.store_requests = self.stores.val() | self.atomic.val();
                if self.loads.val() {
                    self.counts.next.thread_loads = self.loaded.val();
                } else if self.stores.val() {
                    self.counts.next.thread_stores = self.words.ones.val();
                }
            }
        }
    }
}
