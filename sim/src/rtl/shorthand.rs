//! `core` in a signal's path, which stands for the first core and its first partition.

/// What follows `core.`, and what it means within `cores[0]`. Anything else is there as it is.
const PLACES: [(&str, &str); 7] = [
    ("issue.barriers", "barriers"),
    ("issue.commit", "partitions[0].issue.commits[0]"),
    ("issue.scalar_read", "partitions[0].issue.scalar_reads[0]"),
    ("issue.stack", "partitions[0].issue.divergence.stack[0]"),
    ("issue", "partitions[0].issue"),
    ("register_file", "partitions[0].register_file"),
    ("arithmetic", "partitions[0].arithmetic"),
];

/// The path that `path` is short for, or `path` itself.
pub fn full_path(path: &str) -> String {
    let ends_a_name = |rest: &&str| rest.is_empty() || rest.starts_with('.');
    // The core is in the root, or in a board's `gpu`. A path may start with the root's own name.
    let found = ["", "heddle_top.", "gpu."].into_iter().find_map(|before| {
        let rest = path.strip_prefix(before)?.strip_prefix("core");
        Some((before, rest.filter(ends_a_name)?))
    });
    let Some((before, rest)) = found else {
        return path.to_owned();
    };
    let moved = PLACES.iter().find_map(|(short, place)| {
        let rest = rest.get(1..)?.strip_prefix(short).filter(ends_a_name)?;
        Some(format!(".{place}{rest}"))
    });
    format!("{before}cores[0]{}", moved.as_deref().unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use super::full_path;

    #[test]
    fn only_a_whole_name_is_expanded() {
        for (short, full) in [
            ("core", "cores[0]"),
            ("gpu.core.fetch.miss", "gpu.cores[0].fetch.miss"),
            ("core.issue", "cores[0].partitions[0].issue"),
            (
                "core.issue.stack_trace",
                "cores[0].partitions[0].issue.stack_trace",
            ),
            (
                "core.issue.commit.flow",
                "cores[0].partitions[0].issue.commits[0].flow",
            ),
            ("cores[1].fetch", "cores[1].fetch"),
            ("scoreboard.fault_core", "scoreboard.fault_core"),
        ] {
            assert_eq!(full_path(short), full);
        }
    }
}
