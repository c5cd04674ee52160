//! Where variables lie in memory.
//!
//! A variable is given its place when an instruction first names it, so a kernel pays only for
//! what it reaches. All copies of a function share its variables, but a recursive one keeps its own on
//! the stack.

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, HashMap};

use heddle_isa::abi::{CONSTANT_BANK_BYTES, FAR_PARAMETERS, LOCAL_WINDOW, MAX_WINDOW_USE};
use heddle_isa::texture::DESCRIPTOR_BYTES;
use heddle_isa::{Draft, Opcode, Pointer, heap, log};

use super::address::Space;
use super::barrier;
use super::builder::{Builder, Variable};
use super::context::Context;
use super::initialiser::Contents;
use super::plan::Plan;
use super::types::{Kind, Type};
use crate::error::{Error, Result, Span};
use crate::ir::{Class, Operand};
use crate::ptx::ast;
use crate::{Options, limits};

/// The bytes of the widest access.
pub(super) const WIDEST: u32 = 16;

/// A declared variable, or member `number` of a family such as `x<4>`.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub variable: &'a ast::Variable<'a>,
    pub number: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// Where the name stands in the text, and the number in its family.
    Declared(u32, u32),
    Barriers,
    Stack,
    /// The word that holds the address of the latest frame.
    Frame,
    /// One of the words that carry the arguments of subroutines.
    Passing(u32),
}

/// The local memory below the stack, in which the frame that overflows it does no harm.
const STACK_MARGIN: u32 = 576;

/// The variables of the subroutine that is being lowered.
#[derive(Default)]
struct Frame {
    /// Its text, if it is recursive.
    owner: Option<Span>,
    /// How far below the caller's frame each starts, before it is aligned.
    depths: HashMap<Key, u32>,
    bytes: u32,
}

impl Stored<'_> {
    fn key(self) -> Key {
        Key::Declared(self.variable.name.span.start, self.number)
    }

    /// Whether it is a texture or surface reference. Such a variable is its descriptor.
    fn is_reference(self) -> bool {
        self.variable.space.text == "tex"
            || matches!(self.variable.element.text, "texref" | "surfref")
    }

    /// The type of its elements.
    pub fn element(self, span: Span) -> Result<Type> {
        let ast::Variable {
            name,
            element,
            space,
            ..
        } = self.variable;
        let problem = match (space.text, element.text, Type::parse(element.text)) {
            (_, "samplerref", _) => "is not supported: Heddle's textures hold their own samplers",
            _ if self.is_reference() => return Ok(Type::U32.with_bits(8)),
            (.., Some(ty)) if ty != Type::PREDICATE => return Ok(ty),
            _ => "has a type that is not supported",
        };
        Err(Error::at(span, format!("`{}` {problem}", name.text)))
    }

    /// Its size, which is at most `u32::MAX` whatever it says.
    pub fn bytes(self, span: Span) -> Result<u32> {
        if self.is_reference() {
            return Ok(DESCRIPTOR_BYTES);
        }
        let element = self.element(span)?.bytes() * self.variable.vector;
        let length = self.variable.array_length().unwrap_or(1);
        Ok(u32::try_from(length.saturating_mul(element.into())).unwrap_or(u32::MAX))
    }

    fn align(self, bytes: u32) -> u32 {
        let least = if self.is_reference() {
            DESCRIPTOR_BYTES
        } else {
            1
        };
        let declared = self.variable.alignment.unwrap_or(1).max(least);
        declared.max(natural_alignment(bytes))
    }
}

/// CUDA code often reads an array of floats as `float4`, which it has not asked to be aligned for.
fn natural_alignment(bytes: u32) -> u32 {
    1 << bytes.clamp(1, WIDEST).ilog2()
}

/// What stands for a function's address. A call through a pointer compares it.
pub(super) fn token(function: &ast::Function) -> u32 {
    function.name.span.start
}

pub(super) struct Storage {
    /// Of the address of a `.global` or `.const` variable.
    pub high_word: u32,
    pub stack_bytes: u32,
    /// See [`Options::sanitize`].
    pub sanitizes: bool,
    /// With a plan, the parameters that it lists are copied to the start of local memory.
    pub plan: Option<Plan>,
    pub found: RefCell<Plan>,
    /// From a copied parameter's offset to its place in local memory.
    copies: BTreeMap<u32, u32>,
    /// The local memory that those copies take.
    pub copied_bytes: u32,
    state: RefCell<State>,
}

