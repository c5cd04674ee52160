//! Random instructions for the load/store unit.

use heddle_isa::ShuffleMode;
use heddle_isa::abi::{GUARD_PAGE_BYTES, LOCAL_WINDOW, SHARED_WINDOW};

use super::reference::{Lanes, bytes_in, kind_of, size_of};
use crate::blocks::support::*;

pub const SHARED_BYTES: u32 = 512;
pub const LOCAL_BYTES: u32 = 48;
pub const LOCAL_ADDRESS: u32 = 0x4000;

pub fn windows() -> Windows {
    Windows {
        shared_words: (SHARED_BYTES / 4).to_bits(),
        local_words: (LOCAL_BYTES / 4).to_bits(),
        local_address: LOCAL_ADDRESS.to_bits(),
    }
}

/// In granules. The warps belong to three blocks.
pub fn shared_base(warp: WarpId) -> u32 {
    warp.to_u32() % 3 * 5
}

/// Tells a block where each warp's shared memory is, as the dispatcher does.
pub fn launch_warps<B: Block>(
    bench: &mut Bench<B>,
    input: impl Fn(&mut B) -> &mut Signal<In, WarpLaunch>,
    config: &Config,
) -> Result<()> {
    let mut random = Random::default();
    for warp in (0..config.warps() as usize).map(Some).chain([None]) {
        let mut launch = random.launch(warp);
        launch.context.shared_base = shared_base(launch.warp).to_bits();
        input(bench).next = launch;
        bench.tick()?;
    }
    Ok(())
}

/// What one thread brings to an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    pub address: u32,
    pub data: [u32; 4],
    pub expected: [u32; 4],
}

/// A load, a store, an atomic, a fence or half of a shuffle.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub operation: Operation,
    /// The part of the store buffer that it gets.
    pub buffer: u32,
    pub threads: Vec<Thread>,
}

impl Instruction {
    /// Its beats as the sequencer and the collectors send them: those of each part in turn.
    pub fn beats(&self, random: &mut Random, config: &Config) -> Vec<(Beat, Rows)> {
        let (kind, Modifiers { span, atomic, .. }) =
            (kind_of(self.operation.action), self.operation.modifiers);
        let is_swap = kind == AccessKind::Atomic && atomic == AtomicOperation::CompareAndSwap;
        let last = span.index() * usize::from(kind != AccessKind::Load);
        let parts = [true, false][usize::from(!is_swap)..]
            .iter()
            .flat_map(|&it| (0..=last).map(move |index| (it, index)));
        let mut beats = Vec::new();
        for (expects, index) in parts {
            let (mut operation, is_early) = (self.operation, expects || index < last);
            operation.part.more |= is_early;
            (operation.part.expects, operation.part.index) = (expects, index.to_bits());
            for beat in beats_of(operation, config) {
                let mut rows = random.rows(config);
                for (lane, thread) in self.threads[beat.first_thread.index()..][..rows[0].len()]
                    .iter()
                    .enumerate()
                {
                    rows[1][lane] = match operation.action {
                        _ if expects => thread.expected[index],
                        Action::Shuffle => {
                            let own = beat.first_thread.to_u32() + lane as u32;
                            rows[1][lane] << 5
                                | shuffle_distance(
                                    shuffle_mode(&operation),
                                    own,
                                    thread.address / 4 % 32,
                                )
                        }
                        _ => rows[1][lane] * u32::from(!is_swap),
                    };
                    rows[0][lane] =
                        thread.address.wrapping_sub(rows[1][lane]) * u32::from(!is_early);
                    rows[2][lane] = thread.data[index];
                }
                beats.push((beat, rows));
            }
        }
        beats
    }

    /// Its active beats, as they leave the address stage.
    pub fn lanes(&self, config: &Config) -> Vec<Lanes> {
        let beats = beats_of(self.operation, config);
        beats
            .filter_map(|beat| Lanes::of(self, &beat, config))
            .collect()
    }

    /// Every pass of every group.
    pub fn groups(&self, config: &Config) -> Vec<Lanes> {
        self.lanes(config)
            .iter()
            .flat_map(|beat| beat.groups(config))
            .collect()
    }
}

fn shuffle_mode(operation: &Operation) -> ShuffleMode {
    ShuffleMode::ALL[operation.modifiers.shift.index() % 4]
}

/// A `b` with which thread `own` gets the value of thread `source`. To get its own, it reaches out of the warp.
fn shuffle_distance(mode: ShuffleMode, own: u32, source: u32) -> u32 {
    match mode {
        ShuffleMode::Index => source,
        ShuffleMode::Butterfly => own ^ source,
        ShuffleMode::Up if own == source => (own + 1) % 32,
        ShuffleMode::Down if own == source => (32 - own) % 32,
        _ => own.abs_diff(source),
    }
}

