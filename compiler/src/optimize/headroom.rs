//! How many more values each block can keep alive without costing the core a warp.

use heddle_isa::{Predicate, Register};

use crate::error::Result;
use crate::ir::{Class, Flow, Function, Instruction, Liveness, Values};

/// Every preset holds all of its warps at this many registers a thread.
const FREE_REGISTERS: u32 = 32;

/// The allocator may need a few more than live at once: to align runs, and to save copies.
const SPARE: Room = Room {
    words: 4,
    predicates: 2,
};

/// A number of values of each class. It is negative where there are too many.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Room {
    pub words: i32,
    pub predicates: i32,
}

impl Room {
    pub fn of(class: Class) -> Self {
        Self {
            words: (class == Class::Word).into(),
            predicates: (class == Class::Predicate).into(),
        }
    }

    pub fn for_results(instruction: &Instruction, values: &Values) -> Self {
        let each = instruction.results().map(|it| Self::of(values.class(it)));
        each.fold(Self::default(), Self::plus)
    }

    fn zip(self, other: Self, join: fn(i32, i32) -> i32) -> Self {
        Self {
            words: join(self.words, other.words),
            predicates: join(self.predicates, other.predicates),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }

    pub fn minus(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }

    pub fn min(self, other: Self) -> Self {
        self.zip(other, i32::min)
    }

    fn max(self, other: Self) -> Self {
        self.zip(other, i32::max)
    }

    pub fn holds(self, need: Self) -> bool {
        need.words <= self.words.max(0) && need.predicates <= self.predicates.max(0)
    }
}

/// By block, at its fullest.
pub(super) fn measure(function: &Function, flow: &Flow) -> Result<Vec<Room>> {
    measure_with_floor(function, flow, 0)
}

/// The same, but every block gets at least `words` if the kernel's limit allows it, even if that costs a warp.
pub(super) fn measure_with_floor(
    function: &Function,
    flow: &Flow,
    words: u32,
) -> Result<Vec<Room>> {
    let liveness = Liveness::new(function, flow)?;
    let mut live = vec![Room::default(); liveness.positions() + 1];
    for &value in &liveness.values {
        let one = Room::of(function.values.class(value));
        for range in liveness.ranges(value) {
            let (start, end) = (range.start as usize, range.end as usize);
            live[start] = live[start].plus(one);
            live[end] = live[end].minus(one);
        }
    }
    for position in 1..live.len() {
        live[position] = live[position].plus(live[position - 1]);
    }
    let peak = |part: &[Room]| part.iter().copied().fold(Room::default(), Room::max);

    // What one block needs anyway is free in the others.
    let stretch = if words > 0 {
        words + SPARE.words as u32
    } else {
        0
    };
    let free = FREE_REGISTERS.max(peak(&live).words as u32 + stretch);
    let limit = function.register_limit.unwrap_or(u32::MAX);
    let ceiling = Room {
        words: free.min(limit).min(Register::COUNT as u32) as i32,
        predicates: Predicate::COUNT as i32,
    };
    let blocks = liveness.extents.iter();
    let peaks = blocks.map(|extent| peak(&live[extent.start as usize..extent.end as usize]));
    Ok(peaks.map(|peak| ceiling.minus(SPARE).minus(peak)).collect())
}
