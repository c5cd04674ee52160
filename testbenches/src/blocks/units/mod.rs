mod arithmetic;
mod double;
mod drivers;
mod half;
mod ieee;
pub mod load_store;
mod regroup;
mod tensor;
mod texture;
mod whole;
mod write_back;

use crate::bench::Testbench;

pub fn all() -> Vec<Testbench> {
    [
        &arithmetic::all(),
        load_store::ALL,
        regroup::ALL,
        ieee::ALL,
        double::ALL,
        half::ALL,
        tensor::ALL,
        texture::ALL,
        &[write_back::TESTBENCH, whole::TESTBENCH],
    ]
    .concat()
}
