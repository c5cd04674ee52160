//! The commands other than `run`.

use serde_json::json;

use crate::{Folder, SMALL, assert_contains};

#[test]
fn every_example_is_compiled_to_fit_the_small_core() {
    let folder = Folder::new();
    for example in heddle_testbenches::kernels::Example::ALL {
        let line = format!(
            "example {} --config small --backend model --size 300 --json",
            example.name
        );
        assert_eq!(folder.run(0, &line).json()["verified"], true, "{line}");
    }
}

#[test]
fn the_first_example_is_verified_and_checked() {
    let folder = Folder::new();
    assert_contains(&folder.run(0, "example").stdout, &["vecadd", "collatz"]);
    let parts = [
        "cycles",
        "IPC",
        "verified against plain Rust",
        "the RTL agrees with the model",
    ];
    assert_contains(&folder.run(0, "example vecadd").stdout, &parts);
    let unchecked = folder
        .run(
            0,
            "example vecadd --backend model --compiler clang -O0 --size 33",
        )
        .stdout;
    assert!(
        unchecked.contains("verified") && !unchecked.contains("checked"),
        "{unchecked}"
    );
    folder.refuses("example vecad", "vecadd");
}

#[test]
fn without_optimisation_more_instructions_run() {
    let folder = Folder::new();
    let count = |level| {
        let line = format!("example branches --backend model --json {level}");
        folder.run(0, &line).json()["warp_instructions"]
            .as_u64()
            .unwrap()
    };
    assert!(count("-O0") > count(""));
}

#[test]
fn a_textbook_case_prints_its_table_and_refuses_another_core() {
    let folder = Folder::new();
    let stack = "(-, G, 1111) (G, F, 0001) (G, B, 1110)";
    assert_contains(
        &folder
            .run(0, "example nested-branch --vcd stack.vcd")
            .stdout,
        &[stack],
    );
    assert_contains(&folder.read("stack.vcd"), &["reconvergence_pc"]);
    folder.refuses("example nested-branch --set lanes=1", "but not --set");
}

#[test]
fn an_example_with_a_wrong_result_fails_without_lockstep_too() {
    let line = "example vecadd --size 4 --no-check --plant-fault memory_request.payload.data:0";
    assert_contains(
        &Folder::new().run(1, line).stderr,
        &["the result is wrong", "sum[0]"],
    );
}

#[test]
fn compiled_assembly_runs_as_its_ptx_does() {
    let folder = Folder::new();
    let kernel = |name, value| {
        format!(
            ".entry {name}(.param .u64 out) {{ .reg .b64 %rd; .reg .b32 %r;
            ld.param.u64 %rd, [out]; mov.u32 %r, {value}; add.u32 %r, %r, 1; st.global.u32 [%rd], %r; }}\n"
        )
    };
    let header = ".version 6.4\n.target sm_75\n.address_size 64\n";
    folder.write(
        "k.ptx",
        format!("{header}{}{}", kernel("one", 0), kernel("answer", 41)),
    );
    folder.refuses("compile k.ptx", "answer");

    let printed = folder.run(0, "compile k.ptx --kernel answer").stdout;
    assert_contains(
        &printed,
        &[
            "// registers: ",
            "256 threads a block: 4 blocks",
            "1024 threads a block: 1 block",
        ],
    );
    let small = folder.run(0, "compile k.ptx --kernel answer --config small");
    assert_contains(&small.stdout, &["needs warps=32"]);
    folder.run(0, "compile k.ptx --kernel answer -o k.s");
    assert_eq!(folder.read("k.s"), printed);
    for file in ["k.ptx", "k.s"] {
        let line = format!("run {file} --kernel answer --backend model --arg out:u32:1 --json");
        assert_eq!(
            folder.run(0, &line).json()["buffers"][0]["values"],
            json!([42])
        );
    }
}

#[test]
fn the_printed_configuration_reads_back() {
    let folder = Folder::new();
    let printed = folder
        .run(0, "config --config classroom --set lanes=32")
        .stdout;
    assert_contains(&printed, &["\nlanes = 32\n", "\nwarps = 32\n", "# Takes "]);
    folder.write("core.toml", &printed);
    assert_eq!(folder.run(0, "config --config core.toml").stdout, printed);
}

#[test]
fn an_export_has_axi_ports_only_on_request() {
    let folder = Folder::new();
    let printed = folder.run(0, &format!("verilog -o rtl --bus axi4 {SMALL}"));
    assert_contains(&printed.stdout, &["The top module is heddle_top."]);
    assert_contains(
        &folder.read("rtl/heddle_top.v"),
        &[
            "module heddle_top (",
            " aclk,",
            " aresetn,",
            " m_axi_awaddr,",
            " irq",
            " s_axil_wdata,",
        ],
    );
    assert_contains(
        &folder.read("rtl/heddle_top_1.v"),
        &["memory_request_valid"],
    );

    folder.run(
        0,
        &format!("verilog -o rtl --bus litex {SMALL} --set memory_bytes=1MiB"),
    );
    assert_contains(&folder.read("rtl/heddle_litex.py"), &["def add_heddle"]);
    assert_contains(
        &folder.read("rtl/heddle_litex.txt"),
        &["\nsdram_bytes=1048576\n", "\nlanes=2\n"],
    );

    folder.run(0, &format!("verilog -o rtl {SMALL}"));
    assert!(folder.list("rtl").iter().all(|it| it.ends_with(".v")));
    assert!(!folder.read("rtl/heddle_top.v").contains("m_axi"));
    assert!(!folder.path("rtl/heddle_top_1.v").exists());
    folder.refuses("verilog -o rtl --bus wishbone", "axi4");
}

#[test]
fn an_export_replaces_an_earlier_one_and_nothing_else() {
    let folder = Folder::new();
    folder.run(0, &format!("verilog -o fresh {SMALL}"));
    let top = folder.read("fresh/heddle_top.v");
    assert!(top.contains("module heddle_top") && !top.contains("trace_0_running"));

    folder.run(
        0,
        &format!("verilog -o used {SMALL} --set scheduler=lrr --set scoreboard=bits"),
    );
    let mut expected = folder.list("fresh");
    assert!(
        folder
            .list("used")
            .iter()
            .any(|name| !expected.contains(name))
    );
    for (name, text) in [
        ("heddle_mine.v", "module heddle_mine (); endmodule"),
        ("heddle_top_copy.v", &top),
    ] {
        folder.write(&format!("used/{name}"), text);
        expected.push(name.to_owned());
    }
    expected.sort();
    folder.run(0, &format!("verilog -o used {SMALL}"));
    assert_eq!(folder.list("used"), expected);

    folder.write("heddle_top.v", "mine");
    folder.refuses(
        &format!("verilog -o . {SMALL}"),
        "not from an earlier export",
    );
    assert_eq!(
        folder.list("."),
        ["axpy.s", "fresh", "heddle_top.v", "used"]
    );
}

#[test]
fn a_testbench_runs_by_name_and_leaves_its_waveform() {
    let folder = Folder::new();
    let list = folder.run(0, "testbench --list").stdout;
    assert_eq!(list.lines().count(), heddle_testbenches::all().len());
    let outcome = folder.run(0, "testbench nested-branch --vcd waves");
    assert_contains(&outcome.stdout, &["nested-branch", "1 of 1 passed"]);
    assert_eq!(
        folder.list("waves"),
        ["nested-branch.gtkw", "nested-branch.vcd"]
    );
    assert_contains(
        &folder.read("waves/nested-branch.vcd"),
        &["$enddefinitions", "\n#100\n"],
    );
    folder.refuses("testbench nothing", "--list");
}
