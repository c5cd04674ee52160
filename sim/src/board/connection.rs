use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use heddle_hw::board::Options;
use serialport::{SerialPort, SerialPortType};

use super::Board;
use crate::Error;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(100);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// How to reach a board.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connection {
    pub(super) port: String,
    pub(super) baud: u32,
    pub(super) timeout: Duration,
}

impl Connection {
    /// `port` is a name such as `/dev/ttyUSB0` or `COM3`, or `litex:HOST:PORT` for a `litex_server`.
    pub fn new(port: &str) -> Self {
        Self {
            port: port.to_owned(),
            baud: Options::default().baud,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// The rate that the bitstream was built for. By default, 3,000,000.
    pub fn baud(self, baud: u32) -> Self {
        Self { baud, ..self }
    }

    /// How long the board may take over one reply: from 0.1 s to a day, and by default 5 s. It
    /// does not limit how long a kernel runs.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Finds out what the board is, and resets it, which stops any kernel and loses its memory.
    pub fn open(&self) -> Result<Board, Error> {
        let timeout = &self.timeout;
        if !(SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(timeout) {
            let message = format!("the timeout must be from 0.1 s to a day, not {timeout:?}");
            return Err(Error::Option(message));
        } else if self.baud == 0 {
            return Err(Error::Option("the baud rate cannot be 0".to_owned()));
        } else if self.litex().is_some() && self.baud != Options::default().baud {
            return Err(Error::Option(
                "give the baud rate to litex_server instead".to_owned(),
            ));
        }
        Board::connect(self)
    }

    /// The names of this computer's USB serial ports.
    pub fn usb_ports() -> Vec<String> {
        let ports = serialport::available_ports().unwrap_or_default();
        (ports.into_iter())
            .filter(|port| matches!(port.port_type, SerialPortType::UsbPort(_)))
            .map(|port| port.port_name)
            .collect()
    }

    /// What follows `litex:`, if the port is such a server.
    pub(super) fn litex(&self) -> Option<&str> {
        self.port
            .strip_prefix("litex:")
            .or((self.port == "litex").then_some(""))
    }

    pub(super) fn open_port(&self) -> Result<Box<dyn SerialPort>, Error> {
        let port = &self.port;
        // macOS refuses to give a pseudo-terminal a rate, and the library sets none for 0.
        let is_pseudo = cfg!(target_os = "macos")
            && (Path::new(port).canonicalize())
                .is_ok_and(|path| path.to_string_lossy().starts_with("/dev/ttys"));
        let baud = if is_pseudo { 0 } else { self.baud };
        serialport::new(port, baud).open().map_err(|error| {
            let advice = match error.kind() {
                serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                    "; on Linux, join the group that owns it, which is usually `dialout`".to_owned()
                }
                serialport::ErrorKind::Io(ErrorKind::NotFound) => match Self::usb_ports() {
                    ports if ports.is_empty() => "; there is no USB serial port".to_owned(),
                    ports => format!("; the USB serial ports are {}", ports.join(", ")),
                },
                serialport::ErrorKind::NoDevice => "; is another program using it?".to_owned(),
                _ => String::new(),
            };
            Error::Board(format!(
                "cannot open {port} as a serial port: {error}{advice}"
            ))
        })
    }
}
