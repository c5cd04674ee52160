//! Random pipelines, against an interpreter that computes every node in every cycle.
//!
//! The blocks in the other tests are too small for much of them to be skipped.

use fastrand::Rng;
use heddle_synth::netlist::{Graph, Memory, Netlist, NodeId, Op, Register, Repeat, Vector};

use super::gating::LiveState;
use super::layout::{low_word, ones};
use super::machine::{Duties, Machine};
use super::words::Words;
use crate::Port;

const INPUTS: usize = 4;
const WIDTHS: [usize; 11] = [1, 1, 2, 3, 8, 13, 31, 32, 33, 47, 64];

struct Generator {
    random: Rng,
    netlist: Netlist,
}

impl Generator {
    fn graph(&mut self) -> &mut Graph {
        &mut self.netlist.graph
    }

    fn width(&mut self) -> usize {
        WIDTHS[self.random.usize(..WIDTHS.len())]
    }

    fn constant(&mut self, width: usize) -> NodeId {
        let value = self.random.u64(..) >> (8 * self.random.u32(..8));
        self.graph().constant(value, width)
    }

    /// Some bits of one of the values, most often of a recent one.
    fn pick(&mut self, values: &[NodeId], width: usize) -> NodeId {
        let reach = [3, values.len()][self.random.usize(..2)].min(values.len());
        let value = values[values.len() - 1 - self.random.usize(..reach)];
        let low = (self.random).usize(..=self.netlist.graph[value].width.saturating_sub(width));
        self.graph().slice(value, low, width)
    }

    fn register(&mut self, next: NodeId, enable: Option<NodeId>) -> NodeId {
        let (index, width) = (self.netlist.registers.len(), self.graph()[next].width);
        let value = self.graph().add(Op::Register(index), width, &[]);
        let next = enable.map_or(next, |enable| self.graph().mux(enable, next, value));
        let initial = (self.random.u64(..) & ones(width)).into();
        (self.netlist.registers).push(Register {
            width,
            initial,
            next,
        });
        value
    }

    fn is(&mut self, value: NodeId, key: u64) -> NodeId {
        let width = self.graph()[value].width;
        let key = self.graph().constant(key, width);
        self.graph().binary(Op::Equal, value, key)
    }

    /// A condition on a stage's valid bit and its kind of operation.
    fn condition(&mut self, [valid, kind]: [NodeId; 2]) -> NodeId {
        let key = self.random.u64(..4);
        let test = self.is(kind, key);
        let other = self.graph().not(test);
        match self.random.u8(..5) {
            0 => valid,
            1 => test,
            2 => self.graph().binary(Op::Or, valid, other),
            3 => self.graph().binary(Op::And, valid, other),
            _ => self.graph().binary(Op::And, valid, test),
        }
    }

