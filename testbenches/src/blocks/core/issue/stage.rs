//! The testbench plays the fetch unit and everything after issue, and runs a random program.

use heddle_hw::core::issue::IssueStage;
use heddle_isa::{Instruction, Opcode, assemble};

use super::commit::issued;
use super::predicate_file::fresh_predicates;
use super::scalar_read::{Scalars, has_scalar};
use super::scoreboard::depends;
use super::sequencer::parts_of;
use super::simt_stack::reference::Stack;
use crate::blocks::support::*;

pub const TESTBENCH: Testbench = Testbench {
    name: "issue-stage",
    summary: "Issues a random program in order, with the right masks and never into a hazard",
    run: |options| each_config(options, SETTINGS, check),
};

const SETTINGS: &[&str] = &[
    "warps=3 scoreboard_entries=2 scalar_path=false",
    "warps=2 collectors=4 scoreboard=bits scalar_path=false",
    "warps=2 lanes=2 collectors=1 scoreboard=bits scheduler=lrr branch_order=taken-first",
];

const INSTRUCTIONS: u32 = 28;

/// Where a program goes on after its first instruction, so that the high bits of its PCs are set.
const FAR: u32 = NO_PC - 63;

/// Its branches all go forwards, so it ends.
fn random_program(random: &mut Random) -> Result<Vec<Decoded>> {
    let mut jump = decode(assemble("jump.s", "bra end\nend: exit")?.words()[0])?;
    (jump.immediate, jump.reconvergence_pc) = (FAR.to_bits(), FAR.to_bits());
    let mut program = vec![jump; FAR as usize];
    for pc in 0..INSTRUCTIONS - 2 {
        let opcode = match common_opcode(random) {
            _ if pc % 7 == 3 => Opcode::Branch,
            _ if pc == 9 => Opcode::Fence,
            _ if pc == 12 => Opcode::Load64,
            Opcode::Trap => Opcode::SetPredicate,
            opcode => opcode,
        };
        let mut instruction = decode(random_word(random, opcode, 5)?)?;
        if opcode == Opcode::Branch {
            let target = (pc + 2 + random.below(3)).min(INSTRUCTIONS - 1);
            instruction.immediate = (FAR + target).to_bits();
            instruction.reconvergence_pc =
                (FAR + (target + random.below(3)).min(INSTRUCTIONS - 1)).to_bits();
        }
        program.push(instruction);
    }
    program.extend([decode(Instruction::new(Opcode::Exit).encode()?)?; 2]);
    Ok(program)
}

/// An instruction between its issue and its completion.
struct InFlight {
    issued: Issued,
    /// Its unit has yet to take its last beat.
    reading: bool,
    /// What it writes to its predicate.
    flags: PredicateWrite,
    /// How many of its parts the unit has taken.
    parts: usize,
}

/// What the warps should do. It runs each instruction whole, at the moment that it issues.
#[derive(Default)]
struct Reference {
    program: Vec<Decoded>,
    scalars: Scalars,
    /// By resident warp.
    stacks: BTreeMap<usize, Stack>,
    /// By unit, with memory second: what it has yet to take.
    queues: [VecDeque<InFlight>; 2],
    /// What the units have taken.
    executing: Vec<InFlight>,
    /// The warps whose last instruction was a fence.
    fenced: BTreeSet<usize>,
}

impl Reference {
    fn in_flight(&self, warp: usize) -> impl Iterator<Item = &InFlight> {
        let all = self.queues.iter().flatten().chain(&self.executing);
        all.filter(move |it| it.issued.operation.destination.warp.index() == warp)
    }

