//! Makes a block's nets before its kernel runs, and checks them afterwards.

use std::collections::HashMap;
use std::sync::Arc;

use heck::ToShoutySnakeCase;
use rust_hdl_core::prelude::Verilog;

use super::elaborate::{Blueprint, Child, Kind, Source};
use super::syntax;
use super::types::{Enums, Type, variant};
use crate::design::{Instance, Module, Net, Role};
use crate::error::Problem;
use crate::names::Names;
use crate::netlist::{BigUint, NodeId, Op, Register, ones};

/// A signal: one net for each field of its type, from `first_net` on.
#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub ty: &'a Type,
    pub first_net: usize,
}

/// What a net holds at some point in the kernel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Nothing,
    /// It has been assigned on some of the paths to here, and this is its value on those.
    Sometimes(NodeId),
    Always(NodeId),
}

/// A module under construction.
pub(super) struct Builder<'a> {
    pub module: Module,
    pub variables: HashMap<String, Variable<'a>>,
    /// The length of each `Vec` or array that is not empty.
    pub lengths: HashMap<String, usize>,
    /// The enums that this block can see, and then those of the whole design.
    pub near_enums: Enums<'a>,
    pub all_enums: &'a Enums<'a>,
    pub held: Vec<Held>,
    /// Each write so far and the value that it replaced, so that a branch can be undone.
    pub journal: Vec<(usize, Held)>,
    pub loop_variables: Vec<(String, usize)>,
    /// The statement being lowered, for messages.
    pub context: String,
    names: Names,
}

impl<'a> Builder<'a> {
    pub fn new(
        blueprint: &'a Blueprint,
        blueprints: &'a [(Blueprint, Source)],
        modules: &[Module],
        all_enums: &'a Enums<'a>,
    ) -> Result<Self, Problem> {
        let mut this = Self {
            module: Module {
                type_name: blueprint.type_name.clone(),
                ..Module::default()
            },
            variables: HashMap::new(),
            lengths: HashMap::new(),
            near_enums: Enums::default(),
            all_enums,
            held: Vec::new(),
            journal: Vec::new(),
            loop_variables: Vec::new(),
            context: String::new(),
            names: Names::default(),
        };
        for signal in &blueprint.signals {
            let (name, ty) = (&signal.name, &signal.ty);
            match &signal.kind {
                Kind::Input => this.declare(name, name, ty, Role::Input)?,
                Kind::Output(_) => this.declare(name, name, ty, Role::Output)?,
                Kind::Local => this.declare(name, name, ty, Role::Local)?,
                Kind::Parameter(value) => this.declare_parameter(name, ty, value)?,
                Kind::Bidirectional => {
                    return Err(Problem::untranslatable(name, "`InOut` is not supported"));
                }
            }
        }
        for (name, child) in &blueprint.children {
            match child {
                Child::Register { ty, clock, initial } => {
                    this.declare_register(name, ty, clock, initial)?
                }
                &Child::Block(module) => {
                    this.declare_instance(name, module, &blueprints[module].0, &modules[module])?;
                }
            }
        }
        this.near_enums = Enums::of(this.variables.values().map(|variable| variable.ty));
        Ok(this)
    }

    /// Declares the signal `name`, which the Verilog calls after `alias`.
    fn declare(
        &mut self,
        name: &str,
        alias: &str,
        ty: &'a Type,
        role: Role,
    ) -> Result<(), Problem> {
        if ty.is_signed {
            return Err(Problem::untranslatable(
                name,
                "`Signed` is not supported; use `Bits`",
            ));
        }
        if ty.width == 0 || ty.fields.iter().any(|field| field.width == 0) {
            return Err(Problem::untranslatable(
                name,
                "it or one of its fields has no bits",
            ));
        }
        if ty.is_clock && (role == Role::Output || ty.width > 1) {
            return Err(Problem::SecondClock(name.to_owned()));
        }
        self.note_lengths(name);
        let first_net = self.module.nets.len();
        self.variables
            .insert(name.to_owned(), Variable { ty, first_net });
        for field in &ty.fields {
            let source = Op::Input(self.module.nets.len());
            self.held.push(match role {
                Role::Input | Role::ChildOutput { .. } => {
                    Held::Always(self.module.graph.add(source, field.width, &[]))
                }
                _ => Held::Nothing,
            });
            self.module.nets.push(Net {
                signal: name.to_owned(),
                name: format!("{name}{}", field.path),
                identifier: self.names.claim(&format!("{alias}{}", field.path)),
                role,
                width: field.width,
                is_clock: ty.is_clock,
                variants: field.variants.clone(),
                node: None,
            });
        }
        Ok(())
    }

    fn note_lengths(&mut self, name: &str) {
        for (bracket, _) in name.match_indices('[') {
            let index = name[bracket + 1..]
                .split(']')
                .next()
                .and_then(|digits| digits.parse().ok());
            let length = self.lengths.entry(name[..bracket].to_owned()).or_default();
            *length = index.map_or(*length, |index: usize| (index + 1).max(*length));
        }
    }

