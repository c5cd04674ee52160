//! Every cycle of a window of the launch, in one partition.
//!
//! Each thing that the page shows is a [`Track`]: a list of numbers, empty when there is nothing to
//! show, that is stored only when it changes.

use std::collections::HashMap;
use std::ops::Range;

use heddle_sim::{CycleUse, DramCycle};
use serde_json::{Value, json};

use crate::collectors::{self, Contents, PLACES};
use crate::pipeline::{Change, Instruction};
use crate::signals::Cycle;
use crate::warps::Warp;

#[derive(Clone, Default)]
struct Track {
    /// Each value that it has had, and its number.
    values: HashMap<Vec<u32>, usize>,
    /// For each change: the cycles since the one before, and then the new value's number.
    changes: Vec<u64>,
    /// The present value, and the cycle of the window from which it has held.
    present: Option<(Vec<u32>, u64)>,
}

impl Track {
    fn set(&mut self, cycle: u64, value: &[u32]) {
        let since = match &self.present {
            Some((present, _)) if present == value => return,
            Some((_, since)) => *since,
            None => 0,
        };
        let unused = self.values.len();
        let number = *self.values.entry(value.to_vec()).or_insert(unused);
        self.changes.extend([cycle - since, number as u64]);
        self.present = Some((value.to_vec(), cycle));
    }

    fn set_if(&mut self, cycle: u64, is_valid: bool, value: &[u32]) {
        self.set(cycle, if is_valid { value } else { &[] });
    }

    fn json(&self) -> Value {
        let mut values = Vec::from_iter(&self.values);
        values.sort_unstable_by_key(|&(_, number)| number);
        let values = Vec::from_iter(values.into_iter().map(|(value, _)| value));
        json!({ "values": values, "changes": self.changes })
    }
}

#[derive(Clone, Default)]
struct WarpTracks {
    /// The block's x, y and z, and the warp's number in it.
    identity: Track,
    /// The state, and the PC that it is charged to.
    state: Track,
    /// The next PC, and whether the buffer has that instruction.
    next: Track,
    /// Each entry's reconvergence PC, next PC and mask.
    stack: Track,
    /// For each: the PC, the two masks, the scoreboard entry or -1, and whether it was dropped. Then
    /// the cycle of the window in which it entered the buffer, and how much later it entered each
    /// further stage, or -1, and left the last.
    instructions: Vec<(u64, Vec<i64>)>,
}

#[derive(Clone, Default)]
struct CollectorTracks {
    /// The warp, PC and part of each instruction in it, the oldest first.
    slots: [Track; PLACES],
    /// By reader: the slot, operand, bank and first thread of the row that it asks for, and whether it gets it.
    reads: Vec<Track>,
    /// The unit that is shown a beat of the oldest.
    shown: Track,
}

pub(crate) struct Detail {
    window: Range<u64>,
    /// How many of its cycles the launch has reached.
    cycles: u64,
    /// The place in [`CycleUse::ALL`].
    slot: Track,
    warps: Vec<WarpTracks>,
    collectors: Vec<CollectorTracks>,
    contents: Vec<Contents>,
    /// By bank: the unit, warp, register and first thread.
    writes: Vec<Track>,
    /// By unit: the warp, PC and first thread, and whether the unit takes the beat.
    beats: Vec<Track>,
    /// What the core's load/store unit serves: the slot, PC, kind, space, whether it is a replay, and the threads.
    access: Track,
    /// What the core's L1 makes of a request.
    lookup: Track,
    /// By memory partition: whether it takes a read (1) or a write (2), whether its bus is busy, and how many
    /// requests it has yet to answer. Only the first scheduler has these.
    drams: Vec<Track>,
    /// The same for the L2: the core whose request each slice takes.
    slices: Vec<Track>,
}

impl Detail {
    pub fn new(window: Range<u64>, slots: usize) -> Self {
        Self {
            window,
            cycles: 0,
            slot: Track::default(),
            warps: vec![WarpTracks::default(); slots],
            collectors: Vec::new(),
            contents: Vec::new(),
            writes: Vec::new(),
            beats: Vec::new(),
            access: Track::default(),
            lookup: Track::default(),
            drams: Vec::new(),
            slices: Vec::new(),
        }
    }

    pub fn add(&mut self, now: u64, cycle: &Cycle, warps: &[Warp]) {
        self.collectors
            .resize_with(cycle.collectors.len(), Default::default);
        if self.window.contains(&now) {
            let at = now - self.window.start;
            self.cycles = at + 1;
            let (it, lookup) = (cycle.access, cycle.lookup);
            let threads = it.lanes.wrapping_shl(it.first_thread);
            self.access.set_if(
                at,
                it.valid,
                &[it.warp, it.pc, it.kind, it.space, it.replay.into(), threads],
            );
            self.lookup.set_if(at, lookup.valid, &[lookup.outcome]);
            self.slices
                .resize_with(self.drams.len().min(cycle.slices.len()), Track::default);
            for (track, it) in self.slices.iter_mut().zip(&cycle.slices) {
                track.set_if(at, it.takes, &[it.core]);
            }
            self.add_warps(at, cycle, warps);
            self.add_register_file(at, cycle);
        }
        collectors::advance(&mut self.contents, cycle);
    }

