//! Buffers and arguments.

use heddle_isa::Launch;
use heddle_sim::{Argument, Cause, Error};

use crate::{fault, kernel, model};

#[test]
fn buffers_are_aligned_apart_and_keep_their_data() {
    let mut device = model(&[]);
    let long: Vec<i64> = (0..20_001).map(|i| i * -0x1_0000_0001).collect();
    let (first, empty) = (
        device.upload(&[1.5f32; 64]).unwrap(),
        device.alloc::<u8>(0).unwrap(),
    );
    let last = device.upload(&long).unwrap();
    assert_eq!(
        [first.address(), empty.address(), last.address()],
        [4096, 4608, 4864]
    );
    assert_eq!(device.read(&first).unwrap(), [1.5; 64]);
    assert!(device.read(&empty).unwrap().is_empty());
    assert_eq!(device.read(&last).unwrap(), long);
    assert!(matches!(
        device.write(&first, &[0.0; 63]),
        Err(Error::Buffer(_))
    ));
    assert!(matches!(model(&[]).read(&first), Err(Error::Buffer(_))));
}

#[test]
fn freed_memory_is_unreachable_and_is_reused_as_zeros() {
    let kernel = kernel(".param u64 data\nld.u8 r0, [rz + c[data]]\nexit");
    let mut device = model(&[]);
    let (old, _other) = (
        device.upload(&[7u8; 300]).unwrap(),
        device.alloc::<u8>(1).unwrap(),
    );
    let (address, stale) = (old.address(), Argument::from(&old));
    device.free(old).unwrap();
    assert!(matches!(
        device.launch(&kernel, Launch::new(1, 1), &[stale]),
        Err(Error::Buffer(_))
    ));
    let pending = device.launch(&kernel, Launch::new(1, 1), &[u64::from(address).into()]);
    fault(pending.unwrap().wait(), Cause::Unallocated);
    let new = device.alloc::<u8>(300).unwrap();
    assert_eq!(
        (new.address(), device.read(&new).unwrap()),
        (address, vec![0; 300])
    );
}

#[test]
fn all_of_a_large_memory_can_be_used_and_no_more() {
    let mut device = model(&["memory_bytes=2GiB"]);
    for len in [1 << 28, usize::MAX] {
        let error = device.alloc::<u64>(len).unwrap_err();
        assert!(
            error.to_string().contains("raise `memory_bytes`"),
            "{error}"
        );
    }
    let _most = device.alloc::<u8>((1 << 31) - 8192).unwrap();
    let last = device.alloc::<u32>(1).unwrap();
    let kernel = kernel(".param u32 out\nmov r0, c[out]\nst.b32 [r0], r0\nexit");
    device
        .launch(&kernel, Launch::new(1, 1), &[(&last).into()])
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(device.read(&last).unwrap(), [(1 << 31) - 4096 + 256]);
}

#[test]
fn arguments_are_checked_and_laid_out_as_in_c() {
    let copies =
        (0..5).map(|i| format!("mov r1, c[{}]\nst.b32 [r0 + {}], r1\n", 0x48 + 4 * i, 4 * i));
    let kernel = kernel(&format!(
        ".param u64 out\n.param u8 tiny\n.param u16 short\n.param u32 n\n.param f32 x
        .param bytes pair, 8, 4\nmov r0, c[out]\n{}exit",
        copies.collect::<String>()
    ));
    let mut device = model(&[]);
    let out = device.alloc::<u32>(5).unwrap();
    let right: [Argument; 6] = [
        (&out).into(),
        0x11u8.into(),
        (-2i16).into(),
        (-3i32).into(),
        1f32.into(),
        Argument::bytes([1, 2, 3, 4, 5, 6, 7, 8]),
    ];
    let launch = Launch::new(1, 1);
    device
        .launch(&kernel, launch, &right)
        .unwrap()
        .wait()
        .unwrap();
    let words = [
        0xfffe_0011,
        0xffff_fffd,
        0x3f80_0000,
        0x0403_0201,
        0x0807_0605,
    ];
    assert_eq!(device.read(&out).unwrap(), words);

    let mut refusal = |arguments: &[Argument]| match device.launch(&kernel, launch, arguments) {
        Err(Error::Argument(message)) => message,
        _ => panic!("{arguments:?} was not refused"),
    };
    assert!(refusal(&right[1..]).contains("takes 6 arguments, and got 5\n  0: u64 out"));
    for (index, wrong, message) in [
        (
            3,
            1f32.into(),
            "argument 3 is of type f32, and parameter `n` takes u32",
        ),
        (3, 1u64.into(), "is of type u64"),
        (4, 1u32.into(), "`x` takes f32"),
        (2, (&out).into(), "is a buffer"),
        (3, (&out).into(), "which is a u64 in this kernel"),
        (
            5,
            Argument::bytes([0; 7]),
            "is 7 bytes, and parameter `pair` takes 8 bytes",
        ),
    ] {
        let mut arguments = right.clone();
        arguments[index] = wrong;
        let refusal = refusal(&arguments);
        assert!(refusal.contains(message), "{refusal}");
    }
}
