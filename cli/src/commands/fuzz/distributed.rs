//! A campaign on a cluster. Each part is the programs of one core.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use heddle_testbenches::fuzz::{Campaign, Totals};
use indicatif::ProgressBar;
use serde::Deserialize;

use crate::cluster;
use crate::failure::Recorded;

#[derive(Deserialize)]
struct Counts {
    programs: u64,
    faulted: u64,
    warp_instructions: u64,
    cycles: u64,
}

/// The first failure that comes back ends it. Its worker has saved that one.
pub fn run(campaign: &Campaign, address: &str, bar: &ProgressBar) -> Result<Totals> {
    let per_core = campaign.per_core.get();
    let parts = campaign.trials.start / per_core..campaign.trials.end.div_ceil(per_core);
    let mut totals = Totals::default();
    cluster::run(address, &[parts], |reply| {
        if reply.status != 0 {
            let message = reply
                .stderr
                .rsplit("\nerror: ")
                .next()
                .unwrap_or_default()
                .trim_end()
                .to_owned();
            return Err(Recorded {
                status: reply.status as u8,
                message,
            }
            .into());
        }
        let counts: Counts = serde_json::from_str(&reply.stdout).context("a worker's reply")?;
        totals.trials += counts.programs;
        totals.faulted += counts.faulted;
        totals.warp_instructions += counts.warp_instructions;
        totals.cycles += counts.cycles;
        totals
            .configurations
            .insert(campaign.config_of(reply.part)?);
        bar.set_position(totals.trials);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(totals)
}
