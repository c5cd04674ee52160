//! A folder that looks like a CUDA toolkit: `bin/nvcc`, `include` and `lib64`.
//!
//! An installed `heddle` is one file. So it carries the headers and the C library's source, and builds
//! this folder in its cache when it is first needed.

mod generated;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use heddle_compiler::cuda::{self, Installation};
use thiserror::Error;

use crate::SOCKET_VARIABLE;
use crate::calls::Api;

/// Thrust and CUB need this release or a near one.
const CLANG_RELEASE: u32 = 19;

/// The one library. It has every name in [`LIBRARY_NAMES`] too.
pub(crate) const LIBRARY: &str = "libheddle-cuda.so";
const LIBRARY_NAMES: [&str; 6] = [
    "libcuda.so",
    "libcuda.so.1",
    "libcudart.so",
    "libcudart.so.11.0",
    "libcudart.so.12",
    "libcudart.so.13",
];

/// It logs the files that a program reads.
const INPUTS_LIBRARY: &str = "libheddle-inputs.so";

/// The libraries again, for `LIBRARY_PATH`. CMake leaves a folder that is there out of its rules, which
/// would then work only under `heddle exec`.
const STUBS: &str = "lib64/stubs";

macro_rules! embed {
    ($folder:literal: $($name:literal)+) => {
        [$(($name, include_str!(concat!("../../", $folder, "/", $name)))),+]
    };
}

const HEADERS: [(&str, &str); 11] = embed!("include": "cuda.h" "cuda_runtime.h" "cuda_runtime_api.h" "omp.h" "nvToolsExt.h"
    "heddle-common.h" "heddle-prelude.h" "heddle-driver-types.h" "heddle-driver-refused.h"
    "heddle-runtime-types.h" "heddle-runtime-refused.h");

/// In the order in which they make one file.
const SOURCES: [(&str, &str); 9] = embed!("c": "library.h" "client.c" "registration.c" "runtime.c" "pools.c"
    "arrays.c" "textures.c" "driver.c" "driver-textures.c");

#[derive(Debug, Error)]
#[non_exhaustive]
pub enum ToolkitError {
    #[error("whole CUDA programs need clang: {0}. Install it with `apt install clang-19`")]
    NoClang(String),
    #[error("there is no home directory for Heddle's CUDA library; set HEDDLE_CACHE_DIR")]
    NoCache,
    #[error("cannot make Heddle's CUDA library in {}: {reason}", .folder.display())]
    Files { folder: PathBuf, reason: io::Error },
    #[error("clang cannot build Heddle's CUDA library:\n{0}")]
    Build(String),
}

pub struct Toolkit {
    root: PathBuf,
    pub(crate) clang: Installation,
}

