//! Gets the record of every run of a sweep: from an earlier sweep, from this machine, or from a cluster.

use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::Args;
use super::grid::Point;
use super::kept::Kept;
use super::record::Record;
use super::subject::Subject;
use crate::cluster::{self, Reply};
use crate::console::note;
use crate::failure::{Recorded, bad_input};
use crate::{interrupt, progress};

const MAX_RUNS: usize = 1 << 16;

/// The runs are numbered by their subject, and then by their point.
pub struct Runs<'a> {
    args: &'a Args,
    subjects: &'a [Subject],
    points: &'a [Point],
}

/// A run that has ended.
pub struct Row {
    pub subject: usize,
    pub point: usize,
    pub record: Record,
    /// Whether an earlier sweep did it.
    pub is_kept: bool,
}

/// Takes a run's number and its record, and says whether to go on.
type Taker<'a> = dyn Fn(usize, Record) -> ControlFlow<()> + Sync + 'a;

impl<'a> Runs<'a> {
    pub fn new(args: &'a Args, subjects: &'a [Subject], points: &'a [Point]) -> Result<Self> {
        let runs = Self {
            args,
            subjects,
            points,
        };
        if runs.len() > MAX_RUNS {
            return Err(bad_input!(
                "{} runs are past a sweep's limit of {MAX_RUNS}",
                runs.len()
            ));
        }
        #[cfg(unix)]
        if subjects.iter().any(Subject::is_program) {
            // A program reads the toolkit, so that must be older than its run.
            crate::commands::cc::toolkit()?;
        }
        Ok(runs)
    }

    pub fn len(&self) -> usize {
        self.subjects.len() * self.points.len()
    }

    fn row(&self, run: usize, record: Record, is_kept: bool) -> Row {
        let (subject, point) = (
            run / self.points.len() % self.subjects.len(),
            run % self.points.len(),
        );
        Row {
            subject,
            point,
            record,
            is_kept,
        }
    }

    fn parts(&self, run: usize) -> (&Subject, &Point) {
        (
            &self.subjects[run / self.points.len() % self.subjects.len()],
            &self.points[run % self.points.len()],
        )
    }

    pub fn measure(&self, run: usize) -> Record {
        let (subject, point) = self.parts(run);
        subject.measure(self.args, &point.config)
    }

    fn kept(&self, run: usize) -> Option<Kept> {
        let ((subject, point), args) = (self.parts(run), self.args);
        Kept::of(&format!(
            "{} {} {:?} {}",
            subject.identity, args.no_check, args.max_cycles, point.config
        ))
    }

    /// The rows of the runs that ended before any signal came. A sweep of one subject stops at an error that
    /// no other core would mend.
    pub fn all(&self) -> Result<Vec<Row>> {
        let (bar, start) = (
            progress::counting("runs", self.len() as u64),
            SystemTime::now(),
        );
        let (mut rows, mut left) = (Vec::new(), Vec::new());
        for run in (0..self.len()).take_while(|_| interrupt::received().is_none()) {
            match self
                .kept(run)
                .filter(|_| !self.args.fresh)
                .and_then(|it| it.find())
            {
                Some(record) => rows.push(self.row(run, record, true)),
                None => left.push(run),
            }
        }
        bar.inc(rows.len() as u64);

        let is_fatal = |record: &Record| record.is_hopeless && self.subjects.len() == 1;
        let rows = Mutex::new(rows);
        let take = |run, record: Record| {
            // The signal may have reached a compiler or a program too.
            if record.outcome.is_err() && interrupt::received().is_some() {
                return ControlFlow::Break(());
            }
            if let Some(Err(error)) = self.kept(run).map(|it| it.add(&record, start)) {
                bar.suspend(|| note(format_args!("warning: {error:#}")));
            }
            let flow = if is_fatal(&record) {
                ControlFlow::Break(())
            } else {
                interrupt::flow()
            };
            rows.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(self.row(run, record, false));
            bar.inc(1);
            flow
        };
        match self.args.cluster.address() {
            _ if left.is_empty() => {}
            Some(address) => run_on_cluster(address, &left, &take)?,
            None => self.run_here(&left, &take),
        }

        let mut rows = rows.into_inner().unwrap_or_else(PoisonError::into_inner);
        rows.sort_by_key(|it| (it.subject, it.point));
        if let Some(row) = rows.iter().find(|it| is_fatal(&it.record)) {
            (row.record.outcome.clone())
                .with_context(|| format!("with {}", self.points[row.point].label))?;
        }
        Ok(rows)
    }

    fn run_here(&self, runs: &[usize], take: &Taker) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(&run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
                if interrupt::received().is_some() || take(run, self.measure(run)).is_break() {
                    next.store(runs.len(), Ordering::Relaxed);
                }
            }
        };
        let jobs = self.args.jobs.or(thread::available_parallelism().ok());
        let jobs = jobs.map_or(1, usize::from).min(runs.len());
        thread::scope(|scope| {
            for worker in Vec::from_iter((0..jobs).map(|_| scope.spawn(work))) {
                worker.join().unwrap_or_else(|it| resume_unwind(it));
            }
        });
    }
}

fn run_on_cluster(address: &str, runs: &[usize], take: &Taker) -> Result<()> {
    let parts = Vec::from_iter(runs.iter().map(|&it| it as u64..it as u64 + 1));
    cluster::run(
        address,
        &parts,
        |Reply {
             part,
             status,
             stdout,
             stderr,
         }| {
            let failed = |_| {
                let message = format!("a worker could not do the run: {}", stderr.trim_end());
                Record::new(Err(Recorded {
                    status: status.max(1) as u8,
                    message,
                }))
            };
            Ok(take(
                part as usize,
                serde_json::from_str(&stdout).unwrap_or_else(failed),
            ))
        },
    )
}
