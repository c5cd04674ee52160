//! Work that waits in streams, apart from the device that will do it.

use std::ops::{ControlFlow, Range};

use super::{Device, Prepared};
use crate::agenda::{Agenda, Transfer, Work};
use crate::{Error, Stats};

/// The most launches that are in device memory at once. When they have all ended, the next are loaded.
const MOST_LOADED: usize = 64;

/// The highest priority that a stream can have.
pub const MAX_PRIORITY: u8 = 7;

/// Launches and copies, each in a stream that any number names. [`Device::run`] does them.
///
/// A stream's work is done in order. On simulated RTL, as many launches as the key `streams` says
/// can be under way at once, and each gets cores as they come free. Anywhere else, and under a probe,
/// the streams take turns. A copy takes no cycles.
///
/// ```
/// # use heddle_isa::{Config, Launch, assemble};
/// # use heddle_sim::{Backend, Device, Queue};
/// # let double = assemble("k.s", ".param u64 p\nld.b32 r0, [rz + c[p]]\nadd r0, r0, r0\nst.b32 [rz + c[p]], r0\nexit")?;
/// let mut device = Device::new(&Config::default(), Backend::Model)?;
/// let number = device.alloc::<u32>(1)?;
/// let launch = device.prepare(&double, Launch::new(1, 1), &[(&number).into()])?;
///
/// let mut queue = Queue::default();
/// queue.write(0, number.address(), [5]);
/// queue.launch(0, launch.clone());
/// queue.launch(0, launch);
/// device.run(queue)?;
/// assert_eq!(device.read(&number)?, [20]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "the work is done only in `Device::run`"]
pub struct Queue {
    agenda: Agenda,
    /// Each with its stream.
    launches: Vec<(u32, Prepared)>,
    /// Where each copy writes, and how many bytes.
    written: Vec<(u32, usize)>,
    max_cycles: Option<u64>,
}

/// One launch of a [`Queue`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    pub stream: u32,
    /// From the lowest core that ran a block of it to the highest.
    pub cores: Range<u32>,
    /// When it had a warp on a core, counted from the start of the first launch. The model has no
    /// cycles, and leaves it empty.
    pub cycles: Range<u64>,
    /// Its own. Its `cycles` include any for which it waited for a core.
    pub stats: Stats,
}

impl Queue {
    pub fn launch(&mut self, stream: u32, launch: Prepared) {
        self.agenda.push(stream, Work::Launch(self.launches.len()));
        self.launches.push((stream, launch));
    }

    /// Queues a [`Device::write_bytes`].
    pub fn write(&mut self, stream: u32, address: u32, bytes: impl Into<Vec<u8>>) {
        let (to, bytes): (_, Vec<u8>) = (address, bytes.into());
        self.written.push((to, bytes.len()));
        self.agenda
            .push(stream, Work::Transfer(Transfer::Write { to, bytes }));
    }

    /// Queues a [`Device::copy_bytes`].
    pub fn copy(&mut self, stream: u32, to: u32, from: u32, len: usize) {
        self.written.push((to, len));
        self.agenda
            .push(stream, Work::Transfer(Transfer::Copy { to, from, len }));
    }

    /// Makes the stream's later work wait for so many cycles after its earlier work.
    pub fn delay(&mut self, stream: u32, cycles: u64) {
        self.agenda.push(stream, Work::Delay(cycles));
    }

    /// Gives a stream a priority, which starts as 0 and is cut to [`MAX_PRIORITY`]. A launch of a higher
    /// priority takes each core from one of a lower as soon as the core's blocks have finished.
    pub fn set_priority(&mut self, stream: u32, priority: u8) {
        *self.agenda.priority(stream) = priority.min(MAX_PRIORITY);
    }

    /// As [`Pending::max_cycles`](crate::Pending::max_cycles), for each launch.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.max_cycles = Some(cycles);
        self
    }
}

impl Device {
    /// Does all of a queue's work, and gives its launches in the order in which they were added.
    /// The first failure stops the rest. The device's warnings and printed text are then those of
    /// all the launches.
    pub fn run(&mut self, queue: Queue) -> Result<Vec<Finished>, Error> {
        let Queue {
            mut agenda,
            launches,
            written,
            max_cycles,
        } = queue;
        // A copy may be made while a launch runs, so the sanitizer takes them all as made.
        written
            .into_iter()
            .for_each(|(to, len)| self.define(to, len));
        self.forget_last_launch();
        if launches.iter().any(|(_, it)| it.device != self.identity) {
            return Err(Error::Argument(
                "the launch was prepared by another device".to_owned(),
            ));
        }
        let (observer, watcher) = (&mut |_, _: &_| (), &mut |_| ControlFlow::Continue(()));
        let blame = |index: usize, mut error| {
            if let Error::Fault(fault) = &mut error {
                fault.kernel = Some(launches[index].1.kernel.name().to_owned());
            }
            error
        };
        let overlaps = self.target.overlaps_launches();
        let mut finished = Vec::new();
        let mut finish = |index: usize, stats, cycles, cores| {
            let stream = launches[index].0;
            finished.push((
                index,
                Finished {
                    stream,
                    cores,
                    cycles,
                    stats,
                },
            ));
        };
        loop {
            // Some copies cannot be made beside a launch, and would keep their streams waiting.
            let copy = agenda.next(|work| overlaps && matches!(work, Work::Transfer(_)));
            match copy.or_else(|| agenda.next(|_| true)) {
                Some((_, Work::Transfer(Transfer::Write { to, bytes }))) => {
                    self.write_bytes(to, &bytes)?
                }
                Some((_, Work::Transfer(Transfer::Copy { to, from, len }))) => {
                    self.copy_bytes(to, from, len)?
                }
                Some((_, Work::Launch(first))) if overlaps => {
                    let numbers = [vec![first], agenda.launches(MOST_LOADED - 1)].concat();
                    let loaded = Vec::from_iter(numbers.iter().map(|&index| &launches[index].1));
                    agenda.put_back(launches[first].0, Work::Launch(first));
                    let outcome = self.run_round(
                        &loaded,
                        Some((&mut agenda, &numbers)),
                        max_cycles,
                        observer,
                        watcher,
                    );
                    for ran in outcome.map_err(|(job, error)| blame(numbers[job], error))? {
                        finish(numbers[ran.job], ran.stats, ran.stay, ran.cores);
                    }
                }
                Some((stream, Work::Launch(index))) => {
                    let ran = self.run_alone(&launches[index].1, max_cycles, observer, watcher);
                    let ((stats, stay), start) =
                        (ran.map_err(|error| blame(index, error))?, agenda.now);
                    agenda.now = start.saturating_add(stats.cycles.unwrap_or(0));
                    agenda.end(stream);
                    let cycles = start.saturating_add(stay.start)..start.saturating_add(stay.end);
                    finish(index, stats, cycles, 0..self.config.cores());
                }
                _ => match agenda.waiting().min() {
                    Some(cycle) => agenda.now = cycle,
                    None => break,
                },
            }
        }
        finished.sort_by_key(|&(index, _)| index);
        Ok(finished.into_iter().map(|(_, launch)| launch).collect())
    }
}
