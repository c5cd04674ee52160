//! Tries nextpnr on the ports alone, to find in a second what would stop it after synthesis.

use std::ops::ControlFlow;

use serde_json::{Map, json};

use super::folder::{Folder, PINS, PINS_LOG};
use super::{FlowError, Settings, Tool, options, process};
use crate::board::{Project, TOP_MODULE};

/// Advice of nextpnr's that would put a signal on a pin of its own choice.
const BAD_ADVICE: &str = " (override this error with --lpf-allow-unconstrained)";

pub(super) fn check(
    nextpnr: &Tool,
    project: &Project,
    settings: &Settings,
    folder: &Folder,
) -> Result<(), FlowError> {
    let (mut ports, mut nets) = (Map::new(), 2..);
    for port in project.ports() {
        let bits: Vec<usize> = nets.by_ref().take(port.width).collect();
        let description = json!({ "direction": port.direction, "bits": bits });
        ports.insert(port.name.to_owned(), description);
    }
    let module = json!({ "attributes": { "top": 1 }, "ports": ports, "cells": {}, "netnames": {} });
    folder.write(
        PINS,
        &json!({ "modules": { TOP_MODULE: module } }).to_string(),
    )?;

    let run = |arguments: Vec<String>| {
        process::run(nextpnr, &arguments, &folder.work, PINS_LOG, |_| {
            ControlFlow::Continue(())
        })
    };
    run(options::nextpnr_for_pins(project)).map_err(|error| match error {
        FlowError::ToolFailed { output, .. } => FlowError::Pins {
            board: project.board().name().to_owned(),
            output: output.replace(BAD_ADVICE, ""),
        },
        error => error,
    })?;
    if settings.nextpnr_options.is_empty() {
        return Ok(());
    }
    run(options::nextpnr_for_options(project, settings)).map_err(|error| match error {
        FlowError::ToolFailed { output, .. } => FlowError::Options(output),
        error => error,
    })
}
