//! The values of `--backend`.

use clap::ValueEnum;
use heddle_sim::Backend;

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    /// The RTL, in the built-in engine
    Rtl,
    /// The golden model alone: the fastest, with no cycles
    Model,
    /// The exported Verilog, in Verilator
    Verilator,
    /// The RTL's own Rust, in rust-hdl's simulator: the slowest
    RustHdl,
    /// The core on the FPGA board at --port
    Board,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Self {
        match name {
            BackendName::Rtl => Self::Rtl,
            BackendName::Model => Self::Model,
            BackendName::Verilator => Self::Verilator,
            BackendName::RustHdl => Self::RustHdl,
            BackendName::Board => Self::Board,
        }
    }
}

impl BackendName {
    /// As it is typed.
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|it| it.get_name().to_owned())
            .unwrap_or_default()
    }
}
