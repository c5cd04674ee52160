use crate::common::FifoPointers;
use crate::prelude::*;

/// Beats that can wait.
const DEPTH: u32 = 16;

/// Holds the beats of special functions, and their one operand, while the narrow pipe works through them.
#[derive(LogicBlock, Default)]
pub struct SpecialQueue {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Receiver<Beat>,
    pub pushed_row: Vec<Signal<In, Word>>,
    /// From the cycle after its push.
    pub pop: Sender<Beat>,
    pub row: Vec<Signal<Out, Word>>,

    pointers: FifoPointers,
    beats: LutRam<Beat, 9>,
    /// By lane.
    words: Vec<LutRam<Word, 9>>,
    tag: Tag<Self>,
}

impl SpecialQueue {
    pub fn new(config: &Config) -> Self {
        Self {
            pushed_row: many(config.lanes()),
            row: many(config.lanes()),
            pointers: FifoPointers::new(DEPTH),
            beats: LutRam::new(DEPTH as usize),
            words: each(config.lanes(), |_| LutRam::new(DEPTH as usize)),
            ..Self::default()
        }
    }
}

impl Logic for SpecialQueue {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pointers, beats);
        self.pointers.reset.next = self.reset.val();
        self.pointers.push.next = self.push.valid.val();
        self.pointers.pop.next = self.pop.ready.val();
        self.push.ready.next = self.pointers.has_room.val();
        self.pop.valid.next = self.pointers.has_item.val();
        self.beats.write_enable.next = self.pointers.has_room.val();
        self.beats.write_address.next = self.pointers.tail.val();
        self.beats.write_data.next = self.push.payload.val();
        self.beats.read_address.next = self.pointers.head.val();
        self.pop.payload.next = self.beats.read_data.val();
        for lane in 0..self.words.len() {
            self.words[lane].clock.next = self.clock.val();
            self.words[lane].write_enable.next = self.pointers.has_room.val();
            self.words[lane].write_address.next = self.pointers.tail.val();
            self.words[lane].write_data.next = self.pushed_row[lane].val();
            self.words[lane].read_address.next = self.pointers.head.val();
            self.row[lane].next = self.words[lane].read_data.val();
        }
    }
}
