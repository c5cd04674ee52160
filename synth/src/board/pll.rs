//! Chooses the dividers of an ECP5's PLL.
//!
//! The first output only closes the loop, at the phase detector's frequency. So the system's clock
//! can be any whole fraction of the VCO's while the detector stays in the datasheet's range, which
//! 60 MHz from 25 could not if the system's clock were fed back.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

/// The datasheet's limits, in MHz. ecppll lets the phase detector run slower.
pub(super) const DETECTOR_MHZ: RangeInclusive<f64> = 10.0..=400.0;
const VCO_MHZ: RangeInclusive<f64> = 400.0..=800.0;
const BEST_VCO_MHZ: f64 = 600.0;

/// A phase is up to twice the divider, and has seven bits.
const MAX_OUTPUT_DIVIDER: u32 = 64;
const MAX_DIVIDER: u32 = 128;
/// The VCO has eight taps.
const STEPS_PER_VCO_CYCLE: u32 = 8;

/// A clock is met if it is right to two decimal places, as 66.67 is.
const TOLERANCE_MHZ: f64 = 0.005_001;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pll {
    pub oscillator_mhz: f64,
    pub input_divider: u32,
    pub feedback_divider: u32,
    /// For the system's clock.
    pub output_divider: u32,
    pub sdram_divider: u32,
}

impl Pll {
    /// The setting for a clock. The error names the clocks around it that have one.
    ///
    /// The SDRAM's clock is the fastest up to `sdram_mhz`, but no slower than the system's.
    pub fn new(oscillator_mhz: f64, clock_mhz: f64, sdram_mhz: f64) -> Result<Self, String> {
        let settings = || Self::all(oscillator_mhz);
        let exact = settings().filter(|pll| (pll.clock_mhz() - clock_mhz).abs() <= TOLERANCE_MHZ);
        let exact = exact.map(|pll| {
            let divider = (pll.vco_mhz() / (sdram_mhz + TOLERANCE_MHZ)).ceil() as u32;
            Self {
                sdram_divider: divider.min(pll.output_divider),
                ..pll
            }
        });
        // A fast detector and a VCO in the middle of its range give the least jitter.
        let merit = |pll: &Self| {
            (
                pll.input_divider,
                Reverse((pll.sdram_mhz() * 100.0).round() as u32),
                (pll.vco_mhz() - BEST_VCO_MHZ).abs() as u32,
            )
        };
        exact.min_by_key(merit).ok_or_else(|| {
            let clocks = || settings().map(|pll| pll.clock_mhz());
            let below = clocks().filter(|&mhz| mhz < clock_mhz).reduce(f64::max);
            let above = clocks().filter(|&mhz| mhz > clock_mhz).reduce(f64::min);
            let nearest = [below, above].into_iter().flatten();
            let nearest: Vec<String> = nearest.map(|mhz| rounded(mhz).to_string()).collect();
            format!(
                "the PLL cannot make {clock_mhz} MHz from {oscillator_mhz}; the nearest that it can: {}",
                nearest.join(" and ")
            )
        })
    }

    /// The fastest clock that the PLL can make, up to a limit.
    pub fn fastest(oscillator_mhz: f64, limit_mhz: f64) -> Option<f64> {
        let clocks = Self::all(oscillator_mhz).map(|pll| pll.clock_mhz());
        clocks
            .filter(|&mhz| mhz <= limit_mhz)
            .reduce(f64::max)
            .map(rounded)
    }

    fn all(oscillator_mhz: f64) -> impl Iterator<Item = Self> {
        let inputs = (1..=MAX_DIVIDER)
            .filter(move |&input| DETECTOR_MHZ.contains(&(oscillator_mhz / f64::from(input))));
        let loops =
            inputs.flat_map(|input| (1..=MAX_DIVIDER).map(move |feedback| (input, feedback)));
        let settings = loops.flat_map(move |(input_divider, feedback_divider)| {
            (2..=MAX_OUTPUT_DIVIDER).map(move |output_divider| Self {
                oscillator_mhz,
                input_divider,
                feedback_divider,
                output_divider,
                sdram_divider: output_divider,
            })
        });
        settings.filter(|pll| VCO_MHZ.contains(&pll.vco_mhz()))
    }

    pub fn detector_mhz(&self) -> f64 {
        self.oscillator_mhz / f64::from(self.input_divider)
    }

    pub fn vco_mhz(&self) -> f64 {
        self.oscillator_mhz * f64::from(self.feedback_divider) / f64::from(self.input_divider)
    }