    fn operation(&mut self, values: &[NodeId], control: [NodeId; 2]) -> NodeId {
        use Op::*;
        let width = self.width();
        let [left, right] = [(); 2].map(|()| self.pick(values, width));
        let condition = self.condition(control);
        match self.random.u8(..24) {
            0..4 => self.graph().mux(condition, left, right),
            4 => {
                let bit = self.pick(values, 1);
                self.graph().mux(bit, left, right)
            }
            5 => self.graph().not(left),
            6 => {
                let bits = self.random.usize(1..5);
                let index = self.pick(values, bits);
                let choices: Vec<_> = (0..1 << bits).map(|_| self.pick(values, width)).collect();
                self.graph().select(index, &choices)
            }
            7 => {
                let (index, default) = (self.pick(values, 3), self.constant(width));
                (0..5).fold(default, |rest, _| {
                    let key = self.random.u64(..8);
                    let (test, value) = (self.is(index, key), self.constant(width));
                    self.graph().mux(test, value, rest)
                })
            }
            8 => {
                // The sum may be too narrow, and a bit may count twice.
                let (sum_width, bits) = (self.random.usize(3..8), self.random.usize(1..width + 2));
                (0..bits).fold(self.graph().constant(0u8, sum_width), |sum, bit| {
                    let bit = self.graph().slice(left, bit % width, 1);
                    let bit = self.graph().resize(bit, sum_width);
                    self.graph().binary(Add, sum, bit)
                })
            }
            9 => {
                let (address_bits, index) = (self.random.usize(1..4), self.netlist.memories.len());
                let [read, write_address] = [(); 2].map(|()| self.pick(values, address_bits));
                let (write_enable, write_data) = (condition, left);
                let memory = Memory {
                    width,
                    address_bits,
                    write_enable,
                    write_address,
                    write_data,
                };
                self.netlist.memories.push(memory);
                self.graph().add(Read(index), width, &[read])
            }
            10 => self.graph().any(left),
            11 => {
                let parts = [
                    self.pick(values, 5),
                    condition,
                    self.constant(2),
                    self.pick(values, 9),
                ];
                self.graph().concat(&parts)
            }
            12 => {
                let bits = self.random.usize(1..8);
                let (amount, op) = (
                    self.pick(values, bits),
                    self.random.choice([ShiftLeft, ShiftRight]),
                );
                self.graph().binary(op.unwrap(), left, amount)
            }
            13 => {
                let bits = self.random.usize(2..22);
                let factors = [(); 2].map(|()| self.pick(values, bits));
                self.graph().add(SignedMultiply, 2 * bits, &factors)
            }
            14 => {
                // A priority encoder, which may miss a bit.
                let (bits, missed) = (self.random.usize(1..=width), self.random.usize(..2 * width));
                let graph = self.graph();
                let (mut any, mut lowest) = (graph.constant(false, 1), graph.constant(0u8, 6));
                for number in (0..bits).filter(|&it| it != missed) {
                    let (bit, none, number) = (
                        graph.slice(left, number, 1),
                        graph.not(any),
                        graph.constant(number, 6),
                    );
                    let is_first = graph.binary(And, bit, none);
                    (lowest, any) = (
                        graph.mux(is_first, number, lowest),
                        graph.binary(Or, any, bit),
                    );
                }
                graph.concat(&[lowest, any])
            }
            15 => {
                let parts = [3, 1, 4].map(|bits| self.pick(values, bits));
                let mask = self.random.choice([0x07u8, 0xf8, 0xf7, 0x1f]).unwrap();
                let (whole, mask) = (self.graph().concat(&parts), self.graph().constant(mask, 8));
                self.graph().binary(And, whole, mask)
            }
            _ => {
                let op = self
                    .random
                    .choice([And, Or, Xor, Xor, Add, Subtract, Multiply, Equal, Less]);
                self.graph().binary(op.unwrap(), left, right)
            }
        }
    }

    /// Lanes that are alike but for their inputs, through stages that mostly have no enables.
    fn unit(&mut self, inputs: &[NodeId], controls: &[[NodeId; 2]], lanes: usize) -> Vec<NodeId> {
        let (shape, first_register) = (self.random.fork(), self.netlist.registers.len());
        let lane = |_| {
            let mut values = vec![self.pick(inputs, 64), self.pick(inputs, 32)];
            let outer = std::mem::replace(&mut self.random, shape.clone());
            for &control in controls {
                let mut mixed = values[0];
                for _ in 0..self.random.usize(..12) {
                    let value = self.operation(&values, control);
                    let wide = self.graph().resize(value, 64);
                    mixed = self.graph().binary(Op::Add, mixed, wide);
                    values.push(value);
                }
                let enable = (self.random.u8(..6) == 0).then(|| self.condition(control));
                let kept = [mixed, values[1], values[values.len() - 1]];
                values = kept.map(|value| self.register(value, enable)).into();
            }
            self.random = outer;
            values[0]
        };
        let results = (0..lanes).map(lane).collect();
        let stride = (self.netlist.registers.len() - first_register) / lanes;
        self.netlist.repeats.push(Repeat {
            first_register,
            stride,
            count: lanes,
        });
        results
    }
}

