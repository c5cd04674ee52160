use heddle_hw::core::register_file::{OperandStore, StoredRow};

use super::random_beat;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "operand-store",
    summary: "Keeps each operand's rows by slot, and shows zeros for one that is not asked for",
    run: |options| {
        each_config(
            options,
            &["lanes=8", "lanes=4", "lanes=2", "lanes=1 collector_slots=2"],
            check,
        )
    },
};

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(OperandStore::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    let zeros = vec![0; config.lanes() as usize];
    let mut rows = BTreeMap::new();
    for _ in 0..400 {
        let [write, read] = [(); 2].map(|()| StoredRow {
            operands: random.bits(),
            slot: random.chance(50),
            first_thread: random_beat(&mut random, config).to_bits(),
        });
        let place = |operand: usize, row: StoredRow| {
            (
                operand,
                row.slot && config.slots_in_collector() == 2,
                row.first_thread.index(),
            )
        };
        let data = random.row(config.lanes());
        (bench.write.next, bench.read.next) = (write, read);
        set_row(&mut bench.write_data, &data);
        bench.settle()?;

        for operand in 0..3 {
            let stored = rows.get(&place(operand, read));
            let expected = stored.filter(|_| has(read.operands, operand));
            expect_eq!(
                bench,
                &get_row(&bench.read_data[operand]),
                expected.unwrap_or(&zeros)
            );
        }
        rows.extend(members(write.operands).map(|operand| (place(operand, write), data.clone())));
        bench.tick()?;
    }
    Ok(())
}
