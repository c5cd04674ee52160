//! The manual's tables that are generated from this crate's own. A test keeps the pages true.
#![doc(hidden)]

use crate::config::{KEYS, PRESETS};
use crate::encoding;
use crate::opcode::OPCODE_RANGES;
use crate::{Config, Opcode};

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let titles: Vec<String> = header.iter().map(|&title| title.to_owned()).collect();
    let rule = format!("|{}\n", "---|".repeat(header.len()));
    line(&titles) + &rule + &rows.map(|row| line(&row)).collect::<String>()
}

pub fn instructions() -> String {
    let row = |&opcode: &Opcode| {
        let (code, syntax) = (opcode as u8, opcode.syntax());
        vec![
            format!("{code:#04x}"),
            format!("`{syntax}`"),
            opcode.meaning().to_owned(),
        ]
    };
    table(&["Opcode", "Form", "Meaning"], Opcode::ALL.iter().map(row))
}

pub fn opcode_ranges() -> String {
    let row = |&(first, last, purpose): &(u8, u8, &str)| {
        vec![format!("{first:#04x} to {last:#04x}"), purpose.to_owned()]
    };
    table(&["Opcodes", "Use"], OPCODE_RANGES.iter().map(row))
}

pub fn fields() -> String {
    use encoding::*;
    let fields = [
        (OPCODE, "opcode"),
        (
            GUARD,
            "guard: a predicate, and above it a bit that negates it",
        ),
        (DEST, "`d`"),
        (
            RECONVERGENCE,
            "a branch's reconvergence PC; all ones for none",
        ),
        (A, "`a`"),
        (PREDICATE_A, "`pa`, like the guard"),
        (
            B_KIND,
            "what `b` is: 0 a register, 1 an immediate, 2 a constant",
        ),
        (SHIFT, "`shift`"),
        (BARRIER, "`barrier`"),
        (SPECIAL, "`special`"),
        (
            COMPARE,
            "CMP: from the low bit, whether less, equal and greater pass",
        ),
        (COMBINE, "COMBINE: 1 for `or`"),
        (SIGNED, "TYPE: 1 for `s32`"),
        (ROUNDING, "ROUND: `rn`, `rz`, `rm`, `rp`"),
        (SATURATE, "`.sat`"),
        (NEGATE_A, "`-a`"),
        (FLUSH, "`.ftz`"),
        (CONSTANT, "`.const`"),
        (WEAK, "`.weak`"),
        (ATOMIC, "OP, in the order of its list above"),
        (SHUFFLE_MODE, "MODE: `idx`, `up`, `down`, `bfly`"),
        (BRAIN, "`.bf16`"),
        (FACTORS, "TYPES, in the order of its list above"),
        (SHAPE, "SHAPE: `1d`, `2d`, `3d`"),
        (INTEGRAL, "`.int`"),
        (B_REGISTER, "`b` as a register"),
        (B_CONSTANT, "`b` as a constant: the index of the word"),
        (NARROW_B, "`b20` as an immediate, signed"),
        (NARROW_B, "`f20` as an immediate: a float's top 20 bits"),
        (WIDE_B, "`b32` as an immediate"),
        (TARGET, "a branch's target"),
        (LINK, "LINK: none, `call`, `ret`"),
        (C, "`c`"),
        (PREDICATE_DEST, "`pd`"),
        (PREDICATE_B, "`pb`, like the guard"),
        (NEGATE_C, "`-c`"),
        (UNORDERED, "`.nan`"),
    ];
    let row = |(Field { offset, width }, holds): (Field, &str)| {
        vec![format!("{}:{offset}", offset + width - 1), holds.to_owned()]
    };
    table(&["Bits", "Hold"], fields.into_iter().map(row))
}

pub fn configuration_keys() -> String {
    let presets = PRESETS.map(|(name, _)| (format!("`{name}`"), Config::preset(name)));
    let mut header = vec!["Key", "Meaning", "Values"];
    header.extend(presets.iter().map(|(name, _)| name.as_str()));
    let rows = KEYS.iter().map(|key| {
        let mut row = vec![
            format!("`{}`", key.name),
            key.summary.to_owned(),
            (key.allowed)(),
        ];
        let values = presets.iter().flat_map(|(_, config)| config).map(key.get);
        row.extend(values.map(|value| value.replace('"', "")));
        row
    });
    table(&header, rows)
}
