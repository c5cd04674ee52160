use super::{Halfword, LineAccess, SdramBeat};
use crate::board::{InputRegister, Options, OutputRegister, SdramPins};
use crate::prelude::*;

/// A command that concerns the whole chip.
#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum Upkeep {
    None,
    PrechargeAll,
    Refresh,
    LoadMode,
}

/// [`SdramOptions`](crate::board::SdramOptions), in a form that logic can read. A register that
/// counts cycles from 0 is compared with each `_end`.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Chip {
    row_shift: Word,
    row_mask: Bits<13>,
    /// Of the column's bits above a line.
    column_mask: Bits<13>,
    mode: Bits<13>,
    power_up_end: Bits<18>,
    refresh_end: Bits<14>,
    line_end: Bits<5>,
    upkeep_end: Bits<5>,
}

/// Initialises and refreshes the SDRAM, and reads and writes lines.
///
/// A line is an ACTIVE and two bursts of eight, of which the second closes the row. Consecutive
/// lines are in different banks, so one row is opened while another's data still flows: the bus
/// is then never idle, with no table of open rows. A line waits a few cycles if it follows one in
/// the same bank, or if it is a write that follows a read.
///
/// Nothing here waits for the chip or for a port, so a line that has begun always ends.
#[derive(LogicBlock, Default)]
pub struct SdramController {
    pub clock: Signal<In, Clock>,
    /// Begins nothing while this is high, and afterwards goes through the whole power-up sequence.
    /// Hold it for 64 cycles.
    pub reset: Signal<In, Bit>,
    /// Initialises the chip again, without the pause. A mistimed clock may have changed its mode.
    pub restart: Signal<In, Bit>,
    /// See [`Options::read_delay`].
    pub read_delay: Signal<In, Bits<2>>,
    pub initialised: Signal<Out, Bit>,

    /// An offer may be changed or withdrawn.
    pub request: Receiver<LineAccess>,
    /// Every beat. That of a write wants its `write_data` two cycles later.
    pub early_beat: Signal<Out, SdramBeat>,
    pub write_data: Signal<In, Halfword>,
    /// Every beat again. That of a read has its `read_data` in the same cycle.
    pub late_beat: Signal<Out, SdramBeat>,
    pub read_data: Signal<Out, Bits<16>>,
    pub pins: SdramPins,

    offer: Signal<Local, LineAccess>,
    beat: Signal<Local, SdramBeat>,
    /// CS#, RAS#, CAS# and WE#, from the top.
    command: Signal<Local, Bits<4>>,
    since_reset: DFF<Bits<18>>,
    powered: DFF<Bit>,
    /// How many commands of the initialisation have been given.
    setup_step: DFF<Bits<4>>,
    set_up: DFF<Bit>,
    refresh_timer: DFF<Bits<14>>,
    refresh_due: DFF<Bit>,
    upkeep: DFF<Upkeep>,

    /// Cycles since the last line or upkeep began.
    elapsed: DFF<Bits<5>>,
    after_line: DFF<Bit>,
    /// A line in another bank may begin.
    may_overlap: DFF<Bit>,
    /// Every bank is closed and the bus is free, so anything may begin.
    idle: DFF<Bit>,
    address: DFF<Word>,
    /// The first is the beat as its row is opened, and each of the others is a cycle older.
    beats: Vec<DFF<SdramBeat>>,
    late: DFF<SdramBeat>,

    command_pins: OutputRegister<4>,
    bank_pins: OutputRegister<2>,
    address_pins: OutputRegister<13>,
    mask_pins: OutputRegister<2>,
    data_pins: OutputRegister<16>,
    enable_pins: OutputRegister<16>,
    sampled: InputRegister<16>,
    chip: Param<Chip>,
    /// The places in `beats` at two cycles, one cycle and no time before the data leaves.
    taps: [Param<Bits<3>>; 3],
    tag: Tag<Self>,
}

