//! Turns each word-level operation into gates.

use heddle_synth::netlist::{Netlist, Node, Op};
use rustc_hash::FxHashSet;

use super::graph::{Gate, Gates, Literal, State};

type Word = Vec<Literal>;

/// The bits of every node, if the state in `fixed` has its first value.
pub fn netlist(netlist: &Netlist, gates: &mut Gates, fixed: &FxHashSet<State>) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for id in netlist.graph.ids() {
        let node = &netlist.graph[id];
        let operands = Vec::from_iter(node.operands.iter().map(|it| &words[it.index()][..]));
        let mut read = |state, first: bool| match fixed.contains(&state) {
            true => first.into(),
            false => gates.add(Gate::State(state, operands.concat())),
        };
        let bits = 0..node.width;
        let word = match node.op {
            Op::Register(index) => {
                let first = &netlist.registers[index].initial;
                bits.map(|bit| read(State::Register(index, bit), first.bit(bit as u64)))
                    .collect()
            }
            Op::Read(index) => bits
                .map(|bit| read(State::Column(index, bit), false))
                .collect(),
            _ => operation(gates, node, &operands),
        };
        words.push(word);
    }
    words
}

fn operation(gates: &mut Gates, node: &Node, operands: &[&[Literal]]) -> Word {
    let bits = 0..node.width;
    let inverted = |word: &[Literal]| Word::from_iter(word.iter().map(|&bit| !bit));
    match (&node.op, operands) {
        (Op::Constant(value, _), _) => bits.map(|bit| value.bit(bit as u64).into()).collect(),
        (&Op::Input(pin), _) => bits.map(|bit| gates.add(Gate::Input(pin, bit))).collect(),
        (Op::Not, [a]) => inverted(a),
        (Op::And, [a, b]) => bits.map(|bit| gates.and(a[bit], b[bit])).collect(),
        (Op::Or, [a, b]) => bits.map(|bit| gates.or(a[bit], b[bit])).collect(),
        (Op::Xor, [a, b]) => bits.map(|bit| gates.xor(a[bit], b[bit])).collect(),
        (Op::Add, [a, b]) => add(gates, a, b, false).0,
        (Op::Subtract, [a, b]) => add(gates, a, &inverted(b), true).0,
        (Op::Less, [a, b]) => vec![!add(gates, a, &inverted(b), true).1],
        (Op::Multiply | Op::SignedMultiply, _) => {
            let product = |bit| Gate::Product {
                signed: node.op == Op::SignedMultiply,
                bit,
                factors: operands.concat(),
            };
            bits.map(|bit| gates.add(product(bit))).collect()
        }
        (Op::Equal, [a, b]) => vec![a.iter().zip(*b).fold(true.into(), |all, (&a, &b)| {
            let differs = gates.xor(a, b);
            gates.and(all, !differs)
        })],
        (Op::Parity, [a]) => vec![a.iter().fold(false.into(), |odd, &bit| gates.xor(odd, bit))],
        (Op::ShiftLeft, [value, amount]) => shift(gates, value, amount, usize::checked_sub),
        (Op::ShiftRight, [value, amount]) => shift(gates, value, amount, usize::checked_add),
        (Op::Mux, [condition, set, clear]) => select(gates, condition, &[clear, set]),
        (Op::Select, [index, choices @ ..]) => select(gates, index, choices),
        (&Op::Slice(low), [a]) => a[low..low + node.width].to_vec(),
        (Op::Concat, _) => operands.concat(),
        (op, _) => unreachable!("{op:?} has {} operands", operands.len()),
    }
}

/// The sum, and the carry out.
fn add(gates: &mut Gates, a: &[Literal], b: &[Literal], carry: bool) -> (Word, Literal) {
    let mut carry = carry.into();
    let column = |(&a, &b)| {
        let half = gates.xor(a, b);
        let sum = gates.xor(half, carry);
        carry = gates.mux(half, carry, a);
        sum
    };
    (a.iter().zip(b).map(column).collect(), carry)
}

/// `source` gives the place that a bit comes from, for a distance.
fn shift(
    gates: &mut Gates,
    value: &[Literal],
    amount: &[Literal],
    source: fn(usize, usize) -> Option<usize>,
) -> Word {
    (0..)
        .zip(amount)
        .fold(value.to_vec(), |word, (step, &moves)| {
            let from = |bit| word.get(source(bit, 1usize.checked_shl(step)?)?).copied();
            let moved =
                Word::from_iter((0..word.len()).map(|bit| from(bit).unwrap_or(false.into())));
            select(gates, &[moves], &[&word, &moved])
        })
}

fn select(gates: &mut Gates, index: &[Literal], choices: &[&[Literal]]) -> Word {
    let Some((&top, rest)) = index.split_last() else {
        return choices[0].to_vec();
    };
    let (low, high) = choices.split_at(choices.len() / 2);
    let (low, high) = (select(gates, rest, low), select(gates, rest, high));
    (high.into_iter().zip(low))
        .map(|(high, low)| gates.mux(top, high, low))
        .collect()
}
