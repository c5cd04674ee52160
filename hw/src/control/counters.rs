use super::{counters, map};
use crate::common::{Count, CounterBank, CounterId};
use crate::prelude::*;

const COUNTS_BITS: usize = <Counts as Synth>::BITS;

/// A counter's position among the registers, whether or not this GPU has it.
pub type CounterNumber = Bits<10>;

/// Where a counter's register is served from.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Place {
    exists: Bit,
    in_bank: CounterId,
}

/// Adds up a launch's [`Counts`].
#[derive(LogicBlock, Default)]
pub struct PerformanceCounters {
    pub clock: Signal<In, Clock>,
    /// Sets every counter to zero. `stopped` must be high in this cycle and the one before.
    pub clear: Signal<In, Bit>,
    /// This cycle is not counted.
    pub stopped: Signal<In, Bit>,
    /// One for each partition of each core, or for each memory partition if those are more. Whatever is
    /// counted may come with any of them.
    pub counts: Vec<Signal<In, Counts>>,
    pub number: Signal<In, CounterNumber>,
    /// That counter within the cycle, or zero if there is none. It is a few dozen cycles old.
    pub value: Signal<Out, Count>,
    /// `value` shows all that was counted before this cycle.
    pub settled: Signal<Out, Bit>,

    seen: Vec<DFF<Counts>>,
    packed: Vec<Signal<Local, Bits<COUNTS_BITS>>>,
    field: Signal<Local, Bits<13>>,
    sum: Signal<Local, Bits<13>>,
    /// These three are by counter.
    steps: Vec<DFF<Bits<13>>>,
    offsets: Vec<Param<Bits<16>>>,
    masks: Vec<Param<Bits<13>>>,
    bank: CounterBank,
    /// By the low bits of `number`.
    places: Vec<Param<Place>>,
    number_mask: Param<CounterNumber>,
    place: Signal<Local, Place>,
    quiet: DFF<Bits<9>>,
    quiet_mask: Param<Bits<9>>,
    settling_time: Param<Bits<9>>,
    no_counts: Param<Counts>,
    tag: Tag<Self>,
}

impl PerformanceCounters {
    pub fn new(config: &Config) -> Self {
        let list = counters(config);
        let sources = (config.cores() * config.schedulers()).max(config.memory_partitions());
        let largest_steps = Vec::from_iter(list.iter().map(|it| it.sources * ((1 << it.bits) - 1)));
        let numbers = (list.iter().map(|it| (it.address - map::COUNTERS) / 8 + 1))
            .fold(1, u32::max)
            .next_power_of_two();
        let place = |number| {
            let found = list
                .iter()
                .position(|it| it.address == map::COUNTERS + 8 * number);
            Param::new(Place {
                exists: found.is_some(),
                in_bank: found.unwrap_or(0).to_bits(),
            })
        };
        // `seen` and `steps` come before the bank's sweep.
        let settling_time = list.len() as u32 + 3;
        Self {
            counts: many(sources),
            seen: many(sources),
            packed: many(sources),
            steps: many(list.len() as u32),
            offsets: list.iter().map(|it| Param::number(it.offset)).collect(),
            masks: list
                .iter()
                .map(|it| Param::new(low_bits(it.bits)))
                .collect(),
            bank: CounterBank::new(&largest_steps),
            places: each(numbers, place),
            number_mask: Param::number(numbers - 1),
            quiet_mask: Param::new(low_bits(settling_time.ilog2() + 1)),
            settling_time: Param::number(settling_time),
            ..Self::default()
        }
    }
}

impl Logic for PerformanceCounters {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, bank);
        dff_setup!(self, clock, quiet);
        for source in 0..self.counts.len() {
            self.seen[source].clock.next = self.clock.val();
            self.seen[source].d.next = self.counts[source].val();
            if self.stopped.val() {
                self.seen[source].d.next = self.no_counts.val();
            }
            self.packed[source].next = self.seen[source].q.val().into();
        }

        self.bank.clear.next = self.clear.val();
        for counter in 0..self.steps.len() {
            self.sum.next = 0.into();
            for source in 0..self.counts.len() {
                self.field.next =
                    (self.packed[source].val()).get_bits::<13>(self.offsets[counter].val().index());
                self.sum.next = self.sum.val() + (self.field.val() & self.masks[counter].val());
            }
            self.steps[counter].clock.next = self.clock.val();
            self.steps[counter].d.next = self.sum.val();
            self.bank.steps[counter].next = self.steps[counter].q.val();
        }

        self.place.next = self.places[(self.number.val() & self.number_mask.val()).index()].val();
        self.bank.index.next = self.place.val().in_bank;
        self.value.next = 0.into();
        if self.place.val().exists & !(self.number.val() & !self.number_mask.val()).any() {
            self.value.next = self.bank.value.val();
        }

        self.settled.next = self.quiet.q.val() == self.settling_time.val();
        if !self.stopped.val() {
            self.quiet.d.next = 0.into();
        } else if !self.settled.val() {
            self.quiet.d.next = (self.quiet.q.val() + 1) & self.quiet_mask.val();
        }
    }
}
