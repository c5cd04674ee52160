//! Turns a load/store unit's part of the trace port into [`Event`]s.

use std::collections::VecDeque;

use heddle_engine::{Ports, RtlError};
use heddle_hw::ports::{AccessKind, Space, by, sector_words};
use heddle_hw::primitives::Dimension;
use heddle_isa::Config;
use heddle_isa::abi::LINE_BYTES;
use heddle_model::lanes::{self, LANES, Words};

use super::record::{Record, Row};
use crate::Event;

/// The reads of one group of an atomic, which has yet to store. There is one for each word.
pub(super) struct Atomic {
    reads: Vec<Event>,
    line: u32,
    is_local: bool,
}

impl Atomic {
    /// Adds its stores, given the row of `words` that it has left.
    pub fn store(self, words: &[u32], events: &mut Vec<Event>) {
        for mut event in self.reads {
            if let Event::Access {
                store,
                addresses,
                data,
                ..
            } = &mut event
            {
                *store = true;
                *data = lanes::words(|thread| {
                    let address = addresses[thread];
                    let place = if self.is_local {
                        thread
                    } else {
                        address as usize / 4
                    };
                    words[place % words.len()] >> (address % 4 * 8)
                });
            }
            events.push(event);
        }
    }
}

pub(super) struct Accesses {
    first_slot: usize,
    access: Record<6>,
    addresses: Row,
    columns: Vec<Record<3>>,
    result: Record<1>,
    result_words: Row,
    lanes: usize,
    sector_words: usize,
    has_peers: bool,
    /// The atomics that the cache is to do, those on shared memory, and those on their way to the L2.
    cached: VecDeque<Atomic>,
    shared: VecDeque<Atomic>,
    remote: VecDeque<Atomic>,
}

impl Accesses {
    pub fn new(ports: &Ports, config: &Config, core: u32) -> Result<Self, RtlError> {
        let path = |name: &str| format!("trace[0].cores[{core}].{name}");
        let column = |index| {
            let path = path(&format!("load_store.columns[{index}]"));
            Record::new(ports, &path, ["lane", "part", "data"])
        };
        let fields = ["warp", "pc", "kind", "space", "spread", "first_thread"];
        let columns = by::Column::count(config);
        Ok(Self {
            first_slot: (core * config.warps()) as usize,
            access: Record::new(ports, &path("load_store.access"), fields)?,
            addresses: Row::new(
                ports,
                &path("load_store.addresses"),
                config.access_threads(),
            )?,
            columns: (0..columns).map(column).collect::<Result<_, _>>()?,
            result: Record::new(ports, &path("atomic"), ["shared"])?,
            result_words: Row::new(ports, &path("atomic_words"), columns)?,
            lanes: config.lanes() as usize,
            sector_words: sector_words(config) as usize,
            has_peers: config.cores() > 1,
            cached: VecDeque::new(),
            shared: VecDeque::new(),
            remote: VecDeque::new(),
        })
    }

    /// The core has stopped, and shows no more results.
    pub fn forget(&mut self) {
        self.cached.clear();
        self.shared.clear();
        self.remote.clear();
    }

    /// The oldest atomic on `line` that the L2 had yet to take.
    pub fn take_remote(&mut self, line: u32) -> Option<Atomic> {
        let oldest = self.remote.iter().position(|it| it.line == line)?;
        self.remote.remove(oldest)
    }

    pub fn read(&mut self, ports: &Ports, events: &mut Vec<Event>) {
        if let Some([shared]) = self.result.read(ports) {
            let (queue, width) = match shared {
                0 => (&mut self.cached, self.sector_words),
                _ => (&mut self.shared, self.columns.len()),
            };
            if let Some(atomic) = queue.pop_front() {
                atomic.store(&self.result_words.read(ports, 0)[..width], events);
            }
        }
        let Some([warp, pc, kind, space, spread, first_thread]) = self.access.read(ports) else {
            return;
        };
        let mut parts: [(u32, Words); 4] = [(0, [0; LANES]); 4];
        for [lane, part, data] in self.columns.iter().filter_map(|it| it.read(ports)) {
            let (thread, (mask, words)) = (
                (first_thread + lane) as usize % LANES,
                &mut parts[part as usize],
            );
            *mask |= 1 << thread;
            words[thread] = data;
        }
        let (addresses, start) = (self.addresses.read(ports, first_thread), events.len());
        // On the scalar path, a thread stands for those whose numbers differ only in some bits.
        let proxy = |thread: usize| thread & !(spread as usize * self.lanes);
        let atomic = kind == AccessKind::Atomic as u32;
        for (part, &(mask, data)) in (0..).zip(&parts).filter(|(_, it)| it.0 != 0) {
            events.push(Event::Access {
                slot: self.first_slot + warp as usize,
                pc,
                store: kind == AccessKind::Store as u32,
                atomic,
                part,
                mask: (0..LANES).map(|it| (mask >> proxy(it) & 1) << it).sum(),
                addresses: lanes::words(|thread| {
                    addresses[proxy(thread)].wrapping_add(4 * u32::from(part))
                }),
                data,
            });
        }
        if atomic {
            let queue = match space {
                _ if space == Space::Shared as u32 => &mut self.shared,
                _ if space == Space::Global as u32 && self.has_peers => &mut self.remote,
                _ => &mut self.cached,
            };
            queue.push_back(Atomic {
                reads: events[start..].to_vec(),
                line: addresses[lanes::first(parts[0].0) % LANES] / LINE_BYTES,
                is_local: space == Space::Local as u32,
            });
        }
    }
}
