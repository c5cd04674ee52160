//! Groups the values that should share a register or a slot, so that no copy is needed.

use std::collections::BTreeMap;
use std::mem::{swap, take};

use heddle_isa::Opcode;
use rustc_hash::FxHashSet;

use crate::ir::{Function, Liveness, Operand, Value};

/// Values that never live at once, unless they are equal.
#[derive(Default)]
pub(super) struct Strand {
    pub members: Vec<Value>,
    /// Where they live: the end of each range and what it holds, by its start.
    occupancy: BTreeMap<u32, (u32, Value)>,
}

impl Strand {
    fn overlaps(&self, other: &Self) -> bool {
        let (mut few, mut many) = (&self.occupancy, &other.occupancy);
        if few.len() > many.len() {
            swap(&mut few, &mut many);
        }
        few.iter().any(|(&start, &(end, contents))| {
            let before = many.range(..end).rev();
            let mut crossing = before.take_while(|(_, (busy, _))| *busy > start);
            crossing.any(|(_, &(_, other))| other != contents)
        })
    }

    fn absorb(&mut self, mut other: Self) {
        if self.occupancy.len() < other.occupancy.len() {
            swap(&mut self.occupancy, &mut other.occupancy);
        }
        for (mut start, (mut end, contents)) in other.occupancy {
            while let Some((&first, &(last, _))) = self.occupancy.range(..end).next_back()
                && last > start
            {
                self.occupancy.remove(&first);
                (start, end) = (start.min(first), end.max(last));
            }
            self.occupancy.insert(start, (end, contents));
        }
        self.members.extend(other.members);
    }
}

/// A web is one strand, or a strand for each register of an aligned run. Most values are in none.
pub(super) struct Webs {
    webs: Vec<Vec<Strand>>,
    /// Each value's web and strand.
    places: Vec<Option<(u32, u8)>>,
}

impl Webs {
    /// Joins the two ends of as many copies as it can, among the values that `wanted` picks.
    pub fn new(
        function: &Function,
        liveness: &Liveness,
        runs: &[Vec<Value>],
        wanted: impl Fn(Value) -> bool,
    ) -> Self {
        let mut webs = Self {
            webs: Vec::new(),
            places: vec![None; function.values.count()],
        };
        for run in runs {
            webs.add(run, liveness);
        }
        // A source that is copied to a run can share that register, even if it is used again later.
        for copy in function
            .instructions()
            .filter(|it| it.opcode() == Opcode::Move)
        {
            if let (Some(to), Some(from)) = (copy.result, copy.sources[1].value())
                && let Some((web, strand)) = webs.place(to)
            {
                let ranges = webs.webs[web][strand].occupancy.values_mut();
                ranges.for_each(|(_, contents)| *contents = from);
            }
        }
        // A run would fix a sum's bank. One copy after the loop costs less than conflicts within it.
        let sums = running_sums(function);
        for (to, from) in copies(function) {
            let is_run = webs
                .place(to)
                .is_some_and(|(web, _)| webs.strands(web).len() > 1);
            if let Some(from) = from.value().filter(|&from| wanted(to) && wanted(from))
                && !(is_run && sums.contains(&from))
            {
                for value in [to, from] {
                    if webs.place(value).is_none() {
                        webs.add(&[value], liveness);
                    }
                }
                webs.join(to, from);
            }
        }
        webs
    }

    pub fn count(&self) -> usize {
        self.webs.len()
    }

    /// The numbers of the value's web and strand.
    pub fn place(&self, value: Value) -> Option<(usize, usize)> {
        self.places[value.index()].map(|(web, strand)| (web as usize, strand.into()))
    }

    pub fn strands(&self, web: usize) -> &[Strand] {
        &self.webs[web]
    }

    fn add(&mut self, run: &[Value], liveness: &Liveness) {
        let strand = |(index, &value): (usize, &Value)| {
            self.places[value.index()] = Some((self.webs.len() as u32, index as u8));
            let ranges = liveness.ranges(value).iter();
            Strand {
                members: vec![value],
                occupancy: ranges
                    .map(|range| (range.start, (range.end, value)))
                    .collect(),
            }
        };
        let web = run.iter().enumerate().map(strand).collect();
        self.webs.push(web);
    }

    fn join(&mut self, a: Value, b: Value) -> Option<()> {
        let mut ends = [self.place(a)?, self.place(b)?];
        // The narrower or smaller web joins the other, so no value moves often.
        ends.sort_by_key(|&(web, _)| (self.webs[web].len(), self.webs[web][0].members.len()));
        let [(from, from_strand), (to, to_strand)] = ends;
        let [small, large] = self.webs.get_disjoint_mut([from, to]).ok()?;
        let shift = to_strand.checked_sub(from_strand)?;
        let mut pairs = small.iter().zip(&large[shift..]);
        if !shift.is_multiple_of(small.len()) || pairs.any(|(a, b)| a.overlaps(b)) {
            return None;
        }
        for (index, strand) in (shift..).zip(take(small)) {
            for member in &strand.members {
                self.places[member.index()] = Some((to as u32, index as u8));
            }
            large[index].absorb(strand);
        }
        Some(())
    }
}

/// The results of multiply-adds that go round a loop, and the parameters that receive them.
fn running_sums(function: &Function) -> FxHashSet<Value> {
    let sums = function
        .instructions()
        .filter(|it| it.opcode() == Opcode::FloatMultiplyAdd);
    let sums = FxHashSet::from_iter(sums.filter_map(|it| it.result));
    let mut running = FxHashSet::default();
    for (id, block) in function.blocks.iter().enumerate() {
        for edge in block.terminator.edges().iter().filter(|it| it.target <= id) {
            let arguments = edge.arguments.iter().filter_map(|it| it.value());
            running.extend(arguments.filter(|it| sums.contains(it)));
        }
    }
    for edge in function.blocks.iter().flat_map(|it| it.terminator.edges()) {
        for (&parameter, argument) in function.blocks[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
        {
            if argument.value().is_some_and(|it| running.contains(&it)) {
                running.insert(parameter);
            }
        }
    }
    running
}

/// Where a move is needed unless both ends share a place. Those that go round a loop come first,
/// since they would run most often.
fn copies(function: &Function) -> Vec<(Value, Operand)> {
    let (mut looping, mut others) = (Vec::new(), Vec::new());
    for (id, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            others.extend(instruction.result.zip(instruction.otherwise));
            if instruction.opcode() == Opcode::Move {
                others.extend(instruction.result.zip(Some(instruction.sources[1])));
            }
        }
        for edge in block.terminator.edges() {
            let parameters = function.blocks[edge.target].parameters.iter().copied();
            let list = if edge.target <= id {
                &mut looping
            } else {
                &mut others
            };
            list.extend(parameters.zip(edge.arguments.iter().copied()));
        }
    }
    looping.extend(others);
    looping
}