/// A few units, whose results are taken at some stages for some kinds of operation, and fed back.
fn random_netlist(seed: u64) -> Netlist {
    let mut netlist = Netlist::default();
    let mut inputs =
        Vec::from_iter((0..INPUTS).map(|pin| netlist.graph.add(Op::Input(pin), 64, &[])));
    let reset = netlist.graph.slice(inputs[0], 0, 5);
    let mut this = Generator {
        random: Rng::with_seed(seed),
        netlist,
    };
    let reset = this.is(reset, 0);
    let feedback = this.register(inputs[0], None);
    inputs.push(feedback);
    let mut controls = vec![[this.pick(&inputs, 1), this.pick(&inputs, 2)]];
    for stage in 0..5 {
        let low = this.graph().constant(false, 1);
        let valid = this.graph().mux(reset, low, controls[stage][0]);
        controls.push([valid, controls[stage][1]].map(|value| this.register(value, None)));
    }
    let mut results = vec![inputs[1]; this.random.usize(1..9)];
    for _ in 0..4 {
        let stages = this.random.usize(1..controls.len());
        let mut row = this.unit(&inputs, &controls[..stages], results.len());
        for &control in controls[stages..].iter().take(this.random.usize(1..3)) {
            let taken = this.condition(control);
            for (result, value) in results.iter_mut().zip(&mut row) {
                *result = this.graph().mux(taken, *value, *result);
                *value = this.register(*value, None);
            }
        }
    }
    let enable = this.random.bool().then(|| this.condition(controls[5]));
    this.netlist.pins = results
        .iter()
        .map(|&result| this.register(result, enable))
        .collect();
    this.netlist
        .pins
        .extend(results.pop().filter(|_| this.random.bool()));
    this.netlist.registers[0].next = this.netlist.pins[0];
    this.netlist
}

fn interpret(graph: &Graph, inputs: &[u64], registers: &[u64], memories: &[Vec<u64>]) -> Vec<u64> {
    let mut values: Vec<u64> = Vec::new();
    for id in graph.ids() {
        let node = &graph[id];
        let at = |position: usize| values[node.operands[position].index()];
        let value = match &node.op {
            Op::Constant(value, _) => low_word(value),
            Op::Input(pin) => inputs[*pin],
            Op::Register(index) => registers[*index],
            Op::Read(index) => memories[*index][at(0) as usize],
            Op::Not => !at(0),
            Op::And => at(0) & at(1),
            Op::Or => at(0) | at(1),
            Op::Xor => at(0) ^ at(1),
            Op::Add => at(0).wrapping_add(at(1)),
            Op::Subtract => at(0).wrapping_sub(at(1)),
            Op::Multiply => at(0).wrapping_mul(at(1)),
            Op::Equal => (at(0) == at(1)).into(),
            Op::Less => (at(0) < at(1)).into(),
            Op::ShiftLeft => at(0).unbounded_shl(at(1) as u32),
            Op::ShiftRight => at(0).unbounded_shr(at(1) as u32),
            Op::SignedMultiply => {
                let signed =
                    |value: u64| (value << (64 - node.width / 2)) as i64 >> (64 - node.width / 2);
                (signed(at(0)) * signed(at(1))) as u64
            }
            Op::Mux => at(2 - at(0) as usize),
            Op::Select => at(1 + at(0) as usize),
            Op::Slice(low) => at(0) >> low,
            Op::Concat => (node.operands.iter().rev()).fold(0, |above, &part| {
                above << graph[part].width | values[part.index()]
            }),
            other => unreachable!("{other:?} is not generated"),
        };
        values.push(value & ones(node.width));
    }
    values
}

/// The netlist in words, and the words of the ports that follow the inputs.
fn words(netlist: &Netlist, shown: &[NodeId]) -> (Words, Vec<(usize, NodeId)>) {
    let pins = (0..INPUTS).map(|word| Port {
        low: 64 * word,
        width: 64,
    });
    let mut words = Words::new(netlist, &pins.collect::<Vec<_>>());
    let shown = (INPUTS..)
        .zip(shown.iter().map(|&node| words.of(&[node])[0]))
        .collect();
    (words, shown)
}

