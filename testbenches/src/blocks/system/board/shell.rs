//! rust-hdl's simulator is slow on a block of this size, so `system.rs` has the long scenarios.

use heddle_hw::board::Shell;
use heddle_hw::board::sdram::SdramDomain;

use super::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "board-shell",
    summary: "With the SDRAM's side, powers up, and answers a host while it serves a core's memory port",
    run,
};

/// The example in `docs/link.md`.
const EXAMPLE_REQUEST: [u8; 15] = [
    0x7e, 0x06, 0x7d, 0x5e, 0x01, 0x00, 0x0c, 0x40, 0x00, 0x00, 0x45, 0x9c, 0x0a, 0xee, 0x7e,
];
const EXAMPLE_REPLY: [u8; 23] = [
    0x7e, 0x86, 0x7d, 0x5e, 0x01, 0x00, 0x0c, 0x40, 0x00, 0x00, 0x00, 0x00, 0x01, 0x00, 0x04, 0x00,
    0x00, 0x00, 0x76, 0xfc, 0x8b, 0x02, 0x7e,
];

struct Rig {
    pair: TwoClocks<Shell, SdramDomain>,
    chip: Sdram,
    requests: u32,
    responses: u32,
}

/// The core writes four lines and reads them back, without end. A read has the data to expect.
fn core_request(number: u32) -> MemoryRequest {
    MemoryRequest {
        write: number % 8 < 4,
        address: (32 * (number % 4)).to_bits(),
        byte_enable: bits(0xffff_ffff),
        data: line_of(std::array::from_fn(|byte| (number & !4) as u8 ^ byte as u8)),
    }
}

impl Remote for Rig {
    fn cycle(&mut self, level: bool) -> Result<bool> {
        self.pair.near.uart_rx.next = level;
        loop {
            let [is_near, is_far] = self.pair.edges();
            if is_far {
                let pins = &mut self.pair.far.pins;
                pins.data_in.next = self.chip.step(&driven(pins))?.to_bits();
            }
            if is_near {
                self.be_the_core()?;
            }
            self.pair.settle()?;
            self.pair.tick()?;
            if is_near {
                return Ok(self.pair.near.uart_tx.val());
            }
        }
    }
}

impl Rig {
    fn be_the_core(&mut self) -> Result<()> {
        let bench = &mut self.pair.near;
        bench.memory_request.valid.next = !bench.core_reset.val();
        bench.memory_request.payload.next = core_request(self.requests);
        bench.memory_response.ready.next = true;
        self.requests += u32::from(bench.memory_request.ready.val());
        if bench.memory_response.valid.val() {
            let request = core_request(self.responses);
            if !request.write {
                expect_eq!(bench, bench.memory_response.payload.val(), request.data);
            }
            self.responses += 1;
        }
        Ok(())
    }
}

fn run(options: &Options) -> Result<()> {
    let mut board = quick_board();
    board.sdram_clock_hz = Some(board.clock_hz / PERIODS[0][1] * PERIODS[0][0]);
    let dut = Shell::new(&Config::default(), &board);
    let mut host = Host::new(Rig {
        pair: TwoClocks::new(
            Bench::clocked(dut, options, |dut| &mut dut.clock)?,
            Bench::clocked(SdramDomain::new(&board), options, |dut| &mut dut.clock)?,
            |shell, memory| Interface::join(&mut shell.crossing, &mut memory.crossing),
        ),
        chip: Sdram::new(board.sdram_hz()),
        requests: 0,
        responses: 0,
    });
    host.hold(true, 70)?;
    host.send(&EXAMPLE_REQUEST)?;
    let reply = host.receive()?;
    let (bench, responses) = (host.board.pair.near, host.board.responses);
    expect_eq!(bench, reply, EXAMPLE_REPLY);
    require!(
        bench,
        responses >= 16,
        "the core had only {responses} responses"
    );
    Ok(())
}
