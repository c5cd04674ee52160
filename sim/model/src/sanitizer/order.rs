//! Which earlier accesses a thread is sure to come after, in whatever order the warps run.
//!
//! Time ticks whenever threads synchronise, and each access is stamped with it. A thread comes after:
//!
//! - its own accesses;
//! - those of the threads that it has met in its warp, up to the meeting;
//! - those of its block, up to the latest barrier;
//! - those that another warp *released*, with a fence and then an atomic or a volatile store, if this warp
//!   has since *acquired* them, with an atomic or a volatile load of that address.

use heddle_isa::abi::WARP_SIZE;

use crate::lanes::{self, LANES, Words};

/// How many warps and blocks a [`Clock`] tells apart.
const MOST_ENTRIES: usize = 48;

/// Stands for every warp of a block.
const WHOLE_BLOCK: u32 = u32::MAX;

const THREAD_BITS: u32 = 11;

/// It stops at its highest value, after which every access counts as ordered.
#[derive(Clone, Copy)]
pub(super) struct Time(u32);

impl Default for Time {
    /// 0 is for a stamp that stands for no access.
    fn default() -> Self {
        Self(1)
    }
}

impl Time {
    /// Gives the time of the accesses so far. Later ones have a later time.
    fn tick(&mut self) -> u32 {
        let before = self.0;
        self.0 = before.saturating_add(1);
        before
    }
}

/// One thread's access.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub block: u32,
    time: u32,
    /// The PC, above the thread's number in its block.
    origin: u32,
    /// What a store wrote, as it lies in its word.
    pub value: u32,
}

impl Stamp {
    #[inline]
    pub fn thread(self) -> u32 {
        self.origin % (1 << THREAD_BITS)
    }

    /// The same access by the thread that is so many lanes further on.
    #[inline]
    pub fn of_neighbour(self, lanes: u32) -> Self {
        Self {
            origin: self.origin + lanes,
            ..self
        }
    }

    pub fn pc(self) -> u32 {
        self.origin >> THREAD_BITS
    }
}

/// What would have to synchronise for an earlier access to be ordered before a thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Distance {
    Ordered,
    Lanes,
    Warps,
    Blocks,
}

/// A set of accesses: for some warps and blocks, all that they made up to some time.
#[derive(Clone, Default)]
pub(super) struct Clock {
    /// Sorted by the block and the warp.
    entries: Vec<((u32, u32), u32)>,
    /// Up to this time it has everybody's. The oldest entries go here when there are too many, which
    /// may hide a race but never invents one.
    floor: u32,
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.floor == 0
    }

    fn add(&mut self, owner: (u32, u32), time: u32) {
        match self.entries.binary_search_by_key(&owner, |it| it.0) {
            _ if time <= self.floor => {}
            Ok(at) => self.entries[at].1 = self.entries[at].1.max(time),
            Err(at) => self.entries.insert(at, (owner, time)),
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.floor = self.floor.max(other.floor);
        other
            .entries
            .iter()
            .for_each(|&(owner, time)| self.add(owner, time));
        if self.entries.len() > MOST_ENTRIES {
            let mut times = Vec::from_iter(self.entries.iter().map(|it| it.1));
            let dropped = times.len() - MOST_ENTRIES - 1;
            self.floor = self.floor.max(*times.select_nth_unstable(dropped).1);
            self.entries.retain(|it| it.1 > self.floor);
        }
    }

    fn has(&self, stamp: Stamp) -> bool {
        let has_of = |warp| {
            let found = self
                .entries
                .binary_search_by_key(&(stamp.block, warp), |it| it.0);
            found.is_ok_and(|at| stamp.time <= self.entries[at].1)
        };
        stamp.time <= self.floor || has_of(stamp.thread() / WARP_SIZE) || has_of(WHOLE_BLOCK)
    }
}

#[derive(Clone, Default)]
struct WarpOrder {
    /// When all of its threads last met.
    met: u32,
    /// Once some have met without the others: for each lane, how far it comes after each other.
    meetings: Option<Box<[Words; LANES]>>,
    /// What it has acquired.
    known: Clock,
    /// What it came after at its latest fence.
    fenced: Clock,
}

