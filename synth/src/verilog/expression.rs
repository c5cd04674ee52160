//! Spells nodes as Verilog expressions.
//!
//! Every operator's operands are as wide as its result, or sit where Verilog sizes them on their
//! own, so Verilog's habit of widening an expression to its context never changes a value.

use crate::netlist::{BigUint, Graph, NodeId, Op};

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// An identifier, which can also be sliced.
    Name,
    /// A literal, a slice or a concatenation.
    Atom,
    Unary,
    /// Any other operator's result gets parentheses, so nobody needs the precedence table.
    Binary(&'static str),
    Conditional,
}

#[derive(Clone)]
pub(super) struct Text {
    pub code: String,
    pub form: Form,
}

impl Text {
    pub fn name(identifier: &str) -> Self {
        Self {
            code: identifier.to_owned(),
            form: Form::Name,
        }
    }

    fn atom(code: String) -> Self {
        Self {
            code,
            form: Form::Atom,
        }
    }

    fn operand(&self) -> String {
        match self.form {
            Form::Name | Form::Atom | Form::Unary => self.code.clone(),
            _ => format!("({})", self.code),
        }
    }

    fn unary(&self, symbol: &str) -> Self {
        let code = match self.form {
            Form::Unary => format!("{symbol}({})", self.code),
            _ => format!("{symbol}{}", self.operand()),
        };
        Self {
            code,
            form: Form::Unary,
        }
    }

    fn binary(&self, symbol: &'static str, right: &Self) -> Self {
        let chains = matches!(symbol, "&" | "|" | "^" | "+" | "&&" | "||");
        let side = |text: &Self| match text.form {
            Form::Binary(inner) if chains && inner == symbol => text.code.clone(),
            // `a ^ ^b` and `a ^ ~b` read as other operators.
            Form::Unary if symbol == "^" => format!("({})", text.code),
            _ => text.operand(),
        };
        Self {
            code: format!("{} {symbol} {}", side(self), side(right)),
            form: Form::Binary(symbol),
        }
    }

    /// A long chain of conditions gets a line for each.
    fn conditional(condition: &str, set: &Self, clear: &Self) -> Self {
        let (set, rest) = match clear.form {
            Form::Conditional => (set.operand(), clear.code.clone()),
            _ => (set.operand(), clear.operand()),
        };
        let is_long =
            clear.form == Form::Conditional || condition.len() + set.len() + rest.len() > 60;
        let gap = if is_long { "\n" } else { " " };
        let set = set.replace('\n', "\n    ");
        Self {
            code: format!("{condition} ? {set} :{gap}{rest}"),
            form: Form::Conditional,
        }
    }
}

pub(super) fn literal(value: &BigUint, width: usize) -> String {
    match (width, value.bits()) {
        (1, _) => format!("1'b{value}"),
        (_, 0..=7) => format!("{width}'d{value}"),
        _ => format!("{width}'h{value:x}"),
    }
}

/// `[7:0] `, or nothing for one bit.
pub(super) fn range(width: usize) -> String {
    if width == 1 {
        String::new()
    } else {
        format!("[{}:0] ", width - 1)
    }
}

/// The value and the position, if `id` is one bit at a position that is always in range.
fn bit_select(graph: &Graph, id: NodeId) -> Option<[NodeId; 2]> {
    let node = &graph[id];
    let shift = &graph[*node.operands.first()?];
    let is_bit = node.op == Op::Slice(0) && node.width == 1 && shift.op == Op::ShiftRight;
    let operands = <[NodeId; 2]>::try_from(&shift.operands[..])
        .ok()
        .filter(|_| is_bit)?;
    (1usize.checked_shl(graph[operands[1]].width as u32) == Some(shift.width)).then_some(operands)
}

/// The operator and the operands, if `id` inverts a comparison.
fn inverted_comparison(graph: &Graph, id: NodeId) -> Option<(&'static str, &[NodeId])> {
    let inner = &graph[*graph[id]
        .operands
        .first()
        .filter(|_| graph[id].op == Op::Not)?];
    match inner.op {
        Op::Equal => Some(("!=", &inner.operands)),
        Op::Less => Some((">=", &inner.operands)),
        _ => None,
    }
}

/// The node that the index of the selection `id` is a part of, and where that part starts.
fn index_bits(graph: &Graph, id: NodeId) -> (NodeId, usize) {
    let index = graph[id].operands[0];
    match graph[index].op {
        Op::Slice(low) => (graph[index].operands[0], low),
        _ => (index, 0),
    }
}

