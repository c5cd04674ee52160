//! Two blocks on clocks that have nothing to do with each other.

use super::*;

/// Periods of the system's clock and of the SDRAM's. With the second pair, the edges drift past each other.
pub const PERIODS: [[u32; 2]; 4] = [[4, 3], [21, 20], [1, 1], [7, 2]];

pub struct TwoClocks<A, B> {
    /// On the system's clock.
    pub near: Bench<A>,
    /// On the SDRAM's.
    pub far: Bench<B>,
    pub periods: [u32; 2],
    join: fn(&mut A, &mut B),
    /// The time until each clock's next edge.
    left: [u32; 2],
}

impl<A: Block, B: Block> TwoClocks<A, B> {
    pub fn new(near: Bench<A>, far: Bench<B>, join: fn(&mut A, &mut B)) -> Self {
        Self {
            near,
            far,
            periods: PERIODS[0],
            join,
            left: [0; 2],
        }
    }

    /// Which clocks the next [`tick`](Self::tick) gives an edge.
    pub fn edges(&self) -> [bool; 2] {
        self.left.map(|left| left == 0)
    }

    /// An address goes over, and then the word there comes back.
    pub fn settle(&mut self) -> Result<()> {
        self.far.settle()?;
        for _ in 0..2 {
            (self.join)(&mut self.near, &mut self.far);
            self.near.settle()?;
            self.far.settle()?;
        }
        Ok(())
    }

    /// Follows [`settle`](Self::settle).
    pub fn tick(&mut self) -> Result<()> {
        if self.left[0] == 0 {
            self.near.tick()?;
            self.left[0] = self.periods[0];
        }
        if self.left[1] == 0 {
            self.far.tick()?;
            self.left[1] = self.periods[1];
        }
        let wait = self.left[0].min(self.left[1]);
        self.left = self.left.map(|left| left - wait);
        Ok(())
    }

    /// Runs for so many of the system's cycles.
    pub fn run(&mut self, cycles: u64) -> Result<()> {
        let end = self.near.cycle() + cycles;
        while self.near.cycle() < end {
            self.settle()?;
            self.tick()?;
        }
        Ok(())
    }
}