struct State {
    draft: Draft,
    /// An offset in shared or local memory, or an index into the draft's variables.
    places: HashMap<Key, u32>,
    dynamic_alignment: u32,
    initial_bytes: u64,
    frame: Option<Frame>,
    /// The offset at which the kernel's parameters end.
    parameters_end: u32,
}

impl Storage {
    pub fn new(mut draft: Draft, plan: Option<Plan>, options: &Options) -> Self {
        let mut copies = BTreeMap::new();
        for (&offset, &bytes) in plan.iter().flat_map(|plan| &plan.parameters) {
            let align = natural_alignment(bytes).max(4);
            let start = draft.local_bytes.next_multiple_of(align) + offset % 4;
            draft.local_bytes = (start + bytes).next_multiple_of(4);
            copies.insert(offset, start);
        }
        Self {
            high_word: options.high_word,
            stack_bytes: options.stack_bytes,
            sanitizes: options.sanitizes,
            plan,
            found: RefCell::default(),
            copies,
            copied_bytes: draft.local_bytes,
            state: RefCell::new(State {
                draft,
                places: HashMap::new(),
                dynamic_alignment: 1,
                initial_bytes: 0,
                frame: None,
                parameters_end: 0,
            }),
        }
    }

    pub fn draft(&self) -> RefMut<'_, Draft> {
        RefMut::map(self.state.borrow_mut(), |state| &mut state.draft)
    }

    /// The variable's address within its own space. `span` is where it is named.
    pub fn address<'a>(
        &self,
        context: &Context<'_, 'a>,
        stored: Stored<'a>,
        span: Span,
    ) -> Result<Operand> {
        let bytes = stored.bytes(span)?;
        let (state, align) = (&mut *self.state.borrow_mut(), stored.align(bytes));
        match Space::of(stored.variable) {
            Space::Shared if bytes == 0 => {
                let align = align.clamp(WIDEST, MAX_WINDOW_USE);
                state.dynamic_alignment = state.dynamic_alignment.max(align);
                Ok(context.word.read(Variable::StaticShared, Class::Word))
            }
            space @ (Space::Shared | Space::Local) => {
                let address = match space {
                    Space::Shared => state
                        .allot(stored.key(), space, bytes, align)
                        .map(Operand::from),
                    _ => state.local(context.word, stored, bytes, align),
                };
                address.ok_or_else(|| {
                    too_large(&format!("`{}`", stored.variable.name.text), space, span)
                })
            }
            _ => {
                let index = state.define(context, stored, span)?;
                Ok(Operand::Constant(state.draft.variables()[index].offset))
            }
        }
    }

    /// The address of a kernel's parameter: in the constant bank, or with a plan in local memory.
    pub fn parameter_address(&self, offset: u32, bytes: u32) -> u32 {
        self.found.borrow_mut().parameters.insert(offset, bytes);
        (self.copies.get(&offset)).map_or(offset, |copy| LOCAL_WINDOW + copy)
    }

    pub fn note_parameter(&self, end: u32) {
        self.state.borrow_mut().parameters_end = end;
    }

    /// The address of the parameter at `offset`, if it lies beyond the constant bank.
    pub fn far_parameter(
        &self,
        word: &Builder,
        offset: u32,
        span: Span,
    ) -> Result<Option<Operand>> {
        let Some(offset) = offset.checked_sub(CONSTANT_BANK_BYTES) else {
            return Ok(None);
        };
        let bytes = self.state.borrow().parameters_end - CONSTANT_BANK_BYTES;
        Ok(Some(
            word.add(self.reserved(FAR_PARAMETERS, bytes, span)?, offset),
        ))
    }

    /// Notes that the address of a call's `.param` variable is taken.
    pub fn expose(&self, stored: Stored) {
        self.found.borrow_mut().arguments.insert(stored.key());
    }

    /// Where a call's `.param` variable lies in local memory, if the plan puts it there.
    pub fn home(
        &self,
        word: &Builder,
        stored: Stored,
        bytes: u32,
        span: Span,
    ) -> Result<Option<Operand>> {
        let key = stored.key();
        if !(self.plan.as_ref()).is_some_and(|plan| plan.arguments.contains(&key)) {
            return Ok(None);
        }
        let align = stored.align(bytes).max(4);
        let address = (self.state.borrow_mut()).local(word, stored, bytes, align);
        (address.map(Some)).ok_or_else(|| too_large("this parameter", Space::Local, span))
    }

    /// The offset in shared memory of the barriers' words.
    pub fn barriers(&self, span: Span) -> Result<u32> {
        let mut state = self.state.borrow_mut();
        let offset = state.allot(Key::Barriers, Space::Shared, 4 * barrier::COUNT, WIDEST);
        offset.ok_or_else(|| too_large("this barrier", Space::Shared, span))
    }

    /// The lowest address of the stack.
    pub fn stack(&self, span: Span) -> Result<u32> {
        Ok(self.for_calls(Key::Stack, STACK_MARGIN + self.stack_bytes, span)? + STACK_MARGIN)
    }

    pub fn frame_word(&self, span: Span) -> Result<u32> {
        self.for_calls(Key::Frame, 4, span)
    }

    pub fn passing_word(&self, number: u32, span: Span) -> Result<u32> {
        self.for_calls(Key::Passing(number), 4, span)
    }

    fn for_calls(&self, key: Key, bytes: u32, span: Span) -> Result<u32> {
        let offset =
            (self.state.borrow_mut()).allot(key, Space::Local, bytes, natural_alignment(bytes));
        (offset.map(|offset| LOCAL_WINDOW + offset))
            .ok_or_else(|| too_large("the stack", Space::Local, span))
    }

    /// A subroutine begins. If it is recursive, `owner` is its text.
    pub fn open_frame(&self, owner: Option<Span>) {
        self.state.borrow_mut().frame = Some(Frame {
            owner,
            ..Frame::default()
        });
    }

    pub fn frame_bytes(&self) -> u32 {
        self.state.borrow().frame.as_ref().map_or(0, |it| it.bytes)
    }

    pub fn is_in_subroutine(&self) -> bool {
        self.state.borrow().frame.is_some()
    }

    pub fn has_stack(&self) -> bool {
        self.state.borrow().places.contains_key(&Key::Stack)
    }

    /// The address of a variable that the compiler and the host keep for themselves.
    pub fn reserved(&self, name: &str, bytes: u32, span: Span) -> Result<Operand> {
        let mut draft = self.draft();
        let index = match draft
            .variables()
            .iter()
            .position(|known| known.name == name)
        {
            Some(index) => index,
            None => (draft.add_variable(name, bytes, log::ALIGN))
                .map_err(|error| Error::at(span, error.message))?,
        };
        Ok(Operand::Constant(draft.variables()[index].offset))
    }

    /// Appends what each thread must do before the kernel's first instruction.
    pub fn prologue(&self, word: &Builder) {
        self.set_sizes(word);
        let state = &mut *self.state.borrow_mut();
        let stack = state.places.get(&Key::Stack);
        let top = stack.map_or(0, |start| {
            LOCAL_WINDOW + start + STACK_MARGIN + self.stack_bytes
        });
        word.write(
            Variable::StackPointer,
            Class::Word,
            Operand::TRUE,
            top.into(),
        );

        for (&offset, &bytes) in self.plan.iter().flat_map(|plan| &plan.parameters) {
            for from in (offset & !3..offset + bytes).step_by(4) {
                let to = LOCAL_WINDOW + self.copies[&offset] + from - offset;
                let (address, value) = ([Operand::ZERO, to.into()], Operand::Constant(from));
                word.store(Opcode::Store32.into(), address, &[value], Operand::TRUE);
            }
        }
        if let Some(&offset) = state.places.get(&Key::Barriers) {
            state.draft.barrier_offset = Some(offset);
            barrier::reset(word, offset);
        }
    }

    /// Gives the variables for the sizes of memory their values, once all is lowered.
    pub fn set_sizes(&self, word: &Builder) {
        let state = &mut *self.state.borrow_mut();
        let draft = &mut state.draft;
        draft.shared_bytes = draft.shared_bytes.next_multiple_of(state.dynamic_alignment);
        draft.local_bytes = draft.local_bytes.next_multiple_of(4);
        let set =
            |variable, value: u32| word.write(variable, Class::Word, Operand::TRUE, value.into());
        set(Variable::StaticShared, draft.shared_bytes);
        set(Variable::LocalBytes, draft.local_bytes);
    }

    pub fn finish(self) -> (Draft, Plan) {
        (self.state.into_inner().draft, self.found.into_inner())
    }
}

