//! Loads, stores and copies.
//!
//! PTX aligns a vector to its whole size, so it moves as one access, or as two if it has 32 bytes.

use heddle_isa::{Compare, Opcode};

use super::address::{Address, Space};
use super::argument::Argument;
use super::context::Context;
use super::movement::{pack, unpack};
use super::number::Number;
use super::operands::Term;
use super::scope::Symbol;
use super::storage::WIDEST;
use super::types::Type;
use crate::error::{Error, Result};
use crate::ir::{Access, Operand, Operation};
use crate::ptx::ast;

const TYPES: &str = "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";

/// The modifiers that every access may have, apart from its space.
pub(super) struct Semantics {
    pub access: Access,
    acquires: bool,
    releases: bool,
    /// Whether a last operand holds a cache policy.
    pub has_policy: bool,
}

impl Semantics {
    /// `orders` are those that the instruction allows.
    pub fn decode(context: &mut Context, orders: &str) -> Self {
        let order = context.optional(orders);
        let has_policy = context.flag("L2::cache_hint");
        // Programs use these three to get past the L1, and see what other cores have written.
        let is_uncached = context.optional("cg cv wt").is_some();
        // The other hints for caches, and scopes, change no result.
        while context
            .optional("nc ca cs lu wb mmio proxy::readonly cta cluster gpu sys")
            .is_some()
            || context
                .take(|text| text.strip_prefix("L1::").or(text.strip_prefix("L2::")))
                .is_some()
        {}
        Self {
            access: match order {
                None | Some("weak") if !is_uncached => Access::Plain,
                _ => Access::Volatile,
            },
            acquires: matches!(order, Some("acquire" | "acq_rel")),
            releases: matches!(order, Some("release" | "acq_rel")),
            has_policy,
        }
    }

    /// Makes an access between the fences that it needs.
    pub fn fenced<T>(&self, context: &Context, access: impl FnOnce() -> T) -> T {
        if self.releases {
            context.word.effect(Opcode::Fence, context.guard);
        }
        let result = access();
        if self.acquires {
            context.word.effect(Opcode::Fence, context.guard);
        }
        result
    }
}

/// A load of 1, 2, 4, 8 or 16 bytes.
pub(super) fn load_of(bytes: u32, signed: bool, access: Access) -> Operation {
    let opcode = match (bytes, signed) {
        (1, false) => Opcode::LoadU8,
        (1, true) => Opcode::LoadS8,
        (2, false) => Opcode::LoadU16,
        (2, true) => Opcode::LoadS16,
        (4, _) => Opcode::Load32,
        (8, _) => Opcode::Load64,
        _ => Opcode::Load128,
    };
    Operation {
        access,
        ..opcode.into()
    }
}

pub(super) fn store_of(bytes: u32, access: Access) -> Operation {
    let opcode = match bytes {
        1 => Opcode::Store8,
        2 => Opcode::Store16,
        4 => Opcode::Store32,
        8 => Opcode::Store64,
        _ => Opcode::Store128,
    };
    Operation {
        access,
        ..opcode.into()
    }
}

/// The modifiers of a load or a store.
struct Transfer {
    space: Space,
    semantics: Semantics,
    count: usize,
    ty: Type,
}

/// What a load or a store reaches.
enum Target {
    Memory(Address),
    /// An offset in the constant bank, which may be known only once constants are propagated.
    Bank(Operand),
    /// A call's `.param` variable, and an offset in it.
    Argument(Argument, u32),
}

impl Transfer {
    fn decode(context: &mut Context, barred: &[Space], orders: &str) -> Result<Self> {
        Ok(Self {
            space: Space::take(context, barred),
            semantics: Semantics::decode(context, orders),
            count: context.vector(),
            ty: context.ty(TYPES)?,
        })
    }

    fn bytes(&self) -> u32 {
        self.ty.bytes() * self.count as u32
    }

    /// The bytes of each access. A parameter need only be aligned to its elements or words.
    fn step(&self) -> u32 {
        match self.space {
            Space::Parameter if self.ty.bits >= 32 => 4,
            _ => self.bytes().min(WIDEST),
        }
    }

