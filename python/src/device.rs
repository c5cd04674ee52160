//! A device, its memory and its launches.

use std::collections::HashMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::ValueEnum;
use heddle::data::Array;
use heddle::embedding::{BackendName, Bugs, ConfigArgs, Messages, Summary, scalar};
use heddle_isa::{Config, Dim3, Kernel, Launch, Parameter, ScalarType, SourceType};
use heddle_report::Recording;
use heddle_sim::board::Connection;
use heddle_sim::{Argument, Buffer, Error, Progress, Stats, check_argument_count, find_variable};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::json;

use crate::failure;
use crate::kernel::Code;

/// How often a launch looks for Ctrl-C, and shows its progress.
const WATCH_PERIOD: Duration = Duration::from_millis(100);

/// The buffers that Python has let go of. It may do so during a launch, so they are freed later.
type Garbage = Arc<Mutex<Vec<Buffer<u8>>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen)]
pub struct Allocation {
    /// It has none only while it is dropped.
    buffer: Option<Buffer<u8>>,
    /// A variable has none, since it is never freed.
    garbage: Option<Garbage>,
}

impl Allocation {
    fn buffer(&self) -> &Buffer<u8> {
        self.buffer.as_ref().expect("it has not been dropped")
    }
}

#[pymethods]
impl Allocation {
    fn address(&self) -> u32 {
        self.buffer().address()
    }

    fn bytes(&self) -> usize {
        self.buffer().len()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(garbage) = &self.garbage {
            lock(garbage).extend(self.buffer.take());
        }
    }
}

/// An argument, as the package passes it.
#[derive(FromPyObject)]
enum Given<'py> {
    /// A number that takes its parameter's type.
    Literal(String),
    /// With the type of its elements, or none to suit any pointer.
    Buffer(Bound<'py, Allocation>, Option<String>),
    /// A number with its type, or the bytes of a struct.
    Bytes(Vec<u8>, Option<String>),
}

impl Given<'_> {
    fn for_parameter(&self, parameter: &Parameter) -> Result<Argument> {
        match (self, parameter.source_type) {
            (Self::Literal(text), _) => scalar(parameter, text),
            (Self::Buffer(_, Some(given)), Some(SourceType::Pointer(Some(wanted))))
                if wanted.bytes() > 1
                    && !ScalarType::from_name(given).is_some_and(|it| it.is_like(wanted)) =>
            {
                anyhow::bail!(
                    "the kernel takes {wanted}, and the buffer holds {given}; `.raw` passes its bytes as they are"
                )
            }
            (Self::Buffer(allocation, _), _) => Ok(Argument::raw(allocation.get().buffer())),
            (Self::Bytes(bytes, ty), _) => match ty.as_deref().and_then(ScalarType::from_name) {
                Some(ty) => {
                    let value = Array::from_bytes(ty, bytes.clone())
                        .values()
                        .next()
                        .context("it is empty")?;
                    Ok(heddle::data::parse_scalar(&value.to_string(), ty, false)?)
                }
                None => Ok(Argument::bytes(bytes.clone())),
            },
        }
    }
}

#[pyclass]
pub struct Device {
    /// Python already keeps two threads from using it at once. The lock only makes it `Sync`.
    device: Mutex<heddle_sim::Device>,
    backend: BackendName,
    recording: Option<Recording>,
    garbage: Garbage,
}

impl Device {
    fn device(&mut self) -> &mut heddle_sim::Device {
        self.device
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn collect_garbage(&mut self) -> PyResult<()> {
        let garbage = std::mem::take(&mut *lock(&self.garbage));
        garbage
            .into_iter()
            .try_for_each(|it| self.device().free(it))
            .map_err(failure)
    }
}

#[pymethods]
impl Device {
    #[new]
    fn new(
        py: Python,
        core: (Option<PathBuf>, Vec<String>),
        backend: &str,
        port: Option<String>,
        switches: [bool; 3],
        threads: Option<NonZero<usize>>,
    ) -> PyResult<Self> {
        let ([check, sanitize, report], wanted) = (
            switches,
            ConfigArgs {
                config: core.0,
                set: core.1,
            },
        );
        let unknown = |_| {
            let names =
                Vec::from_iter(BackendName::value_variants().iter().map(|it| it.name())).join(", ");
            failure(Error::Option(format!(
                "there is no backend `{backend}`; the backends are {names}"
            )))
        };
        let (backend, recording) = (
            BackendName::from_str(backend, false).map_err(unknown)?,
            report.then(Recording::default),
        );
        let build = || {
            if port.is_some() != matches!(backend, BackendName::Board) {
                return Err(Error::Option(
                    "the backend `board` and a `port` go together".to_owned(),
                )
                .into());
            }
            let board = port.map(|it| Connection::new(&it).open()).transpose()?;
            let usual = board.as_ref().map(|it| it.config()).transpose()?;
            let builder = heddle_sim::Device::builder(&wanted.load_or(&usual.unwrap_or_default())?);
            let builder = builder
                .backend(backend.into())
                .check(check)
                .sanitize(sanitize);
            let builder = threads
                .into_iter()
                .fold(builder, heddle_sim::Builder::threads);
            let builder = recording
                .iter()
                .fold(builder, |builder, it| builder.probe(it.probe()));
            anyhow::Ok(
                board
                    .into_iter()
                    .fold(builder, heddle_sim::Builder::board)
                    .build()?,
            )
        };
        let device = Mutex::new(py.detach(build).map_err(failure)?);
        Ok(Self {
            device,
            backend,
            recording,
            garbage: Garbage::default(),
        })
    }

    fn settings(&mut self) -> Vec<(&'static str, String)> {
        self.device().config().settings().collect()
    }

