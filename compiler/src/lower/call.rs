//! Calls. Most become a fresh copy of the function's body, between copies of the arguments in and of
//! the results out. `ret` jumps to the end of the body. `call_graph` picks those that stay calls.

use std::cell::OnceCell;

use heddle_isa::Compare;

use super::Lowering;
use super::argument::Argument;
use super::builder::Variable::StackPointer;
use super::context::Context;
use super::control::branch_if;
use super::operands::Term;
use super::scope::Symbol;
use super::types::Type;
use super::{heap, log, pointer, storage};
use crate::choose::source_name;
use crate::error::{Error, Result, Span};
use crate::ir::{Class, Edge, Operand, Terminator};
use crate::limits;
use crate::ptx::ast::{self, Function, OperandKind, Variable};

/// What trying a function as a pointer's target counts as, towards the limit on inlined text.
const BYTES_PER_TARGET: usize = 16;

/// The calls that are being inlined, and the work done so far.
#[derive(Default)]
pub(super) struct Inlining<'a> {
    /// Outermost first, each with the depth of scopes at its call, its callers' included.
    active: Vec<(&'a str, usize)>,
    bytes: usize,
    targets: OnceCell<Vec<&'a Function<'a>>>,
}

impl<'a> Inlining<'a> {
    fn enter(&mut self, call: Span, scopes: usize, function: &Function<'a>) -> Result<()> {
        let name = function.name.text;
        let refuse = |problem: String| {
            let message = format!("the call to `{}` {problem}", source_name(name));
            Err(Error::at(call, message))
        };
        if self.active.iter().any(|&(active, _)| active == name) {
            return refuse(
                "is recursive, which is not supported in a function that has a barrier, a shuffle, a vote, a \
                 matrix instruction or a variable number of arguments".into(),
            );
        }
        let depth = self.active.last().map_or(0, |&(_, depth)| depth) + scopes;
        if depth > limits::CALL_NESTING {
            let limit = limits::CALL_NESTING;
            return refuse(format!(
                "nests calls and scopes deeper than the limit of {limit} levels"
            ));
        }
        self.bytes += function.span.range().len();
        if self.bytes > limits::INLINED_BYTES {
            let limit = limits::INLINED_BYTES >> 20;
            return refuse(format!(
                "takes the inlined functions past the limit of {limit} MiB of PTX"
            ));
        }
        self.active.push((name, depth));
        Ok(())
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, instruction: &'a ast::Instruction<'a>) -> Result<()> {
        let mut context = Context::new(self, instruction)?;
        let site = Site::decode(&mut context)?;
        let guard = context.guard;
        if let Some(Symbol::Register { .. }) =
            (site.target.name()).and_then(|name| self.scopes.find(name))
        {
            return self.call_through_pointer(instruction, &site, guard);
        }
        let function = definition(&context, site.target)?;
        if let Some(extra) = site.rest.first() {
            let message = "expected the arguments in one pair of parentheses";
            return Err(Error::at(extra.span, message));
        }
        let call = site.bind(&context, function)?;
        if function.body.is_none() {
            return call.system(&context);
        }
        if guard == Operand::TRUE {
            return self.enter(instruction, &call);
        }
        let after = self.builder.new_block();
        branch_if(&context, !guard, after);
        self.enter(instruction, &call)?;
        (self.builder).terminate(Terminator::Jump(Edge::to(after)), after);
        Ok(())
    }

    /// Tests the pointer against each function that fits the call, and traps if it is none of them.
    fn call_through_pointer(
        &mut self,
        instruction: &'a ast::Instruction<'a>,
        site: &Site<'a>,
        guard: Operand,
    ) -> Result<()> {
        let context = Context::unguarded(self, instruction);
        let address = (context.read_truncated(context.term(site.target)?, Type::U32)?).low;
        let targets =
            (self.inlining.targets).get_or_init(|| pointer::targets(self.module, &self.scopes));
        let calls: Vec<Call> = (targets.iter())
            .filter_map(|&function| site.bind(&context, function).ok())
            .collect();
        if calls.is_empty() {
            let message = "this call through a function pointer fits no function whose address the file takes";
            return Err(Error::at(site.target.span, message));
        }
        let after = self.builder.new_block();
        if guard != Operand::TRUE {
            branch_if(&context, !guard, after);
        }
        self.inlining.bytes += targets.len() * BYTES_PER_TARGET;
        for call in &calls {
            let (next, token) = (self.builder.new_block(), storage::token(call.function));
            let differs = (self.builder).compare(Compare::NotEqual, false, address, token);
            branch_if(&Context::unguarded(self, instruction), differs, next);
            self.enter(instruction, call)?;
            (self.builder).terminate(Terminator::Jump(Edge::to(after)), next);
        }
        self.builder.terminate(Terminator::Trap, after);
        Ok(())
    }

    fn enter(&mut self, instruction: &'a ast::Instruction<'a>, call: &Call<'a>) -> Result<()> {
        match self.calls.number(call.function, instruction) {
            Some(number) => self.call_subroutine(instruction, call, number),
            None => self.inline(instruction, call),
        }
    }

