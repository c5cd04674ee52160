//! The report of a whole program: its launches and copies over time, and the pages of some launches.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::{Value, json};

use crate::page::{self, LaunchPage};

/// Later work is counted, and not shown.
const MOST_SPANS: usize = 20_000;

/// After this many pages, only a kernel's first launch gets one, and after twice as many none does.
const USUAL_PAGES: usize = 12;

/// What a program has had the GPU do.
#[derive(Default)]
pub struct Program {
    name: String,
    spans: Vec<Value>,
    omitted: u64,
    /// In the order of their first use.
    streams: Vec<u64>,
    pages: Vec<LaunchPage>,
    /// The kernels that have a page.
    kernels: HashSet<String>,
    /// The launch that has run, and has yet to get its place in time.
    launch: Option<Value>,
}

impl Program {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// A launch has run. `how` says on what. `page` is called only if there is room for one more.
    pub fn launch(&mut self, kernel: &str, how: &str, page: impl FnOnce() -> Option<LaunchPage>) {
        let room = USUAL_PAGES * if self.kernels.contains(kernel) { 1 } else { 2 };
        let page = (self.pages.len() < room).then(page).flatten().map(|page| {
            self.kernels.insert(kernel.to_owned());
            self.pages.push(page);
            self.pages.len() - 1
        });
        self.launch = Some(json!({ "kind": "launch", "name": kernel, "note": how, "page": page }));
    }

    /// The latest launch took these `cycles` of the program's time.
    pub fn place_launch(&mut self, stream: u64, cycles: Range<u64>) {
        if let Some(launch) = self.launch.take() {
            self.add(launch, stream, cycles);
        }
    }

    /// A copy or a fill, which `name` describes.
    pub fn copy(&mut self, name: &str, bytes: u64, stream: u64, cycles: Range<u64>) {
        let note = indicatif::HumanBytes(bytes).to_string();
        self.add(
            json!({ "kind": "copy", "name": name, "note": note, "page": null }),
            stream,
            cycles,
        );
    }

    fn add(&mut self, mut span: Value, stream: u64, cycles: Range<u64>) {
        if self.spans.len() == MOST_SPANS {
            return self.omitted += 1;
        }
        let known = self.streams.iter().position(|&it| it == stream);
        span["stream"] = known.unwrap_or(self.streams.len()).into();
        self.streams.extend(known.is_none().then_some(stream));
        (span["start"], span["end"]) = (cycles.start.into(), cycles.end.into());
        self.spans.push(span);
    }

    /// The HTML, if any launch has a page.
    pub fn page(self) -> Option<String> {
        let mut others = 1..;
        let name = |&stream: &u64| match stream {
            0 => "default stream".to_owned(),
            _ => format!("stream {}", others.next().unwrap_or(0)),
        };
        let streams = Vec::from_iter(self.streams.iter().map(name));
        let program = json!({ "name": self.name, "streams": streams, "spans": self.spans, "omitted": self.omitted });
        (!self.pages.is_empty()).then(|| page::html(Some(program), &self.pages))
    }
}
