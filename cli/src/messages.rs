//! What a launch has to say besides its results: the kernel's `printf` text, and warnings.

use anyhow::Result;
use heddle_isa::Remark;
use heddle_report::Analysis;
use heddle_sim::{Device, Printed, Warning};
use serde_json::{Value, json};

use crate::console::{note, print};

#[derive(Clone, Debug, Default)]
pub struct Messages {
    pub printed: Printed,
    pub warnings: Vec<Warning>,
    /// The warnings about speed. Scripts get them with the others, and people in the summary.
    advice: Vec<Warning>,
}

impl Messages {
    /// Those of the device's last launch.
    pub fn of(device: &Device) -> Self {
        Self {
            printed: device.printed().clone(),
            warnings: device.warnings().to_vec(),
            advice: Vec::new(),
        }
    }

    pub fn advise(&mut self, analysis: &Analysis) {
        self.advice = analysis.warnings().collect();
    }

    /// Prints the kernel's text, as whole lines.
    pub fn print_text(&self) -> Result<()> {
        let text = &self.printed.text;
        let is_open = !text.is_empty() && !text.ends_with('\n');
        print(format_args!("{text}{}", if is_open { "\n" } else { "" }))
    }

    pub fn add_to(&self, object: &mut Value) {
        object["printf"] = self.printed.text.as_str().into();
        object["printf_truncated"] = self.printed.truncated.into();
        object["warnings"] = self.warnings_json().into();
    }

    pub fn warnings_json(&self) -> Vec<Value> {
        let object = |warning: &Warning| {
            let (file, line) = warning.source.clone().unzip();
            let kind = warning.kind.name();
            json!({ "kind": kind, "message": warning.message, "file": file, "line": line })
        };
        self.warnings
            .iter()
            .chain(&self.advice)
            .map(object)
            .collect()
    }
}

pub fn warn(warning: &Warning) {
    note(format_args!("warning: {warning}"));
}

/// For a command that compiles a kernel and does not launch it.
pub fn show_remarks(remarks: &[Remark]) {
    remarks.iter().for_each(|remark| warn(&remark.into()));
}
