use heddle_isa::abi::{MAX_BLOCK_THREADS, WARP_SIZE};

use crate::prelude::*;

/// A thread's position in its block.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct ThreadPosition {
    x: Bits<10>,
    y: Bits<10>,
    z: Bits<10>,
}

/// The special registers that differ between a warp's threads.
///
/// `%tid` is the same in every block of a launch, so the dispatcher counts it into a table once.
/// That spares each lane two divisions.
#[derive(LogicBlock, Default)]
pub struct ThreadTable {
    pub clock: Signal<In, Clock>,
    pub numbering: Signal<In, ThreadNumbering>,
    pub warp_in_block: Signal<In, Bits<5>>,
    pub first_thread: Signal<In, ThreadId>,
    pub special: Signal<In, SpecialRegister>,
    /// By lane: that special register, for the previous cycle's inputs.
    pub values: Vec<Signal<Out, Bits<10>>>,

    numbered: Signal<Local, Coordinates>,
    position: Signal<Local, ThreadPosition>,
    row: Signal<Local, Bits<10>>,
    thread: Signal<Local, ThreadId>,
    asked: DFF<SpecialRegister>,
    asked_thread: DFF<ThreadId>,
    lanes: Vec<BlockRam<ThreadPosition, 10>>,
    geometry: Param<Geometry>,
    tag: Tag<Self>,
}

impl ThreadTable {
    pub fn new(config: &Config) -> Self {
        let rows = MAX_BLOCK_THREADS.min(config.warps() * WARP_SIZE) / config.lanes();
        Self {
            values: many(config.lanes()),
            lanes: each(config.lanes(), |_| BlockRam::new(rows as usize)),
            geometry: Geometry::param(config),
            ..Self::default()
        }
    }
}

impl Logic for ThreadTable {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, asked, asked_thread);
        self.asked.d.next = self.special.val();
        self.asked_thread.d.next = self.first_thread.val();
        self.numbered.next = self.numbering.val().position;
        self.row.next = ((bit_cast::<10, 5>(self.warp_in_block.val()) << 5)
            | bit_cast::<10, 5>(self.first_thread.val()))
            >> self.geometry.val().lane_bits;

        for lane in 0..self.lanes.len() {
            self.lanes[lane].clock.next = self.clock.val();
            self.thread.next =
                self.numbering.val().index.get_bits::<5>(0) & !self.geometry.val().last_beat;
            self.position.next.x = self.numbered.val().x.get_bits::<10>(0);
            if self.numbering.val().whole_beat {
                self.position.next.x = self.position.val().x | lane.to_bits();
            }
            self.position.next.y = self.numbered.val().y.get_bits::<10>(0);
            self.position.next.z = self.numbered.val().z.get_bits::<10>(0);
            self.lanes[lane].write_enable.next = self.numbering.val().valid
                & (self.numbering.val().whole_beat | (self.thread.val().index() == lane));
            self.lanes[lane].write_address.next =
                self.numbering.val().index >> self.geometry.val().lane_bits;
            self.lanes[lane].write_data.next = self.position.val();

            self.lanes[lane].read_address.next = self.row.val();
            self.position.next = self.lanes[lane].read_data.val();
            self.thread.next = self.asked_thread.q.val() | lane.to_bits();
            match self.asked.q.val() {
                SpecialRegister::ThreadX => self.values[lane].next = self.position.val().x,
                SpecialRegister::ThreadY => self.values[lane].next = self.position.val().y,
                SpecialRegister::ThreadZ => self.values[lane].next = self.position.val().z,
                _ => self.values[lane].next = bit_cast::<10, 5>(self.thread.val()),
            }
        }
    }
}
