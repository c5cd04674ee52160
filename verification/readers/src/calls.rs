//! A program that makes CUDA's calls in any order, with any arguments.
//!
//! The input is a list of calls, each two bytes that choose it and a byte for each word of its arguments.
//! This module plays the C library, whose part is in `runtime/src/client.rs`.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{LazyLock, Mutex};
use std::thread;

use heddle_isa::{Config, Kernel, Launch};
use heddle_runtime::{Gpu, Timed, answered_calls, serve};
use heddle_sim::{Argument, Backend, Device, Error};

use crate::Reader;

pub const CALLS: Reader = Reader {
    name: "calls",
    check,
    samples: || {
        let call = |name, words: &[u8]| {
            let index = NAMES
                .iter()
                .position(|it| *it == name)
                .expect("it is a call") as u16;
            let mut call = [&index.to_le_bytes(), words].concat();
            call.resize(CALL_BYTES, 0);
            call
        };
        let calls = [
            call("cudaMalloc", &[SLOT, WIDE]),
            call("cudaStreamCreate", &[SLOT + 1]),
            call("cudaEventCreate", &[SLOT + 2]),
            call("cudaGraphCreate", &[SLOT + 3]),
            call("cuModuleLoadData", &[SLOT + 4, WIDE + 1]),
            call("cuModuleGetFunction", &[SLOT + 5, VALUE + 4, WIDE + 2]),
            call(
                "heddleLaunch",
                &[0, VALUE + 1, 0, 0, 0, VALUE + 5, WIDE + 3, 1, WIDE + 3, 1],
            ),
            call(
                "heddleCopy",
                &[0, 0, 0, 0, 0, VALUE, 8, 8, SLOT, 8, 8, 8, 1, 1, 1],
            ),
            call(
                "heddleFill",
                &[1, VALUE + 3, SLOT + 6, 0, 0, VALUE, 8, 8, 7, 1, 8, 1, 1],
            ),
            call("cudaDeviceSynchronize", &[]),
        ];
        vec![calls.concat()]
    },
};

const CALL_BYTES: usize = 18;
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(answered_calls);

/// An argument's byte is a small number, the address of a word of memory, that word's value, or one of `WIDE_VALUES`.
const SLOT: u8 = 64;
const VALUE: u8 = 128;
const WIDE: u8 = 192;
const WIDE_VALUES: [u64; 12] = [
    1 << 12,
    MEMORY + PTX_OFFSET as u64,
    MEMORY + NAME_OFFSET as u64,
    1 << 32 | 1,
    1 << 16,
    1 << 31,
    (1 << 32) - 1,
    1 << 32,
    1 << 63,
    u64::MAX,
    DEVICE,
    DEVICE + (1 << 32) - 1,
];

/// Where the program has its own memory, and where it sees the device's.
const MEMORY: u64 = 0x5600_0000_0000;
const DEVICE: u64 = 0x2000_0000_0000;
const MEMORY_BYTES: usize = 1 << 13;
const NAME_OFFSET: usize = 1 << 10;
const PTX_OFFSET: usize = NAME_OFFSET + 8;
const PTX: &str =
    ".version 8.0\n.target sm_75\n.address_size 64\n.global .u32 v;\n.entry k() { ret; }";

/// It runs nothing, since a launch is no part of reading a call.
struct Idle(Device);

impl Gpu for Idle {
    fn device(&mut self) -> &mut Device {
        &mut self.0
    }

    fn launch(
        &mut self,
        _: &Kernel,
        _: Launch,
        _: &[Argument],
        _: &dyn Fn() -> bool,
    ) -> Result<Timed, Error> {
        Ok(Timed::Guess(1))
    }

    fn tell(&mut self, _: String) {}
}

/// Accepted if every call succeeds.
fn check(bytes: &[u8]) -> bool {
    let config = Config::default()
        .with(["memory_bytes=1 MiB"])
        .expect("it is a valid core");
    let gpu = Mutex::new(Idle(
        Device::new(&config, Backend::Model).expect("the model needs no tool"),
    ));
    let (ours, theirs) = UnixStream::pair().expect("there are sockets");
    thread::scope(|scope| {
        scope.spawn(|| serve(theirs, &gpu));
        let mut memory = vec![0; MEMORY_BYTES];
        memory[NAME_OFFSET] = b'k';
        memory[PTX_OFFSET..][..PTX.len()].copy_from_slice(PTX.as_bytes());
        Program {
            socket: BufReader::new(ours),
            memory,
        }
        .run(bytes)
        .unwrap_or(false)
    })
}

struct Program {
    socket: BufReader<UnixStream>,
    memory: Vec<u8>,
}

impl Program {
    /// An error stands for a crash of the program.
    fn run(mut self, bytes: &[u8]) -> io::Result<bool> {
        self.send(&DEVICE.to_ne_bytes())?;
        let mut succeeds = true;
        for [low, high, arguments @ ..] in bytes.as_chunks::<CALL_BYTES>().0 {
            let name = NAMES[usize::from(u16::from_le_bytes([*low, *high])) % NAMES.len()];
            let lengths = [name.len(), 8 * arguments.len()].map(|it| (it as u64).to_ne_bytes());
            let words = arguments.map(|byte| self.argument(byte).to_ne_bytes());
            self.send(
                &[
                    lengths.as_flattened(),
                    name.as_bytes(),
                    words.as_flattened(),
                ]
                .concat(),
            )?;
            succeeds &= self.obey()? == 0;
        }
        Ok(succeeds)
    }

    fn argument(&self, byte: u8) -> u64 {
        match byte {
            ..SLOT => byte.into(),
            SLOT..VALUE => MEMORY + 8 * u64::from(byte - SLOT),
            VALUE..WIDE => u64::from_ne_bytes(self.memory.as_chunks().0[usize::from(byte - VALUE)]),
            _ => WIDE_VALUES[usize::from(byte - WIDE) % WIDE_VALUES.len()],
        }
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.get_mut().write_all(bytes)
    }

    /// Carries out orders until the call returns, and gives its error code.
    fn obey(&mut self) -> io::Result<u64> {
        loop {
            let mut order = [[0; 8]; 5];
            self.socket.read_exact(order.as_flattened_mut())?;
            let [kind, first, length, ..] = order.map(u64::from_ne_bytes);
            let rest = self.memory.get_mut(first.wrapping_sub(MEMORY) as usize..);
            let crash = || io::Error::from(io::ErrorKind::InvalidInput);
            match kind {
                0 => return Ok(first),
                1 | 3 => {
                    let bytes = rest
                        .and_then(|it| it.get_mut(..length as usize))
                        .ok_or_else(crash)?;
                    match kind {
                        1 => self.socket.get_mut().write_all(bytes)?,
                        _ => self.socket.read_exact(bytes)?,
                    }
                }
                2 => {
                    let text = rest
                        .and_then(|it| it.split(|&byte| byte == 0).next())
                        .ok_or_else(crash)?;
                    let reply = [&(text.len() as u64).to_ne_bytes(), text].concat();
                    self.send(&reply)?;
                }
                4 => self.send(&[0; 8])?,
                5 | 6 => {}
                _ => return Err(crash()),
            }
        }
    }
}
