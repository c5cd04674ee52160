//! Installs the package in a folder, as pip would, and runs the tests in Python on that.
#![cfg(target_os = "linux")]

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const SCRIPT: &str = "#!/usr/bin/env python3
from heddle._command import main
raise SystemExit(main())
";

fn passes(module: &str) {
    let (source, site) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    let [package, metadata, script] =
        ["heddle", "heddle_gpu-0.dist-info", "bin/heddle"].map(|it| site.path().join(it));
    for folder in [&package, &metadata, &site.path().join("bin")] {
        fs::create_dir(folder).unwrap();
    }
    for file in fs::read_dir(source.join("heddle")).unwrap().flatten() {
        symlink(file.path(), package.join(file.file_name())).unwrap();
    }
    let native = env::current_exe()
        .unwrap()
        .with_file_name("libheddle_python.so");
    symlink(native, package.join("_native.so")).unwrap();
    fs::write(metadata.join("METADATA"), "Name: heddle-gpu\nVersion: 0\n").unwrap();
    fs::write(metadata.join("RECORD"), "bin/heddle,,\n").unwrap();
    fs::write(&script, SCRIPT).unwrap();
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();

    let output = Command::new("python3")
        .args(["-m", "unittest", module])
        .env(
            "PYTHONPATH",
            env::join_paths([site.path(), &source.join("tests")]).unwrap(),
        )
        .current_dir(source.join("tests"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .output()
        .unwrap_or_else(|error| panic!("python3: {error}; run scripts/test"));
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !printed.contains("Ran 0 tests"),
        "{printed}\nIf a tool is missing, run scripts/test."
    );
}

#[test]
fn launches() {
    passes("test_launches");
}

#[test]
fn sweeps() {
    passes("test_sweeps");
}

#[test]
fn the_notebook_and_zigs_clang() {
    passes("test_student");
}
