//! Variables in each state space, generic addresses, and parameters that need an address.

use heddle_isa::{Config, Launch};
use heddle_sim::{Argument, Backend, Device};

use crate::errors::refused;
use crate::harness::{build, expect, kernel, kernel_with, launch, per_thread, storing};

/// Something of every space, for `damaged` to break.
pub const EVERYTHING: &str = ".version 8.8 .target sm_90
    .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
    .const .u8 text[][2] = {{37, 100}, {0xFF00(7)}}; .global .u64 table[2] = {generic(text) + 1, f};
    .extern .shared .align 16 .b8 dynamic[];
    .func f(.param .b8 s[8]) { .reg .u64 p; mov.u64 p, s; st.local.u8 [p + 1], 2; alloca.u64 p, 8, 16; }
    .entry k(.param .u16 h[4]) .maxnreg 32 {
        .reg .b32 r<4>; .reg .b64 d; .reg .b128 q; .reg .pred p; .local .v2 .u32 l[2]; .param .b8 s[8];
        ld.param.u16 r0, h[r1 + 1]; st.v4.u8 [l + 4], {r0, _, r2, 3}; call f, (s); call (r0), vprintf, (text, d);
        atom.cas.b128 q, [table], q, q; red.shared.add.v2.f32 [dynamic], {r0, r1}; isspacep.const p, d;
        bar.arrive 1, 64; bar.red.popc.u32 r0, r1, 32, !p; cp.async.ca.shared.global [r0], [d], 8, r1;
        shfl.sync.up.b32 r0|p, r1, 1, 0, -1; vadd2.u32.s32.u32.sat r0.h1, r1.h30, r2, r3; mov.b128 {d, _}, q;
    }";

#[test]
fn everything_at_once() {
    assert_eq!(build(EVERYTHING, true).variables().len(), 3);
}

#[test]
fn shared_variables_do_not_overlap() {
    let module = ".shared .b8 odd[3]; .shared .u32 unused[1000];
        .func (.reg .u32 at) place() { .shared .align 64 .u32 own[40]; mov.u32 at, own; }";
    let body = ".shared .u32 tile[5][8]; st.shared.u8 [odd + 2], 7; st.shared.u32 tile[%t], %t;
        call (%r1), place; mad.lo.u32 %r1, %t, 4, %r1; mul.lo.u32 %r2, %t, 100; st.shared.u32 [%r1], %r2;
        bar.sync 0; sub.u32 %r3, 38, %t; ld.shared::cta.u32 %r0, tile[%r3 + 1];
        call (%r1), place; ld.shared.u32 %r2, [%r1 + 12]; and.b32 %r1, %r1, 63; ld.u8 %r3, [odd + 2];
        add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r2; add.u32 %r0, %r0, %r3;";
    per_thread(40, body, module, |t| 39 - t + 300 + 7);
    let bytes = build(storing(body) + module, true).shared_bytes();
    assert!((323..400).contains(&bytes), "{bytes}");
}

#[test]
fn dynamic_shared_memory_follows_the_static() {
    // The static variable is named last, and both dynamic ones are the same memory.
    let ptx = kernel(
        "st.shared.v2.u64 [wide], {0x200000001, 0x400000003}; st.shared.u8 [fixed + 4], 9;
         ld.shared.u32 %r0, narrow[3]; mov.u32 %r1, narrow; mov.u32 %r2, %dynamic_smem_size;
         mov.u32 %r3, %total_smem_size; st.v4.u32 [%data], {%r0, %r1, %r2, %r3};",
    ) + ".extern .shared .align 32 .b8 wide[]; .extern .shared .u32 narrow[]; .shared .b8 fixed[5];";
    for optimize in [true, false] {
        let shape = Launch::new(1, 1).with_shared(100);
        let found = launch(&build(&ptx, optimize), shape, &[0; 4], &[]);
        assert_eq!(found.unwrap(), [4, 32, 100, 256]);
    }
}

