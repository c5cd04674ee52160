//! The files that record a device's launches.

use anyhow::Result;
use heddle_isa::Kernel;

use crate::files::Output;
use crate::inspection::Inspection;
use crate::stream::Stream;
use crate::text_trace::{TextTrace, Traced};
use crate::waveform;

#[derive(Default)]
pub struct Recorders {
    pub vcd: Option<Output>,
    pub traces: Vec<(Traced, Output)>,
    pub inspection: Option<Inspection>,
}

impl Recorders {
    /// Those that are written while a launch runs.
    pub fn live(&self) -> impl Iterator<Item = &Output> {
        let log = self.inspection.as_ref().and_then(Inspection::log);
        self.vcd
            .iter()
            .chain(self.traces.iter().map(|it| &it.1))
            .chain(log)
    }

    pub fn streams(&self) -> Vec<Stream> {
        self.live().map(Output::stream).collect()
    }

    pub fn traces_accesses(&self) -> bool {
        self.traces.iter().any(|it| it.0 == Traced::Accesses)
    }

    /// A writer for each of the `traces`, for one launch of `kernel`.
    pub fn tracers(&self, kernel: &Kernel) -> Vec<TextTrace<Stream>> {
        (self.traces.iter())
            .map(|(traced, output)| TextTrace::new(*traced, kernel, output.stream()))
            .collect()
    }

    /// `source` gives a report the text of a file that the kernel names.
    pub fn keep(self, source: impl FnMut(&str) -> Option<String>) -> Result<()> {
        self.streams().iter().try_for_each(Stream::check)?;
        self.traces
            .into_iter()
            .try_for_each(|(_, output)| output.keep())?;
        self.vcd.map(waveform::keep).transpose()?;
        self.inspection.map(|it| it.keep(source)).transpose()?;
        Ok(())
    }
}
