//! Gives each value a register, a predicate or a slot of local memory.
//!
//! The fewer registers a kernel uses, the more warps a core holds, so each value takes the lowest
//! one that is free. Values that an edge or a guard would have to copy share a register if they can.

mod banks;
mod colour;
mod demote;
mod pressure;
mod runs;
mod spill;
mod webs;

use std::collections::BTreeMap;

use colour::Task;
use heddle_isa::{Opcode, Predicate, Register};
use rustc_hash::FxHashMap;
use webs::Webs;

use crate::error::Result;
use crate::ir::{BlockId, Class, Flow, Function, Liveness, Value};

/// The lowest limit that a kernel can meet, beside its runs: an instruction's sources, and the register
/// through which edges copy to slots.
const LEAST_REGISTERS: usize = pressure::LEAST + 1;

/// The kind of place in which a value is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Predicate,
    Register,
    /// A register of a run.
    Run,
    Slot,
}

/// Where a word is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Register(Register),
    /// A word of local memory, counted from the end of the kernel's own.
    Slot(u32),
}

pub(crate) struct Assignment {
    homes: Vec<Home>,
    colours: Vec<u32>,
    pub slots: u32,
    /// A register that holds no value, if there are slots and edges with arguments.
    pub scratch: Register,
    /// By block and index: the values that live through each call.
    pub kept: FxHashMap<(BlockId, usize), Vec<Value>>,
}

impl Assignment {
    /// Only the operands of copies may be in slots.
    pub fn location(&self, value: Value) -> Location {
        match self.homes[value.index()] {
            Home::Slot => Location::Slot(self.colours[value.index()]),
            _ => Location::Register(self.register(value)),
        }
    }

    pub fn register(&self, value: Value) -> Register {
        register(self.colours[value.index()] as usize)
    }

    pub fn predicate(&self, value: Value) -> Predicate {
        Predicate::new(self.colours[value.index()] as usize)
            .expect("colours are below the number of predicates")
    }
}

fn register(colour: usize) -> Register {
    Register::new(colour).expect("colours are below the number of registers")
}

pub(crate) fn run(function: &mut Function) -> Result<Assignment> {
    let limit = function.register_limit.unwrap_or(u32::MAX) as usize;
    // Shuffles that wait for their members go through one more register.
    let exchanges = function.instructions().any(|it| it.is_exchange());
    let limit = limit.min(Register::COUNT).saturating_sub(exchanges.into());
    // A call needs one that holds nothing.
    let limit = limit.saturating_sub(
        function
            .instructions()
            .any(|it| it.callee().is_some())
            .into(),
    );
    let run_room = runs::room(function);
    let limit = limit.max(run_room.max(4) + LEAST_REGISTERS);
    let runs = runs::isolate(function);
    let flow = Flow::new(function);
    let mut liveness = Liveness::new(function, &flow)?;

    let mut colours = vec![0; function.values.count()];
    let predicates = |function: &Function, liveness: &Liveness, colours: &mut [u32]| {
        let is_predicate = |value| function.values.class(value) == Class::Predicate;
        task(function, liveness, &[], is_predicate).assign(function.predicate_limit(), colours)
    };
    if predicates(function, &liveness, &mut colours).is_none() {
        demote::run(function, &liveness);
        liveness = Liveness::new(function, &flow)?;
        colours.resize(function.values.count(), 0);
        predicates(function, &liveness, &mut colours).expect("demotion leaves few enough");
    }

    let mut homes = homes(function, &runs);
    let words =
        |function: &Function, liveness: &Liveness, homes: &[Home], count, colours: &mut _| {
            let in_register =
                |value: Value| matches!(homes[value.index()], Home::Register | Home::Run);
            task(function, liveness, &runs, in_register).assign(count, colours)
        };
    let (mut slots, mut scratch) = (0, Register::ZERO);
    if words(function, &liveness, &homes, limit, &mut colours[..]).is_none() {
        let mut count = limit;
        if function.blocks.iter().any(|it| !it.parameters.is_empty()) {
            count -= 1;
            scratch = register(count);
        }
        let outside_runs = count - run_room;
        let plan = pressure::plan(function, &flow, &liveness, &homes, outside_runs);
        spill::run(function, &liveness, plan, &mut homes);
        liveness = Liveness::new(function, &flow)?;
        colours.resize(function.values.count(), 0);
        words(function, &liveness, &homes, count, &mut colours[..])
            .expect("spilling leaves few enough");
        let in_slot = |value: Value| homes[value.index()] == Home::Slot;
        slots = task(function, &liveness, &[], in_slot).assign_freely(&mut colours);
    }
    banks::spread(function, &flow, &liveness, &homes, &mut colours);
    Ok(Assignment {
        kept: kept(function, &liveness),
        homes,
        colours,
        slots,
        scratch,
    })
}

fn kept(function: &Function, liveness: &Liveness) -> FxHashMap<(BlockId, usize), Vec<Value>> {
    let mut calls = BTreeMap::new();
    for (id, (block, extent)) in function.blocks.iter().zip(&liveness.extents).enumerate() {
        let indices =
            (0..block.instructions.len()).filter(|&it| block.instructions[it].callee().is_some());
        calls.extend(
            indices.map(|index| (extent.start + 1 + index as u32, ((id, index), Vec::new()))),
        );
    }
    for &value in &liveness.values {
        for range in liveness.ranges(value) {
            calls
                .range_mut(range.clone())
                .for_each(|(_, (_, kept))| kept.push(value));
        }
    }
    calls.into_values().collect()
}

fn homes(function: &Function, runs: &[Vec<Value>]) -> Vec<Home> {
    let home = |index| match function.values.class(Value(index as u32)) {
        Class::Word => Home::Register,
        Class::Predicate => Home::Predicate,
    };
    let mut homes: Vec<Home> = (0..function.values.count()).map(home).collect();
    for value in runs.iter().flatten() {
        homes[value.index()] = Home::Run;
    }
    homes
}

fn task<'a>(
    function: &Function,
    liveness: &'a Liveness,
    runs: &'a [Vec<Value>],
    wanted: impl Fn(Value) -> bool,
) -> Task<'a> {
    let values = liveness.values.iter().copied();
    let sums = function
        .instructions()
        .filter(|it| it.opcode() == Opcode::FloatMultiplyAdd);
    Task {
        liveness,
        values: values.filter(|&value| wanted(value)).collect(),
        runs,
        accumulators: sums
            .filter_map(|it| it.result.zip(it.sources[2].value()))
            .collect(),
        webs: Webs::new(function, liveness, runs, wanted),
    }
}
