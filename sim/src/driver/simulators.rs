//! Builds the simulator for a backend, and records its waveform.

use std::io::Write;
use std::path::PathBuf;

use heddle_hw::top::Top;
use heddle_isa::Config;
use heddle_synth::Design;

use super::pins::drive_block;
use crate::rtl::{
    Engine, EngineOptions, Optimization, Ports, Probe, RtlError, RustHdl, Simulator, Verilator,
    Waveform, WaveformOptions,
};
use crate::{Backend, Error};

/// How to build the RTL.
#[derive(Default)]
pub(crate) struct RtlOptions {
    pub scramble_collisions: bool,
    pub planted: Vec<(String, heddle_synth::Fault)>,
    pub vcd: Option<(Box<dyn Write>, WaveformOptions)>,
    pub coverage: Option<PathBuf>,
}

type Recorder = Waveform<Box<dyn Write>>;

/// `heddle_top`, with its trace port.
pub(super) enum Simulators {
    Plain(Box<dyn Simulator>),
    Recorded(Box<Recorder>),
    /// Only the built-in engine can record, so it runs beside another simulator on the same
    /// inputs. Their ports are compared in every cycle, which keeps the waveform true to both.
    Mirrored(Box<dyn Simulator>, Box<Recorder>),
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
            (design.plant_fault(signal, *fault))
                .map_err(|error| Error::Option(error.to_string()))?;
        }

        let scramble = options.scramble_collisions;
        let recorder = (options.vcd)
            .map(|(output, options)| recorder(&design, output, options, scramble))
            .transpose()?;
        let coverage = options.coverage;
        let mut options = EngineOptions::default();
        if scramble {
            options = options.scramble_collisions();
        }
        let other: Option<Box<dyn Simulator>> = match (backend, probe) {
            (Backend::Verilator, _) => Some(Box::new(match coverage {
                Some(path) => Verilator::with_coverage(&design, &path)?,
                None => Verilator::new(&design, Optimization::FastRun)?,
            })),
            (Backend::RustHdl, _) => Some(Box::new(RustHdl::new(top, &design, drive_block))),
            (_, Some(probe)) => Some(Box::new(Engine::with_probe(&design, &options, probe)?)),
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
    output: Box<dyn Write>,
    options: WaveformOptions,
    scramble: bool,
) -> Result<Box<Recorder>, Error> {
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

impl From<RtlError> for Error {
    fn from(error: RtlError) -> Self {
        Self::Backend(error.to_string())
    }
}
