use heddle_isa::{Config, Launch, assemble};
use heddle_sim::Event;

use crate::{config, cycles, device, run};

#[test]
fn fermis_second_scheduler_nearly_doubles_its_peak() {
    let fermi = Config::preset("fermi").unwrap();
    let single = fermi.clone().with(["schedulers=1"]).unwrap();
    let [two, one] = [fermi, single].map(|it| cycles(&run(&mut device(&it), "fma_peak", 1000)));
    assert!(one / two >= 1.7, "{one} and {two} cycles");
}

#[test]
fn fermi_runs_a_block_of_1024_threads() {
    let source = "
        .param u64 data
        .shared 4096
        s2r r0, %tid.x
        shl r1, r0, 2
        st.b32 [r1 + shared], r0
        bar
        xor r2, r1, 4092
        ld.b32 r2, [r2 + shared]
        st.b32 [r1 + c[data]], r2
        exit";
    let kernel = assemble("reverse.s", source).unwrap();
    let mut device = device(&Config::preset("fermi").unwrap());
    let data = device.alloc::<u32>(1024).unwrap();
    let pending = device.launch(&kernel, Launch::new(2, 1024), &[(&data).into()]);
    assert!(pending.unwrap().wait().unwrap().checked);
    assert_eq!(device.read(&data).unwrap(), Vec::from_iter((0..1024).rev()));
}

#[test]
fn only_an_independent_pair_issues_together() {
    let source = "
        mov r0, 1
        mov r1, 2       // independent of the one before
        add r2, r0, r1
        add r3, r2, 1   // reads its result
        add r0, r3, 1
        mov r3, 5       // writes its operand, which one unit reads in order
        mov r1, 6
        exit            // is not for a unit";
    let kernel = assemble("pairs.s", source).unwrap();
    for (width, expected) in [(1, &[][..]), (2, &[1, 5])] {
        let mut device = device(&config(&format!("warps=1 lanes=4 issue_width={width}")));
        let (mut last, mut seconds) = (None, Vec::new());
        let watch = |cycle: u64, event: &Event| {
            if let Event::Issue { pc, .. } = *event {
                seconds.extend((last.replace(cycle) == Some(cycle)).then_some(pc));
            }
        };
        let pending = device.launch(&kernel, Launch::new(1, 32), &[]).unwrap();
        assert!(pending.observe(watch).wait().unwrap().checked);
        assert_eq!(seconds, expected);
    }
}
