use heddle_isa::abi::{BLOCK_DIM_OFFSET, GRID_DIM_OFFSET};

use super::{CounterNumber, FaultReport, map};
use crate::prelude::*;

type Address = Bits<14>;

/// The host's port to the registers of [`map`]. It never waits.
#[derive(LogicInterface, Default)]
pub struct ControlPort {
    /// Writes `write_data` to `address` at this clock edge.
    pub write: Signal<In, Bit>,
    pub address: Signal<In, Bits<14>>,
    pub write_data: Signal<In, Word>,
    /// The register at the previous cycle's `address`.
    pub read_data: Signal<Out, Word>,
}

/// [`map`], in a form that logic can read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Addresses {
    control: Address,
    status: Address,
    code_address: Address,
    thread_registers: Address,
    shared_bytes: Address,
    local_bytes: Address,
    local_address: Address,
    fault_core: Address,
    fault_cause: Address,
    fault_warp: Address,
    fault_pc: Address,
    fault_threads: Address,
    fault_address: Address,
    fault_block: Address,
    stream: Address,
    priority: Address,
    busy_streams: Address,
    fault_stream: Address,
    counters: Address,
    constant_bank: Address,
    block_dim: Address,
    grid_dim: Address,
}

/// The control registers.
#[derive(LogicBlock, Default)]
pub struct ControlRegisters {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub port: ControlPort,
    pub busy: Signal<In, StreamSet>,
    /// The chosen stream.
    pub stream: Signal<Out, StreamId>,
    /// By stream. Each is steady while its stream is busy.
    pub setups: Vec<Signal<Out, LaunchSetup>>,
    pub constant_write: Signal<Out, ConstantWrite>,
    /// The chosen stream, which is not busy, starts at this clock edge.
    pub start: Signal<Out, Bit>,
    pub abort: Signal<Out, Bit>,
    pub fault: Signal<In, FaultReport>,
    pub faulting: Signal<In, CoreIdentity>,
    pub counter_number: Signal<Out, CounterNumber>,
    /// That counter within the cycle, or zero if there is none.
    pub counter: Signal<In, Bits<48>>,

    address: Signal<Local, Address>,
    data: Signal<Local, Word>,
    command: Signal<Local, Bit>,
    faulted: Signal<Local, Bit>,
    status: Signal<Local, Word>,
    fault_block: Signal<Local, Coordinates>,
    fault_cause: Signal<Local, Bits<3>>,
    launches: Vec<DFF<LaunchSetup>>,
    chosen: DFF<StreamId>,
    /// The chosen stream's setup, and its parts.
    setup: Signal<Local, LaunchSetup>,
    windows: Signal<Local, Windows>,
    block: Signal<Local, Coordinates>,
    grid: Signal<Local, Coordinates>,
    writes: Signal<Local, Bit>,
    last_stream: Param<StreamId>,
    read_data: DFF<Word>,
    at: Param<Addresses>,
    tag: Tag<Self>,
}

impl ControlRegisters {
    pub fn new(config: &Config) -> Self {
        let streams = config.concurrent_launches();
        let at = Param::new(Addresses {
            control: map::CONTROL.to_bits(),
            status: map::STATUS.to_bits(),
            code_address: map::CODE_ADDRESS.to_bits(),
            thread_registers: map::THREAD_REGISTERS.to_bits(),
            shared_bytes: map::SHARED_BYTES.to_bits(),
            local_bytes: map::LOCAL_BYTES.to_bits(),
            local_address: map::LOCAL_ADDRESS.to_bits(),
            fault_core: map::FAULT_CORE.to_bits(),
            fault_cause: map::FAULT_CAUSE.to_bits(),
            fault_warp: map::FAULT_WARP.to_bits(),
            fault_pc: map::FAULT_PC.to_bits(),
            fault_threads: map::FAULT_THREADS.to_bits(),
            fault_address: map::FAULT_ADDRESS.to_bits(),
            fault_block: map::FAULT_BLOCK.to_bits(),
            stream: map::STREAM.to_bits(),
            priority: map::PRIORITY.to_bits(),
            busy_streams: map::BUSY_STREAMS.to_bits(),
            fault_stream: map::FAULT_STREAM.to_bits(),
            counters: map::COUNTERS.to_bits(),
            constant_bank: map::CONSTANT_BANK.to_bits(),
            block_dim: (map::CONSTANT_BANK + BLOCK_DIM_OFFSET).to_bits(),
            grid_dim: (map::CONSTANT_BANK + GRID_DIM_OFFSET).to_bits(),
        });
        Self {
            setups: many(streams),
            launches: many(streams),
            last_stream: Param::number(streams - 1),
            at,
            ..Self::default()
        }
    }
}

