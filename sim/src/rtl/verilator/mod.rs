//! Runs the exported Verilog, built by Verilator into a shared library.

mod build;
mod cache;
mod harness;
#[cfg(unix)]
mod netlist;

use std::ffi::c_void;
use std::path::Path;

use heddle_synth::Design;
use libloading::Library;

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
    /// Keeps the functions mapped.
    _library: Library,
}

impl Verilator {
    pub fn new(design: &Design, optimization: Optimization) -> Result<Self, RtlError> {
        let ports = Ports::new(design);
        let path = build::library(design, &harness::source(design, &ports), optimization)?;
        Self::load(ports, &path)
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
                _library: library,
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
        // SAFETY: the model is alive, and is not used again.
        unsafe { (self.destroy)(self.model) }
    }
}