#[test]
fn local_memory_is_each_threads_own() {
    let module = ".func (.reg .u32 r) f(.reg .u64 p, .reg .u32 i) { .local .u32 depot[2];
        st.local.v2.u32 [depot], {1000, 2000}; ld.u32 r, [p]; ld.local.u32 i, depot[i]; add.u32 r, r, i; }";
    let body = ".local .align 16 .b8 depot[16]; st.local.v4.u32 [depot], {1, 2, %t, 4};
        cvta.local.u64 %d0, depot + 8; and.b32 %r1, %t, 1; call (%r0), f, (%d0, %r1);
        cvta.to.local.u64 %d0, %d0; ld.local.u32 %r1, [%d0 + -8]; add.u32 %r0, %r0, %r1;";
    per_thread(70, body, module, |t| t + 1000 * (t % 2 + 1) + 1);
}

#[test]
fn a_generic_address_may_be_in_any_space_in_each_thread() {
    let module = ".global .u32 g = 10; .const .u32 c[2] = {0, 20}; .shared .u32 s;";
    let setup = ".local .u32 l; st.local.u32 [l], 30; st.shared.u32 [s], 40;
        cvta.global.u64 %d0, g; setp.eq.u32 %p0, %t, 1; @%p0 cvta.const.u64 %d0, c + 4;
        setp.eq.u32 %p0, %t, 2; @%p0 cvta.local.u64 %d0, l;
        setp.eq.u32 %p0, %t, 3; mov.u32 %r1, s; cvt.u64.u32 %d1, %r1; @%p0 cvta.shared.u64 %d0, %d1;
        setp.eq.u32 %p0, %t, 4; @%p0 cvta.param.u64 %d0, data;";
    let body =
        format!("{setup} ld.u32 %r0, [%d0]; cvt.u32.u64 %r1, %data; @%p0 sub.u32 %r0, %r0, %r1;");
    per_thread(5, &body, module, |t| [10, 20, 30, 40, 0][t as usize]);
    for (space, threads) in [
        ("global", 0b10001),
        ("const", 2),
        ("local", 4),
        ("shared", 8),
        ("param", 16),
    ] {
        let body = format!("{setup} isspacep.{space} %p1, %d0; selp.u32 %r0, 1, 0, %p1;");
        per_thread(5, &body, module, |t| threads >> t & 1);
    }
}

#[test]
fn initialisers() {
    let float = |value: f32| value.to_le_bytes().to_vec();
    for (declaration, bytes) in [
        (".u16 x[3]", vec![0; 6]),
        (".s8 x[] = {-1, 2 * 3, 255}", vec![255, 6, 255]),
        (".u8 x[2][3] = {{1}, {2, 3}}", vec![1, 0, 0, 2, 3, 0]),
        (".u8 x[][2] = {{1, 2}, {3}}", vec![1, 2, 3, 0]),
        (".u8 x[2][2] = {1, 2, 3}", vec![1, 2, 3, 0]),
        (".v2 .u8 x[2] = {{1}, {2, 3}}", vec![1, 0, 2, 3]),
        (".v4 .u8 x = {4, 3, 2, 1}", vec![4, 3, 2, 1]),
        (".s64 x = -2", (-2i64).to_le_bytes().to_vec()),
        (".b128 x = 1", 1u128.to_le_bytes().to_vec()),
        (
            ".f32 x[] = {0.1, -2, 0f3F800001}",
            [0.1, -2.0, 1f32.next_up()].map(float).concat(),
        ),
        (
            ".f64 x[2] = {1e-3, 0fBF000000}",
            [1e-3, -0.5].map(f64::to_le_bytes).concat(),
        ),
        (
            ".u8 x[] = {0xFF(1000 + 546), 0xFF00(1546), 0xFF0000(131187)}",
            vec![10, 6, 2],
        ),
    ] {
        for space in ["global", "const"] {
            let ptx =
                kernel(&format!("ld.{space}.u8 %r0, [x];")) + &format!(".{space} {declaration};");
            let kernel = build(ptx, true);
            let mut device = Device::new(&Config::default(), Backend::Model).unwrap();
            let variable = device.variable::<u8>(&kernel, "x").unwrap();
            assert_eq!(device.read(&variable).unwrap(), bytes, "{declaration}");
        }
    }
}

