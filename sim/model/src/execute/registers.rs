//! A warp's registers and predicates, and which of their bits the model cannot know.
//!
//! A bit is *unknown* if it comes from something that was never written, or from a clock. In the
//! second case it is also *timed*, and using it is no mistake. The model gives unknown bits a value
//! too, as a guess.

use std::array;
use std::ops::Not;

use heddle_isa::{Condition, Predicate, Register};

use super::undefined;
use crate::lanes::{self, LANES, Words};

/// One word, of a register or of memory.
#[derive(Clone, Copy)]
pub struct Cell {
    pub value: u32,
    pub unknown: u32,
    pub timed: bool,
}

impl Cell {
    pub const ZERO: Self = Self::known(0);
    pub(crate) const UNDEFINED: Self = Self {
        unknown: u32::MAX,
        ..Self::ZERO
    };

    pub const fn known(value: u32) -> Self {
        Self {
            value,
            unknown: 0,
            timed: false,
        }
    }

    /// A value of which every bit depends on every bit of `sources`.
    pub(crate) fn from_all_of(value: u32, sources: &[Self]) -> Self {
        Self {
            value,
            unknown: lanes::all_if(sources.iter().any(|source| source.unknown != 0)),
            timed: sources.iter().any(|source| source.is_timed()),
        }
    }

    /// Applies a function that only moves, copies or clears bits.
    pub fn map(self, f: impl Fn(u32) -> u32) -> Self {
        Self {
            value: f(self.value),
            unknown: f(self.unknown),
            timed: self.timed,
        }
    }

    /// This with its `bits` replaced by those of `new`.
    pub(crate) fn blend(self, bits: u32, new: Self) -> Self {
        let (old, new) = (self.map(|word| word & !bits), new.map(|word| word & bits));
        Self {
            value: old.value | new.value,
            unknown: old.unknown | new.unknown,
            timed: old.is_timed() || new.is_timed(),
        }
    }

    fn is_timed(self) -> bool {
        self.timed && self.unknown != 0
    }
}

/// One register of a warp.
#[derive(Clone)]
pub struct Vector {
    pub values: Words,
    /// The lanes that have unknown bits. It is nearly always empty.
    undefined: u32,
    /// Those of them that are timed.
    timed: u32,
    /// Which bits of those lanes are unknown. `None` stands for all.
    unknown: Option<Box<Words>>,
}

/// `rz`
static ZERO: Vector = Vector::known([0; LANES]);

impl Vector {
    const UNDEFINED: Self = Self {
        values: [0; LANES],
        undefined: u32::MAX,
        timed: 0,
        unknown: None,
    };

    #[inline]
    pub(super) const fn known(values: Words) -> Self {
        Self {
            values,
            undefined: 0,
            timed: 0,
            unknown: None,
        }
    }

    pub(super) fn filled(cell: Cell) -> Self {
        let is_partial = !matches!(cell.unknown, 0 | u32::MAX);
        Self {
            values: [cell.value; LANES],
            undefined: lanes::all_if(cell.unknown != 0),
            timed: lanes::all_if(cell.is_timed()),
            unknown: is_partial.then(|| Box::new([cell.unknown; LANES])),
        }
    }

    pub(crate) fn undefined_lanes(&self) -> u32 {
        self.undefined
    }

    pub(super) fn timed_lanes(&self) -> u32 {
        self.timed
    }

    /// The lanes with bits that come from something never written.
    pub(super) fn unwritten_lanes(&self) -> u32 {
        self.undefined & !self.timed
    }

    #[inline]
    pub fn unknown_bits(&self, lane: usize) -> u32 {
        match lanes::has(self.undefined, lane) {
            true => self.unknown.as_ref().map_or(u32::MAX, |bits| bits[lane]),
            false => 0,
        }
    }

    pub(super) fn unknown(&self) -> Words {
        array::from_fn(|lane| self.unknown_bits(lane))
    }

    #[inline]
    pub(super) fn cell(&self, lane: usize) -> Cell {
        Cell {
            value: self.values[lane],
            unknown: self.unknown_bits(lane),
            timed: lanes::has(self.timed, lane),
        }
    }

    pub(super) fn set(&mut self, lane: usize, cell: Cell) {
        let mask = 1 << lane;
        self.values[lane] = cell.value;
        self.undefined = lanes::blend(mask, lanes::all_if(cell.unknown != 0), self.undefined);
        self.timed = lanes::blend(mask, lanes::all_if(cell.is_timed()), self.timed);
        self.set_unknown_bits(lane, cell.unknown);
    }

    /// [`set`](Self::set)s each lane of `mask` to what `cell` gives for it.
    #[inline]
    pub(super) fn set_each(&mut self, mask: u32, cell: impl Fn(usize) -> Cell) {
        let mut any_unknown = 0;
        lanes::visit(mask, |lane| {
            let Cell { value, unknown, .. } = cell(lane);
            self.values[lane] = value;
            any_unknown |= unknown;
        });
        self.undefined &= !mask;
        self.timed &= !mask;
        if any_unknown != 0 {
            lanes::each(mask).for_each(|lane| self.set(lane, cell(lane)));
        }
    }

