pub mod controller;
pub mod core_port;
pub mod host_port;

use heddle_hw::board::sdram::{Halfword, LineAccess, SdramBeat};

use super::*;

/// The address of a beat's first byte.
fn beat_address(access: LineAccess, beat: SdramBeat) -> u32 {
    (access.address.to_u32() & !31) + 2 * beat.index.to_u32()
}

fn store(memory: &mut Memory, address: u32, halfword: Halfword) {
    let bytes = halfword.data.to_u16().to_le_bytes();
    for byte in members(halfword.byte_enable) {
        memory.write(address + byte as u32, &[bytes[byte]]);
    }
}

/// The controller as a server sees it, with the other server's lines among its own.
struct Beats {
    memory: Memory,
    is_host: bool,
    random: Random,
    /// The percentage of free cycles in which something holds the server up.
    hindrance: u32,
    /// From `Self::LATE` cycles ago, each with its address.
    beats: VecDeque<(SdramBeat, u32)>,
}

impl Beats {
    const LATE: usize = 5;

    fn new(random: &mut Random, is_host: bool, hindrance: u32) -> Self {
        Self {
            memory: Memory::default(),
            is_host,
            random: random.fork(),
            hindrance,
            beats: vec![Default::default(); Self::LATE + 1].into(),
        }
    }

    /// Sets `ready`, and returns the early beat, the late one and the data read.
    fn drive(&mut self, access: &mut Sender<LineAccess>) -> (SdramBeat, SdramBeat, Bits<16>) {
        let is_free = self.beats.len() == Self::LATE + 1;
        access.ready.next = is_free && !self.random.chance(self.hindrance);
        if is_free && !access.ready.next && self.random.chance(20) {
            let write = self.random.chance(50);
            self.begin(LineAccess {
                write,
                host: !self.is_host,
                number: bits(0),
                address: bits(0),
            });
        }
        let (late, address) = self.beats[0];
        let data = match late.valid && late.host == self.is_host && !late.write {
            true => u16::from_le_bytes(self.memory.read(address)).to_bits(),
            false => self.random.bits(),
        };
        (self.beats[Self::LATE].0, late, data)
    }

    fn begin(&mut self, access: LineAccess) {
        self.beats.extend((0..16).map(|index| {
            let beat = SdramBeat {
                valid: true,
                write: access.write,
                host: access.host,
                number: access.number,
                index: bits(index),
            };
            (beat, beat_address(access, beat))
        }));
    }

    /// Ends the cycle.
    fn serve(&mut self, access: &Sender<LineAccess>, write_data: Halfword) -> Result<()> {
        if access.valid.val() && access.ready.val() {
            ensure!(
                access.payload.val().host == self.is_host,
                "a line has the wrong owner"
            );
            self.begin(access.payload.val());
        }
        let (beat, address) = self.beats[Self::LATE - 2];
        if beat.valid && beat.host != self.is_host {
            ensure!(
                write_data == Halfword::default(),
                "a server writes in the other's beat"
            );
        } else if beat.valid && beat.write {
            store(&mut self.memory, address, write_data);
        }
        self.beats.pop_front();
        self.beats
            .resize(self.beats.len().max(Self::LATE + 1), Default::default());
        Ok(())
    }
}
