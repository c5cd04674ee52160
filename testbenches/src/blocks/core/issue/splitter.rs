use heddle_hw::core::issue::Splitter;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "splitter",
    summary: "Makes a part for each word of the longest source, which reads that word of every source that has it",
    run,
};

fn run(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Splitter::default(), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut source, mut sink) = (Source::new(&mut random), Sink::new(&mut random));
        let mut expected = VecDeque::new();
        for _ in 0..40 {
            let spans = [(); 3].map(|()| random.pick(&[0, 1, 3]));
            let firsts = [(); 3].map(|()| random.pick(&[0, 4, 120, RZ]));
            let mut issued = Issued {
                operation: random.operation(&[Action::DoubleAdd], &Config::default()),
                scalar: random.bits(),
                ..Issued::default()
            };
            let modifiers = &mut issued.operation.modifiers;
            [modifiers.a_span, modifiers.b_span, modifiers.span] = spans.map(bits);
            [issued.a, issued.b, issued.c] = firsts.map(bits);
            source.push(issued, ());
            let last = spans.into_iter().fold(0, u64::max);
            for index in 0..=last {
                let word = |source: usize| {
                    bits(if index > spans[source] {
                        RZ
                    } else {
                        RZ.min(firsts[source] + index)
                    })
                };
                [issued.a, issued.b, issued.c] = [0, 1, 2].map(word);
                issued.operation.part = Part {
                    index: bits(index),
                    expects: false,
                    more: index < last,
                };
                expected.push_back(issued);
            }
        }
        while round.goes_on(!source.is_empty())? {
            source.drive(&mut bench.instruction);
            sink.drive(&mut bench.parts);
            bench.settle()?;
            let part = sink.taken(&bench.parts)?;
            expect_eq!(bench, part, part.and_then(|_| expected.pop_front()));
            let is_last = part.is_some_and(|it| !it.operation.part.more);
            expect_eq!(bench, source.taken(&bench.instruction).is_some(), is_last);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
