//! Finds the bugs of a kernel that need not show in its results.
//!
//! It watches each instruction that the model executes, and changes nothing.
//!
//! | Module | Does |
//! |---|---|
//! | `order` | Says which earlier accesses a thread is sure to come after |
//! | `shadow`, `witnesses` | Remember who has used each piece of memory |
//! | `races` | Reports two accesses that nothing orders |
//! | `attendance` | Reports barriers and masks that some of their threads miss |
//! | `blanks` | Knows the bytes of device memory that nothing has written |

mod attendance;
mod blanks;
mod order;
mod races;
mod shadow;
mod witnesses;

use std::sync::MutexGuard;

use heddle_isa::{Opcode, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use self::attendance::{Attendance, Roll};
pub use self::blanks::Blanks;
use self::order::{BlockOrder, Time};
use self::races::Races;
use self::shadow::{Manner, Shadow};
use crate::execute::Step;
use crate::job::{Job, WarpId};
use crate::{Access, Effect, Kind, Use, Warning, WarningKind, Warp, lanes};

/// No more findings than this are kept of one launch.
const MOST_FINDINGS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    None,
    /// Races and overruns.
    Usual,
    /// Also barriers, masks, and loads of what nothing has written.
    All,
}

/// The first finding of each kind at each line.
#[derive(Default)]
struct Findings {
    warnings: Vec<Warning>,
    seen: FxHashSet<(&'static str, u32)>,
}

impl Findings {
    /// `lanes` of warp `id` have done something wrong at `pc`.
    #[cold]
    fn add(
        &mut self,
        job: &Job,
        kind: WarningKind,
        (id, pc, lanes): (WarpId, u32, u32),
        message: impl FnOnce() -> String,
    ) {
        if self.warnings.len() < MOST_FINDINGS && self.seen.insert((kind.name(), pc)) {
            let warning = Warning::new(kind, message()).at(job.site(id, pc, lanes));
            let is_same = |it: &Warning| it.kind == kind && it.source == warning.source;
            if !self.warnings.iter().any(is_same) {
                self.warnings.push(warning);
            }
        }
    }
}

/// What is kept of a block while it runs.
struct Resident {
    order: BlockOrder,
    shared: Shadow,
    roll: Roll,
}

/// The blocks that are under way, and the memory that they share.
#[derive(Default)]
struct Grid {
    now: Time,
    /// By the block's number in the grid.
    blocks: FxHashMap<u32, Resident>,
    global: Shadow,
    /// Whether [`Sanitizer::apart`] made it.
    is_apart: bool,
}

impl Grid {
    /// Brings the order of a warp's block up to its latest barrier. There is none if the block has ended.
    #[inline(always)]
    fn enter(&mut self, job: &Job, warp: &Warp) -> Option<(&mut Resident, &mut Shadow, &mut Time)> {
        let (number, state) = (block_number(job, warp.id), warp.block.borrow());
        if state.live == 0 {
            self.blocks.remove(&number);
            if self.is_apart {
                self.global = Shadow::default();
            }
            return None;
        }
        let block = self.blocks.entry(number).or_insert_with(|| Resident {
            order: BlockOrder::new(number, job.occupancy.warps_per_block),
            shared: Shadow::default(),
            roll: Roll::default(),
        });
        if block.order.catch_up(state.passed, &mut self.now) {
            block.shared.forget();
        }
        Some((block, &mut self.global, &mut self.now))
    }
}

pub(crate) struct Sanitizer {
    checks: Checks,
    grid: Grid,
    races: Races,
    attendance: Option<Attendance>,
    /// Takes the writes in place of the job's blanks.
    draft: Option<Blanks>,
    findings: Findings,
    /// Without a fence, no thread can pass its accesses on through memory.
    has_fences: bool,
}

fn block_number(job: &Job, id: WarpId) -> u32 {
    let (grid, block) = (job.launch.grid, id.block);
    let row = block.z.wrapping_mul(grid.y).wrapping_add(block.y);
    row.wrapping_mul(grid.x).wrapping_add(block.x)
}

/// Whether the threads that execute it together have then all done their earlier accesses. CUDA
/// promises that only of `__syncwarp`, which is a `nop`, but every GPU does it for the others too.
fn joins_threads(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Nop | Shuffle | Ballot | VoteAny | VoteAll | MatrixMultiplyAdd
    )
}

