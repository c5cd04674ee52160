use std::collections::BTreeSet;

use heddle_compiler::Options;
use heddle_compiler::cuda::Compiler;
use heddle_isa::{Config, Kernel, Launch, assemble};
use heddle_sim::{Backend, Device, Error, Site, Use, WarningKind};
use heddle_testbenches::kernels::Example;

use crate::Kernels;

fn sanitizing(backend: Backend, settings: &[&str]) -> Device {
    let config = Config::default().with(settings).unwrap();
    Device::builder(&config)
        .backend(backend)
        .sanitize(true)
        .build()
        .unwrap()
}

fn line(site: &Site) -> u32 {
    site.source.as_ref().unwrap().1
}

/// The kind and the line of everything that is found in a kernel of `bugs.cu`.
fn findings(device: &mut Device, kernel: &Kernel) -> BTreeSet<(&'static str, u32)> {
    let data = device.alloc::<u32>(1024).unwrap();
    let launch = Launch::new(2, 64).with_shared(256);
    let fault = match device
        .launch(kernel, launch, &[(&data).into()])
        .unwrap()
        .wait()
    {
        Ok(_) => None,
        Err(Error::Fault(fault)) => Some(("fault", line(fault.site.as_ref().unwrap()))),
        Err(error) => panic!("{}: {error}", kernel.name()),
    };
    // Whether a racing load finds nothing there depends on the order.
    let warnings = device
        .warnings()
        .iter()
        .filter(|it| it.kind.name() != "never-written");
    let lines = warnings.flat_map(|it| {
        it.site
            .iter()
            .chain(&it.other)
            .map(|site| (it.kind.name(), line(site)))
    });
    lines.chain(fault).collect()
}

