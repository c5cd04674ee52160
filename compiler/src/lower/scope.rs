//! What names mean, in nested scopes.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::storage::Stored;
use crate::error::{Error, Result};
use crate::ir::BlockId;
use crate::ptx::ast::{Function, Statement, Variable, Word};

#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    /// `declaration` tells apart registers that have the same name in different scopes.
    Register {
        declaration: usize,
        number: u32,
        variable: &'a Variable<'a>,
    },
    /// A kernel parameter, at this offset in the constant bank.
    Parameter {
        offset: u32,
        bytes: u32,
        variable: &'a Variable<'a>,
    },
    /// Any other `.param` variable: it carries an argument or a result of a call.
    Argument {
        declaration: usize,
        number: u32,
        variable: &'a Variable<'a>,
    },
    /// A variable in memory.
    Memory(Stored<'a>),
    Label(BlockId),
    BranchTargets(&'a [Word<'a>]),
    /// The definition, or the declaration if there is no definition.
    Function(&'a Function<'a>),
    /// A function with more than one definition.
    Ambiguous,
}

#[derive(Default)]
struct Scope<'a> {
    names: HashMap<&'a str, Symbol<'a>>,
    /// `%r<100>` is one entry, under `%r`, however many names it declares.
    families: HashMap<&'a str, (usize, &'a Variable<'a>)>,
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    stack: Vec<Scope<'a>>,
    declarations: usize,
    constants: OnceCell<Vec<Stored<'a>>>,
    /// Where `ret` goes. In a kernel it ends the thread.
    pub return_block: Option<BlockId>,
}

/// What a function that is being inlined must not see.
pub(super) struct Caller<'a> {
    stack: Vec<Scope<'a>>,
    return_block: Option<BlockId>,
}

fn declared_twice(name: Word) -> Error {
    Error::at(name.span, format!("`{}` is declared twice", name.text))
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self) {
        self.stack.push(Scope::default());
    }

    pub fn leave(&mut self) {
        self.stack.pop();
    }

    /// Opens a function's scope directly inside the module's.
    pub fn enter_function(&mut self, return_block: BlockId) -> Caller<'a> {
        let caller = Caller {
            stack: self.stack.split_off(1),
            return_block: self.return_block.replace(return_block),
        };
        self.enter();
        caller
    }

    pub fn leave_function(&mut self, caller: Caller<'a>) {
        self.leave();
        self.stack.extend(caller.stack);
        self.return_block = caller.return_block;
    }

    /// How many scopes are open in the current function.
    pub fn depth(&self) -> usize {
        self.stack.len() - 2
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.stack
            .last_mut()
            .expect("the module's scope is never left")
    }

    pub fn declare(&mut self, name: Word<'a>, symbol: Symbol<'a>) -> Result<()> {
        match self.innermost().names.insert(name.text, symbol) {
            Some(_) => Err(declared_twice(name)),
            None => Ok(()),
        }
    }

    /// A function may be declared any number of times, before or after its definition.
    pub fn declare_function(&mut self, function: &'a Function<'a>) {
        let symbol = match self.find(function.name.text) {
            Some(Symbol::Function(_) | Symbol::Ambiguous) if function.body.is_none() => return,
            Some(Symbol::Function(Function { body: Some(_), .. }) | Symbol::Ambiguous) => {
                Symbol::Ambiguous
            }
            _ => Symbol::Function(function),
        };
        self.innermost().names.insert(function.name.text, symbol);
    }

    /// A module may declare a variable as well as define it. The one that says most counts.
    pub fn declare_in_module(&mut self, variable: &'a Variable<'a>) {
        let detail = |variable: &Variable| {
            (
                variable.initialiser.is_some(),
                !variable.is_extern,
                variable.array_length(),
            )
        };
        match self.find(variable.name.text) {
            Some(Symbol::Memory(known)) if detail(known.variable) >= detail(variable) => {}
            _ => _ = self.declare_variable(variable),
        }
    }

    pub fn declare_alias(&mut self, [alias, name]: [Word<'a>; 2]) {
        if let Some(function @ Symbol::Function(_)) = self.find(name.text) {
            self.innermost().names.insert(alias.text, function);
        }
    }

    pub fn is_in_module(&self, name: &str, variable: &Variable) -> bool {
        let found = self.stack[0].find(name);
        matches!(found, Some(Symbol::Memory(it)) if it.variable.name.span == variable.name.span)
    }

    /// The module's `.const` variables, in the order of the text.
    pub fn constants(&self) -> &[Stored<'a>] {
        self.constants.get_or_init(|| {
            let mut constants: Vec<Stored> = (self.stack[0].names.values())
                .filter_map(|symbol| match symbol {
                    Symbol::Memory(stored) => Some(*stored),
                    _ => None,
                })
                .filter(|stored| {
                    stored.variable.space.text == "const"
                        && stored.variable.array_length() != Some(0)
                })
                .collect();
            constants.sort_by_key(|stored| stored.variable.name.span.start);
            constants
        })
    }

    /// What `name` means in an initialiser, where no register can hide it.
    pub fn find_static(&self, name: &str) -> Option<Symbol<'a>> {
        (self.stack.iter()).find_map(|scope| scope.find(name))
    }

    pub fn declare_variable(&mut self, variable: &'a Variable<'a>) -> Result<()> {
        self.declarations += 1;
        let declaration = self.declarations;
        if variable.numbered.is_none() {
            return self.declare(variable.name, symbol(declaration, 0, variable));
        }
        match self
            .innermost()
            .families
            .insert(variable.name.text, (declaration, variable))
        {
            Some(_) => Err(declared_twice(variable.name)),
            None => Ok(()),
        }
    }

    pub fn find(&self, name: &str) -> Option<Symbol<'a>> {
        self.stack.iter().rev().find_map(|scope| scope.find(name))
    }
}

impl<'a> Scope<'a> {
    fn find(&self, name: &str) -> Option<Symbol<'a>> {
        self.names.get(name).copied().or_else(|| self.member(name))
    }

    /// A family's own name may end in a digit, so every way to split off a number is tried.
    fn member(&self, name: &str) -> Option<Symbol<'a>> {
        let digits = name
            .bytes()
            .rev()
            .take(10)
            .take_while(u8::is_ascii_digit)
            .count();
        (name.len() - digits..name.len()).find_map(|split| {
            let (family, digits) = name.split_at(split);
            let &(declaration, variable) = self.families.get(family)?;
            let number = digits
                .parse()
                .ok()
                .filter(|&number| Some(number) < variable.numbered)?;
            Some(symbol(declaration, number, variable))
        })
    }
}

fn symbol<'a>(declaration: usize, number: u32, variable: &'a Variable<'a>) -> Symbol<'a> {
    match variable.space.text {
        "reg" => Symbol::Register {
            declaration,
            number,
            variable,
        },
        "param" => Symbol::Argument {
            declaration,
            number,
            variable,
        },
        _ => Symbol::Memory(Stored { variable, number }),
    }
}

/// The labels that a branch among these statements may go to.
pub(super) fn branch_targets<'a>(statements: &[Statement<'a>]) -> HashSet<&'a str> {
    let (mut targets, mut pending) = (HashSet::new(), Vec::from_iter(statements));
    while let Some(statement) = pending.pop() {
        match statement {
            Statement::Instruction(it) if it.opcode.text == "bra" => {
                targets.extend(it.operands.iter().filter_map(|it| it.name()))
            }
            Statement::BranchTargets(_, labels) => targets.extend(labels.iter().map(|it| it.text)),
            Statement::Scope(inner) => pending.extend(inner),
            _ => {}
        }
    }
    targets
}
