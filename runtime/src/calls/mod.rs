//! The table of calls. A row has a call's C prototype, and what answers it.
//!
//! The headers' declarations, the C library's entry points and the manual's table are all made from
//! these rows. So to add a call, add a row.

mod driver;
mod handler;
mod internal;
mod refused;
mod row;
mod runtime;

pub(crate) use row::{Answer, Api, Call};

/// Every call, with its subject.
fn by_subject() -> Vec<(&'static str, Vec<Call>)> {
    let mut all = runtime::calls();
    all.extend(driver::calls());
    all.extend(refused::calls());
    all.push(("", internal::calls()));
    all
}

pub(crate) fn all() -> Vec<Call> {
    by_subject()
        .into_iter()
        .flat_map(|(_, calls)| calls)
        .collect()
}

/// The names of the calls that reach a session.
pub fn answered_calls() -> Vec<&'static str> {
    let is_answered = |call: &Call| matches!(call.answer, Answer::Session(_));
    Vec::from_iter(
        all()
            .into_iter()
            .filter(is_answered)
            .map(|call| call.name()),
    )
}

/// The manual's page of calls, in Markdown.
pub fn manual_page() -> String {
    let mut tables = [(); 2].map(|()| "| Subject | Calls |\n|---|---|\n".to_owned());
    for (subject, calls) in by_subject().into_iter().filter(|(it, _)| !it.is_empty()) {
        let names = Vec::from_iter(calls.iter().map(|call| format!("`{}`", call.name())));
        let is_refused = matches!(calls[0].answer, Answer::Unsupported);
        tables[usize::from(is_refused)] += &format!("| {subject} | {} |\n", names.join(" "));
    }
    let [supported, refused] = tables;
    format!(
        "# CUDA's calls\n\n\
         These are the calls that [a whole program](programs.md) may make. This page is generated from the table in `runtime/src/calls`.\n\
         The runtime's calls start with `cuda`, and the driver's with `cu`. The driver's may also be named with `_v2` at the end.\n\n\
         ## Supported\n\n{supported}\n\
         ## Not supported\n\n\
         A program that has one of these builds. The call gives `cudaErrorNotSupported`, and Heddle names it once on standard error.\n\
         A call that is in neither table stops the build, with the compiler's message.\n\n{refused}"
    )
}
