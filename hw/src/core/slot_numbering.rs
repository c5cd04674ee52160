use crate::prelude::*;

/// Translates between the two ways of naming a warp. Combinational, and with one partition just wires.
///
/// The blocks that the partitions share name a warp by its *slot* in the core. A partition numbers
/// its own warps from 0. With `p` partitions, slot `n` is warp `n / p` of partition `n % p`.
///
/// What the shared blocks say of a slot reaches only that slot's partition.
#[derive(LogicBlock, Default)]
pub struct SlotNumbering {
    /// On these ports a warp has its number within its partition.
    pub partitions: Bundle<by::Partition, ToPartition>,

    /// On the others it has its slot in the core.
    pub dispatcher: ToDispatcher,
    pub fetch: Bundle<by::Partition, ToFetch>,
    pub barriers: Bundle<by::Partition, ToBarriers>,
    pub load_store: Bundle<by::Partition, ToUnit>,
    pub cache_event: Signal<In, CacheEvent>,
    pub fault: Signal<Out, Fault>,
    /// The dispatcher's new warp, in the cycle in which its partition takes it.
    pub started: Signal<Out, WarpLaunch>,

    /// The low bits of a slot, which name the partition in hand.
    own_bits: Signal<Local, WarpId>,
    number: Signal<Local, WarpId>,
    new_warp: Signal<Local, WarpLaunch>,
    raised: Signal<Local, Fault>,
    request: Signal<Local, FetchRequest>,
    place: Signal<Local, WarpPc>,
    refused: Signal<Local, WarpEvent>,
    arrival: Signal<Local, BarrierArrival>,
    member: Signal<Local, Member>,
    waiting: Signal<Local, WarpSet>,
    beat: Signal<Local, Beat>,
    operation: Signal<Local, Operation>,
    write: Signal<Local, RowWrite>,
    completion: Signal<Local, Completion>,
    destination: Signal<Local, Destination>,
    event: Signal<Local, CacheEvent>,
    /// Which bits of a slot name its partition, and how many those are.
    mask: Param<WarpId>,
    shift: Param<Bits<2>>,
    /// By slot: its partition, and its warp's number there.
    owners: Vec<Param<WarpId>>,
    numbers: Vec<Param<WarpId>>,
    tag: Tag<Self>,
}

impl SlotNumbering {
    pub fn new(config: &Config) -> Self {
        Self {
            partitions: Interface::new(config),
            fetch: Interface::new(config),
            barriers: Interface::new(config),
            load_store: Interface::new(config),
            mask: Param::number(config.schedulers() - 1),
            shift: Param::number(config.schedulers().ilog2()),
            owners: each(config.warps(), |slot| {
                Param::number(slot % config.schedulers())
            }),
            numbers: each(config.warps(), |slot| {
                Param::number(slot / config.schedulers())
            }),
            ..Self::default()
        }
    }
}

