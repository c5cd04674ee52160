//! The warps that the model holds when it runs alone: as many blocks as the cores would.

use std::iter;
use std::rc::Rc;

use super::{Block, Program, Warp};
use crate::deadlock::Standing;
use crate::job::{Job, WarpId, position};
use crate::{Event, Site};

pub(super) struct Resident {
    pub warp: Warp,
    /// The PC and the active mask of its latest instruction.
    pub latest: (u32, u32),
    /// The first round in which it has a turn left. A warp that hurries uses later turns too.
    pub due: u64,
}

pub(super) struct Residents<'a> {
    /// A block's warps have neighbouring slots.
    pub slots: Vec<Option<Resident>>,
    program: Rc<Program>,
    /// The numbers of the blocks that have yet to start.
    waiting: Box<dyn Iterator<Item = u64> + 'a>,
    /// Whether a slot has come free since the last search for room.
    has_vacancy: bool,
}

impl<'a> Residents<'a> {
    pub fn new(job: &Job) -> Self {
        // The last core needs no slots beyond its blocks'.
        let unused = job.config.warps() - job.occupancy.blocks * job.occupancy.warps_per_block;
        Self::with(
            job,
            job.slots() - unused as usize,
            0..job.launch.grid.count(),
        )
    }

    /// Runs just some `blocks`, each alone.
    pub fn one_by_one(job: &Job, blocks: impl Iterator<Item = u64> + 'a) -> Self {
        Self::with(job, job.occupancy.warps_per_block as usize, blocks)
    }

    fn with(job: &Job, slots: usize, blocks: impl Iterator<Item = u64> + 'a) -> Self {
        Self {
            slots: iter::repeat_with(|| None).take(slots).collect(),
            program: Program::new(job),
            waiting: Box::new(blocks),
            has_vacancy: true,
        }
    }

    /// Starts the blocks that there is room for. Gives whether any warp is resident.
    pub(crate) fn admit(
        &mut self,
        job: &Job,
        now: u64,
        observer: &mut (impl FnMut(u64, &Event) + ?Sized),
    ) -> bool {
        if !self.has_vacancy {
            return true;
        }
        self.has_vacancy = false;
        let per_block = job.occupancy.warps_per_block as usize;
        let count = self.slots.len();
        let places = (0..(job.occupancy.blocks as usize).min(count / per_block))
            .flat_map(|place| (place * per_block..count).step_by(job.config.warps() as usize));
        for place in places {
            let slots = &mut self.slots[place..][..per_block];
            if slots.iter().any(Option::is_some) {
                continue;
            }
            let Some(number) = self.waiting.next() else {
                break;
            };
            let (block, position) = (Block::new(job), position(number, job.launch.grid));
            for (warp, resident) in (0..).zip(slots) {
                let id = WarpId {
                    block: position,
                    warp,
                };
                let mask = job.threads(id);
                let launch = Event::Launch {
                    slot: place + warp as usize,
                    block: id.block,
                    warp,
                    mask,
                };
                observer(now, &launch);
                let mut warp = Warp::new(job, self.program.clone(), id, place, block.clone());
                warp.is_anywhere = job.config.cores() > 1;
                *resident = Some(Resident {
                    warp,
                    latest: (0, mask),
                    due: 0,
                });
            }
        }
        self.slots.iter().any(Option::is_some)
    }

    pub fn remove(&mut self, slot: usize) {
        self.slots[slot] = None;
        self.has_vacancy = true;
    }

    /// The model takes its warps in turn, so it starves none.
    pub fn standings(&self) -> Vec<Standing> {
        let standing = |(slot, resident): (usize, &Option<Resident>)| {
            let Resident { warp, latest, .. } = resident.as_ref()?;
            let (stored, live) = warp.paths.parked();
            Some(Standing {
                slot,
                id: warp.id,
                latest: *latest,
                stored,
                live,
                barriers: warp.barriers,
                is_starved: false,
            })
        };
        self.slots.iter().enumerate().filter_map(standing).collect()
    }

    pub fn sites(&self, job: &Job) -> impl Iterator<Item = Site> {
        let site = |it: &Resident| job.site(it.warp.id, it.latest.0, it.latest.1);
        self.slots.iter().flatten().map(site)
    }
}
