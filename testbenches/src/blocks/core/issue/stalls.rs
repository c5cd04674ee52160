use heddle_hw::core::issue::StallClassifier;
use heddle_hw::core::issue::scheduler::WarpWaits;
use heddle_hw::ports::IssueSlot;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "stall-classifier",
    summary: "Gives each cycle to the first cause that applies to any warp, and counts only that",
    run,
};

fn run(options: &Options) -> Result<()> {
    use IssueSlot::*;
    let mut bench = Bench::combinational(StallClassifier::default(), options)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let sets: [WarpSet; 7] = [(); 7].map(|()| bits(set_of(random.maybe(25, 0..64))));
        let [
            ready,
            for_unit,
            for_collector,
            for_result,
            for_memory,
            at_barrier,
            for_instruction,
        ] = sets;
        bench.ready.next = ready;
        bench.waits.next = WarpWaits {
            for_unit,
            for_collector,
            for_result,
            for_memory,
            at_barrier,
            for_instruction,
        };
        bench.bank_conflict.next = random.chance(50);
        bench.settle()?;

        let collector = if bench.bank_conflict.next {
            BankConflict
        } else {
            Collector
        };
        let causes = [
            Issued,
            UnitBusy,
            collector,
            Scoreboard,
            Memory,
            Barrier,
            EmptyBuffer,
        ];
        let slot = sets
            .iter()
            .position(|set| set.any())
            .map_or(Idle, |first| causes[first]);
        let stalled = sets
            .into_iter()
            .find(|set| set.any())
            .filter(|_| slot != Issued);
        expect_eq!(bench, bench.warps.val(), stalled.unwrap_or_default());
        let counts = Counts {
            issue_slots: slot == Issued,
            stall_unit_busy: slot == UnitBusy,
            stall_bank_conflict: slot == BankConflict,
            stall_collector: slot == Collector,
            stall_scoreboard: slot == Scoreboard,
            stall_memory: slot == Memory,
            stall_barrier: slot == Barrier,
            stall_empty_buffer: slot == EmptyBuffer,
            stall_idle: slot == Idle,
            ..bench.counts.val()
        };
        expect_eq!(
            bench,
            (bench.slot.val(), bench.counts.val()),
            (slot, counts)
        );
    }
    Ok(())
}
