//! What a program has to work with on a core: its threads, registers and memory.

use anyhow::{Result, ensure};
use fastrand::Rng;
use heddle_isa::abi::{REGISTER_GROUP, SHARED_GRANULE, WARP_SIZE};
use heddle_isa::{Config, Launch, Predicate, Register, Unit};

use crate::fuzz::{pick, pick_weighted};

/// How deep counted loops nest.
pub const LOOP_DEPTH: usize = 2;
/// One group for data, and two for the registers that have a job.
const MIN_REGISTERS: u32 = 3 * REGISTER_GROUP;
const MIN_MEMORY_BYTES: u32 = 1 << 20;

pub struct Plan {
    pub launch: Launch,
    pub registers: Registers,
    /// The predicates that hold data.
    pub predicates: Vec<Predicate>,
    /// The predicate that a part sets for its own use.
    pub scratch_predicate: Predicate,
    pub data_bytes: u32,
    pub table_bytes: u32,
    pub shared: Window,
    pub local: Window,
    pub memory_bytes: u32,
    /// The optional ones that the core has.
    pub units: Vec<Unit>,
    pub has_independent_threads: bool,
    /// The program has convergence barriers at random, in place of those that a launch would add.
    pub has_own_barriers: bool,
}

/// A window of memory. Only its last bytes are used, since they must all be written first.
#[derive(Clone, Copy)]
pub struct Window {
    pub declared: u32,
    /// A power of two, or zero.
    pub used: u32,
}

pub struct Registers {
    /// Aligned groups of four that hold data, so that they suit wide accesses too.
    pub groups: Vec<[Register; 4]>,
    /// The data registers that most instructions use.
    pub favourites: Vec<Register>,
    /// A part's own, mostly for an address.
    pub scratch: Register,
    /// The thread's number in its block.
    pub thread: Register,
    /// How many more unstructured jumps back the thread may take.
    pub fuel: Register,
    /// The start of the space that the thread's generic accesses use.
    pub space: Register,
    pub counters: [Register; LOOP_DEPTH],
}

impl Plan {
    /// How many warps the core has the registers for.
    pub fn room(config: &Config) -> Result<u32> {
        let each = config.scheduler_register_groups() * REGISTER_GROUP / MIN_REGISTERS;
        let room = each * config.schedulers();
        ensure!(
            room > 0 && config.memory_bytes() >= MIN_MEMORY_BYTES,
            "random programs need {} `registers` and {MIN_MEMORY_BYTES} `memory_bytes`",
            WARP_SIZE * MIN_REGISTERS * config.schedulers()
        );
        Ok(room)
    }

    pub fn new(rng: &mut Rng, config: &Config) -> Result<Self> {
        let room = Self::room(config)?;
        let most_warps = pick_weighted(rng, &[(6, 3), (3, 8), (1, 32)]);
        let warps = rng.u32(1..=most_warps.min(room).min(config.warps()));
        let blocks = rng.u32(
            1..=(2 * config.warps() * config.cores())
                .min(48)
                .div_ceil(warps)
                + 1,
        );
        let threads = warps * WARP_SIZE - rng.u32(..WARP_SIZE) * u32::from(rng.u8(..3) == 0);

        // Mostly the core is full of warps. Otherwise registers or shared memory run out first.
        let resident = pick(rng, &[config.warps(), config.warps(), warps]);
        let each = config.scheduler_register_groups() / resident.div_ceil(config.schedulers())
            * REGISTER_GROUP;
        let registers = Registers::new(rng, each.clamp(MIN_REGISTERS, Register::COUNT as u32));
        let granules = (config.shared_bytes() / SHARED_GRANULE / (resident / warps)).max(1);
        let declared = SHARED_GRANULE * rng.u32(1..=granules);
        let most_shared = (16 * threads).clamp(64, declared);
        let shared = Window {
            declared,
            used: 1 << rng.u32(6..=most_shared.ilog2()),
        };
        // Every thread that the cores can hold has local memory, and it must leave room for the data.
        let slots = config.cores().next_power_of_two() * config.warps().next_power_of_two();
        let most_local = config.memory_bytes() / 2 / (slots * WARP_SIZE) / 16 * 16;
        let used = pick(rng, &[16, 16, 32]).min(most_local);
        // Only a kernel with no local memory has loads on the scalar path.
        let has_local = u32::from(rng.bool());
        let local = Window {
            declared: has_local * (used + 16 * pick(rng, &[0, 0, 1, 11])).min(most_local),
            used: has_local * used,
        };
        let block = match pick(rng, &[0, 0, 0, 4, 8, 16, 16]) {
            width if threads.is_multiple_of(width) => (width, threads / width, 1),
            _ => shape(rng, threads),
        };
        let dynamic = 16 * rng.u32(..=declared / 16) * u32::from(rng.bool());

        let mut predicates = Vec::from_iter((0..Predicate::COUNT).filter_map(Predicate::new));
        rng.shuffle(&mut predicates);
        let scratch_predicate = predicates.remove(0);
        predicates.truncate(rng.usize(2..=predicates.len()));
        Ok(Self {
            launch: Launch::new(shape(rng, blocks), block).with_shared(dynamic),
            registers,
            predicates,
            scratch_predicate,
            data_bytes: 64 << pick(rng, &[0, 2, 3, 4, 6, 9]),
            table_bytes: 64 << pick(rng, &[2, 3, 4, 7]),
            shared,
            local,
            memory_bytes: config.memory_bytes(),
            units: Unit::OPTIONAL
                .into_iter()
                .filter(|&it| config.has_unit(it))
                .collect(),
            has_independent_threads: config.has_independent_threads(),
            has_own_barriers: config.has_independent_threads() && rng.u8(..3) == 0,
        })
    }

    pub fn threads(&self) -> u32 {
        self.launch.block.count() as u32
    }
}

/// Three dimensions with `count` as their product.
fn shape(rng: &mut Rng, count: u32) -> (u32, u32, u32) {
    let mut divisor = |of: u32| {
        let divisors = Vec::from_iter((1..=of.min(64)).filter(|&it| of.is_multiple_of(it)));
        if rng.bool() { pick(rng, &divisors) } else { 1 }
    };
    let z = divisor(count);
    let y = divisor(count / z);
    (count / z / y, y, z)
}

impl Registers {
    /// Chooses among the first `count`.
    fn new(rng: &mut Rng, count: u32) -> Self {
        let all = Vec::from_iter((0..count as usize).filter_map(Register::new));
        let mut groups = all.as_chunks().0.to_vec();
        rng.shuffle(&mut groups);
        groups.truncate(rng.usize(1..=3).min(groups.len() - 2));
        let mut favourites = groups.as_flattened().to_vec();
        let mut others = Vec::from_iter(all.into_iter().filter(|it| !favourites.contains(it)));
        rng.shuffle(&mut others);
        match rng.u8(..3) {
            // They are all in one bank.
            0 => {
                favourites = favourites
                    .into_iter()
                    .skip(rng.usize(..4))
                    .step_by(4)
                    .collect()
            }
            1 => {
                rng.shuffle(&mut favourites);
                favourites.truncate(rng.usize(2..=4));
            }
            _ => {}
        }
        Self {
            groups,
            favourites,
            scratch: others[0],
            thread: others[1],
            fuel: others[2],
            space: others[3],
            counters: std::array::from_fn(|depth| others[4 + depth]),
        }
    }
}
