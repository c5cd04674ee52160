//! Runs launches on the RTL, through `heddle_top`'s ports alone, as a host and a DRAM would.
//!
//! Cycle 0 of a launch is the first in which `busy` is high.

mod banks;
mod dram;
mod host;
mod machine;
mod monitor;
mod monitors;
mod pins;
pub(crate) mod registers;
mod simulators;
mod trace;

use heddle_isa::Config;

use self::host::Host;
use self::machine::{Audience, Machine};
use self::monitors::Monitors;
use self::pins::Pins;
pub(crate) use self::simulators::RtlOptions;
use self::simulators::Simulators;
use self::trace::TracePort;
use crate::agenda::{Agenda, Work};
use crate::rtl::Probe;
use crate::target::{Outcome, Round, Target};
use crate::{Backend, Error, Stats};
use heddle_model::memory::Memory;

/// A simulated `heddle_top` and its DRAM.
pub(crate) struct Rtl {
    gpu: Gpu,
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
            gpu: Gpu {
                pins: Pins::new(simulator.ports(), config)?,
                trace: TracePort::new(simulator.ports(), config)?,
                simulator,
                probe,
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
    fn overlaps_launches(&self) -> bool {
        self.gpu.probe.is_none()
    }

    fn run(&mut self, round: Round) -> Outcome {
        let Round {
            jobs,
            agenda,
            notes,
            limit,
            observer,
            watcher,
        } = round;
        let mut model_memory = self.check.then(|| self.memory.clone());
        let audience = Audience {
            monitors: Monitors::new(jobs, model_memory.as_mut(), notes),
            limit,
            observer,
            watcher,
            more_may_start: false,
        };
        let memory = (jobs[0].config, &mut self.memory);
        let mut machine = Machine::new(&mut self.gpu, memory, self.stalls.as_mut(), audience);
        let mut alone = Agenda::default();
        alone.push(0, Work::Launch(0));
        let ran = Host::new(&mut machine, jobs, agenda.unwrap_or((&mut alone, &[0]))).run();
        machine.stop().and(ran).map_err(|mut error| {
            let (job, cycle) = machine.audience.monitors.culprit;
            if let Error::Fault(fault) = &mut error {
                fault.cycle = Some(cycle);
            }
            (job, error)
        })
    }

    fn conclude(&mut self, outcome: &Result<Stats, Error>) {
        if let Some(probe) = &mut self.gpu.probe {
            probe.finish(outcome);
        }
    }
}

/// `heddle_top`, and what is attached to its ports.
struct Gpu {
    simulator: Simulators,
    pins: Pins,
    trace: TracePort,
    probe: Option<Box<dyn Probe>>,
}
