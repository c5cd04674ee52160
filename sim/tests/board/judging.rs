//! Which differences from the model are mismatches.

use heddle_sim::{Device, Error, Mismatch, Stats};
use heddle_synth::Fault;

use crate::{INCREMENT, device, healthy, open, run, tiny};

/// Two warps run `body`, with their number in r0 and the address of `out` in r1. Warp 0 gets there
/// in fewer instructions, and so first on the model. But each of them is a slow load, so on the
/// board it comes last.
fn race(device: &mut Device, body: &str) -> (Result<Stats, Error>, Vec<u32>) {
    let source = format!(
        ".param u32 out
        .param u32 zeros
        s2r r0, %warpid
        mov r1, c[out]
        setp.eq.u32 p0, r0, 1
        @p0 bra QUICK
        s2r r2, %laneid
        and r2, r2, 0
        {}
        bra BODY
        QUICK: {}
        BODY: {body}
        exit",
        "ld.b32 r2, [r2 + c[zeros]]\nmul r2, r2, r2\n".repeat(8),
        "nop\n".repeat(24),
    );
    let [out, zeros] = [2, 1].map(|len| device.alloc::<u32>(len).unwrap());
    let arguments = [out.address().into(), zeros.address().into()];
    (
        run(device, &source, 33, &arguments),
        device.read(&out).unwrap(),
    )
}

#[track_caller]
fn mismatch(outcome: Result<Stats, Error>) -> Mismatch {
    match outcome {
        Err(Error::Mismatch(mismatch)) if mismatch.on_board => *mismatch,
        other => panic!("expected a mismatch, and got {other:?}"),
    }
}

#[test]
fn a_legal_difference_is_neither_a_mismatch_nor_checked() {
    let server = healthy();
    let mut device = device(open(&server), true);
    for (body, reason, instruction) in [
        (
            "add r0, r0, 5\nst.b32 [r1], r0",
            "1 word differs from the model's, only in bits",
            "st.b32 [r1], r0",
        ),
        (
            "mov r3, 5\natom.exch r2, [r1], r3\nsetp.eq.u32 p0, r2, 0\n@p0 st.b32 [r1 + 4], r0",
            "any result may be right",
            "@p0 st.b32 [r1 + 4], r0",
        ),
    ] {
        let (outcome, out) = race(&mut device, body);
        let stats = outcome.unwrap();
        assert_eq!((out[0], stats.checked), (5, false), "{body}");
        let why = stats.unchecked.unwrap();
        assert!(why.to_string().contains(reason), "{why}");
        assert_eq!(why.site.unwrap().instruction, instruction);
    }
    let (outcome, out) = race(&mut device, "add r0, r0, 1\natom.add r2, [r1], r0");
    assert_eq!((outcome.unwrap().checked, out[0]), (true, 32 + 2));
}

#[test]
fn a_wrong_word_is_a_mismatch_even_beside_a_legal_difference() {
    // The core's writes to the second word of each line have a bit wrong.
    let broken = tiny().plant_fault("gpu.memory_request.payload.data", Fault::Invert { bit: 36 });
    let server = broken.start().unwrap();
    let mut device = device(open(&server), true);
    let data = device.upload(&[1_u32, 2, 3]).unwrap();
    let found = mismatch(run(&mut device, INCREMENT, 3, &[(&data).into()]));
    assert_eq!(
        (&found.rtl[..], &found.model[..]),
        ("0x00000013", "0x00000003")
    );
    assert!(found.what.contains(&format!("{:#x}", data.address() + 4)));
    let site = found.site.unwrap();
    assert_eq!(
        (site.lanes, &site.instruction[..]),
        (0b10, "st.b32 [r1], r2")
    );
    assert_eq!(device.read(&data).unwrap(), [2, 0x13, 4]);

    let body = "add r0, r0, 5\nst.b32 [r1], r0\nmov r0, 1\nst.b32 [r1 + 4], r0";
    assert_eq!(mismatch(race(&mut device, body).0).rtl, "0x00000011");
    server.stop().unwrap();
}

#[test]
fn a_fault_or_a_count_that_the_model_does_not_share_is_a_mismatch() {
    // The last word of each line that the core reads has a bit wrong.
    let broken = tiny().plant_fault(
        "gpu.memory_response.payload",
        Fault::Stuck {
            bit: 224,
            value: true,
        },
    );
    let server = broken.start().unwrap();
    let mut device = device(open(&server), true);
    let data = device.alloc::<u32>(8).unwrap();
    // Every fourth instruction has that word too, and so is one that is jumped over or not reached.
    let mut outcome = |test, then| {
        let source = format!(
            ".param u32 data
            mov r1, c[data]
            ld.b32 r2, [r1 + 28]
            bra A
            nop
            A: setp.{test}.u32 p0, r2, 0
            @p0 {then}
            bra B
            nop
            B: exit"
        );
        mismatch(run(&mut device, &source, 1, &[data.address().into()]))
    };
    assert!(outcome("ne", "trap").rtl.starts_with("trap"));
    assert!(outcome("eq", "trap").model.starts_with("trap"));
    assert_eq!(outcome("ne", "exit").what, "the number of instructions");
    server.stop().unwrap();
}