    fn target(&self, context: &Context, operand: &ast::Operand) -> Result<Target> {
        let location = context.location(operand)?;
        if self.space != Space::Parameter {
            return context.resolve(&location, self.space).map(Target::Memory);
        }
        let (name, stores) = (
            location.base.name().unwrap_or_default(),
            context.opcode() == "st",
        );
        let refuse =
            |problem: String| Error::at(operand.span, format!("parameter `{name}` {problem}"));
        let fit = |start, bytes| self.fit(start, bytes, location.offset).map_err(refuse);
        let storage = context.storage;
        match (
            context.scopes.find(name),
            Argument::named(context, location.base)?,
        ) {
            (Some(Symbol::Parameter { .. }), _) if stores => {
                return Err(refuse("can only be read".to_owned()));
            }
            _ if location.index.is_some() => {}
            (Some(Symbol::Parameter { offset, bytes, .. }), _) => {
                let start = fit(offset, bytes)?;
                return Ok(
                    match storage.far_parameter(context.word, start, operand.span)? {
                        Some(base) => Target::Memory(Address { base, offset: 0 }),
                        None => Target::Bank(start.into()),
                    },
                );
            }
            (_, Some(argument)) => return Ok(Target::Argument(argument, fit(0, argument.bytes)?)),
            _ => {}
        }
        let address = context.resolve(&location, self.space)?;
        if storage.plan.is_some() || storage.found.borrow().has_arguments() {
            Ok(Target::Memory(address))
        } else if stores {
            Err(Error::at(
                location.base.span,
                "expected the name of a `.param` variable",
            ))
        } else {
            Ok(Target::Bank(
                context.word.add(address.base, location.offset as u32),
            ))
        }
    }

    /// Where it starts, at `offset` in a parameter of `bytes` bytes that lies at `start`.
    fn fit(&self, start: u32, bytes: u32, offset: i64) -> std::result::Result<u32, String> {
        let size = self.bytes();
        if !(0..=i64::from(bytes) - i64::from(size)).contains(&offset) {
            return Err(format!(
                "has {bytes} bytes, and this takes {size} from offset {offset}"
            ));
        }
        Some(start + offset as u32)
            .filter(|start| start.is_multiple_of(self.ty.bytes().min(4)))
            .ok_or_else(|| format!("is used at offset {offset}, which is misaligned"))
    }

    /// The words of each element.
    fn read(&self, context: &Context, target: Target) -> Vec<Vec<Operand>> {
        let ty = self.ty;
        let starts = (0..self.bytes()).step_by(ty.bytes() as usize);
        match target {
            Target::Argument(argument, offset) => starts
                .map(|start| argument.read(context, offset + start, ty))
                .collect(),
            Target::Bank(offset) => {
                let read = |start| read_bank(context, context.word.add(offset, start), ty);
                starts
                    .map(|start| (start..start + ty.bytes()).step_by(4).map(read).collect())
                    .collect()
            }
            Target::Memory(address) => {
                let signed = ty.signed() && self.count == 1;
                let access = match (self.space, self.semantics.access) {
                    (Space::Constant, Access::Plain) => Access::Constant,
                    (_, access) => access,
                };
                let mut load = load_of(self.step(), signed, access);
                load.memory = self.space.memory();
                let words: Vec<Operand> = (0..self.bytes())
                    .step_by(self.step() as usize)
                    .flat_map(|start| context.word.load(load, address.plus(start), context.guard))
                    .collect();
                (0..self.count)
                    .map(|index| unpack(context, &words, ty, index))
                    .collect()
            }
        }
    }
}

fn read_bank(context: &Context, offset: Operand, ty: Type) -> Operand {
    let word = context.word;
    // The constant bank holds words. A misaligned address stays so, and does not fold.
    let within_word = word.and(offset, 4 - ty.bytes().min(4));
    let load = load_of(4, false, Access::Parameter);
    let whole = word.binary(load, word.subtract(offset, within_word), 0);
    word.shift_right(whole, word.shift_left(within_word, 3), false)
}

/// `ld` and `ldu`.
pub(super) fn load(context: &mut Context) -> Result<()> {
    let transfer = Transfer::decode(context, &[], "weak volatile relaxed acquire")?;
    let ([d, address], _) = context.operands_and(transfer.semantics.has_policy)?;
    let (target, ty) = (transfer.target(context, address)?, transfer.ty);
    let values = (transfer.semantics).fenced(context, || transfer.read(context, target));
    let mut elements = context.elements(d, transfer.count)?.into_iter().zip(values);
    elements.try_for_each(|(term, words)| match ty {
        Type::B128 => context.write_words(term, ty, &words),
        _ => context.write_extended(term, ty, Number::from_words(&words)),
    })
}

