//! Checks a warp's loads, stores and atomics, and lets the model serve them in the RTL's order.

use std::fmt;
use std::rc::Rc;

use heddle_isa::abi::LINE_BYTES;

use super::{Shadow, Target};
use crate::lockstep::atomics::{Atomics, Done};
use crate::lockstep::memory::MemoryCheck;
use crate::lockstep::order::Request;
use crate::lockstep::place::Place;
use crate::{Cause, Error, Event};
use heddle_model::job::Job;
use heddle_model::lanes::{self, List, Words};
use heddle_model::memory::Space;
use heddle_model::{Access, Kind, LineCopy};

pub(super) struct DueAccess {
    pub access: Rc<Access>,
    /// The lanes that memory has yet to serve.
    pub lanes: u32,
    /// The warp's, when the access issued.
    horizon: u64,
}

/// Some lanes of an access: those that the RTL serves, or those that the model expects it to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lockstep) struct Piece {
    pub pc: u32,
    pub store: bool,
    pub atomic: bool,
    pub part: u8,
    pub mask: u32,
}

impl Piece {
    #[inline]
    pub fn of(event: &Event) -> Option<Self> {
        match *event {
            Event::Access {
                pc,
                store,
                atomic,
                part,
                mask,
                ..
            } => Some(Self {
                pc,
                store,
                atomic,
                part,
                mask,
            }),
            _ => None,
        }
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match (self.atomic, self.store) {
            (false, false) => "load",
            (false, true) => "store",
            (true, false) => "atomic's read",
            (true, true) => "atomic's write",
        };
        write!(f, "{} of the {kind} at PC {}", List(self.mask), self.pc)?;
        match self.part {
            0 => Ok(()),
            part => write!(f, ", word {part}"),
        }
    }
}

impl DueAccess {
    pub fn new(access: Access, horizon: u64) -> Self {
        Self {
            lanes: access.mask,
            horizon,
            access: Rc::new(access),
        }
    }

    /// The most that may be served next.
    #[inline]
    fn next(&self) -> Piece {
        Piece {
            pc: self.access.pc,
            store: self.access.kind == Kind::Store,
            atomic: self.access.kind == Kind::Atomic,
            part: 0,
            mask: self.lanes,
        }
    }

    /// Whether it has yet to touch some of the `bytes` at `address`, which are aligned.
    fn will_touch(&self, address: u32, bytes: u32) -> bool {
        let size = bytes.max(self.access.bytes);
        lanes::each(self.lanes).any(|lane| self.access.addresses[lane] / size == address / size)
    }

    /// Checks that lanes which the RTL serves do not fault.
    fn check_faults(&self, job: &Job, shadow: &Shadow, at: Place, mask: u32) -> Result<(), Error> {
        let access = &self.access;
        let faulting = mask & access.faulting;
        let Some(fault) = (faulting != 0)
            .then(|| access.fault(job, shadow.id()))
            .flatten()
        else {
            return Ok(());
        };
        // The hardware cannot know what is allocated, but it must refuse any other bad address.
        let refused = faulting & !job.lanes_with(Cause::Unallocated, access.pc, &access.addresses);
        Err(match refused {
            0 => fault.into(),
            _ => at.differ("a fault", refused, "it is served", fault.headline()),
        })
    }

    /// Checks that no lane of `mask` writes before a lower one that has the same address.
    fn check_lane_order(&self, at: Place, mask: u32) -> Result<(), Error> {
        let access = &self.access;
        for lane in lanes::each(mask) {
            let mut passed = lanes::each(self.lanes & !mask & ((1 << lane) - 1));
            let addresses = &access.addresses;
            if let Some(lower) = passed.find(|&lower| addresses[lane] == addresses[lower]) {
                let [rtl, model] = [lane, lower].map(|lane| format!("lane {lane} goes first"));
                return Err(at.differ("the order of stores to one address", 1 << lane, rtl, model));
            }
        }
        Ok(())
    }
}

fn check_data(access: &Access, at: Place, rtl: Piece, data: &Words) -> Result<(), Error> {
    let Some(model) = access.data.get(usize::from(rtl.part)) else {
        return Err(at.differ("the next access to memory", rtl.mask, rtl, "none is due"));
    };
    let known = |lane| access.value_bits() & !model.unknown_bits(lane);
    at.compare_words("the stored value", rtl.mask, [data, &model.values], known)
}

