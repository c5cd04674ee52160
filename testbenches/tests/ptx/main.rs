//! The compiler against the PTX manual. Kernels run on the golden model, optimised and at `-O0`,
//! and what they should give is worked out in plain Rust.

mod arithmetic;
mod atomics;
mod barriers;
mod bits;
mod calls;
mod compare;
mod control;
mod convergence;
mod damaged;
mod double;
mod errors;
mod floats;
mod harness;
mod loops;
mod maths;
mod meeting;
mod memory;
mod movement;
mod optimization;
mod ordering;
mod printing;
mod random;
mod random_loops;
mod recent;
mod scheduling;
mod shortcuts;
mod single;
mod spaces;
mod spilling;
mod support;
mod syntax;
mod video;
mod vocabulary;
mod warp;
