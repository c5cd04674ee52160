//! A seeded slice of each campaign, and the generators' own promises.

use std::collections::HashSet;
use std::num::NonZero;

use heddle_isa::{Config, Opcode};
use heddle_sim::{Backend, Device};
use heddle_testbenches::fuzz::{Campaign, Cores, CudaKernel, Program, Totals, Trial, Verdict};

fn passes<T: Trial>(campaign: &Campaign) -> Totals {
    let (totals, finding) = campaign.run::<T>(|_| {}).unwrap();
    if let Some(finding) = finding {
        panic!("{:?}: {}", finding.history, finding.failure.message);
    }
    assert_eq!(totals.trials, campaign.trials.end);
    totals
}

#[test]
fn random_programs_run_alike_on_the_rtl_and_the_model() {
    let campaign = Campaign {
        per_core: NonZero::new(6).unwrap(),
        ..Campaign::new(1, 36)
    };
    let totals = passes::<Program>(&campaign);
    assert_eq!(totals.configurations.len(), 6);
    assert!(totals.warp_instructions > 100_000, "{totals:?}");
}

#[test]
fn random_kernels_run_alike_on_the_core_and_the_host() {
    let campaign = Campaign {
        cores: Cores::Only(Config::default()),
        per_core: NonZero::new(6).unwrap(),
        ..Campaign::new(1, 12)
    };
    assert_eq!(passes::<CudaKernel>(&campaign).faulted, 0);
}

#[test]
fn the_largest_random_core_has_room_for_every_threads_stack() {
    let largest = ["cores=5", "warps=64", "registers=262144"];
    let config = Config::default()
        .with(largest.iter().chain(&CudaKernel::NEEDS))
        .unwrap();
    let has_room = |config: &Config| {
        let mut device = Device::new(config, Backend::Model).unwrap();
        let mut kernels = (0..4).map(|seed| <CudaKernel>::generate(seed, config).unwrap());
        kernels.all(|it| it.run(&mut device).is_ok())
    };
    assert!(has_room(&config));
    assert!(!has_room(&config.with(["memory_bytes=32MiB"]).unwrap()));
}

#[test]
fn threads_that_synchronise_at_different_places_agree_with_the_host() {
    for divergence in ["divergence=stack", "divergence=its"] {
        let campaign = Campaign {
            cores: Cores::Only(Config::default().with([divergence]).unwrap()),
            per_core: NonZero::new(4).unwrap(),
            ..Campaign::new(1, 8)
        };
        assert_eq!(passes::<CudaKernel<true>>(&campaign).faulted, 0);
    }
}

#[test]
fn the_sanitizer_finds_nothing_in_random_kernels() {
    for (divergence, seeds) in [("divergence=stack", 100..104), ("divergence=its", 104..108)] {
        let config = Config::default().with([divergence]).unwrap();
        let mut device = Device::builder(&config).sanitize(true).build().unwrap();
        for seed in seeds {
            let verdict = <CudaKernel>::generate(seed, &config)
                .unwrap()
                .run(&mut device)
                .unwrap();
            assert!(
                matches!(verdict, Verdict::Finished(_)),
                "seed {seed}: {verdict:?}"
            );
        }
    }
}

#[test]
fn programs_use_every_opcode_end_and_read_nothing_that_they_did_not_write() {
    let mut missing: HashSet<Opcode> = Opcode::ALL.iter().copied().collect();
    for seed in 0..400 {
        let config = Cores::Random(Vec::new()).draw(seed).unwrap();
        let program = Program::generate(seed, &config).unwrap();
        let kernel = program.kernel().unwrap();
        assert!(program.is_sound(&config), "seed {seed}:\n{kernel}");
        for instruction in (0..kernel.words().len() as u32).filter_map(|pc| kernel.instruction(pc))
        {
            missing.remove(&instruction.opcode);
        }
    }
    assert!(missing.is_empty(), "{missing:?}");
}
