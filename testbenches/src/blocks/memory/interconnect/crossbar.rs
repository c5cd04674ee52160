use heddle_hw::memory::interconnect::PacketCrossbar;

use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "packet-crossbar",
    summary: "Takes every packet to its output once and in order, and lets the inputs take turns",
    run,
};

const INPUTS: usize = 3;
const OUTPUTS: usize = 2;

fn run(options: &Options) -> Result<()> {
    let dut = PacketCrossbar::<Word>::new(INPUTS as u32, OUTPUTS as u32);
    let mut bench = Bench::clocked(dut, options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(1) {
        let mut sources = [(); INPUTS].map(|()| Source::new(&mut random));
        let mut sinks = [(); OUTPUTS].map(|()| Sink::new(&mut random));
        (0..400).for_each(|it| sources[it % INPUTS].push(random.bits(), random.index(OUTPUTS)));
        // By output: what is on its way. By input: how many packets have passed it while it waited.
        let (mut queues, mut passed) = ([(); OUTPUTS].map(|()| VecDeque::new()), [0; INPUTS]);
        while round.goes_on(
            sources.iter().any(|it| !it.is_empty()) || queues.iter().any(|it| !it.is_empty()),
        )? {
            let wanted: [_; INPUTS] =
                std::array::from_fn(|it| sources[it].drive(&mut bench.inputs[it]).copied());
            set_row(&mut bench.targets, &wanted.map(|it| it.unwrap_or(0) as u32));
            (0..OUTPUTS).for_each(|it| sinks[it].drive(&mut bench.outputs[it]));
            bench.settle()?;

            for output in 0..OUTPUTS {
                if let Some(packet) = sinks[output].taken(&bench.outputs[output])? {
                    expect_eq!(bench, Some(packet), queues[output].pop_front());
                }
            }
            let taken: [_; INPUTS] = std::array::from_fn(|it| sources[it].taken(&bench.inputs[it]));
            coverage.note("two packets at once", taken.iter().flatten().count() == 2);
            for input in 0..INPUTS {
                passed[input] += taken
                    .iter()
                    .flatten()
                    .filter(|it| Some(it.1) == wanted[input])
                    .count();
                require!(
                    bench,
                    passed[input] <= INPUTS,
                    "input {input} misses its turn"
                );
                if let Some((packet, output)) = taken[input] {
                    queues[output].push_back(packet);
                    passed[input] = 0;
                }
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
