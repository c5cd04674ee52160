//! Source text that knows which of its parts can go.

use std::fmt;
use std::ops::Range;

/// Lines of source, and the runs of them that can be removed and leave a valid program. Parts may
/// lie inside each other.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    lines: Vec<String>,
    parts: Vec<Range<usize>>,
}

impl Listing {
    pub(super) fn push(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Where the next line goes.
    pub(super) fn position(&self) -> usize {
        self.lines.len()
    }

    /// Makes a part of the lines from `start` on.
    pub(super) fn end_part(&mut self, start: usize) {
        self.parts.push(start..self.lines.len());
    }

    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// Removes some parts, by their places in the list, and with them those that they hold.
    pub(super) fn remove(&mut self, places: Range<usize>) {
        for part in self.parts.drain(places) {
            self.lines[part].iter_mut().for_each(String::clear);
        }
        let is_left = |part: &Range<usize>| !self.lines[part.clone()].iter().all(String::is_empty);
        self.parts.retain(is_left);
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines.iter().filter(|line| !line.is_empty());
        lines.try_for_each(|line| writeln!(f, "{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_part_removes_those_inside_it() {
        let mut listing = Listing::default();
        listing.push("kept");
        listing.push("{");
        listing.push("inner");
        listing.end_part(2);
        listing.push("}");
        listing.end_part(1);
        listing.push("last");
        listing.end_part(4);

        let mut without_inner = listing.clone();
        without_inner.remove(0..1);
        assert_eq!(without_inner.to_string(), "kept\n{\n}\nlast\n");
        listing.remove(1..2);
        assert_eq!(
            (&*listing.to_string(), listing.parts()),
            ("kept\nlast\n", 1)
        );
    }
}
