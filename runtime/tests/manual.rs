//! Keeps the manual's page of calls true. Run with `UPDATE_DOCS=1` to rewrite it.
#![cfg(unix)]

use std::{env, fs};

#[test]
fn the_page_of_calls_is_true() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cuda-calls.md");
    let page = heddle_runtime::manual_page();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        page,
        "run with UPDATE_DOCS=1"
    );
}
