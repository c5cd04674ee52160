//! When each access to global memory takes effect, if there are several cores.
//!
//! A request goes to its core's L1, which looks requests up in order. One that passes through takes
//! effect when the L2 takes it. A miss makes a copy of its line at that moment, and it and later hits
//! read the copy. So a hit may be stale, but only as far as the instruction set allows.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use heddle_model::job::WarpId;
use heddle_model::{Access, Kind, LineCopy};
use rustc_hash::FxHashMap;

/// What the trace shows of a core's requests.
#[derive(Clone, Copy)]
pub(crate) enum CacheEvent {
    /// The L1 has the line of the oldest request that it has not looked up, or is fetching it.
    Hit,
    /// It will fetch that line into this slot.
    Miss(u32),
    /// It passes that request on.
    Passes,
    /// The L2 takes the core's oldest request for this line.
    Taken(u32),
}

/// Some lanes of an access, which have gone to the L1.
pub(super) struct Request {
    pub slot: usize,
    pub warp: WarpId,
    pub access: Rc<Access>,
    pub mask: u32,
    pub line: u32,
    /// It must see all that the L2 had taken before this cycle.
    pub horizon: u64,
}

impl Request {
    /// The constant cache has copies of its own.
    fn key(&self) -> (u32, bool) {
        (self.line, self.access.is_constant)
    }
}

/// A line in the L1.
enum Held {
    /// With the loads that wait for it.
    Coming(Vec<Request>),
    /// With the cycle in which the L2 gave it.
    Copied(u64, LineCopy),
}

/// What the L1 has asked of the L2.
enum Sent {
    Fetch(Rc<RefCell<Held>>),
    Passed(Request),
}

/// What is wrong with an event.
pub(super) enum Disorder {
    /// There is no request for it to be about.
    Unasked,
    /// The L1 serves this request, and for this reason may not.
    Stale(Request, &'static str),
}

/// A line's slot in the L1, and what it holds.
type Resident = (u32, Rc<RefCell<Held>>);

/// One core's requests in flight, and the lines of its L1.
#[derive(Default)]
pub(super) struct Requests {
    undecided: VecDeque<Request>,
    /// Each with its line.
    sent: VecDeque<(u32, Sent)>,
    lines: FxHashMap<(u32, bool), Resident>,
    /// By slot: the line that was last fetched into it.
    slots: FxHashMap<u32, (u32, bool)>,
    /// That of the accesses which issue from now on.
    pub horizon: u64,
}

impl Requests {
    pub fn push(&mut self, request: Request) {
        self.undecided.push_back(request);
    }

    /// Adds to `due` the requests that take effect in this `cycle`, each with the copy that it reads, if
    /// any. `copy` makes one of a line of the model's memory.
    pub fn follow(
        &mut self,
        (cycle, event): (u64, CacheEvent),
        copy: impl FnOnce(u32) -> LineCopy,
        due: &mut Vec<(Request, Option<LineCopy>)>,
    ) -> Result<(), Disorder> {
        if let CacheEvent::Taken(line) = event {
            // Any other line is one of local memory, which no other core sees.
            let oldest = self.sent.iter().position(|it| it.0 == line);
            match oldest.and_then(|at| self.sent.remove(at)) {
                Some((_, Sent::Passed(request))) => due.push((request, None)),
                Some((_, Sent::Fetch(held))) => {
                    let copy = copy(line);
                    if let Held::Coming(loads) = held.replace(Held::Copied(cycle, copy)) {
                        due.extend(loads.into_iter().map(|load| (load, Some(copy))));
                    }
                }
                None => {}
            }
            return Ok(());
        }
        let request = self.undecided.pop_front().ok_or(Disorder::Unasked)?;
        let access = &request.access;
        match event {
            CacheEvent::Passes => {
                self.lines.remove(&request.key());
                self.sent.push_back((request.line, Sent::Passed(request)));
            }
            _ if access.kind != Kind::Load || !(access.is_weak || access.is_constant) => {
                return Err(Disorder::Stale(request, "only the L2 may"));
            }
            CacheEvent::Miss(slot) => self.fetch(slot, request),
            _ => {
                let Some((_, held)) = self.lines.get(&request.key()) else {
                    return Err(Disorder::Stale(
                        request,
                        "the line has been written or replaced",
                    ));
                };
                match &mut *held.borrow_mut() {
                    Held::Coming(loads) => loads.push(request),
                    Held::Copied(since, _) if *since < request.horizon && !access.is_constant => {
                        return Err(Disorder::Stale(request, "the core has since acquired"));
                    }
                    Held::Copied(_, copy) => due.push((request, Some(*copy))),
                }
            }
        }
        Ok(())
    }

    fn fetch(&mut self, slot: u32, request: Request) {
        let (key, line) = (request.key(), request.line);
        if let Some(replaced) = self.slots.insert(slot, key)
            && self.lines.get(&replaced).is_some_and(|it| it.0 == slot)
        {
            self.lines.remove(&replaced);
        }
        let held = Rc::new(RefCell::new(Held::Coming(vec![request])));
        self.lines.insert(key, (slot, held.clone()));
        self.sent.push_back((line, Sent::Fetch(held)));
    }
}
