use heddle_hw::memory::cache::{CacheRequest, CacheTags, Lookup, Plan, Shape};

use super::{SHAPE, each_shape};
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "cache-tags",
    summary: "Plans each request as if those before it had been carried out, and knows which slots are busy",
    run: |options| each_shape(options, &[SHAPE, Shape { ways: 8, ..SHAPE }], check),
};

#[derive(Clone, Copy, Default)]
struct Way {
    line: Option<u32>,
    is_dirty: bool,
    used: u32,
    /// How many changes there had been once its latest was planned.
    changes: u32,
}

/// A cache that replaces the least recently used line.
struct Directory {
    shape: Shape,
    slots: Vec<Way>,
    lookups: u32,
    changes: u32,
}

impl Directory {
    /// Also gives how many changes must have ended for the slot to be quiet.
    fn plan(&mut self, lookup: &Lookup) -> (Plan, u32) {
        let (request, shape, mut plan) = (lookup.request, &self.shape, Plan::default());
        let (line, is_store) = (request.line.to_u32(), request.kind == AccessKind::Store);
        let set = match shape.constant_sets.filter(|_| request.constant) {
            Some(sets) => shape.first_constant_set() + line % sets,
            None => line % shape.sets,
        };
        let ways = (set * shape.ways) as usize..((set + 1) * shape.ways) as usize;
        let find = |wanted| ways.clone().find(|&it| self.slots[it].line == wanted);
        let (found, is_fence) = (find(Some(line)), request.kind == AccessKind::Fence);
        let found = found.filter(|_| !is_fence);
        let passes = request.passes && !found.is_some_and(|it| self.slots[it].is_dirty);
        let writes = is_store || request.kind == AccessKind::Atomic;
        let slot = if is_fence {
            let named = members(lookup.way).map(|way| ways.start + way);
            named.into_iter().find(|&it| self.slots[it].is_dirty)
        } else if is_store && passes {
            found
        } else {
            (found.or(find(None))).or(ways.clone().min_by_key(|&it| self.slots[it].used))
        };
        (plan.hit, plan.forwards, plan.modifies) = (
            found.is_some() && !passes,
            writes && passes,
            writes && !passes,
        );
        plan.fills = !is_fence
            && if passes {
                !is_store
            } else {
                found.is_none() && !lookup.whole
            };
        let Some(slot) = slot else { return (plan, 0) };

        let way = &mut self.slots[slot];
        let quiet_from = way.changes;
        plan.slot = slot.to_bits();
        plan.evicts = found.is_none() && way.is_dirty;
        plan.victim = way.line.filter(|_| plan.evicts).unwrap_or(0).to_bits();
        self.lookups += 1;
        way.used = self.lookups;
        if plan.fills || plan.modifies {
            self.changes += 1;
            way.changes = self.changes;
        }
        way.is_dirty = plan.modifies || (plan.hit && way.is_dirty);
        way.line = Some(line).filter(|_| !passes && !is_fence);
        (plan, quiet_from)
    }
}

fn random_lookup(random: &mut Random, shape: &Shape) -> Lookup {
    use AccessKind::*;
    let kind = random.pick(&[Load, Load, Load, Load, Store, Store, Atomic, Fence]);
    let line = random.below((shape.ways + 1) * shape.sets) + random.pick(&[0, 0, 0, 0x800]);
    // An odd line never becomes dirty, so any request for it may pass.
    let may_pass = kind == Store || (kind != Fence && line % 2 == 1);
    let request = CacheRequest {
        kind,
        line: line.to_bits(),
        constant: kind == Load && random.chance(20),
        passes: may_pass && (random.chance(20) || (kind != Load && line % 2 == 1)),
        ..CacheRequest::default()
    };
    Lookup {
        valid: random.chance(80),
        request,
        whole: kind == Store && random.chance(30),
        flushes: kind == Fence,
        way: bits(u64::from(kind == Fence) << random.below(shape.ways)),
    }
}

fn check(shape: &Shape, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(CacheTags::new(shape), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for _ in 0..2 {
        pulse(&mut bench, |dut| &mut dut.reset)?;
        let slots = vec![Way::default(); (shape.all_sets() * shape.ways) as usize];
        let mut directory = Directory {
            shape: *shape,
            slots,
            lookups: 0,
            changes: 0,
        };
        let (mut pipeline, mut decided, mut ended) = (VecDeque::from([None; 3]), 0, 0);
        for cycle in 0..1500 {
            expect_eq!(bench, bench.ready.val(), cycle >= shape.all_sets());
            let due: Option<(Lookup, (Plan, u32))> = pipeline.pop_front().flatten();
            expect_eq!(
                bench,
                Some(bench.decided.val()).filter(|it| it.valid),
                due.map(|it| it.0)
            );
            if let Some((lookup, (plan, quiet_from))) = due {
                let mut found = bench.plan.val();
                let (is_ready, is_busy) = (
                    std::mem::take(&mut found.is_ready),
                    std::mem::take(&mut found.victim_is_busy),
                );
                let is_load = lookup.request.kind == AccessKind::Load;
                require!(
                    bench,
                    !is_ready || (is_load && plan.hit),
                    "only a load that hits can be ready"
                );
                require!(
                    bench,
                    ended >= quiet_from || (is_busy && !is_ready),
                    "a busy slot is taken for quiet"
                );
                if !(plan.hit || plan.fills || plan.modifies || plan.evicts) {
                    found.slot = plan.slot;
                }
                found.victim = if plan.evicts {
                    found.victim
                } else {
                    plan.victim
                };
                expect_eq!(bench, found, plan);
                decided += u32::from(plan.fills || plan.modifies);
                coverage.note("a hit on a quiet slot", is_ready);
                coverage.note(
                    "a hit on a busy slot",
                    is_load && plan.hit && ended < quiet_from,
                );
                coverage.note("a quiet victim", plan.evicts && !is_busy);
            }

            // The lookups under way may or may not see an invalidation, so it comes between them.
            let mut lookup = random_lookup(&mut random, shape);
            lookup.valid &=
                bench.ready.val() && cycle % 200 < 197 && directory.changes - ended < shape.depth;
            bench.invalidate.next = cycle % 200 == 199;
            for way in directory
                .slots
                .iter_mut()
                .filter(|it| bench.invalidate.next && !it.is_dirty)
            {
                way.line = None;
            }
            pipeline.push_back(lookup.valid.then(|| (lookup, directory.plan(&lookup))));
            (bench.lookup.next, bench.change_ends.next) =
                (lookup, ended < decided && random.chance(55));
            ended += u32::from(bench.change_ends.next);
            bench.tick()?;
        }
    }
    coverage.complete()
}
