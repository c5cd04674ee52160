//! The headers that stand in for those that a compiler lacks.

use super::Compiler;
use super::program::Stage;

/// A header that is not the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Of C, C++ or the operating system.
    System,
    /// Of the CUDA toolkit.
    Toolkit,
    /// Of the toolkit too, but declaring what not every kernel needs. This is our file for it.
    Extension(&'static str),
    /// Of a library that only host code calls, and not found.
    Library,
    /// The same, if the library's header includes `cuda_fp16.h` and `cuda_bf16.h`.
    LibraryWithHalves,
    /// Of a library of device code that comes with nvcc, and not found.
    DeviceLibrary,
}

const TOOLKIT: &str = "builtin_types.h cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h \
    device_atomic_functions.h device_functions.h device_launch_parameters.h driver_types.h \
    math_functions.h vector_functions.h vector_types.h channel_descriptor.h cuda_texture_types.h \
    device_types.h host_defines.h sm_20_atomic_functions.h sm_20_intrinsics.h sm_30_intrinsics.h \
    sm_32_intrinsics.h sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h \
    texture_fetch_functions.h texture_types.h surface_functions.h surface_types.h \
    surface_indirect_functions.h texture_indirect_functions.h cuda_surface_types.h";

/// Our file, the toolkit's headers for which it stands, and its text.
const EXTENSIONS: [(&str, &str, &str); 6] = [
    (
        "heddle-half-types.h",
        "cuda_fp16.hpp cuda_bf16.hpp",
        include_str!("half_types.h"),
    ),
    ("heddle-mma.h", "mma.h", include_str!("mma.h")),
    ("heddle-complex.h", "cuComplex.h", include_str!("complex.h")),
    (
        "heddle-groups.h",
        "cooperative_groups.h cooperative_groups/memcpy_async.h cooperative_groups/reduce.h \
         cooperative_groups/scan.h",
        include_str!("groups.h"),
    ),
    (
        "heddle-half.h",
        "cuda_bf16.h cuda_fp16.h",
        include_str!("half.h"),
    ),
    (
        "heddle-constants.h",
        "math_constants.h",
        include_str!("constants.h"),
    ),
];

/// An entry that ends in `/` stands for all that is in that folder.
const LIBRARIES: &str = "EGL/ GL/ GLES3/ GLFW/ GLUT/ OpenGL/ SDL2/ X11/ boost/ opencv2/ \
    ATen/ c10/ pybind11/ torch/ Python.h \
    conio.h cuda_gl_interop.h direct.h io.h png.h wb.h windows.h Windows.h \
    cufft.h curand.h cutil.h cutil_inline.h helper_cuda.h helper_functions.h helper_image.h \
    helper_string.h helper_timer.h mpi.h omp.h nvToolsExt.h nvml.h nvtx3/nvToolsExt.h \
    nvtx3/nvToolsExtCudaRt.h";

const LIBRARIES_WITH_HALVES: &str =
    "cublas.h cublasLt.h cublas_v2.h cudnn.h cusolverDn.h cusparse.h nccl.h";

const DEVICE_LIBRARIES: &str = "cub/ cuda/ thrust/ cuda_fp8.h cuda_pipeline.h curand_kernel.h";

/// Each is `<name.h>` and `<cname>`.
const C: &str = "assert ctype errno fenv float inttypes limits locale math setjmp signal stdarg \
    stdbool stddef stdint stdio stdlib string time wchar";

const OTHER: &str = "algorithm array atomic bitset chrono complex condition_variable deque exception \
    filesystem fstream functional future initializer_list iomanip ios iosfwd iostream istream iterator \
    limits list map memory mutex new numeric optional ostream queue random ratio regex set sstream stack \
    stdexcept string string_view thread tuple type_traits typeinfo unordered_map unordered_set utility \
    valarray variant vector fcntl.h getopt.h malloc.h memory.h pthread.h strings.h unistd.h \
    sys/mman.h sys/resource.h sys/stat.h sys/time.h sys/types.h \
    any charconv execution forward_list shared_mutex streambuf system_error \
    alloca.h dirent.h dlfcn.h err.h glob.h immintrin.h libgen.h netdb.h poll.h sched.h semaphore.h \
    spawn.h termios.h x86intrin.h xmmintrin.h";

/// These hold the system's headers, unless the user has a folder of the same name.
const SYSTEM_FOLDERS: &str = "arpa/ bits/ linux/ netinet/ sys/";

const EMPTY: &str = "heddle-empty.h";
const STANDARD: &str = "heddle-standard.h";
const LIBRARY: &str = "heddle-library.h";
const LIBRARY_WITH_HALVES: &str = "heddle-library-halves.h";

const FOR_CLANG: [(&str, &str); 14] = [
    ("heddle-language.h", include_str!("language.h")),
    ("heddle-vectors.h", include_str!("vectors.h")),
    ("heddle-intrinsics.h", include_str!("intrinsics.h")),
    (
        "heddle-maths-intrinsics.h",
        include_str!("maths_intrinsics.h"),
    ),
    ("heddle-maths-basic.h", include_str!("maths_basic.h")),
    ("heddle-maths-wide.h", include_str!("maths_wide.h")),
    ("heddle-maths-generic.h", include_str!("maths_generic.h")),
    ("heddle-maths-float.h", include_str!("maths_float.h")),
    ("heddle-maths.h", include_str!("maths.h")),
    ("heddle-simd.h", include_str!("simd.h")),
    ("heddle-dpx.h", include_str!("dpx.h")),
    ("heddle-texture-types.h", include_str!("texture_types.h")),
    ("heddle-textures.h", include_str!("textures.h")),
    ("heddle-runtime.h", include_str!("runtime.h")),
];