/// `st`
pub(super) fn store(context: &mut Context) -> Result<()> {
    let transfer = Transfer::decode(context, &[Space::Constant], "weak volatile relaxed release")?;
    let ([address, a], _) = context.operands_and(transfer.semantics.has_policy)?;
    let (target, ty) = (transfer.target(context, address)?, transfer.ty);
    let terms = context.elements(a, transfer.count)?;
    let read = |term: Term| match ty {
        Type::B128 => context.read_words(term, ty),
        _ => Ok(context.read_truncated(term, ty)?.words()),
    };
    // A vector with a gap, `{a, _, c, d}`, goes an element at a time.
    let whole = matches!(target, Target::Memory(_)) && !terms.iter().any(|term| term.is_sink());
    let run = if whole { terms.len() } else { 1 };
    transfer.semantics.fenced(context, || {
        for (start, terms) in (0..)
            .step_by(run * ty.bytes() as usize)
            .zip(terms.chunks(run))
        {
            if terms[0].is_sink() && transfer.count > 1 {
                continue;
            }
            let elements = terms
                .iter()
                .map(|&term| read(term))
                .collect::<Result<Vec<_>>>()?;
            let words = pack(context, &elements, ty);
            match target {
                Target::Argument(argument, offset) => {
                    argument.write(context, offset + start, ty, &words)
                }
                Target::Memory(address) => {
                    let step = transfer.step().min(run as u32 * ty.bytes());
                    let mut store = store_of(step, transfer.semantics.access);
                    store.memory = transfer.space.memory();
                    let parts = words.chunks(step.div_ceil(4) as usize);
                    for (start, words) in (start..).step_by(step as usize).zip(parts) {
                        context
                            .word
                            .store(store, address.plus(start), words, context.guard);
                    }
                }
                Target::Bank(_) => unreachable!("a store to the constant bank is refused"),
            }
        }
        Ok(())
    })
}

/// `cp.async` copies at once, so there is never a group to wait for.
pub(super) fn copy(context: &mut Context) -> Result<()> {
    context.required("async")?;
    if context.has("bulk") || context.has("mbarrier") {
        return Err(context.unsupported("bulk copies or barrier objects"));
    }
    if let Some(name) = context.optional("commit_group wait_group wait_all") {
        return context.operands_and::<0>(name == "wait_group").map(drop);
    }
    let has_policy = Semantics::decode(context, "").has_policy;
    context.required("shared shared::cta")?;
    context.required("global")?;
    context.end_modifiers()?;
    let operands = &context.instruction.operands;
    let (to, from, size, limit) = match &operands
        [..operands.len().saturating_sub(has_policy.into())]
    {
        [to, from, size] => (to, from, size, None),
        [to, from, size, limit] => (to, from, size, Some(limit)),
        _ => return Err(context.error("takes two addresses, a size, and perhaps a source size")),
    };
    let Some(bytes @ (4 | 8 | 16)) = context.read_word(size)?.immediate() else {
        return Err(Error::at(size.span, "the size must be 4, 8 or 16"));
    };
    let (to, from) = (
        context.address(to, Space::Shared)?,
        context.address(from, Space::Global)?,
    );
    let word = context.word;
    let words = match limit {
        None => word.load(
            load_of(bytes, false, Access::Plain),
            from.plus(0),
            context.guard,
        ),
        Some(ignore)
            if context
                .term(ignore)
                .map_or(true, |term| term.register_bits() == Some(1)) =>
        {
            load_if(context, !context.condition(ignore)?, bytes, from.plus(0))
        }
        Some(limit) => load_prefix(context, from, bytes, context.read_word(limit)?),
    };
    word.store(
        store_of(bytes, Access::Plain),
        to.plus(0),
        &words,
        context.guard,
    );
    Ok(())
}

/// Gives zeros where `condition` fails.
fn load_if(
    context: &Context,
    condition: Operand,
    bytes: u32,
    address: [Operand; 2],
) -> Vec<Operand> {
    let (word, load) = (context.word, load_of(bytes, false, Access::Plain));
    let guard = word.both(context.guard, condition);
    let words = word.load(load, address, guard).into_iter();
    words.map(|loaded| word.select(guard, loaded, 0)).collect()
}

/// The first `length` of `bytes` bytes, and then zeros. No byte past those is touched.
fn load_prefix(context: &Context, from: Address, bytes: u32, length: Operand) -> Vec<Operand> {
    let word = context.word;
    let exceeds = |count: Operand, bytes: u32| word.compare(Compare::Greater, false, count, bytes);
    let (whole, odd) = (word.and(length, !3), word.and(length, 3));
    let last = Address {
        base: word.add(from.base, whole),
        ..from
    };
    let tail = (0..3).fold(Operand::ZERO, |tail, byte| {
        let loaded = load_if(context, exceeds(odd, byte), 1, last.plus(byte))[0];
        word.or(tail, word.shift_left(loaded, 8 * byte))
    });
    let load = |start| {
        let loaded = load_if(context, exceeds(whole, start), 4, from.plus(start))[0];
        word.select(
            word.compare(Compare::Equal, false, whole, start),
            tail,
            loaded,
        )
    };
    (0..bytes).step_by(4).map(load).collect()
}
