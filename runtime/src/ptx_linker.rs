//! Joins the PTX of files that were compiled with `-rdc`, so that one can call into another.
//!
//! It reads clang's layout, in which everything at the top level starts in the first column.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// The comment by which `heddle cc` marks such a file.
pub(crate) const MARK: &str = "// Relocatable device code";

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[.%]?[\w$]+").expect("it is valid"));
static FILE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\.(?:loc|file)\s+|inlined_at\s+)(\d+)").expect("it is valid"));

/// No file names this many sources, so the files' numbers for them stay apart.
const SOURCES_PER_FILE: usize = 1 << 12;

/// A function or a variable.
struct Item<'a> {
    text: &'a str,
    name: &'a str,
    is_definition: bool,
    /// Other files may name it.
    is_shared: bool,
}

/// Cuts a file before each directive in the first column, outside a function's heading.
fn statements(ptx: &str) -> impl Iterator<Item = &str> {
    let starts = [
        ".visible", ".extern", ".weak", ".common", ".func", ".entry", ".global", ".const",
        ".shared",
    ];
    let is_start = move |&at: &usize| starts.iter().any(|word| ptx[at..].starts_with(word));
    let mut cuts = Vec::from_iter(
        ptx.match_indices('\n')
            .map(|(at, _)| at + 1)
            .filter(is_start),
    );
    cuts.insert(0, 0);
    cuts.push(ptx.len());
    (0..cuts.len() - 1).map(move |index| &ptx[cuts[index]..cuts[index + 1]])
}

fn item(text: &str) -> Item<'_> {
    let heading = text.lines().next().unwrap_or_default();
    let is_function = heading.contains(".func") || heading.contains(".entry");
    // A function's results come in brackets before its name.
    let results = heading
        .split_once(".func")
        .filter(|(_, rest)| rest.trim_start().starts_with('('));
    let rest = results
        .and_then(|(_, rest)| rest.split_once(')'))
        .map_or(heading, |(_, rest)| rest);
    let mut words = NAME.find_iter(rest).map(|word| word.as_str());
    let name = words.find(|word| !word.starts_with(|it: char| it == '.' || it.is_ascii_digit()));
    let is_extern = heading.starts_with(".extern");
    Item {
        text,
        name: name.unwrap_or_default(),
        is_definition: !is_extern && (!is_function || text.contains("\n{")),
        is_shared: is_extern
            || [".visible", ".weak", ".common"]
                .iter()
                .any(|it| heading.starts_with(it)),
    }
}

/// The whole program's PTX, and for each file the new names of its own that another file has too.
pub fn link(files: &[&str]) -> (String, Vec<HashMap<String, String>>) {
    let items = Vec::from_iter(
        files
            .iter()
            .map(|ptx| Vec::from_iter(statements(ptx).skip(1).map(item))),
    );
    let shared = items.iter().flatten().filter(|it| it.is_shared);
    let defined: HashSet<_> = shared
        .clone()
        .filter(|it| it.is_definition)
        .map(|it| it.name)
        .collect();
    let mut taken: HashSet<_> = shared.map(|it| it.name).collect();
    let heading = files
        .first()
        .and_then(|ptx| statements(ptx).next())
        .unwrap_or_default();
    let is_kept = |line: &&str| line.starts_with('.');
    let mut whole = String::from_iter(heading.split_inclusive('\n').filter(is_kept));
    let (mut written, mut all_renamed) = (HashSet::new(), Vec::new());
    for (number, (file, items)) in files.iter().zip(&items).enumerate() {
        let own = items.iter().filter(|it| !it.is_shared && it.is_definition);
        let renamed = own
            .filter(|it| !taken.insert(it.name))
            .map(|it| (it.name.to_owned(), format!("{}${number}", it.name)));
        let renamed: HashMap<_, _> = renamed.collect();
        let is_source = |line: &&str| line.trim_start().starts_with(".file");
        let mut text = String::new();
        for item in items {
            let is_needed = match (item.is_shared, item.is_definition) {
                (false, _) => true,
                (true, true) => written.insert(item.name),
                (true, false) => !defined.contains(item.name) && written.insert(item.name),
            };
            let is_code = |line: &&str| {
                !is_source(line) && !line.contains(MARK) && !line.contains(".section")
            };
            text.extend(
                item.text
                    .split_inclusive('\n')
                    .filter(|it| is_needed && is_code(it)),
            );
        }
        let rename = |word: &Captures| {
            renamed
                .get(&word[0])
                .map_or(&word[0], String::as_str)
                .to_owned()
        };
        let mut text = NAME.replace_all(&text, rename).into_owned();
        text.extend(file.split_inclusive('\n').filter(is_source));
        whole += &FILE_NUMBER.replace_all(&text, |found: &Captures| {
            let source = found[2].parse().unwrap_or(0_u32) as usize;
            format!("{}{}", &found[1], number * SOURCES_PER_FILE + source)
        });
        all_renamed.push(renamed);
    }
    (whole, all_renamed)
}

/// The variables that a file defines for other files too.
pub(crate) fn shared_variables(ptx: &str) -> impl Iterator<Item = &str> {
    let is_variable = |it: &Item| {
        matches!(
            it.text.split_whitespace().nth(1),
            Some(".global" | ".const")
        )
    };
    let items = statements(ptx).skip(1).map(item).filter(is_variable);
    items
        .filter(|it| it.is_shared && it.is_definition)
        .map(|it| it.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_files_sources_get_numbers_of_their_own() {
        let file = |number: u64| format!(".version 8.0\n\t.file {number} \"a.cu\"\n");
        let (whole, _) = link(&[&file(1), &file(1), &file(u64::MAX)]);
        let numbers = whole.lines().skip(1).map(|it| it.split(' ').nth(1));
        assert!(numbers.eq(["1", "4097", "8192"].map(Some)), "{whole}");
    }
}
