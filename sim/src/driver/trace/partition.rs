//! Turns a partition's part of the trace port into [`Event`]s.

use heddle_engine::{Port, Ports, RtlError};
use heddle_hw::ports::by::BANKS;
use heddle_isa::Config;
use heddle_isa::encoding::NO_RECONVERGENCE;

use super::record::{Record, Row};
use crate::timing::Stall;
use crate::{Event, StackEntry};

pub(super) struct Partition {
    /// The slot of its warp 0, and the distance to each next one.
    first_slot: usize,
    stride: usize,
    /// By way.
    issues: Vec<Record<4>>,
    stack: Record<6>,
    writes: Vec<(Record<4>, Row)>,
    predicate: Record<4>,
    retire: Record<1>,
    /// The fields of a [`Stall`].
    stall: [Port; 4],
}

impl Partition {
    pub fn new(ports: &Ports, config: &Config, core: u32, index: u32) -> Result<Self, RtlError> {
        let write = |bank| {
            let fields = ["warp", "register", "first_thread", "lanes"];
            let place = format!("trace[0].cores[{core}].partitions[{index}].banks[{bank}]");
            Ok((
                Record::new(ports, &format!("{place}.write"), fields)?,
                Row::new(ports, &format!("{place}.data"), config.lanes())?,
            ))
        };
        let path = |name| format!("trace[0].cores[{core}].partitions[{index}].events.{name}");
        let issue = |name| {
            Record::new(
                ports,
                &path(name),
                ["warp", "pc", "active_mask", "execute_mask"],
            )
        };
        let ways = ["issue", "second_issue"]
            .into_iter()
            .take(config.issue_width() as usize);
        let stack = [
            "warp",
            "level",
            "top",
            "reconvergence_pc",
            "next_pc",
            "mask",
        ];
        let predicate = ["warp", "predicate", "mask", "value"];
        let port = |name| {
            ports.port(&format!(
                "trace[0].cores[{core}].partitions[{index}].{name}"
            ))
        };
        Ok(Self {
            stall: [
                port("slot")?,
                port("stall.warps")?,
                port("stall.at_barrier")?,
                port("stall.busy_units")?,
            ],
            first_slot: (core * config.warps() + index) as usize,
            stride: config.schedulers() as usize,
            issues: ways.map(issue).collect::<Result<_, _>>()?,
            stack: Record::new(ports, &path("stack"), stack)?,
            writes: (0..BANKS).map(write).collect::<Result<_, RtlError>>()?,
            predicate: Record::new(ports, &path("predicate"), predicate)?,
            retire: Record::new(ports, &path("retire"), ["warp"])?,
        })
    }

    pub fn stall(&self, ports: &Ports) -> Stall {
        let [slot, warps, at_barrier, busy_units] = self.stall.map(|it| ports.get(it));
        Stall {
            slot,
            warps,
            at_barrier,
            busy_units,
        }
    }

    pub fn read(&self, ports: &Ports, events: &mut Vec<Event>) {
        let slot = |warp: u32| self.first_slot + warp as usize * self.stride;
        for (bank, (write, data)) in self.writes.iter().enumerate() {
            if let Some([warp, register, first_thread, lanes @ (1..)]) = write.read(ports) {
                events.push(Event::RegisterWrite {
                    slot: slot(warp),
                    bank,
                    register: register as usize,
                    mask: lanes << first_thread,
                    values: data.read(ports, first_thread),
                });
            }
        }
        if let Some([warp, predicate, mask @ (1..), values]) = self.predicate.read(ports) {
            events.push(Event::PredicateWrite {
                slot: slot(warp),
                predicate: predicate as usize,
                mask,
                values,
            });
        }
        if let Some([warp]) = self.retire.read(ports) {
            events.push(Event::Retire { slot: slot(warp) });
        }
        for issue in &self.issues {
            if let Some([warp, pc, active, execute]) = issue.read(ports) {
                events.push(Event::Issue {
                    slot: slot(warp),
                    pc,
                    active,
                    execute,
                });
            }
        }
        if let Some([warp, depth, top, point, pc, mask]) = self.stack.read(ports) {
            events.push(Event::StackWrite {
                slot: slot(warp),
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