impl Shadow {
    /// Checks that these are the next lanes of the warp's oldest access, and gives their request. A wide
    /// access makes it with its first word, so one that the RTL tears does not match.
    pub(in crate::lockstep) fn access(
        &mut self,
        job: &Job,
        cycle: u64,
        (slot, rtl): (usize, Piece),
        [addresses, data]: [&Words; 2],
    ) -> Result<Option<Request>, Error> {
        let at = Place::new(job, self.id(), rtl.pc, cycle);
        let (what, mask) = ("the next access to memory", rtl.mask);
        if rtl.part > 0 {
            return match self.latest.as_ref().filter(|it| it.pc == rtl.pc) {
                None => Err(at.differ(what, mask, rtl, "its first word comes first")),
                Some(access) if rtl.store => check_data(access, at, rtl, data).map(|()| None),
                Some(_) => Ok(None),
            };
        }
        let Some(due) = self.accesses.front() else {
            return Err(at.differ(what, mask, rtl, "none is due"));
        };
        let (access, next) = (&due.access, due.next());
        let at = Place::new(job, self.id(), access.pc, cycle);
        if rtl != (Piece { mask, ..next }) || mask == 0 || mask & !next.mask != 0 {
            return Err(at.differ(what, mask, rtl, next));
        }

        let (model, undefined) = (&access.addresses, mask & access.undefined_addresses);
        at.compare_words("the address", mask & !undefined, [addresses, model], |_| {
            u32::MAX
        })?;
        let parted = lanes::filter(undefined, |lane| addresses[lane] != model[lane]);
        if parted != 0 {
            self.parted = Some(job.site(self.id(), access.pc, parted).into());
            return Ok(None);
        }
        due.check_faults(job, self, at, mask)?;
        if rtl.store {
            check_data(access, at, rtl, data)?;
        }
        if access.kind != Kind::Load {
            due.check_lane_order(at, mask)?;
        }
        let request = Request {
            slot,
            warp: self.id(),
            access: access.clone(),
            mask,
            line: model[lanes::first(mask)] / LINE_BYTES,
            horizon: due.horizon,
        };
        self.latest = Some(access.clone());
        self.requests += 1;
        self.accesses[0].lanes &= !mask;
        self.accesses.pop_front_if(|due| due.lanes == 0);
        Ok(Some(request))
    }

    /// Lets the model carry out a request of the warp's, after which its lanes may be written. A load
    /// may read a `copy` of its line.
    #[inline]
    pub(in crate::lockstep) fn serve(
        &mut self,
        when @ (_, cycle): (&Job, u64),
        request: Request,
        copy: Option<LineCopy>,
        memory: &mut MemoryCheck,
        atomics: &mut Atomics,
    ) {
        let Request {
            slot,
            warp,
            access,
            mask,
            ..
        } = request;
        self.requests -= 1;
        let acquires = copy.is_none() && mask & access.spaces.global != 0;
        for part in 0..access.opcode.span() {
            let dest = access.dest(part).index().map(Target::Register);
            if let Some(write) = self.writes.iter_mut().find(|due| Some(due.target) == dest) {
                write.ready |= mask;
                if acquires {
                    write.acquired = cycle;
                }
            }
        }
        if let Some(copy) = copy {
            access.serve_from(mask, &mut self.model, &copy);
        } else if access.kind == Kind::Atomic {
            let serve = |lane: usize| memory.serve(when, &mut self.model, &access, 1 << lane);
            let stored = lanes::each(mask).map(serve).collect();
            atomics.push(Done {
                slot,
                warp,
                access,
                mask,
                stored,
            });
        } else {
            memory.serve(when, &mut self.model, &access, mask);
        }
    }

    /// How many barriers another warp must have passed for an access of its to have to wait for
    /// one of this warp's.
    #[inline]
    pub fn precedence(&self) -> u64 {
        self.barriers_before_access()
            .map_or(u64::MAX, |barriers| barriers + 1)
    }

    /// How many barriers the warp had passed when its oldest access issued.
    #[inline]
    pub fn barriers_before_access(&self) -> Option<u64> {
        Some(self.accesses.front()?.access.barriers)
    }

    /// Checks that `other`, a different warp, may have the lanes `rtl` of its oldest access served
    /// while this one still has some to come.
    pub fn check_overtaking(
        &self,
        job: &Job,
        cycle: u64,
        other: &Self,
        rtl: Piece,
    ) -> Result<(), Error> {
        let Some(theirs) = other.accesses.front() else {
            return Ok(());
        };
        let differ = |what, due: &DueAccess| {
            let model = format!("{} has yet to do {}", self.id(), due.next());
            Err(Place::new(job, other.id(), rtl.pc, cycle).differ(what, rtl.mask, rtl, model))
        };
        let later = &theirs.access;
        let conflicts = |due: &&DueAccess| {
            (due.access.kind, later.kind) != (Kind::Load, Kind::Load)
                && lanes::each(rtl.mask & later.mask).any(|lane| {
                    let address = later.addresses[lane];
                    !matches!(Space::of(address), Space::Local(_))
                        && due.will_touch(address, later.bytes)
                })
        };
        let before_barrier = |due: &&DueAccess| {
            due.access.barriers < later.barriers && self.id().block == other.id().block
        };
        match self.accesses.iter().filter(before_barrier).find(conflicts) {
            Some(due) => differ("the order of accesses around a barrier", due),
            None => Ok(()),
        }
    }
}
