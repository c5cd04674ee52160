//! What the testbenches of the optional units share.

use fastrand::Rng;
use heddle_isa::{Instruction, Opcode, Operand, Register, Unit};

use crate::blocks::support::*;
use crate::numerics::{opcodes, units, variants};

/// Gives cases to a block that never stalls, with gaps, and checks each `latency` cycles later.
pub fn pipelined<B: Block, C>(
    bench: &mut Bench<B>,
    cases: &[C],
    latency: usize,
    drive: impl Fn(&mut B, bool, &C),
    check: impl Fn(&Bench<B>, &C) -> Result<()>,
) -> Result<()> {
    let (mut pace, mut waiting) = (Pace::new(&mut Random::default()), cases.iter());
    let mut inside = VecDeque::from_iter((1..latency).map(|_| None));
    while waiting.len() > 0 || inside.iter().any(Option::is_some) {
        let case = (pace.go() || pace.go()).then(|| waiting.next()).flatten();
        drive(bench, case.is_some(), case.unwrap_or(&cases[0]));
        bench.tick()?;
        inside.push_back(case);
        inside
            .pop_front()
            .flatten()
            .map_or(Ok(()), |it| check(bench, it))?;
    }
    Ok(())
}

/// An instruction as a unit sees it, with `r8` and up for its result.
pub fn operation_of(mut instruction: Instruction) -> Result<Operation> {
    let register = Register::new(8).context("no such register")?;
    (instruction.dest, instruction.a, instruction.c) = (register, register, register);
    instruction.b = Operand::Register(register);
    let Decoded {
        action,
        modifiers,
        operands,
        ..
    } = decode(instruction.encode()?)?;
    let destination = Destination {
        register: operands.dest,
        span: operands.dest_span,
        predicate: bits(PT),
        ..Destination::default()
    };
    Ok(Operation {
        action,
        modifiers,
        destination,
        ..Operation::default()
    })
}

/// An instruction of the FP64 or half-precision unit, with one thread's sources and result.
pub struct Case {
    pub operation: Operation,
    pub sources: [u64; 3],
    pub result: u64,
}

impl Case {
    fn new(random: &mut Rng, instruction: Instruction) -> Result<Self> {
        let sources = units::operands(random, &instruction);
        Ok(Self {
            operation: operation_of(instruction)?,
            sources,
            result: units::evaluate(&instruction, sources),
        })
    }

    /// A variant of each of the unit's opcodes in turn.
    fn instructions(unit: Unit) -> impl Iterator<Item = Instruction> {
        let (mut random, all) = (Random::default(), Vec::from_iter(opcodes(unit)));
        all.into_iter()
            .cycle()
            .map(move |it: Opcode| random.pick(&variants(it)))
    }

    pub fn many(unit: Unit, count: usize) -> Result<Vec<Self>> {
        let mut random = Rng::with_seed(1);
        Self::instructions(unit)
            .take(count)
            .map(|it| Self::new(&mut random, it))
            .collect()
    }
}

/// A thread's words of `a`, `b` and `c`.
pub type Runs = [[u32; 4]; 3];

/// Feeds instructions to a unit's port in parts and beats, and collects what it writes.
pub struct PortDriver<T> {
    config: Config,
    random: Random,
    beats: Source<Beat, Rows>,
    writes: Sink<RowWrite>,
    /// Each instruction that has not completed, and what its threads should get.
    owed: VecDeque<(Operation, Vec<T>)>,
    /// By warp, which differs from one instruction to the next, thread and word.
    written: BTreeMap<(usize, usize, usize), u32>,
}

impl<T> PortDriver<T> {
    pub fn new(random: &mut Random, config: &Config) -> Self {
        Self {
            config: config.clone(),
            random: random.fork(),
            beats: Source::new(random),
            writes: Sink::new(random),
            owed: VecDeque::new(),
            written: BTreeMap::new(),
        }
    }

    /// Some threads, which are often all.
    pub fn mask(&mut self) -> u32 {
        if self.random.chance(25) {
            u32::MAX
        } else {
            self.random.some_of(u32::MAX)
        }
    }

