use heddle_isa::abi::LINE_BYTES;

use super::{Crc32, FrameWord, HostAccess};
use crate::board::{Description, Options, protocol};
use crate::prelude::*;

#[derive(LogicState, Clone, Copy, Debug, PartialEq)]
enum ExecutorState {
    TakeCommand,
    EchoCommand,
    TakeAddress,
    EchoAddress,
    /// The top of the loop over words.
    Next,
    TakeData,
    CheckAddress,
    Access,
    SendData,
    Hash,
    Advance,
    TakeChecksum,
    SendChecksum,
    /// Discards the rest of the request, which is usually just its CRC.
    Drain,
    SendStatus,
}

/// The commands of [`protocol`], in a form that logic can read.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct CommandCodes {
    describe: Bits<8>,
    read_memory: Bits<8>,
    write_memory: Bits<8>,
    fill_memory: Bits<8>,
    checksum_memory: Bits<8>,
    read_registers: Bits<8>,
    write_registers: Bits<8>,
    reply: Word,
}

/// What a command asks for. None of the first three is set if it is unknown.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct Decoded {
    description: Bit,
    memory: Bit,
    registers: Bit,
    /// It writes each word of the request's data.
    writes: Bit,
    fills: Bit,
    hashes: Bit,
}

/// For each kind of access, the bits that its address may have.
#[derive(LogicStruct, Clone, Copy, Debug, Default, PartialEq)]
struct AddressMasks {
    description: Word,
    memory_word: Word,
    memory_line: Word,
    registers: Word,
}

/// Carries out requests, one at a time, and makes a reply to each.
#[derive(LogicBlock, Default)]
pub struct Executor {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// At least three words, of which the last is ignored.
    pub request: Receiver<FrameWord>,
    pub reply: Sender<FrameWord>,

    pub memory: Sender<HostAccess>,
    /// What a read found, in the cycle in which it is taken. So for `register_data`.
    pub memory_data: Signal<In, Word>,
    pub registers: Sender<HostAccess>,
    pub register_data: Signal<In, Word>,

    /// For the reply's status.
    pub busy: Signal<In, Bit>,
    pub was_reset: Signal<In, Bit>,

    word: Signal<Local, Word>,
    access: Signal<Local, HostAccess>,
    allowed: Signal<Local, Word>,
    stride: Signal<Local, Word>,
    status: Signal<Local, Word>,
    state: DFF<ExecutorState>,
    command: DFF<Bits<8>>,
    decoded: DFF<Decoded>,
    count: DFF<Bits<16>>,
    address: DFF<Word>,
    /// The word on its way to the reply, to an access or to the checksum.
    data: DFF<Word>,
    /// A cycle behind `address`, as `described` is.
    bad_address: DFF<Bit>,
    described: DFF<Word>,
    refused: DFF<Bit>,
    byte_index: DFF<Bits<2>>,
    hashed_byte: DFF<Bits<8>>,
    hashing: DFF<Bit>,
    crc: Crc32,
    description: Vec<Param<Word>>,
    codes: Param<CommandCodes>,
    masks: Param<AddressMasks>,
    tag: Tag<Self>,
}

impl Executor {
    pub fn new(config: &Config, options: &Options) -> Self {
        let text = Description::new(config, options).to_bytes();
        let (words, _) = text.as_chunks();
        assert_eq!(
            words.len(),
            Description::WORDS as usize,
            "the description is too long"
        );
        let memory_bytes = options.sdram.bytes() as u32;
        Self {
            crc: Crc32::new(),
            description: each(Description::WORDS, |index| {
                Param::number(u32::from_le_bytes(words[index as usize]))
            }),
            codes: Param::new(CommandCodes {
                describe: protocol::DESCRIBE.to_bits(),
                read_memory: protocol::READ_MEMORY.to_bits(),
                write_memory: protocol::WRITE_MEMORY.to_bits(),
                fill_memory: protocol::FILL_MEMORY.to_bits(),
                checksum_memory: protocol::CHECKSUM_MEMORY.to_bits(),
                read_registers: protocol::READ_REGISTERS.to_bits(),
                write_registers: protocol::WRITE_REGISTERS.to_bits(),
                reply: protocol::REPLY.to_bits(),
            }),
            masks: Param::new(AddressMasks {
                description: (4 * Description::WORDS - 4).to_bits(),
                memory_word: (memory_bytes - 4).to_bits(),
                memory_line: (memory_bytes - LINE_BYTES).to_bits(),
                registers: (protocol::REGISTERS_END - 4).to_bits(),
            }),
            ..Self::default()
        }
    }
}

