//! The spellings that nvcc allows and clang does not. They are changed in a copy of the file, and only
//! once clang has refused it. No change adds or removes a line.

use std::borrow::Cow;

use regex_lite::{Captures, Regex};

const STRING: &str = r#""(?:\\.|[^"\\\n])*""#;

/// Editors break up the brackets of a launch.
const LAUNCH: &str = r"<[ \t]*<[ \t]*<(?<inside>[^;]*?)>[ \t]*>[ \t]*>(?<after>\s*\()";

/// In assembly that has operands, a special register needs its `%` doubled.
const SPECIAL_REGISTER: &str =
    r#"(%\d[^"\n]*[ ,])%((?:lane|warp|nwarp|sm|nsm|grid|n?cta|n?t)id|lanemask|clock|globaltimer)"#;

/// Clang takes `alignas` only before the other attributes.
const ALIGNAS: &str = r"(__(?:shared|device|constant)__\s+)alignas\b";

/// nvcc never runs the constructor of a `__shared__` object, so it may as well be bytes.
const SHARED_OBJECT: &str = r"__shared__\s+([^;=\[]*[\s>])(\w+)\s*((?:\[[^\];]+\]\s*)*);";
const SHARED_BYTES: &str = "typedef $1 ${2}_type$3; __shared__ __align__(alignof(${2}_type)) char \
    ${2}_bytes[sizeof(${2}_type)]; ${2}_type &$2 = *(${2}_type *)${2}_bytes;";
const SHARED_ERROR: &str = "error: initialization is not supported for __shared__";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

/// The text of `file` as clang needs it, if that differs. `errors` is what clang has said.
pub(super) fn for_clang(file: &str, bytes: &[u8], errors: &str) -> Option<Vec<u8>> {
    // A character for each byte keeps a string in any encoding as it was.
    let original = String::from_iter(bytes.iter().copied().map(char::from));
    let join = |found: &Captures| match found.name("inside") {
        Some(inside) => format!("<<<{}>>>{}", inside.as_str(), &found["after"]),
        None => found[0].to_owned(),
    };
    let text = regex(&format!("{STRING}|{LAUNCH}")).replace_all(&original, join);
    let text = regex(SPECIAL_REGISTER).replace_all(&text, "$1%%$2");
    let text = regex(ALIGNAS).replace_all(&text, "${1}__align__");

    let line_of = |error: &str| error.strip_prefix(file)?.split(':').nth(1)?.parse().ok();
    let refused: Vec<usize> = errors
        .lines()
        .filter(|it| it.contains(SHARED_ERROR))
        .filter_map(line_of)
        .collect();
    let shared = regex(SHARED_OBJECT);
    let lines = (1..).zip(text.split_inclusive('\n')).map(|(number, line)| {
        match refused.contains(&number) {
            true => shared.replace_all(line, SHARED_BYTES),
            false => Cow::Borrowed(line),
        }
    });
    let text = String::from_iter(lines);
    (text != original).then(|| text.chars().map(|it| it as u8).collect())
}