fn too_large(what: &str, space: Space, span: Span) -> Error {
    let space = space.name();
    let message = format!("{what} takes {space} memory past the limit of {MAX_WINDOW_USE} bytes");
    Error::at(span, message)
}

impl State {
    /// The offset of `key` in shared or local memory, if there is room for it.
    fn allot(&mut self, key: Key, space: Space, bytes: u32, align: u32) -> Option<u32> {
        if let Some(&offset) = self.places.get(&key) {
            return Some(offset);
        }
        let used = match space {
            Space::Shared => &mut self.draft.shared_bytes,
            _ => &mut self.draft.local_bytes,
        };
        let offset = used.next_multiple_of(align);
        *used = (offset.checked_add(bytes)).filter(|&end| end <= MAX_WINDOW_USE)?;
        self.places.insert(key, offset);
        Some(offset)
    }

    /// The address of a variable in local memory, if there is room for it.
    fn local(&mut self, word: &Builder, stored: Stored, bytes: u32, align: u32) -> Option<Operand> {
        let declared = stored.variable.name.span.start as usize;
        let is_own =
            |frame: &&mut Frame| frame.owner.is_some_and(|it| it.range().contains(&declared));
        let Some(frame) = self.frame.as_mut().filter(is_own) else {
            return Some(
                (LOCAL_WINDOW + self.allot(stored.key(), Space::Local, bytes, align)?).into(),
            );
        };
        // The caller's frame is aligned only to a word.
        let depth = *frame.depths.entry(stored.key()).or_insert_with(|| {
            let depth = frame
                .bytes
                .saturating_add(bytes.min(MAX_WINDOW_USE).next_multiple_of(4));
            frame.bytes = depth.saturating_add(align.max(4) - 4);
            depth
        });
        let start = word.subtract(word.read(Variable::Frame, Class::Word), depth);
        (frame.bytes < MAX_WINDOW_USE).then(|| word.and(start, align.wrapping_neg()))
    }

