//! Functions that are not inlined. `emit` makes the calls themselves.
//!
//! Arguments and results pass through a few words of local memory, which all subroutines share.

use std::mem::replace;

use heddle_isa::{Compare, Opcode, log};

use super::Lowering;
use super::builder::{Builder, Variable};
use super::call::{Call, Slot};
use super::call_graph::Callee;
use super::context::Context;
use super::log::fail;
use super::storage::Storage;
use super::types::Type;
use crate::error::{Result, Span};
use crate::ir::{Class, Edge, Memory, Operand, Operation, Place, Subroutine, Terminator};
use crate::ptx::ast::{self, Function};

/// A subroutine that lacks only its prologue.
pub(super) struct Body {
    builder: Builder,
    cycle: usize,
    start: Place,
    /// What its variables take of the stack.
    frame_bytes: u32,
}

fn local(opcode: Opcode) -> Operation {
    Operation {
        memory: Memory::Local,
        ..opcode.into()
    }
}

fn load(word: &Builder, address: u32) -> Operand {
    word.load(
        local(Opcode::Load32),
        [Operand::ZERO, address.into()],
        Operand::TRUE,
    )[0]
}

fn store(word: &Builder, address: u32, value: Operand) {
    word.store(
        local(Opcode::Store32),
        [Operand::ZERO, address.into()],
        &[value],
        Operand::TRUE,
    );
}

/// Copies `slots` to the shared words, or from them. `formals` are what the function calls them.
fn pass(
    context: &Context,
    slots: &[Slot],
    formals: &[ast::Variable],
    is_outward: bool,
) -> Result<()> {
    let (word, mut number) = (context.word, 0);
    for (slot, formal) in slots.iter().zip(formals) {
        let (ty, count) = slot.elements(formal);
        for index in 0..count {
            let words = number..number + ty.bits.div_ceil(32);
            number = words.end;
            let addresses = words.map(|it| context.storage.passing_word(it, formal.name.span));
            let addresses = addresses.collect::<Result<Vec<_>>>()?.into_iter();
            let is_predicate = ty == Type::PREDICATE;
            if is_outward {
                for (address, value) in addresses.zip(slot.read(context, index, ty)?) {
                    store(
                        word,
                        address,
                        if is_predicate {
                            word.select(value, 1, 0)
                        } else {
                            value
                        },
                    );
                }
            } else {
                let values = addresses.map(|address| load(word, address));
                let values = values.map(|it| if is_predicate { !word.is_zero(it) } else { it });
                slot.write(context, index, ty, &Vec::from_iter(values))?;
            }
        }
    }
    Ok(())
}

impl<'a> Lowering<'a> {
    pub(super) fn call_subroutine(
        &mut self,
        instruction: &'a ast::Instruction<'a>,
        call: &Call<'a>,
        number: usize,
    ) -> Result<()> {
        let context = Context::unguarded(self, instruction);
        pass(&context, &call.arguments, &call.function.parameters, true)?;
        let top = self.builder.read(Variable::StackPointer, Class::Word);
        let sources = [top, (number as u32).into(), Operand::ZERO];
        self.builder
            .append(Opcode::Branch.into(), None, sources, Operand::TRUE);
        pass(&context, &call.results, &call.function.results, false)
    }

    /// Lowers each subroutine that has been called, and those that they call.
    pub(super) fn subroutines(&mut self, new_builder: impl Fn() -> Builder) -> Result<Vec<Body>> {
        let mut bodies = Vec::new();
        while let Some(&(
            Callee {
                function,
                cycle,
                is_recursive,
            },
            call,
        )) = self.calls.called.get(bodies.len())
        {
            let kernel = replace(&mut self.builder, new_builder());
            let start = Place {
                span: function.name.span,
                ..Place::default()
            };
            self.storage
                .open_frame(is_recursive.then_some(function.span));
            self.subroutine(call, function, start)?;
            bodies.push(Body {
                builder: replace(&mut self.builder, kernel),
                cycle,
                start,
                frame_bytes: self.storage.frame_bytes(),
            });
        }
        Ok(bodies)
    }

    fn subroutine(
        &mut self,
        call: &'a ast::Instruction<'a>,
        function: &'a Function<'a>,
        start: Place,
    ) -> Result<()> {
        self.place = start;
        self.builder.set_place(start);
        self.check_stack(start.span)?;
        let end = self.builder.new_block();
        let outside = self.scopes.enter_function(end);
        for formal in function.results.iter().chain(&function.parameters) {
            self.scopes.declare_variable(formal)?;
        }
        self.pass_formals(call, &function.parameters, false)?;
        self.body(function)?;
        self.builder.terminate(Terminator::Jump(Edge::to(end)), end);
        self.pass_formals(call, &function.results, true)?;
        let frame = self.builder.read(Variable::Frame, Class::Word);
        store(&self.builder, self.storage.frame_word(start.span)?, frame);
        self.scopes.leave_function(outside);
        Ok(())
    }

    fn pass_formals(
        &self,
        call: &'a ast::Instruction<'a>,
        formals: &[ast::Variable],
        is_outward: bool,
    ) -> Result<()> {
        let context = Context::unguarded(self, call);
        let slots = formals.iter().map(|it| Slot::formal(&context, it));
        pass(
            &context,
            &slots.collect::<Result<Vec<_>>>()?,
            formals,
            is_outward,
        )
    }

    /// Stops the launch if the stack has overflowed, while that has harmed nothing.
    fn check_stack(&self, span: Span) -> Result<()> {
        let (word, storage) = (&self.builder, &self.storage);
        let top = word.read(Variable::StackPointer, Class::Word);
        let overflows = word.compare(Compare::Less, true, top, storage.stack(span)?);
        let log = storage.reserved(log::NAME, log::BYTES, span)?;
        word.when(overflows, || {
            fail(word, log, log::CALL, storage.stack_bytes.into(), &[])
        });
        Ok(())
    }
}

impl Body {
    pub fn finish(self, storage: &Storage) -> Result<Subroutine> {
        let frame_word = storage.frame_word(self.start.span)?;
        let mut function = self.builder.finish(|word| {
            word.set_place(self.start);
            storage.set_sizes(word);
            let frame = load(word, frame_word);
            word.write(Variable::Frame, Class::Word, Operand::TRUE, frame);
            let top = word.subtract(frame, self.frame_bytes);
            word.write(Variable::StackPointer, Class::Word, Operand::TRUE, top);
        })?;
        function.has_local_memory = true;
        Ok(Subroutine {
            function,
            cycle: self.cycle,
        })
    }
}
