//! Lists what a program has to do, with the conditions on each thing and what must come before it.

use heddle_synth::netlist::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

use super::demand::Demand;
use super::gating::LiveState;
use super::guard::{Guard, Literal};
use super::layout::{Array, Layout, Location, low_vector};
use super::machine::Shown;
use super::words::Words;

/// How many multiplexers in a chain may become nested branches.
const DEEPEST_BRANCH: usize = 12;
/// How many multiplexers must have the same condition for it to become a branch.
const FEWEST_SHARING: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Compute(NodeId),
    Store(NodeId, Location),
    /// Stores the present value of a register, or of several that lie side by side.
    Copy {
        from: Location,
        to: Location,
    },
    /// Writes this memory's data at its address.
    Write(usize),
}

impl Action {
    /// The nodes whose values it takes.
    pub fn operands(self, words: &Words) -> Vec<NodeId> {
        match self {
            Self::Compute(id) => match &words.graph[id] {
                node if node.op == Op::Select => vec![node.operands[0]],
                node => match words.mask_for(id) {
                    Some(mask) => [&[mask], &node.operands[1..]].concat(),
                    None => node.operands.clone(),
                },
            },
            Self::Store(id, _) => vec![id],
            Self::Copy { .. } => Vec::new(),
            Self::Write(index) => {
                let memory = &words.memories[index];
                vec![memory.write_address, memory.write_data]
            }
        }
    }
}

pub(super) struct Task {
    pub action: Action,
    /// It must not be done unless all of these hold.
    pub required: Vec<Literal>,
    /// It need not be done unless this holds.
    pub guard: Guard,
    /// Tasks that come first, besides those that give it values.
    pub after: Vec<usize>,
}

/// How an [`Op::Select`] finds its value.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Values(Array),
    /// An array of offsets from a location.
    Offsets(Array, Location),
}

pub(super) struct Tasks<'a> {
    pub words: &'a Words,
    pub demand: Demand,
    pub list: Vec<Task>,
    /// The tasks that set ports, by phase, and those that change the state.
    pub outputs: Vec<Vec<usize>>,
    pub updates: Vec<usize>,
    /// By node: the tasks that give it its value. It has several if it has become a branch.
    pub sources: Vec<Vec<usize>>,
    /// Where each multiplexer that has become a branch leaves its value.
    pub slots: FxHashMap<NodeId, Location>,
    pub tables: FxHashMap<&'a [NodeId], Table>,
    /// By node.
    shapes: Vec<Shape>,
}

/// What becomes of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Operation,
    /// A multiplexer that is cheaper as a store on each side of a branch.
    Branch,
    /// Such a multiplexer with one user. If that only stores it, its sides can go straight there.
    InnerBranch,
    /// And so they have.
    Absorbed,
}

impl<'a> Tasks<'a> {
    /// The tasks that put nodes in words of the ports, and that update the state in `live`.
    pub fn new(words: &'a Words, layout: &mut Layout, outputs: &[Shown], live: &LiveState) -> Self {
        let graph = &words.graph;
        let mut demand = Demand::new(graph);
        let mut stores = Vec::new();
        for &(word, node) in outputs.iter().flatten() {
            stores.push((node, Location::port(word), Guard::ALWAYS));
        }
        for (index, gate) in &live.registers {
            (gate.iter()).for_each(|literal| demand.require(literal.node, Guard::ALWAYS));
            let guard = demand.guards.all(gate.clone());
            stores.push((words.registers[*index].next, layout.next(*index), guard));
        }
        let mut roots = Vec::new();
        for &(node, _, guard) in &stores {
            demand.require(node, guard);
            roots.push(node);
        }
        let mut writes = Vec::new();
        for &(index, _) in &live.memories {
            let memory = &words.memories[index];
            writes.push((index, demand.require_write(graph, memory)));
            roots.extend([memory.write_enable, memory.write_address, memory.write_data]);
        }
        demand.propagate(words);

        let mut this = Self {
            words,
            shapes: shapes(graph, &demand, &roots),
            demand,
            list: Vec::new(),
            outputs: Vec::new(),
            updates: Vec::new(),
            sources: vec![Vec::new(); graph.ids().len()],
            slots: FxHashMap::default(),
            tables: FxHashMap::default(),
        };
        let mut stores = stores
            .into_iter()
            .map(|(node, location, guard)| this.store(layout, node, location, guard, &[]));
        let outputs = outputs
            .iter()
            .map(|phase| stores.by_ref().take(phase.len()).flatten().collect())
            .collect();
        (this.updates, this.outputs) = (stores.flatten().collect(), outputs);
        this.add_nodes(layout);
        this.add_writes(&writes);
        this
    }

    fn push(&mut self, action: Action, guard: Guard, required: &[Literal]) -> usize {
        self.list.push(Task {
            action,
            required: required.to_vec(),
            guard,
            after: Vec::new(),
        });
        self.list.len() - 1
    }

    /// Users go first, because they absorb their operands.
    fn add_nodes(&mut self, layout: &mut Layout) {
        let graph = &self.words.graph;
        let mut selects = FxHashMap::<&[NodeId], Vec<usize>>::default();
        for id in graph.ids().rev() {
            let node = &graph[id];
            let Some(guard) = self.demand.need(id).filter(|_| !node.operands.is_empty()) else {
                continue;
            };
            self.sources[id.index()] = match self.shapes[id.index()] {
                Shape::Absorbed => continue,
                Shape::Operation => vec![self.push(Action::Compute(id), guard, &[])],
                Shape::Branch | Shape::InnerBranch => {
                    let slot = layout.slot(node.width);
                    self.slots.insert(id, slot);
                    self.branch(layout, id, slot, guard, &[])
                }
            };
            if node.op == Op::Select {
                let users = selects.entry(&node.operands[1..]).or_default();
                users.extend(&self.sources[id.index()]);
            }
        }
        for (choices, users) in selects {
            let table = self.add_table(layout, choices, &users);
            self.tables.insert(choices, table);
        }
    }

