//! Follows each stall to its root cause.
//!
//! The trace port names a symptom, such as a full queue, and the warps that have it. One of those, in
//! rotation, stands for the cycle. What it waits for is followed down the machine, as far as the last part
//! that is at work, and the instruction which keeps that part at work gets the blame.

use std::collections::VecDeque;

use heddle_hw::ports::IssueSlot;
use heddle_isa::abi::{LINE_BYTES, WARP_SIZE};
use heddle_isa::{Instruction, Opcode, Register, Unit};
use heddle_model::job::Job;
use heddle_model::lanes;
use heddle_model::memory::Space;

use super::{Cost, CycleUse, DramCycle, Timing};
use crate::Event;
use crate::lockstep::CacheEvent;

/// A load that is not back this long after the L1 took it has missed, or waits behind one that has.
const HIT_CYCLES: u64 = 10;

/// The scoreboard may hold a warp this long after its result has been written.
const RELEASE_CYCLES: u64 = 2;

/// Shares of a cycle are counted in these parts.
const PARTS: u64 = 64;

/// What the trace port shows of a scheduler in one cycle.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stall {
    /// An [`IssueSlot`].
    pub slot: u64,
    pub warps: u64,
    pub at_barrier: u64,
    pub busy_units: u64,
}

/// What it shows of a core, apart from the events.
#[derive(Clone, Default)]
pub(crate) struct CoreCycle {
    /// By scheduler.
    pub stalls: Vec<Stall>,
    pub lookup: Option<CacheEvent>,
}

/// A result that is on its way.
#[derive(Clone, Copy)]
struct Pending {
    pc: u32,
    register: Register,
    /// Those that have yet to be written, and when the last were.
    lanes: u32,
    written: u64,
    /// For an access that the load/store unit has served: when, and whether from shared memory.
    served: Option<(u64, bool)>,
}

#[derive(Clone, Default)]
struct Warp {
    latest_pc: u32,
    next_pc: u32,
    pending: Vec<Pending>,
    /// The threads of its accesses that the load/store unit has yet to serve.
    unserved: u32,
}

#[derive(Clone, Default)]
struct Core {
    /// The access that its load/store unit served last: the PC, and whether it was to shared memory.
    access: (u32, bool),
    /// The cycle after that.
    served_until: u64,
    /// The PC of each request that the L1 has yet to look up, if it is a load's.
    lookups: VecDeque<Option<u32>>,
}

pub(crate) struct Profiler<'a> {
    job: &'a Job<'a>,
    timing: Timing,
    /// By slot.
    warps: Vec<Warp>,
    cores: Vec<Core>,
    /// By core, and then by scheduler: how many warps it holds.
    residents: Vec<u64>,
    /// By PC: the bit of the unit that executes it.
    units: Vec<u8>,
}

