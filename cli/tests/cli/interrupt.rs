//! Progress and Ctrl-C. The kernel never ends, and each test waits for a sign that the run has got
//! far enough, so none depends on the machine's speed.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

use crate::{Folder, Outcome, SMALL, assert_contains};

/// Warp 0 waits at a barrier for warp 1, which counts to 2^32.
const STUCK: &str = ".kernel stuck
    .param u64 result
    s2r r0, %warpid
    setp.eq.u32 p0, r0, 1
    mov r1, 0
spin:
    add r1, r1, 1
    setp.ne.u32.and p0, r1, 0, p0
    @p0 bra spin
    bar
    exit";

const RUN: &str = "run stuck.s --block 64 --arg out:u32:1:result.bin --max-cycles 1000000000000 \
                   --set lanes=2 --set warps=2 --set icache_bytes=64";

const WARPS: [&str; 2] = [
    "block (0, 0, 0), warp 0, lanes 0-31, at PC 6: bar",
    "block (0, 0, 0), warp 1, lanes 0-31, at PC ",
];

/// A run that is killed if its test fails.
struct Running(Child);

impl Running {
    fn start(folder: &Folder, options: &str, stderr: impl Into<Stdio>) -> Self {
        folder.write("stuck.s", STUCK);
        folder.write("result.bin", "old");
        let mut command = folder.command(&format!("{RUN} {options}"));
        command.env("TERM", "xterm").stdout(Stdio::piped());
        // Under `nohup` the run would outlive a hangup, and its trace would fill the disk.
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        Self(command.stderr(stderr).spawn().unwrap())
    }