impl Toolkit {
    /// Finds the folder, or builds it. `program` is the `heddle` that it is to call.
    pub fn open(program: &Path) -> Result<Self, ToolkitError> {
        let clang = Installation::clang_preferring(CLANG_RELEASE).map_err(ToolkitError::NoClang)?;
        let files = files(program);
        let texts = Vec::from_iter(
            files
                .iter()
                .flat_map(|(name, text)| [name.as_bytes(), text]),
        );
        let cache = heddle_engine::cache_folder().ok_or(ToolkitError::NoCache)?;
        let failed = |reason| ToolkitError::Files {
            folder: cache.clone(),
            reason,
        };
        let name = format!("cuda/{:08x}", heddle_isa::checksum(&texts.concat()));
        let root = std::path::absolute(cache.join(name)).map_err(failed)?;
        if !root.exists() {
            let staged = stage(&root, &files).map_err(failed)?;
            build(&clang, staged.path(), "library.c", LIBRARY)?;
            build(&clang, staged.path(), "inputs.c", INPUTS_LIBRARY)?;
            // Another process may have got there first, with the same files.
            (fs::rename(staged.path(), &root)
                .or_else(|error| root.exists().then_some(()).ok_or(error)))
            .map_err(failed)?;
        }
        Ok(Self { root, clang })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn headers(&self) -> PathBuf {
        self.root.join("include")
    }

    pub(crate) fn libraries(&self) -> PathBuf {
        self.root.join("lib64")
    }

    /// Has `command`, and all that it starts, append what they depend on to the file `log`, which must exist.
    /// `c/inputs.c` gives its form.
    pub fn log_inputs(&self, command: &mut Command, log: &Path) {
        // `LD_PRELOAD` cannot hold a path that has a space.
        let lists = [
            ("LD_LIBRARY_PATH", self.libraries()),
            ("LD_PRELOAD", INPUTS_LIBRARY.into()),
        ];
        lists
            .into_iter()
            .for_each(|(variable, first)| prepend(command, variable, first));
        command.env("HEDDLE_INPUTS_LOG", log);
    }

    /// Makes this the toolkit that `command`, and all that it starts, will find.
    pub fn lend_to(&self, command: &mut Command) {
        for (variable, folder) in [
            ("PATH", self.root.join("bin")),
            ("LD_LIBRARY_PATH", self.libraries()),
            // For a Makefile that compiles or links with the host's compiler.
            ("CPATH", self.headers()),
            ("LIBRARY_PATH", self.root.join(STUBS)),
            ("LD_RUN_PATH", self.libraries()),
        ] {
            prepend(command, variable, folder);
        }
        command
            .envs(["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"].map(|variable| (variable, &self.root)));
        command.env("CUDACXX", self.root.join("bin/nvcc"));
    }
}

/// Puts `first` at the start of the list of paths in a variable of the environment.
fn prepend(command: &mut Command, variable: &str, first: PathBuf) {
    let mut list = first.into_os_string();
    list.extend(
        env::var_os(variable)
            .iter()
            .flat_map(|rest| [OsStr::new(":"), rest]),
    );
    command.env(variable, list);
}

/// Each file's path in the folder, and its contents.
fn files(program: &Path) -> Vec<(String, Vec<u8>)> {
    let mut headers = cuda::device_headers();
    headers.extend(HEADERS.map(|(name, text)| (name, text.to_owned())));
    headers.extend([
        ("nvtx3/nvToolsExt.h", "#include <nvToolsExt.h>\n".to_owned()),
        ("heddle-runtime-enums.h", generated::runtime_enums()),
        ("heddle-driver-enums.h", generated::driver_enums()),
        (
            "heddle-runtime-calls.h",
            generated::declarations(Api::Runtime),
        ),
        (
            "heddle-driver-calls.h",
            generated::declarations(Api::Driver),
        ),
        (
            "heddle-internal-calls.h",
            generated::declarations(Api::Internal),
        ),
    ]);
    for name in cuda::runtime_header_names() {
        if headers.iter().all(|(known, _)| *known != name) {
            headers.push((name, "#include <cuda_runtime.h>\n".to_owned()));
        }
    }
    let mut files = Vec::from_iter(
        headers
            .into_iter()
            .map(|(name, text)| (format!("include/{name}"), text.into())),
    );

    // Every byte of the path is escaped, so that it stays a string whatever it holds.
    let path = program.as_os_str().as_bytes();
    let escaped = String::from_iter(path.iter().map(|byte| format!("\\{byte:03o}")));
    let mut library = format!(
        "#define HEDDLE_PROGRAM \"{escaped}\"\n#define HEDDLE_SOCKET_VARIABLE \"{SOCKET_VARIABLE}\"\n"
    );
    library += &generated::lists();
    library.extend(SOURCES.map(|(name, text)| format!("#line 1 \"{name}\"\n{text}")));
    files.push((
        "library.c".to_owned(),
        (library + &generated::entry_points()).into(),
    ));

    files.push((
        "inputs.c".to_owned(),
        include_bytes!("../../c/inputs.c").into(),
    ));

    let quoted = shlex::bytes::try_quote(path).unwrap_or_default();
    files.push((
        "bin/nvcc".to_owned(),
        [b"#!/bin/sh\nexec ", &*quoted, b" cc \"$@\"\n"].concat(),
    ));
    // CMake knows a toolkit by this folder.
    files.push(("nvvm/libdevice/empty".to_owned(), Vec::new()));
    // Build systems link these by name.
    for name in ["cudart_static", "cudadevrt"] {
        let script = |folder| {
            (
                format!("{folder}/lib{name}.a"),
                format!("INPUT({LIBRARY})\n").into(),
            )
        };
        files.extend(["lib64", STUBS].map(script));
    }
    files
}

/// Writes the files to a new folder beside `root`.
fn stage(root: &Path, files: &[(String, Vec<u8>)]) -> io::Result<tempfile::TempDir> {
    let parent = root.parent().unwrap_or(root);
    fs::create_dir_all(parent)?;
    let staged = tempfile::tempdir_in(parent)?;
    for (name, contents) in files {
        let path = staged.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(path, contents)?;
    }
    fs::set_permissions(
        staged.path().join("bin/nvcc"),
        fs::Permissions::from_mode(0o755),
    )?;
    symlink("lib64", staged.path().join("lib"))?;
    for name in LIBRARY_NAMES {
        symlink(LIBRARY, staged.path().join("lib64").join(name))?;
    }
    for name in [LIBRARY, "libcuda.so", "libcudart.so"] {
        symlink(
            Path::new("..").join(LIBRARY),
            staged.path().join(STUBS).join(name),
        )?;
    }
    Ok(staged)
}

fn build(
    clang: &Installation,
    folder: &Path,
    source: &str,
    library: &str,
) -> Result<(), ToolkitError> {
    let mut command = clang.driver();
    command.current_dir(folder).args([
        "-shared",
        "-fPIC",
        "-O1",
        "-std=gnu17",
        "-w",
        "-Iinclude",
        source,
    ]);
    command
        .args(["-Wl,-Bsymbolic,-z,nodelete", "-lpthread", "-ldl", "-o"])
        .arg(format!("lib64/{library}"));
    let output = command.arg(format!("-Wl,-soname,{library}")).output();
    let output = output.map_err(|error| ToolkitError::Build(error.to_string()))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(ToolkitError::Build(
            String::from_utf8_lossy(&output.stderr).into_owned(),
        )),
    }
}