#[test]
fn random_pipelines_match_an_interpreter() {
    for seed in 0..60 {
        let (netlist, mut random) = (random_netlist(seed), Rng::with_seed(!seed));
        let graph = &netlist.graph;
        let probed = (0..seed % 3).filter_map(|_| random.choice(graph.ids()));
        let shown: Vec<_> = netlist.pins.iter().copied().chain(probed).collect();
        let (words, nodes) = words(&netlist, &shown);
        let (outputs, probes) = nodes.split_at(netlist.pins.len());
        let mut ports = vec![0; INPUTS + shown.len()];
        let duties = Duties {
            arrivals: vec![0; ports.len()],
            outputs: vec![outputs.to_vec()],
            probes: probes.to_vec(),
            watches_state: seed % 2 == 0,
        };
        let [machine] = Machine::build([(words, duties)]).map(Result::unwrap);
        let state = &mut machine.state();
        let mut registers = Vec::from_iter(
            netlist
                .registers
                .iter()
                .map(|register| low_word(&register.initial)),
        );
        let mut memories = vec![vec![0; 8]; netlist.memories.len()];
        for step in 0..400 {
            ports[..INPUTS].fill_with(|| random.u64(..));
            machine.evaluate(0, state, &mut ports);
            machine.observe(state, &mut ports);
            let values = interpret(graph, &ports, &registers, &memories);
            let of = |node: NodeId| values[node.index()];
            let expected: Vec<_> = shown.iter().map(|&node| of(node)).collect();
            assert_eq!(ports[INPUTS..], expected, "seed {seed}, step {step}");
            // Inputs that are taken back before the edge must leave no trace.
            if random.u8(..5) > 0 {
                machine.commit(state, &mut ports);
                registers = netlist
                    .registers
                    .iter()
                    .map(|register| of(register.next))
                    .collect();
                for (memory, contents) in netlist.memories.iter().zip(&mut memories) {
                    if of(memory.write_enable) == 1 {
                        contents[of(memory.write_address) as usize] = of(memory.write_data);
                    }
                }
            }
        }
    }
}

#[test]
fn a_pipeline_without_enables_rests_unless_its_result_will_be_taken() {
    let mut netlist = Netlist::default();
    let input = netlist.graph.add(Op::Input(0), 64, &[]);
    let mut this = Generator {
        random: Rng::with_seed(0),
        netlist,
    };
    let (mut valid, mut value) = (this.graph().slice(input, 0, 1), input);
    let mut stages = Vec::new();
    for _ in 0..3 {
        for _ in 0..50 {
            value = this.graph().binary(Op::Multiply, value, value);
        }
        stages.push(valid);
        [valid, value] = [valid, value].map(|next| this.register(next, None));
    }
    let output = this.graph().mux(valid, value, input);
    let (mut words, nodes) = words(&this.netlist, &[output]);
    let live = LiveState::new(&mut words, nodes.iter().map(|&(_, node)| node));
    for (registers, valid) in live.registers.chunks(2).zip(stages) {
        let gate: Vec<_> = registers[1]
            .1
            .iter()
            .map(|literal| (literal.node, literal.value))
            .collect();
        assert_eq!(gate, [(words.of(&[valid])[0], true)]);
        assert!(registers[0].1.is_empty(), "the valid bits always move");
    }
    assert_eq!(live.registers.len(), 6);
}

#[test]
fn four_like_lanes_become_one_of_vectors() {
    let mut this = Generator {
        random: Rng::with_seed(0),
        netlist: Netlist::default(),
    };
    let mut results = Vec::new();
    for pin in 0..INPUTS {
        let input = this.graph().add(Op::Input(pin), 64, &[]);
        let mut value = this.graph().resize(input, 32);
        for _ in 0..10 {
            value = this.graph().binary(Op::Multiply, value, value);
        }
        results.push(this.register(value, None));
    }
    let (mut words, mut nodes) = words(&this.netlist, &results);
    let live = LiveState::new(&mut words, nodes.iter().map(|it| it.1));
    let phases = words.graph.phases(|_| 0);
    let (words, _) = super::vectors::vectorize(
        words,
        &live,
        &phases,
        &mut Vec::from_iter(nodes.iter_mut().map(|it| &mut it.1)),
    );
    let count = |op| {
        words
            .graph
            .ids()
            .filter(|&id| words.graph[id].op == op)
            .count()
    };
    assert_eq!(
        (
            count(Op::Multiply),
            count(Op::Vector(Vector::Multiply)),
            words.registers.len()
        ),
        (0, 10, 1)
    );
}
