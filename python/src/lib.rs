//! `heddle._native`: the host API for Python. The package in `heddle/` gives it numpy, types and manners.
//!
//! Whatever has a form in `heddle run --json` crosses over as that JSON.

mod device;
mod kernel;

use pyo3::prelude::*;

pyo3::create_exception!(
    _native,
    Failure,
    pyo3::exceptions::PyException,
    "Its argument is the error as JSON."
);

fn failure(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    let mut details = heddle::embedding::details(&error);
    details["is_argument"] =
        matches!(error.downcast_ref(), Some(heddle_sim::Error::Argument(_))).into();
    Failure::new_err(details.to_string())
}

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use heddle::embedding::{self, ConfigArgs, Process};
    use heddle_report::Speedups;
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::Failure;
    #[pymodule_export]
    use super::device::{Allocation, Device, Outcome};
    #[pymodule_export]
    use super::kernel::{Code, translate};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `heddle` command, and gives its exit status.
    #[pyfunction]
    fn main(
        py: Python,
        arguments: Vec<OsString>,
        program: PathBuf,
        code: PathBuf,
        python: PathBuf,
    ) -> u8 {
        Process {
            arguments,
            program,
            code,
            python,
        }
        .declare();
        py.detach(embedding::run)
    }

    /// Reads a source file as the command does, however it was saved.
    #[pyfunction]
    fn read_text(path: PathBuf) -> PyResult<String> {
        Ok(heddle::data::decode_text(&std::fs::read(path)?))
    }

    #[pyfunction]
    fn offer_zig(program: PathBuf) {
        heddle_compiler::cuda::offer_zig(program);
    }

    #[pyfunction]
    fn cache_folder() -> Option<PathBuf> {
        heddle_engine::cache_folder()
    }

    /// Every key of a preset or a file, after some `KEY=VALUE` settings.
    #[pyfunction]
    fn settings(
        config: Option<PathBuf>,
        set: Vec<String>,
    ) -> PyResult<Vec<(&'static str, String)>> {
        Ok(ConfigArgs { config, set }
            .load()
            .map_err(super::failure)?
            .settings()
            .collect())
    }

    #[pyfunction]
    fn plot(configurations: Vec<String>, programs: Vec<(String, Vec<Option<f64>>)>) -> String {
        Speedups {
            configurations,
            programs,
        }
        .svg()
    }
}
