//! Runs every block testbench in rust-hdl's simulator, the built-in engine and Verilator.

use std::any::type_name;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use heddle_hw::top::Top;
use heddle_hw::{axi, board};
use heddle_isa::Config;
use heddle_testbenches::bench::{Options, Testbench};
use heddle_testbenches::blocks;

/// Runs the testbenches on every core, and describes each failure.
fn failures(testbenches: Vec<Testbench>, options: &Options) -> Vec<String> {
    let waiting = Mutex::new(testbenches);
    let next = || waiting.lock().unwrap().pop();
    let failures = Mutex::new(Vec::new());
    let work = || {
        while let Some(Testbench { name, run, .. }) = next() {
            let start = Instant::now();
            let vcd = tempfile::NamedTempFile::new().unwrap();
            let options = &options.clone().with_vcd(vcd.path());
            // A thread of its own gives a panic the testbench's name, and spares the others.
            let runner = thread::Builder::new().name(name.into());
            let result =
                thread::scope(|scope| runner.spawn_scoped(scope, || run(options)).unwrap().join());
            println!("{name}: {:.1?}", start.elapsed());
            let failure = match result {
                Ok(Ok(())) if vcd.path().metadata().unwrap().len() > 0 => continue,
                Ok(Ok(())) => format!("{name}: it writes no waveform"),
                Ok(Err(error)) => format!("{name}: {error:#}"),
                Err(_) => format!("{name}: panicked"),
            };
            failures.lock().unwrap().push(failure);
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    failures.into_inner().unwrap()
}

/// The type of every block in the core, whichever policies and bus it is built with.
fn block_types() -> BTreeSet<String> {
    let mut types = BTreeSet::new();
    for policies in [
        "scheduler=lrr scoreboard=bits fp64_lanes=1 half=true tensor_cores=1 texture_units=1",
        "scheduler=gto scoreboard=entries lanes=8",
        "scheduler=two-level divergence=its schedulers=2 issue_width=2 cores=2",
    ] {
        let settings = ["lanes=1", "warps=2"]
            .into_iter()
            .chain(policies.split(' '));
        let config = Config::default().with(settings).unwrap();
        let design = heddle_synth::lower(&Top::with_trace(&config)).unwrap();
        types.extend(design.block_types().into_iter().map(str::to_owned));
    }
    let config = Config::default().with(["lanes=1", "warps=2"]).unwrap();
    let design = heddle_synth::lower(&axi::Top::new(&config)).unwrap();
    types.extend(design.block_types().into_iter().map(str::to_owned));
    let system = board::System::new(&config, &board::Options::default());
    let design = heddle_synth::lower(&system).unwrap();
    types.extend(design.block_types().into_iter().map(str::to_owned));
    types
}

#[test]
fn every_block_has_a_testbench_and_passes_it() {
    let options = Options::default().with_verilator();
    let failures = failures(blocks::all(), &options);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));

    // Whole kernels test the tops.
    let untested = &block_types() - &options.tested_types();
    let tops = [
        type_name::<Top>(),
        type_name::<axi::Top>(),
        type_name::<board::System>(),
    ];
    let expected = BTreeSet::from(tops.map(str::to_owned));
    assert_eq!(
        untested, expected,
        "a block has no testbench in testbenches/src/blocks"
    );
}

#[test]
fn names_are_unique_and_kebab_case() {
    let mut names = BTreeSet::new();
    for Testbench { name, .. } in blocks::all() {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase());
        assert!(name.split('-').all(is_word), "`{name}` is not kebab-case");
        assert!(names.insert(name), "two testbenches are called `{name}`");
    }
}
