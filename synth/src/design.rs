//! A lowered design: one module for each distinct block.

use std::collections::{BTreeSet, HashMap};

use crate::netlist::{Graph, Memory, NodeId, Op, Register};

/// A block and everything inside it as a hierarchical netlist. [`lower`](crate::lower()) makes one.
#[derive(Clone, Debug)]
pub struct Design {
    /// Children come before their parents, so the root is last.
    pub(crate) modules: Vec<Module>,
}

/// Which way a value crosses a block's boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

/// A port of the root block other than its clock, or one field of it if it is a struct.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pin {
    /// The Rust path of the port, such as `push.payload`.
    pub port: String,
    /// The Rust path of this field, such as `push.payload.warp`.
    pub name: String,
    /// Its name in Verilog, such as `push_payload_warp`.
    pub identifier: String,
    pub direction: Direction,
    pub width: usize,
}

/// What a net is to the module that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Input,
    Output,
    Local,
    Parameter,
    /// A register's `d` or `clock`.
    RegisterInput,
    /// A register's `q`.
    RegisterOutput,
    ChildInput,
    /// Port `port` among the nets of instance `instance`.
    ChildOutput {
        instance: usize,
        port: usize,
    },
}

/// A signal, or one field of it if it is a struct.
#[derive(Clone, Debug)]
pub(crate) struct Net {
    /// The Rust path of the signal.
    pub signal: String,
    /// `signal`, followed by the field.
    pub name: String,
    /// Legal in Verilog, and unique in the module.
    pub identifier: String,
    pub role: Role,
    pub width: usize,
    pub is_clock: bool,
    /// If it is an enum, its variants, each spelled `State::Idle`.
    pub variants: Vec<String>,
    /// Its value. Only a local that is never written has none.
    pub node: Option<NodeId>,
}

impl Net {
    pub fn direction(&self) -> Option<Direction> {
        match self.role {
            Role::Input => Some(Direction::Input),
            Role::Output => Some(Direction::Output),
            _ => None,
        }
    }

    /// Whether a waveform shows it. A child's ports show in the child, and a table is not a signal.
    pub fn is_visible(&self) -> bool {
        let is_table = self.role == Role::Parameter && self.name.contains('[');
        !self.is_clock
            && !is_table
            && !matches!(self.role, Role::ChildInput | Role::ChildOutput { .. })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub name: String,
    pub module: usize,
    /// For each of the child's ports, by its place among the child's nets, the parent's net.
    pub connections: Vec<(usize, usize)>,
}

/// The FPGA resource that a memory is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryStyle {
    /// The module's only register holds the word read.
    Block,
    Distributed,
}

/// One distinct block. In its graph, `Op::Input` counts nets: its inputs and its children's outputs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    /// The Rust type, with its path and generic arguments, if the block has a tag.
    pub type_name: Option<String>,
    pub graph: Graph,
    pub nets: Vec<Net>,
    /// Each register, and the name of its output in Verilog.
    pub registers: Vec<(Register, String)>,
    pub memory: Option<(Memory, MemoryStyle)>,
    pub instances: Vec<Instance>,
    /// The local or output through which each node was first read, to name it after.
    pub read_as: HashMap<NodeId, usize>,
}

/// `Fifo` for `heddle_hw::fifo::Fifo<Bits<8>>`.
pub(crate) fn short_type_name(type_name: Option<&str>) -> &str {
    let path = type_path(type_name.unwrap_or("Untagged"));
    path.rsplit("::").next().unwrap_or(path)
}

/// A type's name without its generic arguments.
pub(crate) fn type_path(type_name: &str) -> &str {
    type_name.split('<').next().unwrap_or(type_name)
}

impl Module {
    pub fn short_name(&self) -> &str {
        short_type_name(self.type_name.as_deref())
    }

    pub fn clocks(&self) -> impl Iterator<Item = &Net> {
        self.nets
            .iter()
            .filter(|net| net.is_clock && net.role == Role::Input)
    }

    /// The first, which is the only one of a module with registers.
    pub fn clock(&self) -> Option<&Net> {
        self.clocks().next()
    }

    /// The ports other than the clock, with their places among the nets.
    pub fn pins(&self) -> impl Iterator<Item = (usize, &Net, Direction)> {
        let data = self
            .nets
            .iter()
            .enumerate()
            .filter(|(_, net)| !net.is_clock);
        data.filter_map(|(index, net)| Some((index, net, net.direction()?)))
    }

    pub fn named_pins(&self) -> impl Iterator<Item = Pin> {
        self.pins().map(|(_, net, direction)| Pin {
            port: net.signal.clone(),
            name: net.name.clone(),
            identifier: net.identifier.clone(),
            direction,
            width: net.width,
        })
    }
}

impl Design {
    pub(crate) fn root(&self) -> &Module {
        &self.modules[self.modules.len() - 1]
    }

    /// The root block's pins, in the order of its fields.
    pub fn pins(&self) -> Vec<Pin> {
        self.root().named_pins().collect()
    }

    /// The Verilog name of the root block's first clock, if it has one.
    pub fn clock(&self) -> Option<&str> {
        self.clocks().next()
    }

    /// The same for each of its clocks.
    pub fn clocks(&self) -> impl Iterator<Item = &str> {
        self.root().clocks().map(|net| net.identifier.as_str())
    }

    /// Makes each clock an input that says whether it has an edge at the simulator's next tick.
    /// The built-in engine can then run clocks of different speeds. The result has no Verilog.
    #[must_use]
    pub fn with_clocks_as_inputs(mut self) -> Self {
        for module in &mut self.modules {
            if let Some(edge) = module.clock().and_then(|net| net.node) {
                let graph = &mut module.graph;
                for (index, (register, _)) in module.registers.iter_mut().enumerate() {
                    let held = graph.add(Op::Register(index), register.width, &[]);
                    register.next = graph.mux(edge, register.next, held);
                }
                if let Some((memory, _)) = &mut module.memory {
                    memory.write_enable = graph.binary(Op::And, edge, memory.write_enable);
                }
            }
            for net in &mut module.nets {
                net.is_clock = false;
            }
        }
        self
    }

    /// Whether the design has a block at this path, such as `cores[0].fetch`.
    pub fn has_block(&self, path: &str) -> bool {
        let inside = |module: usize, name| {
            let mut instances = self.modules[module].instances.iter();
            instances.find(|it| it.name == name).map(|it| it.module)
        };
        path.split('.')
            .try_fold(self.modules.len() - 1, inside)
            .is_some()
    }

    /// The root block's type, with its path and without generic arguments, if it has a tag.
    pub fn root_type(&self) -> Option<&str> {
        self.root().type_name.as_deref().map(type_path)
    }

    /// The type of every tagged block in the design, spelled as by [`Design::root_type`].
    pub fn block_types(&self) -> BTreeSet<&str> {
        let names = self
            .modules
            .iter()
            .filter_map(|module| module.type_name.as_deref());
        names.map(type_path).collect()
    }
}
