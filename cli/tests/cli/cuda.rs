//! Running `.cu` files, with clang.

use serde_json::json;

use crate::{Folder, assert_contains};

/// The first buffer that a run on the model prints.
fn printed(folder: &Folder, line: &str) -> serde_json::Value {
    let outcome = folder.run(0, &format!("run --backend model --json {line}"));
    outcome.json()["buffers"][0]["values"].clone()
}

#[test]
fn a_whole_program_runs_its_kernel() {
    let folder = Folder::new();
    folder.write(
        "course.cu",
        include_str!("../../../compiler/tests/cuda/programs/course.cu"),
    );
    folder.write(
        "course.h",
        include_str!("../../../compiler/tests/cuda/programs/course.h"),
    );
    let expected: Vec<i32> = (0..100)
        .map(|level| (level * 3 - 10).clamp(0, 255))
        .collect();
    let line = "course.cu --grid 4 --arg iota:u8:100 --arg out:u8:100 --arg 100 --arg 3";
    assert_eq!(printed(&folder, line), json!(expected));
    folder.refuses("compile course.cu -o course.h", "course.h is an input");
}

#[test]
fn integer_intrinsics_match_plain_rust() {
    type Reference = fn(u32, u32) -> u32;
    fn wide(a: u32, b: u32) -> u64 {
        u64::from(a) << 32 | u64::from(b)
    }
    fn signed(a: u32) -> i64 {
        i64::from(a as i32)
    }
    let cases: &[(&str, Reference)] = &[
        ("min(a, b)", |a, b| a.min(b)),
        ("max((int)a, (int)b)", |a, b| {
            signed(a).max(signed(b)) as u32
        }),
        ("max((int)a, b)", |a, b| a.max(b)),
        ("abs((int)a | 1)", |a, _| {
            signed(a | 1).unsigned_abs() as u32
        }),
        ("__popc(a)", |a, _| a.count_ones()),
        ("__popcll(w)", |a, b| wide(a, b).count_ones()),
        ("__clz(a)", |a, _| a.leading_zeros()),
        ("__clzll(w)", |a, b| wide(a, b).leading_zeros()),
        ("__ffs(a)", |a, _| (a.trailing_zeros() + 1) % 33),
        ("__ffsll(w)", |a, b| (wide(a, b).trailing_zeros() + 1) % 65),
        ("__brev(a)", |a, _| a.reverse_bits()),
        ("__brevll(w)", |a, _| a.reverse_bits()),
        ("__byte_perm(a, b, 0x5432)", |a, b| {
            (wide(b, a) >> 16) as u32
        }),
        ("__hadd((int)a, (int)b)", |a, b| {
            ((signed(a) + signed(b)) >> 1) as u32
        }),
        ("__rhadd(a, b)", |a, b| {
            ((signed(a) + signed(b) + 1) >> 1) as u32
        }),
        ("__uhadd(a, b)", |a, b| a.midpoint(b)),
        ("__urhadd(a, b)", |a, b| {
            (u64::from(a) + u64::from(b)).div_ceil(2) as u32
        }),
        ("__umul24(a, b)", |a, b| {
            (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
        }),
        ("__mul24(a, b)", |a, b| {
            ((signed(a << 8) >> 8) * (signed(b << 8) >> 8)) as u32
        }),
        ("__mulhi(a, b)", |a, b| {
            ((signed(a) * signed(b)) >> 32) as u32
        }),
        ("__umulhi(a, b)", |a, b| {
            ((u64::from(a) * u64::from(b)) >> 32) as u32
        }),
        ("__umul64hi(w, w)", |a, b| {
            (u128::from(wide(a, b)).pow(2) >> 64) as u32
        }),
        ("__sad(a, b, 1)", |a, b| {
            (signed(a).abs_diff(signed(b)) + 1) as u32
        }),
        ("__usad(a, b, 1)", |a, b| a.abs_diff(b).wrapping_add(1)),
        ("__dp4a(a, 0x01010101u, b)", |a, b| {
            a.to_le_bytes()
                .into_iter()
                .fold(b, |sum, byte| sum.wrapping_add(byte.into()))
        }),
        ("__funnelshift_l(b, a, b)", |a, b| {
            (wide(a, b) << (b % 32) >> 32) as u32
        }),
        ("__funnelshift_rc(b, a, b)", |a, b| {
            (wide(a, b) >> b.min(32)) as u32
        }),
        ("make_uchar4(a, b, 0, 0).y + dim3(blockDim).y", |_, b| {
            (b & 0xff) + 1
        }),
    ];
    let values = [0, 1, 40, 0x8000_0000, 0x1234_5678, u32::MAX];
    let stores: String = cases
        .iter()
        .map(|(call, _)| format!("*out++ = {call};\n"))
        .collect();
    let count = cases.len();
    let folder = Folder::new();
    folder.write(
        "values.txt",
        values.map(|value| format!("{value}\n")).concat(),
    );
    folder.write(
        "k.cu",
        format!(
            "__global__ void k(const unsigned *in, unsigned *out) {{
                unsigned a = __ldg(in + blockIdx.x), b = in[threadIdx.x];
                unsigned long long w = (unsigned long long)a << 32 | b;
                out += (blockIdx.x * 6 + threadIdx.x) * {count};
                {stores}
            }}"
        ),
    );
    let line = format!(
        "k.cu --grid 6 --block 6 --arg in:u32:values.txt --arg out:u32:{}",
        36 * count
    );
    let results = printed(&folder, &line);
    for (pair, (a, b)) in values
        .into_iter()
        .flat_map(|a| values.map(|b| (a, b)))
        .enumerate()
    {
        for (index, (call, reference)) in cases.iter().enumerate() {
            assert_eq!(
                results[pair * count + index],
                reference(a, b),
                "{call} of {a:#x}, {b:#x}"
            );
        }
    }
}

