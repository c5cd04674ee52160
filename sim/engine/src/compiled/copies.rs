//! Runs the copies of a repeated block, such as a GPU's cores, with one piece of code and on several threads.
//!
//! The copies see each other only through the rest of the design, and only between [phases](Split). So the
//! threads cannot change any result. A copy rests while neither its state nor its inputs change.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use heddle_synth::netlist::NodeId;
use heddle_synth::{Direction, Split};

use super::balance::Balance;
use super::machine::{Duties, Machine, Shown, State};
use super::team::{Team, Work};
use super::words::Words;
use crate::ports::WORD_BITS;
use crate::{Port, Ports, RtlError};

/// Words that two threads write are this far apart, which is a cache line.
const LINE_WORDS: usize = 8;

/// Where a copy's pins are among its words.
struct Wiring {
    places: Vec<Port>,
    /// By phase. The last has no outputs.
    inputs: Vec<Range<usize>>,
    outputs: Vec<Range<usize>>,
    /// The pins that lie side by side, with the first of their words.
    groups: Vec<(usize, Vec<usize>)>,
    words: usize,
}

impl Wiring {
    /// The fields of a port stay together if they have one phase, so that a port is passed on as whole words.
    fn new(split: &Split) -> Self {
        let phases = split
            .pins
            .iter()
            .map(|(pin, phase)| phase + u8::from(pin.direction == Direction::Output))
            .max()
            .unwrap_or(0)
            + 1;
        let (mut places, mut groups, mut end) = (
            vec![Port { low: 0, width: 1 }; split.pins.len()],
            Vec::new(),
            0,
        );
        let [inputs, outputs] = [Direction::Input, Direction::Output].map(|direction| {
            Vec::from_iter((0..phases).map(|phase| {
                let first = end / WORD_BITS;
                let pins = Vec::from_iter((0..places.len()).filter(|&it| {
                    (split.pins[it].0.direction, split.pins[it].1) == (direction, phase)
                }));
                for group in pins
                    .chunk_by(|&left, &right| split.pins[left].0.port == split.pins[right].0.port)
                {
                    groups.push((end / WORD_BITS, group.to_vec()));
                    for &pin in group {
                        places[pin] = Port {
                            low: end,
                            width: split.pins[pin].0.width,
                        };
                        end += places[pin].width;
                    }
                    end = end.next_multiple_of(WORD_BITS);
                }
                let words = first..end / WORD_BITS;
                end = end.next_multiple_of(LINE_WORDS * WORD_BITS);
                words
            }))
        });
        Self {
            places,
            inputs,
            outputs,
            groups,
            words: end / WORD_BITS,
        }
    }

    /// Adds the duties for one copy's pins to a netlist that sets those with the `direction`. They are `nodes`, and start
    /// at the word `first`.
    fn add_duties(
        &self,
        split: &Split,
        direction: Direction,
        (words, duties): &mut (Words, Duties),
        nodes: &[NodeId],
        first: usize,
    ) {
        for (start, pins) in &self.groups {
            let (pin, phase) = &split.pins[pins[0]];
            let values = words.of(&Vec::from_iter(pins.iter().map(|&it| nodes[it])));
            if pin.direction == direction {
                duties.outputs[usize::from(*phase)].extend((first + start..).zip(values));
            } else {
                duties.arrivals[first + start..][..values.len()]
                    .fill(phase + u8::from(pin.direction == Direction::Output));
            }
        }
    }
}

#[repr(align(128))]
struct Copy {
    state: State,
    words: Vec<u64>,
    /// Its latest cycle changed nothing, and no input has changed since.
    is_resting: bool,
}

struct Crowd {
    machine: Machine,
    wiring: Wiring,
    copies: Vec<Mutex<Copy>>,
    /// The words of every copy's pins, on their way between threads.
    mail: Vec<AtomicU64>,
    threads: usize,
}

/// A phase, and how many copies the leader takes.
fn job(phase: usize, led: usize) -> u32 {
    (led << u8::BITS | phase) as u32
}

/// A word that has not changed is not written, so that its cache line stays with its readers.
fn post(mail: &[AtomicU64], words: &[u64]) {
    for (slot, &word) in mail.iter().zip(words) {
        if slot.load(Ordering::Relaxed) != word {
            slot.store(word, Ordering::Relaxed);
        }
    }
}

/// Gives whether any word has changed.
fn collect(mail: &[AtomicU64], words: &mut [u64]) -> bool {
    let take = |(slot, word): (&AtomicU64, &mut u64)| {
        std::mem::replace(word, slot.load(Ordering::Relaxed)) ^ *word
    };
    mail.iter().zip(words).map(take).fold(0, |any, it| any | it) != 0
}