    fn issue(&mut self, trace: IssueTrace, config: &Config, random: &mut Random) -> Result<()> {
        let warp = trace.warp.index();
        let top = self
            .stacks
            .get(&warp)
            .and_then(Stack::top)
            .context("the warp is not running")?;
        let instruction = self.program[top.pc as usize];
        let prepared = self.scalars.prepare(warp, top.into(), instruction);
        let expected = (prepared.pc, prepared.top.mask, prepared.execute_mask);
        ensure!(
            (trace.pc, trace.active_mask, trace.execute_mask) == expected,
            "its PC, active mask and execute mask should be {}",
            show(&expected)
        );
        ensure!(
            !self.fenced.remove(&warp) || self.in_flight(warp).count() == 0,
            "it passes a fence"
        );
        for earlier in self.in_flight(warp) {
            let Operation {
                destination, pc, ..
            } = earlier.issued.operation;
            ensure!(
                !depends(&instruction.operands, &destination),
                "it depends on PC {pc:x}"
            );
            let Issued { a, b, c, unit, .. } = earlier.issued;
            let is_behind = unit == instruction.unit;
            let written = instruction.operands.dest;
            ensure!(
                !earlier.reading || is_behind || written == RZ || ![a, b, c].contains(&written),
                "PC {pc:x} has yet to read what it writes"
            );
        }

        let threads = prepared.execute_mask.to_u32();
        let stack = self.stacks.entry(warp).or_default();
        stack.go_to(top.pc + 1);
        match instruction.action {
            _ if threads == 0 => {}
            // Each warp is a block of its own.
            Action::Nop | Action::Barrier | Action::BarrierCount => {}
            Action::Fence => drop(self.fenced.insert(warp)),
            Action::Exit => stack.exit(threads),
            Action::Branch => {
                let (target, meeting_pc) = (
                    instruction.immediate.to_u32(),
                    instruction.reconvergence_pc.to_u32(),
                );
                stack.branch(config.branch_order(), threads, target, meeting_pc)?;
            }
            _ => {
                let issued = issued(&prepared, 0.into());
                let flags = PredicateWrite {
                    valid: instruction.operands.predicate_dest != PT,
                    warp: trace.warp,
                    predicate: instruction.operands.predicate_dest,
                    mask: prepared.execute_mask,
                    value: random.bits(),
                };
                self.scalars.predicates.write(flags);
                self.queues[usize::from(issued.unit == memory_unit())].push_back(InFlight {
                    issued,
                    reading: true,
                    flags,
                    parts: 0,
                });
            }
        }
        stack.settle();
        Ok(())
    }

    fn take(&mut self, unit: usize, actual: Issued) -> Result<()> {
        let next = self.queues[unit].front_mut().context("it never issued")?;
        next.issued.operation.destination.entry = actual.operation.destination.entry;
        if !has_scalar(actual.operation.action, actual.operation.modifiers) {
            next.issued.scalar = actual.scalar;
        }
        let parts = parts_of(next.issued);
        ensure!(
            actual == parts[next.parts],
            "it should be {}",
            show(&parts[next.parts])
        );
        next.parts += 1;
        self.executing
            .extend(self.queues[unit].pop_front_if(|it| it.parts == parts.len()));
        Ok(())
    }
}

/// Collects operands and completes instructions, in any order.
fn drive_units(bench: &mut Bench<IssueStage>, executing: &mut Vec<InFlight>, random: &mut Random) {
    bench.predicate_write.next.valid = false;
    for (port, unit) in [memory_unit(), arithmetic_unit()].into_iter().enumerate() {
        let can_complete =
            |&index: &usize| !executing[index].reading && executing[index].issued.unit == unit;
        let done = random.maybe(12, (0..executing.len()).filter(can_complete));
        let done = done.map(|index| executing.remove(index));
        if let Some(InFlight { flags, .. }) = done.as_ref().filter(|it| it.flags.valid) {
            bench.predicate_write.next = *flags;
        }
        let done = done.map(|it| it.issued.operation.destination);
        bench.register_file.completions[port].next = random.completion(done);
        bench.wakeup.next = random.completion(done.filter(|it| it.predicate == PT));

        let is_reading =
            |&index: &usize| executing[index].reading && executing[index].issued.unit == unit;
        let index = random.maybe(20, (0..executing.len()).filter(is_reading));
        bench.register_file.collected[port].next = random.event(index.map(|index| {
            executing[index].reading = false;
            executing[index].issued.operation.destination.warp.index()
        }));
    }
}

