//! Reads structs and rows off the trace port.

use heddle_engine::{Port, Ports, RtlError};
use heddle_model::lanes::{LANES, Words};

/// A struct on the trace port: its `valid` bit, and `N` other fields.
pub(super) struct Record<const N: usize> {
    valid: Port,
    fields: [Port; N],
}

impl<const N: usize> Record<N> {
    pub fn new(ports: &Ports, path: &str, names: [&str; N]) -> Result<Self, RtlError> {
        Self::when(ports, path, "valid", names)
    }

    /// One whose `valid` bit has another name.
    pub fn when(
        ports: &Ports,
        path: &str,
        valid: &str,
        names: [&str; N],
    ) -> Result<Self, RtlError> {
        let valid = ports.port(&format!("{path}.{valid}"))?;
        let mut fields = [valid; N];
        for (field, name) in fields.iter_mut().zip(names) {
            *field = ports.port(&format!("{path}.{name}"))?;
        }
        Ok(Self { valid, fields })
    }

    #[inline]
    pub fn read(&self, ports: &Ports) -> Option<[u32; N]> {
        if ports.get(self.valid) == 0 {
            return None;
        }
        let mut values = [0; N];
        for (value, &field) in values.iter_mut().zip(&self.fields) {
            *value = ports.get(field) as u32;
        }
        Some(values)
    }
}

/// A word for each lane.
pub(super) struct Row(Vec<Port>);

impl Row {
    pub fn new(ports: &Ports, path: &str, count: u32) -> Result<Self, RtlError> {
        let lanes = (0..count).map(|lane| ports.port(&format!("{path}[{lane}]")));
        lanes.collect::<Result<_, _>>().map(Self)
    }

    /// The words, at the places of the threads that are in the lanes.
    pub fn read(&self, ports: &Ports, first_thread: u32) -> Words {
        let mut words = [0; LANES];
        for (word, &lane) in words[first_thread as usize..].iter_mut().zip(&self.0) {
            *word = ports.get(lane) as u32;
        }
        words
    }
}