#[test]
fn options_reach_the_compiler_whatever_the_file_is_called() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("my headers")).unwrap();
    folder.write("my headers/base.h", "#define BASE 100");
    folder.write(
        "-o it's $(x) é.cu",
        "#include <base.h>\ntemplate <class T, int N> __global__ void fill(T *p) {\n p[threadIdx.x] = BASE + N * STEP;\n}",
    );
    let line = |block| {
        format!(
            "-O0 -D STEP=2 -I 'my headers' --kernel 'fill<short, 8>' --block {block} --arg out:i16:2 -- \"-o it's $(x) é.cu\""
        )
    };
    assert_eq!(printed(&folder, &line(2)), json!([116, 116]));
    let fault = folder.run(3, &format!("run --backend model {}", line(3)));
    assert_contains(&fault.stderr, &["from -o it's $(x) é.cu:3 "]);
}

#[test]
fn ptx_and_assembly_run_as_their_source_does() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k(int *p) { *p = 42; }");
    folder.run(0, "compile k.cu --ptx -o k.ptx");
    folder.run(0, "compile k.cu -o k.s");
    for file in ["k.ptx", "k.s"] {
        assert_eq!(
            printed(&folder, &format!("{file} --arg out:i32:1")),
            json!([42])
        );
    }
}

#[test]
fn errors_in_cuda_exit_2() {
    let folder = Folder::new();
    folder.write(
        "k.cu",
        "__device__ int elsewhere(int); __global__ void k(int *p) {\n  *p = (long)OPERATION(*p);\n}",
    );
    folder.refuses(
        "run k.cu --compiler clang",
        "k.cu:2:14: error: use of undeclared identifier",
    );
    folder.refuses("run k.cu -DOPERATION=elsewhere", "error: k.cu:2:");
    folder.refuses("run k.cu --compiler gcc", "clang, nvcc, nvrtc");
}
