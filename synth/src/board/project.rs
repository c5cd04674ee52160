//! One core on one board.

use heddle_hw::board::System;
use heddle_isa::Config;

use super::description::Polarity;
use super::device::{BLOCK_RAM_BITS, Fpga};
use super::wrapper::{self, CONSTRAINTS, Port, TOP_MODULE};
use super::{Board, BoardError};
use crate::flow::Resources;
use crate::netlist::{Netlist, Op};
use crate::{Collisions, Design, VerilogFile, lower};

/// All that the FPGA tools need to put a core on a board.
pub struct Project {
    board: Board,
    config: Config,
    design: Design,
    verilog: Vec<VerilogFile>,
    constraints: String,
}

impl Project {
    pub fn new(board: &Board, config: &Config) -> Result<Self, BoardError> {
        let checked = board.options.check(config);
        checked.map_err(|error| BoardError::Impossible(format!("on {}, {error}", board.name())))?;
        let design = lower(&System::new(config, &board.options))?;
        let mut verilog = vec![VerilogFile {
            name: format!("{TOP_MODULE}.v"),
            text: wrapper::top(board, &design.top_module()),
        }];
        verilog.extend(design.verilog_with(wrapper::pin_registers));
        Ok(Self {
            board: board.clone(),
            config: config.clone(),
            design,
            verilog,
            constraints: wrapper::constraints(board),
        })
    }

    /// The name and text of each Verilog file, the top module's first, and then of the constraints.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let verilog = self.verilog.iter();
        let verilog = verilog.map(|file| (file.name.as_str(), file.text.as_str()));
        verilog.chain([(CONSTRAINTS, self.constraints.as_str())])
    }

    pub fn top_module(&self) -> &str {
        TOP_MODULE
    }

    pub(crate) fn board(&self) -> &Board {
        &self.board
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn design(&self) -> &Design {
        &self.design
    }

    pub(crate) fn verilog(&self) -> &[VerilogFile] {
        &self.verilog
    }

    pub(crate) fn fpga(&self) -> &Fpga {
        &self.board.fpga
    }

    pub(crate) fn ports(&self) -> Vec<Port> {
        wrapper::ports(&self.board)
    }

    pub(crate) fn clock_mhz(&self) -> f64 {
        f64::from(self.board.options.clock_hz) / 1e6
    }

    pub(crate) fn sdram_mhz(&self) -> f64 {
        f64::from(self.board.options.sdram_hz()) / 1e6
    }

    pub(crate) fn phase_steps(&self) -> u32 {
        self.board.options.phase_steps
    }

    pub(crate) fn baud(&self) -> u32 {
        self.board.options.baud
    }

    /// The level of the reset pin while the button is pressed, if there is one.
    pub(crate) fn reset_level(&self) -> Option<u8> {
        let polarity = self.board.description.pins.reset;
        polarity.map(|polarity| (polarity == Polarity::ActiveHigh).into())
    }

    /// What no synthesis can go below, known without running one.
    pub(crate) fn least_resources(&self) -> Resources {
        let config = &self.config;
        let caches = config.icache_bytes() + config.dcache_bytes();
        let bytes = 4 * config.registers() + config.shared_bytes() + caches;
        Resources {
            brams: 8 * bytes / BLOCK_RAM_BITS,
            dsps: multipliers(&self.design.flatten(Collisions::OldWord)),
            ..Resources::default()
        }
    }
}

/// How many multipliers of two variables can affect a pin.
fn multipliers(netlist: &Netlist) -> u32 {
    let graph = &netlist.graph;
    let mut is_seen = vec![false; graph.ids().len()];
    let mut waiting = netlist.pins.clone();
    let mut count = 0;
    while let Some(id) = waiting.pop() {
        if std::mem::replace(&mut is_seen[id.index()], true) {
            continue;
        }
        let node = &graph[id];
        waiting.extend(&node.operands);
        match node.op {
            Op::Register(register) => waiting.push(netlist.registers[register].next),
            Op::Read(memory) => {
                let memory = &netlist.memories[memory];
                waiting.extend([memory.write_enable, memory.write_address, memory.write_data]);
            }
            Op::SignedMultiply => {
                count += u32::from(node.operands.iter().all(|&id| graph.value(id).is_none()));
            }
            _ => {}
        }
    }
    count
}
