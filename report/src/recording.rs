//! The probe, and what it has seen.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::rtl::{Ports, Probe, RtlError, Signals};
use heddle_sim::{CycleUse, DramCycle, Error, Stats, Warning};

use crate::detail::Detail;
use crate::konata::Konata;
use crate::page::{self, LaunchPage};
use crate::pipeline::{Listener, Pipeline};
use crate::profile::Profile;
use crate::signals::{Cycle, Place, Wires};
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
    /// By core, and then by scheduler.
    pub partitions: Vec<Partition>,
    /// The message of its error, if it has one.
    pub outcome: Option<Result<Stats, String>>,
    pub warnings: Vec<Warning>,
    /// How many instructions have entered a buffer.
    fetched: u64,
    /// The cycle after the last in which the core ran.
    end: u64,
}

/// A scheduler, with its warps, its registers and its lanes.
pub(crate) struct Partition {
    pub detail: Detail,
    place: Place,
    warps: Vec<Warp>,
    pipeline: Pipeline,
}

impl Recording {
    /// How many cycles the page shows one by one, unless a [`window`](Self::window) is chosen.
    /// This and the next are divided by the number of schedulers in all the cores.
    pub const USUAL_WINDOW: u64 = 20_000;

    /// The longest window, which keeps the page small and quick to open.
    pub const LONGEST_WINDOW: u64 = 40_000;

    /// Chooses the cycles to show one by one. Those past [`Self::LONGEST_WINDOW`] are left out.
    #[must_use]
    pub fn window(self, cycles: Range<u64>) -> Self {
        lock(&self.0).window = Some(cycles);
        self
    }

    /// Streams a pipeline log of every launch, for the Konata viewer.
    #[must_use]
    pub fn konata(self, output: impl Write + Send + 'static) -> Self {
        lock(&self.0).konata = Some(Konata::new(Box::new(output)));
        self
    }

    /// For [`Builder::probe`](heddle_sim::Builder::probe).
    pub fn probe(&self) -> impl Probe + use<> {
        Recorder {
            shared: self.0.clone(),
            wires: Vec::new(),
            cycles: Vec::new(),
        }
    }

    /// Ends the pipeline log, and says whether all of it was written.
    pub fn finish_konata(&self) -> io::Result<()> {
        lock(&self.0).konata.take().map_or(Ok(()), Konata::finish)
    }

    /// The HTML of the latest launch, if there has been one. `source` gives the text of a file that
    /// the kernel [names](Kernel::source_lines).
    pub fn page(&self, source: impl FnMut(&str) -> Option<String>) -> Option<String> {
        Some(page::html(None, &[self.launch(source)?]))
    }

    /// The same, as one part of a larger page.
    pub fn launch(&self, source: impl FnMut(&str) -> Option<String>) -> Option<LaunchPage> {
        Some(LaunchPage::of(lock(&self.0).latest.as_ref()?, source))
    }

    /// Adds what only the host knows of the latest launch: its `warnings`, and, if the RTL ran only a sample
    /// of it, the `Stats` of the whole.
    pub fn annotate(&self, warnings: &[Warning], whole: Option<&Stats>) {
        if let Some(run) = &mut lock(&self.0).latest {
            run.warnings = warnings.to_vec();
            run.outcome = whole.cloned().map(Ok).or(run.outcome.take());
        }
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    /// Does something to each partition's pipeline, and passes on what becomes of its instructions.
    fn follow(
        &mut self,
        konata: &mut Option<Konata>,
        mut act: impl FnMut(usize, &mut Pipeline, &mut Listener),
    ) {
        let [slots, schedulers] =
            [self.config.warps(), self.config.schedulers()].map(|it| it as usize);
        for (index, it) in self.partitions.iter_mut().enumerate() {
            act(index, &mut it.pipeline, &mut |now, instruction, change| {
                it.detail.keep(now, instruction, change);
                if let Some(konata) = konata {
                    let slot =
                        it.place.core * slots + instruction.slot * schedulers + it.place.partition;
                    let warp = (slot, &it.warps[instruction.slot]);
                    konata.note(now, (instruction, change), &self.kernel, warp);
                }
            });
        }
    }

    /// Adds a cycle in which the cores run.
    fn add(&mut self, now: u64, cycles: &[Cycle], konata: &mut Option<Konata>) {
        for (it, cycle) in self.partitions.iter_mut().zip(cycles) {
            self.profile.add(cycle, &it.warps, &self.kernel);
            if it.place.partition == 0 {
                self.profile.add_access(cycle.access);
            }
            it.detail.add(now, cycle, &it.warps);
        }
        self.follow(konata, |index, pipeline, listener| {
            pipeline.show_cycle(now, &cycles[index], listener)
        });
        let mut fetched = self.fetched;
        self.follow(konata, |index, pipeline, listener| {
            pipeline.take_edge(now + 1, &cycles[index], &mut fetched, listener)
        });
        for (it, cycle) in self.partitions.iter_mut().zip(cycles) {
            warps::advance(&mut it.warps, cycle, &self.kernel);
        }
        (self.fetched, self.end) = (fetched, now + 1);
    }
}

struct Recorder {
    shared: Arc<Mutex<Shared>>,
    /// These two are in the order of [`Run::partitions`].
    wires: Vec<(Place, Wires)>,
    cycles: Vec<Cycle>,
}

impl Probe for Recorder {
    fn wants(&self, signal: &str) -> bool {
        Wires::has(signal)
    }

