//! What can be worked out about a launch's instructions once, before any warp runs.

use std::array;
use std::rc::Rc;

use heddle_isa::abi::WARP_SIZE;
use heddle_isa::{Dim3, Instruction, Operand, Register, Special};
use rustc_hash::FxHashMap;

use super::hurry::Pace;
use super::registers::{Registers, Vector};
use crate::job::{Job, WarpId, position};
use crate::lanes::{LANES, Words};

pub struct Program {
    /// Source `b` of each instruction, by PC.
    b: Vec<Source>,
    paces: Vec<Pace>,
    /// `%tid.x`, `.y` and `.z` of each warp of a block.
    threads: Vec<[Words; 3]>,
    pub(super) cores: u32,
}

enum Source {
    Register(Register),
    /// An immediate or a constant, in every lane. Instructions share those that are equal.
    Uniform(Rc<Vector>),
}

impl Program {
    pub fn new(job: &Job) -> Rc<Self> {
        let mut uniforms = FxHashMap::default();
        let mut uniform = |value| {
            let vector = || Rc::new(Vector::known([value; LANES]));
            Source::Uniform(Rc::clone(uniforms.entry(value).or_insert_with(vector)))
        };
        let b = |instruction: &Option<Instruction>| match instruction.map(|it| it.b) {
            Some(Operand::Register(register)) => Source::Register(register),
            Some(Operand::Immediate(value)) => uniform(value),
            Some(Operand::Constant(offset)) => uniform(job.constants[offset as usize / 4]),
            None => Source::Register(Register::ZERO),
        };
        let threads = |warp| {
            let thread =
                |lane| position(u64::from(warp * WARP_SIZE) + lane as u64, job.launch.block);
            let threads: [Dim3; LANES] = array::from_fn(thread);
            [
                threads.map(|it| it.x),
                threads.map(|it| it.y),
                threads.map(|it| it.z),
            ]
        };
        Rc::new(Self {
            b: job.code.iter().map(b).collect(),
            paces: job
                .code
                .iter()
                .map(|it| it.as_ref().map_or(Pace::Slow, Pace::of))
                .collect(),
            threads: (0..job.occupancy.warps_per_block).map(threads).collect(),
            cores: job.config.cores(),
        })
    }

    /// Source `b` of the instruction at `pc`, for the warp that has `registers`.
    #[inline(always)]
    pub(super) fn b<'a>(&'a self, pc: u32, registers: &'a Registers) -> &'a Vector {
        match &self.b[pc as usize] {
            Source::Register(register) => registers.get(*register),
            Source::Uniform(vector) => vector,
        }
    }

    #[inline]
    pub(super) fn pace(&self, pc: u32) -> Pace {
        self.paces[pc as usize]
    }

    /// What `s2r` reads.
    pub(super) fn special(&self, WarpId { block, warp }: WarpId, special: Special) -> Vector {
        let [x, y, z] = &self.threads[warp as usize];
        Vector::known(match special {
            Special::ThreadX => *x,
            Special::ThreadY => *y,
            Special::ThreadZ => *z,
            Special::Lane => array::from_fn(|lane| lane as u32),
            Special::BlockX => [block.x; LANES],
            Special::BlockY => [block.y; LANES],
            Special::BlockZ => [block.z; LANES],
            Special::Warp => [warp; LANES],
        })
    }
}
