//! Dissolves the hierarchy, which is also where combinational loops show.

use heck::ToSnakeCase;

use crate::design::{Design, Module, Role, type_path};
use crate::error::{LowerError, Problem};
use crate::names::{Names, join};
use crate::netlist::{Memory, Netlist, NodeId, Op, Register, Repeat, Scope, Signal};

/// What a block RAM returns for a word that is written in the cycle in which it is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collisions {
    /// The old word, as in rust-hdl's simulator and in Verilog simulators.
    #[default]
    OldWord,
    /// The old word with every bit inverted. On an FPGA the value is undefined, so a design must
    /// work just the same.
    Scrambled,
}

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    Open,
    Done(NodeId),
}

/// One instance of a module.
struct Placed<'a> {
    module: &'a Module,
    /// The enclosing instance, and this one's place among that module's instances.
    parent: Option<(usize, usize)>,
    /// None for one that is left out.
    children: Vec<Option<usize>>,
    first_register: usize,
    memory: usize,
    visits: Vec<Visit>,
}

/// A node of one instance.
type Site = (usize, NodeId);

/// What becomes of the logic that only a waveform would show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signals {
    Dropped,
    /// It is only searched for loops.
    Checked,
    Named,
}

struct Flattener<'a> {
    design: &'a Design,
    /// The root's instances of this module are left out.
    cut: Option<usize>,
    /// In the order of the netlist's scopes.
    placed: Vec<Placed<'a>>,
    registers: usize,
    memories: usize,
    netlist: Netlist,
}

impl Design {
    /// The whole design as one graph, with constants carried across blocks.
    pub fn flatten(&self, collisions: Collisions) -> Netlist {
        self.try_flatten(self.root(), None, collisions, Signals::Named)
            .expect("lowering has ruled out loops")
    }

    /// As [`Design::flatten`], but quicker: its scopes list no signals.
    pub fn flatten_logic(&self, collisions: Collisions) -> Netlist {
        self.try_flatten(self.root(), None, collisions, Signals::Dropped)
            .expect("lowering has ruled out loops")
    }

    /// Flattens `root` without its instances of the module `cut`. The pins of each of those follow its own.
    pub(crate) fn try_flatten(
        &self,
        root: &Module,
        cut: Option<usize>,
        collisions: Collisions,
        signals: Signals,
    ) -> Result<Netlist, LowerError> {
        let mut flattener = Flattener {
            design: self,
            cut,
            placed: Vec::new(),
            registers: 0,
            memories: 0,
            netlist: Netlist::default(),
        };
        flattener.place(
            root,
            None,
            String::new(),
            root.short_name().to_snake_case(),
            0,
        );
        let left_out = root.instances.iter().filter(|it| Some(it.module) == cut);
        let theirs = left_out.flat_map(|it| it.connections.iter().map(|&(_, net)| &root.nets[net]));
        let pins = Vec::from_iter(
            root.pins()
                .map(|(_, net, _)| net)
                .chain(theirs.filter(|net| !net.is_clock)),
        );
        for (pin, net) in pins.iter().enumerate() {
            if let (Role::Input | Role::ChildOutput { .. }, Some(node)) = (net.role, net.node) {
                let input = flattener.netlist.graph.add(Op::Input(pin), net.width, &[]);
                flattener.placed[0].visits[node.index()] = Visit::Done(input);
            }
        }
        for instance in 0..flattener.placed.len() {
            flattener.copy_signals(instance, signals)?;
            flattener.copy_state(instance, collisions)?;
        }
        for node in pins.iter().filter_map(|net| net.node) {
            let value = flattener.resolve((0, node))?;
            flattener.netlist.pins.push(value);
        }
        Ok(flattener.netlist)
    }
}

impl<'a> Flattener<'a> {
    fn place(
        &mut self,
        module: &'a Module,
        parent: Option<(usize, usize)>,
        path: String,
        identifier: String,
        depth: usize,
    ) -> usize {
        let this = self.placed.len();
        self.placed.push(Placed {
            module,
            parent,
            children: Vec::new(),
            first_register: self.registers,
            memory: self.memories,
            visits: vec![Visit::Unseen; module.graph.ids().len()],
        });
        self.registers += module.registers.len();
        self.memories += usize::from(module.memory.is_some());
        self.netlist.scopes.push(Scope {
            path: path.clone(),
            identifier,
            block_type: module
                .type_name
                .as_deref()
                .map(|it| type_path(it).to_owned()),
            depth,
            signals: Vec::new(),
        });
        let mut names = Names::default();
        for (position, instance) in module.instances.iter().enumerate() {
            if parent.is_none() && self.cut == Some(instance.module) {
                self.placed[this].children.push(None);
                continue;
            }
            let child = self.place(
                &self.design.modules[instance.module],
                Some((this, position)),
                join(&path, &instance.name),
                names.claim_scope(&instance.name),
                depth + 1,
            );
            self.placed[this].children.push(Some(child));
        }
        let mut end = self.registers;
        let children = Vec::from_iter(self.placed[this].children.iter().flatten().copied());
        let are_alike = |left: &usize, right: &usize| {
            std::ptr::eq(self.placed[*left].module, self.placed[*right].module)
        };
        for run in children.chunk_by(are_alike).rev() {
            let (first_register, count) = (self.placed[run[0]].first_register, run.len());
            let stride = (std::mem::replace(&mut end, first_register) - first_register) / count;
            let repeat = Repeat {
                first_register,
                stride,
                count,
            };
            self.netlist
                .repeats
                .extend((count > 1 && stride > 0).then_some(repeat));
        }
        this
    }

