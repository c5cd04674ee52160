//! Launches that can never end, and some that only seem so.

use heddle_isa::Launch;
use heddle_sim::{Awaited, Backend, Cause, Device, Error, Fault, Stats};

use crate::{config, fault, kernel};

/// The model, and the RTL with and without lockstep. Each has a limit that leaves time for several looks.
fn devices() -> [(Device, u64); 3] {
    devices_with(&[])
}

fn devices_with(settings: &[&str]) -> [(Device, u64); 3] {
    let usual = ["warps=4", "lanes=4", "registers=1024", "memory_latency=2"];
    let config = config(&[&usual, settings].concat());
    [
        (Backend::Model, true),
        (Backend::Rtl, true),
        (Backend::Rtl, false),
    ]
    .map(|(backend, check)| {
        let builder = Device::builder(&config).backend(backend).check(check);
        let limit = if backend == Backend::Model {
            400_000
        } else {
            30_000
        };
        (builder.build().unwrap(), limit)
    })
}

/// `r0` is the thread's number, and `r1` the address of four zeros.
fn run((device, limit): &mut (Device, u64), body: &str, launch: Launch) -> Result<Stats, Error> {
    let start = ".param u64 data\n.shared 16\ns2r r0, %tid.x\nmov r1, c[data]\nmov r3, 0";
    let kernel = kernel(&format!("{start}\n{body}\nexit"));
    let data = device.alloc::<u32>(4).unwrap();
    let pending = device.launch(&kernel, launch, &[(&data).into()]).unwrap();
    pending.max_cycles(*limit).wait()
}

/// Each wait's block, warp, lanes and text.
fn waits(fault: &Fault) -> Vec<(u32, u32, u32, String)> {
    let all = fault.waits.iter();
    all.map(|it| {
        (
            it.site.block.x,
            it.site.warp,
            it.site.lanes,
            it.awaited.to_string(),
        )
    })
    .collect()
}

const ALL: u32 = u32::MAX;
const ON_STACK: &str = "on the SIMT stack, until the lanes that spin are done";

fn spins_on(place: &str) -> String {
    format!("spinning until something writes to {place}")
}

#[test]
fn each_kind_of_hang_says_what_every_warp_waits_for() {
    let flag = spins_on("offset 8 of argument 0 (data)");
    let cases = [
        // Nothing could end it, and the count of its turns makes no difference.
        (
            "spin: add r3, r3, 1\nbra spin",
            Launch::new(1, 5),
            "a loop can never end",
            vec![(0, 0, 0x1f, "in a loop that nothing can end".to_owned())],
        ),
        // A lock in shared memory, which is released only after the loop. Thread 3 has exited.
        (
            "st.b32 [rz + shared + 4], rz
            setp.eq.u32 p0, r0, 3
            @p0 exit
            mov r4, shared + 4
            mov r5, 1
            spin: atom.cas r2, [r4], rz, r5
            setp.ne.u32 p0, r2, 0
            @p0 bra spin
            st.b32 [r4], rz",
            Launch::new(1, 4),
            "the SIMT stack holds back",
            vec![
                (0, 0, 0b110, spins_on("offset 4 of shared memory")),
                (0, 0, 0b001, ON_STACK.to_owned()),
            ],
        ),
        // Warp 1 polls, and stores how often, while the others wait for it before they set the flag.
        (
            "s2r r4, %warpid
            setp.ne.u32 p0, r4, 1
            @p0 bra join
            spin: add r3, r3, 1
            st.b32 [r1], r3
            ld.b32 r2, [r1 + 8]
            setp.eq.u32 p0, r2, 0
            @p0 bra spin
            join: bar
            st.b32 [r1 + 8], r1",
            Launch::new(1, 96),
            "at a barrier",
            vec![
                (0, 0, ALL, "at a barrier, waiting for warp 1".to_owned()),
                (0, 1, ALL, flag.clone()),
                (0, 2, ALL, "at a barrier, waiting for warp 1".to_owned()),
            ],
        ),
        // The whole block goes round through a barrier, for as long as any thread sees no flag.
        (
            "spin: ld.b32 r2, [r1 + 8]
            setp.eq.u32 p0, r2, 0
            bar.count p0
            tally r2
            setp.ne.u32 p0, r2, 0
            @p0 bra spin",
            Launch::new(1, 64),
            "every warp spins",
            vec![(0, 0, ALL, flag.clone()), (0, 1, ALL, flag.clone())],
        ),
        // A barrier across five blocks, of which the core holds four.
        (
            "mov r5, 1
            atom.add r2, [r1 + 8], r5
            spin: ld.b32 r2, [r1 + 8]
            setp.lt.u32 p0, r2, 5
            @p0 bra spin",
            Launch::new(5, 1),
            "holds 4 of the 5 blocks",
            Vec::from_iter((0..4).map(|block| (block, 0, 1, flag.clone()))),
        ),
    ];
    for device in &mut devices() {
        for (body, launch, headline, expected) in &cases {
            let found = fault(run(device, body, *launch), Cause::Deadlock);
            assert_eq!(waits(&found), *expected, "{found}");
            assert!(found.to_string().contains(headline), "{found}");
            assert!(found.site.unwrap().instruction.contains("bra"), "{body}");
        }
    }
}

