//! Rewrites a netlist of words so that like logic in four lanes, warps or banks takes one vector instruction.

mod operations;
mod packs;

use heddle_synth::netlist::{Memory, NodeId, Op, Register, Vector};
use rustc_hash::FxHashMap;

use self::operations::{Builder, Values, constants, cuts};
use self::packs::Packs;
use super::gating::LiveState;
use super::guard::Literal;
use super::layout::low_word;
use super::words::Words;

pub(super) const LANES: usize = 4;
const LANE_BITS: usize = 32;
const VECTOR_BITS: usize = LANES * LANE_BITS;

type Quad = [NodeId; LANES];

fn is_uniform<T: PartialEq>(items: [T; LANES]) -> bool {
    items.iter().all(|it| *it == items[0])
}

/// Gives the new netlist, and replaces the `roots` with its nodes. `phases` is as for [`Packs`].
pub(super) fn vectorize(
    words: Words,
    live: &LiveState,
    phases: &[u8],
    roots: &mut [&mut NodeId],
) -> (Words, LiveState) {
    let packs = Packs::new(&words, phases, roots.iter().map(|it| **it));
    let mut this = Rewriter {
        old: &words,
        live,
        new: Words::default(),
        scalars: vec![None; words.graph.ids().len()],
        packed: vec![Progress::Unseen; packs.list.len()],
        packs,
        registers: Vec::new(),
        memories: Vec::new(),
        places: FxHashMap::default(),
    };
    roots
        .iter_mut()
        .for_each(|root| **root = this.scalar(**root));
    let live = this.finish();
    (this.new, live)
}

#[derive(Clone)]
enum Progress {
    Unseen,
    /// If a pack needs one of its own nodes, by way of others, then that is computed alone too.
    Open,
    Done(Values),
}

struct Rewriter<'a> {
    old: &'a Words,
    live: &'a LiveState,
    packs: Packs<'a>,
    new: Words,
    /// By old node.
    scalars: Vec<Option<NodeId>>,
    /// By pack.
    packed: Vec<Progress>,
    /// By new register or memory: the one or four old ones that it stands for, and which piece of them it is.
    registers: Vec<(Vec<usize>, usize)>,
    memories: Vec<(Vec<usize>, usize, NodeId)>,
    /// By the first of some old memories: the first new one.
    places: FxHashMap<usize, usize>,
}

