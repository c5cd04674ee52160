//! The self-test, on boards with something wrong.

use heddle_sim::board::{MemoryTest, SimulatedBoard, Timing};

use crate::{INCREMENT, assert_fails, device, open, run, tiny};

#[test]
fn the_sweep_finds_a_timing_at_which_kernels_run() {
    let mut options = SimulatedBoard::quick_options();
    options.phase_steps = 6;
    options.sdram_clock_hz = Some(options.clock_hz / 3 * 4);
    let best = Timing::new(5, 2);
    let server = tiny().options(options).best_timing(best).start().unwrap();
    let increment = |check| {
        let mut device = device(open(&server), check);
        let data = device.upload(&[1_u32]).unwrap();
        run(&mut device, INCREMENT, 1, &[(&data).into()]).and_then(|_| device.read(&data))
    };
    assert_fails(increment(false), "heddle board test");

    let mut board = open(&server);
    let sweep = board.sweep().unwrap();
    let chart = "phase         0
read delay 0  ......
read delay 1  ......
read delay 2  #...##
read delay 3  ......
";
    assert_eq!((&sweep.to_string()[..], sweep.best()), (chart, Some(best)));
    assert_eq!(board.timing().unwrap(), Timing::new(0, 1));
    assert_fails(board.set_timing(Timing::new(6, 1)), "phases are 0 to 5");
    board.set_timing(best).unwrap();
    drop(board);
    assert_eq!(increment(true).unwrap(), [2]);
    server.stop().unwrap();
}

#[test]
fn each_test_names_the_lines_that_are_stuck() {
    let problems = |lines: &[&str], tests: &[MemoryTest]| {
        let lines = lines.iter().map(|line| line.parse().unwrap());
        let server = lines.fold(tiny(), SimulatedBoard::stuck).start().unwrap();
        let mut board = open(&server);
        let problems = tests
            .iter()
            .map(|&test| board.test_memory(test, 256).unwrap());
        problems.collect::<Vec<_>>().concat()
    };
    assert_eq!(
        problems(
            &["dq3=1", "DQ12=0"],
            &[MemoryTest::DataLines, MemoryTest::Patterns]
        ),
        [
            "DQ3 is stuck at 1",
            "DQ12 is stuck at 0",
            "1 of the 4 KiB pages are wrong",
            "the word at 0x0 reads 0xefff0008, not 0xffff0000",
        ]
    );
    assert_eq!(
        problems(&["dqm1=0"], &[MemoryTest::ByteMasks]),
        ["DQM1 does not protect its byte"]
    );
    assert_eq!(
        problems(&["a12=0", "a7=0"], &[MemoryTest::AddressLines]),
        [
            "A7 of the column has no effect (address bit 10)",
            "A7 of the row has no effect (address bit 19)",
            "A12 of the row has no effect (address bit 24)",
        ]
    );
}
