use std::fmt;

use crate::data::{Array, Number};
use serde_json::{Value, json};

use crate::spec::Holder;

/// How many values of a one-dimensional buffer are printed on a line.
const VALUES_A_LINE: u64 = 8;

/// A buffer whose values go to standard output.
pub struct Printed {
    pub holder: Holder,
    pub name: String,
    pub array: Array,
}

impl Printed {
    pub fn json(&self) -> Value {
        // JSON has no NaN or infinity, so those become strings.
        let value = |number: Number| {
            number
                .to_string()
                .parse()
                .unwrap_or_else(|_| json!(number.to_string()))
        };
        let mut json = json!({
            "name": self.name,
            "type": self.array.ty().to_string(),
            "shape": self.array.shape(),
            "values": self.array.values().map(value).collect::<Vec<Value>>(),
        });
        match &self.holder {
            Holder::Argument(index) => json["argument"] = json!(index),
            Holder::Variable(name) => json["variable"] = json!(name),
        }
        json
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            holder,
            name,
            array,
        } = self;
        write!(
            f,
            "{}, {}{:?}:",
            holder.label(name),
            array.ty(),
            array.shape()
        )?;
        let per_line = match array.shape() {
            [_, .., last] => *last,
            _ => VALUES_A_LINE,
        };
        let width = array
            .values()
            .map(|value| value.to_string().len())
            .max()
            .unwrap_or(0);
        for (position, value) in (0u64..).zip(array.values()) {
            let gap = if position.is_multiple_of(per_line) {
                "\n  "
            } else {
                " "
            };
            write!(f, "{gap}{value:>width$}")?;
        }
        f.write_str("\n\n")
    }
}
