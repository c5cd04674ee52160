//! Builds the simulator for a backend, and records its waveform.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;

use heddle_hw::top::Top;
use heddle_isa::Config;
use heddle_synth::Design;

use crate::rtl::{OVERVIEW, Probe, full_path};
use crate::{Backend, Error};
use heddle_engine::{
    Engine, EngineOptions, Inputs, Optimization, Ports, RtlError, RustHdl, Simulator, Verilator,
    Waveform, WaveformOptions,
};

/// How to build the RTL.
#[derive(Default)]
pub(crate) struct RtlOptions {
    pub scramble_collisions: bool,
    pub planted: Vec<(String, heddle_synth::Fault)>,
    pub vcd: Option<(Box<dyn Write + Send>, WaveformOptions)>,
    pub coverage: Option<PathBuf>,
    pub threads: Option<NonZero<usize>>,
}

type Recorder = Waveform<Box<dyn Write + Send>>;

/// `heddle_top`, with its trace port.
pub(super) enum Simulators {
    Plain(Box<dyn Simulator + Send>),
    Recorded(Box<Recorder>),
    /// Only the built-in engine can record, so it runs beside another simulator on the same
    /// inputs. Their ports are compared in every cycle, which keeps the waveform true to both.
    Mirrored(Box<dyn Simulator + Send>, Box<Recorder>),
}

impl Simulators {
    pub fn new(
        config: &Config,
        backend: Backend,
        options: RtlOptions,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<Self, Error> {
        if options.scramble_collisions && backend != Backend::Rtl {
            return Err(Error::Option(
                "only the `rtl` backend can scramble collisions".into(),
            ));
        }
        if !options.planted.is_empty() && backend == Backend::RustHdl {
            return Err(Error::Option(
                "the `rust-hdl` backend cannot carry a planted fault".into(),
            ));
        }
        let top = Top::with_trace(config);
        let mut design =
            heddle_synth::lower(&top).map_err(|error| Error::Backend(error.to_string()))?;
        for (signal, fault) in &options.planted {
            let signal = full_path(signal, &design);
            (design.plant_fault(&signal, *fault))
                .map_err(|error| Error::Option(error.to_string()))?;
        }

        let scramble = options.scramble_collisions;
        let recorder = (options.vcd)
            .map(|(output, options)| recorder(&design, output, options, scramble))
            .transpose()?;
        let coverage = options.coverage;
        let mut options = options
            .threads
            .into_iter()
            .fold(EngineOptions::default(), EngineOptions::threads);
        if scramble {
            options = options.scramble_collisions();
        }
        let other: Option<Box<dyn Simulator + Send>> = match (backend, probe) {
            (Backend::Verilator, _) => Some(Box::new(match coverage {
                Some(path) => Verilator::with_coverage(&design, &path)?,
                None => Verilator::new(&design, Optimization::FastRun)?,
            })),
            (Backend::RustHdl, _) => Some(Box::new(RustHdl::new(top, &design, drive_block))),
            (_, Some(probe)) => {
                let (engine, signals) =
                    Engine::with_signals(&design, &options, |it| probe.wants(it))?;
                probe.attach(&signals)?;
                Some(Box::new(engine))
            }
            (_, None) => None,
        };
        Ok(match (other, recorder) {
            (Some(other), Some(recorder)) => Self::Mirrored(other, recorder),
            (Some(other), None) => Self::Plain(other),
            (None, Some(recorder)) => Self::Recorded(recorder),
            (None, None) => Self::Plain(Box::new(Engine::with_options(&design, &options)?)),
        })
    }

    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        match self {
            Self::Plain(_) => None,
            Self::Recorded(recorder) | Self::Mirrored(_, recorder) => Some(recorder),
        }
    }

    fn main(&mut self) -> &mut dyn Simulator {
        match self {
            Self::Plain(simulator) | Self::Mirrored(simulator, _) => simulator.as_mut(),
            Self::Recorded(recorder) => recorder.as_mut(),
        }
    }

    pub fn ports(&mut self) -> &mut Ports {
        self.main().ports_mut()
    }

    pub fn settle(&mut self) -> Result<&Ports, Error> {
        self.main().settle()?;
        Ok(self.ports())
    }

    pub fn tick(&mut self) -> Result<(), Error> {
        self.main().tick()?;
        if let Self::Mirrored(simulator, recorder) = self {
            recorder.ports_mut().copy_inputs(simulator.ports());
            recorder.tick()?;
            if let Some(pin) = simulator.ports().difference(recorder.ports()) {
                return Err(Error::Backend(format!(
                    "`{}` is {:#x} in this backend, and {:#x} in the engine that records the waveform",
                    pin.name, pin.ours, pin.theirs
                )));
            }
        }
        Ok(())
    }
}

/// A recorder that is paused until a launch starts.
fn recorder(
    design: &Design,
    output: Box<dyn Write + Send>,
    options: WaveformOptions,
    scramble: bool,
) -> Result<Box<Recorder>, Error> {
    let options = options
        .overview(&OVERVIEW)
        .map_scope(|scope| full_path(scope, design));
    let options = if scramble {
        options.scramble_collisions()
    } else {
        options
    };
    let mut recorder = Waveform::new(design, output, &options).map_err(|error| match error {
        RtlError::Unknown { .. } => Error::Option(error.to_string()),
        _ => error.into(),
    })?;
    recorder.set_paused(true);
    Ok(Box::new(recorder))
}

/// Copies the inputs to the block, for rust-hdl's own simulator.
fn drive_block(top: &mut Top, inputs: &Inputs) -> Result<(), RtlError> {
    top.clock.next = inputs.clock();
    top.reset.next = inputs.bit("reset")?;
    top.control.write.next = inputs.bit("control.write")?;
    top.control.address.next = inputs.bits("control.address")?;
    top.control.write_data.next = inputs.bits("control.write_data")?;
    top.memory_request.ready.next = inputs.bit("memory_request.ready")?;
    top.memory_response.valid.next = inputs.bit("memory_response.valid")?;
    top.memory_response.payload.next = inputs.bits("memory_response.payload")?;
    Ok(())
}
