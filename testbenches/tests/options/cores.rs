use heddle_compiler::Options;
use heddle_isa::{Launch, assemble};
use heddle_sim::{Cause, Device, Error};
use heddle_testbenches::kernels::Example;

use crate::{config, cycles, device, kernels, launch, run};

#[test]
fn four_cores_multiply_matrices_over_three_times_as_fast() {
    let time = |cores| cycles(&run(&mut device(&config(cores)), "sgemm_tiled", 4096));
    let (one, four) = (time("cores=1"), time("cores=4"));
    assert!(one / four >= 3.2, "{one} and {four} cycles");
}

#[test]
fn atomics_and_fences_hold_across_cores() {
    let config = config("cores=3 lanes=2 warps=8 l2_bytes=256");
    let mut device = Device::builder(&config).memory_stalls(1).build().unwrap();
    let stats = run(&mut device, "histogram", 2000);
    assert!(stats.counter("l2_hits") > Some(0) && stats.counter("l2_misses") > Some(0));
    for kernel in kernels("last_block") {
        let data = launch(&mut device, &kernel, Launch::new(12, 40)).unwrap();
        assert_eq!(data[0], (0..12 * 40).sum::<u32>());
    }
    // One thread in each block, so that the stack does not come into it.
    for kernel in kernels("ticket_lock") {
        let data = launch(&mut device, &kernel, Launch::new(9, 1)).unwrap();
        assert_eq!(data[0], 9);
    }
}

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
fn a_block_knows_its_core() {
    let ptx = ".version 7.0\n.target sm_75\n.address_size 64
        .entry k(.param .u64 cells) {
            .reg .b32 n, own, all; .reg .b64 p;
            mov.u32 n, %ctaid.x; mov.u32 own, %smid; mov.u32 all, %nsmid; mad.lo.u32 own, all, 100, own;
            ld.param.u64 p, [cells]; mad.wide.u32 p, n, 4, p; st.global.u32 [p], own; ret;
        }";
    let kernel = heddle_compiler::compile("k.ptx", ptx, &Options::default()).unwrap();
    let mut device = device(&config("cores=3 lanes=2 warps=1"));
    let cells = device.alloc::<u32>(3).unwrap();
    let launch = device.launch(&kernel, Launch::new(3, 1), &[(&cells).into()]);
    assert!(launch.unwrap().wait().unwrap().checked);
    let mut found = device.read(&cells).unwrap();
    found.sort();
    assert_eq!(found, [300, 301, 302]);
}
