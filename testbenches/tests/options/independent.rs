use heddle_isa::Launch;
use heddle_sim::{Backend, Cause, Device, Error, Fault};
use heddle_testbenches::kernels::Example;

use crate::{config, cycles, device, kernels, launch, run};

const STACK: &str = "warps=2 memory_latency=2";
const INDEPENDENT: &str = "warps=2 memory_latency=2 divergence=its";

/// The RTL and the model alone.
fn devices(settings: &str) -> [Device; 2] {
    let config = config(settings);
    [
        device(&config),
        Device::new(&config, Backend::Model).unwrap(),
    ]
}

fn expect(devices: &mut [Device], name: &str, threads: u32, expected: impl Fn(u32) -> u32) {
    let expected = Vec::from_iter((0..threads).map(expected));
    for kernel in kernels(name) {
        for device in &mut *devices {
            let found = launch(device, &kernel, Launch::new(1, threads));
            let found = found.unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(found[..threads as usize], expected, "{name}");
        }
    }
}

fn deadlock(outcome: Result<Vec<u32>, Error>) -> Box<Fault> {
    match outcome {
        Err(Error::Fault(fault)) if fault.cause == Cause::Deadlock => fault,
        other => panic!("it should deadlock: {other:?}"),
    }
}

#[test]
fn threads_of_one_warp_that_wait_for_each_other_deadlock_on_the_stack() {
    let mut device = device(&config(STACK));
    for name in ["ticket_lock", "producer_consumer"] {
        for kernel in kernels(name) {
            let fault = deadlock(launch(&mut device, &kernel, Launch::new(1, 32)));
            assert!(
                fault.to_string().contains("divergence=its"),
                "{name}: {fault}"
            );
        }
    }
}

#[test]
fn independent_threads_can_wait_for_each_other() {
    let devices = &mut devices(INDEPENDENT);
    let sum = |threads: u32| move |t| if t == 0 { (1..=threads).sum() } else { 0 };
    expect(devices, "ticket_lock", 40, sum(40));
    expect(devices, "shared_lock", 40, sum(40));
    expect(devices, "producer_consumer", 32, |t| match t % 2 {
        0 => 3 * (t + 1) + 300,
        _ => 0,
    });
    expect(
        devices,
        "wide_atomics",
        64,
        |t| if t < 2 { 4 * 32 } else { 0 },
    );
    expect(devices, "regroup", 32, |_| !0);
}

#[test]
fn collectives_wait_for_the_members_that_have_not_exited() {
    let devices = &mut devices(INDEPENDENT);
    let votes = |t: u32| {
        if t < 16 {
            t % 2 == 1
        } else {
            t.is_multiple_of(3)
        }
    };
    let ballot: u32 = (0..32).map(|t| u32::from(votes(t)) << t).sum();
    expect(devices, "across_arms", 32, |t| match t {
        0..16 => ballot + t + 16 + 1000,
        _ => ballot + (t - 16) * (t - 16) + 3 * (t - 16),
    });
    expect(devices, "after_exits", 64, |t| match t % 4 {
        1 => 0,
        _ => 0xdddd_dddd + 48,
    });
    expect(devices, "split_barrier", 64, |t| match t % 2 {
        1 => 7 * (63 - t),
        _ => 63 - t + 1,
    });
}

#[test]
fn threads_that_wait_at_different_kinds_of_barrier_are_a_deadlock() {
    for mut device in devices(INDEPENDENT) {
        for kernel in kernels("crossed_waits") {
            let fault = deadlock(launch(&mut device, &kernel, Launch::new(1, 32)));
            let mut lanes = Vec::from_iter(fault.waits.iter().map(|it| it.site.lanes));
            lanes.sort_unstable();
            assert_eq!(lanes, [0xffff, 0xffff_0000], "{fault}");
        }
    }
}

#[test]
fn every_example_runs_and_those_that_do_not_diverge_lose_little() {
    let [mut stack, mut independent] = ["", "divergence=its"].map(|it| device(&config(it)));
    let mut uniform = 0;
    for Example { name, .. } in Example::ALL {
        let [before, after] = [&mut stack, &mut independent].map(|it| run(it, name, 256));
        if before.counter("divergent_branches") == Some(0) {
            let ratio = cycles(&after) / cycles(&before);
            assert!(ratio <= 1.11, "{name} takes {ratio:.2} times the cycles");
            uniform += 1;
        }
    }
    assert!(uniform >= 12, "{uniform}");
}
