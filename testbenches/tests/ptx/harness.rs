//! Runs small pieces of PTX.

use std::fmt::Write;

use fastrand::Rng;
use heddle_compiler::{Options, compile};
use heddle_isa::{Config, Kernel, Launch};
use heddle_sim::{Argument, Backend, Device, Element, Error};
use heddle_testbenches::with_every_unit;

pub const HEADER: &str = ".version 8.8\n.target sm_90\n.address_size 64\n";

/// A kernel in which `%data` points to the buffer, `%t` is `%tid.x`, and `%r0`, `%h0`, `%d0` and
/// `%p0` onwards are registers of 32, 16 and 64 bits and predicates. `body` starts on line 5.
pub fn kernel(body: &str) -> String {
    kernel_with("", body)
}

/// The same, with more parameters after the buffer.
pub fn kernel_with(parameters: &str, body: &str) -> String {
    format!(
        "{HEADER}.entry k(.param .u64 data {parameters}) {{ .reg .b64 %data, %d<20>; .reg .b32 %t, %r<300>; \
         .reg .b16 %h<20>; .reg .pred %p<40>; ld.param.u64 %data, [data]; mov.u32 %t, %tid.x;\n{body}\n}}\n"
    )
}

pub fn build(ptx: impl AsRef<[u8]>, optimize: bool) -> Kernel {
    build_with(ptx, &Options::default().optimize(optimize))
}

pub fn build_with(ptx: impl AsRef<[u8]>, options: &Options) -> Kernel {
    compile("k.ptx", ptx, options).unwrap_or_else(|error| panic!("{error}"))
}

/// Optimised and not. If an optional unit could take part, both with the units and as sequences.
pub fn builds(ptx: impl AsRef<[u8]>) -> Vec<Kernel> {
    let text = String::from_utf8_lossy(ptx.as_ref());
    let has_unit = ["f64", "f16", "mma.", "tex."]
        .iter()
        .any(|it| text.contains(it));
    let cores = [Config::default()]
        .into_iter()
        .chain(has_unit.then(with_every_unit));
    let both = |core| {
        [true, false].map(|it| build_with(&ptx, &Options::default().optimize(it).for_core(&core)))
    };
    cores.flat_map(both).collect()
}

/// Launches a kernel whose first parameter points to `data`, and gives that buffer back.
pub fn launch<T: Element>(
    kernel: &Kernel,
    launch: Launch,
    data: &[T],
    more: &[Argument],
) -> Result<Vec<T>, Error> {
    launch_on("stack", kernel, launch, data, more)
}

fn launch_on<T: Element>(
    divergence: &str,
    kernel: &Kernel,
    launch: Launch,
    data: &[T],
    more: &[Argument],
) -> Result<Vec<T>, Error> {
    let config = with_every_unit()
        .with([format!("divergence={divergence}")])
        .unwrap();
    let mut device = Device::new(&config, Backend::Model)?;
    let buffer = device.upload(data)?;
    let arguments = [&[(&buffer).into()], more].concat();
    device.launch(kernel, launch, &arguments)?.wait()?;
    assert!(
        device.warnings().is_empty(),
        "{:?}\n{kernel}",
        device.warnings()
    );
    device.read(&buffer)
}

/// Checks that one block of `threads` turns `before` into `after`, optimised and not, with a SIMT
/// stack and with independent threads.
#[track_caller]
pub fn expect<T: Element + PartialEq + std::fmt::Debug>(
    ptx: impl AsRef<[u8]>,
    threads: u32,
    before: &[T],
    after: &[T],
) {
    for kernel in builds(&ptx) {
        for divergence in ["stack", "its"] {
            let found = launch_on(divergence, &kernel, Launch::new(1, threads), before, &[])
                .unwrap_or_else(|error| panic!("{divergence}: {error}\n{kernel}"));
            assert_eq!(
                found,
                after,
                "{divergence}\n{}\n{kernel}",
                String::from_utf8_lossy(ptx.as_ref())
            );
        }
    }
}

/// A [`kernel`] in which each thread ends by storing `%r0` to its own word.
pub fn storing(body: &str) -> String {
    kernel(&format!(
        "{body}\nmad.wide.u32 %data, %t, 4, %data; st.u32 [%data], %r0;"
    ))
}

/// Checks what each of `threads` leaves in `%r0`. `module` follows the kernel.
#[track_caller]
pub fn per_thread(threads: u32, body: &str, module: &str, expected: impl Fn(u32) -> u32) {
    let after: Vec<u32> = (0..threads).map(expected).collect();
    expect(
        storing(body) + module,
        threads,
        &vec![0; after.len()],
        &after,
    );
}

pub fn width(ty: &str) -> u32 {
    if ty == "pred" {
        1
    } else {
        ty[1..].parse().unwrap()
    }
}

/// The low bits of `value` as a number of type `ty`.
pub fn wrap(value: i128, ty: &str) -> i128 {
    let spare = 128 - width(ty);
    if ty.starts_with('s') {
        value << spare >> spare
    } else {
        ((value as u128) << spare >> spare) as i128
    }
}

/// The number nearest to `value` that type `ty` holds.
pub fn saturate(value: i128, ty: &str) -> i128 {
    let least = if ty.starts_with('s') {
        -1 << (width(ty) - 1)
    } else {
        0
    };
    value.clamp(least, least + (1 << width(ty)) - 1)
}

