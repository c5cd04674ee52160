//! The L1, as the load/store unit sees it.

use crate::blocks::support::*;

/// A request to the cache that is unanswered.
struct Owed {
    reply: Reply,
    row: Vec<u32>,
    holds_operands: bool,
}

/// Answers in any order that [`CachePort`] allows, and fails if its client breaks one of that port's rules.
pub struct Cache {
    /// These three are the outputs in this cycle.
    pub status: CacheStatus,
    pub answered: Option<Reply>,
    pub words: Vec<u32>,
    next_words: Vec<u32>,
    owed: VecDeque<Owed>,
    /// The most requests, and the most that hold operands.
    limits: [u32; 2],
    cycle: u32,
    /// The cycle in which the latest modification of shared memory changes its row.
    changes_in: Option<u32>,
    /// By age: whether shared memory had to be left alone.
    was_closed: [bool; 2],
    answers: Pace,
    random: Random,
    pub coverage: Coverage,
}

impl Cache {
    pub fn new(random: &mut Random, config: &Config) -> Self {
        Self {
            status: CacheStatus::default(),
            answered: None,
            words: Vec::new(),
            next_words: Vec::new(),
            owed: VecDeque::new(),
            limits: [max_in_flight(config), max_writes(config)],
            cycle: 0,
            changes_in: None,
            was_closed: [false; 2],
            answers: Pace::new(random),
            random: random.fork(),
            coverage: Coverage::default(),
        }
    }

    /// Ends a cycle, in which it may have got a request that finds this row.
    pub fn tick(
        &mut self,
        request: Option<(L1Request, Reply, Vec<u32>)>,
        has_room: bool,
    ) -> Result<()> {
        let mut answer = None;
        let is_due = !self.owed.is_empty() && has_room && self.answers.go();
        let writer = self
            .owed
            .iter()
            .position(|it| it.holds_operands)
            .filter(|_| self.random.chance(50));
        match request {
            Some((request, reply, row)) if request.space == Space::Shared => {
                self.check_shared(request, reply)?;
                answer = Some((reply, row));
            }
            Some((request, reply, row)) => {
                let holds_operands = matches!(request.kind, AccessKind::Store | AccessKind::Atomic);
                self.owed.push_back(Owed {
                    reply,
                    row,
                    holds_operands,
                });
                let held = [
                    self.owed.len(),
                    self.owed.iter().filter(|it| it.holds_operands).count(),
                ]
                .map(|it| it as u32);
                ensure!(self.status.ready, "a request before the cache is ready");
                ensure!(
                    held[0] <= self.limits[0] && held[1] <= self.limits[1],
                    "the cache holds {held:?}"
                );
                self.coverage
                    .note("the most writes", held[1] == self.limits[1]);
            }
            None => {}
        }
        let may_go = |&index: &usize| {
            !self.owed[index].holds_operands && (index == 0 || !self.owed[index].reply.last)
        };
        let candidates = Vec::from_iter((0..self.owed.len().min(3)).filter(may_go));
        let chosen = self
            .random
            .maybe(100, candidates)
            .filter(|_| is_due && answer.is_none());
        if let Some(index) = writer {
            self.owed[index].holds_operands = false;
        }
        let answer = answer.or(chosen
            .and_then(|it| self.owed.remove(it))
            .map(|it| (it.reply, it.row)));

        self.was_closed = [
            self.status.held_up || self.status.modifying || !has_room,
            self.was_closed[0],
        ];
        self.cycle += 1;
        self.status = CacheStatus {
            ready: self.cycle > 10,
            answered: chosen.is_some(),
            wrote: writer.is_some(),
            held_up: self.random.chance(3),
            modifying: self.random.chance(3),
        };
        self.answered = answer.as_ref().map(|it| it.0);
        self.words = std::mem::replace(&mut self.next_words, answer.unwrap_or_default().1);
        Ok(())
    }

    fn check_shared(&mut self, request: L1Request, reply: Reply) -> Result<()> {
        let modifies = match request.kind {
            AccessKind::Store => reply.size != AccessSize::Word,
            kind => kind == AccessKind::Atomic,
        };
        let follows_at_once = modifies && self.changes_in == Some(self.cycle);
        let is_free = self.changes_in.is_none_or(|it| self.cycle >= it + 2);
        ensure!(
            follows_at_once || is_free,
            "shared memory is used while the atomic unit has it"
        );
        ensure!(
            !self.was_closed[1],
            "shared memory is used against the status"
        );
        let newest = self.owed.back().map(|it| it.reply);
        let is_last_owed = |it: Reply| !it.last && it.destination.warp == reply.destination.warp;
        ensure!(
            !reply.last || !newest.is_some_and(is_last_owed),
            "a last answer is not the last"
        );
        self.coverage.note("atomics back to back", follows_at_once);
        if modifies {
            self.changes_in = Some(self.cycle + atomic_cycles(request.operation));
        }
        Ok(())
    }
}