impl Rewriter<'_> {
    /// The state leads to more logic, and that to more state.
    fn finish(&mut self) -> LiveState {
        let (old, mut live) = (self.old, LiveState::default());
        let gates = FxHashMap::from_iter(
            self.live
                .registers
                .iter()
                .map(|(index, gate)| (*index, gate)),
        );
        loop {
            if let Some((sources, piece)) = self.registers.get(live.registers.len()).cloned() {
                let register = &old.registers[sources[0]];
                let (next, width) =
                    self.input(sources.iter().map(|&it| old.registers[it].next), piece);
                let initial = match <[usize; LANES]>::try_from(&sources[..]) {
                    Ok(all) => constants(
                        register.width,
                        all.map(|it| low_word(&old.registers[it].initial)),
                    )
                    .nth(piece)
                    .unwrap_or(0)
                    .into(),
                    Err(_) => register.initial.clone(),
                };
                let shared = gates[&sources[0]]
                    .iter()
                    .filter(|it| sources.iter().all(|other| gates[other].contains(it)));
                live.registers.push((
                    live.registers.len(),
                    shared.map(|&it| self.literal(it)).collect(),
                ));
                self.new.registers.push(Register {
                    width,
                    initial,
                    next,
                });
            } else if let Some((sources, piece, address)) =
                self.memories.get(live.memories.len()).cloned()
            {
                let memory = &old.memories[sources[0]];
                let (write_data, width) =
                    self.input(sources.iter().map(|&it| old.memories[it].write_data), piece);
                let [write_enable, write_address] =
                    [memory.write_enable, memory.write_address].map(|it| self.scalar(it));
                live.memories.push((live.memories.len(), address));
                self.new.memories.push(Memory {
                    width,
                    write_enable,
                    write_address,
                    write_data,
                    ..*memory
                });
            } else {
                return live;
            }
        }
    }

    /// The new node that a register or a memory takes, and its width.
    fn input(&mut self, nodes: impl Iterator<Item = NodeId>, piece: usize) -> (NodeId, usize) {
        let node = match Quad::try_from(Vec::from_iter(nodes)) {
            Ok(quad) => self.values(quad).pieces[piece],
            Err(one) => self.scalar(one[0]),
        };
        (node, self.new.graph[node].width)
    }

    fn literal(&mut self, literal: Literal) -> Literal {
        let node = self.scalar(literal.node);
        Literal::new(&self.new.graph, node, literal.value)
    }

    fn scalar(&mut self, id: NodeId) -> NodeId {
        if let Some(known) = self.scalars[id.index()] {
            return known;
        }
        let node = &self.old.graph[id];
        let packed = self.packs.owners[id.index()]
            .and_then(|pack| Some((self.pack(pack)?, self.packs.list[pack])));
        let result = match (packed, &node.op) {
            (Some((values, quad)), _) => {
                self.extract(&values, quad.iter().position(|&it| it == id))
            }
            (_, &Op::Read(index)) => match self.packs.memories.get(&index).copied() {
                Some(all) => {
                    let values = self.read(&all, node.operands[0]);
                    self.extract(&values, all.iter().position(|&it| it == index))
                }
                None => self.read(&[index], node.operands[0]).pieces[0],
            },
            (_, &Op::Register(index)) => self.register(&[index]).pieces[0],
            (_, op) => {
                let (mut operands, mut rest) = (Vec::new(), &node.operands[..]);
                while let Some(&first) = rest.first() {
                    let signs = rest
                        .first_chunk()
                        .filter(|_| *op == Op::Concat)
                        .and_then(|&it| self.signs(it));
                    rest = &rest[if signs.is_some() { LANES } else { 1 }..];
                    operands.push(signs.unwrap_or_else(|| self.scalar(first)));
                }
                self.new.graph.add(op.clone(), node.width, &operands)
            }
        };
        *self.scalars[id.index()].get_or_insert(result)
    }

    /// Four bits side by side, if they are a pack.
    fn signs(&mut self, quad: Quad) -> Option<NodeId> {
        let pack = self
            .packs
            .find(quad)
            .filter(|_| self.old.graph[quad[0]].width == 1)?;
        let mask = self.pack(pack)?.pieces;
        Some(self.new.graph.add(Op::Vector(Vector::Signs), LANES, &mask))
    }

    fn extract(&mut self, values: &Values, lane: Option<usize>) -> NodeId {
        let (op, graph) = (
            Op::Vector(Vector::Extract(lane.unwrap_or(0) as u8)),
            &mut self.new.graph,
        );
        let parts = Vec::from_iter(
            cuts(values.width)
                .zip(&values.pieces)
                .map(|((_, bits), &piece)| graph.add(op.clone(), bits, &[piece])),
        );
        graph.concat(&parts)
    }

    /// The widths of the pieces of one old register or memory, or of four.
    fn widths(count: usize, width: usize) -> Vec<usize> {
        if count == 1 {
            vec![width]
        } else {
            cuts(width).map(|_| VECTOR_BITS).collect()
        }
    }

    fn register(&mut self, sources: &[usize]) -> Values {
        let (width, mut pieces) = (self.old.registers[sources[0]].width, Vec::new());
        for (piece, bits) in Self::widths(sources.len(), width).into_iter().enumerate() {
            pieces.push(
                self.new
                    .graph
                    .add(Op::Register(self.registers.len()), bits, &[]),
            );
            self.registers.push((sources.to_vec(), piece));
        }
        Values { width, pieces }
    }

    fn read(&mut self, sources: &[usize], address: NodeId) -> Values {
        let (address, width) = (self.scalar(address), self.old.memories[sources[0]].width);
        let widths = Self::widths(sources.len(), width);
        let first = *self.places.entry(sources[0]).or_insert_with(|| {
            self.memories
                .extend((0..widths.len()).map(|piece| (sources.to_vec(), piece, address)));
            self.memories.len() - widths.len()
        });
        let pieces = (first..)
            .zip(widths)
            .map(|(index, bits)| self.new.graph.add(Op::Read(index), bits, &[address]));
        Values {
            width,
            pieces: pieces.collect(),
        }
    }

    /// Any four nodes of one width.
    fn values(&mut self, quad: Quad) -> Values {
        if let Some(values) = self.packs.find(quad).and_then(|it| self.pack(it)) {
            return values;
        }
        let (width, scalars) = (
            self.old.graph[quad[0]].width,
            quad.map(|it| self.scalar(it)),
        );
        let mut builder = Builder(&mut self.new.graph);
        if scalars.iter().all(|&it| builder.0.value(it).is_some()) {
            return builder.constant(
                width,
                scalars.map(|it| builder.0.value(it).map_or(0, low_word)),
            );
        }
        let pieces = cuts(width).map(|(low, bits)| {
            // One bit of a wider value must not become a mask.
            let bits = if width > 1 { bits.max(2) } else { bits };
            let parts = scalars.map(|it| builder.0.slice(it, low, bits));
            builder.vector(
                Vector::Gather,
                &parts[..if is_uniform(parts) { 1 } else { LANES }],
            )
        });
        Values {
            width,
            pieces: pieces.collect(),
        }
    }

    fn pack(&mut self, pack: usize) -> Option<Values> {
        match &self.packed[pack] {
            Progress::Done(values) => return Some(values.clone()),
            Progress::Open => return None,
            Progress::Unseen => self.packed[pack] = Progress::Open,
        }
        let quad = self.packs.list[pack];
        let values = self.operation(quad);
        self.packed[pack] = Progress::Done(values.clone());
        Some(values)
    }

    fn operation(&mut self, quad: Quad) -> Values {
        let nodes = quad.map(|it| &self.old.graph[it]);
        let (op, width) = (&nodes[0].op, nodes[0].width);
        let operand = |position: usize| nodes.map(|it| it.operands[position]);
        let numbers = nodes.map(|it| match it.op {
            Op::Register(number) | Op::Read(number) | Op::Slice(number) => number,
            _ => 0,
        });
        // A condition that the four share stays a single bit, so that it can still skip logic.
        let shared = match op {
            Op::Mux => is_uniform(operand(0)).then_some(0),
            Op::And | Op::Or if width == 1 => (0..2).find(|&it| is_uniform(operand(it))),
            _ => None,
        };
        match (op, shared) {
            (Op::Register(_), _) => self.register(&numbers),
            (Op::Read(_), _) => self.read(&numbers, nodes[0].operands[0]),
            (Op::Slice(_), _) if width == 1 => {
                let whole = self.values(operand(0));
                Values {
                    width,
                    pieces: vec![Builder(&mut self.new.graph).bit(&whole, numbers)],
                }
            }
            (_, Some(position)) => {
                let fixed =
                    Builder(&mut self.new.graph).constant(1, [u64::from(*op == Op::Or); LANES]);
                let (set, clear) = match op {
                    Op::Mux => (self.values(operand(1)), self.values(operand(2))),
                    Op::And => (self.values(operand(1 - position)), fixed),
                    _ => (fixed, self.values(operand(1 - position))),
                };
                let condition = self.scalar(operand(position)[0]);
                let pieces = (set.pieces.into_iter().zip(clear.pieces))
                    .map(|(set, clear)| self.choose(condition, set, clear));
                Values {
                    width,
                    pieces: pieces.collect(),
                }
            }
            _ => {
                let operands =
                    Vec::from_iter((0..nodes[0].operands.len()).map(|it| self.values(operand(it))));
                Builder(&mut self.new.graph).apply(op, width, &operands)
            }
        }
    }

    fn choose(&mut self, condition: NodeId, set: NodeId, clear: NodeId) -> NodeId {
        let graph = &mut self.new.graph;
        let result = graph.mux(condition, set, clear);
        if graph[result].op == Op::Mux {
            let condition = graph[result].operands[0];
            self.new.masks.insert(
                condition,
                Builder(graph).vector(Vector::Gather, &[condition]),
            );
        }
        result
    }
}