#[test]
fn initialisers_may_hold_addresses() {
    let bytes: Vec<String> = (0..8)
        .map(|byte| format!("{:#X}(generic(table) + 8)", 0xffu64 << (8 * byte)))
        .collect();
    let module = format!(
        ".extern .const .u32 table[]; .const .u32 table[3] = {{5, 6, 7}}; .extern .const .u32 table[];
         .global .u64 ring[3] = {{generic(other), generic(table) + 4, k}}; .global .u32 other[2] = {{ring, table}};
         .global .align 8 .u8 packed[9] = {{1, {}}}; .global .u32 unreached = 1;",
        bytes.join(", ")
    );
    let body = ".reg .u32 table; ld.global.u64 %d0, [ring]; ld.v2.u32 {%r0, %r1}, [%d0];
        ld.global.u64 %d1, [%r0 + 8]; ld.u32 %r0, [%d1]; ld.const.u32 %r1, [%r1];
        ld.global.v2.u32 {%r2, %r3}, [packed]; shf.r.clamp.b32 %r2, %r2, %r3, 8; ld.u32 %r2, [%r2];
        ld.global.u64 %d2, ring[2]; mov.u64 %d3, k; set.eq.u32.u64 %r3, %d2, %d3;
        st.v4.u32 [%data], {%r0, %r1, %r2, %r3};";
    let ptx = kernel(body) + &module;
    expect(&ptx, 1, &[0; 4], &[6, 5, 7, -1]);
    assert_eq!(build(&ptx, true).variables().len(), 4);
}

#[test]
fn kernels_of_a_module_share_its_variables() {
    let ptx = kernel("call f; call g; ld.u32 %r0, [n]; st.u32 [%data], %r0;")
        + ".global .u32 n = 100; .entry other() { call f; }
           .func f() { .global .u32 own = 1; .reg .u32 r; atom.add.u32 r, [own], 1; red.add.u32 [n], r; }
           .func g() { .global .u32 own = 1000; .reg .u32 r; ld.u32 r, [own]; red.add.u32 [n], r; }";
    let [k, other] = ["k", "other"].map(|name| {
        heddle_compiler::compile(
            "k.ptx",
            &ptx,
            &heddle_compiler::Options::default().kernel(name),
        )
        .unwrap()
    });
    let mut device = Device::new(&Config::default(), Backend::Model).unwrap();
    let (buffer, one) = (device.alloc::<u32>(1).unwrap(), Launch::new(1, 1));
    device.launch(&other, one, &[]).unwrap().wait().unwrap();
    device
        .launch(&k, one, &[(&buffer).into()])
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(device.read(&buffer).unwrap(), [100 + 1 + 2 + 1000]);
}

