//! Turns the trace port into [`Event`]s.

mod accesses;
mod partition;
mod record;

use std::collections::VecDeque;

use heddle_engine::{Port, Ports, RtlError};
use heddle_hw::memory::interconnect::device_address;
use heddle_hw::ports::CacheOutcome;
use heddle_isa::abi::LINE_BYTES;
use heddle_isa::{Config, Dim3};

use self::accesses::{Accesses, Atomic};
use self::partition::Partition;
use self::record::Record;
use crate::lockstep::CacheEvent;
use crate::timing::CoreCycle;
use crate::{DramCycle, Event};

/// One core's part of the port.
struct Core {
    first_slot: usize,
    /// While it is running: its stream.
    lease: Record<1>,
    launch: Record<6>,
    lookup: Record<2>,
    accesses: Accesses,
    partitions: Vec<Partition>,
}

impl Core {
    fn new(ports: &Ports, config: &Config, core: u32) -> Result<Self, RtlError> {
        let launch = [
            "warp",
            "context.block.x",
            "context.block.y",
            "context.block.z",
            "context.warp_in_block",
            "threads",
        ];
        let path = format!("trace[0].cores[{core}]");
        let partition = |index| Partition::new(ports, config, core, index);
        Ok(Self {
            first_slot: (core * config.warps()) as usize,
            lease: Record::when(ports, &path, "running", ["stream"])?,
            launch: Record::new(ports, &format!("{path}.new_warp"), launch)?,
            lookup: Record::new(ports, &format!("{path}.cache"), ["outcome", "slot"])?,
            accesses: Accesses::new(ports, config, core)?,
            partitions: (0..config.schedulers())
                .map(partition)
                .collect::<Result<_, _>>()?,
        })
    }

    fn read(&mut self, ports: &Ports, events: &mut Vec<Event>) {
        self.accesses.read(ports, events);
        for partition in &self.partitions {
            partition.read(ports, events);
        }
        if let Some([slot, x, y, z, warp, mask]) = self.launch.read(ports) {
            events.push(Event::Launch {
                slot: self.first_slot + slot as usize,
                block: Dim3::new(x, y, z),
                warp,
                mask,
            });
        }
    }

    fn cache_event(&self, ports: &Ports) -> Option<CacheEvent> {
        self.lookup
            .read(ports)
            .map(|[outcome, slot]| match outcome {
                _ if outcome == CacheOutcome::Hit as u32 => CacheEvent::Hit,
                _ if outcome == CacheOutcome::Miss as u32 => CacheEvent::Miss(slot),
                _ => CacheEvent::Passes,
            })
    }
}

/// The part of one slice of the L2.
struct Slice {
    takes: Record<3>,
    stores: Port,
    words: Port,
    /// The atomics that it has taken and not finished. One has no reads if its core has been stopped.
    atomics: VecDeque<Option<Atomic>>,
}

impl Slice {
    fn new(ports: &Ports, index: u32) -> Result<Self, RtlError> {
        let path = format!("trace[0].slices[{index}]");
        Ok(Self {
            takes: Record::when(ports, &path, "takes", ["core", "line", "is_atomic"])?,
            stores: ports.port(&format!("{path}.stores"))?,
            words: ports.port(&format!("{path}.words"))?,
            atomics: VecDeque::new(),
        })
    }
}

/// What the port shows in one cycle.
#[derive(Default)]
pub(super) struct Happenings {
    /// By core: its stream, if it is running.
    pub streams: Vec<Option<usize>>,
    /// Each before any that may depend on it.
    pub events: Vec<Event>,
    /// Each with its core. With one core there are none, since its accesses take effect in order.
    pub cache_events: Vec<(usize, CacheEvent)>,
    /// By core. That of one which is not running is stale.
    pub cores: Vec<CoreCycle>,
    /// By memory partition.
    pub drams: Vec<DramCycle>,
}

pub(super) struct TracePort {
    /// A bit for each stream whose cycles count. The trace means nothing without one.
    pub running: Port,
    config: Config,
    cores: Vec<Core>,
    /// With several cores.
    slices: Vec<Slice>,
}

impl TracePort {
    pub fn new(ports: &Ports, config: &Config) -> Result<Self, RtlError> {
        let cores = (0..config.cores()).map(|core| Core::new(ports, config, core));
        let slices = (0..config.memory_partitions()).filter(|_| config.cores() > 1);
        Ok(Self {
            running: ports.port("trace[0].running")?,
            config: config.clone(),
            cores: cores.collect::<Result<_, _>>()?,
            slices: slices
                .map(|index| Slice::new(ports, index))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Forgets what launches that were stopped have left.
    pub fn restart(&mut self) {
        self.cores
            .iter_mut()
            .for_each(|core| core.accesses.forget());
        self.slices
            .iter_mut()
            .for_each(|slice| slice.atomics.clear());
    }

    pub fn read(&mut self, ports: &Ports, seen: &mut Happenings) {
        seen.streams.clear();
        seen.cores.resize_with(self.cores.len(), CoreCycle::default);
        for (index, core) in self.cores.iter_mut().enumerate() {
            let stream = core.lease.read(ports).map(|[stream]| stream as usize);
            seen.streams.push(stream);
            if stream.is_none() {
                core.accesses.forget();
                continue;
            }
            core.read(ports, &mut seen.events);
            let CoreCycle { stalls, lookup } = &mut seen.cores[index];
            stalls.clear();
            stalls.extend(core.partitions.iter().map(|it| it.stall(ports)));
            *lookup = core.cache_event(ports);
            if !self.slices.is_empty() {
                seen.cache_events.extend(lookup.map(|it| (index, it)));
            }
        }
        for (index, slice) in (0..).zip(&mut self.slices) {
            if ports.get(slice.stores) != 0
                && let Some(Some(atomic)) = slice.atomics.pop_front()
            {
                let word = |word| ports.get(slice.words.slice(32 * word, 32)) as u32;
                atomic.store(&std::array::from_fn::<_, 8, _>(word), &mut seen.events);
            }
            if let Some([core, line, is_atomic]) = slice.takes.read(ports) {
                let line = device_address(&self.config, index, line * LINE_BYTES) / LINE_BYTES;
                seen.cache_events
                    .push((core as usize, CacheEvent::Taken(line)));
                if is_atomic != 0 {
                    let core = self.cores.get_mut(core as usize);
                    slice
                        .atomics
                        .push_back(core.and_then(|it| it.accesses.take_remote(line)));
                }
            }
        }
    }
}