    /// Constants and registers are looked up where they lie. Other choices are stored in a row,
    /// once for all who choose among them, which makes a crossbar's cost linear.
    fn add_table(&mut self, layout: &mut Layout, choices: &[NodeId], users: &[usize]) -> Table {
        let graph = &self.words.graph;
        let width = graph[choices[0]].width;
        let register = |&choice: &NodeId| match graph[choice].op {
            Op::Register(index) => Some(layout.registers[&index]),
            _ => None,
        };
        if let Some(places) = choices.iter().map(register).collect::<Option<Vec<_>>>() {
            let first = places[0];
            let stride = places[1].offset.saturating_sub(first.offset);
            if (places.iter().enumerate()).all(|(at, &place)| place == first.plus(at * stride)) {
                return Table::Values(Array { first, stride });
            }
            let offsets = layout.append(32, places.iter().map(|place| place.offset as u128));
            return Table::Offsets(offsets, Location { offset: 0, ..first });
        }

        let constants = (choices.iter()).map(|&choice| graph.value(choice).map_or(0, low_vector));
        let array = layout.append(width, constants);
        let guards = users.iter().map(|&user| self.list[user].guard);
        let guard = guards.reduce(|left, right| self.demand.guards.or(left, right));
        for (position, &choice) in choices.iter().enumerate() {
            if graph.value(choice).is_none() {
                let store = Action::Store(choice, array.first.plus(position * array.stride));
                let task = self.push(store, guard.unwrap_or(Guard::ALWAYS), &[]);
                (users.iter()).for_each(|&user| self.list[user].after.push(task));
            }
        }
        Table::Values(array)
    }

    /// A memory is written in place, once all of its reads are done.
    fn add_writes(&mut self, writes: &[(usize, Guard)]) {
        let graph = &self.words.graph;
        let mut reads = vec![Vec::new(); self.words.memories.len()];
        for id in graph.ids() {
            if let Op::Read(index) = graph[id].op {
                reads[index].extend(&self.sources[id.index()]);
            }
        }
        for &(index, guard) in writes {
            let enabled = Literal::new(graph, self.words.memories[index].write_enable, true);
            let task = self.push(Action::Write(index), guard, &[enabled]);
            self.list[task].after = std::mem::take(&mut reads[index]);
            self.updates.push(task);
        }
    }

    /// The tasks that put a node's value at `location`, if the `required` literals hold.
    fn store(
        &mut self,
        layout: &Layout,
        id: NodeId,
        location: Location,
        guard: Guard,
        required: &[Literal],
    ) -> Vec<usize> {
        if let Op::Register(index) = self.words.graph[id].op
            && layout.registers[&index].bytes == location.bytes
        {
            let (from, to) = (layout.registers[&index], location);
            let changes = layout.next(index) != to;
            Vec::from_iter(changes.then(|| self.push(Action::Copy { from, to }, guard, required)))
        } else if self.shapes[id.index()] == Shape::InnerBranch && required.len() < DEEPEST_BRANCH {
            self.shapes[id.index()] = Shape::Absorbed;
            self.branch(layout, id, location, guard, required)
        } else {
            vec![self.push(Action::Store(id, location), guard, required)]
        }
    }

    /// As [`Tasks::store`], for each side of a multiplexer.
    fn branch(
        &mut self,
        layout: &Layout,
        id: NodeId,
        location: Location,
        guard: Guard,
        required: &[Literal],
    ) -> Vec<usize> {
        let graph = &self.words.graph;
        let operands = &graph[id].operands;
        let mut tasks = Vec::new();
        for (side, value) in [(operands[1], true), (operands[2], false)] {
            let literal = Literal::new(graph, operands[0], value);
            let guard = self.demand.guards.and(graph, guard, literal);
            let required = [required, &[literal]].concat();
            tasks.extend(self.store(layout, side, location, guard, &required));
        }
        tasks
    }
}

/// A branch pays if several multiplexers share it.
fn shapes(graph: &Graph, demand: &Demand, roots: &[NodeId]) -> Vec<Shape> {
    let mut users = vec![0u32; graph.ids().len()];
    let mut sharing = FxHashMap::<(Guard, NodeId), usize>::default();
    // A literal may be tested, so it must have a value of its own.
    let tested = demand.weights().into_keys().map(|literal| literal.node);
    (roots.iter().copied().chain(tested)).for_each(|id| users[id.index()] += 1);
    for id in graph.ids() {
        let Some(guard) = demand.need(id) else {
            continue;
        };
        (graph[id].operands.iter()).for_each(|operand| users[operand.index()] += 1);
        if graph[id].op == Op::Mux {
            *sharing.entry((guard, graph[id].operands[0])).or_default() += 1;
        }
    }
    let shape = |id: NodeId| {
        let guard = demand.need(id).filter(|_| graph[id].op == Op::Mux)?;
        let pays = sharing[&(guard, graph[id].operands[0])] >= FEWEST_SHARING;
        pays.then_some(match users[id.index()] {
            1 => Shape::InnerBranch,
            _ => Shape::Branch,
        })
    };
    graph
        .ids()
        .map(|id| shape(id).unwrap_or(Shape::Operation))
        .collect()
}
