//! What `board::Options` accepts can be built, and what it refuses is named.

use heddle_hw::board::sdram::SdramDomain;
use heddle_hw::board::{Description, Options, Shell};
use heddle_isa::Config;

type Change = fn(&mut Options);

#[test]
fn a_bad_option_is_named() {
    let cases: [(&str, Change); 15] = [
        ("name", |board| board.name = "two\nlines".into()),
        ("name", |board| board.name = "x".repeat(65)),
        ("clock_hz", |board| board.clock_hz = 0),
        ("sdram_clock_hz", |board| {
            board.sdram_clock_hz = Some(74_000_000)
        }),
        ("baud", |board| board.baud = 0),
        ("baud", |board| board.baud = 25_000_000),
        ("baud", |board| board.baud = 12_000_000),
        ("receive_timeout_ms", |board| board.receive_timeout_ms = 0),
        ("phase_steps", |board| board.phase_steps = 1025),
        ("read_delay", |board| board.read_delay = 4),
        ("sdram.row_bits", |board| board.sdram.row_bits = u32::MAX),
        ("sdram.cas_latency", |board| board.clock_hz = 101_000_000),
        ("sdram.rcd_ns", |board| board.sdram.rcd_ns = 31),
        ("sdram.refresh_interval_ns", |board| {
            board.sdram.refresh_interval_ns = 800
        }),
        ("memory_bytes", |board| board.sdram.column_bits = 8),
    ];
    for (key, change) in cases {
        let mut board = Options::default();
        change(&mut board);
        let refused = board.check(&Config::default()).map_err(|error| error.key);
        assert_eq!(refused, Err(key));
    }
}

#[test]
fn the_largest_options_fit_their_counters_and_the_description() {
    let mut board = Options::default();
    board.name = "x".repeat(64);
    (board.clock_hz, board.baud) = (133_000_000, 9600);
    (board.receive_timeout_ms, board.phase_steps) = (500, 1024);
    let sdram = &mut board.sdram;
    (sdram.column_bits, sdram.cas_latency) = (10, 3);
    (sdram.rcd_ns, sdram.rp_ns, sdram.wr_ns, sdram.rfc_ns) = (30, 30, 30, 200);
    (sdram.refresh_interval_ns, sdram.power_up_ns) = (64_000, 1_000_000);
    // A number that does not fit its `Bits` panics here.
    heddle_synth::lower(&Shell::new(&Config::default(), &board)).unwrap();
    heddle_synth::lower(&SdramDomain::new(&board)).unwrap();

    // Room for 8 more characters in each of the core's values.
    let description = Description::new(&Config::default(), &board);
    let text = description.to_bytes();
    let free = text.iter().filter(|&&byte| byte == 0).count();
    assert!(
        free > 8 * description.settings.len(),
        "{free} bytes are free"
    );
}
