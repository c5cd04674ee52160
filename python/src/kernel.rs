//! Kernels. The best code depends on a core's units and registers, so each launch asks for its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use heddle_compiler::Options;
use heddle_compiler::cuda::Source;
use heddle_isa::{Config, Dim3, Kernel, assemble};
use heddle_sim::Warning;
use pyo3::prelude::*;

use crate::failure;

/// Gives a CUDA file's PTX; its kernel as assembly, which has the types that PTX loses; the files that it is
/// made of; and the compiler's warnings.
#[pyfunction]
pub fn translate(
    py: Python,
    path: PathBuf,
    kernel: Option<String>,
    defines: Vec<String>,
    includes: Vec<PathBuf>,
) -> PyResult<(String, String, Vec<PathBuf>, Vec<String>)> {
    let source = defines.into_iter().fold(Source::new(path), Source::define);
    let source = includes.into_iter().fold(source, Source::include);
    let options = kernel.into_iter().fold(Options::default(), Options::kernel);
    let translate = || {
        let kernel = source.compile(&options)?;
        let warnings = kernel
            .remarks()
            .iter()
            .map(|it| Warning::from(it).to_string());
        anyhow::Ok((
            source.ptx(&options)?,
            kernel.to_string(),
            source.files()?,
            warnings.collect(),
        ))
    };
    py.detach(translate).map_err(failure)
}

/// What of a core matters to the compiler: its optional units, the most registers, and whether it sanitizes.
type Target = ([bool; 4], Option<u32>, bool);

#[pyclass(frozen)]
pub struct Code {
    file: String,
    /// Without this, `usual` is from assembly, and serves every core.
    ptx: Option<String>,
    usual: Arc<Kernel>,
    optimize: bool,
    max_registers: Option<u32>,
    compiled: Mutex<HashMap<Target, Arc<Kernel>>>,
}

#[pymethods]
impl Code {
    #[new]
    fn new(
        file: String,
        ptx: Option<String>,
        assembly: Option<&str>,
        kernel: Option<String>,
        optimize: bool,
        max_registers: Option<u32>,
    ) -> PyResult<Self> {
        let usual = match assembly {
            Some(text) => assemble(&file, text).map_err(failure)?,
            None => {
                let options = kernel.into_iter().fold(Options::default(), Options::kernel);
                heddle_compiler::compile(&file, ptx.as_deref().unwrap_or_default(), &options)
                    .map_err(failure)?
            }
        };
        Ok(Self {
            file,
            ptx,
            usual: Arc::new(usual),
            optimize,
            max_registers,
            compiled: Mutex::default(),
        })
    }

    fn name(&self) -> String {
        heddle_compiler::source_name(self.usual.name())
    }

    fn assembly(&self) -> String {
        self.usual.to_string()
    }
}

impl Code {
    /// The kernel for a core, in as many registers as let one `block` fit.
    pub fn for_core(&self, config: &Config, block: Dim3, sanitizes: bool) -> Result<Arc<Kernel>> {
        let Some(ptx) = &self.ptx else {
            return Ok(self.usual.clone());
        };
        let limit = self
            .max_registers
            .or_else(|| config.registers_that_fit(block));
        let target = (
            heddle_isa::Unit::OPTIONAL.map(|it| config.has_unit(it)),
            limit,
            sanitizes,
        );
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = compiled.get(&target) {
            return Ok(kernel.clone());
        }
        let options = Options::default()
            .kernel(self.usual.name())
            .optimize(self.optimize)
            .for_core(config)
            .sanitize(sanitizes);
        let mut kernel = heddle_compiler::compile(
            &self.file,
            ptx,
            &limit.into_iter().fold(options, Options::max_registers),
        )?;
        for (index, parameter) in self.usual.parameters().iter().enumerate() {
            parameter
                .source_type
                .into_iter()
                .for_each(|it| kernel.set_source_type(index, it));
        }
        for variable in self.usual.variables() {
            variable
                .element
                .into_iter()
                .for_each(|it| kernel.set_element(&variable.name, it));
        }
        Ok(compiled.entry(target).or_insert(Arc::new(kernel)).clone())
    }
}