impl Logic for ControlRegisters {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, chosen, read_data);
        self.address.next = self.port.address.val();
        self.data.next = self.port.write_data.val();
        self.faulted.next = self.fault.val().cause != FaultCause::None;
        self.stream.next = 0.into();
        if self.last_stream.val().any() {
            self.stream.next = self.chosen.q.val();
        }

        // Writes.
        self.writes.next =
            self.port.write.val() & !self.busy.val().get_bit(self.stream.val().index());
        self.command.next = self.port.write.val() & (self.address.val() == self.at.val().control);
        self.start.next = self.command.val() & self.writes.val() & self.data.val().get_bit(0);
        self.abort.next = self.command.val() & self.data.val().get_bit(1);
        if self.port.write.val()
            & (self.address.val() == self.at.val().stream)
            & (self.data.val() <= bit_cast::<32, 3>(self.last_stream.val()))
        {
            self.chosen.d.next = self.data.val().get_bits::<3>(0);
        }
        if self.reset.val() {
            self.chosen.d.next = 0.into();
        }
        self.constant_write.next.valid =
            self.writes.val() & (self.address.val() >= self.at.val().constant_bank);
        self.constant_write.next.stream = self.stream.val();
        self.constant_write.next.index = self.address.val().get_bits::<11>(2);
        self.constant_write.next.data = self.data.val();
        for number in 0..self.launches.len() {
            self.setup.next = self.launches[number].q.val();
            self.setups[number].next = self.setup.val();
            self.windows.next = self.setup.val().windows;
            self.block.next = self.setup.val().block;
            self.grid.next = self.setup.val().grid;
            if self.writes.val() & (self.stream.val().index() == number) {
                if self.address.val() == self.at.val().code_address {
                    self.setup.next.code_address = (self.data.val() >> 5) << 5;
                } else if self.address.val() == self.at.val().thread_registers {
                    self.setup.next.thread_registers = self.data.val().get_bits::<7>(0);
                } else if self.address.val() == self.at.val().priority {
                    self.setup.next.priority = self.data.val().get_bits::<3>(0);
                } else if self.address.val() == self.at.val().shared_bytes {
                    self.windows.next.shared_words = self.data.val().get_bits::<16>(2);
                } else if self.address.val() == self.at.val().local_bytes {
                    self.windows.next.local_words = self.data.val().get_bits::<16>(2);
                } else if self.address.val() == self.at.val().local_address {
                    self.windows.next.local_address = (self.data.val() >> 7) << 7;
                } else if self.address.val() == self.at.val().block_dim {
                    self.block.next.x = self.data.val().get_bits::<31>(0);
                } else if self.address.val() == self.at.val().block_dim + 4 {
                    self.block.next.y = self.data.val().get_bits::<16>(0);
                } else if self.address.val() == self.at.val().block_dim + 8 {
                    self.block.next.z = self.data.val().get_bits::<16>(0);
                } else if self.address.val() == self.at.val().grid_dim {
                    self.grid.next.x = self.data.val().get_bits::<31>(0);
                } else if self.address.val() == self.at.val().grid_dim + 4 {
                    self.grid.next.y = self.data.val().get_bits::<16>(0);
                } else if self.address.val() == self.at.val().grid_dim + 8 {
                    self.grid.next.z = self.data.val().get_bits::<16>(0);
                }
            }
            self.setup.next.windows = self.windows.val();
            self.setup.next.block = self.block.val();
            self.setup.next.grid = self.grid.val();
            self.launches[number].clock.next = self.clock.val();
            self.launches[number].d.next = self.setup.val();
        }

        // Reads.
        for number in 0..self.launches.len() {
            if (number == 0) | (self.stream.val().index() == number) {
                self.setup.next = self.launches[number].q.val();
            }
        }
        self.windows.next = self.setup.val().windows;
        self.port.read_data.next = self.read_data.q.val();
        self.counter_number.next = (self.address.val() - self.at.val().counters).get_bits::<10>(3);
        self.fault_block.next = self.fault.val().block;
        self.fault_cause.next = self.fault.val().cause.into();
        self.status.next = 0.into();
        self.status.next = self.status.val().replace_bit(0, self.busy.val().any());
        self.status.next = self.status.val().replace_bit(1, self.faulted.val());
        self.read_data.d.next = 0.into();
        if (self.address.val() >= self.at.val().counters)
            & (self.address.val() < self.at.val().constant_bank)
        {
            self.read_data.d.next = self.counter.val().get_bits::<32>(0);
            if self.address.val().get_bit(2) {
                self.read_data.d.next = bit_cast::<32, 16>(self.counter.val().get_bits::<16>(32));
            }
        } else if self.address.val() == self.at.val().stream {
            self.read_data.d.next = bit_cast::<32, 3>(self.stream.val());
        } else if self.address.val() == self.at.val().priority {
            self.read_data.d.next = bit_cast::<32, 3>(self.setup.val().priority);
        } else if self.address.val() == self.at.val().busy_streams {
            self.read_data.d.next = bit_cast::<32, 8>(self.busy.val());
        } else if self.address.val() == self.at.val().fault_stream {
            self.read_data.d.next = bit_cast::<32, 3>(self.faulting.val().stream);
        } else if self.address.val() == self.at.val().fault_core {
            self.read_data.d.next = bit_cast::<32, 4>(self.faulting.val().number);
        } else if self.address.val() == self.at.val().status {
            self.read_data.d.next = self.status.val();
        } else if self.address.val() == self.at.val().code_address {
            self.read_data.d.next = self.setup.val().code_address;
        } else if self.address.val() == self.at.val().thread_registers {
            self.read_data.d.next = bit_cast::<32, 7>(self.setup.val().thread_registers);
        } else if self.address.val() == self.at.val().shared_bytes {
            self.read_data.d.next = bit_cast::<32, 16>(self.windows.val().shared_words) << 2;
        } else if self.address.val() == self.at.val().local_bytes {
            self.read_data.d.next = bit_cast::<32, 16>(self.windows.val().local_words) << 2;
        } else if self.address.val() == self.at.val().local_address {
            self.read_data.d.next = self.windows.val().local_address;
        } else if self.address.val() == self.at.val().fault_cause {
            self.read_data.d.next = bit_cast::<32, 3>(self.fault_cause.val());
        } else if self.address.val() == self.at.val().fault_warp {
            self.read_data.d.next = bit_cast::<32, 5>(self.fault.val().warp_in_block);
        } else if self.address.val() == self.at.val().fault_pc {
            self.read_data.d.next = bit_cast::<32, 20>(self.fault.val().pc);
        } else if self.address.val() == self.at.val().fault_threads {
            self.read_data.d.next = self.fault.val().threads;
        } else if self.address.val() == self.at.val().fault_address {
            self.read_data.d.next = self.fault.val().address;
        } else if self.address.val() == self.at.val().fault_block {
            self.read_data.d.next = bit_cast::<32, 31>(self.fault_block.val().x);
        } else if self.address.val() == self.at.val().fault_block + 4 {
            self.read_data.d.next = bit_cast::<32, 16>(self.fault_block.val().y);
        } else if self.address.val() == self.at.val().fault_block + 8 {
            self.read_data.d.next = bit_cast::<32, 16>(self.fault_block.val().z);
        }
    }
}
