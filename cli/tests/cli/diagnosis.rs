//! `--sanitize`, the profile, `--memory-trace` and `heddle compare`.

use crate::{Folder, SMALL, assert_contains};

const RACY: &str = "__global__ void k(int *y) {
    __shared__ int s[32];
    s[threadIdx.x] = y[threadIdx.x * 16];
    y[512 + threadIdx.x] = s[31 - threadIdx.x];
}";

#[test]
fn a_race_is_a_warning_in_lockstep_and_an_error_for_the_sanitizer() {
    let folder = Folder::new();
    folder.write("k.cu", RACY);
    let line = format!("run k.cu --arg out:i32:544:y.csv {SMALL}");
    for options in ["--sanitize", "--sanitize --backend model"] {
        let outcome = folder.run(3, &format!("{line} {options} --json"));
        assert_contains(
            &outcome.stderr,
            &[
                "writes it at k.cu:3",
                "the sanitizer found a bug, at k.cu:4",
            ],
        );
        assert_eq!(outcome.json()["warnings"][0]["kind"], "race");
        assert_eq!(folder.list("."), ["axpy.s", "k.cu"]);
    }
    assert_contains(
        &folder
            .run(2, &format!("{line} --sanitize --no-check"))
            .stderr,
        &["cannot be used with"],
    );

    let summary = folder.run(0, &line).stdout;
    assert_contains(
        &summary,
        &[
            "✗ the kernel has a bug",
            "1. k.cu:3, about",
            "32.0 sectors of 32 bytes, where 4.0 would do",
        ],
    );
    let json = folder.run(0, &format!("{line} --json")).json();
    let brief = |it: &serde_json::Value| format!("{} {}", it["kind"], it["line"]);
    let warnings = Vec::from_iter(json["warnings"].as_array().unwrap().iter().map(brief));
    assert_eq!(warnings, [r#""race" 4"#, r#""uncoalesced" 3"#]);
}

#[cfg(unix)]
#[test]
fn the_sanitizer_follows_a_programs_allocations() {
    let folder = Folder::new();
    folder.write(
        "p.cu",
        "__global__ void add(int *x) { x[threadIdx.x] += 1; }
        int main(int argc, char **argv) {
            int *x, *y;
            cudaMalloc(&x, 128);
            if (*argv[1] != 'b') cudaMemset(x, 0, 128);
            if (*argv[1] == 'f') cudaFree(x), cudaMalloc(&y, 128);
            add<<<1, 32>>>(x);
        }",
    );
    folder.run(0, "cc p.cu -o p");
    for (status, case, part) in [
        (0, "sound", "add"),
        (
            3,
            "blank",
            "never written is loaded, from offset 0 of argument 0",
        ),
        (3, "freed", "has been freed"),
    ] {
        let outcome = folder.run(
            status,
            &format!("exec --backend model --sanitize ./p {case}"),
        );
        assert_contains(&outcome.stderr, &[part]);
    }
    folder.run(0, "exec --backend model ./p blank");
}

#[test]
fn the_memory_trace_has_each_threads_accesses_on_either_backend() {
    let folder = Folder::new();
    for backend in ["rtl", "model"] {
        folder.run(0, &format!(
            "run axpy.s --grid 2 --block 3 --arg 0 --arg iota:u32:3 --arg out:u32:3 {SMALL} --backend {backend} --memory-trace m.csv"
        ));
        let text = folder.read("m.csv");
        let mut rows = text.lines().map(|row| row.split_once(',').unwrap().1);
        assert_eq!(
            rows.next(),
            Some("block_x,block_y,block_z,thread,pc,kind,space,address,bytes")
        );
        let mut expected = Vec::new();
        for block in 0..2 {
            // The first buffer follows the guard page, and the second a gap.
            for (pc, kind, start) in [(2, "load", 4096), (3, "load", 4608), (5, "store", 4608)] {
                expected.extend((0..3).map(|thread| {
                    format!(
                        "{block},0,0,{thread},{pc},{kind},global,{},4",
                        start + 4 * thread
                    )
                }));
            }
        }
        assert_eq!(Vec::from_iter(rows), expected);
    }
}

#[test]
fn only_whole_reports_can_be_compared() {
    let folder = Folder::new();
    folder.run(
        0,
        &format!(
            "run axpy.s --block 2 --arg 1 --arg iota:u32:2 --arg out:u32:2 {SMALL} --report a.html"
        ),
    );
    let page = folder.read("a.html");
    let data = page.find("class=\"launch\"").unwrap();
    folder.write("cut.html", &page[..data + 200]);
    folder.write(
        "saved.html",
        format!("\u{feff}{}", page.replace('\n', "\r\n")),
    );
    for other in ["cut.html", "axpy.s"] {
        folder.refuses(
            &format!("compare a.html {other} --report both.html"),
            "is not a whole report",
        );
    }
    folder.refuses("compare a.html saved.html --report a.html", "is an input");
    folder.run(0, "compare a.html saved.html --report both.html");
    assert_eq!(
        folder.read("both.html").matches("class=\"launch\"").count(),
        2
    );
}
