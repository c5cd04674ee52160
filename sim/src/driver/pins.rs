//! `heddle_top`'s control and memory ports.

use super::dram::{Dram, Line, Request};
use heddle_engine::{Input, Port, Ports, RtlError};
use heddle_isa::Config;

pub(super) struct Pins {
    pub reset: Input,
    pub busy: Port,
    control_write: Input,
    control_address: Input,
    control_write_data: Input,
    pub control_read_data: Port,
    /// By memory partition.
    pub drams: Vec<DramPins>,
}

pub(super) struct DramPins {
    request_valid: Port,
    request_ready: Input,
    request_write: Port,
    request_address: Port,
    request_byte_enable: Port,
    request_data: Port,
    response_valid: Input,
    pub response_ready: Port,
    response_data: Input,
}

impl Pins {
    pub fn new(ports: &Ports, config: &Config) -> Result<Self, RtlError> {
        let prefix = |partition: u32| match partition {
            0 => "memory_".to_owned(),
            _ => format!("further_drams[{}].", partition - 1),
        };
        let drams = (0..config.memory_partitions()).map(|it| DramPins::new(ports, &prefix(it)));
        Ok(Self {
            drams: drams.collect::<Result<_, _>>()?,
            reset: ports.input("reset")?,
            busy: ports.port("busy")?,
            control_write: ports.input("control.write")?,
            control_address: ports.input("control.address")?,
            control_write_data: ports.input("control.write_data")?,
            control_read_data: ports.port("control.read_data")?,
        })
    }

    /// Addresses a control register, and with a value writes it at the next clock edge.
    pub fn drive_control(&self, ports: &mut Ports, address: u32, value: Option<u32>) {
        ports.set(self.control_write, value.is_some().into());
        ports.set(self.control_address, address.into());
        ports.set(self.control_write_data, value.unwrap_or(0).into());
    }
}

impl DramPins {
    fn new(ports: &Ports, prefix: &str) -> Result<Self, RtlError> {
        let input = |name| ports.input(&format!("{prefix}{name}"));
        let output = |name| ports.port(&format!("{prefix}{name}"));
        Ok(Self {
            request_valid: output("request.valid")?,
            request_ready: input("request.ready")?,
            request_write: output("request.payload.write")?,
            request_address: output("request.payload.address")?,
            request_byte_enable: output("request.payload.byte_enable")?,
            request_data: output("request.payload.data")?,
            response_valid: input("response.valid")?,
            response_ready: output("response.ready")?,
            response_data: input("response.payload")?,
        })
    }

    /// Drives memory's side of both handshakes. Without a DRAM, both are idle.
    pub fn drive(&self, ports: &mut Ports, dram: Option<&Dram>) {
        let response = dram.and_then(Dram::response);
        ports.set(self.request_ready, dram.is_some_and(Dram::is_ready).into());
        ports.set(self.response_valid, response.is_some().into());
        if let Some(line) = response {
            for (index, &bytes) in line.as_chunks().0.iter().enumerate() {
                ports.set(
                    self.response_data.slice(64 * index, 64),
                    u64::from_le_bytes(bytes),
                );
            }
        }
    }

    /// The request that the core offers.
    pub fn request(&self, ports: &Ports) -> Option<Request> {
        let write = || {
            let mut line = Line::default();
            for (index, bytes) in line.as_chunks_mut().0.iter_mut().enumerate() {
                *bytes = ports
                    .get(self.request_data.slice(64 * index, 64))
                    .to_le_bytes();
            }
            (ports.get(self.request_byte_enable) as u32, line)
        };
        (ports.get(self.request_valid) != 0).then(|| Request {
            address: ports.get(self.request_address) as u32,
            write: (ports.get(self.request_write) != 0).then(write),
        })
    }
}
