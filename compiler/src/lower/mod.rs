//! Lowers a PTX kernel to machine operations on words and predicates.
//!
//! Lowering is naive on purpose. It writes each instruction's general formula, and leaves it to
//! `optimize` to notice that a shift count is constant or that a high half is never used.

mod address;
mod argument;
mod arithmetic;
mod atomic;
mod barrier;
mod bits;
mod builder;
mod call;
mod call_graph;
mod compare;
mod context;
mod control;
mod float;
mod flow;
mod heap;
mod hints;
mod initialiser;
mod intent;
mod log;
mod matrix;
mod memory;
mod movement;
mod number;
mod operands;
mod packed;
mod plan;
mod pointer;
mod printf;
mod provenance;
mod scope;
mod special;
mod stack;
mod storage;
mod subroutine;
mod table;
mod texture;
mod types;
mod video;
mod warp;

use std::cell::LazyCell;
use std::collections::HashMap;

use builder::Builder;
use context::Context;
use heddle_isa::{Draft, Origin, ParameterType, Unit};
use scope::{Scopes, Symbol};
use storage::Storage;
use types::{Kind, Type};

use crate::error::{Error, Result};
use crate::ir::{self, Edge, Place, Terminator};
use crate::ptx::ast::{Function, Module, Statement, Variable};
use crate::{Options, limits, optimize};

/// Lowers `kernel`, and gives `draft` its parameters, its memory and the names of its CUDA files.
pub(crate) fn lower<'a>(
    module: &'a Module<'a>,
    kernel: &'a Function<'a>,
    draft: Draft,
    is_independent: bool,
    options: &Options,
) -> Result<(ir::Function, Draft)> {
    let attempt = |plan| {
        let storage = Storage::new(draft.clone(), plan, options);
        Lowering::run(module, kernel, storage, is_independent, &options.units)
    };
    let (mut function, storage) = attempt(None)?;
    let (draft, plan) = storage.finish();
    if plan.is_binding() || (plan.has_parameters() && optimize::indexes_parameters(&mut function)) {
        let (function, storage) = attempt(Some(plan))?;
        return Ok((function, storage.finish().0));
    }
    Ok((function, draft))
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    storage: Storage,
    builder: Builder,
    scopes: Scopes<'a>,
    place: Place,
    /// From the number of a `.file` to its index in the draft.
    files: HashMap<u32, usize>,
    inlining: call::Inlining<'a>,
    calls: call_graph::CallGraph<'a>,
    provenance: provenance::Provenance<'a>,
    /// The number of each array in the draft, by its address and its size.
    arrays: HashMap<(u32, u32), u16>,
}

impl<'a> Lowering<'a> {
    fn run(
        module: &'a Module<'a>,
        kernel: &'a Function<'a>,
        storage: Storage,
        is_independent: bool,
        units: &[Unit],
    ) -> Result<(ir::Function, Storage)> {
        let start = Place {
            span: kernel.name.span,
            ..Place::default()
        };
        let mut lowering = Self {
            module,
            storage,
            builder: Builder::new(is_independent, units),
            scopes: Scopes::default(),
            place: start,
            files: HashMap::new(),
            inlining: call::Inlining::default(),
            calls: call_graph::CallGraph::default(),
            provenance: provenance::Provenance::new(module),
            arrays: HashMap::new(),
        };
        lowering.builder.set_place(start);
        lowering.tune(kernel)?;
        lowering.declare_module();
        lowering.calls = call_graph::CallGraph::of(module, kernel, &lowering.scopes, units);
        lowering.scopes.enter();
        for parameter in &kernel.parameters {
            lowering.declare_parameter(parameter)?;
        }
        lowering.body(kernel)?;
        lowering.scopes.leave();
        let bodies = lowering.subroutines(|| Builder::new(is_independent, units))?;
        let storage = &lowering.storage;
        let mut function = lowering.builder.finish(|word| {
            word.set_place(start);
            storage.prologue(word);
        })?;
        function.has_local_memory = storage.draft().local_bytes > 0;
        for body in bodies {
            function.frame_word = storage.frame_word(start.span)?;
            let subroutine = body.finish(storage)?;
            function.has_waits |= subroutine.function.has_waits;
            function.subroutines.push(subroutine);
        }
        Ok((function, lowering.storage))
    }

