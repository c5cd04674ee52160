//! The probe, and what it has seen.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::rtl::{Ports, Probe, RtlError, Signals};
use heddle_sim::{Error, Stats};

use crate::detail::Detail;
use crate::konata::Konata;
use crate::page;
use crate::pipeline::{Listener, Pipeline};
use crate::profile::Profile;
use crate::signals::{Cycle, Wires};
use crate::warps::{self, Warp};

/// Records a device's launches, through its [`probe`](Self::probe).
#[derive(Default)]
pub struct Recording(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    window: Option<Range<u64>>,
    konata: Option<Konata>,
    latest: Option<Run>,
}

/// One launch.
pub(crate) struct Run {
    pub config: Config,
    pub kernel: Kernel,
    pub launch: Launch,
    pub profile: Profile,
    pub detail: Detail,
    /// The message of its error, if it has one.
    pub outcome: Option<Result<Stats, String>>,
    warps: Vec<Warp>,
    pipeline: Pipeline,
    /// The cycle after the last in which the core ran.
    end: u64,
}

impl Recording {
    /// How many cycles the page shows one by one, unless a [`window`](Self::window) is chosen.
    pub const USUAL_WINDOW: u64 = 20_000;

    /// The longest window, which keeps the page small and quick to open.
    pub const LONGEST_WINDOW: u64 = 40_000;

    /// Chooses the cycles to show one by one. Those past [`Self::LONGEST_WINDOW`] are left out.
    #[must_use]
    pub fn window(self, Range { start, end }: Range<u64>) -> Self {
        lock(&self.0).window = Some(start..end.min(start.saturating_add(Self::LONGEST_WINDOW)));
        self
    }

    /// Streams a pipeline log of every launch, for the Konata viewer.
    #[must_use]
    pub fn konata(self, output: impl Write + Send + 'static) -> Self {
        lock(&self.0).konata = Some(Konata::new(Box::new(output)));
        self
    }

    /// For [`Builder::probe`](heddle_sim::Builder::probe).
    pub fn probe(&self) -> impl Probe + Send + use<> {
        Recorder {
            shared: self.0.clone(),
            wires: None,
            cycle: Cycle::default(),
        }
    }

    /// Ends the pipeline log, and says whether all of it was written.
    pub fn finish_konata(&self) -> io::Result<()> {
        lock(&self.0).konata.take().map_or(Ok(()), Konata::finish)
    }

    /// The HTML of the latest launch, if there has been one. `source` gives the text of a file that
    /// the kernel [names](Kernel::source_lines).
    pub fn page(&self, source: impl FnMut(&str) -> Option<String>) -> Option<String> {
        Some(page::html(lock(&self.0).latest.as_ref()?, source))
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    /// Does something to the pipeline, and passes on what becomes of its instructions.
    fn follow(
        &mut self,
        konata: &mut Option<Konata>,
        act: impl FnOnce(&mut Pipeline, &mut Listener),
    ) {
        act(&mut self.pipeline, &mut |now, instruction, change| {
            self.detail.keep(now, instruction, change);
            if let Some(konata) = konata {
                let warp = &self.warps[instruction.slot];
                konata.note(now, (instruction, change), &self.kernel, warp);
            }
        });
    }
}

struct Recorder {
    shared: Arc<Mutex<Shared>>,
    wires: Option<Wires>,
    cycle: Cycle,
}

impl Probe for Recorder {
    fn wants(&self, signal: &str) -> bool {
        Wires::has(signal)
    }

    fn attach(&mut self, signals: &Signals) -> Result<(), RtlError> {
        self.wires = Some(Wires::find(signals)?);
        Ok(())
    }

    fn start(&mut self, config: &Config, kernel: &Kernel, launch: Launch) {
        let shared = &mut *lock(&self.shared);
        let slots = config.warps() as usize;
        let window = shared.window.clone().unwrap_or(0..Recording::USUAL_WINDOW);
        shared.konata.iter_mut().for_each(Konata::start);
        shared.latest = Some(Run {
            config: config.clone(),
            kernel: kernel.clone(),
            launch,
            profile: Profile::new(kernel),
            detail: Detail::new(window, slots),
            outcome: None,
            warps: vec![Warp::default(); slots],
            pipeline: Pipeline::new(slots),
            end: 0,
        });
    }

    fn sample(&mut self, now: u64, values: &Ports) {
        let Shared { konata, latest, .. } = &mut *lock(&self.shared);
        let (Some(wires), Some(run)) = (&self.wires, latest) else {
            return;
        };
        wires.read(values, &mut self.cycle);
        let cycle = &self.cycle;
        run.profile.count(cycle);
        if cycle.counting.stopped {
            return;
        }
        run.profile.add(now, cycle, &run.warps, &run.kernel);
        run.detail.add(now, cycle, &run.warps);
        run.follow(konata, |pipeline, listener| {
            pipeline.advance(now, cycle, listener)
        });
        warps::advance(&mut run.warps, cycle);
        run.end = now + 1;
    }

    fn finish(&mut self, outcome: &Result<Stats, Error>) {
        let Shared { konata, latest, .. } = &mut *lock(&self.shared);
        let Some(run) = latest else {
            return;
        };
        let end = run.end;
        run.follow(konata, |pipeline, listener| pipeline.flush(end, listener));
        run.outcome = Some(outcome.as_ref().cloned().map_err(ToString::to_string));
    }
}
