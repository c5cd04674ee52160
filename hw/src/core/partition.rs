//! A partition is one warp scheduler and all that it owns: its share of the warps, their registers,
//! and a group of lanes. A core has `schedulers` of them, which share fetch, barriers and memory.
//!
//! ```text
//!    .-> fetch scheduler -> (fetch) -.
//!    |                               v
//!    '-------------------------- issue stage <-> (dispatcher), (block barriers)
//!                            ^       ^ |
//!                            |       | v
//!                 predicates |  register file <-> (load/store unit)
//!                            |       ^ |
//!                            |       | v
//!                      arithmetic unit, and any added units
//! ```
//!
//! The parts in brackets are outside the partition.

use heddle_isa::abi::{REGISTER_GROUP, WARP_SIZE};

use super::fetch::FetchScheduler;
use super::issue::IssueStage;
use super::register_file::{RegisterFile, ToRegisterFile};
use crate::prelude::*;
use crate::units::ExecutionUnits;

/// `config`, cut down to one partition's warps and registers.
fn partition_config(config: &Config) -> Config {
    let registers = config.scheduler_register_groups() * REGISTER_GROUP * WARP_SIZE;
    let settings = [
        format!("warps={}", config.scheduler_warps()),
        format!("registers={registers}"),
        "schedulers=1".to_owned(),
    ];
    (config.clone().with(settings)).expect("every scheduler has a warp and a group of registers")
}

/// Issues its warps' instructions, reads their operands, and executes them.
///
/// It numbers its own warps from 0, so all partitions are identical.
#[derive(LogicBlock, Default)]
pub struct Partition {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// Which core it is in.
    pub core: Signal<In, CoreIdentity>,
    pub setup: Signal<In, LaunchSetup>,
    pub constant_write: Signal<In, ConstantWrite>,
    pub port: PartitionPort,
    /// The texture unit's way to memory, if there is one.
    pub textures: Vec<ToData>,
    pub counts: Signal<Out, Counts>,
    pub trace: PartitionTracePort,

    fetch_scheduler: FetchScheduler,
    // Boxed, so that constructing them does not overflow the program's own stack.
    issue: Box<IssueStage>,
    register_file: Box<RegisterFile>,
    units: ExecutionUnits,
    tag: Tag<Self>,
}

impl Partition {
    /// `config` is the whole core's.
    pub fn new(config: &Config) -> Self {
        let own = partition_config(config);
        Self {
            port: PartitionPort::new(config),
            textures: only_if(config.texture_units() > 0, ToData::default),
            trace: PartitionTracePort::new(config),
            fetch_scheduler: FetchScheduler::new(&own),
            issue: Box::new(IssueStage::new(&own)),
            register_file: Box::new(RegisterFile::new(&own)),
            // Not `own`: the table of `threadIdx` covers a thread block, which spans partitions.
            units: ExecutionUnits::new(config),
            ..Self::default()
        }
    }
}

impl Logic for Partition {
    #[hdl_gen]
    #[rustfmt::skip]
    fn update(&mut self) {
        clock!(self, clock, fetch_scheduler, issue, register_file, units);
        self.fetch_scheduler.reset.next = self.reset.val();
        self.issue.reset.next = self.reset.val();
        self.register_file.reset.next = self.reset.val();
        self.units.reset.next = self.reset.val();

        // The fetch loop: a warp that runs out of instructions, or branches, gets two more.
        self.fetch_scheduler.early_refill.next = self.issue.early_refill.val();
        self.fetch_scheduler.refill.next = self.issue.refill.val();
        self.fetch_scheduler.redirect.next = self.issue.redirect.val();
        ToLookup::link(&mut self.port.fetch.lookup, &mut self.fetch_scheduler.cache);
        ToInstructions::link(&mut self.port.fetch.instructions, &mut self.issue.instructions);

        // The dispatcher starts warps, and tells the lanes each thread's `threadIdx`.
        ToDispatcher::link(&mut self.port.dispatcher, &mut self.issue.dispatcher);
        self.units.numbering.next = self.port.dispatcher.numbering.val();

        // The issue loop.
        ToBarriers::link(&mut self.port.barriers, &mut self.issue.barriers);
        self.issue.constant_write.next = self.constant_write.val();
        self.issue.core.next = self.core.val();
        self.units.stream.next = self.core.val().stream;
        self.issue.setup.next = self.setup.val();
        self.issue.wakeup.next = self.units.wakeup.val();
        self.issue.cache_event.next = self.port.cache_event.val();
        ToRegisterFile::join(&mut self.issue.register_file, &mut self.register_file.port);

        // The register-access loop. Unit 0 is the load/store unit, and the rest are the partition's own.
        ToUnit::link(&mut self.port.load_store, &mut self.register_file.units[0]);
        for unit in 1..self.register_file.units.len() {
            ToUnit::join(&mut self.register_file.units[unit], &mut self.units.ports[unit - 1]);
        }

        for built in 0..self.textures.len() {
            ToData::link(&mut self.textures[built], &mut self.units.textures[built]);
        }

        // The scalar path.
        self.units.layout.next = self.issue.layout.val();
        for bank in 0..self.units.offsets.len() {
            self.register_file.offsets[bank].next = self.units.offsets[bank].val();
        }

        // Predicates live in the issue stage, so they bypass the register file. So does the mask
        // of a `__syncwarp`.
        self.issue.predicate_write.next = self.units.predicate_write.val();
        self.issue.member_mask.next = self.units.member_mask.val();

        // What the partition reports: a fault, its counts and its trace.
        self.port.fault.next = self.issue.fault.val();
        self.counts.next = self.issue.counts.val() | self.register_file.counts.val() | self.units.counts.val();
        self.trace.events.next = self.issue.trace.val();
        self.trace.slot.next = self.issue.slot.val();
        self.trace.stall.next = self.issue.stall.val();
        for bank in 0..self.trace.banks.len() {
            BankTracePort::link(&mut self.trace.banks[bank], &mut self.register_file.trace[bank]);
        }
    }
}
