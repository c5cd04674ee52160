use heddle_compiler::Options;
use heddle_isa::{Config, Kernel, Launch, assemble};
use heddle_report::{Analysis, FindingKind};
use heddle_sim::{Backend, CycleUse, Device, Stats};

use crate::Kernels;

fn device(settings: &[&str]) -> Device {
    Device::new(&Config::default().with(settings).unwrap(), Backend::Rtl).unwrap()
}

fn profile(device: &mut Device, kernel: &Kernel, launch: Launch) -> (Stats, Analysis) {
    let data = device.alloc::<f32>(1 << 16).unwrap();
    let stats = device
        .launch(kernel, launch, &[(&data).into()])
        .unwrap()
        .wait()
        .unwrap();
    let analysis = Analysis::new(kernel, device.config(), launch, &stats);
    (stats, analysis)
}

fn share(stats: &Stats, kind: CycleUse) -> f64 {
    stats.cycles_of(kind) as f64 / stats.cycles.unwrap() as f64
}

#[test]
fn each_planted_habit_is_the_top_finding_at_its_line() {
    let (kernels, mut rtl) = (Kernels::of("slow.cu"), device(&[]));
    for (name, expected) in kernels.expectations() {
        let kernel = kernels.compile(name, Options::default());
        let (stats, analysis) = profile(&mut rtl, &kernel, Launch::new(4, 256));
        let top = analysis
            .findings
            .first()
            .map(|it| (it.kind.name(), it.line));
        match expected.first() {
            Some(&expected) => assert_eq!(top, Some(expected), "{name}"),
            None => assert_eq!(analysis.warnings().count(), 0, "{name}"),
        }
        // The profiler's totals come from the trace port, and the counters from the hardware.
        let sum =
            |part: fn(&heddle_report::Line) -> u64| Some(analysis.lines.iter().map(part).sum());
        assert_eq!(
            sum(|it| it.warp_instructions),
            stats.counter("warp_instructions")
        );
        assert_eq!(sum(|it| it.splits), stats.counter("divergent_branches"));
        let cycles = stats.timing.as_ref().unwrap().cycles;
        assert_eq!(
            (Some(cycles.total()), Some(cycles.get(CycleUse::Issuing))),
            (stats.cycles, stats.counter("issue_slots"))
        );
        // The counters include atomics and local memory.
        if !["counts_in_one_word", "keeps_much_at_once"].contains(&name) {
            assert_eq!(
                [sum(|it| it.hits), sum(|it| it.misses)],
                ["dcache_hits", "dcache_misses"].map(|it| stats.counter(it))
            );
        }
    }
    let kernel = kernels.compile("keeps_much_at_once", Options::default().max_registers(8));
    let (_, analysis) = profile(&mut rtl, &kernel, Launch::new(1, 256));
    assert_eq!(analysis.findings[0].kind, FindingKind::Spill);
}

#[test]
fn the_model_alone_counts_each_line_and_finds_what_needs_no_cycles() {
    let (kernels, mut model) = (
        Kernels::of("slow.cu"),
        Device::new(&Config::default(), Backend::Model).unwrap(),
    );
    // Each of the 32 warps touches 32 sectors in the one, and makes 8 passes in the other.
    for (name, kind, counts) in [
        ("strides", FindingKind::Uncoalesced, [32 * 32, 32 * 4, 0]),
        ("shares_a_bank", FindingKind::BankConflict, [0, 0, 32 * 7]),
    ] {
        let (_, analysis) = profile(
            &mut model,
            &kernels.compile(name, Options::default()),
            Launch::new(4, 256),
        );
        let it = analysis
            .lines
            .iter()
            .find(|it| it.line == kernels.marked_line(name))
            .unwrap()
            .traffic;
        assert_eq!(
            [it.global_sectors, it.ideal_sectors, it.bank_conflicts],
            counts
        );
        assert_eq!(
            (analysis.findings[0].kind, analysis.findings[0].cycles),
            (kind, None)
        );
    }
}

#[test]
fn a_copy_is_blamed_on_the_dram_and_lies_on_the_roof() {
    let kernel = Kernels::of("slow.cu").compile("copies", Options::default());
    let (stats, analysis) = profile(&mut device(&[]), &kernel, Launch::new(4, 256));
    assert!(
        share(&stats, CycleUse::DramBandwidth) > 0.8,
        "{:?}",
        stats.timing
    );
    let (limit, roofline) = (analysis.limit.unwrap(), analysis.roofline.unwrap());
    assert_eq!(limit.key, Some("memory_bytes_per_cycle"));
    // It reads 16 KiB and writes as many, at 8 bytes a cycle. The code adds a few lines.
    let least = (32 << 10) as f64 / 8.0 / stats.cycles.unwrap() as f64;
    assert!((least..least + 0.01).contains(&limit.share), "{limit:?}");
    assert!((roofline.achieved / roofline.roof() - limit.share).abs() < 1e-9);
}

#[test]
fn a_lone_warp_waits_for_the_part_that_has_its_load() {
    // A slow `rcp` is under way whenever the warp starts to wait for its load.
    let chase = |stride: u32, turns: u32| {
        let text = format!(
            ".param u64 p\nmov r0, c[p]\nmov r2, 0\nmov r3, 1.0
            again: ld.b32 r1, [r0]\nrcp r4, r3\nadd r0, r0, r1\nadd r2, r2, 1\nand r5, r2, {turns}
            mul r5, r5, {stride}\nadd r5, r5, c[p]\nadd r0, r5, r1\nsetp.lt.u32 p0, r2, 200\n@p0 bra again\nexit"
        );
        assemble("chase.s", &text).unwrap()
    };
    let mut far = device(&["memory_latency=1000", "l2=always", "dcache_bytes=128"]);
    let (missing, analysis) = profile(&mut far, &chase(128, 255), Launch::new(1, 1));
    assert!(
        share(&missing, CycleUse::DramLatency) > 0.8,
        "{:?}",
        missing.timing
    );
    assert!(analysis.limit.is_none());

    let mut near = device(&["memory_latency=1", "l2=always", "dcache_bytes=128"]);
    let [in_l1, in_l2] =
        [0, 15].map(|turns| profile(&mut near, &chase(128, turns), Launch::new(1, 1)).0);
    // What the longer wait adds is the interconnect's, and none of it is a result's.
    let [more, result] = [CycleUse::Interconnect, CycleUse::Result]
        .map(|it| in_l2.cycles_of(it) as i64 - in_l1.cycles_of(it) as i64);
    let added = (in_l2.cycles.unwrap() - in_l1.cycles.unwrap()) as i64;
    assert!(
        2 * more > added && 20 * result.abs() < added,
        "{more} and {result} of {added}"
    );
}
