//! The simulated GPU and its DRAMs, a cycle at a time.

use heddle_hw::control::map;
use heddle_isa::Config;
use heddle_isa::abi::LINE_BYTES;
use heddle_model::Watcher;
use heddle_model::job::Job;
use heddle_model::memory::Memory;

use super::Gpu;
use super::dram::Dram;
use super::monitor::patience;
use super::monitors::Monitors;
use super::trace::Happenings;
use crate::{CycleUse, Error, Event};

/// How many cycles pass between two looks at whether the GPU has hung.
const WATCHDOG_PERIOD: u64 = 256;

/// How many cycles pass between two calls of the watcher. On rust-hdl's simulator, more would keep
/// a user waiting.
const WATCH_PERIOD: u64 = 64;

/// Who follows the launches.
pub(super) struct Audience<'a, 'j> {
    pub monitors: Monitors<'j>,
    pub limit: u64,
    pub observer: &'a mut dyn FnMut(u64, &Event),
    pub watcher: &'a mut Watcher<'a>,
    /// Another launch may yet start beside those that are under way.
    pub more_may_start: bool,
}

/// Every access to a control register takes a cycle, in which memory is served and the trace is
/// followed. Only the cycles in which the GPU is busy are counted.
pub(super) struct Machine<'a, 'j> {
    gpu: &'a mut Gpu,
    config: &'a Config,
    pub memory: &'a mut Memory,
    drams: Vec<Dram<'a>>,
    pub audience: Audience<'a, 'j>,
    pub cycle: u64,
    seen: Happenings,
    /// By core, and then by scheduler: what it did in this cycle.
    uses: Vec<CycleUse>,
    /// The writes that the DRAMs took in this cycle: each one's place in memory, and its byte enables.
    written: Vec<(Option<u32>, u32)>,
    /// The waveform is being recorded.
    is_recording: bool,
}

impl<'a, 'j> Machine<'a, 'j> {
    pub fn new(
        gpu: &'a mut Gpu,
        (config, memory): (&'a Config, &'a mut Memory),
        mut stalls: Option<&mut fastrand::Rng>,
        audience: Audience<'a, 'j>,
    ) -> Self {
        let dram = |index| Dram::new(config, index, stalls.as_mut().map(|it| it.fork()));
        gpu.trace.restart();
        Self {
            gpu,
            config,
            memory,
            drams: (0..config.memory_partitions()).map(dram).collect(),
            audience,
            cycle: 0,
            seen: Happenings::default(),
            uses: vec![CycleUse::Idle; (config.cores() * config.schedulers()) as usize],
            written: Vec::new(),
            is_recording: false,
        }
    }

    pub fn write(&mut self, address: u32, value: u32) -> Result<(), Error> {
        self.step(address, Some(value)).map(drop)
    }

    pub fn read(&mut self, address: u32) -> Result<u32, Error> {
        self.step(address, None)?;
        let gpu = &mut *self.gpu;
        Ok(gpu.simulator.settle()?.get(gpu.pins.control_read_data) as u32)
    }

    /// Runs a cycle, and gives `BUSY_STREAMS` as it was in the previous one if that was polled too.
    #[inline]
    pub fn poll(&mut self) -> Result<u32, Error> {
        self.step(map::BUSY_STREAMS, None)
    }

    /// A launch has started. The waveform and the probe follow it from here on.
    pub fn announce(&mut self, job: &Job) {
        if let Some(recorder) = self.gpu.simulator.recorder() {
            recorder.set_listing((0..).map_while(|pc| job.kernel.disassemble(pc)).collect());
            recorder.set_paused(false);
        }
        self.is_recording = true;
        if let Some(probe) = &mut self.gpu.probe {
            probe.start(job.config, job.kernel, job.launch);
        }
    }

