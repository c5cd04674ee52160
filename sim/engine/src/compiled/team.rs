//! Threads that share some work many thousand times a second.
//!
//! That is too often to wake them through the operating system, so they spin while they wait. The leader takes
//! over the share of a thread that does not turn up, which keeps a busy machine from slowing it much.

use std::hint::spin_loop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, JoinHandle};

/// How often a thread looks before it starts to give way to others between looks, and before a helper sleeps.
const EAGER_LOOKS: u32 = 200;
const ALL_LOOKS: u32 = 2000;

/// The low bits of an order say what to do, and the rest count the orders.
const JOB_BITS: u32 = 32;
const STOP: u64 = u64::MAX;

pub(super) trait Work: Send + Sync + 'static {
    /// Share 0 is the leader's.
    fn run(&self, job: u32, share: usize);
}

/// It has cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

/// The latest order for which a helper's share was taken, and that for which it was finished.
#[derive(Default)]
struct Share {
    taken: Apart<AtomicU64>,
    finished: Apart<AtomicU64>,
}

struct Common<W> {
    work: W,
    order: Apart<AtomicU64>,
    has_sleepers: Apart<AtomicBool>,
    shares: Vec<Share>,
}

pub(super) struct Team<W: Work> {
    common: Arc<Common<W>>,
    helpers: Vec<JoinHandle<()>>,
    /// The latest order.
    order: u64,
}

impl<W: Work> Team<W> {
    pub fn new(work: W, threads: usize) -> Self {
        let common = Arc::new(Common {
            work,
            order: Apart::default(),
            has_sleepers: Apart::default(),
            shares: (1..threads).map(|_| Share::default()).collect(),
        });
        let start = |helper| {
            let common = Arc::clone(&common);
            thread::Builder::new()
                .spawn(move || common.help(helper))
                .ok()
        };
        Self {
            helpers: (0..common.shares.len()).filter_map(start).collect(),
            common,
            order: 0,
        }
    }

    pub fn work(&self) -> &W {
        &self.common.work
    }

    /// Starts every share of a job, and does the leader's. The previous job must be [finished](Self::finish).
    pub fn start(&mut self, job: u32) {
        let count = (self.order >> JOB_BITS) as u32;
        self.order = u64::from(count.wrapping_add(1)) << JOB_BITS | u64::from(job);
        self.common.order.0.store(self.order, Ordering::SeqCst);
        if self.common.has_sleepers.0.load(Ordering::SeqCst) {
            self.common.has_sleepers.0.store(false, Ordering::SeqCst);
            self.helpers.iter().for_each(|it| it.thread().unpark());
        }
        self.common.work.run(job, 0);
    }

    pub fn finish(&self) {
        for (helper, share) in self.common.shares.iter().enumerate() {
            let mut looks = 0;
            while share.finished.0.load(Ordering::Acquire) != self.order {
                if looks == EAGER_LOOKS {
                    self.common.try_share(helper, self.order);
                }
                pause(&mut looks);
            }
        }
    }
}

impl<W: Work> Drop for Team<W> {
    fn drop(&mut self) {
        self.common.order.0.store(STOP, Ordering::SeqCst);
        for helper in self.helpers.drain(..) {
            helper.thread().unpark();
            _ = helper.join();
        }
    }
}

fn pause(looks: &mut u32) {
    *looks = looks.saturating_add(1);
    if *looks <= EAGER_LOOKS {
        spin_loop()
    } else {
        thread::yield_now()
    }
}

impl<W: Work> Common<W> {
    /// Does a helper's share of an order, unless it has been taken. A late helper may bring an old order.
    fn try_share(&self, helper: usize, order: u64) {
        let share = &self.shares[helper];
        let is_next =
            |last: u64| ((last >> JOB_BITS) as u32).wrapping_add(1) == (order >> JOB_BITS) as u32;
        if share
            .taken
            .0
            .try_update(Ordering::AcqRel, Ordering::Acquire, |last| {
                is_next(last).then_some(order)
            })
            .is_ok()
        {
            self.work.run(order as u32, helper + 1);
            share.finished.0.store(order, Ordering::Release);
        }
    }

    fn help(&self, helper: usize) {
        let (mut seen, mut looks) = (0, 0);
        loop {
            match self.order.0.load(Ordering::Acquire) {
                STOP => return,
                order if order != seen => {
                    self.try_share(helper, order);
                    (seen, looks) = (order, 0);
                }
                _ if looks < ALL_LOOKS => pause(&mut looks),
                _ => {
                    self.has_sleepers.0.store(true, Ordering::SeqCst);
                    if self.order.0.load(Ordering::SeqCst) == seen {
                        thread::park();
                    }
                }
            }
        }
    }
}
