use heddle_isa::Launch;
use heddle_sim::{Buffer, Device, Stats};

use crate::{config, kernel};

/// Words in the stream: 32 times what the data cache holds.
const STREAM: u32 = 1024;

/// In lockstep. Each cache holds 4 lines.
fn device() -> Device {
    let config = config(&["warps=1", "dcache_bytes=128", "ccache_bytes=128"]);
    let builder = Device::builder(&config).memory_stalls(7);
    builder.scramble_collisions().build().unwrap()
}

/// Each thread sums a word of the table before and after a stream of loads, and then the stream.
/// The table's words are `1 << shift` bytes apart.
fn sum(device: &mut Device, load: &str, table: &Buffer<u32>, shift: u32) -> (Vec<u32>, Stats) {
    let kernel = kernel(&format!(
        ".param u64 table
        .param u64 stream
        s2r r0, %tid.x
        lea r1, r0, {shift}, c[table]
        {load} r2, [r1]
        lea r3, r0, 2, c[stream]
        mov r4, 0
    again:
        ld.b32 r5, [r3 + r4]
        add r2, r2, r5
        add r4, r4, 128
        setp.lt.u32 p0, r4, {bytes}
        @p0 bra again
        {load} r5, [r1]
        add r2, r2, r5
        st.b32 [r3], r2
        exit",
        bytes = 4 * STREAM
    ));
    let stream = device.upload(&vec![1u32; STREAM as usize]).unwrap();
    let arguments = [table.into(), (&stream).into()];
    let launched = device.launch(&kernel, Launch::new(1, 32), &arguments);
    let stats = launched.unwrap().wait().unwrap();
    assert!(stats.checked);
    (device.read(&stream).unwrap()[..32].to_vec(), stats)
}

fn sums(table: impl Iterator<Item = u32>) -> Vec<u32> {
    table.map(|word| 2 * word + STREAM / 32).collect()
}

/// The constant cache's hits and misses, and then the data cache's.
fn counts(stats: &Stats) -> [u64; 4] {
    [
        "ccache_hits",
        "ccache_misses",
        "dcache_hits",
        "dcache_misses",
    ]
    .map(|name| stats.counter(name).unwrap())
}

#[test]
fn constants_outlast_a_stream_of_loads_that_evicts_other_data() {
    let mut device = device();
    let table = device.upload(&Vec::from_iter(0..32u32)).unwrap();
    let lines = u64::from(STREAM / 8);
    for (load, expected) in [
        ("ld.b32.const", [4, 4, 0, lines]),
        ("ld.b32", [0, 0, 0, lines + 8]),
    ] {
        let (found, stats) = sum(&mut device, load, &table, 2);
        assert_eq!((found, counts(&stats)), (sums(0..32), expected), "{load}");
    }
}

#[test]
fn constants_that_do_not_fit_evict_each_other() {
    let mut device = device();
    let table = device.upload(&Vec::from_iter(0..256u32)).unwrap();
    let (found, stats) = sum(&mut device, "ld.b32.const", &table, 5);
    assert_eq!(found, sums((0..256).step_by(8)));
    assert_eq!(counts(&stats)[..2], [0, 64]);
}

#[test]
fn a_launch_sees_the_constants_that_the_host_wrote_since_the_last() {
    let mut device = device();
    let table = device.upload(&[0u32; 32]).unwrap();
    for words in [0..32u32, 100..132] {
        let written = Vec::from_iter(words.clone());
        device.write(&table, &written).unwrap();
        assert_eq!(sum(&mut device, "ld.b32.const", &table, 2).0, sums(words));
    }
}
