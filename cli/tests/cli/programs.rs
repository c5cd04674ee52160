//! Whole programs, as their users build and run them. Each program checks its own results.

use std::process::Command;
use std::{env, fs};

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use crate::{Folder, Outcome, assert_contains};

/// Between them, these make every supported call.
const API_PROGRAMS: [&str; 5] = [
    "devices.cu",
    "memory.cu",
    "graphs.cu",
    "textures.cu",
    "driver.c",
];

/// The calls that no argument can make fail.
const INFALLIBLE: &str = "cudaDeviceReset cudaThreadExit cudaDeviceGetStreamPriorityRange \
    cudaProfilerStart cudaProfilerStop";

/// `runner` is what comes between `exec` and the built program.
fn passes(source: &str, runner: &str) -> Outcome {
    let folder = Folder::new();
    folder.take("check.h");
    folder.take(source);
    folder.run(0, &format!("cc -Xcompiler -fopenmp {source} -o program"));
    let outcome = folder.run(0, &format!("exec {runner} ./program"));
    assert_eq!(outcome.stdout, "passed\n", "{}", outcome.stderr);
    outcome
}

#[test]
fn devices_launches_streams_and_events_follow_cuda() {
    let messages = passes("devices.cu", "--backend model").stderr;
    let parts = [
        "in kernel `insist`: assertion failed: `value == 1`",
        "devices.cu:9",
        "Argument 0 points to the host's memory",
        "so those times are guesses",
    ];
    assert_contains(&messages, &parts);
    let refusal = "does not support `cudaDeviceEnablePeerAccess`";
    assert_eq!(messages.matches(refusal).count(), 1);
}

#[test]
fn every_kind_of_memory_works_on_the_rtl() {
    passes("memory.cu", "--backend rtl");
}

#[test]
fn the_host_and_the_device_share_variables_and_pointers() {
    passes("variables.cu", "--backend model");
}

#[test]
fn textures_and_surfaces_follow_cuda_with_the_unit_and_without() {
    passes("textures.cu", "--set texture_units=1");
    let messages = passes("textures.cu", "--backend model").stderr;
    assert_contains(&messages, &["surface"]);
}

#[test]
fn graphs_follow_cuda() {
    passes("graphs.cu", "--backend model");
}

#[test]
fn the_driver_follows_cuda_and_tells_foreign_binaries_to_rebuild() {
    let messages = passes("driver.c", "--backend model").stderr;
    assert_contains(
        &messages,
        &[
            "machine code for NVIDIA's GPUs",
            "linked to NVIDIA's CUDA runtime",
        ],
    );
}

#[test]
fn each_supported_call_has_a_test_of_an_error() {
    let read = |name| {
        fs::read_to_string(format!(
            "{}/tests/programs/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
    };
    let text = API_PROGRAMS.map(|name| read(name).unwrap()).concat();
    let page = heddle_runtime::manual_page();
    let (_, supported) = page.split_once("## Supported").unwrap();
    let (supported, _) = supported.split_once("## Not").unwrap();
    let is_tested = |name: &&str| {
        let has = |check| text.contains(&format!("{check}({name}("));
        ["INVALID", "BAD_HANDLE", "BAD_DEVICE", "GIVES"]
            .into_iter()
            .any(has)
            || INFALLIBLE.split(' ').any(|it| it == *name) && has("OK")
    };
    let (tested, untested): (Vec<_>, Vec<_>) =
        supported.split('`').skip(1).step_by(2).partition(is_tested);
    assert!(tested.len() > 200 && untested.is_empty(), "{untested:?}");
}

#[test]
fn the_headers_serve_the_host_too() {
    passes("language.cu", "--backend model");
}

#[test]
fn thrust_sorts_and_cub_scans_and_the_sanitizer_finds_nothing() {
    passes("thrust.cu", "--backend model --sanitize");
}

/// 3 * (1 + 4 + ... + 100) + 3 * 10, from the GPU and from the host.
const SHAPES: &str = "1185 1185 cudaSuccess\n";

#[test]
fn an_old_makefile_builds_a_program_that_runs_by_itself() {
    let folder = Folder::new();
    folder.take("project");
    folder.run(0, "exec make -C project");
    let output = Command::new(folder.path("project/shapes")).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), SHAPES);
    assert_contains(&folder.read("project/sum.d"), &["src/shapes.h"]);
}