impl Logic for SlotNumbering {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        self.dispatcher.resident.next = 0.into();
        for index in 0..self.partitions.len() {
            self.own_bits.next = index.to_bits();

            // The dispatcher, and faults.
            self.partitions[index].dispatcher.numbering.next = self.dispatcher.numbering.val();
            self.new_warp.next = self.dispatcher.new_warp.val();
            self.new_warp.next.valid = self.new_warp.val().valid & ((self.new_warp.val().warp & self.mask.val()) == self.own_bits.val());
            self.new_warp.next.warp = self.new_warp.val().warp >> self.shift.val();
            self.partitions[index].dispatcher.new_warp.next = self.new_warp.val();
            if (index == 0) | self.new_warp.val().valid {
                self.dispatcher.new_warp_ready.next = self.partitions[index].dispatcher.new_warp_ready.val();
            }
            self.raised.next = self.partitions[index].fault.val();
            self.raised.next.warp = (self.raised.val().warp << self.shift.val()) | self.own_bits.val();
            if (index == 0) | (self.raised.val().cause != FaultCause::None) {
                self.fault.next = self.raised.val();
            }

            // Fetch.
            self.request.next = self.partitions[index].fetch.lookup.request.payload.val();
            self.request.next.warp = (self.request.val().warp << self.shift.val()) | self.own_bits.val();
            self.fetch[index].lookup.request.payload.next = self.request.val();
            self.fetch[index].lookup.request.valid.next = self.partitions[index].fetch.lookup.request.valid.val();
            self.partitions[index].fetch.lookup.request.ready.next = self.fetch[index].lookup.request.ready.val();
            self.partitions[index].fetch.lookup.busy.next = self.fetch[index].lookup.busy.val();
            self.place.next = self.fetch[index].lookup.hit.val();
            self.place.next.valid = self.place.val().valid & ((self.place.val().warp & self.mask.val()) == self.own_bits.val());
            self.place.next.warp = self.place.val().warp >> self.shift.val();
            self.partitions[index].fetch.lookup.hit.next = self.place.val();
            self.refused.next = self.fetch[index].lookup.refused.val();
            self.refused.next.valid = self.refused.val().valid & ((self.refused.val().warp & self.mask.val()) == self.own_bits.val());
            self.refused.next.warp = self.refused.val().warp >> self.shift.val();
            self.partitions[index].fetch.lookup.refused.next = self.refused.val();
            self.place.next = self.fetch[index].instructions.fetched.val();
            self.place.next.valid = self.place.val().valid & ((self.place.val().warp & self.mask.val()) == self.own_bits.val());
            self.place.next.warp = self.place.val().warp >> self.shift.val();
            self.partitions[index].fetch.instructions.fetched.next = self.place.val();
            for half in 0..2 {
                self.partitions[index].fetch.instructions.pair[half].next = self.fetch[index].instructions.pair[half].val();
            }

            // The block barriers.
            self.arrival.next = self.partitions[index].barriers.arrival.val();
            self.member.next = self.arrival.val().member;
            self.member.next.warp = (self.member.val().warp << self.shift.val()) | self.own_bits.val();
            self.arrival.next.member = self.member.val();
            self.barriers[index].arrival.next = self.arrival.val();
            self.barriers[index].tally_reader.next = (self.partitions[index].barriers.tally_reader.val() << self.shift.val()) | self.own_bits.val();
            self.partitions[index].barriers.tally.next = self.barriers[index].tally.val();

            // Sets of warps.
            self.barriers[index].running.next = 0.into();
            self.barriers[index].accessing.next = 0.into();
            self.waiting.next = 0.into();
            for slot in 0..self.owners.len() {
                if self.owners[slot].val() == self.own_bits.val() {
                    self.number.next = self.numbers[slot].val();
                    self.dispatcher.resident.next = (self.dispatcher.resident.val())
                        .replace_bit(slot, self.partitions[index].dispatcher.resident.val().get_bit(self.number.val().index()));
                    self.barriers[index].running.next = (self.barriers[index].running.val())
                        .replace_bit(slot, self.partitions[index].barriers.running.val().get_bit(self.number.val().index()));
                    self.barriers[index].accessing.next = (self.barriers[index].accessing.val())
                        .replace_bit(slot, self.partitions[index].barriers.accessing.val().get_bit(self.number.val().index()));
                    self.waiting.next = (self.waiting.val())
                        .replace_bit(self.number.val().index(), self.barriers[index].waiting.val().get_bit(slot));
                }
            }
            self.partitions[index].barriers.waiting.next = self.waiting.val();

            // To the load/store unit.
            self.beat.next = self.partitions[index].load_store.beat.payload.val();
            self.operation.next = self.beat.val().operation;
            self.destination.next = self.operation.val().destination;
            self.destination.next.warp = (self.destination.val().warp << self.shift.val()) | self.own_bits.val();
            self.operation.next.destination = self.destination.val();
            self.beat.next.operation = self.operation.val();
            self.load_store[index].beat.payload.next = self.beat.val();
            self.load_store[index].beat.valid.next = self.partitions[index].load_store.beat.valid.val();
            self.partitions[index].load_store.beat.ready.next = self.load_store[index].beat.ready.val();
            for lane in 0..self.load_store[0].write_data.len() {
                for operand in 0..3 {
                    self.load_store[index].operands[operand][lane].next = self.partitions[index].load_store.operands[operand][lane].val();
                }
                self.partitions[index].load_store.write_data[lane].next = self.load_store[index].write_data[lane].val();
            }

            // Back from the load/store unit and its cache.
            self.write.next = self.load_store[index].write.payload.val();
            self.destination.next = self.write.val().destination;
            self.partitions[index].load_store.write.valid.next = self.load_store[index].write.valid.val();
            self.load_store[index].write.ready.next = self.partitions[index].load_store.write.ready.val();
            self.destination.next.warp = self.destination.val().warp >> self.shift.val();
            self.write.next.destination = self.destination.val();
            self.partitions[index].load_store.write.payload.next = self.write.val();
            self.completion.next = self.load_store[index].completion.val();
            self.destination.next = self.completion.val().destination;
            self.destination.next.warp = self.destination.val().warp >> self.shift.val();
            self.completion.next.destination = self.destination.val();
            self.partitions[index].load_store.completion.next = self.completion.val();
            self.event.next = self.cache_event.val();
            self.event.next.valid = self.event.val().valid & ((self.event.val().warp & self.mask.val()) == self.own_bits.val());
            self.event.next.warp = self.event.val().warp >> self.shift.val();
            self.partitions[index].cache_event.next = self.event.val();
        }
        self.started.next = self.dispatcher.new_warp.val();
        self.started.next.valid = self.dispatcher.new_warp.val().valid & self.dispatcher.new_warp_ready.val();
    }
}
