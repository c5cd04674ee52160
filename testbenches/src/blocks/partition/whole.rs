//! The testbench plays fetch, and runs a kernel that needs no memory.

use heddle_hw::partition::Partition;
use heddle_isa::assemble;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "partition",
    summary: "Runs a warp with dual issue and independent threads, whose sides meet at a `warp.sync`",
    run: |options| {
        let settings = "lanes=4 warps=2 registers=256 collectors=2 issue_width=2 divergence=its";
        each_config(options, &[settings], check)
    },
};

const KERNEL: &str = "
    s2r r0, %laneid
    mov r1, -1
    setp.lt.u32 p0, r0, 5
    @p0 bra few
    mul r2, r0, 3
    bra meet
few:
    add r2, r0, 100
meet:
    warp.sync r1
    vote.ballot r3, pt
    exit
";

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Partition::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let kernel = assemble("meet.s", KERNEL)?;
    let program: Vec<_> = kernel
        .words()
        .iter()
        .map(|&word| decode(word))
        .collect::<Result<_>>()?;
    for mut round in rounds(1) {
        bench.launch.next = random.launch(Some(1));
        (
            bench.launch.next.threads,
            bench.launch.next.context.register_base,
        ) = (bits(ones(32)), bits(1));
        let (mut wanted, mut given, mut has_retired) = (None, 0, false);
        let mut registers = [[0; 32]; 4];
        while round.goes_on(!has_retired)? {
            bench.tick()?;
            bench.launch.next.valid = false;
            let fetch = wanted.take();
            bench.fetched.next = random.warp_pc(fetch.map(|pc| (1, pc)));
            given = fetch.unwrap_or(given);
            bench.pair[0].next = program[given as usize & !1];
            bench.pair[1].next = program[given as usize | 1];
            wanted = place_of(bench.redirect.val()).map(|(_, pc)| pc);
            wanted = wanted.or(warp_of(bench.refill.val()).map(|_| (given | 1) + 1));

            for (write, data) in bench.trace_write.iter().zip(&bench.trace_write_data) {
                let write = write.val();
                for lane in members(write.lanes).filter(|_| write.valid) {
                    let thread = write.first_thread.index() + lane;
                    registers[write.register.index()][thread] = data[lane].val().to_u32();
                }
            }
            expect_eq!(bench, bench.fault.val().cause, FaultCause::None);
            coverage.note("a pair", bench.activity.val().issued_pair);
            has_retired = warp_of(bench.trace.val().retire) == Some(1);
        }
        if has_retired {
            let sums = std::array::from_fn(|t| if t < 5 { t + 100 } else { 3 * t } as u32);
            expect_eq!(bench, [registers[2], registers[3]], [sums, [u32::MAX; 32]]);
        }
        bench.fetched.next.valid = false;
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