fn check(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(IssueStage::new(config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    for mut round in rounds(2) {
        let mut reference = Reference {
            program: random_program(&mut random)?,
            ..Reference::default()
        };
        bench.reset.next = true;
        for write in fresh_predicates(&mut random, config) {
            bench.predicate_write.next = write;
            reference.scalars.predicates.write(write);
            bench.tick()?;
        }
        bench.reset.next = false;

        let mut sinks = [(); 2].map(|()| Sink::new(&mut random));
        // The fetches that are asked for, and by warp the PC that it was last given.
        let (mut fetches, mut given) = (VecDeque::new(), BTreeMap::new());
        // Fetch takes long enough for the pair to have left the buffer.
        let mut early = VecDeque::from([None; 2]);
        let (mut launch, mut launches_left) = (WarpLaunch::default(), config.warps() + 1);
        while round.goes_on(launches_left > 0 || !reference.stacks.is_empty())? {
            let resident = set_of(reference.stacks.keys().copied());
            if !launch.valid && launches_left > 0 {
                let warp = random.maybe(30, members(!resident & ones(config.warps())));
                launch = random.launch(warp);
                launch.context.warp_in_block = 0.into();
            }
            bench.dispatcher.new_warp.next = launch;
            let fetch: Option<(usize, u32)> = fetches.pop_front_if(|_| random.chance(60));
            bench.instructions.fetched.next = random.warp_pc(fetch);
            if let Some((warp, pc)) = fetch {
                bench.instructions.pair[0].next = reference.program[pc as usize & !1];
                bench.instructions.pair[1].next = reference.program[pc as usize | 1];
                given.insert(warp, pc);
            }
            drive_units(&mut bench, &mut reference.executing, &mut random);
            sinks[0].drive(&mut bench.register_file.issued[1]);
            sinks[1].drive(&mut bench.register_file.issued[0]);
            bench.settle()?;

            let cycle = bench.cycle();
            expect_eq!(bench, bench.fault.val().cause, FaultCause::None);
            expect_eq!(bench, bench.dispatcher.resident.val().to_u64(), resident);
            fetches.extend(place_of(bench.redirect.val()));
            early.push_back(warp_of(bench.early_refill.val()));
            let refills = [warp_of(bench.refill.val()), early.pop_front().flatten()];
            fetches.extend(
                refills
                    .into_iter()
                    .flatten()
                    .map(|warp| (warp, (given[&warp] | 1) + 1)),
            );
            for (unit, port) in [
                &bench.register_file.issued[1],
                &bench.register_file.issued[0],
            ]
            .into_iter()
            .enumerate()
            {
                if let Some(issued) = sinks[unit].taken(port)? {
                    let taken = reference.take(unit, issued);
                    taken.with_context(|| {
                        format!("in cycle {cycle}, a unit takes {}", show(&issued))
                    })?;
                }
            }
            let trace = bench.trace.val().issue;
            if trace.valid {
                let issue = reference.issue(trace, config, &mut random);
                issue.with_context(|| format!("in cycle {cycle}, {}", show(&trace)))?;
                coverage.note(
                    "several in flight",
                    reference.in_flight(trace.warp.index()).count() > 1,
                );
                coverage.note("a skipped instruction", trace.execute_mask == 0);
            }
            coverage.note("a divergent branch", bench.counts.val().divergent_branches);
            if let Some(warp) = warp_of(bench.trace.val().retire) {
                let exited = reference
                    .stacks
                    .remove(&warp)
                    .is_some_and(|stack| stack.0.is_empty());
                require!(
                    bench,
                    exited && reference.in_flight(warp).count() == 0,
                    "warp {warp} retires too soon"
                );
            }
            if launch.valid && bench.dispatcher.new_warp_ready.val() {
                reference.fenced.remove(&launch.warp.index());
                reference
                    .stacks
                    .insert(launch.warp.index(), Stack::new(launch.threads.to_u32()));
                reference
                    .scalars
                    .contexts
                    .insert(launch.warp.index(), launch.context);
                (launch.valid, launches_left) = (false, launches_left - 1);
            }
            bench.tick()?;
        }
    }
    coverage.complete()
}
