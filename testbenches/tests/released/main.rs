//! What the first release, commit e1e450b, promised. That release wrote everything in `files`.

mod snippets;

use heddle_hw::control::{counters, map};
use heddle_isa::{Config, Launch, assemble};
use heddle_sim::{Backend, Device};
use heddle_synth::board::{Board, Project};

#[test]
fn its_configurations_open_whole() {
    let default = ("default.toml", include_str!("files/default.toml"));
    let changed = ("changed.toml", include_str!("files/changed.toml"));
    for (name, text) in [default, changed] {
        let opened = Config::from_toml(name, text).unwrap().to_string();
        let settings = text
            .lines()
            .filter(|it| !it.is_empty() && !it.starts_with('#'));
        assert_eq!(settings.clone().count(), 23);
        for setting in settings {
            assert!(opened.lines().any(|it| it == setting), "{name}: {setting}");
        }
    }
}

fn device(settings: &[&str]) -> Device {
    Device::new(&Config::default().with(settings).unwrap(), Backend::Rtl).unwrap()
}

#[test]
fn its_assembly_with_shared_memory_and_atomics_runs() {
    let kernel = assemble("reduce.s", include_str!("files/reduce.s")).unwrap();
    let mut device = device(&[]);
    let input = device.upload(&Vec::from_iter(0..100)).unwrap();
    let total = device.alloc::<i32>(1).unwrap();
    let arguments = [(&input).into(), (&total).into(), 100.into()];
    let launch = Launch::new(2, 64).with_shared(256);
    device
        .launch(&kernel, launch, &arguments)
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(device.read(&total).unwrap(), [4950]);
}

#[test]
fn its_assembly_with_a_constant_variable_runs() {
    let kernel = assemble("fir.s", include_str!("files/fir.s")).unwrap();
    let mut device = device(&[]);
    let impulse = device.upload(&[1f32, 0.0, 0.0, 0.0, 0.0, 0.0]).unwrap();
    let output = device.alloc::<f32>(6).unwrap();
    let arguments = [(&impulse).into(), (&output).into(), 6.into()];
    device
        .launch(&kernel, Launch::new(1, 32), &arguments)
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(
        device.read(&output).unwrap(),
        [-0.1, 0.3, 0.6, 0.3, -0.1, 0.0]
    );
}

#[test]
fn its_assembly_for_independent_threads_runs() {
    let kernel = assemble("spinlock.s", include_str!("files/spinlock.s")).unwrap();
    let mut device = device(&["divergence=its"]);
    let [lock, count] = [(); 2].map(|()| device.alloc::<i32>(1).unwrap());
    let arguments = [(&lock).into(), (&count).into()];
    device
        .launch(&kernel, Launch::new(1, 8), &arguments)
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(device.read(&count).unwrap(), [8]);
}

#[test]
fn its_board_description_opens() {
    let pins = include_str!("files/ulx3s.lpf");
    let text = include_str!("files/ulx3s-25f.toml");
    let board = Board::from_toml("ulx3s-25f.toml", text, |_| Ok(pins.into())).unwrap();
    assert_eq!((board.name(), board.loader()), ("ulx3s-25f", Some("ulx3s")));
    assert_eq!(board.config().memory_bytes(), 32 << 20);
    let project = Project::new(&board, board.config()).unwrap();
    assert!(project.files().any(|(_, text)| text.contains(pins)));
}

#[test]
fn its_registers_and_counters_keep_their_addresses() {
    let names =
        "CONTROL STATUS CODE_ADDRESS THREAD_REGISTERS SHARED_BYTES LOCAL_BYTES LOCAL_ADDRESS
        FAULT_CORE FAULT_CAUSE FAULT_WARP FAULT_PC FAULT_THREADS FAULT_ADDRESS FAULT_BLOCK";
    let others = [("STREAM", 0x60), ("CONSTANT_BANK", 0x2000)];
    for (name, address) in names.split_whitespace().zip((0..).step_by(4)).chain(others) {
        let found = map::REGISTERS.iter().find(|it| it.name == name);
        assert_eq!(found.map(|it| it.address), Some(address), "{name}");
    }

    let names = "cycles warp_instructions thread_instructions issue_slots stall_unit_busy
        stall_collector stall_scoreboard stall_empty_buffer stall_idle integer_beats memory_beats
        overlapped_beats bank_conflict_cycles divergent_branches icache_misses thread_loads
        thread_stores load_requests store_requests stall_barrier float_beats special_beats
        shared_loads shared_stores shared_replays thread_atomics dcache_hits dcache_misses
        ccache_hits ccache_misses stall_bank_conflict stall_memory l2_hits l2_misses l2_writes";
    let counters = counters(&Config::default().with(["cores=2"]).unwrap());
    for (name, address) in names.split_whitespace().zip((0x100..).step_by(8)) {
        let found = counters.iter().find(|it| it.name == name);
        assert_eq!(found.map(|it| it.address), Some(address), "{name}");
    }
}
