//! The system's clock and the SDRAM's, when they differ in speed.

use heddle_engine::{Input, Ports, Simulator};

use crate::Error;

/// The SDRAM's clock has an edge at every tick. An edge of the system's is put off until the next of those.
pub(super) struct Clocks {
    system: Input,
    sdram: Input,
    /// In hertz: the system's, and then the SDRAM's.
    speeds: [u32; 2],
    /// How much of the system's cycle has passed. The whole of it is `speeds[1]`.
    passed: u32,
}

impl Clocks {
    pub fn new(simulator: &dyn Simulator, speeds: [u32; 2]) -> Result<Self, Error> {
        Ok(Self {
            system: simulator.input("clock")?,
            sdram: simulator.input("sdram_clock")?,
            speeds,
            passed: 0,
        })
    }

    /// Sets the clocks for the next tick, and gives whether the system's has an edge there.
    pub fn choose_edges(&mut self, ports: &mut Ports) -> bool {
        let [step, whole] = self.speeds;
        let has_edge = self.passed + step >= whole;
        self.passed = (self.passed + step) % whole;
        ports.set(self.system, has_edge.into());
        ports.set(self.sdram, 1);
        has_edge
    }
}
