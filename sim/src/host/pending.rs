//! A launch between `launch` and `wait`.

use std::ops::ControlFlow;

use heddle_isa::{Kernel, Launch};

use super::{Argument, Device, Prepared, Sample};
use crate::{Backend, Error, Event, Progress, Stats};
use heddle_model::Watcher;

type Observer<'a> = Box<dyn FnMut(u64, &Event) + 'a>;

/// A launch that has been accepted. It runs when [`wait`](Self::wait) is called.
#[must_use = "a launch runs only in `wait`"]
pub struct Pending<'a> {
    device: &'a mut Device,
    prepared: Prepared,
    max_cycles: Option<u64>,
    sample: Option<Sample>,
    observers: Vec<Observer<'a>>,
    watchers: Vec<Box<Watcher<'a>>>,
}

impl Device {
    /// Checks that the launch fits the core and that the arguments suit the kernel.
    pub fn launch<'a>(
        &'a mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
    ) -> Result<Pending<'a>, Error> {
        Ok(Pending {
            prepared: self.prepare(kernel, launch, arguments)?,
            device: self,
            max_cycles: None,
            sample: None,
            observers: Vec::new(),
            watchers: Vec::new(),
        })
    }
}

impl<'a> Pending<'a> {
    /// The kernel [as this core runs it](Kernel::for_core), which is what events' PCs refer to.
    pub fn kernel(&self) -> &Kernel {
        &self.prepared.kernel
    }

    /// Stops the launch with a fault after this many cycles, or on the model after this many warp
    /// instructions. The default is [`Backend::default_limit`](crate::Backend::default_limit).
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.max_cycles = Some(cycles);
        self
    }

    /// Runs the launch on the model alone, in the memory of a simulated device of any backend.
    pub fn on_model(mut self) -> Self {
        self.prepared.is_for_model = true;
        self
    }

    /// Runs only the first part of a long launch on the RTL. The model then runs the whole launch for
    /// its results, and the cycles are [estimated](Stats::estimated): every instruction is taken to
    /// cost what those of the sample did. A launch that ends within its sample is exact.
    pub fn sample(mut self, sample: Sample) -> Self {
        self.sample = Some(sample);
        self
    }

    /// Shows every event to `observer`, with its cycle. On the model, that is the number of warp
    /// instructions before it.
    pub fn observe(mut self, observer: impl FnMut(u64, &Event) + 'a) -> Self {
        self.prepared.is_observed = true;
        self.observers.push(Box::new(observer));
        self
    }

    /// Has the model show its accesses to the observers too, as the RTL always does.
    pub fn with_accesses(mut self) -> Self {
        self.prepared.shows_accesses = true;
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
        self.device.forget_last_launch();
        if self.device.backend == Backend::Board && !self.observers.is_empty() {
            let message = "a board has no trace port, so `observe` has nothing to show";
            return Err(Error::Option(message.to_owned()));
        }
        if self.device.backend == Backend::Board && !self.watchers.is_empty() {
            let message = "`watch` needs a simulation; a board has `Board::on_progress`";
            return Err(Error::Option(message.to_owned()));
        }
        if self.device.backend == Backend::Board
            && (self.prepared.is_for_model || self.sample.is_some())
        {
            let message = "a board runs every launch whole, and cannot hand one to the model";
            return Err(Error::Option(message.to_owned()));
        }
        let mut observe = |cycle, event: &Event| {
            for observer in &mut self.observers {
                observer(cycle, event);
            }
        };
        let mut watch = |progress| (self.watchers.iter_mut()).try_for_each(|it| it(progress));
        if let Some(sample) = self.sample.filter(|_| !self.prepared.is_for_model) {
            return (self.device).run_sample(
                self.prepared,
                sample,
                self.max_cycles,
                &mut observe,
                &mut watch,
            );
        }
        let ran =
            (self.device).run_alone(&self.prepared, self.max_cycles, &mut observe, &mut watch);
        ran.map(|(stats, _)| stats)
    }
}