    fn allocate(&mut self, bytes: usize) -> PyResult<Allocation> {
        self.collect_garbage()?;
        let buffer = Some(self.device().alloc(bytes).map_err(failure)?);
        Ok(Allocation {
            buffer,
            garbage: Some(self.garbage.clone()),
        })
    }

    /// Also gives the type of its elements, if that is known.
    fn variable(&mut self, code: &Code, name: &str) -> PyResult<(Allocation, Option<String>)> {
        let device = self.device();
        let kernel = code
            .for_core(device.config(), 1.into(), device.sanitizes())
            .map_err(failure)?;
        let element = find_variable(&kernel, name).map_err(failure)?.element;
        let buffer = Some(device.variable(&kernel, name).map_err(failure)?);
        Ok((
            Allocation {
                buffer,
                garbage: None,
            },
            element.map(|it| it.to_string()),
        ))
    }

    fn write(&mut self, to: &Allocation, bytes: &[u8]) -> PyResult<()> {
        self.device()
            .write_bytes(to.address(), bytes)
            .map_err(failure)
    }

    fn read<'py>(&mut self, py: Python<'py>, from: &Allocation) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, from.bytes(), |bytes| {
            self.device()
                .read_bytes(from.address(), bytes)
                .map_err(failure)
        })
    }

    /// `watcher` is given the warps that have finished and all of them, now and then. It may raise.
    fn launch(
        &mut self,
        py: Python,
        code: &Code,
        shape: ([u32; 3], [u32; 3], u32),
        given: Vec<Given>,
        max_cycles: Option<u64>,
        watcher: Py<PyAny>,
    ) -> PyResult<Outcome> {
        self.collect_garbage()?;
        let [grid, block] = [shape.0, shape.1].map(|[x, y, z]| Dim3::new(x, y, z));
        let (launch, backend, device) = (
            Launch::new(grid, block).with_shared(shape.2),
            self.backend,
            self.device(),
        );
        let kernel = code
            .for_core(device.config(), block, device.sanitizes())
            .map_err(failure)?;
        check_argument_count(&kernel, given.len()).map_err(failure)?;
        let arguments =
            given
                .iter()
                .zip(kernel.parameters())
                .enumerate()
                .map(|(index, (given, parameter))| {
                    (given.for_parameter(parameter)).map_err(|error| {
                        failure(Error::Argument(format!("argument {index}: {error}")))
                    })
                });
        let arguments = arguments.collect::<PyResult<Vec<_>>>()?;
        drop(
            device
                .prepare(&kernel, launch, &arguments)
                .map_err(failure)?,
        );

        let (started, mut raised) = (Instant::now(), None);
        let mut due = started + WATCH_PERIOD;
        let watch = |progress: Progress| {
            if Instant::now() >= due {
                due = Instant::now() + WATCH_PERIOD;
                let call = |py: Python| {
                    py.check_signals()
                        .and_then(|()| watcher.call1(py, (progress.finished_warps, progress.warps)))
                };
                raised = Python::attach(call).err();
            }
            if raised.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let stats = py.detach(|| {
            let mut pending = device.launch(&kernel, launch, &arguments)?;
            if !matches!(backend, BackendName::Board) {
                pending = pending.watch(watch);
            }
            max_cycles
                .into_iter()
                .fold(pending, |it, cycles| it.max_cycles(cycles))
                .wait()
        });
        if let Some(error) = raised {
            return Err(error);
        }
        let messages = Messages::of(device);
        let bugs = Bugs::among(&messages.warnings).filter(|_| device.sanitizes());
        let stats = stats
            .map_err(anyhow::Error::from)
            .and_then(|stats| bugs.map_or(Ok(stats), |it| Err(it.into())));
        let (config, run_time) = (device.config().clone(), started.elapsed());
        Ok(Outcome {
            stats: stats.map_err(|error| heddle::embedding::details(&error).to_string()),
            messages,
            kernel,
            launch,
            config,
            backend,
            run_time,
        })
    }

    /// The report of the latest launch, if the device makes them. `sources` has the text of each file.
    fn report(&mut self, sources: HashMap<String, String>) -> Option<String> {
        let warnings = self.device().warnings().to_vec();
        let recording = self.recording.as_ref()?;
        recording.annotate(&warnings, None);
        recording.page(|file| sources.get(file).cloned())
    }
}

/// A launch that has run. Its figures are worked out only when they are asked for.
#[pyclass(frozen)]
pub struct Outcome {
    /// An error is JSON.
    stats: Result<Stats, String>,
    messages: Messages,
    kernel: Arc<Kernel>,
    launch: Launch,
    config: Config,
    backend: BackendName,
    run_time: Duration,
}

impl Outcome {
    fn summary(&self) -> Option<Summary> {
        let stats = self.stats.clone().ok()?;
        let summary = Summary::new(
            &self.kernel,
            self.launch,
            &self.config,
            self.backend,
            stats,
            self.messages.clone(),
        );
        Some(Summary {
            run_time: self.run_time,
            ..summary
        })
    }
}

#[pymethods]
impl Outcome {
    fn error(&self) -> Option<&str> {
        self.stats.as_ref().err().map(String::as_str)
    }

    /// What the kernel printed, and the warnings as people see them.
    fn messages(&self) -> (&str, Vec<String>) {
        (
            &self.messages.printed.text,
            self.messages
                .warnings
                .iter()
                .map(ToString::to_string)
                .collect(),
        )
    }

    fn json(&self) -> String {
        let failed = || json!({ "warnings": self.messages.warnings_json() });
        self.summary()
            .map_or_else(failed, |it| it.json())
            .to_string()
    }

    fn text(&self) -> Option<String> {
        self.summary().map(|it| it.to_string())
    }
}