impl Sanitizer {
    pub fn new(job: &Job, checks: Checks) -> Option<Box<Self>> {
        (checks != Checks::None).then(|| Self::of(job, checks))
    }

    fn of(job: &Job, checks: Checks) -> Box<Self> {
        Box::new(Self {
            checks,
            grid: Grid::default(),
            races: Races::default(),
            attendance: Attendance::new(job).filter(|_| checks == Checks::All),
            draft: None,
            findings: Findings::default(),
            has_fences: job
                .code
                .iter()
                .flatten()
                .any(|it| it.opcode == Opcode::Fence),
        })
    }

    /// Another, for blocks that run one after another and are known to meet no other in memory. Their writes count
    /// for later launches only after [`Self::adopt_writes`].
    pub fn apart(&self, job: &Job) -> Box<Self> {
        let mut apart = Self::of(job, self.checks);
        apart.grid.is_apart = true;
        apart.draft = blanks_of(job).map(|it| it.draft());
        apart
    }

    pub fn adopt_writes(self, job: &Job) {
        if let Some((mut blanks, draft)) = blanks_of(job).zip(self.draft) {
            blanks.adopt(draft);
        }
    }

    pub fn has_findings(&self) -> bool {
        !self.races.is_empty() || !self.findings.warnings.is_empty()
    }

    pub fn finish(self) -> Vec<Warning> {
        [self.races.finish(), self.findings.warnings].concat()
    }

    #[inline]
    pub fn stepped(&mut self, job: &Job, warp: &Warp, step: &Step) {
        use Opcode::*;
        let Some(instruction) = job.instruction(step.pc).filter(|_| step.execute != 0) else {
            return;
        };
        let opcode = instruction.opcode;
        if let Effect::Access(access) = &step.effect {
            self.accessed(job, warp, access, (step.active, step.execute), true);
        } else if matches!(
            opcode,
            Barrier | BarrierCount | Fence | Synchronize | Peek | Exit
        ) || joins_threads(opcode)
        {
            self.synchronised(job, warp, step, opcode);
        }
    }

    fn synchronised(&mut self, job: &Job, warp: &Warp, step: &Step, opcode: Opcode) {
        let (id, Some((block, _, now))) = (warp.id, self.grid.enter(job, warp)) else {
            return;
        };
        if let Some(attendance) = &self.attendance {
            attendance.follow(
                job,
                id,
                (step.pc, step.execute),
                None,
                &mut block.roll,
                &mut self.findings,
            );
        }
        let met = match opcode {
            Opcode::Fence => return block.order.fence(id.warp, now),
            Opcode::Synchronize | Opcode::Exit => warp.paths.met(),
            _ => step.execute & lanes::all_if(joins_threads(opcode)),
        };
        block.order.meet(id.warp, met, warp.paths.live(), now);
    }

    /// Of a warp's `active` threads, those of `execute` make an access. One to memory that nothing writes has no
    /// need of `may_race`.
    #[inline(never)]
    pub fn accessed(
        &mut self,
        job: &Job,
        warp: &Warp,
        access: &Access,
        (active, execute): (u32, u32),
        may_race: bool,
    ) {
        lanes::vectorized(
            #[inline(always)]
            move || {
                let (id, Some((block, global, now))) = (warp.id, self.grid.enter(job, warp)) else {
                    return;
                };
                if let Some(attendance) = &self.attendance {
                    attendance.follow(
                        job,
                        id,
                        (access.pc, execute),
                        Some(access),
                        &mut block.roll,
                        &mut self.findings,
                    );
                }
                if access.faulting != 0 {
                    return;
                }
                if job.kernel.intent(access.pc).role == Role::Matrix {
                    block.order.meet(id.warp, active, warp.paths.live(), now);
                }
                check_array(job, id, access, &mut self.findings);
                check_blanks(job, id, access, self.draft.as_mut(), &mut self.findings);
                let manner = manner(job, access);
                let is_followed = may_race && !job.log.contains(&access.bounds.lowest);
                let view = block.order.view(id.warp, *now);
                let released =
                    (self.has_fences && manner.releases()).then(|| block.order.released(id.warp));
                for (mask, shadow) in [
                    (access.spaces.shared, &mut block.shared),
                    (access.spaces.global & lanes::all_if(is_followed), global),
                ] {
                    if mask != 0 {
                        shadow.record(access, mask, manner, &view, |clash| {
                            self.races.add(job, id, access, clash)
                        });
                        released
                            .iter()
                            .for_each(|clock| shadow.release(access, mask, clock));
                    }
                }
            },
        )
    }

