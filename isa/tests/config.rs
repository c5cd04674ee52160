//! The configuration, and whether a launch fits it.

use heddle_isa::{BranchOrder, Config, Kernel, Launch, Limit, SchedulerKind, assemble};

fn with(settings: &[&str]) -> Config {
    Config::default().with(settings).unwrap()
}

#[test]
fn presets_are_as_promised() {
    let default = Config::preset("default").unwrap();
    assert_eq!(
        (default.lanes(), default.warps(), default.memory_bytes()),
        (8, 32, 32 << 20)
    );
    assert_eq!(default.branch_order(), BranchOrder::SmallerFirst);
    let classroom = Config::preset("classroom").unwrap();
    assert_eq!(
        (classroom.warps(), classroom.memory_bytes()),
        (32, 256 << 20)
    );
    let error = Config::preset("huge").unwrap_err().to_string();
    assert_eq!(
        error,
        "there is no preset `huge`; the presets are default, small, classroom, fermi, volta"
    );
}

#[test]
fn the_printed_form_reads_back() {
    let config = with(&[
        "scheduler=two-level",
        "warps = 5",
        "memory_bytes=1 GiB",
        "registers=0x1000",
    ]);
    assert_eq!(
        (config.warps(), config.memory_bytes(), config.registers()),
        (5, 1 << 30, 4096)
    );
    assert_eq!(
        Config::from_toml("core.toml", &config.to_string()),
        Ok(config)
    );
}

#[test]
fn a_file_needs_only_the_keys_that_differ() {
    let text = "\u{feff}# größe\r\nlanes = 1_6\r\nscheduler = 'lrr'\r\nicache_bytes = \"4KiB\"";
    let config = Config::from_toml("core.toml", text).unwrap();
    assert_eq!(
        config,
        with(&["lanes=16", "scheduler=lrr", "icache_bytes=4096"])
    );
    assert_eq!(config.scheduler(), SchedulerKind::LooseRoundRobin);
}

#[test]
fn bad_settings_are_refused_by_name() {
    let cases = [
        (
            "lanes=3",
            "`lanes` cannot be `3`; it takes a power of two from 1 to 32",
        ),
        ("warps=0", "`warps` cannot be `0`; it takes 1 to 64"),
        ("warps=-1", "`warps` cannot be `-1`"),
        ("memory_bytes=99999999999999GiB", "`memory_bytes` cannot be"),
        ("registers=1000", "a multiple of 128"),
        ("scheduler=fifo", "one of lrr, gto, two-level"),
        ("lane=8", "did you mean `lanes`?"),
        ("colour=red", "the keys are lanes, warps,"),
        ("lanes", "not of the form KEY=VALUE"),
    ];
    for (setting, cause) in cases {
        let error = Config::default().with([setting]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn errors_in_a_file_give_the_place() {
    let cases = [
        (
            "lanes = 8\nwarps = 1.5",
            "core.toml:2:9: `warps` cannot be `1.5`",
        ),
        (
            "\n  lane = 8",
            "core.toml:2:3: there is no configuration key `lane`",
        ),
        (
            "[core]\nlanes = 8",
            "core.toml:1:2: there is no configuration key `core`",
        ),
        ("lanes = 8\nlanes = 4", "core.toml:2:1: duplicate key"),
        ("lanes 8", "core.toml:1:7: "),
        (
            &"#".repeat(2 << 20),
            "core.toml:1:1: a configuration file has at most",
        ),
    ];
    for (text, start) in cases {
        let error = Config::from_toml("core.toml", text)
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

fn kernel(registers: u32) -> Kernel {
    assemble("k.s", &format!("mov r{}, 0\nexit", registers - 1)).unwrap()
}

#[test]
fn occupancy_is_set_by_the_scarcer_resource() {
    let config = Config::default();
    let few = Launch::new(100, 65)
        .occupancy(&kernel(32), &config)
        .unwrap();
    assert_eq!(
        (few.warps_per_block, few.blocks, few.limit),
        (3, 10, Limit::Warps)
    );
    // 33 registers round up to 36, and 32768 / (36 x 96) is 9.5.
    let many = Launch::new(100, 65)
        .occupancy(&kernel(33), &config)
        .unwrap();
    assert_eq!(
        (many.register_groups, many.blocks, many.limit),
        (9, 9, Limit::Registers)
    );
}

#[test]
fn a_launch_that_does_not_fit_says_which_key_to_raise() {
    let cases = [
        (Launch::new(1, 1024), 1, "raise `warps` to 32"),
        (Launch::new(1, 512), 33, "raise `registers` to 18432"),
        (
            Launch::new(1, (32, 33)),
            1,
            "1056 threads is past the limit of 1024",
        ),
        (Launch::new((1, 0), 1), 1, "the grid's y dimension is 0"),
        (
            Launch::new(1, (1, 1, 65)),
            1,
            "the block's z dimension is 65, and must be from 1 to 64",
        ),
    ];
    for (launch, registers, cause) in cases {
        let error = launch
            .occupancy(&kernel(registers), &with(&["warps=16", "registers=16384"]))
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let classroom = Config::preset("classroom").unwrap();
    assert!(
        Launch::new(1, 1024)
            .occupancy(&kernel(64), &classroom)
            .is_ok()
    );
}

#[test]
fn shared_memory_limits_occupancy_in_whole_granules() {
    let kernel = assemble("k.s", ".shared 500\n.local 6\nexit").unwrap();
    let config = with(&["warps=12", "shared_bytes=1536"]);
    let launch = |dynamic| {
        Launch::new(9, 128)
            .with_shared(dynamic)
            .occupancy(&kernel, &config)
    };
    let (fits, spills_over) = (launch(12).unwrap(), launch(13).unwrap());
    assert_eq!((fits.blocks, fits.limit), (3, Limit::Warps));
    assert_eq!(
        (spills_over.blocks, spills_over.limit),
        (2, Limit::SharedBytes)
    );
    assert_eq!(
        (spills_over.shared_bytes, fits.local_area_bytes),
        (516, 8 * 16 * 32)
    );
    for (dynamic, cause) in [
        (1100, "raise `shared_bytes` to 1664"),
        (u32::MAX, "past the limit of 131072"),
    ] {
        let error = launch(dynamic).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn each_scheduler_needs_a_share_and_a_warps_registers_come_from_one() {
    for (setting, least) in [("warps=3", "at least 4"), ("registers=384", "at least 512")] {
        let error = Config::default()
            .with(["schedulers=4", setting])
            .unwrap_err();
        assert!(error.to_string().contains(least), "{error}");
    }
    // Five groups for each of two schedulers hold four warps of two groups, and not five.
    let config = with(&["schedulers=2", "registers=1280"]);
    let kernel = assemble("k.s", "mov r7, 0\nexit").unwrap();
    assert_eq!(
        Launch::new(9, 32)
            .occupancy(&kernel, &config)
            .unwrap()
            .blocks,
        4
    );
    assert!(Launch::new(1, 160).occupancy(&kernel, &config).is_err());
}
