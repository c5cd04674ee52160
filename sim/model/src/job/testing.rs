//! Jobs for the model's own tests.

use heddle_isa::{Config, Instruction, Launch, assemble};

use super::Job;
use crate::memory::{Allocator, Owner};

/// Gives `test` a launch of some assembly on `default`, and the addresses of buffers of these `sizes`. The first is at 4096.
pub(crate) fn with_job<T>(
    source: &str,
    launch: Launch,
    sizes: &[u64],
    test: impl FnOnce(&Job, &[u32]) -> T,
) -> T {
    let kernel = assemble("k.s", source).unwrap_or_else(|error| panic!("{error}"));
    let config = Config::default();
    let mut allocator = Allocator::new(config.memory_bytes());
    let buffers = Vec::from_iter(
        (0..)
            .zip(sizes)
            .map(|(id, &size)| allocator.allocate(size, Owner::Buffer(id), "data").unwrap()),
    );
    let job = Job {
        blanks: None,
        config: &config,
        allocator: &allocator,
        kernel: &kernel,
        code: kernel
            .words()
            .iter()
            .copied()
            .map(Instruction::decode)
            .collect(),
        code_address: 0,
        local_area: 0..0,
        log: 0..0,
        launch,
        occupancy: launch.occupancy(&kernel, &config).unwrap(),
        constants: Vec::new(),
    };
    test(&job, &buffers)
}
