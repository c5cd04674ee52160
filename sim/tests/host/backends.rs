//! The driver's options, and what it does with hardware that is broken.

use std::cell::Cell;
use std::fs;

use heddle_isa::Launch;
use heddle_sim::rtl::WaveformOptions;
use heddle_sim::{Backend, Builder, Cause, Device, Error, Event, Mismatch, Stats};
use heddle_synth::Fault;

use crate::{config, fault, kernel};

const SQUARES: &str = ".param u32 data
    s2r r0, %tid.x
    lea r1, r0, 2, c[data]
    ld.b32 r2, [r1]
    mul r2, r2, r2
    st.b32 [r1], r2
    exit";

fn builder() -> Builder {
    Device::builder(&config(&[
        "warps=2",
        "lanes=4",
        "registers=512",
        "icache_bytes=64",
    ]))
}

/// Squares 50 numbers, and checks them if the launch ends well.
fn squares(device: &mut Device, observer: impl FnMut(u64, &Event)) -> Result<Stats, Error> {
    let data = device.upload(&(0..50).collect::<Vec<u32>>())?;
    let kernel = kernel(SQUARES);
    let pending = device.launch(&kernel, Launch::new(1, 50), &[(&data).into()])?;
    let stats = pending.observe(observer).wait()?;
    assert!(device.read(&data)?.into_iter().eq((0..50).map(|n| n * n)));
    Ok(stats)
}

fn run(builder: Builder) -> Result<Stats, Error> {
    squares(&mut builder.build()?, |_, _| {})
}

#[track_caller]
fn mismatch(outcome: Result<Stats, Error>) -> Mismatch {
    match outcome {
        Err(Error::Mismatch(mismatch)) => *mismatch,
        other => panic!("expected a mismatch, and got {other:?}"),
    }
}

#[test]
fn counters_are_read_by_name_and_each_launch_starts_them_afresh() {
    let mut device = builder().build().unwrap();
    let stats = squares(&mut device, |_, _| {}).unwrap();
    assert!(stats.checked);
    assert_eq!(
        (stats.warp_instructions, stats.thread_instructions),
        (12, 300)
    );
    assert_eq!(
        (stats.counter("thread_stores"), stats.counter("none")),
        (Some(50), None)
    );
    assert_eq!(squares(&mut device, |_, _| {}).unwrap(), stats);

    let unchecked = run(builder().check(false).scramble_collisions()).unwrap();
    assert_eq!(
        (unchecked.checked, unchecked.counters),
        (false, stats.counters)
    );
}

#[test]
fn memory_stalls_change_the_timing_and_a_seed_repeats_it() {
    let cycles = |builder| run(builder).unwrap().cycles;
    let stalled = cycles(builder().memory_stalls(1));
    assert!(stalled > cycles(builder()));
    assert_eq!(cycles(builder().memory_stalls(1)), stalled);
}

#[test]
fn the_slowest_memory_is_not_taken_for_a_hang() {
    let slowest = [
        "warps=2",
        "lanes=1",
        "memory_latency=10000",
        "memory_bytes_per_cycle=1",
    ];
    assert!(run(Device::builder(&config(&slowest))).unwrap().cycles > Some(30_000));
}

#[test]
fn a_waveform_counts_cycles_as_the_launch_does() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = WaveformOptions::default().scope("controller.counters.sets[0]");
    let mut device = builder()
        .vcd(file.reopen().unwrap(), options)
        .build()
        .unwrap();
    let last_event = Cell::new(0);
    let stats = squares(&mut device, |cycle, _| last_event.set(cycle)).unwrap();
    let cycles = stats.cycles.unwrap();
    // After its last event, the core only hands itself back.
    assert!((cycles - 12..cycles).contains(&last_event.get()));

    let text = fs::read_to_string(file.path()).unwrap();
    let mut parser = vcd::Parser::new(text.as_bytes());
    let header = parser.parse_header().unwrap();
    let stopped = header.find_var(&["sets_0", "stopped"]).unwrap().code;
    let (mut now, mut changes) = (0, Vec::new());
    for command in parser {
        match command.unwrap() {
            vcd::Command::Timestamp(time) => now = time / 10,
            vcd::Command::ChangeScalar(code, value) if code == stopped => {
                changes.push((now, value))
            }
            _ => {}
        }
    }
    assert_eq!(changes, [(0, vcd::Value::V0), (cycles, vcd::Value::V1)]);
}

#[test]
fn bytes_that_go_wrong_after_the_trace_port_are_caught() {
    let broken = builder().plant_fault("memory_request.payload.data", Fault::Invert { bit: 67 });
    let mismatch = mismatch(run(broken));
    assert!(
        mismatch.what.starts_with("the word of memory"),
        "{mismatch}"
    );
    assert_eq!(
        (mismatch.site.unwrap().pc, mismatch.lane.unwrap() % 8),
        (4, 2)
    );
}

#[test]
fn hardware_that_hangs_is_stopped_and_can_be_launched_again() {
    let never = Fault::Stuck {
        bit: 0,
        value: false,
    };
    let deaf = || builder().plant_fault("memory_response.valid", never);
    let mut device = deaf().build().unwrap();
    for _ in 0..2 {
        let mismatch = mismatch(squares(&mut device, |_, _| {}));
        assert_eq!(mismatch.rtl, "it makes no more progress");
        assert_eq!(mismatch.model, "the instruction has yet to issue");
    }
    assert_eq!(
        fault(run(deaf().check(false)), Cause::Deadlock)
            .site
            .unwrap()
            .pc,
        0
    );
}

#[test]
fn an_option_that_cannot_work_is_refused() {
    let flip = Fault::Invert { bit: 0 };
    for builder in [
        builder()
            .backend(Backend::Model)
            .vcd(Vec::new(), WaveformOptions::default()),
        builder()
            .backend(Backend::RustHdl)
            .plant_fault("busy", flip),
        builder().backend(Backend::Verilator).scramble_collisions(),
        builder().plant_fault("nothing", flip),
        builder().vcd(Vec::new(), WaveformOptions::default().scope("nowhere")),
    ] {
        assert!(matches!(builder.build(), Err(Error::Option(_))));
    }
}
