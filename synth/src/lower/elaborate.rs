//! Walks a block and describes each distinct block inside it once.

use heddle_hw::primitives::{COPY_MARK, TAG_PREFIX};
use rust_hdl_core::prelude::{Atom, AtomKind, Block, Probe, Verilog};
use rustc_hash::FxHashMap;

use super::types::Type;
use super::{literal_value, parse_literal};
use crate::error::{LowerError, Problem};
use crate::names::join;
use crate::netlist::BigUint;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Input,
    /// With its present value if it may be a memory's output, which shows the default word.
    Output(BigUint),
    Local,
    Parameter(BigUint),
    Bidirectional,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Declaration {
    pub name: String,
    pub kind: Kind,
    pub ty: Type,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Child {
    Register {
        ty: Type,
        clock: Type,
        initial: BigUint,
    },
    /// Its place among the blueprints.
    Block(usize),
}

/// All that decides a block's hardware: blocks with equal blueprints share a module.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Blueprint {
    pub type_name: Option<String>,
    pub signals: Vec<Declaration>,
    pub children: Vec<(String, Child)>,
    /// The kernel as text, because rust-hdl's tree cannot be compared. Loop bounds can differ
    /// between blocks of one type.
    kernel: String,
}

impl Blueprint {
    /// The types of its own signals and registers.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        let registers = self.children.iter().filter_map(|(_, child)| match child {
            Child::Register { ty, .. } => Some(ty),
            Child::Block(_) => None,
        });
        self.signals
            .iter()
            .map(|signal| &signal.ty)
            .chain(registers)
    }
}

/// The first block found with some blueprint.
pub(super) struct Source {
    pub path: String,
    pub kernel: Verilog,
}

/// The distinct blocks, children before their parents.
pub(super) fn elaborate(block: &dyn Block) -> Result<Vec<(Blueprint, Source)>, LowerError> {
    let mut walker = Walker::default();
    block.accept("", &mut walker);
    let mut found: Vec<_> = walker.distinct.into_iter().collect();
    if found.is_empty() {
        let problem = Problem::untranslatable("the root", "it must derive `LogicBlock`");
        return Err(LowerError::new("Untagged", "", problem));
    }
    found.sort_by_key(|(_, (position, _))| *position);
    Ok(found
        .into_iter()
        .map(|(blueprint, (_, source))| (blueprint, source))
        .collect())
}

/// A block that the walk is inside.
#[derive(Default)]
struct Open {
    name: String,
    path: String,
    /// The interfaces that the walk is inside.
    namespaces: Vec<String>,
    blueprint: Blueprint,
}

impl Open {
    /// The Rust path of a field: rust-hdl spells `lanes[3]` as `lanes$3`.
    fn qualify(&self, field: &str) -> String {
        let mut parts = field.split('$');
        let outer = self.namespaces.last().map_or("", String::as_str);
        let base = join(outer, parts.next().unwrap_or(field));
        parts.fold(base, |path, index| format!("{path}[{index}]"))
    }
}

#[derive(Default)]
struct Walker {
    open: Vec<Open>,
    distinct: FxHashMap<Blueprint, (usize, Source)>,
    /// The next block is a copy of the one before it.
    expects_copy: bool,
    /// How many blocks deep the walk is within such a copy, which it passes over.
    passing: usize,
}

impl Walker {
    fn enter(&mut self, name: &str) {
        let open = self.open.last().map_or_else(Open::default, |parent| {
            let name = parent.qualify(name);
            Open {
                path: join(&parent.path, &name),
                name,
                ..Open::default()
            }
        });
        self.open.push(open);
    }

    fn current(&mut self) -> Option<&mut Open> {
        self.open.last_mut().filter(|_| self.passing == 0)
    }
}

/// The power-up value of the library's `DFF`, which only its Verilog text gives reliably.
fn register_initial(block: &dyn Block, kernel: &Verilog) -> Option<BigUint> {
    let Verilog::Custom(text) = kernel else {
        return None;
    };
    let is_register = block
        .timing()
        .first()
        .is_some_and(|timing| timing.name == "dff");
    let (literal, _) = text.split_once("q = ")?.1.split_once(';')?;
    parse_literal(literal).filter(|_| is_register)
}

impl Probe for Walker {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        if std::mem::take(&mut self.expects_copy)
            && let Some(parent) = self.current()
            && let Some(&(_, Child::Block(original))) = parent.blueprint.children.last()
        {
            let name = parent.qualify(name);
            parent
                .blueprint
                .children
                .push((name, Child::Block(original)));
        } else if self.passing == 0 {
            return self.enter(name);
        }
        self.passing += 1;
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.expects_copy = name == COPY_MARK;
        let Some(open) = self.current() else {
            return;
        };
        if let Some(type_name) = name.strip_prefix(TAG_PREFIX) {
            open.blueprint.type_name = Some(type_name.to_owned());
        }
        open.namespaces.push(open.qualify(name));
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let Some(open) = self.current() else {
            return;
        };
        // Only a signed value can be negative, and its type is refused later.
        let value = || literal_value(&atom.verilog()).unwrap_or_default();
        let kind = match atom.kind() {
            AtomKind::InputParameter => Kind::Input,
            AtomKind::OutputParameter if name == "read_data" => Kind::Output(value()),
            AtomKind::OutputParameter => Kind::Output(BigUint::ZERO),
            AtomKind::LocalSignal => Kind::Local,
            AtomKind::Constant => Kind::Parameter(value()),
            _ => Kind::Bidirectional,
        };
        let (name, ty) = (open.qualify(name), Type::new(atom.descriptor()));
        open.blueprint.signals.push(Declaration { name, kind, ty });
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        if let Some(open) = self.current() {
            open.namespaces.pop();
        }
    }

    fn visit_end_scope(&mut self, _: &str, block: &dyn Block) {
        if self.passing > 0 {
            self.passing -= 1;
            return;
        }
        let Some(Open {
            name,
            path,
            mut blueprint,
            ..
        }) = self.open.pop()
        else {
            return;
        };
        let kernel = block.hdl();
        let initial = register_initial(block, &kernel).filter(|_| !self.open.is_empty());
        let child = match (initial, &mut blueprint.signals[..]) {
            (Some(initial), [d, _q, clock]) => Child::Register {
                ty: std::mem::take(&mut d.ty),
                clock: std::mem::take(&mut clock.ty),
                initial,
            },
            _ => {
                blueprint.kernel = format!("{kernel:?}");
                let fresh = (self.distinct.len(), Source { path, kernel });
                Child::Block(self.distinct.entry(blueprint).or_insert(fresh).0)
            }
        };
        if let Some(parent) = self.open.last_mut() {
            parent.blueprint.children.push((name, child));
        }
    }
}