#[test]
fn a_kernels_parameter_may_be_indexed() {
    let parameters = ", .param .u8 pad, .param .b8 bytes[5], .param .align 4 .s16 halves[4]";
    let arguments = [
        9u8.into(),
        Argument::bytes([1, 2, 3, 4, 5]),
        Argument::bytes([10, 0, 20, 0, 30, 0, 255, 255]),
    ];
    let body = "mov.u64 %d0, bytes; cvt.u64.u32 %d1, %t; add.u64 %d0, %d0, %d1; ld.param.u8 %r0, [%d0 + 1];
        ld.param.s16 %r1, halves[%t]; ld.param.s16 %r2, halves[1]; mad.lo.u32 %r0, %r1, %r2, %r0;
        mad.wide.u32 %data, %t, 4, %data; st.u32 [%data], %r0;";
    for optimize in [true, false] {
        let kernel = build(kernel_with(parameters, body), optimize);
        let found = launch(&kernel, Launch::new(1, 4), &[0; 4], &arguments);
        assert_eq!(found.unwrap(), [202, 403, 604, -15]);
        // An address that is a constant needs no copy.
        let body = "mov.u64 %d0, bytes; bra L; L: ld.param.u8 %r0, [%d0 + 1]; st.u32 [%data], %r0;";
        assert_eq!(
            build(kernel_with(parameters, body), optimize).local_bytes(),
            0
        );
    }
}

#[test]
fn a_functions_parameter_may_have_its_address_taken() {
    let module = ".func (.param .b32 out[2]) pick(.param .align 4 .b8 s[12], .reg .u32 i) {
            .reg .u64 p; .reg .u32 x, y; mov.u64 p, s; st.local.u32 [p], 50; mad.wide.u32 p, i, 4, p;
            ld.param.u32 x, [p]; ld.param.u32 y, [s]; st.param.u32 [out], x;
            cvta.local.u64 p, out; st.u32 [p + 4], y; }";
    let body = ".param .align 4 .b8 s[12]; .param .b32 r[2]; rem.u32 %r1, %t, 3;
        st.param.u32 [s], 1; st.param.u32 [s + 4], 2; st.param.u32 [s + 8], %t; call (r), pick, (s, %r1);
        ld.param.v2.u32 {%r0, %r1}, [r]; ld.param.u32 %r2, [s]; mad.lo.u32 %r0, %r1, %r2, %r0;";
    per_thread(9, body, module, |t| 50 + [50, 2, t][t as usize % 3]);
}

#[test]
fn a_pointer_parameter_to_shared_memory_is_an_offset() {
    let body = "ld.param.u32 %r0, [p]; st.shared.u32 [%r0], 5; ld.shared.u32 %r1, [8]; st.u32 [%data], %r1;";
    let kernel = build(
        kernel_with(", .param .u32 .ptr .shared .align 4 p", body),
        true,
    );
    let found = launch(
        &kernel,
        Launch::new(1, 1).with_shared(12),
        &[0],
        &[8u32.into()],
    );
    assert_eq!(found.unwrap(), [5]);
}

