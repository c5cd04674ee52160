//! What the sanitizer and the profiler are told of each PTX instruction, and the sanitizer's traps.

use heddle_isa::abi::{LOCAL_WINDOW, SHARED_WINDOW};
use heddle_isa::{Array, Compare, Intent, Role, Special, Unit};

use super::Lowering;
use super::address::Space;
use super::context::Context;
use super::operands::Term;
use super::scope::Symbol;
use super::types::Type;
use crate::choose::source_name;
use crate::error::Result;
use crate::ir::Operand;
use crate::ptx::ast::{Instruction, OperandKind};

impl<'a> Lowering<'a> {
    pub(super) fn intent(&mut self, instruction: &'a Instruction<'a>) -> Intent {
        Intent {
            role: role(instruction, self.builder.has(Unit::Double)),
            array: self.array(instruction),
        }
    }

    /// The number of the array that an access belongs to. One in a frame of the stack has none.
    fn array(&mut self, instruction: &'a Instruction<'a>) -> Option<u16> {
        let (name, part) = self.provenance.of(instruction)?;
        let Symbol::Memory(stored) = self.scopes.find(name)? else {
            return None;
        };
        let (span, space) = (instruction.span(), Space::of(stored.variable));
        let whole = stored.bytes(span).ok()?;
        let context = Context::unguarded(self, instruction);
        let address = || {
            self.storage
                .address(&context, stored, span)
                .ok()?
                .immediate()
        };
        let (offset, bytes) = match space {
            Space::Shared if whole == 0 => (0, 0),
            Space::Shared => (address()?, whole),
            Space::Local if part.start < whole => (
                address()? - LOCAL_WINDOW + part.start,
                part.end.min(whole) - part.start,
            ),
            _ => return None,
        };
        let is_shared = space == Space::Shared;
        let key = (offset + if is_shared { SHARED_WINDOW } else { 0 }, bytes);
        if let Some(&number) = self.arrays.get(&key) {
            return Some(number);
        }
        let arrays = &mut self.storage.draft().arrays;
        let number = arrays.len().try_into().ok()?;
        let name = source_name(name);
        let name = name
            .rsplit("::")
            .next()
            .filter(|it| !it.starts_with("__local_depot"));
        arrays.push(Array {
            name: name.unwrap_or_default().to_owned(),
            is_shared,
            offset,
            bytes,
        });
        self.arrays.insert(key, number);
        Some(number)
    }
}

fn role(instruction: &Instruction, has_fp64_unit: bool) -> Role {
    let has = |name| instruction.modifiers.iter().any(|it| it.text == name);
    let ends_with = |number| {
        let last = instruction.operands.last().map(|it| &it.kind);
        matches!(last, Some(&OperandKind::Integer { bits, .. }) if bits as u32 == number)
    };
    let is_for_warp = match instruction.opcode.text {
        "shfl" | "vote" | "match" | "redux" => has("sync"),
        "bar" | "barrier" => has("warp"),
        _ => false,
    };
    match instruction.opcode.text {
        _ if is_for_warp && ends_with(u32::MAX) => Role::WholeWarp,
        _ if is_for_warp => Role::SomeLanes,
        "wmma" | "ldmatrix" | "stmatrix" if !has("mma") => Role::Matrix,
        // Only `__syncthreads` must be the same line for all.
        "bar" if has("red") || instruction.operands.len() == 1 && ends_with(0) => Role::Plain,
        "bar" | "barrier" => Role::Anywhere,
        "ld" | "ldu" | "st" | "mov" | "selp" | "neg" | "abs" => Role::Plain,
        _ if has("f64") && !has_fp64_unit => Role::SoftwareDouble,
        _ => Role::Plain,
    }
}

impl Context<'_, '_> {
    /// For the sanitizer: stops the threads for which `pointer + offset` has a high word that no device
    /// pointer has. The core would ignore it.
    pub fn check_address(&self, pointer: Term, offset: i64) -> Result<()> {
        if self.storage.sanitizes && pointer.register_bits() == Some(64) {
            let pointer = self.read_term(pointer, Type::U32.with_bits(64))?;
            let address = self.number.add(pointer, pointer.like(offset as u64));
            let (word, high) = (self.word, address.high.unwrap_or(Operand::ZERO));
            let is_not = |usual: u32| word.compare(Compare::NotEqual, false, high, usual);
            let is_wild = word.both(is_not(0), is_not(self.storage.high_word));
            word.trap(Role::AddressCheck, word.both(self.guard, is_wild));
        }
        Ok(())
    }

    /// For the sanitizer: stops the threads that their own `mask` leaves out.
    pub fn check_mask(&self, mask: Operand) {
        if self.storage.sanitizes && mask != Operand::ONES {
            let word = self.word;
            let own = word.and(mask, word.shift_left(1, word.special(Special::Lane)));
            word.trap(Role::MaskCheck, word.both(self.guard, word.is_zero(own)));
        }
    }
}