    pub fn clock_mhz(&self) -> f64 {
        self.vco_mhz() / f64::from(self.output_divider)
    }

    pub fn sdram_mhz(&self) -> f64 {
        self.vco_mhz() / f64::from(self.sdram_divider)
    }

    /// How many steps of phase make a period of the SDRAM's clock.
    pub fn phase_steps(&self) -> u32 {
        STEPS_PER_VCO_CYCLE * self.sdram_divider
    }

    /// `CPHASE` and `FPHASE` for an SDRAM's clock whose edges come `lead_ns` early, and then `steps` later.
    /// An output with no shift has a `CPHASE` of its divider less one.
    pub fn phase(&self, lead_ns: f64, steps: u32) -> (u32, u32) {
        let lead = lead_ns * self.vco_mhz() / 1000.0 * f64::from(STEPS_PER_VCO_CYCLE);
        let delay =
            (f64::from(steps) - lead.round()).rem_euclid(f64::from(self.phase_steps())) as u32;
        let coarse = self.sdram_divider - 1 + delay / STEPS_PER_VCO_CYCLE;
        (coarse, delay % STEPS_PER_VCO_CYCLE)
    }
}

fn rounded(megahertz: f64) -> f64 {
    (megahertz * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::Pll;

    /// What `ecppll -i OSCILLATOR -o DETECTOR --clkout1 CLOCK` (1.4) gives: the reference, first
    /// and second output's dividers.
    #[test]
    fn the_dividers_are_those_of_ecppll() {
        let cases = [
            (25.0, 75.0, [1, 24, 8]),
            (25.0, 60.0, [1, 24, 10]),
            (25.0, 50.0, [1, 24, 12]),
            (25.0, 66.67, [1, 24, 9]),
            (12.0, 60.0, [1, 50, 10]),
            (100.0, 75.0, [1, 6, 8]),
        ];
        for (oscillator, clock, dividers) in cases {
            let pll = Pll::new(oscillator, clock, clock).unwrap();
            assert_eq!(
                [pll.input_divider, pll.feedback_divider, pll.output_divider],
                dividers
            );
        }
    }

    #[test]
    fn the_sdram_gets_the_fastest_clock_that_the_same_vco_gives() {
        // The system's clock, the limit, and the VCO's frequency and the SDRAM's by hand.
        let cases = [
            (75.0, 100.0, [600.0, 100.0]),
            (70.0, 100.0, [700.0, 100.0]),
            (75.0, 120.0, [600.0, 120.0]),
            (70.0, 99.0, [700.0, 87.5]),
            (75.0, 50.0, [600.0, 75.0]),
            (75.0, 0.0, [600.0, 75.0]),
        ];
        for (clock, limit, expected) in cases {
            let pll = Pll::new(25.0, clock, limit).unwrap();
            assert_eq!([pll.vco_mhz(), pll.sdram_mhz()], expected);
        }
    }

    #[test]
    fn a_phase_is_a_delay_of_the_rest_of_the_period() {
        // At 600 MHz a step is 208 ps, so 3 ns are 14 steps, and the period has 64.
        let pll = Pll::new(25.0, 75.0, 75.0).unwrap();
        assert_eq!(pll.phase(0.0, 0), (7, 0));
        assert_eq!(pll.phase(3.0, 0), (7 + 6, 2));
        assert_eq!(pll.phase(-3.0, 0), (7 + 1, 6));
        assert_eq!(pll.phase(3.0, 17), (7, 3));
    }

    #[test]
    fn every_clock_is_made_within_the_limits_or_has_neighbours_that_are() {
        for oscillator in [10.0, 12.0, 25.0, 27.0, 48.0, 100.0] {
            for asked in (10..=133).map(f64::from) {
                let clock = Pll::fastest(oscillator, asked).unwrap();
                assert!(
                    clock <= asked && clock > 0.95 * asked,
                    "{clock} for {asked}"
                );
                let pll = Pll::new(oscillator, clock, clock).unwrap();
                let detector = oscillator / f64::from(pll.input_divider);
                let vco = detector * f64::from(pll.feedback_divider);
                assert!(
                    detector >= 10.0 && (399.999..800.001).contains(&vco),
                    "{pll:?}"
                );
                assert!((vco / f64::from(pll.output_divider) - clock).abs() < 0.006);
                assert!(pll.phase(0.2, 0).0 < 128, "{pll:?}");
            }
        }
    }
}
