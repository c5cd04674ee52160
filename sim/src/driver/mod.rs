//! Runs a launch on the RTL, through `heddle_top`'s ports alone, as a host and a DRAM would.
//!
//! Cycle 0 of a launch is the first in which `busy` is high.

mod banks;
mod dram;
mod monitor;
mod monitors;
mod pins;
pub(crate) mod registers;
mod simulators;
mod trace;

use std::ops::Range;

use heddle_hw::control::map;
use heddle_isa::Config;

use self::dram::Dram;
use self::monitors::Monitors;
use self::pins::Pins;
pub(crate) use self::simulators::RtlOptions;
use self::simulators::Simulators;
use self::trace::{Happenings, TracePort};
use crate::rtl::Probe;
use crate::target::{Outcome, Round, Target};
use crate::{Backend, Error, Event, Stats};
use heddle_model::Watcher;
use heddle_model::job::Job;
use heddle_model::memory::Memory;

/// How many cycles pass between two looks at whether the core has hung.
const WATCHDOG_PERIOD: u64 = 256;

/// How many cycles pass between two calls of the watcher. On rust-hdl's simulator, more would keep
/// a user waiting.
const WATCH_PERIOD: u64 = 64;

/// A simulated `heddle_top` and its DRAM.
pub(crate) struct Rtl {
    core: Core,
    memory: Memory,
    /// Whether the model runs in lockstep.
    check: bool,
    /// Makes the DRAM stall.
    pub stalls: Option<fastrand::Rng>,
}

impl Rtl {
    pub fn new(
        config: &Config,
        backend: Backend,
        check: bool,
        stalls: Option<u64>,
        options: RtlOptions,
        mut probe: Option<Box<dyn Probe>>,
    ) -> Result<Self, Error> {
        let mut simulator = Simulators::new(config, backend, options, probe.as_deref_mut())?;
        Ok(Self {
            core: Core {
                pins: Pins::new(simulator.ports())?,
                trace: TracePort::new(simulator.ports(), config)?,
                simulator,
                probe,
                cycle: 0,
            },
            memory: Memory::new(config.memory_bytes()),
            check,
            stalls: stalls.map(fastrand::Rng::with_seed),
        })
    }
}

impl Target for Rtl {
    fn clear(&mut self, address: u32, bytes: u32) {
        self.memory.clear(address, bytes);
    }

    fn write(&mut self, address: u32, bytes: &[u8]) {
        self.memory.write(address, bytes);
    }

    fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.memory.read(address, bytes);
        Ok(())
    }

    fn simulated_memory(&mut self) -> Option<&mut Memory> {
        Some(&mut self.memory)
    }

    /// A probe follows one launch at a time.
    fn concurrent_launches(&self) -> usize {
        if self.core.probe.is_some() { 1 } else { 2 }
    }

    fn run(&mut self, round: Round) -> Outcome {
        let Round {
            jobs,
            notes,
            limit,
            observer,
            watcher,
        } = round;
        let mut model_memory = self.check.then(|| self.memory.clone());
        let mut monitors = Monitors::new(jobs, model_memory.as_mut(), notes);
        let stalls = self.stalls.as_mut().map(fastrand::Rng::fork);
        let (core, first, mut cycle) = (&mut self.core, &jobs[0], 0);
        let mut dram = Dram::new(first.config, &mut self.memory, stalls);

        let outcome = core.start(jobs).and_then(|()| {
            let ran = core.serve(
                &mut dram,
                &mut monitors,
                limit,
                &mut cycle,
                observer,
                watcher,
            );
            core.stop(&mut dram, first.config)?;
            ran.and_then(|()| core.collect(first, &mut monitors, dram.memory, cycle))
        });
        outcome.map_err(|mut error| {
            if let Error::Fault(fault) = &mut error {
                fault.cycle = Some(cycle);
            }
            (monitors.culprit, error)
        })
    }

    fn conclude(&mut self, outcome: &Result<Stats, Error>) {
        if let Some(probe) = &mut self.core.probe {
            probe.finish(outcome);
        }
    }
}

/// `heddle_top`, and what is attached to its ports.
struct Core {
    simulator: Simulators,
    pins: Pins,
    trace: TracePort,
    probe: Option<Box<dyn Probe>>,
    /// The launch's cycle, which goes on while it is being aborted.
    cycle: u64,
}