impl SdramController {
    pub fn new(options: &Options) -> Self {
        let sdram = &options.sdram;
        let rcd = options.cycles(sdram.rcd_ns).max(2);
        let rp = options.cycles(sdram.rp_ns);
        // An automatic precharge counts about half of tWR, but only from the next edge.
        let recovery = options
            .cycles(sdram.wr_ns)
            .max(1 + options.cycles(sdram.wr_ns.div_ceil(2)));
        // Until the bank has closed after a write, and the bus has been idle after a read.
        let line = (rcd + 15 + recovery + rp).max(18 + sdram.cas_latency);
        let upkeep = options.cycles(sdram.rfc_ns).max(rp).max(2);
        let refresh =
            u64::from(sdram.refresh_interval_ns) * u64::from(options.sdram_hz()) / 1_000_000_000;
        let bursts_of_eight = 0b011;
        Self {
            beats: many(rcd + sdram.cas_latency + 4),
            chip: Param::new(Chip {
                row_shift: (sdram.column_bits + 3).to_bits(),
                row_mask: low_bits(sdram.row_bits),
                column_mask: low_bits(sdram.column_bits - 4),
                mode: (sdram.cas_latency << 4 | bursts_of_eight).to_bits(),
                power_up_end: options.cycles(sdram.power_up_ns).to_bits(),
                refresh_end: bits(refresh - 1),
                // Setting `idle` takes a cycle, and so does beginning the next command.
                line_end: (line - 2).to_bits(),
                upkeep_end: (upkeep - 2).to_bits(),
            }),
            taps: [rcd - 2, rcd - 1, rcd].map(Param::number),
            ..Self::default()
        }
    }
}

