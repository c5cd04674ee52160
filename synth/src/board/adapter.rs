//! The chip between a board's serial pins and its USB port.

use serde::Deserialize;

/// A UART samples ten bits from one edge, and the FPGA's side needs its share of the slack.
const MOST_ERROR: f64 = 0.015;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Adapter {
    Ft231x,
}

impl Adapter {
    pub fn name(self) -> &'static str {
        "FT231X"
    }

    /// It divides 3,000,000 by 1, by 1.5, or by 2 to 16,384 in steps of an eighth.
    pub fn makes(self, baud: u32) -> bool {
        let eighths = 24e6 / f64::from(baud);
        let divisors = [8.0, 12.0, eighths.round().clamp(16.0, 131_072.0)];
        divisors
            .iter()
            .any(|it| (eighths / it - 1.0).abs() <= MOST_ERROR)
    }
}
