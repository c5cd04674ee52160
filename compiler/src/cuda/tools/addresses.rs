//! Keeps clang from joining loads or stores that are not neighbours.
//!
//! Its PTX back end makes a vector of accesses that lie side by side. When two addresses have the
//! same base and as many indices, it may judge their distance from the indices alone, and overlook the
//! elements' sizes. So `words[i]` and `((uint4*)words)[i]` seem to be one place.
//!
//! Here LLVM's text is reworded, so that each type in which a buffer is read has its own number of indices.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::successors;

const OPCODE: &str = " = getelementptr ";
const FLAGS: [&str; 3] = ["inbounds ", "nusw ", "nuw "];

/// A `getelementptr` instruction.
struct Address<'a> {
    name: &'a str,
    /// The line up to the type.
    start: &'a str,
    element: &'a str,
    base: &'a str,
    /// The indices, and then any metadata.
    rest: Vec<&'a str>,
}

impl<'a> Address<'a> {
    /// Before version 15 a pointer has a type. Two types then have two bases, and need no care.
    fn parse(line: &'a str) -> Option<Self> {
        let (name, operands) = line.strip_prefix("  ")?.split_once(OPCODE)?;
        let operands = (FLAGS.iter()).fold(operands, |text, it| text.trim_start_matches(it));
        match split_list(operands).as_slice() {
            [element, base, rest @ ..] if base.starts_with("ptr ") => Some(Self {
                name,
                start: line.strip_suffix(operands)?,
                element,
                base,
                rest: rest.to_vec(),
            }),
            _ => None,
        }
    }

    /// How many indices it has, if the last is a variable.
    fn depth(&self) -> Option<usize> {
        let indices = self.rest.iter().take_while(|it| !it.starts_with('!'));
        let (position, last) = indices.enumerate().last()?;
        last.contains('%').then_some(position + 1)
    }

    /// The value or the variable that it starts from.
    fn source(&self) -> &'a str {
        let mut words = self.base.split([' ', ',', ')']).filter(|it| !it.is_empty());
        let variable = words.clone().find(|it| it.starts_with('@'));
        variable.or(words.next_back()).unwrap_or_default()
    }

    /// The same address, inside this many more arrays of one element.
    fn nested(&self, levels: usize) -> String {
        let Self {
            start,
            element,
            base,
            ..
        } = self;
        let [open, close, zeros] = ["[1 x ", "]", "i64 0, "].map(|it| it.repeat(levels));
        let rest = self.rest.join(", ");
        format!("{start}{open}{element}{close}, {base}, {zeros}{rest}")
    }
}

/// Splits at the commas that are outside all brackets and quotes.
fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = text.split(|character| {
        match character {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !is_quoted
    });
    parts.map(str::trim).collect()
}

/// `module`, with addresses that cannot be mistaken for each other.
pub(super) fn set_apart(module: &str) -> String {
    let mut lines = Vec::from_iter(module.lines().map(Cow::from));
    for function in lines.split_mut(|line| line == "}") {
        for (number, line) in vary_depths(function) {
            function[number] = line.into();
        }
    }
    lines.join("\n") + "\n"
}

/// The lines that must change, each with its number.
fn vary_depths<'a>(function: &'a [Cow<str>]) -> Vec<(usize, String)> {
    let parse = |(number, line)| Some((number, Address::parse(line)?));
    let lines = function.iter().map(AsRef::as_ref).enumerate();
    let addresses = Vec::from_iter(lines.filter_map(parse));
    let sources =
        HashMap::<_, _>::from_iter(addresses.iter().map(|(_, it)| (it.name, it.source())));

    // The form that has each number of indices, by buffer.
    let mut owners = HashMap::new();
    let reword = |(number, address): &(usize, Address<'a>)| {
        let depth = address.depth()?;
        // In code that is never reached, an address may be its own source.
        let chain = successors(Some(address.source()), |it| sources.get(it).copied());
        let buffer = chain.take(addresses.len()).last()?;
        let form = (address.element, depth);
        let levels =
            (0..).find(|levels| *owners.entry((buffer, depth + levels)).or_insert(form) == form)?;
        (levels > 0).then(|| (*number, address.nested(levels)))
    };
    addresses.iter().filter_map(reword).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_buffer_with_two_types_is_reworded() {
        let same = "  %4 = getelementptr inbounds i32, ptr %0, i64 %i, !dbg !7
  %5 = getelementptr inbounds i8, ptr %0, i64 16
  %6 = getelementptr [8 x i32], ptr %0, i64 0, i64 %i
  %7 = getelementptr i64, ptr %1, i64 %i
  %8 = getelementptr i32, ptr %5, i64 %j
";
        let other = r#"  %9 = getelementptr inbounds nuw %"a<b, c>", ptr %5, i64 %i, !dbg !8"#;
        let nested = r#"  %9 = getelementptr inbounds nuw [1 x [1 x %"a<b, c>"]], ptr %5, i64 0, i64 0, i64 %i, !dbg !8"#;
        assert_eq!(
            set_apart(&format!("{same}{other}\n}}\n{other}\n")),
            format!("{same}{nested}\n}}\n{other}\n")
        );
    }
}