pub(super) struct BlockOrder {
    number: u32,
    /// How many barriers it has passed, and the time of the latest.
    barriers: u64,
    met: u32,
    warps: Vec<WarpOrder>,
}

impl BlockOrder {
    pub fn new(number: u32, warps: u32) -> Self {
        Self {
            number,
            barriers: 0,
            met: 0,
            warps: vec![WarpOrder::default(); warps as usize],
        }
    }

    /// The block has passed this many `barriers`. At each, its warps share what they know. Gives whether any is new.
    #[inline]
    pub fn catch_up(&mut self, barriers: u64, now: &mut Time) -> bool {
        if std::mem::replace(&mut self.barriers, barriers) == barriers {
            return false;
        }
        self.met = now.tick();
        let (mut known, mut fenced) = <(Clock, Clock)>::default();
        for warp in &self.warps {
            known.join(&warp.known);
            fenced.join(&warp.fenced);
        }
        for warp in &mut self.warps {
            warp.known.clone_from(&known);
            warp.fenced.clone_from(&fenced);
        }
        true
    }

    /// Some `threads` of a warp have met. It has these `live` ones.
    pub fn meet(&mut self, warp: u32, threads: u32, live: u32, now: &mut Time) {
        if threads == 0 {
            return;
        }
        let (warp, time) = (&mut self.warps[warp as usize], now.tick());
        if threads == live {
            return warp.met = time;
        }
        let meetings = warp.meetings.get_or_insert_with(|| Box::new([[0; _]; _]));
        let own = lanes::words(|lane| time & lanes::all_if(lanes::has(threads, lane)));
        let joined = lanes::each(threads).fold(own, |joined, lane| {
            std::array::from_fn(|other| joined[other].max(meetings[lane][other]))
        });
        lanes::each(threads).for_each(|lane| meetings[lane] = joined);
    }

    pub fn fence(&mut self, number: u32, now: &mut Time) {
        let warp = &mut self.warps[number as usize];
        warp.fenced.add((self.number, number), now.tick());
        warp.fenced.add((self.number, WHOLE_BLOCK), self.met);
        warp.fenced.join(&warp.known);
    }

    /// What a warp's atomics and volatile stores release.
    pub fn released(&self, warp: u32) -> &Clock {
        &self.warps[warp as usize].fenced
    }

    pub fn known(&mut self, warp: u32) -> &mut Clock {
        &mut self.warps[warp as usize].known
    }

    pub fn view(&self, number: u32, now: Time) -> View<'_> {
        let warp = &self.warps[number as usize];
        View {
            block: self.number,
            warp: number,
            now: now.0,
            block_met: self.met,
            order: warp,
            has_acquired: !warp.known.is_empty(),
        }
    }
}

/// How things stand for one warp.
pub(super) struct View<'a> {
    block: u32,
    warp: u32,
    now: u32,
    block_met: u32,
    order: &'a WarpOrder,
    has_acquired: bool,
}

impl View<'_> {
    #[inline]
    pub fn stamp(&self, pc: u32, lane: usize) -> Stamp {
        Stamp {
            block: self.block,
            time: self.now,
            origin: pc << THREAD_BITS | (self.warp * WARP_SIZE + lane as u32),
            value: 0,
        }
    }

    #[inline(always)]
    pub fn distance(&self, lane: usize, earlier: Stamp) -> Distance {
        let (warp, other) = (
            earlier.thread() / WARP_SIZE,
            earlier.thread() as usize % LANES,
        );
        let has_met = || {
            earlier.time <= self.order.met
                || (self.order.meetings.as_ref()).is_some_and(|it| earlier.time <= it[lane][other])
        };
        let distance = match () {
            _ if earlier.time == 0 => return Distance::Ordered,
            _ if earlier.block != self.block => Distance::Blocks,
            _ if earlier.time <= self.block_met => return Distance::Ordered,
            _ if warp != self.warp => Distance::Warps,
            _ if other == lane || has_met() => return Distance::Ordered,
            _ => Distance::Lanes,
        };
        match self.has_acquired && self.order.known.has(earlier) {
            true => Distance::Ordered,
            false => distance,
        }
    }
}