#[test]
fn a_loop_that_could_yet_end_runs_on() {
    let on_flag = "spin: ld.b32 r2, [r1]\nsetp.eq.u32 p0, r2, 0\n@p0 bra spin\nexit";
    let beside_a_poller =
        |body| format!("setp.ge.u32 p0, r0, 32\n@p0 bra other\n{on_flag}\nother: {body}");
    let bodies = [
        // A counter, seen only through a register that stays the same for a long time.
        "spin: add r3, r3, 1\nshr.u32 r2, r3, 30\nsetp.eq.u32 p0, r2, 0\n@p0 bra spin".to_owned(),
        // The same, with the counter in memory, and with it in a thread that does not steer.
        "mov r5, 1\nspin: atom.add r2, [r1], r5\nshr.u32 r2, r2, 30\nsetp.eq.u32 p0, r2, 0\n@p0 bra spin"
            .to_owned(),
        "setp.eq.u32 p1, r0, 1\nspin: @p1 add r3, r3, 1\nshr.u32 r2, r3, 30\nshfl r2, r2, 1
        setp.eq.u32 p0, r2, 0\n@p0 bra spin"
            .to_owned(),
        // The counter reaches the branch only through a barrier's count.
        "spin: add r3, r3, 1\nsetp.lt.s32 p0, r3, 0\nbar.count p0\ntally r2
        setp.eq.u32 p0, r2, 0\n@p0 bra spin"
            .to_owned(),
        // The high word of the clock is the same throughout.
        "spin: clock.hi r2\nsetp.eq.u32 p0, r2, 0\n@p0 bra spin".to_owned(),
        // What another warp stores in the flag will change, and so will where it stores.
        beside_a_poller("add r3, r3, 1\nshr.u32 r2, r3, 30\nst.b32 [r1], r2\nbra other"),
        beside_a_poller(
            "add r3, r3, 1\nshr.u32 r2, r3, 30\nmad r2, r2, -4, r1\nst.b32 [r2 + 4], r1\nbra other",
        ),
        // The flag is set now and then, though the poller may keep missing that.
        beside_a_poller("st.b8 [r1 + 1], r0\nst.b8 [r1 + 1], rz\nbra other").replace("ld.b32", "ld.u8"),
    ];
    for device in &mut devices() {
        for body in &bodies {
            match run(device, body, Launch::new(1, 33)) {
                Err(Error::Fault(fault)) if fault.cause == Cause::CycleLimit => {}
                outcome => panic!("{body}\n{outcome:?}"),
            }
        }
    }
}

#[test]
fn warps_that_greedy_spinners_crowd_out_are_named() {
    let settings = ["lanes=1", "memory_latency=1"];
    let text = ".param u64 data
        s2r r0, %warpid
        mov r1, c[data]
        setp.eq.u32 p0, r0, 15
        bar
        @p0 bra late
        spin: ld.b32 r2, [r1]
        setp.eq.u32 p0, r2, 0
        @p0 bra spin
        exit
        late: mov r3, 20
        work: ld.b32 r2, [r1]
        sub r3, r3, 1
        setp.ne.u32 p0, r3, 0
        @p0 bra work
        st.b32 [r1], r1
        exit";
    let run = |scheduler| {
        let config = config(&settings).with([scheduler]).unwrap();
        let mut device = Device::new(&config, Backend::Rtl).unwrap();
        let (kernel, data) = (kernel(text), device.alloc::<u32>(1).unwrap());
        let pending = device.launch(&kernel, Launch::new(1, 512), &[(&data).into()]);
        pending.unwrap().max_cycles(1_000_000).wait()
    };
    let found = fault(run("scheduler=gto"), Cause::Deadlock);
    let last = found.waits.last().unwrap();
    assert_eq!(
        (last.site.warp, &last.awaited),
        (15, &Awaited::Turn),
        "{found}"
    );
    let text = found.to_string();
    assert!(
        text.contains("scheduler=lrr") && !text.contains("barrier"),
        "{text}"
    );
    run("scheduler=lrr").unwrap();
}

#[test]
fn independent_threads_on_two_cores_can_still_wait_for_blocks_that_cannot_start() {
    let body = "setp.ne.u32 p0, r0, 0
        @p0 bra join
        mov r5, 1
        atom.add r2, [r1 + 8], r5
        spin: ld.b32 r2, [r1 + 8]
        setp.lt.u32 p0, r2, 3
        @p0 bra spin
        join: warp.sync -1";
    let flag = spins_on("offset 8 of argument 0 (data)");
    let waiting = "waiting for lane 0".to_owned();
    let expected =
        [0, 1].map(|block| [(block, 0, 1, flag.clone()), (block, 0, !1, waiting.clone())]);
    for device in &mut devices_with(&["divergence=its", "cores=2", "warps=1"]) {
        assert!(run(device, &body.replace("r2, 3", "r2, 2"), Launch::new(2, 32)).is_ok());
        let found = fault(run(device, body, Launch::new(3, 32)), Cause::Deadlock);
        assert!(
            found.to_string().contains("hold 2 of the 3 blocks"),
            "{found}"
        );
        assert_eq!(waits(&found), expected.as_flattened());
        assert!(
            found.waits[1].site.to_string().contains("warp.sync"),
            "{found}"
        );
    }
}
