use std::ops::{Deref, DerefMut};

use rust_hdl_core::prelude::*;

/// The name of an empty namespace, which tells a probe that the next block is just like the one before it.
pub const COPY_MARK: &str = "#copy";

/// A `Vec` of large blocks that are all alike, so that lowering need read only the first.
pub struct Copies<T>(Vec<T>);

impl<T> Copies<T> {
    pub fn new(count: u32, make: impl Fn() -> T) -> Self {
        Self((0..count).map(|_| make()).collect())
    }
}

impl<T> Default for Copies<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Copies<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Copies<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> Logic for Copies<T> {
    fn update(&mut self) {}
}

impl<T: Block> Block for Copies<T> {
    fn connect_all(&mut self) {
        self.0.connect_all();
    }

    fn update_all(&mut self) {
        self.0.update_all();
    }

    fn has_changed(&self) -> bool {
        self.0.has_changed()
    }

    fn accept(&self, field: &str, probe: &mut dyn Probe) {
        for (index, block) in self.iter().enumerate() {
            if index > 0 {
                probe.visit_start_namespace(COPY_MARK, self);
                probe.visit_end_namespace(COPY_MARK, self);
            }
            block.accept(&format!("{field}${index}"), probe);
        }
    }
}
