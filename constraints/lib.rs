//! The boards that are built into Heddle. This folder is a crate so that its files reach a package.

/// Each board's name, and its description in TOML.
pub const BOARDS: [(&str, &str); 4] = [
    ("ulx3s-85f", include_str!("ulx3s-85f.toml")),
    ("ulx3s-45f", include_str!("ulx3s-45f.toml")),
    ("ulx3s-25f", include_str!("ulx3s-25f.toml")),
    ("ulx3s-12f", include_str!("ulx3s-12f.toml")),
];

/// The pin constraints that the descriptions name.
pub const ULX3S_PINS: &str = include_str!("ulx3s.lpf");
