use super::Access;
use crate::prelude::*;

/// Finds a group's line. Combinational.
///
/// Local memory is interleaved: word `w` of every thread of every warp slot of every core comes before any word
/// `w + 1`. So a warp whose threads use the same local variable reads whole lines.
#[derive(LogicBlock, Default)]
pub struct Translator {
    pub local_address: Signal<In, Word>,
    pub core: Signal<In, CoreId>,
    pub group: Signal<In, Access>,
    pub leader_address: Signal<In, Word>,
    /// It means nothing for shared memory.
    pub line: Signal<Out, LineNumber>,
    pub upper_half: Signal<Out, Bit>,

    destination: Signal<Local, Destination>,
    thread: Signal<Local, ThreadId>,
    /// Counts the 128-byte runs that each hold one word of one warp.
    run: Signal<Local, Word>,
    address: Signal<Local, Word>,
    slot_bits: Param<Bits<3>>,
    core_bits: Param<Bits<3>>,
    tag: Tag<Self>,
}

impl Translator {
    pub fn new(config: &Config) -> Self {
        Self {
            slot_bits: Param::number(config.warps().next_power_of_two().ilog2()),
            core_bits: Param::number(config.cores().next_power_of_two().ilog2()),
            ..Self::default()
        }
    }
}

impl Logic for Translator {
    #[hdl_gen]
    fn update(&mut self) {
        self.destination.next = self.group.val().destination;
        self.thread.next = self.group.val().first_thread | self.group.val().leader;
        self.run.next = bit_cast::<32, 16>(
            self.leader_address.val().get_bits::<16>(2) | bit_cast::<16, 2>(self.group.val().part),
        );
        if self.core_bits.val().any() {
            self.run.next =
                (self.run.val() << self.core_bits.val()) | bit_cast::<32, 4>(self.core.val());
        }
        self.run.next = (self.run.val() << self.slot_bits.val())
            | bit_cast::<32, 6>(self.destination.val().warp);
        self.address.next = self.leader_address.val();
        if self.group.val().space == Space::Local {
            self.address.next = (((self.local_address.val() >> 7) + self.run.val()) << 7)
                | (bit_cast::<32, 5>(self.thread.val()) << 2);
        }
        self.line.next = self.address.val().get_bits::<26>(5);
        self.upper_half.next = self.address.val().get_bit(4);
    }
}