/// `count` instructions, or a few more. With the chance `risk` a thread's address is near a limit, and
/// may be bad. No two write the same registers.
pub fn random_program(
    random: &mut Random,
    config: &Config,
    count: u32,
    risk: u32,
) -> Vec<Instruction> {
    let mut program = Vec::new();
    for number in 0..count {
        let mut operation = random_operation(random, config);
        let has_result = matches!(
            kind_of(operation.action),
            AccessKind::Load | AccessKind::Atomic
        );
        operation.destination.warp = (number % config.warps()).to_bits();
        operation.destination.register = match has_result && random.chance(90) {
            true => (4 * (number / config.warps())).to_bits(),
            false => bits(RZ),
        };
        let bytes = bytes_in(size_of(operation.action)) * (operation.modifiers.span.to_u32() + 1);
        let has_local = operation.action != Action::Atomic || bytes == 4 || risk > 0;
        let mut halves = vec![(
            operation,
            random_addresses(random, (bytes, has_local), config, risk),
        )];
        if operation.action == Action::Fence {
            halves[0].1.fill(0);
        } else if operation.action == Action::Shuffle {
            let mut stage = Operation {
                action: Action::Stage,
                execute_mask: bits(ones(32)),
                ..operation
            };
            stage.part.more = true;
            let places = Vec::from_iter((0..32).map(|thread| SHARED_WINDOW + 4 * thread));
            let reach = |own: usize| match shuffle_mode(&operation) {
                ShuffleMode::Up => &places[..=own],
                ShuffleMode::Down => &places[own..],
                _ => &places[..],
            };
            let wanted = (0..32).map(|own| random.pick(reach(own))).collect();
            halves = vec![(stage, places), (operation, wanted)];
        }
        for (operation, addresses) in halves {
            let thread = |address| {
                // Shared memory starts as zeros, so compare-and-swaps often succeed there.
                let scale = u32::from(random.chance(50));
                let [data, expected] =
                    [1, scale].map(|scale| [(); 4].map(|()| random.word() * scale));
                Thread {
                    address,
                    data,
                    expected,
                }
            };
            let (buffer, threads) = (
                program.len() as u32 % 4,
                addresses.into_iter().map(thread).collect(),
            );
            program.push(Instruction {
                operation,
                buffer,
                threads,
            });
        }
    }
    program
}

/// The passes of a program that has no bad address.
pub fn random_groups(random: &mut Random, config: &Config, count: u32) -> Vec<Lanes> {
    let program = random_program(random, config, count, 0);
    program.iter().flat_map(|it| it.groups(config)).collect()
}

fn random_operation(random: &mut Random, config: &Config) -> Operation {
    use Action::*;
    let others = [
        Load32,
        Store32,
        Atomic,
        Atomic,
        Atomic,
        CompareAndSwap16,
        Shuffle,
        Fence,
    ];
    let mut operation = random.operation(&[MEMORY_ACTIONS, others].concat(), config);
    let modifiers = &mut operation.modifiers;
    match operation.action {
        Load32 | Store32 => modifiers.span = bits(random.pick(&[0, 1, 3])),
        Atomic => (modifiers.atomic, modifiers.span) = random_atomic(random),
        CompareAndSwap16 => modifiers.atomic = AtomicOperation::CompareAndSwap,
        _ => {}
    }
    modifiers.constant &= kind_of(operation.action) == AccessKind::Load;
    operation.destination.predicate = bits(PT);
    if kind_of(operation.action) == AccessKind::Atomic {
        operation.execute_mask = random.some_of(0x8001_01cf).to_bits();
    }
    operation
}

/// By thread. They crowd together, so that they share lines, banks and bytes.
fn random_addresses(
    random: &mut Random,
    (bytes, has_local): (u32, bool),
    config: &Config,
    risk: u32,
) -> Vec<u32> {
    let end = config.memory_bytes();
    let regions = [
        (GUARD_PAGE_BYTES, 128),
        (end - 128, 128),
        (SHARED_WINDOW, SHARED_BYTES),
        (SHARED_WINDOW, SHARED_BYTES),
        (LOCAL_WINDOW, LOCAL_BYTES),
    ];
    let regions = &regions[..4 + usize::from(has_local)];
    let (usual, mixed) = (random.pick(regions), random.pick(&[0, 0, 50]));
    let spread = random.pick(&[None, Some(1), Some(4), Some(SHARED_BYTES)]);
    let address = |thread: u32| {
        let (start, size) = random
            .maybe(mixed, regions.iter().copied())
            .unwrap_or(usual);
        let offset = bytes * spread.map_or(thread, |spread| random.below(spread)) % size;
        let risky = [
            0,
            GUARD_PAGE_BYTES - bytes,
            end,
            start + size,
            start + 1,
            start + 2,
            start + 4,
            start ^ 1 << 31,
        ];
        random.maybe(risk, risky).unwrap_or(start + offset)
    };
    (0..32).map(address).collect()
}
