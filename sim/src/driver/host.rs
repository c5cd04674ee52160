//! What a host does: it starts each launch when a stream of the hardware is free, and reads its
//! counters when it has ended.

use heddle_hw::control::map;
use heddle_isa::abi::LINE_BYTES;
use heddle_model::job::Job;

use super::machine::Machine;
use super::registers;
use crate::Error;
use crate::agenda::{Agenda, Transfer, Work};
use crate::target::Ran;

pub(super) struct Host<'a, 'm, 'j> {
    machine: &'a mut Machine<'m, 'j>,
    jobs: &'a [Job<'j>],
    agenda: &'a mut Agenda,
    /// By job: its number in the agenda.
    numbers: &'a [usize],
    /// The agenda's cycle in which the machine's first was.
    start: u64,
    /// By the hardware's stream: the job that it has, and that job's stream in the agenda.
    slots: Vec<Option<(usize, u32)>>,
    ran: Vec<Ran>,
}

impl<'a, 'm, 'j> Host<'a, 'm, 'j> {
    pub fn new(
        machine: &'a mut Machine<'m, 'j>,
        jobs: &'a [Job<'j>],
        (agenda, numbers): (&'a mut Agenda, &'a [usize]),
    ) -> Self {
        Self {
            machine,
            jobs,
            start: agenda.now,
            agenda,
            numbers,
            slots: vec![None; jobs[0].config.concurrent_launches() as usize],
            ran: Vec::new(),
        }
    }

    /// Works until the GPU is idle and no work that is due can be done.
    pub fn run(mut self) -> Result<Vec<Ran>, Error> {
        loop {
            while self.start_next()? {}
            let busy = (0..).zip(&self.slots).filter(|(_, it)| it.is_some());
            let busy: u32 = busy.map(|(slot, _)| 1 << slot).sum();
            if busy == 0 {
                return Ok(self.ran);
            }
            let has_room = self.slots.contains(&None);
            self.machine.audience.more_may_start =
                has_room && self.agenda.waiting().next().is_some();
            let now = self.agenda.now;
            let wake = self.agenda.waiting().filter(|&it| it > now).min();
            let wake = wake.map_or(u64::MAX, |cycle| cycle - self.start);
            let mut running = self.machine.read(map::BUSY_STREAMS)?;
            while running & busy == busy && self.machine.cycle < wake {
                running = self.machine.poll()?;
            }
            if self.machine.read(map::STATUS)? & map::FAULTED != 0 {
                return Err(self.fault()?);
            }
            for slot in 0..self.slots.len() {
                if running >> slot & 1 == 0 {
                    self.collect(slot)?;
                }
            }
        }
    }

    fn tell_time(&mut self) {
        self.agenda.now = self.start.saturating_add(self.machine.cycle);
    }

    /// Does the best work that is due, if there is any.
    fn start_next(&mut self) -> Result<bool, Error> {
        self.tell_time();
        let free = self.slots.iter().position(Option::is_none);
        let job_of = |number: &usize| self.numbers.iter().position(|it| it == number);
        let next = self.agenda.next(|work| match work {
            Work::Launch(number) => free.and(job_of(number)).is_some(),
            Work::Transfer(transfer) => is_safe(&self.jobs[0], transfer),
            Work::Delay(_) => false,
        });
        match (next, free) {
            (Some((_, Work::Transfer(transfer))), _) => {
                transfer.make(self.machine.memory);
                self.machine.audience.monitors.transfer(&transfer);
            }
            (Some((stream, Work::Launch(number))), Some(slot)) => {
                let index = job_of(&number).expect("only a loaded launch is taken");
                let (job, priority) = (&self.jobs[index], *self.agenda.priority(stream));
                let choice = [(map::STREAM, slot as u32), (map::PRIORITY, priority.into())];
                let start = (map::CONTROL, map::START);
                for (address, value) in choice
                    .into_iter()
                    .chain(registers::setup(job))
                    .chain([start])
                {
                    self.machine.write(address, value)?;
                }
                self.machine.announce(job);
                self.machine
                    .audience
                    .monitors
                    .start(slot, index, self.machine.cycle);
                self.slots[slot] = Some((index, stream));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Lets every launch stop, and gives the error for the fault that stopped them.
    fn fault(&mut self) -> Result<Error, Error> {
        while self.machine.read(map::STATUS)? & map::BUSY != 0 {}
        let machine = &mut *self.machine;
        let (_, cycle) = machine.audience.monitors.culprit;
        let stream = machine.read(map::FAULT_STREAM)?;
        let report = registers::fault(cycle, |address| machine.read(address))?;
        Ok(machine.audience.monitors.fault(stream as usize, &report))
    }

    fn collect(&mut self, slot: usize) -> Result<(), Error> {
        let Some((job, stream)) = self.slots[slot].take() else {
            return Ok(());
        };
        self.tell_time();
        self.agenda.end(stream);
        let machine = &mut *self.machine;
        machine.write(map::STREAM, slot as u32)?;
        let stats = registers::stats(&self.jobs[job], |address| machine.read(address))?;
        let ran = machine
            .audience
            .monitors
            .finish(slot, stats, machine.memory)?;
        let late = |cycle| self.start.saturating_add(cycle);
        self.ran.extend(ran.map(|it| Ran {
            stay: late(it.stay.start)..late(it.stay.end),
            ..it
        }));
        Ok(())
    }
}

/// Whether a transfer may be made while launches run. It must be within buffers. And it must not share
/// a line with other bytes, since a cache could later write the whole of that line back.
fn is_safe(job: &Job, transfer: &Transfer) -> bool {
    let (starts, len) = transfer.extent();
    let is_edge = |address: u32| {
        address.is_multiple_of(LINE_BYTES) || !job.allocator.has_buffer_with(address, 1)
    };
    starts
        .iter()
        .all(|&it| job.allocator.has_buffer_with(it, len))
        && is_edge(transfer.written().start)
        && is_edge(transfer.written().end)
}
