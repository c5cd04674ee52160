use heddle_hw::core::issue::Sequencer;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "sequencer",
    summary: "Splits wide stores and atomics into words, and a shuffle into staging and reading",
    run,
};

/// What the collectors should get for an instruction.
pub fn parts_of(whole: Issued) -> Vec<Issued> {
    if whole.operation.action == Action::Shuffle {
        let mut stage = Issued {
            a: bits(RZ),
            b: bits(RZ),
            c: whole.a,
            ..whole
        };
        stage.operation.action = Action::Stage;
        stage.operation.execute_mask = bits(ones(32));
        stage.operation.part.more = true;
        return vec![
            stage,
            Issued {
                a: bits(RZ),
                ..whole
            },
        ];
    }
    let Modifiers { span, atomic, .. } = whole.operation.modifiers;
    let is_atomic = matches!(
        whole.operation.action,
        Action::Atomic | Action::CompareAndSwap16
    );
    let is_swap = is_atomic && atomic == AtomicOperation::CompareAndSwap;
    if !is_atomic && whole.operation.action != Action::Store32 {
        return vec![whole];
    }
    let rz = bits(RZ);
    let word = |expects: bool, index: u64| {
        let nth = |first: RegisterId| bits(RZ.min(first.to_u64() + index));
        let more = expects || span != index;
        let mut part = Issued {
            a: if more { rz } else { whole.a },
            c: nth(whole.c),
            ..whole
        };
        if expects {
            (part.b, part.c) = (nth(whole.b), rz);
        } else if is_swap {
            (part.b, part.scalar) = (rz, bits(0));
        } else if more {
            part.b = rz;
        }
        part.operation.part = Part {
            index: bits(index),
            expects,
            more,
        };
        part
    };
    let expected = (0..=span.to_u64())
        .filter(|_| is_swap)
        .map(|index| word(true, index));
    expected
        .chain((0..=span.to_u64()).map(|index| word(false, index)))
        .collect()
}

fn random_instruction(random: &mut Random) -> Issued {
    let actions = [
        Action::Load32,
        Action::Store32,
        Action::Atomic,
        Action::Atomic,
        Action::Shuffle,
    ];
    let mut operation = random.operation(&actions, &Config::default());
    let [a, b, c] = [(); 3].map(|()| bits(RZ.min(4 * random.register(31).to_u64())));
    match operation.action {
        Action::Shuffle => {}
        Action::Atomic => {
            (operation.modifiers.atomic, operation.modifiers.span) = random_atomic(random)
        }
        _ => operation.modifiers.span = bits(random.pick(&[0, 1, 3])),
    }
    let reads_c = matches!(operation.action, Action::Store32 | Action::Atomic);
    Issued {
        operation,
        a,
        b,
        c: if reads_c { c } else { bits(RZ) },
        scalar: random.bits(),
        ..Issued::default()
    }
}

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Sequencer::default(), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(3) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        let mut expected = VecDeque::new();
        for _ in 0..40 {
            let whole = random_instruction(&mut random);
            source.push(whole, ());
            expected.extend(parts_of(whole));
        }
        while round.goes_on(!source.is_empty())? {
            source.drive(&mut bench.instruction);
            sink.drive(&mut bench.parts);
            bench.settle()?;

            expect_eq!(
                bench,
                bench.parts.valid.val(),
                bench.instruction.valid.val()
            );
            let part = sink.taken(&bench.parts)?;
            expect_eq!(bench, part, expected.pop_front_if(|_| part.is_some()));
            let is_last = part.is_some_and(|it| !it.operation.part.more);
            expect_eq!(bench, source.taken(&bench.instruction).is_some(), is_last);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
