//! What the memory system is for: wide accesses, atomics, shared memory's banks and bandwidth.

use heddle_isa::{Config, Launch, assemble};
use heddle_sim::Device;

use crate::{config, cycles, device, kernels, launch};

/// The cycles that it takes to copy so many words, with a `float` or a `float4` for each thread.
fn copy(device: &mut Device, words: u32, width: u32) -> f64 {
    let [kernel, _] = kernels(if width == 4 {
        "copy_vectors"
    } else {
        "copy_floats"
    });
    let numbers = Vec::from_iter(0..words);
    let (from, to) = (
        device.upload(&numbers).unwrap(),
        device.alloc::<u32>(numbers.len()).unwrap(),
    );
    let pending = device.launch(
        &kernel,
        Launch::new(words / width / 256, 256),
        &[(&from).into(), (&to).into()],
    );
    let stats = pending.unwrap().wait().unwrap();
    assert_eq!(device.read(&to).unwrap(), numbers);
    cycles(&stats)
}

/// The share of the DRAMs' bandwidth that a copy uses.
fn share_of_peak(config: &Config, words: u32) -> f64 {
    let peak = config.memory_bytes_per_cycle() * config.memory_partitions();
    f64::from(8 * words / peak) / copy(&mut device(config), words, 1)
}

#[test]
fn every_clang_moves_a_float4_with_one_instruction() {
    for kernel in kernels("copy_vectors") {
        let text = kernel.to_string();
        let accesses = ["ld.", "ld.b128", "st.", "st.b128"].map(|it| text.matches(it).count());
        assert_eq!(accesses, [1; 4], "{text}");
    }
}

#[test]
fn a_float4_copy_is_no_slower_than_a_float_copy() {
    for preset in ["default", "small", "classroom", "fermi", "volta"] {
        let mut device = device(&Config::preset(preset).unwrap());
        let [narrow, wide] = [1, 4].map(|width| copy(&mut device, 4096, width));
        // Where the DRAM limits both, they differ only in how their last lines drain.
        assert!(
            wide <= narrow * 1.001,
            "{preset}: {wide} and {narrow} cycles"
        );
    }
}

#[test]
fn four_partitions_stream_near_their_peak() {
    let share = share_of_peak(&config("cores=8 memory_partitions=4"), 1 << 16);
    assert!(share >= 0.8, "{share}");
}

#[test]
fn volta_streams_although_its_dram_is_far_away() {
    let volta = Config::preset("volta").unwrap();
    let share = share_of_peak(&volta, 1 << 16);
    assert!(volta.memory_latency() == 400 && share >= 0.7, "{share}");
}

#[test]
fn atomics_take_few_cycles() {
    let mut device = device(&Config::default());
    for (name, count, most) in [
        ("count_in_shared", 8192, 9000),
        ("count_in_global", 2048, 7000),
        ("wide_sum", 512, 4000),
    ] {
        let mut random = fastrand::Rng::with_seed(1);
        let (keys, mut expected) = (
            Vec::from_iter((0..count).map(|_| random.u32(..))),
            vec![0; 256],
        );
        if name == "wide_sum" {
            let sum: u64 = keys.iter().copied().map(u64::from).sum();
            (expected[0], expected[1]) = (sum as u32, (sum >> 32) as u32);
        } else {
            keys.iter()
                .for_each(|key| expected[*key as usize % 256] += 1);
        }
        let (keys, bins) = (
            device.upload(&keys).unwrap(),
            device.upload(&[0_u32; 256]).unwrap(),
        );
        let ([kernel, _], arguments) = (
            kernels(name),
            [(&keys).into(), (&bins).into(), u32::into(count)],
        );
        let stats = device
            .launch(&kernel, Launch::new(2, 256), &arguments)
            .unwrap()
            .wait()
            .unwrap();
        assert_eq!(device.read(&bins).unwrap(), expected, "{name}");
        assert!(stats.cycles <= Some(most), "{name}: {:?}", stats.cycles);
    }
}

#[test]
fn wide_accesses_are_atomic_against_all_others() {
    for settings in [
        "lanes=2 warps=8",
        "lanes=4 warps=4 cores=2 memory_partitions=2",
    ] {
        let mut device = Device::builder(&config(settings))
            .memory_stalls(3)
            .build()
            .unwrap();
        for name in ["store_beside_atomics", "never_torn"] {
            let [kernel, _] = kernels(name);
            let failures = launch(&mut device, &kernel, Launch::new(2, 96)).unwrap()[0];
            assert_eq!(failures, 0, "{name} with {settings}");
        }
    }
}

/// A warp's access takes as many passes as the most different words that it wants of one bank. A 64-bit
/// access goes by half warps, and a 128-bit one by quarters.
#[test]
fn thirty_two_banks_follow_the_rules_of_cuda() {
    let mut device = device(&config("lanes=8 warps=1 shared_banks=32"));
    for (bits, stride, replays) in [
        (32, 0, 0),
        (32, 4, 0),
        (32, 8, 1),
        (32, 12, 0),
        (32, 128, 31),
        (32, 132, 0),
        (64, 8, 0),
        (64, 16, 2),
        (128, 16, 0),
        (128, 32, 4),
        (128, 128, 28),
    ] {
        let source = format!(
            ".shared 8192\ns2r r0, %tid.x\nmul r0, r0, {stride}
            st.b{bits} [r0 + shared], rz\nld.b{bits} r4, [r0 + shared]\nexit"
        );
        let kernel = assemble("banks.s", &source).unwrap();
        let stats = device
            .launch(&kernel, Launch::new(1, 32), &[])
            .unwrap()
            .wait()
            .unwrap();
        let found = (
            stats.counter("shared_replays"),
            stats.traffic.map(|it| it.bank_conflicts),
        );
        assert_eq!(
            found,
            (Some(2 * replays), Some(2 * replays)),
            "{bits} bits, {stride} bytes apart"
        );
    }
}
