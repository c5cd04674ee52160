//! What the load/store unit owes the register file.

use super::reference::Lanes;
use crate::blocks::support::*;

#[derive(Default)]
pub struct Results {
    /// By warp, register and thread: the value, and where it goes.
    values: BTreeMap<(u32, u32, usize), (u32, Location)>,
    /// Each instruction's warp and first register.
    completions: Vec<(u32, u32)>,
}

fn first_of(destination: Destination) -> (u32, u32) {
    (
        destination.warp.to_u32(),
        destination.register.to_u32() & !3,
    )
}

impl Results {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.completions.is_empty()
    }

    /// Carries out a beat or a pass on `memory`, and notes what comes of it.
    pub fn expect(&mut self, lanes: &Lanes, memory: &mut Memory, config: &Config) {
        let (access, results) = (lanes.access, lanes.apply(memory, config));
        let (destination, (warp, first)) = (access.destination, first_of(access.destination));
        if access.kind != AccessKind::Store && destination.register != RZ {
            for ((lane, part), value) in results {
                let mut location = destination.location;
                location.bank = location.bank + u64::from(part);
                self.values.insert(
                    (warp, first + part, access.first_thread.index() + lane),
                    (value, location),
                );
            }
        }
        self.completions
            .extend(access.last.then_some((warp, first)));
    }

    pub fn write(&mut self, write: RowWrite, row: &[u32]) -> Result<()> {
        let Destination {
            warp,
            register,
            location,
            ..
        } = write.destination;
        for lane in members(write.lanes) {
            let key = (
                warp.to_u32(),
                register.to_u32(),
                write.first_thread.index() + lane,
            );
            let (found, expected) = (Some((row[lane], location)), self.values.remove(&key));
            ensure!(
                found == expected,
                "{key:?} gets {} but should get {}",
                show(&found),
                show(&expected)
            );
        }
        Ok(())
    }

    /// Returns whether an older instruction has yet to complete.
    pub fn complete(&mut self, destination: Destination) -> Result<bool> {
        let (warp, first) = first_of(destination);
        let place = self.completions.iter().position(|&it| it == (warp, first));
        self.completions
            .remove(place.context("a completion too many")?);
        let unwritten = self
            .values
            .range((warp, first, 0)..(warp, first + 4, 0))
            .next();
        ensure!(
            unwritten.is_none(),
            "an instruction completes before {unwritten:?} is written"
        );
        Ok(place != Some(0))
    }
}