/// The headers of device code, for a toolkit whose host code really runs: each one's name and text.
///
/// A CUDA file needs `heddle-device.h` before anything else. The runtime API is not among them.
pub fn device_headers() -> Vec<(&'static str, String)> {
    let own = FOR_CLANG
        .iter()
        .filter(|(name, _)| *name != "heddle-runtime.h");
    let include = |name| format!("#include <{name}>\n");
    let mut files = vec![
        (
            "heddle-device.h",
            own.clone().map(|(name, _)| include(*name)).collect(),
        ),
        ("heddle-int128.h", include_str!("int128.h").to_owned()),
    ];
    files.extend(own.map(|&(name, text)| (name, text.to_owned())));
    for (file, names, text) in EXTENSIONS {
        files.push((file, text.to_owned()));
        files.extend(names.split(' ').map(|name| {
            (
                name,
                ["math.h", "cuda_runtime.h", file].map(include).concat(),
            )
        }));
    }
    files
}

/// The names by which programs include the runtime API, and what needs no header of its own.
pub fn runtime_header_names() -> impl Iterator<Item = &'static str> {
    TOOLKIT.split(' ')
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|entry| entry == name || entry.ends_with('/') && name.starts_with(entry))
}

/// The kind of a header that `-I` did not lead to.
pub(super) fn library(name: &str) -> Option<Kind> {
    let lists = [
        (SYSTEM_FOLDERS, Kind::System),
        (LIBRARIES, Kind::Library),
        (LIBRARIES_WITH_HALVES, Kind::LibraryWithHalves),
        (DEVICE_LIBRARIES, Kind::DeviceLibrary),
    ];
    (lists.into_iter()).find_map(|(list, kind)| is_in(list, name).then_some(kind))
}

/// The kind of a header that is never taken from `-I`.
pub(super) fn kind(name: &str) -> Option<Kind> {
    let stem = name.strip_suffix(".h").or_else(|| name.strip_prefix('c'));
    if is_in(TOOLKIT, name) {
        Some(Kind::Toolkit)
    } else if name == "helper_gl.h" {
        // It belongs to NVIDIA's samples, and cannot be read without OpenGL's headers.
        Some(Kind::Library)
    } else if let Some((file, ..)) = EXTENSIONS.iter().find(|(_, names, _)| is_in(names, name)) {
        Some(Kind::Extension(file))
    } else {
        (is_in(OTHER, name) || stem.is_some_and(|stem| is_in(C, stem))).then_some(Kind::System)
    }
}

/// The file to include in place of a header, unless the compiler has the real one.
pub(super) fn stand_in(kind: Kind, compiler: Compiler) -> Option<&'static str> {
    match (compiler, kind) {
        (_, Kind::Library) | (Compiler::Nvcc, Kind::LibraryWithHalves) => Some(LIBRARY),
        (_, Kind::LibraryWithHalves) => Some(LIBRARY_WITH_HALVES),
        (Compiler::Nvcc, _) | (Compiler::Clang, Kind::System) => None,
        (_, Kind::Extension(file)) => Some(file),
        (_, Kind::DeviceLibrary) => Some(LIBRARY),
        (Compiler::Clang, Kind::Toolkit) => Some(EMPTY),
        (Compiler::Nvrtc, _) => Some(STANDARD),
    }
}

/// The names and texts of a compiler's headers. The user's `macros` come after ours are read.
pub(super) fn files(
    compiler: Compiler,
    macros: &str,
    has_int128: bool,
) -> Vec<(&'static str, String)> {
    let mut files = vec![
        (EMPTY, String::new()),
        (STANDARD, include_str!("standard.h").to_owned()),
        (LIBRARY, include_str!("library.h").to_owned()),
        (
            LIBRARY_WITH_HALVES,
            format!("#include \"{LIBRARY}\"\n#include \"heddle-half.h\"\n"),
        ),
    ];
    files.extend(EXTENSIONS.map(|(name, _, text)| (name, text.to_owned())));
    let mut prelude = String::new();
    if compiler != Compiler::Nvcc {
        prelude += include_str!("implicit.h");
    }
    if compiler == Compiler::Nvrtc {
        prelude += include_str!("nvrtc.h");
        if cfg!(target_os = "linux") {
            // Portable host code ends in `#error` if it knows no system.
            prelude += "#define __linux__ 1\n#define __unix__ 1\n";
        }
    }
    if compiler == Compiler::Clang {
        for (name, text) in FOR_CLANG {
            prelude += &format!("#include \"{name}\"\n");
            files.push((name, text.to_owned()));
        }
        // These stay in the PTX whether or not they are called.
        if has_int128 {
            prelude += include_str!("int128.h");
        }
    }
    files.push((Stage::PRELUDE, prelude + macros + include_str!("assert.h")));
    files
}
