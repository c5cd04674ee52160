use crate::common::Turns;
use crate::prelude::*;

/// Lets the partitions take turns at the one load/store unit, an instruction each. It adds no delay.
#[derive(LogicBlock, Default)]
pub struct LoadStoreArbiter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Every one of them shows all of the unit's writes and completions. A write waits for all.
    pub ports: Bundle<by::Partition, UnitPort>,
    pub unit: ToUnit,

    turns: Turns,
    /// The holder's instruction has begun, and has more to come.
    midway: DFF<Bit>,
    asking: Signal<Local, Bits<64>>,
    is_holder: Signal<Local, Bit>,
    operation: Signal<Local, Operation>,
    part: Signal<Local, Part>,
    is_last: Signal<Local, Bit>,
    tag: Tag<Self>,
}

impl LoadStoreArbiter {
    pub fn new(config: &Config) -> Self {
        Self {
            ports: Interface::new(config),
            unit: ToUnit::new(config),
            turns: Turns::new(config.schedulers()),
            ..Self::default()
        }
    }
}

impl Logic for LoadStoreArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, turns);
        dff_setup!(self, clock, midway);
        self.asking.next = 0.into();
        self.unit.write.ready.next = true;
        for partition in 0..self.ports.len() {
            self.is_holder.next = self.turns.holder.val().index() == partition;
            self.asking.next = (self.asking.val()).replace_bit(
                partition,
                self.ports[partition].beat.valid.val()
                    | (self.is_holder.val() & self.midway.q.val()),
            );
            self.ports[partition].beat.ready.next =
                self.unit.beat.ready.val() & self.is_holder.val();
            if (partition == 0) | self.is_holder.val() {
                self.unit.beat.valid.next = self.ports[partition].beat.valid.val();
                self.unit.beat.payload.next = self.ports[partition].beat.payload.val();
                for operand in 0..3 {
                    for lane in 0..self.unit.write_data.len() {
                        self.unit.operands[operand][lane].next =
                            self.ports[partition].operands[operand][lane].val();
                    }
                }
            }

            self.unit.write.ready.next =
                self.unit.write.ready.val() & self.ports[partition].write.ready.val();
            self.ports[partition].write.valid.next = self.unit.write.valid.val();
            self.ports[partition].write.payload.next = self.unit.write.payload.val();
            for lane in 0..self.unit.write_data.len() {
                self.ports[partition].write_data[lane].next = self.unit.write_data[lane].val();
            }
            self.ports[partition].completion.next = self.unit.completion.val();
        }

        self.operation.next = self.unit.beat.payload.val().operation;
        self.part.next = self.operation.val().part;
        self.is_last.next = self.unit.beat.payload.val().last & !self.part.val().more;
        self.turns.reset.next = self.reset.val();
        self.turns.requests.next = self.asking.val();
        self.turns.finished.next =
            self.unit.beat.valid.val() & self.unit.beat.ready.val() & self.is_last.val();
        if self.unit.beat.valid.val() & self.unit.beat.ready.val() {
            self.midway.d.next = !self.is_last.val();
        }
        if self.reset.val() {
            self.midway.d.next = false;
        }
    }
}
