//! A device's memory and launches, on a board.

use std::cell::RefCell;
use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use heddle_hw::board::protocol::{BUSY, LAUNCH};
use heddle_hw::control::{counters, map};
use heddle_isa::abi::LINE_BYTES;
use heddle_isa::log;

use super::judge::{Ending, Judge};
use super::mirror::Mirror;
use super::{Board, Stage, Transfers};
use crate::driver::registers;
use crate::target::{Outcome, Round, Target, alone};
use crate::{Error, Stats};
use heddle_model::Notes;
use heddle_model::job::Job;

/// The longest pause between two looks at a running kernel.
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// The most zeros that are written at once.
const CLEAR_BYTES: usize = 1 << 16;

/// Even a read may have to use the link, which changes it.
pub(crate) struct Remote(RefCell<Session>);

struct Session {
    board: Board,
    mirror: Mirror,
    check: bool,
}

impl Remote {
    pub fn new(board: Board, memory_bytes: u32, check: bool) -> Self {
        Self(RefCell::new(Session {
            board,
            mirror: Mirror::new(memory_bytes),
            check,
        }))
    }

    pub fn transfers(&self) -> Transfers {
        self.0.borrow().board.transfers()
    }
}

impl Target for Remote {
    fn clear(&mut self, address: u32, bytes: u32) {
        let end = address + bytes;
        for start in (address..end).step_by(CLEAR_BYTES) {
            let zeros = vec![0; CLEAR_BYTES.min((end - start) as usize)];
            self.0.get_mut().mirror.write(start, &zeros);
        }
    }

    /// The bytes are sent when a launch needs them.
    fn write(&mut self, address: u32, bytes: &[u8]) {
        self.0.get_mut().mirror.write(address, bytes);
    }

    fn prefetch(&self, range: Range<u32>) -> Result<(), Error> {
        self.0.borrow_mut().fetch(range)
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let mut session = self.0.borrow_mut();
        session.fetch(address..address + bytes.len() as u32)?;
        session.mirror.memory.read(address, bytes);
        Ok(())
    }

    fn run(&mut self, round: Round) -> Outcome {
        let job = &round.jobs[0];
        alone(
            job,
            self.0.get_mut().run(job, round.limit, &mut round.notes[0]),
        )
    }
}

impl Session {
    fn fetch(&mut self, range: Range<u32>) -> Result<(), Error> {
        self.mirror.fetch(&mut self.board, &[range], false)
    }

    /// Runs a launch whose code has been written, and leaves the core idle.
    fn run(&mut self, job: &Job, limit: u64, notes: &mut Notes) -> Result<Stats, Error> {
        // Local memory starts undefined, so it is never sent.
        let used = job.allocator.ranges().filter(|it| *it != job.local_area);
        let used: Vec<Range<u32>> = used.collect();
        self.mirror.flush(&mut self.board, &used)?;
        if self.check {
            self.mirror.fetch(&mut self.board, &used, true)?;
        }
        let before = self.check.then(|| self.mirror.memory.clone());

        // A kernel that keeps to its buffers changes neither its code nor the end of its log, and
        // the next launch may well find both where it wants them.
        let is_spared = |it: &Range<u32>| it.start == job.code_address || *it == job.log;
        let spared: Vec<Range<u32>> = used.into_iter().filter(is_spared).collect();
        self.mirror.forget_all_but(&spared);
        let outcome = self.launch(job, limit).and_then(|ending| match &before {
            Some(before) => {
                let judge = Judge::new(job, before, &ending);
                judge.verdict(&mut self.board, &mut self.mirror, notes)
            }
            None => ending.on_trust(job),
        });
        if !outcome.as_ref().is_ok_and(|stats| stats.checked) {
            spared.iter().for_each(|range| self.mirror.forget(range));
        }
        if !matches!(outcome, Err(Error::Board(_))) {
            self.fetch_log(&job.log)?;
        }
        outcome
    }

    fn launch(&mut self, job: &Job, limit: u64) -> Result<Ending, Error> {
        let setup = registers::setup(job);
        let runs = setup.chunk_by(|left, right| left.0 + 4 == right.0);
        let runs: Vec<(u32, Vec<u32>)> = runs
            .map(|run| (run[0].0, run.iter().map(|&(_, value)| value).collect()))
            .collect();
        let runs: Vec<(u32, &[u32])> = runs.iter().map(|(at, run)| (*at, &run[..])).collect();
        let board = &mut self.board;
        board.write_registers(&runs)?;
        board.launches = board.launches.wrapping_add(1);
        board.write_registers(&[(LAUNCH, &[board.launches.into()])])?;
        let was_aborted = self.wait(limit)?;

        let board = &mut self.board;
        let end = (counters(job.config).iter()).fold(map::COUNTERS, |_, it| it.address + 8);
        let words = board.read_registers(map::COUNTERS, (end - map::COUNTERS) / 4)?;
        let stats = registers::stats(job, |at| Ok(words[(at - map::COUNTERS) as usize / 4]))?;
        let cycles = stats.cycles.unwrap_or(0);
        let mut fault = None;
        if board.read_registers(map::STATUS, 1)?[0] & map::FAULTED != 0 {
            let read = |address| Ok(board.read_registers(address, 1)?[0]);
            fault = Some(registers::fault(cycles, read).map_err(|error| match error {
                Error::Mismatch(_) => board.link.give_up("the core reports an unknown fault"),
                other => other,
            })?);
        }
        Ok(Ending {
            // A kernel that ends between two polls meets its limit all the same.
            overran: (was_aborted || cycles > limit).then_some(limit),
            stats,
            fault,
        })
    }

    /// Waits until the core is idle, and says whether it had to be stopped.
    fn wait(&mut self, limit: u64) -> Result<bool, Error> {
        let board = &mut self.board;
        let (started, mut advanced) = (Instant::now(), Instant::now());
        let (mut cycles, mut was_aborted) = (0_u64, false);
        while board.link.status & BUSY != 0 {
            thread::sleep(POLL_PERIOD.min(started.elapsed() / 8));
            let is_overdue = advanced.elapsed() > board.link.connection.timeout;
            // The counter's two words cannot be read at once, so this follows the low one.
            let step = board.read_registers(map::COUNTERS, 1)?[0].wrapping_sub(cycles as u32);
            cycles += u64::from(step);
            if board.link.status & BUSY == 0 {
                break;
            } else if step > 0 && !was_aborted {
                advanced = Instant::now();
            } else if is_overdue {
                return Err(board
                    .link
                    .give_up("the core does not stop; open the board again"));
            }
            if cycles <= limit {
                board.report(Stage::Run, cycles, limit);
            } else if !was_aborted {
                board.write_registers(&[(map::CONTROL, &[map::ABORT])])?;
                was_aborted = true;
            }
        }
        board.report(Stage::Run, limit, limit);
        Ok(was_aborted)
    }

    /// Fetches as much of the log as the kernel has claimed.
    fn fetch_log(&mut self, log: &Range<u32>) -> Result<(), Error> {
        if log.is_empty() {
            return Ok(());
        }
        let head = log.start..log.start + LINE_BYTES;
        self.mirror.forget(&head);
        self.fetch(head.clone())?;
        let claimed = self.mirror.memory.word(log.start);
        let end = (log.start + log::FIRST_RECORD).saturating_add(claimed);
        let records = head.end..end.clamp(head.end, log.end.max(head.end));
        self.mirror.forget(&records);
        self.fetch(records)
    }
}
