//! Turns the names in a flattened netlist back into the design's own.
//!
//! A wire has a name in every block that it passes through. The one to believe is that of the
//! block which computes or holds its value, and only the design knows which that is.

use std::collections::HashMap;

use crate::design::{Design, Module, Role};
use crate::names::{Names, join};
use crate::netlist::{Graph, NodeId, Op};

pub(super) struct Origins<'a> {
    /// Each instance's Rust path and module, by its path in Verilog.
    instances: HashMap<String, (String, &'a Module)>,
}

impl<'a> Origins<'a> {
    /// `root` is the path in Verilog of the design's top module.
    pub fn new(design: &'a Design, root: &str) -> Self {
        let mut instances = HashMap::new();
        let mut waiting = vec![(root.to_owned(), String::new(), design.root())];
        while let Some((verilog, rust, module)) = waiting.pop() {
            for instance in &module.instances {
                let identifier = Names::default().claim(&format!("u_{}", instance.name));
                let child = &design.modules[instance.module];
                waiting.push((
                    join(&verilog, &identifier),
                    join(&rust, &instance.name),
                    child,
                ));
            }
            instances.insert(verilog, (rust, module));
        }
        Self { instances }
    }

    /// The innermost block that a name starts with. The system and its wrapper are the empty path.
    pub fn block(&self, name: &str) -> &str {
        let mut scopes = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        let found = scopes.find_map(|scope| self.instances.get(scope));
        found.map_or("", |(path, _)| path)
    }

    /// The block and the signal, if bit `bit` of `wire` starts there and does not just pass through.
    pub fn signal(&self, wire: &str, bit: usize) -> Option<(&str, String)> {
        let (scope, identifier) = wire.rsplit_once('.')?;
        let (path, module) = self.instances.get(scope)?;
        let mut nets = module.nets.iter().filter(|net| !net.is_clock);
        let net = nets.find(|net| net.identifier == identifier)?;
        let starts_here = match source(&module.graph, net.node?, bit)? {
            Op::Input(_) | Op::Constant(..) => false,
            // Of a register's names, its own says the most. A block RAM's has no net.
            Op::Register(_) => net.role == Role::RegisterOutput || module.memory.is_some(),
            _ => true,
        };
        let name = match net.role {
            Role::RegisterOutput => {
                net.name
                    .replacen(&net.signal, net.signal.trim_end_matches(".q"), 1)
            }
            _ => net.name.clone(),
        };
        let index = if net.width > 1 {
            format!("[{bit}]")
        } else {
            String::new()
        };
        starts_here.then(|| (path.as_str(), name + &index))
    }
}

/// The operation that gives a bit of a node its value, behind any slicing and joining.
fn source(graph: &Graph, id: NodeId, mut bit: usize) -> Option<&Op> {
    let node = &graph[id];
    match node.op {
        Op::Slice(low) => source(graph, node.operands[0], low + bit),
        Op::Concat => {
            for &operand in &node.operands {
                match bit.checked_sub(graph[operand].width) {
                    Some(rest) => bit = rest,
                    None => return source(graph, operand, bit),
                }
            }
            None
        }
        _ => Some(&node.op),
    }
}