    fn tune(&self, kernel: &Function) -> Result<()> {
        let bounds = &mut self.storage.draft().block_bounds;
        for &(directive, [x, y, z]) in &kernel.tuning {
            let number = x.saturating_mul(y).saturating_mul(z);
            match directive.text {
                "maxnreg" => self.builder.limit_registers(number),
                "maxntid" => bounds.most_threads = Some(number),
                "reqntid" => bounds.required = Some((x, y, z).into()),
                "reqnctapercluster" if number > 1 => {
                    let message = "`.reqnctapercluster` is not supported: Heddle has no clusters";
                    return Err(Error::at(directive.span, message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn declare_module(&mut self) {
        self.scopes.enter();
        for variable in &self.module.variables {
            self.scopes.declare_in_module(variable);
        }
        for function in &self.module.functions {
            self.scopes.declare_function(function);
        }
        for &alias in &self.module.aliases {
            self.scopes.declare_alias(alias);
        }
    }

    fn declare_parameter(&mut self, parameter: &'a Variable<'a>) -> Result<()> {
        let Variable {
            name,
            space,
            element,
            ..
        } = *parameter;
        if space.text != "param" || parameter.numbered.is_some() {
            return Err(Error::at(
                space.span,
                "each parameter of a kernel must be one `.param` variable",
            ));
        }
        let element = Type::parse(element.text)
            .filter(|&ty| ty.scalar().is_some() || ty == Type::B128)
            .ok_or_else(|| {
                Error::at(
                    element.span,
                    format!("a parameter of type `.{}` is not supported", element.text),
                )
            })?;
        let element_bytes = element.bytes() * parameter.vector;
        // A `.b32` may be a float as well as an integer, which the host decides.
        let scalar = element.scalar().filter(|_| element.kind != Kind::Bits);
        let ty = match (parameter.array_length(), scalar) {
            (None, Some(scalar)) if parameter.vector == 1 => ParameterType::Scalar(scalar),
            (length, _) => ParameterType::Bytes {
                size: length
                    .unwrap_or(1)
                    .saturating_mul(element_bytes.into())
                    .try_into()
                    .unwrap_or(u32::MAX),
                align: parameter.alignment.unwrap_or(1).max(element_bytes),
            },
        };
        let offset = self
            .storage
            .draft()
            .add_parameter(name.text, ty)
            .map_err(|error| Error::at(name.span, error.message))?;
        self.storage.note_parameter(offset + ty.bytes());
        self.scopes.declare(
            name,
            Symbol::Parameter {
                offset,
                bytes: ty.bytes(),
                variable: parameter,
            },
        )
    }

    fn body(&mut self, function: &'a Function<'a>) -> Result<()> {
        self.provenance.study(function);
        self.scope(function.body.as_deref().unwrap_or_default())
    }

    fn scope(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        self.scopes.enter();
        // A branch may come before its label.
        for statement in statements {
            match statement {
                Statement::Label(name) => self
                    .scopes
                    .declare(*name, Symbol::Label(self.builder.new_block()))?,
                Statement::BranchTargets(name, targets) => {
                    self.scopes.declare(*name, Symbol::BranchTargets(targets))?
                }
                _ => {}
            }
        }
        let targets = LazyCell::new(|| scope::branch_targets(statements));
        for statement in statements {
            // Most labels are only there for a debugger.
            let stays_whole = self.builder.is_whole()
                && matches!(statement, Statement::Label(name) if !targets.contains(name.text));
            self.statement(statement)?;
            if stays_whole {
                self.builder.set_whole();
            }
        }
        self.scopes.leave();
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        match statement {
            Statement::Label(name) => {
                let Some(Symbol::Label(block)) = self.scopes.find(name.text) else {
                    unreachable!("labels are declared when their scope is entered");
                };
                self.builder
                    .terminate(Terminator::Jump(Edge::to(block)), block);
                if self.module.forbids_unrolling {
                    self.builder.stay_rolled();
                }
            }
            Statement::NoUnroll => self.builder.stay_rolled(),
            Statement::BranchTargets(..) => {}
            Statement::Variable(variable) => self.scopes.declare_variable(variable)?,
            Statement::Scope(statements) => self.scope(statements)?,
            Statement::Location { file, line } => self.place.origin = self.origin(*file, *line),
            Statement::Instruction(instruction) => {
                self.place.span = instruction.span();
                self.place.intent = self.intent(instruction);
                self.builder.set_place(self.place);
                match instruction.opcode.text {
                    "call" => self.call(instruction)?,
                    _ => table::lower(&mut Context::new(self, instruction)?)?,
                }
                if self.builder.size() > limits::INSTRUCTIONS {
                    let message = format!(
                        "the kernel expands past the limit of {} operations",
                        limits::INSTRUCTIONS
                    );
                    return Err(Error::at(self.place.span, message));
                }
            }
        }
        Ok(())
    }

    /// Line 0 marks code that belongs to no line.
    fn origin(&mut self, number: u32, line: u32) -> Option<Origin> {
        let name = self.module.files.get(&number).filter(|_| line != 0)?;
        let file = *self.files.entry(number).or_insert_with(|| {
            let files = &mut self.storage.draft().files;
            files.push(name.clone());
            files.len() - 1
        });
        Some(Origin { file, line })
    }
}
