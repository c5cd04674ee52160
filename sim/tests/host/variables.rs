use heddle_isa::{Kernel, Launch};
use heddle_sim::{Cause, Device};

use crate::{fault, kernel, model};

/// Adds the word that `pointer` points at to `count`.
fn counter(module: &str) -> Kernel {
    kernel(&format!(
        ".module \"{module}\"
        .variable pointer, 8, 8
        .variable count, 4, 4
        .variable _ZN5steps5tableE, 12, 1024
        .bytes count, 64
        .bytes _ZN5steps5tableE, 0100000007
        .bytes pointer, 04
        .pointer pointer, 0, _ZN5steps5tableE
        ld.b32 r0, [rz + c[&pointer]]
        ld.b32 r0, [r0]
        atom.add rz, [rz + c[&count]], r0
        exit"
    ))
}

fn count_after(device: &mut Device, kernel: &Kernel) -> u32 {
    device
        .launch(kernel, Launch::new(1, 2), &[])
        .unwrap()
        .wait()
        .unwrap();
    let count = device.variable::<u32>(kernel, "count").unwrap();
    device.read(&count).unwrap()[0]
}

#[test]
fn variables_start_with_their_initialisers_and_are_shared_within_a_module() {
    let mut device = model(&[]);
    assert_eq!(count_after(&mut device, &counter("a")), 114);
    assert_eq!(count_after(&mut device, &counter("a")), 128);
    let other = counter("b");
    let table = device.variable::<u32>(&other, "table").unwrap();
    assert_eq!(device.read(&table).unwrap(), [1, 7, 0]);
    assert_eq!(table.address() % 1024, 0);
    device.write(&table, &[0, 50, 0]).unwrap();
    assert_eq!(count_after(&mut device, &other), 200);
    assert_eq!(count_after(&mut device, &counter("a")), 142);
    for name in ["steps::table", "_ZN5steps5tableE"] {
        let same = device.variable::<u8>(&other, name).unwrap();
        assert_eq!((same.address(), same.len()), (table.address(), 12));
    }
}

#[test]
fn misuse_is_refused_by_name() {
    let (mut device, first) = (model(&[]), counter("a"));
    let resized = kernel(".module \"a\"\n.variable count, 8, 4\nexit");
    let twins = kernel(".variable _ZN1a1xE, 4, 4\n.variable _ZN1b1xE, 4, 4\nexit");
    let count = device.variable::<u32>(&first, "count").unwrap();
    for (error, message) in [
        (
            device.variable::<u8>(&first, "cont").err(),
            "no variable named `cont`; choose one of:\n  pointer (8 bytes)",
        ),
        (
            device.variable::<u64>(&first, "table").err(),
            "12 bytes, which is no whole number of u64",
        ),
        (
            device.variable::<u8>(&twins, "x").err(),
            "several variables are named `x`",
        ),
        (
            device.launch(&resized, Launch::new(1, 1), &[]).err(),
            "`count` has 8 bytes",
        ),
        (device.free(count).err(), "cannot be freed"),
    ] {
        let error = error.unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }

    let overrun = kernel(".variable x, 8, 4\nmov r0, c[&x]\nld.b32 r0, [r0 + 8]\nexit");
    let outcome = device
        .launch(&overrun, Launch::new(1, 1), &[])
        .unwrap()
        .wait();
    let report = fault(outcome, Cause::Unallocated).to_string();
    assert!(
        report.contains("offset 8 from the 8-byte variable `x`"),
        "{report}"
    );
}

#[test]
fn variables_that_do_not_fit_take_no_memory() {
    let mut device = model(&["memory_bytes=1MiB"]);
    let greedy = kernel(".variable a, 600000, 4\n.variable b, 600000, 4\nexit");
    let error = device.variable::<u8>(&greedy, "a").unwrap_err().to_string();
    assert!(
        error.contains("bytes for variable `") && error.contains("raise `memory_bytes`"),
        "{error}"
    );
    device.alloc::<u8>(1_000_000).unwrap();
}