#[test]
fn a_cmake_project_builds_and_runs() {
    let folder = Folder::new();
    folder.take("project");
    folder.run(0, "exec cmake -S project -B build");
    let build = Command::new("cmake")
        .arg("--build")
        .arg(folder.path("build"))
        .output()
        .unwrap();
    assert!(build.status.success(), "{build:?}");
    assert_eq!(
        folder.run(0, "exec --backend model build/shapes").stdout,
        SHAPES
    );
}

#[test]
fn tinygrad_trains_with_the_losses_of_the_cpu() {
    let folder = Folder::new();
    folder.take("tinygrad/train.py");
    let losses = |device: &str| -> Vec<f64> {
        let line =
            format!("exec --stats stats.json env CACHELEVEL=0 DEV={device} python3 train.py");
        serde_json::from_value(folder.run(0, &line).json()).unwrap()
    };
    let (expected, found) = (losses("PYTHON"), losses("CUDA:PTX"));
    assert!(expected.len() == 5 && expected[4] < expected[0] / 2.0);
    assert_eq!(found.len(), 5);
    for (expected, found) in expected.iter().zip(&found) {
        assert!((expected - found).abs() < 1e-5, "{expected} and {found}");
    }
    // The first kernel is `inputs @ hidden`. tinygrad names it for the 12 terms of each sum.
    let product = &folder.launches()[0];
    assert!(product["kernel"].as_str().unwrap().ends_with("_12"));
    assert!(
        product["backend"] == "rtl" && product["checked"] == true && product["estimated"] == false
    );
}

#[test]
fn tinygrad_multiplies_halves_on_the_tensor_core() {
    let folder = Folder::new();
    folder.take("tinygrad/halves.py");
    let line = "exec --backend rtl --set half=true --set tensor_cores=1 --stats stats.json env CACHELEVEL=0 DEV=CUDA:PTX python3 halves.py";
    assert_eq!(folder.run(0, line).stdout, "True\n");
    let uses_it =
        |launch: &serde_json::Value| launch["counters"]["tensor_beats"].as_u64() > Some(0);
    assert!(folder.launches().iter().any(uses_it));
}

const SQUARES: &str = ".version 7.0
.target sm_75
.address_size 64
.entry squares(.param .u64 cells) {
    .reg .b32 n; .reg .b64 p;
    mov.u32 n, %tid.x; ld.param.u64 p, [cells]; mad.wide.u32 p, n, 4, p;
    mul.lo.u32 n, n, n; st.global.u32 [p], n; ret;
}";

/// The test runs itself again under `heddle exec`, and is then cudarc's user.
#[test]
fn cudarc_launches_a_kernel() {
    if env::var_os(heddle_runtime::SOCKET_VARIABLE).is_none() {
        let (folder, own) = (Folder::new(), env::current_exe().unwrap());
        let own = shlex::try_quote(own.to_str().unwrap()).unwrap();
        folder.run(
            0,
            &format!("exec --backend model --stats stats.json {own} cudarc_launches"),
        );
        return assert_eq!(folder.launches()[0]["kernel"], "squares");
    }
    let context = CudaContext::new(0).unwrap();
    let module = context.load_module(Ptx::from_src(SQUARES)).unwrap();
    let (stream, kernel) = (
        context.default_stream(),
        module.load_function("squares").unwrap(),
    );
    let mut cells = stream.alloc_zeros::<u32>(5).unwrap();
    let launch = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (4, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: the kernel takes one pointer, and writes four of the five cells.
    unsafe {
        stream
            .launch_builder(&kernel)
            .arg(&mut cells)
            .launch(launch)
    }
    .unwrap();
    assert_eq!(stream.clone_dtoh(&cells).unwrap(), [0, 1, 4, 9, 0]);
}