impl<'a> Profiler<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let config = job.config;
        let unit =
            |it: Instruction| heddle_hw::units::Unit::executing(it.opcode, config).index() as u8;
        Self {
            job,
            timing: Timing::default(),
            warps: vec![Warp::default(); job.slots()],
            cores: vec![Core::default(); config.cores() as usize],
            residents: vec![0; (config.cores() * config.schedulers()) as usize],
            units: job.code.iter().map(|it| it.map_or(0, unit)).collect(),
        }
    }

    fn cost(&mut self, pc: u32) -> &mut Cost {
        self.timing.costs.entry(pc).or_default()
    }

    pub fn event(&mut self, cycle: u64, event: &Event) {
        let (job, slot) = (self.job, event.slot());
        let [warps, schedulers] =
            [job.config.warps(), job.config.schedulers()].map(|it| it as usize);
        let partition = || slot / warps * schedulers + slot % warps % schedulers;
        let Some(warp) = self.warps.get_mut(slot) else {
            return;
        };
        match *event {
            Event::Launch { .. } => {
                *warp = Warp::default();
                self.residents[partition()] += 1;
            }
            Event::Retire { .. } => {
                self.residents[partition()] = self.residents[partition()].saturating_sub(1)
            }
            Event::Issue { pc, execute, .. } => {
                (warp.latest_pc, warp.next_pc) = (pc, pc + 1);
                warp.pending.retain(|it| it.lanes != 0);
                if let Some(instruction) = job.instruction(pc).filter(|_| execute != 0) {
                    let pending = |register| Pending {
                        pc,
                        register,
                        lanes: execute,
                        written: 0,
                        served: None,
                    };
                    warp.pending.extend(
                        instruction
                            .writes()
                            .filter(|&it| it != Register::ZERO)
                            .map(pending),
                    );
                    if instruction.opcode.access_bytes().is_some() {
                        warp.unserved += execute.count_ones();
                    } else if instruction.opcode == Opcode::Shuffle {
                        self.timing.load_store_cycles +=
                            u64::from(WARP_SIZE / job.config.access_threads());
                    }
                }
                self.cost(pc).cycles.add(CycleUse::Issuing, 1);
            }
            Event::StackWrite {
                top: true, entry, ..
            } => warp.next_pc = entry.pc,
            Event::RegisterWrite { register, mask, .. } => {
                let is_written =
                    |it: &&mut Pending| it.lanes != 0 && it.register.index() == Some(register);
                if let Some(pending) = warp.pending.iter_mut().find(is_written) {
                    (pending.lanes, pending.written) = (pending.lanes & !mask, cycle);
                }
            }
            Event::Access {
                pc,
                store,
                atomic,
                part: 0,
                mask: mask @ 1..,
                ref addresses,
                ..
            } => {
                let (core, space) = (
                    &mut self.cores[slot / warps],
                    Space::of(addresses[lanes::first(mask)]),
                );
                let is_shared = matches!(space, Space::Shared(_));
                let busy = match atomic && !is_shared {
                    true => &mut self.timing.atomic_cycles,
                    false => &mut self.timing.load_store_cycles,
                };
                *busy += u64::from(core.served_until <= cycle);
                core.served_until = cycle + 1;
                if atomic && store {
                    return;
                }
                core.access = (pc, is_shared);
                if space == Space::Global {
                    core.lookups.push_back((!store && !atomic).then_some(pc));
                }
                warp.unserved = warp.unserved.saturating_sub(mask.count_ones());
                for pending in warp.pending.iter_mut().filter(|it| it.pc == pc) {
                    pending.served = Some((cycle, is_shared));
                }
            }
            _ => {}
        }
    }

    /// Adds a cycle of the DRAMs, after those of the cores. `uses` has what every scheduler did in it.
    pub fn drams(&mut self, drams: &[DramCycle], uses: &mut [CycleUse]) {
        let requests = drams.iter().filter(|it| it.request.is_some()).count();
        self.timing.dram_bytes += requests as u64 * u64::from(LINE_BYTES);
        // The launch ends only when its last stores have been written.
        let is_draining =
            self.timing.warp_cycles > 0 && uses.iter().all(|&it| it == CycleUse::Idle);
        if is_draining && drams.iter().any(|it| it.is_busy) {
            uses.fill(CycleUse::DramBandwidth);
            self.timing
                .cycles
                .add(CycleUse::DramBandwidth, uses.len() as u64);
        }
    }

    /// Adds a cycle of a core, after its events, and puts what each scheduler did in `uses`.
    pub fn core(
        &mut self,
        cycle: u64,
        (core, seen): (usize, &CoreCycle),
        drams: &[DramCycle],
        uses: &mut [CycleUse],
    ) {
        if let Some(lookup) = seen.lookup
            && let Some(Some(pc)) = self.cores[core].lookups.pop_front()
        {
            match lookup {
                CacheEvent::Hit => self.cost(pc).hits += 1,
                _ => self.cost(pc).misses += 1,
            }
        }
        let (warps, schedulers) = (self.job.config.warps() as usize, seen.stalls.len());
        for (scheduler, stall) in seen.stalls.iter().enumerate() {
            let residents = self.residents[core * schedulers + scheduler];
            self.timing.warp_cycles += residents;
            let warp = |set| {
                self.warps
                    .get(core * warps + one_of(set, cycle)? * schedulers + scheduler)
            };
            let moment = Moment {
                profiler: self,
                core: &self.cores[core],
                stall,
                drams,
                cycle,
            };
            let blamed = warp(stall.warps).map(|warp| moment.blame(warp));
            let barrier = warp(stall.at_barrier).map(|warp| warp.latest_pc);
            let kind = match blamed {
                Some((kind, pc)) => {
                    self.cost(pc).cycles.add(kind, 1);
                    kind
                }
                None if stall.slot == IssueSlot::Issued as u64 => CycleUse::Issuing,
                None => CycleUse::Idle,
            };
            if let Some(pc) = barrier.filter(|_| kind.is_latency() || kind == CycleUse::Shared) {
                self.cost(pc).idle_cycles +=
                    PARTS * u64::from(stall.at_barrier.count_ones()) / residents.max(1);
            }
            self.timing
                .cycles
                .add(kind, u64::from(kind != CycleUse::Idle));
            uses[scheduler] = kind;
        }
    }

    /// The launch has ended after this many `cycles`.
    pub fn finish(mut self, cycles: u64) -> Timing {
        let idle =
            (cycles * self.residents.len() as u64).saturating_sub(self.timing.cycles.total());
        self.timing.cycles.add(CycleUse::Idle, idle);
        self.timing
            .costs
            .values_mut()
            .for_each(|it| it.idle_cycles /= PARTS);
        self.timing
    }
}

