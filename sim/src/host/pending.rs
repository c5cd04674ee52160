//! A launch between `launch` and `wait`.

use std::cell::OnceCell;
use std::mem;
use std::ops::{ControlFlow, Range};

use heddle_isa::abi::{INSTRUCTION_BYTES, LINE_BYTES};
use heddle_isa::{Instruction, Kernel, Launch, Occupancy, log};

use super::target::Target;
use super::variables::is_reserved;
use super::{Device, Stats};
use crate::job::Job;
use crate::log::Log;
use crate::memory::Owner;
use crate::model::Notes;
use crate::progress::Watcher;
use crate::{Backend, Error, Event, Printed, Progress};

/// Zeros after the code, which are illegal words, for the fetch unit to read ahead into.
const CODE_PADDING: u32 = 2 * LINE_BYTES;

type Observer<'a> = Box<dyn FnMut(u64, &Event) + 'a>;

/// A launch that has been accepted. It runs when [`wait`](Self::wait) is called.
#[must_use = "a launch runs only in `wait`"]
pub struct Pending<'a> {
    pub(super) device: &'a mut Device,
    pub(super) kernel: &'a Kernel,
    pub(super) launch: Launch,
    pub(super) occupancy: Occupancy,
    pub(super) constants: Vec<u32>,
    pub(super) max_cycles: Option<u64>,
    pub(super) observers: Vec<Observer<'a>>,
    pub(super) watchers: Vec<Box<Watcher<'a>>>,
}

impl<'a> Pending<'a> {
    /// Stops the launch with a fault after this many cycles, or on the model after this many warp
    /// instructions. The default is [`Backend::default_limit`](crate::Backend::default_limit).
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.max_cycles = Some(cycles);
        self
    }

    /// Shows every event to `observer`, with its cycle. On the model, that is the number of warp
    /// instructions before it.
    pub fn observe(mut self, observer: impl FnMut(u64, &Event) + 'a) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// Shows `watcher` how far the launch has got, every 64 cycles, or on the model every 16,384
    /// warp instructions. If it breaks, the launch stops with
    /// [`Cause::Interrupted`](crate::Cause::Interrupted), and a waveform ends there.
    pub fn watch(mut self, watcher: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        self.watchers.push(Box::new(watcher));
        self
    }

    /// Runs the launch to its end. The device can be used again whatever the outcome, unless the
    /// link to its board has failed.
    pub fn wait(mut self) -> Result<Stats, Error> {
        self.device.warnings.clear();
        self.device.printed = Printed::default();
        let outcome = self.run();
        self.device.allocator.free(Owner::Launch);
        self.device.allocator.free(Owner::Reserved);
        outcome
    }

    /// Takes zeroed memory until the launch ends.
    fn reserve(&mut self, bytes: u64, owner: Owner, purpose: &str) -> Result<Range<u32>, Error> {
        if bytes == 0 {
            return Ok(0..0);
        }
        let start = self.device.allocator.allocate(bytes, owner, purpose)?;
        self.device.target.clear(start, bytes as u32);
        Ok(start..start + bytes as u32)
    }

    fn run(&mut self) -> Result<Stats, Error> {
        if self.device.backend == Backend::Board && !self.observers.is_empty() {
            let message = "a board has no trace port, so `observe` has nothing to show";
            return Err(Error::Option(message.to_owned()));
        }
        if self.device.backend == Backend::Board && !self.watchers.is_empty() {
            let message = "`watch` needs a simulation; a board has `Board::on_progress`";
            return Err(Error::Option(message.to_owned()));
        }
        let words = self.kernel.words();
        let code_bytes = words.len() as u32 * INSTRUCTION_BYTES;
        let code_bytes = code_bytes.next_multiple_of(LINE_BYTES) + CODE_PADDING;
        let mut image: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        image.resize(code_bytes as usize, 0);
        let allocator = &mut self.device.allocator;
        let code_address = allocator.allocate(code_bytes.into(), Owner::Launch, "the code")?;
        self.device.target.write(code_address, &image);
        let local_area = self.reserve(
            self.occupancy.local_area_bytes,
            Owner::Launch,
            "the local memory of every resident thread",
        )?;
        let mut log = 0..0;
        for variable in self.kernel.variables().iter().filter(|it| is_reserved(it)) {
            let range = self.reserve(
                variable.bytes.into(),
                Owner::Reserved,
                "printf, assert or wide atomics",
            )?;
            self.constants[variable.offset as usize / 4] = range.start;
            if variable.name == log::NAME {
                log = range;
            }
        }

        let device = &mut *self.device;
        let job = Job {
            config: &device.config,
            allocator: &device.allocator,
            kernel: self.kernel,
            code: words.iter().copied().map(Instruction::decode).collect(),
            code_address,
            local_area,
            log,
            launch: self.launch,
            occupancy: self.occupancy,
            constants: mem::take(&mut self.constants),
        };
        let mut observe = |cycle, event: &Event| {
            for observer in &mut self.observers {
                observer(cycle, event);
            }
        };
        let mut watch = |progress| (self.watchers.iter_mut()).try_for_each(|it| it(progress));
        let mut notes = Notes::default();
        let limit = self.max_cycles.unwrap_or(device.backend.default_limit());
        let mut outcome = device
            .target
            .run(&job, limit, &mut observe, &mut watch, &mut notes);
        device.warnings = notes.warnings;
        if let Err(Error::Board(_)) = outcome {
            return outcome;
        }

        let failure = OnceCell::new();
        let word = |address| {
            let word = device.target.word(address);
            word.map_err(|error| failure.set(error)).unwrap_or(0)
        };
        let log = Log::new(&job, &word);
        let printed = log.printed();
        match &mut outcome {
            Ok(stats) if stats.checked || device.backend == Backend::Model => {
                stats.traffic = Some(notes.traffic)
            }
            Err(Error::Fault(fault)) => log.explain(fault),
            _ => {}
        }
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        device.printed = printed;
        if let Target::Rtl(core, _) = &mut device.target
            && let Some(probe) = &mut core.probe
        {
            probe.finish(&outcome);
        }
        outcome
    }
}