fn corners(ty: &str) -> Vec<i128> {
    let edges = [3, 4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63].map(|bit| 1i128 << bit);
    let around_edges = edges
        .into_iter()
        .flat_map(|edge| [edge - 1, edge, edge + 1, -edge]);
    let all = around_edges.chain([0, 1, 2, 3, -1, -2, -3]);
    let mut corners: Vec<i128> = all.map(|value| wrap(value, ty)).collect();
    corners.sort_unstable();
    corners.dedup();
    corners
}

/// Every pair of corners for the first two sources, and then a random mixture.
fn cases(types: &[&str], rng: &mut Rng) -> Vec<[i128; 4]> {
    let corners: Vec<Vec<i128>> = types.iter().map(|ty| corners(ty)).collect();
    let mut any = || {
        std::array::from_fn(|source| match (corners.get(source), rng.u8(..4)) {
            (None, _) => 0,
            (Some(corners), 0 | 1) => corners[rng.usize(..corners.len())],
            (_, 2) => wrap(rng.i128(..), types[source]),
            _ => wrap(rng.i128(..) >> rng.u32(64..128), types[source]),
        })
    };
    let mut cases: Vec<[i128; 4]> = (0..1000).map(|_| any()).collect();
    for &a in &corners[0] {
        for &b in corners.get(1).map_or(&[0][..], Vec::as_slice) {
            let [_, _, c, e] = any();
            cases.push([a, b, c, e]);
        }
    }
    cases
}

/// Checks `code`, which computes `d` from up to four sources `a`, `b`, `c` and `e`. `types` has
/// the types of `d` and of the sources. The reference's result is cut to the width of `d`.
///
/// Every case runs with its sources in registers. A sample runs again with some of them known to
/// the compiler, as constants or parameters, since that takes other paths through the optimiser.
#[track_caller]
pub fn check(code: &str, types: &str, reference: impl Fn([i128; 4]) -> i128) {
    let sources: Vec<&str> = types.split(' ').skip(1).collect();
    check_cases(
        code,
        types,
        cases(&sources, &mut Rng::with_seed(1)),
        reference,
    );
}

/// [`check`] on the caller's cases, of which there are at least 100.
#[track_caller]
pub fn check_cases(
    code: &str,
    types: &str,
    cases: Vec<[i128; 4]>,
    reference: impl Fn([i128; 4]) -> i128,
) {
    let types: Vec<&str> = types.split(' ').collect();
    let mut rng = Rng::with_seed(2);
    let sample: Vec<[i128; 4]> = (0..150).map(|_| cases[rng.usize(..cases.len())]).collect();

    let each_thread =
        format!(
        "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 32, %t; setp.ge.u32 %p0, %r0, {}; @%p0 ret;
         mad.wide.u32 %data, %r0, 32, %data; {}",
        cases.len(),
        fragment(code, &types, 0, |source| format!("ld.global.b64 %d0, [%data + {}]", 8 * source))
    );
    let mut one_thread = String::new();
    for (row, case) in sample.iter().enumerate() {
        one_thread += &fragment(code, &types, 32 * row, |source| match rng.u8(..5) {
            0 | 1 => format!("mov.b64 %d0, {}", case[source] as u64),
            2 if row < 100 => format!("ld.param.b64 %d0, [rows + {}]", 32 * row + 8 * source),
            _ => format!("ld.global.b64 %d0, [%data + {}]", 32 * row + 8 * source),
        });
    }

    let blocks = cases.len().div_ceil(32) as u32;
    for (body, cases, shape) in [
        (each_thread, cases, Launch::new(blocks, 32)),
        (one_thread, sample, Launch::new(1, 1)),
    ] {
        // Above a narrow source there is rubbish, which the code must not notice.
        let mut rows: Vec<u64> = cases
            .as_flattened()
            .iter()
            .map(|&value| value as u64)
            .collect();
        for row in rows.chunks_mut(4) {
            for (word, ty) in row.iter_mut().zip(&types[1..]) {
                *word ^= rng.u64(..).unbounded_shl(width(ty));
            }
        }
        let parameter = Argument::bytes(
            rows[..400]
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>(),
        );
        for (build, kernel) in builds(kernel_with(", .param .align 8 .b8 rows[3200]", &body))
            .into_iter()
            .enumerate()
        {
            let results = launch(&kernel, shape, &rows, std::slice::from_ref(&parameter)).unwrap();
            for (case, row) in cases.iter().zip(results.chunks(4)) {
                let (found, expected) = (
                    wrap(row[0].into(), types[0]),
                    wrap(reference(*case), types[0]),
                );
                assert_eq!(
                    found, expected,
                    "`{code}` of {case:x?} gives {found:x}, not {expected:x}; build {build}, {shape:?}"
                );
            }
        }
    }
}

/// `code` between the fetching of its sources, through `%d0`, and the storing of its result.
fn fragment(
    code: &str,
    types: &[&str],
    offset: usize,
    mut fetch: impl FnMut(usize) -> String,
) -> String {
    let mut text = format!("{{ .reg .{} d;\n", types[0]);
    for (source, (name, ty)) in ["a", "b", "c", "e"]
        .into_iter()
        .zip(&types[1..])
        .enumerate()
    {
        let narrow = match width(ty) {
            1 => format!("and.b64 %d0, %d0, 1; setp.ne.b64 {name}, %d0, 0"),
            bits => format!("cvt.u{bits}.u64 {name}, %d0"),
        };
        writeln!(text, ".reg .{ty} {name}; {}; {narrow};", fetch(source)).unwrap();
    }
    let widen = match width(types[0]) {
        1 => "selp.b64 %d0, 1, 0, d".to_owned(),
        bits => format!("cvt.u64.u{bits} %d0, d"),
    };
    text + &format!("{code};\n{widen}; st.global.b64 [%data + {offset}], %d0; }}\n")
}
