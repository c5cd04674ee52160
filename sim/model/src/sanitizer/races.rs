//! Words each race, once for each pair of source lines.

use heddle_isa::Dim3;
use heddle_isa::abi::WARP_SIZE;
use rustc_hash::FxHashSet;

use super::MOST_FINDINGS;
use super::order::Distance;
use super::shadow::Clash;
use crate::job::{Job, WarpId, position};
use crate::{Access, Kind, Site, Warning, WarningKind};

#[derive(Default)]
pub(super) struct Races {
    /// The pairs of PCs that have been looked at.
    seen: FxHashSet<(u32, u32, Distance)>,
    /// Each with its two lines, in order. Of several races there, it is the one that needs most to mend it.
    found: Vec<([String; 2], Distance, Warning)>,
}

impl Races {
    #[cold]
    pub fn add(&mut self, job: &Job, id: WarpId, access: &Access, clash: Clash) {
        let Clash {
            lane,
            address,
            earlier,
            distance,
        } = clash;
        if self.found.len() >= MOST_FINDINGS
            || !self.seen.insert((earlier.pc(), access.pc, distance))
        {
            return;
        }
        let other = WarpId {
            block: position(earlier.block.into(), job.launch.grid),
            warp: earlier.thread() / WARP_SIZE,
        };
        let sites = [
            job.site(other, earlier.pc(), 1 << (earlier.thread() % WARP_SIZE)),
            job.site(id, access.pc, 1 << lane),
        ];
        let mut lines = sites.each_ref().map(Site::line);
        lines.sort();
        let known = self.found.iter().position(|it| it.0 == lines);
        if known.is_some_and(|at| self.found[at].1 >= distance) {
            return;
        }
        let [first, second] = sites.each_ref().map(|site| deed(job, site));
        let remedy = match distance {
            Distance::Blocks => {
                "blocks run in any order, so they need atomics, a flag after `__threadfence()`, or separate launches"
            }
            Distance::Warps => "no `__syncthreads()` lies between them",
            _ => "no `__syncwarp()` or `__syncthreads()` lies between them",
        };
        let message = format!(
            "a race on {}: {first}, and {second}; {remedy}",
            job.describe_address(address)
        );
        let [other, site] = sites;
        let warning = Warning {
            other: Some(other),
            ..Warning::new(WarningKind::Race, message).at(site)
        };
        match known {
            Some(at) => self.found[at] = (lines, distance, warning),
            None => self.found.push((lines, distance, warning)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn finish(self) -> Vec<Warning> {
        self.found
            .into_iter()
            .map(|(.., warning)| warning)
            .collect()
    }
}

/// Such as `thread 3 of block 0 reads it at k.cu:7`.
fn deed(job: &Job, site: &Site) -> String {
    let verb = match job.instruction(site.pc).map(|it| Kind::of(it.opcode)) {
        Some(Kind::Store) => "writes it",
        Some(Kind::Atomic) => "changes it with an atomic",
        _ => "reads it",
    };
    let number = site.warp * WARP_SIZE + site.lanes.trailing_zeros();
    let thread = coordinates(position(number.into(), job.launch.block), job.launch.block);
    let block = coordinates(site.block, job.launch.grid);
    format!("thread {thread} of block {block} {verb} at {}", site.line())
}

/// As many as `size` has dimensions.
fn coordinates(place: Dim3, size: Dim3) -> String {
    match (size.y, size.z) {
        (1, 1) => place.x.to_string(),
        (_, 1) => format!("({}, {})", place.x, place.y),
        _ => place.to_string(),
    }
}
