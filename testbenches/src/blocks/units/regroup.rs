use heddle_hw::units::regroup::{DatapathShape, Regrouper, ThreadBuffer, ThreadPlace};
use heddle_isa::{Instruction, Opcode};

use super::drivers::{PortDriver, operation_of};
use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "thread-buffer",
        summary: "Gives back in groups of one size what was written in groups of another",
        run: |options| {
            [(2, 8), (4, 1)]
                .into_iter()
                .try_for_each(|sizes| buffer(sizes, options))
        },
    },
    Testbench {
        name: "regrouper",
        summary: "Feeds a datapath whole operands in groups of its own width, skips empty ones, and writes the results",
        run: |options| each_config(options, &["lanes=8", "lanes=2"], regrouper),
    },
];

fn buffer((written, read): (u32, u32), options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ThreadBuffer::new(2, written, read), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut words) = (Random::default(), [0; 64]);
    let place = |index: u32| ThreadPlace {
        thread: (index % 32).to_bits(),
        slot: (index / 32).to_bits(),
    };
    for cycle in 0..200 {
        let is_filling = cycle < 64;
        let (to, from, row) = (
            if is_filling { cycle } else { random.below(64) },
            random.below(64),
            random.row(written),
        );
        bench.write_enable.next = is_filling || random.chance(50);
        (bench.write_place.next, bench.read_place.next) = (place(to), place(from));
        set_row(&mut bench.write_data, &row);
        if bench.write_enable.next {
            words[(to - to % written) as usize..][..row.len()].copy_from_slice(&row);
        }
        bench.tick()?;
        if !is_filling {
            expect_eq!(
                bench,
                get_row(&bench.read_data),
                words[(from - from % read) as usize..][..read as usize].to_vec()
            );
        }
    }
    Ok(())
}

/// The testbench plays a datapath with a delay that varies.
fn regrouper(config: &Config, options: &Options) -> Result<()> {
    let opcode = Opcode::DoubleAdd;
    let shape = DatapathShape {
        width: 4,
        spans: opcode.spans(),
        slots: 2,
        groups: 3,
    };
    let compute = |words: &[u32]| {
        [
            words[0] ^ words[4],
            words[1].wrapping_add(words[2]).wrapping_sub(words[3]),
        ]
    };
    let mut bench = Bench::clocked(Regrouper::new(config, shape), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut driver, mut groups) =
            (PortDriver::new(&mut random, config), Sink::new(&mut random));
        for _ in 0..6 {
            let thread = |_| {
                let words = random.row(5);
                (
                    [
                        [words[0], words[1], 0, 0],
                        [words[2], 0, 0, 0],
                        [words[3], words[4], 0, 0],
                    ],
                    compute(&words),
                )
            };
            let mask = driver.mask();
            driver.push(
                operation_of(Instruction::new(opcode))?,
                mask,
                (0..32).map(thread).collect(),
            );
        }
        let mut inside = VecDeque::<(LaneMask, [[u32; 2]; 4])>::new();
        while round.goes_on(driver.is_waiting())? {
            expect_eq!(
                bench,
                bench.awaited.val(),
                inside.front().map_or(bits(0), |it| it.0)
            );
            let arrival = inside.pop_front_if(|_| random.chance(60));
            bench.arrives.next = arrival.is_some();
            for (word, row) in bench.dut.results.iter_mut().enumerate() {
                set_row(row, &arrival.unwrap_or_default().1.map(|it| it[word]));
            }
            driver.drive(&mut bench.port);
            groups.drive(&mut bench.group);
            bench.settle()?;

            driver.check(&bench.port, |expected, words| expected == words)?;
            if let Some(group) = groups.taken(&bench.group)? {
                require!(bench, group.lanes.any(), "an empty group is sent");
                let sources = |thread: usize| {
                    Vec::from_iter(bench.sources.iter().map(|row| row[thread].val().to_u32()))
                };
                inside.push_back((
                    group.lanes,
                    std::array::from_fn(|thread| compute(&sources(thread))),
                ));
            }
            bench.tick()?;
        }
        (bench.port.beat.valid.next, bench.arrives.next) = (false, false);
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
