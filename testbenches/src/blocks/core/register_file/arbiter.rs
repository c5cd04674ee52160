use heddle_hw::core::register_file::{BankArbiter, RowRequest};
use heddle_isa::BankPorts;

use super::{row_location, row_request};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "bank-arbiter",
    summary: "Gives each bank to the reader that started its operand first",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "collectors=2",
    "collectors=4 parallel_reads=false bank_layout=swizzled",
    "collectors=2 parallel_reads=false bank_ports=single",
    "collectors=8 bank_ports=single lanes=32",
];

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(BankArbiter::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let (readers, single) = (bench.reads.len(), config.bank_ports() == BankPorts::Single);
    // The readers that are at work, from the one that started first, with a register and a beat.
    let mut queue: Vec<(usize, Location, u32)> = Vec::new();
    for _ in 0..400 {
        let (writing, mut reads) = (
            random.set(4) & random.set(4),
            vec![RowRequest::default(); readers],
        );
        for &(reader, register, first) in &queue {
            reads[reader] = row_request(
                random.chance(90),
                row_location(register, first, config),
                first,
            );
        }
        let winner = |bank: usize| {
            let mut wanting = queue
                .iter()
                .map(|it| it.0)
                .filter(|&it| reads[it].valid && reads[it].location.bank.index() == bank);
            wanting.next().filter(|_| !(single && has(writing, bank)))
        };
        let winners: [Option<usize>; 4] = std::array::from_fn(winner);
        let granted = set_of(winners.into_iter().flatten());
        queue.retain_mut(|(reader, _, first)| {
            *first += config.lanes() * u32::from(has(granted, *reader));
            *first < 32
        });
        let idle = !set_of(queue.iter().map(|it| it.0)) & ones(readers as u32);
        for (reader, &read) in reads.iter().enumerate() {
            (bench.reads[reader].next, bench.next_operand[reader].next) = (read, has(idle, reader));
        }
        bench.writing.next = bits(writing);
        bench.settle()?;

        for (bank, winner) in winners.into_iter().enumerate() {
            expect_eq!(
                bench,
                Some(bench.bank_read[bank].val()).filter(|it| it.valid),
                winner.map(|it| reads[it])
            );
            let wants = |it: &RowRequest| it.valid && it.location.bank.index() == bank;
            coverage.note(
                "a read beside a write",
                reads.iter().any(wants) && has(writing, bank),
            );
            coverage.note(
                "a higher reader first",
                winner > reads.iter().position(wants),
            );
        }
        expect_eq!(
            bench,
            set_of((0..readers).filter(|&it| bench.read_granted[it].val())),
            granted
        );
        expect_eq!(
            bench,
            bench.conflict.val(),
            (0..readers).any(|it| reads[it].valid && !has(granted, it))
        );
        for reader in members(idle & random.set(readers as u32)) {
            queue.push((reader, random.location(), 0));
        }
        bench.tick()?;
    }
    coverage.complete()
}
