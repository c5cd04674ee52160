//! The signals that a report is drawn from.

use std::marker::PhantomData;
use std::ops::Range;

use heddle_sim::rtl::{Port, Ports, RtlError, Signals};

/// Which scheduler, of which core.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub core: usize,
    pub partition: usize,
}

/// Some signals of one block. In the path, `@` and `%` stand for the numbers of the core and the
/// partition, and `#` for that of the block, where there may be several or none. A `|` separates the
/// paths of blocks that are read one after the other.
trait Record: Sized {
    const PATH: &str;
    const FIELDS: &[&str];

    fn new(values: impl Iterator<Item = u64>) -> Self;
}

trait Field {
    fn new(value: u64) -> Self;
}

impl Field for bool {
    fn new(value: u64) -> Self {
        value != 0
    }
}

macro_rules! number_fields {
    ($($number:ty)+) => {$(
        impl Field for $number {
            fn new(value: u64) -> Self {
                value as Self
            }
        }
    )+};
}
number_fields!(u32 u64 usize);

/// Where each instance of a record is.
struct Bundle<R> {
    instances: Vec<Vec<Port>>,
    record: PhantomData<fn() -> R>,
}

impl<R: Record> Bundle<R> {
    fn find(signals: &Signals, place: Place) -> Result<Self, RtlError> {
        let paths = R::PATH.replace('@', &place.core.to_string());
        let mut instances = Vec::new();
        for path in paths.replace('%', &place.partition.to_string()).split('|') {
            let instance = |index: usize| -> Result<Vec<Port>, RtlError> {
                let name = |field| format!("{path}{field}").replace('#', &index.to_string());
                R::FIELDS.iter().map(|it| signals.port(&name(it))).collect()
            };
            match path.contains('#') {
                true => instances.extend((0..).map_while(|index| instance(index).ok())),
                false => instances.push(instance(0)?),
            }
        }
        Ok(Self {
            instances,
            record: PhantomData,
        })
    }

    fn has(signal: &str) -> bool {
        let rest = |path: &str| {
            path.split(['@', '%', '#']).try_fold(signal, |rest, piece| {
                let rest = rest.trim_start_matches(|it: char| it.is_ascii_digit());
                rest.strip_prefix(piece)
            })
        };
        (R::PATH.split('|').filter_map(rest)).any(|rest| R::FIELDS.contains(&rest))
    }

    fn read<'a>(&'a self, values: &'a Ports) -> impl Iterator<Item = R> + 'a {
        (self.instances.iter()).map(|ports| R::new(ports.iter().map(|&port| values.get(port))))
    }
}

