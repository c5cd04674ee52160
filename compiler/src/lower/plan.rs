//! What one attempt at lowering a kernel finds out for the next.

use std::collections::{BTreeMap, HashSet};

use super::storage::Key;

/// What must be known of the whole kernel before any of it is lowered. A first attempt goes
/// without, and finds it out. For nearly every kernel there is nothing to know, and that attempt
/// stands.
#[derive(Default)]
pub(super) struct Plan {
    /// The offset and size of each kernel parameter whose address is taken.
    pub parameters: BTreeMap<u32, u32>,
    /// The `.param` variables of calls whose address is taken.
    pub arguments: HashSet<Key>,
    /// Whether a parameter's address is made generic.
    pub generic: bool,
    /// A bit for each barrier that `bar.arrive` may name.
    pub arrivals: u32,
}

impl Plan {
    pub fn is_binding(&self) -> bool {
        self.generic || self.arrivals != 0 || self.has_arguments()
    }

    pub fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }
}
