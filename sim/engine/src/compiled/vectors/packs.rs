//! Chooses the nodes that are computed four at a time.
//!
//! A *pack* is four nodes with one operation. Packs grow backwards from a seed, such as one register in each of
//! four lanes, for as long as the operands are alike too. All that grows from the seeds of a repeated block is
//! kept if it saves more than it costs to move values in and out of vectors.

use std::array;

use heddle_synth::netlist::{NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LANE_BITS, LANES, Quad, is_uniform};
use crate::compiled::words::Words;

/// A larger block is not packed with its neighbours, because it gains more from resting while they work.
const MOST_REGISTERS: usize = 400;
/// In scalar operations: what a pack saves, and what it costs to fill a vector or to read one lane.
const SAVING: isize = 3;
const GATHER_COST: isize = 4;
const SPLAT_COST: isize = 1;
const EXTRACT_COST: isize = 1;

pub(super) struct Packs<'a> {
    words: &'a Words,
    /// By node: the first phase of a cycle in which it can be computed. A pack's nodes must agree.
    phases: &'a [u8],
    /// By node: how many use it. The dead have none.
    users: Vec<u32>,
    pub list: Vec<Quad>,
    /// By node: its pack.
    pub owners: Vec<Option<usize>>,
    /// For each memory that is packed, all four.
    pub memories: FxHashMap<usize, [usize; LANES]>,
}

impl<'a> Packs<'a> {
    pub fn new(words: &'a Words, phases: &'a [u8], roots: impl Iterator<Item = NodeId>) -> Self {
        let users = count_users(words, roots);
        let mut this = Self {
            words,
            phases,
            list: Vec::new(),
            owners: vec![None; users.len()],
            memories: FxHashMap::default(),
            users,
        };
        let graph = &words.graph;
        let mut registers = vec![None; words.registers.len()];
        let (mut rows, mut parts) = (FxHashMap::<_, Vec<NodeId>>::default(), Vec::new());
        for id in graph.ids().filter(|id| this.users[id.index()] > 0) {
            match (&graph[id].op, &graph[id].operands[..]) {
                (&Op::Register(index), _) => registers[index] = Some(id),
                (&Op::Read(index), &[address]) => {
                    let memory = &words.memories[index];
                    rows.entry((address, memory.write_enable, memory.width))
                        .or_default()
                        .push(id);
                }
                (Op::Concat, operands) => parts.extend(operands.as_chunks().0),
                _ => {}
            }
        }

        let quad = |first: usize, stride: usize| {
            let nodes = (0..LANES).map(|lane| *registers.get(first + lane * stride)?);
            Quad::try_from(nodes.collect::<Option<Vec<_>>>()?).ok()
        };
        let mut repeats = Vec::from_iter(
            words
                .repeats
                .iter()
                .filter(|it| it.stride <= MOST_REGISTERS),
        );
        repeats.sort_by_key(|it| std::cmp::Reverse(it.stride));
        for repeat in repeats {
            for group in 0..repeat.count / LANES {
                let first = repeat.first_register + group * LANES * repeat.stride;
                this.try_seeds(
                    (first..first + repeat.stride)
                        .filter_map(|it| quad(it, repeat.stride))
                        .collect(),
                );
            }
        }
        let rows = rows.values().flat_map(|it| it.as_chunks().0).copied();
        let neighbours = (0..registers.len()).filter_map(|first| quad(first, 1));
        for seed in parts.into_iter().chain(rows).chain(neighbours) {
            this.try_seeds(vec![seed]);
        }
        this
    }

    /// The pack that has just these nodes.
    pub fn find(&self, quad: Quad) -> Option<usize> {
        self.owners[quad[0].index()].filter(|&pack| self.list[pack] == quad)
    }