    fn declare_parameter(
        &mut self,
        name: &str,
        ty: &'a Type,
        value: &BigUint,
    ) -> Result<(), Problem> {
        let first_net = self.held.len();
        self.declare(name, name, ty, Role::Parameter)?;
        for (net, field) in (first_net..).zip(&ty.fields) {
            let bits = (value >> field.offset) & ones(field.width);
            let graph = &mut self.module.graph;
            self.held[net] = Held::Always(match usize::try_from(&bits) {
                Ok(position) if position < field.variants.len() => {
                    variant(graph, &field.variants, position)
                }
                // The entries of a table read better as numbers.
                _ if name.contains('[') => graph.constant(bits, field.width),
                _ => {
                    let label = Arc::from(self.module.nets[net].name.to_shouty_snake_case());
                    graph.add(Op::Constant(bits, Some(label)), field.width, &[])
                }
            });
        }
        Ok(())
    }

    fn declare_register(
        &mut self,
        name: &str,
        ty: &'a Type,
        clock: &'a Type,
        initial: &BigUint,
    ) -> Result<(), Problem> {
        if ty.is_clock {
            return Err(Problem::SecondClock(name.to_owned()));
        }
        let first_net = self.held.len();
        self.declare(&format!("{name}.q"), name, ty, Role::RegisterOutput)?;
        for (net, field) in (first_net..).zip(&ty.fields) {
            let op = Op::Register(self.module.registers.len());
            let output = self.module.graph.add(op, field.width, &[]);
            self.held[net] = Held::Always(output);
            let initial = (initial >> field.offset) & ones(field.width);
            let register = Register {
                width: field.width,
                initial,
                next: output,
            };
            self.module
                .registers
                .push((register, self.module.nets[net].identifier.clone()));
        }
        self.declare(
            &format!("{name}.d"),
            &format!("{name}.next"),
            ty,
            Role::RegisterInput,
        )?;
        let clock_name = format!("{name}.clock");
        self.declare(&clock_name, &clock_name, clock, Role::RegisterInput)
    }

    fn declare_instance(
        &mut self,
        name: &str,
        module: usize,
        blueprint: &'a Blueprint,
        child: &Module,
    ) -> Result<(), Problem> {
        self.note_lengths(name);
        let instance = self.module.instances.len();
        let mut connections = Vec::new();
        // The child's nets start with its own signals, in this order.
        let mut ports = 0..0;
        for signal in &blueprint.signals {
            ports = ports.end..ports.end + signal.ty.fields.len();
            let path = format!("{name}.{}", signal.name);
            let role = match child.nets[ports.start].role {
                Role::Input => Role::ChildInput,
                Role::Output => Role::ChildOutput {
                    instance,
                    port: ports.start,
                },
                _ => continue,
            };
            let first_net = self.held.len();
            self.declare(&path, &path, &signal.ty, role)?;
            for (port, net) in ports.clone().zip(first_net..) {
                if role != Role::ChildInput {
                    self.module.nets[net].role = Role::ChildOutput { instance, port };
                }
                connections.push((port, net));
            }
        }
        self.module.instances.push(Instance {
            name: name.to_owned(),
            module,
            connections,
        });
        Ok(())
    }

    /// Runs the kernel, and gives each net its final value.
    pub fn build(mut self, blueprint: &Blueprint, kernel: &Verilog) -> Result<Module, Problem> {
        match kernel {
            Verilog::Combinatorial(statements) => self.run(&syntax::block(statements)?)?,
            _ => self.primitive(blueprint)?,
        }
        for (net, held) in self.module.nets.iter_mut().zip(&self.held) {
            net.node = match (*held, net.role) {
                (Held::Always(node), _) | (Held::Sometimes(node), Role::Local) => Some(node),
                (Held::Nothing, Role::Local) => None,
                (Held::Nothing, _) => return Err(Problem::Undriven(net.name.clone())),
                (Held::Sometimes(_), _) => return Err(Problem::Latch(net.name.clone())),
            };
        }
        let mut module = self.module;
        // A block that only joins others may have a clock for each.
        let has_state = !module.registers.is_empty() || module.memory.is_some();
        let allowed = if has_state { 1 } else { usize::MAX };
        let own = Vec::from_iter(module.clocks().take(allowed).map(|net| net.node));
        let mut clocks = module
            .nets
            .iter()
            .filter(|net| net.is_clock && net.role != Role::Local);
        if let Some(net) = clocks.find(|net| !own.contains(&net.node)) {
            return Err(Problem::SecondClock(net.name.clone()));
        }
        let inputs = module
            .nets
            .iter()
            .filter(|net| net.role == Role::RegisterInput && !net.is_clock);
        for ((register, _), next) in module
            .registers
            .iter_mut()
            .zip(inputs.filter_map(|net| net.node))
        {
            register.next = next;
        }
        Ok(module)
    }

    /// A new identifier for something that is not a net.
    pub fn claim(&mut self, name: &str) -> String {
        self.names.claim(name)
    }

    /// An error about the statement being lowered.
    pub fn refuse(&self, reason: impl Into<String>) -> Problem {
        Problem::untranslatable(&self.context, reason)
    }
}
