//! The report's data and the pipeline log, against the counters and the trace port.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};

use heddle_isa::{Config, Kernel, Launch, Opcode};
use heddle_report::Recording;
use heddle_sim::{Argument, Device, Event, Stats};
use heddle_testbenches::kernels::Example;
use serde_json::Value;

/// The cycle, slot, PC and the two masks of an instruction, in the last cycle of its issue.
type Issue = [i64; 5];

fn data(page: &str) -> Value {
    let (_, element) = page.split_once("class=\"launch\"").unwrap();
    let (_, rest) = element.split_once('>').unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn numbers(value: &Value) -> Vec<i64> {
    list(value).iter().map(|it| it.as_i64().unwrap()).collect()
}

/// A track's value in each cycle.
fn unrolled(track: &Value, cycles: usize) -> Vec<Vec<i64>> {
    let (mut values, mut present) = (Vec::new(), Vec::new());
    for &[wait, number] in numbers(&track["changes"]).as_chunks().0 {
        values.extend(vec![present; wait as usize]);
        present = numbers(&track["values"][number as usize]);
    }
    values.resize(cycles, present);
    values
}

fn launch(
    device: &mut Device,
    kernel: &Kernel,
    launch: Launch,
    arguments: &[Argument],
) -> (Stats, Vec<Issue>) {
    let mut issues = Vec::new();
    let pending = device
        .launch(kernel, launch, arguments)
        .unwrap()
        .observe(|cycle, event| {
            if let &Event::Issue {
                slot,
                pc,
                active,
                execute,
                ..
            } = event
            {
                issues.push([
                    cycle as i64,
                    slot as i64,
                    pc.into(),
                    active.into(),
                    execute.into(),
                ]);
            }
        });
    (pending.wait().unwrap(), issues)
}

fn check_totals(data: &Value, stats: &Stats) {
    let counters = list(&data["profile"]["counters"]).iter();
    let counters = counters.map(|it| (it[0].as_str().unwrap(), it[1].as_u64().unwrap()));
    assert_eq!(Vec::from_iter(counters), stats.counters);

    let counter = |name: &str| stats.counter(name).unwrap() as i64;
    let tallies = list(&data["listing"]["code"]).iter().map(|it| &it["tally"]);
    let total = |field: &str| -> i64 { tallies.clone().filter_map(|it| it[field].as_i64()).sum() };
    assert_eq!(total("issues"), counter("warp_instructions"));
    assert_eq!(total("threads"), counter("thread_instructions"));
    assert_eq!(total("divergences"), counter("divergent_branches"));
    assert_eq!(
        total("requests"),
        counter("load_requests") + counter("store_requests")
    );
    assert_eq!(total("replays"), counter("shared_replays"));

    let mut cycles = 0;
    for (index, (kind, expected)) in stats.timing.as_ref().unwrap().cycles.iter().enumerate() {
        let slices = list(&data["profile"]["history"]).iter();
        let count: i64 = slices.map(|slice| numbers(slice)[index]).sum();
        assert_eq!(
            (data["uses"][index][2].as_str(), count as u64),
            (Some(kind.name()), expected)
        );
        cycles += count;
    }
    assert_eq!(
        cycles,
        counter("cycles") * list(&data["details"]).len() as i64
    );
}

fn check_details(data: &Value, config: &Config, kernel: &Kernel, issues: &[Issue]) {
    let [warps, schedulers] = [config.warps(), config.schedulers()].map(i64::from);
    let details = list(&data["details"]);
    assert_eq!(details.len() as u32, config.cores() * config.schedulers());
    for (index, detail) in (0..).zip(details) {
        let own = issues
            .iter()
            .filter_map(|&[cycle, slot, pc, active, execute]| {
                let (core, slot) = (slot / warps, slot % warps);
                let is_own = core * schedulers + slot % schedulers == index;
                is_own.then_some([cycle, slot / schedulers, pc, active, execute])
            });
        let kernel = kernel.for_core(config).unwrap();
        check_detail(data, detail, &kernel, &Vec::from_iter(own));
    }
}

fn check_detail(data: &Value, detail: &Value, kernel: &Kernel, issues: &[Issue]) {
    let cycles = detail["cycles"].as_u64().unwrap() as usize;
    let state = |label: &str| {
        list(&data["states"])
            .iter()
            .position(|it| it[0] == label)
            .unwrap() as i64
    };
    let held_by_scoreboard = [state("waiting for a result"), state("waiting for memory")];
    let mut seen = Vec::new();
    // The slot and the PC of each instruction that is in a collector, by cycle.
    let mut collected = vec![Vec::new(); cycles];
    for (slot, warp) in (0..).zip(list(&detail["warps"])) {
        let [states, stacks] = ["state", "stack"].map(|it| unrolled(&warp[it], cycles));
        let mut pending = vec![0; cycles];
        for row in list(&warp["instructions"]).iter().map(numbers) {
            let [
                pc,
                active,
                execute,
                entry,
                is_dropped,
                start,
                ref later @ ..,
            ] = row[..]
            else {
                panic!("{row:?} is too short");
            };
            let &[issue, queue, collect, ready, run, finish, end] = later else {
                panic!("{row:?} has the wrong stages");
            };
            assert!(later.iter().filter(|&&it| it >= 0).is_sorted(), "{row:?}");
            assert_eq!(is_dropped == 1, issue < 0, "{row:?}");
            if is_dropped == 1 {
                continue;
            }
            let last = start + issue + 3;
            seen.push([last, slot, pc, active, execute]);
            let is_second = issues.iter().any(|it| it[..3] == [last, slot, pc - 1]);
            assert_eq!(
                states[last as usize],
                [state("issuing"), pc - i64::from(is_second)]
            );
            assert_eq!(stacks[last as usize].last(), Some(&active));
            let unit = kernel.instruction(pc as u32).unwrap().opcode.unit();
            // A whole warp has no use for the mask of a `warp.sync`.
            let is_skipped =
                kernel.instruction(pc as u32).unwrap().opcode == Opcode::Synchronize && queue < 0;
            let is_sent = execute != 0 && unit != Opcode::Branch.unit() && !is_skipped;
            assert_eq!([queue >= 0, run >= 0, finish >= 0], [is_sent; 3], "{row:?}");
            let span =
                |from: i64, to: i64| (start + from) as usize..cycles.min((start + to) as usize);
            if is_sent {
                let entered = if collect >= 0 { collect } else { ready };
                span(entered, finish).for_each(|cycle| collected[cycle].push([slot, pc]));
            }
            if entry >= 0 {
                span(queue, end).for_each(|cycle| pending[cycle] += 1);
            }
        }
        for (state, pending) in states.iter().zip(pending) {
            assert!(
                pending > 0
                    || !state
                        .first()
                        .is_some_and(|it| held_by_scoreboard.contains(it))
            );
        }
    }
    seen.sort();
    assert_eq!(seen, issues);

    for track in list(&detail["collectors"])
        .iter()
        .flat_map(|it| list(&it["slots"]))
    {
        for (held, expected) in unrolled(track, cycles).iter().zip(&collected) {
            assert!(
                held.is_empty() || expected.contains(&[held[0], held[1]]),
                "{held:?}"
            );
        }
    }
}

/// Reads the log as the format's description says, and gives how many instructions retire.
fn check_konata(log: &str) -> u64 {
    let mut lines = log.lines().map(|line| Vec::from_iter(line.split('\t')));
    assert_eq!(lines.next().unwrap(), ["Kanata", "0004"]);
    let (mut stages, mut started, mut retired) = (HashMap::new(), 0, 0);
    for line in lines {
        match line[..] {
            ["C=", "0"] => {}
            ["C", cycles] => assert!(cycles.parse::<u64>().unwrap() > 0),
            ["I", id, _, _] => {
                assert_eq!(id, started.to_string());
                stages.insert(id, "");
                started += 1;
            }
            ["L", id, "0" | "1", _] => assert!(stages.contains_key(id)),
            ["S", id, "0", stage] => *stages.get_mut(id).unwrap() = stage,
            ["E", id, "0", stage] => assert_eq!(stages[id], stage),
            ["R", id, number, kind @ ("0" | "1")] => {
                assert_eq!(
                    (stages.remove(id).is_some(), number),
                    (true, &*retired.to_string())
                );
                retired += u64::from(kind == "0");
            }
            _ => panic!("{line:?} is no command"),
        }
    }
    assert!(stages.is_empty());
    retired
}

#[test]
fn the_report_and_the_log_agree_with_the_counters_and_the_trace() {
    let cores: [&[&str]; 4] = [
        &[],
        &[
            "warps=8",
            "divergence=its",
            "schedulers=2",
            "issue_width=2",
            "cores=2",
        ],
        &[
            "lanes=32",
            "scoreboard=bits",
            "collectors=1",
            "scheduler=lrr",
        ],
        &[
            "lanes=4",
            "bank_ports=single",
            "collectors=7",
            "scoreboard_entries=2",
        ],
    ];
    for settings in cores {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let recording = Recording::default()
            .window(0..u64::MAX)
            .konata(File::create(&log).unwrap());
        let config = Config::default().with(settings).unwrap();
        let mut device = Device::builder(&config)
            .probe(recording.probe())
            .build()
            .unwrap();
        let mut instructions = 0;
        for name in [
            "branches",
            "pixels",
            "transpose",
            "histogram",
            "dot",
            "bfs",
            "median",
            "softmax",
        ] {
            println!("{name} with {settings:?}");
            let example = Example::find(name).unwrap();
            let kernel = example.compile(&Default::default()).unwrap();
            // The whole launch must fit the window, which is shorter with several schedulers.
            let size = if name == "bfs" && config.cores() > 1 {
                10
            } else {
                100
            };
            let prepared = example.prepare(&mut device, size).unwrap();
            let (stats, issues) =
                launch(&mut device, &kernel, prepared.launch, &prepared.arguments);
            let data = data(&recording.page(|_| Some(example.cuda.to_owned())).unwrap());
            check_totals(&data, &stats);
            check_details(&data, &config, &kernel, &issues);
            instructions += stats.warp_instructions;
        }
        recording.finish_konata().unwrap();
        assert_eq!(
            check_konata(&fs::read_to_string(log).unwrap()),
            instructions
        );
    }
}

#[test]
fn a_window_shows_those_cycles_as_the_whole_does_and_keeps_the_totals() {
    // Wide accesses and a shuffle pass through a collector in parts.
    let text = ".param u64 data
        s2r r0, %tid.x
        lea r1, r0, 4, c[data]
        mov r2, 12
        again: ld.b128 r4, [r1]
        shfl r4, r0, 3
        st.b128 [r1], r4
        st.b64 [r1], r6
        sub r2, r2, 1
        setp.ne.u32 p0, r2, 0
        @p0 bra again
        exit";
    let kernel = heddle_isa::assemble("wide.s", text).unwrap();
    let config = Config::default()
        .with(["warps=2", "icache_bytes=128"])
        .unwrap();
    let [whole, part] = [0..u64::MAX, 1000..1300].map(|window| {
        let recording = Recording::default().window(window.clone());
        let mut device = Device::builder(&config)
            .probe(recording.probe())
            .build()
            .unwrap();
        let buffer = device.alloc::<u32>(4 * 64).unwrap();
        let (stats, issues) = launch(
            &mut device,
            &kernel,
            Launch::new(1, 64),
            &[(&buffer).into()],
        );
        let data = data(&recording.page(|_| None).unwrap());
        check_totals(&data, &stats);
        if window.start == 0 {
            check_details(&data, &config, &kernel, &issues);
        }
        data
    });
    assert_eq!(
        (&whole["profile"], &whole["listing"]),
        (&part["profile"], &part["listing"])
    );
    let tracks = |data: &Value, cycles| -> BTreeMap<_, _> {
        let paths = [
            "/slot",
            "/warps/1/state",
            "/warps/1/stack",
            "/collectors/1/slots/0",
            "/writes/0",
            "/beats/0",
        ];
        let track = |path| unrolled(data["details"][0].pointer(path).unwrap(), cycles);
        paths
            .map(|path| (path, track(path).split_off(cycles - 300)))
            .into()
    };
    assert_eq!(part["details"][0]["cycles"], 300);
    assert_eq!(tracks(&whole, 1300), tracks(&part, 300));
}