    /// Gives what the previous cycle's access read.
    fn step(&mut self, address: u32, value: Option<u32>) -> Result<u32, Error> {
        let (is_busy, read) = self.begin_cycle(address, value)?;
        if !is_busy {
            self.gpu.simulator.tick()?;
            return Ok(read);
        }
        let (cycle, ports) = (self.cycle, &*self.gpu.simulator.ports());
        let Audience {
            monitors,
            limit,
            observer,
            watcher,
            ..
        } = &mut self.audience;
        let counting = ports.get(self.gpu.trace.running);
        if counting != 0 {
            monitors.advance(cycle, counting, *limit)?;
            if cycle > 0 && cycle.is_multiple_of(WATCH_PERIOD) {
                monitors.ask(*watcher, cycle)?;
            }
            self.gpu.trace.read(ports, &mut self.seen);
            self.seen
                .events
                .iter()
                .for_each(|event| observer(cycle, event));
        }
        self.end_cycle()?;

        let Audience {
            monitors,
            more_may_start,
            ..
        } = &mut self.audience;
        monitors.follow(cycle, &self.seen)?;
        if counting != 0 {
            monitors.profile(&self.seen, &mut self.uses);
            if let Some(probe) = &mut self.gpu.probe {
                probe.explain(cycle, &self.uses, &self.seen.drams);
            }
        }
        self.seen.events.clear();
        self.seen.cache_events.clear();
        for &write in &self.written {
            monitors.port_write(cycle, write, self.memory)?;
        }
        if cycle.is_multiple_of(WATCHDOG_PERIOD) {
            monitors.check_progress(cycle, *more_may_start)?;
        }
        Ok(read)
    }

    /// Drives the inputs and settles. Gives whether the GPU is busy, and its control port's read data.
    fn begin_cycle(&mut self, address: u32, value: Option<u32>) -> Result<(bool, u32), Error> {
        let Gpu {
            simulator, pins, ..
        } = &mut *self.gpu;
        pins.drive_control(simulator.ports(), address, value);
        for (pins, dram) in pins.drams.iter().zip(&self.drams) {
            pins.drive(simulator.ports(), Some(dram));
        }
        let ports = simulator.settle()?;
        let (is_busy, read) = (ports.get(pins.busy) != 0, ports.get(pins.control_read_data));
        if !is_busy {
            self.pause()?;
        }
        Ok((is_busy, read as u32))
    }

    /// Makes a settled cycle's transfers on the memory ports, and ends it.
    fn end_cycle(&mut self) -> Result<(), Error> {
        let Gpu {
            simulator,
            pins,
            probe,
            ..
        } = &mut *self.gpu;
        let ports = simulator.ports();
        if let Some(probe) = probe {
            probe.sample(self.cycle, ports);
        }
        self.cycle += 1;
        self.written.clear();
        self.seen.drams.clear();
        for (pins, dram) in pins.drams.iter().zip(&mut self.drams) {
            let request = dram.is_ready().then(|| pins.request(ports)).flatten();
            if let Some(request) = &request {
                dram.take(request, self.memory);
                let place = dram.locate(request.address);
                self.written
                    .extend(request.write.map(|(enabled, _)| (place, enabled)));
            }
            self.seen.drams.push(dram.show(request.as_ref()));
            dram.tick(ports.get(pins.response_ready) != 0);
        }
        simulator.tick()
    }

    /// Ends the launches' part of the waveform.
    fn pause(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_recording)
            && let Some(recorder) = self.gpu.simulator.recorder()
        {
            recorder.finish()?;
            recorder.set_paused(true);
        }
        Ok(())
    }

    /// Aborts whatever is still running, and lets it write its dirty lines back.
    pub fn stop(&mut self) -> Result<(), Error> {
        let (mut command, mut quiet) = (Some(map::ABORT), 0);
        // No flush writes more lines than the caches and their queues hold.
        let config = self.config;
        let mut lines_left = 2 * config.l2_bytes() / LINE_BYTES
            + config.cores() * (config.dcache_bytes() / 8 + 2048);
        while self.begin_cycle(map::CONTROL, command.take())?.0 {
            if quiet > patience(self.config) || lines_left == 0 {
                // It is too broken to abort, so it gets a reset, and the DRAM is dropped with it.
                let Gpu {
                    simulator, pins, ..
                } = &mut *self.gpu;
                simulator.ports().set(pins.reset, 1);
                simulator.tick()?;
                simulator.ports().set(pins.reset, 0);
                break;
            }
            self.end_cycle()?;
            quiet = if self.written.is_empty() {
                quiet + 1
            } else {
                0
            };
            lines_left = lines_left.saturating_sub(self.written.len() as u32);
        }
        let Gpu {
            simulator, pins, ..
        } = &mut *self.gpu;
        pins.drive_control(simulator.ports(), map::STATUS, None);
        pins.drams
            .iter()
            .for_each(|it| it.drive(simulator.ports(), None));
        self.pause()
    }
}