    fn try_seeds(&mut self, mut pending: Vec<Quad>) {
        pending.retain(|&it| self.sources(it).is_some());
        let (first, mut memories, mut gain) = (self.list.len(), Vec::new(), 0);
        let (mut filled, mut uses) = (FxHashSet::default(), FxHashMap::<Quad, u32>::default());
        while let Some(quad) = pending.pop() {
            if self.find(quad).is_some() || filled.contains(&quad) {
                continue;
            }
            let Some(sources) = self.sources(quad) else {
                filled.insert(quad);
                gain -= match () {
                    _ if quad.iter().all(|&it| self.words.graph.value(it).is_some()) => 0,
                    _ if is_uniform(quad) => SPLAT_COST,
                    _ => GATHER_COST,
                };
                continue;
            };
            quad.iter()
                .for_each(|id| self.owners[id.index()] = Some(self.list.len()));
            self.list.push(quad);
            if let Some(all) = self
                .memories_of(quad)
                .filter(|it| !self.memories.contains_key(&it[0]))
            {
                self.memories.extend(all.map(|it| (it, all)));
                memories.extend(all);
            }
            gain += SAVING;
            sources
                .iter()
                .for_each(|&it| *uses.entry(it).or_default() += 1);
            pending.extend(sources);
        }
        for quad in &self.list[first..] {
            let inside = uses.get(quad).copied().unwrap_or(0);
            gain -= EXTRACT_COST
                * quad
                    .iter()
                    .filter(|id| self.users[id.index()] > inside)
                    .count() as isize;
        }
        if gain < 0 {
            self.list
                .drain(first..)
                .flatten()
                .for_each(|id| self.owners[id.index()] = None);
            memories.iter().for_each(|it| _ = self.memories.remove(it));
        }
    }

    fn memories_of(&self, quad: Quad) -> Option<[usize; LANES]> {
        let indices = quad.map(|id| match self.words.graph[id].op {
            Op::Read(index) => index,
            _ => usize::MAX,
        });
        (!indices.contains(&usize::MAX)).then_some(indices)
    }

    /// What a new pack of these nodes would be made from, if there can be one.
    fn sources(&self, quad: Quad) -> Option<Vec<Quad>> {
        let Words {
            graph,
            registers,
            memories,
            ..
        } = self.words;
        let nodes = quad.map(|id| &graph[id]);
        let widths = |lane: usize| nodes[lane].operands.iter().map(|&it| graph[it].width);
        let fits = |lane: usize| {
            self.owners[quad[lane].index()].is_none()
                && !quad[..lane].contains(&quad[lane])
                && std::mem::discriminant(&nodes[lane].op) == std::mem::discriminant(&nodes[0].op)
                && nodes[lane].width == nodes[0].width
                && self.phases[quad[lane].index()] == self.phases[quad[0].index()]
                && widths(lane).eq(widths(0))
        };
        if !(0..LANES).all(fits) {
            return None;
        }
        let operand = |position: usize| nodes.map(|it| it.operands[position]);
        let is_possible = match nodes[0].op {
            Op::Register(_) => {
                let next = |lane: usize| match nodes[lane].op {
                    Op::Register(index) => registers[index].next,
                    _ => unreachable!("they are alike"),
                };
                return Some(vec![array::from_fn(next)]);
            }
            Op::Read(_) => {
                let all = self.memories_of(quad)?;
                let ports = all.map(|it| {
                    (
                        memories[it].write_enable,
                        memories[it].write_address,
                        memories[it].address_bits,
                    )
                });
                let is_free = all
                    .iter()
                    .all(|it| self.memories.get(it).is_none_or(|known| *known == all));
                return (is_free && is_uniform(operand(0)) && is_uniform(ports))
                    .then(|| vec![all.map(|it| memories[it].write_data)]);
            }
            Op::Slice(_) if !is_uniform(nodes.map(|it| &it.op)) => {
                nodes[0].width == 1
                    && is_uniform(nodes.map(|it| matches!(it.op, Op::Slice(..LANE_BITS))))
            }
            Op::Multiply => (2..=LANE_BITS).contains(&nodes[0].width),
            Op::SignedMultiply => (4..=40).contains(&nodes[0].width),
            Op::ShiftLeft | Op::ShiftRight => {
                nodes[0].width > 1 && graph[nodes[0].operands[1]].width <= 7
            }
            Op::Constant(..) | Op::Input(_) | Op::Parity | Op::Select => false,
            _ => true,
        };
        is_possible.then(|| (0..nodes[0].operands.len()).map(operand).collect())
    }
}

fn count_users(words: &Words, roots: impl Iterator<Item = NodeId>) -> Vec<u32> {
    let (mut users, mut pending) = (vec![0; words.graph.ids().len()], Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        users[id.index()] += 1;
        if users[id.index()] == 1 {
            pending.extend(&words.graph[id].operands);
            match words.graph[id].op {
                Op::Register(index) => pending.push(words.registers[index].next),
                Op::Read(index) => {
                    let memory = &words.memories[index];
                    pending.extend([memory.write_enable, memory.write_address, memory.write_data]);
                }
                _ => {}
            }
        }
    }
    users
}
