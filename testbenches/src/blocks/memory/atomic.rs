use heddle_hw::memory::atomic::{
    AtomicUnit, BITWISE, Bitwise, RowAccess, SERIAL, STORED, SUM, SerialAlu, WordAlu, WordOrder,
};

use crate::blocks::support::*;

pub const ALL: &[Testbench] = &[
    Testbench {
        name: "word-alu",
        summary: "Loads a word, compares it with its operands, and changes the bytes that are enabled",
        run: word,
    },
    Testbench {
        name: "serial-alu",
        summary: "Adds floats, and counts up and down with a limit",
        run: serial,
    },
    Testbench {
        name: "atomic-unit",
        summary: "Shows each row as it was found and then as it has changed, also when accesses follow at once",
        run: |options| each_size(options, &[8], unit),
    },
];

fn word(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(WordAlu::new(3), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let (stored, memory, serial) = (random.row(3), random.below(3), random.word());
        let old = stored[memory as usize];
        let mut change = RowChange::random(&mut random, false, &[old]);
        let enables = random.pick(&[3, 12, 15]);
        change.words[0].enables = bits(enables);
        let (data, carry) = (change.words[0].data.to_u32(), random.chance(50));
        let (source, if_both, if_one, new) = random.pick(&[
            (BITWISE, false, false, data),
            (BITWISE, true, false, old & data),
            (BITWISE, false, true, old ^ data),
            (BITWISE, true, true, old | data),
            (SERIAL, true, true, serial),
            (
                SUM,
                true,
                true,
                old.wrapping_add(data).wrapping_add(carry.into()),
            ),
        ]);
        let inverts = !if_both && !if_one;
        (bench.operands.next, bench.inverts.next) = (change.words[0], inverts);
        (bench.source.next, bench.carry_in.next) = ((STORED + memory).to_bits(), carry && !inverts);
        (bench.bitwise.next, bench.serial.next) = (Bitwise { if_both, if_one }, serial.to_bits());
        pulse(&mut bench, |dut| &mut dut.takes)?;
        set_row(&mut bench.stored, &stored);
        bench.source.next = source.to_bits();
        pulse(&mut bench, |dut| &mut dut.loads)?;
        expect_eq!(bench, bench.value.val().to_u32(), old);
        if source == SUM {
            let sum = u64::from(old) + u64::from(data) + u64::from(carry);
            expect_eq!(bench, bench.carry_out.val(), sum >> 32 == 1);
        }
        pulse(&mut bench, |dut| &mut dut.changes)?;

        let mask: u32 = members(enables).map(|byte| 0xff << (8 * byte)).sum();
        expect_eq!(bench, bench.value.val().to_u32(), new & mask | old & !mask);
        let order = WordOrder {
            above: old > data,
            signs_differ: (old ^ data) >> 31 == 1,
            matches: (old ^ change.words[0].expected.to_u32()) & mask == 0,
        };
        require!(
            bench,
            !inverts || bench.order.val() == order,
            "the order should be {order:?}"
        );
    }
    Ok(())
}

fn serial(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(SerialAlu::default(), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for _ in 0..300 {
        let (operation, flush, old) = (
            random.pick(&SERIAL_ATOMICS),
            random.chance(50),
            random.word(),
        );
        let near = [old, old.wrapping_add(1), old.wrapping_sub(1)];
        let operand = random.maybe(40, near).unwrap_or(random.word());
        (bench.operation.next, bench.flush.next) = (operation, flush);
        (bench.old.next, bench.operand.next) = (old.to_bits(), operand.to_bits());
        bench.ticks(SerialAlu::LATENCY as usize)?;
        let result = atomic_result(operation, [old, operand, 0].map(u128::from), 32, flush) as u32;
        expect_eq!(
            bench,
            (operation, bench.result.val().to_u32()),
            (operation, result)
        );
    }
    Ok(())
}

/// What the unit is told for each place. These try all of its bits.
fn labels(places: &[u32]) -> Vec<u32> {
    let labels = [0, 0x1_ffff, 0x0_aaaa, 0x1_5555];
    places.iter().map(|&it| labels[it as usize]).collect()
}

/// There are two memories of two rows. A place is its memory's number, and below that its row's.
fn unit(words: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(AtomicUnit::new(words, 2), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    let mut ram = Vec::from_iter((0..4).map(|_| random.row(words)));
    let mut reference = ram.clone();
    // By cycle: what `words` must show, and the places and the kind of a write.
    let (mut shown, mut writes) = (BTreeMap::new(), BTreeMap::<u32, (Vec<u32>, bool)>::new());
    let (mut free_from, mut latest) = (0, Vec::new());
    for cycle in 0..2500 {
        expect_eq!(bench, bench.free.val(), cycle >= free_from);
        if let Some(row) = shown.remove(&cycle) {
            expect_eq!(bench, get_row(&bench.words), row);
        }
        let write = writes.remove(&cycle);
        let found = (get_row(&bench.write_places), bench.ends_atomic.val());
        let expected = write
            .as_ref()
            .map(|(places, is_atomic)| (labels(places), *is_atomic));
        expect_eq!(bench, bench.writes.val().then_some(found), expected);

        let memory = random.below(2);
        let (is_atomic, modifies) =
            random.pick(&[(true, true), (true, true), (false, true), (false, false)]);
        let rows = random.set(words / 4);
        let places =
            Vec::from_iter((0..words).map(|it| 2 * memory + u32::from(has(rows, it as usize / 4))));
        let read = |rows: &[Vec<u32>]| {
            Vec::from_iter(
                (0..)
                    .zip(&places)
                    .map(|(word, &it): (usize, _)| rows[it as usize][word]),
            )
        };
        let is_written = write
            .as_ref()
            .is_some_and(|(places, _)| places[0] / 2 == memory);
        let valid = cycle >= free_from && !is_written && random.chance(70);
        let (old, stored) = (read(&reference), read(&ram));
        let (change, flush) = (
            RowChange::random(&mut random, is_atomic, &old),
            random.chance(50),
        );
        bench.access.next = RowAccess {
            valid,
            memory: memory.to_bits(),
            modifies,
            operation: change.operation,
            span: change.span,
            flush,
            is_atomic,
        };
        set_row(&mut bench.places, &labels(&places));
        for (port, &operands) in bench.operands.iter_mut().zip(&change.words) {
            port.next = operands;
        }
        let store = |rows: &mut [Vec<u32>], places: &[u32], row: Vec<u32>| {
            (0..row.len()).for_each(|word| rows[places[word] as usize][word] = row[word]);
        };
        if let Some((places, _)) = &write {
            store(&mut ram, places, get_row(&bench.words));
        }
        if valid {
            coverage.note(
                "a word that is wanted again at once",
                cycle == free_from && places == latest,
            );
            shown.insert(cycle + 2, old.clone());
        }
        if valid && modifies {
            let new = change.apply(&old, flush);
            free_from = cycle + atomic_cycles(change.operation);
            shown.insert(free_from + 1, new.clone());
            writes.insert(free_from + 1, (places.clone(), is_atomic));
            coverage.note("a swap of 128 bits", change.span == 3 && new != old);
            store(&mut reference, &places, new);
            latest = places;
        }
        bench.tick()?;
        for (ports, word) in bench.stored.iter_mut().zip(stored) {
            set_row(ports, &random.row(2));
            ports[memory as usize].next = word.to_bits();
        }
    }
    coverage.complete()
}
