//! Decides which functions become subroutines. All others are inlined.
//!
//! A function is a subroutine if it is recursive, or if its copies would take too much room. But one in
//! which threads work together is always inlined, because only then can the compiler keep them together.

use std::collections::HashMap;

use heddle_isa::Unit;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::pointer;
use super::scope::{Scopes, Symbol};
use super::storage::token;
use crate::ptx::ast::{Function, Instruction, Module, OperandKind, Statement};

/// The most instructions that a function's second and later copies may add.
const MOST_REPEATED: u64 = 12_000;

/// A call costs some tens of instructions, so a smaller function is always inlined.
const LEAST_SIZE: u64 = 200;

const COLLECTIVES: &str =
    "bar barrier shfl vote match redux elect mma wmma ldmatrix stmatrix movmatrix";

/// A function that is not inlined.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub function: &'a Function<'a>,
    pub cycle: usize,
    pub is_recursive: bool,
}

#[derive(Default)]
pub(super) struct CallGraph<'a> {
    /// By [`token`].
    callees: HashMap<u32, Callee<'a>>,
    /// Those that have been called so far, by their numbers, each with its first call.
    pub called: Vec<(Callee<'a>, &'a Instruction<'a>)>,
}

struct Node<'a> {
    function: &'a Function<'a>,
    /// These two take in all that it calls.
    size: u64,
    must_inline: bool,
    copies: u64,
}

impl<'a> CallGraph<'a> {
    pub fn of(
        module: &'a Module<'a>,
        kernel: &'a Function<'a>,
        scopes: &Scopes<'a>,
        units: &[Unit],
    ) -> Self {
        let mut graph = graph(module, kernel, scopes, units);
        // Callees come before their callers.
        let cycles = kosaraju_scc(&graph);
        for cycle in &cycles {
            let reached = || cycle.iter().flat_map(|&it| graph.neighbors(it).chain([it]));
            let size = reached().fold(0, |size: u64, it| size.saturating_add(graph[it].size));
            let must_inline = reached().any(|it| graph[it].must_inline);
            for &member in cycle {
                (graph[member].size, graph[member].must_inline) = (size, must_inline);
            }
        }
        let mut callees = HashMap::new();
        graph[NodeIndex::new(0)].copies = 1;
        for (number, cycle) in cycles.iter().enumerate().rev() {
            for &member in cycle {
                let Node {
                    function,
                    size,
                    must_inline,
                    mut copies,
                } = graph[member];
                let is_recursive = cycle.len() > 1 || graph.contains_edge(member, member);
                let is_bulky = size >= LEAST_SIZE
                    && copies.saturating_sub(1).saturating_mul(size) > MOST_REPEATED;
                if !must_inline && (is_recursive || is_bulky) {
                    callees.insert(
                        token(function),
                        Callee {
                            function,
                            cycle: number,
                            is_recursive,
                        },
                    );
                    copies = 1;
                }
                for callee in Vec::from_iter(graph.neighbors(member)) {
                    graph[callee].copies = graph[callee].copies.saturating_add(copies);
                }
            }
        }
        Self {
            callees,
            called: Vec::new(),
        }
    }

    /// The number of the subroutine, if `function` is one.
    pub fn number(&mut self, function: &Function, call: &'a Instruction<'a>) -> Option<usize> {
        let callee = *self.callees.get(&token(function))?;
        let known = self
            .called
            .iter()
            .position(|(it, _)| token(it.function) == token(function));
        self.called
            .extend(known.is_none().then_some((callee, call)));
        known.or(Some(self.called.len() - 1))
    }
}

/// The functions that the kernel reaches, with an edge for each call. The kernel is node 0.
fn graph<'a>(
    module: &'a Module<'a>,
    kernel: &'a Function<'a>,
    scopes: &Scopes<'a>,
    units: &[Unit],
) -> DiGraph<Node<'a>, ()> {
    let node = |function: &'a Function<'a>| Node {
        function,
        size: 0,
        // A last parameter with no size is another name for one of the caller's.
        must_inline: function
            .parameters
            .last()
            .is_some_and(|it| it.array_length() == Some(0)),
        copies: 0,
    };
    let mut graph = DiGraph::new();
    let mut pending = vec![graph.add_node(node(kernel))];
    let (mut nodes, mut targets) = (HashMap::new(), None);
    while let Some(caller) = pending.pop() {
        let mut statements = Vec::from_iter(graph[caller].function.body.iter().flatten());
        while let Some(statement) = statements.pop() {
            let instruction = match statement {
                Statement::Instruction(instruction) => instruction,
                Statement::Scope(inner) => {
                    statements.extend(inner);
                    continue;
                }
                _ => continue,
            };
            let opcode = instruction.opcode.text;
            graph[caller].size += rough_size(instruction, units);
            graph[caller].must_inline |= COLLECTIVES.split(' ').any(|it| it == opcode);
            let Some((name, shape)) = call_shape(instruction) else {
                continue;
            };
            let callees = match scopes.find(name) {
                Some(Symbol::Function(function)) => vec![function],
                _ => {
                    let targets = targets.get_or_insert_with(|| pointer::targets(module, scopes));
                    let fits = |it: &&Function| [it.results.len(), it.parameters.len()] == shape;
                    targets.iter().copied().filter(fits).collect()
                }
            };
            for callee in callees
                .into_iter()
                .filter(|it| it.body.is_some() && !it.is_kernel)
            {
                let index = *nodes.entry(token(callee)).or_insert_with(|| {
                    pending.push(graph.add_node(node(callee)));
                    pending[pending.len() - 1]
                });
                graph.add_edge(caller, index, ());
            }
        }
    }
    graph
}

/// If it is a call: the name of its target, and how many results and arguments it has.
fn call_shape<'a>(instruction: &Instruction<'a>) -> Option<(&'a str, [usize; 2])> {
    let operands = Some(&instruction.operands).filter(|_| instruction.opcode.text == "call")?;
    let place = operands.iter().position(|it| it.name().is_some())?;
    let length = |index: usize| match operands.get(index).map(|it| &it.kind) {
        Some(OperandKind::List(list)) => list.len(),
        _ => 0,
    };
    Some((
        operands[place].name()?,
        [length(place.wrapping_sub(1)), length(place + 1)],
    ))
}

/// About how many machine instructions it becomes.
fn rough_size(instruction: &Instruction, units: &[Unit]) -> u64 {
    let has = |name| instruction.modifiers.iter().any(|it| it.text == name);
    let is_soft_double = has("f64") && !units.contains(&Unit::Double);
    match instruction.opcode.text {
        "div" | "rem" | "rcp" | "sqrt" | "rsqrt" if has("f64") || has("s64") || has("u64") => 200,
        "div" | "rem" | "rcp" | "sqrt" => 20,
        "add" | "sub" | "mul" | "fma" | "mad" if is_soft_double => 120,
        "cvt" | "setp" | "min" | "max" if is_soft_double => 25,
        "tex" if !units.contains(&Unit::Texture) => 300,
        _ => 1,
    }
}