    /// Each lane of `mask` takes the known word that `word` gives for it.
    #[inline(always)]
    pub(super) fn load_known(&mut self, mask: u32, word: impl Fn(usize) -> u32) {
        lanes::visit(mask, |lane| self.values[lane % LANES] = word(lane % LANES));
        self.undefined &= !mask;
        self.timed &= !mask;
    }

    /// Takes `values`, as known, in the lanes of `mask`.
    #[inline(always)]
    pub(super) fn write_known(&mut self, mask: u32, values: &Words) {
        if mask == u32::MAX {
            self.values = *values;
        } else {
            let (old, on) = (&self.values, lanes::spread(mask));
            self.values = lanes::words(move |lane| lanes::blend(on(lane), values[lane], old[lane]));
        }
        self.undefined &= !mask;
        self.timed &= !mask;
    }

    /// Takes `new` in the lanes that execute. One that may or may not is left unknown.
    pub(super) fn write(&mut self, executes: Flags, new: &Self) {
        let mask = executes.values;
        self.write_known(mask, &new.values);
        for lane in lanes::each(mask & new.undefined | executes.unknown) {
            let is_unsure = lanes::has(executes.unknown, lane);
            self.set_unknown_bits(lane, new.unknown_bits(lane) | lanes::all_if(is_unsure));
        }
        self.undefined |= mask & new.undefined | executes.unknown;
        self.timed |= mask & new.timed | executes.timed;
    }

    fn set_unknown_bits(&mut self, lane: usize, bits: u32) {
        if self.unknown.is_some() || !matches!(bits, 0 | u32::MAX) {
            self.unknown
                .get_or_insert_with(|| Box::new([u32::MAX; LANES]))[lane] = bits;
        }
    }
}

/// One predicate of a warp, as masks.
#[derive(Clone, Copy)]
pub struct Flags {
    pub values: u32,
    pub unknown: u32,
    /// Some of the lanes that are unknown.
    pub timed: u32,
}

impl Flags {
    pub(super) const fn known(values: u32) -> Self {
        Self {
            values,
            unknown: 0,
            timed: 0,
        }
    }

    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        let unknown = undefined::and((self.values, self.unknown), (other.values, other.unknown));
        Self {
            values: self.values & other.values,
            unknown,
            timed: (self.timed | other.timed) & unknown,
        }
    }

    /// Like [`Vector::write`].
    pub(super) fn write(&mut self, executes: Self, new: Self) {
        let mask = executes.values;
        self.values = lanes::blend(mask, new.values, self.values);
        self.unknown = lanes::blend(mask, new.unknown, self.unknown) | executes.unknown;
        self.timed = lanes::blend(mask, new.timed, self.timed) | executes.timed;
    }
}

impl Not for Flags {
    type Output = Self;

    fn not(self) -> Self {
        let values = !self.values;
        Self { values, ..self }
    }
}

pub struct Registers {
    vectors: Vec<Vector>,
    /// `pt` is the last.
    predicates: [Flags; Predicate::COUNT + 1],
}

impl Registers {
    pub(super) fn new(count: u32) -> Self {
        let undefined = Flags {
            unknown: u32::MAX,
            ..Flags::known(0)
        };
        let mut predicates = [undefined; _];
        predicates[Predicate::COUNT] = Flags::known(u32::MAX);
        Self {
            vectors: (0..count).map(|_| Vector::UNDEFINED).collect(),
            predicates,
        }
    }

    #[inline(always)]
    pub fn get(&self, register: Register) -> &Vector {
        (register.index()).map_or(&ZERO, |index| &self.vectors[index])
    }

    /// `None` for `rz`.
    #[inline]
    pub(super) fn get_mut(&mut self, register: Register) -> Option<&mut Vector> {
        Some(&mut self.vectors[register.index()?])
    }

    #[inline]
    pub fn predicate(&self, predicate: Predicate) -> Flags {
        self.predicates[predicate.index().unwrap_or(Predicate::COUNT)]
    }

    #[inline(always)]
    pub(super) fn write_known(&mut self, register: Register, mask: u32, values: &Words) {
        if let Some(dest) = self.get_mut(register) {
            dest.write_known(mask, values);
        }
    }

    pub(super) fn write(&mut self, register: Register, executes: Flags, new: &Vector) {
        if let Some(dest) = self.get_mut(register) {
            dest.write(executes, new);
        }
    }

    #[inline(always)]
    pub(super) fn write_predicate(&mut self, predicate: Predicate, executes: Flags, new: Flags) {
        if let Some(index) = predicate.index() {
            self.predicates[index].write(executes, new);
        }
    }

    #[inline(always)]
    pub(super) fn condition(&self, condition: Condition) -> Flags {
        if condition == Condition::ALWAYS {
            return Flags::known(u32::MAX);
        }
        let flags = self.predicate(condition.predicate);
        if condition.negated { !flags } else { flags }
    }
}
