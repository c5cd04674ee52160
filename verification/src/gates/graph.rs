//! A graph of AND gates and inverters, in which equal gates are one.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output, which the low bit inverts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal(u32);

impl Literal {
    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }
}

impl From<bool> for Literal {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A bit of a register, or that bit of every word of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Register(usize, usize),
    Column(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    False,
    /// A bit of a pin.
    Input(usize, usize),
    /// With the address, for a memory.
    State(State, Vec<Literal>),
    And(Literal, Literal),
    /// A bit of a product, which is not taken apart.
    Product {
        signed: bool,
        bit: usize,
        factors: Vec<Literal>,
    },
}

#[derive(Clone)]
pub struct Gates {
    list: Vec<Gate>,
    known: FxHashMap<Gate, Literal>,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            list: vec![Gate::False],
            known: FxHashMap::default(),
        }
    }
}

impl Gates {
    pub fn gate(&self, literal: Literal) -> &Gate {
        &self.list[literal.gate()]
    }

    pub fn add(&mut self, gate: Gate) -> Literal {
        *self.known.entry(gate).or_insert_with_key(|gate| {
            self.list.push(gate.clone());
            Literal(2 * (self.list.len() as u32 - 1))
        })
    }

    pub fn and(&mut self, left: Literal, right: Literal) -> Literal {
        let (low, high) = (left.min(right), left.max(right));
        if low == false.into() || low == !high {
            false.into()
        } else if low == true.into() || low == high {
            high
        } else {
            self.add(Gate::And(low, high))
        }
    }

    pub fn or(&mut self, left: Literal, right: Literal) -> Literal {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Literal, right: Literal) -> Literal {
        self.mux(left, !right, right)
    }

    pub fn mux(&mut self, condition: Literal, if_set: Literal, if_clear: Literal) -> Literal {
        if if_set == if_clear {
            return if_set;
        }
        let (set, clear) = (self.and(condition, if_set), self.and(!condition, if_clear));
        self.or(set, clear)
    }
}