    /// A thread learns what others have released when it gets its answer, and not when it asks.
    #[inline]
    pub fn served(&mut self, job: &Job, id: WarpId, access: &Access, mask: u32) {
        if self.has_fences
            && access.kind != Kind::Store
            && manner(job, access) != Manner::Load
            && let Some(block) = self.grid.blocks.get_mut(&block_number(job, id))
        {
            let known = block.order.known(id.warp);
            block
                .shared
                .acquire(access, mask & access.spaces.shared, known);
            self.grid
                .global
                .acquire(access, mask & access.spaces.global, known);
        }
    }
}

fn manner(job: &Job, access: &Access) -> Manner {
    match (access.kind, job.kernel.intent(access.pc).role) {
        (Kind::Atomic, _) if access.opcode.is_swap() => Manner::Swap,
        (Kind::Atomic, _) | (Kind::Store, Role::Volatile) => Manner::Update,
        (Kind::Load, Role::Volatile) => Manner::Poll,
        (Kind::Load, _) => Manner::Load,
        (Kind::Store, _) => Manner::Store,
    }
}

/// Looks for lanes that have left the shared or local array which the access belongs to.
fn check_array(job: &Job, id: WarpId, access: &Access, findings: &mut Findings) {
    let Some(index) = job.kernel.intent(access.pc).array else {
        return;
    };
    let array = &job.kernel.arrays()[usize::from(index)];
    let extent = job.extent(array);
    let is_inside = |address: u32| {
        extent.start <= address && address.saturating_add(access.bytes) <= extent.end
    };
    if is_inside(access.bounds.lowest) && is_inside(access.bounds.highest) {
        return;
    }
    let mask = if array.is_shared {
        access.spaces.shared
    } else {
        access.spaces.local
    };
    let outside = lanes::filter(mask, |lane| !is_inside(access.addresses[lane]));
    if outside != 0 {
        findings.add(
            job,
            WarningKind::OutOfBounds,
            (id, access.pc, outside),
            || {
                let place = job.describe_overrun(array, access.addresses[lanes::first(outside)]);
                format!(
                    "an access is out of bounds: it takes {} bytes at {place}",
                    access.bytes
                )
            },
        );
    }
}

fn blanks_of<'a>(job: &Job<'a>) -> Option<MutexGuard<'a, Blanks>> {
    job.blanks?.lock().ok()
}

/// Looks for lanes that read device memory which nothing has written, and notes what they write.
fn check_blanks(
    job: &Job,
    id: WarpId,
    access: &Access,
    draft: Option<&mut Blanks>,
    findings: &mut Findings,
) {
    let suspects = match draft {
        _ if access.spaces.global == 0 => 0,
        Some(draft) => draft.follow(access),
        None => blanks_of(job).map_or(0, |mut it| it.follow(access)),
    };
    if suspects != 0
        && let Some(blanks) = blanks_of(job)
        && let blank @ 1.. = blanks.inside(access, blanks.unwritten(access, suspects))
    {
        findings.add(
            job,
            WarningKind::NeverWritten(Use::Loaded),
            (id, access.pc, blank),
            || {
                let place = job.describe_address(access.addresses[lanes::first(blank)]);
                format!("a value that was never written is loaded, from {place}")
            },
        );
    }
}