    fn inline(&mut self, instruction: &'a ast::Instruction<'a>, call: &Call<'a>) -> Result<()> {
        let function = call.function;
        (self.inlining).enter(instruction.span(), self.scopes.depth(), function)?;

        let (place, end) = (self.place, self.builder.new_block());
        let caller = self.scopes.enter_function(end);
        let mut parameters = &function.parameters[..];
        if let Some(rest) = call.rest {
            let formal = parameters.split_off_last().expect("it takes the rest");
            self.scopes.declare(formal.name, rest)?;
        }
        for formal in function.results.iter().chain(parameters) {
            self.scopes.declare_variable(formal)?;
        }
        let context = Context::unguarded(self, instruction);
        for (actual, formal) in call.arguments.iter().zip(parameters) {
            actual.copy_to(&context, &Slot::formal(&context, formal)?)?;
        }

        let stack = self.builder.read(StackPointer, Class::Word);
        self.body(function)?;
        self.builder.terminate(Terminator::Jump(Edge::to(end)), end);
        if self.storage.has_stack() {
            (self.builder).write(StackPointer, Class::Word, Operand::TRUE, stack);
        }

        self.place = place;
        self.builder.set_place(place);
        let context = Context::unguarded(self, instruction);
        for (actual, formal) in call.results.iter().zip(&function.results) {
            Slot::formal(&context, formal)?.copy_to(&context, actual)?;
        }
        self.scopes.leave_function(caller);
        self.inlining.active.pop();
        Ok(())
    }
}

/// `call (results), target, (arguments)`, as it is written.
struct Site<'a> {
    results: &'a [ast::Operand<'a>],
    target: &'a ast::Operand<'a>,
    arguments: &'a [ast::Operand<'a>],
    /// After a pointer comes its prototype or a list of functions, neither of which is needed.
    rest: &'a [ast::Operand<'a>],
}

/// A call of one function, with its names looked up in the caller's scope.
pub(super) struct Call<'a> {
    pub function: &'a Function<'a>,
    pub results: Vec<Slot>,
    pub arguments: Vec<Slot>,
    /// A last parameter with no size is another name for this variable of the caller's.
    rest: Option<Symbol<'a>>,
}

impl<'a> Site<'a> {
    fn decode(context: &mut Context<'_, 'a>) -> Result<Self> {
        context.flag("uni");
        context.end_modifiers()?;
        let (results, rest) = split_list(&context.instruction.operands);
        let [target, rest @ ..] = rest else {
            return Err(context.error("needs the name of a function"));
        };
        let (arguments, rest) = split_list(rest);
        Ok(Self {
            results,
            target,
            arguments,
            rest,
        })
    }

    fn bind(&self, context: &Context<'_, 'a>, function: &'a Function<'a>) -> Result<Call<'a>> {
        let slots = |actuals: &[ast::Operand], formals: &[Variable], noun| {
            let (name, wanted, given) = (function.name.text, formals.len(), actuals.len());
            if given != wanted {
                let plural = if wanted == 1 { "" } else { "s" };
                let message = format!("`{name}` has {wanted} {noun}{plural}, not {given}");
                return Err(Error::at(self.target.span, message));
            }
            let pairs = actuals.iter().zip(formals);
            pairs
                .map(|(actual, formal)| Slot::actual(context, actual, formal))
                .collect()
        };
        let (mut actuals, mut formals, mut rest) = (self.arguments, &function.parameters[..], None);
        if formals
            .last()
            .is_some_and(|last| last.array_length() == Some(0))
        {
            formals.split_off_last();
            // It may be left out.
            let named = (actuals.get(formals.len()).and_then(ast::Operand::name))
                .and_then(|name| context.scopes.find(name));
            if let Some(Symbol::Argument { .. }) = named {
                actuals.split_off_last();
                rest = named;
            }
        }
        Ok(Call {
            function,
            rest,
            results: slots(self.results, &function.results, "result")?,
            arguments: slots(actuals, formals, "parameter")?,
        })
    }
}

impl Call<'_> {
    /// A call to one of [`log::FUNCTIONS`] or [`heap::FUNCTIONS`].
    fn system(&self, context: &Context) -> Result<()> {
        if heap::FUNCTIONS.contains(&self.function.name.text) {
            return heap::call(context, self);
        }
        let arguments = (self.arguments.iter())
            .map(|slot| Ok(slot.read(context, 0, Type::U32)?[0]))
            .collect::<Result<Vec<_>>>()?;
        let result = log::call(context, self.function, &arguments)?;
        (self.results.iter()).try_for_each(|slot| slot.write(context, 0, Type::U32, &[result]))
    }
}

/// Takes a list off the front, where it may be left out if it is empty.
fn split_list<'a>(
    operands: &'a [ast::Operand<'a>],
) -> (&'a [ast::Operand<'a>], &'a [ast::Operand<'a>]) {
    match operands
        .split_first()
        .map(|(first, rest)| (&first.kind, rest))
    {
        Some((OperandKind::List(list), rest)) => (list, rest),
        _ => (&[], operands),
    }
}

