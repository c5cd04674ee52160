//! The signals that a report is drawn from.

use std::marker::PhantomData;

use heddle_sim::rtl::{Port, Ports, RtlError, Signals};

/// Some signals of one block. A `#` in the path stands for the number of the block, if there are
/// several.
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
    fn find(signals: &Signals) -> Result<Self, RtlError> {
        let instance = |index: usize| -> Result<Vec<Port>, RtlError> {
            let name = |field| format!("{}{field}", R::PATH).replace('#', &index.to_string());
            R::FIELDS.iter().map(|it| signals.port(&name(it))).collect()
        };
        let mut instances = vec![instance(0)?];
        if R::PATH.contains('#') {
            instances.extend((1..).map_while(|index| instance(index).ok()));
        }
        Ok(Self {
            instances,
            record: PhantomData,
        })
    }

    fn has(signal: &str) -> bool {
        let rest = match R::PATH.split_once('#') {
            None => signal.strip_prefix(R::PATH),
            Some((before, after)) => signal.strip_prefix(before).and_then(|rest| {
                let rest = rest.trim_start_matches(|it: char| it.is_ascii_digit());
                rest.strip_prefix(after)
            }),
        };
        rest.is_some_and(|rest| R::FIELDS.contains(&rest))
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

        /// The signals' values in one cycle.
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

            pub fn find(signals: &Signals) -> Result<Self, RtlError> {
                Ok(Self { $($member: Bundle::find(signals)?),+ })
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
    counting: One<Counting> at "counters." {
        stopped: bool = "stopped",
    }
    /// What a counter gains, two cycles late.
    steps: Vec<Step> at "counters.steps[#]." {
        amount: u64 = "q",
    }
    /// Each field but the last three has a bit for each warp.
    selector: One<Selector> at "core.issue." {
        resident: u64 = "resident",
        running: u64 = "selector.running",
        occupied: u64 = "selector.buffer.occupied",
        at_second: u64 = "selector.buffer.at_second",
        arithmetic: u64 = "selector.buffer.arithmetic",
        memory: u64 = "selector.buffer.memory",
        clear: u64 = "selector.clear",
        reading: u64 = "selector.reading",
        waiting: u64 = "selector.waiting",
        computing: u64 = "selector.computing",
        in_pipeline: u64 = "selector.in_pipeline",
        unblocked: u64 = "selector.unblocked",
        candidates: u64 = "selector.candidates",
        has_selected: bool = "selector.selected.valid",
        selected: usize = "selector.selected.warp",
        slot: u64 = "slot",
    }
    launch: One<WarpLaunch> at "core.trace.launch." {
        valid: bool = "valid",
        warp: usize = "warp",
        x: u32 = "context.block.x",
        y: u32 = "context.block.y",
        z: u32 = "context.block.z",
        warp_in_block: u32 = "context.warp_in_block",
    }
    fill: One<Fill> at "core.issue.buffer.fill." {
        valid: bool = "valid",
        warp: usize = "warp",
        pc: u32 = "pc",
    }
    issue: One<Issue> at "core.issue.commit." {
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
    stack: One<StackWrite> at "core.trace.stack." {
        valid: bool = "valid",
        warp: usize = "warp",
        level: usize = "level",
        top: bool = "top",
        reconvergence_pc: u32 = "reconvergence_pc",
        next_pc: u32 = "next_pc",
        mask: u32 = "mask",
    }
    /// An instruction, or one part of it, enters a collector.
    accepts: Vec<Accept> at "core.register_file.collectors[#]." {
        valid: bool = "filled.valid",
        slot: usize = "filled.index",
        warp: usize = "accept.payload.operation.destination.warp",
        pc: u32 = "accept.payload.operation.pc",
        part: u32 = "accept.payload.operation.part.index",
        more: bool = "accept.payload.operation.part.more",
        reads: u32 = "accept.payload.reads",
    }
    collectors: Vec<Collector> at "core.register_file.collectors[#]." {
        reads: bool = "read.valid",
        bank: u32 = "read.location.bank",
        first_thread: u32 = "read.first_thread",
        /// A bit for each of `a`, `b` and `c`.
        operand: u32 = "current.q",
        granted: bool = "granted",
        collected: bool = "collected.valid",
        collected_warp: usize = "collected.warp",
        first_occupied: bool = "slots[0].q.occupied",
        second_occupied: bool = "slots[1].q.occupied",
        /// The slot `shown` sends a beat to its unit.
        showing: bool = "showing.q",
        shown: u32 = "shown.q.slot",
    }
    /// By unit, with memory first.
    beats: Vec<Beat> at "core.register_file.beats[#]." {
        valid: bool = "valid",
        ready: bool = "ready",
        warp: usize = "payload.operation.destination.warp",
        pc: u32 = "payload.operation.pc",
        more: bool = "payload.operation.part.more",
        first_thread: u32 = "payload.first_thread",
        last: bool = "payload.last",
    }
    completions: Vec<Completion> at "core.issue.completions[#]." {
        valid: bool = "valid",
        warp: usize = "destination.warp",
        register: u32 = "destination.register",
        span: u32 = "destination.span",
        predicate: u32 = "destination.predicate",
    }
    writes: Vec<BankWrite> at "core.register_file.bank_writes[#]." {
        valid: bool = "valid",
        warp: u32 = "warp",
        register: u32 = "register",
        first_thread: u32 = "first_thread",
    }
    writers: Vec<BankWriter> at "core.register_file.arbiter.bank_writer[#]" {
        unit: u32 = "",
    }
    access: One<Access> at "core.trace.access." {
        valid: bool = "valid",
        pc: u32 = "pc",
        kind: u32 = "kind",
        space: u32 = "space",
        replay: bool = "replay",
    }
}
