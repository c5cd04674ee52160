//! Which of the work that waits in streams comes next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use heddle_model::memory::Memory;

/// Bytes that the host puts in device memory.
#[derive(Clone, Debug)]
pub(crate) enum Transfer {
    Write { to: u32, bytes: Vec<u8> },
    Copy { to: u32, from: u32, len: usize },
}

impl Transfer {
    /// Where it starts to write and to read, and how many bytes it moves.
    pub fn extent(&self) -> ([u32; 2], usize) {
        match *self {
            Self::Write { to, ref bytes } => ([to, to], bytes.len()),
            Self::Copy { to, from, len } => ([to, from], len),
        }
    }

    /// The bytes that it writes, which must be in memory.
    pub fn written(&self) -> Range<u32> {
        let ([to, _], len) = self.extent();
        to..to + len as u32
    }

    pub fn make(&self, memory: &mut Memory) {
        match *self {
            Self::Write { to, ref bytes } => memory.write(to, bytes),
            Self::Copy { to, from, len } => {
                let mut bytes = vec![0; len];
                memory.read(from, &mut bytes);
                memory.write(to, &bytes);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    /// By its place among the queue's launches.
    Launch(usize),
    Transfer(Transfer),
    /// So many cycles pass.
    Delay(u64),
}

#[derive(Clone, Debug, Default)]
struct Stream {
    /// Each with its place among all the work.
    work: VecDeque<(usize, Work)>,
    priority: u8,
    /// The cycle from which its next work may start, unless it has a launch under way.
    free_from: Option<u64>,
}

/// Each stream's work is done in order. Between streams the higher priority goes first, and then the
/// work that was added first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Agenda {
    streams: BTreeMap<u32, Stream>,
    added: usize,
    /// The cycles since the first work started.
    pub now: u64,
}

impl Agenda {
    fn stream(&mut self, stream: u32) -> &mut Stream {
        self.streams.entry(stream).or_insert_with(|| Stream {
            free_from: Some(0),
            ..Stream::default()
        })
    }

    pub fn push(&mut self, stream: u32, work: Work) {
        self.added += 1;
        let place = self.added;
        self.stream(stream).work.push_back((place, work));
    }

    pub fn priority(&mut self, stream: u32) -> &mut u8 {
        &mut self.stream(stream).priority
    }

    /// Takes the best work that is due and that the caller `can` do, with its stream. After a launch,
    /// that stream waits until it is told that the launch has [ended](Self::end).
    pub fn next(&mut self, can: impl Fn(&Work) -> bool) -> Option<(u32, Work)> {
        let now = self.now;
        loop {
            let is_due = |it: &Stream| {
                it.free_from.is_some_and(|cycle| cycle <= now)
                    && (it.work.front())
                        .is_some_and(|(_, it)| matches!(it, Work::Delay(_)) || can(it))
            };
            // A delay is counted from the end of the work before it, whenever it is taken.
            let due = self.streams.iter_mut().filter(|(_, it)| is_due(it));
            let (&number, stream) =
                due.min_by_key(|(_, it)| (Reverse(it.priority), it.work[0].0))?;
            let (_, work) = stream.work.pop_front()?;
            stream.free_from = match work {
                Work::Launch(_) => None,
                Work::Transfer(_) => Some(now),
                Work::Delay(cycles) => stream.free_from.map(|it| it.saturating_add(cycles)),
            };
            if !matches!(work, Work::Delay(_)) {
                return Some((number, work));
            }
        }
    }

    /// Undoes the [`next`](Self::next) that gave this work, which then comes first again.
    pub fn put_back(&mut self, stream: u32, work: Work) {
        self.stream(stream).work.push_front((0, work));
        self.end(stream);
    }

    pub fn end(&mut self, stream: u32) {
        self.stream(stream).free_from = Some(self.now);
    }

    /// When each stream that has work, and no launch under way, is next due.
    pub fn waiting(&self) -> impl Iterator<Item = u64> {
        let has_work = self.streams.values().filter(|it| !it.work.is_empty());
        has_work.filter_map(|it| it.free_from)
    }

    /// Up to `most` of the launches that wait: the first of each stream, then the second, and so on.
    pub fn launches(&self, most: usize) -> Vec<usize> {
        let mut found = Vec::new();
        for stream in self.streams.values() {
            let launches = stream.work.iter().filter_map(|(_, work)| match work {
                Work::Launch(index) => Some(*index),
                _ => None,
            });
            found.extend(launches.take(most).enumerate());
        }
        found.sort_unstable();
        found
            .into_iter()
            .take(most)
            .map(|(_, index)| index)
            .collect()
    }
}
