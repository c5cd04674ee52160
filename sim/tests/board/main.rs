//! The host's serial code, against simulated boards on pseudo-terminals.
#![cfg(unix)]

mod judging;
mod launches;
mod link;
mod litex;
mod self_test;
mod strangers;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heddle_isa::{Config, Kernel, Launch, assemble};
use heddle_sim::board::{Board, Connection, Server, SimulatedBoard};
use heddle_sim::{Argument, Device, Error, Stats};

/// Far more than a reply takes on a busy machine. A test that passes never waits for it.
const PATIENCE: Duration = Duration::from_secs(60);

/// Adds 1 to each thread's word.
const INCREMENT: &str = ".param u64 data
    s2r r0, %tid.x
    lea r1, r0, 2, c[data]
    ld.b32 r2, [r1]
    add r2, r2, 1
    st.b32 [r1], r2
    exit";

const SPIN: &str = "L: bra L";

/// A board whose core is quick to build and to simulate.
fn tiny() -> SimulatedBoard {
    let settings = ["lanes=1", "warps=2", "collectors=1", "icache_bytes=256"];
    SimulatedBoard::new(&Config::preset("small").unwrap().with(settings).unwrap())
}

/// One that works, which the tests take turns to use.
fn healthy() -> MutexGuard<'static, Server> {
    static SERVER: LazyLock<Mutex<Server>> = LazyLock::new(|| tiny().start().unwrap().into());
    SERVER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(server: &Server) -> Board {
    let connection = Connection::new(server.port()).timeout(PATIENCE);
    connection.open().unwrap()
}

fn device(board: Board, check: bool) -> Device {
    let builder = Device::builder(&board.config().unwrap());
    builder.board(board).check(check).build().unwrap()
}

fn kernel(source: &str) -> Kernel {
    assemble("k.s", source).unwrap_or_else(|error| panic!("{error}"))
}

/// Launches one block.
fn run(
    device: &mut Device,
    source: &str,
    threads: u32,
    arguments: &[Argument],
) -> Result<Stats, Error> {
    (device.launch(&kernel(source), Launch::new(1, threads), arguments)?).wait()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, Error>, part: &str) {
    let Err(error) = outcome else {
        panic!("expected an error with `{part}`");
    };
    assert!(
        error.to_string().contains(part),
        "`{part}` is not in: {error}"
    );
}