    fn attach(&mut self, signals: &Signals) -> Result<(), RtlError> {
        let find = |core, partition| {
            let place = Place { core, partition };
            Wires::find(signals, place).map(|wires| (place, wires))
        };
        find(0, 0)?;
        let of_core =
            |core| Vec::from_iter((0..).map_while(|partition| find(core, partition).ok()));
        let cores = (0..).map(of_core).take_while(|it| !it.is_empty());
        self.wires = cores.flatten().collect();
        self.cycles.resize_with(self.wires.len(), Cycle::default);
        Ok(())
    }

    fn start(&mut self, config: &Config, kernel: &Kernel, launch: Launch) {
        let shared = &mut *lock(&self.shared);
        let slots = config.scheduler_warps() as usize;
        let [usual, longest] = [Recording::USUAL_WINDOW, Recording::LONGEST_WINDOW]
            .map(|cycles| cycles / u64::from(config.cores() * config.schedulers()));
        let Range { start, end } = shared.window.clone().unwrap_or(0..usual);
        let partition = |&(place, _): &(Place, Wires)| Partition {
            detail: Detail::new(start..end.min(start.saturating_add(longest)), slots),
            place,
            warps: vec![Warp::default(); slots],
            pipeline: Pipeline::new(slots),
        };
        shared.konata.iter_mut().for_each(Konata::start);
        shared.latest = Some(Run {
            config: config.clone(),
            kernel: kernel.clone(),
            launch,
            profile: Profile::new(kernel, config, launch),
            partitions: self.wires.iter().map(partition).collect(),
            outcome: None,
            warnings: Vec::new(),
            fetched: 0,
            end: 0,
        });
    }

    fn sample(&mut self, now: u64, values: &Ports) {
        let Shared { konata, latest, .. } = &mut *lock(&self.shared);
        for ((_, wires), cycle) in self.wires.iter().zip(&mut self.cycles) {
            wires.read(values, cycle);
        }
        let (Some(first), Some(run)) = (self.cycles.first(), latest) else {
            return;
        };
        run.profile.count(first);
        if !first.counting.stopped {
            run.add(now, &self.cycles, konata);
        }
    }

    fn explain(&mut self, now: u64, uses: &[CycleUse], drams: &[DramCycle]) {
        if let Some(run) = &mut lock(&self.shared).latest {
            run.profile.add_uses(now, uses);
            for (index, (it, &kind)) in run.partitions.iter_mut().zip(uses).enumerate() {
                it.detail
                    .explain(now, kind, if index == 0 { drams } else { &[] });
            }
        }
    }

    fn finish(&mut self, outcome: &Result<Stats, Error>) {
        let Shared { konata, latest, .. } = &mut *lock(&self.shared);
        let Some(run) = latest else {
            return;
        };
        let end = run.end;
        run.follow(konata, |_, pipeline, listener| {
            pipeline.flush(end, listener)
        });
        run.outcome = Some(outcome.as_ref().cloned().map_err(ToString::to_string));
    }
}