/// One member of a set. Over the cycles each is as likely as any other, whatever rhythm the stalls have.
fn one_of(set: u64, cycle: u64) -> Option<usize> {
    let turn =
        ((cycle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * u64::from(set.count_ones())) >> 32;
    let rest = (0..turn).fold(set, |rest, _| rest & (rest - 1));
    (rest != 0).then(|| rest.trailing_zeros() as usize)
}

/// A scheduler in a cycle in which it stalls. Each method gives a cause, and the PC to blame.
struct Moment<'a> {
    profiler: &'a Profiler<'a>,
    core: &'a Core,
    stall: &'a Stall,
    drams: &'a [DramCycle],
    cycle: u64,
}

impl Moment<'_> {
    fn unit(&self, pc: u32) -> Unit {
        (self.profiler.job.instruction(pc)).map_or(Unit::Control, |it| it.opcode.unit())
    }

    fn blame(&self, warp: &Warp) -> (CycleUse, u32) {
        let is = |slot: IssueSlot| self.stall.slot == slot as u64;
        let next = warp.next_pc;
        match () {
            _ if is(IssueSlot::Barrier) => (CycleUse::Barrier, warp.latest_pc),
            _ if is(IssueSlot::EmptyBuffer) => (CycleUse::Fetch, warp.latest_pc),
            _ if is(IssueSlot::Scoreboard) || is(IssueSlot::Memory) => self.dependence(warp),
            // The rest are for a queue that is full, or for operands that have yet to be read.
            _ if self.unit(next) == Unit::Memory
                && (is(IssueSlot::UnitBusy) || self.is_held_up()) =>
            {
                self.load_store()
            }
            _ if warp.unserved > 0 && !is(IssueSlot::UnitBusy) && self.is_held_up() => {
                self.load_store()
            }
            _ => self
                .busy_unit(next)
                .or_else(|| self.busy_unit(warp.latest_pc))
                .unwrap_or(match is(IssueSlot::BankConflict) {
                    true => (CycleUse::RegisterBank, next),
                    false => (CycleUse::Operands, next),
                }),
        }
    }

    /// Whether the load/store unit is at work, or waits for the DRAM.
    fn is_held_up(&self) -> bool {
        self.core.served_until > self.cycle
            || !self.core.access.1 && self.drams.iter().any(|it| it.unanswered > 0)
    }

    /// The unit of the instruction at `pc`, if it is busy and is not the load/store unit.
    fn busy_unit(&self, pc: u32) -> Option<(CycleUse, u32)> {
        let kind = match self.unit(pc) {
            Unit::Integer => CycleUse::Integer,
            Unit::Float => CycleUse::Float,
            Unit::Special => CycleUse::Special,
            Unit::Double => CycleUse::Double,
            Unit::Half => CycleUse::Half,
            Unit::Tensor => CycleUse::Tensor,
            Unit::Texture => CycleUse::Texture,
            _ => return None,
        };
        (self.stall.busy_units & u64::from(self.profiler.units[pc as usize]) != 0)
            .then_some((kind, pc))
    }

    /// The scoreboard holds the warp. A load that it needs comes first, since that takes longest.
    fn dependence(&self, warp: &Warp) -> (CycleUse, u32) {
        let next = self.profiler.job.instruction(warp.next_pc);
        let is_needed = |register| {
            next.is_some_and(|it| it.reads().chain(it.writes()).any(|it| it == register))
        };
        let rank = |it: &&Pending| {
            let is_load = matches!(self.unit(it.pc), Unit::Memory | Unit::Texture);
            match is_needed(it.register) {
                true => u8::from(!is_load),
                // It waits for a predicate, or for any entry of the scoreboard.
                false => 2 + u8::from(is_load),
            }
        };
        let awaited = warp
            .pending
            .iter()
            .filter(|it| it.lanes != 0 || self.cycle <= it.written + RELEASE_CYCLES)
            .min_by_key(rank);
        let awaited =
            awaited.filter(|it| rank(it) < 3 || self.stall.slot == IssueSlot::Memory as u64);
        let Some(&Pending { pc, served, .. }) = awaited else {
            return self
                .busy_unit(warp.latest_pc)
                .unwrap_or((CycleUse::Result, warp.latest_pc));
        };
        match (self.unit(pc), served) {
            (Unit::Memory, Some((_, true))) => (CycleUse::Shared, pc),
            (Unit::Memory, Some((since, _))) if self.cycle - since <= HIT_CYCLES => {
                (CycleUse::Cache, pc)
            }
            (Unit::Memory, Some(_)) => (self.below_l1().unwrap_or(CycleUse::Cache), pc),
            (Unit::Memory, None) if self.is_held_up() => self.load_store(),
            (Unit::Memory, None) => (CycleUse::LoadStore, pc),
            (Unit::Texture, _) => (self.dram().unwrap_or(CycleUse::Texture), pc),
            _ => self.busy_unit(pc).unwrap_or((CycleUse::Result, pc)),
        }
    }

    /// The warp waits for its turn in the load/store unit.
    fn load_store(&self) -> (CycleUse, u32) {
        let (pc, is_shared) = self.core.access;
        let kind = match self.below_l1() {
            _ if is_shared => CycleUse::Shared,
            Some(CycleUse::DramBandwidth) => CycleUse::DramBandwidth,
            Some(kind) if self.core.served_until + 1 < self.cycle => kind,
            _ => CycleUse::LoadStore,
        };
        (kind, pc)
    }

    fn below_l1(&self) -> Option<CycleUse> {
        self.dram().or(self
            .profiler
            .job
            .config
            .has_l2()
            .then_some(CycleUse::Interconnect))
    }

    /// The memory partitions take turns to stand for all.
    fn dram(&self) -> Option<CycleUse> {
        match self.drams[self.cycle as usize % self.drams.len()].is_busy {
            true => Some(CycleUse::DramBandwidth),
            false => {
                (self.drams.iter().any(|it| it.unanswered > 0)).then_some(CycleUse::DramLatency)
            }
        }
    }
}