#[test]
fn each_planted_bug_is_found_at_its_lines_in_any_order_and_sound_kernels_pass() {
    let kernels = Kernels::of("bugs.cu");
    let mut devices = [
        sanitizing(Backend::Model, &[]),
        sanitizing(Backend::Model, &["divergence=its"]),
        sanitizing(Backend::Rtl, &["lanes=4", "warps=4"]),
        sanitizing(
            Backend::Rtl,
            &[
                "lanes=4",
                "warps=2",
                "cores=2",
                "divergence=its",
                "scheduler=lrr",
            ],
        ),
    ];
    let mut wrong = Vec::new();
    for (name, expected) in kernels.expectations() {
        let kernel = kernels.compile(name, Options::default().sanitize(true));
        for (index, device) in devices.iter_mut().enumerate() {
            let found = findings(device, &kernel);
            if found != BTreeSet::from_iter(expected.iter().copied()) {
                wrong.push(format!(
                    "{name} on device {index}: {found:?}, not {expected:?}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn lockstep_looks_for_races_and_overruns_unasked_and_the_model_alone_does_not() {
    let (kernels, config) = (
        Kernels::of("bugs.cu"),
        Config::default().with(["lanes=4", "warps=4"]).unwrap(),
    );
    let [mut rtl, mut model] =
        [Backend::Rtl, Backend::Model].map(|it| Device::new(&config, it).unwrap());
    for (name, parts) in [
        (
            "reads_another_warps_word",
            &["of `s`", "writes it", "reads it", "no `__syncthreads()`"][..],
        ),
        (
            "reads_its_neighbours_word",
            &[
                "thread 1 of block 0 writes it",
                "thread 0 of block 0 reads it",
                "`__syncwarp()`",
            ],
        ),
        (
            "blocks_add_without_an_atomic",
            &["offset 0 of argument 0", "block 1", "atomics"],
        ),
        (
            "runs_into_the_next_shared_array",
            &["offset 256 of `a`, which has 256 bytes"],
        ),
        (
            "runs_into_the_next_local_array",
            &["offset 32 of a local array, which has 32 bytes"],
        ),
    ] {
        // What the checks need to know survives as assembly.
        let kernel = assemble(
            "k.s",
            &kernels.compile(name, Options::default()).to_string(),
        )
        .unwrap();
        assert_eq!(findings(&mut model, &kernel), BTreeSet::new());
        findings(&mut rtl, &kernel);
        let message = &rtl.warnings()[0].message;
        assert!(
            parts.iter().all(|it| message.contains(it)),
            "{name}: {message}"
        );
    }
}

#[test]
fn no_example_has_a_finding() {
    let units = [
        "divergence=its",
        "half=true",
        "tensor_cores=1",
        "texture_units=1",
        "cores=2",
    ];
    for settings in [&[][..], &units] {
        let mut device = sanitizing(Backend::Model, settings);
        let options = Options::default().for_core(device.config()).sanitize(true);
        for example in Example::every().filter(|it| it.name != "spinlock" || !settings.is_empty()) {
            example
                .run(&mut device, &example.compile(&options).unwrap(), 1100)
                .expect(example.name);
            assert_eq!(device.warnings(), [], "{}", example.name);
        }
    }
}

/// Each barrier of the examples: its line, and the lines that write and that read what it guards.
const GAPS: [(&str, u32, &[u32], &[u32]); 27] = [
    ("bitonic", 6, &[5, 13, 14], &[11]),
    ("bitonic", 17, &[13, 14], &[11, 20]),
    ("blur_shared", 7, &[5, 6], &[10]),
    ("hgemm", 26, &[10], &[34, 37]),
    ("hgemm", 47, &[53], &[34, 37]),
    ("hgemm", 55, &[53], &[59]),
    ("histogram", 5, &[4, 7], &[]),
    ("histogram", 8, &[7], &[9]),
    ("nbody", 9, &[8], &[12]),
    ("nbody", 20, &[8], &[12]),
    ("reduce", 7, &[5, 8], &[]),
    ("reduce_divergent", 7, &[5, 8], &[]),
    ("reduce_loading", 7, &[5, 8], &[]),
    ("reduce_sequential", 8, &[5, 9], &[]),
    ("reduce_shuffle", 7, &[5, 8], &[]),
    ("reduce_strided", 7, &[5, 8], &[]),
    ("scan", 11, &[10], &[12]),
    ("sgemm_column", 14, &[11, 12], &[17, 19]),
    ("sgemm_column", 21, &[11, 12], &[17, 19]),
    ("sgemm_float4", 18, &[19, 20, 21, 22, 23], &[28, 29]),
    ("sgemm_float4", 24, &[19, 20, 21, 22, 23], &[28, 29]),
    ("sgemm_square", 14, &[11, 12], &[19]),
    ("sgemm_square", 25, &[11, 12], &[19]),
    ("sgemm_tiled", 10, &[8, 9], &[11]),
    ("sgemm_tiled", 12, &[8, 9], &[11]),
    ("transpose", 8, &[7], &[10]),
    ("transpose_tile", 8, &[7], &[10]),
];

#[test]
fn an_example_that_loses_a_barrier_has_a_race_across_the_gap() {
    let mut device = sanitizing(Backend::Model, &["half=true", "tensor_cores=1"]);
    let options = Options::default().for_core(device.config());
    let mut removed = 0;
    for example in Example::every() {
        for (at, barrier) in example.cuda.match_indices("__syncthreads()") {
            let (before, after) = (&example.cuda[..at], &example.cuda[at + barrier.len()..]);
            let mut broken = *example;
            broken.cuda = format!("{before}{after}").leak();
            let gap = before.lines().count() as u32;
            let kernel = broken.compile_source(Compiler::Clang, &options).unwrap();
            let prepared = example.prepare(&mut device, 4500).unwrap();
            device
                .launch(&kernel, prepared.launch, &prepared.arguments)
                .unwrap()
                .wait()
                .unwrap();
            let races = device
                .warnings()
                .iter()
                .filter(|it| it.kind == WarningKind::Race);
            let races = Vec::from_iter(
                races.map(|it| [&it.other, &it.site].map(|site| line(site.as_ref().unwrap()))),
            );
            let (_, _, writes, reads) = GAPS
                .iter()
                .find(|it| (it.0, it.1) == (example.name, gap))
                .unwrap();
            let is_expected = |[a, b]: [u32; 2]| {
                writes.contains(&a) && (reads.contains(&b) || writes.contains(&b))
            };
            let is_right = |&[a, b]: &[u32; 2]| is_expected([a, b]) || is_expected([b, a]);
            assert!(
                !races.is_empty() && races.iter().all(is_right),
                "{}:{gap}: {races:?}",
                example.name
            );
            removed += 1;
        }
    }
    assert_eq!(removed, GAPS.len());
}

/// Loads the word that its parameter points to, in one thread, and stores it in the next.
fn load(device: &mut Device, address: u32) -> Result<Vec<WarningKind>, String> {
    let kernel = assemble(
        "k.s",
        ".param u32 p\nmov r1, c[p]\nld.b32 r0, [r1]\nst.b32 [r1 + 4], r0\nexit",
    )
    .unwrap();
    let outcome = device
        .launch(&kernel, Launch::new(1, 1), &[address.into()])
        .unwrap()
        .wait();
    outcome.map_err(|error| error.to_string())?;
    Ok(device.warnings().iter().map(|it| it.kind).collect())
}

#[test]
fn a_load_of_what_nothing_wrote_is_reported_until_the_host_or_a_kernel_writes_it() {
    let mut device = sanitizing(Backend::Model, &[]);
    let buffer = device.alloc::<u32>(100).unwrap();
    let (start, blank) = (
        buffer.address(),
        Ok(vec![WarningKind::NeverWritten(Use::Loaded)]),
    );
    assert_eq!(load(&mut device, start), Ok(vec![]));
    device.discard(&buffer).unwrap();
    device.fill_bytes(start + 40, 41, 0).unwrap();
    for (offset, is_blank) in [
        (4, true),
        (8, false),
        (36, true),
        (44, false),
        (80, false),
        (88, true),
    ] {
        let expected = if is_blank { blank.clone() } else { Ok(vec![]) };
        assert_eq!(load(&mut device, start + offset), expected, "at {offset}");
    }
    device.free(buffer).unwrap();
    let zeros = device.alloc::<u32>(100).unwrap();
    assert_eq!(load(&mut device, zeros.address() + 200), Ok(vec![]));
}

#[test]
fn freed_memory_is_kept_from_use_until_there_is_no_other() {
    let mut device = sanitizing(Backend::Model, &["memory_bytes=1MiB"]);
    let first = device.alloc::<u8>(400_000).unwrap();
    let stale = first.address();
    device.free(first).unwrap();
    let _second = device.alloc::<u8>(400_000).unwrap();
    let error = load(&mut device, stale + 8).unwrap_err();
    assert!(
        error.contains("has been freed: at offset 8 from the 400000-byte buffer"),
        "{error}"
    );
    assert_eq!(device.alloc::<u8>(400_000).unwrap().address(), stale);
    assert_eq!(load(&mut device, stale + 8), Ok(vec![]));
}

#[test]
fn an_address_between_two_buffers_is_described_from_the_nearer() {
    let mut device = Device::new(&Config::default(), Backend::Model).unwrap();
    let [low, high] = [64, 128].map(|len| device.alloc::<u32>(len).unwrap().address());
    for (address, expected) in [
        (
            low - 4,
            format!("at offset -4 from the 256-byte buffer at {low:#x}\n"),
        ),
        (
            low + 256,
            format!("at offset 256 from the 256-byte buffer at {low:#x}\n"),
        ),
        (
            high - 8,
            format!("at offset -8 from the 512-byte buffer at {high:#x}\n"),
        ),
        (
            high - 128,
            format!("at offset -128 from the 512-byte buffer at {high:#x}, and at offset 384 from"),
        ),
    ] {
        let error = load(&mut device, address).unwrap_err();
        assert!(error.contains(&expected), "{error}");
    }
}
