use crate::prelude::*;
use crate::units::Unit;

/// A warp's next instruction has issued.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
pub struct Consume {
    pub valid: Bit,
    pub warp: WarpId,
    /// The warp does not go on to the following instruction, so that is dropped too.
    pub flush: Bit,
    /// With dual issue: both instructions of the pair have issued.
    pub whole_pair: Bit,
}

interface! {
    /// Which warps have an instruction to issue. A fill or a consume shows from the next cycle on.
    pub struct BufferStatePort <-> ToBufferState {
        pub occupied: Signal<Out, WarpSet>,
        /// The warps whose next instruction is the second of its pair.
        pub at_second: Signal<Out, WarpSet>,
        /// The warps whose next instruction is for each unit.
        pub heads: Bundle<Unit, Signal<Out, WarpSet>>,
    }
}

interface! {
    /// How the issue pipeline takes an instruction.
    pub struct BufferPort <-> ToBuffer {
        pub read_warp: Signal<In, WarpId>,
        /// Its first instruction is already on its way.
        pub read_second: Signal<In, Bit>,
        /// That warp's next instruction, within the cycle.
        pub head: Signal<Out, Decoded>,
        pub head_pc: Signal<Out, Pc>,
        /// The second instruction of its pair.
        pub second: Signal<Out, Decoded>,
        pub consume: Signal<In, Consume>,
        /// That takes the warp's last instruction, and does not flush.
        pub runs_out: Signal<Out, Bit>,
    }
}

/// Two decoded instructions for each warp: the pair at an even PC and the next.
#[derive(LogicBlock, Default)]
pub struct InstructionBuffer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// For a warp that has no instructions. At an odd PC only the second counts.
    pub instructions: ToInstructions,
    pub state: BufferStatePort,
    pub port: BufferPort,

    filled: Signal<Local, WarpSet>,
    consumed: Signal<Local, WarpSet>,
    emptied: Signal<Local, WarpSet>,
    instruction: Signal<Local, Decoded>,
    occupied: DFF<WarpSet>,
    at_second: DFF<WarpSet>,
    /// By half of the pair and by unit: the warps whose instruction there is for that unit.
    for_unit: [Vec<DFF<WarpSet>>; 2],
    halves: [LutRam<Decoded, 6>; 2],
    pcs: LutRam<Pc, 6>,
    all_warps: Param<WarpSet>,
    tag: Tag<Self>,
}

impl InstructionBuffer {
    pub fn new(config: &Config) -> Self {
        let warps = config.warps() as usize;
        Self {
            instructions: Interface::new(config),
            state: Interface::new(config),
            for_unit: std::array::from_fn(|_| many(Unit::count(config))),
            halves: [LutRam::new(warps), LutRam::new(warps)],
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
            & self.filled.val().replace_bit(
                self.instructions.fetched.val().warp.index(),
                self.instructions.fetched.val().valid,
            );
        self.consumed.next = 0.into();
        self.consumed.next = self.all_warps.val()
            & self.consumed.val().replace_bit(
                self.port.consume.val().warp.index(),
                self.port.consume.val().valid,
            );

        for half in 0..2 {
            self.halves[half].clock.next = self.clock.val();
            self.halves[half].write_enable.next = self.instructions.fetched.val().valid;
            self.halves[half].write_address.next = self.instructions.fetched.val().warp;
            self.halves[half].write_data.next = self.instructions.pair[half].val();
            self.halves[half].read_address.next = self.port.read_warp.val();

            self.instruction.next = self.instructions.pair[half].val();
            for unit in 0..self.state.heads.len() {
                self.for_unit[half][unit].clock.next = self.clock.val();
                self.for_unit[half][unit].d.next =
                    self.for_unit[half][unit].q.val() & !self.filled.val();
                if self.instruction.val().unit.get_bit(unit) {
                    self.for_unit[half][unit].d.next =
                        self.for_unit[half][unit].q.val() | self.filled.val();
                }
            }
        }
        self.pcs.write_enable.next = self.instructions.fetched.val().valid;
        self.pcs.write_address.next = self.instructions.fetched.val().warp;
        self.pcs.write_data.next = self.instructions.fetched.val().pc;
        self.pcs.read_address.next = self.port.read_warp.val();

        self.port.head.next = self.halves[0].read_data.val();
        self.port.head_pc.next = self.pcs.read_data.val();
        self.port.second.next = self.halves[1].read_data.val();
        if self.port.read_second.val()
            | self
                .at_second
                .q
                .val()
                .get_bit(self.port.read_warp.val().index())
        {
            self.port.head.next = self.halves[1].read_data.val();
            self.port.head_pc.next = self.pcs.read_data.val() | 1;
        }

        self.state.occupied.next = self.occupied.q.val();
        self.state.at_second.next = self.at_second.q.val();
        for unit in 0..self.state.heads.len() {
            self.state.heads[unit].next = (self.for_unit[0][unit].q.val()
                & !self.at_second.q.val())
                | (self.for_unit[1][unit].q.val() & self.at_second.q.val());
        }

        self.at_second.d.next = (self.at_second.q.val() | self.consumed.val()) & !self.filled.val();
        if self.instructions.fetched.val().pc.get_bit(0) {
            self.at_second.d.next =
                self.at_second.q.val() | self.consumed.val() | self.filled.val();
        }
        self.emptied.next = self.consumed.val();
        if !self.port.consume.val().flush & !self.port.consume.val().whole_pair {
            self.emptied.next = self.consumed.val() & self.at_second.q.val();
        }
        self.occupied.d.next = (self.occupied.q.val() & !self.emptied.val()) | self.filled.val();
        self.port.runs_out.next = self.port.consume.val().valid
            & !self.port.consume.val().flush
            & (self.port.consume.val().whole_pair
                | self
                    .at_second
                    .q
                    .val()
                    .get_bit(self.port.consume.val().warp.index()));

        if self.reset.val() {
            self.occupied.d.next = 0.into();
        }
    }
}
