//! Launches that may run at the same time.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};

use heddle_isa::{Kernel, Launch};

use super::round::Accepted;
use super::target::Target;
use super::{Argument, Device, Stats};
use crate::Error;

/// Launches that have been accepted, each in a stream. They run when [`wait`](Self::wait) is called.
///
/// A stream's launches run one after another. On RTL with several cores, the next launches of two
/// streams start together, each on cores of its own, and what follows starts when both have ended.
/// Anywhere else, and under a probe, the streams take turns.
///
/// ```
/// # use heddle_isa::{Config, Launch, assemble};
/// # use heddle_sim::{Backend, Device};
/// # let kernel = assemble("k.s", ".param u64 p\nmov r0, c[p]\natom.add rz, [r0], r0\nexit")?;
/// let config = Config::default().with(["cores=2", "lanes=1"])?;
/// let mut device = Device::new(&config, Backend::Rtl)?;
/// let (left, right) = (device.alloc::<u32>(1)?, device.alloc::<u32>(1)?);
/// let mut streams = device.streams();
/// streams.launch(0, &kernel, Launch::new(1, 32), &[(&left).into()])?;
/// streams.launch(1, &kernel, Launch::new(1, 32), &[(&right).into()])?;
/// let finished = streams.wait()?;
/// assert!(finished[1].cycles.start < finished[0].cycles.end);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the launches run only in `wait`"]
pub struct Streams<'a> {
    pub(super) device: &'a mut Device,
    /// Each with its stream.
    pub(super) launches: Vec<(u32, Accepted<'a>)>,
    pub(super) max_cycles: Option<u64>,
}

/// One launch of some [`Streams`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    pub stream: u32,
    pub cores: Range<u32>,
    /// When it had a warp on a core, counted from the start of the first launch. The model has no
    /// cycles, and leaves it empty.
    pub cycles: Range<u64>,
    /// The hardware has one set of counters, so two launches that ran together share `counters`.
    pub stats: Stats,
}

impl<'a> Streams<'a> {
    /// Adds a launch to the end of a stream, which any number names. It is checked as by
    /// [`Device::launch`].
    pub fn launch(
        &mut self,
        stream: u32,
        kernel: &'a Kernel,
        launch: Launch,
        arguments: &[Argument],
    ) -> Result<(), Error> {
        let accepted = self.device.accept(kernel, launch, arguments)?;
        self.launches.push((stream, accepted));
        Ok(())
    }

    /// As [`Pending::max_cycles`](crate::Pending::max_cycles), for each launch.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.max_cycles = Some(cycles);
        self
    }

    /// Runs every launch, and gives them in the order in which they were added. The first that fails
    /// stops the rest. The device's warnings and printed text are then those of them all.
    pub fn wait(self) -> Result<Vec<Finished>, Error> {
        let (device, launches) = (self.device, self.launches);
        device.forget_last_launch();
        let cores = device.config.cores();
        let can_pair =
            cores > 1 && matches!(&device.target, Target::Rtl(core, _) if core.probe.is_none());
        let mut waiting = VecDeque::from_iter(0..launches.len());
        let (mut finished, mut now) = (Vec::new(), 0);
        while let Some(first) = waiting.pop_front() {
            let is_other = |&index: &usize| can_pair && launches[index].0 != launches[first].0;
            let second = waiting
                .iter()
                .position(is_other)
                .and_then(|at| waiting.remove(at));
            let (observer, watcher) = (&mut |_, _: &_| (), &mut |_| ControlFlow::Continue(()));
            let (mut round, own) = (vec![(first, 0..cores)], &launches[first].1);
            let outcome = match second {
                None => (device.run_alone(own, self.max_cycles, observer, watcher))
                    .map(|result| vec![result])
                    .map_err(|error| (0, error)),
                Some(second) => {
                    let other = &launches[second].1;
                    let split = share(cores, own, other);
                    round = vec![(first, 0..split), (second, split..cores)];
                    let pair = [(own, 0..split), (other, split..cores)];
                    device.run_round(&pair, self.max_cycles, observer, watcher)
                }
            };
            let results = outcome.map_err(|(culprit, mut error)| {
                if let Error::Fault(fault) = &mut error {
                    fault.kernel = Some(launches[round[culprit].0].1.kernel.name().to_owned());
                }
                error
            })?;
            let length = results[0].0.counter("cycles").unwrap_or(0);
            for ((index, cores), (stats, stay)) in round.into_iter().zip(results) {
                let (stream, cycles) = (launches[index].0, now + stay.start..now + stay.end);
                finished.push((
                    index,
                    Finished {
                        stream,
                        cores,
                        cycles,
                        stats,
                    },
                ));
            }
            now += length;
        }
        finished.sort_by_key(|&(index, _)| index);
        Ok(finished.into_iter().map(|(_, launch)| launch).collect())
    }
}

/// How many of the cores go to the first of two launches: its share of their warps, but so that
/// neither has a core to spare while the other could use it.
fn share(cores: u32, first: &Accepted, second: &Accepted) -> u32 {
    let blocks = |it: &Accepted| it.launch.grid.count().min(cores.into()) as u32;
    let warps =
        |it: &Accepted| it.launch.grid.count() as f64 * f64::from(it.occupancy.warps_per_block);
    let fair = f64::from(cores) * warps(first) / (warps(first) + warps(second));
    let wanted = (fair.round() as u32)
        .max(cores - blocks(second))
        .min(blocks(first));
    wanted.clamp(1, cores - 1)
}