impl Logic for Executor {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, crc);
        dff_setup!(
            self,
            clock,
            state,
            command,
            decoded,
            count,
            address,
            data,
            bad_address,
            described
        );
        dff_setup!(self, clock, refused, byte_index, hashed_byte, hashing);

        self.decoded.d.next.description = self.command.q.val() == self.codes.val().describe;
        self.decoded.d.next.memory = (self.command.q.val() == self.codes.val().read_memory)
            | (self.command.q.val() == self.codes.val().write_memory)
            | (self.command.q.val() == self.codes.val().fill_memory)
            | (self.command.q.val() == self.codes.val().checksum_memory);
        self.decoded.d.next.registers = (self.command.q.val() == self.codes.val().read_registers)
            | (self.command.q.val() == self.codes.val().write_registers);
        self.decoded.d.next.writes = (self.command.q.val() == self.codes.val().write_memory)
            | (self.command.q.val() == self.codes.val().write_registers);
        self.decoded.d.next.fills = self.command.q.val() == self.codes.val().fill_memory;
        self.decoded.d.next.hashes = self.command.q.val() == self.codes.val().checksum_memory;

        self.allowed.next = self.masks.val().memory_word;
        self.stride.next = 4.into();
        if self.decoded.q.val().fills {
            self.allowed.next = self.masks.val().memory_line;
            self.stride.next = 32.into();
        } else if self.decoded.q.val().registers {
            self.allowed.next = self.masks.val().registers;
        } else if self.decoded.q.val().description {
            self.allowed.next = self.masks.val().description;
        }
        self.bad_address.d.next = (self.address.q.val() & !self.allowed.val()).any();
        self.described.d.next =
            self.description[self.address.q.val().get_bits::<9>(2).index()].val();

        self.access.next.write = self.decoded.q.val().writes | self.decoded.q.val().fills;
        self.access.next.whole_line = self.decoded.q.val().fills;
        self.access.next.address = self.address.q.val();
        self.access.next.data = self.data.q.val();
        self.memory.payload.next = self.access.val();
        self.memory.valid.next = false;
        self.registers.payload.next = self.access.val();
        self.registers.valid.next = false;

        self.hashed_byte.d.next = (self.data.q.val()
            >> (bit_cast::<32, 2>(self.byte_index.q.val()) << 3))
            .get_bits::<8>(0);
        self.hashing.d.next = self.state.q.val() == ExecutorState::Hash;
        self.crc.clear.next = self.state.q.val() == ExecutorState::TakeCommand;
        self.crc.enable.next = self.hashing.q.val();
        self.crc.byte.next = self.hashed_byte.q.val();

        self.status.next = 0.into();
        self.status.next = self.status.val().replace_bit(0, self.refused.q.val());
        self.status.next = self.status.val().replace_bit(1, self.busy.val());
        self.status.next = self.status.val().replace_bit(2, self.was_reset.val());

        self.word.next = self.request.payload.val().data;
        self.request.ready.next = false;
        self.reply.valid.next = false;
        self.reply.payload.next.data = self.data.q.val();
        self.reply.payload.next.last = self.state.q.val() == ExecutorState::SendStatus;
        match self.state.q.val() {
            ExecutorState::TakeCommand => {
                self.request.ready.next = true;
                self.data.d.next = self.word.val() | self.codes.val().reply;
                self.command.d.next = self.word.val().get_bits::<8>(0);
                self.count.d.next = self.word.val().get_bits::<16>(16);
                self.refused.d.next = false;
                self.byte_index.d.next = 0.into();
                if self.request.valid.val() {
                    self.state.d.next = ExecutorState::EchoCommand;
                }
            }
            ExecutorState::EchoCommand => {
                self.reply.valid.next = true;
                if self.reply.ready.val() {
                    self.state.d.next = ExecutorState::TakeAddress;
                }
            }
            ExecutorState::TakeAddress => {
                self.request.ready.next = true;
                self.data.d.next = self.word.val();
                self.address.d.next = self.word.val();
                if self.request.valid.val() {
                    self.state.d.next = ExecutorState::EchoAddress;
                }
            }
            ExecutorState::EchoAddress => {
                self.reply.valid.next = true;
                if self.decoded.q.val().description {
                    self.address.d.next = 0.into();
                }
                if self.reply.ready.val() {
                    self.state.d.next = ExecutorState::Next;
                    if self.decoded.q.val().fills {
                        self.state.d.next = ExecutorState::TakeData;
                    }
                }
            }
            ExecutorState::Next => {
                if !(self.decoded.q.val().description
                    | self.decoded.q.val().memory
                    | self.decoded.q.val().registers)
                {
                    self.refused.d.next = true;
                    self.state.d.next = ExecutorState::Drain;
                } else if self.decoded.q.val().writes {
                    self.state.d.next = ExecutorState::TakeData;
                } else if self.count.q.val().any() {
                    self.state.d.next = ExecutorState::CheckAddress;
                } else if self.decoded.q.val().hashes {
                    self.state.d.next = ExecutorState::TakeChecksum;
                } else {
                    self.state.d.next = ExecutorState::Drain;
                }
            }
            ExecutorState::TakeData => {
                self.request.ready.next = !self.request.payload.val().last;
                self.data.d.next = self.word.val();
                if self.request.valid.val() {
                    if self.request.payload.val().last {
                        self.refused.d.next = self.decoded.q.val().fills;
                        self.state.d.next = ExecutorState::Drain;
                    } else if self.decoded.q.val().fills {
                        self.state.d.next = ExecutorState::Next;
                    } else {
                        self.state.d.next = ExecutorState::CheckAddress;
                    }
                }
            }
            ExecutorState::CheckAddress => {
                self.refused.d.next = self.bad_address.q.val();
                self.state.d.next = ExecutorState::Access;
                if self.bad_address.q.val() {
                    self.state.d.next = ExecutorState::Drain;
                }
            }
            ExecutorState::Access => {
                self.memory.valid.next = self.decoded.q.val().memory;
                self.registers.valid.next = self.decoded.q.val().registers;
                if self.decoded.q.val().description
                    | (self.decoded.q.val().memory & self.memory.ready.val())
                    | (self.decoded.q.val().registers & self.registers.ready.val())
                {
                    if self.access.val().write {
                        self.state.d.next = ExecutorState::Advance;
                    } else {
                        self.data.d.next = self.memory_data.val();
                        if self.decoded.q.val().registers {
                            self.data.d.next = self.register_data.val();
                        }
                        if self.decoded.q.val().description {
                            self.data.d.next = self.described.q.val();
                        }
                        self.state.d.next = ExecutorState::SendData;
                        if self.decoded.q.val().hashes {
                            self.state.d.next = ExecutorState::Hash;
                        }
                    }
                }
            }
            ExecutorState::SendData => {
                self.reply.valid.next = true;
                if self.reply.ready.val() {
                    self.state.d.next = ExecutorState::Advance;
                }
            }
            ExecutorState::Hash => {
                self.byte_index.d.next = self.byte_index.q.val() + 1;
                if self.byte_index.q.val() == 3 {
                    self.state.d.next = ExecutorState::Advance;
                }
            }
            ExecutorState::Advance => {
                self.address.d.next = self.address.q.val() + self.stride.val();
                self.count.d.next = self.count.q.val() - 1;
                self.state.d.next = ExecutorState::Next;
            }
            ExecutorState::TakeChecksum => {
                self.data.d.next = self.crc.value.val();
                self.state.d.next = ExecutorState::SendChecksum;
            }
            ExecutorState::SendChecksum => {
                self.reply.valid.next = true;
                if self.reply.ready.val() {
                    self.state.d.next = ExecutorState::Drain;
                }
            }
            ExecutorState::Drain => {
                self.request.ready.next = true;
                self.data.d.next = self.status.val();
                if self.request.valid.val() & self.request.payload.val().last {
                    self.state.d.next = ExecutorState::SendStatus;
                }
            }
            ExecutorState::SendStatus => {
                self.reply.valid.next = true;
                if self.reply.ready.val() {
                    self.state.d.next = ExecutorState::TakeCommand;
                }
            }
        }
        if self.reset.val() {
            self.state.d.next = ExecutorState::TakeCommand;
        }
    }
}
