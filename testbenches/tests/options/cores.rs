use heddle_compiler::Options;
use heddle_isa::Launch;
use heddle_sim::Device;

use crate::{config, cycles, device, kernels, launch, run};

#[test]
fn eight_cores_multiply_matrices_six_and_a_half_times_as_fast() {
    let time = |cores| cycles(&run(&mut device(&config(cores)), "sgemm", 4096));
    let (one, eight) = (time("cores=1"), time("cores=8 memory_partitions=4"));
    assert!(one / eight >= 6.5, "{one} and {eight} cycles");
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