/// Declares the records, a [`Cycle`] that has them all, and the [`Wires`] that read it.
macro_rules! records {
    ($(
        $(#[$about:meta])* $member:ident: $holder:ident<$record:ident> at $path:literal {
            $($(#[$meaning:meta])* $field:ident: $ty:ty = $name:literal,)+
        }
    )+) => {
        $(
            $(#[$about])*
            #[derive(Clone, Copy, Default)]
            pub(crate) struct $record {
                $($(#[$meaning])* pub $field: $ty,)+
            }

            impl Record for $record {
                const PATH: &str = $path;
                const FIELDS: &[&str] = &[$($name),+];

                fn new(mut values: impl Iterator<Item = u64>) -> Self {
                    Self { $($field: Field::new(values.next().unwrap_or(0))),+ }
                }
            }
        )+

        /// The signals' values in one cycle, for one partition. A warp has its number there.
        #[derive(Default)]
        pub(crate) struct Cycle {
            $(pub $member: $holder<$record>,)+
        }

        pub(crate) struct Wires {
            $($member: Bundle<$record>,)+
        }

        impl Wires {
            pub fn has(signal: &str) -> bool {
                $(Bundle::<$record>::has(signal))||+
            }

            pub fn find(signals: &Signals, place: Place) -> Result<Self, RtlError> {
                Ok(Self { $($member: Bundle::find(signals, place)?),+ })
            }

            pub fn read(&self, values: &Ports, cycle: &mut Cycle) {
                $(records!(@read $holder cycle.$member, self.$member.read(values));)+
            }
        }
    };
    (@read One $place:expr, $records:expr) => { $place = $records.next().unwrap_or_default() };
    (@read Vec $place:expr, $records:expr) => {{
        $place.clear();
        $place.extend($records)
    }};
}

type One<R> = R;

records! {
    counting: One<Counting> at "controller.counters.sets[0]." {
        stopped: bool = "stopped",
    }
    /// What a counter gains, two cycles late.
    steps: Vec<Step> at "controller.counters.sets[0].steps[#]." {
        amount: u64 = "q",
    }
    /// Each field has a bit for each warp.
    selector: One<Selector> at "cores[@].partitions[%].issue." {
        resident: u64 = "tracker.resident",
        running: u64 = "selector.running",
        occupied: u64 = "selector.buffer.occupied",
        at_second: u64 = "selector.buffer.at_second",
        clear: u64 = "selector.scoreboard_clear",
        reading: u64 = "selector.reading",
        waiting: u64 = "selector.at_barrier",
        computing: u64 = "selector.computing",
        in_pipeline: u64 = "selector.in_pipeline",
        unblocked: u64 = "selector.unblocked",
        candidates: u64 = "selector.ready",
    }
    /// By way, as are the issues.
    selections: Vec<Selection> at "cores[@].partitions[%].issue.pipeline.scalar_read.selected.|cores[@].partitions[%].issue.pipeline.second_way[#].scalar_read.selected." {
        valid: bool = "valid",
        warp: usize = "warp",
    }
    launch: One<WarpLaunch> at "cores[@].partitions[%].issue.divergence." {
        valid: bool = "started.valid",
        warp: usize = "new_warp.warp",
        x: u32 = "new_warp.context.block.x",
        y: u32 = "new_warp.context.block.y",
        z: u32 = "new_warp.context.block.z",
        warp_in_block: u32 = "new_warp.context.warp_in_block",
    }
    fill: One<Fill> at "cores[@].partitions[%].issue.buffer.instructions.fetched." {
        valid: bool = "valid",
        warp: usize = "warp",
        pc: u32 = "pc",
    }
    issues: Vec<Issue> at "cores[@].partitions[%].issue.pipeline.commit.|cores[@].partitions[%].issue.pipeline.second_way[#].commit." {
        valid: bool = "trace.valid",
        warp: usize = "trace.warp",
        pc: u32 = "trace.pc",
        active: u32 = "trace.active_mask",
        execute: u32 = "trace.execute_mask",
        sent: bool = "sent",
        flush: bool = "consume.flush",
        reserves: bool = "reserve.valid",
        register: u32 = "reserve.register",
        span: u32 = "reserve.span",
        predicate: u32 = "reserve.predicate",
        entry: u32 = "entry",
    }
    stack: One<StackWrite> at "cores[@].partitions[%].issue.trace.stack." {
        valid: bool = "valid",
        warp: usize = "warp",
        level: usize = "level",
        top: bool = "top",
        reconvergence_pc: u32 = "reconvergence_pc",
        next_pc: u32 = "next_pc",
        mask: u32 = "mask",
    }
    /// With `divergence=its`: threads that stop at a PC, and the states of their warp's threads.
    paths: Vec<PathChange> at "cores[@].partitions[%].issue.divergence.threads[#]." {
        warp: usize = "pcs.warp",
        parked: u32 = "pcs.park.threads",
        pc: u32 = "pcs.park.pc",
        live: u32 = "threads.q.live",
        blocked: u32 = "threads.q.blocked",
        yielded: u32 = "threads.q.yielded",
        at_barrier: u32 = "threads.q.at_barrier",
    }
    /// An instruction, or one part of it, enters a collector.
    accepts: Vec<Accept> at "cores[@].partitions[%].register_file.collectors[#]." {
        valid: bool = "filled.valid",
        warp: usize = "accept.payload.operation.destination.warp",
        pc: u32 = "accept.payload.operation.pc",
        part: u32 = "accept.payload.operation.part.index",
        more: bool = "accept.payload.operation.part.more",
        reads: u32 = "accept.payload.sources.reads",
    }
    collectors: Vec<Collector> at "cores[@].partitions[%].register_file.collectors[#]." {
        /// The next beat has its rows.
        offers: bool = "offer.slot.valid",
        starts_last: bool = "order.pop",
        /// A bit for the unit that is shown a beat.
        shown: u32 = "shown_unit.q",
        taken: bool = "taken",
    }
    /// These three are by collector, and then by its reader.
    reads: Vec<Read> at "cores[@].partitions[%].register_file.arbiter.reads[#]." {
        valid: bool = "valid",
        bank: u32 = "location.bank",
        first_thread: u32 = "first_thread",
    }
    grants: Vec<Grant> at "cores[@].partitions[%].register_file.arbiter.read_granted[#]" {
        is_set: bool = "",
    }
    /// The reader goes on to another operand.
    turns: Vec<Turn> at "cores[@].partitions[%].register_file.arbiter.next_operand[#]" {
        is_set: bool = "",
    }
    /// By unit.
    beats: Vec<Beat> at "cores[@].partitions[%].register_file.units[#].beat." {
        valid: bool = "valid",
        ready: bool = "ready",
        warp: usize = "payload.operation.destination.warp",
        pc: u32 = "payload.operation.pc",
        more: bool = "payload.operation.part.more",
        first_thread: u32 = "payload.first_thread",
        last: bool = "payload.last",
    }
    completions: Vec<Completion> at "cores[@].partitions[%].issue.register_file.completions[#]." {
        valid: bool = "valid",
        warp: usize = "destination.warp",
        register: u32 = "destination.register",
        span: u32 = "destination.span",
        predicate: u32 = "destination.predicate",
    }
    writes: Vec<BankWrite> at "cores[@].partitions[%].register_file.trace[#].write." {
        valid: bool = "valid",
        warp: u32 = "warp",
        register: u32 = "register",
        first_thread: u32 = "first_thread",
    }
    writers: Vec<BankWriter> at "cores[@].partitions[%].register_file.write_arbiter.writers[#]" {
        unit: u32 = "",
    }
    /// Of the whole core.
    access: One<Access> at "cores[@].trace.load_store.access." {
        valid: bool = "valid",
        pc: u32 = "pc",
        kind: u32 = "kind",
        space: u32 = "space",
        replay: bool = "replay",
        warp: u32 = "warp",
        first_thread: u32 = "first_thread",
        lanes: u32 = "lanes",
    }
    /// Of the whole core too: what the L1 makes of a request for global memory.
    lookup: One<Lookup> at "cores[@].trace.cache." {
        valid: bool = "valid",
        outcome: u32 = "outcome",
    }
    /// Of the whole GPU, by memory partition: the request that a slice of the L2 takes.
    slices: Vec<Slice> at "trace[0].slices[#]." {
        takes: bool = "takes",
        core: u32 = "core",
    }
}

impl Cycle {
    /// A collector's places in `reads`. Only the last may have fewer than the others.
    pub fn readers(&self, collector: usize) -> Range<usize> {
        let most = self.reads.len().div_ceil(self.collectors.len());
        collector * most..self.reads.len().min((collector + 1) * most)
    }
}