    fn copy_signals(&mut self, instance: usize, signals: Signals) -> Result<(), LowerError> {
        let nets = self.placed[instance].module.nets.iter();
        for net in nets.filter(|net| signals != Signals::Dropped && net.is_visible()) {
            let Some(node) = net.node else { continue };
            let node = self.resolve((instance, node))?;
            if signals == Signals::Checked {
                continue;
            }
            let signal = Signal {
                name: net.name.clone(),
                identifier: net.identifier.clone(),
                variants: net.variants.clone(),
                node,
            };
            self.netlist.scopes[instance].signals.push(signal);
        }
        Ok(())
    }

    fn copy_state(&mut self, instance: usize, collisions: Collisions) -> Result<(), LowerError> {
        let module = self.placed[instance].module;
        let mut collides = None;
        if let Some((memory, _)) = &module.memory {
            let memory = Memory {
                write_enable: self.resolve((instance, memory.write_enable))?,
                write_address: self.resolve((instance, memory.write_address))?,
                write_data: self.resolve((instance, memory.write_data))?,
                ..*memory
            };
            if collisions == Collisions::Scrambled {
                collides = Some((memory.write_enable, memory.write_address));
            }
            self.netlist.memories.push(memory);
        }
        for (register, _) in &module.registers {
            let mut next = self.resolve((instance, register.next))?;
            // Only a block RAM has both a memory and a register, which holds the word read.
            let is_read = |&id: &NodeId| matches!(module.graph[id].op, Op::Read(_));
            if let Some((write_enable, write_address)) = collides
                && let Some(read) = module.graph.ids().find(is_read)
            {
                let read_address = self.resolve((instance, module.graph[read].operands[0]))?;
                let graph = &mut self.netlist.graph;
                let same = graph.binary(Op::Equal, write_address, read_address);
                let collision = graph.binary(Op::And, write_enable, same);
                let scrambled = graph.not(next);
                next = graph.mux(collision, scrambled, next);
            }
            self.netlist.registers.push(Register {
                next,
                ..register.clone()
            });
        }
        Ok(())
    }

    /// One of the sites whose values `site` is computed from. For a port, that is its other side.
    fn source(&self, (instance, node): Site, position: usize) -> Option<Site> {
        let placed = &self.placed[instance];
        let node = &placed.module.graph[node];
        let (&Op::Input(net), 0) = (&node.op, position) else {
            return Some((instance, *node.operands.get(position)?));
        };
        let other_side = match (placed.module.nets[net].role, placed.parent) {
            (Role::ChildOutput { instance, port }, _) => {
                placed.children[instance].map(|child| (child, port))
            }
            (_, Some((parent, position))) => {
                let connections = &self.placed[parent].module.instances[position].connections;
                let found = connections.binary_search_by_key(&net, |&(port, _)| port);
                found.ok().map(|found| (parent, connections[found].1))
            }
            (_, None) => None,
        };
        let site =
            |(other, net): (usize, usize)| Some((other, self.placed[other].module.nets[net].node?));
        other_side.and_then(site)
    }

    fn visit(&mut self, (instance, node): Site) -> &mut Visit {
        &mut self.placed[instance].visits[node.index()]
    }

    /// The flat node for `start`. Chains of logic can be long, so this keeps its own stack.
    fn resolve(&mut self, start: Site) -> Result<NodeId, LowerError> {
        // Each open site, with where its operands start among the values.
        let (mut stack, mut values) = (Vec::<(Site, usize)>::new(), Vec::new());
        let mut wanted = start;
        loop {
            match *self.visit(wanted) {
                Visit::Done(value) if stack.is_empty() => return Ok(value),
                Visit::Done(value) => values.push(value),
                Visit::Open => {
                    let open = stack.iter().map(|frame| frame.0);
                    return Err(self.loop_error(open.skip_while(|&site| site != wanted).collect()));
                }
                Visit::Unseen => {
                    *self.visit(wanted) = Visit::Open;
                    stack.push((wanted, values.len()));
                }
            }
            let (site, first) = stack[stack.len() - 1];
            if let Some(source) = self.source(site, values.len() - first) {
                wanted = source;
            } else {
                wanted = site;
                *self.visit(site) = Visit::Done(self.copy(site, &values[first..]));
                values.truncate(first);
                stack.pop();
            }
        }
    }

    fn copy(&mut self, (instance, node): Site, operands: &[NodeId]) -> NodeId {
        let placed = &self.placed[instance];
        let node = &placed.module.graph[node];
        let op = match &node.op {
            // Only the root's clock has no other side. It reads as low, as it does between edges.
            Op::Input(_) if operands.is_empty() => Op::Constant(0u8.into(), None),
            Op::Input(_) => return operands[0],
            Op::Constant(value, _) => Op::Constant(value.clone(), None),
            Op::Register(register) => Op::Register(placed.first_register + register),
            Op::Read(_) => Op::Read(placed.memory),
            other => other.clone(),
        };
        self.netlist.graph.add(op, node.width, operands)
    }

    /// Names the ports on a loop, in the direction of the data, and the block that closes it.
    fn loop_error(&self, sites: Vec<Site>) -> LowerError {
        let mut ports = Vec::new();
        for &(instance, node) in sites.iter().rev() {
            let module = self.placed[instance].module;
            if let Op::Input(net) = module.graph[node].op {
                ports.push(join(
                    &self.netlist.scopes[instance].path,
                    &module.nets[net].name,
                ));
            }
        }
        ports.extend(ports.first().cloned());
        let outermost = sites.iter().map(|site| site.0).min().unwrap_or(0);
        LowerError::new(
            self.placed[outermost].module.short_name(),
            &self.netlist.scopes[outermost].path,
            Problem::CombinationalLoop(ports),
        )
    }
}
