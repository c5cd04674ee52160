//! Turns the trace port into [`Event`]s.

use heddle_hw::register_file::BANKS;
use heddle_hw::trace::AccessKind;
use heddle_isa::encoding::NO_RECONVERGENCE;
use heddle_isa::{Config, Dim3};

use crate::lanes::{LANES, Words};
use crate::rtl::{Port, Ports, RtlError};
use crate::{Event, StackEntry};

/// A struct on the trace port: its `valid` bit, and `N` other fields.
struct Record<const N: usize> {
    valid: Port,
    fields: [Port; N],
}

impl<const N: usize> Record<N> {
    fn new(ports: &Ports, path: &str, names: [&str; N]) -> Result<Self, RtlError> {
        let valid = ports.port(&format!("{path}.valid"))?;
        let mut fields = [valid; N];
        for (field, name) in fields.iter_mut().zip(names) {
            *field = ports.port(&format!("{path}.{name}"))?;
        }
        Ok(Self { valid, fields })
    }

    #[inline]
    fn read(&self, ports: &Ports) -> Option<[u32; N]> {
        if ports.get(self.valid) == 0 {
            return None;
        }
        let mut values = [0; N];
        for (value, &field) in values.iter_mut().zip(&self.fields) {
            *value = ports.get(field) as u32;
        }
        Some(values)
    }
}

/// A word for each lane.
struct Row(Vec<Port>);

impl Row {
    fn new(ports: &Ports, path: &str, config: &Config) -> Result<Self, RtlError> {
        let lanes = (0..config.lanes()).map(|lane| ports.port(&format!("{path}[{lane}]")));
        lanes.collect::<Result<_, _>>().map(Self)
    }

    /// The words, at the places of the threads that are in the lanes.
    fn read(&self, ports: &Ports, first_thread: u32) -> Words {
        let mut words = [0; LANES];
        for (word, &lane) in words[first_thread as usize..].iter_mut().zip(&self.0) {
            *word = ports.get(lane) as u32;
        }
        words
    }
}

pub(super) struct TracePort {
    /// The trace means nothing while this is low.
    pub running: Port,
    launch: Record<6>,
    issue: Record<4>,
    stack: Record<6>,
    writes: Vec<(Record<4>, Row)>,
    predicate: Record<4>,
    access: Record<6>,
    access_address: Row,
    access_data: Row,
    retire: Record<1>,
}

impl TracePort {
    pub fn new(ports: &Ports, config: &Config) -> Result<Self, RtlError> {
        let write = |bank| {
            let fields = ["warp", "register", "first_thread", "lanes"];
            let record = Record::new(ports, &format!("trace_write[{bank}]"), fields)?;
            Ok((
                record,
                Row::new(ports, &format!("trace_write_data[{bank}]"), config)?,
            ))
        };
        let launch = [
            "warp",
            "context.block.x",
            "context.block.y",
            "context.block.z",
            "context.warp_in_block",
            "threads",
        ];
        let issue = ["warp", "pc", "active_mask", "execute_mask"];
        let stack = [
            "warp",
            "level",
            "top",
            "reconvergence_pc",
            "next_pc",
            "mask",
        ];
        let predicate = ["warp", "predicate", "mask", "value"];
        let access = ["warp", "pc", "kind", "part", "first_thread", "lanes"];
        Ok(Self {
            running: ports.port("trace_running[0]")?,
            launch: Record::new(ports, "trace[0].launch", launch)?,
            issue: Record::new(ports, "trace[0].issue", issue)?,
            stack: Record::new(ports, "trace[0].stack", stack)?,
            writes: (0..BANKS).map(write).collect::<Result<_, RtlError>>()?,
            predicate: Record::new(ports, "trace[0].predicate", predicate)?,
            access: Record::new(ports, "trace[0].access", access)?,
            access_address: Row::new(ports, "trace_access_address", config)?,
            access_data: Row::new(ports, "trace_access_data", config)?,
            retire: Record::new(ports, "trace[0].retire", ["warp"])?,
        })
    }

    /// Adds this cycle's events to `events`, each before any that may depend on it.
    pub fn read(&self, ports: &Ports, events: &mut Vec<Event>) {
        if let Some([slot, pc, kind, part, first_thread, lanes]) = self.access.read(ports) {
            let is = |kinds: [AccessKind; 2]| kinds.iter().any(|&other| other as u32 == kind);
            events.push(Event::Access {
                slot: slot as usize,
                pc,
                store: is([AccessKind::Store, AccessKind::AtomicWrite]),
                atomic: is([AccessKind::AtomicRead, AccessKind::AtomicWrite]),
                part: part as u8,
                mask: lanes << first_thread,
                addresses: self.access_address.read(ports, first_thread),
                data: self.access_data.read(ports, first_thread),
            });
        }
        for (bank, (write, data)) in self.writes.iter().enumerate() {
            if let Some([slot, register, first_thread, lanes @ (1..)]) = write.read(ports) {
                events.push(Event::RegisterWrite {
                    slot: slot as usize,
                    bank,
                    register: register as usize,
                    mask: lanes << first_thread,
                    values: data.read(ports, first_thread),
                });
            }
        }
        if let Some([slot, predicate, mask @ (1..), values]) = self.predicate.read(ports) {
            events.push(Event::PredicateWrite {
                slot: slot as usize,
                predicate: predicate as usize,
                mask,
                values,
            });
        }
        if let Some([slot]) = self.retire.read(ports) {
            let slot = slot as usize;
            events.push(Event::Retire { slot });
        }
        if let Some([slot, x, y, z, warp, mask]) = self.launch.read(ports) {
            events.push(Event::Launch {
                slot: slot as usize,
                block: Dim3::new(x, y, z),
                warp,
                mask,
            });
        }
        if let Some([slot, pc, active, execute]) = self.issue.read(ports) {
            events.push(Event::Issue {
                slot: slot as usize,
                pc,
                active,
                execute,
            });
        }
        if let Some([slot, depth, top, point, pc, mask]) = self.stack.read(ports) {
            events.push(Event::StackWrite {
                slot: slot as usize,
                depth: depth as usize,
                top: top != 0,
                entry: StackEntry {
                    reconvergence_pc: (point != NO_RECONVERGENCE).then_some(point),
                    pc,
                    mask,
                },
            });
        }
    }
}