fn definition<'a>(context: &Context<'_, 'a>, target: &ast::Operand) -> Result<&'a Function<'a>> {
    let OperandKind::Name {
        name,
        component: None,
    } = target.kind
    else {
        return Err(Error::at(target.span, "expected the name of a function"));
    };
    let problem = match context.scopes.find(name) {
        Some(Symbol::Function(function)) => match &function.body {
            _ if function.is_kernel => "is a kernel, and cannot be called",
            None if !log::FUNCTIONS
                .iter()
                .chain(&heap::FUNCTIONS)
                .any(|&it| it == function.name.text) =>
            {
                "is not defined in this file, and Heddle links no libraries"
            }
            _ => return Ok(function),
        },
        Some(Symbol::Ambiguous) => "is defined twice",
        Some(_) => "is not a function",
        None => "is not declared",
    };
    Err(Error::at(
        target.span,
        format!("`{}` {problem}", source_name(name)),
    ))
}

/// One end of the copy of an argument or a result. Either end may be of either kind.
pub(super) enum Slot {
    /// Registers or constants of one type: a scalar, or the elements of a vector.
    Terms(Vec<Term>, Type),
    Argument(Argument),
}

impl Slot {
    /// The caller's end, which must fit the function's `formal`.
    fn actual(context: &Context, operand: &ast::Operand, formal: &Variable) -> Result<Self> {
        let name = formal.name.text;
        let ty = Type::parse(formal.element.text).filter(|_| formal.numbered.is_none());
        let ty = match (formal.space.text, formal.array_length(), ty) {
            ("param", _, Some(ty)) | ("reg", None, Some(ty)) => ty,
            _ => {
                let message = format!("`{name}` must be one `.param` variable or one register");
                return Err(Error::at(formal.name.span, message));
            }
        };
        let refuse = |message: String| Err(Error::at(operand.span, message));
        if let Some(argument) = Argument::named(context, operand)? {
            let length = formal.array_length().unwrap_or(1);
            let bytes = length.saturating_mul((ty.bytes() * formal.vector).into());
            if ty == Type::PREDICATE {
                return refuse(format!(
                    "`{name}` is a predicate, and needs a register here"
                ));
            } else if bytes != argument.bytes.into() {
                return refuse(format!(
                    "`{name}` has {bytes} bytes, and this has {}",
                    argument.bytes
                ));
            }
            return Ok(Self::Argument(argument));
        }
        if formal.array_length().is_some() {
            return refuse(format!(
                "`{name}` is an array, and needs a call's `.param` variable here"
            ));
        }
        if let OperandKind::Name { name, .. } = operand.kind
            && let Some(Symbol::Parameter { .. }) = context.scopes.find(name)
        {
            return refuse(format!(
                "parameter `{name}` can only be read, with `ld.param`"
            ));
        }
        Ok(Self::Terms(
            context.elements(operand, formal.vector as usize)?,
            ty,
        ))
    }

    /// The function's end, once `formal` is declared.
    pub fn formal(context: &Context, formal: &Variable) -> Result<Self> {
        let operand = ast::Operand {
            kind: OperandKind::Name {
                name: formal.name.text,
                component: None,
            },
            span: formal.name.span,
        };
        Self::actual(context, &operand, formal)
    }

    /// The type and the number of the elements in which both ends can move it.
    pub fn elements(&self, formal: &Variable) -> (Type, u32) {
        match self {
            Self::Argument(own) if formal.array_length().is_some() => {
                (Type::U32, own.bytes.div_ceil(4))
            }
            _ => (
                Type::parse(formal.element.text).unwrap_or(Type::U32),
                formal.vector,
            ),
        }
    }

    /// The words of element `index`, which has type `ty`.
    pub fn read(&self, context: &Context, index: u32, ty: Type) -> Result<Vec<Operand>> {
        match self {
            Self::Terms(terms, own) => context.read_words(terms[index as usize], *own),
            Self::Argument(from) => Ok(from.read(context, index * ty.bytes(), ty)),
        }
    }

    pub fn write(&self, context: &Context, index: u32, ty: Type, words: &[Operand]) -> Result<()> {
        match self {
            Self::Terms(terms, own) => context.write_words(terms[index as usize], *own, words)?,
            Self::Argument(to) => to.write(context, index * ty.bytes(), ty, words),
        }
        Ok(())
    }

    fn copy_to(&self, context: &Context, to: &Self) -> Result<()> {
        let (ty, count) = match (self, to) {
            (Self::Terms(terms, ty), _) | (_, Self::Terms(terms, ty)) => (*ty, terms.len() as u32),
            (Self::Argument(from), _) => (Type::U32, from.bytes.div_ceil(4)),
        };
        (0..count)
            .try_for_each(|index| to.write(context, index, ty, &self.read(context, index, ty)?))
    }
}
