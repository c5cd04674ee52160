//! Guards the cycles of `scripts/bench`. They do not depend on the host's speed.

use heddle_compiler::Options;
use heddle_isa::{Config, Launch, assemble};
use heddle_report::{Analysis, FindingKind};
use heddle_sim::{Backend, Device};
use heddle_testbenches::kernels::{Example, Ladder};
use heddle_testbenches::suite::{self, Measurement};

fn limit(launch: &Measurement) -> u64 {
    match launch.area {
        "core" => launch.target * 115 / 100,
        _ => launch.target,
    }
}

/// The geometric mean of the gains over version 0.1, in the area `core`.
fn speed_up(measurements: &[Measurement]) -> f64 {
    let core = measurements.iter().filter(|it| it.area == "core");
    let gains = core
        .clone()
        .map(|it| (it.released as f64 / it.cycles as f64).ln());
    (gains.sum::<f64>() / core.count() as f64).exp()
}

fn cycles(device: &mut Device, example: &Example, size: u32) -> u64 {
    let kernel = example
        .compile(&Options::default().for_core(device.config()))
        .unwrap();
    example.run(device, &kernel, size).unwrap().cycles.unwrap()
}

#[test]
fn the_suite_keeps_to_its_limits() {
    let launches = suite::run(&Config::default()).unwrap();
    assert_eq!(launches.len(), 26);
    let slow = Vec::from_iter(launches.iter().filter(|it| it.cycles > limit(it)));
    assert!(slow.is_empty(), "{slow:#?}");
    assert!(speed_up(&launches) >= 1.65, "{launches:#?}");
}

#[test]
fn doubling_what_the_profiler_names_as_the_limit_helps_most() {
    let run = |settings: &[&str]| suite::run(&Config::default().with(settings).unwrap()).unwrap();
    let doublings = [
        "lanes=16",
        "shared_banks=16",
        "memory_bytes_per_cycle=16",
        "issue_width=2",
        "fp64_lanes=2",
    ];
    let doubled = doublings.map(|setting| (setting.split('=').next(), run(&[setting])));
    let mut without_key = Vec::new();
    for (index, launch) in run(&[]).iter().enumerate() {
        let cycles = doubled
            .iter()
            .map(|(key, launches)| (launches[index].cycles, *key));
        let (fewest, best) = cycles.min().unwrap();
        if launch.limit.is_some() {
            assert_eq!(launch.limit, best, "{}", launch.kernel);
        } else {
            assert!(
                launch.cycles * 100 < fewest * 115,
                "{best:?} helps {}",
                launch.kernel
            );
            without_key.push(launch.kernel);
        }
    }
    // Latency limits the first four, and the atomic unit the others.
    let expected =
        "pointer_chase dependent_chain lone_warp_ilp empty histogram_global atomic_add64";
    assert_eq!(without_key.join(" "), expected);
}

#[test]
fn multiply_adds_come_close_to_the_peak() {
    let chains =
        "ffma r2, r2, r0, r1\nffma r3, r3, r0, r1\nffma r6, r6, r0, r1\nffma r7, r7, r0, r1\n";
    let three_registers = format!(
        "s2r r0, %laneid\nand r0, r0, 1\nmov r1, r0\nmov r2, r0\nmov r3, r0\nmov r6, r0\nmov r7, r0\nmov r4, 16
        again: sub r4, r4, 1\nsetp.ne.u32 p0, r4, 0\n{}@p0 bra again\nexit",
        chains.repeat(16)
    );
    let three_registers = assemble("chains.s", &three_registers).unwrap();
    // With 32 lanes it takes five warps to issue in every cycle. A greedy scheduler leaves fewer at the end.
    for (lanes, scheduler, least) in [
        (8, "gto", 90),
        (16, "gto", 90),
        (32, "lrr", 90),
        (32, "gto", 86),
    ] {
        let settings = [format!("lanes={lanes}"), format!("scheduler={scheduler}")];
        let config = Config::default().with(settings).unwrap();
        let mut device = Device::builder(&config).build().unwrap();
        let example = cycles(&mut device, Example::find("fma_peak").unwrap(), 1024);
        let pending = device
            .launch(&three_registers, Launch::new(4, 256), &[])
            .unwrap();
        let shares =
            [example, pending.wait().unwrap().cycles.unwrap()].map(|it| (100 << 20) / lanes / it);
        assert!(
            shares.iter().all(|it| (least..100).contains(it)),
            "{lanes} lanes: {shares:?}"
        );
    }
}

/// What the next step of its ladder mends.
fn mended_after(step: &str) -> Option<FindingKind> {
    use FindingKind::*;
    Some(match step {
        "sgemm_uncoalesced" | "transpose_direct" => Uncoalesced,
        "sgemm" => GlobalReuse,
        "sgemm_tiled" | "sgemm_column" => SharedReuse,
        "sgemm_square" | "copy_float" => NarrowAccess,
        "transpose_tile" | "reduce_strided" => BankConflict,
        "reduce_divergent" => Divergence,
        "reduce_sequential" | "reduce_loading" => Barrier,
        _ => return None,
    })
}

#[test]
fn each_step_of_a_ladder_is_faster_and_mends_the_top_finding_of_the_one_before() {
    let config = Config::preset("volta").unwrap();
    let mut volta = Device::builder(&config).build().unwrap();
    let mut cycles = |step: &Example, size| {
        let kernel = step.compile(&Options::default().for_core(&config)).unwrap();
        let prepared = step.prepare(&mut volta, size).unwrap();
        let stats = volta
            .launch(&kernel, prepared.launch, &prepared.arguments)
            .unwrap()
            .wait()
            .unwrap();
        prepared.verify(&volta).unwrap();
        let findings = Analysis::new(&kernel, &config, prepared.launch, &stats).findings;
        if let Some(kind) = mended_after(step.name) {
            assert_eq!(
                findings.first().map(|it| it.kind),
                Some(kind),
                "{}: {findings:#?}",
                step.name
            );
        }
        stats.cycles.unwrap()
    };
    for ladder in Ladder::ALL {
        // Only the last two steps of sgemm need the larger problem, and it takes too long for the others.
        let (steps, size) = match ladder.name {
            "sgemm" => (&ladder.steps[..4], 4096),
            _ => (ladder.steps, 16384),
        };
        let counts = Vec::from_iter(steps.iter().map(|step| cycles(step, size)));
        assert!(
            counts.is_sorted_by(|a, b| a >= b),
            "{}: {counts:?}",
            ladder.name
        );
    }
    cycles(Example::find("sgemm_square").unwrap(), 16384);
}

#[test]
fn every_step_of_a_ladder_is_right_at_any_size() {
    let mut device = Device::new(&Config::default(), Backend::Model).unwrap();
    for step in Ladder::ALL.iter().flat_map(|it| it.steps) {
        let kernel = step.compile(&Options::default()).unwrap();
        for size in [1, 301, 20_000] {
            step.run(&mut device, &kernel, size).expect(step.name);
            assert!(device.warnings().is_empty(), "{}", step.name);
        }
    }
}
