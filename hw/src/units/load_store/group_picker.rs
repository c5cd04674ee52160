use crate::prelude::*;

/// How a lane stands to the lanes below it.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Relations {
    /// Those that need the same bank, or the memory port.
    pub rivals: LaneMask,
    /// Those whose access serves this lane too: they want its line, or its shared word.
    pub partners: LaneMask,
    /// Those whose atomic is on the same word, and so must come first.
    pub twins: LaneMask,
}

/// Picks the lanes that go next: the lowest that waits for each bank or for the memory port, and
/// the partners of those. Combinational.
#[derive(LogicBlock, Default)]
pub struct GroupPicker {
    pub waiting: Signal<In, LaneMask>,
    /// By lane.
    pub relations: Vec<Signal<In, Relations>>,
    pub spaces: Vec<Signal<In, Space>>,
    pub group: Signal<Out, LaneMask>,
    /// The lanes that go on waiting.
    pub rest: Signal<Out, LaneMask>,
    /// The group's lowest lane, and its space.
    pub leader: Signal<Out, ThreadId>,
    pub space: Signal<Out, Space>,

    own: Signal<Local, Relations>,
    winners: Signal<Local, LaneMask>,
    led: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl GroupPicker {
    pub fn new(lanes: u32) -> Self {
        Self {
            relations: many(lanes),
            spaces: many(lanes),
            ..Self::default()
        }
    }
}

impl Logic for GroupPicker {
    #[hdl_gen]
    fn update(&mut self) {
        self.winners.next = 0.into();
        self.group.next = 0.into();
        self.rest.next = 0.into();
        self.led.next = false;
        self.leader.next = 0.into();
        self.space.next = Space::Global;
        for lane in 0..self.relations.len() {
            self.own.next = self.relations[lane].val();
            self.winners.next = self.winners.val().replace_bit(
                lane,
                self.waiting.val().get_bit(lane)
                    & !(self.own.val().rivals & self.waiting.val()).any(),
            );
            self.group.next = self.group.val().replace_bit(
                lane,
                self.winners.val().get_bit(lane)
                    | (self.waiting.val().get_bit(lane)
                        & (self.own.val().partners & self.winners.val()).any()
                        & !(self.own.val().twins & self.waiting.val()).any()),
            );
            self.rest.next = self.rest.val().replace_bit(
                lane,
                self.waiting.val().get_bit(lane) & !self.group.val().get_bit(lane),
            );
            if self.waiting.val().get_bit(lane) & !self.led.val() {
                self.leader.next = lane.to_bits();
                self.space.next = self.spaces[lane].val();
            }
            self.led.next = self.led.val() | self.waiting.val().get_bit(lane);
        }
    }
}
