//! Breaks one wire of the hardware at a time. Lockstep must name the first instruction that it harms.

use heddle_isa::{Config, Launch, assemble};
use heddle_sim::{Device, Error, Mismatch};
use heddle_synth::Fault;

const KERNEL: &str = ".param u64 data
    s2r r0, %tid.x
    lea r1, r0, 2, c[data]
    ld.b32 r2, [r1]
    add r3, r2, 100
    mul r4, r3, 3
    setp.lt.u32 p0, r0, 6
    @p0 bra store
    xor r4, r4, 1
store:
    st.b32 [r1], r4
    exit";

/// Runs the kernel on one warp whose thread `t` loads `10 * t`.
fn run(fault: Option<(&str, Fault)>) -> Result<(), Error> {
    let mut builder = Device::builder(&Config::default().with(["warps=1"]).unwrap());
    if let Some((signal, fault)) = fault {
        builder = builder.plant_fault(signal, fault);
    }
    let mut device = builder.build()?;
    let data = device.upload(&Vec::from_iter((0..32u32).map(|thread| 10 * thread)))?;
    let kernel = assemble("k.s", KERNEL).unwrap();
    device
        .launch(&kernel, Launch::new(1, 32), &[(&data).into()])?
        .wait()
        .map(drop)
}

/// Checks that the fault is blamed on `instruction`.
fn mismatch(signal: &str, fault: Fault, instruction: &str) -> Mismatch {
    let mismatch = match run(Some((signal, fault))) {
        Err(Error::Mismatch(mismatch)) => *mismatch,
        other => panic!("{signal}: {other:?}"),
    };
    let site = mismatch.site.as_ref().unwrap();
    assert_eq!(site.instruction, instruction, "{mismatch}");
    mismatch
}

fn hex(text: &str) -> u32 {
    let digits = text.split_once("0x").unwrap().1;
    u32::from_str_radix(&digits[..8], 16).unwrap()
}

#[test]
fn the_unbroken_core_passes() {
    run(None).unwrap();
}

#[test]
fn a_wrong_product_is_reported_with_its_lane_line_and_both_values() {
    let signal = "core.arithmetic.lanes[3].multiplier.product";
    // The `lea` and the `add` pass through the multiplier too, with products below 512.
    let fault = Fault::Stuck {
        bit: 9,
        value: false,
    };
    let found = mismatch(signal, fault, "mul r4, r3, 3");
    let site = found.site.unwrap();
    assert_eq!(
        (site.pc, site.location.as_deref(), found.lane),
        (4, Some("k.s:6"), Some(11))
    );
    assert_eq!((hex(&found.model), hex(&found.rtl)), (630, 630 - 512));
}

#[test]
fn a_wrong_predicate_is_reported_at_the_comparison() {
    let signal = "core.arithmetic.lanes[5].integer.result.flag";
    let found = mismatch(signal, Fault::Invert { bit: 0 }, "setp.lt.u32 p0, r0, 6");
    assert_eq!(found.lane, Some(5));
}

#[test]
fn a_wrong_loaded_value_is_reported_at_the_load() {
    let signal = "core.load_store.ports[0].write_data[7]";
    let found = mismatch(signal, Fault::Invert { bit: 31 }, "ld.b32 r2, [r1]");
    assert_eq!((hex(&found.model), hex(&found.rtl)), (70, 70 | 1 << 31));
}

#[test]
fn a_wrong_stored_value_is_reported_at_the_store() {
    let signal = "core.load_store.addressing.data[2]";
    let found = mismatch(signal, Fault::Invert { bit: 0 }, "st.b32 [r1], r4");
    assert_eq!((hex(&found.model), hex(&found.rtl)), (360, 361));
}

#[test]
fn a_lost_thread_is_reported_at_the_branch() {
    let signal = "core.issue.pipeline.commit.flow.taken";
    mismatch(
        signal,
        Fault::Stuck {
            bit: 2,
            value: false,
        },
        "@p0 bra L8",
    );
}

#[test]
fn a_scoreboard_that_never_stalls_is_reported_at_the_first_hazard() {
    let signal = "core.issue.scoreboard.port.clear";
    mismatch(
        signal,
        Fault::Stuck {
            bit: 0,
            value: true,
        },
        "lea r1, r0, 2, c[data]",
    );
}
