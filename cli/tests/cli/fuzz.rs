use super::{Folder, assert_contains};

const CORE: &str = "--config small --set lanes=4 --set warps=4";

#[test]
fn a_seed_gives_the_same_totals_on_any_number_of_processors() {
    let folder = Folder::new();
    let [one, two] = [1, 2].map(|jobs| {
        let line = format!("fuzz --seed 5 --programs 4 --per-core 2 --jobs {jobs} --json {CORE}");
        let mut json = folder.run(0, &line).json();
        json["seconds"].take();
        json
    });
    assert_eq!(one, two);
    assert_eq!(one["programs"], 4);
    assert!(one["warp_instructions"].as_u64().unwrap() > 0);
    assert_eq!(folder.list("."), ["axpy.s"]);
}

#[test]
fn a_failure_is_shrunk_and_saved_with_the_command_that_replays_it() {
    let folder = Folder::new();
    // Only a multiplication uses this bit.
    let fault = "--plant-fault 'core.arithmetic.lanes[3].multiplier.product:40=1'";
    std::fs::create_dir_all(folder.path("my finds/fuzz-0-0")).unwrap();
    let json = folder
        .run(4, &format!("fuzz -o 'my finds' --json {CORE} {fault}"))
        .json();
    let error = &json["error"];
    assert_eq!(error["folder"], "my finds/fuzz-0-0.2");
    assert_eq!(folder.list("my finds/fuzz-0-0"), [""; 0]);

    let saved = |name| folder.read(&format!("my finds/fuzz-0-0.2/{name}"));
    let program = saved("program.s");
    assert!(program.lines().count() < 30, "{program}");
    assert_contains(&saved("failure.vcd"), &["$enddefinitions", "product"]);

    let command = error["command"].as_str().unwrap();
    let (change, replay) = command.split_once(" && heddle ").unwrap();
    assert_eq!(change, "cd -- 'my finds/fuzz-0-0.2'");
    let mut again = folder.command(&format!("{replay} --json"));
    let again = again.current_dir(folder.path("my finds/fuzz-0-0.2"));
    let again: serde_json::Value = serde_json::from_slice(&again.output().unwrap().stdout).unwrap();
    assert_eq!(again["error"]["status"], 4, "{again}");
    let cycle = format!("in cycle {}\n", again["error"]["cycle"]);
    assert_contains(&saved("failure.txt"), &[&cycle, replay]);
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::new();
    folder.refuses("fuzz --set registers=256", "need 384 `registers`");
    folder.refuses("fuzz --cuda --set shared_bytes=128", "1024 `shared_bytes`");
    folder.refuses("fuzz --set lane=4", "did you mean `lanes`");
    folder.refuses("fuzz --programs 0", "--programs");
    folder.refuses("fuzz --jobs 100000", "1 to 256");
    folder.refuses("fuzz -o axpy.s", "axpy.s is not a folder");
    folder.refuses("fuzz --plant-fault nothing:0", "`nothing`");
}
