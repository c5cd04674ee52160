mod leds;
mod link;
#[cfg(test)]
mod options;
mod phase_stepper;
mod pins;
mod registers;
mod reset;
mod sdram;
mod shell;
mod synchroniser;
mod system;
mod two_clocks;
mod uart;
mod wire;

use heddle_hw::board::link::HostAccess;
use heddle_hw::board::{self, SdramPins};
use heddle_hw::primitives::Interface;
use heddle_sim::board::sdram::{Pins, Sdram};
use two_clocks::{PERIODS, TwoClocks};
use wire::*;

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    pins::OUTPUT,
    pins::INPUT,
    reset::TESTBENCH,
    synchroniser::TESTBENCH,
    phase_stepper::TESTBENCH,
    leds::TESTBENCH,
    uart::RECEIVER,
    uart::TRANSMITTER,
    link::crc::TESTBENCH,
    link::frame_receiver::TESTBENCH,
    link::frame_sender::TESTBENCH,
    link::executor::TESTBENCH,
    registers::TESTBENCH,
    sdram::controller::TESTBENCH,
    sdram::core_port::TESTBENCH,
    sdram::host_port::TESTBENCH,
    shell::TESTBENCH,
    system::TESTBENCH,
];

/// A board on which everything takes few cycles.
fn quick_board() -> board::Options {
    let mut board = board::Options::default();
    board.clock_hz = 10_000_000;
    board.baud = 2_500_000;
    board.receive_timeout_ms = 1;
    board.phase_steps = 12;
    board.sdram.power_up_ns = 100_000;
    board
}

/// What a block drives towards the SDRAM.
fn driven(pins: &SdramPins) -> Pins {
    Pins {
        cke: pins.cke.val(),
        cs_n: pins.cs_n.val(),
        ras_n: pins.ras_n.val(),
        cas_n: pins.cas_n.val(),
        we_n: pins.we_n.val(),
        bank: pins.bank.val().to_u8(),
        address: pins.address.val().to_u16(),
        dqm: pins.dqm.val().to_u8(),
        data: pins.data_out.val().to_u16(),
        data_enable_n: pins.data_enable_n.val().to_u16(),
    }
}

/// A read, or a write of `data`.
fn host_access(address: u32, data: Option<u32>) -> HostAccess {
    HostAccess {
        write: data.is_some(),
        whole_line: false,
        address: address.to_bits(),
        data: data.unwrap_or(0).to_bits(),
    }
}