    /// Gives the draft a `.global` or `.const` variable, and all that its initialiser leads to.
    fn define<'a>(
        &mut self,
        context: &Context<'_, 'a>,
        stored: Stored<'a>,
        span: Span,
    ) -> Result<usize> {
        let mut pending = Vec::new();
        let first = self.declare(context, stored, span, &mut pending)?;
        while let Some((index, stored)) = pending.pop() {
            let span = stored.variable.name.span;
            let refused = |error: heddle_isa::KernelError| Error::at(span, error.message);
            let room = limits::INITIAL_BYTES - self.initial_bytes;
            let contents = Contents::of(context.scopes, stored, room, context.storage.high_word)?;
            self.initial_bytes += contents.bytes.len() as u64;
            (self.draft.initialise(index, &contents.bytes)).map_err(refused)?;
            for (at, target, span) in contents.pointers {
                let target = self.declare(context, target, span, &mut pending)?;
                (self.draft.add_pointer(index, Pointer { at, target })).map_err(refused)?;
            }
        }
        Ok(first)
    }

    /// The variable's index in the draft. If it is new there, it joins `pending`.
    fn declare<'a>(
        &mut self,
        context: &Context,
        stored: Stored<'a>,
        span: Span,
        pending: &mut Vec<(usize, Stored<'a>)>,
    ) -> Result<usize> {
        if let Some(&index) = self.places.get(&stored.key()) {
            return Ok(index as usize);
        }
        let (variable, bytes) = (stored.variable, stored.bytes(span)?);
        let mut name = variable.name.text.to_owned();
        if bytes == 0 {
            let message = format!("`{name}` has no size in this file, and Heddle links no others");
            return Err(Error::at(span, message));
        }
        if variable.numbered.is_some() {
            name += &stored.number.to_string();
        }
        // Two functions may each have a variable of this name, and kernels share them by name.
        if !context.scopes.is_in_module(&name, variable)
            || [log::NAME, heap::NAME, FAR_PARAMETERS].contains(&name.as_str())
        {
            name += &format!("${}", variable.name.span.start);
        }
        let index = (self.draft.add_variable(&name, bytes, stored.align(bytes)))
            .map_err(|error| Error::at(span, error.message))?;
        if variable.is_extern && variable.initialiser.is_none() {
            self.draft.set_extern(index);
        }
        // Compilers declare a struct or an array as an array of some type that has its size.
        let element = stored.element(span)?;
        if let Some(scalar) = element
            .scalar()
            .filter(|_| element.kind != Kind::Bits && !stored.is_reference())
            && (variable.dimensions.is_empty() || scalar.is_float())
        {
            self.draft.set_element(index, scalar);
        }
        self.places.insert(stored.key(), index as u32);
        pending.push((index, stored));
        Ok(index)
    }
}
