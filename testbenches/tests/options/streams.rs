//! Launches that are under way at the same time.

use heddle_compiler::Options;
use heddle_isa::{Launch, assemble};
use heddle_sim::{Cause, Error};
use heddle_testbenches::kernels::Example;

use crate::{config, device};

#[test]
fn two_streams_overlap_and_one_keeps_its_order() {
    let mut device = device(&config("cores=2 lanes=2 warps=8"));
    let examples = ["gcd", "mandelbrot"].map(|name| Example::find(name).unwrap());
    let kernels = examples.map(|it| it.compile(&Options::default()).unwrap());
    let mut run = |streams: [u32; 2]| {
        let problems = examples.map(|it| it.prepare(&mut device, 60).unwrap());
        let mut queue = device.streams();
        for ((stream, kernel), problem) in streams.into_iter().zip(&kernels).zip(&problems) {
            queue
                .launch(stream, kernel, problem.launch, &problem.arguments)
                .unwrap();
        }
        let finished = queue.wait().unwrap();
        problems.iter().for_each(|it| it.verify(&device).unwrap());
        assert!(finished.iter().all(|it| it.stats.checked));
        [0, 1].map(|index| finished[index].cycles.clone())
    };
    let [first, second] = run([7, 7]);
    assert!(first.end <= second.start, "{first:?}, {second:?}");
    let [left, right] = run([0, 1]);
    assert!(
        left.start < right.end && right.start < left.end,
        "{left:?}, {right:?}"
    );
    let saved = second.end - left.end.max(right.end);
    let shorter = (first.end - first.start).min(second.end - second.start);
    assert!(2 * saved > shorter, "{saved} of {shorter} cycles");
}

#[test]
fn a_fault_in_a_stream_names_its_kernel() {
    let mut device = device(&config("cores=2 lanes=1 warps=2"));
    let good = assemble("good.s", ".kernel good\nexit").unwrap();
    let bad = assemble("bad.s", ".kernel bad\nnop\ntrap").unwrap();
    for kernels in [[&good, &bad], [&bad, &good]] {
        let mut queue = device.streams();
        for (stream, kernel) in (0..).zip(kernels) {
            queue
                .launch(stream, kernel, Launch::new(1, 32), &[])
                .unwrap();
        }
        let Err(Error::Fault(fault)) = queue.wait() else {
            panic!("it should fault");
        };
        assert_eq!(
            (fault.cause, fault.kernel.as_deref()),
            (Cause::Trap, Some("bad"))
        );
    }
    let pending = device.launch(&good, Launch::new(4, 32), &[]).unwrap();
    assert_eq!(pending.wait().unwrap().warp_instructions, 4);
}

#[test]
fn a_launch_starts_whenever_a_core_is_free_and_has_its_own_counters() {
    let count = ".param u32 rounds\nmov r0, c[rounds]\nagain: sub r0, r0, 1\nsetp.ne.u32 p0, r0, 0\n@p0 bra again\nexit";
    let count = assemble("count.s", count).unwrap();
    let mut device = device(&config("cores=2 lanes=4 warps=2"));
    let mut streams = device.streams();
    let work = [(0, 400_u32), (1, 10), (1, 20), (2, 30), (1, 40)];
    for (stream, rounds) in work {
        (streams.launch(stream, &count, Launch::new(1, 32), &[rounds.into()])).unwrap();
    }
    let finished = streams.wait().unwrap();
    for (launch, (_, rounds)) in finished.iter().zip(work) {
        assert_eq!(launch.stats.warp_instructions, u64::from(2 + 3 * rounds));
        assert!(launch.cycles.end <= finished[0].cycles.end, "{finished:?}");
    }
}

#[test]
fn a_kernel_may_wait_for_one_in_another_stream() {
    let wait = ".param u64 flag\nagain: ld.b32 r0, [rz + c[flag]]\nsetp.eq.u32 p0, r0, 0\n@p0 bra again\nexit";
    let raise = ".param u64 flag\nmov r0, 1\nst.b32 [rz + c[flag]], r0\nexit";
    let mut device = device(&config("cores=2 lanes=4 warps=2"));
    let flag = device.upload(&[0_u32]).unwrap();
    let mut streams = device.streams();
    streams.delay(1, 20_000);
    for (stream, source) in (0..).zip([wait, raise]) {
        let kernel = assemble("k.s", source).unwrap();
        (streams.launch(stream, &kernel, Launch::new(1, 1), &[(&flag).into()])).unwrap();
    }
    let finished = streams.wait().unwrap();
    assert!(finished[0].cycles.end > 20_000 && finished[0].stats.checked);
}
