//! All that a program has made.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use heddle_isa::{Kernel, Launch};
use heddle_sim::{Buffer, Error};

use super::timeline::{Timeline, Track};
use crate::Gpu;
use crate::client::Client;
use crate::code::Code;

/// The ends of a call: the program, its state, and the GPU.
pub(crate) struct Session<'a> {
    pub state: &'a mut State,
    pub client: &'a mut Client,
    pub gpu: &'a mut (dyn Gpu + Send),
}

#[derive(Default)]
pub(crate) struct State {
    /// A device pointer is this plus a device address. It is a multiple of 4 GiB, since a kernel uses
    /// only a pointer's low word.
    pub(super) base: u64,
    /// A kernel has faulted, so every call fails with this until the device is reset.
    pub sticky: Option<Code>,
    pub(super) time: Timeline,
    /// How many launches have had their cycles guessed.
    pub(super) guesses: u64,
    last_handle: u64,
    pub(super) device_flags: u32,
    pub(super) stack_bytes: u64,
    pub(super) heap_bytes: u32,
    /// By device address.
    pub(super) allocations: BTreeMap<u32, Allocation>,
    pub(super) modules: BTreeMap<u64, Module>,
    /// A registered kernel's handle is the address of its host function.
    pub(super) functions: HashMap<u64, Function>,
    /// By the address of the host's stand-in.
    pub(super) symbols: HashMap<u64, Symbol>,
    /// The ranges of the program's memory that hold `__managed__` variables.
    pub(super) managed_sections: Vec<(u64, u64)>,
    pub(super) streams: HashMap<u64, Stream>,
    pub(super) events: HashMap<u64, Event>,
    pub(super) graphs: HashMap<u64, Graph>,
    /// Each holds its nodes in an order in which they can run.
    pub(super) executables: HashMap<u64, Vec<Node>>,
}

impl State {
    pub fn new(base: u64) -> Self {
        Self {
            base,
            // The handles below this name the default streams.
            last_handle: 0x100,
            stack_bytes: 1024,
            heap_bytes: heddle_isa::heap::DEFAULT_BYTES,
            ..Self::default()
        }
    }

    pub(super) fn pointer(&self, address: u32) -> u64 {
        self.base + u64::from(address)
    }

    pub(super) fn new_handle(&mut self) -> u64 {
        self.last_handle += 8;
        self.last_handle
    }
}

/// When an event happened, and [`State::guesses`] then.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub cycle: u64,
    pub guesses: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    /// Page-locked host memory.
    Pinned,
    Managed,
    /// The program's own memory, from `cudaHostRegister`.
    Registered,
    /// A `__device__`, `__constant__` or `__managed__` variable.
    Variable,
    /// A `cudaArray`, which is tiled. A copy names its bytes as if they were plain rows of this pitch.
    Array {
        pitch: u32,
    },
    /// That of a texture object or a surface object.
    Descriptor,
}

pub(super) struct Allocation {
    pub buffer: Buffer<u8>,
    pub kind: Kind,
    /// A variable's, as [`Kernel::module`] names it.
    pub module: String,
    /// Where the program reaches it, if it can. Between launches that copy is the true one.
    pub host: Option<u64>,
    /// Whether a kernel may have a pointer to it, so that a launch must copy it in and out.
    pub is_exposed: bool,
}

pub(super) struct Module {
    /// `None` for a binary that holds no PTX.
    pub ptx: Option<Rc<str>>,
    /// It was compiled with `-rdc`, and has yet to be linked with the others that were.
    pub is_unlinked: bool,
    /// The module that it was linked into, and the new names of those of its own that clashed.
    pub linked: Option<(u64, HashMap<String, String>)>,
}

pub(super) struct Function {
    pub module: u64,
    pub name: String,
    /// By the limit on registers.
    pub kernels: HashMap<Option<u32>, Result<Rc<Kernel>, Code>>,
    /// What `cudaFuncSetAttribute` has allowed.
    pub dynamic_shared_limit: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Symbol {
    pub module: u64,
    pub name: String,
    /// Its device address and size, once it has been placed.
    pub place: Option<(u32, u64)>,
}

#[derive(Default)]
pub(super) struct Stream {
    pub track: Track,
    pub capture: Option<Capture>,
}

/// A place in a graph that is being captured.
#[derive(Clone)]
pub(super) struct Capture {
    pub graph: u64,
    /// The stream in which the capture began.
    pub origin: u64,
    /// The nodes that the next one must follow.
    pub frontier: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Event {
    pub is_timed: bool,
    pub recorded: Option<Moment>,
    pub capture: Option<Capture>,
}

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// Something was done during its capture that cannot be captured.
    pub is_invalid: bool,
}

#[derive(Clone)]
pub(super) struct Node {
    pub handle: u64,
    pub follows: Vec<u64>,
    pub work: Work,
}

/// Rows of bytes. A plain range has one row.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub pointer: u64,
    /// The bytes from one row to the next, and from one slice of rows to the next.
    pub pitch: u64,
    pub slice_pitch: u64,
}

/// Which ends of a copy are said to be on the device: where it goes to, and where it comes from.
#[derive(Clone, Copy)]
pub(crate) struct Direction(pub bool, pub bool);

/// What a stream or a graph's node does.
#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    Launch {
        kernel: Rc<Kernel>,
        launch: Launch,
        arguments: Vec<Vec<u8>>,
    },
    /// `size` is a row's bytes, the rows of a slice, and the slices.
    Copy {
        to: Rows,
        from: Rows,
        size: [u64; 3],
    },
    Fill {
        to: Rows,
        pattern: Vec<u8>,
        size: [u64; 3],
    },
    /// A function of the program's, with its arguments.
    Host(u64, [u64; 3]),
    Sequence(Vec<Work>),
}

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory { .. } => Self::MemoryAllocation,
            Error::Buffer(_) | Error::Argument(_) => Self::InvalidValue,
            _ => Self::Unknown,
        }
    }
}
