//! Loads launches into device memory, runs them, and collects what they print.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Mutex;

use heddle_isa::abi::{CONSTANT_BANK_BYTES, FAR_PARAMETERS, INSTRUCTION_BYTES, LINE_BYTES};

use super::{Device, Prepared};
use crate::agenda::Agenda;
use crate::target::{Outcome, Ran, Round, run_model};
use crate::{Backend, Error, Event, Stats, Warning, WarningKind};
use heddle_model::Notes;
use heddle_model::Watcher;
use heddle_model::job::Job;
use heddle_model::log::Log;
use heddle_model::memory::Owner;
use heddle_model::sanitizer::{Blanks, Checks};

/// Zeros after the code, which are illegal words, for the fetch unit to read ahead into.
const CODE_PADDING: u32 = 2 * LINE_BYTES;

/// What a launch has in device memory while it runs.
struct Loaded {
    code_address: u32,
    local_area: Range<u32>,
    log: Range<u32>,
    constants: Vec<u32>,
}

impl Device {
    /// Runs one launch, or as many of the `agenda`'s as there is room to load, and adds to the device's
    /// warnings and printed text.
    pub(super) fn run_round(
        &mut self,
        launches: &[&Prepared],
        agenda: Option<(&mut Agenda, &[usize])>,
        max_cycles: Option<u64>,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Outcome {
        let mut loaded = Vec::new();
        let mut local_area = 0..0;
        let failure = launches.iter().find_map(|prepared| {
            let next = self.load(prepared, &mut local_area);
            next.map(|it| loaded.push(it)).err()
        });
        let limit = max_cycles.unwrap_or(match launches[0].is_for_model {
            true => Backend::Model.default_limit(),
            false => self.backend.default_limit(),
        });
        let outcome = match failure {
            Some(error) if loaded.is_empty() => Err((0, error)),
            _ => self.run_loaded((launches, loaded), agenda, limit, observer, watcher),
        };
        self.allocator.free(Owner::Launch);
        self.allocator.free(Owner::Reserved);
        outcome
    }

    /// Takes zeroed memory until the round ends.
    fn reserve(&mut self, bytes: u64, owner: Owner, purpose: &str) -> Result<Range<u32>, Error> {
        if bytes == 0 {
            return Ok(0..0);
        }
        let start = self.allocator.allocate(bytes, owner, purpose)?;
        self.target.clear(start, bytes as u32);
        Ok(start..start + bytes as u32)
    }

    /// A core runs one launch at a time, so launches share a `local_area` if it is large enough.
    fn load(&mut self, prepared: &Prepared, local_area: &mut Range<u32>) -> Result<Loaded, Error> {
        let words = prepared.kernel.words();
        let code_bytes = words.len() as u32 * INSTRUCTION_BYTES;
        let code_bytes = code_bytes.next_multiple_of(LINE_BYTES) + CODE_PADDING;
        let mut image: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        image.resize(code_bytes as usize, 0);
        let code_address =
            (self.allocator).allocate(code_bytes.into(), Owner::Launch, "the code")?;
        self.target.write(code_address, &image);
        let local_bytes = prepared.occupancy.local_area_bytes;
        if local_bytes > local_area.len() as u64 {
            let purpose = "the local memory of every resident thread";
            *local_area = self.reserve(local_bytes, Owner::Launch, purpose)?;
        }
        let (mut log, mut constants) = (0..0, prepared.constants.clone());
        let bank_words = CONSTANT_BANK_BYTES as usize / 4;
        let far = constants.get(bank_words..).unwrap_or_default();
        let far = Vec::from_iter(far.iter().flat_map(|word| word.to_le_bytes()));
        constants.truncate(bank_words);
        for variable in prepared.kernel.variables() {
            let (bytes, slot) = (variable.bytes.into(), variable.offset as usize / 4);
            if variable.name == heddle_isa::log::NAME {
                log = self.reserve(bytes, Owner::Reserved, "printf or assert")?;
                constants[slot] = log.start;
            } else if variable.name == FAR_PARAMETERS {
                constants[slot] = self
                    .reserve(
                        bytes.max(far.len() as u64),
                        Owner::Reserved,
                        "the parameters",
                    )?
                    .start;
                self.target.write(constants[slot], &far);
            }
        }
        Ok(Loaded {
            code_address,
            local_area: local_area.start..local_area.start + local_bytes as u32,
            log,
            constants,
        })
    }

    fn run_loaded(
        &mut self,
        (launches, loaded): (&[&Prepared], Vec<Loaded>),
        agenda: Option<(&mut Agenda, &[usize])>,
        limit: u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Outcome {
        let jobs = launches.iter().zip(loaded).map(|(prepared, loaded)| Job {
            config: &self.config,
            allocator: &self.allocator,
            kernel: &prepared.kernel,
            code: prepared.code.clone(),
            code_address: loaded.code_address,
            local_area: loaded.local_area,
            log: loaded.log,
            launch: prepared.launch,
            occupancy: prepared.occupancy,
            constants: loaded.constants,
            blanks: self.blanks.as_ref(),
        });
        let jobs = Vec::from_iter(jobs);
        let is_for_model = launches[0].is_for_model;
        let checks = match self.backend {
            _ if self.sanitizes() => Checks::All,
            Backend::Model | Backend::Board => Checks::None,
            _ if is_for_model => Checks::None,
            _ => Checks::Usual,
        };
        let mut notes = Vec::from_iter(jobs.iter().map(|job| Notes::new(job, checks)));
        notes[0].shows_accesses = launches[0].shows_accesses;
        notes[0].threads = (!launches[0].is_observed).then_some(self.threads);
        let round = Round {
            jobs: &jobs,
            agenda: agenda.map(|(agenda, numbers)| (agenda, &numbers[..jobs.len()])),
            notes: &mut notes,
            limit,
            observer,
            watcher,
        };
        let mut outcome = match self.target.simulated_memory() {
            Some(memory) if is_for_model => run_model(memory, round),
            _ => self.target.run(round),
        };

        for (index, (job, mut notes)) in jobs.iter().zip(notes).enumerate() {
            let mut ran = (outcome.iter_mut().flatten()).find(|it| it.job == index);
            if let Some(Ran { stats, .. }) = &mut ran {
                if stats.checked || is_for_model {
                    stats.traffic = Some(notes.usage.iter().map(|it| it.traffic).sum());
                    stats.usage = std::mem::take(&mut notes.usage);
                } else if let Some(Ok(mut blanks)) = self.blanks.as_ref().map(Mutex::lock) {
                    // The model has not seen all that the launch wrote.
                    *blanks = Blanks::default();
                }
            }
            let unchecked = ran.map(|it| it.stats.unchecked_warning());
            if unchecked.is_none() && outcome.is_ok() {
                continue;
            }
            (self.warnings).extend(job.kernel.remarks().iter().map(Warning::from));
            self.warnings.extend(notes.take_warnings());
            self.warnings.extend(unchecked.flatten());
            if let Err((_, Error::Board(_))) = outcome {
                break;
            }
            let failure = OnceCell::new();
            let word = |address: u32| {
                let mut bytes = [0; 4];
                if let Err(error) = self.target.read(address - address % 4, &mut bytes) {
                    _ = failure.set(error);
                }
                u32::from_le_bytes(bytes)
            };
            let log = Log::new(job, &word);
            let printed = log.printed();
            if let Err((culprit, Error::Fault(fault))) = &mut outcome
                && *culprit == index
            {
                log.explain(fault);
            }
            if let Some(error) = failure.into_inner() {
                return Err((index, error));
            }
            self.printed.text += &printed.text;
            self.printed.truncated |= printed.truncated;
            if printed.truncated {
                let message =
                    "the kernel printed more than fits, and its later calls of printf are lost";
                (self.warnings).push(Warning::new(WarningKind::PrintfTruncated, message));
            }
        }
        outcome
    }

    /// Runs one launch on every core.
    pub(super) fn run_alone(
        &mut self,
        prepared: &Prepared,
        max_cycles: Option<u64>,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Result<(Stats, Range<u64>), Error> {
        let (outcome, stay) = match self.run_round(&[prepared], None, max_cycles, observer, watcher)
        {
            Ok(mut results) => {
                let Ran { stats, stay, .. } = results.remove(0);
                (Ok(stats), stay)
            }
            Err((_, error)) => (Err(error), 0..0),
        };
        if !prepared.is_for_model && !matches!(outcome, Err(Error::OutOfMemory { .. })) {
            self.target.conclude(&outcome);
        }
        Ok((outcome?, stay))
    }
}