impl Core {
    fn start(&mut self, jobs: &[Job]) -> Result<(), Error> {
        let (start, job) = ((map::CONTROL, map::START), &jobs[0]);
        self.trace.restart();
        for (address, value) in registers::setup(jobs).into_iter().chain([start]) {
            self.pins.write(&mut self.simulator, address, value)?;
        }
        if let Some(recorder) = self.simulator.recorder() {
            recorder.set_listing((0..).map_while(|pc| job.kernel.disassemble(pc)).collect());
            recorder.set_paused(false);
        }
        if let Some(probe) = &mut self.probe {
            probe.start(job.config, job.kernel, job.launch);
        }
        self.cycle = 0;
        Ok(())
    }

    /// Serves memory and follows the trace until `busy` falls. `stopped` is left at the cycle in
    /// which the core stopped running, or the one in which something went wrong.
    fn serve(
        &mut self,
        dram: &mut Dram,
        monitors: &mut Monitors,
        limit: u64,
        stopped: &mut u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Result<(), Error> {
        let mut seen = Happenings::default();
        loop {
            let cycle = self.cycle;
            self.pins.drive_memory(self.simulator.ports(), Some(dram));
            let ports = self.simulator.settle()?;
            if ports.get(self.pins.busy) == 0 {
                break;
            }
            if ports.get(self.trace.running) != 0 {
                *stopped = cycle;
                if cycle >= limit {
                    return Err(monitors.cycle_limit(limit));
                }
                if cycle > 0 && cycle.is_multiple_of(WATCH_PERIOD) {
                    monitors.ask(watcher, cycle)?;
                }
                self.trace.read(ports, &mut seen);
            }
            let written = self.end_cycle(dram)?;

            seen.events.iter().for_each(|event| observer(cycle, event));
            monitors.follow(cycle, &seen)?;
            seen.events.clear();
            seen.cache_events.clear();
            if let Some(write) = written {
                monitors.port_write(cycle, write, dram.contains(write.0).then_some(dram.memory))?;
            }
            if cycle.is_multiple_of(WATCHDOG_PERIOD) {
                monitors.check_progress(cycle)?;
            }
        }
        Ok(())
    }

    /// Makes a settled cycle's transfers on the memory port, and ends it. Gives the address and
    /// the byte enables of the write that memory took, if it took one.
    fn end_cycle(&mut self, dram: &mut Dram) -> Result<Option<(u32, u32)>, Error> {
        let ports = self.simulator.ports();
        if let Some(probe) = &mut self.probe {
            probe.sample(self.cycle, ports);
        }
        self.cycle += 1;
        let request = dram.is_ready().then(|| self.pins.request(ports)).flatten();
        if let Some(request) = &request {
            dram.take(request);
        }
        dram.tick(ports.get(self.pins.response_ready) != 0);
        self.simulator.tick()?;
        Ok(request.and_then(|request| Some((request.address, request.write?.0))))
    }

    /// Aborts the launch if it is still running, and ends its part of the waveform.
    fn stop(&mut self, dram: &mut Dram, config: &Config) -> Result<(), Error> {
        let mut command = Some((map::CONTROL, map::ABORT));
        let mut patience = monitor::patience(config);
        loop {
            self.pins.drive_memory(self.simulator.ports(), Some(dram));
            if self.simulator.settle()?.get(self.pins.busy) == 0 {
                break;
            }
            if patience == 0 {
                // Hardware too broken to abort gets a reset, and the DRAM is dropped with it.
                self.simulator.ports().set(self.pins.reset, 1);
                self.simulator.tick()?;
                self.simulator.ports().set(self.pins.reset, 0);
                break;
            }
            patience -= 1;
            self.pins
                .drive_control(self.simulator.ports(), command.take());
            self.simulator.settle()?;
            self.end_cycle(dram)?;
        }
        self.pins.drive_control(self.simulator.ports(), None);
        self.pins.drive_memory(self.simulator.ports(), None);
        if let Some(recorder) = self.simulator.recorder() {
            recorder.finish()?;
            recorder.set_paused(true);
        }
        Ok(())
    }

    /// Reads the outcome of the launches, which stopped by themselves in `cycle`.
    fn collect(
        &mut self,
        first: &Job,
        monitors: &mut Monitors,
        dram: &Memory,
        cycle: u64,
    ) -> Result<Vec<(Stats, Range<u64>)>, Error> {
        let mut read = |address| self.pins.read(&mut self.simulator, address);
        if read(map::STATUS)? & map::FAULTED != 0 {
            let monitor = monitors.of_core(read(map::FAULT_CORE)?);
            return Err(monitor.fault(cycle, &registers::fault(cycle, read)?));
        }
        monitors.finish(cycle, dram, &registers::stats(first, read)?)
    }
}