    pub fn push(&mut self, mut operation: Operation, mask: u32, threads: Vec<(Runs, T)>) {
        (operation.execute_mask, operation.destination.warp) =
            (mask.to_bits(), self.owed.len().to_bits());
        let Modifiers {
            a_span,
            b_span,
            span,
            ..
        } = operation.modifiers;
        let last = [a_span, b_span, span]
            .map(|it| it.index())
            .into_iter()
            .fold(0, usize::max);
        for index in 0..=last {
            operation.part = Part {
                index: index.to_bits(),
                expects: false,
                more: index < last,
            };
            for beat in beats_of(operation, &self.config) {
                let own = &threads[beat.first_thread.index()..][..self.config.lanes() as usize];
                self.beats.push(
                    beat,
                    [0, 1, 2].map(|source| own.iter().map(|it| it.0[source][index]).collect()),
                );
            }
        }
        self.owed
            .push_back((operation, threads.into_iter().map(|it| it.1).collect()));
    }

    pub fn is_waiting(&self) -> bool {
        !self.owed.is_empty()
    }

    pub fn drive(&mut self, port: &mut UnitPort) {
        if let Some(rows) = self.beats.drive(&mut port.beat) {
            set_rows(&mut port.operands, rows);
        }
        self.writes.drive(&mut port.write);
    }

    /// When an instruction completes, `is_right` judges the words of each thread that executed it.
    pub fn check(&mut self, port: &UnitPort, is_right: impl Fn(&T, &[u32]) -> bool) -> Result<()> {
        self.beats.taken(&port.beat);
        if let Some(done) = completed(port.completion.val()) {
            let (operation, expected) = self.owed.pop_front().context("a completion too many")?;
            let Destination { warp, span, .. } = operation.destination;
            ensure!(
                (done.warp, done.span) == (warp, span),
                "a completion is out of order"
            );
            for (thread, expected) in expected.iter().enumerate() {
                let words = Vec::from_iter(
                    (0..4).filter_map(|word| self.written.remove(&(warp.index(), thread, word))),
                );
                let count = usize::from(has(operation.execute_mask, thread)) * (span.index() + 1);
                ensure!(
                    words.len() == count && (count == 0 || is_right(expected, &words)),
                    "{:?} gives {words:x?} to thread {thread}",
                    operation.action
                );
            }
        }
        if let Some(RowWrite {
            destination,
            first_thread,
            lanes,
        }) = self.writes.taken(&port.write)?
        {
            let word = destination.register.index() - 8;
            ensure!(
                destination.location.bank.index() == word,
                "a word goes to the wrong bank"
            );
            for lane in members(lanes).filter(|&it| it < port.write_data.len()) {
                let place = (destination.warp.index(), first_thread.index() + lane, word);
                self.written
                    .insert(place, port.write_data[lane].val().to_u32());
            }
        }
        Ok(())
    }
}

/// Runs a unit that has nothing but its port, on the instructions that `fill` gives it in each round.
pub fn check_port<B: Block>(
    bench: &mut Bench<B>,
    config: &Config,
    ends: fn(&mut B) -> (&mut UnitPort, &mut Signal<In, Bit>),
    mut fill: impl FnMut(&mut PortDriver<[u32; 4]>) -> Result<()>,
) -> Result<()> {
    let mut random = Random::default();
    for mut round in [Round::cut_at(20), Round::whole()] {
        let mut driver = PortDriver::new(&mut random, config);
        fill(&mut driver)?;
        while round.goes_on(driver.is_waiting())? {
            driver.drive(ends(bench).0);
            bench.settle()?;
            driver.check(ends(bench).0, |expected, words| expected.starts_with(words))?;
            bench.tick()?;
        }
        ends(bench).0.beat.valid.next = false;
        pulse(bench, |dut| ends(dut).1)?;
    }
    Ok(())
}

/// Gives the driver one instruction of each of the opcodes of the FP64 or half-precision unit.
pub fn each_opcode(driver: &mut PortDriver<[u32; 4]>, unit: Unit) -> Result<()> {
    let mut random = Rng::with_seed(2);
    let words = |value: u64| [value as u32, (value >> 32) as u32, 0, 0];
    for instruction in Case::instructions(unit).take(opcodes(unit).count()) {
        let thread = |_| {
            Case::new(&mut random, instruction).map(|it| (it.sources.map(words), words(it.result)))
        };
        let mask = driver.mask();
        driver.push(
            operation_of(instruction)?,
            mask,
            (0..32).map(thread).collect::<Result<_>>()?,
        );
    }
    Ok(())
}
