//! Places and routes a netlist, and tries other placements while the clock is in doubt.

use thiserror::Error;

use super::placement::{self, Placed};
use super::progress::Nextpnr;
use super::{FlowError, Progress, Run, Stage, Tool, folder, options, unusable};

/// How many placements a run tries before it settles for the best.
const PLACEMENTS: u64 = 16;
/// How many of them may miss the clock once they are routed whole, which takes half an hour on a full chip.
const WHOLE_MISSES: u32 = 3;
/// No other placement is likely to reach a clock of which one reaches less than this share.
const HOPELESS: f64 = 0.85;

/// Why a placement was given up.
#[derive(Clone, Copy, Debug, Error, PartialEq)]
enum Setback {
    #[error("That is too slow")]
    SlowEstimate,
    #[error("The urgent connections miss the clock")]
    UrgentMiss,
    #[error("Some connections miss the clock")]
    WholeMiss,
    #[error("The router is stuck")]
    Stuck,
}

impl Run<'_> {
    /// Stops early if the design does not fit.
    pub(super) fn place_and_route(&mut self, nextpnr: &Tool) -> Result<(), FlowError> {
        (self.tell)(Progress::Started(Stage::Placing));
        let (project, settings) = (self.project, self.settings);
        let mut log = Nextpnr::default();
        if options::names_placer(settings) {
            let arguments = options::nextpnr(project, settings);
            return self.nextpnr(nextpnr, &arguments, folder::NEXTPNR_LOG, &mut log);
        }
        let arguments = options::nextpnr_for_packing(project, settings);
        self.nextpnr(nextpnr, &arguments, folder::PACKER_LOG, &mut log)?;
        if !self.fits() {
            return Ok(());
        }

        // The placer's guess at the clock, as a share of the board's, and the placement's number.
        let mut best = (0.0, 0);
        let mut whole_misses = 0;
        for number in 0..PLACEMENTS {
            let placed = self.place(number)?;
            let share = f64::from(placed.placement.megahertz) / project.clock_mhz();
            let is_hopeless = share.max(best.0) < HOPELESS;
            let setback = match share < 1.0 && !is_hopeless {
                true => Some(Setback::SlowEstimate),
                false => self.route(nextpnr, placed, is_hopeless)?,
            };
            let Some(setback) = setback else {
                return Ok(());
            };
            whole_misses += u32::from(setback == Setback::WholeMiss);
            if whole_misses == WHOLE_MISSES {
                return Ok(());
            }
            if share > best.0 && setback != Setback::Stuck {
                best = (share, number);
            }
            let tried = number + 1;
            let note = format!("{setback}, with placement {tried} of {PLACEMENTS}");
            (self.tell)(Progress::Note(note));
            (self.tell)(Progress::Started(Stage::Placing));
        }
        if best.0 == 0.0 {
            return Err(FlowError::Unroutable);
        }
        let placed = self.place(best.1)?;
        match self.route(nextpnr, placed, true)? {
            Some(_) => Err(FlowError::Unroutable),
            None => Ok(()),
        }
    }

    /// No two seeds share a placement.
    fn place(&mut self, number: u64) -> Result<Placed, FlowError> {
        let seed = u64::from(self.settings.seed) | number << 32;
        placement::place(self.project, seed, &self.folder, self.tell)
    }

    /// Gives up as soon as some connections miss the clock, unless they `may_miss` it.
    fn route(
        &mut self,
        nextpnr: &Tool,
        placed: Placed,
        may_miss: bool,
    ) -> Result<Option<Setback>, FlowError> {
        let (project, settings) = (self.project, self.settings);
        (self.tell)(Progress::Doing("routing the urgent connections".to_owned()));
        let nets = placed.write_urgent(&self.folder)?;
        let arguments = options::nextpnr_for_urgent(project, settings);
        let mut urgent = Nextpnr::after_placing();
        self.execute(nextpnr, &arguments, folder::URGENT_LOG, |line, _| {
            urgent.follow(line, &mut |_| {})
        })?;
        if urgent.is_stuck {
            return Ok(Some(Setback::Stuck));
        } else if urgent.is_late && !may_miss {
            return Ok(Some(Setback::UrgentMiss));
        }

        placed.write_whole(&nets, &self.folder)?;
        let arguments = options::nextpnr_for_routing(project, settings, !urgent.is_late);
        let mut log = Nextpnr::after_placing();
        self.nextpnr(nextpnr, &arguments, folder::NEXTPNR_LOG, &mut log)?;
        let miss = (log.is_late && !may_miss).then_some(Setback::WholeMiss);
        Ok(log.is_stuck.then_some(Setback::Stuck).or(miss))
    }

    /// Runs nextpnr, and notes how much of the chip it says the design takes.
    fn nextpnr(
        &mut self,
        nextpnr: &Tool,
        arguments: &[String],
        name: &str,
        log: &mut Nextpnr,
    ) -> Result<(), FlowError> {
        self.execute(nextpnr, arguments, name, |line, tell| {
            log.follow(line, tell)
        })?;
        let counted = log.utilisation.filter(|(used, _)| used.luts > 0);
        let path = self.folder.work.join(name);
        (self.report.used, self.report.available) =
            counted.ok_or_else(|| unusable(&path, "it has no count of the LUTs"))?;
        self.report.counted_by = "nextpnr";
        Ok(())
    }
}
