//! A quick, seeded slice of each check.

mod coverage;
mod mutants;
mod proofs;
