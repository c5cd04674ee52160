//! Runs a launch on the RTL, through `heddle_top`'s ports alone, as a host and a DRAM would.
//!
//! Cycle 0 of a launch is the first in which `busy` is high.

mod dram;
mod monitor;
mod pins;
pub(crate) mod registers;
mod simulators;
mod trace;

use heddle_hw::control::map;
use heddle_isa::Config;

use self::dram::Dram;
use self::monitor::Monitor;
use self::pins::Pins;
pub(crate) use self::simulators::RtlOptions;
use self::simulators::Simulators;
use self::trace::TracePort;
use crate::job::Job;
use crate::lockstep::{Checker, mismatch};
use crate::memory::Memory;
use crate::model::Notes;
use crate::progress::Watcher;
use crate::rtl::Probe;
use crate::{Backend, Error, Event, Stats};

/// How many cycles pass between two looks at whether the core has hung.
const WATCHDOG_PERIOD: u64 = 256;

/// How many cycles pass between two calls of the watcher. On rust-hdl's simulator, more would keep
/// a user waiting.
const WATCH_PERIOD: u64 = 64;

/// A simulated core.
pub(crate) struct Core {
    simulator: Simulators,
    pins: Pins,
    trace: TracePort,
    pub probe: Option<Box<dyn Probe>>,
    /// The launch's cycle, which goes on while it is being aborted.
    cycle: u64,
    check: bool,
    pub stalls: Option<fastrand::Rng>,
}

impl Core {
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
            pins: Pins::new(simulator.ports())?,
            trace: TracePort::new(simulator.ports(), config)?,
            simulator,
            probe,
            cycle: 0,
            check,
            stalls: stalls.map(fastrand::Rng::with_seed),
        })
    }

    /// Runs a launch whose code is in `memory`, and leaves the core idle.
    pub fn run(
        &mut self,
        job: &Job,
        memory: &mut Memory,
        limit: u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
        notes: &mut Notes,
    ) -> Result<Stats, Error> {
        let mut model_memory = self.check.then(|| memory.clone());
        let checker = (model_memory.as_mut()).map(|memory| Checker::new(job, memory, notes));
        let mut monitor = Monitor::new(job, checker);
        let stalls = self.stalls.as_mut().map(fastrand::Rng::fork);
        let mut dram = Dram::new(job.config, memory, stalls);

        self.start(job)?;
        let mut cycle = 0;
        let ran = self.serve(
            &mut dram,
            &mut monitor,
            limit,
            &mut cycle,
            observer,
            watcher,
        );
        self.stop(&mut dram, job.config)?;
        let mut outcome = ran.and_then(|()| self.collect(job, &monitor, dram.memory, cycle));
        if let Err(Error::Fault(fault)) = &mut outcome {
            fault.cycle = Some(cycle);
        }
        outcome
    }

    fn start(&mut self, job: &Job) -> Result<(), Error> {
        let start = (map::CONTROL, map::START);
        for (address, value) in registers::setup(job).into_iter().chain([start]) {
            self.pins.write(&mut self.simulator, address, value)?;
        }
        if let Some(recorder) = self.simulator.recorder() {
            recorder.set_kernel(job.kernel);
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
        monitor: &mut Monitor,
        limit: u64,
        stopped: &mut u64,
        observer: &mut dyn FnMut(u64, &Event),
        watcher: &mut Watcher,
    ) -> Result<(), Error> {
        let mut events = Vec::new();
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
                    return Err(monitor.cycle_limit(limit));
                }
                if cycle > 0 && cycle.is_multiple_of(WATCH_PERIOD) {
                    monitor.ask(watcher, cycle)?;
                }
                self.trace.read(ports, &mut events);
            }
            let written = self.end_cycle(dram)?;

            events.iter().for_each(|event| observer(cycle, event));
            (events.iter()).try_for_each(|event| monitor.event(cycle, event))?;
            events.clear();
            if let (Some((address, enabled)), Some(checker)) = (written, &mut monitor.checker) {
                if !dram.contains(address) {
                    let rtl = format!("it writes the line at {address:#x}");
                    return Err(mismatch(
                        cycle,
                        "a write to memory",
                        rtl,
                        "there is no such line",
                    ));
                }
                checker.port_write(cycle, address, enabled, dram.memory);
            }
            if cycle.is_multiple_of(WATCHDOG_PERIOD) {
                monitor.check_progress(cycle)?;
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

    /// Reads the outcome of a launch that stopped by itself in `cycle`.
    fn collect(
        &mut self,
        job: &Job,
        monitor: &Monitor,
        dram: &Memory,
        cycle: u64,
    ) -> Result<Stats, Error> {
        let mut read = |address| self.pins.read(&mut self.simulator, address);
        if read(map::STATUS)? & map::FAULTED != 0 {
            return Err(monitor.fault(cycle, &registers::fault(cycle, read)?));
        }

        let mut stats = registers::stats(job, read)?;
        stats.checked_until = monitor.parted.clone();
        if let Some(checker) = &monitor.checker {
            checker.finish(cycle, dram, &stats)?;
            stats.checked = true;
        }
        Ok(stats)
    }
}