impl Logic for SdramController {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            command_pins,
            bank_pins,
            address_pins,
            mask_pins,
            data_pins,
            enable_pins,
            sampled
        );
        dff_setup!(
            self,
            clock,
            since_reset,
            powered,
            setup_step,
            set_up,
            refresh_timer,
            refresh_due,
            upkeep
        );
        dff_setup!(
            self,
            clock,
            elapsed,
            after_line,
            may_overlap,
            idle,
            address,
            late
        );
        self.initialised.next = self.set_up.q.val();

        // The passing of time.
        for i in 0..self.beats.len() {
            self.beats[i].clock.next = self.clock.val();
            if i > 0 {
                self.beats[i].d.next = self.beats[i - 1].q.val();
            }
        }
        self.beat.next = self.beats[0].q.val();
        self.beats[0].d.next = self.beat.val();
        self.beats[0].d.next.index = self.beat.val().index + 1;
        self.beats[0].d.next.valid = self.beat.val().valid & (self.beat.val().index != 15);
        self.elapsed.d.next = self.elapsed.q.val() + 1;
        if self.after_line.q.val() {
            if self.elapsed.q.val() == 14 {
                self.may_overlap.d.next = true;
            }
            if self.elapsed.q.val() == self.chip.val().line_end {
                self.idle.d.next = true;
            }
        } else if self.elapsed.q.val() == self.chip.val().upkeep_end {
            self.idle.d.next = true;
        }
        self.since_reset.d.next = self.since_reset.q.val() + 1;
        if self.since_reset.q.val() == self.chip.val().power_up_end {
            self.powered.d.next = true;
        }

        // What begins next.
        self.offer.next = self.request.payload.val();
        self.request.ready.next = self.set_up.q.val()
            & !self.refresh_due.q.val()
            & (self.idle.q.val()
                | (self.may_overlap.q.val()
                    & (self.offer.val().address.get_bits::<2>(5)
                        != self.address.q.val().get_bits::<2>(5))
                    & (self.beat.val().write | !self.offer.val().write)));
        if self.request.valid.val() & self.request.ready.val() {
            self.address.d.next = self.offer.val().address;
            self.beats[0].d.next.valid = true;
            self.beats[0].d.next.write = self.offer.val().write;
            self.beats[0].d.next.host = self.offer.val().host;
            self.beats[0].d.next.number = self.offer.val().number;
            self.beats[0].d.next.index = 0.into();
            self.elapsed.d.next = 0.into();
            self.after_line.d.next = true;
            self.may_overlap.d.next = false;
            self.idle.d.next = false;
        }
        self.upkeep.d.next = Upkeep::None;
        if self.idle.q.val()
            & self.powered.q.val()
            & (self.refresh_due.q.val() | !self.set_up.q.val())
        {
            self.upkeep.d.next = Upkeep::Refresh;
            self.refresh_due.d.next = false;
            // JEDEC asks for eight refreshes, though Micron's chips need only two.
            if !self.set_up.q.val() {
                self.setup_step.d.next = self.setup_step.q.val() + 1;
                if self.setup_step.q.val() == 0 {
                    self.upkeep.d.next = Upkeep::PrechargeAll;
                } else if self.setup_step.q.val() == 9 {
                    self.upkeep.d.next = Upkeep::LoadMode;
                    self.set_up.d.next = true;
                }
            }
            self.elapsed.d.next = 0.into();
            self.after_line.d.next = false;
            self.may_overlap.d.next = false;
            self.idle.d.next = false;
        }
        // The timer never waits, so a late refresh does not delay the next.
        self.refresh_timer.d.next = self.refresh_timer.q.val() + 1;
        if self.refresh_timer.q.val() == self.chip.val().refresh_end {
            self.refresh_timer.d.next = 0.into();
            self.refresh_due.d.next = true;
        }
        if self.restart.val() | self.reset.val() {
            self.setup_step.d.next = 0.into();
            self.set_up.d.next = false;
        }
        if self.reset.val() {
            self.since_reset.d.next = 0.into();
            self.powered.d.next = false;
            self.refresh_timer.d.next = 0.into();
        }

        // Commands.
        self.command_pins.d.next = 0b1111.into();
        self.bank_pins.d.next = self.address.q.val().get_bits::<2>(5);
        self.address_pins.d.next = (self.address.q.val() >> self.chip.val().row_shift)
            .get_bits::<13>(0)
            & self.chip.val().row_mask;
        if self.beat.val().valid & (self.beat.val().index == 0) {
            self.command_pins.d.next = 0b0011.into(); // ACTIVE
        }
        self.beat.next = self.beats[self.taps[2].val().index()].q.val();
        if self.beat.val().valid & (self.beat.val().index.get_bits::<3>(0) == 0) {
            // READ or WRITE. A10 asks for the precharge.
            self.command_pins.d.next = bits::<4>(0b0100).replace_bit(0, !self.beat.val().write);
            self.address_pins.d.next =
                ((self.address.q.val().get_bits::<13>(7) & self.chip.val().column_mask) << 4)
                    .replace_bit(3, self.beat.val().index.get_bit(3))
                    .replace_bit(10, self.beat.val().index.get_bit(3));
        }
        match self.upkeep.q.val() {
            Upkeep::None => {}
            Upkeep::PrechargeAll => {
                self.command_pins.d.next = 0b0010.into();
                self.address_pins.d.next = 0x400.into();
            }
            Upkeep::Refresh => self.command_pins.d.next = 0b0001.into(),
            Upkeep::LoadMode => {
                self.command_pins.d.next = 0b0000.into();
                self.bank_pins.d.next = 0.into();
                self.address_pins.d.next = self.chip.val().mode;
            }
        }

        // Data. The pins are driven a cycle early, since they are slower to turn on than to change.
        self.early_beat.next = self.beats[self.taps[0].val().index()].q.val();
        self.data_pins.d.next = self.write_data.val().data;
        self.enable_pins.d.next = 0xffff.into();
        self.mask_pins.d.next = 0.into();
        if !self.set_up.q.val() {
            self.mask_pins.d.next = 0b11.into();
        }
        if self.beat.val().valid & self.beat.val().write {
            self.enable_pins.d.next = 0.into();
            self.mask_pins.d.next = !self.write_data.val().byte_enable;
        }
        self.beat.next = self.beats[self.taps[1].val().index()].q.val();
        if self.beat.val().valid & self.beat.val().write {
            self.enable_pins.d.next = 0.into();
        }
        self.sampled.d.next = self.pins.data_in.val();
        self.read_data.next = self.sampled.q.val();
        self.late_beat.next = self.late.q.val();
        match self.read_delay.val().index() {
            0 => self.late.d.next = self.beats[self.beats.len() - 4].q.val(),
            1 => self.late.d.next = self.beats[self.beats.len() - 3].q.val(),
            2 => self.late.d.next = self.beats[self.beats.len() - 2].q.val(),
            _ => self.late.d.next = self.beats[self.beats.len() - 1].q.val(),
        }

        self.command.next = self.command_pins.q.val();
        self.pins.cke.next = true;
        self.pins.cs_n.next = self.command.val().get_bit(3);
        self.pins.ras_n.next = self.command.val().get_bit(2);
        self.pins.cas_n.next = self.command.val().get_bit(1);
        self.pins.we_n.next = self.command.val().get_bit(0);
        self.pins.bank.next = self.bank_pins.q.val();
        self.pins.address.next = self.address_pins.q.val();
        self.pins.dqm.next = self.mask_pins.q.val();
        self.pins.data_out.next = self.data_pins.q.val();
        self.pins.data_enable_n.next = self.enable_pins.q.val();
    }
}
