//! Orders the tasks so that each region is entered few times, and few values are alive at once.
//!
//! It works backwards. A task is ready when all its users have their places, and the one that
//! became ready last goes next, which puts an operand right before its first user.

use super::guard::Literal;
use super::regions::{ROOT, Regions};
use super::tasks::{Action, Tasks};

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Do(Action),
    /// Skips to the matching [`Step::End`] unless the literal holds.
    If(Literal),
    End,
}

/// The steps that set the ports in each phase, and then those that update the state.
pub(super) fn schedule(tasks: &Tasks) -> Vec<Vec<Step>> {
    let mut scheduler = Scheduler::new(tasks);
    // What a program uses is not ready until that program is, so it falls to the first that needs it.
    let goals = tasks.outputs.iter().chain([&tasks.updates]);
    let mut programs = Vec::from_iter(goals.rev().map(|it| scheduler.program(it)));
    programs.reverse();
    programs
}

/// How far the scheduler has come with one region.
#[derive(Clone, Default)]
struct Progress {
    /// Its own tasks that are ready.
    ready: Vec<usize>,
    /// How many are ready in it and in the regions inside it.
    ready_within: usize,
    /// How many uses of those regions' tasks are outside them, and have no place yet.
    blocked: usize,
}

struct Scheduler<'a> {
    tasks: &'a Tasks<'a>,
    regions: Regions,
    /// By task: those that must come before it, and how many must still be placed after it.
    before: Vec<Vec<usize>>,
    waiting: Vec<usize>,
    progress: Vec<Progress>,
    /// Last first.
    steps: Vec<Step>,
}

impl<'a> Scheduler<'a> {
    fn new(tasks: &'a Tasks<'a>) -> Self {
        let regions = Regions::new(tasks);
        let mut this = Self {
            tasks,
            before: vec![Vec::new(); tasks.list.len()],
            waiting: vec![0; tasks.list.len()],
            progress: vec![Progress::default(); regions.list.len()],
            regions,
            steps: Vec::new(),
        };
        // Conditions that no region tests are never reached.
        let mut pending = [&tasks.outputs.concat()[..], &tasks.updates].concat();
        while let Some(index) = pending.pop() {
            let task = &tasks.list[index];
            let path = this.regions.path(this.regions.homes[index]);
            let tested = path.filter_map(|region| Some(this.regions.list[region].literal?.node));
            let nodes = tested.chain(task.action.operands(tasks.words));
            let sources = nodes.flat_map(|node| &tasks.sources[node.index()]);
            let before: Vec<_> = task.after.iter().chain(sources).copied().collect();
            for &earlier in &before {
                if this.waiting[earlier] == 0 {
                    pending.push(earlier);
                }
                this.waiting[earlier] += 1;
                this.crossed(earlier, index, |progress| progress.blocked += 1);
            }
            this.before[index] = before;
        }
        this
    }

    /// Visits the regions that hold `task` but not `user`.
    fn crossed(&mut self, task: usize, user: usize, visit: impl Fn(&mut Progress)) {
        let (mut inner, mut outer) = (self.regions.homes[task], self.regions.homes[user]);
        while inner != outer {
            if inner > outer {
                visit(&mut self.progress[inner]);
                inner = self.regions.list[inner].parent;
            } else {
                outer = self.regions.list[outer].parent;
            }
        }
    }

    fn program(&mut self, last: &[usize]) -> Vec<Step> {
        last.iter().for_each(|&task| self.release(task));
        self.drain(ROOT);
        self.steps.drain(..).rev().collect()
    }

    fn release(&mut self, task: usize) {
        let home = self.regions.homes[task];
        self.progress[home].ready.push(task);
        for region in self.regions.path(home) {
            self.progress[region].ready_within += 1;
        }
    }

    /// Places tasks of the region and of those inside it, until none of them is ready.
    fn drain(&mut self, region: usize) {
        loop {
            while let Some(task) = self.progress[region].ready.pop() {
                self.place(task);
            }
            // A region that nothing outside waits for can be finished in one visit.
            let children = self.regions.list[region].children.iter().copied();
            let child = children
                .filter(|&child| self.progress[child].ready_within > 0)
                .min_by_key(|&child| {
                    let progress = &self.progress[child];
                    (progress.blocked << u8::BITS) / progress.ready_within
                });
            let Some(child) = child else { return };
            self.steps.push(Step::End);
            self.drain(child);
            self.steps
                .extend(self.regions.list[child].literal.map(Step::If));
        }
    }

    fn place(&mut self, task: usize) {
        self.steps.push(Step::Do(self.tasks.list[task].action));
        for region in self.regions.path(self.regions.homes[task]) {
            self.progress[region].ready_within -= 1;
        }
        for earlier in std::mem::take(&mut self.before[task]) {
            self.crossed(earlier, task, |progress| progress.blocked -= 1);
            self.waiting[earlier] -= 1;
            if self.waiting[earlier] == 0 {
                self.release(earlier);
            }
        }
    }
}
