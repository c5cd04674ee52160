//! The arithmetic unit's part of the scalar path.
//!
//! An operation on affine values goes through the lanes for its first beat alone. Beside them, a
//! [`StrideLane`] for each of the value's [`Strides`] does the same multiplication and addition. The
//! banks then add the strides to the first row, and so write every row in one cycle.

mod lane;

pub use lane::StrideLane;

use crate::common::Delay;
use crate::ports::by::BANKS;
use crate::prelude::*;

/// The registers of each warp that have strides.
const TRACKED: usize = 1 << <TrackedRegister as Synth>::BITS;

/// Keeps the strides of every affine register, and finds those of each result.
///
/// | Cycle | Work |
/// |---|---|
/// | 0 | The operation's sources address the RAMs |
/// | 1 | Their strides come out, or those of `%tid` take their place |
/// | 2, 3 | They are multiplied and added |
/// | 4 | The result's are stored. For an early result, each bank's offset is found |
/// | 10 | The same for a late result |
#[derive(LogicBlock, Default)]
pub struct StrideUnit {
    pub clock: Signal<In, Clock>,
    pub layout: Signal<In, ThreadLayout>,
    /// The lanes take a beat of `operation`.
    pub taken: Signal<In, Bit>,
    pub operation: Signal<In, Operation>,
    /// Two cycles later: what they multiply `a` by.
    pub multiplier: Signal<In, Word>,
    /// Three cycles later, or nine: that its result is due, and its first row's bank.
    pub early: Signal<In, Bit>,
    pub late: Signal<In, Bit>,
    pub first_bank: Signal<In, Bits<2>>,
    /// By bank, two cycles after that. They are zero for any other result, and without one.
    pub offsets: Vec<Signal<Out, Word>>,

    lanes: Vec<StrideLane>,
    /// The lanes' controls for cycle 1.
    has_factor: DFF<Bit>,
    has_addend: DFF<Bit>,
    subtracts: DFF<Bit>,
    seeds: Vec<DFF<ThreadId>>,
    stores: Delay<Bit, 4>,
    store_address: Delay<Bits<11>, 4>,
    waiting: Delay<Strides, 6>,
    is_early: DFF<Bit>,
    is_late: DFF<Bit>,
    rotation: DFF<Bits<2>>,
    held: Vec<DFF<Word>>,

    destination: Signal<Local, Destination>,
    sources: Signal<Local, AffineSources>,
    modifiers: Signal<Local, Modifiers>,
    base: Signal<Local, Bits<11>>,
    found: Signal<Local, Strides>,
    due: Signal<Local, Strides>,
    both: Signal<Local, Word>,
    beat: Signal<Local, Bits<2>>,
    /// By lane: the threads between two beats that differ in that bit of their number.
    distances: Vec<Param<ThreadId>>,
    numbers: Vec<Param<Bits<2>>>,
    last_beat: Param<Bits<2>>,
    tag: Tag<Self>,
}

impl StrideUnit {
    pub fn new(config: &Config) -> Self {
        let bits = config.beats().ilog2();
        let registers = config.scheduler_warps() as usize * TRACKED;
        Self {
            offsets: many(BANKS),
            lanes: each(bits, |_| StrideLane::new(registers)),
            seeds: many(bits),
            held: many(BANKS),
            distances: each(bits, |bit| Param::number(config.lanes() << bit)),
            numbers: each(BANKS, Param::number),
            last_beat: Param::number(config.beats() - 1),
            ..Self::default()
        }
    }
}

impl Logic for StrideUnit {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            has_factor,
            has_addend,
            subtracts,
            stores,
            store_address
        );
        clock!(self, clock, waiting, is_early, is_late, rotation);
        self.destination.next = self.operation.val().destination;
        self.sources.next = self.operation.val().affine;
        self.modifiers.next = self.operation.val().modifiers;
        self.base.next = bit_cast::<11, 6>(self.destination.val().warp) << 5;
        self.has_factor.d.next = self.taken.val() & self.sources.val().has_factor;
        self.has_addend.d.next = self.taken.val() & self.sources.val().has_addend;
        self.subtracts.d.next = self.operation.val().action == Action::Subtract;
        self.stores.early.next = self.taken.val()
            & self.destination.val().spread.any()
            & !(self.destination.val().register >> 5).any();
        self.store_address.early.next =
            self.base.val() | bit_cast::<11, 7>(self.destination.val().register & 31);

        self.found.next.low = 0.into();
        self.found.next.high = 0.into();
        for bit in 0..self.lanes.len() {
            self.seeds[bit].clock.next = self.clock.val();
            self.seeds[bit].d.next = 0.into();
            if self.taken.val()
                & self.destination.val().spread.any()
                & (self.operation.val().action == Action::ReadSpecial)
            {
                if (self.modifiers.val().special == SpecialRegister::ThreadY)
                    & !self.layout.val().along_x.get_bit(bit)
                {
                    self.seeds[bit].d.next =
                        self.distances[bit].val() >> self.layout.val().width_bits;
                } else if (self.modifiers.val().special == SpecialRegister::Lane)
                    | ((self.modifiers.val().special == SpecialRegister::ThreadX)
                        & self.layout.val().along_x.get_bit(bit))
                {
                    self.seeds[bit].d.next = self.distances[bit].val();
                }
            }

            self.lanes[bit].clock.next = self.clock.val();
            self.lanes[bit].factor.next =
                self.base.val() | bit_cast::<11, 5>(self.sources.val().factor);
            self.lanes[bit].addend.next =
                self.base.val() | bit_cast::<11, 5>(self.sources.val().addend);
            self.lanes[bit].has_factor.next = self.has_factor.q.val();
            self.lanes[bit].has_addend.next = self.has_addend.q.val();
            self.lanes[bit].subtracts.next = self.subtracts.q.val();
            self.lanes[bit].seed.next = self.seeds[bit].q.val();
            self.lanes[bit].multiplier.next = self.multiplier.val();
            self.lanes[bit].stores.next = self.stores.late.val();
            self.lanes[bit].store_address.next = self.store_address.late.val();
            if bit == 0 {
                self.found.next.low = self.lanes[bit].result.val();
            } else {
                self.found.next.high = self.lanes[bit].result.val();
            }
        }

        self.waiting.early.next = self.found.val();
        self.is_early.d.next = self.early.val();
        self.is_late.d.next = self.late.val();
        self.rotation.d.next = self.first_bank.val();
        self.due.next = self.waiting.late.val();
        if self.is_early.q.val() {
            self.due.next = self.found.val();
        }
        self.both.next = self.due.val().low + self.due.val().high;
        for bank in 0..self.held.len() {
            self.beat.next = self.numbers[bank].val() - self.rotation.q.val();
            self.held[bank].clock.next = self.clock.val();
            self.held[bank].d.next = self.due.val().low;
            if self.beat.val().get_bit(1) {
                self.held[bank].d.next = self.due.val().high;
                if self.beat.val().get_bit(0) {
                    self.held[bank].d.next = self.both.val();
                }
            }
            if !(self.is_early.q.val() | self.is_late.q.val())
                | !self.beat.val().any()
                | (self.beat.val() & !self.last_beat.val()).any()
            {
                self.held[bank].d.next = 0.into();
            }
            self.offsets[bank].next = self.held[bank].q.val();
        }
    }
}