#[test]
fn the_stack_is_given_back() {
    let module = ".func f() { .reg .u64 p; alloca.u64 p, 3000; st.local.u32 [p + 2996], 0; }";
    let body =
        "add.u32 %r1, %t, 4; alloca.u32 %r1, %r1, 16; st.local.u32 [%r1], %t; call f; call f;
        stacksave.u64 %d0; alloca.u64 %d1, 3000; stackrestore.u64 %d0; call f;
        ld.local.u32 %r0, [%r1]; and.b32 %r1, %r1, 15; add.u32 %r0, %r0, %r1;";
    per_thread(33, body, module, |t| t);
    for size in ["4097", "0x100000000"] {
        let kernel = build(kernel(&format!("alloca.u64 %d0, {size};")), true);
        let error = launch(&kernel, Launch::new(1, 1), &[0], &[]).unwrap_err();
        let cause = "`alloca` has run out of its 4096 bytes in thread (0, 0, 0)";
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn values_of_128_bits() {
    let module = ".func (.param .b128 r) f(.reg .b128 x) { st.param.b128 [r], x; } .alias g, f;";
    let body = ".reg .b128 q<3>; ld.global.b128 q0, [%data]; mov.b128 {%d0, %d1}, q0; mov.b128 q1, {%d1, %d0};
        call (q2), g, (q1); mov.b128 q0, q2; st.b128 [%data], q0;
        mov.b128 {%r0, %r1, %r2, %r3}, q1; st.v4.u32 [%data + 16], {%r3, _, %r1, _};";
    expect(
        kernel(body) + module,
        1,
        &[1, 2, 3, 4, 9, 9, 9, 9],
        &[3, 4, 1, 2, 2, 9, 4, 9],
    );
}

#[test]
fn asynchronous_copies_fill_with_zeros() {
    let bytes: Vec<u8> = (1..=16).collect();
    let copy = |size: usize, limit: &str, kept: usize| {
        let body = format!(
            ".shared .align 16 .b8 s[16]; st.shared.v2.b64 [s], {{-1, -1}}; setp.eq.u32 %p0, %t, 0; add.u32 %r0, %t, {kept};
             cp.async.ca.shared.global [s], [%data], {size} {limit}; cp.async.commit_group; cp.async.wait_group 0;
             cp.async.wait_all; ld.shared.v2.b64 {{%d0, %d1}}, [s]; st.v2.b64 [%data], {{%d0, %d1}};"
        );
        let after = [&bytes[..kept], &vec![0; size - kept], &vec![255; 16 - size]].concat();
        expect(kernel(&body), 1, &bytes, &after);
    };
    for size in [4, 8, 16] {
        copy(size, "", size);
        copy(size, ", %p0", 0);
        copy(size, ", !%p0", size);
        (0..=size).for_each(|kept| copy(size, ", %r0", kept));
    }
}

#[test]
fn wrong_variables() {
    let table = "
        .global .u32 x[2] = {1, 2, ‸3}; => the initialiser has more elements than the variable
        .global .u32 x[2][1] = {{1, ‸2}}; => the initialiser has more elements than the variable
        .global .u32 x = ‸1.5; => the variable's type cannot take this value
        .global .u16 x = ‸x; => the variable's type cannot take this value
        .global .u64 x = ‸s; .shared .u32 s; => expected the name of a function, or of a `.global` or `.const` variable
        .global .u8 x[4] = {‸0xFF(x), 0xFF00(x)}; => the four low bytes of an address must be bytes in a row
        .global .u8 x = ‸0xF0(1); => a mask must cover exactly one byte, as `0xFF00` does
        .shared .u32 x ‸= 1; => a `.shared` variable cannot have an initialiser
        .global .u8 x[2][1 << 27] = {{1}, {‸2}}; => the variables' initial contents are past the limit of 64 MiB";
    for line in table.trim().lines() {
        let (module, message) = line.trim().split_once(" => ").unwrap();
        refused(&(kernel("mov.u64 %d0, x;") + module), message);
    }
    let table = "
        .extern .global .u32 x[]; => `x` has no size in this file, and Heddle links no others
        .global .pred x; => `x` has a type that is not supported
        .shared .u32 x[1 << 62]; => `x` takes shared memory past the limit of 131072 bytes
        .local .b8 x[131073]; => `x` takes local memory past the limit of 131072 bytes
        .global .u64 x[1 << 40]; => variable `x` is past the limit of 1000 variables, or of 2147483648 bytes in all";
    for line in table.trim().lines() {
        let (module, message) = line.trim().split_once(" => ").unwrap();
        refused(&(kernel("mov.u64 %d0, ‸x;") + module), message);
    }
}

#[test]
fn a_pointer_just_below_the_first_array_compares_as_lower() {
    for space in ["local", "shared"] {
        for start in [
            "mov.u64 %d0, a",
            &format!("cvta.{space}.u64 %d0, a; cvta.to.{space}.u64 %d0, %d0"),
        ] {
            let body = format!(
                ".{space} .u32 a[4]; {start}; mov.u64 %d2, a; mad.wide.s32 %d1, %t, 4, %d0; sub.u64 %d1, %d1, 4;
                 set.lt.u32.u64 %r0, %d1, %d2;"
            );
            crate::harness::per_thread(3, &body, "", |t| if t == 0 { !0 } else { 0 });
        }
    }
}
