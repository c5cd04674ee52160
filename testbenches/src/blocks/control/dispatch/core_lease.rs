use heddle_hw::control::dispatch::CoreLease;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "core-lease",
    summary: "Lends a core to the best stream, until that has no block left, is outranked or is halted",
    run,
};

/// Checks for a few cycles whether the core is leased, whether it is stopped, and whether it takes blocks.
fn stays(bench: &mut Bench<CoreLease>, state: [bool; 3]) -> Result<()> {
    for _ in 0..3 {
        bench.tick()?;
        expect_eq!(
            bench,
            [
                bench.leased.val(),
                bench.stopped.val(),
                bench.takes_blocks.val()
            ],
            state
        );
    }
    Ok(())
}

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CoreLease::new(), options, |dut| &mut dut.clock)?;
    let [free, running, ending, stopping] =
        [[0, 1, 0], [1, 0, 1], [1, 0, 0], [1, 1, 0]].map(|it| it.map(|bit| bit == 1));
    stays(&mut bench, free)?;
    for (stream, ending_by) in [
        (2, "its last block"),
        (5, "a higher priority"),
        (0, "a halt"),
        (7, "a reset"),
    ] {
        (bench.wanting.next, bench.best.next, bench.empty.next) = (bits(0xff), bits(stream), true);
        bench.ticks(15)?;
        stays(&mut bench, running)?;
        (bench.best.next, bench.empty.next) = (bits(1), false);
        match ending_by {
            "its last block" => bench.wanting.next = bits(0b10),
            "a higher priority" => {
                // A block that has begun to start is finished first.
                (bench.outranked.next, bench.starting.next) = (bits(1 << stream), true);
                stays(&mut bench, running)?;
                bench.starting.next = false;
            }
            "a halt" => pulse(&mut bench, |dut| &mut dut.halt)?,
            _ => {
                pulse(&mut bench, |dut| &mut dut.reset)?;
                return stays(&mut bench, free);
            }
        }
        if ending_by != "a halt" {
            stays(&mut bench, ending).context(ending_by)?;
            bench.empty.next = true;
        }
        stays(&mut bench, stopping).context(ending_by)?;
        expect_eq!(bench, bench.stream.val(), stream);
        bench.outranked.next = bits(0);
        pulse(&mut bench, |dut| &mut dut.flushed)?;
        // It rests, although streams want it.
        stays(&mut bench, free)?;
    }
    Ok(())
}
