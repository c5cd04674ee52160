//! A suite: a text file that lists programs and examples.

use std::path::Path;

use anyhow::Result;

use crate::data::decode_text;
use crate::failure::bad_input;
use crate::files;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A line of a suite.
pub struct Entry {
    /// What the table calls it.
    pub name: String,
    pub words: Vec<String>,
    pub line: usize,
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    parse(path, &files::read(path, MAX_FILE_BYTES)?)
}

/// A line is split as a shell would split it, and may start with `NAME:`.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Entry>> {
    let (text, file) = (decode_text(bytes), path.display());
    let mut entries = Vec::new();
    for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let words = shlex::split(text.trim());
        let mut words = words.ok_or_else(|| bad_input!("{file}:{line}: a quote is not closed"))?;
        let name = match words
            .first()
            .map(|it| it.strip_suffix(':').map(str::to_owned))
        {
            None => continue,
            Some(None) => words.join(" "),
            Some(Some(_)) if words.len() == 1 => {
                return Err(bad_input!("{file}:{line}: a program must follow the name"));
            }
            Some(Some(name)) => {
                words.remove(0);
                name
            }
        };
        entries.push(Entry { name, words, line });
    }
    match entries.is_empty() {
        true => Err(bad_input!("{file} lists no program")),
        false => Ok(entries),
    }
}