impl Work for Crowd {
    fn run(&self, job: u32, share: usize) {
        let (phase, led) = (usize::from(job as u8), job as usize >> u8::BITS);
        let (inputs, outputs) = (&self.wiring.inputs[phase], &self.wiring.outputs[phase]);
        let own = match share {
            0 => (0..led).step_by(1),
            _ => (led + share - 1..self.copies.len()).step_by(self.threads - 1),
        };
        for index in own {
            let mail = &self.mail[index * self.wiring.words..];
            let Copy {
                state,
                words,
                is_resting,
            } = &mut *self.copies[index]
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            *is_resting &= !collect(&mail[inputs.clone()], &mut words[inputs.clone()]);
            if *is_resting {
                continue;
            } else if phase < self.machine.phases() {
                self.machine.evaluate(phase, state, words);
                post(&mail[outputs.clone()], &words[outputs.clone()]);
            } else {
                *is_resting = !self.machine.commit(state, words);
            }
        }
    }
}

pub(super) struct Copies {
    team: Team<Crowd>,
    /// Where the first copy's pins are among the words of the rest of the design.
    first: usize,
    balance: Balance,
}

impl Copies {
    /// Also gives the machine of the rest of the design, and makes room for the copies' pins in its `ports`.
    pub fn new(
        split: &Split,
        ports: &mut Ports,
        threads: usize,
    ) -> Result<(Machine, Self), RtlError> {
        let (wiring, first) = (Wiring::new(split), ports.words.len());
        let starts = (0..split.copies).map(|copy| first + copy * wiring.words);
        ports.words.resize(first + split.copies * wiring.words, 0);
        let duties = |words: usize, phases: usize| Duties {
            arrivals: vec![0; words],
            outputs: vec![Shown::new(); phases],
            ..Duties::default()
        };

        let theirs = starts.clone().flat_map(|start| {
            wiring.places.iter().map(move |it| Port {
                low: start * WORD_BITS + it.low,
                ..*it
            })
        });
        let places = Vec::from_iter(ports.pins.iter().map(|&(_, port)| port).chain(theirs));
        let mut rest = (
            Words::new(&split.rest, &places),
            duties(ports.words.len(), wiring.inputs.len()),
        );
        let (own, theirs) = split.rest.pins.split_at(ports.pins.len());
        rest.1.outputs[wiring.inputs.len() - 1] = super::outputs(ports, own, &mut rest.0);
        for (start, nodes) in starts.zip(theirs.chunks(split.pins.len())) {
            wiring.add_duties(split, Direction::Input, &mut rest, nodes, start);
        }
        let mut block = (
            Words::new(&split.block, &wiring.places),
            duties(wiring.words, wiring.inputs.len() - 1),
        );
        wiring.add_duties(split, Direction::Output, &mut block, &split.block.pins, 0);
        block.1.watches_state = true;

        let [rest, machine] = Machine::build([rest, block]);
        let (machine, threads) = (machine?, threads.clamp(1, split.copies));
        let copy = |_| {
            Mutex::new(Copy {
                state: machine.state(),
                words: vec![0; wiring.words],
                is_resting: false,
            })
        };
        let crowd = Crowd {
            copies: (0..split.copies).map(copy).collect(),
            mail: (0..split.copies * wiring.words)
                .map(|_| AtomicU64::new(0))
                .collect(),
            machine,
            wiring,
            threads,
        };
        let balance = Balance::new(split.copies, threads);
        Ok((
            rest?,
            Self {
                team: Team::new(crowd, threads),
                first,
                balance,
            },
        ))
    }

    /// Gives the copies their inputs of a phase from `words`, and starts it. The last phase is the clock edge.
    pub fn start(&mut self, phase: usize, words: &[u64]) {
        self.wait();
        let Crowd { wiring, mail, .. } = self.team.work();
        for (mail, words) in mail
            .chunks(wiring.words)
            .zip(words[self.first..].chunks(wiring.words))
        {
            post(
                &mail[wiring.inputs[phase].clone()],
                &words[wiring.inputs[phase].clone()],
            );
        }
        if phase == 0 {
            self.balance.next_cycle();
        }
        let job = job(phase, self.balance.led());
        self.balance.work(|| self.team.start(job));
    }

    /// Waits for a phase to end, and puts its outputs in `words`.
    pub fn finish(&mut self, phase: usize, words: &mut [u64]) {
        self.wait();
        let Crowd { wiring, mail, .. } = self.team.work();
        for (mail, words) in mail
            .chunks(wiring.words)
            .zip(words[self.first..].chunks_mut(wiring.words))
        {
            collect(
                &mail[wiring.outputs[phase].clone()],
                &mut words[wiring.outputs[phase].clone()],
            );
        }
    }

    fn wait(&mut self) {
        self.balance.wait(|| self.team.finish());
    }
}
