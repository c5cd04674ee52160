//! Runs the exported Verilog, built by Verilator into a shared library.

mod build;
mod cache;
mod harness;
#[cfg(unix)]
mod netlist;

use std::ffi::{CString, c_char, c_void};
use std::path::Path;

use heddle_synth::Design;
use libloading::Library;

pub use self::build::cxx;
pub use self::cache::cache_folder;
use super::{Ports, RtlError, Simulator};

/// Whether to spend time on the build or on the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimization {
    /// For a block's test, or a few thousand cycles of the core.
    QuickBuild,
    FastRun,
}

/// Simulates a design's Verilog with Verilator 5, which needs `make` and a C++ compiler too.
///
/// Builds are kept in `$HEDDLE_CACHE_DIR`, or else in `heddle` in the user's cache directory, and
/// may be deleted at any time between runs. Past 512 MB, those unused the longest are removed.
pub struct Verilator {
    ports: Ports,
    model: *mut c_void,
    settle: unsafe extern "C" fn(*mut c_void, *mut u64),
    tick: unsafe extern "C" fn(*mut c_void),
    destroy: unsafe extern "C" fn(*mut c_void),
    /// Where the coverage goes, if the model counts it.
    coverage: Option<CString>,
    library: Library,
}

// SAFETY: the model has a context of its own, and only its owner calls into it.
unsafe impl Send for Verilator {}

impl Verilator {
    pub fn new(design: &Design, optimization: Optimization) -> Result<Self, RtlError> {
        let ports = Ports::new(design);
        let path = build::library(design, &harness::source(design, &ports), optimization)?;
        Self::load(ports, &path)
    }

    /// A model that counts lines and toggles, and writes them to `output` when it is dropped.
    pub fn with_coverage(design: &Design, output: &Path) -> Result<Self, RtlError> {
        let ports = Ports::new(design);
        let path = build::library_by(design, &harness::source(design, &ports), &build::COVERAGE)?;
        // Verilator would end the process if it could not open the file.
        std::fs::File::create(output).map_err(crate::error::at(output))?;
        let mut this = Self::load(ports, &path)?;
        this.coverage = CString::new(output.as_os_str().as_encoded_bytes()).ok();
        Ok(this)
    }

    fn load(ports: Ports, path: &Path) -> Result<Self, RtlError> {
        // SAFETY: the library was built from the harness, which defines these functions so.
        let load = || unsafe {
            let library = Library::new(path)?;
            let create = *library.get::<unsafe extern "C" fn() -> *mut c_void>(b"heddle_create")?;
            Ok(Self {
                ports,
                settle: *library.get(b"heddle_settle")?,
                tick: *library.get(b"heddle_tick")?,
                destroy: *library.get(b"heddle_destroy")?,
                model: create(),
                coverage: None,
                library,
            })
        };
        load().map_err(|error: libloading::Error| RtlError::Load(error.to_string()))
    }
}

impl Simulator for Verilator {
    fn ports(&self) -> &Ports {
        &self.ports
    }

    fn ports_mut(&mut self) -> &mut Ports {
        &mut self.ports
    }

    fn settle(&mut self) -> Result<(), RtlError> {
        if !self.ports.settled {
            // SAFETY: the model is alive, and the harness was written for the layout of these ports.
            unsafe { (self.settle)(self.model, self.ports.words.as_mut_ptr()) };
            self.ports.settled = true;
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<(), RtlError> {
        self.settle()?;
        // SAFETY: the model is alive.
        unsafe { (self.tick)(self.model) };
        self.ports.settled = false;
        Ok(())
    }
}

impl Drop for Verilator {
    fn drop(&mut self) {
        type Write = unsafe extern "C" fn(*mut c_void, *const c_char);
        // SAFETY: the model is alive, and is not used again. The harness defines the function so.
        unsafe {
            if let Some(path) = &self.coverage
                && let Ok(write) = self.library.get::<Write>(b"heddle_write_coverage")
            {
                write(self.model, path.as_ptr());
            }
            (self.destroy)(self.model)
        }
    }
}
