//! A link that goes wrong.

use std::time::Duration;

use heddle_sim::board::{Connection, Noise, Server, Stage};

use crate::{INCREMENT, SPIN, assert_fails, device, open, run, tiny};

/// A test with this timeout must pass however little the board has done in that time.
const IMPATIENCE: Duration = Duration::from_millis(500);

#[test]
fn damage_of_each_kind_in_each_direction_is_retried() {
    let server = tiny().start().unwrap();
    let mut device = device(open(&server), true);
    let mut rng = fastrand::Rng::with_seed(1);
    let data = device.alloc::<u32>(64).unwrap();
    let (chance, quiet) = (0.004, Noise::default());
    for noise in [
        Noise::new(chance, 0.0, 0.0),
        Noise::new(0.0, chance, 0.0),
        Noise::new(0.0, 0.0, chance),
    ] {
        for (to_board, to_host) in [(noise, quiet), (quiet, noise)] {
            server.set_noise(to_board, to_host);
            let before = device.transfers().unwrap().retries;
            // A round moves over 500 bytes each way, so thirty are not all spared by chance.
            let was_retried = (0..30).any(|_| {
                // The flag and the escape are common here.
                let values: Vec<u32> = (0..64)
                    .map(|_| rng.u32(..1 << 24) << 8 | rng.u32(0x7c..0x7f))
                    .collect();
                device.write(&data, &values).unwrap();
                assert!(
                    run(&mut device, INCREMENT, 64, &[(&data).into()])
                        .unwrap()
                        .checked
                );
                let expected: Vec<u32> = values.iter().map(|value| value + 1).collect();
                assert_eq!(device.read(&data).unwrap(), expected);
                device.transfers().unwrap().retries > before
            });
            assert!(was_retried, "{to_board:?} {to_host:?}");
        }
    }
    server.stop().unwrap();
}

#[test]
fn a_launch_whose_replies_are_lost_runs_once() {
    let server = tiny().start().unwrap();
    let mut device = device(open(&server), false);
    let count = device.alloc::<u32>(1).unwrap();
    // A third of the shortest replies are damaged.
    server.set_noise(Noise::default(), Noise::new(0.02, 0.0, 0.0));
    for _ in 0..6 {
        run(&mut device, INCREMENT, 1, &[(&count).into()]).unwrap();
    }
    assert_eq!(device.read(&count).unwrap(), [6]);
    assert!(device.transfers().unwrap().retries > 6);
}

#[test]
fn a_wire_that_is_cut_or_too_noisy_is_given_up() {
    let server = tiny().start().unwrap();
    let quiet = Noise::default();
    server.set_noise(quiet, Noise::new(0.0, 1.0, 0.0));
    let outcome = Connection::new(server.port()).timeout(IMPATIENCE).open();
    assert_fails(outcome, "nothing has answered for 500ms");

    server.set_noise(quiet, quiet);
    let mut board = open(&server);
    // Half of the probes get through, and no frame of 240 bytes.
    server.set_noise(quiet, Noise::new(0.04, 0.0, 0.0));
    assert_fails(board.test_link(1), "damaged 32 times");
    server.set_noise(quiet, quiet);
    assert_fails(board.timing(), "damaged 32 times");
}

#[test]
fn a_host_that_pauses_is_not_taken_for_a_bad_cable() {
    let server = tiny().start().unwrap();
    let mut board = open(&server);
    server.set_slow_host(true);
    let link = board.test_link(2048).unwrap();
    assert_eq!((link.retries, link.damaged_requests), (0, 0));
    let learnt = board.transfers().overruns;
    assert!(learnt > 0);

    // From then on, it asks for no more than the adapter holds.
    let mut device = device(board, false);
    let data = device.upload(&[6_u32; 400]).unwrap();
    run(&mut device, INCREMENT, 1, &[(&data).into()]).unwrap();
    assert_eq!(device.read(&data).unwrap().iter().sum::<u32>(), 2401);
    assert_eq!(device.transfers().unwrap().retries, learnt);
}

#[test]
fn a_port_that_vanishes_ends_in_an_error() {
    for stage in [Stage::Upload, Stage::Run, Stage::Download] {
        let server = tiny().start().unwrap();
        let mut board = open(&server);
        let mut server = Some(server);
        board.on_progress(move |progress| {
            if progress.stage == stage {
                server.take().map(Server::stop).transpose().unwrap();
            }
        });
        let mut device = device(board, false);
        let data = device.upload(&[1_u32]).unwrap();
        let outcome = run(&mut device, INCREMENT, 1, &[(&data).into()]);
        assert_fails(
            outcome.and_then(|_| device.read(&data)),
            "the port has gone",
        );
    }
}

#[test]
fn a_reset_is_not_taken_for_the_end_of_a_kernel() {
    let server = tiny().start().unwrap();
    let mut board = open(&server);
    board.on_progress(move |progress| {
        if progress.stage == Stage::Run {
            server.press_reset();
        }
    });
    let mut device = device(board, false);
    let data = device.upload(&[1_u32]).unwrap();
    assert_fails(run(&mut device, SPIN, 1, &[]), "the board was reset");
    assert_fails(device.read(&data), "the board was reset");
}
