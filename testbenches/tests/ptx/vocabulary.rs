//! CUDA's own functions, from two releases of clang with Heddle's headers.

use heddle_compiler::cuda::Source;
use heddle_compiler::{Options, compile};
use heddle_isa::{Config, Launch};
use heddle_sim::{Backend, Device};
use heddle_testbenches::tested_clangs;

fn bytes(t: i32) -> i32 {
    let x = t.wrapping_mul(0x0203_0507);
    let by_byte = |rule: fn(u8) -> u8| i32::from_le_bytes(x.to_le_bytes().map(rule));
    let (low, high) = (x & 0xffff, x >> 16 & 0xffff);
    let greater = |half: i32, bound: i16| if half as i16 > bound { 0xffff } else { 0 };
    by_byte(|byte| byte.saturating_add(0x80))
        ^ (greater(low, 0x1000) | greater(high, 0) << 16)
        ^ x.to_le_bytes().map(i32::from).iter().sum::<i32>()
        ^ by_byte(|byte| (byte as i8).saturating_abs() as u8)
        ^ (((low + 3) / 2) | (high / 2) << 16)
}

type Expected = fn(i32) -> i32;

const KERNELS: [(&str, Expected); 12] = [
    ("halves", |t| 3 * t),
    ("standard_names", |t| {
        3 * t % 256 + (t + 2) / 4 + 1026 * t + (t - 100).max(0)
    }),
    ("loose_code", |t| 2 * t + 2 + (t ^ 1) + 65_535),
    ("virtual_calls", |t| if t % 3 == 0 { t * t } else { 5 * t }),
    ("variables", |t| {
        127 - t + 2 * (t ^ 1) + t % 9 * t + (t % 4).pow(2) + 98 + t % 2 * 2 + 1
    }),
    ("printing", |_| 0),
    ("atomics", |_| 127 + 64_000 + 100_000 + 8128),
    ("warps", |t| {
        let peers = (t / 32 * 32..).take(32).filter(|other| other % 3 == t % 3);
        (t + 1).min(t | 7) + peers.count() as i32 * 1000 + (1 << 20) + 1
    }),
    ("bytes", bytes),
    ("complex_numbers", |t| 1004 * t + 2),
    ("tiles", |t| {
        let (first, ranks) = (t & !7, 127 - t + 3 - t % 4);
        8 * first
            + 28
            + 1000 * (t | 63)
            + (0xaa << 20)
            + (t - 1).max(first)
            + t / 8
            + ranks
            + t % 8 * 2
    }),
    ("coalesced", |t| match t % 4 {
        1 => 4 * (t & !15) + 28 + 1000 * if t % 32 < 24 { t + 8 } else { t } + (0xaa << 20),
        _ => -1,
    }),
];

#[test]
fn both_compilers_give_cudas_results() {
    // The sequences that spin on memory must also get through the core's scheduler.
    for (clang, backend) in tested_clangs().iter().zip([Backend::Rtl, Backend::Model]) {
        let compiler = clang.version();
        let source = Source::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/ptx/vocabulary.cu"
        ));
        let ptx = (source.installation(clang.clone()).ptx(&Options::default()))
            .unwrap_or_else(|error| panic!("{error}"));
        let build = |name| compile("vocabulary.ptx", &ptx, &Options::default().kernel(name));
        let mut device = Device::new(&Config::default(), backend).unwrap();
        for (name, expected) in KERNELS {
            let kernel = build(name).unwrap_or_else(|error| panic!("{error}"));
            let buffer = device.alloc::<i32>(128).unwrap();
            let shape = Launch::new(1, 128).with_shared(512);
            device
                .launch(&kernel, shape, &[(&buffer).into()])
                .unwrap()
                .wait()
                .unwrap();
            let expected: Vec<i32> = (0..128).map(expected).collect();
            assert_eq!(
                device.read(&buffer).unwrap(),
                expected,
                "{name} from {compiler}"
            );
            let text = if name == "printing" {
                "5 ab 3.142 4294967296\n"
            } else {
                ""
            };
            assert_eq!(device.printed().text, text);
        }
    }
}