    fn wait_until(&mut self, is_ready: impl Fn() -> bool) {
        while !is_ready() {
            assert_eq!(self.0.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn send(&self, signal: i32) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Sends `signal`, and asserts that the process dies of it.
    fn stop(mut self, signal: i32) -> Outcome {
        self.send(signal);
        let stdout = self.0.stdout.take().map_or(String::new(), text);
        let stderr = self.0.stderr.take().map_or(String::new(), text);
        assert_eq!(self.0.wait().unwrap().signal(), Some(signal), "{stderr}");
        Outcome { stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
    }
}

const SIGHUP: i32 = 1;
const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

fn text(stream: impl Read) -> String {
    std::io::read_to_string(stream).unwrap()
}

/// What each staging file holds so far.
fn staged(folder: &Folder) -> Vec<Vec<u8>> {
    let names = folder
        .list(".")
        .into_iter()
        .filter(|it| it.starts_with(".heddle-"));
    let head = |name: String| {
        let mut bytes = Vec::new();
        let file = File::open(folder.path(&name))?;
        file.take(4096).read_to_end(&mut bytes).map(|_| bytes)
    };
    names.flat_map(head).collect()
}

/// Whether a buffer's worth of the trace has been written, by when both warps are stuck.
fn has_traced(folder: &Folder) -> bool {
    staged(folder).iter().any(|it| it.starts_with(b"cycle="))
}

fn make_pipe(folder: &Folder, name: &str) {
    let mkfifo = Command::new("mkfifo").arg(folder.path(name)).status();
    assert!(mkfifo.unwrap().success());
}

#[track_caller]
fn assert_leaves_only(folder: &Folder, records: &[&str]) {
    let mut names = [&["axpy.s", "result.bin", "stuck.s"], records].concat();
    names.sort();
    assert_eq!(folder.list("."), names);
    assert_eq!(folder.read("result.bin"), "old");
}

#[test]
fn an_interrupted_launch_keeps_its_waveform_and_trace_and_lists_its_warps() {
    let folder = Folder::new();
    let options = "--vcd run.vcd --trace run.txt --json";
    let mut run = Running::start(&folder, options, Stdio::piped());
    run.wait_until(|| has_traced(&folder));
    let outcome = run.stop(SIGINT);
    assert_contains(&outcome.stderr, &WARPS);
    assert!(
        outcome
            .stderr
            .starts_with("error: interrupted: 0 of 2 warps")
    );
    assert_leaves_only(&folder, &["run.gtkw", "run.txt", "run.vcd"]);

    let error = &outcome.json()["error"];
    assert_eq!(error["status"], 130);
    assert_eq!(error["warps"][0]["pc"], 6);
    assert!((3..=5).contains(&error["warps"][1]["pc"].as_u64().unwrap()));
    let trace = folder.read("run.txt");
    assert!(trace.ends_with('\n'));
    let count = format!("after {} warp instructions", trace.lines().count());
    assert_contains(&outcome.stderr, &[&count]);

    let mut waveform =
        vcd::Parser::new(BufReader::new(File::open(folder.path("run.vcd")).unwrap()));
    waveform.parse_header().unwrap();
    let times = waveform.filter_map(|command| match command.unwrap() {
        vcd::Command::Timestamp(time) => Some(time),
        _ => None,
    });
    assert!(times.last() >= Some(10 * error["cycle"].as_u64().unwrap()));
}

#[test]
fn the_model_stops_in_the_same_way_and_so_do_kill_and_a_hangup() {
    for signal in [SIGTERM, SIGHUP] {
        let folder = Folder::new();
        let mut run = Running::start(&folder, "--backend model --trace run.txt", Stdio::piped());
        run.wait_until(|| has_traced(&folder));
        let outcome = run.stop(signal);
        let count = format!("after {} warp", folder.read("run.txt").lines().count());
        assert_contains(&outcome.stderr, &[WARPS[0], WARPS[1], &count]);
        assert_leaves_only(&folder, &["run.txt"]);
    }
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let folder = Folder::new();
    folder.write("stuck.s", STUCK);
    let script = format!("trap '' HUP; exec \"$0\" {RUN} --backend model --trace run.txt");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_heddle")]);
    command.current_dir(folder.path("")).stderr(Stdio::piped());
    let mut run = Running(command.spawn().unwrap());
    run.wait_until(|| has_traced(&folder));
    run.send(SIGHUP);
    run.stop(SIGTERM);
}

#[test]
fn an_interrupted_sweep_keeps_its_finished_rows() {
    let folder = Folder::new();
    // Each configuration reads the pipe, so the second to open it shows that the first has finished.
    make_pipe(&folder, "x.bin");
    folder.write("k.s", ".param u64 x\nld.b32 r0, [rz + c[x]]\nsetp.ne.u32 p0, r0, 0\nspin: add r1, r1, r0\n@p0 bra spin\nexit");
    let line = format!(
        "sweep k.s --arg in:x.bin {SMALL} --vary memory_latency=5,6,7 -j 1 --max-cycles 1000000000000 --csv s.csv --json"
    );
    let mut command = folder.command(&line);
    let run = Running(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let pipe = folder.path("x.bin");
    let mut first = File::options().write(true).open(&pipe).unwrap();
    std::fs::remove_file(&pipe).unwrap();
    make_pipe(&folder, "x.bin");
    first.write_all(&[0; 4]).unwrap();
    drop(first);
    std::fs::write(&pipe, [1; 4]).unwrap();

    let outcome = run.stop(SIGINT);
    assert_contains(&outcome.stderr, &["1 of 3 configurations had finished"]);
    let json = outcome.json();
    assert_eq!(json["error"]["status"], 130);
    assert_eq!(json["configurations"].as_array().unwrap().len(), 1);
    let row = format!("\n5,{},", json["configurations"][0]["cycles"]);
    assert_contains(&folder.read("s.csv"), &[&row]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_a_launch_that_would_not_end() {
    let folder = Folder::new();
    folder.write("stuck.s", STUCK);
    for option in ["--trace", "--konata", "--vcd", "--backend model --trace"] {
        let error = folder.run(1, &format!("{RUN} {option} /dev/full")).stderr;
        assert_contains(&error, &["cannot write ", "No space left"]);
    }
}

#[test]
fn a_waveform_on_course_for_gigabytes_says_so_while_it_runs() {
    let folder = Folder::new();
    let line = format!(
        "run axpy.s {SMALL} --grid 100000000 --arg 1 --arg iota:u32:32 --arg iota:u32:32 --vcd /dev/null"
    );
    let mut run = Running(
        folder
            .command(&line)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut warning = String::new();
    BufReader::new(run.0.stderr.take().unwrap())
        .read_line(&mut warning)
        .unwrap();
    assert_contains(&warning, &["on course for at least", "--vcd-cycles"]);
}

#[test]
fn a_terminal_is_shown_progress() {
    for (backend, unit) in [("rtl", " cycles, "), ("model", " instructions, ")] {
        let (mut screen, terminal) = TTYPort::pair().unwrap();
        screen.set_timeout(Duration::from_secs(600)).unwrap();
        let stderr = File::options().write(true).open(terminal.name().unwrap());
        let folder = Folder::new();
        let run = Running::start(&folder, &format!("--backend {backend}"), stderr.unwrap());
        drop(terminal);
        let mut shown = Vec::new();
        let mut screen = BufReader::new(screen);
        while !String::from_utf8_lossy(&shown).contains(unit) {
            assert_ne!(screen.read_until(b' ', &mut shown).unwrap(), 0);
        }
        assert_contains(
            &String::from_utf8_lossy(&shown),
            &["running", "0% of warps"],
        );
        // The run must not be left waiting for its terminal to be read.
        thread::spawn(move || screen.read_to_end(&mut shown));
        run.stop(SIGINT);
        assert_leaves_only(&folder, &[]);
    }
}

#[test]
fn an_interrupt_before_the_launch_leaves_no_staging_file() {
    let folder = Folder::new();
    // Opening a pipe that has no reader blocks.
    make_pipe(&folder, "pipe");
    let mut run = Running::start(&folder, "--vcd run.vcd --trace pipe", Stdio::piped());
    run.wait_until(|| staged(&folder).len() == 2);
    assert_eq!(run.stop(SIGINT).stderr, "");
    assert_leaves_only(&folder, &["pipe"]);
}

#[test]
fn another_interrupt_ends_a_launch_that_cannot_stop() {
    let folder = Folder::new();
    make_pipe(&folder, "pipe");
    let mut run = Running::start(&folder, "--backend model --trace pipe", Stdio::piped());
    // The pipe fills long before the model first looks for an interrupt.
    let mut pipe = File::open(folder.path("pipe")).unwrap();
    pipe.read_exact(&mut [0]).unwrap();
    while run.0.try_wait().unwrap().is_none() {
        run.send(SIGINT);
        thread::sleep(Duration::from_millis(200));
    }
    assert_eq!(run.0.wait().unwrap().signal(), Some(SIGINT));
    assert_leaves_only(&folder, &["pipe"]);
}
