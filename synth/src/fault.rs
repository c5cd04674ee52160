//! Plants a fault in a design, to show that a check notices it.

use std::fmt;

use thiserror::Error;

use crate::design::{Design, Module, Net, Role};
use crate::netlist::{Graph, NodeId, Op};

/// What goes wrong with one bit of a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    Invert { bit: usize },
    Stuck { bit: usize, value: bool },
}

/// Why a fault could not be planted.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum FaultError {
    #[error("no port or register is called `{signal}`; that block has {}", .choices.join(", "))]
    UnknownSignal {
        signal: String,
        choices: Vec<String>,
    },
    #[error("`{signal}` has {width} bits, so it has no bit {bit}")]
    NoSuchBit {
        signal: String,
        width: usize,
        bit: usize,
    },
}

impl fmt::Display for Fault {
    /// As `--plant-fault` has it after the signal: `4` or `4=1`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Invert { bit } => write!(f, "{bit}"),
            Self::Stuck { bit, value } => write!(f, "{bit}={}", u8::from(value)),
        }
    }
}

impl Fault {
    /// Reads a signal and its fault, as `--plant-fault` has them.
    pub fn parse(text: &str) -> Result<(String, Self), &'static str> {
        let parse = || {
            let (signal, rest) = text.rsplit_once(':')?;
            let (bit, value) = rest.split_once('=').unwrap_or((rest, ""));
            let bit = bit.parse().ok()?;
            let fault = match value {
                "" => Self::Invert { bit },
                "0" | "1" => Self::Stuck {
                    bit,
                    value: value == "1",
                },
                _ => return None,
            };
            Some((signal.to_owned(), fault))
        };
        parse().ok_or("write SIGNAL:BIT to invert a bit, or SIGNAL:BIT=0 or =1 to hold it")
    }

    fn bit(self) -> usize {
        let (Self::Invert { bit } | Self::Stuck { bit, .. }) = self;
        bit
    }

    fn apply(self, graph: &mut Graph, value: NodeId) -> NodeId {
        let good = graph.slice(value, self.bit(), 1);
        let bad = match self {
            Self::Invert { .. } => graph.not(good),
            Self::Stuck { value, .. } => graph.constant(value, 1),
        };
        graph.splice(value, self.bit(), bad)
    }
}

impl Design {
    /// Corrupts one signal of one instance, in every engine and in the Verilog.
    ///
    /// `signal` is the Rust path of a port or of a register's `d` or `q`, down to one field if it
    /// is a struct: `lanes[3].result.q` or `queue.pop.payload.warp`. A local is not a wire of its
    /// own, so it cannot carry a fault.
    pub fn plant_fault(&mut self, signal: &str, fault: Fault) -> Result<(), FaultError> {
        let mut modules = self.modules.clone();
        let root = modules.len() - 1;
        plant(&mut modules, root, signal, signal, fault)?;
        self.modules = modules;
        Ok(())
    }
}

/// Appends a faulty copy of `modules[index]`, and leaves the original to its other instances.
fn plant(
    modules: &mut Vec<Module>,
    index: usize,
    path: &str,
    signal: &str,
    fault: Fault,
) -> Result<(), FaultError> {
    let mut module = modules[index].clone();
    let inside = module.instances.iter_mut().find_map(|instance| {
        let rest = path.strip_prefix(&instance.name)?.strip_prefix('.')?;
        Some((instance, rest))
    });
    if let Some((instance, rest)) = inside {
        plant(modules, instance.module, rest, signal, fault)?;
        instance.module = modules.len() - 1;
    } else {
        let net = find_net(&module, path, signal, fault.bit())?;
        corrupt(&mut module, net, fault);
    }
    modules.push(module);
    Ok(())
}

fn find_net(module: &Module, name: &str, signal: &str, bit: usize) -> Result<usize, FaultError> {
    let wires = module.nets.iter().enumerate();
    let wires = wires
        .filter(|(_, net)| net.is_visible() && !matches!(net.role, Role::Local | Role::Parameter));
    let signal = signal.to_owned();
    match wires.clone().find(|(_, net)| net.name == name) {
        Some((index, net)) if bit < net.width => Ok(index),
        Some((_, net)) => Err(FaultError::NoSuchBit {
            signal,
            width: net.width,
            bit,
        }),
        None => {
            let children = module
                .instances
                .iter()
                .map(|instance| format!("{}.*", instance.name));
            let choices = wires
                .map(|(_, net)| net.name.clone())
                .chain(children)
                .collect();
            Err(FaultError::UnknownSignal { signal, choices })
        }
    }
}

fn corrupt(module: &mut Module, net: usize, fault: Fault) {
    let Some(good) = module.nets[net].node else {
        return;
    };
    if matches!(module.nets[net].role, Role::Input | Role::RegisterOutput) {
        return corrupt_readers(module, net, good, fault);
    }
    let bad = fault.apply(&mut module.graph, good);
    module.nets[net].node = Some(bad);
    if module.nets[net].role == Role::RegisterInput {
        let data = |net: &&Net| net.role == Role::RegisterInput && !net.is_clock;
        let register = module.nets[..net].iter().filter(data).count();
        module.registers[register].0.next = bad;
    }
}

/// Rebuilds the module so that all that read `source`, the value of `net`, see it corrupted.
fn corrupt_readers(module: &mut Module, net: usize, source: NodeId, fault: Fault) {
    let old = std::mem::take(&mut module.graph);
    let graph = &mut module.graph;
    let mut copies: Vec<NodeId> = Vec::new();
    for id in old.ids() {
        let operands: Vec<_> = old[id]
            .operands
            .iter()
            .map(|operand| copies[operand.index()])
            .collect();
        let copy = graph.add(old[id].op.clone(), old[id].width, &operands);
        copies.push(if id == source {
            fault.apply(graph, copy)
        } else {
            copy
        });
    }
    let nets = module.nets.iter_mut().filter_map(|net| net.node.as_mut());
    let registers = module
        .registers
        .iter_mut()
        .map(|(register, _)| &mut register.next);
    let memory = module.memory.iter_mut().flat_map(|(memory, _)| {
        [
            &mut memory.write_enable,
            &mut memory.write_address,
            &mut memory.write_data,
        ]
    });
    for node in nets.chain(registers).chain(memory) {
        *node = copies[node.index()];
    }
    if let Op::Input(_) = old[source].op {
        // The port itself still shows what drives it.
        module.nets[net].node = Some(graph.add(old[source].op.clone(), old[source].width, &[]));
    }
    module.read_as.clear();
}
