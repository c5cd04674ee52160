//! Runs the launches that start together: one, or on several cores two.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use heddle_isa::abi::{INSTRUCTION_BYTES, LINE_BYTES};
use heddle_isa::log;

use super::variables::is_reserved;
use super::{Device, Prepared};
use crate::target::{Outcome, Round, run_model};
use crate::{Backend, Error, Event, Stats, Warning, WarningKind};
use heddle_model::Notes;
use heddle_model::Watcher;
use heddle_model::job::Job;
use heddle_model::log::Log;
use heddle_model::memory::Owner;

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
    /// Runs each launch on its cores, and adds to the device's warnings and printed text.
    pub(super) fn run_round(
        &mut self,
        launches: &[(&Prepared, Range<u32>)],
        max_cycles: Option<u64>,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Outcome {
        let mut locks = HashMap::new();
        let load = |(index, (prepared, _)): (usize, &(&Prepared, _))| {
            self.load(prepared, &mut locks)
                .map_err(|error| (index, error))
        };
        let loaded: Result<Vec<_>, _> = launches.iter().enumerate().map(load).collect();
        let limit = max_cycles.unwrap_or(match launches[0].0.is_for_model {
            true => Backend::Model.default_limit(),
            false => self.backend.default_limit(),
        });
        let outcome = loaded.and_then(|it| self.run_loaded(launches, it, limit, observer, watcher));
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

    /// `locks` has the reserved variables that the round's launches share: all but the log.
    fn load(
        &mut self,
        prepared: &Prepared,
        locks: &mut HashMap<String, u32>,
    ) -> Result<Loaded, Error> {
        let words = prepared.kernel.words();
        let code_bytes = words.len() as u32 * INSTRUCTION_BYTES;
        let code_bytes = code_bytes.next_multiple_of(LINE_BYTES) + CODE_PADDING;
        let mut image: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        image.resize(code_bytes as usize, 0);
        let code_address =
            (self.allocator).allocate(code_bytes.into(), Owner::Launch, "the code")?;
        self.target.write(code_address, &image);
        let local_area = self.reserve(
            prepared.occupancy.local_area_bytes,
            Owner::Launch,
            "the local memory of every resident thread",
        )?;
        let (mut log, mut constants) = (0..0, prepared.constants.clone());
        for variable in prepared
            .kernel
            .variables()
            .iter()
            .filter(|it| is_reserved(it))
        {
            let address = &mut constants[variable.offset as usize / 4];
            if let Some(&shared) = locks.get(&variable.name) {
                *address = shared;
                continue;
            }
            let purpose = "printf, assert or wide atomics";
            let range = self.reserve(variable.bytes.into(), Owner::Reserved, purpose)?;
            *address = range.start;
            match variable.name == log::NAME {
                true => log = range,
                false => _ = locks.insert(variable.name.clone(), range.start),
            }
        }
        Ok(Loaded {
            code_address,
            local_area,
            log,
            constants,
        })
    }

    fn run_loaded(
        &mut self,
        launches: &[(&Prepared, Range<u32>)],
        loaded: Vec<Loaded>,
        limit: u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Outcome {
        let jobs = launches
            .iter()
            .zip(loaded)
            .map(|((prepared, cores), loaded)| Job {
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
                cores: cores.clone(),
            });
        let jobs = Vec::from_iter(jobs);
        let mut notes = Vec::from_iter(jobs.iter().map(|_| Notes::default()));
        let round = Round {
            jobs: &jobs,
            notes: &mut notes,
            limit,
            observer,
            watcher,
        };
        let is_for_model = launches[0].0.is_for_model;
        let mut outcome = match self.target.simulated_memory() {
            Some(memory) if is_for_model => run_model(memory, round),
            _ => self.target.run(round),
        };

        for (index, (job, notes)) in jobs.iter().zip(notes).enumerate() {
            (self.warnings).extend(launches[index].0.kernel.remarks().iter().map(Warning::from));
            self.warnings.extend(notes.warnings);
            if let Ok(results) = &outcome {
                self.warnings.extend(results[index].0.unchecked_warning());
            }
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
            match &mut outcome {
                Ok(results) if results[index].0.checked || is_for_model => {
                    results[index].0.traffic = Some(notes.traffic)
                }
                Err((culprit, Error::Fault(fault))) if *culprit == index => log.explain(fault),
                _ => {}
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
        let launches = [(prepared, 0..self.config.cores())];
        let (outcome, stay) = match self.run_round(&launches, max_cycles, observer, watcher) {
            Ok(mut results) => {
                let (stats, stay) = results.remove(0);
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