/// From this many words on, a table of constants is worth a block RAM.
const TABLE_WORDS: usize = 256;

/// The words, if `id` looks one up in a long table of constants.
pub(super) fn table(graph: &Graph, id: NodeId) -> Option<Vec<&BigUint>> {
    let node = &graph[id];
    if node.op != Op::Select || node.operands.len() <= TABLE_WORDS {
        return None;
    }
    let words = node.operands[1..].iter();
    words.map(|&word| graph.value(word)).collect()
}

/// The nodes whose text appears in the text of `id`.
pub(super) fn shown_operands(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    if table(graph, id).is_some() {
        return vec![graph[id].operands[0]];
    }
    let inverted = || inverted_comparison(graph, id).map(|(_, operands)| operands.to_vec());
    let shown = bit_select(graph, id).map(Vec::from).or_else(inverted);
    let mut shown = shown.unwrap_or_else(|| graph[id].operands.clone());
    if graph[id].op == Op::Select {
        shown[0] = index_bits(graph, id).0;
    }
    shown
}

/// Spells `id` from the texts of its [`shown_operands`]. It must have some.
///
/// The first operand of a slice or a selection must be a [`Form::Name`].
pub(super) fn spell(graph: &Graph, id: NodeId, operands: &[&Text]) -> Text {
    let node = &graph[id];
    let first = operands[0];
    let binary = |symbol| first.binary(symbol, operands[1]);
    let is_bit = node.width == 1;
    if let Some((symbol, _)) = inverted_comparison(graph, id) {
        return binary(symbol);
    }
    match node.op {
        Op::Not => first.unary(if is_bit { "!" } else { "~" }),
        Op::Parity => first.unary("^"),
        Op::And => binary(if is_bit { "&&" } else { "&" }),
        Op::Or => binary(if is_bit { "||" } else { "|" }),
        Op::Xor => binary("^"),
        Op::Add => binary("+"),
        Op::Subtract => binary("-"),
        Op::Multiply => binary("*"),
        Op::Equal => binary("=="),
        Op::Less => binary("<"),
        Op::ShiftLeft => binary("<<"),
        Op::ShiftRight => binary(">>"),
        Op::SignedMultiply => {
            let signed = |text: &Text| Text::atom(format!("$signed({})", text.code));
            signed(first).binary("*", &signed(operands[1]))
        }
        Op::Mux => Text::conditional(&first.operand(), operands[1], operands[2]),
        Op::Select => tree(&first.code, index_bits(graph, id).1, &operands[1..]),
        Op::Slice(_) if operands.len() == 2 => {
            Text::atom(format!("{}[{}]", first.code, operands[1].code))
        }
        Op::Slice(low) if is_bit => Text::atom(format!("{}[{low}]", first.code)),
        Op::Slice(low) => Text::atom(format!("{}[{}:{low}]", first.code, low + node.width - 1)),
        Op::Vector(_) => unreachable!("no design has vectors"),
        Op::Concat => {
            let parts: Vec<_> = operands
                .iter()
                .rev()
                .map(|part| part.code.as_str())
                .collect();
            Text::atom(format!("{{{}}}", parts.join(", ")))
        }
        Op::Read(_) => Text::atom(format!("{MEMORY}[{}]", first.code)),
        Op::Constant(..) | Op::Input(_) | Op::Register(_) => unreachable!("these have no operands"),
    }
}

/// The array in a memory's module.
pub(super) const MEMORY: &str = "words";

/// A balanced multiplexer on the bits of `index` from `low` up, with the last choice first. A
/// `case` would be synthesised as a larger one-hot multiplexer.
fn tree(index: &str, low: usize, choices: &[&Text]) -> Text {
    if let [only] = choices {
        return (*only).clone();
    }
    let half = choices.len() / 2;
    let sides = [&choices[half..], &choices[..half]].map(|side| tree(index, low, side));
    if sides[0].code == sides[1].code {
        return sides[0].clone();
    }
    let is_leaf = sides.iter().all(|side| side.form != Form::Conditional);
    let gap = if is_leaf { " " } else { "\n    " };
    let [set, clear] = sides.map(|side| side.operand().replace('\n', "\n    "));
    let bit = low + half.ilog2() as usize;
    Text {
        code: format!("{index}[{bit}] ?{gap}{set} :{gap}{clear}"),
        form: Form::Conditional,
    }
}
