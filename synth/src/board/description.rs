//! The board file, as docs/fpga.md describes it.

use heddle_hw::board::SdramOptions;
use heddle_isa::Diagnostic;
use serde::Deserialize;
use toml::de::DeTable;

use super::adapter::Adapter;

/// The only format so far. A release that changes a key's meaning must still read it.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    #[serde(rename = "format")]
    _format: u32,
    pub name: String,
    pub constraints: String,
    pub preset: String,
    pub loader: Option<String>,
    pub fpga: Chip,
    pub clock: Clock,
    pub uart: Uart,
    #[serde(default)]
    pub pins: Pins,
    #[serde(default)]
    pub sdram: Sdram,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chip {
    pub device: String,
    pub package: String,
    pub speed: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Clock {
    pub oscillator_mhz: f64,
    pub system_mhz: f64,
    pub sdram_mhz: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Uart {
    pub baud: u32,
    pub adapter: Option<Adapter>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Pins {
    pub reset: Option<Polarity>,
    pub leds: u32,
    pub led_polarity: Polarity,
    pub held_high: u32,
    pub pulled_up: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Polarity {
    #[default]
    ActiveHigh,
    ActiveLow,
}

/// A key that is left out has the controller's default.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sdram {
    row_bits: Option<u32>,
    column_bits: Option<u32>,
    cas_latency: Option<u32>,
    rcd_ns: Option<u32>,
    rp_ns: Option<u32>,
    wr_ns: Option<u32>,
    rfc_ns: Option<u32>,
    refresh_interval_ns: Option<u32>,
    power_up_ns: Option<u32>,
    pub read_delay: Option<u32>,
    pub clock_lead_ns: Option<f64>,
    #[serde(default)]
    pub phase: u32,
}

impl Sdram {
    pub fn options(&self) -> SdramOptions {
        let mut options = SdramOptions::default();
        let keys = [
            (self.row_bits, &mut options.row_bits),
            (self.column_bits, &mut options.column_bits),
            (self.cas_latency, &mut options.cas_latency),
            (self.rcd_ns, &mut options.rcd_ns),
            (self.rp_ns, &mut options.rp_ns),
            (self.wr_ns, &mut options.wr_ns),
            (self.rfc_ns, &mut options.rfc_ns),
            (self.refresh_interval_ns, &mut options.refresh_interval_ns),
            (self.power_up_ns, &mut options.power_up_ns),
        ];
        for (given, option) in keys {
            *option = given.unwrap_or(*option);
        }
        options
    }
}

/// A board file's text, to point into.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub file: String,
    pub text: String,
}

impl Source {
    pub fn parse(&self) -> Result<Description, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u32>,
        }
        let located = |error: toml::de::Error| {
            let message = error.message().replace(" field", " key");
            let message = message
                .replace("u32", "a whole number")
                .replace("f64", "a number");
            Diagnostic::new(
                message,
                &self.file,
                &self.text,
                error.span().unwrap_or(0..0),
            )
        };
        // The format comes first, since another's keys would only cause confusing errors.
        let versioned: Versioned = toml::from_str(&self.text).map_err(located)?;
        let message = match versioned.format {
            Some(FORMAT) => return toml::from_str(&self.text).map_err(located),
            Some(other) => format!("this Heddle reads board files of format {FORMAT}, not {other}"),
            None => format!("a board file starts with `format = {FORMAT}`"),
        };
        Err(self.at("format", message))
    }

    /// An error at the value of a key such as `fpga.speed`, or as near to it as the file goes.
    pub fn at(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        let (root, _) = DeTable::parse_recoverable(&self.text);
        let (mut table, mut span) = (Some(root.get_ref()), 0..0);
        for name in key.split('.') {
            let value = table.and_then(|table| table.get(name));
            span = value.map_or(span, |value| value.span());
            table = value.and_then(|value| value.get_ref().as_table());
        }
        Diagnostic::new(message, &self.file, &self.text, span)
    }
}