    /// Adds what the simulator has worked out of a cycle.
    pub fn explain(&mut self, now: u64, kind: CycleUse, drams: &[DramCycle]) {
        if self.window.contains(&now) {
            let at = now - self.window.start;
            self.slot.set(at, &[kind as u32]);
            self.drams.resize_with(drams.len(), Track::default);
            for (track, it) in self.drams.iter_mut().zip(drams) {
                let request = it
                    .request
                    .map_or(0, |(_, is_write)| 1 + u32::from(is_write));
                track.set(at, &[request, it.is_busy.into(), it.unanswered]);
            }
        }
    }

    fn add_warps(&mut self, at: u64, cycle: &Cycle, warps: &[Warp]) {
        for (slot, (tracks, warp)) in self.warps.iter_mut().zip(warps).enumerate() {
            let selector = &cycle.selector;
            let state = warp.state(slot, selector);
            let [running, occupied, at_second] =
                [selector.running, selector.occupied, selector.at_second]
                    .map(|set| (set >> slot & 1) as u32);
            let next = match occupied {
                0 => warp.next_pc,
                _ => warp.pair | at_second,
            };
            tracks.identity.set_if(at, state.is_some(), &warp.identity);
            let value = state.map_or([0; 2], |(state, pc)| [state as u32, pc]);
            tracks.state.set_if(at, state.is_some(), &value);
            tracks.next.set_if(at, running == 1, &[next, occupied]);
            tracks
                .stack
                .set_if(at, running == 1, warp.stack.as_flattened());
        }
    }

    fn add_register_file(&mut self, at: u64, cycle: &Cycle) {
        self.contents
            .resize_with(cycle.collectors.len(), Contents::default);
        for (index, (tracks, contents)) in
            self.collectors.iter_mut().zip(&self.contents).enumerate()
        {
            for (place, track) in tracks.slots.iter_mut().enumerate() {
                let held = contents
                    .held
                    .get(place)
                    .map(|it| [it.warp as u32, it.pc, it.part]);
                track.set_if(at, held.is_some(), &held.unwrap_or_default());
            }
            let readers = cycle.readers(index);
            tracks.reads.resize_with(readers.len(), Track::default);
            for (own, track) in tracks.reads.iter_mut().enumerate() {
                let reader = readers.start + own;
                let ([place, operand], it) = (
                    contents.reading(own).unwrap_or_default(),
                    cycle.reads[reader],
                );
                let granted = cycle.grants[reader].is_set.into();
                track.set_if(
                    at,
                    it.valid,
                    &[place, operand, it.bank, it.first_thread, granted],
                );
            }
            let shown = cycle.collectors[index].shown;
            tracks
                .shown
                .set_if(at, shown != 0, &[shown.trailing_zeros()]);
        }
        self.writes.resize_with(cycle.writes.len(), Track::default);
        for ((track, it), writer) in self
            .writes
            .iter_mut()
            .zip(&cycle.writes)
            .zip(&cycle.writers)
        {
            track.set_if(
                at,
                it.valid,
                &[writer.unit, it.warp, it.register, it.first_thread],
            );
        }
        self.beats.resize_with(cycle.beats.len(), Track::default);
        for (track, it) in self.beats.iter_mut().zip(&cycle.beats) {
            track.set_if(
                at,
                it.valid,
                &[it.warp as u32, it.pc, it.first_thread, it.ready.into()],
            );
        }
    }

    /// Keeps an instruction that has left the pipeline in cycle `end`, if it was there in the window.
    pub fn keep(&mut self, end: u64, instruction: &Instruction, change: Change) {
        let [Some(start), later @ ..] = instruction.entered else {
            return;
        };
        if change == Change::Moves || end <= self.window.start || start >= self.window.end {
            return;
        }
        let issue = instruction.issue.unwrap_or_default();
        let mut row = vec![
            instruction.pc.into(),
            issue.active.into(),
            issue.execute.into(),
            if issue.reserves {
                issue.entry.into()
            } else {
                -1
            },
            (change == Change::IsDropped).into(),
            start as i64 - self.window.start as i64,
        ];
        let times = later.into_iter().chain([Some(end)]);
        row.extend(times.map(|cycle| cycle.map_or(-1, |cycle| (cycle - start) as i64)));
        (self.warps[instruction.slot].instructions).push((instruction.id, row));
    }

    pub fn json(&self) -> Value {
        let all = |tracks: &[Track]| Vec::from_iter(tracks.iter().map(Track::json));
        let warp = |it: &WarpTracks| {
            let mut instructions = Vec::from_iter(&it.instructions);
            instructions.sort_unstable_by_key(|(id, _)| id);
            json!({
                "identity": it.identity.json(),
                "state": it.state.json(),
                "next": it.next.json(),
                "stack": it.stack.json(),
                "instructions": Vec::from_iter(instructions.into_iter().map(|(_, row)| row)),
            })
        };
        let collector = |it: &CollectorTracks| json!({ "slots": all(&it.slots), "reads": all(&it.reads), "shown": it.shown.json() });
        json!({
            "start": self.window.start,
            "cycles": self.cycles,
            "slot": self.slot.json(),
            "warps": Vec::from_iter(self.warps.iter().map(warp)),
            "collectors": Vec::from_iter(self.collectors.iter().map(collector)),
            "writes": all(&self.writes),
            "beats": all(&self.beats),
            "access": self.access.json(),
            "lookup": self.lookup.json(),
            "drams": all(&self.drams),
            "slices": all(&self.slices),
        })
    }
}
