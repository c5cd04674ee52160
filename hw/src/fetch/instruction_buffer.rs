use crate::prelude::*;

/// Which warps have an instruction to issue, and what kind the next one is.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct BufferState {
    pub occupied: WarpSet,
    /// The next instruction is the second of its pair.
    pub at_second: WarpSet,
    /// The next instruction is for the arithmetic unit.
    pub arithmetic: WarpSet,
    /// The next instruction is for the load/store unit.
    pub memory: WarpSet,
}

/// A warp's next instruction has issued.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Consume {
    pub valid: Bit,
    pub warp: WarpId,
    /// The warp does not go on to the following instruction, so that is dropped too.
    pub flush: Bit,
}

/// Two decoded instructions for each warp: the pair at an even PC and the next.
#[derive(LogicBlock, Default)]
pub struct InstructionBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Gives `pair` to a warp that has no instructions. At an odd PC only the second counts.
    pub fill: Signal<In, WarpPc>,
    pub pair: [Signal<In, Decoded>; 2],
    /// Shows a fill or a consume from the next cycle on.
    pub state: Signal<Out, BufferState>,

    pub read_warp: Signal<In, WarpId>,
    /// The next instruction of `read_warp`, within the cycle.
    pub head: Signal<Out, Decoded>,
    pub head_pc: Signal<Out, Pc>,
    /// The second of that warp's pair.
    pub second: Signal<Out, Decoded>,

    pub consume: Signal<In, Consume>,
    /// `consume` takes the whole pair.
    pub consume_both: Signal<In, Bit>,
    /// `consume` takes the warp's last instruction, and does not flush.
    pub refill: Signal<Out, WarpEvent>,

    filled: Signal<Local, WarpSet>,
    consumed: Signal<Local, WarpSet>,
    instruction: Signal<Local, Decoded>,
    occupied: DFF<WarpSet>,
    at_second: DFF<WarpSet>,
    arithmetic: [DFF<WarpSet>; 2],
    memory: [DFF<WarpSet>; 2],
    slots: [LutRam<Decoded, 6>; 2],
    pcs: LutRam<Pc, 6>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl InstructionBuffer {
    pub fn new(config: &Config) -> Self {
        let warps = config.warps() as usize;
        Self {
            slots: [LutRam::new(warps), LutRam::new(warps)],
            pcs: LutRam::new(warps),
            all_warps: Param::new(low_bits(config.warps())),
            ..Self::default()
        }
    }
}

impl Logic for InstructionBuffer {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, pcs);
        dff_setup!(self, clock, occupied, at_second);
        self.filled.next = 0.into();
        self.filled.next = self.all_warps.val()
            & self
                .filled
                .val()
                .replace_bit(self.fill.val().warp.index(), self.fill.val().valid);
        self.consumed.next = 0.into();
        self.consumed.next = self.all_warps.val()
            & self
                .consumed
                .val()
                .replace_bit(self.consume.val().warp.index(), self.consume.val().valid);

        for slot in 0..2 {
            self.slots[slot].clock.next = self.clock.val();
            self.slots[slot].write_enable.next = self.fill.val().valid;
            self.slots[slot].write_address.next = self.fill.val().warp;
            self.slots[slot].write_data.next = self.pair[slot].val();
            self.slots[slot].read_address.next = self.read_warp.val();

            self.instruction.next = self.pair[slot].val();
            self.arithmetic[slot].clock.next = self.clock.val();
            self.arithmetic[slot].d.next = self.arithmetic[slot].q.val() & !self.filled.val();
            if self.instruction.val().unit == Unit::Arithmetic {
                self.arithmetic[slot].d.next = self.arithmetic[slot].q.val() | self.filled.val();
            }
            self.memory[slot].clock.next = self.clock.val();
            self.memory[slot].d.next = self.memory[slot].q.val() & !self.filled.val();
            if self.instruction.val().unit == Unit::Memory {
                self.memory[slot].d.next = self.memory[slot].q.val() | self.filled.val();
            }
        }
        self.pcs.write_enable.next = self.fill.val().valid;
        self.pcs.write_address.next = self.fill.val().warp;
        self.pcs.write_data.next = self.fill.val().pc;
        self.pcs.read_address.next = self.read_warp.val();

        self.head.next = self.slots[0].read_data.val();
        self.head_pc.next = self.pcs.read_data.val();
        self.second.next = self.slots[1].read_data.val();
        if self.at_second.q.val().get_bit(self.read_warp.val().index()) {
            self.head.next = self.slots[1].read_data.val();
            self.head_pc.next = self.pcs.read_data.val() | 1;
        }

        self.state.next.occupied = self.occupied.q.val();
        self.state.next.at_second = self.at_second.q.val();
        self.state.next.arithmetic = (self.arithmetic[0].q.val() & !self.at_second.q.val())
            | (self.arithmetic[1].q.val() & self.at_second.q.val());
        self.state.next.memory = (self.memory[0].q.val() & !self.at_second.q.val())
            | (self.memory[1].q.val() & self.at_second.q.val());

        self.at_second.d.next = (self.at_second.q.val() | self.consumed.val()) & !self.filled.val();
        if self.fill.val().pc.get_bit(0) {
            self.at_second.d.next =
                self.at_second.q.val() | self.consumed.val() | self.filled.val();
        }
        if !self.consume.val().flush & !self.consume_both.val() {
            self.consumed.next = self.consumed.val() & self.at_second.q.val();
        }
        self.occupied.d.next = (self.occupied.q.val() & !self.consumed.val()) | self.filled.val();
        self.refill.next.warp = self.consume.val().warp;
        self.refill.next.valid = self.consume.val().valid
            & !self.consume.val().flush
            & (self.consume_both.val()
                | self
                    .at_second
                    .q
                    .val()
                    .get_bit(self.consume.val().warp.index()));

        if self.reset.val() {
            self.occupied.d.next = 0.into();
        }
    }
}
