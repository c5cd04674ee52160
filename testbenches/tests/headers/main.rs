//! Heddle's CUDA headers against the CUDA Programming Guide, through two releases of clang. Each
//! case is an expression, and what plain Rust makes of the guide's words for it.

mod calls;
mod groups;
mod halves;
mod integers;
mod language;
mod matrices;
mod packed;

use fastrand::Rng;
use heddle_compiler::Options;
use heddle_compiler::cuda::Source;
use heddle_isa::{Config, Launch};
use heddle_sim::{Backend, Device};
use heddle_testbenches::{tested_clangs, with_every_unit};

/// What a thread's expression can use: its number in the block, and three words of its own.
#[derive(Clone, Copy, Debug)]
struct Thread {
    t: u32,
    a: u32,
    b: u32,
    c: u32,
}

/// The reference is given a thread, and all of the block's.
type Case = (String, Box<dyn Fn(Thread, &[Thread]) -> u64>);

fn case(expression: impl Into<String>, reference: impl Fn(Thread) -> u64 + 'static) -> Case {
    (
        expression.into(),
        Box::new(move |thread, _| reference(thread)),
    )
}

const THREADS: u32 = 256;

/// Every pair of corners, and then random words of all sizes.
fn threads() -> Vec<Thread> {
    let corners = [
        0,
        1,
        31,
        32,
        0x7f80_ff01,
        0x8000_7fff,
        0x7fff_ffff,
        0x8000_0000,
        0x8080_8080,
        u32::MAX,
    ];
    let mut rng = Rng::with_seed(1);
    let mut word = || rng.u32(..) >> (rng.u32(..32) * rng.u32(..2));
    let thread = |t| match t as usize {
        index @ ..100 => Thread {
            t,
            a: corners[index / 10],
            b: corners[index % 10],
            c: word(),
        },
        _ => Thread {
            t,
            a: word(),
            b: word(),
            c: word(),
        },
    };
    (0..THREADS).map(thread).collect()
}

/// Runs the cases one after another in one block. `before` precedes the kernel, and `setup` the cases.
#[track_caller]
fn check(before: &str, setup: &str, cases: &[Case]) {
    let stores = cases
        .iter()
        .map(|(expression, _)| format!("*out++ = ({expression});\n"));
    let text = format!(
        "{before}
        __global__ void k(const unsigned *in, unsigned long long *out) {{
            const unsigned t = threadIdx.x, a = in[3 * t], b = in[3 * t + 1], c = in[3 * t + 2];
            out += t * {};
            {setup}
            {}
        }}",
        cases.len(),
        String::from_iter(stores)
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.cu");
    std::fs::write(&path, text).unwrap();

    let threads = threads();
    let words = Vec::from_iter(threads.iter().flat_map(|it| [it.a, it.b, it.c]));
    let cores = [
        Config::default(),
        with_every_unit().with(["divergence=its"]).unwrap(),
    ];
    for (clang, config) in tested_clangs().iter().zip(cores) {
        let source = Source::new(&path).installation(clang.clone());
        let kernel = source.compile(&Options::default().max_registers(56).for_core(&config));
        let kernel = kernel.unwrap_or_else(|error| panic!("{error}"));
        let mut device = Device::new(&config, Backend::Model).unwrap();
        let input = device.upload(&words).unwrap();
        let output = device.alloc::<u64>(threads.len() * cases.len()).unwrap();
        let arguments = [(&input).into(), (&output).into()];
        let launch = device.launch(&kernel, Launch::new(1, THREADS), &arguments);
        launch
            .unwrap()
            .wait()
            .unwrap_or_else(|error| panic!("{error}"));
        let results = device.read(&output).unwrap();
        for (&thread, results) in threads.iter().zip(results.chunks(cases.len())) {
            for ((expression, reference), &found) in cases.iter().zip(results) {
                let (expected, version) = (reference(thread, &threads), clang.version());
                assert_eq!(
                    found, expected,
                    "clang {version}: {expression} in {thread:x?}"
                );
            }
        }
    }
}
