//! Checks a launch, and keeps all that it needs to run.

use std::sync::Arc;

use heddle_isa::{Instruction, Kernel, Launch, Occupancy};

use super::forms::Form;
use super::{Argument, Device, argument};
use crate::{Backend, Error};

/// A launch that fits its device, and whose arguments suit its kernel. It borrows nothing, and a
/// clone of it runs the same launch again.
#[derive(Clone, Debug)]
#[must_use = "a launch runs only from a `Queue`"]
pub struct Prepared {
    /// The identity of the device.
    pub(super) device: u64,
    /// In the form that the core runs.
    pub(super) kernel: Arc<Kernel>,
    pub(super) code: Arc<[Option<Instruction>]>,
    pub(super) launch: Launch,
    pub(super) occupancy: Occupancy,
    pub(super) constants: Vec<u32>,
    /// The model runs it alone, whatever the backend is.
    pub(super) is_for_model: bool,
    pub(super) is_observed: bool,
    pub(super) shows_accesses: bool,
}

impl Device {
    /// Checks a launch as [`launch`](Self::launch) does, for a [`Queue`](crate::Queue).
    pub fn prepare(
        &mut self,
        kernel: &Kernel,
        launch: Launch,
        arguments: &[Argument],
    ) -> Result<Prepared, Error> {
        let Form { kernel, code } = self.forms.of(kernel, &self.config)?;
        let occupancy = launch.occupancy(&kernel, &self.config)?;
        self.check_externs(&kernel)?;
        let mut constants = argument::constant_bank(&kernel, &launch, arguments, &self.allocator)?;
        for (variable, address) in kernel
            .variables()
            .iter()
            .zip(self.place_variables(&kernel)?)
        {
            constants[variable.offset as usize / 4] = address;
        }
        Ok(Prepared {
            is_observed: false,
            shows_accesses: false,
            device: self.identity,
            kernel,
            code,
            launch,
            occupancy,
            constants,
            is_for_model: self.backend == Backend::Model,
        })
    }
}
